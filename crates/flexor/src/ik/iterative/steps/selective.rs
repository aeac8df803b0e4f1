//! Selectively damped least squares (Buss and Kim, 2005). Each singular direction of `J` gets a cap
//! of its own on its step: a tight one where large turns of the joints mostly cancel.

use glam::{Mat3A, Vec3A};

use super::{BOUND_ROUNDS, Entry, Freedom, Row, System, at, fill_normal, pull, withdraw};

/// The cap on the length of all the steps together, before caution.
const WIDEST_STEP: f32 = std::f32::consts::FRAC_PI_2;

/// A squared singular value below this is rounding.
const SINGULAR: f32 = 1e-6;

const JACOBI_SWEEPS: usize = 12;

pub(super) fn find(system: &mut System, damping: f32, caution: f32) {
    let [freedoms, _, rows] = system.used;
    let (size, cap) = (3 * rows, WIDEST_STEP / caution.max(1.0));
    // Caps alone cannot settle on a goal that is out of reach, so failed steps bring in damping.
    let damping = if caution > 1.0 { damping } else { 0.0 };
    let normal = &mut system.blocks[..at(rows, 0)];
    let (freedoms, rows) = (&mut system.freedoms[..freedoms], &mut system.rows[..rows]);
    let (values, rest) = system.numbers.split_at_mut(size * size);
    let (vectors, rest) = rest.split_at_mut(size * size);
    let (total, rest) = rest.split_at_mut(freedoms.len());
    let (part, leverage) = rest.split_at_mut(freedoms.len());
    for (leverage, freedom) in leverage.iter_mut().zip(&*freedoms) {
        *leverage = freedom
            .column(system.entries)
            .iter()
            .map(|entry| entry.effect.length_squared())
            .sum::<f32>()
            .sqrt();
    }
    fill_normal(normal, freedoms, system.entries);
    for _ in 0..BOUND_ROUNDS {
        unpack(normal, values, size);
        diagonalize(values, vectors, size);
        total.fill(0.0);
        for index in (0..size).filter(|index| values[index * (size + 1)] > SINGULAR) {
            for (row, vector) in rows.iter_mut().zip(vectors[index * size..].chunks_exact(3)) {
                row.multiplier = Vec3A::from_slice(vector);
            }
            let squared = values[index * (size + 1)] + damping;
            let direction = Direction { squared, rows, leverage };
            direction.steps(freedoms, system.entries, cap, part);
            total.iter_mut().zip(&*part).for_each(|(total, part)| *total += part);
        }
        limit_length(total, cap);
        let mut stopped = false;
        for (freedom, &step) in freedoms.iter_mut().zip(&*total) {
            if !freedom.held && freedom.take(step) {
                withdraw(freedom, system.entries, normal, rows);
                stopped = true;
            }
        }
        if !stopped {
            break;
        }
    }
}

/// One singular direction, whose left vector is in the rows' multipliers.
struct Direction<'a> {
    /// The singular value, squared and damped.
    squared: f32,
    rows: &'a [Row],
    /// For each freedom, how far a step of 1 moves all the targets.
    leverage: &'a [f32],
}

impl Direction<'_> {
    fn steps(&self, freedoms: &[Freedom], entries: &[Entry], cap: f32, steps: &mut [f32]) {
        let wanted: f32 = self.rows.iter().map(|row| row.multiplier.dot(row.error)).sum();
        let net_motion: f32 = self.rows.iter().map(|row| row.multiplier.length()).sum();
        // The paper sums a freedom at a time and caps the largest step. Lengths are used here
        // instead, because they do not depend on how a ball joint's three axes were chosen.
        let mut gross_motion = 0.0;
        for (step, freedom) in steps.iter_mut().zip(freedoms) {
            *step = if freedom.held {
                0.0
            } else {
                pull(freedom.column(entries), self.rows) / self.squared
            };
        }
        let mut start = 0;
        for joint in freedoms.chunk_by(Freedom::moves_with) {
            let span = start..start + joint.len();
            gross_motion += length(&steps[span.clone()]) * length(&self.leverage[span.clone()]);
            start = span.end;
        }
        steps.iter_mut().for_each(|step| *step *= wanted);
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

/// A lower triangle of blocks as a whole symmetric matrix.
fn unpack(normal: &[Mat3A], matrix: &mut [f32], size: usize) {
    for row in 0..size {
        for column in 0..=row {
            let value = normal[at(row / 3, column / 3)].col(column % 3)[row % 3];
            (matrix[row * size + column], matrix[column * size + row]) = (value, value);
        }
    }
}

/// Jacobi's method. It leaves the eigenvalues on the diagonal, and an eigenvector in each row of
/// `vectors`.
fn diagonalize(matrix: &mut [f32], vectors: &mut [f32], size: usize) {
    vectors.fill(0.0);
    vectors.iter_mut().step_by(size + 1).for_each(|one| *one = 1.0);
    for _ in 0..JACOBI_SWEEPS {
        let mut settled = true;
        for (p, q) in (1..size).flat_map(|q| (0..q).map(move |p| (p, q))) {
            let [pp, qq, pq] = [(p, p), (q, q), (p, q)].map(|(a, b)| matrix[a * size + b]);
            if pq * pq <= 1e-9 * (pp * qq).max(SINGULAR) {
                continue;
            }
            settled = false;
            let cot = (qq - pp) / (2.0 * pq);
            let tan = cot.signum() / (cot.abs() + (cot * cot + 1.0).sqrt());
            let cos = (tan * tan + 1.0).sqrt().recip();
            for rows in [&mut *matrix, &mut *vectors] {
                let (low, high) = rows.split_at_mut(q * size);
                for (a, b) in low[p * size..][..size].iter_mut().zip(high) {
                    (*a, *b) = (cos * (*a - tan * *b), cos * (*b + tan * *a));
                }
            }
            (matrix[p * size + p], matrix[q * size + q]) = (pp - tan * pq, qq + tan * pq);
            (matrix[p * size + q], matrix[q * size + p]) = (0.0, 0.0);
            for other in 0..size {
                matrix[other * size + p] = matrix[p * size + other];
                matrix[other * size + q] = matrix[q * size + other];
            }
        }
        if settled {
            break;
        }
    }
}
