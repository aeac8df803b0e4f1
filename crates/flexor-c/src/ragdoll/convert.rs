use flexor::even_scale::{EVEN_FOR_PHYSICS, is_even};
use flexor::ragdoll::BodyState;

use super::profile::Ragdoll;
use crate::boundary::{
    Array, Bool, Identity, New, Out, OutArray, Quat, Read, Result, Seconds, Transform, Vec3, Write,
};
use crate::pose::Pose;

handle! {
    /// Where the bodies of one character's ragdoll are in the world, and how they move.
    locked struct RagdollState as "ragdoll_state" {
        bodies: Vec<BodyState>,
        owner: Identity,
    }
}

fixed! {
    /// Where one rigid body is in the world, and how it moves.
    struct RigidState {
        /// Its origin, which is its bone's and not its centre of mass.
        position: Vec3,
        /// How it has turned from the rest pose.
        rotation: Quat,
        /// The velocity of its origin.
        linear_velocity: Vec3,
        /// In radians a second, about the world's axes.
        angular_velocity: Vec3,
    }
}

impl From<&BodyState> for RigidState {
    fn from(body: &BodyState) -> Self {
        let BodyState { position, rotation, linear_velocity, angular_velocity, .. } = *body;
        Self { position, rotation: rotation.into(), linear_velocity, angular_velocity }
    }
}

impl From<&RigidState> for BodyState {
    fn from(given: &RigidState) -> Self {
        let mut body = Self::new(given.position, given.rotation.unit());
        body.linear_velocity = given.linear_velocity;
        body.angular_velocity = given.angular_velocity;
        body
    }
}

fn placed(placement: Option<Transform>) -> Result<flexor::Transform> {
    let placement = placement.unwrap_or(Transform::IDENTITY);
    let scale = placement.scale;
    if scale.min_element() <= 0.0 || !is_even(scale, EVEN_FOR_PHYSICS) {
        refuse!(OutOfRange, "placement.scale is {scale}, but must be above 0 and even");
    }
    Ok(placement.into())
}

export!(
    /// The state for one character, with the bodies still, at rest at the origin.
    fn flexor_ragdoll_state_new(ragdoll: &Ragdoll, state: New<RagdollState>) -> Result {
        let at_rest = |origin| BodyState::new(origin, flexor::Quat::IDENTITY);
        let bodies = ragdoll.inner.origins().map(at_rest).collect();
        state.set(RagdollState { bodies, owner: ragdoll.identity })
    }

    /// Copies out each body's state, for the physics engine.
    fn flexor_ragdoll_state_get(
        state: Read<RagdollState>,
        bodies: OutArray<RigidState>,
        capacity: u32,
    ) -> Result {
        bodies.fill(capacity, state.bodies.iter())
    }

    /// Takes each body's state from the physics engine.
    fn flexor_ragdoll_state_set(
        state: Write<RagdollState>,
        bodies: Array<RigidState>,
        count: u32,
    ) -> Result {
        if count as usize != state.bodies.len() {
            refuse!(
                Mismatch,
                "count is {count}, but the ragdoll has {} bodies",
                state.bodies.len()
            );
        }
        for (body, given) in state.bodies.iter_mut().zip(bodies.items(&"bodies", count)?) {
            *body = given.into();
        }
        Ok(())
    }

    /// Moves the bodies to where the pose has them, with the velocities that take them there in
    /// `seconds`. If that is 0, they are still.
    fn flexor_ragdoll_bodies_from_pose(
        ragdoll: &Ragdoll,
        state: Write<RagdollState>,
        pose: Read<Pose>,
        placement: Option<Transform>,
        seconds: Seconds,
    ) -> Result {
        ragdoll.identity.owns(state.owner, "state", "ragdoll")?;
        let pose = pose.whole(&ragdoll.skeleton, "pose")?;
        let placement = placed(placement)?;
        Ok(ragdoll.inner.bodies_from_pose(pose, placement, seconds.0, &mut state.bodies)?)
    }

    /// Turns each dynamic body's bone as the body has turned. Bones keep their lengths however the
    /// bodies have drifted, and those with no body keep what the pose has.
    fn flexor_ragdoll_pose_from_bodies(
        ragdoll: &Ragdoll,
        state: Read<RagdollState>,
        pose: Write<Pose>,
        placement: Option<Transform>,
    ) -> Result {
        ragdoll.identity.owns(state.owner, "state", "ragdoll")?;
        pose.whole(&ragdoll.skeleton, "pose")?;
        Ok(ragdoll.inner.pose_from_bodies(&state.bodies, placed(placement)?, &mut *pose)?)
    }

    /// How many times larger than its description the ragdoll is. Scale its shapes by that.
    fn flexor_ragdoll_scale(
        ragdoll: &Ragdoll,
        pose: Read<Pose>,
        placement: Option<Transform>,
        scale: Out<f32>,
    ) -> Result {
        scale.set(ragdoll.inner.scale(pose.whole(&ragdoll.skeleton, "pose")?, placed(placement)?))
    }

    /// Each joint's frame in its parent body and in its child body, in world units, for a ragdoll
    /// made in this pose. X is the axis of the cone and of the twist, and Z is the hinge.
    fn flexor_ragdoll_joint_frames(
        ragdoll: &Ragdoll,
        pose: Read<Pose>,
        placement: Option<Transform>,
        in_parents: OutArray<Transform>,
        in_children: OutArray<Transform>,
        capacity: u32,
    ) -> Result {
        let pose = pose.whole(&ragdoll.skeleton, "pose")?;
        let placement = placed(placement)?;
        let frames = || ragdoll.inner.joint_frames(pose, placement);
        let mut in_children = in_children.room(capacity, frames().len())?;
        in_parents.fill(capacity, frames().map(|frames| frames.parent))?;
        in_children.fill(frames().map(|frames| frames.child));
        Ok(())
    }

    /// For a powered ragdoll: each joint's child body's rotation in its parent body, in this pose.
    fn flexor_ragdoll_joint_targets(
        ragdoll: &Ragdoll,
        pose: Read<Pose>,
        targets: OutArray<Quat>,
        capacity: u32,
    ) -> Result {
        targets.fill(capacity, ragdoll.inner.joint_targets(pose.whole(&ragdoll.skeleton, "pose")?))
    }

    /// The angle by which the pose takes each joint beyond its limits.
    fn flexor_ragdoll_joint_excess(
        ragdoll: &Ragdoll,
        pose: Read<Pose>,
        angles: OutArray<f32>,
        capacity: u32,
    ) -> Result {
        angles.fill(capacity, ragdoll.inner.joint_excess(pose.whole(&ragdoll.skeleton, "pose")?))
    }

    /// Brings every joint within its limits, so that a physics engine does not start with a snap.
    fn flexor_ragdoll_clamp(ragdoll: &Ragdoll, pose: Write<Pose>) -> Result {
        pose.whole(&ragdoll.skeleton, "pose")?;
        Ok(ragdoll.inner.clamp(&mut *pose)?)
    }

    /// Where to put a fallen character for a clip that gets up, given the placement that it fell
    /// from. `face_up` may be NULL; it says whether the belly is toward the sky.
    fn flexor_ragdoll_get_up(
        ragdoll: &Ragdoll,
        state: Read<RagdollState>,
        placement: Option<Transform>,
        upright: Out<Transform>,
        face_up: Option<Out<Bool>>,
    ) -> Result {
        ragdoll.identity.owns(state.owner, "state", "ragdoll")?;
        let Some(get_up) = ragdoll.inner.get_up(&state.bodies, placed(placement)?) else {
            refuse!(Invalid, "the ragdoll has no dynamic body, or its bodies are too far away");
        };
        upright.set(get_up.placement)?;
        face_up.map_or(Ok(()), |out| out.set(get_up.face_up))
    }
);
