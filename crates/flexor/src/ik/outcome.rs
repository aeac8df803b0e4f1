//! What a solve reports: for one character, and for a character in each SIMD lane.

use crate::wide::Lane;

/// What a solve did. It describes the solve at full weight, before the blend with the input pose.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether the goal was reached, and if not, why.
    pub status: Status,
    /// How far off the end is: a distance in model space, or radians for an aim. It is 0 where
    /// nothing was solved.
    pub miss: f32,
    /// How many passes an iterative solver took. The others give 0.
    pub passes: u32,
    /// The goal's rotation was not of length 1, and was used normalised.
    pub rotation_normalized: bool,
}

impl Outcome {
    #[inline]
    pub(crate) fn new(status: Status, miss: f32) -> Self {
        Self { status, miss, passes: 0, rotation_normalized: false }
    }

    /// Whether the goal was reached.
    #[inline]
    pub fn reached(&self) -> bool {
        self.status == Status::Reached
    }
}

impl From<Status> for Outcome {
    #[inline]
    fn from(status: Status) -> Self {
        Self::new(status, 0.0)
    }
}

/// Whether a goal was reached, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The end is on the goal.
    Reached,
    /// The goal is too far or too near. The end is as close as it can get.
    OutOfReach,
    /// Softness holds the end short of a goal that is near full reach.
    Softened,
    /// A limit holds a bone back, or a limited chain or body has stopped short so as not to snap.
    Limited,
    /// An iterative solver used all its passes first.
    OutOfPasses,
    /// The weight is 0, or there is nothing to solve for. The pose is untouched.
    Skipped,
    /// A number in the goal is not finite, or its rotation has length 0. The pose is untouched.
    InvalidGoal,
    /// The pose has too few bones, or one that the solver needs is not finite or has no size. The
    /// pose is untouched.
    InvalidPose,
}

impl std::fmt::Display for Status {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Reached => "reached",
            Self::OutOfReach => "out of reach",
            Self::Softened => "held short by softness",
            Self::Limited => "held by a limit",
            Self::OutOfPasses => "out of passes",
            Self::Skipped => "skipped",
            Self::InvalidGoal => "the goal cannot be used",
            Self::InvalidPose => "the pose cannot be used",
        })
    }
}

/// An [`Outcome`] in each lane.
#[derive(Clone, Copy)]
pub(crate) struct LaneOutcome<L: Lane> {
    /// The other lanes are untouched, and the fields below mean nothing for them.
    pub(crate) solved: L::Mask,
    pub(crate) reached: L::Mask,
    /// Of those not reached, the ones that softness or a limit held. The rest are out of reach.
    pub(crate) held: L::Mask,
    pub(crate) miss: L,
}

impl LaneOutcome<f32> {
    /// The outcome, unless the lane was not solved. `if_held` is the status of a goal that was
    /// held.
    #[inline(always)]
    pub(crate) fn outcome(self, if_held: Status) -> Option<Outcome> {
        let missed = if self.held { if_held } else { Status::OutOfReach };
        let status = if self.reached { Status::Reached } else { missed };
        self.solved.then_some(Outcome::new(status, self.miss))
    }
}
