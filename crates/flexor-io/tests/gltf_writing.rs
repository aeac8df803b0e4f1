use flexor::{
    Affine3A, Bone, Clip, Curve, Influences, Interpolation, Quat, Skeleton, Skin, Track, Transform,
    Vec3,
};
use flexor_io::Asset;
use flexor_rig::{Character, Mesh};
use image::ImageFormat;
use serde_json::{Value, json};

use crate::samples::gltf::{Sample, data_uri, picture};
use crate::support::{assert_near, open, posed, position, read, split_glb, turning, view_bytes};

fn with_turning(asset: &Asset) -> Vec<u8> {
    let mut export = asset.export().unwrap();
    export.add_clip(&turning(asset.character(), [Bone::new(0)].into_iter(), 4)).unwrap();
    export.to_glb().unwrap()
}

/// Asserts that `written` has every value of `source` in its place.
pub(crate) fn assert_contains(written: &Value, source: &Value, place: &str) {
    match source {
        Value::Object(map) => map.iter().for_each(|(key, value)| {
            assert_contains(&written[key], value, &format!("{place}/{key}"))
        }),
        Value::Array(list) => list
            .iter()
            .enumerate()
            .for_each(|(n, value)| assert_contains(&written[n], value, &format!("{place}/{n}"))),
        _ => assert_eq!(written, source, "{place}"),
    }
}

/// The key times and values of a sampler of the last animation.
fn keys(glb: &[u8], sampler: usize) -> [Vec<f32>; 2] {
    let (json, binary) = split_glb(glb);
    let sampler = &json["animations"].as_array().unwrap().last().unwrap()["samplers"][sampler];
    ["input", "output"].map(|key| {
        let view = json["accessors"][sampler[key].as_u64().unwrap() as usize]["bufferView"]
            .as_u64()
            .unwrap();
        let bytes = view_bytes(&json["bufferViews"][view as usize], binary);
        bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
    })
}

#[test]
fn all_of_the_source_survives() {
    let odd = json!({ "ACME_odd": { "big": u64::MAX, "fine": 0.123_456_789_012_345_68, "text": "\"\n\u{1b}" } });
    let places =
        ["", "/asset", "/nodes/0", "/animations/0", "/animations/0/samplers/0", "/buffers/0"];
    let add = |arm: Sample, place: &&str| {
        arm.with(&format!("{place}/extensions"), odd.clone()).with(&format!("{place}/extras"), 7)
    };
    let mut arm =
        places.iter().fold(Sample::arm(), add).with("/extensionsRequired", json!(["ACME_odd"]));
    let (mut glb, chunk) = (arm.glb(), b"\x04\0\0\0ACMEdata");
    glb.extend(chunk);
    let length = glb.len() as u32;
    glb[8..12].copy_from_slice(&length.to_le_bytes());
    let written = with_turning(&read(glb));
    let (json, binary) = split_glb(&written);
    arm.json["buffers"][0].as_object_mut().unwrap().remove("byteLength");
    assert_contains(&json, &arm.json, "");
    assert!(binary.starts_with(&arm.binary) && written.ends_with(chunk));
    assert_eq!(json["animations"][1]["name"], "turning");
    assert_eq!(read(&written).character().clips[1].frame_rate(), Some(30.0));
}

#[test]
fn outside_buffers_and_images_are_taken_in_and_a_missing_image_keeps_its_name() {
    let (folder, png) = (tempfile::tempdir().unwrap(), picture(ImageFormat::Png));
    let mut arm = Sample::arm().with(
        "/images",
        json!([{ "uri": "red.png" }, { "uri": "lost.png" }, { "uri": data_uri(&png) }]),
    );
    arm.push("buffers", json!({ "uri": data_uri(&[0; 5]), "byteLength": 5 }));
    arm.push("buffers", json!({ "uri": "arm.bin", "byteLength": arm.binary.len() }));
    let text = arm.clone().with("/bufferViews/5/buffer", 2).text_with_uri(&data_uri(&arm.binary));
    for (name, bytes) in
        [("arm.gltf", text.as_bytes()), ("arm.bin", &arm.binary), ("red.png", &png)]
    {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let source = open(folder.path().join("arm.gltf"));
    assert_eq!(source.warnings(), ["images[1] `lost.png`: is missing"]);
    for name in ["out.glb", "out.model", "arm.gltf"] {
        source.export().unwrap().save(folder.path().join(name)).unwrap();
        let bytes = std::fs::read(folder.path().join(name)).unwrap();
        assert_eq!(bytes.starts_with(b"{"), name == "arm.gltf");
        let alone = read(bytes);
        assert_eq!(alone.character().images, source.character().images);
        assert_eq!(alone.character().clips, source.character().clips);
        assert_eq!((&*alone.character().images[0].bytes, alone.warnings().len()), (&png[..], 1));
    }
    assert!(source.export().unwrap().save(folder.path().join("out.OBJ")).is_err());
}

#[test]
fn only_animated_matrices_are_decomposed() {
    let matrix = |x| json!([0, 2, 0, 0, -2, 0, 0, 0, 0, 0, -2, 0, x, 1, 0, 1]);
    let nodes = json!([{ "matrix": matrix(0), "children": [1] }, { "name": "Tip", "matrix": matrix(1) }, {}]);
    let written = with_turning(&read(Sample::arm().with("/nodes", nodes).glb()));
    let nodes = &split_glb(&written).0["nodes"];
    assert!(nodes[0]["matrix"].is_null() && nodes[1]["matrix"] == matrix(1));
    assert_near(position(&read(&written), "Tip", 0.0), [-2.0, 3.0, 0.0], 1e-5);
}

#[test]
fn written_rotations_keep_their_sign_and_a_clip_its_length() {
    let turns = [0.0, 2.0, 4.0, 6.0].map(Quat::from_rotation_z);
    let mut track = Track::new(Bone::new(0));
    let flipped = vec![turns[0], -turns[1], turns[2], -turns[3]];
    track.rotation =
        Some(Curve::new(Interpolation::Linear, [0.0, 1.0, 1.0, 2.0], flipped).unwrap());
    let mut export = read(Sample::arm().glb()).export().unwrap();
    export.add_clip(&Clip::new("spin", vec![track]).lasting(5.0)).unwrap();
    let [times, values] = keys(&export.to_glb().unwrap(), 0);
    assert_eq!(times, [0.0, 1.0, 1_f32.next_up(), 2.0, 5.0]);
    assert_eq!(values, [0, 1, 2, 3, 3].map(|key| turns[key].to_array()).as_flattened());
    export.add_clip(&Clip::new("still", Vec::new()).lasting(2.0)).unwrap();
    assert_eq!(
        keys(&export.to_glb().unwrap(), 0),
        [vec![0.0, 2.0], vec![0.0, 1.0, 0.0, 0.0, 1.0, 0.0]]
    );
}

#[test]
fn morph_weights_are_carried_repeated_and_cut() {
    let carried = |arm: &Sample, frames, plays| {
        let asset = read(arm.glb());
        let mut export = asset.export().unwrap();
        export
            .add_clip_over(
                &turning(asset.character(), [Bone::new(0)].into_iter(), frames),
                0,
                plays,
            )
            .unwrap();
        let written = export.to_glb().unwrap();
        assert_eq!(
            split_glb(&written).0["animations"][1]["channels"][1]["target"],
            json!({ "node": 2, "path": "weights" })
        );
        keys(&written, 1)
    };
    let mut arm = Sample::arm();
    assert_eq!(carried(&arm, 61, 1), [[0.0, 1.0], [0.0, 1.0]]);
    assert_eq!(carried(&arm, 16, 1), [[0.0, 0.5], [0.0, 0.5]]);
    assert_eq!(carried(&arm, 61, 2), [[0.0, 1.0, 1_f32.next_up(), 2.0], [0.0, 1.0, 0.0, 1.0]]);
    // 3t² - 2t³ is at 0.5 halfway, with a slope of 1.5.
    let eased = arm.floats("SCALAR", &[0.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
    let arm = arm.with(
        "/animations/0/samplers/1",
        json!({ "input": 4, "output": eased, "interpolation": "CUBICSPLINE" }),
    );
    assert_eq!(carried(&arm, 16, 1)[1], [0.0, 0.0, 0.0, 1.5, 0.5, 0.0]);
}

#[test]
fn morph_weights_skip_a_lead_in_as_the_bones_do() {
    let mut arm = Sample::arm();
    let late = arm.floats("SCALAR", &[0.25, 1.0]);
    let asset = read(arm.with("/animations/0/samplers/1/input", late).glb());
    let mut export = asset.export().unwrap();
    let clip = turning(asset.character(), [Bone::new(0)].into_iter(), 46);
    let timing = flexor_io::Timing {
        from: 0.0,
        speed: 1.0,
        period: asset.character().clips[0].seconds(),
        plays: 2,
        starts: [0.25; 2],
        gap: 0.0,
    };
    export.add_clip_over_part(&clip, 0, timing).unwrap();
    let expected = [[0.0, 0.75, 0.75_f32.next_up(), 1.5], [0.0, 1.0, 0.0, 1.0]];
    assert_eq!(keys(&export.to_glb().unwrap(), 1), expected);
}

#[test]
fn a_pointer_at_a_boolean_is_carried_as_bytes() {
    let mut arm = Sample::arm();
    let is_visible = arm.accessor("SCALAR", 5121, 2, &[1, 0]);
    let pointer = json!({ "pointer": "/materials/0/doubleSided" });
    let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": pointer } });
    let sampler = json!({ "input": 4, "output": is_visible, "interpolation": "STEP" });
    let arm = arm.with("/animations/0/channels/1/target", target);
    let asset = read(arm.with("/animations/0/samplers/1", sampler).glb());
    let mut export = asset.export().unwrap();
    let clip = turning(asset.character(), [Bone::new(0)].into_iter(), 61);
    export.add_clip_over(&clip, 0, 2).unwrap();
    let written = export.to_glb().unwrap();
    let (json, binary) = split_glb(&written);
    let index = |value: &Value| value.as_u64().unwrap() as usize;
    let output = &json["accessors"][index(&json["animations"][1]["samplers"][1]["output"])];
    assert_eq!(output["componentType"], 5121);
    assert_eq!(
        view_bytes(&json["bufferViews"][index(&output["bufferView"])], binary),
        [1, 0, 1, 0]
    );
}

#[test]
fn a_changed_rest_pose_and_its_binds_are_written() {
    let asset = read(Sample::arm().glb());
    let mut changed = asset.character().clone();
    let mut rest = changed.skeleton.rest().to_vec();
    rest[1] = Transform::at([2.0, 0.0, 0.0]).with_rotation(Quat::from_rotation_x(1.0));
    changed.skeleton = changed.skeleton.with_rest(&rest).unwrap();
    let binds = vec![Affine3A::from_translation(Vec3::X); 2];
    changed.skins[0] =
        Skin::new(&changed.skeleton, changed.skins[0].joints().to_vec(), binds).unwrap();
    let mut export = asset.export().unwrap();
    export.set_rest(&changed).unwrap();
    let written = read(export.to_glb().unwrap());
    assert_eq!(
        (&written.character().skeleton, &written.character().skins),
        (&changed.skeleton, &changed.skins)
    );
    assert!(export.set_rest(&flexor_io::dog()).is_err());
}

#[test]
fn data_in_an_unknown_compression_is_named_and_kept() {
    const NAME: &str = "ACME_compression";
    let mut arm = Sample::arm().with("/accessors/4/max", json!([1]));
    let stand_in = json!({ "byteLength": 999, "extensions": { NAME: { "fallback": true } } });
    arm.push("buffers", stand_in.clone());
    for view in arm.json["bufferViews"].as_array_mut().unwrap() {
        view["buffer"] = 1.into();
        view["extensions"] = json!({ NAME: { "buffer": 0, "byteOffset": 1, "byteLength": 4 } });
    }
    let asset = read(arm.glb());
    for part in ["skins[0]", "`Sleeve`", "`Lift`"] {
        assert!(
            asset.warnings().iter().any(|line| line.contains(part) && line.contains(NAME)),
            "{part}"
        );
    }
    assert!(asset.check_clip(0).unwrap_err().to_string().contains(NAME));
    assert_eq!(asset.character().clips[0].seconds(), 1.0);
    let written = with_turning(&asset);
    let (json, binary) = split_glb(&written);
    assert_eq!((&json["buffers"][1], &json["bufferViews"][5]["buffer"]), (&stand_in, &json!(1)));
    assert_eq!(view_bytes(&json["bufferViews"][5]["extensions"][NAME], binary), &arm.binary[1..5]);
    assert_near(
        position(&read(&written), "Löwer", 0.1),
        [0.05_f32.cos(), 1.0 + 0.05_f32.sin(), 0.0],
        1e-5,
    );
    let mut rebound = asset.character().clone();
    rebound.skins[0] =
        Skin::new(&rebound.skeleton, vec![Bone::new(0), Bone::new(1)], vec![Affine3A::IDENTITY; 2])
            .unwrap();
    assert!(asset.export().unwrap().set_rest(&rebound).unwrap_err().to_string().contains(NAME));
}

/// A character that breaks each rule of glTF's skins: two roots, a joint listed twice, a vertex with
/// no weight and one with a joint twice, and a skinned and a plain mesh on one bone.
pub(crate) fn awkward_character() -> Character {
    let rest = [Transform::at(Vec3::X), Transform::at(Vec3::Y)];
    let mut character = Character::new(Skeleton::new(&[None, None], &rest).unwrap());
    let joints = [0, 1, 0].map(Bone::new).to_vec();
    character
        .skins
        .push(Skin::new(&character.skeleton, joints, vec![Affine3A::IDENTITY; 3]).unwrap());
    let plain = Mesh::new(Bone::new(0), Vec3::AXES.to_vec(), vec![[0, 1, 2]]);
    let mut skinned = plain.clone();
    skinned.skin = Some(0);
    skinned.influences =
        Some(Influences::new(2, vec![0, 1, 2, 2, 1, 1], vec![1., 3., 1., 1., 0., 0.]).unwrap());
    character.meshes = vec![plain, skinned];
    character.clips.push(turning(&character, character.skeleton.bones(), 9));
    character
}

#[test]
fn generated_characters_deform_the_same_when_read_back() {
    for character in [flexor_io::mannequin(), flexor_io::dog(), awkward_character()] {
        let clip = turning(&character, character.skeleton.bones(), 9);
        let written =
            read(Asset::from_character(character.clone()).export().unwrap().to_glb().unwrap());
        let vertices = |character: &Character| -> Vec<Vec3> {
            let model = posed(character, &clip, 0.2);
            let mut meshes: Vec<&Mesh> = character.meshes.iter().collect();
            meshes.sort_by_key(|mesh| (mesh.positions.len(), mesh.material, mesh.skin));
            meshes.into_iter().flat_map(|mesh| character.posed_positions(mesh, &model)).collect()
        };
        let (before, after) = (vertices(&character), vertices(written.character()));
        assert_eq!(
            (before.len(), &character.materials),
            (after.len(), &written.character().materials)
        );
        before.into_iter().zip(after).for_each(|(before, after)| assert_near(after, before, 1e-5));
    }
}

#[test]
fn an_inconsistent_character_is_refused() {
    let mut character = awkward_character();
    character.meshes[1].triangles[0][2] = 3;
    let error = Asset::from_character(character).export().unwrap_err();
    assert_eq!(error.to_string(), "mesh 1: a corner is out of range");
}
