//! How a frame of any length becomes fixed steps. Times here are measured in steps.
//!
//! A frame takes up to three kinds of pass, in this order: a restart if there is no last step to go on
//! from, each whole step that fits, and a preview of what is left over.

use super::description::SpringDescription;
use super::kernel::PassKind;
use crate::wide::lanes_of;

/// A frame that ends this near a step, as a fraction of one, ends on it.
const ON_THE_STEP: f32 = 1e-3;

/// The passes of one character's frame. The default has none.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FrameSchedule {
    frame_length: f32,
    /// The time from the last step, or from the restart, to the end of the frame.
    time_to_simulate: f32,
    /// Whether the frame has no connection with the one before it.
    pub(super) is_cut: bool,
    restarts: bool,
    previews: bool,
    pub(super) steps: u32,
}

impl FrameSchedule {
    /// `phase` is the time from the last step to the start of the frame.
    pub(super) fn new(
        description: &SpringDescription,
        seconds: f32,
        phase: f32,
        is_cut: bool,
    ) -> Self {
        let max_steps = description.max_steps as f32;
        let frame_length = (seconds * description.reference_rate).min(f32::MAX);
        // Of a frame that needs too many steps, only the end is simulated.
        let restarts = is_cut || phase + frame_length + ON_THE_STEP >= max_steps + 1.0;
        let time_to_simulate =
            if restarts { frame_length.min(max_steps) } else { phase + frame_length };
        let steps = (time_to_simulate + ON_THE_STEP) as u32;
        let mut schedule =
            Self { frame_length, time_to_simulate, is_cut, restarts, previews: false, steps };
        // With no step, the bones must still be swung against the new pose.
        schedule.previews = schedule.phase() > 0.0 || (steps == 0 && !is_cut);
        schedule
    }

    /// The time from the frame's last step to its end.
    pub(super) fn phase(&self) -> f32 {
        self.steps.checked_sub(1).map_or(self.time_to_simulate, |last| self.time_left_after(last))
    }

    // `restart`, `step` and `preview` give how far through the frame that pass is, from 0 to 1, or
    // `None` if the frame has no such pass.

    fn restart(&self) -> Option<f32> {
        self.restarts.then(|| self.fraction(self.time_to_simulate))
    }

    fn step(&self, index: u32) -> Option<f32> {
        (index < self.steps).then(|| self.fraction(self.time_left_after(index)))
    }

    fn preview(&self) -> Option<f32> {
        self.previews.then_some(1.0)
    }

    fn time_left_after(&self, step: u32) -> f32 {
        let left_before = self.time_to_simulate - step as f32;
        if left_before < 1.0 + ON_THE_STEP { 0.0 } else { left_before - 1.0 }
    }

    /// How far through the frame it is when this much time is left.
    fn fraction(&self, time_left: f32) -> f32 {
        if self.frame_length > 0.0 {
            (1.0 - time_left / self.frame_length).clamp(0.0, 1.0)
        } else {
            1.0
        }
    }
}

/// One character, or a batch of them, that has read a new pose and is ready for its passes.
pub(super) trait PassRunner {
    /// Runs one pass for each character that `fraction_of` gives a fraction for: how far the pose of
    /// that pass is from the last frame's to the new one's. Returns a bit for each character whose
    /// result is not finite.
    fn run_pass(&mut self, kind: PassKind, fraction_of: &dyn Fn(usize) -> Option<f32>) -> u16;

    /// Drops a character's swing and speed.
    fn reset(&mut self, character: usize);
}

/// Runs a frame's passes, given each character's schedule. Returns a bit for each character whose
/// numbers overflowed. Its chains are reset to the input pose, with no swing or velocity.
#[inline]
pub(super) fn run_frame(runner: &mut impl PassRunner, schedules: &[FrameSchedule]) -> u16 {
    let mut overflowed =
        runner.run_pass(PassKind::Restart, &|character| schedules[character].restart());
    let most_steps = schedules.iter().map(|schedule| schedule.steps).max().unwrap_or(0);
    for index in 0..most_steps {
        overflowed |=
            runner.run_pass(PassKind::Step, &|character| schedules[character].step(index));
    }
    overflowed |= runner.run_pass(PassKind::Preview, &|character| schedules[character].preview());
    if overflowed != 0 {
        lanes_of(overflowed).for_each(|character| runner.reset(character));
        let at_frame_end = |character: usize| (overflowed >> character & 1 == 1).then_some(1.0);
        runner.run_pass(PassKind::Restart, &at_frame_end);
    }
    overflowed
}
