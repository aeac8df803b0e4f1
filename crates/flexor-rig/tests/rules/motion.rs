//! Rules 3 and 4: hinges keep their sides, and no joint jumps.

use flexor::{ModelPose, Vec3};
use flexor_rig::{Component, Shot};

use super::LAST_FRAME;
use super::figures::{limbs, positions};
use super::poses::limb_length;

/// A jump is a step of over this share of the longest limb, in one frame...
const JUMP: f32 = 0.08;
/// ...that is this many times the steps on both sides of it, and the clip's own.
const SUDDEN: f32 = 3.5;
/// A joint is backward if it bends this many degrees against its hinge.
const BACKWARD_DEGREES: f32 = 15.0;

pub(super) fn breach(shot: &Shot) -> Option<String> {
    let mut base = Shot::new(shot.rig().clone());
    base.set_fps(shot.fps()).unwrap();
    base.set_base(shot.base().cloned());
    let frames: Vec<f32> = (0..=LAST_FRAME).map(|frame| frame as f32).collect();
    jump(shot, &base, &frames).or_else(|| wrong_side(shot, &base, &frames))
}

fn jump(shot: &Shot, base: &Shot, frames: &[f32]) -> Option<String> {
    let rig = shot.rig();
    let [edited, unedited] = [shot, base].map(|shot| -> Vec<Vec<Vec3>> {
        shot.poses(frames).iter().map(|pose| positions(rig, pose)).collect()
    });
    let length = limb_length(rig);
    for &bone in rig.components().iter().flat_map(Component::bones) {
        let step = |joints: &[Vec<Vec3>], frame: usize| {
            joints[frame][bone.index()].distance(joints[frame + 1][bone.index()]) / length
        };
        for frame in 1..frames.len() - 2 {
            let around = step(&edited, frame - 1).max(step(&edited, frame + 1));
            let size = step(&edited, frame);
            if size.is_nan() || size > JUMP.max(SUDDEN * around.max(step(&unedited, frame))) {
                let name = rig.skeleton().name(bone);
                return Some(format!("rule 4: {name} jumps {size} after frame {frame}, amid {around}"));
            }
        }
    }
    None
}

/// For each of a limb's hinges, how many degrees it bends about the axis that it bends about at rest
/// or first would, on every frame. Backward is below zero.
pub(super) fn signed_bends(shot: &Shot, limb: &Component, frames: &[f32]) -> Vec<Vec<f32>> {
    let rig = shot.rig();
    let rest = Shot::new(rig.clone()).evaluate(0.0);
    let models: Vec<_> = shot.poses(frames).iter().map(|pose| ModelPose::new(rig.skeleton(), pose)).collect();
    let of_hinge = |(index, bones): (usize, &[flexor::Bone])| {
        let at_rest = rest.handle(limb.handles()[index + 1].path()).unwrap().rotation * Vec3::Z;
        let in_upper = rest.model().rotation(bones[0]).inverse() * at_rest;
        let bend = |model: &ModelPose| {
            let [top, middle, end] = [0, 1, 2].map(|joint| model.position(bones[joint]));
            let upper = (middle - top).normalize();
            let lower = (end - middle).normalize();
            let hinge = model.rotation(bones[0]) * in_upper;
            upper.cross(lower).normalize_or_zero().dot(hinge) * upper.angle_between(lower).to_degrees()
        };
        models.iter().map(bend).collect()
    };
    limb.bones().windows(3).enumerate().map(of_hinge).collect()
}

fn wrong_side(shot: &Shot, base: &Shot, frames: &[f32]) -> Option<String> {
    shot.base()?;
    for limb in limbs(shot.rig()) {
        let keys = shot.key_marks(limb.name());
        let own = signed_bends(base, limb, frames);
        for (hinge, bends) in signed_bends(shot, limb, frames).iter().enumerate() {
            let posed = keys.iter().map(|key| bends[key.frame as usize]).fold(0.0, f32::min);
            // A key that is itself backward lets the joint be.
            if posed < -BACKWARD_DEGREES / 3.0 {
                continue;
            }
            let is_wrong = |&frame: &usize| bends[frame] < own[hinge][frame].min(0.0) - BACKWARD_DEGREES;
            if let Some(frame) = (0..frames.len()).find(is_wrong) {
                let (name, bend) = (limb.name(), bends[frame]);
                return Some(format!("rule 3: hinge {hinge} of {name} bends {bend} at frame {frame}"));
            }
        }
    }
    None
}
