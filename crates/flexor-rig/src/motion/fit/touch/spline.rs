//! Least squares for several values that vary smoothly in time, as one uniform cubic B-spline.
//!
//! Each instant touches four control points, so the normal equations are banded. A loop adds a few full
//! rows at the end. A skyline Cholesky factorisation solves both in linear time.

/// A point in time, as the four control points that it blends and their weights.
pub(super) type Blend = [(usize, f32); 4];

pub(super) struct Spline {
    spans: usize,
    is_loop: bool,
    /// How many values it has at each instant.
    width: usize,
    /// By control point, then by value.
    controls: Vec<f32>,
}

impl Spline {
    /// It is zero throughout.
    pub(super) fn new(spans: usize, is_loop: bool, width: usize) -> Self {
        let count = if is_loop { spans } else { spans + 3 };
        Self { spans, is_loop, width, controls: vec![0.0; count * width] }
    }

    fn control_count(&self) -> usize {
        self.controls.len() / self.width
    }

    /// `time` runs from 0 to 1.
    pub(super) fn blend(&self, time: f64) -> Blend {
        let place = time * self.spans as f64;
        let span = (place as usize).min(self.spans - 1);
        let t = (place - span as f64) as f32;
        let s = 1.0 - t;
        let inner = |t: f32| 4.0 - 3.0 * t * t * (2.0 - t);
        let weights = [s * s * s, inner(t), inner(s), t * t * t];
        std::array::from_fn(|at| ((span + at) % self.control_count(), weights[at] / 6.0))
    }

    pub(super) fn values(&self, blend: &Blend, values: &mut [f32]) {
        values.fill(0.0);
        for &(control, weight) in blend {
            for (value, own) in values.iter_mut().zip(&self.controls[control * self.width..]) {
                *value += weight * own;
            }
        }
    }

    /// Equations that ask for nothing yet.
    pub(super) fn equations(&self) -> Equations {
        let count = self.control_count();
        let mut starts = vec![0];
        let mut firsts = Vec::new();
        for row in 0..self.controls.len() {
            let control = row / self.width;
            let wraps = self.is_loop && control + 3 >= count;
            firsts.push(if wraps { 0 } else { control.saturating_sub(3) * self.width });
            starts.push(starts[row] + row + 1 - firsts[row]);
        }
        Equations {
            width: self.width,
            matrix: vec![0.0; starts[firsts.len()]],
            right: vec![0.0; firsts.len()],
            starts,
            firsts,
        }
    }

    /// Adds a cost on each value: its weight, times the square of this sum of successive control points.
    pub(super) fn add_differences(
        &self,
        equations: &mut Equations,
        stencil: &[f32],
        weights: &[f32],
    ) {
        let count = self.control_count();
        for first in 0..if self.is_loop { count } else { count + 1 - stencil.len() } {
            let controls = || (first..).map(|control| control % count).zip(stencil);
            for ((one, factor), (other, other_factor)) in
                controls().flat_map(|one| controls().map(move |other| (one, other)))
            {
                for (value, weight) in weights.iter().enumerate().filter(|_| other <= one) {
                    let at = equations.index(one * self.width + value, other * self.width + value);
                    equations.matrix[at] += f64::from(weight * factor * other_factor);
                }
            }
        }
    }

    /// The mean over time of the cost that [`add_differences`](Self::add_differences) stands for.
    pub(super) fn mean_square(&self, stencil: &[f32], weights: &[f32]) -> f32 {
        let mut total = 0.0;
        for first in 0..self.spans {
            for (value, weight) in weights.iter().enumerate() {
                let at = |control: usize| {
                    self.controls[control % self.control_count() * self.width + value]
                };
                total += weight
                    * (first..)
                        .zip(stencil)
                        .map(|(control, factor)| factor * at(control))
                        .sum::<f32>()
                        .powi(2);
            }
        }
        total / self.spans as f32
    }

    /// Moves toward the solution, and no control point by more than `max_step`. `damping` is the cost of
    /// changing each value. Returns the largest change of one.
    pub(super) fn step(&mut self, mut equations: Equations, damping: &[f32], max_step: f32) -> f32 {
        for (row, (&old, &damping)) in self.controls.iter().zip(damping.iter().cycle()).enumerate()
        {
            let at = equations.index(row, row);
            equations.matrix[at] += f64::from(damping);
            equations.right[row] += f64::from(damping * old);
        }
        let solution = equations.solve();
        if !solution.iter().all(|value| value.is_finite()) {
            return 0.0;
        }
        let mut largest = 0.0_f32;
        for (old, new) in self.controls.chunks_mut(self.width).zip(solution.chunks(self.width)) {
            let change = old
                .iter()
                .zip(new)
                .map(|(&old, &new)| (new as f32 - old).abs())
                .fold(0.0, f32::max);
            let share = (max_step / change).min(1.0);
            old.iter_mut().zip(new).for_each(|(old, &new)| *old += share * (new as f32 - *old));
            largest = largest.max(share * change);
        }
        largest
    }
}

/// The normal equations of the values at one instant.
pub(super) struct Cost {
    /// By row and column. It is symmetric.
    matrix: Vec<f32>,
    right: Vec<f32>,
    pub(super) is_empty: bool,
}

impl Cost {
    pub(super) fn new(width: usize) -> Self {
        Self { matrix: vec![0.0; width * width], right: vec![0.0; width], is_empty: true }
    }

    pub(super) fn clear(&mut self) {
        if !self.is_empty {
            self.matrix.fill(0.0);
            self.right.fill(0.0);
            self.is_empty = true;
        }
    }

    /// Adds `weight * (row · values - wanted)²`.
    pub(super) fn add(&mut self, row: &[f32], wanted: f32, weight: f32) {
        self.is_empty = false;
        for ((line, right), &factor) in
            self.matrix.chunks_exact_mut(row.len()).zip(&mut self.right).zip(row)
        {
            if factor != 0.0 {
                let factor = weight * factor;
                line.iter_mut().zip(row).for_each(|(entry, other)| *entry += factor * other);
                *right += factor * wanted;
            }
        }
    }
}

/// The normal equations of all the control points. Only the lower triangle is held.
#[derive(Clone)]
pub(super) struct Equations {
    width: usize,
    /// By row: its first column that is held, and where that is in `matrix`.
    firsts: Vec<usize>,
    starts: Vec<usize>,
    matrix: Vec<f64>,
    right: Vec<f64>,
}

impl Equations {
    fn index(&self, row: usize, column: usize) -> usize {
        self.starts[row] + column - self.firsts[row]
    }

    pub(super) fn add(&mut self, blend: &Blend, cost: &Cost, weight: f32) {
        let width = self.width;
        for &(one, share) in blend {
            for (value, line) in cost
                .matrix
                .chunks_exact(width)
                .enumerate()
                .filter(|(value, line)| line[*value] != 0.0)
            {
                let row = one * width + value;
                self.right[row] += f64::from(weight * share * cost.right[value]);
                for &(other, other_share) in blend.iter().filter(|(other, _)| *other <= one) {
                    let factor = weight * share * other_share;
                    let entries = self.index(row, other * width)..self.starts[row + 1];
                    for (entry, own) in self.matrix[entries].iter_mut().zip(line) {
                        *entry += f64::from(factor * own);
                    }
                }
            }
        }
    }

    fn solve(mut self) -> Vec<f64> {
        let mut values = self.right;
        for (row, &first) in self.firsts.iter().enumerate() {
            let (earlier, rest) = self.matrix.split_at_mut(self.starts[row]);
            let own = &mut rest[..=row - first];
            for column in first..row {
                let shared = first.max(self.firsts[column]);
                let other = &earlier
                    [self.starts[column] + shared - self.firsts[column]..self.starts[column + 1]];
                let sum = dot(&own[shared - first..column - first], other);
                own[column - first] = (own[column - first] - sum) / other[other.len() - 1];
            }
            let left = &own[..row - first];
            let diagonal = (own[row - first] - dot(left, left)).sqrt();
            values[row] = (values[row] - dot(left, &values[first..])) / diagonal;
            own[row - first] = diagonal;
        }
        for (row, &first) in self.firsts.iter().enumerate().rev() {
            let own = &self.matrix[self.starts[row]..self.starts[row + 1]];
            let value = values[row] / own[row - first];
            values[first..row]
                .iter_mut()
                .zip(own)
                .for_each(|(other, factor)| *other -= factor * value);
            values[row] = value;
        }
        values
    }
}

/// Over the length of `one`. Four separate sums let the processor work on them at once.
fn dot(one: &[f64], other: &[f64]) -> f64 {
    let (fours, left_over) = one.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for (a, b) in fours.iter().zip(other.as_chunks::<4>().0) {
        sums = [
            sums[0] + a[0] * b[0],
            sums[1] + a[1] * b[1],
            sums[2] + a[2] * b[2],
            sums[3] + a[3] * b[3],
        ];
    }
    let rest = left_over.iter().zip(&other[4 * fours.len()..]).map(|(a, b)| a * b);
    sums[0] + sums[1] + sums[2] + sums[3] + rest.sum::<f64>()
}
