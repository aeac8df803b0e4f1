use crate::wide::{Lane, Mask, Q, V3};

/// The usual `hinge_zone`: the sine of half of 5 degrees.
pub const HINGE_ZONE: f32 = 0.043_619;

/// The hinge's say fades out over a further 10 degrees of bend; this is the sine of half of that.
const HINGE_FADE: f32 = 0.087_156;

/// What [`two_bone`] does to a limb.
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations, reason = "masks do not print")]
pub struct TwoBoneTurns<L: Lane> {
    /// Turns the lower segment about the middle joint. It comes first.
    pub bend: Q<L>,
    /// Then turns the whole limb about its first joint.
    pub swing: Q<L>,
    /// From the first joint toward the new end, at length 1 even if the end is on that joint.
    pub direction: V3<L>,
    /// How far the new end is from the first joint.
    pub span: L,
    /// Where each turn is not exactly the identity.
    pub(crate) bends: L::Mask,
    pub(crate) swings: L::Mask,
    bent: Bent<L>,
}

/// The limb once bent, but before the swing.
#[derive(Clone, Copy, Debug)]
struct Bent<L: Lane> {
    along: V3<L>,
    toward_end: V3<L>,
    axis: V3<L>,
    hinge: V3<L>,
    hinge_zone: L,
    /// Of half the bend.
    sin: L,
}

impl<L: Lane> TwoBoneTurns<L> {
    /// What [`front_of`](super::front_of) gives for the solved limb, at any length.
    #[inline(always)]
    pub fn front(&self) -> V3<L> {
        let Bent { along, toward_end, mut axis, hinge, hinge_zone, sin } = self.bent;
        if sin.lt(hinge_zone + (HINGE_FADE + 1e-6)).any() {
            axis = toward_hinge(
                axis,
                hinge.reject(along).normalize(),
                along,
                hinge_say(sin, hinge_zone),
            );
        }
        self.swing.loose_turn(toward_end.cross(axis))
    }

    /// The same turns at length 1.
    #[inline(always)]
    pub fn normalized(self) -> Self {
        Self { bend: self.bend.normalize(), swing: self.swing.normalize(), ..self }
    }
}

/// Brings the end of two segments as near as it can get to `target`.
///
/// It bends in the plane that the limb already has, about the line to its end, and then takes the
/// shortest swing; so solving back to the old end undoes it. `hinge` decides the plane only where the
/// sine of half the present bend is below `hinge_zone`. A bend or swing that would move the end by no
/// more than `tolerance` is exactly the identity.
#[inline(always)]
pub fn two_bone<L: Lane>(
    segments: [V3<L>; 2],
    hinge: V3<L>,
    hinge_zone: L,
    target: V3<L>,
    tolerance: L,
) -> TwoBoneTurns<L> {
    loose_two_bone(segments, hinge, hinge_zone, target, tolerance).normalized()
}

/// As [`two_bone`], with loose turns. The hinge may be of any length.
#[inline(always)]
pub(crate) fn loose_two_bone<L: Lane>(
    [upper, lower]: [V3<L>; 2],
    hinge: V3<L>,
    hinge_zone: L,
    target: V3<L>,
    tolerance: L,
) -> TwoBoneTurns<L> {
    let identity = Q::identity(upper.token());
    let (a, b) = (upper.length(), lower.length());
    let (along, after) = (upper.normalize(), lower.normalize());
    // Unlike `after` itself, this keeps its digits in a joint that is nearly straight or shut.
    let old_cos = along.dot(after);
    let chord = after - along * old_cos.constant(1.0).copysign(old_cos + 0.0);
    let normal = along.cross(chord);
    let (old_sin, mut old_axis) = (normal.length(), normal.normalize());
    let (end, distance, reach) = (upper + lower, target.length(), a + b);

    // The law of cosines in half angles: 4ab sin² = (a + b)² - d², and 4ab cos² = d² - (a - b)².
    // The bounds matter only where one segment is lost in the other's rounding.
    let span = distance.min(reach).max((a - b).abs());
    let scale = (a * b * 4.0).at_least(f32::MIN_POSITIVE).recip();
    let sin_squared = ((reach - span) * (reach + span) * scale).at_least(0.0).at_most(1.0);
    let cos_squared = ((span - (a - b)) * (span + (a - b)) * scale).at_most(1.0);
    let (sin, cos) = (sin_squared.sqrt(), cos_squared.max(-sin_squared + 0.5).sqrt());

    // A slight bend off the hinge comes round to it as it deepens, so that the joint never jumps.
    let mut axis = old_axis;
    if old_sin.lt((hinge_zone + HINGE_FADE) * 2.0).any() {
        let hinge = hinge.reject(along).normalize();
        let was = L::select(old_cos.above(0.0), chord.length() * 0.5, old_cos.constant(1.0));
        let deepened = ((sin - was) / (was * 1.5 + 1e-6)).at_least(0.0).at_most(1.0);
        old_axis = V3::select(old_sin.above(1e-6), old_axis, hinge);
        axis = toward_hinge(old_axis, hinge, along, hinge_say(was, hinge_zone) * deepened);
    }
    let unbend = Q::new(old_axis * (old_cos - (old_sin + 1.0)), old_sin + 1.0 + old_cos);
    let bend = Q::new(axis * sin, cos) * unbend;

    let nearest = reach * 1e-6;
    let old_direction = end.normalize_or(nearest, old_axis.cross(along));
    let (inward, per_span) = (axis.cross(along), span.max(nearest).recip());
    let twice_b = (b + b) * per_span;
    let toward_end =
        along * ((a - b) * per_span + twice_b * cos * cos) + inward * (twice_b * sin * cos);
    let toward_end = V3::select(nearest.lt(span), toward_end, inward);
    let back_on_line = Q::loose_arc(toward_end, old_direction, axis);

    let bends = tolerance.lt((distance - end.length()).abs());
    let direction = target.normalize_or(nearest, old_direction);
    let (swing, swings) = loose_swing(old_direction, direction, old_axis, distance, tolerance);
    TwoBoneTurns {
        bend: Q::select(bends, bend, identity),
        swing: Q::select(bends, swing * back_on_line, swing),
        direction,
        span,
        bent: Bent { along, toward_end, axis, hinge, hinge_zone, sin },
        bends,
        swings: swings | bends,
    }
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
    loose_swing(from, to, fallback_axis, distance, tolerance).0.normalize()
}

#[inline(always)]
fn loose_swing<L: Lane>(
    from: V3<L>,
    to: V3<L>,
    fallback_axis: V3<L>,
    distance: L,
    tolerance: L,
) -> (Q<L>, L::Mask) {
    let swings = (tolerance * tolerance).lt((to - from).length_squared() * (distance * distance));
    (Q::select(swings, Q::loose_arc(from, to, fallback_axis), Q::identity(from.token())), swings)
}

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
    V3::select(between, curve_to_hinge(axis, hinge, bone, fraction), nearer)
}

#[inline(always)]
fn curve_to_hinge<L: Lane>(axis: V3<L>, hinge: V3<L>, bone: V3<L>, fraction: L) -> V3<L> {
    // A Bézier curve through the bisector never passes through zero, as a straight blend would.
    let bisector = (axis + hinge).normalize_or(fraction.constant(1e-2), bone.cross(hinge));
    let blend = axis.lerp(bisector, fraction).lerp(bisector.lerp(hinge, fraction), fraction);
    blend.normalize()
}
