//! Which passes one frame takes. Times are in steps.

use super::SpringDescription;

/// A frame that ends this near a step, as a fraction of one, ends on it.
const ON_THE_STEP: f32 = 1e-3;

/// Each pass is given as how far its pose is from the last frame's to this one's.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Schedule {
    /// The frame's length.
    span: f32,
    /// From the last step, or from where the tails are seated, to the frame's end.
    start: f32,
    seats: bool,
    shows: bool,
    pub(super) steps: u32,
}

impl Schedule {
    /// `phase` is the time since the last step. After a `cut` there is no last step.
    pub(super) fn new(
        description: &SpringDescription,
        seconds: f32,
        phase: f32,
        cut: bool,
    ) -> Self {
        let most = description.max_steps as f32;
        let span = (seconds * description.reference_rate).min(f32::MAX);
        let seats = cut || phase + span + ON_THE_STEP >= most + 1.0;
        let start = if seats { span.min(most) } else { phase + span };
        let steps = (start + ON_THE_STEP) as u32;
        let schedule = Self { span, start, seats, shows: false, steps };
        Self { shows: schedule.phase() > 0.0 || (steps == 0 && !cut), ..schedule }
    }

    pub(super) fn seat(&self) -> Option<f32> {
        self.seats.then(|| self.fraction(self.start))
    }

    pub(super) fn step(&self, index: u32) -> Option<f32> {
        (index < self.steps).then(|| self.fraction(self.left_after(index)))
    }

    pub(super) fn show(&self) -> Option<f32> {
        self.shows.then_some(1.0)
    }

    /// The time from the frame's last step to its end.
    pub(super) fn phase(&self) -> f32 {
        self.steps.checked_sub(1).map_or(self.start, |last| self.left_after(last))
    }

    fn left_after(&self, step: u32) -> f32 {
        let left = self.start - step as f32;
        if left < 1.0 + ON_THE_STEP { 0.0 } else { left - 1.0 }
    }

    fn fraction(&self, left: f32) -> f32 {
        if self.span > 0.0 { (1.0 - left / self.span).clamp(0.0, 1.0) } else { 1.0 }
    }
}
