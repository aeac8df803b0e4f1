//! The order of each record's fields in a pack of version 1, and the byte that stands for each variant.
//!
//! Released packs depend on every line. A change here is a new version, and the old one is still read.

use glam::Vec3;

use super::stored::{Damage, Reader, Stored, stored_enum, stored_struct};
use super::{Contact, Event, Morph, RootMotion};
use crate::Transform;
use crate::anatomy::{
    Anatomy, BodyPart, ChainAnatomy, JointAnatomy, JointKind, LimbAnatomy, Place, Rider, Role,
    Side, SoleAnatomy,
};
use crate::constraint::{Constraint, ConstraintKind};
use crate::ik::Limits;
use crate::ragdoll::{
    Drive, DriveMode, Inertia, Motion, Posture, RagdollBody, RagdollDescription, RagdollJoint,
    Shape,
};
use crate::spring::{
    Collider, ColliderShape, JointSettings, SpringChain, SpringDescription, SpringJoint,
};

stored_struct!(Transform { translation, rotation, scale });
stored_struct!(Morph { name, bone, target, weight });

stored_struct!(Anatomy { up, forward, floor, root, hips, head, limbs, chains, riders });
stored_struct!(LimbAnatomy { part, joints, end, end_bone, blade, twist_bones, followers, sole });
stored_struct!(JointAnatomy { bone, kind, hinge });
stored_struct!(SoleAnatomy { heel, ball, toe, corners, ball_bone });
stored_struct!(ChainAnatomy { part, bones, tip, limb });
stored_struct!(Rider { bone, carrier });
stored_struct!(BodyPart { role, place, number, side });
stored_enum!(Role, "role" {
    0 => Root, 1 => Hips, 2 => Spine, 3 => Neck, 4 => Head, 5 => Tail, 6 => Arm, 7 => Leg,
    8 => Wing, 9 => Fin, 10 => Clavicle, 11 => Finger, 12 => Toes, 13 => Other
});
stored_enum!(Place, "place" {
    0 => Fore, 1 => Hind, 2 => Thumb, 3 => Index, 4 => Middle, 5 => Ring, 6 => Little
});
stored_enum!(Side, "side" { 0 => Left, 1 => Right });
stored_enum!(JointKind, "joint" {
    0 => Hip, 1 => Knee, 2 => Hock, 3 => Shoulder, 4 => Elbow, 5 => Carpus, 6 => Other
});

stored_struct!(SpringDescription { chains, colliders, collider_groups, reference_rate, max_steps });
stored_struct!(SpringChain { name, joints, tip, center, collider_groups });
stored_struct!(SpringJoint { bone, settings });
stored_struct!(JointSettings {
    stiffness,
    drag,
    gravity,
    hit_radius,
    max_angle,
    hinge,
    max_lean,
    limit_center
});
stored_struct!(Collider { bone, shape, inside });
stored_enum!(ColliderShape, "collider" {
    0 => Sphere { center, radius },
    1 => Capsule { from, to, radius },
    2 => Plane { point, normal }
});

stored_struct!(Constraint { bone, source, kind, weight });
stored_enum!(ConstraintKind, "constraint" { 0 => Roll(axis), 1 => Aim(axis), 2 => Rotation });

stored_struct!(RagdollDescription { bodies, joints, forward, up, posture });
stored_struct!(RagdollBody {
    bone,
    motion,
    mass,
    shapes,
    center_of_mass,
    inertia,
    friction,
    restitution,
    gravity_factor,
    ignored,
    followers
});
stored_struct!(Inertia { moments, axes });
stored_struct!(RagdollJoint { parent, child, pivot, limits, drive, collides });
stored_struct!(Drive { stiffness, damping, max_torque, mode });
stored_enum!(Posture, "posture" { 0 => Upright, 1 => AllFours });
stored_enum!(Motion, "body" { 0 => Dynamic, 1 => Kinematic, 2 => Static });
stored_enum!(DriveMode, "drive" { 0 => Torque, 1 => Acceleration });
stored_enum!(Shape, "shape" {
    0 => Sphere { center, radius },
    1 => Capsule { from, to, radius },
    2 => Cylinder { from, to, radius },
    3 => Cuboid { center, rotation, half_size },
    4 => Hull { points }
});

stored_struct!(RootMotion { translation, rotation });
stored_struct!(Contact { limb, start, end });
stored_struct!(Event { time, name });

impl Stored for Limits {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.cone_angle().write(bytes);
        self.hinge_axis().zip(self.hinge_range()).write(bytes);
        self.twist_range().write(bytes);
        self.cone_center().write(bytes);
        self.bone_direction().write(bytes);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, Damage> {
        let cone: Option<f32> = reader.read()?;
        let hinge: Option<(Vec3, [f32; 2])> = reader.read()?;
        let mut limits = match (cone, hinge) {
            (None, None) => Self::FREE,
            (Some(half_angle), None) => Self::cone(half_angle),
            (None, Some((axis, [min, max]))) => Self::hinge(axis, min, max),
            (Some(_), Some(_)) => return Err(Damage("a joint is a cone and a hinge".to_owned())),
        };
        if let Some([min, max]) = reader.read::<Option<[f32; 2]>>()? {
            limits = limits.with_twist(min, max);
        }
        if let Some(center) = reader.read::<Option<Vec3>>()? {
            limits = limits.with_cone_center(center);
        }
        if let Some(direction) = reader.read::<Option<Vec3>>()? {
            limits = limits.with_bone_direction(direction);
        }
        Ok(limits)
    }
}
