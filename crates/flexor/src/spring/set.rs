//! A description that has been checked and laid out for one skeleton.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::Vec3;

use super::collider::{Collider, ColliderShape};
use super::description::{JointSettings, SpringDescription};
use super::kernel::{JointSettingRows, matrix_size};
use super::layout::{StrandBone, StrandLayout};
use crate::checks::BoneChecks;
use crate::wide::LaneRow;
use crate::{Bone, Error, InstructionSet, ModelPose, Skeleton};

/// Stands for the cosine and sine of the angle limit where there is none. No direction has a cosine
/// below -1, so none is outside this cone.
const NO_CONE: [f32; 2] = [-2.0, 0.0];

/// Spring chains and their colliders, built for one skeleton. It holds no motion: that is in a
/// [`SpringState`](super::SpringState).
#[derive(Clone, Debug)]
pub struct Springs {
    pub(super) skeleton: Skeleton,
    pub(super) description: SpringDescription,
    pub(super) layout: StrandLayout,
    /// By row of the layout.
    pub(super) settings: Vec<JointSettingRows>,
    /// For each collider, the size of its bone's matrix at rest. It is above 0, since it divides.
    pub(super) collider_rest_sizes: Vec<f32>,
    pub(super) instructions: InstructionSet,
    rest: ModelPose,
}

impl Springs {
    /// Checks a description against a skeleton. A joint of no length does not swing.
    ///
    /// # Errors
    /// A chain has a cycle, does not run down the skeleton or overlaps another; an index is out of
    /// range; or a setting or radius is negative or not finite. The error names the bone.
    pub fn new(skeleton: &Skeleton, description: SpringDescription) -> Result<Self, Error> {
        description.check(skeleton)?;
        let layout = StrandLayout::new(skeleton, &description)?;
        let rest = ModelPose::rest(skeleton);
        let rest_size =
            |collider: &Collider| matrix_size(&rest[collider.bone]).max(f32::MIN_POSITIVE);
        let no_joints =
            JointSettingRows { cone: NO_CONE.map(LaneRow::splat), ..Default::default() };
        let mut springs = Self {
            skeleton: skeleton.clone(),
            settings: vec![no_joints; layout.row_count],
            collider_rest_sizes: description.colliders.iter().map(rest_size).collect(),
            instructions: InstructionSet::best(),
            description,
            layout,
            rest,
        };
        for index in 0..springs.layout.bones.len() {
            springs.store_settings(springs.layout.bones[index]);
        }
        Ok(springs)
    }

    /// The same springs, run with other instructions. The results are the same bits.
    #[must_use]
    pub fn with_instruction_set(self, instructions: InstructionSet) -> Self {
        Self { instructions, ..self }
    }

    /// What it was built from, with any changes since.
    pub fn description(&self) -> &SpringDescription {
        &self.description
    }

    /// The skeleton that it was built for.
    pub fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// The bones that [`apply`](Self::apply) rotates, by index.
    pub fn bones(&self) -> impl Iterator<Item = Bone> + '_ {
        self.layout.bones.iter().filter(|listed| listed.joint.is_some()).map(|listed| listed.bone)
    }

    /// Changes one joint from the next step on. States carry on from where they are.
    ///
    /// # Errors
    /// The bone does not swing, or a setting is out of range.
    pub fn set_joint(&mut self, bone: Bone, settings: JointSettings) -> Result<(), Error> {
        let checks = BoneChecks::new(&self.skeleton, bone, "a spring joint")?;
        settings.check(&checks)?;
        let Some(&strand_bone @ StrandBone { joint: Some(joint), .. }) = self.layout.find(bone)
        else {
            return Err(checks.invalid("spring settings", "were given, but it does not swing"));
        };
        self.description.chains[joint.chain].joints[joint.index].settings = settings;
        self.store_settings(strand_bone);
        Ok(())
    }

    /// Reshapes one of [`SpringDescription::colliders`] from the next step on.
    ///
    /// # Errors
    /// There is no such collider, or the shape is not valid.
    pub fn set_collider_shape(&mut self, index: usize, shape: ColliderShape) -> Result<(), Error> {
        let collider = self.description.colliders.get_mut(index).ok_or_else(|| Error::Invalid {
            what: format!("spring collider {index}"),
            problem: "does not exist".to_owned(),
        })?;
        let changed = Collider { shape, ..*collider };
        changed.check(&self.skeleton)?;
        *collider = changed;
        Ok(())
    }

    /// A force as the kernel takes it: multiplied by the duration of a step.
    #[inline]
    pub(super) fn force_per_step(&self, force: Vec3) -> Vec3 {
        force / self.description.reference_rate
    }

    /// Copies a joint's settings from the description into its lane. A joint of no length is left out.
    fn store_settings(&mut self, StrandBone { bone, cell, joint }: StrandBone) {
        let Some(joint) = joint else { return };
        let inverse_rest_length = self.rest[bone].transform_vector3(joint.tail).length_recip();
        if !inverse_rest_length.is_finite() {
            return;
        }
        let settings = self.description.chains[joint.chain].joints[joint.index].settings;
        let step_seconds = self.description.reference_rate.recip();
        let max_angle = settings.max_angle.filter(|&angle| angle < PI);
        let rows = &mut self.settings[cell.row];
        let lane = cell.lane;
        LaneRow::set(&mut rows.tail, lane, joint.tail);
        rows.inverse_rest_length.0[lane] = inverse_rest_length;
        rows.inertia.0[lane] = 1.0 - settings.drag;
        rows.stiffness.0[lane] = settings.stiffness * step_seconds;
        LaneRow::set(&mut rows.gravity, lane, settings.gravity * step_seconds);
        rows.hit_radius.0[lane] = settings.hit_radius;
        LaneRow::set(
            &mut rows.cone,
            lane,
            max_angle.map_or(NO_CONE, |angle| [angle.cos(), angle.sin()]),
        );
        LaneRow::set(
            &mut rows.hinge,
            lane,
            settings.hinge.map_or(Vec3::ZERO, Vec3::normalize_or_zero),
        );
        rows.max_lean_sin.0[lane] = settings.max_lean.min(FRAC_PI_2).sin();
        let center = settings.limit_center.map_or(joint.tail, Vec3::normalize_or_zero);
        LaneRow::set(&mut rows.limit_center, lane, center);
        rows.has_limits |= max_angle.is_some() || settings.hinge.is_some();
    }
}
