//! What the edits of a limb share, whatever its `mix`.
//!
//! `f32` vectors and rotations are in limb space: the space of the limb's parent, made right-handed,
//! with the first joint at the origin and the limb's length as the unit. `f64` ones are in the scene.

use flexor::glam::DQuat;
use flexor::{Quat, Vec3};

use super::placement::ScenePlacement;
use crate::Pivot;
use crate::evaluate::kernel::{length_of, unsoftened};
use crate::evaluate::{ComponentContext, LimbBase, LimbPose, SolvePurpose};
use crate::rig::{Component, RigLimb};
use crate::values::{ComponentChannels, Setting};

/// A `stretch` below this counts as none.
pub(super) const LEAST_STRETCH: f32 = 0.01;

/// A limb, folding leg or chain at one instant. `synced` and `layered` hold its edits.
#[derive(Clone, Copy)]
pub(super) struct LimbEditor<'a> {
    pub(super) component: &'a Component,
    pub(super) context: &'a ComponentContext,
    pub(super) limb: &'a RigLimb,
    pub(super) base: &'a LimbBase,
    pub(super) is_over_clip: bool,
}

/// The twist in a rotation, whole revolutions included. A quaternion cannot tell 350 degrees from
/// -10, so this goes with it to where Euler channels are written. With none, they go the short way.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct KeptTwist {
    /// For the FK channels of the joint that is rotated.
    pub(super) of_joint: Option<JointTwist>,
    /// Degrees, for the `orient` channels.
    pub(super) of_end: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct JointTwist {
    pub(super) joint: usize,
    pub(super) degrees: f64,
}

impl KeptTwist {
    pub(super) fn joint_degrees(self) -> Option<f64> {
        self.of_joint.map(|twist| twist.degrees)
    }
}

/// The position and orientation of a limb's end, in limb space.
#[derive(Clone, Copy)]
pub(super) struct LimbEndPlacement {
    pub(super) position: Vec3,
    pub(super) rotation: Quat,
}

impl LimbEditor<'_> {
    /// The pose that these channels give.
    pub(super) fn solve(&self, values: &ComponentChannels) -> LimbPose {
        self.base.solve(self.limb, self.context, values, SolvePurpose::Play)
    }

    /// A rotation in the scene, as the same rotation in limb space.
    pub(super) fn in_limb_space(&self, rotation: DQuat) -> Quat {
        self.base.frame_from_scene(rotation * self.base.frame_in_scene(DQuat::IDENTITY))
    }

    /// Undoes `roll` and `bank`: where the end must be aimed, for them to bring it to this position
    /// and orientation.
    pub(super) fn before_roll(
        &self,
        values: &ComponentChannels,
        position: Vec3,
        rotation: Quat,
    ) -> LimbEndPlacement {
        let roll = self.limb.roll(values);
        let rotation = rotation * roll.rotation.inverse();
        LimbEndPlacement { position: position - rotation * roll.shift, rotation }
    }

    /// Undoes `softness`: how far past `target` the goal must be, for the end to come to `target`.
    pub(super) fn softness_margin(
        &self,
        values: &ComponentChannels,
        pose: &LimbPose,
        target: Vec3,
    ) -> Vec3 {
        let to_target = target - pose.root;
        let softness = values.settings[Setting::Softness];
        let to_goal = unsoftened(to_target.into(), length_of(&pose.segments), softness);
        Vec3::from(to_goal) - to_target
    }

    /// What a pin on `pivot` must hold for the limb to stay as it is.
    pub(super) fn pin_placement(&self, values: &ComponentChannels, pivot: Pivot) -> ScenePlacement {
        let pose = self.solve(values);
        // A limb stretches only part of the way to its goal, so it is the goal that must stay.
        let end = if pose.stretch > 1.0 { pose.solver_target } else { pose.end() };
        let end = self.before_roll(values, end, pose.end_frame);
        let pivot = end.position + end.rotation * self.limb.pivot(pivot, values);
        ScenePlacement {
            position: self.base.point_in_scene(pivot.as_dvec3()),
            rotation: self.base.frame_in_scene(end.rotation.as_dquat()),
        }
    }
}

/// Only a straight limb stretches, so one that is to bend keeps its stretch in its `length` channels.
pub(super) fn keep_stretch_as_length(values: &mut ComponentChannels, pose: &mut LimbPose) {
    for (joint, segment) in values.joints.iter_mut().zip(&mut pose.segments) {
        joint.scale.x *= pose.stretch;
        segment.vector = segment.vector * pose.stretch;
    }
    pose.stretch = 1.0;
}
