//! What is playing, and the cross-fade between it all.
//!
//! There is one fade at a time. It takes every weight from what it was when the fade began, to 1
//! for the fade's target and to 0 for the rest. So a fade that interrupts another starts from the
//! very pose that was showing.

use super::gaits::GaitClock;
use crate::easing::smoothstep;

/// How many motions can show at once.
pub(super) const MAX_PLAYING: usize = 8;

/// A clip or a set of gaits, by index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Motion {
    Clip(usize),
    Gaits(usize),
}

/// A motion with its clock.
#[derive(Clone, Copy, Debug)]
pub(super) struct Playing {
    pub(super) motion: Motion,
    pub(super) rate: f32,
    pub(super) is_looping: bool,
    /// A clip's time.
    pub(super) seconds: f64,
    pub(super) gait_clock: GaitClock,
}

/// A slot is named by its index, and `None` names the pose beneath the player.
#[derive(Clone, Copy, Debug)]
pub(super) struct CrossFade {
    pub(super) slots: [Option<Playing>; MAX_PLAYING],
    start_weights: [f32; MAX_PLAYING],
    start_weight_beneath: f32,
    target: Option<usize>,
    elapsed: f32,
    duration: f32,
}

impl Default for CrossFade {
    fn default() -> Self {
        Self {
            slots: [None; MAX_PLAYING],
            start_weights: [0.0; MAX_PLAYING],
            start_weight_beneath: 1.0,
            target: None,
            elapsed: 0.0,
            duration: 0.0,
        }
    }
}

impl CrossFade {
    /// The weights of all the slots and of the pose beneath total 1.
    pub(super) fn weight(&self, slot: Option<usize>) -> f32 {
        let is_over = self.elapsed >= self.duration;
        let progress = if is_over { 1.0 } else { smoothstep(self.elapsed / self.duration) };
        let start = slot.map_or(self.start_weight_beneath, |slot| self.start_weights[slot]);
        start * (1.0 - progress) + if slot == self.target { progress } else { 0.0 }
    }

    pub(super) fn begin(&mut self, target: Option<usize>, duration: f32) {
        let weights = std::array::from_fn(|slot| self.weight(Some(slot)));
        self.start_weight_beneath = self.weight(None);
        self.start_weights = weights;
        self.target = target;
        self.elapsed = 0.0;
        self.duration = duration;
    }

    pub(super) fn advance(&mut self, seconds: f32) {
        self.elapsed = (self.elapsed + seconds).min(self.duration);
    }

    /// Adds a motion at weight 0, and returns its slot. Begin a fade next.
    ///
    /// If all the slots are taken, the faintest motion but `kept` gives its weight to the strongest.
    pub(super) fn add(&mut self, playing: Playing, kept: Option<usize>) -> usize {
        // Hold the weights as they are now.
        self.begin(self.target, f32::MAX);
        let weights = self.start_weights;
        let by_weight = |a: &usize, b: &usize| weights[*a].total_cmp(&weights[*b]);
        let free = self.slots.iter().position(Option::is_none);
        let faintest = (0..MAX_PLAYING).filter(|&slot| Some(slot) != kept).min_by(by_weight);
        let slot = free.or(faintest).unwrap_or(0);
        if let Some(strongest) = (0..MAX_PLAYING).filter(|&other| other != slot).max_by(by_weight) {
            self.start_weights[strongest] += weights[slot];
        }
        self.start_weights[slot] = 0.0;
        self.slots[slot] = Some(playing);
        slot
    }

    /// Frees the slots that have faded out, but for those `kept`.
    pub(super) fn drop_faded(&mut self, kept: [Option<usize>; 2]) {
        for slot in 0..MAX_PLAYING {
            let is_taken = self.slots[slot].is_some();
            if is_taken && !kept.contains(&Some(slot)) && self.weight(Some(slot)) <= 0.0 {
                self.slots[slot] = None;
            }
        }
    }
}
