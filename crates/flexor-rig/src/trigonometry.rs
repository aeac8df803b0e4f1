//! Sines and arctangents for channels, which hold `f32`. These stop at about 1e-10, where the standard
//! library's go on to the last bit of an `f64`, and so take a quarter of the time.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

/// The nearest whole number, for magnitudes below 2⁵¹.
#[inline(always)]
pub(crate) fn round(value: f64) -> f64 {
    // Adding 1.5 * 2⁵² leaves no room for a fraction.
    const SHIFT: f64 = 6_755_399_441_055_744.0;
    (value + SHIFT) - SHIFT
}

/// Of an angle in radians. Zero gives exactly (0, 1).
#[inline(always)]
pub(crate) fn sin_cos(angle: f64) -> (f64, f64) {
    if angle.abs() <= FRAC_PI_4 {
        return small_sin_cos(angle);
    }
    let quarters = round(angle * FRAC_PI_2.recip());
    let (sin, cos) = small_sin_cos(angle - quarters * FRAC_PI_2);
    match quarters as i64 & 3 {
        0 => (sin, cos),
        1 => (cos, -sin),
        2 => (-sin, -cos),
        _ => (-cos, sin),
    }
}

/// Taylor's series, for at most an eighth of a turn.
#[inline(always)]
fn small_sin_cos(x: f64) -> (f64, f64) {
    const SIN: [f64; 6] = [1.0, -6.0, 120.0, -5040.0, 362_880.0, -39_916_800.0];
    const COS: [f64; 6] = [-2.0, 24.0, -720.0, 40_320.0, -3_628_800.0, 479_001_600.0];
    let xx = x * x;
    (x * series(xx, SIN), 1.0 + xx * series(xx, COS))
}

/// The angle of (`x`, `y`) in radians. It is 0 at the origin.
#[inline(always)]
pub(crate) fn atan2(y: f64, x: f64) -> f64 {
    let steep = y.abs() > x.abs();
    let (low, high) = if steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // Measured from the nearer of 0 and 45 degrees, the tangent is under 0.42.
    let (start, t) = if low > (SQRT_2 - 1.0) * high {
        (FRAC_PI_4, (low - high) / (low + high))
    } else {
        (0.0, low / (high + f64::MIN_POSITIVE))
    };
    let tt = t * t;
    let early = series(tt, [1.0, -3.0, 5.0, -7.0, 9.0, -11.0]);
    let late = series(tt, [13.0, -15.0, 17.0, -19.0, 21.0, -23.0]);
    let cube = tt * tt * tt;
    let angle = start + t * (early + late * (cube * cube));
    let angle = if steep { FRAC_PI_2 - angle } else { angle };
    (if x < 0.0 { PI - angle } else { angle }).copysign(y)
}

/// The sum of `xⁿ / divisors[n]`, in pairs that do not wait for each other.
#[inline(always)]
fn series(x: f64, divisors: [f64; 6]) -> f64 {
    let pair = |n: usize| divisors[n].recip() + x * divisors[n + 1].recip();
    let xx = x * x;
    pair(0) + xx * (pair(2) + xx * pair(4))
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
                let (y, x) = (angle.sin() * size, angle.cos() * size);
                assert!((atan2(y, x) - y.atan2(x)).abs() < 1e-10, "at {angle}");
            }
        }
        assert_eq!((sin_cos(0.0), atan2(0.0, 0.0), atan2(0.0, -1.0)), ((0.0, 1.0), 0.0, PI));
        assert!(atan2(f64::NAN, 1.0).is_nan() && atan2(1.0, f64::NAN).is_nan());
    }
}
