//! A bound on bones' angular speed, applied after the solvers.

use glam::Quat;

use crate::ik::{Outcome, Status};
use crate::transform::unit_rotation;
use crate::wide::Q;
use crate::{Bone, Error, PoseWrite, Skeleton};

/// An angle in radians below which a bone's lag is only rounding.
const MIN_LAG: f32 = 1e-6;

/// Bounds how fast bones may rotate in their parents, to hide a goal or a pole that jumps. The
/// rotation of a bone that is slower than the bound is not changed at all.
#[derive(Clone, Debug)]
pub struct TurnLimit {
    skeleton: Skeleton,
    /// Each with its bound, in radians a second.
    bones: Vec<(Bone, f32)>,
}

/// One character's state for a [`TurnLimit`]: each bone's local rotation after the last call.
#[derive(Clone, Debug, PartialEq)]
pub struct TurnLimitState(Vec<Option<Quat>>);

impl TurnLimitState {
    /// Lets the next pose through as it is, as after a cut or a teleport.
    pub fn reset(&mut self) {
        self.0.fill(None);
    }
}

impl TurnLimit {
    /// Limits these bones to one angular speed.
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

    /// Holds back each bone that has rotated too far in `seconds`, and blends that in by `weight`.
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
        for (&(bone, speed), limited) in self.bones.iter().zip(&mut state.0) {
            let Some(target) = unit_rotation(pose.local(bone).rotation).or(*limited) else {
                continue;
            };
            let previous = limited.replace(target).unwrap_or(target);
            // The rotation from the target back to the previous frame, as its axis times its angle.
            let to_previous = Q::from(target.conjugate() * previous).to_scaled_axis();
            let excess = to_previous.length() - speed * seconds.max(0.0);
            if excess > MIN_LAG {
                let short_of_target = |angle: f32| {
                    let back = Q::from_axis_angle(to_previous.normalize(), angle);
                    (target * Quat::from(back)).normalize()
                };
                *limited = Some(short_of_target(excess));
                lag = lag.max(excess);
                if weight > 0.0 {
                    pose.set_rotation(bone, short_of_target(excess * weight.min(1.0)));
                }
            }
        }
        Outcome::new(if lag > 0.0 { Status::Limited } else { Status::Reached }, lag)
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }
}
