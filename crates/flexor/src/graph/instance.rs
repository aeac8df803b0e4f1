use super::operation::{Frame, Operation};
use super::parameter::Values;
use super::{Graph, IntoValue, Node, Parameter, Value};
use crate::ik::{GroundingState, Hit, Outcome, Probe};
use crate::transform::unit_rotation;
use crate::{Pose, PoseRead, Refused, Transform};

/// One character's parameters, state and pose. A clone goes on to give the same bits, so it can be
/// kept for rollback or replay.
#[derive(Clone, Debug)]
pub struct Instance {
    graph: Graph,
    values: Values,
    /// One for each step of the plan, with what it last reported.
    operations: Vec<(Box<dyn Operation>, Option<Outcome>)>,
    buffers: Vec<Pose>,
}

impl Instance {
    pub(super) fn new(graph: Graph) -> Self {
        let plan = &graph.0;
        let fresh = plan.steps.iter().map(|step| plan.built.nodes[step.node].operation.clone());
        Self {
            values: plan.built.defaults.clone(),
            operations: fresh.map(|operation| (operation, None)).collect(),
            buffers: vec![graph.skeleton().rest_pose(); plan.buffer_count],
            graph,
        }
    }

    /// The graph that it runs.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Sets a float, vector or rotation until it is set again.
    ///
    /// # Errors
    /// The value is not finite, or the parameter belongs to another graph. The last value stays.
    pub fn set<T: Value>(
        &mut self,
        parameter: Parameter<T>,
        value: impl IntoValue<T>,
    ) -> Result<(), Refused> {
        let value = value.into_value();
        Refused::Mismatch.unless(parameter.graph == self.graph.0.built.id)?;
        Refused::BadNumber.unless(value.is_usable())?;
        *self.values.stored_mut(parameter) = value;
        Ok(())
    }

    /// A parameter's value, unless it belongs to another graph.
    pub fn get<T: Value>(&self, parameter: Parameter<T>) -> Option<T> {
        (parameter.graph == self.graph.0.built.id).then(|| *self.values.stored(parameter))
    }

    /// Copies a pose into a parameter.
    ///
    /// # Errors
    /// The parameter belongs to another graph, or a bone is missing or not finite. Such a bone keeps
    /// its last transform, and the others are copied.
    pub fn set_pose(
        &mut self,
        parameter: Parameter<Pose>,
        pose: &(impl PoseRead + ?Sized),
    ) -> Result<(), Refused> {
        Refused::Mismatch.unless(parameter.graph == self.graph.0.built.id)?;
        let stored = self.values.stored_mut(parameter);
        let mut copied = 0;
        for bone in self.graph.skeleton().bones().take(pose.bone_count()) {
            let local = pose.local(bone);
            if let Some(unit) = unit_rotation(local.rotation).filter(|_| local.is_finite()) {
                // A rotation that is off only by rounding keeps its bits.
                let rotation = if local.rotation.is_normalized() { local.rotation } else { unit };
                stored[bone] = Transform { rotation, ..local };
                copied += 1;
            }
        }
        Refused::TooShort.unless(pose.bone_count() >= stored.len())?;
        Refused::BadNumber.unless(copied == stored.len())
    }

    /// Advances by `seconds` and gives the new pose. A time that is negative or not finite counts
    /// as 0. Grounding nodes find no ground.
    pub fn update(&mut self, seconds: f32) -> &Pose {
        self.update_with_ground(seconds, |_| None)
    }

    /// As [`update`](Self::update), with the query that grounding nodes ask, in model space.
    pub fn update_with_ground(
        &mut self,
        seconds: f32,
        mut ground: impl FnMut(Probe) -> Option<Hit>,
    ) -> &Pose {
        let seconds = if seconds.is_finite() { seconds.max(0.0) } else { 0.0 };
        let (skeleton, nothing) = (self.graph.skeleton(), Pose::default());
        for (step, (operation, outcome)) in self.graph.0.steps.iter().zip(&mut self.operations) {
            let mut pose = std::mem::take(&mut self.buffers[step.buffer]);
            if let Some(source) = step.copy_from {
                pose.copy_from_slice(&self.buffers[source]);
            }
            let second = step.second.map_or(&nothing, |buffer| &self.buffers[buffer]);
            let values = &self.values;
            let mut frame = Frame { skeleton, seconds, values, second, ground: &mut ground };
            *outcome = operation.run(&mut pose, &mut frame);
            self.buffers[step.buffer] = pose;
        }
        self.pose()
    }

    /// The pose of the last update, or the rest pose before the first.
    pub fn pose(&self) -> &Pose {
        &self.buffers[self.graph.0.steps.last().map_or(0, |step| step.buffer)]
    }

    /// What a solver's node reported in the last update. Other nodes report nothing.
    pub fn outcome(&self, node: Node) -> Option<Outcome> {
        self.operations[self.place_of(node)?].1
    }

    /// For a body's node, each effector's [miss](crate::ik::BodyScratch::misses) in the last update.
    pub fn misses(&self, node: Node) -> Option<&[f32]> {
        self.operations[self.place_of(node)?].0.misses()
    }

    /// For a grounding node, its state: how far the pelvis moved, and what each foot found.
    pub fn grounding_state(&self, node: Node) -> Option<&GroundingState> {
        self.operations[self.place_of(node)?].0.grounding()
    }

    /// Forgets all smoothing and momentum, as after a teleport or a cut. Clips keep their times,
    /// and parameters their values.
    pub fn reset(&mut self) {
        self.operations.iter_mut().for_each(|(operation, _)| operation.reset());
    }

    /// Takes a clip's node to this time on its own clock.
    ///
    /// # Errors
    /// The node plays no clip here, or the time is not finite. Nothing changes.
    pub fn seek(&mut self, node: Node, seconds: f32) -> Result<(), Refused> {
        Refused::BadNumber.unless(seconds.is_finite())?;
        let clock = self.place_of(node).and_then(|place| self.operations[place].0.clock());
        *clock.ok_or(Refused::Mismatch)? = seconds.into();
        Ok(())
    }

    /// Which step a node is, if it belongs to this graph and runs.
    fn place_of(&self, node: Node) -> Option<usize> {
        let plan = &self.graph.0;
        let place = plan.steps.binary_search_by_key(&node.index, |step| step.node).ok();
        place.filter(|_| node.graph == plan.built.id)
    }
}
