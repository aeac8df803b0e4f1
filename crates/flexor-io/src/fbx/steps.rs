//! Stepped keys, which evaluating a take on every frame would turn into ramps.

use std::collections::{BTreeMap, BTreeSet};

use flexor::{Curve, Interpolation, Keyable};

use crate::error::Result;
use crate::limits::Allowance;

/// A jump this many frames from a sample is on it, but for rounding.
const ON_SAMPLE: f64 = 0.002;
/// Flexor writes a jump as a ramp that is shorter than this many frames. It is this many times as
/// steep as the curve on either side, and rises by more than this part of its value.
const BRIEF: f64 = 0.01;
const STEEPER: f64 = 20.0;
const ROUNDING: f64 = 1e-5;

/// The times in the file that have the values from before a jump, and from after it.
#[derive(Clone, Copy, Debug)]
struct Jump {
    before: f64,
    after: f64,
}

/// Where a take's curves jump.
pub(super) struct Steps<'a> {
    /// By the `element_id` of what is animated, and the name of its property.
    jumps: BTreeMap<(u32, &'a str), Vec<Jump>>,
    /// When the take begins in the file, and the length of a frame, in seconds.
    begin: f64,
    frame: f64,
    keys: &'a Allowance,
}

impl<'a> Steps<'a> {
    pub(super) fn of(
        take: &'a ufbx::AnimStack,
        begin: f64,
        rate: f64,
        keys: &'a Allowance,
    ) -> Result<Self> {
        let frame = rate.recip();
        let mut jumps: BTreeMap<_, Vec<Jump>> = BTreeMap::new();
        for property in take.layers.iter().flat_map(|layer| layer.anim_props.iter()) {
            for curve in property.anim_value.curves.iter().flatten() {
                let own = &*curve.keyframes;
                let found: Vec<Jump> =
                    (1..own.len()).filter_map(|key| jump_to(own, key, frame)).collect();
                if !found.is_empty() {
                    keys.spend(found.len())?;
                    let name = (property.element.element_id, &*property.prop_name);
                    jumps.entry(name).or_default().extend(found);
                }
            }
        }
        Ok(Self { jumps, begin, frame, keys })
    }

    /// A property's curve, if it jumps. It has `values` at the clip's `times`, and `at` evaluates it at
    /// a time in the file. One that only holds and jumps is stepped. Any other gains a key just before
    /// each jump.
    pub(super) fn curve<T: Keyable + PartialEq>(
        &self,
        (element, property): (&ufbx::Element, &'a str),
        (times, values): (&[f32], &[T]),
        at: impl Fn(f64) -> T,
    ) -> Result<Option<Curve<T>>> {
        let Some(jumps) = self.jumps.get(&(element.element_id, property)) else { return Ok(None) };
        self.keys.spend(jumps.len())?;
        // The bits of times that are not negative are in the order of the times.
        let mut keys: BTreeMap<u32, T> =
            times.iter().map(|time| time.to_bits()).zip(values.iter().copied()).collect();
        let mut sudden = BTreeSet::new();
        for jump in jumps {
            let Some(time) = self.in_clip(jump.after, times) else { continue };
            if sudden.insert(time.to_bits()) {
                keys.insert(time.next_down().to_bits(), at(jump.before));
                keys.insert(time.to_bits(), at(jump.after));
            }
        }
        let mut keys: Vec<(u32, T)> = keys.into_iter().collect();
        let changes =
            || keys.windows(2).filter(|pair| pair[0].1 != pair[1].1).map(|pair| pair[1].0);
        if !changes().any(|time| sudden.contains(&time)) {
            return Ok(None);
        }
        let mut interpolation = Interpolation::Linear;
        if changes().all(|time| sudden.contains(&time)) {
            let ends = [keys[0].0, keys[keys.len() - 1].0];
            keys.retain(|(time, _)| sudden.contains(time) || ends.contains(time));
            interpolation = Interpolation::Step;
        }
        let (times, values): (Vec<f32>, Vec<T>) =
            keys.into_iter().map(|(time, value)| (f32::from_bits(time), value)).unzip();
        Ok(Some(Curve::new(interpolation, times, values)?))
    }

    /// A time in the file as one in the clip, if it is after the first sample and not after the last.
    fn in_clip(&self, in_file: f64, times: &[f32]) -> Option<f32> {
        let (time, slack) = (in_file - self.begin, ON_SAMPLE * self.frame);
        let (first, last) = ((time - slack) as f32, (time + slack) as f32);
        let next = *times.get(times.partition_point(|&sample| sample < first))?;
        Some(if next <= last { next } else { time as f32 }).filter(|&time| time > 0.0)
    }
}

/// The jump between a key and the one before it, if there is one. `frame` is in seconds.
fn jump_to(keys: &[ufbx::Keyframe], key: usize, frame: f64) -> Option<Jump> {
    let (from, to) = (&keys[key - 1], &keys[key]);
    let (rise, span) = ((to.value - from.value).abs(), to.time - from.time);
    let instant = 0.5 * span.min(BRIEF * frame);
    let is_gentler = |first: usize| {
        keys.get(first..first + 2).is_none_or(|pair| {
            let other_rise = (pair[1].value - pair[0].value).abs();
            STEEPER * other_rise * span <= rise * (pair[1].time - pair[0].time)
        })
    };
    let is_ramp = || {
        span < BRIEF * frame
            && rise > ROUNDING * from.value.abs().max(1.0)
            && key.checked_sub(2).is_none_or(is_gentler)
            && is_gentler(key)
    };
    let (before, after) = match from.interpolation {
        ufbx::Interpolation::ConstantPrev => (to.time - instant, to.time),
        ufbx::Interpolation::ConstantNext => (from.time, from.time + instant),
        _ if is_ramp() => (from.time, to.time),
        _ => return None,
    };
    (rise > 0.0).then_some(Jump { before, after })
}
