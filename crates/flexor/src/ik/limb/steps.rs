//! The order in which the limb solvers apply the kernels, for any number of lanes. Everything is in
//! one space, with the first joint at the origin.

use crate::ik::kernel::{self, Folding, Segment, TwoBoneTurns, turn_all};
use crate::wide::{Lane, Mask, Q, V3};

/// A roll of fewer radians than this is rounding, and is not made.
const LEAST_ROLL: f32 = 2e-5;

/// A goal, once softened.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ask<L: Lane> {
    pub(crate) target: V3<L>,
    pub(crate) pole: V3<L>,
    pub(crate) pole_weight: L,
    pub(crate) twist: L,
    pub(crate) tolerance: L,
    pub(crate) hinge_zone: L,
}

#[inline(always)]
pub(crate) fn two_bone<L: Lane>(segments: &mut [Segment<L>], ask: Ask<L>) {
    let turns = two_bone_turns(segments, ask).normalized();
    segments[1].turn_by(turns.bend);
    turn_all(segments, turns.swing);
}

/// The same as loose turns, with the roll in the swing.
#[inline(always)]
pub(crate) fn two_bone_turns<L: Lane>(segments: &[Segment<L>], ask: Ask<L>) -> TwoBoneTurns<L> {
    let vectors = [segments[0].vector, segments[1].vector];
    let Ask { target, tolerance, hinge_zone, .. } = ask;
    let mut turns =
        kernel::loose_two_bone(vectors, segments[0].hinge, hinge_zone, target, tolerance);
    if ask.may_roll() {
        let (roll, rolls) = roll(turns.direction, turns.front, ask);
        turns.swing = Q::select(rolls, roll * turns.swing, turns.swing);
        turns.swings = turns.swings | rolls;
    }
    turns
}

#[inline(always)]
pub(crate) fn fold<L: Lane>(segments: &mut [Segment<L>], ask: Ask<L>, [pitch, bow, twist]: [L; 3]) {
    let line = kernel::fold(segments, Folding::Hinged, ask.target, ask.tolerance);
    if ask.may_roll() {
        let vectors = [segments[0].vector, segments[1].vector];
        let front = kernel::front_of(vectors, segments[0].hinge, ask.hinge_zone, line);
        let (roll, rolls) = roll(line, front, ask);
        turn_all(segments, Q::select(rolls, roll.normalize(), Q::identity(line.token())));
    }
    kernel::pitch(segments, pitch);
    kernel::bow(segments, bow);
    kernel::twist(segments, twist);
}

impl<L: Lane> Ask<L> {
    #[inline(always)]
    fn may_roll(&self) -> bool {
        (self.pole_weight.above(0.0) | !self.twist.is(0.0)).any()
    }
}

/// The pole and the twist make one loose turn, so that they cancel in a limb that has had both
/// already. The mask says where it is to be made.
#[inline(always)]
fn roll<L: Lane>(line: V3<L>, front: V3<L>, ask: Ask<L>) -> (Q<L>, L::Mask) {
    let mut turn = kernel::loose_swivel(line, front, ask.pole, ask.pole_weight.at_least(0.0));
    if !ask.twist.is(0.0).all() {
        turn = Q::from_axis_angle(line, ask.twist) * turn;
    }
    (turn, turn.exceeds(ask.twist.constant(LEAST_ROLL)))
}
