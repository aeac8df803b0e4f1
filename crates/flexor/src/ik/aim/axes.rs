use glam::{Affine3A, Vec3};

use super::kernel::Sight;
use crate::ik::mount::Space;
use crate::{Bone, Error, Skeleton};

/// Which way an [`Aim`](super::Aim)'s last bone faces, and where it looks from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AimAxes {
    forward: Vec3,
    up: Vec3,
    offset: Vec3,
    in_model_space: bool,
}

impl AimAxes {
    /// Axes in the bone's own space.
    pub fn local(forward: impl Into<Vec3>, up: impl Into<Vec3>) -> Self {
        Self { forward: forward.into(), up: up.into(), offset: Vec3::ZERO, in_model_space: false }
    }

    /// The directions in model space that the bone faces in the rest pose. These work whatever
    /// axes and units the file gave its bones.
    pub fn at_rest(forward: impl Into<Vec3>, up: impl Into<Vec3>) -> Self {
        Self { in_model_space: true, ..Self::local(forward, up) }
    }

    /// From the bone's origin to the eyes or the barrel, in the same space as the axes.
    #[must_use]
    pub fn with_offset(self, offset: impl Into<Vec3>) -> Self {
        Self { offset: offset.into(), ..self }
    }

    /// The sight in the bone's own space.
    pub(super) fn sight(self, skeleton: &Skeleton, bone: Bone) -> Result<Sight<f32>, Error> {
        let invalid = |field, problem| skeleton.invalid(bone, field, problem);
        let forward = self.forward.try_normalize();
        let forward = forward.ok_or_else(|| invalid("forward axis", "is zero or not finite"))?;
        if forward.cross(self.up.normalize_or_zero()).length() < 1e-3 {
            return Err(invalid("up axis", "is zero, not finite or along the forward axis"));
        }
        if !self.offset.is_finite() {
            return Err(invalid("aim offset", "is not finite"));
        }
        let given = Sight { eye: self.offset.into(), forward: forward.into(), up: self.up.into() };
        let space = Space::new(skeleton.model_matrix(skeleton.rest(), bone));
        let space = space.ok_or_else(|| invalid("rest scale", "is 0"))?;
        let inward = Affine3A { matrix3: space.inward, ..Affine3A::IDENTITY };
        Ok(given.carried(if self.in_model_space { inward } else { Affine3A::IDENTITY }))
    }
}

impl Sight<f32> {
    fn carried(self, matrix: Affine3A) -> Self {
        let forward = matrix.transform_vector3(self.forward.into()).normalize();
        let up = matrix.transform_vector3(self.up.into()).reject_from_normalized(forward);
        let eye = matrix.transform_point3(self.eye.into());
        Self { eye: eye.into(), forward: forward.into(), up: up.normalize().into() }
    }
}
