//! Spring bones and OMI physics, read and written.

use std::f32::consts::TAU;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use flexor::glam::Mat4;
use flexor::ragdoll::{Motion, Profile, RagdollBody, RagdollDescription, Shape};
use flexor::spring::{Collider, SpringState, Springs, Step};
use flexor::{Bone, ModelPose, Quat, Vec3};
use flexor_io::{Asset, ReadOptions};
use serde_json::{Value, json};

fn from_root(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub(crate) fn read(mut json: Value) -> Asset {
    json["asset"] = json!({ "version": "2.0" });
    Asset::from_bytes(json.to_string().as_bytes(), &ReadOptions::default()).unwrap()
}

fn hair_nodes() -> Value {
    json!([
        { "name": "head", "children": [1] },
        { "name": "hair", "translation": [0, 1, 0], "children": [3, 2] },
        { "name": "lock", "translation": [0.1, 0, 0] },
        { "name": "end", "translation": [0, -0.2, 0] },
    ])
}

#[test]
fn vrm_0_swings_every_descendant_and_mirrors_its_vectors() {
    let secondary = json!({
        "colliderGroups": [{ "node": 0, "colliders": [{ "offset": { "x": 1, "y": 2, "z": 3 }, "radius": 0.5 }] }],
        "boneGroups": [{ "bones": [1, -1, 2], "center": -1, "stiffiness": 3, "colliderGroups": [0] }],
    });
    let asset = read(
        json!({ "nodes": hair_nodes(), "extensions": { "VRM": { "secondaryAnimation": secondary } } }),
    );
    let springs = &asset.character().springs;
    assert_eq!(springs.colliders, [Collider::sphere(0, [1.0, 2.0, -3.0], 0.5)]);
    let bones = |chain: usize| {
        springs.chains[chain].joints.iter().map(|joint| joint.bone.index()).collect::<Vec<_>>()
    };
    assert_eq!((springs.chains.len(), bones(0), bones(1)), (2, vec![1, 3], vec![2]));
    assert!(springs.chains[0].tip.unwrap().abs_diff_eq(Vec3::NEG_Y * 0.07, 1e-6));
    assert_eq!(springs.chains[1].joints[0].settings.stiffness, 3.0);
}

#[test]
fn broken_springs_or_physics_are_a_warning_that_names_the_node() {
    let springs = |joints: Value| json!({ "nodes": hair_nodes(), "extensions": { "VRMC_springBone": { "springs": [{ "joints": joints }] } } });
    let physics = |extensions: Value| {
        let mut json = json!({ "nodes": hair_nodes(), "extensions": { "OMI_physics_joint": { "physicsJoints": [{}] } } });
        json["nodes"][1]["extensions"] = extensions;
        json
    };
    for (json, cause) in [
        (springs(json!([{ "node": 1 }, { "node": 3 }, { "node": 1 }])), "cycle"),
        (springs(json!([{ "node": 1, "hitRadius": -1 }, { "node": 3 }])), "negative"),
        (springs(json!([{ "node": 1, "hitRadius": 1e99 }, { "node": 3 }])), "not finite"),
        (
            physics(json!({ "OMI_physics_body": { "motion": { "type": "dynamic", "mass": -2 } } })),
            "negative",
        ),
        (physics(json!({ "OMI_physics_joint": { "joint": 0, "connectedNode": 2 } })), "no body"),
    ] {
        let asset = read(json);
        let error = asset.check_springs().and(asset.check_ragdoll()).unwrap_err().to_string();
        assert!(error.contains("`hair`") && error.contains(cause), "{error}");
        assert!(asset.warnings().iter().any(|warning| warning.contains(&error)));
    }
}

#[test]
fn both_capsule_forms_are_read() {
    for fields in [
        json!({ "height": 1.5, "radius": 0.25 }),
        json!({ "height": 1, "radiusTop": 0.25, "radiusBottom": 0.25 }),
        json!({ "height": 1, "radius": 0.25, "radiusTop": 0.25, "radiusBottom": 0.25 }),
    ] {
        let asset = read(json!({
            "nodes": [{ "translation": [0, 2, 0], "extensions": { "OMI_physics_body": { "collider": { "shape": 0 } } } }],
            "extensions": { "OMI_physics_shape": { "shapes": [{ "type": "capsule", "capsule": fields }] } },
        }));
        let body = &asset.character().ragdoll.as_ref().unwrap().bodies[0];
        assert_eq!(
            (body.motion, &body.shapes[..]),
            (Motion::Static, &[Shape::capsule([0.0, 1.5, 0.0], [0.0, 2.5, 0.0], 0.25)][..])
        );
    }
}

#[test]
fn what_omi_leaves_out_has_its_default() {
    let with_drive = |drive: Value| {
        let body = json!({ "motion": { "type": "dynamic" } });
        let joint = json!({ "joint": 0, "connectedNode": 1 });
        let asset = read(json!({
            "nodes": [
                { "extensions": { "OMI_physics_body": body, "OMI_physics_joint": joint } },
                { "translation": [0, 2, 0], "children": [2], "extensions": { "OMI_physics_body": body } },
                { "translation": [1, 0, 0], "extensions": { "OMI_physics_body": { "collider": { "shape": 0 } } } },
            ],
            "extensions": {
                "OMI_physics_shape": { "shapes": [{ "type": "box" }] },
                "OMI_physics_joint": { "physicsJoints": [{ "drives": [drive] }] },
            },
        }));
        let ragdoll = asset.character().ragdoll.clone().unwrap();
        assert_eq!(ragdoll.bodies[1].center(), Some(Vec3::Y * 2.0));
        ragdoll.joints[0].drive.map(|drive| (drive.stiffness, drive.max_torque))
    };
    let unlimited =
        json!({ "type": "angular", "maxForce": -1, "positionTarget": 0, "stiffness": 9 });
    assert_eq!(with_drive(unlimited), Some((9.0, None)));
    let no_target = json!({ "type": "angular", "maxForce": 4, "stiffness": 9 });
    assert_eq!(with_drive(no_target), Some((0.0, Some(4.0))));
}

#[test]
fn godot_and_omis_text_read_the_same_solid() {
    let figure = flexor_io::dog();
    let capsule = Shape::capsule([0.1, 0.2, 0.3], [0.5, 0.4, 0.1], 0.07);
    let mut ragdoll = RagdollDescription::default();
    ragdoll.bodies.push(RagdollBody::new(1, 1.0).with_shape(capsule.clone()));
    let mut export = Asset::from_character(figure).export().unwrap();
    export.set_ragdoll(&ragdoll).unwrap();
    let asset = Asset::from_bytes(&export.to_glb().unwrap(), &ReadOptions::default()).unwrap();
    let json = asset.gltf_json().unwrap();
    let rest = ModelPose::rest(&asset.character().skeleton);
    // Godot reads only `radius`. The text has that for a sphere alone.
    for cylinder_radius in ["radius", "radiusTop", "radiusBottom"] {
        for direction in [Vec3::X, Vec3::NEG_Y, Vec3::new(0.6, 0.8, 0.0), Vec3::new(-0.8, 0.0, 0.6)]
        {
            let reach = |(node, matrix): (&Value, &flexor::Affine3A)| {
                let index = node["extensions"]["OMI_physics_body"]["collider"]["shape"].as_u64()?;
                let shape = &json["extensions"]["OMI_physics_shape"]["shapes"][index as usize];
                let kind = shape["type"].as_str().unwrap();
                let number = |key: &str| shape[kind][key].as_f64().unwrap() as f32;
                let local = matrix.inverse().transform_vector3(direction);
                let from_middle = match kind {
                    "sphere" => number("radius"),
                    "cylinder" => {
                        local.y.abs() * number("height") / 2.0
                            + local.x.hypot(local.z) * number(cylinder_radius)
                    }
                    _ => panic!("the two read a {kind} differently"),
                };
                Some(Vec3::from(matrix.translation).dot(direction) + from_middle)
            };
            let nodes = json["nodes"].as_array().unwrap().iter().zip(rest.matrices());
            let farthest = nodes.filter_map(reach).fold(f32::MIN, f32::max);
            assert!((farthest - capsule.reach(direction)).abs() < 1e-5);
        }
    }
}

#[test]
fn what_is_needed_or_holds_physics_and_is_not_understood_is_named() {
    let warnings = |json: Value| {
        let asset = Asset::from_bytes(json.to_string().as_bytes(), &ReadOptions::default());
        asset.unwrap().warnings().to_vec()
    };
    let asset = json!({ "version": "2.0" });
    let early = json!([{ "extensions": { "OMI_physics_body": { "type": "rigid" } } }]);
    for (json, name) in [
        (
            json!({ "asset": asset, "extensionsRequired": ["ACME_packing", "EXT_texture_webp"] }),
            "`ACME_packing`,",
        ),
        (json!({ "asset": { "version": "2.9", "minVersion": "2.9" } }), "glTF 2.9"),
        (
            json!({ "asset": asset, "extensionsUsed": ["KHR_physics_rigid_bodies"] }),
            "KHR_physics_rigid_bodies",
        ),
        (json!({ "asset": asset, "extensionsUsed": ["OMI_collider"] }), "OMI_collider"),
        (json!({ "asset": asset, "nodes": early }), "early form"),
    ] {
        assert!(matches!(&warnings(json)[..], [only] if only.contains(name)), "{name}");
    }
    let harmless = json!({
        "asset": { "version": "2.9", "minVersion": "2.0" },
        "extensionsUsed": ["ACME_notes", "OMI_physics_body"],
        "extensionsRequired": ["KHR_mesh_quantization"],
    });
    assert_eq!(warnings(harmless), [""; 0]);
}

#[test]
fn springs_and_ragdolls_come_back_as_they_were_written() {
    for mut figure in [flexor_io::mannequin(), flexor_io::dog()] {
        figure.springs.colliders.push(Collider::plane(0, Vec3::ZERO, Vec3::Y));
        figure
            .springs
            .colliders
            .push(Collider::capsule(1, Vec3::ZERO, Vec3::Y, 2.0).keeping_inside());
        let ragdoll =
            flexor_rig::fit_ragdoll(&figure, &flexor_rig::find_rig(&figure).description).unwrap();
        let mut export = Asset::from_character(figure.clone()).export().unwrap();
        (0..2).for_each(|_| export.set_ragdoll(&ragdoll).unwrap());
        let asset = Asset::from_bytes(&export.to_glb().unwrap(), &ReadOptions::default()).unwrap();
        assert_eq!(asset.warnings(), [""; 0]);
        let back = asset.character();
        assert_eq!(back.springs, figure.springs);

        let [written, read] = [ragdoll, back.ragdoll.clone().unwrap()]
            .map(|ragdoll| Profile::new(&back.skeleton, ragdoll).unwrap());
        assert_eq!(written.description().posture, read.description().posture);
        assert_eq!(written.bodies().len(), read.bodies().len());
        for body in written.bodies() {
            let other = &read.bodies()[read.body_moving(body.bone).unwrap()];
            assert_eq!(
                (body.mass, body.ignored.len(), other.shapes.len()),
                (other.mass, other.ignored.len(), 1)
            );
            let slant = Vec3::new(1.0, 2.0, 3.0).normalize();
            assert!((body.shapes[0].reach(slant) - other.shapes[0].reach(slant)).abs() < 1e-4);
        }
        for seed in 1..20_u8 {
            let mut pose = back.skeleton.rest_pose();
            for (index, local) in (0_u16..).zip(pose.iter_mut()) {
                local.rotation = Quat::from_scaled_axis(
                    (Vec3::new(1.0, 2.3, 3.7) * f32::from(u16::from(seed) * 7 + index))
                        .map(f32::sin),
                );
            }
            for (joint, excess) in written.joints().iter().zip(written.joint_excess(&pose)) {
                let mut others = read.joints().iter().zip(read.joint_excess(&pose));
                let (other, found) = others.find(|(other, _)| other.child == joint.child).unwrap();
                assert_eq!((other.parent, other.drive), (joint.parent, joint.drive));
                assert!(
                    (found - excess).abs() < 2e-3,
                    "{}: {found} for {excess}",
                    back.skeleton.name(joint.child)
                );
            }
        }
    }
}

pub(crate) fn shared(file: &str) -> (PathBuf, Asset) {
    let path = from_root("../shared/characters").join(file);
    let asset = Asset::open(&path, &ReadOptions::default()).unwrap();
    (path, asset)
}

#[test]
#[ignore = "needs the shared characters"]
fn omi_s_own_examples_are_read() {
    for (file, bodies, joints) in [
        ("dynamic_box", 1, 0),
        ("hanging_rope", 4, 3),
        ("simple_joint", 3, 1),
        ("swing_and_slide", 2, 1),
        ("weld_joint", 3, 1),
    ] {
        let (_, asset) = shared(&format!("omi/{file}.gltf"));
        asset.check_ragdoll().unwrap();
        let ragdoll = asset.character().ragdoll.as_ref().unwrap();
        assert_eq!((ragdoll.bodies.len(), ragdoll.joints.len()), (bodies, joints), "{file}");
    }
}

#[test]
#[ignore = "needs the shared characters and node"]
fn springs_agree_with_three_vrm() {
    for file in [
        "Godette_vrm_v4.vrm",
        "sphere-collider.gltf",
        "plane-collider.gltf",
        "inside-collider.gltf",
    ] {
        let (path, asset) = shared(&format!("vrm/{file}"));
        let (skeleton, description) = (&asset.character().skeleton, &asset.character().springs);
        // The collider scenes have no head, so the top of the chain is carried about instead.
        let head = asset.character().humanoid.get("head").copied();
        let (moved, reach) =
            head.map_or((description.chains[0].joints[0].bone, 0.6), |head| (head, 0.05));
        let poses = (1..=240_u8).map(|frame| {
            let (time, mut pose) = (f32::from(frame) / 60.0, skeleton.rest_pose());
            pose[moved].translation +=
                Vec3::new((TAU * 0.8 * time).sin(), 0.0, 0.4 * (TAU * 1.3 * time).sin()) * reach;
            if head.is_some() {
                pose[moved].rotation *= Quat::from_rotation_y(0.7 * (TAU * 1.5 * time).sin())
                    * Quat::from_rotation_x(0.3 * (TAU * time).sin());
            }
            pose
        });
        let poses: Vec<_> = poses.collect();
        let local = |pose: &flexor::Pose| {
            [[&pose[moved].translation.to_array()[..], &pose[moved].rotation.to_array()].concat()]
        };
        let theirs = three_vrm(
            &path,
            &json!({ "nodes": [moved.index()], "frames": poses.iter().map(local).collect::<Vec<_>>() }),
        );

        let springs = Springs::new(skeleton, description.clone()).unwrap();
        let (mut state, rest) = (SpringState::default(), ModelPose::rest(skeleton));
        springs.step(&mut state, skeleton.rest(), Step::new(0.0));
        let (mut worst, mut sway) = (0.0_f32, 0.0_f32);
        for (mut pose, theirs) in poses.into_iter().zip(theirs) {
            let stiff = ModelPose::new(skeleton, &pose);
            springs.step(&mut state, &pose, Step::new(1.0 / 60.0));
            springs.apply(&state, &mut pose);
            let ours = ModelPose::new(skeleton, &pose);
            for chain in &description.chains {
                let tip = chain.tip.zip(chain.joints.last()).map(|(tip, last)| (last.bone, tip));
                let points: Vec<(Bone, Vec3)> =
                    chain.joints.iter().map(|joint| (joint.bone, Vec3::ZERO)).chain(tip).collect();
                let at = |model: &ModelPose, (bone, point): (Bone, Vec3)| {
                    model[bone].transform_point3(point)
                };
                let length: f32 = points
                    .windows(2)
                    .map(|ends| at(&rest, ends[0]).distance(at(&rest, ends[1])))
                    .sum();
                for &(bone, point) in &points {
                    let expected =
                        Mat4::from_cols_array(&theirs[bone.index()]).transform_point3(point);
                    worst = worst.max(at(&ours, (bone, point)).distance(expected) / length);
                    sway = sway.max(at(&stiff, (bone, point)).distance(expected) / length);
                }
            }
        }
        println!(
            "{file}: {:.4}% of a chain's length apart, in a sway of {:.0}%",
            worst * 100.0,
            sway * 100.0
        );
        assert!(worst < 0.01 && sway > 0.1, "{file}: {worst} apart in a sway of {sway}");
    }
}

pub(crate) fn three_vrm(file: &Path, motion: &Value) -> Vec<Vec<[f32; 16]>> {
    let mut node = Command::new("node");
    node.arg(from_root(".ci/node/springs.mjs"))
        .arg(file)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut node = node.spawn().unwrap();
    node.stdin.take().unwrap().write_all(motion.to_string().as_bytes()).unwrap();
    serde_json::from_slice(&node.wait_with_output().unwrap().stdout).unwrap()
}
