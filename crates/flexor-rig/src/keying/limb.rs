//! What edits of a limb share, whatever its `mix`.

use flexor::glam::{DQuat, DVec3};
use flexor::{Quat, Vec3};

use crate::Pivot;
use crate::evaluate::kernel::{TOLERANCE, length_of, unsoftened};
use crate::evaluate::{ComponentContext, IkTargets, LimbBase, LimbPose};
use crate::rig::{Component, RigLimb};
use crate::values::{ComponentChannels, Setting};

#[derive(Clone, Copy)]
pub(super) struct LimbEditor<'a> {
    pub(super) component: &'a Component,
    pub(super) context: &'a ComponentContext,
    pub(super) limb: &'a RigLimb,
    pub(super) base: &'a LimbBase,
}

impl LimbEditor<'_> {
    pub(super) fn solve(&self, values: &ComponentChannels) -> LimbPose {
        self.base.solve(self.limb, self.context, values)
    }

    pub(super) fn unshaped(&self, pose: &LimbPose, values: &ComponentChannels) -> LimbPose {
        pose.unshaped(self.limb, self.base, values)
    }

    pub(super) fn zero(&self, values: &ComponentChannels) -> IkTargets {
        self.context.zero(self.component, values)
    }

    /// The end's place and frame before `roll` and `bank`.
    pub(super) fn unrolled(
        &self,
        values: &ComponentChannels,
        end: Vec3,
        frame: Quat,
    ) -> (Vec3, Quat) {
        let roll = self.limb.roll(values);
        let frame = frame * roll.turn.inverse();
        (end - frame * roll.shift, frame)
    }

    /// What to ask of the end to get an unshaped pose again: a goal out of reach is kept as given.
    pub(super) fn asked_end(&self, values: &ComponentChannels, pose: &LimbPose) -> Vec3 {
        let is_past_reach = pose.wanted.distance(pose.root) > length_of(&pose.segments) + TOLERANCE;
        let moves_after_solve = self.limb.is_chain()
            && (values.settings[Setting::Curl] != 0.0 || values.hold.is_some());
        if is_past_reach && !moves_after_solve { pose.wanted } else { pose.end() }
    }

    /// How far softness needs the goal to be past `target`, for the end to come to it.
    pub(super) fn soft_margin(
        &self,
        values: &ComponentChannels,
        pose: &LimbPose,
        target: Vec3,
    ) -> Vec3 {
        let (vector, softness) = (target - pose.root, values.settings[Setting::Softness]);
        Vec3::from(unsoftened(vector.into(), length_of(&pose.segments), softness)) - vector
    }

    /// The goal channels that ask for the end at `target`.
    pub(super) fn goal_for(
        &self,
        values: &ComponentChannels,
        pose: &LimbPose,
        target: Vec3,
    ) -> Vec3 {
        let goal =
            self.base.point_in_scene((target + self.soft_margin(values, pose, target)).as_dvec3());
        self.context.anchor.offset(self.zero(values).goal, goal, values.offsets.goal)
    }

    /// What a pin must hold, in the scene, for the limb to stay as it is.
    pub(super) fn held(&self, values: &ComponentChannels, pivot: Pivot) -> (DVec3, DQuat) {
        let pose = self.solve(values);
        let end = if pose.stretch > 1.0 { pose.wanted } else { pose.end() };
        let (end, frame) = self.unrolled(values, end, pose.end_frame);
        let point = end + frame * self.limb.pivot(pivot, values);
        (self.base.point_in_scene(point.as_dvec3()), self.base.frame_in_scene(frame.as_dquat()))
    }
}
