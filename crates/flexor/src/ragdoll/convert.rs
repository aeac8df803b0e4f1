//! Between a pose and the states of a ragdoll's bodies.
//!
//! A description is written in model space at rest. So all the work here is with each bone's *delta
//! from rest*: its model matrix times the inverse of its rest one, which takes a point of the rest
//! pose to where the bone has moved it. A body's rotation is the rotation of that delta.

use glam::{Affine3A, Mat3A, Quat, Vec3};

use super::profile::BoundJoint;
use super::{Motion, Profile, RagdollBody};
use crate::even_scale::{EVEN_FOR_PHYSICS, is_even};
use crate::model::rotation_of;
use crate::transform::unit_rotation;
use crate::wide::Q;
use crate::{Bone, PoseRead, PoseWrite, Refused, Transform};

/// Where a body is in the world, and how it moves.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BodyState {
    /// Its origin, which is its bone's.
    pub position: Vec3,
    /// Its rotation from the rest pose.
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

    /// Sets [`linear_velocity`](Self::linear_velocity).
    #[must_use]
    pub fn with_linear_velocity(self, velocity: impl Into<Vec3>) -> Self {
        Self { linear_velocity: velocity.into(), ..self }
    }

    /// Sets [`angular_velocity`](Self::angular_velocity).
    #[must_use]
    pub fn with_angular_velocity(self, velocity: impl Into<Vec3>) -> Self {
        Self { angular_velocity: velocity.into(), ..self }
    }

    /// The velocity of a point of the body, such as its centre of mass, given in the world.
    pub fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.linear_velocity + self.angular_velocity.cross(point - self.position)
    }

    pub(crate) fn is_usable(&self) -> bool {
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

/// In these methods `placement` takes model space to the world. Its scale must be positive and the
/// same on every axis. None of them allocates.
impl Profile {
    /// How many times larger than its description the ragdoll is, by the scales of the placement and
    /// the pose. Shapes are to be scaled by it.
    pub fn scale(&self, pose: &(impl PoseRead + ?Sized), placement: Transform) -> f32 {
        let top = self.0.order.first().map(|&body| self.bodies()[body].bone);
        let delta = top.map_or(Affine3A::IDENTITY, |bone| self.delta_from_rest(pose, bone));
        (placement.to_matrix() * delta).matrix3.determinant().cbrt()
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
            let rotation = state.rotation * before.rotation.inverse();
            let linear = (state.position - before.position) / seconds;
            let angular = Vec3::from(Q::from(rotation).to_scaled_axis()) / seconds;
            // A time of 0 gives no finite velocity, and leaves the body still.
            if linear.is_finite() && angular.is_finite() {
                state.linear_velocity = linear;
                state.angular_velocity = angular;
            }
        }
        Ok(())
    }

    /// Each joint's frames, for a ragdoll made in this pose. A bone between two bodies, such as a
    /// clavicle, is fixed in the parent's frame with the transform that the pose gives it.
    pub fn joint_frames<'a>(
        &'a self,
        pose: &'a (impl PoseRead + ?Sized),
        placement: Transform,
    ) -> impl ExactSizeIterator<Item = JointFrames> + 'a {
        self.0.joints.iter().map(move |joint| {
            let parent = self.bodies()[joint.parent].bone;
            let child = self.bodies()[joint.child].bone;
            let world_delta = |bone: Bone| placement.to_matrix() * self.delta_from_rest(pose, bone);
            // A frame of the rest pose that moves with `frame_bone`, as seen from the body of `bone`.
            let in_body = |bone: Bone, frame_bone: Bone, frame: Quat| {
                let body = self.state_of(pose, placement, bone);
                let to_body = body.rotation.inverse();
                let frame_delta = world_delta(frame_bone);
                let pivot_delta =
                    if joint.held_by_skeleton { world_delta(child) } else { frame_delta };
                let to_pivot = pivot_delta.transform_point3(joint.pivot) - body.position;
                let rotation = to_body * rotation_of(frame_delta.matrix3) * frame;
                Transform::at(to_body * to_pivot).with_rotation(rotation.normalize())
            };
            JointFrames {
                parent: in_body(parent, joint.frame_bone, joint.parent_frame),
                child: in_body(child, child, joint.child_frame),
            }
        })
    }

    /// For a powered ragdoll: each joint's child body's rotation in its parent body, in this pose.
    /// In the joint's own frames it is `frames.parent.rotation⁻¹ * target * frames.child.rotation`.
    pub fn joint_targets<'a>(
        &'a self,
        pose: &'a (impl PoseRead + ?Sized),
    ) -> impl ExactSizeIterator<Item = Quat> + 'a {
        self.joints().iter().map(|joint| {
            let parent = self.rotation_from_rest(pose, joint.parent);
            parent.inverse() * self.rotation_from_rest(pose, joint.child)
        })
    }

    /// By how many radians the pose takes each joint beyond its limits.
    pub fn joint_excess<'a>(
        &'a self,
        pose: &'a (impl PoseRead + ?Sized),
    ) -> impl ExactSizeIterator<Item = f32> + 'a {
        self.0.joints.iter().map(|joint| {
            let local_rotation = joint.limits.local_rotation(self.joint_rotation(pose, joint));
            joint.limits.excess(local_rotation)
        })
    }

    /// Brings every joint within its limits. Clips often exceed them, and a physics engine that
    /// starts there snaps back. A body's bone that is stretched unevenly gets its rest scale, since
    /// the bones below it would change length as they rotate.
    ///
    /// # Errors
    /// The pose is too short, or a number cannot be used. Nothing is written.
    pub fn clamp(&self, pose: &mut (impl PoseWrite + ?Sized)) -> Result<(), Refused> {
        self.check(pose, Transform::IDENTITY, usize::MAX)?;
        for &body in &self.0.order {
            let bone = self.bodies()[body].bone;
            let rest_scale = self.skeleton().rest()[bone.index()].scale;
            let stretch = pose.local(bone).scale / rest_scale;
            if stretch.min_element() < 0.0 || !is_even(stretch, EVEN_FOR_PHYSICS) {
                pose.set_scale(bone, rest_scale);
            }
            let Some(joint) = self.0.joint_of[body].map(|joint| &self.0.joints[joint]) else {
                continue;
            };
            let rotation = self.joint_rotation(pose, joint);
            if !joint.limits.allows(joint.limits.local_rotation(rotation)) {
                let clamped = joint.limits.range.clamp(rotation);
                let relative = joint.parent_frame * clamped * joint.child_frame.inverse();
                let allowed = self.rotation_from_rest(pose, joint.frame_bone) * relative;
                self.set_rotation_from_rest(pose, bone, allowed);
            }
            self.put_on_pivot(pose, joint);
            self.move_followers(pose, body);
        }
        self.move_late_followers(pose, |_| true);
        Ok(())
    }

    /// Gives each dynamic body's bone the body's rotation. Only a body that is no joint's child also
    /// gives its position. The others stay on their joints, so bones keep their lengths however the
    /// bodies have drifted. Bones with no body keep what the pose has.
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
        Refused::BadNumber.unless(bodies.iter().all(BodyState::is_usable))?;
        let to_model =
            placement.with_rotation(placement.rotation.normalize()).to_matrix().inverse();
        for &index in &self.0.order {
            let body = &self.bodies()[index];
            let state = bodies[index];
            if body.motion != Motion::Dynamic {
                continue;
            }
            let model_rotation = (placement.rotation.inverse() * state.rotation).normalize();
            self.set_rotation_from_rest(pose, body.bone, model_rotation);
            match self.0.joint_of[index] {
                Some(joint) => self.put_on_pivot(pose, &self.0.joints[joint]),
                None => {
                    self.set_position(pose, body.bone, to_model.transform_point3(state.position))
                }
            }
            self.move_followers(pose, index);
        }
        self.move_late_followers(pose, |body| body.motion == Motion::Dynamic);
        Ok(())
    }

    /// Refuses input that is too short or not finite, before anything is written.
    fn check(
        &self,
        pose: &(impl PoseRead + ?Sized),
        placement: Transform,
        body_count: usize,
    ) -> Result<(), Refused> {
        let is_usable =
            |local: Transform| local.is_finite() && unit_rotation(local.rotation).is_some();
        Refused::TooShort.unless(body_count >= self.bodies().len())?;
        Refused::TooShort.unless(pose.bone_count() >= self.skeleton().bone_count())?;
        Refused::BadNumber.unless(is_usable(placement) && placement.scale.min_element() > 0.0)?;
        Refused::BadNumber.unless(self.skeleton().bones().all(|bone| is_usable(pose.local(bone))))
    }

    /// Takes a point of the rest pose to where this bone has moved it, in model space.
    fn delta_from_rest(&self, pose: &(impl PoseRead + ?Sized), bone: Bone) -> Affine3A {
        self.skeleton().model_matrix(pose, bone) * self.0.inverse_rest[bone.index()]
    }

    fn rotation_from_rest(&self, pose: &(impl PoseRead + ?Sized), bone: Bone) -> Quat {
        rotation_of(self.delta_from_rest(pose, bone).matrix3)
    }

    /// The child's frame as seen from the parent's.
    fn joint_rotation(&self, pose: &(impl PoseRead + ?Sized), joint: &BoundJoint) -> Quat {
        let parent = self.rotation_from_rest(pose, joint.frame_bone) * joint.parent_frame;
        let child = self.rotation_from_rest(pose, self.bodies()[joint.child].bone);
        (parent.inverse() * child * joint.child_frame).normalize()
    }

    /// Where the pose has a bone's body in the world, with no velocity.
    fn state_of(
        &self,
        pose: &(impl PoseRead + ?Sized),
        placement: Transform,
        bone: Bone,
    ) -> BodyState {
        let placement = placement.with_rotation(placement.rotation.normalize());
        let world = placement.to_matrix() * self.delta_from_rest(pose, bone);
        BodyState::new(
            world.transform_point3(self.0.rest.position(bone)),
            rotation_of(world.matrix3),
        )
    }

    /// Sets a bone's local rotation so that its delta from rest has this rotation.
    fn set_rotation_from_rest(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        bone: Bone,
        delta: Quat,
    ) {
        // Wanted: parent_now * local = delta * parent_rest * local_rest.
        let in_parent = self.skeleton().parent(bone).map_or(delta, |parent| {
            let parent_now = self.skeleton().model_matrix(pose, parent).matrix3;
            let parent_rest = self.0.rest[parent].matrix3;
            rotation_of(parent_now.inverse() * Mat3A::from_quat(delta) * parent_rest)
        });
        let local_rest = self.skeleton().rest()[bone.index()].rotation;
        pose.set_rotation(bone, (in_parent * local_rest).normalize());
    }

    /// Sets a bone's local translation so that its origin is at a point in model space.
    fn set_position(&self, pose: &mut (impl PoseWrite + ?Sized), bone: Bone, position: Vec3) {
        let local = self.skeleton().parent(bone).map_or(position, |parent| {
            self.skeleton().model_matrix(pose, parent).inverse().transform_point3(position)
        });
        if local.is_finite() {
            pose.set_translation(bone, local);
        }
    }

    /// Moves a joint's child so that the pivot is at the same point on both sides.
    fn put_on_pivot(&self, pose: &mut (impl PoseWrite + ?Sized), joint: &BoundJoint) {
        if joint.held_by_skeleton {
            return;
        }
        let bone = self.bodies()[joint.child].bone;
        let pivot = self.delta_from_rest(pose, joint.frame_bone).transform_point3(joint.pivot);
        let rest_offset = self.0.rest.position(bone) - joint.pivot;
        let offset = self.delta_from_rest(pose, bone).transform_vector3(rest_offset);
        self.set_position(pose, bone, pivot + offset);
    }

    /// Gives each of a body's followers the body's own delta from rest.
    fn move_followers(&self, pose: &mut (impl PoseWrite + ?Sized), body: usize) {
        let body = &self.bodies()[body];
        for &follower in &body.followers {
            self.move_follower(pose, body, follower);
        }
    }

    /// The same again for those that a later body has taken away, if their own was posed.
    fn move_late_followers(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        was_posed: impl Fn(&RagdollBody) -> bool,
    ) {
        for &(follower, body) in &self.0.late_followers {
            if was_posed(&self.bodies()[body]) {
                self.move_follower(pose, &self.bodies()[body], follower);
            }
        }
    }

    fn move_follower(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        body: &RagdollBody,
        follower: Bone,
    ) {
        let delta = self.delta_from_rest(pose, body.bone);
        let position = delta.transform_point3(self.0.rest.position(follower));
        self.set_rotation_from_rest(pose, follower, rotation_of(delta.matrix3));
        self.set_position(pose, follower, position);
    }
}
