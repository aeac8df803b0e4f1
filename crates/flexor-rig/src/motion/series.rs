//! Statistics and filters for values that have one sample on each frame.

use std::ops::Range;

use flexor::glam::DVec3;

/// The value that this fraction of them lie below. There is none if there are no values.
pub(super) fn quantile(mut values: Vec<f64>, fraction: f64) -> Option<f64> {
    let index = (values.len().checked_sub(1)? as f64 * fraction).round() as usize;
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}

/// The median of each axis by itself, or zero if there are no vectors.
pub(super) fn median(vectors: &[DVec3]) -> DVec3 {
    let of_axis = |axis: usize| {
        quantile(vectors.iter().map(|vector| vector[axis]).collect(), 0.5).unwrap_or(0.0)
    };
    DVec3::from_array(std::array::from_fn(of_axis))
}

/// Goes from 0 to 1 as `t` does, with no slope at either end.
pub(super) fn smoothstep(t: f64) -> f64 {
    let t = t.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// The unbroken runs of frames below `count` that pass a test.
pub(super) fn runs(count: usize, passes: &dyn Fn(usize) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for frame in (0..count).filter(|&frame| passes(frame)) {
        match runs.last_mut() {
            Some(run) if run.end == frame => run.end += 1,
            _ => runs.push(frame..frame + 1),
        }
    }
    runs
}

/// The greatest value within `radius` frames of each, and at least 0.
pub(super) fn moving_max(values: &[f64], radius: usize) -> Vec<f64> {
    filter(values, radius, |window| window.iter().copied().fold(0.0, f64::max))
}

pub(super) fn moving_mean(values: &[f64], radius: usize) -> Vec<f64> {
    filter(values, radius, |window| window.iter().sum::<f64>() / window.len() as f64)
}

/// A smooth curve that is nowhere below `values`.
///
/// Two moving means reach `2 * radius` frames each way. Each peak is first widened by that much, so
/// every value that is averaged into its frame is at least as high as it.
pub(super) fn envelope(values: &[f64], radius: usize) -> Vec<f64> {
    let widened = moving_max(values, 2 * radius);
    moving_mean(&moving_mean(&widened, radius), radius)
}

fn filter(values: &[f64], radius: usize, of_window: fn(&[f64]) -> f64) -> Vec<f64> {
    let window =
        |frame: usize| &values[frame.saturating_sub(radius)..values.len().min(frame + radius + 1)];
    (0..values.len()).map(|frame| of_window(window(frame))).collect()
}
