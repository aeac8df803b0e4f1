//! The solvers' `solve_batch` calls, which solve one character of a [`Batch`] in each SIMD lane.
//!
//! A solver's `solve_lanes` is the same code that solves one character. Here it is given a batch's
//! rows, and the few characters that it leaves untouched are then solved one by one.

mod goals;
mod ground;
mod outcomes;

use goals::GoalRows;
pub use outcomes::Outcomes;

use super::goal::LaneGoal;
use super::outcome::LaneOutcome;
use super::{Aim, Fold, FoldShape, Goal, LimbSolver, LookAt, Outcome, Status, TwoBone};
use crate::batch::{Batch, MemberMut};
use crate::wide::{Job, Lane, LanePoseMut, LaneRow, PoseRows, RowPart, lanes_of};

/// A solver that can take a batch.
trait BatchSolver {
    /// The status of a goal that is in reach, but that the solver holds the end back from.
    const IF_HELD: Status;

    /// How many bones a pose must have.
    fn bone_count(&self) -> usize;

    /// Solves the characters in `part`. `None` leaves them all. Mark it `#[inline(always)]`.
    fn solve_part<L: Lane>(
        &self,
        poses: &mut impl LanePoseMut<L>,
        goals: &LaneGoal<L>,
        part: RowPart<L>,
    ) -> Option<LaneOutcome<L>>;

    /// Solves a character that [`solve_part`](Self::solve_part) left.
    fn solve_member(&self, pose: &mut MemberMut<'_>, goal: Goal, lane: usize) -> Outcome;
}

fn solve<S: BatchSolver>(solver: &S, batch: &mut Batch, goals: &GoalRows) -> Outcomes {
    let count = batch.len();
    let instructions = batch.instructions();
    let poses = batch.rows_mut();
    let mut outcomes = Outcomes::new(count, S::IF_HELD);
    if poses.bone_count() >= solver.bone_count() {
        instructions.run(SolveBatchJob { solver, poses, goals, count, outcomes: &mut outcomes });
    }
    for lane in lanes_of(goals.given() & !outcomes.reported()) {
        let mut pose = MemberMut::new(poses, lane);
        outcomes.set(lane, solver.solve_member(&mut pose, goals.get(lane), lane));
    }
    outcomes
}

struct SolveBatchJob<'a, S> {
    solver: &'a S,
    poses: &'a mut PoseRows,
    goals: &'a GoalRows,
    count: usize,
    outcomes: &'a mut Outcomes,
}

impl<S: BatchSolver> Job for SolveBatchJob<'_, S> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let Self { solver, poses, goals, count, outcomes } = self;
        for part in RowPart::<L>::each(token, count) {
            let solved = solver.solve_part(&mut poses.part_mut(part), &goals.lanes(part), part);
            if let Some(solved) = solved {
                outcomes.report(part, solved);
            }
        }
    }
}

// Each public call below is generic over its iterator, and only gathers the goals into rows. Its
// `solve_rows` is not generic, so the lanes are compiled once, in this crate.

impl TwoBone {
    /// [`solve`](Self::solve) for each character of a batch.
    #[inline]
    pub fn solve_batch(
        &self,
        batch: &mut Batch,
        goals: impl IntoIterator<Item = Goal>,
    ) -> Outcomes {
        let mut rows = GoalRows::default();
        rows.fill(batch, goals);
        self.solve_rows(batch, &rows)
    }

    #[inline(never)]
    fn solve_rows(&self, batch: &mut Batch, goals: &GoalRows) -> Outcomes {
        solve(self, batch, goals)
    }
}

impl BatchSolver for TwoBone {
    const IF_HELD: Status = Status::Softened;

    fn bone_count(&self) -> usize {
        self.skeleton().bone_count()
    }

    #[inline(always)]
    fn solve_part<L: Lane>(
        &self,
        poses: &mut impl LanePoseMut<L>,
        goals: &LaneGoal<L>,
        _: RowPart<L>,
    ) -> Option<LaneOutcome<L>> {
        Some(self.solve_lanes(poses, goals))
    }

    fn solve_member(&self, pose: &mut MemberMut<'_>, goal: Goal, _: usize) -> Outcome {
        self.solve_general(pose, goal)
    }
}

impl Fold {
    /// [`solve`](Self::solve) for each character of a batch.
    #[inline]
    pub fn solve_batch(
        &self,
        batch: &mut Batch,
        goals: impl IntoIterator<Item = Goal>,
    ) -> Outcomes {
        self.solve_batch_shaped(batch, goals.into_iter().map(|goal| (goal, FoldShape::default())))
    }

    /// [`solve_shaped`](Self::solve_shaped) for each character of a batch.
    #[inline]
    pub fn solve_batch_shaped(
        &self,
        batch: &mut Batch,
        goals: impl IntoIterator<Item = (Goal, FoldShape)>,
    ) -> Outcomes {
        let mut rows = GoalRows::default();
        let mut shapes = FoldShapeRows::default();
        for (lane, (goal, shape)) in (0..batch.len()).zip(goals) {
            rows.set(lane, goal);
            LaneRow::set(&mut shapes, lane, [shape.pitch, shape.bow, shape.twist]);
        }
        self.solve_rows(batch, &rows, &shapes)
    }

    #[inline(never)]
    fn solve_rows(&self, batch: &mut Batch, goals: &GoalRows, shapes: &FoldShapeRows) -> Outcomes {
        solve(&FoldWithShapes { fold: self, shapes }, batch, goals)
    }
}

/// Each character's pitch, bow and twist.
type FoldShapeRows = [LaneRow; 3];

struct FoldWithShapes<'a> {
    fold: &'a Fold,
    shapes: &'a FoldShapeRows,
}

impl BatchSolver for FoldWithShapes<'_> {
    const IF_HELD: Status = Status::Softened;

    fn bone_count(&self) -> usize {
        self.fold.skeleton().bone_count()
    }

    #[inline(always)]
    fn solve_part<L: Lane>(
        &self,
        poses: &mut impl LanePoseMut<L>,
        goals: &LaneGoal<L>,
        part: RowPart<L>,
    ) -> Option<LaneOutcome<L>> {
        let [pitch, bow, twist] = part.vector(self.shapes).to_array();
        self.fold.solve_lanes(poses, goals, pitch, bow, twist)
    }

    fn solve_member(&self, pose: &mut MemberMut<'_>, goal: Goal, lane: usize) -> Outcome {
        let [pitch, bow, twist] = LaneRow::get(self.shapes, lane);
        self.fold.solve_general(pose, goal, FoldShape { pitch, bow, twist })
    }
}

impl Aim {
    /// [`solve`](Self::solve) for each character of a batch.
    #[inline]
    pub fn solve_batch(
        &self,
        batch: &mut Batch,
        goals: impl IntoIterator<Item = Goal>,
    ) -> Outcomes {
        let mut rows = GoalRows::default();
        rows.fill(batch, goals);
        self.solve_rows(batch, &rows)
    }

    #[inline(never)]
    fn solve_rows(&self, batch: &mut Batch, goals: &GoalRows) -> Outcomes {
        solve(self, batch, goals)
    }
}

impl BatchSolver for Aim {
    const IF_HELD: Status = Status::Limited;

    fn bone_count(&self) -> usize {
        self.skeleton().bone_count()
    }

    #[inline(always)]
    fn solve_part<L: Lane>(
        &self,
        poses: &mut impl LanePoseMut<L>,
        goals: &LaneGoal<L>,
        _: RowPart<L>,
    ) -> Option<LaneOutcome<L>> {
        Some(self.solve_lanes(poses, goals))
    }

    fn solve_member(&self, _: &mut MemberMut<'_>, goal: Goal, _: usize) -> Outcome {
        Self::why_unsolved(goal)
    }
}

impl LimbSolver {
    /// [`solve`](Self::solve) for each character of a batch. With an [`AnyLimb`](super::AnyLimb)
    /// they are solved one by one.
    pub fn solve_batch(
        &self,
        batch: &mut Batch,
        goals: impl IntoIterator<Item = Goal>,
    ) -> Outcomes {
        match self {
            Self::TwoBone(solver) => solver.solve_batch(batch, goals),
            Self::Fold(solver) => solver.solve_batch(batch, goals),
            Self::Any(solver) => one_by_one(batch, goals, |pose, goal| solver.solve(pose, goal)),
        }
    }
}

impl LookAt {
    /// [`solve`](Self::solve) for each character of a batch, one by one.
    pub fn solve_batch(
        &self,
        batch: &mut Batch,
        goals: impl IntoIterator<Item = Goal>,
    ) -> Outcomes {
        one_by_one(batch, goals, |pose, goal| self.solve(pose, goal))
    }
}

/// Solves each character that has an input, without lanes.
fn one_by_one<T>(
    batch: &mut Batch,
    inputs: impl IntoIterator<Item = T>,
    solve: impl Fn(&mut MemberMut<'_>, T) -> Outcome,
) -> Outcomes {
    let mut outcomes = Outcomes::new(batch.len(), Status::Softened);
    for (lane, input) in (0..batch.len()).zip(inputs) {
        outcomes.set(lane, solve(&mut MemberMut::new(batch.rows_mut(), lane), input));
    }
    outcomes
}
