//! Writes what the limb kernel reads: [`LimbBase`](crate::evaluate::LimbBase) in lanes.

use flexor::glam::Vec4;
use flexor::ik::kernel::Segment;
use flexor::wide::{Lane, Mask, Part, PoseRows, Q, V3};
use flexor::{Skeleton, Vec3};

use super::lanes::Step;
use super::limb::{Bench, Standing};
use super::turn::{Context, Turn};
use crate::Mix;
use crate::evaluate::kernel::{apart, resting_pole, setting, unsoftened};
use crate::evaluate::table::{Block, row};
use crate::rig::RigLimb;
use crate::values::Setting;

/// A point more limb lengths away than this is left to the evaluation of one character.
const FARTHEST: f32 = 1e6;

pub(super) struct Load<'a> {
    pub(super) turn: &'a Turn<'a>,
    pub(super) standing: Standing<'a>,
    pub(super) skeleton: &'a Skeleton,
    pub(super) rows: &'a PoseRows,
    pub(super) context: &'a Context,
    pub(super) bench: &'a mut Bench,
    pub(super) too_far: u16,
}

impl Step for Load<'_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, part: Part<L>, chosen: L::Mask) {
        let Self { turn, standing, context, .. } = *self;
        let (limb, posed) = (standing.limb, &standing.memory.posed);
        let block = &mut self.bench.table.add_block(part.token);
        let length = apart!(part.token, measure(standing, self.skeleton, self.rows, part, block));
        part.set_number(&mut self.bench.length, length);
        let (origin, per_length) = (posed.get(part, limb.joints[0].bone).position, length.recip());
        apart!(part.token, load_settings(turn, limb, part, block));
        let [end, pole] = apart!(part.token, zero(limb, per_length, block));
        load_joints(turn, limb, part, block);

        let mut farthest = per_length.zero_if_finite();
        for (row, zero, offset) in [
            (row::GOAL, end, turn.vector(part, |values| values.offsets.goal)),
            (row::POLE, pole, turn.vector(part, |values| values.offsets.pole)),
        ] {
            let shift = context.shift(part, origin + zero * length, offset) * per_length;
            block.set_vector(row, if limb.mix == Mix::IkOnFk { shift } else { zero + shift });
            farthest = farthest + shift.length_squared();
        }
        let end_frame = block.rotation(row::of_joint(limb.segment_count(), row::FRAME));
        block.set_rotation(row::SPACE_FRAME, context.drift.get(part).rotation * end_frame);
        block.set_vector(row::ORIENT, turn.vector(part, |values| values.offsets.orient));
        if let Some(blade) = limb.blade {
            block.set_vector(row::BLADE, turn.vector(part, |values| values.blade));
            let pivot = (posed.get(part, blade).position - origin) * per_length;
            block.set_vector(row::BLADE_PIVOT, pivot);
        }

        block.set_number(row::PIN_WEIGHT, length.constant(0.0));
        if context.has_pins {
            let [weight, turn_weight, ..] =
                turn.of_pin(part, |hold| Vec4::new(hold.weight, hold.turn_weight(), 0.0, 0.0));
            let [x, y, z, _] =
                turn.of_pin(part, |hold| limb.unscaled_pivot(hold.pivot).extend(0.0));
            let held = context.held.get(part);
            let position = V3::select(weight.above(0.0), held.position, origin);
            let position = (position - origin) * per_length;
            block.set_vector(row::PIN_POSITION, position);
            block.set_rotation(row::PIN_FRAME, held.rotation);
            block.set_vector(row::PIN_PIVOT, V3::new(x, y, z));
            block.set_number(row::PIN_WEIGHT, weight);
            block.set_number(row::PIN_TURN_WEIGHT, turn_weight);
            farthest = farthest + position.length_squared();
        }
        self.too_far |= part.bits(chosen & !farthest.below(FARTHEST * FARTHEST));
    }
}

/// Writes each joint's frame, and each segment's vector in the scene. Returns the limb's length.
#[inline(always)]
fn measure<L: Lane>(
    standing: Standing<'_>,
    skeleton: &Skeleton,
    rows: &PoseRows,
    part: Part<L>,
    block: &mut Block<'_, L>,
) -> L {
    let (limb, posed, token) = (standing.limb, &standing.memory.posed, part.token);
    let (count, mut length) = (limb.segment_count(), L::splat(token, 0.0));
    for (index, joint) in limb.joints[..count].iter().enumerate() {
        let start = posed.get(part, joint.bone);
        let vector = match limb.joints.get(index + 1) {
            None => start.vector(V3::splat(token, limb.tip.unwrap_or_default().as_vec3())),
            Some(end) if !end.attached => standing.at_end(part, end.bone).position - start.position,
            // Summed from translations, since a difference of positions would blur a short segment.
            Some(next) => {
                let (mut vector, mut bone) = (V3::splat(token, Vec3::ZERO), next.bone);
                while let Some(parent) = skeleton.parent(bone).filter(|_| bone != joint.bone) {
                    let translation = part.vector(rows.translation(bone));
                    (vector, bone) = (vector + posed.get(part, parent).vector(translation), parent);
                }
                vector
            }
        };
        let frame = start.rotation * Q::splat(token, joint.frame.as_quat());
        block.set_rotation(row::of_joint(index, row::FRAME), frame);
        block.set_vector(row::of_joint(index, row::VECTOR), vector);
        length = length + vector.length();
    }
    let last = limb.joints.len() - 1;
    let end = standing.at_end(part, limb.oriented_by(last)).rotation;
    let frame = end * Q::splat(token, limb.joints[last].frame.as_quat());
    block.set_rotation(row::of_joint(count, row::FRAME), frame);
    length
}

/// Brings the segments into limb space. Returns where the goal and the pole are with no offsets.
#[inline(always)]
fn zero<L: Lane>(limb: &RigLimb, per_length: L, block: &mut Block<'_, L>) -> [V3<L>; 2] {
    let nothing = V3::splat(block.token, Vec3::ZERO);
    let (mut end, mut length) = (nothing, per_length.constant(0.0));
    for index in 0..limb.segment_count() {
        let mut vector = block.vector(row::of_joint(index, row::VECTOR)) * per_length;
        // A segment of no length is given a very little, so that it has a direction.
        let is_short = vector.length_squared().below(1e-14);
        if is_short.any() {
            let frame = block.rotation(row::of_joint(index, row::FRAME));
            vector = V3::select(is_short, frame * V3::splat(block.token, Vec3::X * 1e-7), vector);
        }
        block.set_vector(row::of_joint(index, row::VECTOR), vector);
        (end, length) = (end + vector, length + vector.length());
    }
    let goal = unsoftened(end, length, setting(block, Setting::Softness));
    let holds_pole = limb.mix != Mix::Synced || setting(block, Setting::PoleHold).above(0.0).any();
    if limb.is_chain() || !holds_pole {
        return [goal, nothing];
    }
    let upper = block.vector(row::of_joint(0, row::VECTOR));
    let lower = block.vector(row::of_joint(1, row::VECTOR));
    let hinge = block.rotation(row::of_joint(0, row::FRAME))
        * V3::splat(block.token, limb.joints[0].next_hinge);
    // Only the first two segments and the end say where the pole is.
    let segments = [
        Segment::new(upper, hinge, length),
        Segment::new(lower, hinge, length),
        Segment::new(end - (upper + lower), hinge, length),
    ];
    [goal, resting_pole(limb, &segments)]
}

#[inline(always)]
fn load_joints<L: Lane>(turn: &Turn<'_>, limb: &RigLimb, part: Part<L>, block: &mut Block<'_, L>) {
    for index in 0..limb.joints.len() {
        let [x, y, z, length] = turn
            .four(part, |values| values.joints[index].rotate.extend(values.joints[index].scale.x));
        block.set_vector(row::of_joint(index, row::ROTATE), V3::new(x, y, z));
        let vector = row::of_joint(index, row::VECTOR);
        block.set_vector(vector, block.vector(vector) * length);
    }
    if limb.is_chain() {
        let tip = row::of_joint(limb.segment_count(), row::ROTATE);
        block.set_vector(tip, V3::splat(part.token, Vec3::ZERO));
    }
}

#[inline(always)]
fn load_settings<L: Lane>(
    turn: &Turn<'_>,
    limb: &RigLimb,
    part: Part<L>,
    block: &mut Block<'_, L>,
) {
    // The last four overlap those before, so that none is past the end.
    for first in [0, 4, Setting::Look as usize - 3] {
        let four = turn.four(part, |values| Vec4::from_slice(&values.settings.0[first..]));
        block.set_rotation(row::SETTINGS + first, Q::from_array(four));
    }
    let [fk_roll, fk_bank, overreach, _] =
        turn.four(part, |values| values.rolled.extend(values.overreach).extend(0.0));
    block.set_number(row::OVERREACH, overreach);
    let (roll, bank) = (setting(block, Setting::Roll), setting(block, Setting::Bank));
    let (shift, turn) = limb.roll_in_lanes(roll, bank);
    block.set_vector(row::ROLL_SHIFT, shift);
    block.set_rotation(row::ROLL_TURN, turn);
    block.set_vector(row::FK_SHIFT, limb.roll_in_lanes(fk_roll, fk_bank).0);
}
