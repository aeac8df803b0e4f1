use flexor::ragdoll::{BodyState, Motion, Profile};
use flexor::{Bone, Error, Pose, PoseRead, Refused, Transform, Vec3};
use rapier3d::prelude::{ImpulseJointHandle, PhysicsWorld, RigidBodyHandle, RigidBodyType};

use crate::body::{self, BodySpace, Part, pose_of};
use crate::contacts::Contacts;
use crate::joint::Link;
use crate::{Sets, Settings};

/// What moves one of a [`Ragdoll`]'s dynamic bodies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Mode {
    /// Physics alone.
    #[default]
    Limp,
    /// Physics, with its joint's drive pulling toward the pose at this part of its strength.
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
    parts: Vec<Part>,
    links: Vec<Link>,
    modes: Vec<Mode>,
    contacts: Contacts,
    states: Vec<BodyState>,
    /// The last pose that it was given, brought within the limits, and the bodies in that pose.
    target: Pose,
    target_states: Vec<BodyState>,
    /// Room to check a pose before it becomes the target.
    offered: Pose,
}

impl Ragdoll {
    /// Adds a limp ragdoll to the world, still, at the size that the pose and placement give it.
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
        let mut states = vec![BodyState::default(); profile.bodies().len()];
        let size = profile.scale(pose, placement);
        if !(profile.bodies_from_pose(pose, placement, 0.0, &mut states).is_ok()
            && size.is_normal()
            && size > 0.0)
        {
            return Err(Error::invalid(
                "the ragdoll's pose or placement",
                "lacks bones, is not finite, or has a scale that is not positive",
            ));
        }
        let sets = &mut world.into();
        let rest: Vec<BodyState> = profile
            .origins()
            .map(|origin| BodyState::new(origin * size, flexor::Quat::IDENTITY))
            .collect();
        let least_inertia = body::least_inertia(profile, size);
        let bodies = profile.bodies().iter().zip(profile.origins()).zip(&states);
        let parts: Vec<Part> = bodies
            .map(|((body, origin), state)| {
                body::insert(sets, body, BodySpace { origin, size, least_inertia }, state, settings)
            })
            .collect();
        let link = |(joint, pair): (_, [usize; 2])| {
            let torque = holding_moment(profile, &parts, &rest, pair[1]) * settings.gravity;
            Link::insert(
                sets,
                joint,
                pair.map(|body| parts[body].handle),
                size,
                torque * settings.joint_friction,
            )
        };
        let links = profile.joints().iter().zip(profile.joint_bodies()).map(link).collect();
        let mut ragdoll = Self {
            profile: profile.clone(),
            contacts: Contacts::new(sets, profile, &parts, &rest, settings.self_collision),
            modes: vec![Mode::Limp; parts.len()],
            target: profile.skeleton().rest_pose(),
            offered: profile.skeleton().rest_pose(),
            target_states: states.clone(),
            parts,
            links,
            states,
        };
        // The pose and the placement were accepted above, before anything was added to the world.
        _ = ragdoll.place(sets, pose, placement);
        Ok(ragdoll)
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
        self.parts.iter().map(|part| part.handle)
    }

    /// Rapier's handles for the joints that hold its pivots, in the profile's order.
    pub fn joint_handles(&self) -> impl ExactSizeIterator<Item = ImpulseJointHandle> + '_ {
        self.links.iter().map(|link| link.handle)
    }

    /// The body that moves a bone: the one to give an impulse when that bone is hit.
    pub fn body_handle(&self, bone: Bone) -> Option<RigidBodyHandle> {
        self.profile.body_moving(bone).map(|body| self.parts[body].handle)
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
        let sets = &mut world.into();
        for (part, given) in self.parts.iter().zip(bodies) {
            let Some(body) = sets.bodies.get_mut(part.handle) else { continue };
            let linear = given.velocity_at(given.position + given.rotation * part.center);
            if linear.is_finite() && given.angular_velocity.is_finite() {
                body.set_linvel(linear, true);
                body.set_angvel(given.angular_velocity, true);
            }
        }
        self.read(sets);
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
        let sets = &mut world.into();
        self.aim(pose, placement)?;
        for (part, target) in self.parts.iter().zip(&self.target_states) {
            if let Some(body) = sets.bodies.get_mut(part.handle).filter(|body| body.is_kinematic())
            {
                body.set_next_kinematic_position(pose_of(target));
            }
        }
        self.fit_joints(sets, placement);
        Ok(())
    }

    /// Puts every body in this pose, still. The ragdoll keeps its size.
    ///
    /// # Errors
    /// The pose or the placement cannot be used. Nothing is done.
    pub fn teleport<'a>(
        &mut self,
        world: impl Into<Sets<'a>>,
        pose: &(impl PoseRead + ?Sized),
        placement: Transform,
    ) -> Result<(), Refused> {
        self.place(&mut world.into(), pose, placement)
    }

    /// After every step: reads the bodies, keeps the twist limits true to them, and makes any that
    /// began overlapped solid once they part.
    pub fn update<'a>(&mut self, world: impl Into<Sets<'a>>) {
        let sets = &mut world.into();
        self.read(sets);
        self.aim_twists(sets);
        self.contacts.restore_parted(sets, &self.parts, &self.states);
    }

    /// Whether rapier has put all of its dynamic bodies to sleep.
    pub fn is_asleep<'a>(&self, world: impl Into<Sets<'a>>) -> bool {
        let sets = world.into();
        let mut bodies = self.body_handles().filter_map(|handle| sets.bodies.get(handle));
        bodies.all(|body| !body.is_dynamic() || body.is_sleeping())
    }

    fn aim(
        &mut self,
        pose: &(impl PoseRead + ?Sized),
        placement: Transform,
    ) -> Result<(), Refused> {
        if pose.bone_count() < self.offered.len() {
            return Err(Refused::TooShort);
        }
        self.profile.skeleton().bones().for_each(|bone| self.offered[bone] = pose.local(bone));
        self.profile.clamp(&mut self.offered)?;
        self.profile.bodies_from_pose(&self.offered, placement, 0.0, &mut self.target_states)?;
        std::mem::swap(&mut self.target, &mut self.offered);
        Ok(())
    }

    fn place(
        &mut self,
        sets: &mut Sets<'_>,
        pose: &(impl PoseRead + ?Sized),
        placement: Transform,
    ) -> Result<(), Refused> {
        self.aim(pose, placement)?;
        for (part, target) in self.parts.iter().zip(&self.target_states) {
            let Some(body) = sets.bodies.get_mut(part.handle) else { continue };
            body.set_position(pose_of(target), true);
            body.set_linvel(Vec3::ZERO, true);
            body.set_angvel(Vec3::ZERO, true);
        }
        self.states.copy_from_slice(&self.target_states);
        self.fit_joints(sets, placement);
        self.contacts.excuse_overlaps(sets, &self.parts, &self.states);
        Ok(())
    }

    fn fit_joints(&self, sets: &mut Sets<'_>, placement: Transform) {
        for (link, frames) in
            self.links.iter().zip(self.profile.joint_frames(&self.target, placement))
        {
            link.set_frames(sets, frames);
        }
        self.aim_twists(sets);
        self.drive_joints(sets);
    }

    fn aim_twists(&self, sets: &mut Sets<'_>) {
        for (link, pair) in self.links.iter().zip(self.profile.joint_bodies()) {
            link.aim_twist(sets, pair.map(|body| self.states[body].rotation));
        }
    }

    fn drive_joints(&self, sets: &mut Sets<'_>) {
        let joints = self.profile.joint_bodies().zip(self.profile.joint_targets(&self.target));
        for (link, ([_, child], target)) in self.links.iter().zip(joints) {
            let strength = match self.modes[child] {
                Mode::Powered(strength) if strength.is_finite() => strength,
                _ => 0.0,
            };
            link.drive(sets, target, strength);
        }
    }

    fn apply_modes(&mut self, sets: &mut Sets<'_>) {
        self.read(sets);
        let mut released = false;
        for ((part, mode), described) in
            self.parts.iter().zip(&self.modes).zip(self.profile.bodies())
        {
            let Some(body) = sets.bodies.get_mut(part.handle) else { continue };
            if described.motion == Motion::Dynamic {
                let animated = *mode == Mode::Animated;
                released |= !animated && body.is_kinematic();
                let kind = if animated {
                    RigidBodyType::KinematicPositionBased
                } else {
                    RigidBodyType::Dynamic
                };
                body.set_body_type(kind, true);
            }
            // As in `insert`, an impulse may come before the next step.
            body.recompute_mass_properties_from_colliders(sets.colliders);
        }
        if released {
            self.contacts.excuse_overlaps(sets, &self.parts, &self.states);
        }
        self.drive_joints(sets);
    }

    fn read(&mut self, sets: &Sets<'_>) {
        for (part, state) in self.parts.iter().zip(&mut self.states) {
            let Some(body) = sets.bodies.get(part.handle) else { continue };
            *state = BodyState::new(body.translation(), *body.rotation());
            state.angular_velocity = body.angvel();
            state.linear_velocity =
                body.linvel() - body.angvel().cross(state.rotation * part.center);
        }
    }
}

/// The sum of mass times distance from a body's origin, over it and all that hang from it.
fn holding_moment(profile: &Profile, parts: &[Part], rest: &[BodyState], top: usize) -> f32 {
    let moment = |body: usize| {
        let lever = (rest[body].position + parts[body].center).distance(rest[top].position);
        profile.bodies()[body].mass * lever
    };
    (0..parts.len()).filter(|&body| profile.hangs_from(body, top)).map(moment).sum()
}
