//! Inverse kinematics.

mod aim;
mod batch;
mod body;
mod chain;
mod goal;
mod ground;
mod humanoid;
mod iterative;
mod lanes;
mod limb;
mod limits;
mod mount;
mod outcome;

pub use aim::{Aim, AimAxes};
pub use body::{Body, BodyBuilder, BodyScratch, Effector};
pub use chain::{Ccd, Chain, DampedChain, Fabrik};
pub use goal::Goal;
pub use ground::{Grounding, GroundingFrame, GroundingSettings, GroundingState, Hit, Leg, Probe};
pub use humanoid::HumanoidLimits;
pub use iterative::{Method, Restarts};
pub(crate) use lanes::Report;
pub use limb::{Fold, FoldShape, TwoBone};
pub use limits::{BoundLimits, Limits};
pub use outcome::{Outcome, Status};

#[doc(hidden)]
pub mod kernel;
