//! Per-bone weights for blends and layers.

use crate::{Bone, Error, Skeleton};

/// A weight from 0 to 1 for each bone, to blend or add only part of a pose.
#[derive(Clone, Debug, PartialEq)]
pub struct BoneMask {
    skeleton: Skeleton,
    weights: Vec<f32>,
}

impl BoneMask {
    /// Every bone at 0.
    pub fn none(skeleton: &Skeleton) -> Self {
        Self { skeleton: skeleton.clone(), weights: vec![0.0; skeleton.bone_count()] }
    }

    /// Every bone at 1.
    pub fn all(skeleton: &Skeleton) -> Self {
        Self { skeleton: skeleton.clone(), weights: vec![1.0; skeleton.bone_count()] }
    }

    /// Sets one bone's weight.
    ///
    /// # Errors
    /// The bone is out of range, or the weight is not from 0 to 1.
    pub fn with_bone(mut self, bone: Bone, weight: f32) -> Result<Self, Error> {
        self.skeleton.check(bone, "a bone of the mask")?;
        self.skeleton.check_range(bone, "mask weight", weight, 0.0..=1.0)?;
        self.weights[bone.index()] = weight;
        Ok(self)
    }

    /// Sets the weight of a bone and of everything below it.
    ///
    /// # Errors
    /// As [`with_bone`](Self::with_bone).
    pub fn with_subtree(self, top: Bone, weight: f32) -> Result<Self, Error> {
        let mut mask = self.with_bone(top, weight)?;
        for bone in mask.skeleton.subtree(top) {
            mask.weights[bone.index()] = weight;
        }
        Ok(mask)
    }

    /// The bone's weight, or 0 if it is out of range.
    #[inline]
    pub fn weight(&self, bone: Bone) -> f32 {
        self.weights.get(bone.index()).copied().unwrap_or(0.0)
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }
}
