//! Shortening a spine or a tail that is nearly straight.
//!
//! A chain shortens by deepening the curve that it has. As that curve passes through straight, the
//! deepened one would snap from one side to the other. An S-shaped curve is on neither side, so the
//! chain goes through that on its way over. Two segments cannot make an S, so they go through straight,
//! and for that moment overshoot their target, unless it is a pin.

use flexor::ik::kernel::{Segment, end_of};
use flexor::wide::{Lane, LaneMask, Q, V3};

/// A chain has a side of its own once a joint bends by this many radians.
const CLEAR_CURVE: f32 = 0.14;
/// One whose rest pose bends by fewer radians than this is straight.
const STRAIGHT_AT_REST: f32 = 0.02;
/// The S-curve comes in over this much shortening, as a share of the chain's length.
const SHORTENING: f32 = 4e-3;

/// Readies a nearly straight chain for a solve that shortens it, and returns the target to solve to.
/// `weight` and `pin_weight` are from 0 to 1. `length` is the chain's own.
#[inline(always)]
pub(super) fn pass_through_straight<L: Lane>(
    segments: &mut [Segment<L>],
    target: V3<L>,
    weight: L,
    pin_weight: L,
    tolerance: L,
    length: L,
) -> V3<L> {
    let joint_count = segments.len() - 1;
    let distance = target.length();
    let excess = (end_of(segments).length() - distance - tolerance).at_least(0.0) * weight;
    if joint_count == 0 || !excess.above(0.0).any() {
        return target;
    }
    let mut sharpest = distance.constant(0.0);
    for pair in segments.windows(2) {
        sharpest = sharpest.max((pair[1].vector.normalize() - pair[0].vector.normalize()).length());
    }
    if joint_count == 1 {
        // A chain that rests straight has no side to leave, and must still be able to shorten.
        let clear = (segments[0].rest_bend.abs() * 2.0).at_most(CLEAR_CURVE);
        let straightness = (sharpest / clear.at_least(f32::MIN_POSITIVE)).smoothstep().one_minus();
        let overshoot =
            L::select(clear.above(STRAIGHT_AT_REST), excess * straightness, excess.constant(0.0));
        return target + target.normalize() * (overshoot * pin_weight.one_minus());
    }
    let shortening = (excess / (length * SHORTENING)).smoothstep();
    let angle = (-sharpest + CLEAR_CURVE).at_least(0.0) * shortening;

    // The joints bend about their hinges by shares that run evenly from 1 down to -1.
    let mut inherited = Q::identity(distance.token());
    for joint in 0..joint_count {
        let share = 1.0 - 2.0 * joint as f32 / (joint_count - 1) as f32;
        inherited = Q::from_axis_angle(segments[joint].hinge, angle * share) * inherited;
        segments[joint + 1].rotate_by(inherited);
    }
    target
}
