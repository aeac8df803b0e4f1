//! A goal for each character of a batch, stored so that a SIMD register loads several at once.

use glam::Quat;

use crate::batch::Batch;
use crate::ik::Goal;
use crate::ik::goal::LaneGoal;
use crate::wide::{Lane, LaneRow, RowPart};

/// A [`Goal`] for each character of a batch. Those that are given none have no weight.
pub(super) struct GoalRows {
    position: [LaneRow; 3],
    pole: [LaneRow; 3],
    rotation: [LaneRow; 4],
    /// The twist, the weight, the pole's weight and the rotation's.
    numbers: [LaneRow; 4],
    given: u16,
}

impl Default for GoalRows {
    #[inline(always)]
    fn default() -> Self {
        let zero = LaneRow::default();
        Self {
            position: [zero; 3],
            pole: [zero; 3],
            rotation: Quat::IDENTITY.to_array().map(LaneRow::splat),
            numbers: [zero; 4],
            given: 0,
        }
    }
}

impl GoalRows {
    /// Takes one goal for each character of the batch, or as many as there are.
    #[inline(always)]
    pub(super) fn fill(&mut self, batch: &Batch, goals: impl IntoIterator<Item = Goal>) {
        (0..batch.len()).zip(goals).for_each(|(lane, goal)| self.set(lane, goal));
    }

    #[inline(always)]
    pub(super) fn set(&mut self, lane: usize, goal: Goal) {
        let LaneGoal { twist, weight, pole_weight, rotation_weight, .. } = goal.into();
        LaneRow::set(&mut self.position, lane, goal.position);
        if let Some(pole) = goal.pole {
            LaneRow::set(&mut self.pole, lane, pole);
        }
        if let Some(rotation) = goal.rotation {
            LaneRow::set(&mut self.rotation, lane, rotation);
        }
        LaneRow::set(&mut self.numbers, lane, [twist, weight, pole_weight, rotation_weight]);
        self.given |= 1 << lane;
    }

    /// A bit for each character that has been given a goal.
    #[inline(always)]
    pub(super) fn given(&self) -> u16 {
        self.given
    }

    /// One character's goal.
    pub(super) fn get(&self, lane: usize) -> Goal {
        self.lanes(RowPart::one_lane(lane)).to_goal()
    }

    /// The goals of as many characters as a register holds.
    #[inline(always)]
    pub(super) fn lanes<L: Lane>(&self, part: RowPart<L>) -> LaneGoal<L> {
        let [twist, weight, pole_weight, rotation_weight] = &self.numbers;
        LaneGoal {
            position: part.vector(&self.position),
            pole: part.vector(&self.pole),
            rotation: part.rotation(&self.rotation),
            twist: part.number(twist),
            weight: part.number(weight),
            pole_weight: part.number(pole_weight),
            rotation_weight: part.number(rotation_weight),
        }
    }
}
