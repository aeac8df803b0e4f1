//! A polynomial that stands in for a smooth curve of Euler degrees, and is quicker to sample.

use std::f64::consts::PI;

use flexor::Vec3;
use flexor::glam::{DVec3, Vec3A};

const TERMS: usize = 12;
/// In how many even steps a fit is compared with its curve.
const CHECKS: usize = 48;
/// A fit may miss by this many degrees, plus [`RELATIVE_MISS`] of the curve's largest angle there.
/// Together they are a few roundings of an `f32`.
const ABSOLUTE_MISS: f32 = 1e-5;
const RELATIVE_MISS: f32 = 4e-7;

/// The coefficients of the powers of `x = 2 t - 1`, for `t` from 0 to 1.
pub(super) struct Polynomial([Vec3A; TERMS]);

impl Polynomial {
    /// Interpolates `curve` at the Chebyshev nodes. `None` if that misses it by more than rounding,
    /// as it does where the curve jumps or passes near gimbal lock.
    ///
    /// The nodes are `x = cos(angle)` for N evenly spread angles. The Chebyshev polynomial `T(n)` then
    /// has the weight `2 / N * sum(value * cos(n * angle))`, or half of that for `n = 0`.
    pub(super) fn fit(curve: impl Fn(f64) -> Vec3) -> Option<Self> {
        let angles: [f64; TERMS] =
            std::array::from_fn(|node| PI * (node as f64 + 0.5) / TERMS as f64);
        let values = angles.map(|angle| curve(0.5 + 0.5 * angle.cos()).as_dvec3());

        // The coefficients of T(n - 1) and T(n). Starting from T(-1) = x and T(0) = 1, each next one
        // is T(n + 1) = 2 x T(n) - T(n - 1).
        let mut previous = [0.0; TERMS];
        previous[1] = 1.0;
        let mut chebyshev = [0.0; TERMS];
        chebyshev[0] = 1.0;
        let mut coefficients = [DVec3::ZERO; TERMS];
        for degree in 0..TERMS {
            let at_nodes = values.iter().zip(angles);
            let sum: DVec3 =
                at_nodes.map(|(value, angle)| value * (degree as f64 * angle).cos()).sum();
            let weight = sum * if degree == 0 { 1.0 } else { 2.0 } / TERMS as f64;
            for (coefficient, factor) in coefficients.iter_mut().zip(chebyshev) {
                *coefficient += weight * factor;
            }
            let times_x = |power: usize| power.checked_sub(1).map_or(0.0, |lower| chebyshev[lower]);
            let next = std::array::from_fn(|power| 2.0 * times_x(power) - previous[power]);
            previous = chebyshev;
            chebyshev = next;
        }

        let fit = Self(coefficients.map(|coefficient| coefficient.as_vec3a()));
        let is_near = |t: f64| {
            let exact = curve(t);
            fit.at(t).abs_diff_eq(exact, ABSOLUTE_MISS + RELATIVE_MISS * exact.abs().max_element())
        };
        (0..=CHECKS).all(|step| is_near(step as f64 / CHECKS as f64)).then_some(fit)
    }

    /// Horner's rule in x², over pairs of terms. The pairs do not depend on each other, so the
    /// processor works on several at once.
    #[inline]
    pub(super) fn at(&self, t: f64) -> Vec3 {
        let x = (2.0 * t - 1.0) as f32;
        let pairs = self.0.as_chunks().0.iter().rev();
        pairs.fold(Vec3A::ZERO, |sum, &[even, odd]| sum * (x * x) + (even + odd * x)).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_a_smooth_curve_and_refuses_a_jump() {
        let smooth = |t: f64| DVec3::new(40.0 * (2.0 * t).sin(), 0.0, 10.0 * t.exp()).as_vec3();
        let fit = Polynomial::fit(smooth).unwrap();
        for t in (0..=1000).map(|step| f64::from(step) / 1000.0) {
            assert!(fit.at(t).abs_diff_eq(smooth(t), 2e-5) && fit.at(t).y == 0.0, "at {t}");
        }
        assert!(Polynomial::fit(|t| smooth(t) + Vec3::X * f32::from(t > 0.999) * 360.0).is_none());
    }
}
