//! Masses and drives.

use flexor::ragdoll::{Drive, Profile, RagdollDescription, Shape};

use super::segments::{Figure, Role};

/// Flesh is as dense as water, in kilograms a cubic metre.
const DENSITY: f32 = 1000.0;

/// How much of its shape is flesh of its own, after corners and the overlap with its neighbours.
const BOX_FILL: f32 = 0.6;
const CAPSULE_FILL: f32 = 0.9;

/// No body has less of the mass than this: a joint cannot hold a feather against a rock.
const LEAST_SHARE: f32 = 0.01;

/// The most that a head weighs against all the rest, however large it is drawn.
const HEAVIEST_HEAD: f32 = 0.25;

/// How fast a drive at full strength brings its joint back, in radians a second.
const DRIVE_FREQUENCY: f32 = 20.0;

/// A drive's greatest torque, against what it takes to hold out all that hangs from its joint.
const DRIVE_RESERVE: f32 = 20.0;

pub(super) fn weigh(ragdoll: &mut RagdollDescription, figure: &Figure<'_>) {
    let density = DENSITY * ragdoll.life_scale().powi(3);
    let fill =
        |shape: &Shape| if matches!(shape, Shape::Cuboid { .. }) { BOX_FILL } else { CAPSULE_FILL };
    for body in &mut ragdoll.bodies {
        body.mass = body.shapes.iter().map(|shape| shape.volume() * fill(shape) * density).sum();
    }
    if let Some(head) = figure.segments.iter().position(|segment| segment.role == Role::Head) {
        let (total, head) = (ragdoll.mass(), &mut ragdoll.bodies[head].mass);
        *head = head.min(HEAVIEST_HEAD * (total - *head));
    }
    let least = LEAST_SHARE * ragdoll.mass();
    ragdoll.bodies.iter_mut().for_each(|body| body.mass = body.mass.max(least));
}

/// Gives each joint a critically damped drive for the load that hangs from it.
pub(super) fn add_drives(ragdoll: &mut RagdollDescription, profile: &Profile) {
    let gravity = 9.81 / ragdoll.life_scale();
    let origins: Vec<_> = profile.origins().collect();
    for (joint, [_, child]) in ragdoll.joints.iter_mut().zip(profile.joint_bodies()) {
        let (mut inertia, mut moment) = (0.0, 0.0);
        for (_, body) in
            profile.bodies().iter().enumerate().filter(|(body, _)| profile.hangs_from(*body, child))
        {
            let [least, greatest] = body.shapes[0].bounds();
            let lever = least.midpoint(greatest).distance(origins[child]);
            inertia += body.mass * (lever * lever + least.distance_squared(greatest) / 18.0);
            moment += body.mass * lever;
        }
        let drive = Drive::new(inertia * DRIVE_FREQUENCY.powi(2), 2.0 * inertia * DRIVE_FREQUENCY);
        joint.drive = Some(drive.with_max_torque(DRIVE_RESERVE * moment * gravity));
    }
}
