use std::f32::consts::{PI, TAU};

use super::hinge::{hinge_say, toward_hinge};
use super::segment::Bend;
use crate::wide::{Lane, Mask, Q, V3};

/// A pole's pull fades to nothing as the sine of its angle from the goal line falls below this.
pub(crate) const POLE_FADE: f32 = 0.05;
/// It fades too within the root of this distance, where its products would underflow.
pub(crate) const NEAREST_POLE: f32 = 1e-24;

/// The unit direction, at right angles to `line`, in which the joint between two segments points.
/// A nearly straight joint points the way that its hinge would bend it.
#[inline(always)]
pub fn front_of<L: Lane>(
    [upper, lower]: [V3<L>; 2],
    hinge: V3<L>,
    hinge_zone: L,
    line: V3<L>,
) -> V3<L> {
    let along = upper.normalize();
    let hinge = hinge.reject(along).normalize();
    let bend = Bend::between(along, lower.normalize(), hinge);
    let axis = toward_hinge(bend.axis, hinge, along, hinge_say(bend.sin, hinge_zone));
    line.cross(axis).normalize_or(hinge_zone.constant(1e-6), along.cross(axis))
}

/// The turn about the unit vector `line` that takes `front` toward the point `pole`, by `weight`.
/// One of `tolerance` radians or less is exactly the identity.
#[inline(always)]
pub fn swivel<L: Lane>(line: V3<L>, front: V3<L>, pole: V3<L>, weight: L, tolerance: L) -> Q<L> {
    let turn = loose_swivel(line, front, pole, weight);
    Q::select(turn.exceeds(tolerance), turn.normalize(), Q::identity(line.token()))
}

/// The same turn, loose, and about as long as `front` times `pole`.
#[inline(always)]
pub(crate) fn loose_swivel<L: Lane>(line: V3<L>, front: V3<L>, pole: V3<L>, weight: L) -> Q<L> {
    let (aside, far) = (pole.reject(line), pole.length_squared().at_least(NEAREST_POLE));
    let (y, x) = (front.dot(pole.cross(line)), front.dot(aside));
    let whole = Q::loose_about(line, y, x, (x * x + y * y).sqrt());
    let partly = weight.below(1.0) | aside.length_squared().lt(far * (POLE_FADE * POLE_FADE));
    if !partly.any() {
        return whole;
    }
    let sine = (aside.length_squared() / far).sqrt();
    let (angle, fade) = (y.atan2(x), (sine * (1.0 / POLE_FADE)).smoothstep());
    // A pole right behind is common, and rounding must not choose which way round to go.
    let angle = L::select(angle.below(0.01 - PI), angle + TAU, angle) * weight * fade;
    Q::select(partly, Q::from_axis_angle(line, angle), whole)
}
