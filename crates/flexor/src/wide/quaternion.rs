use std::ops::Mul;

use glam::{Quat, Vec3};

use super::{Lane, V3};

/// A rotation in each lane.
#[derive(Clone, Copy, Debug)]
pub struct Q<L> {
    vector: V3<L>,
    w: L,
}

impl<L: Lane> Q<L> {
    #[inline(always)]
    pub fn new(vector: V3<L>, w: L) -> Self {
        Self { vector, w }
    }

    #[inline(always)]
    pub fn splat(token: L::Token, rotation: Quat) -> Self {
        Self::new(V3::splat(token, rotation.xyz()), L::splat(token, rotation.w))
    }

    #[inline(always)]
    pub fn identity(token: L::Token) -> Self {
        Self::new(V3::splat(token, Vec3::ZERO), L::splat(token, 1.0))
    }

    /// About a unit axis, in radians.
    #[inline(always)]
    pub fn from_axis_angle(axis: V3<L>, angle: L) -> Self {
        let (sin, cos) = (angle * 0.5).sin_cos();
        Self::new(axis * sin, cos)
    }

    /// About the vector, by its length in radians.
    #[inline(always)]
    pub fn from_scaled_axis(scaled_axis: V3<L>) -> Self {
        Self::from_axis_angle(scaled_axis.normalize(), scaled_axis.length())
    }

    /// The shortest turn from one unit vector to another, accurate at every angle. Between opposite
    /// vectors it is half a turn about `fallback_axis`, which must not lie along them.
    #[inline(always)]
    pub fn shortest_arc(from: V3<L>, to: V3<L>, fallback_axis: V3<L>) -> Self {
        // The sum and the difference have lengths 2 cos and 2 sin of half the angle. Unlike 1 + dot,
        // the smaller of them is nearly exact, and so is its cross product with `from`.
        let (sum, difference) = (from + to, to - from);
        let (cos, sin) = (sum.length(), difference.length());
        let axis = from.cross(V3::select(cos.lt(sin), sum, difference));
        let axis_length = axis.length();
        let axis = V3::select(axis_length.above(1e-7) | sin.lt(cos), axis, fallback_axis);
        Self::new(axis.reject(from).normalize() * sin, cos).normalize()
    }

    #[inline(always)]
    pub fn vector(self) -> V3<L> {
        self.vector
    }

    #[inline(always)]
    pub fn w(self) -> L {
        self.w
    }

    /// The axis times the angle in radians, the short way round.
    #[inline(always)]
    pub fn to_scaled_axis(self) -> V3<L> {
        let vector = V3::select(self.w.below(0.0), -self.vector, self.vector);
        vector.normalize() * (vector.length().atan2(self.w.abs()) * 2.0)
    }

    /// That fraction of the turn, the short way round.
    #[inline(always)]
    pub fn part(self, fraction: L) -> Self {
        let part = Self::from_scaled_axis(self.to_scaled_axis() * fraction);
        Self::select(fraction.below(1.0), part, self)
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> L {
        self.vector.dot(other.vector) + self.w * other.w
    }

    #[inline(always)]
    pub fn normalize(self) -> Self {
        let scale = self.dot(self).sqrt().at_least(1e-18).recip();
        Self::new(self.vector * scale, self.w * scale)
    }

    #[inline(always)]
    pub fn inverse(self) -> Self {
        Self::new(-self.vector, self.w)
    }

    /// `turn`, which is given in this rotation's own axes, as seen from outside them.
    #[inline(always)]
    pub fn carry(self, turn: Self) -> Self {
        Self::new(self * turn.vector, turn.w)
    }

    #[inline(always)]
    pub fn select(mask: L::Mask, if_true: Self, if_false: Self) -> Self {
        let vector = V3::select(mask, if_true.vector, if_false.vector);
        Self::new(vector, L::select(mask, if_true.w, if_false.w))
    }
}

impl<L: Lane> Mul for Q<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::new(
            other.vector * self.w + self.vector * other.w + self.vector.cross(other.vector),
            self.w * other.w - self.vector.dot(other.vector),
        )
    }
}

impl<L: Lane> Mul<V3<L>> for Q<L> {
    type Output = V3<L>;

    #[inline(always)]
    fn mul(self, vector: V3<L>) -> V3<L> {
        let half = self.vector.cross(vector);
        let twice = half + half;
        vector + twice * self.w + self.vector.cross(twice)
    }
}

impl From<Quat> for Q<f32> {
    #[inline(always)]
    fn from(rotation: Quat) -> Self {
        Self::splat((), rotation)
    }
}

impl From<Q<f32>> for Quat {
    #[inline(always)]
    fn from(rotation: Q<f32>) -> Self {
        Self::from_vec4(Vec3::from(rotation.vector).extend(rotation.w))
    }
}
