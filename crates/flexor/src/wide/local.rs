use super::{Lane, Q, V3};
use crate::{Bone, PoseRead, PoseWrite, Transform};

/// A [`Transform`] in each lane.
#[derive(Clone, Copy, Debug)]
pub struct Local<L: Lane> {
    pub translation: V3<L>,
    pub rotation: Q<L>,
    pub scale: V3<L>,
}

impl<L: Lane> Local<L> {
    /// Whether no part is NaN or infinite, and the rotation has some length.
    #[inline(always)]
    pub fn is_usable(self) -> L::Mask {
        let size = self.rotation.dot(self.rotation);
        let zero = V3::splat(size.token(), glam::Vec3::ZERO);
        let nothing = (self.translation.times(zero) + self.scale.times(zero)).sum();
        (size.zero_if_finite() + nothing).lt(size)
    }
}

impl From<Transform> for Local<f32> {
    #[inline(always)]
    fn from(Transform { translation, rotation, scale }: Transform) -> Self {
        Self { translation: translation.into(), rotation: rotation.into(), scale: scale.into() }
    }
}

impl From<Local<f32>> for Transform {
    #[inline(always)]
    fn from(Local { translation, rotation, scale }: Local<f32>) -> Self {
        Self { translation: translation.into(), rotation: rotation.into(), scale: scale.into() }
    }
}

/// A pose in each lane.
pub trait Locals<L: Lane> {
    fn local(&self, bone: Bone) -> Local<L>;
}

/// Each method changes only the given lanes.
pub trait LocalsMut<L: Lane>: Locals<L> {
    fn set_translation(&mut self, bone: Bone, lanes: L::Mask, translation: V3<L>);
    fn set_rotation(&mut self, bone: Bone, lanes: L::Mask, rotation: Q<L>);
}

/// A borrowed pose as one lane.
#[derive(Debug)]
pub struct Alone<P>(pub P);

impl<P: std::ops::Deref<Target: PoseRead>> Locals<f32> for Alone<P> {
    #[inline(always)]
    fn local(&self, bone: Bone) -> Local<f32> {
        self.0.local(bone).into()
    }
}

impl<P: PoseWrite + ?Sized> LocalsMut<f32> for Alone<&mut P> {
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
