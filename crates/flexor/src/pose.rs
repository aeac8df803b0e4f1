//! Local poses: the traits that solvers read and write through, and Flexor's own storage for one.

use std::ops::{Deref, DerefMut, Index, IndexMut};

use glam::{Quat, Vec3};

use crate::transform::unit_rotation;
use crate::{Bone, Refused, Transform};

/// Local transforms that can be read, however the program stores them.
///
/// Flexor only asks for bones below [`bone_count`](Self::bone_count).
pub trait PoseRead {
    /// How many bones there are.
    fn bone_count(&self) -> usize;

    /// The bone's transform in its parent's space.
    fn local(&self, bone: Bone) -> Transform;

    /// Every bone's transform, if they are stored as a slice. Some calls are quicker on one.
    #[inline]
    fn as_transforms(&self) -> Option<&[Transform]> {
        None
    }
}

/// Local transforms that can be changed in place.
pub trait PoseWrite: PoseRead {
    /// Replaces the bone's local translation.
    fn set_translation(&mut self, bone: Bone, translation: Vec3);

    /// Replaces the bone's local rotation.
    fn set_rotation(&mut self, bone: Bone, rotation: Quat);

    /// Replaces the bone's local scale.
    fn set_scale(&mut self, bone: Bone, scale: Vec3);

    /// Replaces the bone's whole local transform.
    #[inline]
    fn set_local(&mut self, bone: Bone, local: Transform) {
        self.set_translation(bone, local.translation);
        self.set_rotation(bone, local.rotation);
        self.set_scale(bone, local.scale);
    }

    /// As [`as_transforms`](PoseRead::as_transforms), to change.
    #[inline]
    fn as_transforms_mut(&mut self) -> Option<&mut [Transform]> {
        None
    }

    /// Copies the bones that both poses have.
    fn copy_pose(&mut self, other: &(impl PoseRead + ?Sized))
    where
        Self: Sized,
    {
        for bone in (0..self.bone_count().min(other.bone_count())).map(Bone::new) {
            self.set_local(bone, other.local(bone));
        }
    }
}

/// A local transform for each bone, owned. [`Skeleton::rest_pose`](crate::Skeleton::rest_pose)
/// makes one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pose(Vec<Transform>);

impl From<Vec<Transform>> for Pose {
    fn from(locals: Vec<Transform>) -> Self {
        Self(locals)
    }
}

impl Deref for Pose {
    type Target = [Transform];

    #[inline]
    fn deref(&self) -> &[Transform] {
        &self.0
    }
}

impl DerefMut for Pose {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Transform] {
        &mut self.0
    }
}

impl Index<usize> for Pose {
    type Output = Transform;

    #[inline]
    fn index(&self, index: usize) -> &Transform {
        &self.0[index]
    }
}

impl IndexMut<usize> for Pose {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut Transform {
        &mut self.0[index]
    }
}

impl Index<Bone> for Pose {
    type Output = Transform;

    #[inline]
    fn index(&self, bone: Bone) -> &Transform {
        &self.0[bone.index()]
    }
}

impl IndexMut<Bone> for Pose {
    #[inline]
    fn index_mut(&mut self, bone: Bone) -> &mut Transform {
        &mut self.0[bone.index()]
    }
}

macro_rules! pose_of_transforms {
    ($($storage:ty),*) => {$(
        impl PoseRead for $storage {
            #[inline]
            fn bone_count(&self) -> usize {
                self.len()
            }

            #[inline]
            fn local(&self, bone: Bone) -> Transform {
                <[Transform] as Index<usize>>::index(self, bone.index()).to_owned()
            }

            #[inline]
            fn as_transforms(&self) -> Option<&[Transform]> {
                Some(self)
            }
        }

        impl PoseWrite for $storage {
            #[inline]
            fn set_translation(&mut self, bone: Bone, translation: Vec3) {
                local_mut(self, bone).translation = translation;
            }

            #[inline]
            fn set_rotation(&mut self, bone: Bone, rotation: Quat) {
                local_mut(self, bone).rotation = rotation;
            }

            #[inline]
            fn set_scale(&mut self, bone: Bone, scale: Vec3) {
                local_mut(self, bone).scale = scale;
            }

            #[inline]
            fn as_transforms_mut(&mut self) -> Option<&mut [Transform]> {
                Some(self)
            }
        }
    )*};
}

pose_of_transforms!([Transform], Vec<Transform>, Pose);

/// Copies a pose that a program gave. A bone that is missing or not finite keeps its transform, and
/// is the reason for the error.
pub(crate) fn copy_usable_bones(
    given: &(impl PoseRead + ?Sized),
    stored: &mut Pose,
) -> Result<(), Refused> {
    let mut copied = 0;
    for bone in (0..stored.len().min(given.bone_count())).map(Bone::new) {
        let local = given.local(bone);
        if let Some(unit) = unit_rotation(local.rotation).filter(|_| local.is_finite()) {
            // A rotation that is off only by rounding keeps its bits.
            let rotation = if local.rotation.is_normalized() { local.rotation } else { unit };
            stored[bone] = Transform { rotation, ..local };
            copied += 1;
        }
    }
    Refused::TooShort.unless(given.bone_count() >= stored.len())?;
    Refused::BadNumber.unless(copied == stored.len())
}

#[inline]
fn local_mut(locals: &mut [Transform], bone: Bone) -> &mut Transform {
    &mut locals[bone.index()]
}
