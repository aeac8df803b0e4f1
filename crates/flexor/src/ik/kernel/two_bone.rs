use super::segment::Bend;
use crate::wide::{Lane, Mask, Q, V3};

/// The usual `hinge_zone`: the sine of half of 5 degrees.
pub const HINGE_ZONE: f32 = 0.043_619;

/// The hinge's say fades out over a further 10 degrees of bend; this is the sine of half of that.
const HINGE_FADE: f32 = 0.087_156;

/// What [`two_bone`] does to a limb.
#[derive(Clone, Copy, Debug)]
pub struct TwoBoneTurns<L: Lane> {
    /// Turns the lower segment about the middle joint. It comes first.
    pub bend: Q<L>,
    /// Then turns the whole limb about its first joint.
    pub swing: Q<L>,
    /// From the first joint toward the new end, at length 1 even if the end is on that joint.
    pub direction: V3<L>,
}

/// Brings the end of two segments as near as it can get to `target`.
///
/// It bends in the plane that the limb already has, about the line to its end, and then takes the
/// shortest swing; so solving back to the old end undoes it. `hinge` decides the plane only where the
/// sine of half the present bend is below `hinge_zone`. A bend or swing that would move the end by no
/// more than `tolerance` is exactly the identity.
#[inline(always)]
pub fn two_bone<L: Lane>(
    [upper, lower]: [V3<L>; 2],
    hinge: V3<L>,
    hinge_zone: L,
    target: V3<L>,
    tolerance: L,
) -> TwoBoneTurns<L> {
    let identity = Q::identity(upper.token());
    let (a, b) = (upper.length(), lower.length());
    let along = upper.normalize();
    let hinge = hinge.reject(along).normalize();
    let old = Bend::between(along, lower.normalize(), hinge);
    let end = upper + lower;
    let (distance, reach) = (target.length(), a + b);
    let nearest = reach * 1e-6;
    let old_direction = end.normalize_or(nearest, old.axis.cross(along));

    // The law of cosines in half angles: 4ab sin² = (a + b)² - d², and 4ab cos² = d² - (a - b)².
    let sin_squared = ((reach - distance) * (reach + distance)).at_least(0.0);
    let cos_squared = ((distance - (a - b)) * (distance + (a - b))).at_least(0.0);
    let scale = (sin_squared + cos_squared).at_least(f32::MIN_POSITIVE).recip();
    let (sin, cos) = ((sin_squared * scale).sqrt(), (cos_squared * scale).sqrt());

    // A slight bend off the hinge comes round to it as it deepens, so that the joint never jumps.
    let deepened = ((sin - old.sin) / (old.sin * 1.5 + 1e-6)).at_least(0.0).at_most(1.0);
    let axis = toward_hinge(old.axis, hinge, along, hinge_say(old.sin, hinge_zone) * deepened);
    let bend = Q::new(axis * sin, cos) * Q::new(old.axis * -old.sin, old.cos);

    let inward = axis.cross(along);
    let bent_end = along * ((a - b) + b * cos * cos * 2.0) + inward * (b * sin * cos * 2.0);
    let back_on_line = Q::shortest_arc(bent_end.normalize_or(nearest, inward), old_direction, axis);

    let bends = tolerance.lt((distance - end.length()).abs());
    let bend = Q::select(bends, bend, identity);
    let back_on_line = Q::select(bends, back_on_line, identity);
    let direction = target.normalize_or(nearest, old_direction);
    let swing = swing_between(old_direction, direction, back_on_line * axis, distance, tolerance);
    TwoBoneTurns { bend, swing: swing * back_on_line, direction }
}

/// The shortest arc, or exactly nothing if it moves a point at `distance` by `tolerance` or less.
#[inline(always)]
pub(super) fn swing_between<L: Lane>(
    from: V3<L>,
    to: V3<L>,
    fallback_axis: V3<L>,
    distance: L,
    tolerance: L,
) -> Q<L> {
    let swings = (tolerance * tolerance).lt(((to - from) * distance).length_squared());
    Q::select(swings, Q::shortest_arc(from, to, fallback_axis), Q::identity(from.token()))
}

/// How far the hinge decides the plane of a bend: 1 when nearly straight, 0 when clearly bent.
#[inline(always)]
pub(super) fn hinge_say<L: Lane>(half_bend_sin: L, hinge_zone: L) -> L {
    ((half_bend_sin - hinge_zone) * (1.0 / HINGE_FADE)).smoothstep().one_minus()
}

/// Takes a bend's axis round the bone, `fraction` of the way to the hinge.
#[inline(always)]
pub(super) fn toward_hinge<L: Lane>(axis: V3<L>, hinge: V3<L>, bone: V3<L>, fraction: L) -> V3<L> {
    let moves = fraction.above(0.0);
    if !moves.any() {
        return axis;
    }
    // A Bézier curve through the bisector never passes through zero, as a straight blend would.
    let bisector = (axis + hinge).normalize_or(fraction.constant(1e-2), bone.cross(hinge));
    let blend = axis.lerp(bisector, fraction).lerp(bisector.lerp(hinge, fraction), fraction);
    V3::select(moves, blend.normalize(), axis)
}
