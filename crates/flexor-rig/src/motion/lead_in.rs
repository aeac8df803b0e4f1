//! The start of a clip that is no part of its motion: a wait for its first key, or an inserted T-pose.

use flexor::{Bone, Clip, Pose};

use super::leg_motion::LegMotion;
use super::moved::first_keys;
use crate::Rig;
use crate::rotation::angle_of;

/// An inserted pose lasts for at most this many frames.
const MOST_FRAMES: usize = 3;
/// The moving bones leave it by rotating this many radians on average,
const CUT_RADIANS: f32 = 0.1;
/// which is this many times as far as in any step before it, or in the next two.
const CUT_RATIO: f32 = 4.0;
/// A step of less than this is rounding.
const STILL_RADIANS: f32 = 1e-5;
/// A cycle is one frame short if its last pose is between these many steps from its first.
const ONE_STEP: std::ops::Range<f32> = 0.5..2.5;

/// Internal: it may change in any release.
///
/// How many seconds pass before a clip's motion starts.
#[doc(hidden)]
pub fn lead_in(rig: &Rig, clip: &Clip) -> f32 {
    let skeleton = rig.skeleton();
    let curves = first_keys(clip, skeleton);
    let first_key = curves.iter().map(|(_, time)| *time).reduce(f32::min).unwrap_or(0.0).max(0.0);

    let fps = clip.frame_rate().unwrap_or(30.0);
    let time_of = |frame: usize| first_key + (frame as f64 / f64::from(fps)) as f32;
    if time_of(MOST_FRAMES + 2) > clip.seconds() {
        return first_key;
    }
    let pose_at = |time: f32| pose_at(rig, clip, time);
    let mean_angle = |from: &Pose, to: &Pose| mean_angle(&curves, from, to);
    let poses: Vec<Pose> = (0..=MOST_FRAMES + 2).map(|frame| pose_at(time_of(frame))).collect();
    let steps: Vec<f32> = poses.windows(2).map(|pair| mean_angle(&pair[0], &pair[1])).collect();
    let mut limbs = LegMotion::new(rig, fps);
    for pose in &poses {
        limbs.add_frame(rig, pose.clone());
    }

    let last = pose_at(clip.seconds());
    let starts_motion = |&frame: &usize| {
        let step = steps[frame - 1];
        let fastest = |steps: &[f32]| CUT_RATIO * steps.iter().copied().fold(0.0, f32::max);
        let is_cut = limbs.cuts_after(frame - 1)
            || step > CUT_RADIANS.max(fastest(&steps[frame..frame + 2]));
        // Stepped motion holds each pose, and a flinch comes back to the pose that it left.
        let goes_on = steps[frame].min(steps[frame + 1]) > STILL_RADIANS;
        let comes_back = mean_angle(&poses[0], &last) < 0.5 * step;
        is_cut && step >= fastest(&steps[..frame - 1]) && goes_on && !comes_back
    };
    (1..=MOST_FRAMES).find(starts_motion).map_or(first_key, time_of)
}

/// Internal: it may change in any release.
///
/// The seconds to leave between plays of a clip whose lead-in ends at `from`. Animators key a cycle on
/// frames 1 to N, and often leave it to the next play's frame 1 to close it. That takes one frame more.
#[doc(hidden)]
pub fn closing_gap(rig: &Rig, clip: &Clip, from: f32) -> f32 {
    let frame = 1.0 / clip.frame_rate().unwrap_or(30.0);
    let curves = first_keys(clip, rig.skeleton());
    let [before_last, last, first, second] =
        [clip.seconds() - frame, clip.seconds(), from, from + frame]
            .map(|time| pose_at(rig, clip, time));
    let step =
        mean_angle(&curves, &before_last, &last).midpoint(mean_angle(&curves, &first, &second));
    let is_short =
        step > STILL_RADIANS && ONE_STEP.contains(&(mean_angle(&curves, &last, &first) / step));
    if from > 0.0 && is_short { frame } else { 0.0 }
}

fn pose_at(rig: &Rig, clip: &Clip, time: f32) -> Pose {
    let mut pose = rig.skeleton().rest_pose();
    clip.sample(time, &mut pose);
    pose
}

/// The mean of the radians by which the bones of these curves rotate between two poses.
fn mean_angle(curves: &[(Bone, f32)], from: &Pose, to: &Pose) -> f32 {
    let angle = |&(bone, _): &(Bone, f32)| {
        angle_of((from[bone].rotation.inverse() * to[bone].rotation).as_dquat())
    };
    (curves.iter().map(angle).sum::<f64>() / curves.len().max(1) as f64) as f32
}
