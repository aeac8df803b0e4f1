//! A ragdoll over a floor, and the worst that has happened to it.

use flexor::ragdoll::{BodyState, Profile};
use flexor::{ModelPose, Pose, Transform, Vec3};
use flexor_rapier::rapier3d::prelude::{ColliderBuilder, PhysicsWorld};
use flexor_rapier::{Ragdoll, Settings};
use flexor_rig::{Character, find_rig, fit_ragdoll};

pub(crate) const STEP: f32 = 1.0 / 60.0;

pub(crate) fn profile_of(character: &Character) -> Option<Profile> {
    let ragdoll = fit_ragdoll(character, &find_rig(character).description).ok()?;
    Some(Profile::new(&character.skeleton, ragdoll).unwrap())
}

pub(crate) struct Scene {
    pub(crate) world: PhysicsWorld,
    pub(crate) ragdoll: Ragdoll,
    pub(crate) pose: Pose,
    pub(crate) placement: Transform,
    /// The furthest that physics has taken a joint past its limits, in degrees, and which.
    pub(crate) excess: (f32, String),
    /// The furthest that a body has been from its bone, in metres.
    pub(crate) gap: f32,
    pub(crate) top_speed: f32,
    pub(crate) film: Vec<ModelPose>,
}

impl Scene {
    /// The floor is at height 0.
    pub(crate) fn new(profile: &Profile, mut pose: Pose, placement: Transform) -> Self {
        let mut world = PhysicsWorld::new();
        flexor_rapier::tune(&mut world.integration_parameters);
        world.insert_collider(
            ColliderBuilder::cuboid(50.0, 1.0, 50.0).translation(Vec3::NEG_Y).friction(0.8),
            None,
        );
        let ragdoll =
            Ragdoll::insert(&mut world, profile, &pose, placement, &Settings::default()).unwrap();
        profile.clamp(&mut pose).unwrap();
        Self {
            world,
            ragdoll,
            pose,
            placement,
            excess: (0.0, String::new()),
            gap: 0.0,
            top_speed: 0.0,
            film: Vec::new(),
        }
    }

    pub(crate) fn step(&mut self) {
        self.world.step();
        self.ragdoll.update(&mut self.world);
        let profile = self.ragdoll.profile();
        let bodies = self.ragdoll.bodies();
        profile.pose_from_bodies(bodies, self.placement, &mut self.pose).unwrap();
        for (joint, excess) in profile.joints().iter().zip(profile.joint_excess(&self.pose)) {
            if excess.to_degrees() > self.excess.0 {
                self.excess =
                    (excess.to_degrees(), profile.skeleton().name(joint.child).to_owned());
            }
        }
        let mut posed = vec![BodyState::default(); bodies.len()];
        profile.bodies_from_pose(&self.pose, self.placement, 0.0, &mut posed).unwrap();
        let gaps =
            bodies.iter().zip(posed).map(|(body, posed)| body.position.distance(posed.position));
        self.gap = gaps.fold(self.gap, f32::max);
        self.top_speed = self.top_speed.max(self.speed());
        self.film.push(self.model());
    }

    /// Steps until rapier puts it to sleep, and gives the seconds that took, or `most` if it does not.
    pub(crate) fn settle(&mut self, most: f32) -> f32 {
        let mut seconds = 0.0;
        while seconds < most && !self.ragdoll.is_asleep(&mut self.world) {
            self.step();
            seconds += STEP;
        }
        seconds
    }

    pub(crate) fn speed(&self) -> f32 {
        self.ragdoll.bodies().iter().map(|body| body.linear_velocity.length()).fold(0.0, f32::max)
    }

    pub(crate) fn model(&self) -> ModelPose {
        ModelPose::new(self.ragdoll.profile().skeleton(), &self.pose)
    }

    /// The velocity of the whole body's centre of mass.
    pub(crate) fn velocity(&self) -> Vec3 {
        let bodies = self.ragdoll.body_handles().map(|handle| &self.world.bodies[handle]);
        bodies.map(|body| body.linvel() * body.mass()).sum::<Vec3>()
            / self.ragdoll.profile().description().mass()
    }
}
