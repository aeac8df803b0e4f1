//! What "evenly scaled" means.
//!
//! Internal: this is public so that Flexor's own crates can share it, and may change in any release.
//!
//! An even (uniform) scale commutes with rotation, so a chain of evenly scaled bones is one rotation,
//! one translation and one size. An uneven scale shears the bones below it as they rotate, and takes
//! matrices. There is one measure of the difference:
//!
//! ```text
//! unevenness = (greatest axis - least axis) / |least axis|
//! ```
//!
//! Treating a scale as even moves a point by up to its unevenness times the point's distance from the
//! bone, and a direction by about as many radians. [`EVEN`] is the usual bound. The others are for
//! callers that can afford less error than that, or more.
//!
//! Axes of opposite signs measure 1 or more. Three equal negative axes measure 0, so a caller that
//! cannot handle a mirror also tests the sign. One that can handle any mirror passes `scale.abs()`.

use glam::{DMat3, DQuat, Vec3};

use crate::wide::{Lane, V3};

/// The usual bound. Exporters leave this much in scales that were meant to be even.
pub const EVEN: f32 = 1e-4;

/// A few units in the last place of an `f32`. For a short cut that must give the same pose as the
/// general path, to rounding.
pub const EVEN_TO_ROUNDING: f32 = 5e-7;

/// For bones between a solver's first joint and its effector. There the error moves the effector off
/// its goal, which it must reach to within 1e-5 of the chain's length.
pub const EVEN_INSIDE_CHAIN: f32 = 7e-6;

/// For the bone of a rigid body, which cannot shear. More than this is refused, so the bound is as
/// wide as collisions can bear: a millimetre in a metre.
pub const EVEN_FOR_PHYSICS: f32 = 1e-3;

/// More than this shows on the skin, and is reported to the user as a fault.
pub const EVEN_TO_THE_EYE: f32 = 0.02;

/// The numerator and the denominator of the unevenness.
#[inline(always)]
fn spread_and_size<L: Lane>(scale: V3<L>) -> (L, L) {
    let [x, y, z] = scale.to_array();
    let least = x.min(y).min(z);
    let greatest = x.max(y).max(z);
    (greatest - least, least.abs())
}

/// The unevenness of the scale in each lane. It is infinite or NaN if the least axis is 0.
#[inline(always)]
pub fn unevenness_of_lanes<L: Lane>(scale: V3<L>) -> L {
    let (spread, size) = spread_and_size(scale);
    spread / size
}

/// The lanes whose unevenness is at most `bound`. It does not divide, and does not look for NaN.
#[inline(always)]
pub fn even_lanes<L: Lane>(scale: V3<L>, bound: f32) -> L::Mask {
    let (spread, size) = spread_and_size(scale);
    spread.le(size * bound)
}

/// The unevenness of a scale. It is infinite or NaN if the least axis is 0.
#[inline(always)]
pub fn unevenness(scale: Vec3) -> f32 {
    unevenness_of_lanes::<f32>(scale.into())
}

/// Whether a scale's unevenness is at most `bound`. It does not look for NaN.
#[inline(always)]
pub fn is_even(scale: Vec3, bound: f32) -> bool {
    even_lanes::<f32>(scale.into(), bound)
}

/// The size of a model-space matrix, if the matrix is `rotation` times an even, positive scale.
///
/// Such a matrix is a product of several bones' transforms, each of which may be uneven by [`EVEN`]
/// along axes of its own. So it is compared entry by entry, with room for four such bones.
pub fn even_size_of_matrix(matrix: DMat3, rotation: DQuat) -> Option<f64> {
    let size = matrix.x_axis.length();
    let even = DMat3::from_quat(rotation) * size;
    matrix.abs_diff_eq(even, 4.0 * f64::from(EVEN) * size).then_some(size)
}
