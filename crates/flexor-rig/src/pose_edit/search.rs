//! Two small numerical searches, for functions that can only be evaluated.

use flexor::glam::{DMat3, DVec3};

/// A miss this small, in limb lengths or radians, is as near as an `f32` solve gets.
pub(super) const CONVERGED: f64 = 2e-6;

#[derive(Clone, Copy)]
struct FunctionSample {
    x: f32,
    y: f32,
}

/// The root of `function` between 0 and `limit` that is nearest to `near`. If it has none there, the
/// sample at which it is nearest to zero.
///
/// Even samples bracket the roots, and bisection narrows the nearest bracket.
pub(super) fn nearest_root(near: f32, limit: f32, function: &dyn Fn(f32) -> f32) -> f32 {
    const INTERVALS: usize = 24;
    const BISECTIONS: usize = 20;

    let sample = |x: f32| FunctionSample { x, y: function(x) };
    let samples: Vec<FunctionSample> =
        (0..=INTERVALS).map(|step| sample(limit * step as f32 / INTERVALS as f32)).collect();
    let brackets = samples.windows(2).filter(|ends| ends[0].y * ends[1].y <= 0.0);
    let nearest = brackets.min_by(|a, b| (a[0].x - near).abs().total_cmp(&(b[0].x - near).abs()));
    let Some(&[mut low, mut high]) = nearest else {
        let least = samples.iter().min_by(|a, b| a.y.abs().total_cmp(&b.y.abs()));
        return least.map_or(near, |sample| sample.x);
    };
    for _ in 0..BISECTIONS {
        let middle = sample((low.x + high.x) / 2.0);
        if middle.y * low.y > 0.0 {
            low = middle;
        } else {
            high = middle;
        }
    }
    (low.x + high.x) / 2.0
}

/// What [`least_squares`] found.
pub(super) struct LeastSquaresFit {
    pub(super) solution: DVec3,
    /// The length of the residual there.
    pub(super) miss: f64,
}

/// Minimizes the length of `residual` over three unknowns of about unit size, by Levenberg-Marquardt.
///
/// With the Jacobian J and the residual r, a step is -(JᵀJ + λI)⁻¹ Jᵀ r. The damping λ falls after
/// a step that helps, and rises until one does.
pub(super) fn least_squares(start: DVec3, residual: &dyn Fn(DVec3) -> DVec3) -> LeastSquaresFit {
    const MOST_STEPS: usize = 30;
    const MOST_TRIES_PER_STEP: usize = 8;
    /// For central differences. It is wide, because the residual has the rounding of `f32`.
    const PROBE: f64 = 3e-4;
    const LONGEST_STEP: f64 = 0.7;
    /// A step helps if it leaves less than this fraction of the residual.
    const IMPROVEMENT: f64 = 0.999;
    const FIRST_DAMPING: f64 = 1e-4;
    const DAMPING_AFTER_SUCCESS: f64 = 0.2;
    const DAMPING_AFTER_FAILURE: f64 = 8.0;

    let mut solution = start;
    let mut error = residual(start);
    let mut damping = FIRST_DAMPING;
    'steps: for _ in 0..MOST_STEPS {
        if error.length() <= CONVERGED {
            break;
        }
        let slope_along = |axis: DVec3| {
            (residual(solution + axis * PROBE) - residual(solution - axis * PROBE)) / (2.0 * PROBE)
        };
        let jacobian =
            DMat3::from_cols(slope_along(DVec3::X), slope_along(DVec3::Y), slope_along(DVec3::Z));
        for _ in 0..MOST_TRIES_PER_STEP {
            let damped = jacobian.transpose() * jacobian + DMat3::IDENTITY * damping;
            let step = damped.inverse() * (jacobian.transpose() * error);
            let tried = solution - step.clamp_length_max(LONGEST_STEP);
            let tried_error = residual(tried);
            if tried_error.length() < error.length() * IMPROVEMENT {
                solution = tried;
                error = tried_error;
                damping *= DAMPING_AFTER_SUCCESS;
                continue 'steps;
            }
            damping *= DAMPING_AFTER_FAILURE;
        }
        break;
    }
    LeastSquaresFit { solution, miss: error.length() }
}
