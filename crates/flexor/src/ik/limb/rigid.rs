//! The usual limb, for any number of lanes: no bone in or above it is mirrored or scaled unevenly, so
//! rotations alone describe it. Lanes that hold any other limb, or a goal that cannot be used as it
//! is, are left untouched for the general solve.

use super::measure::Descent;
use super::steps::{self, Ask};
use super::{Limb, REACHED, SETTLED, SETTLED_TURN};
use crate::Bone;
use crate::ik::kernel::{Segment, end_of, stretch_factor};
use crate::ik::lanes::{FARTHEST, Goals, Report, finished};
use crate::wide::{Lane, Locals, LocalsMut, Mask, Q, V3};

/// Working memory is on the stack, so a folding leg of more segments is left to the general solve.
pub(super) const MOST_SEGMENTS: usize = 5;
/// Exporters leave scales this far from even. Above the limb that shifts only the end's rotation, by
/// as many radians; within it, the end, by as many limb lengths.
const MOST_SKEW_ABOVE: f32 = 1e-4;
const MOST_SKEW_WITHIN: f32 = 7e-6;
/// How far model matrices may be off, as a fraction of the distance from the origin.
const MODEL_ROUNDING: f32 = 2e-6;

/// What is to be done, once the limb is measured.
#[derive(Clone, Copy)]
struct Plan<L: Lane> {
    ask: Ask<L>,
    /// The lanes that are solved here.
    lanes: L::Mask,
    arrived: L::Mask,
    /// To the goal, and to where softness lets the end go.
    distance: L,
    softened: L,
}

impl Limb {
    #[inline(always)]
    pub(super) fn solve_two_bone<L: Lane>(
        &self,
        pose: &mut impl LocalsMut<L>,
        goals: &Goals<L>,
    ) -> Report<L> {
        let mut descent = Descent::new(self, pose, goals);
        let (upper, above_knee) = (descent.segment(self, pose, 0), descent.rotation);
        let segments = [upper, descent.segment(self, pose, 1)];
        let mut plan = self.plan(pose, goals, &descent, end_of(&segments));
        let turns = steps::two_bone_turns(&segments, plan.ask);
        if goals.rotation_weight.above(0.0).any() {
            self.orient(pose, goals, &descent, turns.swing * turns.bend, &mut plan);
        }
        let [hip, knee] = [self.joints[0], self.joints[1]];
        let (first, second) = (pose.local(hip).rotation, pose.local(knee).rotation);
        let bent = turned_in(above_knee, turns.bend, second);
        write(pose, hip, plan.lanes & turns.swings, first * turns.swing, goals);
        write(pose, knee, plan.lanes & turns.bends, bent, goals);
        self.conclude(pose, goals, &descent, &plan, turns.span)
    }

    /// `shape` is the pitch, the bow and the twist.
    #[inline(always)]
    pub(super) fn solve_fold<L: Lane>(
        &self,
        pose: &mut impl LocalsMut<L>,
        goals: &Goals<L>,
        shape: [L; 3],
    ) -> Report<L> {
        let mut descent = Descent::new(self, pose, goals);
        let (nothing, count) = (descent.seen.target, (self.joints.len() - 1).min(MOST_SEGMENTS));
        let mut segments = [Segment::new(nothing, nothing, descent.size); MOST_SEGMENTS];
        let (segments, mut parents) = (&mut segments[..count], [None; MOST_SEGMENTS + 1]);
        for (index, segment) in segments.iter_mut().enumerate() {
            *segment = descent.segment(self, pose, index);
            (segment.hinge, parents[index + 1]) = (segment.hinge.normalize(), descent.rotation);
        }
        let mut plan = self.plan(pose, goals, &descent, end_of(segments));
        if plan.lanes.any() {
            steps::fold(segments, plan.ask, shape);
        }
        if goals.rotation_weight.above(0.0).any() {
            self.orient(pose, goals, &descent, segments[count - 1].turn, &mut plan);
        }
        // Each joint makes the part of its segment's turn that the joint above did not.
        for (index, &joint) in self.joints[..count].iter().enumerate() {
            let (input, mut turn) = (pose.local(joint).rotation, segments[index].turn);
            let rotation = if index == 0 {
                input * turn
            } else {
                turn = segments[index - 1].turn.inverse() * turn;
                turned_in(parents[index], turn, input)
            };
            write(
                pose,
                joint,
                plan.lanes & turn.vector().length_squared().above(0.0),
                rotation,
                goals,
            );
        }
        self.conclude(pose, goals, &descent, &plan, end_of(segments).length())
    }

    #[inline(always)]
    fn plan<L: Lane>(
        &self,
        pose: &impl Locals<L>,
        goals: &Goals<L>,
        descent: &Descent<L>,
        end: V3<L>,
    ) -> Plan<L> {
        let Descent { seen, size, above, within, length, is_sound, .. } = *descent;
        let (distance, off_goal) = (seen.target.length(), (seen.target - end).length_squared());
        let settled = (within.skew * 2.0 + SETTLED) * length;
        let mut arrived = off_goal.le(settled * settled);
        // A goal that was read from the model matrices is as far off as they are. The general solve
        // makes the same matrices, so it decides for an end that is nearly there.
        let rounding = goals.position.length_squared() * (MODEL_ROUNDING * MODEL_ROUNDING);
        let in_doubt = !arrived & (off_goal * size * size).lt(rounding);

        let (mut softened, mut target, mut stays) = (distance, seen.target, arrived);
        if self.softness > 0.0 {
            softened = self.softened(distance, end.length(), length);
            target = V3::select(softened.lt(distance), target * (softened / distance), target);
            arrived = if self.stretch == 1.0 { arrived } else { arrived & distance.le(softened) };
            stays = arrived | (target - end).length_squared().le(settled * settled);
        }
        let lanes = goals.are_usable()
            & (goals.rotation.dot(goals.rotation) - 1.0).abs().below(1e-3)
            & above.skew.below(MOST_SKEW_ABOVE)
            & within.skew.below(MOST_SKEW_WITHIN)
            & (distance + length).below(FARTHEST)
            & seen.pole.length_squared().below(FARTHEST * FARTHEST)
            & pose.local(self.end()).is_usable()
            & is_sound
            & !in_doubt;
        let ask = Ask {
            target,
            pole: seen.pole,
            pole_weight: goals.pole_weight.at_most(1.0),
            twist: goals.twist,
            // No bend or swing moves the end by four lengths.
            tolerance: length
                * L::select(stays, length.constant(4.0), length.constant(0.25 * SETTLED)),
            hinge_zone: length.constant(self.hinges[0].zone),
        };
        Plan { ask, lanes, arrived, distance, softened }
    }

    /// Gives the end the goal's rotation, before the joints above it are written. `turn` is the last
    /// segment's, and may be loose.
    #[inline(always)]
    fn orient<L: Lane>(
        &self,
        pose: &mut impl LocalsMut<L>,
        goals: &Goals<L>,
        descent: &Descent<L>,
        turn: Q<L>,
        plan: &mut Plan<L>,
    ) {
        let mut parent =
            turn.normalize() * descent.rotation.unwrap_or(Q::identity(turn.w().token()));
        for &bone in [self.joints[0]].iter().chain(self.mount.ancestors().iter().rev()) {
            parent = pose.local(bone).rotation * parent;
        }
        let (end, asked) = (pose.local(self.end()), goals.rotation_weight.above(0.0));
        let [x, y, z] = end.scale.to_array();
        plan.lanes = plan.lanes & (x.min(y).min(z).above(0.0) | !asked);
        let wanted = parent.inverse() * goals.rotation;
        let turn = end.rotation.inverse() * wanted;
        let wanted = Q::select(turn.w().below(0.0), -wanted, wanted);
        let weight = goals.rotation_weight.at_most(1.0) * goals.weight.at_most(1.0);
        let turns = turn.exceeds((descent.above.skew + descent.within.skew) * 2.0 + SETTLED_TURN);
        pose.set_rotation(
            self.end(),
            plan.lanes & asked & turns,
            finished(end.rotation, wanted, weight),
        );
    }

    /// Stretches a limb whose end is now `span` from its first joint, and reports.
    #[inline(always)]
    fn conclude<L: Lane>(
        &self,
        pose: &mut impl LocalsMut<L>,
        goals: &Goals<L>,
        descent: &Descent<L>,
        plan: &Plan<L>,
        span: L,
    ) -> Report<L> {
        let (Plan { lanes, arrived, distance, softened, .. }, length) = (*plan, descent.length);
        let mut miss = span - distance;
        if self.stretch > 0.0 {
            let growth =
                stretch_factor(distance, softened.min(length), length.constant(self.stretch));
            let grows = lanes & !arrived & growth.above(1.0);
            miss = L::select(grows, span * growth - distance, miss);
            let factor = (growth - 1.0) * goals.weight.at_most(1.0) + 1.0;
            for &bone in &self.path[1..] {
                pose.set_translation(bone, grows, pose.local(bone).translation * factor);
            }
        }
        Report {
            solved: lanes,
            reached: arrived | miss.abs().le(length * REACHED),
            held: (span - softened).abs().le(length * REACHED),
            miss: miss.abs() * descent.size,
        }
    }
}

/// A joint's rotation after a turn in the first joint's space, given its parent's rotation there.
#[inline(always)]
fn turned_in<L: Lane>(parent: Option<Q<L>>, turn: Q<L>, input: Q<L>) -> Q<L> {
    match parent {
        Some(parent) => parent.inverse().carry(turn) * input,
        None => turn * input,
    }
}

#[inline(always)]
fn write<L: Lane>(
    pose: &mut impl LocalsMut<L>,
    joint: Bone,
    lanes: L::Mask,
    solved: Q<L>,
    goals: &Goals<L>,
) {
    pose.set_rotation(joint, lanes, finished(pose.local(joint).rotation, solved, goals.weight));
}
