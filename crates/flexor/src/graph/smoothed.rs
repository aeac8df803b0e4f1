//! The nodes for grounding and for turn limits. Both smooth over time, so both keep a state.

use std::sync::Arc;

use glam::{Quat, Vec3};

use super::node::{NodeOperation, UpdateContext};
use super::parameter::ParameterValues;
use super::{GraphBuilder, Input, Node};
use crate::ik::{Grounding, GroundingFrame, GroundingState, Outcome, Status};
use crate::{Pose, Transform, TurnLimit, TurnLimitState};

/// The parts of a [`GroundingFrame`], as constants or parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GroundingInputs {
    elevation: Input<f32>,
    placement: Option<(Input<Vec3>, Input<Quat>)>,
    weight: Input<f32>,
}

impl Default for GroundingInputs {
    fn default() -> Self {
        Self { elevation: 0.0.into(), placement: None, weight: 1.0.into() }
    }
}

impl GroundingInputs {
    /// As [`GroundingFrame::with_elevation`].
    #[must_use]
    pub fn with_elevation(self, elevation: impl Into<Input<f32>>) -> Self {
        Self { elevation: elevation.into(), ..self }
    }

    /// As [`GroundingFrame::with_placement`], for a model that is not scaled.
    #[must_use]
    pub fn with_placement(
        self,
        position: impl Into<Input<Vec3>>,
        rotation: impl Into<Input<Quat>>,
    ) -> Self {
        Self { placement: Some((position.into(), rotation.into())), ..self }
    }

    /// As [`GroundingFrame::with_weight`].
    #[must_use]
    pub fn with_weight(self, weight: impl Into<Input<f32>>) -> Self {
        Self { weight: weight.into(), ..self }
    }
}

impl GraphBuilder {
    /// [`Grounding::solve`] on the input's pose, with the query that
    /// [`Instance::update_with_ground`](super::Instance::update_with_ground) is given.
    pub fn grounding(
        &mut self,
        name: &str,
        input: Node,
        solver: Grounding,
        inputs: GroundingInputs,
    ) -> Node {
        self.check_skeleton(name, "the solver", solver.skeleton());
        self.checked::<f32>(name, "the elevation", inputs.elevation);
        self.checked::<f32>(name, "the weight", inputs.weight);
        if let Some((position, rotation)) = inputs.placement {
            self.checked::<Vec3>(name, "the position", position);
            self.checked::<Quat>(name, "the rotation", rotation);
        }
        let state = GroundingState::default();
        self.add(name, &[input], GroundingNode { solver: Arc::new(solver), inputs, state })
    }

    /// [`TurnLimit::apply`] on the input's pose.
    pub fn turn_limit(
        &mut self,
        name: &str,
        input: Node,
        limit: TurnLimit,
        weight: impl Into<Input<f32>>,
    ) -> Node {
        self.check_skeleton(name, "the turn limit", limit.skeleton());
        let weight = self.checked(name, "the weight", weight);
        let state = limit.state();
        self.add(name, &[input], TurnLimitNode { limit: Arc::new(limit), weight, state })
    }
}

#[derive(Clone, Debug)]
struct GroundingNode {
    solver: Arc<Grounding>,
    inputs: GroundingInputs,
    state: GroundingState,
}

impl NodeOperation for GroundingNode {
    fn is_idle(&self, values: &ParameterValues) -> bool {
        values.get(self.inputs.weight) <= 0.0
    }

    fn idle_outcome(&self) -> Option<Outcome> {
        Some(Status::Skipped.into())
    }

    fn run(&mut self, pose: &mut Pose, context: &mut UpdateContext<'_>) -> Option<Outcome> {
        let frame = GroundingFrame::after(context.seconds)
            .with_elevation(context.values.get(self.inputs.elevation))
            .with_weight(context.values.get(self.inputs.weight));
        let frame = self.inputs.placement.map_or(frame, |(position, rotation)| {
            let position = Transform::at(context.values.get(position));
            frame.with_placement(position.with_rotation(context.values.get(rotation)))
        });
        Some(self.solver.solve(pose, &mut self.state, frame, &mut context.ground))
    }

    fn reset(&mut self) {
        self.state.reset();
    }

    fn grounding(&self) -> Option<&GroundingState> {
        Some(&self.state)
    }
}

#[derive(Clone, Debug)]
struct TurnLimitNode {
    limit: Arc<TurnLimit>,
    weight: Input<f32>,
    state: TurnLimitState,
}

impl NodeOperation for TurnLimitNode {
    fn run(&mut self, pose: &mut Pose, context: &mut UpdateContext<'_>) -> Option<Outcome> {
        Some(self.limit.apply(
            pose,
            &mut self.state,
            context.seconds,
            context.values.get(self.weight),
        ))
    }

    fn reset(&mut self) {
        self.state.reset();
    }
}
