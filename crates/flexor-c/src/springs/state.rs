use flexor::spring;

use super::set::Springs;
use crate::boundary::{
    Array, Identity, New, Out, OutArray, Read, Result, Seconds, Transform, Vec3, Write,
};
use crate::pose::Pose;

handle! {
    /// The motion of one character's springs.
    #[derive(Clone)]
    locked struct SpringState as "spring_state" {
        inner: spring::SpringState,
        owner: Identity,
    }
}

growable! {
    /// What happens to springs in one frame.
    struct SpringFrame as "spring_frame" {
        /// The time since the last frame.
        seconds: Seconds = Seconds(0.0),
        /// Where the character is in the world at the end of it. The default is the origin.
        placement: Transform = Transform::IDENTITY,
        /// Wind or any other force, in world space.
        force: Vec3 = Vec3::ZERO,
    }
}

impl SpringState {
    fn check_owner(&self, springs: &Springs) -> Result {
        springs.identity.owns(self.owner, "state", "set of springs")
    }
}

export!(
    /// The state for one character. It starts still, at the first pose that it is stepped against.
    fn flexor_spring_state_new(springs: Read<Springs>, state: New<SpringState>) -> Result {
        let inner = springs.inner.state();
        state.set(SpringState { inner, owner: springs.identity })
    }

    /// A copy that goes on to give the same bits.
    fn flexor_spring_state_clone(state: Read<SpringState>, clone: New<SpringState>) -> Result {
        clone.set(state.clone())
    }

    /// Starts again from the next pose, still and with no swing.
    fn flexor_spring_state_reset(state: Write<SpringState>) -> Result {
        state.inner.reset();
        Ok(())
    }

    /// Carries the chains to the next pose and placement in the shape that they have.
    fn flexor_spring_state_teleport(state: Write<SpringState>) -> Result {
        state.inner.teleport();
        Ok(())
    }

    /// Moves the state on to this pose, in fixed steps. `steps` may be NULL; it gets their number.
    /// After FLEXOR_ERROR_INVALID the chains carry on from the next good frame, as if teleported.
    fn flexor_springs_step(
        springs: Read<Springs>,
        state: Write<SpringState>,
        pose: Read<Pose>,
        frame: SpringFrame,
        steps: Option<Out<u32>>,
    ) -> Result {
        state.check_owner(&springs)?;
        let step = spring::Step::new(frame.seconds.0)
            .with_placement(frame.placement.into())
            .with_force(frame.force);
        let stepped =
            springs.inner.step(&mut state.inner, pose.whole(&springs.skeleton, "pose")?, step);
        if stepped.refused.is_some() {
            refuse!(Invalid, "the pose or the placement is too large, or has no size");
        }
        steps.map_or(Ok(()), |out| out.set(stepped.steps))
    }

    /// Writes the rotations of the bones that swing, as of the last step.
    fn flexor_springs_apply(
        springs: Read<Springs>,
        state: Read<SpringState>,
        pose: Write<Pose>,
    ) -> Result {
        state.check_owner(&springs)?;
        springs.inner.apply(&state.inner, pose.of(&springs.skeleton)?);
        Ok(())
    }

    /// Writes the state as bytes that every later release can restore, and gives their number. That
    /// is the same for all states of these springs; to learn it, pass NULL for `bytes`.
    fn flexor_springs_save(
        springs: Read<Springs>,
        state: Read<SpringState>,
        bytes: Option<OutArray<u8>>,
        capacity: u32,
        count: Out<u32>,
    ) -> Result {
        state.check_owner(&springs)?;
        let saved = springs.inner.save(&state.inner);
        bytes.map_or(Ok(()), |bytes| bytes.fill(capacity, saved.iter().copied()))?;
        count.set(saved.len() as u32)
    }

    /// Replaces the state by one that was saved from springs of the same description. The motion
    /// carries on bit for bit.
    fn flexor_springs_restore(
        springs: Read<Springs>,
        state: Write<SpringState>,
        bytes: Array<u8>,
        count: u32,
    ) -> Result {
        state.check_owner(&springs)?;
        state.inner = springs.inner.restore(bytes.items(&"bytes", count)?)?;
        Ok(())
    }
);
