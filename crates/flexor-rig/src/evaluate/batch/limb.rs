//! A limb, a folding leg or a chain in a batch: from its bones into the kernel's table, and back.
//!
//! No bone above the limb is mirrored or unevenly scaled here, so limb space needs no matrix. It has
//! the scene's own axes, with the first joint as its origin and the limb's length as its unit.

use flexor::glam::Vec4;
use flexor::ik::kernel::Segment;
use flexor::wide::{Lane, LaneMask, LaneRow, Q, RowPart, V3};
use flexor::{Bone, Vec3};

use super::context::BatchContext;
use super::lanes::{LaneSet, LaneStep, Similarity, SimilarityRows};
use super::poses::{BoneChange, PosingBatch, RegisterPoses};
use crate::description::Mix;
use crate::evaluate::kernel::{
    SHORTEST_SEGMENT, TOLERANCE, outlined, resting_pole, solve_limbs, unsoftened,
};
use crate::evaluate::limb_bones::{
    LimbBone, LimbPlacement, SolvedLimb, orient_adds_twist, place_bones, with_whole_turns,
};
use crate::evaluate::schedule::ScheduledComponent;
use crate::evaluate::space::PosePair;
use crate::evaluate::table::{LimbTable, TableBlock, row};
use crate::rig::RigLimb;
use crate::rotation::{Arithmetic, InLanes};
use crate::values::Setting;

/// A character with a target more limb lengths away than this is evaluated alone.
const FARTHEST_TARGET: f32 = 1e6;

/// The memory that a limb is posed in.
#[derive(Debug, Default)]
pub(super) struct LimbWorkspace {
    /// One block for each register that has a character to pose, in their order.
    table: LimbTable,
    /// The limb's length in the scene.
    length: LaneRow,
    /// A joint that would move by less than this keeps its translation's bits.
    slack: LaneRow,
    /// Each bone of the limb with where it goes, parents first.
    placed: Vec<(Bone, SimilarityRows)>,
    /// The rotation that keeps the toes down, in the lanes whose heel is lifted.
    toes: SimilarityRows,
    heel_lifted: u16,
}

impl LimbWorkspace {
    pub(super) fn pose(
        &mut self,
        scheduled: &ScheduledComponent<'_>,
        limb: &RigLimb,
        posing: &mut PosingBatch<'_>,
        context: &BatchContext,
        lanes: LaneSet,
    ) {
        posing.update_posed(limb.last_attached_bone(), lanes);
        for between in &limb.in_between {
            posing.update_posed(between.bone, lanes);
        }
        if scheduled.component.tops.len() > 1 {
            let joints = limb.joints.iter().map(|joint| &joint.bone);
            let in_between = limb.in_between.iter().map(|between| &between.bone);
            for &bone in joints.chain(in_between).chain(&limb.followers) {
                posing.update_base(bone, lanes);
            }
        }
        let bone_count = limb.blade.iter().len()
            + limb.bone_joints().len()
            + limb.in_between.len()
            + limb.followers.len();
        if self.placed.len() < bone_count {
            self.placed.resize(bone_count, (Bone::new(0), SimilarityRows::default()));
        }

        self.table.clear(limb.segment_count(), lanes.instructions.width());
        let source = LimbSource { scheduled, limb, posing };
        let mut load = LoadLimb { source, context, workspace: self, too_far: 0 };
        lanes.run(&mut load);
        let too_far = load.too_far;

        solve_limbs(limb, &mut self.table, lanes.instructions);

        self.heel_lifted = 0;
        lanes.run(&mut ReadLimb { source, workspace: self, next_block: 0 });
        posing.alone |= too_far;
        for (bone, to) in &self.placed[..bone_count] {
            posing.change(*bone, BoneChange::PlaceNear { to, slack: &self.slack }, lanes);
        }
        if let Some(ball) = limb.foot.as_ref().and_then(|foot| foot.ball_bone)
            && self.heel_lifted != 0
        {
            posing.change(ball, BoneChange::Rotate(&self.toes), lanes.and(self.heel_lifted));
        }
    }
}

/// A limb's channels, and its bones as they are before it acts.
#[derive(Clone, Copy)]
struct LimbSource<'a, 'b> {
    scheduled: &'a ScheduledComponent<'a>,
    limb: &'a RigLimb,
    posing: &'a PosingBatch<'b>,
}

/// A bone of the limb before it acts. One that `is_carried` is where it would be if it hung from the
/// limb.
#[inline(always)]
fn in_limb<L: Lane>(
    limb: &RigLimb,
    mut poses: RegisterPoses<'_, L>,
    bone: Bone,
    is_carried: bool,
) -> Similarity<L> {
    if is_carried { poses.carried_by(bone, limb.last_attached_bone()) } else { poses.posed(bone) }
}

/// Writes what the kernel reads.
struct LoadLimb<'a, 'b> {
    source: LimbSource<'a, 'b>,
    context: &'a BatchContext,
    workspace: &'a mut LimbWorkspace,
    /// The lanes with a target past [`FARTHEST_TARGET`], or with no length.
    too_far: u16,
}

impl LaneStep for LoadLimb<'_, '_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, register: RowPart<L>, chosen: L::Mask) {
        let Self { source, context, .. } = *self;
        let LimbSource { scheduled, limb, posing } = source;
        let token = register.token;
        let poses = posing.in_register(register);
        let block = &mut self.workspace.table.add_block(token);

        // The limb's bones, and so limb space.
        let length = outlined!(token, source.measure(register, block));
        register.set_number(&mut self.workspace.length, length);
        let origin = poses.posed(limb.joints[0].bone).position;
        let per_length = length.recip();
        outlined!(token, source.load_settings(register, block));
        let neutral = outlined!(token, move_into_limb_space(limb, per_length, block));
        source.load_joints(register, block);

        // The IK targets. One sum of their squared distances tells whether any is too far, or is NaN.
        let mut farthest = per_length.zero_if_finite();
        let goal_offset = scheduled.gather_vector(register, |values| values.offsets.goal);
        let pole_offset = scheduled.gather_vector(register, |values| values.offsets.pole);
        for (row, neutral, offset) in
            [(row::GOAL, neutral.goal, goal_offset), (row::POLE, neutral.pole, pole_offset)]
        {
            let shift = context.shift(register, origin + neutral * length, offset) * per_length;
            block.set_vector(row, if limb.mix == Mix::IkOnFk { shift } else { neutral + shift });
            farthest = farthest + shift.length_squared();
        }
        let end_frame = block.base_frame(limb.segment_count());
        block.set_rotation(row::SPACE_FRAME, context.drift.get(register).rotation * end_frame);
        let orient = scheduled.gather_vector(register, |values| values.offsets.orient);
        block.set_vector(row::ORIENT, orient);

        if let Some(blade) = limb.blade {
            let degrees = scheduled.gather_vector(register, |values| values.blade);
            block.set_vector(row::BLADE_ROTATE, degrees);
            block.set_vector(row::BLADE_PIVOT, (poses.posed(blade).position - origin) * per_length);
        }

        block.set_number(row::PIN_WEIGHT, L::splat(token, 0.0));
        if context.has_pins {
            let weights = scheduled.pin_weights(register);
            let held = context.pin.get(register);
            // A lane with no pin holds anything there, and the kernel needs a finite point.
            let position = V3::select(weights.position.above(0.0), held.position, origin);
            let position = (position - origin) * per_length;
            let [x, y, z, _] =
                scheduled.gather_pin(register, |hold| limb.unscaled_pivot(hold.pivot).extend(0.0));
            block.set_vector(row::PIN_POSITION, position);
            block.set_rotation(row::PIN_FRAME, held.rotation);
            block.set_vector(row::PIN_PIVOT, V3::new(x, y, z));
            block.set_number(row::PIN_WEIGHT, weights.position);
            block.set_number(row::PIN_ROTATION_WEIGHT, weights.rotation);
            farthest = farthest + position.length_squared();
        }
        self.too_far |= register.bits(chosen & !farthest.below(FARTHEST_TARGET * FARTHEST_TARGET));
    }
}

impl LimbSource<'_, '_> {
    /// Writes each joint's frame, and each segment in the scene's unit. Returns the limb's length.
    #[inline(always)]
    fn measure<L: Lane>(self, register: RowPart<L>, block: &mut TableBlock<'_, L>) -> L {
        let limb = self.limb;
        let token = register.token;
        let poses = self.posing.in_register(register);
        let count = limb.segment_count();
        let mut length = L::splat(token, 0.0);
        for (index, joint) in limb.joints[..count].iter().enumerate() {
            let start = in_limb(limb, poses, joint.bone, joint.is_carried);
            let segment = match limb.bone_joints().get(index + 1) {
                Some(next) if next.is_carried => {
                    in_limb(limb, poses, next.bone, true).position - start.position
                }
                Some(next) => self.vector_between(register, joint.bone, next.bone),
                None => {
                    start.transform_vector(V3::splat(token, limb.tip.unwrap_or_default().as_vec3()))
                }
            };
            let frame = start.rotation * Q::splat(token, joint.frame.as_quat());
            block.set_rotation(row::of_joint(index, row::FRAME), frame);
            block.set_vector(row::of_joint(index, row::SEGMENT), segment);
            length = length + segment.length();
        }
        let last = limb.joints.len() - 1;
        let oriented_by = limb.oriented_by(last);
        let end = in_limb(limb, poses, oriented_by, oriented_by != limb.last_attached_bone());
        let end_frame = end.rotation * Q::splat(token, limb.joints[last].frame.as_quat());
        block.set_rotation(row::of_joint(count, row::FRAME), end_frame);
        length
    }

    /// From a bone to one below it, in the scene. It sums the translations between them, because a
    /// difference of their positions would lose most of a short segment's digits.
    #[inline(always)]
    fn vector_between<L: Lane>(self, register: RowPart<L>, upper: Bone, lower: Bone) -> V3<L> {
        let poses = self.posing.in_register(register);
        let mut vector = V3::splat(register.token, Vec3::ZERO);
        let mut bone = lower;
        while bone != upper
            && let Some(parent) = self.posing.skeleton.parent(bone)
        {
            let translation = register.vector(self.posing.rows.translation(bone));
            vector = vector + poses.posed(parent).transform_vector(translation);
            bone = parent;
        }
        vector
    }

    /// Writes the settings, and the foot roll that follows from them.
    #[inline(always)]
    fn load_settings<L: Lane>(self, register: RowPart<L>, block: &mut TableBlock<'_, L>) {
        // Settings go four rows at a time. The last four overlap those before, so that none is past the
        // end.
        const { assert!(Setting::COUNT <= 12) };
        for first in [0, 4, Setting::COUNT - 4] {
            let four = self
                .scheduled
                .gather(register, |values| Vec4::from_slice(&values.settings.0[first..]));
            block.set_rotation(row::SETTINGS + first, Q::from_array(four));
        }
        let [fk_roll, fk_bank, overreach, _] = self
            .scheduled
            .gather(register, |values| values.fk_roll.extend(values.overreach).extend(0.0));
        block.set_number(row::OVERREACH, overreach);
        block.set_number(row::IS_DRAGGED, L::splat(register.token, 0.0));

        let (shift, rotation) =
            self.limb.roll_in_lanes(block.setting(Setting::Roll), block.setting(Setting::Bank));
        block.set_vector(row::ROLL_SHIFT, shift);
        block.set_rotation(row::ROLL_ROTATION, rotation);
        let (fk_shift, _) = self.limb.roll_in_lanes(fk_roll, fk_bank);
        block.set_vector(row::FK_ROLL_SHIFT, fk_shift);
    }

    /// Writes the joints' Euler channels, and lengthens the segments by their `length` channels.
    #[inline(always)]
    fn load_joints<L: Lane>(self, register: RowPart<L>, block: &mut TableBlock<'_, L>) {
        for index in 0..self.limb.joints.len() {
            let [x, y, z, length] = self.scheduled.gather(register, |values| {
                let joint = values.joints[index];
                joint.rotate.extend(joint.scale.x)
            });
            block.set_vector(row::of_joint(index, row::ROTATE), V3::new(x, y, z));
            let segment = row::of_joint(index, row::SEGMENT);
            block.set_vector(segment, block.vector(segment) * length);
        }
        for index in self.limb.hinge_joints() {
            let hinge = self
                .scheduled
                .gather_vector(register, |values| values.joints[index].hinge.to_vector());
            block.set_vector(row::of_joint(index, row::HINGE), hinge);
        }
        if self.limb.is_chain() {
            let tip = row::of_joint(self.limb.segment_count(), row::ROTATE);
            block.set_vector(tip, V3::splat(register.token, Vec3::ZERO));
        }
    }
}

/// The goal and the pole at offset zero, in limb space.
struct NeutralPoints<L: Lane> {
    goal: V3<L>,
    pole: V3<L>,
}

/// Divides the segments by the limb's length, and finds the neutral targets from them.
#[inline(always)]
fn move_into_limb_space<L: Lane>(
    limb: &RigLimb,
    per_length: L,
    block: &mut TableBlock<'_, L>,
) -> NeutralPoints<L> {
    let token = block.token;
    let origin = V3::splat(token, Vec3::ZERO);
    let mut end = origin;
    let mut length = L::splat(token, 0.0);
    for index in 0..limb.segment_count() {
        let mut segment = block.vector(row::of_joint(index, row::SEGMENT)) * per_length;
        let is_short = segment.length_squared().below((SHORTEST_SEGMENT * SHORTEST_SEGMENT) as f32);
        if is_short.any() {
            let shortest = V3::splat(token, Vec3::X * SHORTEST_SEGMENT as f32);
            segment = V3::select(is_short, block.base_frame(index) * shortest, segment);
        }
        block.set_vector(row::of_joint(index, row::SEGMENT), segment);
        end = end + segment;
        length = length + segment.length();
    }
    let goal = unsoftened(end, length, block.setting(Setting::Softness));

    let uses_pole = limb.mix != Mix::Synced || block.setting(Setting::PoleHold).above(0.0).any();
    if limb.is_chain() || !uses_pole {
        return NeutralPoints { goal, pole: origin };
    }
    // The pole depends only on the first hinge, the first two segments and the end. So one segment
    // stands for all the others, and no rest bend is read.
    let upper = block.vector(row::of_joint(0, row::SEGMENT));
    let lower = block.vector(row::of_joint(1.min(limb.segment_count() - 1), row::SEGMENT));
    let hinge = block.base_frame(0) * V3::splat(token, limb.joints[0].next_hinge);
    let no_bend = L::splat(token, 0.0);
    let segments = [
        Segment::new(upper, hinge, no_bend),
        Segment::new(lower, hinge, no_bend),
        Segment::new(end - (upper + lower), hinge, no_bend),
    ];
    NeutralPoints { goal, pole: resting_pole(limb, &segments) }
}

/// Reads the kernel's results, and works out where each bone goes.
struct ReadLimb<'a, 'b> {
    source: LimbSource<'a, 'b>,
    workspace: &'a mut LimbWorkspace,
    next_block: usize,
}

impl LaneStep for ReadLimb<'_, '_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, register: RowPart<L>, chosen: L::Mask) {
        let LimbSource { scheduled, limb, posing } = self.source;
        let LimbWorkspace { table, length, slack, placed, toes, heel_lifted } =
            &mut *self.workspace;
        let block = &table.block(self.next_block, register.token);
        self.next_block += 1;
        let length = register.number(length);
        register.set_number(slack, length * TOLERANCE);

        let mut solved = SolvedLanes {
            scheduled,
            limb,
            poses: posing.in_register(register),
            register,
            block,
            length,
            placed: placed.iter_mut(),
        };
        place_bones(InLanes::<L>(register.token), limb, &mut solved);

        let roll = block.setting(Setting::Roll);
        if let Some(foot) = &limb.foot
            && roll.above(0.0).any()
        {
            let end_frame = block.rotation(row::OUT_END_FRAME).normalize();
            let lift_undone = end_frame.rotate_axis_of(foot.heel_lift(roll).inverse());
            toes.set(
                register,
                Similarity::rigid(V3::splat(register.token, Vec3::ZERO), lift_undone),
            );
            *heel_lifted |= register.bits(chosen & roll.above(0.0));
        }
    }
}

/// One register of a solved limb. It works in the scene's axes and unit.
struct SolvedLanes<'a, L: Lane> {
    scheduled: &'a ScheduledComponent<'a>,
    limb: &'a RigLimb,
    poses: RegisterPoses<'a, L>,
    register: RowPart<L>,
    block: &'a TableBlock<'a, L>,
    /// The limb's length in the scene.
    length: L,
    placed: std::slice::IterMut<'a, (Bone, SimilarityRows)>,
}

impl<L: Lane> SolvedLimb<InLanes<L>> for SolvedLanes<'_, L> {
    #[inline(always)]
    fn before(&self, role: LimbBone, bone: Bone) -> LimbPlacement<V3<L>, Q<L>> {
        let limb = self.limb;
        let is_carried = match role {
            LimbBone::Blade => false,
            LimbBone::Joint(index) => limb.joints[index].is_carried,
            LimbBone::InBetween(index) => limb.joints[limb.in_between[index].segment].is_carried,
            LimbBone::Follower(_) => true,
        };
        let placed = in_limb(limb, self.poses, bone, is_carried);
        let position = match limb.tip.filter(|_| role == LimbBone::Joint(limb.segment_count())) {
            Some(tip) => placed.transform_point(V3::splat(self.register.token, tip.as_vec3())),
            None => placed.position,
        };
        LimbPlacement { position, rotation: placed.rotation }
    }

    #[inline(always)]
    fn blade_change(&self) -> Q<L> {
        self.block.rotation(row::OUT_BLADE_CHANGE).normalize()
    }

    #[inline(always)]
    fn joint_change(&self, joint: usize) -> Q<L> {
        if joint < self.limb.segment_count() {
            return self.block.rotation(row::of_joint(joint, row::OUT_CHANGE)).normalize();
        }
        (self.block.rotation(row::OUT_END_FRAME) * self.block.base_frame(joint).inverse())
            .normalize()
    }

    #[inline(always)]
    fn segment(&self, segment: usize) -> V3<L> {
        let in_limb_space = self.block.vector(row::of_joint(segment, row::SEGMENT));
        in_limb_space * (self.length * self.block.number(row::OUT_STRETCH))
    }

    #[inline(always)]
    fn direction(&self, segment: usize) -> V3<L> {
        self.block.vector(row::of_joint(segment, row::SEGMENT)).normalize()
    }

    #[inline(always)]
    fn lengthening(&self, segment: usize) -> L {
        let [length, ..] = self
            .scheduled
            .gather(self.register, |values| Vec4::splat(values.joints[segment].scale.x));
        length * self.block.number(row::OUT_STRETCH)
    }

    #[inline(always)]
    fn twist(&self, joint: usize, change: Q<L>, axis: V3<L>) -> L {
        twist_in_lanes(self.limb, self.block, joint, change, axis)
    }

    #[inline(always)]
    fn put(
        &mut self,
        _: LimbBone,
        bone: Bone,
        _: Q<L>,
        rotation: Q<L>,
        position: impl FnOnce() -> V3<L>,
    ) {
        if let Some((placed_bone, rows)) = self.placed.next() {
            *placed_bone = bone;
            rows.set(self.register, Similarity::rigid(position(), rotation));
        }
    }
}

/// [`SolvedLimb::twist`], compiled apart from its caller.
fn twist_in_lanes<L: Lane>(
    limb: &RigLimb,
    block: &TableBlock<'_, L>,
    joint: usize,
    change: Q<L>,
    axis: V3<L>,
) -> L {
    outlined!(block.token, {
        let math = InLanes::<L>(block.token);
        let rotate = block.vector(row::of_joint(joint, row::ROTATE));
        let orient = orient_adds_twist(limb, joint).then_some(block.vector(row::ORIENT));
        with_whole_turns(math, math.twist_about(change, axis), rotate, orient)
    })
}
