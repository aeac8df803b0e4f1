//! From one key to the next, for any number of lanes.

use crate::wide::{Lane, Mask, Q, V3};

/// The series below holds to rounding up to this squared chord, which is a turn of 36 degrees.
const LONGEST_CHORD: f32 = 0.1;

/// How far between two keys a time is. Every curve with the same key times shares one.
#[derive(Clone, Copy, Debug)]
#[allow(unreachable_pub, reason = "a sealed trait names it")]
pub struct Between<L> {
    fraction: L,
    /// In powers of the squared chord: the next key's weight over `fraction`, and the two keys'
    /// total weight over 1.
    toward: [L; 3],
    outward: [L; 3],
}

impl<L: Lane> Between<L> {
    #[inline(always)]
    pub(crate) fn new(fraction: L) -> Self {
        let (toward, back) = (series(fraction), series(fraction.one_minus()));
        let outward = [toward[0] + back[0], toward[1] + back[1], toward[2] + back[2]];
        Self { fraction, toward, outward }
    }

    #[inline(always)]
    pub(crate) fn vector(&self, from: V3<L>, to: V3<L>) -> V3<L> {
        from.lerp(to, self.fraction)
    }

    /// The short way round at an even speed. Equal keys, and a fraction of 0, give `from` exactly.
    #[inline(always)]
    pub(crate) fn rotation(&self, from: Q<L>, to: Q<L>) -> Q<L> {
        let chord = to - from;
        let squared = chord.dot(chord);
        let toward = self.fraction + polynomial(self.toward, squared);
        let near = from + (chord.scaled(toward) + from.scaled(polynomial(self.outward, squared)));
        let is_far = squared.above(LONGEST_CHORD);
        if is_far.any() {
            let far = (from * (from.inverse() * to).part(self.fraction)).normalize();
            return Q::select(is_far, far, near);
        }
        near
    }
}

/// `sin(t a) / sin(a) - t` in powers of the squared chord `2 - 2 cos(a)`. Each term is the one before
/// times `(i² - t²) / (2 i (2 i + 1))`.
#[inline(always)]
fn series<L: Lane>(t: L) -> [L; 3] {
    let squared = -(t * t);
    let first = t * (squared + 1.0) * (1.0 / 6.0);
    let second = first * (squared + 4.0) * (1.0 / 20.0);
    [first, second, second * (squared + 9.0) * (1.0 / 42.0)]
}

#[inline(always)]
fn polynomial<L: Lane>([first, second, third]: [L; 3], x: L) -> L {
    ((third * x + second) * x + first) * x
}
