//! What passes between a grounding and the program on each frame.

use glam::Vec3;

use crate::Transform;
use crate::transform::unit_rotation;

/// A ray that grounding asks the program to cast, in model space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Probe {
    /// Which part of which foot it is for: one for each leg in order, then one for each leg that has
    /// a toe. A solve casts several rays with each.
    pub index: usize,
    /// Straight above the foot or its way ahead, as high as it may step.
    pub origin: Vec3,
    /// Straight down, at length 1.
    pub direction: Vec3,
    /// A hit that is further than this is ignored.
    pub length: f32,
}

/// Where a [`Probe`] met the ground, in model space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub(crate) point: Vec3,
    pub(crate) normal: Vec3,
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
    pub(super) placement: Option<Transform>,
    pub(super) contacts: Option<u32>,
    pub(super) weight: f32,
    /// Whether a foot is lifted out of the animation's own floor, as it is out of other ground.
    pub(super) has_solid_floor: bool,
    /// Whether the ground is known only under each ankle and toe, wherever a ray is cast.
    pub(super) has_few_hits: bool,
}

impl GroundingFrame {
    /// A frame this many seconds after the last. A time that is negative or NaN counts as 0.
    pub fn after(seconds: f32) -> Self {
        Self {
            seconds,
            elevation: 0.0,
            placement: None,
            contacts: None,
            weight: 1.0,
            has_solid_floor: false,
            has_few_hits: false,
        }
    }

    /// How high the model's origin is in the world, in the model's units. Give it whenever the
    /// character changes height: smoothing then works in the world, and hides the jump when a
    /// capsule climbs a step. On a lift or a boat, measure it from that.
    #[must_use]
    pub fn with_elevation(self, elevation: f32) -> Self {
        Self { elevation, ..self }
    }

    /// Where the model is in the world, in place of its elevation. With it, planted feet are held
    /// still. Its height may jump by a stair at a time. On a lift or a boat, measure it from that.
    #[must_use]
    pub fn with_placement(self, model_to_world: Transform) -> Self {
        Self { placement: Some(model_to_world), ..self }
    }

    /// Which feet the clip has planted: bit 0 for the first leg, and so on. Without this, a foot is
    /// planted while it is on the floor and not swinging forward.
    #[must_use]
    pub fn with_contacts(self, bits: u32) -> Self {
        Self { contacts: Some(bits), ..self }
    }

    /// Scales every offset and tilt, from 0 to 1 (the default). Fade it out for a jump.
    #[must_use]
    pub fn with_weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    /// Says that every ray is answered with the hit of the [probe](super::Grounding::probes) that has
    /// its index. [`solve_with_hits`](super::Grounding::solve_with_hits) says so itself.
    #[must_use]
    pub fn with_few_hits(self) -> Self {
        Self { has_few_hits: true, ..self }
    }

    /// For a pose that is a blend, whose feet can be in the floor though no clip's are.
    pub(crate) fn with_solid_floor(self) -> Self {
        Self { has_solid_floor: true, ..self }
    }

    /// The frame with each number in its range. `None` if one cannot be used.
    pub(super) fn checked(mut self) -> Option<Self> {
        if let Some(placement) = &mut self.placement {
            placement.rotation = unit_rotation(placement.rotation)?;
            placement.to_matrix().inverse().is_finite().then_some(())?;
        }
        let is_finite = self.elevation.is_finite() && self.weight.is_finite();
        is_finite.then(|| Self {
            seconds: self.seconds.max(0.0),
            weight: self.weight.min(1.0),
            ..self
        })
    }
}
