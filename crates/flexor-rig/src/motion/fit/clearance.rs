//! Keeping the body out of the floor when it is bulkier than the source's, or has longer arms.
//!
//! A part that can get clear by itself does so, and the whole body is raised only while it is off its
//! feet. Every correction is smoothed over time. Poses are the target's puppet's.

use flexor::anatomy::{BodyPart, Role};
use flexor::glam::DVec3;
use flexor::{Bone, Pose};

use super::cycle::Smoothing;
use super::pairing::Pairing;
use super::posture::Posture;
use super::puppet::rotate_by;
use crate::rotation::from_axis_angle;
use crate::scene::ScenePose;

/// A part may touch the floor by this many leg lengths, so that a sole that lies on it lifts nothing.
const TOUCH: f64 = 0.01;
/// A hand is raised by at most this share of its arm's length.
const MAX_HAND_LIFT: f64 = 0.7;
/// A neck is raised by at most this many radians.
const MAX_NECK_LIFT: f64 = 1.0;

pub(super) fn keep_above_floor(
    pairing: &Pairing<'_>,
    poses: &mut [Pose],
    postures: &[Posture],
    smoothing: &Smoothing<'_>,
) {
    let mut clearance = Clearance { pairing, poses, postures, smoothing };
    let puppet = pairing.puppet;
    let arms = || puppet.limbs.iter().filter(|limb| limb.part.role == Role::Arm);
    // A tail or a wing would give way, so neither holds the body up.
    let parts = puppet.rig.components().iter();
    let yielding = parts.filter(|part| matches!(part.role(), Role::Tail | Role::Wing));
    let mut left_out: Vec<Bone> = yielding.map(|part| part.bones()[0]).collect();
    let with_arms = bones_outside(pairing, &left_out);
    left_out.extend(arms().map(|arm| arm.joints[0]));

    if !pairing.target.is_upright {
        clearance.raise_neck();
    }
    clearance.raise_body(&bones_outside(pairing, &left_out));
    let most_grounded = postures.iter().map(|posture| posture.grounded).fold(0.0, f64::max);
    for arm in arms() {
        let bones = puppet.skeleton.subtree(arm.last_segment());
        // What a hand holds counts only in a clip that goes to the ground. In others the arm keeps its pose.
        let fingers = puppet.rig.components_of(Role::Finger).flat_map(|finger| finger.bones());
        let own: Vec<Bone> =
            fingers.chain(&arm.joints).copied().filter(|bone| bones.contains(bone)).collect();
        clearance.correct(
            |pose, posture| {
                let of_all = most_grounded * depth(pairing, pose, bones, posture);
                depth(pairing, pose, &own, posture).max(of_all).min(MAX_HAND_LIFT * arm.length())
            },
            |pose, lift| {
                let hand = pose.get(arm.end()).position();
                arm.reach(pose, hand + pairing.up * lift);
            },
        );
    }
    clearance.raise_body(&with_arms);
}

/// The body's bones, apart from these and all that they carry. The bone that is its hips is kept.
fn bones_outside(pairing: &Pairing<'_>, tops: &[Bone]) -> Vec<Bone> {
    let skeleton = &pairing.puppet.skeleton;
    let hips = pairing.puppet.body.hips;
    let mut is_left_out = vec![false; skeleton.bone_count()];
    for &top in tops.iter().filter(|&&top| top != hips && !skeleton.is_below(hips, top)) {
        skeleton.subtree(top).iter().for_each(|bone| is_left_out[bone.index()] = true);
    }
    pairing.puppet.body_bones().filter(|bone| !is_left_out[bone.index()]).collect()
}

/// How far the skin on these bones is under the floor, or 0.
fn depth(pairing: &Pairing<'_>, pose: &mut ScenePose, bones: &[Bone], posture: &Posture) -> f64 {
    let floor = posture.floor - TOUCH * pairing.target.leg_length();
    (floor - pairing.target_surface.lowest(pose, bones)).max(0.0)
}

struct Clearance<'a> {
    pairing: &'a Pairing<'a>,
    poses: &'a mut [Pose],
    postures: &'a [Posture],
    smoothing: &'a Smoothing<'a>,
}

impl Clearance<'_> {
    /// Measures what each frame needs, smooths that, and applies it where it is not 0.
    fn correct(
        &mut self,
        needed: impl Fn(&mut ScenePose, &Posture) -> f64,
        apply: impl Fn(&mut ScenePose, f64),
    ) {
        let puppet = self.pairing.puppet;
        let measure =
            |(pose, posture): (&Pose, _)| needed(&mut puppet.in_scene(pose.clone()), posture);
        let amounts: Vec<f64> = self.poses.iter().zip(self.postures).map(measure).collect();
        for (stored, amount) in self.poses.iter_mut().zip(self.smoothing.envelope(&amounts)) {
            if amount > 0.0 {
                let mut pose = puppet.in_scene(stored.clone());
                apply(&mut pose, amount);
                *stored = pose.into_pose();
            }
        }
    }

    fn raise_body(&mut self, bones: &[Bone]) {
        let pairing = self.pairing;
        self.correct(
            |pose, posture| match posture.grounded > 0.0 {
                true => posture.grounded * depth(pairing, pose, bones, posture),
                false => 0.0,
            },
            |pose, lift| pairing.puppet.move_body(pose, pairing.up * lift),
        );
    }

    /// Pitches up a neck that is too long for the source's grazing. It does nothing for a body that
    /// lies on its side or its back.
    fn raise_neck(&mut self) {
        let Pairing { puppet, up, .. } = *self.pairing;
        let pairing = self.pairing;
        let Some(neck) = puppet.rig.component_for(BodyPart::new(Role::Neck)) else { return };
        let Some(head) = puppet.rig.anatomy().head else { return };
        let root = neck.bones()[0];
        let bones = puppet.skeleton.subtree(head);
        let body_axis =
            |pose: &mut ScenePose, axis: DVec3| pose.get(puppet.body.hips).rotation * axis;
        let left = puppet.rig.figure().left();
        let needed = |pose: &mut ScenePose, posture: &Posture| {
            if depth(pairing, pose, bones, posture) == 0.0 {
                return 0.0;
            }
            let pivot = pose.get(root).position();
            let ahead = body_axis(pose, left).cross(up);
            // A point turns on a circle, from its own elevation to the one at which that meets the floor.
            let radians = |point: DVec3| {
                let [along, above] = [ahead, up].map(|axis| (point - pivot).dot(axis));
                let sine = (posture.floor - pivot.dot(up)) / along.hypot(above);
                sine.clamp(-1.0, 1.0).asin() - above.atan2(along)
            };
            let points = pairing.target_surface.points_on(pose, bones);
            let under = points.into_iter().filter(|point| point.dot(up) < posture.floor);
            let most = under.map(radians).fold(0.0, f64::max);
            most.min(MAX_NECK_LIFT) * body_axis(pose, up).dot(up).max(0.0).powi(2)
        };
        self.correct(needed, |pose, radians| {
            let raising = from_axis_angle(body_axis(pose, left), -radians);
            rotate_by(pose, root, raising);
        });
    }
}
