//! The rate of a bake samples a simulation, and does not change it.

use flexor::{ModelPose, Vec3};
use flexor_document::{BakeSettings, Document, Script};

use crate::mannequin;

/// A quick turn and back, which each rate catches differently.
fn turning(looping: bool) -> Document {
    let script = format!(
        "loop = {looping}
        edit = [
            {{ frame = 0, on = 'hips', key = true }},
            {{ frame = 30, on = 'hips', key = true }},
            {{ frame = 7, on = 'hips', rotate_by = {{ axis = [0, 1, 0], degrees = 70 }} }},
        ]"
    );
    let mut document = mannequin();
    document.apply_script(&Script::parse("turn.toml", &script).unwrap()).unwrap();
    document
}

/// Where every bone is on every frame.
fn positions(document: &Document, settings: BakeSettings) -> Vec<Vec<Vec3>> {
    let mut document = document.clone();
    document.set_bake_settings(settings).unwrap();
    let baked = document.bake().unwrap();
    let skeleton = document.rig().skeleton();
    let at = |frame: usize| {
        let mut pose = skeleton.rest_pose();
        baked.clip.sample(frame as f32 / baked.fps, &mut pose);
        let model = ModelPose::new(skeleton, &pose);
        skeleton.bones().map(|bone| model.position(bone)).collect()
    };
    (0..baked.frames).map(at).collect()
}

/// Each rate has the poses of the shot's own 30 fps, and those of 120 fps, at every time that it
/// shares with them.
fn assert_same_at_any_rate(document: &Document, settings: &BakeSettings) {
    let at_rate = |fps: usize| (fps, positions(document, settings.clone().with_fps(fps as f32)));
    let references = [(30, positions(document, settings.clone())), at_rate(120)];
    for (fps, frames) in [10, 24, 60].map(at_rate) {
        for (reference_fps, reference) in &references {
            for frame in (0..frames.len()).filter(|frame| frame * reference_fps % fps == 0) {
                let pairs = frames[frame].iter().zip(&reference[frame * reference_fps / fps]);
                let miss = pairs.map(|(a, b)| a.distance(*b)).fold(0.0, f32::max);
                assert!(miss < 1e-5, "frame {frame} at {fps} fps, against {reference_fps}: {miss}");
            }
        }
    }
}

#[cfg(feature = "physics")]
#[test]
fn a_fall_is_the_same_at_any_rate() {
    let fall = BakeSettings::default().with_ragdoll_from(0.15).with_seconds(1.5);
    assert_same_at_any_rate(&turning(false), &fall.with_springs(true));
}

#[test]
fn springs_swing_the_same_at_any_rate() {
    for looping in [false, true] {
        assert_same_at_any_rate(&turning(looping), &BakeSettings::default().with_springs(true));
    }
}

#[test]
fn springs_move_smoothly_between_the_shots_frames() {
    let document = turning(false);
    let end = document.rig().skeleton().find("Ponytail_end").unwrap().index();
    let frames = positions(&document, BakeSettings::default().with_springs(true).with_fps(120.0));
    let longest_step = |stride: usize| {
        let steps = frames.iter().zip(&frames[stride..]);
        steps.map(|(from, to)| from[end].distance(to[end])).fold(0.0, f32::max)
    };
    assert!(longest_step(1) < 0.35 * longest_step(4));
}
