//! What a game engine would supply: the ground, the physics, and something to look at. In place of
//! drawing each frame, it records them.

use flexor::actor::{Actor, Control};
use flexor::ik::{Hit, Probe};
use flexor::{Pose, Transform, Vec3};
use flexor_rapier::rapier3d::prelude::{ColliderBuilder, PhysicsWorld, QueryFilter, Ray};
use flexor_rapier::{Ragdoll, Settings};

pub(crate) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The seconds from one frame to the next.
pub(crate) const FRAME: f32 = 1.0 / 60.0;
const PHYSICS_STEPS: usize = 2;

const STAIRS: usize = 5;
const RISE: f32 = 0.12;
const TREAD: f32 = 0.4;
const FOOT_OF_STAIRS: f32 = 2.0;
const HALF_WIDTH: f32 = 4.0;
const END: f32 = 30.0;

pub(crate) struct Level {
    world: PhysicsWorld,
    ragdoll: Option<Ragdoll>,
    pub(crate) frames: Vec<RecordedFrame>,
}

pub(crate) struct RecordedFrame {
    pub(crate) placement: Transform,
    pub(crate) pose: Pose,
    pub(crate) ball: Vec3,
}

/// The lowest and the highest corner of each block: the floor, and then the stairs. The top stair
/// goes on to the end.
pub(crate) fn blocks() -> impl Iterator<Item = [Vec3; 2]> {
    let floor = [Vec3::new(-HALF_WIDTH, -1.0, -3.0), Vec3::new(HALF_WIDTH, 0.0, END)];
    let stair = |index: usize| {
        let near = Vec3::new(-HALF_WIDTH, 0.0, FOOT_OF_STAIRS + index as f32 * TREAD);
        [near, Vec3::new(HALF_WIDTH, (index + 1) as f32 * RISE, END)]
    };
    [floor].into_iter().chain((0..STAIRS).map(stair))
}

impl Level {
    pub(crate) fn new() -> Self {
        let mut world = PhysicsWorld::new();
        flexor_rapier::tune(&mut world.integration_parameters);
        world.integration_parameters.dt = FRAME / PHYSICS_STEPS as f32;
        for [low, high] in blocks() {
            let half = 0.5 * (high - low);
            let block = ColliderBuilder::cuboid(half.x, half.y, half.z).translation(low + half);
            world.insert_collider(block, None);
        }
        // A step puts the blocks where rays can find them.
        world.step();
        Self { world, ragdoll: None, frames: Vec::new() }
    }

    pub(crate) fn cast_ray(&self, probe: Probe) -> Option<Hit> {
        let ray = Ray::new(probe.origin, probe.direction);
        let filter = QueryFilter::only_fixed();
        let (_, hit) = self.world.cast_ray_and_get_normal(&ray, probe.length, true, filter)?;
        Some(Hit::new(ray.point_at(hit.time_of_impact), hit.normal))
    }

    /// A ball that sways from side to side, ahead of the hero.
    pub(crate) fn ball_near(&self, hero: &Actor) -> Vec3 {
        let (sin, cos) = (self.frames.len() as f32 * FRAME * 1.3).sin_cos();
        hero.placement().translation + Vec3::new(1.8 * sin, 1.7 + 0.3 * cos, 3.0)
    }

    /// Puts the hero's ragdoll in the world, moving as the hero was, and strikes it.
    pub(crate) fn knock_down(&mut self, hero: &mut Actor, blow: Vec3) -> Result<()> {
        let mut bodies = hero.fall()?.to_vec();
        hero.set_speed(0.0)?;
        let profile = hero.pack().ragdoll().ok_or("the pack has no ragdoll")?;
        let settings = Settings::default();
        let mut ragdoll =
            Ragdoll::insert(&mut self.world, profile, hero.pose(), hero.placement(), &settings)?;
        for body in &mut bodies {
            body.linear_velocity += blow * (body.position - hero.placement().translation).y;
        }
        ragdoll.set_velocities(&mut self.world, &bodies);
        self.ragdoll = Some(ragdoll);
        self.step_physics(hero)
    }

    /// Moves the ragdoll on by a frame, for as long as the hero is down.
    pub(crate) fn step_physics(&mut self, hero: &mut Actor) -> Result<()> {
        if let Some(ragdoll) = self.ragdoll.take_if(|_| hero.control() != Control::Fallen) {
            ragdoll.remove(&mut self.world);
        }
        if let Some(ragdoll) = &mut self.ragdoll {
            for _ in 0..PHYSICS_STEPS {
                self.world.step();
                ragdoll.update(&mut self.world);
            }
            hero.set_bodies(ragdoll.bodies())?;
        }
        Ok(())
    }

    pub(crate) fn record(&mut self, hero: &Actor) {
        let ball = self.ball_near(hero);
        self.frames.push(RecordedFrame {
            placement: hero.placement(),
            pose: hero.pose().clone(),
            ball,
        });
    }
}
