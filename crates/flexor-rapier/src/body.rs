//! One of a profile's bodies as a rapier rigid body, with its colliders and its mass.

use flexor::ragdoll::{BodyState, Motion, Profile, RagdollBody, Shape};
use flexor::{Quat, Vec3};
use rapier3d::prelude::{
    ColliderBuilder, MassProperties, Pose, RigidBodyBuilder, RigidBodyHandle, RigidBodyType,
    SharedShape,
};

use crate::{Sets, Settings};

/// The least moment of inertia that a body gets, as a fraction of its greatest. A thin limb would
/// otherwise spin about its length too easily for its joints to hold it.
const MIN_MOMENT_RATIO: f32 = 0.6;

/// The least moment of inertia that a body gets, as a fraction of the whole figure's at rest.
const MIN_SHARE_OF_INERTIA: f32 = 0.005;

/// The density at which shapes are summed, before the result is scaled to the body's mass. At a
/// density of 1 the sums are ill-conditioned for bodies as small as fingers.
const WORKING_DENSITY: f32 = 1000.0;

/// The radius, in model units, of the ball that gives a body with no volume its inertia.
const SHAPELESS_RADIUS: f32 = 0.1;

/// One body in the world.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InsertedBody {
    pub(crate) handle: RigidBodyHandle,
    /// In the body's own frame.
    pub(crate) center_of_mass: Vec3,
}

/// Takes what a profile says of a body, in model space at rest, to the body's own frame in the world.
#[derive(Clone, Copy)]
pub(crate) struct BodySpace {
    /// The body's origin, in model space at rest.
    pub(crate) origin: Vec3,
    /// World units for each model unit.
    pub(crate) scale: f32,
    /// No moment of inertia that is computed from shapes is less than this.
    pub(crate) min_inertia: f32,
}

/// A rapier shape, and where it is in its body's frame.
struct PlacedSolid {
    pose: Pose,
    shape: SharedShape,
}

impl BodySpace {
    fn point(self, point: Vec3) -> Vec3 {
        (point - self.origin) * self.scale
    }

    /// A hull that is flat has no solid.
    fn solid(self, shape: &Shape) -> Option<PlacedSolid> {
        let pose_at = |point: Vec3, rotation| Pose::from_parts(self.point(point), rotation);
        // Rapier's capsules and cylinders lie along Y, about their middle.
        let pose_between = |from: Vec3, to: Vec3| {
            let rotation = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize_or(Vec3::Y));
            pose_at(from.midpoint(to), rotation)
        };
        let half_height = |from: Vec3, to: Vec3| from.distance(to) * self.scale / 2.0;
        Some(match *shape {
            Shape::Sphere { center, radius, .. } => PlacedSolid {
                pose: pose_at(center, Quat::IDENTITY),
                shape: SharedShape::ball(radius * self.scale),
            },
            Shape::Capsule { from, to, radius, .. } => PlacedSolid {
                pose: pose_between(from, to),
                shape: SharedShape::capsule_y(half_height(from, to), radius * self.scale),
            },
            Shape::Cylinder { from, to, radius, .. } => PlacedSolid {
                pose: pose_between(from, to),
                shape: SharedShape::cylinder(half_height(from, to), radius * self.scale),
            },
            Shape::Cuboid { center, rotation, half_size, .. } => {
                let half = half_size * self.scale;
                let shape = SharedShape::cuboid(half.x, half.y, half.z);
                PlacedSolid { pose: pose_at(center, rotation), shape }
            }
            Shape::Hull { ref points, .. } => {
                let points: Vec<Vec3> = points.iter().map(|&point| self.point(point)).collect();
                PlacedSolid { pose: Pose::IDENTITY, shape: SharedShape::convex_hull(&points)? }
            }
            _ => return None,
        })
    }

    /// The centre of mass and the inertia are the profile's if it gives them, and else the solids'.
    fn mass_properties(self, body: &RagdollBody, solids: &[PlacedSolid]) -> MassProperties {
        let mut of_solids = solids
            .iter()
            .map(|solid| solid.shape.mass_properties(WORKING_DENSITY).transform_by(&solid.pose))
            .reduce(|sum, solid| sum + solid)
            .filter(|sum| sum.mass().is_normal())
            .unwrap_or_else(|| {
                MassProperties::from_ball(WORKING_DENSITY, SHAPELESS_RADIUS * self.scale)
            });
        of_solids.set_mass(body.mass, true);

        let center = body.center_of_mass.map_or(of_solids.local_com, |center| self.point(center));
        let moments = match body.inertia {
            Some(given) => given.moments * self.scale * self.scale,
            None => {
                let moments = of_solids.principal_inertia();
                let least = (moments.max_element() * MIN_MOMENT_RATIO).max(self.min_inertia);
                moments.max(Vec3::splat(least))
            }
        };
        let axes = body.inertia.map_or(of_solids.principal_inertia_local_frame, |given| given.axes);
        MassProperties::with_principal_inertia_frame(center, body.mass, moments, axes)
    }
}

/// The least inertia for a body on a joint. A hand or a foot must turn with about that of a shin,
/// or its limits cannot bear the weight of the whole figure.
pub(crate) fn min_inertia(profile: &Profile, scale: f32) -> f32 {
    if profile.joints().is_empty() {
        return 0.0;
    }
    // Each dynamic body counts as a point mass.
    let dynamic = profile.bodies().iter().filter(|body| body.motion == Motion::Dynamic);
    let masses = || dynamic.clone().filter_map(|body| Some((body.mass, body.center()?)));
    let center = masses().map(|(mass, at)| at * mass).sum::<Vec3>() / profile.description().mass();
    let whole: f32 = masses().map(|(mass, at)| mass * at.distance_squared(center)).sum();
    MIN_SHARE_OF_INERTIA * whole * scale * scale
}

pub(crate) fn pose_of(state: &BodyState) -> Pose {
    Pose::from_parts(state.position, state.rotation)
}

/// Adds a body and its colliders to the world, where `state` has it.
pub(crate) fn insert(
    sets: &mut Sets<'_>,
    body: &RagdollBody,
    space: BodySpace,
    state: &BodyState,
    settings: &Settings,
) -> InsertedBody {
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
    for solid in solids {
        // The body has been given its whole mass, so its colliders add none.
        let collider = ColliderBuilder::new(solid.shape)
            .position(solid.pose)
            .density(0.0)
            .friction(body.friction)
            .restitution(body.restitution)
            .collision_groups(settings.collision_groups);
        sets.colliders.insert_with_parent(collider, handle, sets.bodies);
    }
    // Rapier would wait for the next step, and an impulse before that would find no mass.
    sets.bodies[handle].recompute_mass_properties_from_colliders(sets.colliders);
    InsertedBody { handle, center_of_mass: mass.local_com }
}
