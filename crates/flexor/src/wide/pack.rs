//! How a vector or a quaternion is held: as a register of many lanes for each axis, or for one lane
//! as one register. Both make the same operations in the same order, so they round alike.

use std::ops::{Add, Div, Mul, Neg, Sub};

use glam::{Vec3A, Vec4};

use super::Lane;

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

#[derive(Clone, Copy, Debug)]
pub(super) struct Axes<L, const N: usize>([L; N]);

macro_rules! register_for_each_axis {
    ($count:literal: $($axis:literal)*) => {
        register_for_each_axis!(Add add $count: $($axis)*);
        register_for_each_axis!(Sub sub $count: $($axis)*);
        register_for_each_axis!(Mul mul $count: $($axis)*);
        register_for_each_axis!(Div div $count: $($axis)*);

        impl<L: Lane> Neg for Axes<L, $count> {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self([$(-self.0[$axis]),*])
            }
        }

        impl<L: Lane> Pack<L, $count> for Axes<L, $count> {
            #[inline(always)]
            fn from_axes(axes: [L; $count]) -> Self {
                Self(axes)
            }

            #[inline(always)]
            fn axes(self) -> [L; $count] {
                self.0
            }

            #[inline(always)]
            fn shuffled(self, order: [usize; $count]) -> Self {
                Self([$(self.0[order[$axis]]),*])
            }

            #[inline(always)]
            fn choose(mask: L::Mask, if_true: Self, if_false: Self) -> Self {
                Self([$(L::select(mask, if_true.0[$axis], if_false.0[$axis])),*])
            }

            #[inline(always)]
            fn is_one(self) -> L::Mask {
                $(self.0[$axis].is(1.0))&*
            }
        }
    };
    ($operator:ident $method:ident $count:literal: $($axis:literal)*) => {
        impl<L: Lane> $operator for Axes<L, $count> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self([$(self.0[$axis].$method(other.0[$axis])),*])
            }
        }
    };
}

register_for_each_axis!(3: 0 1 2);
register_for_each_axis!(4: 0 1 2 3);
