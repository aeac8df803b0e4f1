use std::ops::Range;

use super::Batch;
use crate::blend::kernel::Combination;
use crate::wide::{BoneRows, Job, Lane, Local, Mask, Part, Q, Row, V3};
use crate::{Bone, BoneMask};

impl Batch {
    /// [`blend`](crate::blend) for each character, toward the pose at its place in `other`.
    #[inline]
    pub fn blend(&mut self, other: &Self, weights: impl IntoIterator<Item = f32>) {
        self.combine(Combination::Blend, other, weights, None);
    }

    /// [`copy_poses`](Self::copy_poses) of `from` and then [`blend`](Self::blend) toward `to`, in one
    /// pass over the memory.
    #[inline]
    pub fn set_to_blend(&mut self, from: &Self, to: &Self, weights: impl IntoIterator<Item = f32>) {
        if from.len() < self.len()
            || from.bones.len() != self.bones.len()
            || to.bones.len() != self.bones.len()
        {
            self.copy_poses(from);
            return self.blend(to, weights);
        }
        let weights = self.weights(to, weights);
        self.run_combination(Combination::Blend, Some(from), to, &weights, None);
    }

    /// [`blend_masked`](crate::blend_masked) for each character.
    #[inline]
    pub fn blend_masked(
        &mut self,
        other: &Self,
        weights: impl IntoIterator<Item = f32>,
        mask: &BoneMask,
    ) {
        self.combine(Combination::Blend, other, weights, Some(mask));
    }

    /// [`make_additive`](crate::make_additive) for each character.
    #[inline]
    pub fn make_additive(&mut self, reference: &Self) {
        self.combine(Combination::Difference, reference, std::iter::repeat(1.0), None);
    }

    /// [`add_layer`](crate::add_layer) for each character.
    #[inline]
    pub fn add_layer(&mut self, differences: &Self, weights: impl IntoIterator<Item = f32>) {
        self.combine(Combination::Layer, differences, weights, None);
    }

    /// [`add_layer_masked`](crate::add_layer_masked) for each character.
    #[inline]
    pub fn add_layer_masked(
        &mut self,
        differences: &Self,
        weights: impl IntoIterator<Item = f32>,
        mask: &BoneMask,
    ) {
        self.combine(Combination::Layer, differences, weights, Some(mask));
    }

    #[inline]
    fn combine(
        &mut self,
        how: Combination,
        other: &Self,
        given: impl IntoIterator<Item = f32>,
        mask: Option<&BoneMask>,
    ) {
        let weights = self.weights(other, given);
        self.run_combination(how, None, other, &weights, mask);
    }

    /// A character that `other` lacks has none.
    #[inline]
    fn weights(&self, other: &Self, given: impl IntoIterator<Item = f32>) -> Row {
        let mut weights = Row::default();
        let used = &mut weights.0[..self.len().min(other.len())];
        used.iter_mut().zip(given).for_each(|(weight, given)| *weight = given.clamp(0.0, 1.0));
        weights
    }

    fn run_combination(
        &mut self,
        how: Combination,
        from: Option<&Self>,
        other: &Self,
        weights: &Row,
        mask: Option<&BoneMask>,
    ) {
        let (count, from) = (self.len(), from.map(Self::rows));
        self.instructions.run(Combine {
            how,
            bones: &mut self.bones,
            from,
            other: &other.bones,
            count,
            weights,
            mask,
        });
    }
}

struct Combine<'a> {
    how: Combination,
    bones: &'a mut [BoneRows],
    /// What to start from in place of `bones`. It has as many.
    from: Option<&'a [BoneRows]>,
    other: &'a [BoneRows],
    count: usize,
    weights: &'a Row,
    mask: Option<&'a BoneMask>,
}

impl Job for Combine<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(mut self, token: L::Token) {
        let (parts, bone_count) =
            (Part::<L>::each(token, self.count), self.bones.len().min(self.other.len()));
        let is_partial = |weight: &f32| 0.0 < *weight && *weight < 1.0;
        if !(matches!(self.how, Combination::Blend)
            && self.mask.is_none()
            && self.weights.0.iter().all(is_partial))
        {
            return parts.for_each(|part| self.combine(part, 0..bone_count));
        }
        for bone in 0..bone_count {
            for part in parts.clone() {
                let (own, other) = (part.local(self.own(bone)), part.local(&self.other[bone]));
                let local = own.blend_partly(other, part.number(self.weights));
                if local.is_usable().all() {
                    part.set_local(&mut self.bones[bone], local);
                } else {
                    self.combine(part, bone..bone + 1);
                }
            }
        }
    }
}

impl Combine<'_> {
    #[inline(always)]
    fn own(&self, bone: usize) -> &BoneRows {
        &self.from.unwrap_or(self.bones)[bone]
    }

    /// Any combination, with any weights.
    #[inline(never)]
    fn combine<L: Lane>(&mut self, part: Part<L>, bones: Range<usize>) {
        L::enabled(
            part.token,
            #[inline(always)]
            || {
                for bone in bones {
                    let share = self.mask.map_or(1.0, |mask| mask.weight(Bone::new(bone)));
                    if share <= 0.0 {
                        continue;
                    }
                    let (own, other) = (part.local(self.own(bone)), part.local(&self.other[bone]));
                    let (local, changes) =
                        self.how.apply(own, other, part.number(self.weights) * share);
                    let local = Local {
                        translation: V3::select(changes, local.translation, own.translation),
                        rotation: Q::select(changes, local.rotation, own.rotation),
                        scale: V3::select(changes, local.scale, own.scale),
                    };
                    part.set_local(&mut self.bones[bone], local);
                }
            },
        );
    }
}
