//! Goals and outcomes for any number of lanes, and the way from model space into a bone.

use glam::{Quat, Vec3};

use super::{Goal, Outcome, Status};
use crate::wide::{Lane, Local, Mask, Q, V3};

/// A [`Goal`] in each lane. A pole or a rotation that is not given has a weight of 0.
#[derive(Clone, Copy)]
pub(crate) struct Goals<L: Lane> {
    pub(crate) position: V3<L>,
    pub(crate) pole: V3<L>,
    pub(crate) rotation: Q<L>,
    pub(crate) twist: L,
    pub(crate) weight: L,
    pub(crate) pole_weight: L,
    pub(crate) rotation_weight: L,
}

impl From<Goal> for Goals<f32> {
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

impl From<Goals<f32>> for Goal {
    /// For a rare path that takes a goal by reference. Made afresh there, the caller's own can stay
    /// in registers.
    #[inline(always)]
    fn from(goals: Goals<f32>) -> Self {
        let Goals { position, pole, rotation, twist, weight, pole_weight, rotation_weight } = goals;
        let (pole, rotation) = (Some(pole.into()), Some(rotation.into()));
        Self {
            position: position.into(),
            pole,
            rotation,
            twist,
            weight,
            pole_weight,
            rotation_weight,
        }
    }
}

impl<L: Lane> Goals<L> {
    /// The lanes that have some weight, and in which [`Goal::checked`] would find no fault.
    #[inline(always)]
    pub(crate) fn are_usable(&self) -> L::Mask {
        let numbers = self.twist.zero_if_finite()
            + (self.weight + self.pole_weight + self.rotation_weight).zero_if_finite();
        let furthest = (self.position.times(self.position) + self.pole.times(self.pole)).sum();
        (furthest + numbers).below(FARTHEST * FARTHEST)
            & self.weight.above(0.0)
            & self.rotation.is_usable()
    }
}

/// Squared distances stay finite below this.
pub(crate) const FARTHEST: f32 = 1e15;

/// An [`Outcome`] in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Report<L: Lane> {
    /// The other lanes are untouched, and the rest of this means nothing for them.
    pub(crate) solved: L::Mask,
    pub(crate) reached: L::Mask,
    /// Of those not reached, the ones that softness or a limit held. The rest are out of reach.
    pub(crate) held: L::Mask,
    pub(crate) miss: L,
}

impl<L: Lane> Report<L> {
    /// This report in the given lanes, and `other` in the rest. `other` says which were solved.
    #[inline(always)]
    pub(crate) fn or(self, other: Self, lanes: L::Mask) -> Self {
        Self {
            solved: other.solved,
            reached: lanes & self.reached | !lanes & other.reached,
            held: lanes & self.held | !lanes & other.held,
            miss: L::select(lanes, self.miss, other.miss),
        }
    }
}

impl Report<f32> {
    #[inline(always)]
    pub(crate) fn outcome(self, if_held: Status) -> Option<Outcome> {
        let missed = if self.held { if_held } else { Status::OutOfReach };
        let status = if self.reached { Status::Reached } else { missed };
        self.solved.then_some(Outcome::new(status, self.miss))
    }
}

/// A goal's two points, as they are seen from some bone. Undoing each local transform in turn is
/// exact under any scale, and needs no matrix.
#[derive(Clone, Copy)]
pub(crate) struct Seen<L: Lane> {
    pub(crate) target: V3<L>,
    pub(crate) pole: V3<L>,
}

impl<L: Lane> Seen<L> {
    /// From the parent's space into the bone's, but for its scale.
    #[inline(always)]
    pub(crate) fn placed(self, local: &Local<L>) -> Self {
        Self {
            target: local.rotation.undo(self.target - local.translation),
            pole: local.rotation.undo(self.pole - local.translation),
        }
    }

    #[inline(always)]
    pub(crate) fn scaled(self, scale: V3<L>) -> Self {
        Self { target: self.target.over(scale), pole: self.pole.over(scale) }
    }
}

/// A solved rotation, which may be loose, as it is to be written: at length 1, blended from `input`
/// by the goal's weight, and with no -0. Whether a zero has a sign can depend on which steps the
/// other lanes made necessary.
#[inline(always)]
pub(crate) fn finished<L: Lane>(input: Q<L>, solved: Q<L>, weight: L) -> Q<L> {
    let partly = weight.below(1.0);
    let mut rotation = solved;
    if partly.any() {
        rotation = Q::select(partly, input * (input.inverse() * solved).part(weight), solved);
    }
    rotation.normalize() + Q::splat(weight.token(), Quat::from_array([0.0; 4]))
}
