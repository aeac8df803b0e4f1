//! The index that names a bone.

/// A bone's index, as the program gave it when it built the [`Skeleton`](crate::Skeleton).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bone(u32);

impl Bone {
    /// The bone with this index. An index past `u32::MAX` gives a bone that no skeleton has.
    #[inline]
    pub const fn new(index: usize) -> Self {
        Self(if index > u32::MAX as usize { u32::MAX } else { index as u32 })
    }

    /// The bone's position in every per-bone array.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<usize> for Bone {
    fn from(index: usize) -> Self {
        Self::new(index)
    }
}
