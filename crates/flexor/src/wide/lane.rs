//! The traits for a number and a truth value in each lane, and their one-lane implementations.

use std::f32::consts::{FRAC_PI_2, PI};
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use glam::{Affine3A, Vec3A, Vec4};

/// How many lanes a row of floats holds: one cache line. The width of every [`Lane`] divides it.
pub const MAX_WIDTH: usize = 16;

/// One truth value in each lane.
pub trait LaneMask:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    /// Bit `i` is lane `i`.
    fn bits(self) -> u64;

    #[inline(always)]
    fn any(self) -> bool {
        self.bits() != 0
    }

    #[inline(always)]
    fn all(self) -> bool {
        !(!self).any()
    }
}

/// One `f32` for each of several independent problems. Plain `f32` is the one-lane case.
pub trait Lane:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
{
    type Mask: LaneMask;
    /// How a vector of these lanes is held.
    type Triple: Pack<Self, 3>;
    /// How a quaternion of these lanes is held.
    type Quad: Pack<Self, 4>;
    /// Proof that the processor has these lanes' instructions. Every constructor takes one.
    type Token: Copy;
    /// How many lanes there are.
    const WIDTH: usize;

    fn token(self) -> Self::Token;
    /// Runs `work` with these lanes' target features enabled. A function that is not inlined does not
    /// inherit them from its caller, so it wraps its body in this.
    fn enabled<R>(token: Self::Token, work: impl FnOnce() -> R) -> R;
    /// `value` in every lane.
    fn splat(token: Self::Token, value: f32) -> Self;
    /// Reads the first `WIDTH` values.
    fn load(token: Self::Token, values: &[f32]) -> Self;
    /// Reads the first `WIDTH` little-endian numbers of `SIZE` bytes: `u8` for 1, `u16` for 2, or `f32` for 4.
    /// There must be enough bytes for `WIDTH` of the largest.
    fn from_le_bytes<const SIZE: usize>(token: Self::Token, bytes: &[u8]) -> Self;
    /// Writes the first `WIDTH` values.
    fn store(self, values: &mut [f32]);
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn lt(self, other: Self) -> Self::Mask;
    fn le(self, other: Self) -> Self::Mask;
    /// The lanes that equal `value` exactly.
    fn is(self, value: f32) -> Self::Mask;
    /// The inverse of [`LaneMask::bits`]. Bits past the last lane are ignored.
    fn mask(token: Self::Token, bits: u64) -> Self::Mask;
    /// Transposes four numbers for each lane, which `quad` gives by lane, into four registers.
    fn from_quads(token: Self::Token, quad: impl Fn(usize) -> Vec4) -> [Self; 4];
    /// The inverse of [`from_quads`](Self::from_quads), in the first `WIDTH` places.
    fn to_quads(rows: [Self; 4]) -> [Vec4; MAX_WIDTH];
    fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;

    /// `outer * inner` of one pair of matrices, in as few of these registers as hold them.
    #[inline(always)]
    fn matrix_product(_token: Self::Token, outer: Affine3A, inner: Affine3A) -> Affine3A {
        outer * inner
    }

    /// `value` in every lane. Only the token of `self` is used.
    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self::splat(self.token(), value)
    }

    #[inline(always)]
    fn below(self, bound: f32) -> Self::Mask {
        self.lt(self.constant(bound))
    }

    #[inline(always)]
    fn above(self, bound: f32) -> Self::Mask {
        self.constant(bound).lt(self)
    }

    /// 0 for a finite number and NaN for any other. Added to a sum, it fails every later comparison.
    #[inline(always)]
    fn zero_if_finite(self) -> Self {
        self * 0.0
    }

    /// Gives `other` where either is NaN, on every processor.
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self::select(self.lt(other), self, other)
    }

    /// Gives `other` where either is NaN, on every processor.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self::select(other.lt(self), self, other)
    }

    #[inline(always)]
    fn at_least(self, bound: f32) -> Self {
        self.max(self.constant(bound))
    }

    #[inline(always)]
    fn at_most(self, bound: f32) -> Self {
        self.min(self.constant(bound))
    }

    #[inline(always)]
    fn recip(self) -> Self {
        self.constant(1.0) / self
    }

    #[inline(always)]
    fn one_minus(self) -> Self {
        self.constant(1.0) - self
    }

    #[inline(always)]
    fn lerp(self, to: Self, fraction: Self) -> Self {
        self + (to - self) * fraction
    }

    /// `3t² - 2t³`, with `t` clamped to between 0 and 1.
    #[inline(always)]
    fn smoothstep(self) -> Self {
        let t = self.at_least(0.0).at_most(1.0);
        t * t * (t * -2.0 + 3.0)
    }

    /// The nearest whole number, for magnitudes below 2²².
    #[inline(always)]
    fn round(self) -> Self {
        // An `f32` near 1.5 * 2²³ has no bits for a fraction, so the addition rounds it away.
        const SHIFT: f32 = 12_582_912.0;
        (self + SHIFT) - SHIFT
    }

    /// Sine and cosine of an angle in whole turns, to about 1e-7. Zero gives exactly (0, 1).
    #[inline(always)]
    fn sin_cos_turns(self) -> (Self, Self) {
        // Split the angle into whole quarter turns and a remainder `x` in radians.
        let turns = self - self.round();
        let quarters = (turns * 4.0).round();
        let x = (turns - quarters * 0.25) * (2.0 * PI);
        // Taylor series, with |x| at most pi / 4.
        let xx = x * x;
        let sin = ((xx * (1.0 / 362_880.0) - 1.0 / 5040.0) * xx + 1.0 / 120.0) * xx - 1.0 / 6.0;
        let sin = sin * xx * x + x;
        let cos = ((xx * (1.0 / 40_320.0) - 1.0 / 720.0) * xx + 1.0 / 24.0) * xx - 0.5;
        let cos = cos * xx + 1.0;
        // Add the quarter turns back by the formulas for a sum of angles. For `q` from -2 to 2 of
        // them, the cosine is 1 - |q| and the sine q * (2 - |q|).
        let quarter_cos = quarters.abs().one_minus();
        let quarter_sin = quarters * (quarter_cos + 1.0);
        (sin * quarter_cos + cos * quarter_sin, cos * quarter_cos - sin * quarter_sin)
    }

    /// Sine and cosine of an angle in radians.
    #[inline(always)]
    fn sin_cos(self) -> (Self, Self) {
        (self * (0.5 / PI)).sin_cos_turns()
    }

    /// The angle of (`x`, `self`) in radians, to about 3e-7. It is 0 at the origin.
    #[inline(always)]
    fn atan2(self, x: Self) -> Self {
        // Reflect the point into the first octant, where the tangent is at most 1.
        let abs_y = self.abs();
        let abs_x = x.abs();
        let ratio = abs_y.min(abs_x) / abs_y.max(abs_x).at_least(f32::MIN_POSITIVE);
        // Halving the angle brings its tangent under 0.42, where the Taylor series is short:
        // tan(a / 2) = tan(a) / (sqrt(1 + tan²(a)) + 1).
        let t = ratio / ((ratio * ratio + 1.0).sqrt() + 1.0);
        let tt = t * t;
        let mut series = tt * (-1.0 / 15.0) + 1.0 / 13.0;
        for coefficient in [-1.0 / 11.0, 1.0 / 9.0, -1.0 / 7.0, 0.2, -1.0 / 3.0, 1.0] {
            series = series * tt + coefficient;
        }
        let angle = series * t * 2.0;
        // Undo the reflections.
        let angle = Self::select(abs_x.lt(abs_y), -angle + FRAC_PI_2, angle);
        let angle = Self::select(x.below(0.0), -angle + PI, angle);
        Self::select(self.below(0.0), -angle, angle)
    }
}

/// How the `N` axes of a vector or a quaternion are held. With one lane they share one register, and
/// with many each has its own. Both do the same operations in the same order, so they round alike.
pub trait Pack<L: Lane, const N: usize>:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    fn from_axes(axes: [L; N]) -> Self;
    fn axes(self) -> [L; N];
    /// Its axes in another order.
    fn shuffled(self, order: [usize; N]) -> Self;
    fn choose(mask: L::Mask, if_true: Self, if_false: Self) -> Self;
    /// Whether every axis is exactly 1.
    fn is_one(self) -> L::Mask;
}

macro_rules! one_register {
    ($($vector:ident $count:literal: $($axis:literal)*;)*) => {$(
        impl Pack<f32, $count> for $vector {
            #[inline(always)]
            fn from_axes(axes: [f32; $count]) -> Self {
                Self::from_array(axes)
            }

            #[inline(always)]
            fn axes(self) -> [f32; $count] {
                self.to_array()
            }

            #[inline(always)]
            fn shuffled(self, order: [usize; $count]) -> Self {
                Self::new($(self[order[$axis]]),*)
            }

            #[inline(always)]
            fn choose(mask: bool, if_true: Self, if_false: Self) -> Self {
                if mask { if_true } else { if_false }
            }

            #[inline(always)]
            fn is_one(self) -> bool {
                self == Self::ONE
            }
        }
    )*};
}

one_register!(Vec3A 3: 0 1 2; Vec4 4: 0 1 2 3;);

impl LaneMask for bool {
    #[inline(always)]
    fn bits(self) -> u64 {
        u64::from(self)
    }
}

impl Lane for f32 {
    type Mask = bool;
    type Triple = Vec3A;
    type Quad = Vec4;
    type Token = ();
    const WIDTH: usize = 1;

    #[inline(always)]
    fn token(self) {}

    #[inline(always)]
    fn enabled<R>((): (), work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn splat((): (), value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn load((): (), values: &[f32]) -> Self {
        values[0]
    }

    #[inline(always)]
    fn from_le_bytes<const SIZE: usize>((): (), bytes: &[u8]) -> Self {
        match SIZE {
            1 => bytes[0].into(),
            2 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            _ => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }

    #[inline(always)]
    fn store(self, values: &mut [f32]) {
        values[0] = self;
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        f32::sqrt(self)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        f32::abs(self)
    }

    #[inline(always)]
    fn copysign(self, sign: Self) -> Self {
        f32::copysign(self, sign)
    }

    #[inline(always)]
    fn lt(self, other: Self) -> bool {
        self < other
    }

    #[inline(always)]
    fn le(self, other: Self) -> bool {
        self <= other
    }

    #[inline(always)]
    fn is(self, value: f32) -> bool {
        self == value
    }

    #[inline(always)]
    fn mask((): (), bits: u64) -> bool {
        bits & 1 == 1
    }

    #[inline(always)]
    fn from_quads((): (), quad: impl Fn(usize) -> Vec4) -> [Self; 4] {
        quad(0).to_array()
    }

    #[inline(always)]
    fn to_quads(rows: [Self; 4]) -> [Vec4; MAX_WIDTH] {
        [Vec4::from_array(rows); MAX_WIDTH]
    }

    #[inline(always)]
    fn select(mask: bool, if_true: Self, if_false: Self) -> Self {
        if mask { if_true } else { if_false }
    }
}
