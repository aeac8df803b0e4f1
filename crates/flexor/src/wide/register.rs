//! [`Lane`] for the widest register of each instruction set.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use fearless_simd::prelude::*;
use glam::{Affine3A, Vec4};

use super::pack::AxisRegisters;
use super::{Lane, LaneMask, MAX_WIDTH};

#[derive(Clone, Copy)]
pub(super) struct Wide<S: Simd>(S::f32s);

#[derive(Clone, Copy)]
pub(super) struct WideMask<S: Simd>(S::mask32s);

macro_rules! forward_operators {
    ($wrapper:ident: $($operator:ident $method:ident),*) => {$(
        impl<S: Simd> $operator for $wrapper<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
    ($wrapper:ident with f32: $($operator:ident $method:ident),*) => {$(
        impl<S: Simd> $operator<f32> for $wrapper<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                Self(self.0.$method(other))
            }
        }
    )*};
}

forward_operators!(Wide: Add add, Sub sub, Mul mul, Div div);
forward_operators!(Wide with f32: Add add, Sub sub, Mul mul);
forward_operators!(WideMask: BitAnd bitand, BitOr bitor);

impl<S: Simd> Neg for Wide<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<S: Simd> Not for WideMask<S> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl<S: Simd> LaneMask for WideMask<S> {
    #[inline(always)]
    fn bits(self) -> u64 {
        self.0.to_bitmask()
    }
}

impl<S: Simd> Lane for Wide<S> {
    type Mask = WideMask<S>;
    type Triple = AxisRegisters<Self, 3>;
    type Quad = AxisRegisters<Self, 4>;
    type Token = S;
    const WIDTH: usize = S::f32s::LEN;

    #[inline(always)]
    fn token(self) -> S {
        self.0.token()
    }

    #[inline(always)]
    fn enabled<R>(token: S, work: impl FnOnce() -> R) -> R {
        token.vectorize(work)
    }

    #[inline(always)]
    fn splat(token: S, value: f32) -> Self {
        Self(S::f32s::splat(token, value))
    }

    #[inline(always)]
    fn load(token: S, values: &[f32]) -> Self {
        Self(S::f32s::from_slice(token, &values[..Self::WIDTH]))
    }

    #[inline(always)]
    fn from_le_bytes<const SIZE: usize>(token: S, bytes: &[u8]) -> Self {
        // Every target that has these registers is little-endian.
        let bytes = S::u8s::from_slice(token, &bytes[..Self::WIDTH * size_of::<f32>()]);
        let shorts: S::u16s = if SIZE == 1 { bytes.widen().0 } else { bytes.bitcast() };
        let integers: S::i32s = shorts.widen().0.bitcast();
        Self(if SIZE == 4 { bytes.bitcast() } else { integers.to_float() })
    }

    #[inline(always)]
    fn store(self, values: &mut [f32]) {
        self.0.store_slice(&mut values[..Self::WIDTH]);
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }

    #[inline(always)]
    fn copysign(self, sign: Self) -> Self {
        Self(self.0.copysign(sign.0))
    }

    #[inline(always)]
    fn lt(self, other: Self) -> WideMask<S> {
        WideMask(self.0.simd_lt(other.0))
    }

    #[inline(always)]
    fn le(self, other: Self) -> WideMask<S> {
        WideMask(self.0.simd_le(other.0))
    }

    #[inline(always)]
    fn is(self, value: f32) -> WideMask<S> {
        WideMask(self.0.simd_eq(value))
    }

    #[inline(always)]
    fn mask(token: S, bits: u64) -> WideMask<S> {
        WideMask(S::mask32s::from_bitmask(token, bits))
    }

    #[inline(always)]
    fn from_quads(token: S, quad: impl Fn(usize) -> Vec4) -> [Self; 4] {
        // Each block of four lanes takes four quads, one in each row, and is then transposed.
        let mut rows = [[Vec4::ZERO; MAX_WIDTH / 4]; 4];
        for lane in 0..Self::WIDTH {
            rows[lane % 4][lane / 4] = quad(lane);
        }
        let [a, b, c, d]: &[[f32; MAX_WIDTH]; 4] = bytemuck::cast_ref(&rows);
        transposed([
            Self::load(token, a),
            Self::load(token, b),
            Self::load(token, c),
            Self::load(token, d),
        ])
    }

    #[inline(always)]
    fn to_quads(rows: [Self; 4]) -> [Vec4; MAX_WIDTH] {
        let mut blocks = [[Vec4::ZERO; MAX_WIDTH / 4]; 4];
        for (row, blocks) in transposed(rows).into_iter().zip(&mut blocks) {
            row.store(bytemuck::cast_mut::<_, [f32; MAX_WIDTH]>(blocks));
        }
        let mut quads = [Vec4::ZERO; MAX_WIDTH];
        for (lane, quad) in quads[..Self::WIDTH].iter_mut().enumerate() {
            *quad = blocks[lane % 4][lane / 4];
        }
        quads
    }

    #[inline(always)]
    fn matrix_product(token: S, outer: Affine3A, inner: Affine3A) -> Affine3A {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if let Some(avx2) = token.level().as_avx2() {
            return super::avx2::matrix_product(avx2, outer, inner);
        }
        let _ = token;
        outer * inner
    }

    #[inline(always)]
    fn select(mask: WideMask<S>, if_true: Self, if_false: Self) -> Self {
        Self(mask.0.select(if_true.0, if_false.0))
    }
}

/// Transposes each block of four lanes on its own, which every instruction set does quickly.
#[inline(always)]
fn transposed<S: Simd>([a, b, c, d]: [Wide<S>; 4]) -> [Wide<S>; 4] {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(avx2) = a.token().level().as_avx2() {
        let rows = [a, b, c, d];
        let mut numbers = [[0.0; 8]; 4];
        rows.iter().zip(&mut numbers).for_each(|(row, numbers)| row.store(numbers));
        let [a, b, c, d]: [[f32; 8]; 4] =
            bytemuck::cast(super::avx2::transposed(avx2, bytemuck::cast(numbers)));
        let token = rows[0].token();
        return [
            Wide::load(token, &a),
            Wide::load(token, &b),
            Wide::load(token, &c),
            Wide::load(token, &d),
        ];
    }
    // Any other register is one block. These are a0 c0 a1 c1 and a2 c2 a3 c3, and likewise for `b` and
    // `d`. Interleaving them again gives a0 b0 c0 d0, a1 b1 c1 d1, and so on.
    let (ac_low, ac_high) = a.0.interleave(c.0);
    let (bd_low, bd_high) = b.0.interleave(d.0);
    let (first, second) = ac_low.interleave(bd_low);
    let (third, fourth) = ac_high.interleave(bd_high);
    [Wide(first), Wide(second), Wide(third), Wide(fourth)]
}
