//! Runs a solver that is written for lanes on every character of a batch.

use glam::{Quat, Vec3};

use super::lanes::{Goals, Report};
use super::{Goal, Outcome, Status};
use crate::crowd::{Batch, MemberMut, Outcomes};
use crate::wide::{BoneRows, Job, Lane, LocalsMut, Part, Row, lanes_of};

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
#[derive(Default)]
pub(crate) struct GoalRows {
    position: [Row; 3],
    pole: [Row; 3],
    rotation: [Row; 4],
    /// The twist, the weight, the pole's weight and the rotation's.
    numbers: [Row; 4],
    given: u16,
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
        Row::set(&mut self.pole, lane, goal.pole.unwrap_or(Vec3::ZERO));
        Row::set(&mut self.rotation, lane, goal.rotation.unwrap_or(Quat::IDENTITY));
        Row::set(&mut self.numbers, lane, [twist, weight, pole_weight, rotation_weight]);
        self.given |= 1 << lane;
    }

    fn get(&self, lane: usize) -> Goal {
        let [twist, weight, pole_weight, rotation_weight] = Row::get(&self.numbers, lane);
        Goal {
            twist,
            weight,
            pole_weight,
            rotation_weight,
            ..Goal::at(Row::get(&self.position, lane))
        }
        .with_pole(Row::get(&self.pole, lane))
        .with_rotation(Row::get(&self.rotation, lane))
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
    let mut reports = Reports::default();
    if bones.len() >= solver.bone_count() {
        instructions.run(Solve { solver, bones, goals, count, reports: &mut reports });
    }
    let mut outcomes = Outcomes::new(count, |lane| reports.outcome(lane, S::HELD));
    for lane in lanes_of(goals.given & !reports.solved) {
        let mut pose = MemberMut::new(bones, lane);
        outcomes.set(lane, solver.solve_alone(&mut pose, goals.get(lane), lane));
    }
    outcomes
}

/// A [`Report`] for a whole batch, with a bit for each character.
#[derive(Default)]
struct Reports {
    miss: Row,
    solved: u16,
    reached: u16,
    held: u16,
}

impl Reports {
    #[inline(always)]
    fn outcome(&self, lane: usize, if_held: Status) -> Outcome {
        let [solved, reached, held] =
            [self.solved, self.reached, self.held].map(|bits| bits >> lane & 1 == 1);
        let report = Report { solved, reached, held, miss: self.miss.0[lane] };
        report.outcome(if_held).unwrap_or(Status::Skipped.into())
    }
}

struct Solve<'a, S> {
    solver: &'a S,
    bones: &'a mut [BoneRows],
    goals: &'a GoalRows,
    count: usize,
    reports: &'a mut Reports,
}

impl<S: LaneSolver> Job for Solve<'_, S> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let Self { solver, bones, goals, count, reports } = self;
        for part in Part::<L>::each(token, count) {
            let Some(report) =
                solver.solve_lanes(&mut part.of(&mut *bones), &goals.lanes(part), part)
            else {
                continue;
            };
            part.set_number(&mut reports.miss, report.miss);
            reports.solved |= part.bits(report.solved);
            reports.reached |= part.bits(report.reached);
            reports.held |= part.bits(report.held);
        }
    }
}
