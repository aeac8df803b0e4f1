use glam::{Quat, Vec3};

use super::Status;
use super::lanes::FARTHEST;
use crate::IntoQuat;
use crate::clip::unit_rotation;

/// What one solve is asked for. Every point and rotation is in model space.
///
/// Nothing is checked until the solve, whose [`Outcome`](super::Outcome) reports a goal that it
/// cannot use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal {
    pub(crate) position: Vec3,
    pub(crate) rotation: Option<Quat>,
    pub(crate) pole: Option<Vec3>,
    pub(crate) twist: f32,
    pub(crate) weight: f32,
    pub(crate) rotation_weight: f32,
    pub(crate) pole_weight: f32,
}

impl Goal {
    /// A goal at a point, at full weight.
    #[inline]
    pub fn at(position: impl Into<Vec3>) -> Self {
        Self {
            position: position.into(),
            rotation: None,
            pole: None,
            twist: 0.0,
            weight: 1.0,
            rotation_weight: 1.0,
            pole_weight: 1.0,
        }
    }

    /// Also gives the end bone this rotation, as [`ModelPose::rotation`](crate::ModelPose::rotation)
    /// measures it.
    #[inline]
    #[must_use]
    pub fn with_rotation(self, rotation: impl IntoQuat) -> Self {
        Self { rotation: Some(rotation.into_quat()), ..self }
    }

    /// A point that the middle joint, or an aim's up axis, turns toward. Its pull fades to nothing
    /// as it nears the line to the goal.
    #[inline]
    #[must_use]
    pub fn with_pole(self, pole: impl Into<Vec3>) -> Self {
        Self { pole: Some(pole.into()), ..self }
    }

    /// A turn in radians about the line to the goal, right-handed, applied after the pole.
    #[inline]
    #[must_use]
    pub fn with_twist(self, twist: f32) -> Self {
        Self { twist, ..self }
    }

    /// Blends from the input pose (0) to the solved pose (1, the default).
    #[inline]
    #[must_use]
    pub fn with_weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    /// How far the end bone turns toward the rotation, from 0 to 1 (the default).
    #[inline]
    #[must_use]
    pub fn with_rotation_weight(self, rotation_weight: f32) -> Self {
        Self { rotation_weight, ..self }
    }

    /// How far the chain turns toward the pole, from 0 to 1 (the default).
    #[inline]
    #[must_use]
    pub fn with_pole_weight(self, pole_weight: f32) -> Self {
        Self { pole_weight, ..self }
    }

    /// The goal as a solver may use it: finite, with a unit rotation and weights from 0 to 1. The
    /// flag says that the rotation had to be normalised. An error is the status to return, with the
    /// pose untouched.
    #[inline]
    pub(crate) fn checked(self) -> Result<(Self, bool), Status> {
        let numbers = [self.twist, self.weight, self.rotation_weight, self.pole_weight];
        let usable = |point: Vec3| point.abs().cmplt(Vec3::splat(FARTHEST)).all();
        if !(usable(self.position)
            && self.pole.is_none_or(usable)
            && numbers.iter().all(|number| number.is_finite()))
        {
            return Err(Status::InvalidGoal);
        }
        let rotation = self.rotation.map(|given| unit_rotation(given).ok_or(Status::InvalidGoal));
        let goal = Self {
            rotation: rotation.transpose()?,
            weight: self.weight.min(1.0),
            rotation_weight: self.rotation_weight.clamp(0.0, 1.0),
            pole_weight: self.pole_weight.clamp(0.0, 1.0),
            ..self
        };
        if goal.weight <= 0.0 {
            return Err(Status::Skipped);
        }
        Ok((goal, self.rotation.is_some_and(|given| (given.length_squared() - 1.0).abs() > 1e-3)))
    }
}
