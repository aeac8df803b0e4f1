//! Rules 3 and 4: hinges keep their sides, and no joint jumps.

use flexor::{Bone, ModelPose, Vec3};
use flexor_rig::{Component, Posed, Shot};

use super::LAST_FRAME;
use super::figures::{limbs, positions};
use super::poses::limb_length;

/// A jump is a step of over this share of the longest limb, in one frame...
const JUMP: f32 = 0.08;
/// ...that is this many times the steps on both sides of it, and the clip's own.
const SUDDEN: f32 = 3.5;
/// A limb is at full reach if it spans this share of its length.
const FULL_REACH: f32 = 0.995;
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
            let is_sudden = size > JUMP.max(SUDDEN * around.max(step(&unedited, frame)));
            if size.is_nan() || (is_sudden && !straightens(shot, bone, frame as f32)) {
                let name = rig.skeleton().name(bone);
                return Some(format!("rule 4: {name} jumps {size} after frame {frame}, amid {around}"));
            }
        }
    }
    None
}

/// Whether a bone's step is that of a limb or a chain that comes to full reach, or leaves it. The bend
/// then goes as the square root of the end's distance, so an eighth of the frame has at most
/// `sqrt(1/8)` of a steady step, or about twice that if the limb is straight for most of the frame.
fn straightens(shot: &Shot, bone: Bone, frame: f32) -> bool {
    let rig = shot.rig();
    let instants: Vec<Posed> = (0..=8).map(|eighth| shot.evaluate(frame + eighth as f32 / 8.0)).collect();
    let is_straight = |component: &Component, posed: &Posed| {
        let joints = component.handles().iter().filter(|handle| handle.name() != "pole");
        let points: Vec<Vec3> = joints.map(|joint| posed.handle(joint.path()).unwrap().position).collect();
        let length: f32 = points.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
        points.len() > 2 && points[0].distance(points[points.len() - 1]) > FULL_REACH * length
    };
    let carries = |one: &&Component| one.bones()[0] == bone || rig.skeleton().is_below(bone, one.bones()[0]);
    let reaches = rig.components().iter().filter(carries).any(|component| {
        let straight = instants.iter().filter(|posed| is_straight(component, posed)).count();
        (1..instants.len()).contains(&straight)
    });
    let steps = instants.windows(2).map(|pair| pair[0].model().position(bone).distance(pair[1].model().position(bone)));
    reaches && steps.clone().fold(0.0, f32::max) < 0.75 * steps.sum::<f32>()
}

/// For each of a limb's hinges, how many degrees it bends about the axis that it bends about at rest
/// or first would, on every frame. Backward is below zero.
pub(super) fn signed_bends(shot: &Shot, limb: &Component, frames: &[f32]) -> Vec<Vec<f32>> {
    let rig = shot.rig();
    let rest = Shot::new(rig.clone()).evaluate(0.0);
    let models: Vec<_> = shot.poses(frames).iter().map(|pose| ModelPose::new(rig.skeleton(), pose)).collect();
    let of_hinge = |(index, bones): (usize, &[Bone])| {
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
            // A key that is backward or sideways lets the joint be, as does a layer that was when it was keyed.
            let side = format!("fk.hinge{}.forward", hinge + 1);
            let was_backward = |frame: u32| {
                let forward = shot.channels(frame as f32).get(limb.name(), &side).unwrap();
                forward != 0.0 && forward < 0.5
            };
            if posed < -BACKWARD_DEGREES / 3.0 || keys.iter().any(|key| was_backward(key.frame)) {
                continue;
            }
            // Past shut, the same margin holds as past straight.
            let is_wrong = |&frame: &usize| bends[frame] > BACKWARD_DEGREES - 180.0 && bends[frame] < own[hinge][frame].min(0.0) - BACKWARD_DEGREES;
            if let Some(frame) = (0..frames.len()).find(is_wrong) {
                let (name, bend) = (limb.name(), bends[frame]);
                return Some(format!("rule 3: hinge {hinge} of {name} bends {bend} at frame {frame}"));
            }
        }
    }
    None
}
