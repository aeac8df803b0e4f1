//! The local poses of [`MAX_WIDTH`](super::MAX_WIDTH) characters, stored so that they are lanes.

use std::sync::Arc;

use glam::Vec3;

use super::{Lane, Local, Locals, LocalsMut, Mask, Part, Q, Row, V3};
use crate::{Bone, Skeleton, Transform};

/// Most bones only turn, and a crowd's speed is bound by memory. So rotations lie apart, and each
/// bone is known to have *only turned* until any lane is given a translation or a scale that may not
/// be its rest one. Every row is always right, so a reader is free to ignore that.
#[derive(Clone, Debug)]
pub struct PoseRows {
    rest: Arc<[Transform]>,
    rotations: Box<[[Row; 4]]>,
    placements: Box<[Placement]>,
    only_turned: Box<[bool]>,
}

#[derive(Clone, Copy, Debug)]
struct Placement {
    translation: [Row; 3],
    scale: [Row; 3],
}

impl Placement {
    fn splat(local: &Transform) -> Self {
        let [translation, scale] =
            [local.translation, local.scale].map(|vector| vector.to_array().map(Row::splat));
        Self { translation, scale }
    }
}

/// A copy of one bone of [`PoseRows`].
#[derive(Clone, Copy, Debug, Default)]
pub struct BoneRows {
    pub translation: [Row; 3],
    pub rotation: [Row; 4],
    pub scale: [Row; 3],
}

impl PoseRows {
    pub(crate) fn new(skeleton: &Skeleton) -> Self {
        let rest = skeleton.shared_rest();
        Self {
            rotations: rest.iter().map(|local| local.rotation.to_array().map(Row::splat)).collect(),
            placements: rest.iter().map(Placement::splat).collect(),
            only_turned: vec![true; rest.len()].into(),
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
    pub fn translation(&self, bone: Bone) -> &[Row; 3] {
        &self.placements[bone.index()].translation
    }

    #[inline(always)]
    pub fn rotation(&self, bone: Bone) -> &[Row; 4] {
        &self.rotations[bone.index()]
    }

    #[inline(always)]
    pub fn scale(&self, bone: Bone) -> &[Row; 3] {
        &self.placements[bone.index()].scale
    }

    #[inline(always)]
    pub fn translation_mut(&mut self, bone: Bone) -> &mut [Row; 3] {
        &mut self.placement_mut(bone).translation
    }

    #[inline(always)]
    pub fn rotation_mut(&mut self, bone: Bone) -> &mut [Row; 4] {
        &mut self.rotations[bone.index()]
    }

    #[inline(always)]
    pub fn scale_mut(&mut self, bone: Bone) -> &mut [Row; 3] {
        &mut self.placement_mut(bone).scale
    }

    #[inline(always)]
    fn placement_mut(&mut self, bone: Bone) -> &mut Placement {
        self.only_turned[bone.index()] = false;
        &mut self.placements[bone.index()]
    }

    #[inline(always)]
    pub fn local<L: Lane>(&self, part: Part<L>, bone: Bone) -> Local<L> {
        part.local(self.translation(bone), self.rotation(bone), self.scale(bone))
    }

    #[inline(always)]
    pub(crate) fn set_local<L: Lane>(&mut self, part: Part<L>, bone: Bone, local: Local<L>) {
        let Placement { translation, scale } = self.placement_mut(bone);
        part.set_vector(translation, local.translation);
        part.set_vector(scale, local.scale);
        part.set_rotation(self.rotation_mut(bone), local.rotation);
    }

    #[inline(always)]
    pub(crate) fn part_mut<L: Lane>(&mut self, part: Part<L>) -> PosesMut<'_, L> {
        // With one length, one check of a bone's index serves all three.
        let count = self.bone_count();
        let (placements, only_turned) =
            (&mut self.placements[..count], &mut self.only_turned[..count]);
        PosesMut { part, rotations: &mut self.rotations, placements, only_turned }
    }

    /// One character's transform.
    #[inline]
    pub(crate) fn get(&self, bone: Bone, lane: usize) -> Transform {
        self.local(Part::alone(lane), bone).into()
    }

    pub fn copy_of(&self, bone: Bone) -> BoneRows {
        let Placement { translation, scale } = self.placements[bone.index()];
        BoneRows { translation, rotation: *self.rotation(bone), scale }
    }

    #[inline(always)]
    pub(crate) fn has_only_turned(&self, bone: Bone) -> bool {
        self.only_turned[bone.index()]
    }

    /// As [`local`](Self::local), but of a bone that has only turned it reads only the rotation.
    #[inline(always)]
    pub(crate) fn local_sparing_memory<L: Lane>(&self, part: Part<L>, bone: Bone) -> Local<L> {
        if !self.has_only_turned(bone) {
            return self.local(part, bone);
        }
        let Transform { translation, scale, .. } = self.rest[bone.index()];
        let (translation, scale) =
            (V3::splat(part.token, translation), V3::splat(part.token, scale));
        Local { translation, rotation: part.rotation(self.rotation(bone)), scale }
    }

    /// Whether every lane is known to have these very bits as its translation.
    #[inline(always)]
    pub(crate) fn has_translation(&self, bone: Bone, translation: Vec3) -> bool {
        self.has_only_turned(bone) && same_bits(self.rest[bone.index()].translation, translation)
    }

    #[inline(always)]
    pub(crate) fn has_scale(&self, bone: Bone, scale: Vec3) -> bool {
        self.has_only_turned(bone) && same_bits(self.rest[bone.index()].scale, scale)
    }

    /// Whether a bone that has only turned in both has the same translation and scale in both.
    #[inline(always)]
    pub(crate) fn shares_rest_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.rest, &other.rest)
    }

    /// Gives the bone its rest translation and scale in every lane.
    #[inline(always)]
    pub(crate) fn put_back(&mut self, bone: Bone) {
        if !self.has_only_turned(bone) {
            self.only_turned[bone.index()] = true;
            self.placements[bone.index()] = Placement::splat(&self.rest[bone.index()]);
        }
    }

    pub(crate) fn rest(&mut self) {
        for bone in self.bones() {
            self.put_back(bone);
            self.rotations[bone.index()] =
                self.rest[bone.index()].rotation.to_array().map(Row::splat);
        }
    }

    /// Copies the bones that both have.
    pub(crate) fn copy(&mut self, other: &Self) {
        let (count, alike) =
            (self.bone_count().min(other.bone_count()), self.shares_rest_with(other));
        self.rotations[..count].copy_from_slice(&other.rotations[..count]);
        for bone in self.bones().take(count) {
            if alike && other.has_only_turned(bone) {
                self.put_back(bone);
            } else {
                *self.placement_mut(bone) = other.placements[bone.index()];
            }
        }
    }
}

#[inline(always)]
fn same_bits(one: Vec3, other: Vec3) -> bool {
    one.to_array().map(f32::to_bits) == other.to_array().map(f32::to_bits)
}

impl BoneRows {
    #[inline(always)]
    pub fn local<L: Lane>(&self, part: Part<L>) -> Local<L> {
        part.local(&self.translation, &self.rotation, &self.scale)
    }

    /// One character's transform.
    pub fn get(&self, lane: usize) -> Transform {
        self.local(Part::alone(lane)).into()
    }
}

/// One part of every bone, for a kernel. It holds the slices themselves, so that the compiler need
/// not read their addresses again after each write.
pub(crate) struct PosesMut<'a, L: Lane> {
    part: Part<L>,
    rotations: &'a mut [[Row; 4]],
    placements: &'a mut [Placement],
    only_turned: &'a mut [bool],
}

impl<L: Lane> Locals<L> for (&PoseRows, Part<L>) {
    #[inline(always)]
    fn local(&self, bone: Bone) -> Local<L> {
        self.0.local(self.1, bone)
    }
}

impl<L: Lane> Locals<L> for PosesMut<'_, L> {
    #[inline(always)]
    fn local(&self, bone: Bone) -> Local<L> {
        let Placement { translation, scale } = &self.placements[bone.index()];
        self.part.local(translation, &self.rotations[bone.index()], scale)
    }
}

impl<L: Lane> LocalsMut<L> for PosesMut<'_, L> {
    #[inline(always)]
    fn set_translation(&mut self, bone: Bone, lanes: L::Mask, translation: V3<L>) {
        let (part, rows) = (self.part, &mut self.placements[bone.index()].translation);
        part.set_vector(rows, V3::select(lanes, translation, part.vector(rows)));
        self.only_turned[bone.index()] &= !lanes.any();
    }

    #[inline(always)]
    fn set_rotation(&mut self, bone: Bone, lanes: L::Mask, rotation: Q<L>) {
        let (part, rows) = (self.part, &mut self.rotations[bone.index()]);
        part.set_rotation(rows, Q::select(lanes, rotation, part.rotation(rows)));
    }
}
