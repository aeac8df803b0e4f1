//! Vectors, at any number of lanes.

use std::ops::{Add, Mul, Neg, Sub};

use glam::{Vec3, Vec3A, Vec4};

use super::lane::Pack;
use super::{Lane, MAX_WIDTH};

const YZX: [usize; 3] = [1, 2, 0];

/// A three-dimensional vector in each lane.
#[derive(Clone, Copy)]
pub struct V3<L: Lane>(L::Triple);

impl<L: Lane + std::fmt::Debug> std::fmt::Debug for V3<L> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.to_array().fmt(formatter)
    }
}

impl<L: Lane> V3<L> {
    #[inline(always)]
    pub fn new(x: L, y: L, z: L) -> Self {
        Self(Pack::from_axes([x, y, z]))
    }

    #[inline(always)]
    pub fn splat(token: L::Token, vector: Vec3) -> Self {
        Self::new(L::splat(token, vector.x), L::splat(token, vector.y), L::splat(token, vector.z))
    }

    #[inline(always)]
    pub fn to_array(self) -> [L; 3] {
        self.0.axes()
    }

    /// Transposes a register for each axis into a vector for each lane. The fourth number is padding.
    #[inline(always)]
    pub(crate) fn by_lane(self) -> [Vec4; MAX_WIDTH] {
        let [x, y, z] = self.to_array();
        L::to_quads([x, y, z, z])
    }

    #[inline(always)]
    pub fn token(self) -> L::Token {
        self.to_array()[0].token()
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> L {
        self.times(other).sum()
    }

    #[inline(always)]
    pub fn sum(self) -> L {
        let [x, y, z] = self.to_array();
        x + y + z
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self((self.0 * other.0.shuffled(YZX) - self.0.shuffled(YZX) * other.0).shuffled(YZX))
    }

    /// Multiplied axis by axis.
    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self(self.0 * other.0)
    }

    /// Divided axis by axis.
    #[inline(always)]
    pub fn over(self, other: Self) -> Self {
        Self(self.0 / other.0)
    }

    /// Whether every axis is exactly 1.
    #[inline(always)]
    pub fn is_one(self) -> L::Mask {
        self.0.is_one()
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
        self.divided(self.length().at_least(1e-18))
    }

    #[inline(always)]
    pub fn divided(self, divisor: L) -> Self {
        self.over(Self::new(divisor, divisor, divisor))
    }

    /// At length 1, or `fallback` where the vector is no longer than `shortest`.
    #[inline(always)]
    pub fn normalize_or(self, shortest: L, fallback: Self) -> Self {
        let length = self.length();
        Self::select(shortest.lt(length), self.divided(length), fallback)
    }

    /// The part at right angles to a unit vector.
    #[inline(always)]
    pub fn reject(self, unit: Self) -> Self {
        self - unit * self.dot(unit)
    }

    /// Between equal vectors it returns exactly that vector. It subtracts where the usual formula
    /// adds, so that this holds for a negative zero too.
    #[inline(always)]
    pub fn lerp(self, to: Self, fraction: L) -> Self {
        self - (self - to) * fraction
    }

    #[inline(always)]
    pub fn select(mask: L::Mask, if_true: Self, if_false: Self) -> Self {
        Self(Pack::choose(mask, if_true.0, if_false.0))
    }
}

impl<L: Lane> Add for V3<L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl<L: Lane> Sub for V3<L> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl<L: Lane> Mul<L> for V3<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: L) -> Self {
        self.times(Self::new(factor, factor, factor))
    }
}

impl<L: Lane> Neg for V3<L> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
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

impl From<Vec3A> for V3<f32> {
    #[inline(always)]
    fn from(vector: Vec3A) -> Self {
        Self(vector)
    }
}

impl V3<f32> {
    /// The same in every lane.
    #[inline(always)]
    pub fn widen<L: Lane>(self, token: L::Token) -> V3<L> {
        V3::splat(token, self.into())
    }
}
