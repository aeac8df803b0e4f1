//! Morph targets, VRM expressions, gaze and visibility, in and out of glTF.

use std::collections::BTreeMap;

use flexor::{Clip, Curve, Interpolation, Quat};
use flexor_io::{Asset, Character, Face};
use serde_json::json;

use crate::samples::gltf::Sample;
use crate::support::{assert_near, assert_refused, read, split_glb};

fn values(pairs: &[(&str, f32)]) -> BTreeMap<String, f32> {
    pairs.iter().map(|&(name, value)| (name.to_owned(), value)).collect()
}

fn names(character: &Character) -> Vec<&str> {
    character.face.settings().into_iter().map(|(name, _)| name).collect()
}

fn ramp(name: &str, interpolation: Interpolation, times: &[f32]) -> (String, Curve<f32>) {
    (name.to_owned(), Curve::new(interpolation, times, vec![0.0, 1.0]).unwrap())
}

/// The file with one more clip, read back.
fn with_clip(asset: &Asset, clip: &Clip) -> Asset {
    let mut export = asset.export().unwrap();
    export.add_clip(clip).unwrap();
    read(export.to_glb().unwrap())
}

fn last_weights(asset: &Asset, time: f32) -> Vec<f32> {
    let character = asset.character();
    character.face.morph_weights(&character.clips.last().unwrap().sample_named(time))
}

#[test]
fn a_weight_moves_the_vertices_by_its_share_of_the_target() {
    let asset = read(Sample::face().with("/meshes/0/weights", json!([0.0, 0.5])).glb());
    let character = asset.character();
    let mesh = &character.meshes[0];
    assert_eq!(names(character), ["happy", "blink", "lookLeft", "Wide", "Shut"]);
    assert_near(mesh.positions[2], [2.0, 1.0, 1.0], 1e-6);
    let weights = character.face.morph_weights(&values(&[("Wide", 0.25), ("Shut", 1.0)]));
    assert_near(mesh.morphed_positions(&character.face, &weights)[2], [2.5, 1.25, 1.625], 1e-6);

    // A character with no file behind it is written with the same shapes.
    let glb = Asset::from_character(character.clone()).export().unwrap().to_glb().unwrap();
    let again = read(glb);
    assert_eq!(again.character().face.morphs, character.face.morphs);
    assert_eq!(again.character().meshes[0].targets, mesh.targets);
    assert_eq!(again.character().meshes[0].positions, mesh.positions);
    assert_eq!(again.character().clips[0].named_curves(), character.clips[0].named_curves());
}

#[test]
fn namesakes_share_a_name_until_a_clip_moves_them_apart() {
    let mut face = Sample::face();
    face.push("nodes", json!({ "name": "Teeth", "mesh": 0 }));
    let asset = read(face.glb());
    assert_eq!(names(asset.character())[3..], ["Skin/Wide", "Shut", "Teeth/Wide"]);
    assert_eq!(last_weights(&asset, 0.5), [0.5, 0.0, 0.0, 0.0]);
    assert_eq!(names(read(Sample::arm().glb()).character()), ["Skin/0"]);
}

#[test]
fn expressions_mix_override_and_follow_the_gaze() {
    let asset = read(Sample::face().glb());
    let weights = |pairs: &[(&str, f32)]| asset.character().face.morph_weights(&values(pairs));
    assert_eq!(weights(&[("happy", 0.5)]), [0.25, 0.0]);
    assert_eq!(weights(&[("blink", 1.0), ("happy", 0.25)]), [0.125, 0.75]);
    assert_eq!(weights(&[(Face::GAZE_YAW, 15.0)]), [0.25, 0.0]);
    assert_eq!(weights(&[(Face::GAZE_YAW, -15.0)]), [0.0, 0.0]);
}

#[test]
fn the_expressions_of_vrm_0_get_their_present_names() {
    let groups = json!([
        { "name": "Glad", "presetName": "joy", "binds": [{ "mesh": 0, "index": 1, "weight": 40 }] },
        { "name": "Wide", "presetName": "unknown", "isBinary": true, "binds": [
            { "mesh": 0, "index": 0, "weight": 100 }, { "mesh": 0, "index": 7, "weight": 100 },
        ] },
    ]);
    let vrm = json!({ "VRM": { "blendShapeMaster": { "blendShapeGroups": groups } } });
    let asset = read(Sample::face().with("/extensions", vrm).glb());
    assert_eq!(names(asset.character()), ["happy", "Wide", "Skin/Wide", "Shut"]);
    let weights = asset.character().face.morph_weights(&values(&[("happy", 1.0), ("Wide", 0.6)]));
    assert_eq!(weights, [1.0, 0.4]);
    assert!(asset.warnings()[0].contains("binds[1].index: morph target 7 is out of range"));
}

#[test]
fn curves_of_any_timing_are_written_on_one_sampler() {
    let asset = read(Sample::face().glb());
    let curves = [
        ramp("happy", Interpolation::Linear, &[0.0, 2.0]),
        ramp("Shut", Interpolation::Step, &[0.0, 0.51]),
    ];
    let written = with_clip(&asset, &Clip::new("mixed", Vec::new()).with_named_curves(curves));
    for (time, expected) in [(0.509, [0.12725, 0.0]), (0.511, [0.12775, 1.0]), (2.0, [0.5, 1.0])] {
        let found = last_weights(&written, time);
        assert_near([found[0], found[1], 0.0].into(), [expected[0], expected[1], 0.0], 1e-5);
    }
}

#[test]
fn a_vrm_animation_has_expressions_and_gaze_for_curves() {
    let mut arm = Sample::arm();
    let happy = arm.push("nodes", json!({}));
    let look = arm.push("nodes", json!({}));
    let slide = arm.floats("VEC3", &[0., 0., 0., 0.8, 0., 0.]);
    let left_and_down = Quat::from_rotation_y(0.5) * Quat::from_rotation_x(0.25);
    let turn = arm.floats("VEC4", &[Quat::IDENTITY.to_array(), left_and_down.to_array()].concat());
    let listed = json!({ "expressions": { "preset": { "happy": { "node": happy } } }, "lookAt": { "node": look } });
    let animation = json!({
        "channels": [
            { "sampler": 0, "target": { "node": happy, "path": "translation" } },
            { "sampler": 1, "target": { "node": look, "path": "rotation" } },
        ],
        "samplers": [{ "input": 4, "output": slide }, { "input": 4, "output": turn }],
    });
    let arm = arm.with("/extensions", json!({ "VRMC_vrm_animation": listed }));
    let asset = read(arm.with("/animations/0", animation).glb());
    assert!(asset.character().clips[0].tracks().is_empty());
    for asset in [with_clip(&asset, &asset.character().clips[0]), asset] {
        let end = asset.character().clips.last().unwrap().sample_named(1.0);
        let found =
            [end["happy"], end[Face::GAZE_YAW].to_radians(), end[Face::GAZE_PITCH].to_radians()];
        assert_near(found.into(), [0.8, 0.5, 0.25], 1e-5);
    }
}

#[test]
fn a_hidden_node_hides_all_below_it_until_a_clip_shows_it() {
    let hidden = json!({ "KHR_node_visibility": { "visible": false } });
    let arm = Sample::arm().with("/scenes/0/nodes", json!([0]));
    let arm = arm.with("/nodes/1/children", json!([2])).with("/nodes/0/extensions", hidden);
    let asset = read(arm.glb());
    assert_eq!((asset.character().meshes.len(), asset.character().hidden_meshes.len()), (0, 1));

    let shown = ramp("visible:Upper", Interpolation::Step, &[0.0, 0.5]);
    let clip = Clip::new("appear", Vec::new()).with_named_curves([shown]);
    for source in [Asset::from_character(asset.character().clone()), asset] {
        let written = with_clip(&source, &clip);
        let character = written.character();
        let is_shown = |time| character.visible_nodes(&character.clips[1].sample_named(time))[2];
        assert_eq!(
            [is_shown(0.4), is_shown(0.5), character.meshes.is_empty()],
            [false, true, true]
        );
        let (json, _) = split_glb(&written.export().unwrap().to_glb().unwrap());
        let output = json["animations"][1]["samplers"][1]["output"].as_u64().unwrap() as usize;
        assert_eq!(json["accessors"][output]["componentType"], 5121);
    }
}

#[test]
fn a_target_or_weights_of_the_wrong_length_are_refused() {
    let mut face = Sample::face();
    let short = face.floats("VEC3", &[0.0; 6]);
    let three = face.floats("SCALAR", &[0.0; 3]);
    let broken = face.floats("VEC3", &[0., 0., 0., f32::NAN, 0., 0., 0., 0., 0.]);
    let place = "/meshes/0/primitives/0/targets/1/POSITION";
    assert_refused(
        face.clone().with(place, short).glb(),
        &["meshes[0].primitives[0].targets[1].POSITION", "count of 2 for 3 vertices"],
    );
    assert_refused(
        face.clone().with(place, broken).glb(),
        &["targets[1]", "vertex 1 is not finite"],
    );
    assert_refused(
        face.with("/animations/0/samplers/1/output", three).glb(),
        &["animations[0].samplers[1]", "has 3 weights, where 2 keys of 2 morph targets need 4"],
    );
}
