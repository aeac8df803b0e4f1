//! Inverse kinematics: solvers that rotate bones to bring an end to a [`Goal`].
//!
//! | solver | for |
//! | --- | --- |
//! | [`LimbSolver`], [`LookAt`] | any limb, and the head, of an [anatomy](crate::anatomy) |
//! | [`TwoBone`] | an arm or a leg |
//! | [`Fold`] | a leg of three or more segments |
//! | [`AnyLimb`] | a limb with no end bone, of one bone, or whose joints hang apart |
//! | [`Aim`] | pointing a head, an eye or a gun |
//! | [`Fabrik`], [`DampedChain`], [`Ccd`] | a [`Chain`] of any length, with [`Limits`] |
//! | [`Body`] | several goals that share bones |
//! | [`Grounding`] | feet on stairs and slopes |
//!
//! Each is built once against a skeleton, which is where errors arise. Its `solve` then takes a
//! goal in model space, writes local transforms, and returns an [`Outcome`].

mod aim;
#[cfg(feature = "crowd")]
mod batch;
mod body;
mod chain;
mod goal;
mod ground;
mod iterative;
#[doc(hidden)]
pub mod kernel;
mod limb;
mod limits;
mod look;
mod outcome;
mod riders;
mod space;

pub use aim::{Aim, AimAxes};
#[cfg(feature = "crowd")]
#[doc(hidden)]
pub use batch::Outcomes;
pub use body::{Body, BodyBuilder, BodyScratch, Effector};
pub use chain::{Ccd, Chain, DampedChain, Fabrik};
pub use goal::Goal;
pub use ground::{Grounding, GroundingFrame, GroundingSettings, GroundingState, Hit, Leg, Probe};
pub use iterative::{Method, Restarts};
pub use limb::{AnyLimb, Fold, FoldShape, LimbSolver, TwoBone};
pub use limits::{BoundLimits, HumanoidLimits, Limits};
pub use look::LookAt;
pub use outcome::{Outcome, Status};
pub(crate) use riders::{RigidMotion, body_hierarchy};
