//! A whole ragdoll in a world, and the calls that a program makes on it each frame.
//!
//! The public methods are generic over the world and the pose. Each only converts its arguments and
//! calls a plain private method, so that rapier's code is compiled here once and not in every caller.

use flexor::ragdoll::{BodyState, Motion, Profile};
use flexor::{Bone, Error, Pose, PoseRead, Quat, Refused, Transform, Vec3};
use rapier3d::prelude::{ImpulseJointHandle, PhysicsWorld, RigidBodyHandle, RigidBodyType};

use crate::body::{self, BodySpace, InsertedBody, pose_of};
use crate::contacts::SelfCollision;
use crate::joint::InsertedJoint;
use crate::{Sets, Settings};

/// What moves one of a [`Ragdoll`]'s dynamic bodies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Mode {
    /// Physics alone.
    #[default]
    Limp,
    /// Physics, with its joint's drive pulling toward the pose at this fraction of its strength.
    Powered(f32),
    /// The pose alone. It pushes other things, and nothing pushes it.
    Animated,
}

/// One character's bodies and joints in a rapier world.
///
/// Each frame: [`follow`](Self::follow) the animation unless all of it is limp, step the world,
/// [`update`](Self::update), and give [`bodies`](Self::bodies) to [`Profile::pose_from_bodies`].
/// Bodies and joints that the caller has removed are skipped.
#[derive(Clone, Debug)]
pub struct Ragdoll {
    profile: Profile,
    /// This, `modes` and `states` are in the order of the profile's bodies.
    bodies: Vec<InsertedBody>,
    modes: Vec<Mode>,
    states: Vec<BodyState>,
    /// In the order of the profile's joints.
    joints: Vec<InsertedJoint>,
    self_collision: SelfCollision,
    /// The last pose that it was given, brought within the limits.
    target: Pose,
    /// The bodies in that pose.
    target_states: Vec<BodyState>,
    /// A copy of the caller's pose, which becomes the target if it can be used.
    next_target: Pose,
}

impl Ragdoll {
    /// Adds a limp ragdoll to the world, with no velocity, at the size that the pose and placement
    /// give it.
    ///
    /// It starts with its joints within their limits, and bodies that overlap pass through each
    /// other until they have parted, so no pose makes it explode.
    ///
    /// # Errors
    /// The pose is too short or not finite, the size is not positive, or a setting is out of range.
    pub fn insert<'a>(
        world: impl Into<Sets<'a>>,
        profile: &Profile,
        pose: &(impl PoseRead + ?Sized),
        placement: Transform,
        settings: &Settings,
    ) -> Result<Self, Error> {
        settings.check()?;
        let mut copy = profile.skeleton().rest_pose();
        copy_pose(pose, &mut copy).map_err(|_| unusable_pose())?;
        Self::insert_into(&mut world.into(), profile, copy, placement, settings)
    }

    /// Takes its bodies, colliders and joints out of the world. With separate sets, remove each of
    /// [`body_handles`](Self::body_handles) instead.
    pub fn remove(self, world: &mut PhysicsWorld) {
        for handle in self.body_handles() {
            world.remove_body(handle);
        }
    }

    /// What it was made from.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Its bodies as of the last [`update`](Self::update), in the profile's order.
    pub fn bodies(&self) -> &[BodyState] {
        &self.states
    }

    /// Rapier's handles for its bodies, in the profile's order.
    pub fn body_handles(&self) -> impl ExactSizeIterator<Item = RigidBodyHandle> + '_ {
        self.bodies.iter().map(|body| body.handle)
    }

    /// Rapier's handles for the joints that hold its pivots, in the profile's order.
    pub fn joint_handles(&self) -> impl ExactSizeIterator<Item = ImpulseJointHandle> + '_ {
        self.joints.iter().map(|joint| joint.handle)
    }

    /// The body that moves a bone: the one to give an impulse when that bone is hit.
    pub fn body_handle(&self, bone: Bone) -> Option<RigidBodyHandle> {
        self.profile.body_moving(bone).map(|body| self.bodies[body].handle)
    }

    /// Sets the mode of every dynamic body. Each keeps its velocity.
    pub fn set_mode<'a>(&mut self, world: impl Into<Sets<'a>>, mode: Mode) {
        self.modes.fill(mode);
        self.apply_modes(&mut world.into());
    }

    /// Sets the mode of the body that moves a bone, and of all that hang from it.
    pub fn set_mode_from<'a>(&mut self, world: impl Into<Sets<'a>>, bone: Bone, mode: Mode) {
        let Some(top) = self.profile.body_moving(bone) else { return };
        for (body, slot) in self.modes.iter_mut().enumerate() {
            if self.profile.hangs_from(body, top) {
                *slot = mode;
            }
        }
        self.apply_modes(&mut world.into());
    }

    /// Gives the bodies the velocities in `bodies`, as [`Profile::bodies_from_pose`] finds them.
    /// Any that are not finite are skipped.
    pub fn set_velocities<'a>(&mut self, world: impl Into<Sets<'a>>, bodies: &[BodyState]) {
        self.write_velocities(&mut world.into(), bodies);
    }

    /// Before a step: sends animated bodies to this pose, and aims powered joints at it.
    ///
    /// # Errors
    /// The pose or the placement cannot be used. Nothing is done.
    pub fn follow<'a>(
        &mut self,
        world: impl Into<Sets<'a>>,
        pose: &(impl PoseRead + ?Sized),
        placement: Transform,
    ) -> Result<(), Refused> {
        copy_pose(pose, &mut self.next_target)?;
        self.follow_next_target(&mut world.into(), placement)
    }

    /// Puts every body in this pose, with no velocity. The ragdoll keeps its size.
    ///
    /// # Errors
    /// The pose or the placement cannot be used. Nothing is done.
    pub fn teleport<'a>(
        &mut self,
        world: impl Into<Sets<'a>>,
        pose: &(impl PoseRead + ?Sized),
        placement: Transform,
    ) -> Result<(), Refused> {
        copy_pose(pose, &mut self.next_target)?;
        self.teleport_to_next_target(&mut world.into(), placement)
    }

    /// After every step: reads the bodies, aligns the twist limits with each joint's new swing, and
    /// restores contact between bodies that began overlapped and have now parted.
    pub fn update<'a>(&mut self, world: impl Into<Sets<'a>>) {
        self.after_step(&mut world.into());
    }

    /// Whether rapier has put all of its dynamic bodies to sleep.
    pub fn is_asleep<'a>(&self, world: impl Into<Sets<'a>>) -> bool {
        self.is_asleep_in(&world.into())
    }

    fn insert_into(
        sets: &mut Sets<'_>,
        profile: &Profile,
        pose: Pose,
        placement: Transform,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let mut states = vec![BodyState::default(); profile.bodies().len()];
        let scale = profile.scale(&pose, placement);
        let is_posed = profile.bodies_from_pose(&pose, placement, 0.0, &mut states).is_ok();
        if !(is_posed && scale.is_normal() && scale > 0.0) {
            return Err(unusable_pose());
        }

        let min_inertia = body::min_inertia(profile, scale);
        let mut bodies = Vec::new();
        let mut rest = Vec::new();
        for ((body, origin), state) in profile.bodies().iter().zip(profile.origins()).zip(&states) {
            let space = BodySpace { origin, scale, min_inertia };
            bodies.push(body::insert(sets, body, space, state, settings));
            rest.push(BodyState::new(origin * scale, Quat::IDENTITY));
        }

        let mut joints = Vec::new();
        for (joint, [parent, child]) in profile.joints().iter().zip(profile.joint_bodies()) {
            let holding_torque = holding_moment(profile, &bodies, &rest, child) * settings.gravity;
            let friction_torque = holding_torque * settings.joint_friction;
            let handles = [bodies[parent].handle, bodies[child].handle];
            joints.push(InsertedJoint::insert(sets, joint, handles, scale, friction_torque));
        }

        let mut ragdoll = Self {
            profile: profile.clone(),
            self_collision: SelfCollision::new(
                sets,
                profile,
                &bodies,
                &rest,
                settings.self_collision,
            ),
            modes: vec![Mode::Limp; bodies.len()],
            target: profile.skeleton().rest_pose(),
            next_target: pose,
            target_states: states.clone(),
            bodies,
            joints,
            states,
        };
        // The pose and the placement were accepted above, before anything was added to the world.
        _ = ragdoll.teleport_to_next_target(sets, placement);
        Ok(ragdoll)
    }

    fn write_velocities(&mut self, sets: &mut Sets<'_>, states: &[BodyState]) {
        for (inserted, given) in self.bodies.iter().zip(states) {
            let Some(body) = sets.bodies.get_mut(inserted.handle) else { continue };
            // A state has the velocity of the body's origin, and rapier that of its centre of mass.
            let center_of_mass = given.position + given.rotation * inserted.center_of_mass;
            let linear = given.velocity_at(center_of_mass);
            if linear.is_finite() && given.angular_velocity.is_finite() {
                body.set_linvel(linear, true);
                body.set_angvel(given.angular_velocity, true);
            }
        }
        self.read_states(sets);
    }

    /// Brings `next_target` within the limits and makes it the target, unless it cannot be used.
    fn accept_next_target(&mut self, placement: Transform) -> Result<(), Refused> {
        self.profile.clamp(&mut self.next_target)?;
        self.profile.bodies_from_pose(
            &self.next_target,
            placement,
            0.0,
            &mut self.target_states,
        )?;
        std::mem::swap(&mut self.target, &mut self.next_target);
        Ok(())
    }

    fn follow_next_target(
        &mut self,
        sets: &mut Sets<'_>,
        placement: Transform,
    ) -> Result<(), Refused> {
        self.accept_next_target(placement)?;
        for (inserted, target) in self.bodies.iter().zip(&self.target_states) {
            if let Some(body) = sets.bodies.get_mut(inserted.handle)
                && body.is_kinematic()
            {
                body.set_next_kinematic_position(pose_of(target));
            }
        }
        self.fit_joints_to_target(sets, placement);
        Ok(())
    }

    fn teleport_to_next_target(
        &mut self,
        sets: &mut Sets<'_>,
        placement: Transform,
    ) -> Result<(), Refused> {
        self.accept_next_target(placement)?;
        for (inserted, target) in self.bodies.iter().zip(&self.target_states) {
            let Some(body) = sets.bodies.get_mut(inserted.handle) else { continue };
            body.set_position(pose_of(target), true);
            body.set_linvel(Vec3::ZERO, true);
            body.set_angvel(Vec3::ZERO, true);
        }
        self.states.copy_from_slice(&self.target_states);
        self.fit_joints_to_target(sets, placement);
        self.self_collision.suspend_overlapping(sets, &self.bodies, &self.states);
        Ok(())
    }

    fn after_step(&mut self, sets: &mut Sets<'_>) {
        self.read_states(sets);
        self.align_twist_limits(sets);
        self.self_collision.restore_parted(sets, &self.bodies, &self.states);
    }

    fn is_asleep_in(&self, sets: &Sets<'_>) -> bool {
        let mut bodies = self.body_handles().filter_map(|handle| sets.bodies.get(handle));
        bodies.all(|body| !body.is_dynamic() || body.is_sleeping())
    }

    /// A joint's frames depend on the bones between its bodies, so they change with the target.
    fn fit_joints_to_target(&self, sets: &mut Sets<'_>, placement: Transform) {
        let all_frames = self.profile.joint_frames(&self.target, placement);
        for (joint, frames) in self.joints.iter().zip(all_frames) {
            joint.set_frames(sets, frames);
        }
        self.align_twist_limits(sets);
        self.drive_joints(sets);
    }

    fn align_twist_limits(&self, sets: &mut Sets<'_>) {
        for (joint, bodies) in self.joints.iter().zip(self.profile.joint_bodies()) {
            joint.align_twist_limit(sets, bodies.map(|body| self.states[body].rotation));
        }
    }

    /// Each joint is driven as the mode of its child says.
    fn drive_joints(&self, sets: &mut Sets<'_>) {
        let targets = self.profile.joint_bodies().zip(self.profile.joint_targets(&self.target));
        for (joint, ([_, child], target)) in self.joints.iter().zip(targets) {
            let strength = match self.modes[child] {
                Mode::Powered(strength) if strength.is_finite() => strength,
                _ => 0.0,
            };
            joint.drive(sets, target, strength);
        }
    }

    fn apply_modes(&mut self, sets: &mut Sets<'_>) {
        self.read_states(sets);
        let mut any_released = false;
        for (index, inserted) in self.bodies.iter().enumerate() {
            let Some(body) = sets.bodies.get_mut(inserted.handle) else { continue };
            if self.profile.bodies()[index].motion == Motion::Dynamic {
                if self.modes[index] == Mode::Animated {
                    body.set_body_type(RigidBodyType::KinematicPositionBased, true);
                } else {
                    any_released |= body.is_kinematic();
                    body.set_body_type(RigidBodyType::Dynamic, true);
                }
            }
            // Rapier would wait for the next step, and an impulse before that would find no mass.
            body.recompute_mass_properties_from_colliders(sets.colliders);
        }
        // Animation may have left bodies inside one another.
        if any_released {
            self.self_collision.suspend_overlapping(sets, &self.bodies, &self.states);
        }
        self.drive_joints(sets);
    }

    fn read_states(&mut self, sets: &Sets<'_>) {
        for (inserted, state) in self.bodies.iter().zip(&mut self.states) {
            let Some(body) = sets.bodies.get(inserted.handle) else { continue };
            *state = BodyState::new(body.translation(), *body.rotation());
            state.angular_velocity = body.angvel();
            // From the velocity of the centre of mass to that of the origin.
            state.linear_velocity =
                body.linvel() - body.angvel().cross(state.rotation * inserted.center_of_mass);
        }
    }
}

fn copy_pose(from: &(impl PoseRead + ?Sized), to: &mut Pose) -> Result<(), Refused> {
    if from.bone_count() < to.len() {
        return Err(Refused::TooShort);
    }
    for bone in (0..to.len()).map(Bone::new) {
        to[bone] = from.local(bone);
    }
    Ok(())
}

fn unusable_pose() -> Error {
    Error::invalid(
        "the ragdoll's pose or placement",
        "lacks bones, is not finite, or has a scale that is not positive",
    )
}

/// The sum of mass times distance from the origin of `top`, over it and all that hang from it. Times
/// gravity, it is the torque that would hold them all out level.
fn holding_moment(
    profile: &Profile,
    bodies: &[InsertedBody],
    rest: &[BodyState],
    top: usize,
) -> f32 {
    let moment = |body: usize| {
        let center_of_mass = rest[body].position + bodies[body].center_of_mass;
        profile.bodies()[body].mass * center_of_mass.distance(rest[top].position)
    };
    (0..bodies.len()).filter(|&body| profile.hangs_from(body, top)).map(moment).sum()
}
