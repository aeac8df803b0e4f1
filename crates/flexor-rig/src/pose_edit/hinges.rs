//! Noting in a limb's channels which side each of its hinges was posed on.

use flexor::Vec3;
use flexor::wide::Q;

use super::limb::LimbEditor;
use crate::Mix;
use crate::evaluate::HingeJoint;
use crate::evaluate::kernel::euler;
use crate::values::{ComponentChannels, HingeValues};

/// Channels that are this near to a new description keep their bits.
const SAME_PLANE: f32 = 1e-3;
const SAME_SLACK_DEGREES: f32 = 1e-3;

impl LimbEditor<'_> {
    /// Describes every hinge as the FK rotations have it.
    pub(super) fn describe_hinges(&self, values: &mut ComponentChannels) {
        for joint in self.limb.hinge_joints() {
            self.describe_hinge(values, joint);
        }
    }

    /// Takes back any slack that this pose does not use, such as came with another limb's channels.
    pub(super) fn with_least_slack(&self, mut values: ComponentChannels) -> ComponentChannels {
        let mut described = values.clone();
        self.describe_hinges(&mut described);
        for (joint, described) in values.joints.iter_mut().zip(&described.joints) {
            joint.hinge.slack = joint.hinge.slack.min(described.hinge.slack);
        }
        values
    }

    /// Describes one joint as its FK rotation has it, if it is a hinge.
    pub(super) fn describe_hinge(&self, values: &mut ComponentChannels, joint: usize) {
        if !self.limb.hinge_joints().contains(&joint) {
            return;
        }
        let before_fk = if self.limb.mix == Mix::FkOnIk {
            let mut ik_only = values.unpinned();
            ik_only.joints.iter_mut().for_each(|joint| joint.rotate = Vec3::ZERO);
            self.solve(&ik_only).unshaped(self.limb, self.base, values).segments
        } else {
            self.base.geometry.segments(|_| 1.0).collect()
        };
        let lower = &before_fk[joint];
        let frame = lower.rotation * Q::from(self.base.frame(joint));
        let rotation = frame.rotate_axis_of(euler(values.joints[joint].rotate.into()));
        let mut new = HingeJoint::new(self.limb, &before_fk[joint - 1], lower.vector)
            .described(self.limb, rotation);
        // Over the rest pose an offset means the same on every frame, so FK needs no limit.
        if !self.is_over_clip {
            new.slack = HingeValues::FREE;
        }

        let old = &mut values.joints[joint].hinge;
        let is_same = old.plane.abs_diff_eq(new.plane, SAME_PLANE)
            && (old.slack - new.slack).abs() <= SAME_SLACK_DEGREES;
        if !is_same {
            *old = new;
        }
    }
}
