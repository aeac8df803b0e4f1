//! Keeping a long tail out of the floor when it takes a short one's motion.

use flexor::Pose;
use flexor::anatomy::{BodyPart, Role};
use flexor::glam::{DQuat, DVec3};

use super::pairing::Pairing;
use super::puppet::rotate_by;
use crate::motion::sole::last_bone;

/// The most that a tail is raised. One that needs more is on a body that lies down.
const MAX_DEGREES: u8 = 75;
/// Room for the tail's thickness, as a fraction of its length.
const CLEARANCE: f64 = 0.12;

/// The tail in one pose, in the scene.
struct TailSample {
    root: DVec3,
    root_to_tip: DVec3,
    /// The hips' left, about which the tail is raised.
    axis: DVec3,
}

impl TailSample {
    fn raising(&self, degrees: u8) -> DQuat {
        DQuat::from_axis_angle(self.axis, f64::from(degrees).to_radians())
    }

    fn raised_tip(&self, degrees: u8) -> DVec3 {
        self.root + self.raising(degrees) * self.root_to_tip
    }
}

/// Raises the tail at its root by the least angle that keeps its tip above the floor in every pose of
/// the puppet. One angle serves them all, so that the tail sways as it did.
pub(super) fn raise_above(pairing: &Pairing<'_>, poses: &mut [Pose]) {
    let Pairing { puppet, target, up, .. } = *pairing;
    let rig = &puppet.rig;
    let part = BodyPart::new(Role::Tail);
    let Some(tail) = rig.component_for(part) else { return };
    let Some(rest_tip) = rig.anatomy().chain(part).and_then(|chain| chain.tip) else { return };
    let hips = puppet.body.hips;
    let root_bone = tail.bones()[0];
    let tip_bone = last_bone(tail);

    let mut rest = puppet.rest();
    let tip_in_bone = rest.get(tip_bone).matrix.inverse().transform_point3(rest_tip.as_dvec3());
    let left_in_hips = rig.left().as_dvec3();
    let sample = |pose: &Pose| {
        let mut scene = puppet.in_scene(pose.clone());
        let root = scene.get(root_bone).position();
        let tip = scene.get(tip_bone).matrix.transform_point3(tip_in_bone);
        TailSample { root, root_to_tip: tip - root, axis: scene.get(hips).rotation * left_in_hips }
    };
    let samples: Vec<TailSample> = poses.iter().map(sample).collect();

    // A tail that was modelled lower than the clearance may stay as low as that.
    let rest_height = rest_tip.as_dvec3().dot(up) - target.rest_floor();
    let min_height = target.floor() + rest_height.min(CLEARANCE * f64::from(tail.size()));
    let clears = |&degrees: &u8| {
        samples.iter().all(|sample| sample.raised_tip(degrees).dot(up) >= min_height)
    };
    let Some(degrees @ 1..) = (0..=MAX_DEGREES).find(clears) else { return };
    for (pose, sample) in poses.iter_mut().zip(&samples) {
        let mut scene = puppet.in_scene(pose.clone());
        rotate_by(&mut scene, root_bone, sample.raising(degrees));
        *pose = scene.into_pose();
    }
}
