use flexor::ik::{self, Status};

use crate::boundary::{Bool, Quat, Report, Result, Vec3, Weight};

growable! {
    /// What one solve is asked for, in model space.
    struct Goal as "goal" {
        /// Where the end is to be, or what an aim is to point at.
        position: Vec3 = Vec3::ZERO,
        /// Blends from the input pose (0) to the solved pose (1, the default).
        weight: Weight = Weight(1.0),
        /// Whether the end bone is given `rotation`. An aim ignores it.
        has_rotation: Bool = Bool::FALSE,
        /// The end bone's rotation.
        rotation: Quat = Quat::IDENTITY,
        /// How far the end bone turns toward it, from 0 to 1 (the default).
        rotation_weight: Weight = Weight(1.0),
        /// Whether `pole` is used.
        has_pole: Bool = Bool::FALSE,
        /// A point that the middle joint, or an aim's up axis, turns toward.
        pole: Vec3 = Vec3::ZERO,
        /// How far it turns toward it, from 0 to 1 (the default).
        pole_weight: Weight = Weight(1.0),
        /// A right-handed turn about the line to the goal, applied after the pole.
        twist: f32 = 0.0,
    }
}

impl From<Goal> for ik::Goal {
    fn from(given: Goal) -> Self {
        let mut goal = Self::at(given.position)
            .with_weight(given.weight.0)
            .with_rotation_weight(given.rotation_weight.0)
            .with_pole_weight(given.pole_weight.0)
            .with_twist(given.twist);
        if given.has_rotation.get() {
            goal = goal.with_rotation(given.rotation.unit());
        }
        if given.has_pole.get() { goal.with_pole(given.pole) } else { goal }
    }
}

enumeration! {
    /// Whether a goal was reached, and if not, why. None of these is an error.
    enum Reach as "REACH" {
        /// The weight is 0, or there was nothing to solve for. The pose is untouched.
        SKIPPED = 0,
        /// The end is on the goal.
        REACHED = 1,
        /// The goal is too far or too near. The end is as close as it can get.
        OUT_OF_REACH = 2,
        /// Softness holds the end short of a goal that is near full reach.
        SOFTENED = 3,
        /// A limit holds a bone back.
        LIMITED = 4,
        /// An iterative solver used all its passes first.
        OUT_OF_PASSES = 5,
    }
}

growable! {
    /// What a solve did at full weight, before the blend with the input pose.
    struct Outcome as "outcome" {
        /// Whether the goal was reached.
        reach: Reach = Reach::SKIPPED,
        /// How far off the end is: a distance in model space, or radians for an aim.
        miss: f32 = 0.0,
        /// How many passes an iterative solver took.
        passes: u32 = 0,
    }
}

/// Hands an outcome to C. One that says that the solve was refused becomes an error.
pub(crate) fn report(outcome: ik::Outcome, to: Option<Report<Outcome>>) -> Result {
    let reach = match outcome.status {
        Status::Skipped => Reach::SKIPPED,
        Status::Reached => Reach::REACHED,
        Status::OutOfReach => Reach::OUT_OF_REACH,
        Status::Softened => Reach::SOFTENED,
        Status::Limited => Reach::LIMITED,
        Status::OutOfPasses => Reach::OUT_OF_PASSES,
        Status::InvalidGoal => refuse!(OutOfRange, "a goal or its pole is too far away to use"),
        Status::InvalidPose => {
            refuse!(Invalid, "a bone that the solver needs is not finite, or has no size")
        }
        other => refuse!(Internal, "the solver's outcome has no name in C: {other}"),
    };
    let ik::Outcome { miss, passes, .. } = outcome;
    to.map_or(Ok(()), |to| to.set(Outcome { reach, miss, passes, ..Outcome::default() }))
}
