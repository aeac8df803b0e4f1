//! Where a solved limb's bones go: [`LimbPose`](crate::evaluate::LimbPose) in lanes.

use flexor::Vec3;
use flexor::glam::Vec4;
use flexor::wide::{Lane, Mask, Part, Q, V3};

use super::lanes::{Placed, PlacedRows, Step};
use super::limb::{Bench, Standing};
use super::turn::Turn;
use crate::Mix;
use crate::evaluate::kernel::{TOLERANCE, apart, euler, setting};
use crate::evaluate::table::{Block, row};
use crate::rig::RigLimb;
use crate::values::Setting;

const TURN: f32 = std::f32::consts::TAU;

pub(super) struct Read<'a> {
    pub(super) turn: &'a Turn<'a>,
    pub(super) standing: Standing<'a>,
    pub(super) bench: &'a mut Bench,
    /// The next block of the table.
    pub(super) block: usize,
}

impl Step for Read<'_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, part: Part<L>, chosen: L::Mask) {
        let Bench { table, length, slack, places, toes, lifted } = &mut *self.bench;
        let (limb, posed) = (self.standing.limb, &self.standing.memory.posed);
        let (block, length) = (&table.block(self.block, part.token), part.number(length));
        self.block += 1;
        part.set_number(slack, length * TOLERANCE);
        let mut places = Places { part, rows: places.iter_mut() };

        let mut position = posed.get(part, limb.joints[0].bone).position;
        let mut blade_turn = Q::identity(part.token);
        if let Some(blade) = limb.blade {
            let blade = posed.get(part, blade);
            let arm = position - blade.position;
            blade_turn = block.rotation(row::OUT_BLADE).normalize();
            places.push(blade.position, blade_turn * blade.rotation);
            position = position + (blade_turn * arm - arm);
        }
        let (stretch, mut turn) = (block.number(row::OUT_STRETCH), turn_of(limb, block, 0));
        for (index, joint) in limb.joints[..limb.segment_count()].iter().enumerate() {
            let (start, next_turn) = (posed.get(part, joint.bone), turn_of(limb, block, index + 1));
            let vector = block.vector(row::of_joint(index, row::VECTOR));
            places.push(position, turn * start.rotation);
            for rider in limb.riders.iter().filter(|rider| rider.segment == index) {
                let (mut by, spot) = (turn, posed.get(part, rider.bone));
                if rider.far_twist > 0.0 || rider.own_twist > 0.0 {
                    let (axis, mut angle) = (vector.normalize(), length.constant(0.0));
                    if rider.far_twist > 0.0 {
                        let far =
                            twist_of(limb, block, index + 1, turn.inverse() * next_turn, axis);
                        angle = far * rider.far_twist as f32;
                    }
                    if rider.own_twist > 0.0 {
                        let own = twist_of(limb, block, 0, blade_turn.inverse() * turn, axis);
                        angle = angle - own * rider.own_twist as f32;
                    }
                    by = turn * Q::from_axis_angle(axis, angle);
                }
                let [longer, ..] =
                    self.turn.four(part, |own| Vec4::splat(own.joints[index].scale.x));
                let along = turn * (spot.position - start.position) * (longer * stretch);
                places.push(position + along, by * spot.rotation);
            }
            (position, turn) = (position + turn * vector * (length * stretch), next_turn);
        }
        let Some(end) = limb.joints.get(limb.segment_count()) else { return };
        let end = self.standing.at_end(part, end.bone);
        places.push(position, turn * end.rotation);
        for &follower in &limb.followers {
            let spot = self.standing.at_end(part, follower);
            places.push(position + turn * (spot.position - end.position), turn * spot.rotation);
        }

        let roll = setting(block, Setting::Roll);
        if let Some(foot) = limb.foot.filter(|_| roll.above(0.0).any()) {
            let frame = block.rotation(row::OUT_END).normalize();
            toes.set(part, Placed::rigid(position, frame.carry(foot.heel_lift(roll).inverse())));
            *lifted |= part.bits(chosen & roll.above(0.0));
        }
    }
}

struct Places<'a, L: Lane> {
    part: Part<L>,
    rows: std::slice::IterMut<'a, PlacedRows>,
}

impl<L: Lane> Places<'_, L> {
    #[inline(always)]
    fn push(&mut self, position: V3<L>, rotation: Q<L>) {
        if let Some(rows) = self.rows.next() {
            rows.set(self.part, Placed::rigid(position, rotation));
        }
    }
}

/// A joint's turn from the base pose; one past the last segment is the end.
#[inline(always)]
fn turn_of<L: Lane>(limb: &RigLimb, block: &Block<'_, L>, joint: usize) -> Q<L> {
    if joint < limb.segment_count() {
        return block.rotation(row::of_joint(joint, row::OUT_TURN)).normalize();
    }
    let base = block.rotation(row::of_joint(joint, row::FRAME));
    (block.rotation(row::OUT_END) * base.inverse()).normalize()
}

/// A joint's twist in radians. The rotation says it only to a whole turn; the channels say which.
fn twist_of<L: Lane>(
    limb: &RigLimb,
    block: &Block<'_, L>,
    joint: usize,
    turn: Q<L>,
    axis: V3<L>,
) -> L {
    apart!(block.token, {
        let mut about = total_twist(block.vector(row::of_joint(joint, row::ROTATE)));
        if limb.mix != Mix::Synced && joint == limb.segment_count() {
            about = about + total_twist(block.vector(row::ORIENT));
        }
        let twist = twist_about(turn, axis);
        twist + ((about - twist) * TURN.recip()).round() * TURN
    })
}

/// Radians that Euler degrees turn about the bone, whole turns included.
#[inline(always)]
fn total_twist<L: Lane>(degrees: V3<L>) -> L {
    let [x, y, z] = degrees.to_array();
    let swing = euler(V3::new(x.constant(0.0), y, z));
    x * (TURN / 360.0) + twist_about(swing, V3::splat(x.token(), Vec3::X))
}

/// The part of a rotation that is about a unit axis, in radians from minus to plus half a turn.
#[inline(always)]
fn twist_about<L: Lane>(rotation: Q<L>, axis: V3<L>) -> L {
    let along = rotation.vector().dot(axis);
    L::select(rotation.w().below(0.0), -along, along).atan2(rotation.w().abs()) * 2.0
}
