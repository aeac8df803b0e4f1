use std::f32::consts::PI;

use glam::Vec3;

use super::collider::size_of;
use super::columns::Columns;
use super::layout::{Layout, Slot, find_slot};
use super::{ColliderShape, JointSettings, SpringDescription};
use crate::checks::BoneChecks;
use crate::{Bone, Error, InstructionSet, ModelPose, Skeleton};

/// Spring chains and their colliders, built for one skeleton. It holds no motion: that is in a
/// [`SpringState`](super::SpringState).
#[derive(Clone, Debug)]
pub struct Springs {
    pub(super) skeleton: Skeleton,
    pub(super) description: SpringDescription,
    pub(super) layout: Layout,
    pub(super) rows: Vec<SettingsRow>,
    /// For each collider, the size of its bone's matrix at rest.
    pub(super) collider_rest_sizes: Vec<f32>,
    pub(super) instructions: InstructionSet,
    rest: ModelPose,
}

/// The settings of one row of joints. Forces are multiplied by the duration of a step.
#[derive(Clone, Copy, Debug)]
pub(super) struct SettingsRow {
    pub(super) tail: Columns<3>,
    /// It is 0 where nothing swings.
    pub(super) per_rest_length: Columns<1>,
    pub(super) kept_speed: Columns<1>,
    pub(super) stiffness: Columns<1>,
    pub(super) gravity: Columns<3>,
    pub(super) hit_radius: Columns<1>,
    /// The cosine and sine of the angle limit.
    pub(super) cone: Columns<2>,
    pub(super) hinge: Columns<3>,
    /// Whether any lane has had a cone or a hinge.
    pub(super) limited: bool,
}

impl SettingsRow {
    /// A cosine below any that a direction can have.
    const NO_CONE: [f32; 2] = [-2.0, 0.0];

    fn idle() -> Self {
        let (zero, zeros) = (Columns::filled([0.0]), Columns::filled([0.0; 3]));
        Self {
            tail: zeros,
            per_rest_length: zero,
            kept_speed: zero,
            stiffness: zero,
            gravity: zeros,
            hit_radius: zero,
            cone: Columns::filled(Self::NO_CONE),
            hinge: zeros,
            limited: false,
        }
    }
}

impl Springs {
    /// Checks a description against a skeleton. A joint of no length does not swing.
    ///
    /// # Errors
    /// A chain has a cycle, does not run down the skeleton or overlaps another; an index is out of
    /// range; or a setting or radius is negative or not finite. The error names the bone.
    pub fn new(skeleton: &Skeleton, description: SpringDescription) -> Result<Self, Error> {
        description.check(skeleton)?;
        let layout = Layout::new(skeleton, &description)?;
        let rest = ModelPose::rest(skeleton);
        let sizes = description.colliders.iter().map(|collider| size_of(&rest[collider.bone]));
        let mut springs = Self {
            skeleton: skeleton.clone(),
            rows: vec![SettingsRow::idle(); layout.row_count],
            collider_rest_sizes: sizes.collect(),
            instructions: InstructionSet::best(),
            description,
            layout,
            rest,
        };
        for index in 0..springs.layout.slots.len() {
            springs.fill_row(springs.layout.slots[index]);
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

    /// The bones that [`apply`](Self::apply) turns, by index.
    pub fn bones(&self) -> impl Iterator<Item = Bone> + '_ {
        self.layout.slots.iter().filter(|slot| slot.joint.is_some()).map(|slot| slot.bone)
    }

    /// Changes one joint from the next step on. States carry on from where they are.
    ///
    /// # Errors
    /// The bone does not swing, or a setting is out of range.
    pub fn set_joint(&mut self, bone: Bone, settings: JointSettings) -> Result<(), Error> {
        let checks = BoneChecks::new(&self.skeleton, bone, "a spring joint")?;
        settings.check(&checks)?;
        let Some(&slot @ Slot { joint: Some(joint), .. }) = find_slot(&self.layout.slots, bone)
        else {
            return Err(checks.invalid("spring settings", "were given, but it does not swing"));
        };
        self.description.chains[joint.chain].joints[joint.index].settings = settings;
        self.fill_row(slot);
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
        let changed = super::Collider { shape, ..*collider };
        changed.check(&self.skeleton)?;
        *collider = changed;
        Ok(())
    }

    fn fill_row(&mut self, Slot { bone, cell, joint }: Slot) {
        let Some(joint) = joint else { return };
        let per_rest_length = self.rest[bone].transform_vector3(joint.tail).length_recip();
        if !per_rest_length.is_finite() {
            return;
        }
        let settings = self.description.chains[joint.chain].joints[joint.index].settings;
        let seconds = self.description.reference_rate.recip();
        let cone = settings.max_angle.filter(|&angle| angle < PI);
        let (row, lane) = (&mut self.rows[cell.row], cell.lane);
        row.tail.set(lane, joint.tail.into());
        row.per_rest_length.set(lane, [per_rest_length]);
        row.kept_speed.set(lane, [1.0 - settings.drag]);
        row.stiffness.set(lane, [settings.stiffness * seconds]);
        row.gravity.set(lane, (settings.gravity * seconds).into());
        row.hit_radius.set(lane, [settings.hit_radius]);
        row.cone.set(lane, cone.map_or(SettingsRow::NO_CONE, |angle| [angle.cos(), angle.sin()]));
        row.hinge.set(lane, settings.hinge.map_or(Vec3::ZERO, Vec3::normalize_or_zero).into());
        row.limited |= cone.is_some() || settings.hinge.is_some();
    }
}
