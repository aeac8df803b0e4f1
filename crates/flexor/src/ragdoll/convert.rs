use glam::{Affine3A, Quat, Vec3};

use super::profile::Link;
use super::{Motion, Profile};
use crate::model::rotation_of;
use crate::transform::unit_rotation;
use crate::{Bone, PoseRead, PoseWrite, Refused, Transform};

/// Where a body is in the world, and how it moves.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BodyState {
    /// Its origin, which is its bone's.
    pub position: Vec3,
    /// How it has turned from the rest pose.
    pub rotation: Quat,
    /// The velocity of its origin.
    pub linear_velocity: Vec3,
    /// In radians a second, about the world's axes.
    pub angular_velocity: Vec3,
}

impl BodyState {
    /// A body that is still.
    pub fn new(position: impl Into<Vec3>, rotation: Quat) -> Self {
        Self { position: position.into(), rotation, ..Self::default() }
    }

    /// The velocity of a point of the body, such as its centre of mass, given in the world.
    pub fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.linear_velocity + self.angular_velocity.cross(point - self.position)
    }

    pub(super) fn is_sound(&self) -> bool {
        self.position.is_finite() && unit_rotation(self.rotation).is_some()
    }
}

/// A joint's frame in each of its bodies, in world units. X is the axis of the cone and of the
/// twist, and Z is the hinge. The limits bound the child's frame as seen from the parent's: a twist
/// about X, then a swing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointFrames {
    /// In the parent body.
    pub parent: Transform,
    /// In the child body.
    pub child: Transform,
}

/// Each of these takes the character's placement in the world, whose scale must be positive and the
/// same on every axis. None allocates.
impl Profile {
    /// How many times larger than its description the ragdoll is, by the scales of the placement and
    /// the pose. Shapes are to be scaled by it.
    pub fn scale(&self, pose: &(impl PoseRead + ?Sized), placement: Transform) -> f32 {
        let top = self.0.order.first().map(|&body| self.bodies()[body].bone);
        let moved = top.map_or(Affine3A::IDENTITY, |bone| self.moved(pose, bone));
        (placement.to_matrix() * moved).matrix3.determinant().cbrt()
    }

    /// Moves the bodies to where the pose has them, with the velocities that take them there in
    /// `seconds`. If that is 0, they are still.
    ///
    /// # Errors
    /// The pose or the list is too short, or a number cannot be used. Nothing is written.
    pub fn bodies_from_pose(
        &self,
        pose: &(impl PoseRead + ?Sized),
        placement: Transform,
        seconds: f32,
        bodies: &mut [BodyState],
    ) -> Result<(), Refused> {
        self.check(pose, placement, bodies.len())?;
        Refused::BadNumber.unless(seconds.is_finite() && seconds >= 0.0)?;
        for (body, state) in self.bodies().iter().zip(bodies) {
            let before = std::mem::replace(state, self.state_of(pose, placement, body.bone));
            let turn = state.rotation * before.rotation.inverse();
            let turn: Vec3 = crate::wide::Q::from(turn).to_scaled_axis().into();
            let (linear, angular) = ((state.position - before.position) / seconds, turn / seconds);
            if linear.is_finite() && angular.is_finite() {
                (state.linear_velocity, state.angular_velocity) = (linear, angular);
            }
        }
        Ok(())
    }

    /// Each joint's frames, for a ragdoll made in this pose. They take in the bones between bodies,
    /// such as a clavicle, as the pose has them.
    pub fn joint_frames<'a>(
        &'a self,
        pose: &'a (impl PoseRead + ?Sized),
        placement: Transform,
    ) -> impl ExactSizeIterator<Item = JointFrames> + 'a {
        self.0.links.iter().map(move |link| {
            let [parent, child] = link.bodies.map(|body| self.bodies()[body].bone);
            let world = placement.to_matrix();
            let within = |bone: Bone, rider: Bone, frame: Quat| {
                let (body, moved) =
                    (self.state_of(pose, placement, bone), world * self.moved(pose, rider));
                let carrier =
                    if link.held_by_skeleton { world * self.moved(pose, child) } else { moved };
                let pivot = carrier.transform_point3(link.pivot) - body.position;
                let rotation = body.rotation.inverse() * rotation_of(moved.matrix3) * frame;
                Transform::at(body.rotation.inverse() * pivot).with_rotation(rotation.normalize())
            };
            JointFrames {
                parent: within(parent, link.rider, link.socket),
                child: within(child, child, link.plug),
            }
        })
    }

    /// For a powered ragdoll: each joint's child body's rotation in its parent body, in this pose.
    /// In the joint's own frames it is `frames.parent.rotation⁻¹ * target * frames.child.rotation`.
    pub fn joint_targets<'a>(
        &'a self,
        pose: &'a (impl PoseRead + ?Sized),
    ) -> impl ExactSizeIterator<Item = Quat> + 'a {
        self.joints()
            .iter()
            .map(|joint| self.turn(pose, joint.parent).inverse() * self.turn(pose, joint.child))
    }

    /// By how many radians the pose takes each joint beyond its limits.
    pub fn joint_excess<'a>(
        &'a self,
        pose: &'a (impl PoseRead + ?Sized),
    ) -> impl ExactSizeIterator<Item = f32> + 'a {
        self.0
            .links
            .iter()
            .map(|link| link.limits.excess(link.limits.local(self.joint_turn(pose, link))))
    }

    /// Brings every joint within its limits. Clips often exceed them, and a physics engine that
    /// starts there snaps back. A body's bone that is stretched unevenly gets its rest scale, since
    /// the bones below it would change length as they turn.
    ///
    /// # Errors
    /// The pose is too short, or a number cannot be used. Nothing is written.
    pub fn clamp(&self, pose: &mut (impl PoseWrite + ?Sized)) -> Result<(), Refused> {
        self.check(pose, Transform::IDENTITY, usize::MAX)?;
        for &body in &self.0.order {
            let bone = self.bodies()[body].bone;
            let rest_scale = self.skeleton().rest()[bone.index()].scale;
            let stretch = pose.local(bone).scale / rest_scale;
            if stretch.max_element() > 1.001 * stretch.min_element() {
                pose.set_scale(bone, rest_scale);
            }
            let Some(link) = self.0.joint_of[body].map(|joint| &self.0.links[joint]) else {
                continue;
            };
            let turn = self.joint_turn(pose, link);
            if !link.limits.allows(link.limits.local(turn)) {
                let allowed = link.socket * link.limits.range.clamp(turn) * link.plug.inverse();
                self.set_turn(
                    pose,
                    self.bodies()[body].bone,
                    self.turn(pose, link.rider) * allowed,
                );
            }
            self.put_on_pivot(pose, link);
            self.carry_followers(pose, body);
        }
        Ok(())
    }

    /// Turns each dynamic body's bone as the body has turned, and moves those that hang by no joint.
    /// The rest stay on their joints, so bones keep their lengths however the bodies have drifted.
    /// Bones with no body keep what the pose has.
    ///
    /// # Errors
    /// The pose or the list is too short, or a number cannot be used. Nothing is written.
    pub fn pose_from_bodies(
        &self,
        bodies: &[BodyState],
        placement: Transform,
        pose: &mut (impl PoseWrite + ?Sized),
    ) -> Result<(), Refused> {
        self.check(pose, placement, bodies.len())?;
        Refused::BadNumber.unless(bodies.iter().all(BodyState::is_sound))?;
        let to_model =
            placement.with_rotation(placement.rotation.normalize()).to_matrix().inverse();
        for &index in &self.0.order {
            let (body, state) = (&self.bodies()[index], bodies[index]);
            if body.motion != Motion::Dynamic {
                continue;
            }
            self.set_turn(
                pose,
                body.bone,
                (placement.rotation.inverse() * state.rotation).normalize(),
            );
            match self.0.joint_of[index] {
                Some(joint) => self.put_on_pivot(pose, &self.0.links[joint]),
                None => {
                    self.set_position(pose, body.bone, to_model.transform_point3(state.position))
                }
            }
            self.carry_followers(pose, index);
        }
        Ok(())
    }

    fn check(
        &self,
        pose: &(impl PoseRead + ?Sized),
        placement: Transform,
        count: usize,
    ) -> Result<(), Refused> {
        let sound = |local: Transform| local.is_finite() && unit_rotation(local.rotation).is_some();
        Refused::TooShort.unless(count >= self.bodies().len())?;
        Refused::TooShort.unless(pose.bone_count() >= self.skeleton().bone_count())?;
        Refused::BadNumber.unless(
            sound(placement)
                && placement.scale.min_element() > 0.0
                && self.skeleton().bones().all(|bone| sound(pose.local(bone))),
        )
    }

    /// Takes a point of the rest pose to where this bone has carried it.
    fn moved(&self, pose: &(impl PoseRead + ?Sized), bone: Bone) -> Affine3A {
        self.skeleton().model_matrix(pose, bone) * self.0.inverse_rest[bone.index()]
    }

    fn turn(&self, pose: &(impl PoseRead + ?Sized), bone: Bone) -> Quat {
        rotation_of(self.moved(pose, bone).matrix3)
    }

    /// The child's frame as seen from the parent's.
    fn joint_turn(&self, pose: &(impl PoseRead + ?Sized), link: &Link) -> Quat {
        let child = self.turn(pose, self.bodies()[link.bodies[1]].bone);
        ((self.turn(pose, link.rider) * link.socket).inverse() * child * link.plug).normalize()
    }

    fn state_of(
        &self,
        pose: &(impl PoseRead + ?Sized),
        placement: Transform,
        bone: Bone,
    ) -> BodyState {
        let placement = placement.with_rotation(placement.rotation.normalize());
        let world = placement.to_matrix() * self.moved(pose, bone);
        BodyState::new(
            world.transform_point3(self.0.rest.position(bone)),
            rotation_of(world.matrix3),
        )
    }

    /// Gives a bone this turn from rest, in model space.
    fn set_turn(&self, pose: &mut (impl PoseWrite + ?Sized), bone: Bone, turn: Quat) {
        let in_parent = self.skeleton().parent(bone).map_or(turn, |parent| {
            let (now, rest) = (self.skeleton().model_matrix(pose, parent), self.0.rest[parent]);
            rotation_of(now.matrix3.inverse() * glam::Mat3A::from_quat(turn) * rest.matrix3)
        });
        pose.set_rotation(
            bone,
            (in_parent * self.skeleton().rest()[bone.index()].rotation).normalize(),
        );
    }

    fn set_position(&self, pose: &mut (impl PoseWrite + ?Sized), bone: Bone, position: Vec3) {
        let local = self.skeleton().parent(bone).map_or(position, |parent| {
            self.skeleton().model_matrix(pose, parent).inverse().transform_point3(position)
        });
        if local.is_finite() {
            pose.set_translation(bone, local);
        }
    }

    fn put_on_pivot(&self, pose: &mut (impl PoseWrite + ?Sized), link: &Link) {
        if !link.held_by_skeleton {
            let bone = self.bodies()[link.bodies[1]].bone;
            let arm =
                self.moved(pose, bone).transform_vector3(self.0.rest.position(bone) - link.pivot);
            self.set_position(
                pose,
                bone,
                self.moved(pose, link.rider).transform_point3(link.pivot) + arm,
            );
        }
    }

    fn carry_followers(&self, pose: &mut (impl PoseWrite + ?Sized), body: usize) {
        let body = &self.bodies()[body];
        for &follower in &body.followers {
            let moved = self.moved(pose, body.bone);
            self.set_turn(pose, follower, rotation_of(moved.matrix3));
            self.set_position(
                pose,
                follower,
                moved.transform_point3(self.0.rest.position(follower)),
            );
        }
    }
}
