//! Three ways to find the steps of a [`LinearSystem`], and the algebra on 3 by 3 blocks that they
//! share. Each leaves the steps in the system's columns.
//!
//! The *normal matrix* is `J Jᵀ`. It is symmetric, so only its lower triangle of blocks is kept.

mod damped;
mod selective;
mod xpbd;

use glam::{Mat3A, Vec3A};

use super::jacobian::{JacobianColumn, JacobianEntry, JacobianRow, LinearSystem};

/// How each pass of a whole-body solve finds its step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Damped least squares, with damping that adapts. It reaches a goal soonest.
    #[default]
    Damped,
    /// Selectively damped least squares, which damps only the directions that are nearly singular.
    SelectivelyDamped,
    /// Position-based dynamics, one effector after another. The cost of a pass grows least with
    /// the number of effectors.
    Xpbd,
}

/// How often least-squares steps are found again, after bounds have stopped some of them.
const BOUND_ROUNDS: usize = 3;

impl LinearSystem<'_> {
    /// `damping` is added to the diagonal of `J Jᵀ`. `damping_factor` is a part of it, which starts
    /// at 1 and grows as passes fail.
    pub(super) fn find_steps(&mut self, method: Method, damping: f32, damping_factor: f32) {
        match method {
            Method::Damped => damped::find_steps(self, damping),
            Method::SelectivelyDamped => selective::find_steps(self, damping, damping_factor),
            Method::Xpbd => xpbd::find_steps(self, damping),
        }
    }
}

/// Where block (`row`, `column`) of a lower triangle is kept.
#[inline]
fn block_index(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

/// `left rightᵀ`.
#[inline]
fn outer_product(left: Vec3A, right: Vec3A) -> Mat3A {
    Mat3A::from_cols(left * right.x, left * right.y, left * right.z)
}

/// Adds `sign` times one column's part of the normal matrix.
#[inline]
fn add_to_normal(normal: &mut [Mat3A], column: &[JacobianEntry], sign: f32) {
    for (index, entry) in column.iter().enumerate() {
        let effect = entry.effect * sign;
        let row_blocks = &mut normal[block_index(entry.row, 0)..];
        for other in &column[..=index] {
            row_blocks[other.row] += outer_product(effect, other.effect);
        }
    }
}

fn fill_normal(normal: &mut [Mat3A], columns: &[JacobianColumn], entries: &[JacobianEntry]) {
    normal.fill(Mat3A::ZERO);
    columns.iter().for_each(|column| add_to_normal(normal, column.entries(entries), 1.0));
}

/// Takes a column that is at its bound out of the system. What its step does is taken off the
/// errors, so that the other columns make up the rest.
#[inline]
fn remove_column(
    column: &JacobianColumn,
    entries: &[JacobianEntry],
    normal: &mut [Mat3A],
    rows: &mut [JacobianRow],
) {
    let entries = column.entries(entries);
    add_to_normal(normal, entries, -1.0);
    entries.iter().for_each(|entry| rows[entry.row].error -= entry.effect * column.step);
}

/// One column's element of `Jᵀ λ`.
#[inline]
fn dot_multipliers(column: &[JacobianEntry], rows: &[JacobianRow]) -> f32 {
    let products = column.iter().map(|entry| entry.effect * rows[entry.row].multiplier);
    products.sum::<Vec3A>().element_sum()
}

/// The inverse of the lower triangular `L`, where `L Lᵀ` is `block` with `damping` added to its
/// diagonal.
#[inline]
fn inverse_cholesky(block: &Mat3A, damping: f32) -> Mat3A {
    // No pivot is truly below the damping, though rounding may make it seem so.
    let inverse_pivot = |square: f32| (square.max(0.0) + damping).sqrt().recip();
    // `x`, `y` and `z` are the inverses of L's diagonal, and `yx`, `zx` and `zy` are its other
    // elements.
    let x = inverse_pivot(block.x_axis.x);
    let yx = block.x_axis.y * x;
    let zx = block.x_axis.z * x;
    let y = inverse_pivot(block.y_axis.y - yx * yx);
    let zy = (block.y_axis.z - zx * yx) * y;
    let z = inverse_pivot(block.z_axis.z - zx * zx - zy * zy);
    Mat3A::from_cols(
        Vec3A::new(x, -yx * x * y, (zy * yx * y - zx) * x * z),
        Vec3A::new(0.0, y, -zy * y * z),
        Vec3A::new(0.0, 0.0, z),
    )
}
