//! Linear interpolation between two keys, at any number of lanes: a lerp for vectors, and a slerp
//! for rotations that needs no trigonometry.
//!
//! Between unit quaternions that are an angle `a` apart, the slerp at fraction `t` is
//!
//! ```text
//! from * w(1 - t) + to * w(t),    where w(t) = sin(t a) / sin(a)
//! ```
//!
//! With `chord = to - from`, that is `from + chord * w(t) + from * (w(t) + w(1 - t) - 1)`. Both
//! weights are short power series in the squared chord, `2 - 2 cos(a)`, whose coefficients depend
//! only on `t`. So they are computed once for all the bones that share their key times.

use crate::wide::{Lane, LaneMask, Q, V3};

/// The series is exact to rounding up to this squared chord, which is a rotation of 36 degrees.
const LONGEST_SQUARED_CHORD: f32 = 0.1;

/// Interpolates any two keys at one fraction of the way between them.
#[derive(Clone, Copy, Debug)]
#[allow(unreachable_pub, reason = "a sealed trait names it")]
pub struct KeyInterpolator<L> {
    fraction: L,
    /// The series for `w(t) - t`.
    along_chord: [L; 3],
    /// The series for `w(t) + w(1 - t) - 1`, which lifts a point of the chord out to the sphere.
    outward: [L; 3],
}

impl<L: Lane> KeyInterpolator<L> {
    #[inline(always)]
    pub(crate) fn new(fraction: L) -> Self {
        let to = series(fraction);
        let from = series(fraction.one_minus());
        let outward = [to[0] + from[0], to[1] + from[1], to[2] + from[2]];
        Self { fraction, along_chord: to, outward }
    }

    #[inline(always)]
    pub(crate) fn vector(&self, from: V3<L>, to: V3<L>) -> V3<L> {
        from.lerp(to, self.fraction)
    }

    /// The short way round at a constant speed. Equal keys, and a fraction of 0, give `from` exactly.
    #[inline(always)]
    pub(crate) fn rotation(&self, from: Q<L>, to: Q<L>) -> Q<L> {
        let chord = to - from;
        let squared_chord = chord.dot(chord);
        let along_chord = self.fraction + polynomial(self.along_chord, squared_chord);
        let outward = polynomial(self.outward, squared_chord);
        let by_series = from + (chord.scaled(along_chord) + from.scaled(outward));
        // Keys that are far apart, or of opposite signs, go by axis and angle.
        let is_far = squared_chord.above(LONGEST_SQUARED_CHORD);
        if is_far.any() {
            let by_angle = (from * (from.inverse() * to).partial(self.fraction)).normalize();
            return Q::select(is_far, by_angle, by_series);
        }
        by_series
    }
}

/// The coefficients of `w(t) - t` for the first three powers of the squared chord. Starting from `t`,
/// the `i`th is the one before times `(i² - t²) / (2 i (2 i + 1))`.
#[inline(always)]
fn series<L: Lane>(t: L) -> [L; 3] {
    let minus_t_squared = -(t * t);
    let first = t * (minus_t_squared + 1.0) * (1.0 / 6.0);
    let second = first * (minus_t_squared + 4.0) * (1.0 / 20.0);
    let third = second * (minus_t_squared + 9.0) * (1.0 / 42.0);
    [first, second, third]
}

/// `first x + second x² + third x³`.
#[inline(always)]
fn polynomial<L: Lane>([first, second, third]: [L; 3], x: L) -> L {
    ((third * x + second) * x + first) * x
}
