//! The pack of a document: its clips, and what is worked out about each.

use std::f32::consts::{FRAC_PI_2, TAU};

use flexor::pack::{Animation, Pack};
use flexor::{Affine3A, Bone, Clip, Curve, Interpolation, ModelPose, Quat, Skeleton, Track, Vec3};
use flexor_document::{BakeSettings, Base, Document, MemoryFiles, ReadOptions};
use flexor_io::Asset;
use flexor_rig::{Character, Edit, Expression, Face, Morph, Operation};
use serde_json::json;

use crate::mannequin;

const FPS: f32 = 30.0;
/// The walk takes one second for two steps. Each foot is down for 0.6 of it, the left from 0.2.
const SPEED: f32 = 0.8;
const STANCE: f32 = 0.6;
const LANDINGS: [(&str, f32); 2] = [("L", 0.2), ("R", 0.7)];

fn skeleton() -> Skeleton {
    flexor_io::mannequin().skeleton
}

fn bone(name: &str) -> Bone {
    skeleton().find(name).unwrap()
}

/// A clip of the mannequin with a key on every frame, the first of them at `first_key`.
fn keyed(
    name: &str,
    frames: u16,
    first_key: f32,
    pose_at: impl Fn(f32, &mut flexor::Pose),
) -> Clip {
    let skeleton = skeleton();
    let times: Vec<f32> = (0..=frames).map(|frame| first_key + f32::from(frame) / FPS).collect();
    let pose = |frame: u16| {
        let mut pose = skeleton.rest_pose();
        pose_at(f32::from(frame) / FPS, &mut pose);
        pose
    };
    let poses: Vec<_> = (0..=frames).map(pose).collect();
    let track = |bone: Bone| {
        let translations = poses.iter().map(|pose| pose[bone].translation).collect();
        let rotations = poses.iter().map(|pose| pose[bone].rotation).collect();
        Track::new(bone)
            .with_translation(Curve::new(Interpolation::Linear, &times[..], translations).unwrap())
            .with_rotation(Curve::new(Interpolation::Linear, &times[..], rotations).unwrap())
    };
    Clip::new(name, skeleton.bones().map(track).collect()).with_frame_rate(FPS)
}

/// A walk on the spot, whose hips sway.
fn stride(time: f32, pose: &mut flexor::Pose) {
    let skeleton = skeleton();
    let rest = ModelPose::rest(&skeleton);
    pose[bone("Hips")].translation += Vec3::new(0.02 * (TAU * time).sin(), -0.08, 0.0);
    for (side, landing) in LANDINGS {
        let joints = ["Thigh", "Shin", "Foot"].map(|name| bone(&format!("{name}.{side}")));
        let phase = (time - landing).rem_euclid(1.0);
        let swing = ((phase - STANCE) / (1.0 - STANCE)).max(0.0);
        let ahead = SPEED * (STANCE / 2.0 - phase.min(STANCE) + STANCE * swing);
        let ankle = rest.position(joints[2]) + Vec3::new(0.0, 0.6 * swing * (1.0 - swing), ahead);
        let goal = flexor::ik::Goal::at(ankle).with_rotation(rest.rotation(joints[2]));
        flexor::ik::TwoBone::new(&skeleton, joints).unwrap().solve(pose, goal);
    }
}

/// Moves the whole figure by its hips, whose parents are at the origin.
fn carry(pose: &mut flexor::Pose, rotation: Quat, translation: Vec3) {
    let hips = &mut pose[bone("Hips")];
    hips.translation = rotation * hips.translation + translation;
    hips.rotation = rotation * hips.rotation;
}

fn walk(name: &str, first_key: f32) -> Clip {
    keyed(name, 30, first_key, |time, pose| {
        stride(time, pose);
        carry(pose, Quat::IDENTITY, Vec3::Z * SPEED * time);
    })
}

fn pack_of(document: &Document) -> (Pack, Vec<String>) {
    let (pack, warnings) = document.pack(&document.bake().unwrap()).unwrap();
    (Pack::from_bytes(&pack.to_bytes()).unwrap(), warnings)
}

fn packed(clip: &Clip) -> Animation {
    let character = flexor_io::mannequin().with_clip(clip.clone());
    let (pack, warnings) = pack_of(&Document::from_character(character).unwrap());
    assert_eq!(warnings, [""; 0]);
    pack.animation(clip.name()).unwrap().clone()
}

fn model_at(animation: &Animation, time: f32) -> ModelPose {
    let mut pose = skeleton().rest_pose();
    animation.clip().sample(time, &mut pose);
    ModelPose::new(&skeleton(), &pose)
}

/// How far the packed poses, carried by their root motion, get from the clip from `start` on. It looks at
/// the hips and all below them, and at points 10 cm from each.
fn largest_error(animation: &Animation, clip: &Clip, start: f32) -> f32 {
    let skeleton = skeleton();
    let mut largest = 0.0_f32;
    for frame in 0..=(animation.seconds() * FPS).round() as u16 {
        let time = f32::from(frame) / FPS;
        let mut pose = skeleton.rest_pose();
        clip.sample(start + time, &mut pose);
        let expected = ModelPose::new(&skeleton, &pose);
        let found = model_at(animation, time);
        let root = animation.root_motion().at(time).to_matrix();
        for &bone in skeleton.subtree(bone("Hips")) {
            for point in [Vec3::ZERO, Vec3::X * 0.1, Vec3::Y * 0.1, Vec3::Z * 0.1] {
                let placed = |matrix: Affine3A| matrix.transform_point3(point);
                largest = largest.max(placed(root * found[bone]).distance(placed(expected[bone])));
            }
        }
    }
    largest
}

/// How far along the floor the packed hips get from where they rest.
fn largest_drift(animation: &Animation) -> f32 {
    let rest = ModelPose::rest(&skeleton()).position(bone("Hips"));
    let drift = |step: u8| {
        let hips = model_at(animation, animation.seconds() * f32::from(step) / 20.0);
        (hips.position(bone("Hips")) - rest).with_y(0.0).length()
    };
    (0..=20).map(drift).fold(0.0, f32::max)
}

fn assert_walks(animation: &Animation) {
    assert!(animation.is_looping());
    assert!((animation.seconds() - 1.0).abs() < 1e-5, "{}", animation.seconds());
    assert!(animation.velocity().abs_diff_eq(Vec3::Z * SPEED, 0.02), "{}", animation.velocity());
    // The sway stays in the poses.
    assert!((largest_drift(animation) - 0.02).abs() < 0.002);
    assert_eq!((animation.contacts().len(), animation.events().len()), (2, 2));
    let landed = animation.contacts().iter().zip(animation.events());
    for ((contact, event), (side, landing)) in landed.zip(LANDINGS) {
        assert!((contact.start - landing).abs() < 0.04, "{contact:?}");
        assert!((contact.end - landing - STANCE).abs() < 0.04, "{contact:?}");
        assert_eq!((event.time, &event.name), (contact.start, &format!("footfall leg.{side}")));
    }
}

#[test]
fn a_walk_is_packed_in_place_with_its_travel_and_footfalls() {
    let clip = walk("walk", 0.0);
    let animation = packed(&clip);
    assert_walks(&animation);
    assert!(largest_error(&animation, &clip, 0.0) <= 1e-3);
}

#[test]
fn a_walk_on_the_spot_gets_the_travel_that_its_feet_imply() {
    assert_walks(&packed(&keyed("walk", 30, 0.0, stride)));
}

#[test]
fn feet_that_slide_and_sink_through_the_floor_still_land() {
    let clip = keyed("rough", 30, 0.0, |time, pose| {
        stride(time, pose);
        pose[bone("Hips")].translation.y -= 0.04 * (1.0 - (4.0 * TAU * time).cos());
    });
    assert_walks(&packed(&clip));
}

#[test]
fn a_stance_is_no_turn_and_a_shuffle_is_no_walk() {
    let stance = packed(&keyed("on guard", 30, 0.0, |time, pose| {
        carry(pose, Quat::from_rotation_y(0.7 * time), Vec3::ZERO);
        pose[bone("Head")].rotation *= Quat::from_rotation_y(-0.7 * time);
    }));
    assert!(stance.root_motion().is_none());

    // The feet slide apart along the floor, stay there, and slide back.
    let shuffle = packed(&keyed("shuffle", 60, 0.0, |time, pose| {
        let apart = 0.15 * (4.0 * (1.0 - (time - 1.0).abs())).min(1.0);
        pose[bone("Thigh.L")].rotation *= Quat::from_rotation_x(apart);
        pose[bone("Thigh.R")].rotation *= Quat::from_rotation_x(-apart);
    }));
    assert!(shuffle.root_motion().is_none());
    assert_eq!(shuffle.events(), []);
}

#[test]
fn a_loop_that_is_keyed_from_frame_1_does_not_stall() {
    let closed = walk("closed", 1.0 / FPS);
    assert_walks(&packed(&closed));
    assert!(largest_error(&packed(&closed), &closed, 1.0 / FPS) <= 1e-3);
    assert_walks(&packed(&keyed("a frame short", 29, 1.0 / FPS, stride)));
}

#[test]
fn a_root_bone_gives_its_own_motion() {
    let root = skeleton().parent(bone("Hips")).unwrap();
    let clip = keyed("lunge", 30, 0.0, |time, pose| {
        pose[root].translation.z += 0.3 * time * time;
        pose[bone("Hips")].translation.z += 0.1 * time;
    });
    let animation = packed(&clip);
    assert!(animation.travel(0.0, 0.5).translation.abs_diff_eq(Vec3::Z * 0.075, 1e-5));
    assert!((largest_drift(&animation) - 0.1).abs() < 1e-3);
    assert!(largest_error(&animation, &clip, 0.0) <= 1e-3);
}

#[test]
fn four_laps_of_a_quarter_circle_come_home() {
    let clip = keyed("veer", 30, 0.0, |time, pose| {
        stride(time, pose);
        let turn = Quat::from_rotation_y(FRAC_PI_2 * time);
        carry(pose, turn, Vec3::X - turn * Vec3::X);
    });
    let animation = packed(&clip);
    assert!(animation.is_looping() && largest_drift(&animation) < 0.025);
    assert!(animation.travel(0.0, 2.0).translation.abs_diff_eq(Vec3::X * 2.0, 1e-3));
    assert!(animation.travel(0.3, 4.3).translation.length() < 1e-3);
    assert!(largest_error(&animation, &clip, 0.0) <= 1e-3);
}

#[test]
fn getting_up_turns_nothing_and_ends_at_the_origin() {
    // It starts on its side, a metre behind where it will stand.
    let clip = keyed("get up", 40, 0.0, |time, pose| {
        let down = (1.0 - time).max(0.0);
        let hips = &mut pose[bone("Hips")];
        hips.rotation = Quat::from_rotation_x(-1.5 * down) * Quat::from_rotation_y(1.2 * down);
        hips.translation += Vec3::new(0.0, -0.8, -1.0) * down;
    });
    let animation = packed(&clip);
    let travel = animation.travel(0.0, animation.seconds());
    assert!(!animation.is_looping() && travel.rotation == Quat::IDENTITY);
    assert!(travel.translation.abs_diff_eq(Vec3::Z, 1e-4), "{travel:?}");
    let standing = model_at(&animation, animation.seconds()).position(bone("Hips"));
    assert!(standing.abs_diff_eq(ModelPose::rest(&skeleton()).position(bone("Hips")), 1e-3));
    assert!(largest_error(&animation, &clip, 0.0) <= 1e-3);
}

#[test]
fn a_clip_that_was_made_far_away_is_centred() {
    let clip = keyed("idle", 30, 0.0, |time, pose| {
        pose[bone("Head")].rotation = Quat::from_rotation_x(0.2 * (TAU * time).sin());
        carry(pose, Quat::IDENTITY, Vec3::new(4.0, 0.0, -3.0));
    });
    let animation = packed(&clip);
    assert!(largest_drift(&animation) < 1e-3 && animation.speed() == 0.0);
    assert!(largest_error(&animation, &clip, 0.0) <= 1e-3);
    assert!(animation.is_planted(2, 0.5) && animation.is_planted(3, 0.5));
    assert_eq!(animation.events(), []);
}

#[test]
fn reduce_is_the_whole_error_of_a_pack() {
    let mut document =
        Document::from_character(flexor_io::mannequin().with_clip(walk("walk", 0.0))).unwrap();
    document.set_base(Base::clip(0)).unwrap();
    document.apply(&Edit::new(10, "arm.L.wrist", Operation::MoveBy(Vec3::Z * 0.2))).unwrap();
    let exact = document.bake().unwrap().clip;
    let mut sizes = Vec::new();
    for millimetres in [0.1, 10.0] {
        document.set_bake_settings(BakeSettings::default().with_reduce(millimetres)).unwrap();
        let (pack, _) = pack_of(&document);
        let error = largest_error(pack.animation("flexor").unwrap(), &exact, 0.0);
        assert!(error <= millimetres / 1000.0, "{error} at {millimetres} mm");
        sizes.push(pack.to_bytes().len());
    }
    assert!(sizes[1] < sizes[0]);
}

#[test]
fn a_pack_has_the_body_that_the_document_has() {
    let document = mannequin();
    let (pack, warnings) = pack_of(&document);
    assert_eq!(warnings, [""; 0]);
    assert_eq!(pack.skeleton(), &document.character().skeleton);
    assert_eq!(pack.anatomy(), document.rig().anatomy());
    assert_eq!(pack.skins(), document.character().skins);
    assert_eq!(pack.springs().unwrap().description(), &document.character().springs);
    assert_eq!(pack.ragdoll().unwrap().description(), document.ragdoll().unwrap().description());
}

#[test]
fn expressions_are_packed_as_the_morphs_that_they_drive() {
    let head = bone("Head");
    let mut face = Face::default();
    face.morphs = ["jaw", "lids", "brow"].map(|name| Morph::new(head, name)).to_vec();
    face.expressions = vec![Expression::new("happy", vec![(1, 0.5)])];
    let ramp = Curve::new(Interpolation::Linear, [0.0, 1.0], vec![0.0, 1.0]).unwrap();
    let curves = ["happy", "brow", "glow"].map(|name| (name.to_owned(), ramp.clone()));
    let clip = Clip::new("grin", Vec::new()).with_named_curves(curves);
    let character: Character = flexor_io::mannequin().with_face(face).with_clip(clip);

    let (pack, warnings) = pack_of(&Document::from_character(character).unwrap());
    assert_eq!(pack.morphs()[2], flexor::pack::Morph::new("brow", head, 2));
    let curves = pack.animation("grin").unwrap().morph_curves().iter();
    let weights: Vec<_> = curves.map(|(morph, curve)| (*morph, curve.sample(0.5))).collect();
    assert_eq!(weights, [(1, 0.25), (2, 0.5)]);
    assert!(matches!(&warnings[..], [only] if only.contains("\"glow\"")), "{warnings:?}");
}

#[test]
fn events_come_from_extras_and_every_clip_gets_its_own_name() {
    let still = |name: &str| keyed(name, 30, 0.0, |_, _| {});
    let mut character = flexor_io::mannequin();
    character.clips = vec![still("wave"), still(""), still("wave")];
    let mut export = Asset::from_character(character).export().unwrap();
    let animations = &mut export.gltf_json_mut()["animations"];
    animations[0]["extras"] = json!({ "events": r#"[{ "time": 1, "name": "as text" }]"# });
    animations[2]["extras"] = json!({ "events": [
        { "time": 0.5, "name": "hit" }, { "time": 7, "name": "late" }, { "time": 0.25, "name": "shout" },
    ] });
    let files = MemoryFiles::new().with_file("hero.glb", export.to_glb().unwrap());
    let options = ReadOptions::default().with_files(files.clone());
    let document = Document::open("hero.glb", &options).unwrap();

    let warnings = document.export_with_warnings(&document.bake().unwrap(), "hero.flexor").unwrap();
    let pack = Pack::from_bytes(&files.get("hero.flexor").unwrap()).unwrap();
    let events = |clip: &str| -> Vec<(f32, &str)> {
        pack.animation(clip).unwrap().events().iter().map(|it| (it.time, &*it.name)).collect()
    };
    assert_eq!(pack.animations().len(), 4);
    assert_eq!(events("wave"), [(0.25, "shout"), (0.5, "hit")]);
    assert_eq!(events("wave-0"), [(1.0, "as text")]);
    assert!(warnings[0].contains("\"wave-0\""), "{warnings:?}");
    assert!(warnings[1].contains("extras.events[1]"), "{warnings:?}");
}
