//! What the readers and writers of constraints, springs and physics agree on.

use flexor::{Affine3A, Quat, Transform, Vec3};

pub(super) const NODE_CONSTRAINT: &str = "VRMC_node_constraint";
pub(super) const SPRING_BONE: &str = "VRMC_springBone";
pub(super) const EXTENDED_COLLIDER: &str = "VRMC_springBone_extended_collider";
pub(super) const PHYSICS_BODY: &str = "OMI_physics_body";
pub(super) const PHYSICS_SHAPE: &str = "OMI_physics_shape";
pub(super) const PHYSICS_JOINT: &str = "OMI_physics_joint";

pub(super) const ROLL_AXES: [(&str, Vec3); 3] = [("X", Vec3::X), ("Y", Vec3::Y), ("Z", Vec3::Z)];
pub(super) const AIM_AXES: [(&str, Vec3); 6] = [
    ("PositiveX", Vec3::X),
    ("NegativeX", Vec3::NEG_X),
    ("PositiveY", Vec3::Y),
    ("NegativeY", Vec3::NEG_Y),
    ("PositiveZ", Vec3::Z),
    ("NegativeZ", Vec3::NEG_Z),
];

/// A node's axes as physics sees them: without scale or mirroring.
pub(super) fn rigid_rotation(matrix: &Affine3A) -> Quat {
    Transform::from_matrix(*matrix).rotation
}
