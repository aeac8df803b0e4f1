//! Keeps an animal's leg from folding through itself when it takes another's motion.
//!
//! Such a leg turns from its own rest pose. A dog's hock rests more bent than a horse's, so the turn
//! that nearly shuts the horse's would take the dog's through shut. Vectors are in the scene.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use flexor::Bone;
use flexor::glam::{DQuat, DVec3};

use super::neutral::rotate_to;
use crate::Rig;
use crate::motion::sole::rest_scene;
use crate::scene::ScenePose;

/// A bend up to the first of these is left alone. A deeper one eases toward the second.
const FREE_BEND: f64 = 135.0 * PI / 180.0;
const MAX_BEND: f64 = 165.0 * PI / 180.0;

/// An inner joint of one of the target's legs.
pub(super) struct LegHinge {
    /// The joint above, this one, and the one below.
    bones: [Bone; 3],
    /// The hinge in the axes of the bone above.
    axis: DVec3,
    /// The leg's last bone.
    foot: Bone,
}

impl LegHinge {
    /// Those of every leg, each from the top down.
    pub(super) fn all(rig: &Rig) -> Vec<Self> {
        let mut rest = rest_scene(rig);
        let mut hinges = Vec::new();
        for leg in rig.components().iter().filter(|component| component.has_foot()) {
            let Some(limb) = rig.anatomy().limb(leg.part()) else { continue };
            let Some(&foot) = leg.bones().last() else { continue };
            for (bones, joint) in leg.bones().windows(3).zip(&limb.joints[1..]) {
                let Some(hinge) = joint.hinge else { continue };
                let axis = rest.get(bones[0]).rotation.inverse() * hinge.as_dvec3();
                hinges.push(Self { bones: [bones[0], bones[1], bones[2]], axis, foot });
            }
        }
        hinges
    }

    /// Opens the joint if it is bent too far. The foot keeps its rotation.
    pub(super) fn limit(&self, pose: &mut ScenePose) {
        let [above, joint, below] = self.bones.map(|bone| pose.get(bone));
        let axis = above.rotation * self.axis;
        let upper = (joint.position() - above.position()).reject_from_normalized(axis);
        let lower = (below.position() - joint.position()).reject_from_normalized(axis);
        let bend = axis.dot(upper.cross(lower)).atan2(upper.dot(lower));
        // No leg bends backward by a right angle, so such a joint has gone through shut.
        let bend = if bend < -FRAC_PI_2 { bend + TAU } else { bend };
        if bend > FREE_BEND {
            let room = MAX_BEND - FREE_BEND;
            let eased = FREE_BEND + room * ((bend - FREE_BEND) / room).tanh();
            let foot_rotation = pose.get(self.foot).rotation;
            let opening = DQuat::from_axis_angle(axis, eased - bend);
            rotate_to(pose, self.bones[1], opening * joint.rotation);
            rotate_to(pose, self.foot, foot_rotation);
        }
    }
}
