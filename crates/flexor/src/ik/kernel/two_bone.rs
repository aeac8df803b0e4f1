//! The analytic solve of two segments: bend the middle joint until the end is as far out as the
//! target, then swing the limb onto the target. Everything is in limb space.
//!
//! In the formulas, a and b are the lengths of the upper and lower segments, θ is the bend (0 when
//! straight) and d is the distance from the first joint to the end.

use super::bend_plane::{HINGE_FADE, hinge_weight, toward_hinge};
use super::segment::{NEGLIGIBLE_LENGTH, unnormalized_swing};
use crate::wide::{Lane, LaneMask, Q, V3};

/// A bend whose sine is below this is rounding error, and has no axis of its own.
const STRAIGHT_SIN: f32 = 1e-6;

/// A bend's axis is on the hinge if the square of the angle between them is below this.
const ON_HINGE_SQUARED: f32 = 1e-9;

/// An end nearer than this fraction of the limb's length is a difference of nearly equal vectors.
/// Rounding then takes it out of the bend plane.
const NEARLY_SHUT: f32 = 0.2;

/// A slight bend off the hinge has moved onto it once it has grown by this multiple of itself.
const GROWTH_TO_HINGE: f32 = 1.5;

/// What [`two_bone`] does to a limb.
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations, reason = "masks do not print")]
pub struct TwoBoneRotations<L: Lane> {
    /// Rotates the lower segment about the middle joint. It comes first.
    pub bend: Q<L>,
    /// Then rotates the whole limb about its first joint.
    pub swing: Q<L>,
    /// From the first joint toward the new end, at length 1 even if the end is on that joint.
    pub direction: V3<L>,
    /// How far the new end is from the first joint.
    pub(crate) end_distance: L,
    /// The way that the solved middle joint points, at some length near 1.
    pub(crate) bend_direction: V3<L>,
    /// The lanes in which `bend` is not exactly the identity.
    pub(crate) bends: L::Mask,
    /// The lanes in which `swing` is not.
    pub(crate) swings: L::Mask,
}

impl<L: Lane> TwoBoneRotations<L> {
    #[inline(always)]
    pub(crate) fn normalized(self) -> Self {
        Self { bend: self.bend.normalize(), swing: self.swing.normalize(), ..self }
    }
}

/// Brings the end of two segments as near as it can get to `target`.
///
/// It bends in the plane that the limb already has, keeping the end on its old line, and then takes
/// the shortest swing; so solving back to the old end undoes it. `hinge` decides the plane only
/// where the sine of half the present bend is below `hinge_zone`. A bend or swing that would move
/// the end by no more than `tolerance` is exactly the identity.
#[inline(always)]
pub fn two_bone<L: Lane>(
    segments: [V3<L>; 2],
    hinge: V3<L>,
    hinge_zone: L,
    target: V3<L>,
    tolerance: L,
) -> TwoBoneRotations<L> {
    unnormalized_two_bone(segments, hinge, hinge_zone, target, tolerance).normalized()
}

/// As [`two_bone`], for a caller that normalises later. The hinge may be of any length.
#[inline(always)]
pub(crate) fn unnormalized_two_bone<L: Lane>(
    [upper, lower]: [V3<L>; 2],
    hinge: V3<L>,
    hinge_zone: L,
    target: V3<L>,
    tolerance: L,
) -> TwoBoneRotations<L> {
    // 1. Measure the limb as it is.
    let target_distance = target.length();
    let mut limb = LimbTriangle::measure(upper, lower);
    let old_distance = limb.end.length();

    // 2. Find the bend that puts the end as far out as the target.
    let new_bend = limb.bend_for_distance(target_distance);

    // 3. Bend the middle joint, and rotate the end back onto its old line.
    let (hinge, leaves_plane) = limb.choose_plane(new_bend, old_distance, hinge, hinge_zone);
    let mut bent = limb.bend_in_plane(new_bend, old_distance);
    if leaves_plane.any() {
        let out_of_plane = bend_out_of_plane(limb, new_bend, hinge, hinge_zone);
        bent = BentLimb::select(leaves_plane, out_of_plane, bent);
    }
    let bends = tolerance.lt((target_distance - old_distance).abs());

    // 4. Swing that line onto the target.
    let old_direction = bent.end_direction;
    let direction = target.normalize_or(limb.negligible_length(), old_direction);
    let (swing, swings) =
        unnormalized_swing(old_direction, direction, limb.bend_axis, target_distance, tolerance);
    let (swung_bend_direction, _) =
        swing.rotate_perpendicular(old_direction, direction, bent.bend_direction);

    TwoBoneRotations {
        bend: Q::select(bends, bent.bend, Q::identity(upper.token())),
        swing: Q::select(bends, swing * bent.back_onto_line, swing),
        direction,
        end_distance: new_bend.end_distance,
        bend_direction: V3::select(swings, swung_bend_direction, bent.bend_direction),
        bends,
        swings: swings | bends,
    }
}

/// The triangle of the first joint, the middle joint and the end, as the input has it.
#[derive(Clone, Copy)]
struct LimbTriangle<L: Lane> {
    upper_length: L,
    lower_length: L,
    end: V3<L>,
    upper_direction: V3<L>,
    /// The unit normal of the triangle: a right-handed rotation about it bends the joint further.
    bend_axis: V3<L>,
    bend_sin: L,
    bend_cos: L,
}

/// The bend that the middle joint is to have, and how far out it puts the end.
#[derive(Clone, Copy)]
struct SolvedBend<L> {
    end_distance: L,
    half_sin: L,
    half_cos: L,
}

/// The limb with its new bend, and its end back on its old line. Neither rotation is normalised.
#[derive(Clone, Copy)]
struct BentLimb<L: Lane> {
    /// Of the lower segment, about the middle joint.
    bend: Q<L>,
    /// Of the whole limb, about the first joint.
    back_onto_line: Q<L>,
    /// The unit vector along that line.
    end_direction: V3<L>,
    /// The way that the middle joint then points.
    bend_direction: V3<L>,
}

impl<L: Lane> LimbTriangle<L> {
    #[inline(always)]
    fn measure(upper: V3<L>, lower: V3<L>) -> Self {
        let upper_direction = upper.normalize();
        let lower_direction = lower.normalize();
        let bend_cos = upper_direction.dot(lower_direction);
        // u × l = u × (l ∓ u). That short chord keeps its digits in a joint that is nearly straight
        // or nearly shut. Adding 0 drops the sign of a zero.
        let side = bend_cos.constant(1.0).copysign(bend_cos + 0.0);
        let normal = upper_direction.cross(lower_direction - upper_direction * side);
        Self {
            upper_length: upper.length(),
            lower_length: lower.length(),
            end: upper + lower,
            upper_direction,
            bend_axis: normal.normalize(),
            bend_sin: normal.length(),
            bend_cos,
        }
    }

    #[inline(always)]
    fn negligible_length(&self) -> L {
        (self.upper_length + self.lower_length) * NEGLIGIBLE_LENGTH
    }

    /// The bend that brings the end nearest to `distance`.
    ///
    /// The law of cosines is `d² = a² + b² + 2ab cos θ`. With `cos θ = 1 - 2 sin²(θ/2)`, and then
    /// with `cos θ = 2 cos²(θ/2) - 1`, it gives the half angle that a quaternion needs:
    ///
    /// ```text
    /// 4ab sin²(θ/2) = (a + b)² - d²        4ab cos²(θ/2) = d² - (a - b)²
    /// ```
    #[inline(always)]
    fn bend_for_distance(&self, distance: L) -> SolvedBend<L> {
        let longest = self.upper_length + self.lower_length;
        let shortest = (self.upper_length - self.lower_length).abs();
        let end_distance = distance.min(longest).max(shortest);
        let scale =
            (self.upper_length * self.lower_length * 4.0).at_least(f32::MIN_POSITIVE).recip();
        let sin_squared = (longest - end_distance) * (longest + end_distance) * scale;
        let cos_squared = (end_distance - shortest) * (end_distance + shortest) * scale;
        // These bounds matter only where one segment is lost in the other's rounding.
        let sin_squared = sin_squared.at_least(0.0).at_most(1.0);
        let cos_squared = cos_squared.at_most(1.0).max(-sin_squared + 0.5);
        SolvedBend { end_distance, half_sin: sin_squared.sqrt(), half_cos: cos_squared.sqrt() }
    }

    /// Gives a straight joint the hinge as its axis. Returns the lanes that need
    /// [`bend_out_of_plane`], after the hinge as that needs it: of length 1, and perpendicular to
    /// the upper segment.
    #[inline(always)]
    fn choose_plane(
        &mut self,
        new_bend: SolvedBend<L>,
        old_distance: L,
        hinge: V3<L>,
        hinge_zone: L,
    ) -> (V3<L>, L::Mask) {
        let starts_shut = old_distance.lt((self.upper_length + self.lower_length) * NEARLY_SHUT);
        let is_shut = starts_shut | new_bend.end_distance.le(self.negligible_length());
        // The zone bounds sin(θ/2), so twice the zone bounds sin θ.
        let faded_zone = hinge_zone + (HINGE_FADE + 1e-6);
        let nearly_straight =
            self.bend_sin.lt(faded_zone + faded_zone) | new_bend.half_sin.lt(faded_zone);
        if !(nearly_straight | is_shut).any() {
            return (hinge, is_shut);
        }
        let hinge = hinge.reject(self.upper_direction).normalize();
        self.bend_axis = V3::select(self.bend_sin.above(STRAIGHT_SIN), self.bend_axis, hinge);
        let is_off_hinge = (self.bend_axis - hinge).length_squared().above(ON_HINGE_SQUARED);
        (hinge, is_shut | nearly_straight & is_off_hinge)
    }

    /// The sine and cosine of half the present bend, both times `2 (sin(θ/2) + cos(θ/2))`, which
    /// needs no square root and is never near zero.
    #[inline(always)]
    fn scaled_half_sin_cos(&self) -> (L, L) {
        (self.bend_sin + 1.0 - self.bend_cos, self.bend_sin + 1.0 + self.bend_cos)
    }

    /// Where the new end is in the bend plane, with X along the upper segment:
    /// `(a + b cos θ, b sin θ)`, written in half angles.
    #[inline(always)]
    fn end_in_plane(&self, new_bend: SolvedBend<L>) -> (L, L) {
        let chord = (self.lower_length + self.lower_length) * new_bend.half_cos;
        let x = (self.upper_length - self.lower_length) + chord * new_bend.half_cos;
        let y = chord * new_bend.half_sin;
        (x, y)
    }

    /// The usual case, in which both rotations are about the joint's own axis.
    #[inline(always)]
    fn bend_in_plane(&self, new_bend: SolvedBend<L>, old_distance: L) -> BentLimb<L> {
        // The new half angle less the old one, by the formulas for a difference of angles.
        let (old_sin, old_cos) = self.scaled_half_sin_cos();
        let bend = Q::new(
            self.bend_axis * (new_bend.half_sin * old_cos - new_bend.half_cos * old_sin),
            new_bend.half_cos * old_cos + new_bend.half_sin * old_sin,
        );

        // The cross and dot products of the new end and the old, divided by both their lengths, are
        // the sine and cosine of the angle between them.
        let scale = (old_distance * new_bend.end_distance).recip();
        let old_x = (self.upper_length + self.lower_length * self.bend_cos) * scale;
        let old_y = self.lower_length * self.bend_sin * scale;
        let (new_x, new_y) = self.end_in_plane(new_bend);
        let sin = old_y * new_x - old_x * new_y;
        let cos = old_x * new_x + old_y * new_y;
        let back_onto_line = Q::unnormalized_about(self.bend_axis, sin, cos, scale.constant(1.0));

        let end_direction = self.end.divided(old_distance);
        let bend_direction = end_direction.cross(self.bend_axis);
        BentLimb { bend, back_onto_line, end_direction, bend_direction }
    }
}

/// The rare cases: the hinge may move the plane, and the old or the new end may be on the first
/// joint.
#[inline(never)]
fn bend_out_of_plane<L: Lane>(
    limb: LimbTriangle<L>,
    new_bend: SolvedBend<L>,
    hinge: V3<L>,
    hinge_zone: L,
) -> BentLimb<L> {
    L::enabled(
        hinge.token(),
        #[inline(always)]
        || {
            let upper_direction = limb.upper_direction;

            // A slight bend off the hinge moves onto it as it deepens, so the joint never jumps.
            // sin(θ/2) = sin θ / sqrt(2 + 2 cos θ). Past a right angle it only has to be large.
            let old_half_sin = L::select(
                limb.bend_cos.above(0.0),
                limb.bend_sin / (limb.bend_cos * 2.0 + 2.0).sqrt(),
                hinge_zone.constant(1.0),
            );
            let growth =
                (new_bend.half_sin - old_half_sin) / (old_half_sin * GROWTH_TO_HINGE + 1e-6);
            let to_hinge =
                hinge_weight(old_half_sin, hinge_zone) * growth.at_least(0.0).at_most(1.0);
            let new_axis = toward_hinge(limb.bend_axis, hinge, upper_direction, to_hinge);

            // Straighten about the old axis, then bend about the new one.
            let (old_sin, old_cos) = limb.scaled_half_sin_cos();
            let straighten = Q::new(limb.bend_axis * -old_sin, old_cos);
            let bend = Q::new(new_axis * new_bend.half_sin, new_bend.half_cos) * straighten;

            // An end that is on the first joint takes the direction in which it would leave.
            let negligible = limb.negligible_length();
            let end_direction =
                limb.end.normalize_or(negligible, limb.bend_axis.cross(upper_direction));
            let inward = new_axis.cross(upper_direction);
            let (x, y) = limb.end_in_plane(new_bend);
            let bent_direction =
                (upper_direction * x + inward * y).normalize_or(negligible, inward);
            let back_onto_line = Q::unnormalized_arc(bent_direction, end_direction, new_axis);

            // The pole must act on the plane that a later solve would find in the result.
            let weight = hinge_weight(new_bend.half_sin, hinge_zone);
            let pole_axis = toward_hinge(new_axis, hinge, upper_direction, weight);
            let bend_direction =
                back_onto_line.unnormalized_rotate(bent_direction.cross(pole_axis));
            BentLimb { bend, back_onto_line, end_direction, bend_direction }
        },
    )
}

impl<L: Lane> BentLimb<L> {
    #[inline(always)]
    fn select(mask: L::Mask, if_true: Self, if_false: Self) -> Self {
        Self {
            bend: Q::select(mask, if_true.bend, if_false.bend),
            back_onto_line: Q::select(mask, if_true.back_onto_line, if_false.back_onto_line),
            end_direction: V3::select(mask, if_true.end_direction, if_false.end_direction),
            bend_direction: V3::select(mask, if_true.bend_direction, if_false.bend_direction),
        }
    }
}
