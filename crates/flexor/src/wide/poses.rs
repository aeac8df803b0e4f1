//! The local poses of [`MAX_WIDTH`](super::MAX_WIDTH) characters, stored so that they are lanes.

use std::sync::Arc;

use glam::Vec3;

use super::{Lane, LaneMask, LanePose, LanePoseMut, LaneRow, LaneTransform, Q, RowPart, V3};
use crate::{Bone, Skeleton, Transform};

/// A pose for each lane of a row.
///
/// A crowd's speed is bound by memory bandwidth, and most bones only ever rotate. So the rotations are
/// stored apart from the translations and scales, and a flag marks each bone whose translation and
/// scale are still at rest in every lane. A kernel can then skip those rows. They always hold the
/// right values all the same, so a reader is free to ignore the flag.
#[derive(Clone, Debug)]
pub struct PoseRows {
    rest: Arc<[Transform]>,
    rotations: Box<[[LaneRow; 4]]>,
    translations_and_scales: Box<[TranslationScaleRows]>,
    /// By bone. It is cleared whenever the bone's translation or scale is borrowed for writing.
    only_rotates: Box<[bool]>,
}

#[derive(Clone, Copy, Debug)]
struct TranslationScaleRows {
    translation: [LaneRow; 3],
    scale: [LaneRow; 3],
}

impl TranslationScaleRows {
    fn splat(local: &Transform) -> Self {
        Self {
            translation: local.translation.to_array().map(LaneRow::splat),
            scale: local.scale.to_array().map(LaneRow::splat),
        }
    }
}

/// One bone's local transform for each lane of a row.
#[derive(Clone, Copy, Debug, Default)]
pub struct BoneRows {
    pub translation: [LaneRow; 3],
    pub rotation: [LaneRow; 4],
    pub scale: [LaneRow; 3],
}

impl PoseRows {
    pub(crate) fn new(skeleton: &Skeleton) -> Self {
        let rest = skeleton.shared_rest();
        Self {
            rotations: rest
                .iter()
                .map(|local| local.rotation.to_array().map(LaneRow::splat))
                .collect(),
            translations_and_scales: rest.iter().map(TranslationScaleRows::splat).collect(),
            only_rotates: vec![true; rest.len()].into(),
            rest,
        }
    }

    #[inline(always)]
    pub fn bone_count(&self) -> usize {
        self.rotations.len()
    }

    pub(crate) fn bones(&self) -> impl Iterator<Item = Bone> + use<> {
        (0..self.bone_count()).map(Bone::new)
    }

    #[inline(always)]
    pub fn translation(&self, bone: Bone) -> &[LaneRow; 3] {
        &self.translations_and_scales[bone.index()].translation
    }

    #[inline(always)]
    pub fn rotation(&self, bone: Bone) -> &[LaneRow; 4] {
        &self.rotations[bone.index()]
    }

    #[inline(always)]
    pub fn scale(&self, bone: Bone) -> &[LaneRow; 3] {
        &self.translations_and_scales[bone.index()].scale
    }

    #[inline(always)]
    pub fn translation_mut(&mut self, bone: Bone) -> &mut [LaneRow; 3] {
        &mut self.translation_scale_mut(bone).translation
    }

    #[inline(always)]
    pub fn rotation_mut(&mut self, bone: Bone) -> &mut [LaneRow; 4] {
        &mut self.rotations[bone.index()]
    }

    #[inline(always)]
    pub fn scale_mut(&mut self, bone: Bone) -> &mut [LaneRow; 3] {
        &mut self.translation_scale_mut(bone).scale
    }

    #[inline(always)]
    fn translation_scale_mut(&mut self, bone: Bone) -> &mut TranslationScaleRows {
        self.only_rotates[bone.index()] = false;
        &mut self.translations_and_scales[bone.index()]
    }

    #[inline(always)]
    pub fn local<L: Lane>(&self, part: RowPart<L>, bone: Bone) -> LaneTransform<L> {
        part.local(self.translation(bone), self.rotation(bone), self.scale(bone))
    }

    #[inline(always)]
    pub(crate) fn set_local<L: Lane>(
        &mut self,
        part: RowPart<L>,
        bone: Bone,
        local: LaneTransform<L>,
    ) {
        let TranslationScaleRows { translation, scale } = self.translation_scale_mut(bone);
        part.set_vector(translation, local.translation);
        part.set_vector(scale, local.scale);
        part.set_rotation(self.rotation_mut(bone), local.rotation);
    }

    #[inline(always)]
    pub(crate) fn part_mut<L: Lane>(&mut self, part: RowPart<L>) -> PosePartMut<'_, L> {
        // With all three slices cut to one length, one bounds check of a bone's index serves them all.
        let count = self.bone_count();
        let translations_and_scales = &mut self.translations_and_scales[..count];
        let only_rotates = &mut self.only_rotates[..count];
        PosePartMut { part, rotations: &mut self.rotations, translations_and_scales, only_rotates }
    }

    /// One character's transform.
    #[inline]
    pub(crate) fn get(&self, bone: Bone, lane: usize) -> Transform {
        self.local(RowPart::one_lane(lane), bone).into()
    }

    /// A copy of one bone's rows.
    pub fn copy_of(&self, bone: Bone) -> BoneRows {
        let TranslationScaleRows { translation, scale } =
            self.translations_and_scales[bone.index()];
        BoneRows { translation, rotation: *self.rotation(bone), scale }
    }

    /// Whether the bone is known to have its rest translation and scale in every lane.
    #[inline(always)]
    pub(crate) fn only_rotates(&self, bone: Bone) -> bool {
        self.only_rotates[bone.index()]
    }

    /// As [`local`](Self::local), with less memory traffic: a bone that only rotates takes its
    /// translation and scale from the rest pose, and its six rows for them are not read.
    #[inline(always)]
    pub(crate) fn local_skipping_rest_rows<L: Lane>(
        &self,
        part: RowPart<L>,
        bone: Bone,
    ) -> LaneTransform<L> {
        if !self.only_rotates(bone) {
            return self.local(part, bone);
        }
        let Transform { translation, scale, .. } = self.rest[bone.index()];
        LaneTransform {
            translation: V3::splat(part.token, translation),
            rotation: part.rotation(self.rotation(bone)),
            scale: V3::splat(part.token, scale),
        }
    }

    /// Whether every lane is known to have exactly this translation.
    #[inline(always)]
    pub(crate) fn has_translation(&self, bone: Bone, translation: Vec3) -> bool {
        self.only_rotates(bone) && same_bits(self.rest[bone.index()].translation, translation)
    }

    /// Whether every lane is known to have exactly this scale.
    #[inline(always)]
    pub(crate) fn has_scale(&self, bone: Bone, scale: Vec3) -> bool {
        self.only_rotates(bone) && same_bits(self.rest[bone.index()].scale, scale)
    }

    /// Whether both were made from one rest pose, so that a bone which only rotates in both has the
    /// same translation and scale in both.
    #[inline(always)]
    pub(crate) fn shares_rest_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.rest, &other.rest)
    }

    /// Gives the bone its rest translation and scale in every lane.
    #[inline(always)]
    pub(crate) fn restore_translation_and_scale(&mut self, bone: Bone) {
        if !self.only_rotates(bone) {
            self.only_rotates[bone.index()] = true;
            self.translations_and_scales[bone.index()] =
                TranslationScaleRows::splat(&self.rest[bone.index()]);
        }
    }

    /// Puts every lane in the rest pose.
    pub(crate) fn rest(&mut self) {
        for bone in self.bones() {
            self.restore_translation_and_scale(bone);
            self.rotations[bone.index()] =
                self.rest[bone.index()].rotation.to_array().map(LaneRow::splat);
        }
    }

    /// Copies the bones that both have.
    pub(crate) fn copy(&mut self, other: &Self) {
        let count = self.bone_count().min(other.bone_count());
        let shares_rest = self.shares_rest_with(other);
        self.rotations[..count].copy_from_slice(&other.rotations[..count]);
        for bone in self.bones().take(count) {
            if shares_rest && other.only_rotates(bone) {
                self.restore_translation_and_scale(bone);
            } else {
                *self.translation_scale_mut(bone) = other.translations_and_scales[bone.index()];
            }
        }
    }
}

#[inline(always)]
fn same_bits(one: Vec3, other: Vec3) -> bool {
    one.to_array().map(f32::to_bits) == other.to_array().map(f32::to_bits)
}

impl BoneRows {
    /// One transform in every lane.
    pub(crate) fn splat(local: &Transform) -> Self {
        let TranslationScaleRows { translation, scale } = TranslationScaleRows::splat(local);
        Self { translation, rotation: local.rotation.to_array().map(LaneRow::splat), scale }
    }

    /// Replaces one lane's transform.
    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, local: Transform) {
        LaneRow::set(&mut self.translation, lane, local.translation);
        LaneRow::set(&mut self.rotation, lane, local.rotation);
        LaneRow::set(&mut self.scale, lane, local.scale);
    }

    #[inline(always)]
    pub fn local<L: Lane>(&self, part: RowPart<L>) -> LaneTransform<L> {
        part.local(&self.translation, &self.rotation, &self.scale)
    }

    /// One lane's transform.
    #[inline]
    pub fn get(&self, lane: usize) -> Transform {
        self.local(RowPart::one_lane(lane)).into()
    }
}

/// One register's lanes of every bone, for a kernel to change. It holds the slices themselves, so
/// that the compiler need not read their addresses again after each write.
pub(crate) struct PosePartMut<'a, L: Lane> {
    part: RowPart<L>,
    rotations: &'a mut [[LaneRow; 4]],
    translations_and_scales: &'a mut [TranslationScaleRows],
    only_rotates: &'a mut [bool],
}

impl<L: Lane> LanePose<L> for (&PoseRows, RowPart<L>) {
    #[inline(always)]
    fn local(&self, bone: Bone) -> LaneTransform<L> {
        self.0.local(self.1, bone)
    }
}

impl<L: Lane> LanePose<L> for PosePartMut<'_, L> {
    #[inline(always)]
    fn local(&self, bone: Bone) -> LaneTransform<L> {
        let TranslationScaleRows { translation, scale } =
            &self.translations_and_scales[bone.index()];
        self.part.local(translation, &self.rotations[bone.index()], scale)
    }
}

impl<L: Lane> LanePoseMut<L> for PosePartMut<'_, L> {
    #[inline(always)]
    fn set_translation(&mut self, bone: Bone, lanes: L::Mask, translation: V3<L>) {
        let part = self.part;
        let rows = &mut self.translations_and_scales[bone.index()].translation;
        part.set_vector(rows, V3::select(lanes, translation, part.vector(rows)));
        self.only_rotates[bone.index()] &= !lanes.any();
    }

    #[inline(always)]
    fn set_rotation(&mut self, bone: Bone, lanes: L::Mask, rotation: Q<L>) {
        let part = self.part;
        let rows = &mut self.rotations[bone.index()];
        part.set_rotation(rows, Q::select(lanes, rotation, part.rotation(rows)));
    }
}
