//! Inverse kinematics.

mod goal;
mod outcome;

pub use goal::Goal;
pub use outcome::{Outcome, Status};

#[doc(hidden)]
pub mod kernel;
