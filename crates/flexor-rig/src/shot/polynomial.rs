//! A quick stand-in for a smooth curve of Euler degrees.

use std::f64::consts::PI;

use flexor::Vec3;
use flexor::glam::{DVec3, Vec3A};

const TERMS: usize = 12;
/// In how many even steps a fit is compared with its curve.
const CHECKS: usize = 48;
/// The largest miss of a fit, in degrees, and as a part of the triple: a few roundings of an `f32`.
const MISS: (f32, f32) = (1e-5, 4e-7);

/// The coefficients of the powers of `2 t - 1`, for `t` from 0 to 1.
pub(super) struct Polynomial([Vec3A; TERMS]);

impl Polynomial {
    /// Chebyshev's interpolation. `None` if it misses by more than rounding, as it does where the
    /// curve jumps or passes near gimbal lock.
    pub(super) fn fit(curve: impl Fn(f64) -> Vec3) -> Option<Self> {
        let angles: [f64; TERMS] = std::array::from_fn(|at| PI * (at as f64 + 0.5) / TERMS as f64);
        let values = angles.map(|angle| curve(0.5 + 0.5 * angle.cos()).as_dvec3());
        let mut powers = [DVec3::ZERO; TERMS];
        // Two of Chebyshev's polynomials by their powers: T(n + 1) = 2 x T(n) - T(n - 1), and T(-1) = x.
        let (mut last, mut this) = ([0.0; TERMS], [0.0; TERMS]);
        (last[1], this[0]) = (1.0, 1.0);
        for degree in 0..TERMS {
            let terms =
                values.iter().zip(angles).map(|(at, angle)| at * (degree as f64 * angle).cos());
            let weight = terms.sum::<DVec3>() * if degree == 0 { 1.0 } else { 2.0 } / TERMS as f64;
            powers.iter_mut().zip(this).for_each(|(power, share)| *power += weight * share);
            let lower = |power: usize| power.checked_sub(1).map_or(0.0, |lower| this[lower]);
            (last, this) = (this, std::array::from_fn(|power| 2.0 * lower(power) - last[power]));
        }
        let fit = Self(powers.map(|power| power.as_vec3a()));
        let is_near = |t: f64| {
            let wanted = curve(t);
            fit.at(t).abs_diff_eq(wanted, MISS.0 + MISS.1 * wanted.abs().max_element())
        };
        (0..=CHECKS).all(|step| is_near(step as f64 / CHECKS as f64)).then_some(fit)
    }

    /// Summed in pairs of terms, which do not wait for each other.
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
