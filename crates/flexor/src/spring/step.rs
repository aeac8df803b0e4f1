//! What a program gives for one frame, and what it gets back.

use glam::Vec3;

use crate::transform::unit_rotation;
use crate::{Refused, Transform};

/// What happens in one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The time since the last frame.
    pub seconds: f32,
    /// Where the character is in the world at the end of the frame.
    pub placement: Transform,
    /// Wind or any other force in world space, in the units of
    /// [`JointSettings::gravity`](super::JointSettings::gravity).
    pub force: Vec3,
}

impl Step {
    /// A frame of this length, at the origin and with no wind.
    pub fn new(seconds: f32) -> Self {
        Self { seconds, placement: Transform::IDENTITY, force: Vec3::ZERO }
    }

    /// The same frame with a [`placement`](Self::placement).
    #[must_use]
    pub fn with_placement(self, placement: Transform) -> Self {
        Self { placement, ..self }
    }

    /// The same frame with a [`force`](Self::force).
    #[must_use]
    pub fn with_force(self, force: impl Into<Vec3>) -> Self {
        Self { force: force.into(), ..self }
    }

    /// Whether its time and force can be used. The placement is checked later, with the pose.
    pub(super) fn is_usable(&self) -> bool {
        self.seconds.is_finite() && self.seconds >= 0.0 && self.force.is_finite()
    }
}

/// What [`Springs::step`](super::Springs::step) did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stepped {
    /// How many fixed steps it took.
    pub steps: u32,
    /// Why the frame could not be used: the time was negative, a number was not finite, or the pose
    /// had too few bones. The chains keep their shape, and restart with no velocity at the next
    /// good frame.
    pub refused: Option<Refused>,
}

impl Stepped {
    /// The report of a frame whose input was not taken.
    pub(super) fn refusal(is_pose_too_short: bool) -> Self {
        let reason = if is_pose_too_short { Refused::TooShort } else { Refused::BadNumber };
        Self { steps: 0, refused: Some(reason) }
    }

    /// The report of a frame that was run.
    pub(super) fn after(steps: u32, overflowed: bool) -> Self {
        if overflowed { Self::refusal(false) } else { Self { steps, refused: None } }
    }
}

/// The transform with its rotation normalised, if it is finite and the rotation has some length.
#[inline]
pub(super) fn usable_transform(local: Transform) -> Option<Transform> {
    let rotation = unit_rotation(local.rotation).filter(|_| local.is_finite())?;
    Some(local.with_rotation(rotation))
}
