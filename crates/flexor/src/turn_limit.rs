use glam::Quat;

use crate::ik::{Outcome, Status};
use crate::transform::unit_rotation;
use crate::wide::Q;
use crate::{Bone, Error, PoseWrite, Skeleton};

/// Bounds how fast bones may turn in their parents, to hide a goal or a pole that jumps. A bone
/// that is slower than the bound keeps its bits.
#[derive(Clone, Debug)]
pub struct TurnLimit {
    skeleton: Skeleton,
    /// Each with its bound, in radians a second.
    bones: Vec<(Bone, f32)>,
}

/// Where the bones of one character's [`TurnLimit`] were last shown.
#[derive(Clone, Debug, PartialEq)]
pub struct TurnLimitState(Vec<Option<Quat>>);

impl TurnLimitState {
    /// Lets the next pose through as it is, as after a cut or a teleport.
    pub fn reset(&mut self) {
        self.0.fill(None);
    }
}

impl TurnLimit {
    /// Holds these bones to one speed.
    ///
    /// # Errors
    /// A bone is out of range, or the speed is negative or not finite.
    pub fn new(
        skeleton: &Skeleton,
        bones: &[Bone],
        radians_per_second: f32,
    ) -> Result<Self, Error> {
        let empty = Self { skeleton: skeleton.clone(), bones: Vec::new() };
        bones.iter().try_fold(empty, |limit, &bone| limit.with_bone(bone, radians_per_second))
    }

    /// Adds a bone, or gives one a speed of its own.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn with_bone(mut self, bone: Bone, radians_per_second: f32) -> Result<Self, Error> {
        self.skeleton.check(bone, "a bone of the turn limit")?;
        self.skeleton.check_range(bone, "turn speed", radians_per_second, 0.0..=1e6)?;
        self.bones.retain(|&(listed, _)| listed != bone);
        self.bones.push((bone, radians_per_second));
        Ok(self)
    }

    /// The state for one character. Its first pose passes unchanged.
    pub fn state(&self) -> TurnLimitState {
        TurnLimitState(vec![None; self.bones.len()])
    }

    /// Holds back each bone that has turned too far in `seconds`, and blends that in by `weight`.
    /// The outcome is [`Status::Limited`] if any was, and its miss is the largest lag in radians.
    /// A time that is negative or NaN counts as 0.
    pub fn apply(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        state: &mut TurnLimitState,
        seconds: f32,
        weight: f32,
    ) -> Outcome {
        if pose.bone_count() < self.skeleton.bone_count() || state.0.len() != self.bones.len() {
            return Status::InvalidPose.into();
        }
        let mut lag = 0.0_f32;
        for (&(bone, speed), shown) in self.bones.iter().zip(&mut state.0) {
            let Some(wanted) = unit_rotation(pose.local(bone).rotation).or(*shown) else {
                continue;
            };
            let last = shown.replace(wanted).unwrap_or(wanted);
            let back = Q::from(wanted.conjugate() * last).to_scaled_axis();
            let excess = back.length() - speed * seconds.max(0.0);
            if excess > 1e-6 {
                let held = |angle: f32| {
                    (wanted * Quat::from(Q::from_axis_angle(back.normalize(), angle))).normalize()
                };
                *shown = Some(held(excess));
                lag = lag.max(excess);
                if weight > 0.0 {
                    pose.set_rotation(bone, held(excess * weight.min(1.0)));
                }
            }
        }
        Outcome::new(if lag > 0.0 { Status::Limited } else { Status::Reached }, lag)
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }
}
