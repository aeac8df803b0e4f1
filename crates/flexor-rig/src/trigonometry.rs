//! Quick sines and arctangents, for angles that come from `f32` channels or go to them.
//!
//! They are accurate to about 1e-10. The standard library's are accurate to the last bit of an `f64`,
//! and take four times as long.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

/// The nearest whole number, for magnitudes below 2⁵¹.
#[inline(always)]
pub(crate) fn round(value: f64) -> f64 {
    // Adding 1.5 * 2⁵² leaves no bits for a fraction, so the addition itself rounds.
    const SHIFT: f64 = 6_755_399_441_055_744.0;
    (value + SHIFT) - SHIFT
}

/// The sine and cosine of an angle in radians. Zero gives exactly (0, 1).
#[inline(always)]
pub(crate) fn sin_cos(angle: f64) -> (f64, f64) {
    if angle.abs() <= FRAC_PI_4 {
        return small_sin_cos(angle);
    }
    let quarter_turns = round(angle * FRAC_PI_2.recip());
    let (sin, cos) = small_sin_cos(angle - quarter_turns * FRAC_PI_2);
    match quarter_turns as i64 & 3 {
        0 => (sin, cos),
        1 => (cos, -sin),
        2 => (-sin, -cos),
        _ => (-cos, sin),
    }
}

/// The Taylor series of both, for an angle of at most 45 degrees.
#[inline(always)]
fn small_sin_cos(x: f64) -> (f64, f64) {
    const ODD_FACTORIALS: [f64; 6] = [1.0, -6.0, 120.0, -5040.0, 362_880.0, -39_916_800.0];
    const EVEN_FACTORIALS: [f64; 6] = [-2.0, 24.0, -720.0, 40_320.0, -3_628_800.0, 479_001_600.0];
    let squared = x * x;
    let sin = x * series(squared, ODD_FACTORIALS);
    let cos = 1.0 + squared * series(squared, EVEN_FACTORIALS);
    (sin, cos)
}

/// The angle of the point (`x`, `y`) in radians. It is 0 at the origin.
#[inline(always)]
pub(crate) fn atan2(y: f64, x: f64) -> f64 {
    // Reflect the point into the first 45 degrees.
    let is_steep = y.abs() > x.abs();
    let rise = if is_steep { x.abs() } else { y.abs() };
    let run = if is_steep { y.abs() } else { x.abs() };

    // Measure from the nearer of 0 and 45 degrees, so that the tangent is at most tan(22.5 degrees).
    let (start, tangent) = if rise > (SQRT_2 - 1.0) * run {
        (FRAC_PI_4, (rise - run) / (rise + run))
    } else {
        (0.0, rise / (run + f64::MIN_POSITIVE))
    };

    // Twelve terms of the Taylor series, t - t³ / 3 + t⁵ / 5 - ...
    let squared = tangent * tangent;
    let first_terms = series(squared, [1.0, -3.0, 5.0, -7.0, 9.0, -11.0]);
    let last_terms = series(squared, [13.0, -15.0, 17.0, -19.0, 21.0, -23.0]);
    let sixth_power = squared * squared * squared;
    let angle = start + tangent * (first_terms + last_terms * (sixth_power * sixth_power));

    // Undo the reflections.
    let angle = if is_steep { FRAC_PI_2 - angle } else { angle };
    let angle = if x < 0.0 { PI - angle } else { angle };
    angle.copysign(y)
}

/// The sum of `xⁿ / divisors[n]`. The terms are paired, so that the processor can work on several at
/// once.
#[inline(always)]
fn series(x: f64, divisors: [f64; 6]) -> f64 {
    let pair = |n: usize| divisors[n].recip() + x * divisors[n + 1].recip();
    let squared = x * x;
    pair(0) + squared * (pair(2) + squared * pair(4))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_agree_with_the_standard_library() {
        for step in -20_000..=20_000 {
            let angle = f64::from(step) * 0.001_3;
            let (sin, cos) = sin_cos(angle);
            assert!((sin - angle.sin()).abs() < 1e-10 && (cos - angle.cos()).abs() < 1e-10);
            for size in [1e-20, 1.0, 1e20] {
                let y = angle.sin() * size;
                let x = angle.cos() * size;
                assert!((atan2(y, x) - y.atan2(x)).abs() < 1e-10, "at {angle}");
            }
        }
        assert_eq!(sin_cos(0.0), (0.0, 1.0));
        assert_eq!(atan2(0.0, 0.0), 0.0);
        assert_eq!(atan2(0.0, -1.0), PI);
        assert!(atan2(f64::NAN, 1.0).is_nan() && atan2(1.0, f64::NAN).is_nan());
    }
}
