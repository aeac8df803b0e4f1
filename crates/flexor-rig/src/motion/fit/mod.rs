//! Retargeting: putting one character's clip on another.
//!
//! The *source* is the character that the clip was made on, and the *target* is the one that is to
//! move. Two copies of one skeleton take a short cut, in `same_skeleton`. Otherwise:
//!
//! 1. `neutral` finds a standing pose for each, from which its motion is measured.
//! 2. `rotations` gives each of the target's bones a rotation from the source's, and `folding`
//!    keeps an animal's legs from going through shut.
//! 3. `planting` places the hips and feet, and solves the legs to them. `cycle` keeps a loop closed.
//! 4. `tail` raises a tail that would go through the floor.

mod cycle;
mod folding;
mod matching;
mod neutral;
mod planting;
mod rotations;
mod same_skeleton;
mod tail;

use std::sync::Arc;

use flexor::{Bone, Clip, Curve, Pose, PoseRecorder, Quat, Track};

pub(super) use self::matching::counterpart;
use self::matching::{shared_body_plan, without_counterpart};
use self::neutral::NeutralPose;
use self::rotations::RotationMap;
use self::same_skeleton::SameSkeleton;
use super::error::MotionError;
use crate::{BakeOptions, Character, Component, Rig, Shot};

/// A bone moves in a clip if it rotates by more than this from where it starts.
const MIN_MOTION_RADIANS: f32 = 0.02;

/// A clip for another character than it was made on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted {
    /// The motion, with linear keys at the source's frames.
    pub clip: Clip,
    /// The length of the character's legs over that of the source's. Travel is scaled by it.
    pub scale: f32,
    /// The source's components, and bones that the clip moves, whose motion has nowhere to go.
    pub unused: Vec<String>,
    /// The character's components for which the clip has nothing. They keep their rest pose.
    pub unmoved: Vec<String>,
}

/// Fits a clip of the `source` character to the `target`, biped to biped or quadruped to quadruped.
/// Each character comes with the rig that was built on it.
///
/// Components correspond if they are the same [part](Component::part) of the body, whatever they are
/// called. Those with no known role correspond if they have the same name.
///
/// # Errors
/// Either rig lacks hips or legs, or they have different numbers of legs.
pub fn fit_clip(
    clip: &Clip,
    source: (&Character, &Rig),
    target: (&Character, &Rig),
) -> Result<Fitted, MotionError> {
    let (source_character, source_rig) = source;
    let (target_character, target_rig) = target;
    let plan = shared_body_plan(source_rig, target_rig)?;

    let mut shot = Shot::new(source_rig.clone());
    shot.set_base(Some(clip.clone()));
    let fps = shot.fps();
    let frame_count = shot.frames_to_bake(&BakeOptions::default())?;
    let frames: Vec<f32> = (0..frame_count).map(|frame| frame as f32).collect();
    let source_poses = shot.poses(&frames);

    let retargeted = match SameSkeleton::find(source_rig, target_rig, plan) {
        Some(same) => RetargetedPoses {
            poses: source_poses.into_iter().map(|pose| same.target_pose(pose)).collect(),
            scale: same.scale,
            used_bones: same.source_bones(),
        },
        None => {
            let source = NeutralPose::of_source(source_character, source_rig, plan, &source_poses);
            let target = NeutralPose::of_character(target_character, target_rig, plan);
            let map = RotationMap::new(&source, &target);
            let mut poses = planting::target_poses(&source, &target, &map, &source_poses, fps)?;
            tail::raise_above(target_rig, target.floor(), &mut poses);
            RetargetedPoses { poses, scale: map.scale, used_bones: map.source_bones() }
        }
    };

    let mut recorder = PoseRecorder::new(target_rig.skeleton());
    for pose in &retargeted.poses {
        recorder.record(pose);
    }
    // A clip need not last a whole number of frames.
    let time = |frame: &f32| ((f64::from(*frame) / f64::from(fps)) as f32).min(clip.seconds());
    let times: Arc<[f32]> = frames.iter().map(time).collect();
    let fitted = Clip::new(clip.name(), recorder.into_tracks(&times)?);

    let mut unused = without_counterpart(source_rig, target_rig);
    unused.extend(unused_bones(clip, source_rig, &retargeted.used_bones));
    Ok(Fitted {
        clip: fitted.lasting(clip.seconds()).with_frame_rate(fps),
        scale: retargeted.scale as f32,
        unused,
        unmoved: without_counterpart(target_rig, source_rig),
    })
}

struct RetargetedPoses {
    /// The target's, by frame.
    poses: Vec<Pose>,
    /// As [`Fitted::scale`].
    scale: f64,
    /// The source's bones whose motion was read.
    used_bones: Vec<Bone>,
}

/// The source's bones that rotate in the clip, are in no component, and carry nothing that was used.
fn unused_bones(clip: &Clip, rig: &Rig, used_bones: &[Bone]) -> Vec<String> {
    let skeleton = rig.skeleton();
    let mut is_accounted_for = vec![false; skeleton.bone_count()];
    for &bone in used_bones.iter().chain(rig.components().iter().flat_map(Component::bones)) {
        for carrier in skeleton.ancestors(bone).chain([bone]) {
            is_accounted_for[carrier.index()] = true;
        }
    }
    let rotates = |curve: &Curve<Quat>| {
        let first = curve.sample(0.0);
        let mut rotations = curve.times().iter().map(|&time| curve.sample(time));
        rotations.any(|rotation| rotation.angle_between(first) > MIN_MOTION_RADIANS)
    };
    let is_lost = |track: &&Track| {
        is_accounted_for.get(track.bone.index()) == Some(&false)
            && track.rotation.as_ref().is_some_and(rotates)
    };
    let lost = clip.tracks().iter().filter(is_lost);
    lost.map(|track| format!("bone:{}", skeleton.name(track.bone))).collect()
}
