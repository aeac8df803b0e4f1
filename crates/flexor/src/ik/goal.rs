//! What a solver is given: a goal, its form in SIMD lanes, and the blend by its weight.

use glam::{Quat, Vec3};

use super::Status;
use crate::IntoQuat;
use crate::transform::unit_rotation;
use crate::wide::{Lane, LaneMask, LaneTransform, Q, V3};

/// Squared distances stay finite below this.
pub(super) const MAX_DISTANCE: f32 = 1e15;

/// A goal's rotation counts as a unit quaternion if its squared length is this near to 1.
pub(super) const UNIT_TOLERANCE: f32 = 1e-3;

/// Where one solve should bring its end. Every point and rotation is in model space.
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

    /// Also gives the end bone this rotation, as
    /// [`ModelPose::rotation`](crate::ModelPose::rotation) measures it.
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

    /// A rotation in radians about the line to the goal, right-handed, applied after the pole.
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
    pub(super) fn checked(self) -> Result<(Self, bool), Status> {
        let numbers = [self.twist, self.weight, self.rotation_weight, self.pole_weight];
        let is_usable = |point: Vec3| point.abs().cmplt(Vec3::splat(MAX_DISTANCE)).all();
        if !(is_usable(self.position)
            && self.pole.is_none_or(is_usable)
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
        let rotation_normalized = self
            .rotation
            .is_some_and(|given| (given.length_squared() - 1.0).abs() > UNIT_TOLERANCE);
        Ok((goal, rotation_normalized))
    }
}

/// A [`Goal`] in each lane, in model space. A pole or a rotation that is not given has a weight of
/// 0.
#[derive(Clone, Copy)]
pub(super) struct LaneGoal<L: Lane> {
    pub(super) position: V3<L>,
    pub(super) pole: V3<L>,
    pub(super) rotation: Q<L>,
    pub(super) twist: L,
    pub(super) weight: L,
    pub(super) pole_weight: L,
    pub(super) rotation_weight: L,
}

impl From<Goal> for LaneGoal<f32> {
    #[inline(always)]
    fn from(goal: Goal) -> Self {
        // A weight that is not finite stays so, and is reported.
        let if_given =
            |weight: f32, given: bool| if given { weight } else { weight.zero_if_finite() };
        Self {
            position: goal.position.into(),
            pole: goal.pole.unwrap_or(Vec3::ZERO).into(),
            rotation: goal.rotation.unwrap_or(Quat::IDENTITY).into(),
            twist: goal.twist,
            weight: goal.weight,
            pole_weight: if_given(goal.pole_weight, goal.pole.is_some()),
            rotation_weight: if_given(goal.rotation_weight, goal.rotation.is_some()),
        }
    }
}

impl LaneGoal<f32> {
    /// An equivalent [`Goal`], for a solver's slow path. That path takes its goal through memory,
    /// so making a new one there lets the caller's own stay in registers.
    #[inline(always)]
    pub(super) fn to_goal(self) -> Goal {
        Goal {
            position: self.position.into(),
            pole: Some(self.pole.into()),
            rotation: Some(self.rotation.into()),
            twist: self.twist,
            weight: self.weight,
            pole_weight: self.pole_weight,
            rotation_weight: self.rotation_weight,
        }
    }
}

impl<L: Lane> LaneGoal<L> {
    /// The lanes that have some weight, and in which [`Goal::checked`] would find no fault.
    #[inline(always)]
    pub(super) fn is_usable(&self) -> L::Mask {
        // This is 0 or NaN, and a NaN fails the comparison below.
        let zero_if_finite = self.twist.zero_if_finite()
            + (self.weight + self.pole_weight + self.rotation_weight).zero_if_finite();
        let squares = (self.position.times(self.position) + self.pole.times(self.pole)).sum();
        (squares + zero_if_finite).below(MAX_DISTANCE * MAX_DISTANCE)
            & self.weight.above(0.0)
            & self.rotation.is_usable()
    }

    /// Its two points, in model space.
    #[inline(always)]
    pub(super) fn points(&self) -> GoalPoints<L> {
        GoalPoints { target: self.position, pole: self.pole }
    }
}

/// A goal's target and pole in the space of some bone.
///
/// They get there from model space by undoing each local transform from the root down. That is
/// exact under any scale, and needs no matrix.
#[derive(Clone, Copy)]
pub(super) struct GoalPoints<L: Lane> {
    pub(super) target: V3<L>,
    pub(super) pole: V3<L>,
}

impl<L: Lane> GoalPoints<L> {
    /// The first half of the way from a parent's space into its child's.
    #[inline(always)]
    pub(super) fn undo_translation_and_rotation(self, child: &LaneTransform<L>) -> Self {
        Self {
            target: child.rotation.inverse_rotate(self.target - child.translation),
            pole: child.rotation.inverse_rotate(self.pole - child.translation),
        }
    }

    /// The second half.
    #[inline(always)]
    pub(super) fn undo_scale(self, scale: V3<L>) -> Self {
        Self { target: self.target.over(scale), pole: self.pole.over(scale) }
    }
}

/// The local rotation to write: the fraction `weight` of the way from `input` to `solved`.
#[inline]
pub(super) fn weighted_rotation(input: Quat, solved: Quat, weight: f32) -> Quat {
    if weight >= 1.0 || input == solved {
        return solved;
    }
    let change = Q::from(input.conjugate() * solved);
    (input * Quat::from(change.partial(weight))).normalize()
}

/// As [`weighted_rotation`], in each lane. `solved` need not be normalised; the result is.
#[inline(always)]
pub(super) fn weighted_lane_rotation<L: Lane>(input: Q<L>, solved: Q<L>, weight: L) -> Q<L> {
    let is_partial = weight.below(1.0);
    let mut rotation = solved;
    if is_partial.any() {
        rotation =
            Q::select(is_partial, input * (input.inverse() * solved).partial(weight), solved);
    }
    // Adding 0 turns -0 into 0. A zero's sign depends on which steps the other lanes made
    // necessary, and a character must get the same bits whatever its neighbours are.
    rotation.normalize() + Q::splat(weight.token(), Quat::from_array([0.0; 4]))
}
