//! Inverse kinematics.

mod goal;
mod limits;
mod outcome;

pub use goal::Goal;
pub use limits::{BoundLimits, Limits};
pub use outcome::{Outcome, Status};

#[doc(hidden)]
pub mod kernel;
