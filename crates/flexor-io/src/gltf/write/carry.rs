//! The channels of a base clip that move no bone, carried into the clip that was made on it.

use std::collections::BTreeSet;

use flexor::{Bone, Interpolation};
use serde_json::Value;

use super::builder::Builder;
use super::clip::{Animation, rising};
use crate::error::Result;
use crate::gltf::GltfDocument;
use crate::gltf::accessor::{Accessor, Component};
use crate::gltf::json::Json;
use crate::gltf::named::{NamedProperty, named_target};
use crate::gltf::read::{interpolation, target};
use crate::limits::Allowance;

/// Internal: it may change in any release.
///
/// How a base clip lies in a new one, in seconds.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// The time in the base clip at which the part that is played starts.
    pub from: f32,
    /// How many times as fast it plays. All other times are at that speed.
    pub speed: f32,
    /// How long the part lasts.
    pub period: f32,
    /// How often it plays.
    pub plays: u32,
    /// The times in the part at which its first play, and each later one, starts.
    pub starts: [f32; 2],
    /// From the end of one play to the start of the next.
    pub gap: f32,
}

/// Leaves out those that the new clip has `written` from its own named curves. It lasts until `end`.
pub(super) fn other_channels(
    builder: &mut Builder,
    animation: &mut Animation,
    document: &GltfDocument,
    base: usize,
    (timing, end): (Timing, f32),
    written: &BTreeSet<(Bone, NamedProperty)>,
) -> Result<()> {
    let base = document.list("animations").item(base);
    let allowance = Allowance::numbers(builder.binary.len());
    let starts_as_it_did =
        timing.plays <= 1 && timing.from + timing.starts[0] == 0.0 && timing.speed == 1.0;
    let ends_in_time = |sampler: &Json<'_>| -> Result<bool> {
        let times = Accessor::at(document, &sampler.get("input"))?.floats(&allowance)?;
        Ok(times.last().is_none_or(|&last| last <= timing.period.min(end) * (1.0 + 1e-5)))
    };
    for channel in base.get("channels").objects()? {
        let is_written = named_target(&channel).is_some_and(|named| written.contains(&named));
        if target(document, &channel)?.is_none() && !is_written {
            let sampler = channel.get("sampler").follow(&base.get("samplers"))?;
            let sampler = match starts_as_it_did && ends_in_time(&sampler).unwrap_or(true) {
                true => sampler.value.clone(),
                false => retimed(builder, document, &sampler, timing, end, &allowance)?,
            };
            animation.add(channel.value.clone(), sampler);
        }
    }
    Ok(())
}

/// A copy of a sampler, trimmed, sped up, repeated and then cut at the end.
fn retimed(
    builder: &mut Builder,
    document: &GltfDocument,
    sampler: &Json<'_>,
    timing: Timing,
    end: f32,
    allowance: &Allowance,
) -> Result<Value> {
    let times = Accessor::at(document, &sampler.get("input"))?.floats(allowance)?;
    let output = Accessor::at(document, &sampler.get("output"))?;
    let mut source =
        Keys { interpolation: interpolation(sampler)?, times, numbers: output.floats(allowance)? };
    let parts = if source.interpolation == Interpolation::Cubic { 3 } else { 1 };
    if output.count == 0 || !output.count.is_multiple_of(parts * source.times.len()) {
        return Err(sampler.fault("its values do not divide among its keys"));
    }
    source.start_at(timing.from);
    source.speed_up(timing.speed);
    source.cut(timing.period);
    let needed = (end / (timing.period - timing.starts[1])).ceil() as u32;
    let plays = timing.plays.min(needed).max(1);
    allowance.spend(source.numbers.len().saturating_mul(plays as usize))?;
    let mut keys = source.repeated(Timing { plays, ..timing });
    keys.cut(end);
    let mut copy = sampler.value.clone();
    copy["input"] = builder.times(&keys.times).into();
    let numbers = keys.numbers.iter();
    // An animated pointer to a boolean, such as a node's visibility, must be of bytes.
    let accessor = if output.is_of_whole_bytes() && keys.interpolation == Interpolation::Step {
        builder.accessor((Component::U8, output.width), None, numbers.map(|&byte| [byte as u8]))
    } else {
        let numbers = numbers.map(|number| number.to_le_bytes());
        builder.accessor((Component::F32, output.width), None, numbers)
    };
    copy["output"] = accessor.into();
    Ok(copy)
}

/// A curve whose keys each have the same count of numbers, 1 or more.
#[derive(Clone)]
struct Keys {
    interpolation: Interpolation,
    times: Vec<f32>,
    numbers: Vec<f32>,
}

impl Keys {
    fn stride(&self) -> usize {
        self.numbers.len() / self.times.len()
    }

    /// Drops what is before `from`, keeps the shape after it, and makes that time 0.
    fn start_at(&mut self, from: f32) {
        if from <= 0.0 {
            return;
        }
        // A key's time is rounded, and a stepped key on the first frame must count.
        let passed = self.times.partition_point(|&time| time <= from * (1.0 + 1e-5));
        if let Some(last_passed) = passed.checked_sub(1) {
            let stride = self.stride();
            let mut earlier = self.clone();
            earlier.cut(from.max(self.times[last_passed]));
            let mut first = earlier.numbers.split_off(earlier.numbers.len() - stride);
            if self.interpolation == Interpolation::Cubic && self.times[last_passed] < from {
                // The spline leaves the new key as it arrives there.
                first.copy_within(..stride / 3, 2 * stride / 3);
            }
            self.numbers.splice(..passed * stride, first);
            self.times.splice(..passed, [from]);
        }
        self.times.iter_mut().for_each(|time| *time -= from);
        if let ([_], Interpolation::Cubic) = (&self.times[..], self.interpolation) {
            // A spline needs two keys.
            self.times.push(f32::MIN_POSITIVE);
            self.numbers = self.numbers.repeat(2);
        }
    }

    fn speed_up(&mut self, speed: f32) {
        self.times.iter_mut().for_each(|time| *time /= speed);
        if self.interpolation == Interpolation::Cubic {
            let width = self.stride() / 3;
            let tangents =
                self.numbers.chunks_mut(width).enumerate().filter(|(part, _)| part % 3 != 1);
            tangents.flat_map(|(_, numbers)| numbers).for_each(|number| *number *= speed);
        }
    }

    /// Each play holds its first and last values out to its own ends, as a lone play does.
    fn repeated(mut self, Timing { period, plays, starts, gap, .. }: Timing) -> Self {
        let stride = self.stride();
        if self.interpolation == Interpolation::Cubic {
            let end = self.numbers.len();
            self.numbers[..stride / 3].fill(0.0);
            self.numbers[end - stride / 3..].fill(0.0);
        }
        let still = |key: &[f32]| -> Vec<f32> {
            let moving =
                |n: usize| self.interpolation == Interpolation::Cubic && 3 * n / stride != 1;
            key.iter()
                .enumerate()
                .map(|(n, &number)| if moving(n) { 0.0 } else { number })
                .collect()
        };
        if plays > 1 && self.times[0] > 0.0 {
            self.numbers.splice(..0, still(&self.numbers[..stride]));
            self.times.insert(0, 0.0);
        }
        if plays > 1 && self.times.last() < Some(&period) {
            self.numbers.extend(still(&self.numbers[self.numbers.len() - stride..]));
            self.times.push(period);
        }
        let mut times = Vec::new();
        let mut numbers = Vec::new();
        for play in 0..plays {
            let (from, begins) = match play {
                0 => (starts[0], 0.0),
                _ => (
                    starts[1],
                    period - starts[0] + gap + (play - 1) as f32 * (period - starts[1] + gap),
                ),
            };
            // Of the keys up to `from`, only the last is kept, and it is moved there.
            let is_passed = |&time: &f32| from > 0.0 && time <= from;
            let first = self.times.partition_point(is_passed).saturating_sub(1);
            times.extend(self.times[first..].iter().map(|time| begins + (time - from).max(0.0)));
            numbers.extend_from_slice(&self.numbers[first * stride..]);
        }
        Self { times: rising(&times), numbers, ..self }
    }

    /// Drops what is after `end`, and keeps the shape up to there.
    fn cut(&mut self, end: f32) {
        let (stride, next) = (self.stride(), self.times.partition_point(|&time| time < end));
        if next == self.times.len() {
            return;
        }
        let after = std::mem::replace(&mut self.times[next], end);
        self.times.truncate(next + 1);
        self.numbers.truncate((next + 1) * stride);
        if next == 0 || after == end {
            if self.interpolation == Interpolation::Cubic && next == 0 {
                // A spline needs two keys.
                self.times.push(end.next_up().max(f32::MIN_POSITIVE));
                self.numbers = self.numbers.repeat(2);
            }
            return;
        }
        let span = after - self.times[next - 1];
        let t = (end - self.times[next - 1]) / span;
        let (from, to) = self.numbers[(next - 1) * stride..].split_at_mut(stride);
        match self.interpolation {
            Interpolation::Step => to.copy_from_slice(from),
            Interpolation::Cubic => cut_spline(from, to, span, t),
            _ => to.iter_mut().zip(from).for_each(|(to, from)| *to = *from + (*to - *from) * t),
        }
    }
}

/// Moves the key `to` back along a Hermite segment, to the fraction `t`. Each key is its
/// in-tangents, its values and its out-tangents.
fn cut_spline(from: &[f32], to: &mut [f32], span: f32, t: f32) {
    let width = from.len() / 3;
    for n in 0..width {
        let (start, leaving, arriving) =
            (from[width + n], from[2 * width + n] * span, to[n] * span);
        let rise = to[width + n] - start;
        let square = 3.0 * rise - 2.0 * leaving - arriving;
        let cube = leaving + arriving - 2.0 * rise;
        to[width + n] = start + t * (leaving + t * (square + t * cube));
        to[n] = (leaving + t * (2.0 * square + 3.0 * t * cube)) / span;
    }
}
