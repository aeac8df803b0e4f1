//! One character running a graph.

use super::node::{Node, NodeOperation, UpdateContext};
use super::parameter::{IntoValue, Parameter, ParameterValues, Value};
use super::plan::Graph;
use crate::easing::usable_seconds;
use crate::ik::{GroundingState, Hit, Outcome, Probe};
use crate::pack::Event;
use crate::player::{Player, TravelSum};
use crate::pose::copy_usable_bones;
use crate::{Pose, PoseRead, Refused, Transform};

/// One character's parameters, state and pose. A clone goes on to give the same bits, so it can be
/// kept for rollback or replay.
#[derive(Clone, Debug)]
pub struct Instance {
    graph: Graph,
    values: ParameterValues,
    /// One for each step of the plan.
    nodes: Vec<RunningNode>,
    buffers: Vec<Pose>,
}

#[derive(Clone, Debug)]
struct RunningNode {
    operation: Box<dyn NodeOperation>,
    /// What it reported in the last update.
    outcome: Option<Outcome>,
    /// Its share of the output's root motion, or `None` if the output did not need its pose.
    share: Option<f32>,
    /// Whether it ran in the last update.
    has_run: bool,
}

impl Graph {
    /// The state and working memory for one character, with every parameter at its default.
    pub fn instance(&self) -> Instance {
        let plan = &self.0;
        let nodes = plan.steps.iter().map(|step| RunningNode {
            operation: plan.definition.nodes[step.node].operation.clone(),
            outcome: None,
            share: None,
            has_run: false,
        });
        Instance {
            graph: self.clone(),
            values: plan.definition.defaults.clone(),
            nodes: nodes.collect(),
            buffers: vec![self.skeleton().rest_pose(); plan.buffer_count],
        }
    }
}

impl Instance {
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
        Refused::Mismatch.unless(parameter.graph == self.graph.0.definition.id)?;
        Refused::BadNumber.unless(value.is_usable())?;
        *self.values.stored_mut(parameter) = value;
        Ok(())
    }

    /// A parameter's value, unless it belongs to another graph.
    pub fn get<T: Value>(&self, parameter: Parameter<T>) -> Option<T> {
        (parameter.graph == self.graph.0.definition.id).then(|| *self.values.stored(parameter))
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
        Refused::Mismatch.unless(parameter.graph == self.graph.0.definition.id)?;
        copy_usable_bones(pose, self.values.stored_mut(parameter))
    }

    /// Advances by `seconds` and gives the new pose. A time that is negative or not finite counts
    /// as 0. Grounding nodes find no ground.
    pub fn update(&mut self, seconds: f32) -> &Pose {
        self.update_with_ground(seconds, |_| None)
    }

    /// As [`update`](Self::update), with the query that grounding nodes call. It works in
    /// model space.
    pub fn update_with_ground(
        &mut self,
        seconds: f32,
        mut ground: impl FnMut(Probe) -> Option<Hit>,
    ) -> &Pose {
        let seconds = usable_seconds(seconds);
        for node in &mut self.nodes {
            node.operation.advance(seconds, &self.values);
        }
        self.find_needed_nodes();
        let skeleton = self.graph.skeleton();
        let no_pose = Pose::default();
        for (step, node) in self.graph.0.steps.iter().zip(&mut self.nodes) {
            let RunningNode { operation, outcome, share, has_run } = node;
            let runs = share.is_some() && !operation.is_idle(&self.values);
            // Smoothing and momentum would be stale by the time that it runs again.
            if std::mem::replace(has_run, runs) && !runs {
                operation.reset();
            }
            if share.is_none() {
                *outcome = None;
                continue;
            }
            // The node's own buffer is taken out while it runs, so that it can borrow another.
            let mut pose = std::mem::take(&mut self.buffers[step.buffer]);
            if let Some(source) = step.copy_from {
                pose.copy_from_slice(&self.buffers[source]);
            }
            let second_input = step.second_input.map_or(&no_pose, |buffer| &self.buffers[buffer]);
            let values = &self.values;
            let mut context =
                UpdateContext { skeleton, seconds, values, second_input, ground: &mut ground };
            *outcome = if runs {
                operation.run(&mut pose, &mut context)
            } else {
                operation.idle_outcome()
            };
            self.buffers[step.buffer] = pose;
        }
        self.pose()
    }

    /// Sets each node's share, from the output backward.
    fn find_needed_nodes(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.share = None);
        if let Some(output) = self.nodes.last_mut() {
            output.share = Some(1.0);
        }
        for (index, step) in self.graph.0.steps.iter().enumerate().rev() {
            let Some(share) = self.nodes[index].share else { continue };
            let taken = self.nodes[index].operation.input_shares(&self.values);
            for (input, taken) in step.input_steps.into_iter().zip(taken) {
                if let Some((input, taken)) = input.zip(taken) {
                    *self.nodes[input].share.get_or_insert(0.0) += share * taken;
                }
            }
        }
    }

    /// The player of a player's or gaits' node, to ask what it is playing.
    pub fn player(&self, node: Node) -> Option<&Player> {
        self.nodes[self.step_of(node)?].operation.player()
    }

    /// The same, to tell it what to play.
    pub fn player_mut(&mut self, node: Node) -> Option<&mut Player> {
        let step = self.step_of(node)?;
        self.nodes[step].operation.player_mut()
    }

    /// How far the players moved the character in the last update, in its model space before that.
    /// A blend mixes it as it does poses. A masked or additive layer adds none.
    pub fn root_motion(&self) -> Transform {
        let mut travel = TravelSum::default();
        for (player, share) in self.needed_players() {
            travel.add(player.root_motion(), share);
        }
        travel.total()
    }

    /// The [events](Player::events) of the last update, from each player that showed.
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.needed_players().flat_map(|(player, _)| player.events())
    }

    fn needed_players(&self) -> impl Iterator<Item = (&Player, f32)> {
        self.nodes.iter().filter_map(|node| node.operation.player().zip(node.share))
    }

    /// The pose of the last update, or the rest pose before the first.
    pub fn pose(&self) -> &Pose {
        &self.buffers[self.graph.0.steps.last().map_or(0, |step| step.buffer)]
    }

    /// What a solver's node reported in the last update. Other nodes report nothing, and nor
    /// does one that a blend's weight hid.
    pub fn outcome(&self, node: Node) -> Option<Outcome> {
        self.nodes[self.step_of(node)?].outcome
    }

    /// For a body's node, each effector's [miss](crate::ik::BodyScratch::misses) in the last update.
    pub fn misses(&self, node: Node) -> Option<&[f32]> {
        self.nodes[self.step_of(node)?].operation.misses()
    }

    /// For a grounding node, its state: how far the pelvis moved, and what each foot found.
    pub fn grounding_state(&self, node: Node) -> Option<&GroundingState> {
        self.nodes[self.step_of(node)?].operation.grounding()
    }

    /// Forgets all smoothing and momentum, as after a teleport or a cut. Clips keep their times,
    /// and parameters their values.
    pub fn reset(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.operation.reset());
    }

    /// Sets the clock of a clip's node, in seconds. Its playback's offset is still added.
    ///
    /// # Errors
    /// The node plays no clip here, or the time is not finite. Nothing changes.
    pub fn seek(&mut self, node: Node, seconds: f32) -> Result<(), Refused> {
        Refused::BadNumber.unless(seconds.is_finite())?;
        let clock = self.step_of(node).and_then(|step| self.nodes[step].operation.clock());
        *clock.ok_or(Refused::Mismatch)? = seconds.into();
        Ok(())
    }

    /// Which step a node is, if it belongs to this graph and runs.
    fn step_of(&self, node: Node) -> Option<usize> {
        let plan = &self.graph.0;
        let step = plan.steps.binary_search_by_key(&node.index, |step| step.node).ok();
        step.filter(|_| node.graph == plan.definition.id)
    }
}
