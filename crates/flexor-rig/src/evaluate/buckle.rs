//! Shortening a spine or a tail that is nearly straight.
//!
//! A chain shortens by deepening the curve that it has. As that curve passes through straight, the
//! deepened one would snap from one side to the other. An S-shaped curve is on neither side, so the
//! chain goes through that on its way over.

use flexor::ik::kernel::{Segment, end_of};
use flexor::wide::{Lane, LaneMask, Q};

use super::kernel::{TOLERANCE, length_of};

/// A chain has a side of its own once a joint bends by this many radians.
const CLEAR_CURVE: f32 = 0.14;
/// The S-curve comes in over this much shortening, as a share of the chain's length.
const SHORTENING: f32 = 4e-3;

/// Adds a slight S-curve for the solve to deepen, if the end must come in to `distance`. `weight` is
/// from 0 to 1.
#[inline(always)]
pub(super) fn start_s_curve<L: Lane>(segments: &mut [Segment<L>], distance: L, weight: L) {
    let joint_count = segments.len() - 1;
    let shortening = (end_of(segments).length() - distance - TOLERANCE) * length_of(segments).recip();
    if joint_count < 2 || !shortening.above(0.0).any() {
        return;
    }
    let mut sharpest = distance.constant(0.0);
    for pair in segments.windows(2) {
        sharpest = sharpest.max((pair[1].vector.normalize() - pair[0].vector.normalize()).length());
    }
    let angle = (-sharpest + CLEAR_CURVE).at_least(0.0) * (shortening * (1.0 / SHORTENING)).smoothstep() * weight;

    // The joints bend about their hinges by shares that run evenly from 1 down to -1.
    let mut inherited = Q::identity(distance.token());
    for joint in 0..joint_count {
        let share = 1.0 - 2.0 * joint as f32 / (joint_count - 1) as f32;
        inherited = Q::from_axis_angle(segments[joint].hinge, angle * share) * inherited;
        segments[joint + 1].rotate_by(inherited);
    }
}
