//! Damped least squares: `x = Jᵀ (J Jᵀ + damping)⁻¹ e`, by Cholesky's method on 3 by 3 blocks.

use glam::Mat3A;

use super::{BOUND_ROUNDS, Row, System, at, fill_normal, inverse_root, pull, withdraw};

pub(super) fn find(system: &mut System, damping: f32) {
    let [freedoms, _, rows] = system.used;
    let (normal, factor) = system.blocks.split_at_mut(at(rows, 0));
    let (freedoms, rows) = (&mut system.freedoms[..freedoms], &mut system.rows[..rows]);
    fill_normal(normal, freedoms, system.entries);
    for _ in 0..BOUND_ROUNDS {
        factorize(normal, factor, rows.len(), damping);
        substitute(factor, rows);
        let mut stopped = false;
        for freedom in freedoms.iter_mut().filter(|freedom| !freedom.held) {
            if freedom.take(pull(freedom.column(system.entries), rows)) {
                withdraw(freedom, system.entries, normal, rows);
                stopped = true;
            }
        }
        if !stopped {
            break;
        }
    }
}

/// Leaves the blocks of `L` in `factor`, those on the diagonal inverted.
fn factorize(normal: &[Mat3A], factor: &mut [Mat3A], size: usize, damping: f32) {
    for row in 0..size {
        for column in 0..=row {
            let pairs = factor[at(row, 0)..][..column].iter().zip(&factor[at(column, 0)..]);
            let block = pairs.fold(normal[at(row, column)], |sum, (a, b)| sum - *a * b.transpose());
            factor[at(row, column)] = if column == row {
                inverse_root(&block, damping)
            } else {
                block * factor[at(column, column)].transpose()
            };
        }
    }
}

/// Solves `L Lᵀ multipliers = errors`.
fn substitute(factor: &[Mat3A], rows: &mut [Row]) {
    for row in 0..rows.len() {
        let known = factor[at(row, 0)..].iter().zip(&rows[..row]);
        let left =
            known.fold(rows[row].error, |sum, (block, above)| sum - *block * above.multiplier);
        rows[row].multiplier = factor[at(row, row)] * left;
    }
    for row in (0..rows.len()).rev() {
        let multiplier = factor[at(row, row)].transpose() * rows[row].multiplier;
        rows[row].multiplier = multiplier;
        for (block, above) in factor[at(row, 0)..].iter().zip(&mut rows[..row]) {
            above.multiplier -= block.transpose() * multiplier;
        }
    }
}
