//! Local transforms and poses, at any number of lanes.

use super::{Lane, Q, V3};
use crate::{Bone, PoseRead, PoseWrite, Transform};

/// A [`Transform`] in each lane.
#[derive(Clone, Copy, Debug)]
pub struct LaneTransform<L: Lane> {
    pub translation: V3<L>,
    pub rotation: Q<L>,
    pub scale: V3<L>,
}

impl<L: Lane> LaneTransform<L> {
    /// Whether no part is NaN or infinite, and the rotation has some length.
    #[inline(always)]
    pub fn is_usable(self) -> L::Mask {
        let length_squared = self.rotation.dot(self.rotation);
        let zero = V3::splat(length_squared.token(), glam::Vec3::ZERO);
        // A finite number times 0 is 0. Any other gives NaN, which fails the comparison.
        let zero_if_finite = (self.translation.times(zero) + self.scale.times(zero)).sum();
        (length_squared.zero_if_finite() + zero_if_finite).lt(length_squared)
    }
}

impl From<Transform> for LaneTransform<f32> {
    #[inline(always)]
    fn from(Transform { translation, rotation, scale }: Transform) -> Self {
        Self { translation: translation.into(), rotation: rotation.into(), scale: scale.into() }
    }
}

impl From<LaneTransform<f32>> for Transform {
    #[inline(always)]
    fn from(LaneTransform { translation, rotation, scale }: LaneTransform<f32>) -> Self {
        Self { translation: translation.into(), rotation: rotation.into(), scale: scale.into() }
    }
}

/// A pose in each lane.
pub trait LanePose<L: Lane> {
    fn local(&self, bone: Bone) -> LaneTransform<L>;
}

/// A pose in each lane that can be changed. Each method changes only the given lanes.
pub trait LanePoseMut<L: Lane>: LanePose<L> {
    fn set_translation(&mut self, bone: Bone, lanes: L::Mask, translation: V3<L>);
    fn set_rotation(&mut self, bone: Bone, lanes: L::Mask, rotation: Q<L>);
}

/// One character's borrowed pose, as a pose of one lane.
#[derive(Debug)]
pub struct OneLanePose<P>(pub P);

impl<P: std::ops::Deref<Target: PoseRead>> LanePose<f32> for OneLanePose<P> {
    #[inline(always)]
    fn local(&self, bone: Bone) -> LaneTransform<f32> {
        self.0.local(bone).into()
    }
}

impl<P: PoseWrite + ?Sized> LanePoseMut<f32> for OneLanePose<&mut P> {
    #[inline(always)]
    fn set_translation(&mut self, bone: Bone, changes: bool, translation: V3<f32>) {
        if changes {
            self.0.set_translation(bone, translation.into());
        }
    }

    #[inline(always)]
    fn set_rotation(&mut self, bone: Bone, changes: bool, rotation: Q<f32>) {
        if changes {
            self.0.set_rotation(bone, rotation.into());
        }
    }
}
