//! A clip as an animation.

use std::borrow::Cow;
use std::collections::BTreeMap;

use flexor::{Bone, Clip, Curve, Interpolation, Keyable, Quat, Skeleton, Track};
use serde_json::{Value, json};

use super::builder::{Builder, set_transform};
use crate::error::{Error, Result};
use crate::gltf::accessor::Component;
use crate::{limits, short_rotation};

/// An animation whose data is in the builder, but which is not listed there yet.
#[derive(Debug, Default)]
pub(super) struct Animation {
    name: String,
    channels: Vec<Value>,
    samplers: Vec<Value>,
}

impl Animation {
    /// Adds a channel, which gets this sampler.
    pub(super) fn add(&mut self, mut channel: Value, sampler: Value) {
        channel["sampler"] = self.samplers.len().into();
        self.channels.push(channel);
        self.samplers.push(sampler);
    }

    pub(super) fn finish(self, builder: &mut Builder) {
        let mut animation = json!({});
        if !self.name.is_empty() {
            animation["name"] = self.name.into();
        }
        (animation["channels"], animation["samplers"]) =
            (self.channels.into(), self.samplers.into());
        builder.push("animations", animation);
    }
}

/// The accessors that clips have been given, by their numbers' bits, so that equal lists are written once.
#[derive(Clone, Debug, Default)]
pub(super) struct WrittenKeys {
    times: BTreeMap<Vec<u32>, usize>,
    /// After the width of an element.
    values: BTreeMap<(usize, Vec<u32>), usize>,
}

pub(super) fn animation(
    builder: &mut Builder,
    skeleton: &Skeleton,
    clip: &Clip,
) -> Result<Animation> {
    write(builder, skeleton, clip, &mut WrittenKeys::default(), false)
}

/// As [`animation`], in as few bytes as hold it: it shares what it can with the clips that were packed
/// before it, and rotations that fit in 16 bits are written so.
pub(super) fn packed_animation(
    builder: &mut Builder,
    skeleton: &Skeleton,
    clip: &Clip,
    written: &mut WrittenKeys,
) -> Result<Animation> {
    write(builder, skeleton, clip, written, true)
}

fn write(
    builder: &mut Builder,
    skeleton: &Skeleton,
    clip: &Clip,
    written: &mut WrittenKeys,
    packs: bool,
) -> Result<Animation> {
    let place = || format!("clip `{}`", clip.name());
    let tracks = merged_tracks(skeleton, clip).map_err(|error| error.at(place()))?;
    let ends = tracks.iter().flat_map(|track| track.key_times()).filter_map(|times| times.last());
    // An animation lasts until its last key, so the first curve is held for as long as the clip.
    let hold_until = (ends.copied().fold(0.0, f32::max) < clip.seconds()).then_some(clip.seconds());
    let animation = Animation { name: clip.name().to_owned(), ..Animation::default() };
    let mut writer = Writer { builder, animation, written, packs, hold_until };
    for track in &tracks {
        let node = &mut writer.builder.json["nodes"][track.bone.index()];
        if node.get("matrix").is_some() {
            set_transform(node, &skeleton.rest()[track.bone.index()]);
        }
        if let Some(curve) = &track.translation {
            writer.curve(
                track.bone,
                "translation",
                curve,
                curve.values().iter().map(|v| v.to_array()),
            );
        }
        if let Some(curve) = &track.rotation {
            writer.curve(track.bone, "rotation", curve, continuous(curve));
        }
        if let Some(curve) = &track.scale {
            writer.curve(track.bone, "scale", curve, curve.values().iter().map(|v| v.to_array()));
        }
    }
    Ok(writer.animation)
}

/// One track for each bone, as glTF demands, and at least one in all.
fn merged_tracks<'a>(skeleton: &Skeleton, clip: &'a Clip) -> Result<Vec<Cow<'a, Track>>> {
    let keys = clip.tracks().iter().flat_map(Track::key_times).map(<[f32]>::len).sum();
    limits::check(keys, limits::KEYS, "keys")?;
    let mut tracks: BTreeMap<Bone, Cow<'_, Track>> = BTreeMap::new();
    for track in clip.tracks().iter().filter(|track| track.key_times().next().is_some()) {
        let (index, count) = (track.bone.index(), skeleton.bone_count());
        if index >= count {
            return Err(Error::invalid(format!(
                "moves bone {index}, but the character has {count}"
            )));
        }
        if let Some(earlier) = tracks.insert(track.bone, Cow::Borrowed(track)) {
            let (earlier, mut merged) = (earlier.into_owned(), track.clone());
            merged.translation = merged.translation.or(earlier.translation);
            merged.rotation = merged.rotation.or(earlier.rotation);
            merged.scale = merged.scale.or(earlier.scale);
            tracks.insert(track.bone, Cow::Owned(merged));
        }
    }
    if tracks.is_empty() {
        let root =
            skeleton.order().first().ok_or_else(|| Error::invalid("has no node to animate"))?;
        let rest = vec![skeleton.rest()[root.index()].translation];
        let mut still = Track::new(*root);
        still.translation = Some(Curve::new(Interpolation::Linear, [0.0], rest)?);
        return Ok(vec![Cow::Owned(still)]);
    }
    Ok(tracks.into_values().collect())
}

/// Rotations, each on the same side as the one before, for players that do not take the short way
/// by themselves. A spline's signs are part of its shape, and stay.
fn continuous(curve: &Curve<Quat>) -> impl Iterator<Item = [f32; 4]> + Clone {
    let free = curve.interpolation() != Interpolation::Cubic;
    curve.values().iter().scan(curve.values()[0], move |last, &rotation| {
        *last = if free && last.dot(rotation) < 0.0 { -rotation } else { rotation };
        Some(last.to_array())
    })
}

struct Writer<'a> {
    builder: &'a mut Builder,
    animation: Animation,
    written: &'a mut WrittenKeys,
    packs: bool,
    hold_until: Option<f32>,
}

impl Writer<'_> {
    fn curve<T: Keyable, const N: usize>(
        &mut self,
        bone: Bone,
        path: &str,
        curve: &Curve<T>,
        values: impl Iterator<Item = [f32; N]>,
    ) {
        let (mut times, mut values) = (rising(curve.times()), values.collect::<Vec<_>>());
        let interpolation = match curve.interpolation() {
            Interpolation::Step => "STEP",
            Interpolation::Cubic if times.len() > 1 => "CUBICSPLINE",
            Interpolation::Cubic => {
                values = vec![values[1]];
                "LINEAR"
            }
            _ => "LINEAR",
        };
        if let Some(end) = self.hold_until.take().filter(|end| times.last() < Some(end)) {
            hold(&mut values, times.len());
            times.push(end);
        }
        let bits = times.iter().map(|time| time.to_bits()).collect();
        let input = *self.written.times.entry(bits).or_insert_with(|| self.builder.times(&times));
        let output = match self.packs {
            true => self.packed(values),
            false => self.builder.floats(None, values),
        };
        self.animation.add(
            json!({ "sampler": 0, "target": { "node": bone.index(), "path": path } }),
            json!({ "input": input, "interpolation": interpolation, "output": output }),
        );
    }

    fn packed<const N: usize>(&mut self, values: Vec<[f32; N]>) -> usize {
        let bits = values.as_flattened().iter().map(|number| number.to_bits()).collect();
        *self.written.values.entry((N, bits)).or_insert_with(|| {
            let as_shorts = |value: &[f32; N]| {
                short_rotation::exactly(Quat::from_array(value[..].try_into().ok()?))
            };
            let Some(shorts) = values.iter().map(as_shorts).collect::<Option<Vec<_>>>() else {
                return self.builder.floats(None, values);
            };
            let bytes = shorts.into_iter().flatten().map(i16::to_le_bytes);
            let accessor = self.builder.accessor((Component::I16, N), None, bytes);
            self.builder.json["accessors"][accessor]["normalized"] = true.into();
            accessor
        })
    }
}

/// Adds a key that holds the last value of a curve that has `keys` keys.
fn hold<const N: usize>(values: &mut Vec<[f32; N]>, keys: usize) {
    let last = values.len() - 1;
    if values.len() == keys {
        values.push(values[last]);
    } else {
        values[last] = [0.0; N];
        values.extend([[0.0; N], values[last - 1], [0.0; N]]);
    }
}

/// glTF's times start at 0 or later and never repeat. A key that breaks this is moved by the least
/// step, so a jump stays a jump.
pub(super) fn rising(times: &[f32]) -> Vec<f32> {
    let next = |earliest: &mut f32, &time: &f32| {
        let time = time.max(*earliest);
        *earliest = time.next_up().max(f32::MIN_POSITIVE);
        Some(time)
    };
    times.iter().scan(0.0, next).collect()
}
