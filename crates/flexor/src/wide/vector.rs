use std::ops::{Add, Mul, Neg, Sub};

use glam::Vec3;

use super::Lane;

/// A three-dimensional vector in each lane.
#[derive(Clone, Copy, Debug)]
pub struct V3<L> {
    x: L,
    y: L,
    z: L,
}

impl<L: Lane> V3<L> {
    #[inline(always)]
    pub fn new(x: L, y: L, z: L) -> Self {
        Self { x, y, z }
    }

    #[inline(always)]
    pub fn splat(token: L::Token, vector: Vec3) -> Self {
        Self::new(L::splat(token, vector.x), L::splat(token, vector.y), L::splat(token, vector.z))
    }

    #[inline(always)]
    pub fn to_array(self) -> [L; 3] {
        [self.x, self.y, self.z]
    }

    #[inline(always)]
    pub fn token(self) -> L::Token {
        self.x.token()
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> L {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    #[inline(always)]
    pub fn length_squared(self) -> L {
        self.dot(self)
    }

    #[inline(always)]
    pub fn length(self) -> L {
        self.length_squared().sqrt()
    }

    /// At length 1. A zero vector stays zero.
    #[inline(always)]
    pub fn normalize(self) -> Self {
        self * self.length().at_least(1e-18).recip()
    }

    /// At length 1, or `fallback` where the vector is no longer than `shortest`.
    #[inline(always)]
    pub fn normalize_or(self, shortest: L, fallback: Self) -> Self {
        let length = self.length();
        Self::select(shortest.lt(length), self * length.at_least(1e-18).recip(), fallback)
    }

    /// The part at right angles to a unit vector.
    #[inline(always)]
    pub fn reject(self, unit: Self) -> Self {
        self - unit * self.dot(unit)
    }

    #[inline(always)]
    pub fn lerp(self, to: Self, fraction: L) -> Self {
        self + (to - self) * fraction
    }

    #[inline(always)]
    pub fn select(mask: L::Mask, if_true: Self, if_false: Self) -> Self {
        Self::new(
            L::select(mask, if_true.x, if_false.x),
            L::select(mask, if_true.y, if_false.y),
            L::select(mask, if_true.z, if_false.z),
        )
    }
}

impl<L: Lane> Add for V3<L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl<L: Lane> Sub for V3<L> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl<L: Lane> Mul<L> for V3<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: L) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

impl<L: Lane> Neg for V3<L> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

impl From<Vec3> for V3<f32> {
    #[inline(always)]
    fn from(vector: Vec3) -> Self {
        Self::splat((), vector)
    }
}

impl From<V3<f32>> for Vec3 {
    #[inline(always)]
    fn from(vector: V3<f32>) -> Self {
        Self::from_array(vector.to_array())
    }
}
