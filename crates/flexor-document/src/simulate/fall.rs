//! A limp fall onto a floor, simulated by rapier.
//!
//! Poses are local, and the floor's height is in model space. Physics runs in a world of its own, in
//! which the character is life-sized and stands over the origin on a floor at height 0.

use flexor::ragdoll::{BodyState, Motion, Posture, Profile};
use flexor::{ModelPose, Pose, Quat, Transform, Vec3};
use flexor_rapier::rapier3d::prelude::{ColliderBuilder, PhysicsWorld};
use flexor_rapier::{Ragdoll, Settings};
use flexor_rig::Character;

use super::{BakedFrames, ease, ragdoll_of};
use crate::Error;
use crate::rigging::RiggedCharacter;

/// The length of a physics step. It is the same at any frame rate.
const STEP_SECONDS: f32 = 1.0 / 60.0;
/// In metres a second squared.
const GRAVITY: f32 = 9.81;

/// Half of the floor's size, in metres.
const FLOOR_HALF_SIZE: Vec3 = Vec3::new(100.0, 10.0, 100.0);
const FLOOR_FRICTION: f32 = 0.8;

/// Physics starts within the joints' limits. A pose that was beyond them gets there in this long.
const EASE_SECONDS: f32 = 0.2;

/// A figure that stands quite still would sink straight down and stay propped on its folded legs.
/// So if no body is as fast as this, in metres a second, gravity tilts sideways for `TILT_SECONDS`.
const STANDING_SPEED: f32 = 0.2;
const TILT_SECONDS: f32 = 0.5;
/// The sideways pull, as a fraction of gravity. Four legs take more to topple.
const UPRIGHT_TILT: f32 = 0.08;
const ALL_FOURS_TILT: f32 = 0.3;

/// A cut in the clip, as from an inserted T-pose, is no motion to carry on. It shows as a body that
/// is faster than this, in metres a second, and `CUT_RATIO` times as fast as any body is
/// `CUT_SECONDS` before or after.
const CUT_SPEED: f32 = 20.0;
const CUT_RATIO: f32 = 3.0;
const CUT_SECONDS: f32 = 0.1;

/// Replaces the frames after `start` seconds with a fall, and gives the height of its floor.
pub(crate) fn fall(
    rigged: &RiggedCharacter,
    frames: &mut BakedFrames,
    resampled: Option<&mut BakedFrames>,
    start: f32,
    warnings: &mut Vec<String>,
) -> Result<f32, Error> {
    let profile = ragdoll_of(rigged)?;
    let floor = lowest_point(rigged.character(), &profile);
    let end = frames.seconds();
    if start >= end {
        warnings.push(format!(
            "the ragdoll starts at {start} s, but the clip ends at {end} s: make the bake longer"
        ));
        return Ok(floor);
    }
    let mut simulation = FallSimulation::new(&profile, frames, start, floor).map_err(Error::new)?;
    let first = frames.times.partition_point(|&time| time <= start);
    let samples = resampled.into_iter().flat_map(BakedFrames::iter_mut);
    let mut samples = samples.filter(|(time, _)| *time > start).peekable();
    let mut fallen = Vec::new();
    for &frame_time in &frames.times[first..] {
        while let Some((time, pose)) = samples.next_if(|(time, _)| *time <= frame_time) {
            *pose = simulation.advance_to(frames, time);
        }
        fallen.push(simulation.advance_to(frames, frame_time));
    }
    for (time, pose) in samples {
        *pose = simulation.advance_to(frames, time);
    }
    frames.poses.splice(first.., fallen);

    let scale = simulation.placement.scale.x;
    if scale != 1.0 {
        warnings.push(format!(
            "the character is not the size of life in metres, so it falls as if scaled by {scale:.3}"
        ));
    }
    Ok(floor)
}

/// The height of the rest pose's lowest vertex, or with no mesh that of the ragdoll's lowest point.
fn lowest_point(character: &Character, profile: &Profile) -> f32 {
    let rest = ModelPose::rest(&character.skeleton);
    // Beside a skinned figure, a rigid mesh is a prop or scenery.
    let meshes =
        character.meshes.iter().filter(|mesh| mesh.skin.is_some() || character.skins.is_empty());
    let vertices = meshes.flat_map(|mesh| character.posed_positions(mesh, &rest));
    let lowest_vertex = vertices.map(|vertex| vertex.y).reduce(f32::min);
    let shapes = profile.bodies().iter().flat_map(|body| &body.shapes);
    let lowest_shape = || shapes.map(|shape| -shape.reach(Vec3::NEG_Y)).reduce(f32::min);
    lowest_vertex.or_else(lowest_shape).unwrap_or(0.0)
}

struct FallSimulation {
    world: PhysicsWorld,
    ragdoll: Ragdoll,
    /// From model space to the physics world.
    placement: Transform,
    /// What is added to gravity at first, as a fraction of it.
    tilt: Vec3,
    /// The time in the clip at which physics takes over, in seconds.
    start: f32,
    steps_taken: u32,
    /// The clip's pose at `start`.
    start_pose: Pose,
    /// By bone: the rotation from the start pose within its limits to the start pose itself, in the
    /// parent's space.
    beyond_limits: Vec<Quat>,
    /// The poses after the last two steps.
    previous_pose: Pose,
    latest_pose: Pose,
}

impl FallSimulation {
    fn new(
        profile: &Profile,
        frames: &BakedFrames,
        start: f32,
        floor: f32,
    ) -> Result<Self, flexor::Error> {
        let start_pose = frames.pose_at(start);
        let placement = placement_over_origin(profile, &start_pose, floor);
        let mut world = world_with_floor();
        let mut ragdoll =
            Ragdoll::insert(&mut world, profile, &start_pose, placement, &Settings::default())?;
        let bodies = start_velocities(profile, frames, placement, start);
        ragdoll.set_velocities(&mut world, &bodies);

        let mut within_limits = start_pose.clone();
        // This cannot fail, since `Ragdoll::insert` has accepted the pose.
        _ = profile.clamp(&mut within_limits);
        Ok(Self {
            world,
            ragdoll,
            placement,
            tilt: gravity_tilt(profile, &bodies),
            start,
            steps_taken: 0,
            beyond_limits: rotations_between(&within_limits, &start_pose),
            start_pose,
            previous_pose: within_limits.clone(),
            latest_pose: within_limits,
        })
    }

    /// Steps up to `time` seconds of the clip, and gives the pose then. Times must not go back.
    fn advance_to(&mut self, frames: &BakedFrames, time: f32) -> Pose {
        let steps = (time - self.start) / STEP_SECONDS;
        while (self.steps_taken as f32) < steps {
            if !self.step(frames) {
                return self.latest_pose.clone();
            }
        }
        let mut pose = self.previous_pose.clone();
        flexor::blend(&mut pose, &self.latest_pose, steps + 1.0 - self.steps_taken as f32);
        self.ease_from_start_pose(&mut pose, time);
        pose
    }

    /// Puts back what physics dropped from the start pose, its scales and whatever was beyond the
    /// limits, by a weight that fades from 1 to 0.
    fn ease_from_start_pose(&self, pose: &mut Pose, time: f32) {
        let weight = 1.0 - ease((time - self.start) / EASE_SECONDS);
        let starts = self.start_pose.iter().zip(&self.beyond_limits);
        for (local, (start, &beyond)) in pose.iter_mut().zip(starts) {
            local.scale += (start.scale - local.scale) * weight;
            if weight > 0.0 && beyond != Quat::IDENTITY {
                let remaining = Quat::IDENTITY.slerp(beyond, weight);
                local.rotation = (remaining * local.rotation).normalize();
            }
        }
    }

    /// Takes one step. Gives false, and takes none, once nothing can move again.
    fn step(&mut self, frames: &BakedFrames) -> bool {
        let profile = self.ragdoll.profile().clone();
        let follows_clip = profile.bodies().iter().any(|body| body.motion == Motion::Kinematic);
        if !follows_clip && self.ragdoll.is_asleep(&mut self.world) {
            return false;
        }
        self.steps_taken += 1;
        let elapsed = self.steps_taken as f32 * STEP_SECONDS;
        let mut pose = self.latest_pose.clone();
        if follows_clip {
            pose = frames.pose_at(self.start + elapsed);
            // A pose that cannot be used leaves the bodies on their way to the last one.
            _ = self.ragdoll.follow(&mut self.world, &pose, self.placement);
        }
        let tilt = if elapsed < TILT_SECONDS { self.tilt } else { Vec3::ZERO };
        self.world.gravity = (Vec3::NEG_Y + tilt) * GRAVITY;
        self.world.step();
        self.ragdoll.update(&mut self.world);

        self.previous_pose = self.latest_pose.clone();
        if profile.pose_from_bodies(self.ragdoll.bodies(), self.placement, &mut pose).is_ok() {
            self.latest_pose = pose;
        }
        true
    }
}

/// Scales the character to life size, and moves the point of the floor under its first body to the
/// origin.
fn placement_over_origin(profile: &Profile, pose: &Pose, floor: f32) -> Transform {
    let model = ModelPose::new(profile.skeleton(), pose);
    let first_body = profile.bodies().first().map_or(Vec3::ZERO, |body| model.position(body.bone));
    let scale = profile.description().life_scale();
    Transform::at(-first_body.with_y(floor) * scale).with_scale([scale; 3])
}

fn world_with_floor() -> PhysicsWorld {
    let mut world = PhysicsWorld::new();
    world.integration_parameters.dt = STEP_SECONDS;
    flexor_rapier::tune(&mut world.integration_parameters);
    let slab = ColliderBuilder::cuboid(FLOOR_HALF_SIZE.x, FLOOR_HALF_SIZE.y, FLOOR_HALF_SIZE.z)
        .translation(Vec3::NEG_Y * FLOOR_HALF_SIZE.y)
        .friction(FLOOR_FRICTION);
    world.insert_collider(slab, None);
    world
}

/// The bodies with the velocities that the clip gives them over the step before `start`. If the clip
/// has a cut there, they take the motion that follows it.
fn start_velocities(
    profile: &Profile,
    frames: &BakedFrames,
    placement: Transform,
    start: f32,
) -> Vec<BodyState> {
    // At the clip's very start there is no step before, so the first one stands in for it.
    let time = (start - STEP_SECONDS).max(0.0);
    let now = bodies_in_motion(profile, frames, placement, time);
    let before = bodies_in_motion(profile, frames, placement, time - CUT_SECONDS);
    let after = bodies_in_motion(profile, frames, placement, time + CUT_SECONDS);
    let speed_nearby = top_speed(&before).max(top_speed(&after));
    let is_cut = top_speed(&now) > CUT_SPEED.max(CUT_RATIO * speed_nearby);
    if is_cut { after } else { now }
}

/// The bodies one step after `time`, with their velocities over that step.
fn bodies_in_motion(
    profile: &Profile,
    frames: &BakedFrames,
    placement: Transform,
    time: f32,
) -> Vec<BodyState> {
    let still = vec![BodyState::default(); profile.bodies().len()];
    let mut bodies = still.clone();
    for time in [time, time + STEP_SECONDS] {
        let pose = frames.pose_at(time);
        if profile.bodies_from_pose(&pose, placement, STEP_SECONDS, &mut bodies).is_err() {
            return still;
        }
    }
    bodies
}

fn top_speed(bodies: &[BodyState]) -> f32 {
    bodies.iter().map(|body| body.linear_velocity.length()).fold(0.0, f32::max)
}

/// The level pull that topples a figure which stands still and wholly limp, as a fraction of gravity.
fn gravity_tilt(profile: &Profile, bodies: &[BodyState]) -> Vec3 {
    let is_standing = bodies.iter().all(|body| body.linear_velocity.length() < STANDING_SPEED);
    let is_limp = profile.bodies().iter().all(|body| body.motion == Motion::Dynamic);
    if !is_standing || !is_limp {
        return Vec3::ZERO;
    }
    let description = profile.description();
    let hips_rotation = bodies.first().map_or(Quat::IDENTITY, |hips| hips.rotation);
    let sideways = hips_rotation * description.up.cross(description.forward);
    let tilt = if description.posture == Posture::AllFours { ALL_FOURS_TILT } else { UPRIGHT_TILT };
    sideways.with_y(0.0) * tilt
}

/// By bone: the rotation that takes `from` to `to`, in the parent's space. It is exactly the identity
/// where they agree.
fn rotations_between(from: &Pose, to: &Pose) -> Vec<Quat> {
    let between = |(from, to): (&Transform, &Transform)| {
        if from.rotation == to.rotation {
            Quat::IDENTITY
        } else {
            to.rotation * from.rotation.inverse()
        }
    };
    from.iter().zip(to.iter()).map(between).collect()
}
