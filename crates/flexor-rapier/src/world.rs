//! What a ragdoll needs of the caller's rapier world.

use rapier3d::prelude::{
    ColliderSet, ImpulseJointSet, IntegrationParameters, PhysicsWorld, RigidBodySet,
};

/// Sets the two things that ragdolls need of a whole world, if the program can allow them.
///
/// It warm-starts joints, so that limits bear weight. It also turns off rapier's sweeps of fast
/// bodies, which stop one body at a time and so pull joints apart for a step.
pub fn tune(parameters: &mut IntegrationParameters) {
    parameters.warmstart_joints = true;
    parameters.max_ccd_substeps = 0;
}

/// The parts of a rapier world that a ragdoll lives in. A `&mut PhysicsWorld` converts to it.
#[derive(Debug)]
pub struct Sets<'a> {
    pub(crate) bodies: &'a mut RigidBodySet,
    pub(crate) colliders: &'a mut ColliderSet,
    pub(crate) joints: &'a mut ImpulseJointSet,
}

impl<'a> Sets<'a> {
    /// For a program that keeps rapier's sets apart.
    pub fn new(
        bodies: &'a mut RigidBodySet,
        colliders: &'a mut ColliderSet,
        joints: &'a mut ImpulseJointSet,
    ) -> Self {
        Self { bodies, colliders, joints }
    }
}

impl<'a> From<&'a mut PhysicsWorld> for Sets<'a> {
    fn from(world: &'a mut PhysicsWorld) -> Self {
        Self::new(&mut world.bodies, &mut world.colliders, &mut world.impulse_joints)
    }
}
