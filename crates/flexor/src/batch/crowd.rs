//! A list of batches, indexed by character.

use super::{Batch, Member, MemberMut};
use crate::{InstructionSet, PoseRead, PoseWrite, Skeleton};

/// The local poses of many characters that share a skeleton.
#[derive(Clone, Debug)]
pub struct Crowd {
    skeleton: Skeleton,
    instructions: InstructionSet,
    /// All but the last are full.
    batches: Vec<Batch>,
}

impl Crowd {
    /// This many characters in the rest pose.
    pub fn new(skeleton: &Skeleton, count: usize) -> Self {
        let instructions = InstructionSet::best();
        let mut crowd = Self { skeleton: skeleton.clone(), instructions, batches: Vec::new() };
        crowd.resize(count);
        crowd
    }

    /// The same crowd, run with other instructions than the widest that the processor has.
    #[must_use]
    pub fn with_instruction_set(mut self, instructions: InstructionSet) -> Self {
        self.batches.iter_mut().for_each(|batch| batch.instructions = instructions);
        Self { instructions, ..self }
    }

    /// The skeleton that it was made for.
    pub fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// How many characters there are.
    pub fn len(&self) -> usize {
        self.batches.last().map_or(0, |last| last.characters().end)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    /// Drops characters from the end, or adds them there in the rest pose.
    pub fn resize(&mut self, count: usize) {
        let batch_count = count.div_ceil(Batch::CAPACITY);
        self.batches.truncate(batch_count);
        let first_to_change = self.batches.len().saturating_sub(1);
        for index in first_to_change..batch_count {
            if index == self.batches.len() {
                self.batches.push(Batch::empty(&self.skeleton, index, self.instructions));
            }
            self.batches[index].resize((count - index * Batch::CAPACITY).min(Batch::CAPACITY));
        }
    }

    /// Removes a character, if there is such a one. The last takes its place, as in
    /// [`Vec::swap_remove`].
    pub fn swap_remove(&mut self, character: usize) {
        let Some(last) = self.len().checked_sub(1).filter(|&last| character <= last) else {
            return;
        };
        for bone in self.skeleton.bones() {
            let local = self.pose(last).map(|pose| pose.local(bone));
            if let Some((mut pose, local)) = self.pose_mut(character).zip(local) {
                pose.set_local(bone, local);
            }
        }
        self.resize(last);
    }

    /// One character's pose, if there is such a character.
    pub fn pose(&self, character: usize) -> Option<Member<'_>> {
        self.batches.get(character / Batch::CAPACITY)?.pose(character % Batch::CAPACITY)
    }

    /// The same, for any one-character call to change.
    pub fn pose_mut(&mut self, character: usize) -> Option<MemberMut<'_>> {
        self.batches.get_mut(character / Batch::CAPACITY)?.pose_mut(character % Batch::CAPACITY)
    }

    /// Every batch, in the order of its characters.
    pub fn batches(&self) -> &[Batch] {
        &self.batches
    }

    /// The same, to hand to a job system of your own. Each batch belongs at its place: fill one from
    /// another with [`Batch::copy_poses`], and do not assign, swap or sort them.
    pub fn batches_mut(&mut self) -> &mut [Batch] {
        &mut self.batches
    }

    /// Calls `frame` on each batch, with its characters' part of your own list. Doing all of a
    /// frame's work in one call keeps each batch in the cache. Where the list is shorter than the
    /// crowd, the batches beyond it are left out.
    pub fn update<T>(&mut self, characters: &mut [T], mut frame: impl FnMut(&mut Batch, &mut [T])) {
        let count = characters.len().min(self.len());
        let parts = characters[..count].chunks_mut(Batch::CAPACITY);
        self.batches.iter_mut().zip(parts).for_each(|(batch, part)| frame(batch, part));
    }

    /// As [`update`](Self::update), on the threads of the current [`rayon`] pool. It needs the
    /// `rayon` feature.
    #[cfg(feature = "rayon")]
    pub fn update_in_parallel<T: Send>(
        &mut self,
        characters: &mut [T],
        frame: impl Fn(&mut Batch, &mut [T]) + Sync,
    ) {
        use rayon::prelude::*;

        let count = characters.len().min(self.len());
        let parts = characters[..count].par_chunks_mut(Batch::CAPACITY);
        self.batches.par_iter_mut().zip(parts).for_each(|(batch, part)| frame(batch, part));
    }
}
