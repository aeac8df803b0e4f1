use super::hinge::{HINGE_FADE, hinge_say, toward_hinge};
use crate::wide::{Lane, Mask, Q, V3};

/// An axis within the root of this many radians of the hinge is on it.
const ON_HINGE: f32 = 1e-9;
/// An end nearer than this fraction of the limb's length strays from the plane by its own rounding.
const NEARLY_SHUT: f32 = 0.2;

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
    /// What [`front_of`](super::front_of) gives for the solved limb, at some length near 1.
    pub(crate) front: V3<L>,
    /// Where each turn is not exactly the identity.
    pub(crate) bends: L::Mask,
    pub(crate) swings: L::Mask,
}

impl<L: Lane> TwoBoneTurns<L> {
    #[inline(always)]
    pub(crate) fn normalized(self) -> Self {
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
    let (distance, mut joint) = (target.length(), Joint::new(upper, lower));
    let wanted = joint.bent_for(distance);
    let (nearest, old_span) = ((joint.upper + joint.lower) * 1e-6, joint.end.length());

    let mut leaves_plane =
        old_span.lt((joint.upper + joint.lower) * NEARLY_SHUT) | wanted.span.le(nearest);
    let zone = hinge_zone + (HINGE_FADE + 1e-6);
    let (mut hinge, nearly_straight) = (hinge, joint.sin.lt(zone + zone) | wanted.sin.lt(zone));
    if (nearly_straight | leaves_plane).any() {
        hinge = hinge.reject(joint.along).normalize();
        joint.axis = V3::select(joint.sin.above(1e-6), joint.axis, hinge);
        leaves_plane =
            leaves_plane | nearly_straight & (joint.axis - hinge).length_squared().above(ON_HINGE);
    }
    let mut bent = joint.bend_in_plane(wanted, old_span);
    if leaves_plane.any() {
        bent = Bent::select(leaves_plane, bend_anyhow(joint, wanted, hinge, hinge_zone), bent);
    }

    let bends = tolerance.lt((distance - old_span).abs());
    let direction = target.normalize_or(nearest, bent.line);
    let (swing, swings) = loose_swing(bent.line, direction, joint.axis, distance, tolerance);
    TwoBoneTurns {
        bend: Q::select(bends, bent.bend, Q::identity(upper.token())),
        swing: Q::select(bends, swing * bent.back_on_line, swing),
        direction,
        span: wanted.span,
        front: V3::select(
            swings,
            swing.carried_by_arc(bent.line, direction, bent.front).0,
            bent.front,
        ),
        bends,
        swings: swings | bends,
    }
}

/// The middle joint as the input has it.
#[derive(Clone, Copy)]
struct Joint<L: Lane> {
    /// The segments' lengths.
    upper: L,
    lower: L,
    end: V3<L>,
    /// The upper segment's direction.
    along: V3<L>,
    axis: V3<L>,
    /// Of the whole bend.
    sin: L,
    cos: L,
}

/// The bend that puts the end at `span`, as the sine and cosine of half its angle.
#[derive(Clone, Copy)]
struct Wanted<L> {
    span: L,
    sin: L,
    cos: L,
}

/// The limb with its new bend, and its end back on its old line. The turns are loose.
#[derive(Clone, Copy)]
struct Bent<L: Lane> {
    bend: Q<L>,
    back_on_line: Q<L>,
    line: V3<L>,
    front: V3<L>,
}

impl<L: Lane> Joint<L> {
    #[inline(always)]
    fn new(upper: V3<L>, lower: V3<L>) -> Self {
        let (along, after) = (upper.normalize(), lower.normalize());
        let cos = along.dot(after);
        // Unlike `after` itself, the chord keeps its digits in a joint that is nearly straight or shut.
        let normal = along.cross(after - along * cos.constant(1.0).copysign(cos + 0.0));
        let (axis, sin) = (normal.normalize(), normal.length());
        Self {
            upper: upper.length(),
            lower: lower.length(),
            end: upper + lower,
            along,
            axis,
            sin,
            cos,
        }
    }

    /// The law of cosines in half angles: 4ab sin² = (a + b)² - d², and 4ab cos² = d² - (a - b)².
    #[inline(always)]
    fn bent_for(&self, distance: L) -> Wanted<L> {
        let (reach, fold) = (self.upper + self.lower, (self.upper - self.lower).abs());
        let span = distance.min(reach).max(fold);
        let scale = (self.upper * self.lower * 4.0).at_least(f32::MIN_POSITIVE).recip();
        // The bounds matter only where one segment is lost in the other's rounding.
        let sin_squared = ((reach - span) * (reach + span) * scale).at_least(0.0).at_most(1.0);
        let cos_squared = ((span - fold) * (span + fold) * scale).at_most(1.0);
        Wanted { span, sin: sin_squared.sqrt(), cos: cos_squared.max(-sin_squared + 0.5).sqrt() }
    }

    /// The sine and cosine of half the bend, both times one factor. See [`Q::loose_about`].
    #[inline(always)]
    fn loose_half(&self) -> (L, L) {
        (self.sin + 1.0 - self.cos, self.sin + 1.0 + self.cos)
    }

    /// Where the new end is: along the upper segment, and across it toward the bend.
    #[inline(always)]
    fn new_end(&self, Wanted { sin, cos, .. }: Wanted<L>) -> (L, L) {
        let chord = (self.lower + self.lower) * cos;
        ((self.upper - self.lower) + chord * cos, chord * sin)
    }

    /// The usual case, in which both turns are about the joint's own axis.
    #[inline(always)]
    fn bend_in_plane(&self, wanted: Wanted<L>, old_span: L) -> Bent<L> {
        let ((sin, cos), line) = (self.loose_half(), self.end.divided(old_span));
        let bend = Q::new(
            self.axis * (wanted.sin * cos - wanted.cos * sin),
            wanted.cos * cos + wanted.sin * sin,
        );
        let scale = (old_span * wanted.span).recip();
        let (x, y) = ((self.upper + self.lower * self.cos) * scale, self.lower * self.sin * scale);
        let (new_x, new_y) = self.new_end(wanted);
        let back_on_line = Q::loose_about(
            self.axis,
            y * new_x - x * new_y,
            x * new_x + y * new_y,
            scale.constant(1.0),
        );
        Bent { bend, back_on_line, line, front: line.cross(self.axis) }
    }
}

/// Any case: the hinge may move the plane, and either end may be on the first joint.
#[inline(never)]
fn bend_anyhow<L: Lane>(
    joint: Joint<L>,
    wanted: Wanted<L>,
    hinge: V3<L>,
    hinge_zone: L,
) -> Bent<L> {
    L::enabled(
        hinge.token(),
        #[inline(always)]
        || {
            let (Joint { along, upper, lower, .. }, (sin, cos)) = (joint, joint.loose_half());
            // A slight bend off the hinge comes round to it as it deepens, so that the joint never jumps.
            let was = L::select(
                joint.cos.above(0.0),
                joint.sin / (joint.cos * 2.0 + 2.0).sqrt(),
                sin.constant(1.0),
            );
            let deepened = ((wanted.sin - was) / (was * 1.5 + 1e-6)).at_least(0.0).at_most(1.0);
            let axis =
                toward_hinge(joint.axis, hinge, along, hinge_say(was, hinge_zone) * deepened);
            let bend = Q::new(axis * wanted.sin, wanted.cos) * Q::new(joint.axis * -sin, cos);

            let (nearest, inward, (x, y)) =
                ((upper + lower) * 1e-6, axis.cross(along), joint.new_end(wanted));
            let line = joint.end.normalize_or(nearest, joint.axis.cross(along));
            let toward_end = (along * x + inward * y).normalize_or(nearest, inward);
            let back_on_line = Q::loose_arc(toward_end, line, axis);
            let shown = toward_hinge(axis, hinge, along, hinge_say(wanted.sin, hinge_zone));
            Bent {
                bend,
                back_on_line,
                line,
                front: back_on_line.loose_turn(toward_end.cross(shown)),
            }
        },
    )
}

impl<L: Lane> Bent<L> {
    #[inline(always)]
    fn select(mask: L::Mask, yes: Self, no: Self) -> Self {
        Self {
            bend: Q::select(mask, yes.bend, no.bend),
            back_on_line: Q::select(mask, yes.back_on_line, no.back_on_line),
            line: V3::select(mask, yes.line, no.line),
            front: V3::select(mask, yes.front, no.front),
        }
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
