use flexor::ragdoll::{BodyState, Motion, Profile, RagdollBody, Shape};
use flexor::{Quat, Vec3};
use rapier3d::prelude::{
    ColliderBuilder, MassProperties, Pose, RigidBodyBuilder, RigidBodyHandle, RigidBodyType,
    SharedShape,
};

use crate::{Sets, Settings};

/// The least moment of inertia that a body gets, as a fraction of its greatest. A thin limb would
/// otherwise spin about its length too easily for its joints to hold it.
const LEAST_MOMENT: f32 = 0.6;

/// Of the inertia of the whole figure at rest.
const LEAST_SHARE_OF_INERTIA: f32 = 0.005;

/// The radius, in model units, of the ball that gives a body with no volume its inertia.
const SHAPELESS_RADIUS: f32 = 0.1;

/// One body in the world.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub(crate) handle: RigidBodyHandle,
    /// Its centre of mass, in its own frame.
    pub(crate) center: Vec3,
}

/// From model space at rest to a body's frame.
#[derive(Clone, Copy)]
pub(crate) struct BodySpace {
    pub(crate) origin: Vec3,
    pub(crate) size: f32,
    /// No moment of inertia that is computed is less than this.
    pub(crate) least_inertia: f32,
}

impl BodySpace {
    fn point(self, point: Vec3) -> Vec3 {
        (point - self.origin) * self.size
    }

    /// A hull that is flat has no solid.
    fn solid(self, shape: &Shape) -> Option<(Pose, SharedShape)> {
        let at = |point: Vec3, rotation| Pose::from_parts(self.point(point), rotation);
        let along = |from: Vec3, to: Vec3| {
            let rotation = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize_or(Vec3::Y));
            (at(from.midpoint(to), rotation), from.distance(to) * self.size / 2.0)
        };
        Some(match *shape {
            Shape::Sphere { center, radius, .. } => {
                (at(center, Quat::IDENTITY), SharedShape::ball(radius * self.size))
            }
            Shape::Capsule { from, to, radius, .. } => {
                let (pose, half_height) = along(from, to);
                (pose, SharedShape::capsule_y(half_height, radius * self.size))
            }
            Shape::Cylinder { from, to, radius, .. } => {
                let (pose, half_height) = along(from, to);
                (pose, SharedShape::cylinder(half_height, radius * self.size))
            }
            Shape::Cuboid { center, rotation, half_size, .. } => {
                let half = half_size * self.size;
                (at(center, rotation), SharedShape::cuboid(half.x, half.y, half.z))
            }
            Shape::Hull { ref points, .. } => {
                let points: Vec<Vec3> = points.iter().map(|&point| self.point(point)).collect();
                (Pose::IDENTITY, SharedShape::convex_hull(&points)?)
            }
            _ => return None,
        })
    }

    fn mass_properties(self, body: &RagdollBody, solids: &[(Pose, SharedShape)]) -> MassProperties {
        // Sums of inertia are ill-conditioned at a density of 1, with bodies as small as fingers.
        let parts =
            solids.iter().map(|(pose, solid)| solid.mass_properties(1000.0).transform_by(pose));
        let mut whole = parts
            .reduce(|sum, part| sum + part)
            .filter(|whole| whole.mass().is_normal())
            .unwrap_or_else(|| MassProperties::from_ball(1000.0, SHAPELESS_RADIUS * self.size));
        whole.set_mass(body.mass, true);
        let center = body.center_of_mass.map_or(whole.local_com, |center| self.point(center));
        let computed = whole.principal_inertia();
        let (moments, axes) = match body.inertia {
            Some(given) => (given.moments * self.size * self.size, given.axes),
            None => (
                computed.max(Vec3::splat(
                    (computed.max_element() * LEAST_MOMENT).max(self.least_inertia),
                )),
                whole.principal_inertia_local_frame,
            ),
        };
        MassProperties::with_principal_inertia_frame(center, body.mass, moments, axes)
    }
}

/// The least inertia for a body on a joint. A hand or a foot must turn with about that of a shin,
/// or its limits cannot bear the weight of the whole figure.
pub(crate) fn least_inertia(profile: &Profile, size: f32) -> f32 {
    let moving = profile.bodies().iter().filter(|body| body.motion == Motion::Dynamic);
    let masses = || moving.clone().filter_map(|body| Some((body.mass, body.center()?)));
    let center = masses().map(|(mass, at)| at * mass).sum::<Vec3>() / profile.description().mass();
    let whole: f32 = masses().map(|(mass, at)| mass * at.distance_squared(center)).sum();
    if profile.joints().is_empty() { 0.0 } else { LEAST_SHARE_OF_INERTIA * whole * size * size }
}

pub(crate) fn pose_of(state: &BodyState) -> Pose {
    Pose::from_parts(state.position, state.rotation)
}

pub(crate) fn insert(
    sets: &mut Sets<'_>,
    body: &RagdollBody,
    space: BodySpace,
    state: &BodyState,
    settings: &Settings,
) -> Part {
    let solids: Vec<_> = body.shapes.iter().filter_map(|shape| space.solid(shape)).collect();
    let mass = space.mass_properties(body, &solids);
    let kind = match body.motion {
        Motion::Dynamic => RigidBodyType::Dynamic,
        Motion::Kinematic => RigidBodyType::KinematicPositionBased,
        _ => RigidBodyType::Fixed,
    };
    let builder = RigidBodyBuilder::new(kind)
        .pose(pose_of(state))
        .additional_mass_properties(mass)
        .gravity_scale(body.gravity_factor)
        .angular_damping(settings.angular_damping)
        .soft_ccd_prediction(settings.look_ahead)
        .additional_pgs_iterations(settings.extra_iterations)
        .additional_solver_iterations(settings.extra_substeps);
    let handle = sets.bodies.insert(builder);
    for (pose, solid) in solids {
        let collider = ColliderBuilder::new(solid)
            .position(pose)
            .density(0.0)
            .friction(body.friction)
            .restitution(body.restitution)
            .collision_groups(settings.collision_groups);
        sets.colliders.insert_with_parent(collider, handle, sets.bodies);
    }
    // Rapier would wait for the next step, and an impulse before that would find no mass.
    sets.bodies[handle].recompute_mass_properties_from_colliders(sets.colliders);
    Part { handle, center: mass.local_com }
}
