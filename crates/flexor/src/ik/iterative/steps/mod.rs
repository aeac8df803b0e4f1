//! Three ways to find the steps of a [`System`]. Each leaves them in its freedoms.

mod damped;
mod selective;
mod xpbd;

use glam::{Mat3A, Vec3A};

use super::descent::Method;
use super::linear::{Entry, Freedom, Row, System};

/// How often a least-squares step is found again after bounds have stopped some freedoms.
const BOUND_ROUNDS: usize = 3;

impl System<'_> {
    /// `damping` is added to the diagonal of `J Jᵀ`. `caution` starts at 1 and grows as steps fail.
    pub(super) fn find_steps(&mut self, method: Method, damping: f32, caution: f32) {
        match method {
            Method::Damped => damped::find(self, damping),
            Method::SelectivelyDamped => selective::find(self, damping, caution),
            Method::Xpbd => xpbd::find(self, damping),
        }
    }
}

/// Where block (`row`, `column`) of a lower triangle is kept.
#[inline]
fn at(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

#[inline]
fn outer(left: Vec3A, right: Vec3A) -> Mat3A {
    Mat3A::from_cols(left * right.x, left * right.y, left * right.z)
}

/// Adds `sign` times a column's part of `J Jᵀ` to its lower triangle.
#[inline]
fn add_column(normal: &mut [Mat3A], column: &[Entry], sign: f32) {
    for (index, entry) in column.iter().enumerate() {
        let (effect, blocks) = (entry.effect * sign, &mut normal[at(entry.row, 0)..]);
        for other in &column[..=index] {
            blocks[other.row] += outer(effect, other.effect);
        }
    }
}

fn fill_normal(normal: &mut [Mat3A], freedoms: &[Freedom], entries: &[Entry]) {
    normal.fill(Mat3A::ZERO);
    freedoms.iter().for_each(|freedom| add_column(normal, freedom.column(entries), 1.0));
}

/// Takes a held freedom out of the system, leaving the others what it does not do.
#[inline]
fn withdraw(freedom: &Freedom, entries: &[Entry], normal: &mut [Mat3A], rows: &mut [Row]) {
    let column = freedom.column(entries);
    add_column(normal, column, -1.0);
    column.iter().for_each(|entry| rows[entry.row].error -= entry.effect * freedom.step);
}

/// A column of `J` times the multipliers.
#[inline]
fn pull(column: &[Entry], rows: &[Row]) -> f32 {
    column
        .iter()
        .map(|entry| entry.effect * rows[entry.row].multiplier)
        .sum::<Vec3A>()
        .element_sum()
}

/// The inverse of `L`, where `L Lᵀ` is `block` with `damping` added to its diagonal.
#[inline]
fn inverse_root(block: &Mat3A, damping: f32) -> Mat3A {
    // No pivot is truly below the damping, though rounding may make it seem so.
    let pivot = |square: f32| (square.max(0.0) + damping).sqrt().recip();
    let x = pivot(block.x_axis.x);
    let (yx, zx) = (block.x_axis.y * x, block.x_axis.z * x);
    let y = pivot(block.y_axis.y - yx * yx);
    let zy = (block.y_axis.z - zx * yx) * y;
    let z = pivot(block.z_axis.z - zx * zx - zy * zy);
    Mat3A::from_cols(
        Vec3A::new(x, -yx * x * y, (zy * yx * y - zx) * x * z),
        Vec3A::new(0.0, y, -zy * y * z),
        Vec3A::new(0.0, 0.0, z),
    )
}
