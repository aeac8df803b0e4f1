//! `VRMC_node_constraint`: read, written, and applied in a bake.

use flexor::constraint::{Constraint, Constraints};
use flexor::glam::Mat4;
use flexor::spring::{JointSettings, SpringChain, SpringDescription};
use flexor::{Bone, Clip, Curve, Interpolation, ModelPose, Quat, Skeleton, Track, Transform, Vec3};
use flexor_document::{BakeSettings, Base, Document, MemoryFiles, ReadOptions, Script};
use flexor_io::{Asset, Character};
use serde_json::{Value, json};

use crate::physics_files::three_vrm;

const NAMES: [&str; 8] = ["chest", "arm", "hand", "sleeve", "lace", "hem", "cuff", "copy"];
const ARM: Bone = Bone::new(1);
const HAND: Bone = Bone::new(2);
const SLEEVE: Bone = Bone::new(3);
const LACE: Bone = Bone::new(4);
const HEM: Bone = Bone::new(5);
const CUFF: Bone = Bone::new(6);
const COPY: Bone = Bone::new(7);

/// An arm along X. In a second it drops 60 degrees, and its hand rolls 80. A sleeve with a lace aims at
/// the hand, a cuff takes half of its roll, and a copy follows the cuff.
fn dressed_arm() -> Character {
    let parents = [None, Some(0), Some(1), Some(0), Some(3), Some(4), Some(1), Some(0)];
    let along = [0.0, 0.2, 0.3, 0.2, 0.1, 0.1, 0.2, 0.0].map(|x| Transform::at([x, 0.0, 0.0]));
    let turning = |bone: Bone, end: Quat| {
        let curve = Curve::new(Interpolation::Linear, [0.0, 1.0], vec![Quat::IDENTITY, end]);
        Track::new(bone).with_rotation(curve.unwrap())
    };
    let tracks = vec![
        turning(ARM, Quat::from_rotation_z(-60_f32.to_radians())),
        turning(HAND, Quat::from_rotation_x(80_f32.to_radians())),
    ];
    let lace = SpringChain::new([LACE, HEM], JointSettings::default().with_max_angle(0.0));
    Character::new(Skeleton::named(&parents, &along, &NAMES).unwrap())
        .with_clip(Clip::new("drop", tracks))
        .with_springs(SpringDescription::default().with_chain(lace))
        .with_constraint(Constraint::aim(SLEEVE, HAND, Vec3::X))
        .with_constraint(Constraint::roll(CUFF, HAND, Vec3::X).with_weight(0.5))
        .with_constraint(Constraint::rotation(COPY, CUFF))
}

fn glb_of(character: Character) -> Vec<u8> {
    Asset::from_character(character).export().unwrap().to_glb().unwrap()
}

fn open(character: Character) -> Document {
    let files = MemoryFiles::new().with_file("arm.glb", glb_of(character));
    Document::open("arm.glb", &ReadOptions::default().with_files(files)).unwrap()
}

fn baked_at(document: &Document, time: f32) -> flexor::Pose {
    let mut pose = document.character().skeleton.rest_pose();
    document.bake().unwrap().clip.sample(time, &mut pose);
    pose
}

#[test]
fn a_bake_applies_the_files_constraints() {
    let mut document = open(dressed_arm());
    assert_eq!(document.character().constraints, dressed_arm().constraints);
    document.set_base(Base::clip(0)).unwrap();
    let plain = BakeSettings::default();
    for settings in [
        plain.clone(),
        plain.clone().with_springs(true),
        plain.with_springs(true).with_fps(Some(50.0)),
    ] {
        document.set_bake_settings(settings).unwrap();
        for time in [0.4, 1.0] {
            let pose = baked_at(&document, time);
            let dropped = Quat::from_rotation_z(-60_f32.to_radians() * time);
            let rolled = Quat::from_rotation_x(40_f32.to_radians() * time);
            for (bone, expected) in [(SLEEVE, dropped), (CUFF, rolled), (COPY, rolled)] {
                assert!(pose[bone].rotation.abs_diff_eq(expected, 1e-4), "{}", NAMES[bone.index()]);
            }
        }
    }
}

#[test]
fn springs_hang_from_constrained_bones() {
    let mut character = dressed_arm();
    let hanging = JointSettings::default().with_stiffness(0.0).with_gravity([0.0, -5.0, 0.0]);
    character.springs.chains[0].joints[0].settings = hanging;
    character.clips[0] = character.clips[0].clone().lasting(3.0);
    let mut document = open(character);
    document.set_base(Base::clip(0)).unwrap();
    document.set_bake_settings(BakeSettings::default().with_springs(true)).unwrap();
    let model = ModelPose::new(&document.character().skeleton, &baked_at(&document, 3.0));
    assert!((model.position(HEM) - model.position(LACE)).abs_diff_eq(Vec3::NEG_Y * 0.1, 1e-3));
}

#[test]
fn keys_that_a_constraint_overrules_are_named() {
    let mut mannequin = flexor_io::mannequin();
    let [head, hips] = ["Head", "Hips"].map(|name| mannequin.skeleton.find(name).unwrap());
    mannequin.constraints.push(Constraint::rotation(head, hips));
    let mut document = open(mannequin);
    assert_eq!(document.bake().unwrap().warnings, [""; 0]);
    let nod = "edit = [{ frame = 5, on = 'head', rotate_by = { axis = [1, 0, 0], degrees = 9 } }]";
    document.apply_script(&Script::parse("nod.toml", nod).unwrap()).unwrap();
    let warnings = document.bake().unwrap().warnings;
    assert!(warnings.iter().any(|line| line.contains("`head`") && line.contains("constraint")));
}

#[test]
fn a_broken_constraint_is_an_error_that_names_the_file_and_the_node() {
    let aim = |source: u32| json!({ "aim": { "source": source, "aimAxis": "PositiveX" } });
    let copy = |source: u32| json!({ "rotation": { "source": source } });
    let open = |constraints: [Value; 2]| {
        let mut json = json!({
            "asset": { "version": "2.0" },
            "nodes": [{ "name": "sleeve", "children": [2] }, { "name": "cuff" }, { "name": "lace" }],
        });
        for (node, constraint) in constraints.into_iter().enumerate() {
            json["nodes"][node]["extensions"]["VRMC_node_constraint"]["constraint"] = constraint;
        }
        let files = MemoryFiles::new().with_file("coat.vrm", json.to_string().into_bytes());
        Asset::open("coat.vrm", &ReadOptions::default().with_files(files))
    };
    for (constraints, cause) in [
        ([copy(1), copy(0)], "cycle"),
        ([copy(0), copy(2)], "cycle"),
        ([aim(1), aim(0)], "cycle"),
        ([aim(2), copy(2)], "cycle"),
        ([copy(7), copy(2)], "out of range"),
        ([json!({ "roll": { "source": 1, "rollAxis": "W" } }), copy(2)], "none of X, Y, Z"),
        ([json!({ "roll": { "source": 1, "weight": 3 } }), copy(2)], "from 0 to 1"),
    ] {
        let error = open(constraints).unwrap_err().to_string();
        assert!(["coat.vrm", "`sleeve`", cause].iter().all(|word| error.contains(word)), "{error}");
    }
    // A child's own rotation does not depend on its parent's.
    let asset = open([copy(2), json!({ "stretch": {} })]).unwrap();
    assert!(matches!(asset.warnings(), [only] if only.contains("`cuff`")));
}

#[test]
#[ignore = "needs node"]
fn constraints_agree_with_three_vrm() {
    let varied = |seed: usize| (Vec3::new(1.0, 2.3, 3.7) * seed as f32).map(f32::sin);
    let mut character = dressed_arm();
    let rest = (1..=8)
        .map(|n| Transform::at(varied(n)).with_rotation(Quat::from_scaled_axis(varied(9 * n))));
    character.skeleton = character.skeleton.with_rest(&rest.collect::<Vec<_>>()).unwrap();
    character.springs = SpringDescription::default();
    character.constraints = vec![
        Constraint::aim(SLEEVE, HAND, Vec3::NEG_Z).with_weight(0.7),
        Constraint::roll(LACE, COPY, Vec3::Z),
        Constraint::aim(HEM, CUFF, Vec3::Y),
        Constraint::roll(CUFF, HAND, Vec3::Y).with_weight(0.4),
        Constraint::rotation(COPY, ARM).with_weight(0.8),
    ];
    let skeleton = character.skeleton.clone();
    let constraints = Constraints::new(&skeleton, &character.constraints).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("arm.glb");
    std::fs::write(&path, glb_of(character)).unwrap();

    let posed = |frame: usize| {
        let mut pose = skeleton.rest_pose();
        for bone in 0..3 {
            pose[bone].rotation = Quat::from_scaled_axis(1.5 * varied(5 * frame + bone));
        }
        pose
    };
    let locals = |frame: usize| {
        let numbers = |local: &Transform| {
            [&local.translation.to_array()[..], &local.rotation.to_array()].concat()
        };
        posed(frame).iter().take(3).map(numbers).collect::<Vec<_>>()
    };
    let motion = json!({ "nodes": [0, 1, 2], "frames": (0..100).map(locals).collect::<Vec<_>>() });
    let theirs = three_vrm(&path, &motion);
    assert_eq!(theirs.len(), 100);
    for (frame, matrices) in theirs.iter().enumerate() {
        let mut pose = posed(frame);
        constraints.apply(&mut pose);
        let ours = ModelPose::new(&skeleton, &pose);
        for bone in skeleton.bones() {
            let expected = Mat4::from_cols_array(&matrices[bone.index()]);
            assert!(Mat4::from(ours[bone]).abs_diff_eq(expected, 1e-4), "{frame}: {bone:?}");
        }
    }
}
