//! The times at which a clip is sampled for a format that cannot hold its curves.

use std::collections::BTreeSet;

use flexor::sort::CompactSort;
use flexor::{Clip, Curve, Interpolation, Keyable};

use crate::error::Result;
use crate::limits;

/// The rate of a clip that does not have one.
const DEFAULT_FPS: f32 = 30.0;
/// A key this many frames from a frame is on it, but for rounding.
const ON_FRAME: f64 = 0.002;
/// A jump is written as a ramp of this many frames, since few readers know of stepped keys.
const JUMP: f64 = 0.005;
/// Keys between frames are kept while there are no more than this many to a frame.
const MOST_KEYS_IN_FRAME: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Instant {
    /// The time that is written.
    pub(super) seconds: f64,
    /// The time in the clip. It is after any jump that is on this frame.
    pub(super) sampled_at: f32,
}

pub(super) fn frame_rate(clip: &Clip) -> f64 {
    clip.frame_rate().unwrap_or(DEFAULT_FPS).into()
}

/// Every frame, up to the first that is at or after the clip's end.
pub(super) fn frames(clip: &Clip, bones: usize) -> Result<Vec<Instant>> {
    frames_after_jumps(clip, &KeyTimes::of(clip), bones)
}

/// Every frame, every key between frames, and the instant before every jump. The last is the clip's end.
pub(super) fn frames_and_keys(clip: &Clip, bones: usize) -> Result<Vec<Instant>> {
    let (keys, fps) = (KeyTimes::of(clip), frame_rate(clip));
    let mut instants = frames_after_jumps(clip, &keys, bones)?;
    let most = (instants.len() * MOST_KEYS_IN_FRAME).min(limits::most_frames(bones));
    let at = |seconds: f64| Instant { seconds, sampled_at: seconds as f32 };
    let is_between = |time: &f32| *time > 0.0 && frame_of(*time, fps).is_none();
    if is_between(&clip.seconds()) {
        instants.retain(|instant| instant.seconds < clip.seconds().into());
        instants.push(at(clip.seconds().into()));
    }
    let between = keys.all.iter().copied().map(f32::from_bits).filter(is_between);
    let holds = keys.jumps.iter().map(|&bits| f64::from(f32::from_bits(bits)) - JUMP / fps);
    let extra: Vec<f64> = between.map(f64::from).chain(holds.filter(|time| *time > 0.0)).collect();
    if instants.len() + extra.len() <= most {
        instants.extend(extra.into_iter().map(at));
        instants.order_by(|a, b| a.seconds.total_cmp(&b.seconds));
        instants.dedup_by(|later, earlier| later.seconds as f32 == earlier.seconds as f32);
    }
    Ok(instants)
}

fn frames_after_jumps(clip: &Clip, keys: &KeyTimes, bones: usize) -> Result<Vec<Instant>> {
    let fps = frame_rate(clip);
    let end = clip.seconds();
    let last = frame_of(end, fps).unwrap_or((f64::from(end) * fps).ceil() as usize);
    limits::check_output(last.saturating_add(1), bones)
        .map_err(|error| error.at(format!("clip `{}`", clip.name())))?;
    let times = (0..=last).map(|frame| frame as f64 / fps);
    let mut frames: Vec<_> =
        times.map(|seconds| Instant { seconds, sampled_at: seconds as f32 }).collect();
    for time in keys.jumps.iter().copied().map(f32::from_bits) {
        if let Some(frame) = frame_of(time, fps).and_then(|frame| frames.get_mut(frame)) {
            frame.sampled_at = frame.sampled_at.max(time);
        }
    }
    Ok(frames)
}

/// The frame that a time is on, if it is on one.
fn frame_of(time: f32, fps: f64) -> Option<usize> {
    let frame = f64::from(time) * fps;
    let slack = ON_FRAME + frame * f64::from(f32::EPSILON);
    ((frame - frame.round()).abs() <= slack).then(|| frame.round() as usize)
}

/// The times of a clip's keys, as bits.
#[derive(Default)]
struct KeyTimes {
    all: BTreeSet<u32>,
    /// Those at which a curve jumps.
    jumps: BTreeSet<u32>,
    /// The lists that are in `all`, by address. Most curves share theirs.
    seen: BTreeSet<*const f32>,
}

impl KeyTimes {
    fn of(clip: &Clip) -> Self {
        let mut keys = Self::default();
        let fps = frame_rate(clip);
        for track in clip.tracks() {
            track.translation.iter().chain(&track.scale).for_each(|curve| keys.add(curve, fps));
            track.rotation.iter().for_each(|curve| keys.add(curve, fps));
        }
        clip.named_curves().values().for_each(|curve| keys.add(curve, fps));
        keys
    }

    fn add<T: Keyable + PartialEq>(&mut self, curve: &Curve<T>, fps: f64) {
        let times = curve.times();
        if self.seen.insert(times.as_ptr()) {
            self.all.extend(times.iter().map(|time| time.to_bits()));
        }
        if curve.interpolation() == Interpolation::Cubic {
            return;
        }
        let is_stepped = curve.interpolation() == Interpolation::Step;
        for (span, values) in times.windows(2).zip(curve.values().windows(2)) {
            let is_sudden = is_stepped || f64::from(span[1] - span[0]) * fps < ON_FRAME;
            if is_sudden && values[0] != values[1] {
                self.jumps.insert(span[1].to_bits());
            }
        }
    }
}
