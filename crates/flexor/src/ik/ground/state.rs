//! What a grounding remembers of one character from frame to frame.

use super::Grounding;
use super::foot::FootState;
use super::roll::Roll;
use super::smoothing::SmoothedValue;
use super::travel::Travel;
use crate::ik::Outcome;

/// One character's smoothing, and what its last grounding did. A new one has no history, so its
/// first frame goes straight to the ground. The default fits any grounding.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GroundingState {
    pub(super) travel: Travel,
    /// How much longer the ground counts as uneven, and that as a smoothed weight.
    pub(super) uneven_seconds: f32,
    pub(super) unevenness: SmoothedValue,
    /// The height that the hind and the fore legs stand at.
    pub(super) supports: [SmoothedValue; 2],
    /// How far the body is below those, for a foot that is downhill to be in reach.
    pub(super) stoop: SmoothedValue,
    pub(super) feet: [FootState; Grounding::MAX_LEGS],
    pub(super) rolls: [Roll; Grounding::MAX_LEGS],
    pub(super) pelvis_offset: f32,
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
        self.feet.get(leg).is_some_and(|foot| foot.ground.is_some())
    }

    /// What this leg's solver reported.
    pub fn outcome(&self, leg: usize) -> Option<Outcome> {
        self.feet.get(leg)?.outcome
    }
}
