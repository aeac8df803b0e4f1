//! The start of a clip that is no part of its motion: a wait for its first key, or an inserted T-pose.

use flexor::{Clip, Pose};

use super::leg_motion::LegMotion;
use super::moved::first_keys;
use crate::Rig;

/// An inserted pose lasts for at most this many frames.
const MOST_FRAMES: usize = 3;
/// The moving bones leave it by rotating this many radians on average,
const CUT_RADIANS: f32 = 0.1;
/// which is this many times as far as in any step before it, or in the next two.
const CUT_RATIO: f32 = 4.0;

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
    let pose_at = |time: f32| {
        let mut pose = skeleton.rest_pose();
        clip.sample(time, &mut pose);
        pose
    };
    let mean_angle = |from: &Pose, to: &Pose| {
        let angles =
            curves.iter().map(|&(bone, _)| from[bone].rotation.angle_between(to[bone].rotation));
        angles.sum::<f32>() / curves.len().max(1) as f32
    };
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
        let goes_on = steps[frame] > 0.0 && steps[frame + 1] > 0.0;
        let comes_back = mean_angle(&poses[0], &last) < 0.5 * step;
        is_cut && step >= fastest(&steps[..frame - 1]) && goes_on && !comes_back
    };
    (1..=MOST_FRAMES).find(starts_motion).map_or(first_key, time_of)
}
