//! One bone's turn toward a target. Everything is in its parent's space, relative to its pivot.

use std::f32::consts::TAU;

use crate::wide::{Lane, Q, V3};

/// The line that should meet the target. `forward` and `up` are unit and at right angles.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sight<L: Lane> {
    pub(crate) eye: V3<L>,
    pub(crate) forward: V3<L>,
    pub(crate) up: V3<L>,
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
    pub(crate) turn: Q<L>,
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
    let ahead = (target.length_squared() - beside.length_squared()).at_least(0.0).sqrt();
    let nothing = ahead.constant(0.0);
    let from = (beside + sight.forward * ahead).normalize_or(nothing, sight.forward);
    let toward = target.normalize_or(nothing, from);
    let (axis, limited) = match cone {
        Some(cone) => cone.hold(toward, cone.at_rest(sight, from)),
        None => (toward, nothing.below(0.0)),
    };
    let too_near = ahead.le(sight.eye.dot(sight.forward).at_least(0.0));
    Swing { turn: Q::shortest_arc(from, axis, sight.up), axis, limited, too_near }
}

impl<L: Lane> Cone<L> {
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

/// The angle about `axis` from `up` to the pole, and the pole's pull from 0 to 1, which fades as
/// either of them nears the axis.
#[inline(always)]
pub(crate) fn roll_to_pole<L: Lane>(axis: V3<L>, up: V3<L>, pole: V3<L>) -> (L, L) {
    let (up, pole) = (up.reject(axis), pole.normalize().reject(axis));
    let pull = (up.length().min(pole.length()) * (1.0 / 0.05)).smoothstep();
    (up.cross(pole).dot(axis).atan2(up.dot(pole)), pull)
}

/// The same angle, within half a turn of 0.
#[inline(always)]
pub(crate) fn wrap<L: Lane>(angle: L) -> L {
    angle - (angle * (1.0 / TAU)).round() * TAU
}
