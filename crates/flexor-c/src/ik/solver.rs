use flexor::ik;

use super::goal::{Goal, Outcome, report};
use crate::boundary::{New, Report, Result, Write};
use crate::pose::Pose;
use crate::skeleton::Skeleton;

handle! {
    /// Brings bones to one goal: a two-bone limb, a folding leg, an aim or a chain. It never
    /// changes and remembers nothing, so one serves any number of characters.
    constant struct Solver as "solver" {
        pub(crate) skeleton: Skeleton,
        pub(crate) inner: AnySolver,
    }
}

#[derive(Clone)]
pub(crate) enum AnySolver {
    TwoBone(ik::TwoBone),
    Fold(ik::Fold),
    Aim(ik::Aim),
    Ccd(ik::Ccd),
    Fabrik(ik::Fabrik),
    Damped(ik::DampedChain),
}

impl AnySolver {
    pub(crate) fn hand_over(self, skeleton: &Skeleton, to: New<Solver>) -> Result {
        to.set(Solver { skeleton: skeleton.clone(), inner: self })
    }

    pub(crate) fn fold(&self) -> Result<&ik::Fold> {
        match self {
            Self::Fold(fold) => Ok(fold),
            _ => refuse!(Mismatch, "solver is not a folding leg, so it takes no shape"),
        }
    }
}

growable! {
    /// Changes to a folding leg's shape that leave its foot where it is.
    struct FoldShape as "fold_shape" {
        /// Shifts the fold toward the knee (up to 1) or the hock (down to -1).
        pitch: f32 = 0.0,
        /// Turns the lower segments about the line from the knee to the foot.
        bow: f32 = 0.0,
        /// Turns the upper segments about the line from the hip to the hock.
        twist: f32 = 0.0,
    }
}

export!(
    /// Brings the solver's end to the goal, or as near as it can get. `outcome` may be NULL.
    fn flexor_solver_solve(
        solver: &Solver,
        pose: Write<Pose>,
        goal: Goal,
        outcome: Option<Report<Outcome>>,
    ) -> Result {
        let pose = pose.of(&solver.skeleton)?;
        let goal = goal.into();
        let solved = match &solver.inner {
            AnySolver::TwoBone(solver) => solver.solve(pose, goal),
            AnySolver::Fold(solver) => solver.solve(pose, goal),
            AnySolver::Aim(solver) => solver.solve(pose, goal),
            AnySolver::Ccd(solver) => solver.solve(pose, goal),
            AnySolver::Fabrik(solver) => solver.solve(pose, goal),
            AnySolver::Damped(solver) => solver.solve(pose, goal),
        };
        report(solved, outcome)
    }

    /// Solves a folding leg, then changes its shape. `outcome` may be NULL.
    fn flexor_solver_solve_shaped(
        solver: &Solver,
        pose: Write<Pose>,
        goal: Goal,
        shape: FoldShape,
        outcome: Option<Report<Outcome>>,
    ) -> Result {
        let FoldShape { pitch, bow, twist, .. } = shape;
        if pitch.abs() > 1.0 {
            refuse!(OutOfRange, "shape.pitch is {pitch}, but must be from -1 to 1");
        }
        let shape = ik::FoldShape::default().with_pitch(pitch).with_bow(bow).with_twist(twist);
        let pose = pose.of(&solver.skeleton)?;
        report(solver.inner.fold()?.solve_shaped(pose, goal.into(), shape), outcome)
    }
);
