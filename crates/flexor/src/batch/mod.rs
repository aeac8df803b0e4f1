//! The poses of many characters, stored so that characters are SIMD lanes, and the pose operations
//! on them. Solvers and springs build their batch calls on this. The public face is [`crate::crowd`].

mod blend;
mod crowd;
mod locals;
mod member;
mod model;
mod packed;
mod sample;

use std::ops::Range;

pub use crowd::Crowd;
pub use member::{Member, MemberMut};

use crate::wide::{MAX_WIDTH, PoseRows};
use crate::{InstructionSet, PoseWrite, Skeleton};

/// The poses of a few consecutive characters of a [`Crowd`], which every call works on at once.
///
/// Solvers take one in their `solve_batch`. A clone serves as a second set of poses to blend with.
#[derive(Clone, Debug)]
pub struct Batch {
    skeleton: Skeleton,
    instructions: InstructionSet,
    index: usize,
    len: usize,
    bones: PoseRows,
}

impl Batch {
    /// How many characters a batch holds, unless it is a crowd's last. The number may change in a
    /// later release.
    pub const CAPACITY: usize = MAX_WIDTH;

    fn empty(skeleton: &Skeleton, index: usize, instructions: InstructionSet) -> Self {
        let bones = PoseRows::new(skeleton);
        Self { skeleton: skeleton.clone(), instructions, index, len: 0, bones }
    }

    /// Characters that are added start in the rest pose.
    pub(crate) fn resize(&mut self, len: usize) {
        for lane in self.len..len {
            MemberMut::new(&mut self.bones, lane).copy_pose(self.skeleton.rest());
        }
        self.len = len;
    }

    /// The crowd's skeleton.
    #[inline]
    pub fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// Its place in [`Crowd::batches`].
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// Which of the crowd's characters it holds.
    #[inline]
    pub fn characters(&self) -> Range<usize> {
        let first = self.index * Self::CAPACITY;
        first..first + self.len()
    }

    /// How many characters it holds.
    #[inline]
    #[allow(clippy::len_without_is_empty, reason = "no batch is empty")]
    pub fn len(&self) -> usize {
        self.len.min(Self::CAPACITY)
    }

    /// The pose of the character at this place in the batch, if there is one.
    #[inline]
    pub fn pose(&self, place: usize) -> Option<Member<'_>> {
        (place < self.len).then(|| Member::new(&self.bones, place))
    }

    /// The same, for any one-character call to change.
    #[inline]
    pub fn pose_mut(&mut self, place: usize) -> Option<MemberMut<'_>> {
        (place < self.len).then(|| MemberMut::new(&mut self.bones, place))
    }

    /// Puts every character in the rest pose.
    pub fn rest(&mut self) {
        self.bones.rest();
    }

    /// Gives each character the pose at its place in `other`, for the bones that both have.
    pub fn copy_poses(&mut self, other: &Self) {
        if other.len < self.len {
            for place in 0..other.len {
                let from = Member::new(&other.bones, place);
                MemberMut::new(&mut self.bones, place).copy_pose(&from);
            }
            return;
        }
        self.bones.copy(&other.bones);
    }

    /// Internal: the instructions that its calls run with.
    #[doc(hidden)]
    #[inline]
    pub fn instructions(&self) -> InstructionSet {
        self.instructions
    }

    /// Internal: each bone's rows. Lanes past [`len`](Self::len) hold poses that mean nothing.
    #[doc(hidden)]
    #[inline]
    pub fn rows(&self) -> &PoseRows {
        &self.bones
    }

    /// Internal: as [`rows`](Self::rows).
    #[doc(hidden)]
    #[inline]
    pub fn rows_mut(&mut self) -> &mut PoseRows {
        &mut self.bones
    }
}
