//! The plane in which a limb bends, and the swivel that rotates that plane toward a pole.
//!
//! A clearly bent joint defines its own plane. A nearly straight one does not, so there the hinge
//! takes over.

use std::f32::consts::{PI, TAU};

use crate::wide::{Lane, LaneMask, Q, V3};

/// The usual `hinge_zone`, below which the hinge alone decides the plane: `sin(5 degrees / 2)`.
pub const HINGE_ZONE: f32 = 0.043_619;

/// The hinge's weight fades out over a further 10 degrees of bend: `sin(10 degrees / 2)`.
pub(super) const HINGE_FADE: f32 = 0.087_156;

/// A pole's pull fades to nothing as the sine of its angle from the goal line falls below this.
pub(crate) const POLE_FADE: f32 = 0.05;

/// The pull also fades for a pole this near to the first joint, where its products would underflow.
pub(crate) const MIN_POLE_DISTANCE_SQUARED: f32 = 1e-24;

/// A pole within this many radians of right behind the joint is always approached the positive way
/// round. Such a pole is common, and rounding must not choose the side.
const BEHIND_MARGIN: f32 = 0.01;

/// A joint's bend, as its unit axis and its half angle.
#[derive(Clone, Copy)]
pub(super) struct MeasuredBend<L: Lane> {
    pub(super) axis: V3<L>,
    pub(super) half_sin: L,
    pub(super) half_cos: L,
}

impl<L: Lane> MeasuredBend<L> {
    /// The bend between two unit directions. A straight or shut joint takes `hinge` as its axis.
    #[inline(always)]
    pub(super) fn between(upper: V3<L>, lower: V3<L>, hinge: V3<L>) -> Self {
        // The diagonals of the rhombus on the two directions are twice the cosine and twice the
        // sine of the half angle. Crossing with the shorter one loses the fewest digits.
        let sum = upper + lower;
        let difference = lower - upper;
        let half_cos = sum.length() * 0.5;
        let half_sin = difference.length() * 0.5;
        let normal = upper.cross(V3::select(half_cos.lt(half_sin), sum, difference));
        Self { axis: normal.normalize_or(half_sin.constant(1e-6), hinge), half_sin, half_cos }
    }
}

/// How far the hinge decides the plane of a bend: 1 when nearly straight, 0 when clearly bent.
#[inline(always)]
pub(super) fn hinge_weight<L: Lane>(half_bend_sin: L, hinge_zone: L) -> L {
    ((half_bend_sin - hinge_zone) * (1.0 / HINGE_FADE)).smoothstep().one_minus()
}

/// Moves a bend's axis round the bone, `fraction` of the way to the hinge. All three vectors are of
/// length 1, and both axes are perpendicular to the bone.
#[inline(always)]
pub(super) fn toward_hinge<L: Lane>(axis: V3<L>, hinge: V3<L>, bone: V3<L>, fraction: L) -> V3<L> {
    let unblended = V3::select(fraction.above(0.0), hinge, axis);
    let blends = fraction.above(0.0) & fraction.below(1.0);
    if !blends.any() {
        return unblended;
    }
    // A straight blend between opposite axes would pass through zero. A quadratic Bézier curve
    // whose control point is their bisector never does.
    let bisector = (axis + hinge).normalize_or(fraction.constant(1e-2), bone.cross(hinge));
    let blend = axis.lerp(bisector, fraction).lerp(bisector.lerp(hinge, fraction), fraction);
    V3::select(blends, blend.normalize(), unblended)
}

/// The unit direction in which the joint between two segments points, as a kneecap does. It is
/// perpendicular to `end_direction`, the unit vector from the first joint toward the limb's end.
///
/// A nearly straight joint points the way that its hinge would bend it.
#[inline(always)]
pub fn bend_direction_of<L: Lane>(
    [upper, lower]: [V3<L>; 2],
    hinge: V3<L>,
    hinge_zone: L,
    end_direction: V3<L>,
) -> V3<L> {
    let upper_direction = upper.normalize();
    let hinge = hinge.reject(upper_direction).normalize();
    let bend = MeasuredBend::between(upper_direction, lower.normalize(), hinge);
    let weight = hinge_weight(bend.half_sin, hinge_zone);
    let axis = toward_hinge(bend.axis, hinge, upper_direction, weight);
    end_direction.cross(axis).normalize_or(hinge_zone.constant(1e-6), upper_direction.cross(axis))
}

/// The rotation about the unit vector `end_direction` that takes `bend_direction` toward the point
/// `pole`, by `weight`. One of `tolerance` radians or less is exactly the identity.
#[inline(always)]
pub fn swivel<L: Lane>(
    end_direction: V3<L>,
    bend_direction: V3<L>,
    pole: V3<L>,
    weight: L,
    tolerance: L,
) -> Q<L> {
    let rotation = unnormalized_swivel(end_direction, bend_direction, pole, weight);
    Q::select(
        rotation.angle_exceeds(tolerance),
        rotation.normalize(),
        Q::identity(end_direction.token()),
    )
}

/// As [`swivel`], with no tolerance. The quaternion is about as long as `bend_direction` times
/// `pole`.
#[inline(always)]
pub(crate) fn unnormalized_swivel<L: Lane>(
    end_direction: V3<L>,
    bend_direction: V3<L>,
    pole: V3<L>,
    weight: L,
) -> Q<L> {
    // Looking along the limb, the pole is at (x, y), with the bend direction as the X axis.
    let pole_across = pole.reject(end_direction);
    let y = bend_direction.dot(pole.cross(end_direction));
    let x = bend_direction.dot(pole_across);
    let whole = Q::unnormalized_about(end_direction, y, x, (x * x + y * y).sqrt());

    // Only a part of the rotation needs its angle, and so trigonometry.
    let pole_distance_squared = pole.length_squared().at_least(MIN_POLE_DISTANCE_SQUARED);
    let fades = pole_across.length_squared().lt(pole_distance_squared * (POLE_FADE * POLE_FADE));
    let is_partial = weight.below(1.0) | fades;
    if !is_partial.any() {
        return whole;
    }
    let sin_from_line = (pole_across.length_squared() / pole_distance_squared).sqrt();
    let fade = (sin_from_line * (1.0 / POLE_FADE)).smoothstep();
    let angle = y.atan2(x);
    let angle = L::select(angle.below(BEHIND_MARGIN - PI), angle + TAU, angle);
    Q::select(is_partial, Q::from_axis_angle(end_direction, angle * weight * fade), whole)
}
