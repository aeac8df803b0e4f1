//! Trimming a clip and changing its speed. Both keep each curve's own keys and interpolation.

use std::ops::RangeInclusive;

use flexor::{Clip, Curve, Error, Interpolation};

use crate::motion::curves::{CurveEdit, Frames, Key, ON_FRAME, constant, is_constant};
use crate::motion::error::MotionError;

const SPEEDS: RangeInclusive<f32> = 0.01..=100.0;

/// Only these frames of the clip, both included. The result starts at time 0.
///
/// Frames are numbered at the clip's [own rate](Clip::frame_rate), or else at 30 a second.
///
/// # Errors
/// The range runs backward, or goes past the clip's last frame.
pub fn trim_clip(clip: &Clip, frames: RangeInclusive<u32>) -> Result<Clip, MotionError> {
    let own = Frames::of(clip);
    let (first, last) = frames.into_inner();
    if first > last || last as usize > own.last {
        let clip = clip.name().to_owned();
        return Err(MotionError::Range { clip, first, last, last_of_clip: own.last });
    }
    let seconds = own.time((last - first) as usize);
    Ok(Trim { frames: own, from: f64::from(first) / own.fps, seconds }.clip(clip, seconds)?)
}

/// The number of a clip's last frame, as [`trim_clip`] counts them.
pub fn last_frame_of(clip: &Clip) -> u32 {
    u32::try_from(Frames::of(clip).last).unwrap_or(u32::MAX)
}

/// The clip played `speed` times as fast. Its frame rate stays, so 2 halves the number of frames.
///
/// # Errors
/// The speed is not from 0.01 to 100.
pub fn speed_clip(clip: &Clip, speed: f32) -> Result<Clip, MotionError> {
    if !SPEEDS.contains(&speed) {
        return Err(MotionError::Speed(speed));
    }
    if speed == 1.0 {
        return Ok(clip.clone());
    }
    let change = SpeedChange { frames: Frames::of(clip), speed };
    Ok(change.clip(clip, change.time(clip.seconds()))?)
}

struct Trim {
    frames: Frames,
    /// Where the part that is kept starts, and how long it lasts.
    from: f64,
    seconds: f32,
}

impl CurveEdit for Trim {
    fn curve<T: Key>(&self, curve: &Curve<T>) -> Result<Curve<T>, Error> {
        if is_constant(curve) {
            return constant(curve.values()[0]);
        }
        let times = curve.times();
        // A key's time is rounded, and a stepped key on the first or the last frame must count.
        let on_key = |time: f64| {
            let slack = (ON_FRAME / self.frames.fps).max(time * f64::from(f32::EPSILON));
            let passed = times.partition_point(|&key| f64::from(key) <= time + slack);
            let key = times[..passed].last().filter(|&&key| f64::from(key) >= time - slack);
            key.copied().unwrap_or(time as f32)
        };
        let start = on_key(self.from);
        let end = on_key(self.from + f64::from(self.seconds));
        if end <= start {
            return constant(curve.sample(start));
        }
        let inner =
            times.partition_point(|&key| key <= start)..times.partition_point(|&key| key < end);
        let shifted = times[inner.clone()]
            .iter()
            .map(|&key| self.frames.snapped(f64::from(key) - self.from).clamp(0.0, self.seconds));
        let new_times: Vec<f32> = [0.0].into_iter().chain(shifted).chain([self.seconds]).collect();

        let values = if curve.interpolation() == Interpolation::Cubic {
            let mut keys = curve.values().to_vec();
            // The outermost tangents were never used, and the curve holds beyond them.
            let last = keys.len() - 1;
            keys[0] = keys[0] * 0.0;
            keys[last] = keys[last] * 0.0;
            let first = spline_key(curve, inner.start, start);
            let last = spline_key(curve, inner.end, end);
            [&first, &keys[3 * inner.start..3 * inner.end], &last].concat()
        } else {
            [&[curve.sample(start)], &curve.values()[inner], &[curve.sample(end)]].concat()
        };
        Curve::new(curve.interpolation(), new_times, values)
    }
}

/// The in tangent, value and out tangent of a cubic curve at a time in the span before the key `next`.
fn spline_key<T: Key>(curve: &Curve<T>, next: usize, time: f32) -> [T; 3] {
    let value = curve.sample(time);
    let Some(&[before, after]) = next.checked_sub(1).and_then(|key| curve.times().get(key..=next))
    else {
        return [value * 0.0, value, value * 0.0];
    };
    let span = after - before;
    let t = (time - before) / span;
    let [from, leaving, arriving, to] = [0, 1, 2, 3].map(|at| curve.values()[3 * next - 2 + at]);
    // The derivative of the Hermite basis.
    let tangent = (to - from) * (6.0 * t * (1.0 - t) / span)
        + leaving * ((1.0 - t) * (1.0 - 3.0 * t))
        + arriving * (t * (3.0 * t - 2.0));
    [tangent, value, tangent]
}

struct SpeedChange {
    frames: Frames,
    speed: f32,
}

impl SpeedChange {
    fn time(&self, old: f32) -> f32 {
        self.frames.snapped(f64::from(old) / f64::from(self.speed))
    }
}

impl CurveEdit for SpeedChange {
    fn curve<T: Key>(&self, curve: &Curve<T>) -> Result<Curve<T>, Error> {
        let times: Vec<f32> = curve.times().iter().map(|&time| self.time(time)).collect();
        let mut values = curve.values().to_vec();
        if curve.interpolation() == Interpolation::Cubic {
            // Tangents are per second.
            for [arriving, _, leaving] in values.as_chunks_mut().0 {
                *arriving = *arriving * self.speed;
                *leaving = *leaving * self.speed;
            }
        }
        Curve::new(curve.interpolation(), times, values)
    }
}
