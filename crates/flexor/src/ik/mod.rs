//! Inverse kinematics.

mod aim;
mod goal;
mod ground;
mod limb;
mod limits;
mod mount;
mod outcome;

pub use aim::{Aim, AimAxes};
pub use goal::Goal;
pub use ground::{Grounding, GroundingFrame, GroundingSettings, GroundingState, Hit, Leg, Probe};
pub use limb::{Fold, FoldShape, TwoBone};
pub use limits::{BoundLimits, Limits};
pub use outcome::{Outcome, Status};

#[doc(hidden)]
pub mod kernel;
