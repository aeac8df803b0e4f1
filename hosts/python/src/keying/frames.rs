//! A host's times as a shot's frames.

/// Times nearer than this, in frames, are the same key.
const SAME_TIME: f64 = 0.01;

/// Numbers a host's times, which may be negative or have fractions, with whole frames from 0 up.
///
/// Order is kept. So are distances, but that two times are always at least one frame apart. Whole
/// times from 0 up are thus their own frames.
#[derive(Debug)]
pub(super) struct FrameNumbers {
    times: Vec<f64>,
    frames: Vec<u32>,
}

impl FrameNumbers {
    /// Takes every time that needs a frame of its own. There must be at least one.
    pub(super) fn new(mut times: Vec<f64>) -> Self {
        times.sort_by(f64::total_cmp);
        times.dedup_by(|late, early| *late - *early < SAME_TIME);
        let mut frame = times[0].max(0.0).round() as u32;
        let mut frames = vec![frame];
        for pair in times.windows(2) {
            let gap = (pair[1] - pair[0]).round().max(1.0);
            frame = frame.saturating_add(gap as u32);
            frames.push(frame);
        }
        Self { times, frames }
    }

    /// The frame of one of the times that were given.
    pub(super) fn frame(&self, time: f64) -> u32 {
        self.frames[self.times.partition_point(|&known| known <= time).saturating_sub(1)]
    }

    /// The time of any frame. It is counted in whole frames from the nearest given time.
    pub(super) fn time(&self, frame: impl Into<i64>) -> f64 {
        let frame = frame.into();
        let past = |index: usize| frame - i64::from(self.frames[index]);
        let later = self.frames.partition_point(|&known| i64::from(known) <= frame);
        let before = later.saturating_sub(1);
        let after = later.min(self.frames.len() - 1);
        let nearest = if past(before) < -past(after) { before } else { after };
        self.times[nearest] + past(nearest) as f64
    }
}
