//! What the readers and writers of springs and physics agree on.

use flexor::{Affine3A, Quat, Transform};

pub(super) const SPRING_BONE: &str = "VRMC_springBone";
pub(super) const EXTENDED_COLLIDER: &str = "VRMC_springBone_extended_collider";
pub(super) const PHYSICS_BODY: &str = "OMI_physics_body";
pub(super) const PHYSICS_SHAPE: &str = "OMI_physics_shape";
pub(super) const PHYSICS_JOINT: &str = "OMI_physics_joint";

/// A node's axes as physics sees them: without scale or mirroring.
pub(super) fn rigid_rotation(matrix: &Affine3A) -> Quat {
    Transform::from_matrix(*matrix).rotation
}
