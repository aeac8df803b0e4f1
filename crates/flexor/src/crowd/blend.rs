use super::Batch;
use crate::BoneMask;
use crate::blend::kernel::{Combination, combine};
use crate::wide::{BoneRows, Job, Lane, Part, Row};

impl Batch {
    /// [`blend`](crate::blend) for each character, toward the pose at its place in `other`.
    #[inline]
    pub fn blend(&mut self, other: &Self, weights: impl IntoIterator<Item = f32>) {
        self.combine(Combination::Blend, other, weights, None);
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
        let (count, mut weights) = (self.len().min(other.len()), Row::default());
        weights.0[..count].iter_mut().zip(given).for_each(|(weight, given)| *weight = given);
        let job = Combine {
            how,
            bones: &mut self.bones,
            other: &other.bones,
            count,
            weights: &weights,
            mask,
        };
        job.run_with(self.instructions);
    }
}

struct Combine<'a> {
    how: Combination,
    bones: &'a mut [BoneRows],
    other: &'a [BoneRows],
    count: usize,
    weights: &'a Row,
    mask: Option<&'a BoneMask>,
}

impl Combine<'_> {
    /// Not generic, so that the kernel is compiled once, here.
    fn run_with(self, instructions: crate::InstructionSet) {
        instructions.run(self);
    }
}

impl Job for Combine<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let bone_count = self.bones.len().min(self.other.len());
        for part in Part::<L>::each(token, self.count) {
            let (mut poses, other) = (part.of(&mut *self.bones), part.of(self.other));
            combine(self.how, &mut poses, &other, bone_count, part.number(self.weights), self.mask);
        }
    }
}
