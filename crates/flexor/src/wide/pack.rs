//! A vector or a quaternion of many lanes, held as one register for each axis.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::lane::{Lane, Pack};

/// `N` registers: all the lanes' X, then all their Y, and so on.
#[derive(Clone, Copy, Debug)]
pub(super) struct AxisRegisters<L, const N: usize>([L; N]);

// The axes are written out, since a loop or a closure might not be inlined.
macro_rules! register_for_each_axis {
    ($count:literal: $($axis:literal)*) => {
        register_for_each_axis!(Add add $count: $($axis)*);
        register_for_each_axis!(Sub sub $count: $($axis)*);
        register_for_each_axis!(Mul mul $count: $($axis)*);
        register_for_each_axis!(Div div $count: $($axis)*);

        impl<L: Lane> Neg for AxisRegisters<L, $count> {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self([$(-self.0[$axis]),*])
            }
        }

        impl<L: Lane> Pack<L, $count> for AxisRegisters<L, $count> {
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
        impl<L: Lane> $operator for AxisRegisters<L, $count> {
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
