//! Masses and drives.

use flexor::anatomy::Role;
use flexor::ragdoll::{Drive, Profile, RagdollDescription, Shape};

use super::layout::RagdollLayout;

/// Flesh is as dense as water, in kilograms a cubic metre.
const DENSITY: f32 = 1000.0;

/// In metres a second squared.
const GRAVITY: f32 = 9.81;

/// How much of its shape is flesh of its own, after corners and the overlap with its neighbours.
const BOX_FILL: f32 = 0.6;
const CAPSULE_FILL: f32 = 0.9;

/// No body has a smaller share of the whole mass. A solver cannot hold a joint between a very light
/// body and a heavy one.
const MIN_MASS_SHARE: f32 = 0.01;

/// The most that a head weighs, as a share of all the rest, however large it is drawn.
const MAX_HEAD_SHARE: f32 = 0.25;

/// The natural frequency of a drive at full strength, in radians a second.
const DRIVE_FREQUENCY: f32 = 20.0;

/// A drive's greatest torque, as a multiple of what it takes to hold out all that hangs from its joint.
const DRIVE_RESERVE: f32 = 20.0;

pub(super) fn set_masses(ragdoll: &mut RagdollDescription, layout: &RagdollLayout<'_>) {
    // Kilograms for each cubic model unit.
    let density = DENSITY * ragdoll.life_scale().powi(3);
    let fill =
        |shape: &Shape| if matches!(shape, Shape::Cuboid { .. }) { BOX_FILL } else { CAPSULE_FILL };
    for body in &mut ragdoll.bodies {
        body.mass = body.shapes.iter().map(|shape| shape.volume() * fill(shape) * density).sum();
    }
    if let Some(head) = layout.bodies.iter().position(|body| body.role == Role::Head) {
        let head_mass = ragdoll.bodies[head].mass;
        let other_mass = ragdoll.mass() - head_mass;
        ragdoll.bodies[head].mass = head_mass.min(MAX_HEAD_SHARE * other_mass);
    }
    let min_mass = MIN_MASS_SHARE * ragdoll.mass();
    for body in &mut ragdoll.bodies {
        body.mass = body.mass.max(min_mass);
    }
}

/// Gives each joint a critically damped drive for the load that hangs from it: with inertia `I` and
/// frequency `w`, a stiffness of `I w²` and a damping of `2 I w`.
pub(super) fn add_drives(ragdoll: &mut RagdollDescription, profile: &Profile) {
    // In model units.
    let gravity = GRAVITY / ragdoll.life_scale();
    let origins: Vec<_> = profile.origins().collect();
    for (joint, [_, child]) in ragdoll.joints.iter_mut().zip(profile.joint_bodies()) {
        let mut inertia = 0.0;
        let mut moment = 0.0;
        for (index, body) in profile.bodies().iter().enumerate() {
            if !profile.hangs_from(index, child) {
                continue;
            }
            let [low, high] = body.shapes[0].bounds();
            let lever = low.midpoint(high).distance(origins[child]);
            // The parallel axis theorem. A box's three moments average m diagonal² / 18.
            inertia += body.mass * (lever * lever + low.distance_squared(high) / 18.0);
            moment += body.mass * lever;
        }
        let drive = Drive::new(inertia * DRIVE_FREQUENCY.powi(2), 2.0 * inertia * DRIVE_FREQUENCY);
        joint.drive = Some(drive.with_max_torque(DRIVE_RESERVE * moment * gravity));
    }
}
