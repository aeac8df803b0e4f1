//! Retargeting: putting one character's clip on another.
//!
//! The *source* is the character that the clip was made on, and the *target* is the one that is to
//! move. Two copies of one skeleton take a short cut, in `same_skeleton`. Otherwise:
//!
//! 1. `neutral` finds a standing pose and a floor for each, from which its motion is measured. It
//!    draws on `standing`, `bind_pose`, `squaring`, `grazing`, `facing` and `footing`.
//! 2. `puppet` and `hierarchy` make a plain skeleton of the target, in one piece, to work on.
//! 3. On each frame, `rotations`, `hands`, `backbone` and `scaling` pose it as the source is,
//!    `travel` places it, and `legs` and `folding` give each leg a pose that suits its build.
//! 4. `planting` holds the feet that are not `dangling`, and solves the legs to them. `cycle` keeps a
//!    loop closed.
//! 5. `clearance`, `yielding` and `tail` keep the rest of the body's `surface` out of the floor, as far
//!    as the source's `posture` is out of it.
//!
//! Either way, `touch` then keeps the hands' contacts, and the limbs out of the body.

mod backbone;
mod bind_pose;
mod clearance;
mod cycle;
mod dangling;
mod facing;
mod folding;
mod footing;
mod grazing;
mod hands;
mod hierarchy;
mod legs;
mod matching;
mod neutral;
mod pairing;
mod planting;
mod posture;
mod puppet;
mod rotations;
mod same_skeleton;
mod scaling;
mod squaring;
mod standing;
mod surface;
mod tail;
mod touch;
mod travel;
mod yielding;

use std::sync::Arc;

use flexor::glam::DQuat;
use flexor::{Bone, Clip, Curve, Pose, PoseRecorder, Quat, Track};

use self::cycle::{Cycle, Smoothing};
use self::dangling::dangling_feet;
pub(super) use self::facing::heading;
pub(super) use self::hierarchy::{BodyBones, bones_that_move_skin};
use self::legs::FittedLegs;
pub use self::matching::check_body_plans;
use self::matching::{matched_components, unmatched};
use self::neutral::NeutralPose;
use self::pairing::Pairing;
use self::planting::FootPlanter;
use self::posture::PostureGauge;
use self::puppet::Puppet;
pub(super) use self::puppet::swing;
use self::rotations::RotationMap;
use self::same_skeleton::SameSkeleton;
use self::touch::{Figure, keep_contacts};
use self::travel::{Travel, travelling_root};
use super::error::MotionError;
use super::sides::as_seen;
use crate::named_fit::carry_named_curves;
use crate::scene::ScenePose;
use crate::{BakeOptions, Character, Component, Rig, Shot};

/// The most frames that a clip's mean posture is taken from.
const MEAN_FRAMES: usize = 200;
/// A bone moves in a clip if it rotates by more than this from where it starts.
const MIN_MOTION_RADIANS: f32 = 0.02;

/// A clip for another character than it was made on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted {
    /// The motion, with linear keys at the source's frames.
    pub clip: Clip,
    /// How far the character travels for each unit that the source does. It is the ratio of their leg
    /// lengths, or less where the source's step would be too long for it.
    pub scale: f32,
    /// The source's components, and bones that the clip moves, whose motion has nowhere to go. After
    /// them come such morphs and expressions, as in `morph "Smile"`, and `gaze`.
    pub unused: Vec<String>,
    /// The character's components for which the clip has nothing. They keep their rest pose, except
    /// that a person's arms hang down.
    pub unmoved: Vec<String>,
}

/// How a clip is fitted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FitOptions {
    /// Whether hands touch what they touch in the source, and limbs stay out of the body. It is on by
    /// default. Without it, a clip is fitted by rotations and feet alone.
    pub contacts: bool,
}

impl Default for FitOptions {
    fn default() -> Self {
        Self { contacts: true }
    }
}

impl FitOptions {
    /// Sets [`contacts`](Self::contacts).
    #[must_use]
    pub fn with_contacts(self, contacts: bool) -> Self {
        Self { contacts }
    }
}

/// Fits a clip of the `source` character to the `target`, which must have the same body plan: two
/// legs, four, six or more, or none. Any two figures with wings also fit. Each character comes with the rig that was built on it.
///
/// Components correspond if they are the same [part](Component::part) of the body, whatever they are
/// called. Those with no known role correspond if they have the same name.
///
/// # Errors
/// The two walk on different numbers of legs, or have no legs and no other part in common.
pub fn fit_clip(
    clip: &Clip,
    source: (&Character, &Rig),
    target: (&Character, &Rig),
) -> Result<Fitted, MotionError> {
    fit_clip_with(clip, source, target, &FitOptions::default())
}

/// As [`fit_clip`], with other than the default options.
///
/// # Errors
/// Those of [`fit_clip`].
pub fn fit_clip_with(
    clip: &Clip,
    source: (&Character, &Rig),
    target: (&Character, &Rig),
    options: &FitOptions,
) -> Result<Fitted, MotionError> {
    let (source_character, source_rig) = source;
    let (target_character, target_rig) = target;
    check_body_plans(source_rig, target_rig)?;
    let source_rig = &as_seen(source_character, source_rig);
    let target_rig = &as_seen(target_character, target_rig);

    let mut shot = Shot::new(source_rig.clone());
    shot.set_base(Some(clip.clone()));
    let fps = shot.fps();
    let frame_count = shot.frames_to_bake(&BakeOptions::default())?;
    let frames: Vec<f32> = (0..frame_count).map(|frame| frame as f32).collect();
    let source_poses = shot.poses(&frames);

    let source = NeutralPose::of_source(source_character, source_rig, &source_poses, fps)?;
    let target = NeutralPose::of_target(target_character, target_rig)?;
    let same = SameSkeleton::find((source_rig, &source), (target_rig, &target));
    let mut retargeted = match &same {
        Some(same) => RetargetedPoses {
            poses: source_poses.iter().map(|pose| same.target_pose(pose.clone())).collect(),
            scale: same.scale,
            used_bones: same.source_bones(),
            to_target: same.to_target.rotation,
        },
        None => retarget(&source, &target, &source_poses, fps, options)?,
    };
    if options.contacts && touch::has_limbs_to_correct(target_rig) {
        let from = Figure { neutral: &source, shape: &source_rig.body_shape(source_character) };
        let to = Figure { neutral: &target, shape: &target_rig.body_shape(target_character) };
        // A clip on its own skeleton was made for this body, unless it comes with another.
        let has_other_body =
            from.shape.has_skin && to.shape.has_skin && !from.shape.is_like(to.shape);
        if same.is_some() && has_other_body && !target.legs.is_empty() {
            let pairing = Pairing::new(&source, &target, &target.puppet);
            clearance::keep_copy_above_floor(
                &pairing,
                retargeted.scale,
                &source_poses,
                &mut retargeted.poses,
                fps,
            );
        }
        if same.is_none() || has_other_body {
            let to_target = retargeted.to_target.as_quat();
            keep_contacts(from, &source_poses, to, &mut retargeted.poses, to_target, fps);
        }
    }

    let mut recorder = PoseRecorder::new(target_rig.skeleton());
    for pose in &retargeted.poses {
        recorder.record(pose);
    }
    // A clip need not last a whole number of frames.
    let time = |frame: &f32| ((f64::from(*frame) / f64::from(fps)) as f32).min(clip.seconds());
    let times: Arc<[f32]> = frames.iter().map(time).collect();
    let fitted = Clip::new(clip.name(), recorder.into_tracks(&times)?);

    let (used, moved): (Vec<_>, Vec<_>) =
        matched_components(source_rig, target_rig).into_iter().unzip();
    let mut unused = unmatched(source_rig, target_rig, &used);
    unused.extend(unused_bones(clip, source_rig, &retargeted.used_bones));
    let (fitted, unused_curves) =
        carry_named_curves(clip, source_character, (target_character, target_rig), fitted)?;
    unused.extend(unused_curves);
    Ok(Fitted {
        clip: fitted.lasting(clip.seconds()).with_frame_rate(fps),
        scale: retargeted.scale as f32,
        unused,
        unmoved: unmatched(target_rig, source_rig, &moved),
    })
}

/// The rig with the character's neutral pose as its rest pose: square, and facing straight ahead.
pub(super) fn neutral_rig(character: &Character, rig: &Rig) -> Result<Rig, MotionError> {
    Ok(NeutralPose::of_target(character, &as_seen(character, rig))?.rig)
}

struct RetargetedPoses {
    /// The target's, by frame.
    poses: Vec<Pose>,
    /// As [`Fitted::scale`].
    scale: f64,
    /// The source's bones whose motion was read.
    used_bones: Vec<Bone>,
    /// From the source's scene to the target's.
    to_target: DQuat,
}

/// The fit between two different skeletons.
fn retarget(
    source: &NeutralPose<'_>,
    target: &NeutralPose<'_>,
    source_poses: &[Pose],
    fps: f32,
    options: &FitOptions,
) -> Result<RetargetedPoses, MotionError> {
    let in_scene = |pose: &Pose| ScenePose::new(source.rig.skeleton(), pose.clone());
    let source_root = target.puppet.body.root.and_then(|_| travelling_root(source, source_poses));
    let puppet = Puppet::new(&target.character, &target.rig, source_root.is_some())?;
    let pairing = Pairing::new(source, target, &puppet);
    let legs = FittedLegs::new(&pairing);
    let mut map = RotationMap::new(&pairing);
    legs.add_to(&mut map);
    let is_gait = source.is_gait();
    if is_gait && target.is_upright && !source.is_upright {
        let some_poses = source_poses.iter().step_by(source_poses.len().div_ceil(MEAN_FRAMES));
        map.remove_mean_pitch(&mut some_poses.map(in_scene).collect::<Vec<_>>());
    }
    if target.is_upright && !source.legs.is_empty() {
        map.lower_spare_arms();
    }
    let travel = Travel::new(&pairing, &legs, source_root);
    let gauge = PostureGauge::new(&pairing, legs.scale, travel.source_height);
    let has_scale = scaling::has_scale(&pairing, source_poses);

    let mut motion = source.leg_motion(fps);
    let measure = |pose: &Pose| gauge.measure(&mut motion.add_frame(&source.rig, pose.clone()));
    let postures: Vec<_> = source_poses.iter().map(measure).collect();

    // Each frame by itself.
    let mut planter = FootPlanter::new(&pairing, &legs, dangling_feet(source, &motion, &postures));
    let mut poses = Vec::with_capacity(source_poses.len());
    for (source_pose, &posture) in source_poses.iter().zip(&postures) {
        let mut source_pose = in_scene(source_pose);
        let mut pose = map.target_pose(&mut source_pose);
        if has_scale {
            scaling::grow(&pairing, &map, &mut source_pose, &mut pose);
        }
        travel.apply(&mut source_pose, &mut pose);
        planter.add_frame(&mut source_pose, &mut pose, posture);
        poses.push(pose.into_pose());
    }

    // Across frames. A figure that swims or flies has no floor to keep to.
    if !legs.legs.is_empty() {
        let cycle = Cycle::find(&motion, (&source.puppet, source_poses), (&puppet, &poses));
        let smoothing = Smoothing::new(&motion, cycle.as_ref());
        planter.lift_swings(cycle.is_some());
        if source.footing.as_ref().is_some_and(|footing| footing.travels) {
            planter.clear_swings(cycle.is_some());
        }
        planter.hold_feet(&motion, source_poses, cycle.as_ref());
        planter.solve(&mut poses, &postures, &smoothing, motion.cuts_after(0));
        clearance::keep_above_floor(&pairing, &mut poses, &postures, &smoothing, options.contacts);
    }

    let finish = |(pose, source_pose): (Pose, &Pose)| {
        let mut pose = puppet.in_scene(pose);
        hands::share_twist(&puppet, &mut pose);
        let mut pose = puppet.character_pose(&mut pose);
        if has_scale {
            scaling::squash(&pairing, &map, &mut in_scene(source_pose), &mut pose);
        }
        pose.into_pose()
    };
    let mapped = map.bones().flat_map(|(_, mapped)| mapped.sources);
    Ok(RetargetedPoses {
        poses: poses.into_iter().zip(source_poses).map(finish).collect(),
        scale: legs.scale,
        used_bones: mapped.chain(legs.source_bones()).collect(),
        to_target: pairing.to_target,
    })
}

/// The source's bones that rotate in the clip, are in no component, and carry nothing that was used.
fn unused_bones(clip: &Clip, rig: &Rig, used_bones: &[Bone]) -> Vec<String> {
    let skeleton = rig.skeleton();
    let mut is_accounted_for = vec![false; skeleton.bone_count()];
    // The target's twist bones take their own share of each twist.
    let twist_bones = rig.anatomy().limbs.iter().flat_map(|limb| &limb.twist_bones);
    for &bone in used_bones
        .iter()
        .chain(twist_bones)
        .chain(rig.components().iter().flat_map(Component::bones))
    {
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
