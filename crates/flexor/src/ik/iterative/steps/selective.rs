//! Selectively damped least squares (Buss and Kim, 2005). Each singular direction of `J` gets a cap
//! of its own on its step: a tight one where large rotations of the joints mostly cancel.
//!
//! The eigenvectors `u` of `J Jᵀ` are the left singular vectors of `J`, and its eigenvalues are
//! `σ²`. Before its cap, one direction's part of the steps is `(u · e) Jᵀ u / σ²`.

use glam::{Mat3A, Vec3A};

use super::{
    BOUND_ROUNDS, JacobianColumn, JacobianEntry, JacobianRow, LinearSystem, block_index,
    dot_multipliers, fill_normal, remove_column,
};

/// The cap on the length of all the steps together, while no pass has failed.
const MAX_STEP: f32 = std::f32::consts::FRAC_PI_2;

/// A squared singular value below this is rounding error.
const SINGULAR: f32 = 1e-6;

const JACOBI_SWEEPS: usize = 12;

pub(super) fn find_steps(system: &mut LinearSystem, damping: f32, damping_factor: f32) {
    let cap = MAX_STEP / damping_factor.max(1.0);
    // Caps alone cannot converge on a goal that is out of reach, so failed passes bring in damping.
    let damping = if damping_factor > 1.0 { damping } else { 0.0 };

    let columns = &mut system.columns[..system.used.columns];
    let rows = &mut system.rows[..system.used.rows];
    let size = 3 * rows.len();
    let normal = &mut system.blocks[..block_index(rows.len(), 0)];
    let (matrix, memory) = system.numbers.split_at_mut(size * size);
    let (eigenvectors, memory) = memory.split_at_mut(size * size);
    let (total_steps, memory) = memory.split_at_mut(columns.len());
    let (direction_steps, column_lengths) = memory.split_at_mut(columns.len());

    for (length, column) in column_lengths.iter_mut().zip(&*columns) {
        let squares =
            column.entries(system.entries).iter().map(|entry| entry.effect.length_squared());
        *length = squares.sum::<f32>().sqrt();
    }
    fill_normal(normal, columns, system.entries);
    for _ in 0..BOUND_ROUNDS {
        // 1. Find the singular directions.
        unpack(normal, matrix, size);
        diagonalize(matrix, eigenvectors, size);

        // 2. Sum their capped steps.
        total_steps.fill(0.0);
        let eigenvalue = |index: usize| matrix[index * (size + 1)];
        for index in (0..size).filter(|&index| eigenvalue(index) > SINGULAR) {
            for (row, part) in rows.iter_mut().zip(eigenvectors[index * size..].chunks_exact(3)) {
                row.multiplier = Vec3A::from_slice(part);
            }
            let value_squared = eigenvalue(index) + damping;
            let direction = SingularDirection { value_squared, rows, column_lengths };
            direction.find_steps(columns, system.entries, cap, direction_steps);
            total_steps.iter_mut().zip(&*direction_steps).for_each(|(total, step)| *total += step);
        }
        limit_length(total_steps, cap);

        // 3. Take out the columns that meet a bound, and go round again if there are any.
        let mut any_stopped = false;
        for (column, &step) in columns.iter_mut().zip(&*total_steps) {
            if !column.at_bound && column.set_step(step) {
                remove_column(column, system.entries, normal, rows);
                any_stopped = true;
            }
        }
        if !any_stopped {
            break;
        }
    }
}

/// One singular direction, whose left vector `u` is in the rows' multipliers.
struct SingularDirection<'a> {
    /// `σ²`, with any damping added.
    value_squared: f32,
    rows: &'a [JacobianRow],
    /// For each column, how far a step of 1 moves all the targets.
    column_lengths: &'a [f32],
}

impl SingularDirection<'_> {
    /// Its steps, capped in the ratio of how far the targets really move to how far the joints
    /// would move them one at a time.
    fn find_steps(
        &self,
        columns: &[JacobianColumn],
        entries: &[JacobianEntry],
        cap: f32,
        steps: &mut [f32],
    ) {
        for (step, column) in steps.iter_mut().zip(columns) {
            *step = if column.at_bound {
                0.0
            } else {
                dot_multipliers(column.entries(entries), self.rows) / self.value_squared
            };
        }

        // The paper sums a column at a time and caps the largest step. Lengths are used here
        // instead, because they do not depend on how a ball joint's three axes were chosen.
        let net_motion: f32 = self.rows.iter().map(|row| row.multiplier.length()).sum();
        let mut gross_motion = 0.0;
        let mut start = 0;
        for joint in columns.chunk_by(JacobianColumn::moves_with) {
            let end = start + joint.len();
            gross_motion += length(&steps[start..end]) * length(&self.column_lengths[start..end]);
            start = end;
        }

        let error_along: f32 = self.rows.iter().map(|row| row.multiplier.dot(row.error)).sum();
        steps.iter_mut().for_each(|step| *step *= error_along);
        limit_length(steps, cap * (net_motion / gross_motion).min(1.0));
    }
}

fn length(numbers: &[f32]) -> f32 {
    numbers.iter().map(|number| number * number).sum::<f32>().sqrt()
}

fn limit_length(steps: &mut [f32], cap: f32) {
    let length = length(steps);
    if length > cap {
        steps.iter_mut().for_each(|step| *step *= cap / length);
    }
}

/// Writes a lower triangle of blocks as a whole symmetric matrix, row by row.
fn unpack(normal: &[Mat3A], matrix: &mut [f32], size: usize) {
    for row in 0..size {
        for column in 0..=row {
            let value = normal[block_index(row / 3, column / 3)].col(column % 3)[row % 3];
            matrix[row * size + column] = value;
            matrix[column * size + row] = value;
        }
    }
}

/// Jacobi's eigenvalue method: each step is a plane rotation that makes element (p, q) zero. It
/// leaves the eigenvalues on the diagonal, and an eigenvector in each row of `eigenvectors`.
fn diagonalize(matrix: &mut [f32], eigenvectors: &mut [f32], size: usize) {
    eigenvectors.fill(0.0);
    eigenvectors.iter_mut().step_by(size + 1).for_each(|diagonal| *diagonal = 1.0);
    for _ in 0..JACOBI_SWEEPS {
        let mut is_diagonal = true;
        for (p, q) in (1..size).flat_map(|q| (0..q).map(move |p| (p, q))) {
            let pp = matrix[p * size + p];
            let qq = matrix[q * size + q];
            let pq = matrix[p * size + q];
            if pq * pq <= 1e-9 * (pp * qq).max(SINGULAR) {
                continue;
            }
            is_diagonal = false;

            // The rotation's tangent is the smaller root of t² + 2 t cot(2 angle) = 1.
            let cot = (qq - pp) / (2.0 * pq);
            let tan = cot.signum() / (cot.abs() + (cot * cot + 1.0).sqrt());
            let cos = (tan * tan + 1.0).sqrt().recip();
            for rows in [&mut *matrix, &mut *eigenvectors] {
                let (before_q, row_q) = rows.split_at_mut(q * size);
                for (in_p, in_q) in before_q[p * size..][..size].iter_mut().zip(row_q) {
                    let old_p = *in_p;
                    *in_p = cos * (old_p - tan * *in_q);
                    *in_q = cos * (*in_q + tan * old_p);
                }
            }
            matrix[p * size + p] = pp - tan * pq;
            matrix[q * size + q] = qq + tan * pq;
            matrix[p * size + q] = 0.0;
            matrix[q * size + p] = 0.0;
            // The matrix stays symmetric, so the two columns are copies of the two rows.
            for other in 0..size {
                matrix[other * size + p] = matrix[p * size + other];
                matrix[other * size + q] = matrix[q * size + other];
            }
        }
        if is_diagonal {
            break;
        }
    }
}
