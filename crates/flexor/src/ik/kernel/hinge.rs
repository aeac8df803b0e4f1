//! How a hinge decides the plane of a joint that is nearly straight.

use crate::wide::{Lane, Mask, V3};

/// The usual `hinge_zone`: the sine of half of 5 degrees.
pub const HINGE_ZONE: f32 = 0.043_619;

/// The hinge's say fades out over a further 10 degrees of bend; this is the sine of half of that.
pub(super) const HINGE_FADE: f32 = 0.087_156;

/// How far the hinge decides the plane of a bend: 1 when nearly straight, 0 when clearly bent.
#[inline(always)]
pub(super) fn hinge_say<L: Lane>(half_bend_sin: L, hinge_zone: L) -> L {
    ((half_bend_sin - hinge_zone) * (1.0 / HINGE_FADE)).smoothstep().one_minus()
}

/// Takes a bend's axis round the bone, `fraction` of the way to the hinge.
#[inline(always)]
pub(super) fn toward_hinge<L: Lane>(axis: V3<L>, hinge: V3<L>, bone: V3<L>, fraction: L) -> V3<L> {
    let nearer = V3::select(fraction.above(0.0), hinge, axis);
    let between = fraction.above(0.0) & fraction.below(1.0);
    if !between.any() {
        return nearer;
    }
    // A Bézier curve through the bisector never passes through zero, as a straight blend would.
    let bisector = (axis + hinge).normalize_or(fraction.constant(1e-2), bone.cross(hinge));
    let blend = axis.lerp(bisector, fraction).lerp(bisector.lerp(hinge, fraction), fraction);
    V3::select(between, blend.normalize(), nearer)
}
