use flexor::ragdoll::{BodyState, Motion, Posture, Profile};
use flexor::{Error, ModelPose, Pose, Quat, Transform, Vec3};
use flexor_rapier::rapier3d::prelude::{ColliderBuilder, PhysicsWorld};
use flexor_rapier::{Ragdoll, Settings};

use super::{Frames, ease};

/// Physics steps at this rate whatever the frames', so sampling more densely gives the same fall.
const STEP: f32 = 1.0 / 60.0;

/// Physics starts within the joints' limits. A pose that was beyond them gets there in this long.
const EASE_SECONDS: f32 = 0.2;

/// A figure that stands quite still would sink straight down and stay propped on its folded legs.
/// So below this speed, in metres a second, gravity leans to its side for the first moments.
const STANDING_SPEED: f32 = 0.2;
const LEAN_SECONDS: f32 = 0.5;
const GRAVITY: f32 = 9.81;

/// A jump in the clip, as from an inserted T-pose, is no motion to carry on. It shows as a body that is
/// faster than this, in metres a second, and much faster than any is this long before or after.
const CUT_SPEED: f32 = 20.0;
const CUT_SECONDS: f32 = 0.1;

/// Half of the floor's size, in metres.
const FLOOR: Vec3 = Vec3::new(100.0, 10.0, 100.0);

/// Replaces the frames after `from` seconds with a limp fall onto a floor at this height, and gives
/// any warnings.
pub(super) fn simulate(
    profile: &Profile,
    frames: &mut Frames,
    from: f32,
    floor: f32,
) -> Result<Vec<String>, Error> {
    let end = frames.seconds();
    if from >= end {
        return Ok(vec![format!(
            "the ragdoll starts at {from} s, but the clip ends at {end} s: make the bake longer"
        )]);
    }
    let mut fall = Fall::new(profile, frames, from, floor)?;
    let first = frames.times.partition_point(|&time| time <= from);
    let fallen: Vec<Pose> =
        frames.times[first..].iter().map(|&time| fall.pose_at(frames, time)).collect();
    frames.poses.splice(first.., fallen);
    let (mut warnings, scale) = (Vec::new(), fall.placement.scale.x);
    if scale != 1.0 {
        warnings.push(format!("the character is not the size of life in metres, so it falls as if scaled by {scale:.3}"));
    }
    Ok(warnings)
}

/// The bodies one step after `time`, with their velocities over that step.
fn bodies_in_motion(
    profile: &Profile,
    frames: &Frames,
    placement: Transform,
    time: f32,
) -> Vec<BodyState> {
    let still = vec![BodyState::default(); profile.bodies().len()];
    let mut bodies = still.clone();
    let place =
        |time| profile.bodies_from_pose(&frames.at(time), placement, STEP, &mut bodies).is_ok();
    if [time, time + STEP].into_iter().all(place) { bodies } else { still }
}

fn fastest(bodies: &[BodyState]) -> f32 {
    bodies.iter().map(|body| body.linear_velocity.length()).fold(0.0, f32::max)
}

struct Fall {
    world: PhysicsWorld,
    ragdoll: Ragdoll,
    /// Takes the character to the size of life, over the middle of a floor at height 0.
    placement: Transform,
    /// What is added to gravity at first, as a part of it.
    lean: Vec3,
    from: f32,
    steps: u32,
    handed_over: Pose,
    /// The poses at the last two steps.
    stepped: [Pose; 2],
    /// By bone: the turn that takes physics' first pose back to the one handed over.
    excess: Vec<Quat>,
}

impl Fall {
    fn new(profile: &Profile, frames: &Frames, from: f32, floor: f32) -> Result<Self, Error> {
        let (pose, scale) = (frames.at(from), profile.description().life_scale());
        let model = ModelPose::new(profile.skeleton(), &pose);
        let under = profile
            .bodies()
            .first()
            .map_or(Vec3::ZERO, |body| model.position(body.bone))
            .with_y(floor);
        let placement = Transform::at(-under * scale).with_scale([scale; 3]);
        let mut world = PhysicsWorld::new();
        world.integration_parameters.dt = STEP;
        flexor_rapier::tune(&mut world.integration_parameters);
        let slab =
            ColliderBuilder::cuboid(FLOOR.x, FLOOR.y, FLOOR.z).translation(Vec3::NEG_Y * FLOOR.y);
        world.insert_collider(slab.friction(0.8), None);
        let mut ragdoll =
            Ragdoll::insert(&mut world, profile, &pose, placement, &Settings::default())?;

        // At the very start there is no past, so the motion that follows stands in for it.
        let earlier = (from - STEP).max(0.0);
        let moving = |time| bodies_in_motion(profile, frames, placement, time);
        let mut bodies = moving(earlier);
        let around =
            fastest(&moving(earlier - CUT_SECONDS)).max(fastest(&moving(earlier + CUT_SECONDS)));
        if fastest(&bodies) > CUT_SPEED.max(3.0 * around) {
            bodies = moving(earlier + CUT_SECONDS);
        }
        ragdoll.set_velocities(&mut world, &bodies);
        let standing = bodies.iter().all(|body| body.linear_velocity.length() < STANDING_SPEED);
        let lean = if standing && profile.bodies().iter().all(|body| body.motion == Motion::Dynamic)
        {
            let description = profile.description();
            let side = bodies.first().map_or(Quat::IDENTITY, |hips| hips.rotation)
                * description.up.cross(description.forward);
            side.with_y(0.0) * if description.posture == Posture::AllFours { 0.3 } else { 0.08 }
        } else {
            Vec3::ZERO
        };
        let mut allowed = pose.clone();
        // `Ragdoll::insert` has accepted this pose.
        _ = profile.clamp(&mut allowed);
        let excess = pose.iter().zip(allowed.iter()).map(|(given, allowed)| {
            if given.rotation == allowed.rotation {
                Quat::IDENTITY
            } else {
                given.rotation * allowed.rotation.inverse()
            }
        });
        let (excess, stepped) = (excess.collect(), [allowed.clone(), allowed]);
        Ok(Self {
            world,
            ragdoll,
            placement,
            lean,
            from,
            steps: 0,
            handed_over: pose,
            stepped,
            excess,
        })
    }

    /// Times must not go back.
    fn pose_at(&mut self, frames: &Frames, time: f32) -> Pose {
        let steps = (time - self.from) / STEP;
        while (self.steps as f32) < steps {
            if !self.step(frames) {
                return self.stepped[1].clone();
            }
        }
        let mut pose = self.stepped[0].clone();
        flexor::blend(&mut pose, &self.stepped[1], steps + 1.0 - self.steps as f32);
        let left = 1.0 - ease((time - self.from) / EASE_SECONDS);
        let handed_over = self.handed_over.iter().zip(&self.excess);
        for (local, (given, &excess)) in pose.iter_mut().zip(handed_over) {
            local.scale += (given.scale - local.scale) * left;
            if left > 0.0 && excess != Quat::IDENTITY {
                local.rotation = (Quat::IDENTITY.slerp(excess, left) * local.rotation).normalize();
            }
        }
        pose
    }

    /// Gives false, and takes no step, once nothing can move again.
    fn step(&mut self, frames: &Frames) -> bool {
        let profile = self.ragdoll.profile().clone();
        let carried = profile.bodies().iter().any(|body| body.motion == Motion::Kinematic);
        if !carried && self.ragdoll.is_asleep(&mut self.world) {
            return false;
        }
        self.steps += 1;
        let mut pose = self.stepped[1].clone();
        if carried {
            pose = frames.at(self.from + self.steps as f32 * STEP);
            // A pose that cannot be used leaves the bodies on their way to the last one.
            _ = self.ragdoll.follow(&mut self.world, &pose, self.placement);
        }
        let lean = if self.steps as f32 * STEP < LEAN_SECONDS { self.lean } else { Vec3::ZERO };
        self.world.gravity = (Vec3::NEG_Y + lean) * GRAVITY;
        self.world.step();
        self.ragdoll.update(&mut self.world);
        self.stepped[0] = self.stepped[1].clone();
        if profile.pose_from_bodies(self.ragdoll.bodies(), self.placement, &mut pose).is_ok() {
            self.stepped[1] = pose;
        }
        true
    }
}
