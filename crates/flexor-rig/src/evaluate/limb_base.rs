use std::sync::Arc;

use flexor::glam::{DAffine3, DQuat, DVec3};
use flexor::{InstructionSet, Quat, Vec3};

use super::context::IkTargets;
use super::stance::LimbGeometry;
use super::table::{Column, Table, row};
use super::{ComponentContext, LimbPose};
use crate::Mix;
use crate::rig::RigLimb;
use crate::scene::{SceneTransform, is_finite};
use crate::values::{ComponentChannels, Setting};

/// A limb's [`LimbGeometry`], and where that is in the scene.
#[derive(Clone, Debug)]
pub(crate) struct LimbBase {
    to_scene: SceneTransform,
    from_scene: DAffine3,
    pub(crate) stance: Arc<LimbGeometry>,
}

impl LimbBase {
    #[inline(always)]
    pub(super) fn new(stance: Arc<LimbGeometry>, parent: &SceneTransform) -> Option<Self> {
        let matrix = DAffine3::from_mat3_translation(
            parent.matrix.matrix3 * stance.unit,
            parent.matrix.transform_point3(stance.origin),
        );
        let (to_scene, from_scene) = (SceneTransform { matrix, ..*parent }, matrix.inverse());
        is_finite(&from_scene).then_some(Self { to_scene, from_scene, stance })
    }

    #[inline]
    pub(crate) fn point_in_scene(&self, point: DVec3) -> DVec3 {
        self.to_scene.matrix.transform_point3(point)
    }

    #[inline]
    pub(crate) fn frame_in_scene(&self, frame: DQuat) -> DQuat {
        self.to_scene.rotation * frame
    }

    /// Points are brought near enough that their squares are finite in `f32`.
    #[inline]
    pub(crate) fn point_from_scene(&self, point: DVec3) -> Vec3 {
        self.from_scene.transform_point3(point).clamp_length_max(1e12).as_vec3()
    }

    #[inline]
    pub(crate) fn frame_from_scene(&self, frame: DQuat) -> Quat {
        (self.to_scene.rotation.inverse() * frame).as_quat()
    }

    /// The limb's length in the scene.
    pub(crate) fn unit(&self) -> f64 {
        let axes = self.to_scene.matrix.matrix3;
        let (volume, side) = (axes.determinant().abs(), axes.x_axis.length());
        // An even scale needs no cube root.
        if (side.powi(3) - volume).abs() <= 1e-9 * volume { side } else { volume.cbrt() }
    }

    pub(crate) fn frame(&self, joint: usize) -> Quat {
        self.stance.frame(joint)
    }

    #[inline]
    pub(super) fn zero(&self, values: &ComponentChannels) -> IkTargets {
        let end = self.stance.zero_goal(values.settings[Setting::Softness]);
        IkTargets {
            goal: self.point_in_scene(end.position),
            frame: self.frame_in_scene(end.rotation),
            pole: self.point_in_scene(self.stance.pole.as_dvec3()),
        }
    }

    /// Writes what the kernel reads.
    pub(super) fn load(
        &self,
        limb: &RigLimb,
        context: &ComponentContext,
        values: &ComponentChannels,
        mut column: Column<'_>,
    ) {
        let (zero, anchor) = (self.zero(values), &context.anchor);
        for (row, zero, offset) in [
            (row::GOAL, zero.goal, values.offsets.goal),
            (row::POLE, zero.pole, values.offsets.pole),
        ] {
            let from =
                if limb.mix == Mix::IkOnFk { self.point_from_scene(zero) } else { Vec3::ZERO };
            column.set(row, self.point_from_scene(anchor.point(zero, offset)) - from);
        }
        column.set(row::SPACE_FRAME, self.frame_from_scene(anchor.frame(zero.frame)));
        column.set(row::ORIENT, values.offsets.orient);
        column.set(row::OVERREACH, [values.overreach]);
        column.set(row::FK_SHIFT, limb.roll_by(values.rolled, values).shift);
        column.set(row::SETTINGS, values.settings.0);
        let roll = limb.roll(values);
        column.set(row::ROLL_SHIFT, roll.shift);
        column.set(row::ROLL_TURN, roll.turn);
        column.set(row::BLADE, values.blade);
        column.set(
            row::BLADE_PIVOT,
            self.stance.blade.map_or(Vec3::ZERO, |blade| blade.position.as_vec3()),
        );
        if let Some(hold) = &values.hold {
            let (position, frame) = context.held(hold);
            column.set(row::PIN_POSITION, self.point_from_scene(position));
            column.set(row::PIN_FRAME, self.frame_from_scene(frame));
            column.set(row::PIN_PIVOT, limb.pivot(hold.pivot, values));
            column.set(row::PIN_WEIGHT, [hold.weight]);
            column.set(row::PIN_TURN_WEIGHT, [hold.turn_weight()]);
        }
        for index in 0..self.stance.joints.len() {
            column.set(row::of_joint(index, row::FRAME), self.frame(index));
        }
        for (index, joint) in values.joints.iter().enumerate() {
            column.set(row::of_joint(index, row::ROTATE), joint.rotate);
        }
        for (index, segment) in self.stance.segments(|at| values.joints[at].scale.x).enumerate() {
            column.set(row::of_joint(index, row::VECTOR), Vec3::from(segment.vector));
        }
    }

    /// Evaluates one instant on one lane.
    pub(crate) fn solve(
        &self,
        limb: &RigLimb,
        context: &ComponentContext,
        values: &ComponentChannels,
    ) -> LimbPose {
        let mut table = Table::new(limb.segment_count(), 1, 1);
        self.load(limb, context, values, table.column(0));
        super::solve(limb, &mut table, InstructionSet::ONE_LANE);
        LimbPose::read(self, values, &table.column(0))
    }
}
