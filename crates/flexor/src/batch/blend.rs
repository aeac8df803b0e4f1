//! Blends and additive layers between two batches.

use glam::Vec3;

use super::Batch;
use crate::blend::kernel::{BlendKind, blend_rotations, blend_vectors};
use crate::wide::{Job, Lane, LaneMask, LaneRow, LaneTransform, PoseRows, Q, RowPart, V3};
use crate::{Bone, BoneMask};

impl Batch {
    /// [`blend`](crate::blend) for each character, toward the pose at its place in `other`.
    #[inline]
    pub fn blend(&mut self, other: &Self, weights: impl IntoIterator<Item = f32>) {
        self.combine(BlendKind::Blend, other, weights, None);
    }

    /// [`copy_poses`](Self::copy_poses) of `from` and then [`blend`](Self::blend) toward `to`, in one
    /// pass over the memory.
    #[inline]
    pub fn set_to_blend(&mut self, from: &Self, to: &Self, weights: impl IntoIterator<Item = f32>) {
        if from.len() < self.len()
            || [from, to].iter().any(|given| given.bones.bone_count() != self.bones.bone_count())
        {
            self.copy_poses(from);
            return self.blend(to, weights);
        }
        let weights = self.weights(to, weights);
        self.run_combination(BlendKind::Blend, Some(from), to, &weights, None);
    }

    /// [`blend_masked`](crate::blend_masked) for each character.
    #[inline]
    pub fn blend_masked(
        &mut self,
        other: &Self,
        weights: impl IntoIterator<Item = f32>,
        mask: &BoneMask,
    ) {
        self.combine(BlendKind::Blend, other, weights, Some(mask));
    }

    /// [`make_additive`](crate::make_additive) for each character.
    #[inline]
    pub fn make_additive(&mut self, reference: &Self) {
        self.combine(BlendKind::Difference, reference, std::iter::repeat(1.0), None);
    }

    /// [`add_layer`](crate::add_layer) for each character.
    #[inline]
    pub fn add_layer(&mut self, differences: &Self, weights: impl IntoIterator<Item = f32>) {
        self.combine(BlendKind::Layer, differences, weights, None);
    }

    /// [`add_layer_masked`](crate::add_layer_masked) for each character.
    #[inline]
    pub fn add_layer_masked(
        &mut self,
        differences: &Self,
        weights: impl IntoIterator<Item = f32>,
        mask: &BoneMask,
    ) {
        self.combine(BlendKind::Layer, differences, weights, Some(mask));
    }

    #[inline]
    fn combine(
        &mut self,
        kind: BlendKind,
        other: &Self,
        given: impl IntoIterator<Item = f32>,
        mask: Option<&BoneMask>,
    ) {
        let weights = self.weights(other, given);
        self.run_combination(kind, None, other, &weights, mask);
    }

    /// The weights, clamped to between 0 and 1. A character that `other` lacks gets 0.
    #[inline]
    fn weights(&self, other: &Self, given: impl IntoIterator<Item = f32>) -> LaneRow {
        let mut weights = LaneRow::default();
        let used = &mut weights.0[..self.len().min(other.len())];
        used.iter_mut().zip(given).for_each(|(weight, given)| *weight = given.clamp(0.0, 1.0));
        weights
    }

    /// Not generic, so that the kernel is compiled once, in this crate.
    fn run_combination(
        &mut self,
        kind: BlendKind,
        from: Option<&Self>,
        other: &Self,
        weights: &LaneRow,
        mask: Option<&BoneMask>,
    ) {
        let count = self.len();
        let from = from.map(Self::rows);
        self.instructions.run(CombinePosesJob {
            kind,
            bones: &mut self.bones,
            from,
            other: &other.bones,
            count,
            weights,
            mask,
        });
    }
}

struct CombinePosesJob<'a> {
    kind: BlendKind,
    bones: &'a mut PoseRows,
    /// The poses to start from, if not `bones` itself. They have as many bones.
    from: Option<&'a PoseRows>,
    other: &'a PoseRows,
    count: usize,
    weights: &'a LaneRow,
    mask: Option<&'a BoneMask>,
}

impl Job for CombinePosesJob<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(mut self, token: L::Token) {
        let parts = RowPart::<L>::each(token, self.count);
        let is_blend = matches!(self.kind, BlendKind::Blend);
        let is_partial = |weight: &f32| 0.0 < *weight && *weight < 1.0;
        let all_partial = is_blend && self.mask.is_none() && self.weights.0.iter().all(is_partial);
        let shares_rest =
            [self.own(), self.other].iter().all(|rows| rows.shares_rest_with(self.bones));
        for bone in self.bones.bones().take(self.other.bone_count()) {
            let mask_weight = self.mask.map_or(1.0, |mask| mask.weight(bone));
            if mask_weight <= 0.0 {
                continue;
            }
            // The usual bone has its rest translation and scale in both poses, and so in the blend.
            let only_rotates = self.own().only_rotates(bone) && self.other.only_rotates(bone);
            if is_blend && shares_rest && only_rotates {
                self.bones.restore_translation_and_scale(bone);
                for part in parts.clone() {
                    self.blend_only_rotation(part, bone, mask_weight);
                }
            } else {
                for part in parts.clone() {
                    let is_done = all_partial && self.try_partial_blend(part, bone);
                    if !is_done {
                        self.combine(part, bone, mask_weight);
                    }
                }
            }
        }
    }
}

impl CombinePosesJob<'_> {
    /// The poses at weight 0.
    #[inline(always)]
    fn own(&self) -> &PoseRows {
        self.from.unwrap_or(self.bones)
    }

    /// Gives exactly what a full blend would, since [`V3::lerp`] between equal vectors returns them.
    #[inline(always)]
    fn blend_only_rotation<L: Lane>(&mut self, part: RowPart<L>, bone: Bone, mask_weight: f32) {
        let own = part.rotation(self.own().rotation(bone));
        let other = part.rotation(self.other.rotation(bone));
        let weight = part.number(self.weights) * mask_weight;
        let blended = blend_rotations(own, other, weight);
        let changes = weight.above(0.0) & blended.is_usable();
        part.set_rotation(self.bones.rotation_mut(bone), Q::select(changes, blended, own));
    }

    /// A short cut for weights that are all strictly between 0 and 1. If any lane's result is not
    /// finite, it writes nothing and returns false.
    #[inline(always)]
    fn try_partial_blend<L: Lane>(&mut self, part: RowPart<L>, bone: Bone) -> bool {
        let own = self.own().local(part, bone);
        let other = self.other.local(part, bone);
        let local = own.blend_partly(other, part.number(self.weights));
        let is_usable = local.is_usable().all();
        if is_usable {
            self.bones.set_local(part, bone, local);
        }
        is_usable
    }

    /// Any combination, with any weights.
    #[inline(always)]
    fn combine<L: Lane>(&mut self, part: RowPart<L>, bone: Bone, mask_weight: f32) {
        let own = self.own().local(part, bone);
        let other = self.other.local(part, bone);
        let (local, changes) = self.kind.apply(own, other, part.number(self.weights) * mask_weight);
        let local = LaneTransform {
            translation: V3::select(changes, local.translation, own.translation),
            rotation: Q::select(changes, local.rotation, own.rotation),
            scale: V3::select(changes, local.scale, own.scale),
        };
        self.bones.set_local(part, bone, local);
    }
}

/// Blends these lanes of a bone's translation or scale toward one value.
#[inline(always)]
pub(super) fn blend_rows<L: Lane>(
    part: RowPart<L>,
    rows: &mut [LaneRow; 3],
    to: Vec3,
    weight: L,
    lanes: u16,
) {
    let own = part.vector(rows);
    let blended = blend_vectors(own, V3::splat(part.token, to), weight);
    part.set_vector(rows, V3::select(part.mask(lanes), blended, own));
}
