//! The mathematics of limbs, generic over lanes. The solvers and the rig both build on it.
//!
//! Internal: this is public so that Flexor's own crates can share it, and may change in any release.
//!
//! Every vector is in one space of the caller's choice, with the first joint at the origin. A hinge
//! is a unit axis fixed to the segment before its joint; a positive turn about it bends the joint.

mod fold;
mod hinge;
mod segment;
mod soft;
mod swivel;
mod two_bone;

pub use fold::{Folding, bow, fold, pitch, spread, twist};
pub use hinge::HINGE_ZONE;
pub use segment::{Segment, end_of, turn_all};
pub use soft::{soften, stretch_factor, unsoften};
pub(crate) use swivel::{NEAREST_POLE, POLE_FADE, loose_swivel};
pub use swivel::{front_of, swivel};
pub(crate) use two_bone::loose_two_bone;
pub use two_bone::{TwoBoneTurns, two_bone};
