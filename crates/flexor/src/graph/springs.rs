//! The node for spring bones.

use std::sync::Arc;

use glam::{Quat, Vec3};

use super::node::{NodeOperation, UpdateContext};
use super::parameter::ParameterValues;
use super::{GraphBuilder, Input, Node};
use crate::ik::Outcome;
use crate::spring::{SpringState, Springs, Step};
use crate::{Pose, Transform, blend};

/// The parts of a spring [`Step`], as constants or parameters, and a weight.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpringInputs {
    position: Input<Vec3>,
    rotation: Input<Quat>,
    scale: Input<f32>,
    force: Input<Vec3>,
    weight: Input<f32>,
}

impl Default for SpringInputs {
    fn default() -> Self {
        Self {
            position: Vec3::ZERO.into(),
            rotation: Quat::IDENTITY.into(),
            scale: 1.0.into(),
            force: Vec3::ZERO.into(),
            weight: 1.0.into(),
        }
    }
}

impl SpringInputs {
    /// Where the character is in the world.
    #[must_use]
    pub fn with_placement(
        self,
        position: impl Into<Input<Vec3>>,
        rotation: impl Into<Input<Quat>>,
    ) -> Self {
        Self { position: position.into(), rotation: rotation.into(), ..self }
    }

    /// The scale of its placement.
    #[must_use]
    pub fn with_scale(self, scale: impl Into<Input<f32>>) -> Self {
        Self { scale: scale.into(), ..self }
    }

    /// As [`Step::with_force`].
    #[must_use]
    pub fn with_force(self, force: impl Into<Input<Vec3>>) -> Self {
        Self { force: force.into(), ..self }
    }

    /// How much of the swing shows, from 0 to 1. At 0 the springs cost nothing, and they start
    /// again from the pose when it rises.
    #[must_use]
    pub fn with_weight(self, weight: impl Into<Input<f32>>) -> Self {
        Self { weight: weight.into(), ..self }
    }
}

impl GraphBuilder {
    /// [`Springs::step`] and [`Springs::apply`] on the input's pose.
    pub fn springs(
        &mut self,
        name: &str,
        input: Node,
        springs: Springs,
        inputs: SpringInputs,
    ) -> Node {
        self.check_skeleton(name, "the springs", springs.skeleton());
        self.checked::<Vec3>(name, "the position", inputs.position);
        self.checked::<Quat>(name, "the rotation", inputs.rotation);
        self.checked::<f32>(name, "the scale", inputs.scale);
        self.checked::<Vec3>(name, "the force", inputs.force);
        self.checked::<f32>(name, "the weight", inputs.weight);
        let state = springs.state();
        let full_weight_pose = self.definition.skeleton.rest_pose();
        self.add(
            name,
            &[input],
            SpringsNode { springs: Arc::new(springs), inputs, state, full_weight_pose },
        )
    }
}

#[derive(Clone, Debug)]
struct SpringsNode {
    springs: Arc<Springs>,
    inputs: SpringInputs,
    state: SpringState,
    /// Room for the pose at full weight, to blend toward when the weight is less.
    full_weight_pose: Pose,
}

impl NodeOperation for SpringsNode {
    fn is_idle(&self, values: &ParameterValues) -> bool {
        values.get(self.inputs.weight) <= 0.0
    }

    fn run(&mut self, pose: &mut Pose, context: &mut UpdateContext<'_>) -> Option<Outcome> {
        let values = context.values;
        let inputs = &self.inputs;
        let placement = Transform::at(values.get(inputs.position))
            .with_rotation(values.get(inputs.rotation))
            .with_scale(Vec3::splat(values.get(inputs.scale)));
        let step = Step::new(context.seconds)
            .with_placement(placement)
            .with_force(values.get(inputs.force));
        self.springs.step(&mut self.state, pose, step);
        let weight = values.get(inputs.weight);
        if weight >= 1.0 {
            self.springs.apply(&self.state, pose);
        } else {
            self.full_weight_pose.copy_from_slice(pose);
            self.springs.apply(&self.state, &mut self.full_weight_pose);
            blend(pose, &self.full_weight_pose, weight);
        }
        None
    }

    fn reset(&mut self) {
        self.state.reset();
    }
}
