use flexor::{PoseWrite, graph};

use super::builder::Graph;
use super::names::{Held, Node, Parameter};
use crate::boundary::{
    New, Out, OutArray, Quat, Read, Report, Result, Seconds, UserData, Vec3, Write,
};
use crate::ik::goal::{Outcome, report};
use crate::ik::ground_query::{GroundQuery, cast, checked};
use crate::ik::grounding::GroundingState;
use crate::pose::Pose;

handle! {
    /// One character's parameters and state in a graph.
    #[derive(Clone)]
    locked struct Instance as "instance" {
        graph: Graph,
        inner: graph::Instance,
    }
}

impl Instance {
    fn set<T: Held + graph::Value>(&mut self, parameter: Parameter, value: T) -> Result {
        let parameter = self.graph.names.parameter::<T>(parameter, &"parameter")?;
        Ok(self.inner.set(parameter, value)?)
    }

    fn get<T: Held + graph::Value>(&self, parameter: Parameter) -> Result<T> {
        let value = self.inner.get(self.graph.names.parameter(parameter, &"parameter")?);
        value.ok_or_else(|| failure!(Mismatch, "parameter is no parameter of this graph"))
    }

    /// What `ask` learns of a node, if that is of the kind that it needs.
    fn of_node<'a, T>(
        &'a self,
        node: Node,
        kind: &str,
        ask: impl FnOnce(&'a graph::Instance, graph::Node) -> Option<T>,
    ) -> Result<T> {
        let answer = ask(&self.inner, self.graph.names.node(node, "node")?);
        answer.ok_or_else(|| failure!(Mismatch, "node is not {kind} that the graph has run"))
    }
}

export!(
    /// The state for one character, with every parameter at its initial value.
    fn flexor_instance_new(graph: &Graph, instance: New<Instance>) -> Result {
        instance.set(Instance { inner: graph.inner.instance(), graph: graph.clone() })
    }

    /// A copy that goes on to give the same bits, for rollback or replay.
    fn flexor_instance_clone(instance: Read<Instance>, clone: New<Instance>) -> Result {
        clone.set(instance.clone())
    }

    /// Sets a number until it is set again.
    fn flexor_instance_set_float(
        instance: Write<Instance>,
        parameter: Parameter,
        value: f32,
    ) -> Result {
        instance.set(parameter, value)
    }

    /// Sets a point or a direction.
    fn flexor_instance_set_vector(
        instance: Write<Instance>,
        parameter: Parameter,
        value: Vec3,
    ) -> Result {
        instance.set(parameter, value)
    }

    /// Sets a rotation.
    fn flexor_instance_set_rotation(
        instance: Write<Instance>,
        parameter: Parameter,
        value: Quat,
    ) -> Result {
        instance.set(parameter, value.unit())
    }

    /// Copies a pose into a parameter.
    fn flexor_instance_set_pose(
        instance: Write<Instance>,
        parameter: Parameter,
        pose: Read<Pose>,
    ) -> Result {
        let parameter = instance.graph.names.parameter(parameter, &"parameter")?;
        let pose = pose.whole(&instance.graph.skeleton, "pose")?;
        Ok(instance.inner.set_pose(parameter, pose)?)
    }

    /// A number's value.
    fn flexor_instance_get_float(
        instance: Read<Instance>,
        parameter: Parameter,
        value: Out<f32>,
    ) -> Result {
        value.set(instance.get::<f32>(parameter)?)
    }

    /// A vector's value.
    fn flexor_instance_get_vector(
        instance: Read<Instance>,
        parameter: Parameter,
        value: Out<Vec3>,
    ) -> Result {
        value.set(instance.get::<Vec3>(parameter)?)
    }

    /// A rotation's value.
    fn flexor_instance_get_rotation(
        instance: Read<Instance>,
        parameter: Parameter,
        value: Out<Quat>,
    ) -> Result {
        value.set(instance.get::<flexor::Quat>(parameter)?)
    }

    /// Advances by `seconds`, and writes the new pose. If `query` is NULL, grounding nodes find no
    /// ground. A hit that is not finite counts as none: the update is made, and then fails.
    fn flexor_instance_update(
        instance: Write<Instance>,
        seconds: Seconds,
        query: GroundQuery,
        user: UserData,
        pose: Write<Pose>,
    ) -> Result {
        let pose = pose.of(&instance.graph.skeleton)?;
        let mut unusable = None;
        pose.copy_pose(instance.inner.update_with_ground(seconds.0, |probe| {
            let hit = cast(&query, user, probe);
            checked(hit).unwrap_or_else(|_| {
                unusable = Some(hit);
                None
            })
        }));
        // A later query may have called Flexor, and so replaced the message.
        unusable.map_or(Ok(()), |hit| checked(hit).map(drop))
    }

    /// What a solver's node did in the last update. If it could not use its goal or its pose, and
    /// so passed the pose on untouched, this fails as the solver's own call would have.
    fn flexor_instance_outcome(
        instance: Read<Instance>,
        node: Node,
        outcome: Report<Outcome>,
    ) -> Result {
        report(instance.of_node(node, "a solver", graph::Instance::outcome)?, Some(outcome))
    }

    /// For a body's node, each effector's miss in the last update.
    fn flexor_instance_misses(
        instance: Read<Instance>,
        node: Node,
        misses: OutArray<f32>,
        capacity: u32,
    ) -> Result {
        misses.fill(
            capacity,
            instance.of_node(node, "a body", graph::Instance::misses)?.iter().copied(),
        )
    }

    /// Copies a grounding node's state into one that was made for the same FlexorGrounding.
    fn flexor_instance_grounding_state(
        instance: Read<Instance>,
        node: Node,
        state: Write<GroundingState>,
    ) -> Result {
        let found = instance.of_node(node, "a grounding", graph::Instance::grounding_state)?;
        if instance.graph.names.grounding(node)? != Some(state.owner) {
            refuse!(Mismatch, "state was made for another grounding");
        }
        state.inner = *found;
        Ok(())
    }

    /// Forgets all smoothing and momentum, as after a teleport. Clips keep their times, and
    /// parameters their values.
    fn flexor_instance_reset(instance: Write<Instance>) -> Result {
        instance.inner.reset();
        Ok(())
    }

    /// Takes a clip's node to this time on its own clock.
    fn flexor_instance_seek(instance: Write<Instance>, node: Node, seconds: f32) -> Result {
        let node = instance.graph.names.node(node, "node")?;
        if instance.inner.seek(node, seconds).is_err() {
            refuse!(Mismatch, "node is not a clip that the graph plays");
        }
        Ok(())
    }
);
