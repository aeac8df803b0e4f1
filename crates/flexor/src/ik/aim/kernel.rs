//! The geometry of one bone's aim: a swing that brings its line of sight onto the target, then a
//! roll about the line to the target. Everything is in the bone's axes, with its pivot at the
//! origin.

use std::f32::consts::TAU;

use crate::ik::kernel::{MIN_POLE_DISTANCE_SQUARED, POLE_FADE};
use crate::wide::{Lane, LaneMask, LaneTransform, Q, V3};

/// A target behind the cone counts as right behind if the sine of its angle from the cone's axis is
/// below this. In a narrow or a very wide cone the bound is smaller.
const RIGHT_BEHIND_SIN: f32 = 0.15;

/// The line of sight that should meet the target: from `eye` along `forward`. `forward` and `up`
/// are of length 1, and perpendicular.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sight<L: Lane> {
    pub(super) eye: V3<L>,
    pub(super) forward: V3<L>,
    pub(super) up: V3<L>,
    /// The line's nearest point to the pivot.
    nearest: V3<L>,
    /// How far along the line from there the eye is, or 0 if it is behind.
    eye_ahead: L,
}

impl Sight<f32> {
    #[inline(always)]
    pub(super) fn splat<L: Lane>(&self, token: L::Token) -> Sight<L> {
        Sight {
            eye: self.eye.widen(token),
            forward: self.forward.widen(token),
            up: self.up.widen(token),
            nearest: self.nearest.widen(token),
            eye_ahead: L::splat(token, self.eye_ahead),
        }
    }
}

impl<L: Lane> Sight<L> {
    #[inline(always)]
    pub(super) fn new(eye: V3<L>, forward: V3<L>, up: V3<L>) -> Self {
        let eye_ahead = eye.dot(forward).at_least(0.0);
        Self { eye, forward, up, nearest: eye.reject(forward), eye_ahead }
    }

    /// The first half of the way from a bone's space into its parent's.
    #[inline(always)]
    pub(super) fn scaled(self, scale: V3<L>) -> Self {
        let unscaled = scale.is_one();
        if unscaled.all() {
            return self;
        }
        let forward = self.forward.times(scale).normalize();
        let up = self.up.times(scale).reject(forward).normalize();
        // A scale that flattens `up` to nothing makes `forward` so too, which the solver refuses.
        let forward = V3::select(up.length_squared().above(0.5), forward, up);
        let forward = V3::select(unscaled, self.forward, forward);
        Self::new(self.eye.times(scale), forward, V3::select(unscaled, self.up, up))
    }

    /// The second half.
    #[inline(always)]
    pub(super) fn rotated_and_translated(self, local: &LaneTransform<L>) -> Self {
        let eye = local.rotation * self.eye + local.translation;
        Self::new(eye, local.rotation * self.forward, local.rotation * self.up)
    }
}

/// How far the sight may swing from where it lies at rest.
#[derive(Clone, Copy, Debug)]
pub(super) struct AimCone<L: Lane> {
    /// The sight's axes at rest.
    pub(super) forward: V3<L>,
    pub(super) up: V3<L>,
    /// The way round to a target that is right behind.
    pub(super) side: V3<L>,
    /// Of the angle from the cone's axis to its edge.
    pub(super) sin: L,
    pub(super) cos: L,
}

impl AimCone<f32> {
    #[inline(always)]
    pub(super) fn splat<L: Lane>(&self, token: L::Token) -> AimCone<L> {
        AimCone {
            forward: self.forward.widen(token),
            up: self.up.widen(token),
            side: self.side.widen(token),
            sin: L::splat(token, self.sin),
            cos: L::splat(token, self.cos),
        }
    }
}

impl<L: Lane> AimCone<L> {
    /// The first half of the way from a parent's space into that of a child with this rotation.
    #[inline(always)]
    pub(super) fn undo_rotation(self, rotation: Q<L>) -> Self {
        Self {
            forward: rotation.inverse_rotate(self.forward),
            up: rotation.inverse_rotate(self.up),
            side: rotation.inverse_rotate(self.side),
            ..self
        }
    }

    /// The second half.
    #[inline(always)]
    pub(super) fn undo_scale(self, scale: V3<L>) -> Self {
        let unscaled = scale.is_one();
        let forward = self.forward.over(scale).normalize();
        Self {
            forward: V3::select(unscaled, self.forward, forward),
            up: V3::select(unscaled, self.up, self.up.over(scale).reject(forward).normalize()),
            side: V3::select(unscaled, self.side, self.side.over(scale).normalize()),
            ..self
        }
    }

    /// Where a direction that is fixed to the sight lies when the sight is at rest.
    #[inline(always)]
    fn at_rest(self, sight: Sight<L>, direction: V3<L>) -> V3<L> {
        self.forward * direction.dot(sight.forward)
            + self.up * direction.dot(sight.up)
            + self.forward.cross(self.up) * direction.dot(sight.forward.cross(sight.up))
    }

    /// Brings a unit direction within the cone about `axis`, and says in which lanes it was
    /// outside.
    #[inline(always)]
    fn clamp(self, direction: V3<L>, axis: V3<L>) -> (V3<L>, L::Mask) {
        let along = direction.dot(axis);
        let across = direction.reject(axis);
        let off_axis = across.length();
        // This is the sine of the angle past the edge. It misses a direction right behind a cone of
        // no width, which the cosine catches.
        let past_edge = off_axis * self.cos - along * self.sin;
        let outside = past_edge.above(0.0) | along.lt(self.cos - 1e-3);

        // Right behind, every point of the edge is as near as any other, and a target that trembles
        // would whirl the bone round it. So there the target's side gives way to a fixed one.
        let behind_sin = (self.sin * 0.5).at_most(RIGHT_BEHIND_SIN).at_least(1e-6);
        let own_weight = (off_axis / behind_sin - 1.0).smoothstep();
        let own_weight = L::select(along.below(0.0), own_weight, along.constant(1.0));
        let fixed_side = self.side.reject(axis).normalize();
        let side = fixed_side.lerp(across.normalize(), own_weight);
        let side = side.normalize_or(behind_sin * 1e-3, fixed_side);
        (V3::select(outside, axis * self.cos + side * self.sin, direction), outside)
    }
}

/// One bone's part of an aim, as fractions of the whole rotation.
#[derive(Clone, Copy)]
pub(super) struct AimShare {
    pub(super) done_above: f32,
    pub(super) own: f32,
}

impl AimShare {
    pub(super) const WHOLE: Self = Self { done_above: 0.0, own: 1.0 };
}

/// The whole swing that one bone would need.
#[derive(Clone, Copy, Debug)]
pub(super) struct AimSwing<L: Lane> {
    /// The shortest arc from `from` to `to`, not normalised.
    pub(super) rotation: Q<L>,
    from: V3<L>,
    /// From the pivot toward the target, or the cone's edge. Rolling about it keeps the aim.
    to: V3<L>,
    pub(super) limited: L::Mask,
    /// No rotation puts the target in front of the eye.
    pub(super) too_near: L::Mask,
}

/// The swing that brings the line of sight onto the target, or as near as the cone allows.
///
/// A rotation keeps distances from the pivot, so only the point of the line that is as far out as
/// the target can land on it. With `n` the line's nearest point to the pivot, Pythagoras gives that
/// point as `n + forward * sqrt(|target|² - |n|²)`.
#[inline(always)]
pub(super) fn swing<L: Lane>(
    sight: Sight<L>,
    target: V3<L>,
    cone: Option<AimCone<L>>,
) -> AimSwing<L> {
    let nearest = sight.nearest;
    let radius_squared = target.length_squared().max(nearest.length_squared());
    let ahead = (radius_squared - nearest.length_squared()).sqrt();
    let from = V3::select(
        radius_squared.above(1e-36),
        (nearest + sight.forward * ahead).divided(radius_squared.sqrt()),
        sight.forward,
    );

    let zero = radius_squared.constant(0.0);
    let toward_target = target.normalize_or(zero, from);
    let no_lanes = zero.below(0.0);
    let (to, limited) = match cone {
        Some(cone) => cone.clamp(toward_target, cone.at_rest(sight, from)),
        None => (toward_target, no_lanes),
    };
    let too_near = ahead.le(sight.eye_ahead);
    AimSwing { rotation: Q::unnormalized_arc(from, to, sight.up), from, to, limited, too_near }
}

/// One bone's roll about the line to the target, toward the pole and then by the twist. It follows
/// the swing, and is not normalised.
#[inline(always)]
pub(super) fn roll<L: Lane>(
    swing: &AimSwing<L>,
    up: V3<L>,
    pole: V3<L>,
    pole_weight: L,
    twist: L,
    share: AimShare,
) -> Q<L> {
    let up_across = up.reject(swing.from);
    let pole_across = pole.reject(swing.to);
    // The pull fades as either the up axis or the pole nears the line. `least_across_squared` is
    // the squared sine of the lesser of their angles from it, times the pole's squared distance.
    let pole_distance_squared = pole.length_squared().at_least(MIN_POLE_DISTANCE_SQUARED);
    let least_across_squared =
        (up_across.length_squared() * pole_distance_squared).min(pole_across.length_squared());

    // Looking along the line, the pole is at (x, y), with the swung up axis as the X axis.
    let lengths = (up_across.length_squared() * pole_across.length_squared()).sqrt();
    let (swung_up, growth) = swing.rotation.rotate_perpendicular(swing.from, swing.to, up_across);
    let y = swung_up.dot(pole.cross(swing.to));
    let x = swung_up.dot(pole_across);
    let whole = Q::unnormalized_about(swing.to, y, x, lengths * growth);

    let fades = least_across_squared.lt(pole_distance_squared * (POLE_FADE * POLE_FADE));
    let is_partial = (pole_weight * share.own).below(1.0) | fades | !twist.is(0.0);
    if !is_partial.any() {
        return whole;
    }
    let sin_from_line = (least_across_squared / pole_distance_squared).sqrt();
    let pull = (sin_from_line * (1.0 / POLE_FADE)).smoothstep() * pole_weight;

    // The bones above have made their part of the twist, and `pull * done_above` of the way to the
    // pole.
    let angle_left = wrap_angle(y.atan2(x) + twist * share.done_above);
    let fraction_left = (pull * share.done_above).one_minus().at_least(1e-6);
    let own_fraction = (pull * share.own / fraction_left).at_most(1.0);
    let angle = twist * share.own + angle_left * own_fraction;
    Q::select(is_partial, Q::from_axis_angle(swing.to, angle), whole)
}

/// The same angle, from -π to π.
#[inline(always)]
pub(super) fn wrap_angle<L: Lane>(angle: L) -> L {
    angle - (angle * (1.0 / TAU)).round() * TAU
}
