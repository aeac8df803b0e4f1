use crate::boundary::{Array, Bone, Identity, New, Read, Report, Result, Seconds, Weight, Write};
use crate::ik::goal::{Outcome, report};
use crate::pose::Pose;
use crate::skeleton::Skeleton;

handle! {
    /// Bounds how fast bones may turn in their parents, to hide a goal or a pole that jumps. It
    /// never changes.
    constant struct TurnLimit as "turn_limit" {
        pub(crate) skeleton: Skeleton,
        pub(crate) inner: flexor::TurnLimit,
        identity: Identity,
    }
}

handle! {
    /// Where the bones of one character's turn limit were last shown.
    #[derive(Clone)]
    locked struct TurnLimitState as "turn_limit_state" {
        inner: flexor::TurnLimitState,
        owner: Identity,
    }
}

export!(
    /// Holds each of these bones to its own speed.
    fn flexor_turn_limit_new(
        skeleton: &Skeleton,
        bones: Array<Bone>,
        radians_per_second: Array<f32>,
        count: u32,
        limit: New<TurnLimit>,
    ) -> Result {
        let bones = skeleton.bone_list(bones, count, &"bones")?;
        let mut inner = flexor::TurnLimit::new(skeleton, &[], 0.0)?;
        for (bone, &speed) in
            bones.into_iter().zip(radians_per_second.items(&"radians_per_second", count)?)
        {
            inner = inner.with_bone(bone, speed)?;
        }
        limit.set(TurnLimit { skeleton: skeleton.clone(), inner, identity: Identity::unique() })
    }

    /// The state for one character. Its first pose passes unchanged.
    fn flexor_turn_limit_state_new(limit: &TurnLimit, state: New<TurnLimitState>) -> Result {
        state.set(TurnLimitState { inner: limit.inner.state(), owner: limit.identity })
    }

    /// A copy that goes on to give the same bits.
    fn flexor_turn_limit_state_clone(
        state: Read<TurnLimitState>,
        clone: New<TurnLimitState>,
    ) -> Result {
        clone.set(state.clone())
    }

    /// Lets the next pose through as it is, as after a cut or a teleport.
    fn flexor_turn_limit_state_reset(state: Write<TurnLimitState>) -> Result {
        state.inner.reset();
        Ok(())
    }

    /// Holds back each bone that has turned too far in `seconds`, and blends that in by `weight`.
    /// `outcome` may be NULL. Its miss is the largest lag, in radians.
    fn flexor_turn_limit_apply(
        limit: &TurnLimit,
        state: Write<TurnLimitState>,
        pose: Write<Pose>,
        seconds: Seconds,
        weight: Weight,
        outcome: Option<Report<Outcome>>,
    ) -> Result {
        limit.identity.owns(state.owner, "state", "turn limit")?;
        pose.whole(&limit.skeleton, "pose")?;
        report(limit.inner.apply(&mut *pose, &mut state.inner, seconds.0, weight.0), outcome)
    }
);
