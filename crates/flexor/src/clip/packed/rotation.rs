//! Rotations as three numbers, and their interpolation.
//!
//! A unit quaternion `(v, w)` is stored as its stereographic projection `p = v / (1 + w)`, also known
//! as its modified Rodrigues parameters. The way back needs no square root, and any three numbers
//! are a rotation: `(p, (1 - p²) / 2)` is the quaternion at a length of `(1 + p²) / 2`.

use glam::{Quat, Vec3A};

use crate::wide::{Lane, Q, V3};

/// No number of a projection is larger than this. [`project`] gives at most the square root of 3.
pub(super) const LARGEST_PROJECTION: f32 = 2.0;

/// Projects the rotation's quaternion or its negative. The one on the side of `near` keeps a track's
/// range small, and is taken unless it is close to the projection's pole, where `w` is -1.
pub(super) fn project(rotation: Quat, near: Quat) -> Vec3A {
    let near = if near.w < 0.0 { -near } else { near };
    let nearer = if rotation.dot(near) < 0.0 { -rotation } else { rotation };
    let chosen = if nearer.w < -0.5 { -nearer } else { nearer };
    Vec3A::from(chosen.xyz()) / (1.0 + chosen.w)
}

/// A slerp between two projected rotations, at one fraction for any number of them.
///
/// It is a normalised lerp whose fraction is corrected for the angle. With the fraction as `u`, from
/// -1 to 1, and quaternions that are `2 h` apart, a lerp at `tan(u h) / tan(h)` is the slerp at `u`.
/// In powers of `x = tan²(h)`, that is `u + x (u³ - u) / 3 + x² (u³ - u) (2 u² - 3) / 15`. The terms
/// left out come to 2e-5 radians across a rotation of 60 degrees. The packer adds frames where that
/// matters.
#[derive(Clone, Copy)]
pub(super) struct Slerp {
    series: [f32; 3],
}

impl Slerp {
    #[inline(always)]
    pub(super) fn new(fraction: f32) -> Self {
        let u = fraction * 2.0 - 1.0;
        let cubic = u * (u * u - 1.0);
        Self { series: [u, cubic * (1.0 / 3.0), cubic * (u * u * 2.0 - 3.0) * (1.0 / 15.0)] }
    }

    #[inline(always)]
    pub(super) fn between<L: Lane>(&self, from: V3<L>, to: V3<L>) -> Q<L> {
        normalized(self.unnormalized(from, to))
    }

    #[inline(always)]
    pub(super) fn unnormalized<L: Lane>(&self, from: V3<L>, to: V3<L>) -> Q<L> {
        let from = unproject(from);
        let to = unproject(to);
        let from_length = from.w().one_minus();
        let to_length = to.w().one_minus();

        // tan²(h) = (1 - cos(2 h)) / (1 + cos(2 h)), with both lengths multiplied through.
        let dot = from.dot(to);
        let lengths = from_length * to_length;
        let x = (lengths - dot.abs()) / (lengths + dot.abs());
        let u = (x * self.series[2] + self.series[1]) * x + self.series[0];

        // Each weight has the other's length, which makes the lengths equal without a division. The
        // sign takes the short way round.
        let from_weight = u.one_minus() * to_length;
        let to_weight = ((u + 1.0) * from_length).copysign(dot);
        from.scaled(from_weight) + to.scaled(to_weight)
    }
}

/// Finishes [`Slerp::unnormalized`], whose length is never near 0.
#[inline(always)]
pub(super) fn normalized<L: Lane>(rotation: Q<L>) -> Q<L> {
    rotation.scaled(rotation.dot(rotation).sqrt().recip())
}

/// The quaternion, at a length of `1 - w`.
#[inline(always)]
fn unproject<L: Lane>(projection: V3<L>) -> Q<L> {
    Q::new(projection, projection.length_squared() * -0.5 + 0.5)
}
