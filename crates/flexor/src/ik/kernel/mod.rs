//! The mathematics of limbs, generic over lanes. The solvers and the rig both build on it.
//!
//! Internal: this is public so that Flexor's own crates can share it, and may change in any
//! release.
//!
//! Every vector and rotation is in *limb space*: one space of the caller's choice, with the limb's
//! first joint at the origin. A *hinge* is a unit axis, fixed to the segment above its joint; a
//! right-handed rotation about it bends the joint. A joint's *bend* is 0 when it is straight.
//!
//! A solve is [`soften`], then [`two_bone()`] or [`fold()`], then [`swivel`], then
//! [`stretch_factor`]. `docs/limb-mathematics.md` gives the reasons for the formulas.

mod bend_plane;
mod fold;
mod reach;
mod segment;
mod two_bone;

pub use bend_plane::{HINGE_ZONE, bend_direction_of, swivel};
pub(crate) use bend_plane::{MIN_POLE_DISTANCE_SQUARED, POLE_FADE, unnormalized_swivel};
pub use fold::{Folding, bow, fold, pitch, spread, twist};
pub use reach::{soften, stretch_factor, unsoften};
pub use segment::{Segment, end_of, rotate_all};
pub(crate) use two_bone::unnormalized_two_bone;
pub use two_bone::{TwoBoneRotations, two_bone};
