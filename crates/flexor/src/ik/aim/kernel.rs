//! One bone's turn toward a target. Everything is in one space, with its pivot at the origin.

use std::f32::consts::TAU;

use crate::ik::kernel::{NEAREST_POLE, POLE_FADE};
use crate::wide::{Lane, Local, Mask, Q, V3};

/// The line that should meet the target. `forward` and `up` are unit and at right angles.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sight<L: Lane> {
    pub(crate) eye: V3<L>,
    pub(crate) forward: V3<L>,
    pub(crate) up: V3<L>,
}

impl Sight<f32> {
    #[inline(always)]
    pub(super) fn splat<L: Lane>(&self, token: L::Token) -> Sight<L> {
        Sight {
            eye: self.eye.widen(token),
            forward: self.forward.widen(token),
            up: self.up.widen(token),
        }
    }
}

impl<L: Lane> Sight<L> {
    #[inline(always)]
    pub(super) fn scaled(self, scale: V3<L>) -> Self {
        let unscaled = scale.is_one();
        if unscaled.all() {
            return self;
        }
        let forward = self.forward.times(scale).normalize();
        let up = self.up.times(scale).reject(forward).normalize();
        // Flattened so that it has no up, it has no use.
        let forward = V3::select(up.length_squared().above(0.5), forward, up);
        Self {
            eye: self.eye.times(scale),
            forward: V3::select(unscaled, self.forward, forward),
            up: V3::select(unscaled, self.up, up),
        }
    }

    /// Turned and moved as a bone is, into its parent's space.
    #[inline(always)]
    pub(super) fn placed(self, Local { translation, rotation, .. }: &Local<L>) -> Self {
        Self {
            eye: *rotation * self.eye + *translation,
            forward: *rotation * self.forward,
            up: *rotation * self.up,
        }
    }
}

/// How far the sight may turn from where it lies at rest.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cone<L: Lane> {
    pub(crate) forward: V3<L>,
    pub(crate) up: V3<L>,
    /// The way round to a target that is right behind.
    pub(crate) side: V3<L>,
    /// Of the half angle.
    pub(crate) sin_cos: (L, L),
}

/// The whole turn that one bone would need.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Swing<L: Lane> {
    /// Loose.
    pub(crate) turn: Q<L>,
    /// The direction that it takes to `axis`.
    from: V3<L>,
    /// From the pivot toward the target, or the cone's edge. Rolling about it keeps the aim.
    pub(crate) axis: V3<L>,
    pub(crate) limited: L::Mask,
    /// No turn puts the target in front of the eye.
    pub(crate) too_near: L::Mask,
}

#[inline(always)]
pub(crate) fn swing<L: Lane>(sight: Sight<L>, target: V3<L>, cone: Option<Cone<L>>) -> Swing<L> {
    // A turn keeps distances from the pivot, so the point of the sight line that can land on the
    // target is the one as far out as the target is.
    let beside = sight.eye.reject(sight.forward);
    let reach_squared = target.length_squared().max(beside.length_squared());
    let (ahead, nothing) =
        ((reach_squared - beside.length_squared()).sqrt(), reach_squared.constant(0.0));

    let from = V3::select(
        reach_squared.above(1e-36),
        (beside + sight.forward * ahead).divided(reach_squared.sqrt()),
        sight.forward,
    );
    let toward = target.normalize_or(nothing, from);
    let (axis, limited) = match cone {
        Some(cone) => cone.hold(toward, cone.at_rest(sight, from)),
        None => (toward, nothing.below(0.0)),
    };
    let too_near = ahead.le(sight.eye.dot(sight.forward).at_least(0.0));
    Swing { turn: Q::loose_arc(from, axis, sight.up), from, axis, limited, too_near }
}

impl Cone<f32> {
    #[inline(always)]
    pub(super) fn splat<L: Lane>(&self, token: L::Token) -> Cone<L> {
        let sin_cos = (L::splat(token, self.sin_cos.0), L::splat(token, self.sin_cos.1));
        Cone {
            forward: self.forward.widen(token),
            up: self.up.widen(token),
            side: self.side.widen(token),
            sin_cos,
        }
    }
}

impl<L: Lane> Cone<L> {
    /// As a bone with this rotation sees it.
    #[inline(always)]
    pub(super) fn turned(self, rotation: Q<L>) -> Self {
        Self {
            forward: rotation.undo(self.forward),
            up: rotation.undo(self.up),
            side: rotation.undo(self.side),
            ..self
        }
    }

    /// As a bone with this scale sees it.
    #[inline(always)]
    pub(super) fn scaled(self, scale: V3<L>) -> Self {
        let (unscaled, forward) = (scale.is_one(), self.forward.over(scale).normalize());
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

    #[inline(always)]
    fn hold(self, toward: V3<L>, centre: V3<L>) -> (V3<L>, L::Mask) {
        let (sin, cos) = self.sin_cos;
        let (along, across) = (toward.dot(centre), toward.reject(centre));
        let off_centre = across.length();
        let outside = (off_centre * cos - along * sin).above(0.0) | along.lt(cos - 1e-3);
        // Right behind, every point of the edge is as near as any other, and a target that trembles
        // would whirl the bone round it. So there the target's side gives way to a fixed one.
        let steady = (sin * 0.5).at_most(0.15).at_least(1e-6);
        let own_side = (off_centre / steady - 1.0).smoothstep();
        let own_side = L::select(along.below(0.0), own_side, along.constant(1.0));
        let fixed = self.side.reject(centre).normalize();
        let side = fixed.lerp(across.normalize(), own_side).normalize_or(steady * 1e-3, fixed);
        (V3::select(outside, centre * cos + side * sin, toward), outside)
    }
}

/// One bone's loose roll about the swing's axis, toward the pole and by the twist. It takes `share`
/// of the whole, and the bones above have taken `done`.
#[inline(always)]
pub(crate) fn roll<L: Lane>(
    swing: &Swing<L>,
    up: V3<L>,
    pole: V3<L>,
    [pole_weight, twist]: [L; 2],
    (done, share): (f32, f32),
) -> Q<L> {
    let (up, aside, far) = (
        up.reject(swing.from),
        pole.reject(swing.axis),
        pole.length_squared().at_least(NEAREST_POLE),
    );
    // The squared sine of the lesser angle from the axis, times `far`.
    let nearest_to_axis = (up.length_squared() * far).min(aside.length_squared());
    let lengths = (up.length_squared() * aside.length_squared()).sqrt();
    let (up, gain) = swing.turn.carried_by_arc(swing.from, swing.axis, up);
    let (y, x) = (up.dot(pole.cross(swing.axis)), up.dot(aside));
    let whole = Q::loose_about(swing.axis, y, x, lengths * gain);
    let partly = (pole_weight * share).below(1.0)
        | nearest_to_axis.lt(far * (POLE_FADE * POLE_FADE))
        | !twist.is(0.0);
    if !partly.any() {
        return whole;
    }
    let pull = ((nearest_to_axis / far).sqrt() * (1.0 / POLE_FADE)).smoothstep() * pole_weight;
    // The bones above have already made `pull * done` of the roll, and their part of the twist.
    let left = wrap(y.atan2(x) + twist * done);
    let part = (pull * share / (pull * done).one_minus().at_least(1e-6)).at_most(1.0);
    Q::select(partly, Q::from_axis_angle(swing.axis, twist * share + left * part), whole)
}

/// The same angle, within half a turn of 0.
#[inline(always)]
pub(crate) fn wrap<L: Lane>(angle: L) -> L {
    angle - (angle * (1.0 / TAU)).round() * TAU
}
