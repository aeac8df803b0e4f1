use glam::Vec3;

use crate::wide::{Lane, Q, V3};

/// One rigid part of a limb, from a joint to the next.
#[derive(Clone, Copy, Debug)]
pub struct Segment<L: Lane> {
    /// From its joint to the next.
    pub vector: V3<L>,
    /// The hinge of the joint at its far end. The last segment's is carried along but not used.
    pub hinge: V3<L>,
    /// That joint's bend at rest: `tan(bend / 2)` about the hinge.
    pub rest_bend: L,
    /// All that it has been turned by since it was made.
    pub turn: Q<L>,
    /// While folding: the far joint's `axis * tan(bend / 2)`, what it is to start from, and the way
    /// it changes.
    pub(super) bend: V3<L>,
    pub(super) start: V3<L>,
    pub(super) step: V3<L>,
}

impl<L: Lane> Segment<L> {
    #[inline(always)]
    pub fn new(vector: V3<L>, hinge: V3<L>, rest_bend: L) -> Self {
        let (zero, turn) = (V3::splat(vector.token(), Vec3::ZERO), Q::identity(vector.token()));
        Self { vector, hinge, rest_bend, turn, bend: zero, start: zero, step: zero }
    }

    #[inline(always)]
    pub fn turn_by(&mut self, turn: Q<L>) {
        self.vector = turn * self.vector;
        self.hinge = turn * self.hinge;
        self.turn = turn * self.turn;
    }
}

/// Turns the segments as one rigid piece.
#[inline(always)]
pub fn turn_all<L: Lane>(segments: &mut [Segment<L>], turn: Q<L>) {
    for segment in segments {
        segment.turn_by(turn);
    }
}

/// From the first joint to the end. There must be at least one segment.
#[inline(always)]
pub fn end_of<L: Lane>(segments: &[Segment<L>]) -> V3<L> {
    let mut end = segments[0].vector;
    for segment in &segments[1..] {
        end = end + segment.vector;
    }
    end
}

/// A joint's bend, as its axis and the sine and cosine of half its angle.
#[derive(Clone, Copy)]
pub(super) struct Bend<L: Lane> {
    pub(super) axis: V3<L>,
    pub(super) sin: L,
    pub(super) cos: L,
}

impl<L: Lane> Bend<L> {
    /// Between two unit directions. A straight or shut joint takes `hinge` as its axis.
    #[inline(always)]
    pub(super) fn between(before: V3<L>, after: V3<L>, hinge: V3<L>) -> Self {
        let (sum, difference) = (before + after, after - before);
        let (cos, sin) = (sum.length() * 0.5, difference.length() * 0.5);
        let axis = before.cross(V3::select(cos.lt(sin), sum, difference));
        Self { axis: axis.normalize_or(sin.constant(1e-6), hinge), sin, cos }
    }
}
