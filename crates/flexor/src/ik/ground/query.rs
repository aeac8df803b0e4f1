//! What passes between a grounding and the program on each frame.

use glam::Vec3;

/// A ray that grounding asks the program to cast, in model space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Probe {
    /// Which ray it is: one for each leg in order, then one for each leg that has a toe.
    pub index: usize,
    /// Straight above the foot, as high as it may step.
    pub origin: Vec3,
    /// Straight down, at length 1.
    pub direction: Vec3,
    /// A hit that is further than this is ignored.
    pub length: f32,
}

/// Where a [`Probe`] met the ground, in model space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub(super) point: Vec3,
    pub(super) normal: Vec3,
}

impl Hit {
    /// A point of the ground and its normal, at any length. The point need not be exactly on the
    /// ray, since the ground is taken to be a plane there. One that is not finite counts as no hit.
    pub fn new(point: impl Into<Vec3>, normal: impl Into<Vec3>) -> Self {
        Self { point: point.into(), normal: normal.into() }
    }
}

/// What a [`Grounding`](super::Grounding) needs to know about one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GroundingFrame {
    pub(super) seconds: f32,
    pub(super) elevation: f32,
    pub(super) weight: f32,
}

impl GroundingFrame {
    /// A frame this many seconds after the last. A time that is negative or NaN counts as 0.
    pub fn after(seconds: f32) -> Self {
        Self { seconds, elevation: 0.0, weight: 1.0 }
    }

    /// How high the model's origin is in the world, in the model's units. Give it whenever the
    /// character changes height: smoothing then works in the world, and hides the jump when a
    /// capsule climbs a step. On a lift or a boat, measure it from that.
    #[must_use]
    pub fn with_elevation(self, elevation: f32) -> Self {
        Self { elevation, ..self }
    }

    /// Scales every offset and tilt, from 0 to 1 (the default). Fade it out for a jump.
    #[must_use]
    pub fn with_weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }
}
