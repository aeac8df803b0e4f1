//! The keys of the `face` component, and the values that they give over a base clip.
//!
//! The face moves no bone, so it is no part of evaluating a pose. Its keys are offsets from the base,
//! as every component's are: a setting that nobody touched passes its clip through.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flexor::glam::DVec3;
use flexor::{Curve, Interpolation};

use super::Shot;
use super::lap::LapTime;
use super::span::{HermiteCurve, spline_tangent};
use super::time::KeyTime;
use super::track::KeyExtent;
use crate::Ease;

/// A base curve that passes the end of a bake by less than this share of it was only rounded.
const END_ROUNDING: f32 = 1e-5;

/// All of the face at one frame.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FaceKey {
    pub(crate) frame: KeyTime,
    pub(crate) ease: Ease,
    /// What is added to each setting's base value, by name. The others get nothing. They are shared,
    /// since every edit copies the list of keys.
    pub(crate) offsets: Arc<BTreeMap<String, f32>>,
}

impl FaceKey {
    fn offset(&self, setting: &str) -> f64 {
        self.offsets.get(setting).copied().unwrap_or(0.0).into()
    }
}

/// Reads a shot's face.
pub(crate) struct FaceReader<'a> {
    shot: &'a Shot,
    /// The keys that play. In a loop they end with the first one's pose.
    keys: Cow<'a, [FaceKey]>,
    /// Whether splines run on across a loop's seam.
    wraps: bool,
    /// The rest value of each setting.
    rest: BTreeMap<&'a str, f32>,
}

impl<'a> FaceReader<'a> {
    pub(crate) fn new(shot: &'a Shot) -> Self {
        let mut keys = Cow::Borrowed(&shot.face_keys[..]);
        let mut wraps = false;
        if let (Some(shot_loop), Some(first)) = (&shot.shot_loop, shot.face_keys.first()) {
            let KeyExtent { first: start, last: end } = shot_loop.extent;
            keys.to_mut().retain(|key| key.frame < end);
            keys.to_mut().push(FaceKey { frame: end, ..first.clone() });
            wraps = first.frame == start;
        }
        Self { shot, keys, wraps, rest: shot.rig.face().settings().into_iter().collect() }
    }

    /// The settings that any key offsets.
    fn keyed_settings(&self) -> BTreeSet<&str> {
        self.keys.iter().flat_map(|key| key.offsets.keys()).map(String::as_str).collect()
    }

    /// The offsets at a frame, without those that are zero.
    pub(crate) fn offsets(&self, frame: f64) -> BTreeMap<String, f32> {
        let frame = self.in_first_lap(frame);
        let around = self.keys.iter().skip(self.keys_until(frame).saturating_sub(1)).take(2);
        let all = around.flat_map(|key| key.offsets.keys());
        let all = all.map(|setting| (setting.to_owned(), self.offset(setting, frame)));
        all.filter(|(_, offset)| *offset != 0.0).collect()
    }

    /// What the base clip gives a setting at a frame, or else its rest value.
    pub(crate) fn base_value(&self, setting: &str, frame: f64) -> f32 {
        match self.base_curve(setting) {
            Some(curve) => curve.sample(self.shot.seconds_at(self.in_first_lap(frame))),
            None => self.rest.get(setting).copied().unwrap_or(0.0),
        }
    }

    /// An offset takes a setting no farther than 0 or 1, but a clip may.
    fn value(&self, setting: &str, frame: f64) -> f32 {
        let base = self.base_value(setting, frame);
        (base + self.offset(setting, self.in_first_lap(frame))).clamp(base.min(0.0), base.max(1.0))
    }

    fn base_curve(&self, setting: &str) -> Option<&Curve<f32>> {
        self.shot.base()?.named_curves().get(setting)
    }

    fn in_first_lap(&self, frame: f64) -> f64 {
        LapTime::new(self.shot.shot_loop.as_deref(), frame).frame
    }

    /// How many keys are at or before a frame of the first lap.
    fn keys_until(&self, frame: f64) -> usize {
        self.keys.partition_point(|key| key.frame.frames() <= frame)
    }

    /// The first and the last key hold for ever.
    fn offset(&self, setting: &str, frame: f64) -> f32 {
        let keys = &*self.keys;
        let next = self.keys_until(frame);
        let Some(from) = keys.get(next.saturating_sub(1)) else { return 0.0 };
        if next == 0 || next == keys.len() || from.ease == Ease::Step {
            return from.offset(setting) as f32;
        }
        let span = next - 1;
        let span_count = keys.len() - 1;
        let frames_of = |span: usize| keys[span + 1].frame.frames() - keys[span].frame.frames();
        let change_of =
            |span: usize| DVec3::X * (keys[span + 1].offset(setting) - keys[span].offset(setting));
        let change = change_of(span);
        let tangent_at = |key: &FaceKey, neighbour: Option<usize>| match neighbour {
            Some(other) if key.ease == Ease::Spline && keys[other].ease != Ease::Step => {
                spline_tangent(change, change_of(other) * (frames_of(span) / frames_of(other)))
            }
            _ => DVec3::ZERO,
        };
        let before = span.checked_sub(1).or(self.wraps.then_some(span_count - 1));
        let after = (next < span_count).then_some(next).or(self.wraps.then_some(0));
        let curve = match from.ease {
            Ease::Linear => HermiteCurve::straight(change),
            _ => HermiteCurve {
                change,
                start_tangent: tangent_at(from, before),
                end_tangent: tangent_at(&keys[next], after),
            },
        };
        (from.offset(setting) + curve.at((frame - from.frame.frames()) / frames_of(span)).x) as f32
    }

    /// The names of the base clip's curves and of the keyed settings.
    fn driven(&self) -> BTreeSet<&str> {
        let of_base = self.shot.base().into_iter().flat_map(|clip| clip.named_curves().keys());
        of_base.map(String::as_str).chain(self.keyed_settings()).collect()
    }

    /// The named curves of a bake whose frames are at these times. `frame_at` gives the shot's frame
    /// for an index into them.
    pub(super) fn bake(
        &self,
        times: &[f32],
        frame_at: impl Fn(usize) -> f64,
    ) -> Result<Vec<(String, Curve<f32>)>, flexor::Error> {
        let keyed = self.keyed_settings();
        let last = times.len() - 1;
        let goes_round = self.in_first_lap(frame_at(last)) != frame_at(last);
        let all_keys_step = self.keys.iter().rev().skip(1).all(|key| key.ease == Ease::Step);
        let curve_of = |setting: &str| {
            let base = self.base_curve(setting);
            let is_keyed = keyed.contains(setting);
            let ends_in_time = |curve: &&Curve<f32>| {
                curve.times().last().is_some_and(|&end| end <= times[last] * (1.0 + END_ROUNDING))
            };
            if let Some(whole) = base.filter(|_| !is_keyed && !goes_round).filter(ends_in_time) {
                return Ok(whole.clone());
            }
            let base_steps = base.is_none_or(|curve| {
                curve.interpolation() == Interpolation::Step || curve.times().len() == 1
            });
            let steps = base_steps && (all_keys_step || !is_keyed);
            let mut key_times = Vec::with_capacity(times.len());
            let mut values = Vec::with_capacity(times.len());
            for (index, &time) in times.iter().enumerate() {
                // Among ramps, a stepped key's jump needs a key just before it.
                if is_keyed
                    && !steps
                    && index > 0
                    && self.snaps(frame_at(index - 1), frame_at(index))
                {
                    key_times.push(time.next_down());
                    values.push(self.value(setting, frame_at(index) - 1e-4));
                }
                key_times.push(time);
                values.push(self.value(setting, frame_at(index)));
            }
            let interpolation = if steps { Interpolation::Step } else { Interpolation::Linear };
            Curve::new(interpolation, key_times, values)
        };
        self.driven().into_iter().map(|name| Ok((name.to_owned(), curve_of(name)?))).collect()
    }

    /// Whether a stepped key holds at one frame, and another key has taken over by a later one.
    fn snaps(&self, earlier: f64, later: f64) -> bool {
        let [before, after] =
            [earlier, later].map(|frame| self.keys_until(self.in_first_lap(frame)));
        before != after && self.keys[..before].last().is_some_and(|key| key.ease == Ease::Step)
    }
}

impl Shot {
    /// The value at a frame of each setting of the [face](crate::Rig::face) that is keyed, and of
    /// each of the base clip's named curves. Any other setting is at rest.
    pub fn named_values(&self, frame: f32) -> BTreeMap<String, f32> {
        let reader = FaceReader::new(self);
        let value = |name: &str| (name.to_owned(), reader.value(name, frame.into()));
        reader.driven().into_iter().map(value).collect()
    }

    /// The name and the value at a frame of each of the face's settings, in their own order.
    pub fn face_settings(&self, frame: f32) -> Vec<(&str, f32)> {
        let values = self.named_values(frame);
        let at_frame = |(name, rest)| (name, values.get(name).copied().unwrap_or(rest));
        self.rig.face().settings().into_iter().map(at_frame).collect()
    }

    /// The frames of the face's first and last keys.
    pub(super) fn face_extent(&self) -> Option<KeyExtent> {
        Some(KeyExtent { first: self.face_keys.first()?.frame, last: self.face_keys.last()?.frame })
    }
}
