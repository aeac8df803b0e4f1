//! `VRMC_springBone_limit`, and a file's springs and physics under a new rest pose.

use std::collections::BTreeMap;
use std::f32::consts::FRAC_PI_2;

use flexor::ragdoll::Shape;
use flexor::spring::{Collider, ColliderShape, Springs, Step};
use flexor::{Bone, ModelPose, Quat, Vec3};
use flexor_io::{Asset, Character, ReadOptions};
use flexor_rig::RestChange;
use serde_json::{Value, json};

use crate::physics_files::read;

const HAIR: Bone = Bone::new(1);
const END: Bone = Bone::new(2);

/// One joint with a limit, on a turned head. Its tail is at `axis` in its own space.
fn limited(axis: Vec3, limit: &Value) -> Asset {
    let extension =
        json!({ "VRMC_springBone_limit": { "specVersion": "1.0-draft", "limit": limit } });
    let joints = json!([{ "node": 1, "stiffness": 0, "dragForce": 1, "extensions": extension }, { "node": 2 }]);
    read(json!({
        "nodes": [
            { "name": "head", "rotation": Quat::from_rotation_y(0.4), "children": [1] },
            { "name": "hair", "rotation": Quat::from_rotation_x(1.1), "children": [2] },
            { "name": "end", "translation": axis * 0.1 },
        ],
        "extensions": { "VRMC_springBone": { "springs": [{ "joints": joints }] } },
    }))
}

/// Where the joint points in the scene after one step in an overwhelming wind.
fn blown(character: &Character, wind: Vec3) -> Vec3 {
    let springs = Springs::new(&character.skeleton, character.springs.clone()).unwrap();
    let (mut state, mut pose) = (springs.state(), character.skeleton.rest_pose());
    for _ in 0..2 {
        springs.step(&mut state, &pose, Step::new(1.0 / 60.0).with_force(wind * 1e6));
    }
    springs.apply(&state, &mut pose);
    let model = ModelPose::new(&character.skeleton, &pose);
    (model.position(END) - model.position(HAIR)).normalize()
}

/// A direction in a limit's frame, brought within the limit by its angles.
fn within(kind: &str, direction: Vec3) -> Vec3 {
    if kind == "cone" {
        let tilt = direction.y.acos().min(0.5);
        return direction.with_y(0.0).normalize() * tilt.sin() + Vec3::Y * tilt.cos();
    }
    let most_yaw = if kind == "hinge" { 0.0 } else { 0.3 };
    let yaw = direction.x.asin().clamp(-most_yaw, most_yaw);
    let pitch = direction.z.atan2(direction.y).clamp(-0.5, 0.5);
    Vec3::new(yaw.sin(), yaw.cos() * pitch.cos(), yaw.cos() * pitch.sin())
}

fn winds() -> impl Iterator<Item = Vec3> {
    (1..60_u8).map(|seed| (Vec3::new(1.0, 2.3, 3.7) * f32::from(seed)).map(f32::sin).normalize())
}

fn written(asset: &Asset, changed: &Character) -> Asset {
    let mut export = asset.export().unwrap();
    export.set_rest(changed).unwrap();
    Asset::from_bytes(&export.to_glb().unwrap(), &ReadOptions::default()).unwrap()
}

fn with_moved(character: &Character, names: &[&str]) -> Character {
    let change = |(name, n): (&&str, u8)| {
        let amount = 0.1 * f32::from(n);
        let turn = Quat::from_scaled_axis(Vec3::new(0.3, -0.5, 0.7 + amount));
        (
            (*name).to_owned(),
            RestChange::default().with_position([amount, 0.2, 0.1]).with_rotation(turn),
        )
    };
    character
        .with_rest_changes(&names.iter().zip(1..).map(change).collect::<BTreeMap<_, _>>())
        .unwrap()
}

#[test]
fn limits_hold_as_they_are_read_and_as_they_are_written() {
    let slanted = Vec3::new(1.0, 2.0, -2.0) / 3.0;
    let defaults = [
        (slanted, Quat::from_rotation_arc(Vec3::Y, slanted)),
        (Vec3::NEG_Y, Quat::from_xyzw(1.0, 0.0, 0.0, 0.0)),
    ];
    for kind in ["cone", "hinge", "spherical"] {
        for turn in [Quat::IDENTITY, Quat::from_scaled_axis(Vec3::new(0.6, 1.0, -0.3))] {
            for (axis, default_frame) in defaults {
                let limit =
                    json!({ kind: { "angle": 0.5, "pitch": 0.5, "yaw": 0.3, "rotation": turn } });
                let asset = limited(axis, &limit);
                let copy =
                    written(&Asset::from_character(asset.character().clone()), asset.character());
                let frame = ModelPose::rest(&asset.character().skeleton).rotation(HAIR)
                    * default_frame
                    * turn;
                for wind in winds() {
                    let expected = frame * within(kind, frame.inverse() * wind);
                    for character in [asset.character(), copy.character()] {
                        let found = blown(character, wind);
                        assert!(
                            found.abs_diff_eq(expected, 1e-3),
                            "{limit}: {found} for {expected}"
                        );
                    }
                }

                let moved = with_moved(asset.character(), &["hair", "end"]);
                let back = written(&asset, &moved);
                for wind in winds() {
                    assert!(
                        blown(back.character(), wind).abs_diff_eq(blown(&moved, wind), 1e-3),
                        "{limit}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_tail_opposite_the_middle_of_a_wide_limit_comes_to_its_edge() {
    for kind in ["cone", "hinge"] {
        let asset = limited(Vec3::Y, &json!({ kind: { "angle": 2, "rotation": [1, 0, 0, 0] } }));
        let along = ModelPose::rest(&asset.character().skeleton).position(END).normalize();
        let found = blown(asset.character(), Vec3::ZERO);
        assert!((found.angle_between(-along) - 2.0).abs() < 1e-3, "{kind}");
    }
}

#[test]
fn a_broken_limit_is_named() {
    for (limit, cause) in [
        (json!({ "cone": { "angle": -1 } }), "negative"),
        (json!({ "cone": { "angle": 1, "rotation": [0, 0, 0, 0] } }), "length 0"),
        (json!({ "spherical": { "pitch": FRAC_PI_2 } }), "yaw"),
        (json!({ "box": {} }), "a cone, a hinge"),
    ] {
        let error = limited(Vec3::X, &limit).check_springs().unwrap_err().to_string();
        assert!(error.contains("`hair`") && error.contains(cause), "{error}");
    }
}

/// The points and normals of the colliders, in the scene at rest.
fn spring_points(character: &Character) -> Vec<Vec3> {
    let rest = ModelPose::rest(&character.skeleton);
    let of_collider = |collider: &Collider| {
        let points = match collider.shape {
            ColliderShape::Sphere { center, .. } => [center; 2],
            ColliderShape::Capsule { from, to, .. } => [from, to],
            ColliderShape::Plane { point, normal, .. } => [point, point + normal],
            _ => panic!("{collider:?}"),
        };
        points.map(|point| rest[collider.bone].transform_point3(point))
    };
    character.springs.colliders.iter().flat_map(of_collider).collect()
}

#[test]
fn a_new_rest_pose_leaves_the_outputs_colliders_where_they_were() {
    let nodes =
        json!([{ "name": "head", "translation": [0, 1, 0], "children": [1] }, { "name": "hair" }]);
    let offset = json!({ "x": 0.1, "y": 0.2, "z": 0.3 });
    let groups = json!([{ "node": 0, "colliders": [{ "offset": offset, "radius": 0.1 }, {}] }]);
    let legacy = json!({ "VRM": { "secondaryAnimation": { "colliderGroups": groups } } });
    let plane = json!({ "VRMC_springBone_extended_collider": { "shape": { "plane": {} } } });
    let current = json!({ "VRMC_springBone": { "colliders": [
        { "node": 0, "shape": { "sphere": { "radius": 0.1 } } },
        { "node": 0, "shape": { "capsule": { "offset": [0.1, 0, 0], "tail": [0, 0.2, 0.3] } } },
        { "node": 0, "shape": { "sphere": {} }, "extensions": plane },
        { "node": 1, "shape": { "sphere": { "offset": [1, 2, 3] } } },
    ] } });
    let files = [legacy, current]
        .map(|extensions| read(json!({ "nodes": nodes, "extensions": extensions })));
    let made = Asset::from_character(flexor_io::mannequin());
    for (asset, bone) in [(&files[0], "head"), (&files[1], "head"), (&made, "Head")] {
        let back = written(asset, &with_moved(asset.character(), &[bone]));
        let [before, after] = [asset, &back].map(|asset| spring_points(asset.character()));
        assert!(before.len() >= 2 && before.len() == after.len());
        for (before, after) in before.into_iter().zip(after) {
            assert!(after.abs_diff_eq(before, 1e-5), "{after} was {before}");
        }
    }
}

#[test]
fn a_new_rest_pose_leaves_a_tip_where_it_was() {
    let mut character = limited(Vec3::X, &json!({ "cone": { "angle": 1 } })).character().clone();
    character.springs.chains[0].tip = Some(Vec3::Z);
    let before = ModelPose::rest(&character.skeleton)[END].transform_point3(Vec3::Z);
    let back =
        written(&Asset::from_character(character.clone()), &with_moved(&character, &["end"]));
    let after = ModelPose::rest(&back.character().skeleton).position(Bone::new(3));
    assert!(after.abs_diff_eq(before, 1e-5));
}

#[test]
fn a_new_rest_pose_leaves_the_outputs_physics_where_it_was() {
    let body = json!({
        "motion": { "type": "dynamic", "centerOfMass": [0.1, 0, 0], "inertiaDiagonal": [1, 2, 3] },
        "collider": { "shape": 0 },
    });
    let joint = json!({ "joint": 0, "connectedNode": 1 });
    let asset = read(json!({
        "nodes": [
            { "name": "post", "extensions": { "OMI_physics_body": body, "OMI_physics_joint": joint } },
            { "name": "arm", "translation": [1, 0, 0], "extensions": { "OMI_physics_body": body } },
        ],
        "extensions": {
            "OMI_physics_shape": { "shapes": [{ "type": "box" }] },
            "OMI_physics_joint": { "physicsJoints": [{}] },
        },
    }));
    let back = written(&asset, &with_moved(asset.character(), &["post", "arm"]));
    let [before, after] = [&asset, &back].map(|asset| asset.character().ragdoll.clone().unwrap());
    assert!(after.joints[0].pivot.unwrap().abs_diff_eq(Vec3::X, 1e-5));
    assert_eq!(after.bodies.len(), 2);
    for (before, after) in before.bodies.iter().zip(&after.bodies) {
        assert!(after.center().unwrap().abs_diff_eq(before.center().unwrap(), 1e-5));
        assert!(after.inertia.unwrap().axes.xyz().abs_diff_eq(Vec3::ZERO, 1e-5));
        let reach = |shapes: &[Shape]| shapes[0].reach(Vec3::new(0.6, 0.0, 0.8));
        assert!((reach(&after.shapes) - reach(&before.shapes)).abs() < 1e-5);
    }
}
