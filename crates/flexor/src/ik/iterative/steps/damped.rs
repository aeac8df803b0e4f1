//! Damped least squares: `x = Jᵀ λ`, where `(J Jᵀ + damping) λ = e`. The multipliers `λ` are found
//! by Cholesky's method on 3 by 3 blocks.

use glam::Mat3A;

use super::{
    BOUND_ROUNDS, JacobianRow, LinearSystem, block_index, dot_multipliers, fill_normal,
    inverse_cholesky, remove_column,
};

pub(super) fn find_steps(system: &mut LinearSystem, damping: f32) {
    let (normal, factor) = system.blocks.split_at_mut(block_index(system.used.rows, 0));
    let columns = &mut system.columns[..system.used.columns];
    let rows = &mut system.rows[..system.used.rows];
    fill_normal(normal, columns, system.entries);
    for _ in 0..BOUND_ROUNDS {
        factorize(normal, factor, rows.len(), damping);
        find_multipliers(factor, rows);
        let mut any_stopped = false;
        for column in columns.iter_mut().filter(|column| !column.at_bound) {
            if column.set_step(dot_multipliers(column.entries(system.entries), rows)) {
                remove_column(column, system.entries, normal, rows);
                any_stopped = true;
            }
        }
        if !any_stopped {
            break;
        }
    }
}

/// Finds `L` such that `L Lᵀ = J Jᵀ + damping`. It leaves the blocks of `L` in `factor`, those on
/// the diagonal inverted.
fn factorize(normal: &[Mat3A], factor: &mut [Mat3A], size: usize, damping: f32) {
    for row in 0..size {
        for column in 0..=row {
            let in_row = &factor[block_index(row, 0)..][..column];
            let pairs = in_row.iter().zip(&factor[block_index(column, 0)..]);
            let whole = normal[block_index(row, column)];
            let block = pairs.fold(whole, |sum, (a, b)| sum - *a * b.transpose());
            factor[block_index(row, column)] = if column == row {
                inverse_cholesky(&block, damping)
            } else {
                block * factor[block_index(column, column)].transpose()
            };
        }
    }
}

/// Solves `L Lᵀ λ = e`, by forward and then backward substitution.
fn find_multipliers(factor: &[Mat3A], rows: &mut [JacobianRow]) {
    for row in 0..rows.len() {
        let known = factor[block_index(row, 0)..].iter().zip(&rows[..row]);
        let remainder =
            known.fold(rows[row].error, |sum, (block, above)| sum - *block * above.multiplier);
        rows[row].multiplier = factor[block_index(row, row)] * remainder;
    }
    for row in (0..rows.len()).rev() {
        let multiplier = factor[block_index(row, row)].transpose() * rows[row].multiplier;
        rows[row].multiplier = multiplier;
        for (block, above) in factor[block_index(row, 0)..].iter().zip(&mut rows[..row]) {
            above.multiplier -= block.transpose() * multiplier;
        }
    }
}
