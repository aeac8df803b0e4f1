//! What a grounding remembers of one character from frame to frame.

use super::Grounding;
use super::smoothing::SmoothedValue;
use crate::ik::Outcome;

/// One character's smoothing, and what its last grounding did. A new one has no history, so its
/// first frame goes straight to the ground. The default fits any grounding.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GroundingState {
    /// The model's height in the world on the last frame, if there was one.
    pub(super) elevation: Option<f32>,
    /// The height that the hind and the fore legs stand at.
    pub(super) supports: [SmoothedValue; 2],
    pub(super) feet: [FootState; Grounding::MAX_LEGS],
    pub(super) pelvis_offset: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct FootState {
    /// The ground's, above the animation's floor.
    pub(super) height: SmoothedValue,
    /// The ground's, along each axis of model space.
    pub(super) slope: [SmoothedValue; 3],
    pub(super) has_ground: bool,
    pub(super) outcome: Option<Outcome>,
}

impl GroundingState {
    /// Forgets all smoothing, as after a teleport.
    pub fn reset(&mut self) {
        *self = Self::default();
    }

    /// How far the pelvis was raised, in model space. A camera can follow it.
    pub fn pelvis_offset(&self) -> f32 {
        self.pelvis_offset
    }

    /// Whether there was ground within reach under this leg.
    pub fn has_ground(&self, leg: usize) -> bool {
        self.feet.get(leg).is_some_and(|foot| foot.has_ground)
    }

    /// What this leg's solver reported.
    pub fn outcome(&self, leg: usize) -> Option<Outcome> {
        self.feet.get(leg)?.outcome
    }

    /// Notes the model's new elevation, and keeps the smoothed heights where they were in the
    /// world. Returns false if there is no history, or the model has moved by more than `max_rise`
    /// and so must have been teleported.
    pub(super) fn move_to(&mut self, elevation: f32, max_rise: f32, leg_count: usize) -> bool {
        let rise = self.elevation.replace(elevation).map(|last| elevation - last);
        let Some(rise) = rise.filter(|rise| rise.abs() <= max_rise) else { return false };
        let feet = self.feet.iter_mut().take(leg_count);
        for height in feet.map(|foot| &mut foot.height).chain(&mut self.supports) {
            height.raise_origin(rise);
        }
        true
    }
}
