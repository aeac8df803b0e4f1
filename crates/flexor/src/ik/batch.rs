//! Runs a solver that is written for lanes on every character of a batch.

use glam::Quat;

use super::lanes::{Goals, Report};
use super::{Goal, Outcome, Status};
use crate::crowd::{Batch, MemberMut, Outcomes};
use crate::wide::{Job, Lane, LocalsMut, Part, PoseRows, Row, lanes_of};

pub(crate) trait LaneSolver {
    /// What it means when a goal is held, and not out of reach.
    const HELD: Status;

    fn bone_count(&self) -> usize;

    /// `None` leaves every lane. Mark it `#[inline(always)]`.
    fn solve_lanes<L: Lane>(
        &self,
        poses: &mut impl LocalsMut<L>,
        goals: &Goals<L>,
        part: Part<L>,
    ) -> Option<Report<L>>;

    /// For a character that [`solve_lanes`](Self::solve_lanes) left.
    fn solve_alone(&self, pose: &mut MemberMut<'_>, goal: Goal, lane: usize) -> Outcome;
}

/// A [`Goal`] for each character of a batch. Those that are given none have no weight.
pub(crate) struct GoalRows {
    position: [Row; 3],
    pole: [Row; 3],
    rotation: [Row; 4],
    /// The twist, the weight, the pole's weight and the rotation's.
    numbers: [Row; 4],
    given: u16,
}

impl Default for GoalRows {
    #[inline(always)]
    fn default() -> Self {
        let (nothing, rotation) = (Row::default(), Quat::IDENTITY.to_array().map(Row::splat));
        Self {
            position: [nothing; 3],
            pole: [nothing; 3],
            rotation,
            numbers: [nothing; 4],
            given: 0,
        }
    }
}

impl GoalRows {
    #[inline(always)]
    pub(crate) fn fill(&mut self, batch: &Batch, goals: impl IntoIterator<Item = Goal>) {
        (0..batch.len()).zip(goals).for_each(|(lane, goal)| self.set(lane, goal));
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, goal: Goal) {
        let Goals { twist, weight, pole_weight, rotation_weight, .. } = goal.into();
        Row::set(&mut self.position, lane, goal.position);
        if let Some(pole) = goal.pole {
            Row::set(&mut self.pole, lane, pole);
        }
        if let Some(rotation) = goal.rotation {
            Row::set(&mut self.rotation, lane, rotation);
        }
        Row::set(&mut self.numbers, lane, [twist, weight, pole_weight, rotation_weight]);
        self.given |= 1 << lane;
    }

    fn get(&self, lane: usize) -> Goal {
        self.lanes(Part::alone(lane)).into()
    }

    #[inline(always)]
    fn lanes<L: Lane>(&self, part: Part<L>) -> Goals<L> {
        let [twist, weight, pole_weight, rotation_weight] = part.rotation(&self.numbers).to_array();
        let (position, pole) = (part.vector(&self.position), part.vector(&self.pole));
        let rotation = part.rotation(&self.rotation);
        Goals { position, pole, rotation, twist, weight, pole_weight, rotation_weight }
    }
}

pub(crate) fn solve<S: LaneSolver>(solver: &S, batch: &mut Batch, goals: &GoalRows) -> Outcomes {
    let (count, instructions, bones) = (batch.len(), batch.instructions(), batch.rows_mut());
    let mut outcomes = Outcomes::new(count, S::HELD);
    if bones.bone_count() >= solver.bone_count() {
        instructions.run(Solve { solver, bones, goals, count, outcomes: &mut outcomes });
    }
    for lane in lanes_of(goals.given & !outcomes.reported()) {
        let mut pose = MemberMut::new(bones, lane);
        outcomes.set(lane, solver.solve_alone(&mut pose, goals.get(lane), lane));
    }
    outcomes
}

struct Solve<'a, S> {
    solver: &'a S,
    bones: &'a mut PoseRows,
    goals: &'a GoalRows,
    count: usize,
    outcomes: &'a mut Outcomes,
}

impl<S: LaneSolver> Job for Solve<'_, S> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let Self { solver, bones, goals, count, outcomes } = self;
        for part in Part::<L>::each(token, count) {
            if let Some(report) =
                solver.solve_lanes(&mut bones.part_mut(part), &goals.lanes(part), part)
            {
                outcomes.report(part, report);
            }
        }
    }
}
