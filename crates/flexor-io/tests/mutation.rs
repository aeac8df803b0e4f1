//! Seeded damage to sound files. `FLEXOR_MUTATIONS` sets how many rounds each test runs.

use serde_json::{Value, json};

use crate::exercise::exercise;
use crate::samples::{bvh::Glide, compressed, fbx, gltf::Sample};

/// Knuth's linear congruential generator, of which the high bits are used.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound.max(1)
    }

    fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }
}

/// Fails with the seed of a mutation that panics, or if all are accepted or all refused.
fn run(mutate: impl Fn(&mut Random) -> Vec<u8>) {
    let rounds = std::env::var("FLEXOR_MUTATIONS").map_or(600, |rounds| rounds.parse().unwrap());
    let accepted = (0..rounds).filter(|&seed| {
        let bytes = mutate(&mut Random(u64::wrapping_mul(seed, 0x9E37_79B9_7F4A_7C15)));
        std::panic::catch_unwind(|| exercise(&bytes)).unwrap_or_else(|_| panic!("seed {seed}"))
    });
    assert!((1..rounds).contains(&(accepted.count() as u64)));
}

fn damage_bytes(mut bytes: Vec<u8>, random: &mut Random) -> Vec<u8> {
    for _ in 0..=random.below(3) {
        let at = random.below(bytes.len() - 4);
        match random.below(3) {
            0 => bytes[at] ^= 1 << random.below(8),
            1 => bytes[at] = random.below(256) as u8,
            _ => bytes[at & !3..][..4].copy_from_slice(
                &random.pick(&[f32::NAN, f32::MAX, -1.0, 0.0, 1e-40]).to_le_bytes(),
            ),
        }
    }
    bytes
}

fn damage_words(text: &str, random: &mut Random) -> Vec<u8> {
    const WORDS: [&str; 12] =
        ["", "0", "-1", "7", "1e38", "-3e38", "1e-40", "nan", "{", "}", "é", "4294967296"];
    let mut words: Vec<&str> = text.split_inclusive([' ', '\n', ',']).collect();
    let (at, other) = (random.below(words.len()), *random.pick(&words));
    let replacement = format!("{}{}", random.pick(&WORDS), words[at].chars().last().unwrap());
    words[at] = if random.below(4) == 0 { other } else { &replacement };
    words.concat().into_bytes()
}

fn damage_json(value: &mut Value, random: &mut Random) {
    let deeper = random.below(8) > 0;
    let child = match value {
        Value::Array(list) if deeper => {
            Some(random.below(list.len())).and_then(|n| list.get_mut(n))
        }
        Value::Object(map) if deeper => {
            Some(random.below(map.len())).and_then(|n| map.values_mut().nth(n))
        }
        _ => None,
    };
    let values = json!([
        null,
        true,
        0,
        1,
        2,
        3,
        5,
        -1,
        0.5,
        3e38,
        5121,
        u64::MAX,
        "",
        "VEC3",
        "CUBICSPLINE",
        [],
        [0],
        {},
        [{}]
    ]);
    match child {
        Some(child) => damage_json(child, random),
        None => *value = random.pick(values.as_array().unwrap()).clone(),
    }
}

#[test]
fn glb_bytes() {
    let glb = Sample::arm().glb();
    run(|random| damage_bytes(glb.clone(), random));
}

#[test]
fn gltf_values() {
    run(|random| {
        let mut arm = Sample::arm();
        (0..=random.below(2)).for_each(|_| damage_json(&mut arm.json, random));
        arm.glb()
    });
}

#[test]
fn morph_targets_and_expressions() {
    let binds = json!([{ "mesh": 0, "index": 1, "weight": 50 }]);
    let groups = json!({ "blendShapeGroups": [{ "presetName": "joy", "binds": binds }] });
    let older = json!({ "VRM": { "blendShapeMaster": groups, "firstPerson": {} } });
    let listed =
        json!({ "expressions": { "custom": { "wink": { "node": 1 } } }, "lookAt": { "node": 0 } });
    let samples = [
        Sample::face(),
        Sample::face().with("/extensions", older),
        Sample::face().with("/extensions", json!({ "VRMC_vrm_animation": listed })),
    ];
    run(|random| {
        let mut face = random.pick(&samples).clone();
        let part = *random.pick(&["meshes", "accessors", "animations", "extensions"]);
        damage_json(&mut face.json[part], random);
        face.glb()
    });
    run(|random| damage_bytes(random.pick(&samples).glb(), random));
}

#[test]
fn gltf_buffers() {
    run(|random| {
        Sample { binary: damage_bytes(Sample::arm().binary, random), ..Sample::arm() }.text().into()
    });
}

#[test]
fn compressed_bytes() {
    for tube in compressed::TUBES.map(compressed::sample) {
        run(|random| {
            Sample { binary: damage_bytes(tube.binary.clone(), random), ..tube.clone() }.glb()
        });
    }
}

#[test]
fn compressed_values() {
    for tube in [compressed::DRACO, compressed::MESHOPT_KHR].map(compressed::sample) {
        run(|random| {
            let mut tube = tube.clone();
            let list = *random.pick(&["bufferViews", "buffers", "accessors", "meshes"]);
            damage_json(&mut tube.json[list], random);
            tube.glb()
        });
    }
}

#[test]
fn bvh_words_and_bytes() {
    let text = Glide { frames: 3, ..Glide::default() }.text();
    run(|random| damage_words(&text, random));
    run(|random| damage_bytes(text.clone().into(), random));
}

#[test]
fn fbx_words() {
    for text in [fbx::arm(), fbx::dressed_arm()] {
        run(|random| damage_words(&text, random));
    }
}
