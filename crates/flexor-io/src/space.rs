//! Transforms that the readers share.

use std::f32::consts::{FRAC_PI_2, PI};

use flexor::{Affine3A, Bone, ModelPose, Quat, Skeleton, Skin, Vec3};

use crate::UpAxis;
use crate::error::Result;

impl UpAxis {
    pub(crate) fn vector(self) -> Vec3 {
        match self {
            Self::X => Vec3::X,
            Self::Y => Vec3::Y,
            Self::Z => Vec3::Z,
            Self::NegativeX => Vec3::NEG_X,
            Self::NegativeY => Vec3::NEG_Y,
            Self::NegativeZ => Vec3::NEG_Z,
        }
    }

    /// The least turn that takes this axis to +Y.
    pub(crate) fn to_y_up(self) -> Quat {
        match self {
            Self::Y => Quat::IDENTITY,
            Self::NegativeY => Quat::from_rotation_z(PI),
            other => Quat::from_axis_angle(other.vector().cross(Vec3::Y), FRAC_PI_2),
        }
    }
}

/// A node that is scaled to nothing has no inverse.
pub(crate) fn inverse_or_identity(matrix: Affine3A) -> Affine3A {
    Some(matrix.inverse()).filter(Affine3A::is_finite).unwrap_or(Affine3A::IDENTITY)
}

/// A skin for bones that have no mesh. In glTF only a skin makes nodes into a skeleton.
pub(crate) fn bare_skin(skeleton: &Skeleton, joints: Vec<Bone>) -> Result<Skin> {
    let rest = ModelPose::rest(skeleton);
    let inverse_binds = joints.iter().map(|&joint| inverse_or_identity(rest[joint])).collect();
    Ok(Skin::new(skeleton, joints, inverse_binds)?)
}
