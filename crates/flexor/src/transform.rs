//! A bone's local transform, and rotations as programs give them.

use glam::{Affine3A, Quat, Vec3, Vec4};

/// A bone's transform relative to its parent: scaled, then rotated, then translated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// The bone's origin, in its parent's space.
    pub translation: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
    /// Along the bone's own axes. It may be negative.
    pub scale: Vec3,
}

impl Transform {
    /// The transform that changes nothing.
    pub const IDENTITY: Self =
        Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    /// A transform that only translates.
    pub fn at(translation: impl Into<Vec3>) -> Self {
        Self { translation: translation.into(), ..Self::IDENTITY }
    }

    /// The same transform with another rotation.
    #[must_use]
    pub fn with_rotation(self, rotation: impl IntoQuat) -> Self {
        Self { rotation: rotation.into_quat(), ..self }
    }

    /// The same transform with another scale.
    #[must_use]
    pub fn with_scale(self, scale: impl Into<Vec3>) -> Self {
        Self { scale: scale.into(), ..self }
    }

    /// Decomposes a matrix. Shear is lost.
    pub fn from_matrix(matrix: Affine3A) -> Self {
        let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
        let rotation = if rotation.is_finite() { rotation.normalize() } else { Quat::IDENTITY };
        Self { translation, rotation, scale }
    }

    /// The matrix from the bone's space to its parent's.
    #[inline]
    pub fn to_matrix(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }

    /// Whether no part is NaN or infinite.
    pub fn is_finite(&self) -> bool {
        self.translation.is_finite() && self.rotation.is_finite() && self.scale.is_finite()
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// A part of a transform. Packed clips store these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Property {
    Rotation = 0,
    Translation = 1,
    Scale = 2,
}

impl Property {
    pub(crate) const ALL: [Self; 3] = [Self::Rotation, Self::Translation, Self::Scale];

    /// This part of the transform. A vector's fourth number is 0.
    #[inline]
    pub(crate) fn of(self, local: &Transform) -> Vec4 {
        match self {
            Self::Rotation => local.rotation.into(),
            Self::Translation => local.translation.extend(0.0),
            Self::Scale => local.scale.extend(0.0),
        }
    }
}

/// A rotation as a [`Quat`], or as a plain `[x, y, z, w]`.
pub trait IntoQuat {
    /// The same four numbers as a quaternion. They are not normalised.
    fn into_quat(self) -> Quat;
}

impl IntoQuat for Quat {
    #[inline]
    fn into_quat(self) -> Quat {
        self
    }
}

impl IntoQuat for [f32; 4] {
    #[inline]
    fn into_quat(self) -> Quat {
        Quat::from_array(self)
    }
}

/// The rotation at length 1, with the same bits if it has that length already. `None` if it has no
/// length or is not finite.
#[inline]
pub(crate) fn unit_rotation(rotation: Quat) -> Option<Quat> {
    if (rotation.length_squared() - 1.0).abs() <= 4.0 * f32::EPSILON {
        Some(rotation)
    } else {
        Vec4::from(rotation).try_normalize().map(Quat::from_vec4)
    }
}
