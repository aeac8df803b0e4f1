//! A limb, a folding leg or a chain in the `f64` evaluator: into the kernel's table, and out of it
//! again, either to the limb's bones or to a [`LimbPose`] that edits and handles work from.

use flexor::glam::{DMat3, DQuat, DVec3};
use flexor::ik::kernel::{self, Segment, end_of};
use flexor::{Bone, InstructionSet, Quat, Vec3};

use super::context::ComponentContext;
use super::kernel::{TOLERANCE, bend_plane, curl, solve_limbs};
use super::limb_base::LimbBase;
use super::limb_bones::{
    LimbBone, LimbPlacement, SolvedLimb, orient_adds_twist, place_bones, with_whole_turns,
};
use super::space::SpaceFrame;
use super::table::{LimbTable, TableColumn, row};
use crate::description::Mix;
use crate::rig::{LimbSolver, RigLimb};
use crate::rotation::{InDoubles, WITHIN_HALF_A_TURN, renormalized, twist_about, twist_spread};
use crate::scene::{NEGLIGIBLE, ScenePose, SceneTransform, is_sheared, stretch_along};
use crate::values::{ComponentChannels, Setting};

/// A point within this many limb lengths of the line to the end has no angle about that line.
const ON_THE_LINE: f32 = 1e-4;
/// A pole within this many radians of the bend plane is in it.
const IN_THE_PLANE: f32 = 5e-6;
/// A pole that is not held is shown at least this many limb lengths in front of the second joint.
const SHOWN_POLE_CLEARANCE: f32 = 0.2;

/// Why a limb is solved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SolvePurpose {
    /// To see what its channels give.
    Play,
    /// To find a new pose for an end that is being dragged.
    Drag,
}

impl LimbBase {
    /// Writes what the kernel reads, into a column of zeros. Only [`solve`](Self::solve) reports a pole
    /// that does not hold, so that is left out.
    pub(super) fn load(
        &self,
        limb: &RigLimb,
        context: &ComponentContext,
        values: &ComponentChannels,
        mut column: TableColumn<'_>,
    ) {
        let geometry = &*self.geometry;
        let space = &context.space;
        let neutral = self.neutral_end(values);
        column.set(row::GOAL, self.target_for(limb, space, neutral.position, values.offsets.goal));
        if limb.mix != Mix::Synced || values.settings[Setting::PoleHold] > 0.0 {
            column.set(row::POLE, self.pole_for(limb, space, values));
        }
        column.set(row::SPACE_FRAME, self.frame_from_scene(space.frame(neutral.rotation)));
        column.set(row::ORIENT, values.offsets.orient);
        column.set(row::OVERREACH, [values.overreach]);
        column.set(row::SETTINGS, values.settings.0);

        let roll = limb.roll(values);
        column.set(row::ROLL_SHIFT, roll.shift);
        column.set(row::ROLL_ROTATION, roll.rotation);
        column.set(row::FK_ROLL_SHIFT, limb.roll_by(values.fk_roll, values).shift);

        if let Some(blade) = geometry.blade {
            column.set(row::BLADE_ROTATE, values.blade);
            column.set(row::BLADE_PIVOT, blade.position.as_vec3());
        }
        if let Some(hold) = &values.hold {
            let (position, frame) = context.pin_in_scene(hold);
            column.set(row::PIN_POSITION, self.point_from_scene(position));
            column.set(row::PIN_FRAME, self.frame_from_scene(frame));
            column.set(row::PIN_PIVOT, limb.pivot(hold.pivot, values));
            column.set(row::PIN_WEIGHT, [hold.weight]);
            column.set(row::PIN_ROTATION_WEIGHT, [hold.rotation_weight()]);
        }

        for index in 0..geometry.joints.len() {
            column.set(row::of_joint(index, row::FRAME), geometry.frame(index));
        }
        for (index, joint) in values.joints.iter().enumerate() {
            column.set(row::of_joint(index, row::ROTATE), joint.rotate);
        }
        for index in limb.hinge_joints() {
            column.set(row::of_joint(index, row::HINGE), values.joints[index].hinge.to_vector());
        }
        for (index, segment) in geometry.segments(|at| values.joints[at].scale.x).enumerate() {
            column.set(row::of_joint(index, row::SEGMENT), Vec3::from(segment.vector));
        }
    }

    /// A target as the kernel takes it, from its `neutral` place in the scene.
    #[inline]
    fn target_for(&self, limb: &RigLimb, space: &SpaceFrame, neutral: DVec3, offset: Vec3) -> Vec3 {
        let target = self.point_from_scene(space.point(neutral, offset));
        if limb.mix == Mix::IkOnFk { target - self.point_from_scene(neutral) } else { target }
    }

    fn pole_for(&self, limb: &RigLimb, space: &SpaceFrame, values: &ComponentChannels) -> Vec3 {
        self.target_for(limb, space, self.neutral_pole(limb), values.offsets.pole)
    }

    /// Writes the bones, from the kernel's results. Returns whether a thickness came out sheared.
    pub(super) fn write(
        &self,
        limb: &RigLimb,
        values: &ComponentChannels,
        column: TableColumn<'_>,
        scene: &mut ScenePose,
    ) -> bool {
        let top = limb.blade.unwrap_or(limb.joints[0].bone);
        let parent = RigidParent { bone: scene.skeleton().parent(top), rotation: DQuat::IDENTITY };
        let [stretch] = column.get(row::OUT_STRETCH);
        let mut writer = LimbWriter {
            limb,
            base: self,
            values,
            column,
            stretch,
            scene,
            rigid_parent: self.geometry.is_exactly_even.then_some(parent),
            thickness: Thickness::default(),
        };
        place_bones(InDoubles, limb, &mut writer);
        writer.keep_toes_down();
        writer.thickness.has_sheared
    }

    /// Solves the limb for these channels, and writes no bones.
    pub(crate) fn solve(
        &self,
        limb: &RigLimb,
        context: &ComponentContext,
        values: &ComponentChannels,
        purpose: SolvePurpose,
    ) -> LimbPose {
        let mut table = LimbTable::default();
        table.reset(limb.segment_count(), 1, 1);
        self.load(limb, context, values, table.column(0));
        table.column(0).set(row::POLE, self.pole_for(limb, &context.space, values));
        table.column(0).set(row::IS_DRAGGED, [f32::from(purpose == SolvePurpose::Drag)]);
        solve_limbs(limb, &mut table, InstructionSet::ONE_LANE);
        LimbPose::read(self, values, &table.column(0))
    }
}

/// One frame of a solved limb, on its way into a pose. It works in limb space.
struct LimbWriter<'a> {
    limb: &'a RigLimb,
    base: &'a LimbBase,
    values: &'a ComponentChannels,
    column: TableColumn<'a>,
    /// The factor by which the solve lengthened every segment.
    stretch: f32,
    scene: &'a mut ScenePose,
    /// The last joint that was written, as long as the limb down to it has only rotated.
    rigid_parent: Option<RigidParent>,
    thickness: Thickness,
}

/// A bone whose children are already in their places, so that they need only a local rotation. That is
/// the usual case, and it needs no matrices.
#[derive(Clone, Copy)]
struct RigidParent {
    /// `None` is the scene.
    bone: Option<Bone>,
    /// In limb space.
    rotation: DQuat,
}

impl SolvedLimb<InDoubles> for LimbWriter<'_> {
    #[inline(always)]
    fn before(&self, role: LimbBone, _: Bone) -> LimbPlacement {
        let geometry = &*self.base.geometry;
        match role {
            LimbBone::Blade => geometry.blade.unwrap_or(geometry.joints[0]),
            LimbBone::Joint(index) => LimbPlacement {
                position: geometry.joints[index].position,
                rotation: geometry.bone_rotations[index],
            },
            LimbBone::InBetween(index) => geometry.in_between[index],
            LimbBone::Follower(index) => geometry.followers[index],
        }
    }

    #[inline(always)]
    fn blade_change(&self) -> DQuat {
        renormalized(self.column.rotation(row::OUT_BLADE_CHANGE).as_dquat())
    }

    #[inline(always)]
    fn joint_change(&self, joint: usize) -> DQuat {
        if joint < self.limb.segment_count() {
            return renormalized(
                self.column.rotation(row::of_joint(joint, row::OUT_CHANGE)).as_dquat(),
            );
        }
        let end_frame = renormalized(self.column.rotation(row::OUT_END_FRAME).as_dquat());
        end_frame * self.base.geometry.joints[joint].rotation.inverse()
    }

    #[inline(always)]
    fn segment(&self, segment: usize) -> DVec3 {
        self.base.geometry.vector(segment) * self.lengthening(segment)
    }

    #[inline(always)]
    fn direction(&self, segment: usize) -> DVec3 {
        self.base.geometry.directions[segment]
    }

    #[inline(always)]
    fn lengthening(&self, segment: usize) -> f64 {
        f64::from(self.values.joints[segment].scale.x * self.stretch)
    }

    #[inline(always)]
    fn twist(&self, joint: usize, change: DQuat, axis: DVec3) -> f64 {
        let twist = twist_about(change, axis);
        let rotate = self.values.joints[joint].rotate;
        let orient = orient_adds_twist(self.limb, joint).then_some(self.values.offsets.orient);

        // Usually there are no whole turns, and a bound shows that with no trigonometry.
        let added = orient.unwrap_or(Vec3::ZERO);
        let gap = (f64::from(rotate.x) + f64::from(added.x) - twist).abs();
        if gap + twist_spread(rotate) + twist_spread(added) < WITHIN_HALF_A_TURN {
            return twist;
        }
        with_whole_turns(InDoubles, twist, rotate.as_dvec3(), orient.map(Vec3::as_dvec3))
    }

    #[inline(always)]
    fn put(
        &mut self,
        role: LimbBone,
        bone: Bone,
        change: DQuat,
        rotation: DQuat,
        position: impl FnOnce() -> DVec3,
    ) {
        match role {
            LimbBone::Blade => self.rigid_parent = self.rotate_or_place(bone, rotation, position),
            LimbBone::Joint(index) => {
                let written = self.rotate_or_place(bone, rotation, position);
                self.scale_joint(index, bone, change);
                let is_end = index == self.limb.segment_count();
                let stays_rigid =
                    !is_end && self.lengthening(index) == 1.0 && self.thickness.inherited.is_none();
                self.rigid_parent = written.filter(|_| stays_rigid);
            }
            LimbBone::InBetween(_) => {
                self.rotate_or_place(bone, rotation, position);
            }
            LimbBone::Follower(_) => {
                self.place(bone, position(), rotation);
                let wanted = self.wanted_stretch(self.limb.segment_count(), change);
                self.thickness.inherited = None;
                self.thickness.apply(self.scene, bone, wanted);
            }
        }
    }
}

impl LimbWriter<'_> {
    /// Writes a bone. Returns it as a [`RigidParent`] if it had only to rotate.
    #[inline(always)]
    fn rotate_or_place(
        &mut self,
        bone: Bone,
        mut rotation: DQuat,
        position: impl FnOnce() -> DVec3,
    ) -> Option<RigidParent> {
        let parent = self.scene.skeleton().parent(bone);
        let Some(parent) = self.rigid_parent.filter(|rigid| rigid.bone == parent) else {
            self.place(bone, position(), rotation);
            return None;
        };
        if !self.scene.set_local_rotation(bone, parent.rotation.inverse() * rotation) {
            // It kept its old bits, so its children are measured from those.
            rotation = parent.rotation * renormalized(self.scene.pose()[bone].rotation.as_dquat());
        }
        Some(RigidParent { bone: Some(bone), rotation })
    }

    /// A bone that would move by less than the kernel's tolerance keeps its translation's bits.
    fn place(&mut self, bone: Bone, position: DVec3, rotation: DQuat) {
        let base = self.base;
        let slack = f64::from(TOLERANCE) * base.length_in_scene();
        self.scene.place(bone, base.point_in_scene(position), base.frame_in_scene(rotation), slack);
    }

    #[inline(always)]
    fn scale_joint(&mut self, joint: usize, bone: Bone, change: DQuat) {
        if !self.limb.joints[joint].attached {
            self.thickness.inherited = None;
        }
        let wanted = self.wanted_stretch(joint, change);
        self.thickness.apply(self.scene, bone, wanted);
    }

    /// The scale that a joint's channels ask of its bone, in the scene's axes. `None` is no scale.
    #[inline(always)]
    fn wanted_stretch(&self, joint: usize, change: DQuat) -> Option<DMat3> {
        let mut scale = self.values.joints[joint].scale;
        // A tip is no joint that could move, so there the bone itself grows.
        let grows = self.limb.ends_at_point() && joint + 1 == self.limb.segment_count();
        if grows {
            scale.x *= self.stretch;
        }
        if scale == Vec3::ONE {
            return None;
        }
        if joint < self.limb.segment_count() && !grows {
            // A segment's length moves the next joint, and does not scale the bone, which would shear
            // its children. The exception is as far as its thickness has grown too, which is even.
            let thickness = (scale.y * scale.z).sqrt();
            scale.x = scale.x.clamp(thickness.min(1.0), thickness.max(1.0));
        }
        Some(stretch_along(self.frame_in_scene(joint, change), scale))
    }

    fn frame_in_scene(&self, joint: usize, change: DQuat) -> DQuat {
        self.base.frame_in_scene(change * self.base.geometry.joints[joint].rotation)
    }

    /// Rotates the ball's bone back by as much as the heel has lifted about it.
    fn keep_toes_down(&mut self) {
        let Some(ball) = self.limb.foot.as_ref().and_then(|foot| foot.ball_bone) else { return };
        let heel_lift = self.limb.roll(self.values).heel_lift;
        if heel_lift == Quat::IDENTITY {
            return;
        }
        let end = self.limb.segment_count();
        if self.scene.skeleton().parent(ball) == Some(self.limb.joints[end].bone) {
            // The foot has taken its frame along, so this needs no bone in the scene.
            let geometry = &*self.base.geometry;
            let in_foot = geometry.bone_rotations[end].inverse() * geometry.joints[end].rotation;
            let lift_undone = in_foot * heel_lift.as_dquat().inverse() * in_foot.inverse();
            let toes = SceneTransform::from_local(&self.scene.pose()[ball]).rotation;
            self.scene.set_local_rotation(ball, lift_undone * toes);
            return;
        }
        let end_frame = self.frame_in_scene(end, self.joint_change(end));
        let lift_undone = end_frame * heel_lift.as_dquat().inverse() * end_frame.inverse();
        let toes = self.scene.get(ball);
        self.scene.place(ball, toes.position(), lift_undone * toes.rotation, f64::INFINITY);
    }
}

/// Gives each joint its own scale, by undoing what it inherits from the joints above.
#[derive(Default)]
struct Thickness {
    /// The stretch that those have been given, in the scene's axes. `None` is no stretch.
    inherited: Option<DMat3>,
    has_sheared: bool,
}

impl Thickness {
    #[inline]
    fn apply(&mut self, scene: &mut ScenePose, bone: Bone, wanted: Option<DMat3>) {
        if wanted.is_none() && self.inherited.is_none() {
            return;
        }
        let wanted = wanted.unwrap_or(DMat3::IDENTITY);
        let inherited = self.inherited.unwrap_or(DMat3::IDENTITY);
        if !wanted.abs_diff_eq(inherited, NEGLIGIBLE) {
            let written = inherited * scene.stretch(bone, inherited.inverse() * wanted);
            self.inherited = Some(written);
            self.has_sheared |= is_sheared(written, wanted);
        }
    }
}

/// A solved limb, in limb space.
#[derive(Clone, Debug)]
pub(crate) struct LimbPose {
    /// The first joint, which only a shoulder blade moves from the origin.
    pub(crate) root: Vec3,
    /// The shoulder blade's rotation from the base pose.
    pub(crate) blade: Quat,
    /// Lengthened by their `length` channels, but not by `stretch`. Each holds its rotation from the
    /// base pose.
    pub(crate) segments: Vec<Segment<f32>>,
    /// The factor by which the solve lengthened every segment.
    pub(crate) stretch: f32,
    pub(crate) end_frame: Quat,
    /// Where the channels asked the end to be, before any pin and foot roll.
    pub(crate) target: Vec3,
    /// The same after them, except that a chain's pin comes later. It may be out of reach.
    pub(crate) solver_target: Vec3,
    /// Where the channels put the pole.
    pub(crate) pole: Vec3,
}

impl LimbPose {
    fn read(base: &LimbBase, values: &ComponentChannels, column: &TableColumn<'_>) -> Self {
        let mut segments: Vec<_> = base.geometry.segments(|at| values.joints[at].scale.x).collect();
        for (index, segment) in segments.iter_mut().enumerate() {
            let change = column.rotation(row::of_joint(index, row::OUT_CHANGE));
            segment.rotate_by(change.normalize().into());
        }
        let blade = column.rotation(row::OUT_BLADE_CHANGE).normalize();
        let pivot = column.vector(row::BLADE_PIVOT);
        let [stretch] = column.get(row::OUT_STRETCH);
        Self {
            root: pivot - blade * pivot,
            blade,
            segments,
            stretch,
            end_frame: column.rotation(row::OUT_END_FRAME).normalize(),
            target: column.vector(row::OUT_TARGET),
            solver_target: column.vector(row::OUT_SOLVER_TARGET),
            pole: column.vector(row::OUT_POLE),
        }
    }

    pub(crate) fn end(&self) -> Vec3 {
        self.root + Vec3::from(end_of(&self.segments)) * self.stretch
    }

    /// A joint's position. One past the last segment is the end.
    pub(crate) fn position(&self, joint: usize) -> Vec3 {
        let vectors = self.segments[..joint].iter().map(|segment| Vec3::from(segment.vector));
        self.root + vectors.sum::<Vec3>() * self.stretch
    }

    /// A joint's own frame. One past the last segment is the end; a chain's tip has its last joint's.
    pub(crate) fn frame(&self, limb: &RigLimb, base: &LimbBase, joint: usize) -> Quat {
        let joint = joint.min(limb.joints.len() - 1);
        match self.segments.get(joint) {
            Some(segment) => Quat::from(segment.rotation) * base.frame(joint),
            None => self.end_frame,
        }
    }

    /// The pose before `pitch`, `bow`, `twist` and `curl`, which the kernel applies after its solve.
    pub(crate) fn unshaped(
        &self,
        limb: &RigLimb,
        base: &LimbBase,
        values: &ComponentChannels,
    ) -> Self {
        let mut pose = self.clone();
        let segments = &mut pose.segments;
        let settings = &values.settings;
        match limb.solver {
            LimbSolver::OneBone | LimbSolver::TwoBone => {}
            LimbSolver::Fold => {
                kernel::twist(segments, settings[Setting::Twist].to_radians() * -limb.outward);
                kernel::bow(segments, settings[Setting::Bow].to_radians() * limb.outward);
                kernel::pitch(segments, -settings[Setting::Pitch]);
            }
            LimbSolver::Chain(_) => {
                curl(segments, -settings[Setting::Curl], |joint| base.frame(joint).into());
            }
        }
        pose
    }

    /// The unit direction to the end, and the one at right angles to it in which the second joint
    /// points. Call it on an [unshaped](Self::unshaped) pose.
    pub(crate) fn plane(&self, limb: &RigLimb) -> (Vec3, Vec3) {
        let plane = bend_plane(limb, &self.segments);
        (plane.line.into(), plane.front.into())
    }

    /// Radians about the line to the end, from the bend plane round to a point. A point on the line
    /// has 0.
    pub(crate) fn swivel_to(&self, limb: &RigLimb, point: Vec3) -> f32 {
        let (line, front) = self.plane(limb);
        let aside = (point - self.root).reject_from_normalized(line);
        if aside.length() < ON_THE_LINE {
            return 0.0;
        }
        line.dot(front.cross(aside)).atan2(front.dot(aside))
    }

    /// Where the pole's handle is shown. If the pole holds the limb, that is on the pole. Otherwise it
    /// is swivelled into the limb's real bend plane, so that touching the handle moves nothing. Call it
    /// on an [unshaped](Self::unshaped) pose.
    pub(crate) fn shown_pole(&self, limb: &RigLimb, values: &ComponentChannels) -> Vec3 {
        let holds = limb.mix != Mix::Synced || values.settings[Setting::PoleHold] >= 1.0;
        if holds || self.swivel_to(limb, self.pole).abs() <= IN_THE_PLANE {
            return self.pole;
        }
        let (line, front) = self.plane(limb);
        let pole = self.pole - self.root;
        let nearest = (self.position(1) - self.root).dot(front) + SHOWN_POLE_CLEARANCE;
        let from_line = pole.reject_from_normalized(line).length().max(nearest);
        self.root + line * pole.dot(line) + front * from_line
    }
}
