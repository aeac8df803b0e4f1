//! The order in which the limb solvers apply the kernels, for any number of lanes. Everything is in
//! the space of the limb's parent, with the first joint at the origin.

use crate::ik::kernel::{self, Folding, Segment, turn_all};
use crate::wide::{Lane, Q, V3};

/// A roll of fewer radians than this is rounding, and is not made.
const LEAST_ROLL: f32 = 2e-5;

/// A goal, once softened.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ask<L: Lane> {
    pub(crate) target: V3<L>,
    /// With its weight.
    pub(crate) pole: Option<(V3<L>, L)>,
    pub(crate) twist: L,
    pub(crate) tolerance: L,
    pub(crate) hinge_zone: L,
}

#[inline(always)]
pub(crate) fn two_bone<L: Lane>(segments: &mut [Segment<L>], ask: Ask<L>) {
    let vectors = [segments[0].vector, segments[1].vector];
    let Ask { target, tolerance, hinge_zone, .. } = ask;
    let turns = kernel::two_bone(vectors, segments[0].hinge, hinge_zone, target, tolerance);
    segments[1].turn_by(turns.bend);
    turn_all(segments, turns.swing);
    roll(segments, turns.direction, ask);
}

#[inline(always)]
pub(crate) fn fold<L: Lane>(segments: &mut [Segment<L>], ask: Ask<L>, [pitch, bow, twist]: [L; 3]) {
    let line = kernel::fold(segments, Folding::Hinged, ask.target, ask.tolerance);
    roll(segments, line, ask);
    kernel::pitch(segments, pitch);
    kernel::bow(segments, bow);
    kernel::twist(segments, twist);
}

/// The pole and the twist make one turn, so that they cancel in a limb that has had both already.
#[inline(always)]
fn roll<L: Lane>(segments: &mut [Segment<L>], line: V3<L>, ask: Ask<L>) {
    let mut turn = Q::from_axis_angle(line, ask.twist);
    if let Some((pole, weight)) = ask.pole {
        let vectors = [segments[0].vector, segments[1].vector];
        let front = kernel::front_of(vectors, segments[0].hinge, ask.hinge_zone, line);
        turn = turn * kernel::swivel(line, front, pole, weight, weight.constant(0.0));
    }
    let rolls = turn.vector().length().above(LEAST_ROLL * 0.5);
    turn_all(segments, Q::select(rolls, turn, Q::identity(line.token())));
}
