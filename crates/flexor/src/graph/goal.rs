//! The goal of a solver's node.

use glam::{Quat, Vec3};

use super::node::UpdateContext;
use super::parameter::ParameterValues;
use super::{GraphBuilder, Input};
use crate::ik::Goal;
use crate::model::rotation_of;
use crate::{Bone, Pose};

/// A [`Goal`] whose parts are constants or parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GoalInputs {
    position: Input<Vec3>,
    rotation: Option<Input<Quat>>,
    pole: Option<Input<Vec3>>,
    twist: Input<f32>,
    weight: Input<f32>,
    rotation_weight: Input<f32>,
    pole_weight: Input<f32>,
    /// The bone that the position and rotation are relative to. `None` is model space.
    space: Option<Bone>,
}

impl GoalInputs {
    /// As [`Goal::at`].
    pub fn at(position: impl Into<Input<Vec3>>) -> Self {
        Self {
            position: position.into(),
            rotation: None,
            pole: None,
            twist: 0.0.into(),
            weight: 1.0.into(),
            rotation_weight: 1.0.into(),
            pole_weight: 1.0.into(),
            space: None,
        }
    }

    /// Takes the position and rotation in this bone's space, as the node's input poses it on the
    /// same frame: a hand on a gun that the other hand holds. The pole stays in model space.
    #[must_use]
    pub fn relative_to(self, bone: Bone) -> Self {
        Self { space: Some(bone), ..self }
    }

    /// As [`Goal::with_rotation`].
    #[must_use]
    pub fn with_rotation(self, rotation: impl Into<Input<Quat>>) -> Self {
        Self { rotation: Some(rotation.into()), ..self }
    }

    /// As [`Goal::with_pole`].
    #[must_use]
    pub fn with_pole(self, pole: impl Into<Input<Vec3>>) -> Self {
        Self { pole: Some(pole.into()), ..self }
    }

    /// As [`Goal::with_twist`].
    #[must_use]
    pub fn with_twist(self, twist: impl Into<Input<f32>>) -> Self {
        Self { twist: twist.into(), ..self }
    }

    /// As [`Goal::with_weight`].
    #[must_use]
    pub fn with_weight(self, weight: impl Into<Input<f32>>) -> Self {
        Self { weight: weight.into(), ..self }
    }

    /// As [`Goal::with_rotation_weight`].
    #[must_use]
    pub fn with_rotation_weight(self, weight: impl Into<Input<f32>>) -> Self {
        Self { rotation_weight: weight.into(), ..self }
    }

    /// As [`Goal::with_pole_weight`].
    #[must_use]
    pub fn with_pole_weight(self, weight: impl Into<Input<f32>>) -> Self {
        Self { pole_weight: weight.into(), ..self }
    }

    pub(super) fn check(&self, builder: &mut GraphBuilder, node: &str) {
        builder.checked::<Vec3>(node, "the goal's position", self.position);
        if let Some(rotation) = self.rotation {
            builder.checked::<Quat>(node, "the goal's rotation", rotation);
        }
        if let Some(pole) = self.pole {
            builder.checked::<Vec3>(node, "the pole", pole);
        }
        builder.checked::<f32>(node, "the twist", self.twist);
        builder.checked::<f32>(node, "the weight", self.weight);
        builder.checked::<f32>(node, "the rotation's weight", self.rotation_weight);
        builder.checked::<f32>(node, "the pole's weight", self.pole_weight);
        if let Some(bone) = self.space {
            builder.check_bone(node, "the goal's space", bone);
        }
    }

    pub(super) fn has_no_weight(&self, values: &ParameterValues) -> bool {
        values.get(self.weight) <= 0.0
    }

    /// The goal in model space, for this update's parameters and the node's input pose.
    pub(super) fn resolve(&self, pose: &Pose, context: &UpdateContext<'_>) -> Goal {
        let values = context.values;
        let mut goal = Goal::at(values.get(self.position))
            .with_twist(values.get(self.twist))
            .with_weight(values.get(self.weight))
            .with_rotation_weight(values.get(self.rotation_weight))
            .with_pole_weight(values.get(self.pole_weight));
        goal.rotation = self.rotation.map(|rotation| values.get(rotation));
        goal.pole = self.pole.map(|pole| values.get(pole));
        if let Some(bone) = self.space {
            let matrix = context.skeleton.model_matrix(pose, bone);
            goal.position = matrix.transform_point3(goal.position);
            goal.rotation = goal.rotation.map(|rotation| rotation_of(matrix.matrix3) * rotation);
        }
        goal
    }
}
