//! The calls that evaluate one character's [`Channels`].

use std::slice;

use flexor::{Bone, InstructionSet, Pose, PoseWrite};

use super::Scratch;
use super::context::ComponentContext;
use super::evaluator::{EvaluatedFrame, Evaluator};
use super::posed::Posed;
use super::schedule::{EvaluationScope, Scheduler, in_lanes};
use super::space::ScenePoses;
use crate::channels::Channels;
use crate::error::EditError;
use crate::rig::{Component, ComponentId, Rig};

impl Channels {
    /// The pose that these channels make of a base pose, with its matrices and handles. For the pose
    /// alone, [`evaluate_in_place`](Self::evaluate_in_place) is several times quicker.
    ///
    /// # Errors
    /// The pose is not one of this rig's, or components follow each other in a cycle.
    pub fn evaluate(&self, base: &Pose) -> Result<Posed, EditError> {
        self.try_posed(base, None)
    }

    /// As [`evaluate`](Self::evaluate), where the host has itself moved some bones: `moved` is the
    /// base with them where they now stand. That counts as a component's doing would, so a limb in
    /// `world` space stays planted under a moved parent. With a rig of one component, this evaluates
    /// it alone from its parent and its space.
    ///
    /// # Errors
    /// As [`evaluate`](Self::evaluate).
    pub fn evaluate_moved(&self, base: &Pose, moved: &Pose) -> Result<Posed, EditError> {
        self.try_posed(base, Some(moved))
    }

    /// Replaces a base pose with the pose that [`evaluate`](Self::evaluate) gives for it, bit for bit.
    ///
    /// This is the call for one character in a game. Only the first call with a rig allocates, to grow
    /// `scratch`. Set the base pose again before each call, or the channels apply twice.
    ///
    /// ```
    /// use flexor_rig::{Channels, Rig, Scratch, find_rig};
    ///
    /// let character = flexor_io::mannequin();
    /// let rig = Rig::new(&character, &find_rig(&character).description)?;
    /// let crouch = rig.channel_key("hips", "move.y")?;
    /// let mut channels = Channels::new(&rig);
    /// let mut pose = rig.skeleton().rest_pose();
    /// let mut scratch = Scratch::new();
    ///
    /// for frame in 0..30 {
    ///     pose.copy_from_slice(rig.skeleton().rest());
    ///     channels.set_at(crouch, -0.01 * frame as f32)?;
    ///     channels.evaluate_in_place(&mut pose, &mut scratch)?;
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`evaluate`](Self::evaluate). The pose is then as it was.
    pub fn evaluate_in_place(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        scratch: &mut Scratch,
    ) -> Result<(), EditError> {
        check_bone_count(self.rig(), "pose", pose.bone_count())?;
        let evaluator = scratch.evaluator_for(self.rig());
        for (index, local) in evaluator.frame_mut(0).base_mut().iter_mut().enumerate() {
            *local = pose.local(Bone::new(index));
        }
        self.evaluate_first_frame(evaluator, None, EvaluationScope::Pose)?;
        for (index, local) in evaluator.frame_mut(0).pose().iter().enumerate() {
            pose.set_local(Bone::new(index), *local);
        }
        Ok(())
    }

    /// Refuses poses with another number of bones, and components that wait for each other.
    pub(crate) fn check(&self, base: &Pose, moved: Option<&Pose>) -> Result<(), EditError> {
        self.check_poses(base, moved)?;
        self.order_of_all().map(drop)
    }

    /// The pose with every handle, for poses and channels that would pass [`check`](Self::check).
    pub(crate) fn posed(&self, base: &Pose, moved: Option<&Pose>) -> Posed {
        Posed::new(self, self.evaluate_unchecked(base, moved, EvaluationScope::All))
    }

    /// What a component needs of the others. Only those are evaluated. `None` if it is scaled to
    /// nothing.
    pub(crate) fn context_of(
        &self,
        component: &Component,
        base: &Pose,
        moved: Option<&Pose>,
    ) -> Option<ComponentContext> {
        let frame = self.evaluate_unchecked(base, moved, EvaluationScope::UpTo(component.id));
        frame.context(component.id).cloned()
    }

    /// The figure once a component, and all that it waits for, have acted.
    pub(crate) fn evaluate_up_to(
        &self,
        component: &Component,
        base: &Pose,
        moved: Option<&Pose>,
    ) -> ScenePoses {
        self.evaluate_unchecked(base, moved, EvaluationScope::UpTo(component.id)).scenes
    }

    /// The components that are set or act unkeyed, each after all that it waits for.
    pub(crate) fn order(&self) -> Result<Vec<ComponentId>, EditError> {
        self.order_within(EvaluationScope::Set)
    }

    /// The same for those and every described component.
    pub(crate) fn order_of_all(&self) -> Result<Vec<ComponentId>, EditError> {
        self.order_within(EvaluationScope::All)
    }

    /// The same for one component and all that it waits for.
    pub(crate) fn order_up_to(&self, component: &Component) -> Result<Vec<ComponentId>, EditError> {
        self.order_within(EvaluationScope::UpTo(component.id))
    }

    fn order_within(&self, scope: EvaluationScope) -> Result<Vec<ComponentId>, EditError> {
        let channels = in_lanes(slice::from_ref(self));
        let mut scheduler = Scheduler::default();
        scheduler.start(self.rig(), &channels, scope);
        let mut order = Vec::new();
        while let Some(scheduled) = scheduler.next(self.rig(), &channels) {
            order.push(scheduled.component.id);
        }
        scheduler.refuse_cycle(self.rig(), &channels)?;
        Ok(order)
    }

    fn check_poses(&self, base: &Pose, moved: Option<&Pose>) -> Result<(), EditError> {
        check_bone_count(self.rig(), "base", base.len())?;
        moved.map_or(Ok(()), |moved| check_bone_count(self.rig(), "moved", moved.len()))
    }

    fn try_posed(&self, base: &Pose, moved: Option<&Pose>) -> Result<Posed, EditError> {
        self.check_poses(base, moved)?;
        let mut evaluator = self.evaluator_over(base);
        self.evaluate_first_frame(&mut evaluator, moved, EvaluationScope::All)?;
        Ok(Posed::new(self, evaluator.into_first_frame()))
    }

    /// Components that wait for each other do not act.
    fn evaluate_unchecked(
        &self,
        base: &Pose,
        moved: Option<&Pose>,
        scope: EvaluationScope,
    ) -> EvaluatedFrame {
        let mut evaluator = self.evaluator_over(base);
        self.evaluate_first_frame(&mut evaluator, moved, scope).ok();
        evaluator.into_first_frame()
    }

    fn evaluator_over(&self, base: &Pose) -> Evaluator {
        let mut evaluator = Evaluator::new(self.rig());
        evaluator.frame_mut(0).base_mut().copy_from_slice(base);
        evaluator
    }

    fn evaluate_first_frame(
        &self,
        evaluator: &mut Evaluator,
        moved: Option<&Pose>,
        scope: EvaluationScope,
    ) -> Result<(), EditError> {
        evaluator.frame_mut(0).restart(moved);
        evaluator.evaluate(slice::from_ref(self), scope, InstructionSet::ONE_LANE)
    }
}

/// Refuses the argument `field` unless it has as many bones as the rig.
pub(super) fn check_bone_count(rig: &Rig, field: &str, given: usize) -> Result<(), EditError> {
    let wanted = rig.skeleton().bone_count();
    if given == wanted {
        return Ok(());
    }
    Err(EditError::invalid(field, format!("has {given} bones, but the rig has {wanted}")))
}
