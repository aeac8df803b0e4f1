//! The `f64` evaluator: one character, or a block of a shot's frames.
//!
//! Each frame has its own bones in the scene, but the frames take their turns at a component together,
//! so that the limb kernel solves them as lanes.

use flexor::wide::lanes_of;
use flexor::{InstructionSet, Pose, Transform};

use super::context::{ComponentBase, ComponentContext};
use super::kernel::solve_limbs;
use super::limb_base::GeometryPool;
use super::runnable;
use super::schedule::{EvaluationScope, ScheduledComponent, Scheduler, in_lanes};
use super::single::SingleBonePose;
use super::space::ScenePoses;
use super::table::LimbTable;
use crate::channels::Channels;
use crate::error::EditError;
use crate::rig::{ComponentId, Rig, RigLimb};

/// Evaluates up to 16 frames of one rig at a time, in memory that it keeps from one call to the next.
#[derive(Debug)]
pub(crate) struct Evaluator {
    rig: Rig,
    frames: Vec<EvaluatedFrame>,
    scheduler: Scheduler,
    geometries: GeometryPool,
    table: LimbTable,
    /// The frames that the table's columns belong to, with the limb's context in each.
    solving: Vec<(usize, ComponentContext)>,
}

/// One frame, or one character, on its way from base pose to pose.
#[derive(Clone, Debug)]
pub(crate) struct EvaluatedFrame {
    pub(crate) scenes: ScenePoses,
    /// The components whose scale came out sheared.
    pub(crate) sheared: Vec<ComponentId>,
    /// The contexts that the [`EvaluationScope`] keeps.
    contexts: Vec<(ComponentId, ComponentContext)>,
}

impl EvaluatedFrame {
    /// The base pose, to be changed. Call [`restart`](Self::restart) afterward.
    pub(crate) fn base_mut(&mut self) -> &mut [Transform] {
        self.scenes.base.pose_mut()
    }

    /// Readies the frame for an evaluation, which starts from the base pose, or from the base pose as
    /// a host has `moved` it.
    pub(crate) fn restart(&mut self, moved: Option<&Pose>) {
        self.scenes.restart(moved);
        self.sheared.clear();
        self.contexts.clear();
    }

    pub(crate) fn pose(&self) -> &Pose {
        self.scenes.posed.pose()
    }

    /// `None` if the context was not kept, or the component is scaled to nothing.
    pub(crate) fn context(&self, id: ComponentId) -> Option<&ComponentContext> {
        self.contexts.iter().find(|(own, _)| *own == id).map(|(_, context)| context)
    }
}

impl Evaluator {
    pub(crate) fn new(rig: &Rig) -> Self {
        Self {
            rig: rig.clone(),
            frames: Vec::new(),
            scheduler: Scheduler::default(),
            geometries: GeometryPool::default(),
            table: LimbTable::default(),
            solving: Vec::new(),
        }
    }

    /// One that already has the memory for every limb, so that none allocates when it first acts.
    pub(super) fn reserved_for_one_frame(rig: &Rig) -> Self {
        let mut evaluator = Self::new(rig);
        evaluator.solving.reserve(1);
        evaluator.frame_mut(0).sheared.reserve(rig.components().len());
        for component in rig.components() {
            let Some(limb) = component.limb() else { continue };
            evaluator.geometries.measure(component, limb, 1.0, &mut evaluator.frames[0].scenes);
            evaluator.table.reset(limb.segment_count(), 1, 1);
            evaluator.table.long_chain.reserve(limb.segment_count());
        }
        evaluator
    }

    pub(super) fn rig(&self) -> &Rig {
        &self.rig
    }

    /// A frame of the block. A new one has the rest pose as its base.
    pub(crate) fn frame_mut(&mut self, index: usize) -> &mut EvaluatedFrame {
        while self.frames.len() <= index {
            let scenes = ScenePoses::at_rest(self.rig.skeleton());
            self.frames.push(EvaluatedFrame { scenes, sheared: Vec::new(), contexts: Vec::new() });
        }
        &mut self.frames[index]
    }

    pub(crate) fn frames_mut(&mut self) -> &mut [EvaluatedFrame] {
        &mut self.frames
    }

    pub(super) fn into_first_frame(mut self) -> EvaluatedFrame {
        self.frames.swap_remove(0)
    }

    /// Poses as many frames as there are `channels`. Each must have been
    /// [restarted](EvaluatedFrame::restart).
    ///
    /// # Errors
    /// In some frame, components wait for each other. All that do not wait for those have acted.
    pub(crate) fn evaluate(
        &mut self,
        channels: &[Channels],
        scope: EvaluationScope,
        instructions: InstructionSet,
    ) -> Result<(), EditError> {
        let Some(rig) = channels.first().map(Channels::rig) else { return Ok(()) };
        let channels = in_lanes(channels);
        self.scheduler.start(rig, &channels, scope);
        while let Some(scheduled) = self.scheduler.next(rig, &channels) {
            self.act(&scheduled, scope);
            if let Some(limb) = scheduled.component.limb()
                && !self.solving.is_empty()
            {
                self.pose_limbs(&scheduled, limb, runnable(instructions));
            }
        }
        self.scheduler.refuse_cycle(rig, &channels)
    }

    /// Finds the component's context in each frame. It poses a single handle at once, and adds a limb
    /// to `solving`.
    fn act(&mut self, scheduled: &ScheduledComponent<'_>, scope: EvaluationScope) {
        let figure = self.rig.figure();
        let component = scheduled.component;
        let keeps_context =
            scope == EvaluationScope::All || scope == EvaluationScope::UpTo(component.id);
        for lane in lanes_of(scheduled.lanes) {
            let values = scheduled.channels[lane];
            let EvaluatedFrame { scenes, sheared, contexts } = &mut self.frames[lane];
            scenes.follow_carrier(component);
            let is_idle = scenes.is_idle(figure, component, values);
            if is_idle && !keeps_context {
                continue;
            }
            let geometries = &mut self.geometries;
            let Some(context) =
                ComponentContext::new(figure, component, values, scenes, geometries)
            else {
                continue;
            };
            if keeps_context {
                contexts.push((component.id, context.clone()));
            }
            if is_idle {
                continue;
            }
            if component.limb().is_some() {
                self.solving.push((lane, context));
            } else {
                let pose = SingleBonePose::new(component, &context, values);
                if pose.write(component, &context, values, scenes) {
                    sheared.push(component.id);
                }
            }
        }
    }

    /// Solves one limb in all the frames of `solving`, and writes its bones.
    fn pose_limbs(
        &mut self,
        scheduled: &ScheduledComponent<'_>,
        limb: &RigLimb,
        instructions: InstructionSet,
    ) {
        let table = &mut self.table;
        table.reset(limb.segment_count(), self.solving.len(), instructions.width());
        for (column, (lane, context)) in self.solving.iter().enumerate() {
            if let ComponentBase::Limb(base) = &context.base {
                base.load(limb, context, scheduled.channels[*lane], table.column(column));
            }
        }
        table.pad(self.solving.len());

        solve_limbs(limb, table, instructions);

        for (column, (lane, context)) in self.solving.iter().enumerate() {
            let ComponentBase::Limb(base) = &context.base else { continue };
            let values = scheduled.channels[*lane];
            let frame = &mut self.frames[*lane];
            if base.write(limb, values, table.column(column), &mut frame.scenes.posed) {
                frame.sheared.push(scheduled.component.id);
            }
        }
        self.solving.clear();
    }
}
