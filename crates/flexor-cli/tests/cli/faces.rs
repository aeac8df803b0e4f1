//! Morphs and expressions, from a script or a clip to a picture and a file.

use std::process::Command;

use flexor::Vec3;
use flexor_io::{Asset, Character, Morph, MorphTarget, ReadOptions};
use serde_json::Value;

use crate::harness::{Folder, repository, shared};

/// A folder with `face.glb`: the mannequin, with a morph that lifts all of one mesh. Its script
/// takes that from 0 to 1 in 10 frames.
fn folder() -> Folder {
    let mut character = flexor_io::mannequin();
    let mesh = &mut character.meshes[0];
    let lifted: Vec<_> = (0..mesh.positions.len() as u32).map(|at| (at, Vec3::Y * 0.1)).collect();
    mesh.targets.push(MorphTarget::new(0, lifted));
    character.face.morphs.push(Morph::new(mesh.bone, "a \"lift\""));
    let folder = Folder::new();
    folder.write("face.glb", Asset::from_character(character).export().unwrap().to_glb().unwrap());
    let script = r#"edit = [
        { frame = 0, on = "face", key = true, ease = "linear" },
        { frame = 10, on = "face", set = { 'a "lift"' = 1 } },
    ]"#;
    folder.write("lift.toml", script);
    folder
}

fn open(folder: &Folder, name: &str) -> Character {
    Asset::open(folder.path(name), &ReadOptions::default()).unwrap().character().clone()
}

fn weights(character: &Character, time: f32) -> Vec<f32> {
    character.face.morph_weights(&character.clips.last().unwrap().sample_named(time))
}

#[test]
fn a_keyed_face_is_saved_baked_repeated_and_fitted() {
    let folder = folder();
    folder.ok(&["bake", "face.glb", "--edits", "lift.toml", "--save", "a.shot", "-o", "a.glb"]);
    assert!(folder.text("a.shot").contains("version = 3"));
    folder.ok(&["bake", "a.shot", "-o", "b.glb"]);
    assert_eq!(folder.read("a.glb"), folder.read("b.glb"));
    let (report, _) = folder.run(0, &["inspect", "a.shot", "--frame", "5", "--json"]);
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["face"]["settings"]["a \"lift\""], 0.5);

    for base in [&["a.glb", "--clip", "0"][..], &["face.glb", "--clip-from", "a.glb"]] {
        folder.ok(&[&["bake", "--repeat", "2", "--springs", "-o", "c.glb"], base].concat());
        assert!((weights(&open(&folder, "c.glb"), 14.0 / 30.0)[0] - 0.4).abs() < 1e-5, "{base:?}");
    }
    let said = folder.ok(&["bake", "demo:mannequin", "--clip-from", "a.glb", "-o", "c.glb"]);
    assert!(said.contains(r#"no counterpart for the clip's morph "a \"lift\"""#), "{said}");
}

#[test]
fn a_picture_shows_the_face() {
    let folder = folder();
    let picture = |frame: &str| {
        let args = ["--edits", "lift.toml", "--size", "64", "--frame", frame, "-o", "a.png"];
        folder.ok(&[&["render", "face.glb"][..], &args].concat());
        folder.read("a.png")
    };
    assert_ne!(picture("0"), picture("10"));
}

#[test]
#[ignore = "needs the shared characters and npm's three-vrm-animation"]
fn a_vrm_animations_face_and_gaze_play_as_in_three_vrm() {
    const TIMES: [&str; 5] = ["0.5", "1.2", "1.5", "2.3", "2.5"];
    let folder = Folder::new();
    let animation = shared("wild/arm-and-face.vrma");
    let avatar = shared("vrm/Godette_vrm_v4.vrm");
    folder.ok(&["bake", &avatar, "--clip-from", &animation, "-o", "out.glb"]);
    let ours = open(&folder, "out.glb");
    // It smiles, and then looks aside.
    assert!([1.5, 2.3].iter().all(|&time| weights(&ours, time).iter().any(|&weight| weight > 0.1)));
    let baked = folder.path("out.glb");
    // The animation in three-vrm, and then our bake of it in plain three.js.
    for source in [&[&avatar, "--play", &animation][..], &[baked.to_str().unwrap()]] {
        let script = repository().join(".ci/node/faces.mjs");
        let output = Command::new("node").arg(script).args(source).args(TIMES).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let played = String::from_utf8(output.stdout).unwrap();
        assert_eq!(played.lines().count(), TIMES.len());
        for (line, time) in played.lines().zip(TIMES) {
            assert_plays_as(&ours, time.parse().unwrap(), &serde_json::from_str(line).unwrap());
        }
    }
}

fn assert_plays_as(ours: &Character, time: f32, theirs: &Value) {
    let mut weights = weights(ours, time).into_iter();
    for morphs in ours.face.morphs.chunk_by(|one, other| one.bone == other.bone) {
        let expected = &theirs["weights"][morphs[0].bone.index().to_string()];
        for (index, (morph, found)) in morphs.iter().zip(&mut weights).enumerate() {
            let expected = expected[index].as_f64().unwrap() as f32;
            assert!(
                (found - expected).abs() < 2e-3,
                "{} at {time}: {found}, {expected}",
                morph.name
            );
        }
    }
}
