//! Animations.

use std::collections::BTreeMap;
use std::sync::Arc;

use flexor::{Bone, Clip, Curve, Interpolation, Keyable, Quat, Track, Vec3};

use super::Reader;
use crate::contents::Contents;
use crate::error::{Error, ErrorKind, Result};
use crate::frame_rate;
use crate::gltf::GltfDocument;
use crate::gltf::accessor::Accessor;
use crate::gltf::json::Json;

/// What a [`Track`] can animate.
#[derive(Clone, Copy, Debug)]
pub(in crate::gltf) enum Property {
    Translation,
    Rotation,
    Scale,
}

/// Key times by accessor, since most curves of a clip share theirs.
pub(super) type Times = BTreeMap<usize, Arc<[f32]>>;

/// The node and property that a channel moves, unless it animates something else, such as morphs.
pub(in crate::gltf) fn target(
    document: &GltfDocument,
    channel: &Json<'_>,
) -> Result<Option<(Bone, Property)>> {
    let (target, nodes) = (channel.get("target"), document.list("nodes"));
    let pointer = target.extension("KHR_animation_pointer").get("pointer").text();
    let (node, path) = match pointer.strip_prefix("/nodes/").and_then(|rest| rest.split_once('/')) {
        Some((node, path)) => (node.parse().ok().filter(|&node| node < nodes.len()), path),
        None => (target.get("node").optional_index(&nodes)?, target.get("path").text()),
    };
    let property = match path.to_lowercase().as_str() {
        "translation" => Property::Translation,
        "rotation" => Property::Rotation,
        "scale" => Property::Scale,
        _ => return Ok(None),
    };
    Ok(node.map(|node| (Bone::new(node), property)))
}

pub(in crate::gltf) fn interpolation(sampler: &Json<'_>) -> Result<Interpolation> {
    let name = sampler.get("interpolation");
    match name.text().to_uppercase().as_str() {
        "" | "LINEAR" => Ok(Interpolation::Linear),
        "STEP" => Ok(Interpolation::Step),
        "CUBICSPLINE" => Ok(Interpolation::Cubic),
        _ => Err(name.fault("is none of LINEAR, STEP and CUBICSPLINE")),
    }
}

impl Reader<'_> {
    pub(super) fn clips(&mut self, contents: &mut Contents, report: impl Fn(f32)) -> Result<()> {
        let animations = self.document.list("animations");
        for (index, animation) in animations.objects()?.enumerate() {
            let report = |part: f32| report((index as f32 + part) / animations.len() as f32);
            let clip = self.clip(&animation, report);
            if let Some(error) = clip.as_ref().err().filter(|e| e.kind() == ErrorKind::Unsupported)
            {
                contents.undecoded_clips.insert(index, error.clone().at(animation.label()));
            }
            let clip = self.unless_compressed(&animation, clip)?;
            contents.character.clips.push(clip.unwrap_or_else(|| self.outline(&animation)));
        }
        Ok(())
    }

    /// A clip with only the name and the length that the JSON gives.
    fn outline(&self, animation: &Json<'_>) -> Clip {
        let accessors = self.document.list("accessors");
        let end = |sampler: Json<'_>| {
            sampler.get("input").follow(&accessors)?.get("max").item(0).number()
        };
        let ends = animation.get("samplers").items().into_iter().flatten().flat_map(end);
        Clip::new(animation.get("name").text(), Vec::new()).lasting(ends.fold(0.0, f32::max))
    }

    fn clip(&self, animation: &Json<'_>, report: impl Fn(f32)) -> Result<Clip> {
        let (channels, samplers) = (animation.get("channels"), animation.get("samplers"));
        let mut tracks = BTreeMap::new();
        let mut all_times = Times::new();
        for (index, channel) in channels.objects()?.enumerate() {
            report(index as f32 / channels.len() as f32);
            let sampler = channel.get("sampler").follow(&samplers)?;
            let times = self.times(&sampler.get("input"), &mut all_times)?;
            let Some((bone, property)) = target(self.document, &channel)? else { continue };
            let track = tracks.entry(bone).or_insert_with(|| Track::new(bone));
            let output = Accessor::at(self.document, &sampler.get("output"))?;
            self.keys.spend(times.len())?;
            if let Property::Rotation = property {
                let numbers = output.of_width(4)?.fractions(&self.numbers)?;
                track.rotation = Some(curve(&sampler, times, &numbers, Quat::from_array)?);
                continue;
            }
            let numbers = output.of_width(3)?.floats(&self.numbers)?;
            let curve = Some(curve(&sampler, times, &numbers, Vec3::from_array)?);
            match property {
                Property::Translation => track.translation = curve,
                _ => track.scale = curve,
            }
        }
        let lists: Vec<&[f32]> = all_times.values().map(|times| &**times).collect();
        let seconds = lists.iter().filter_map(|times| times.last()).copied().fold(0.0, f32::max);
        let clip = Clip::new(animation.get("name").text(), tracks.into_values().collect());
        Ok(match frame_rate::infer(&lists) {
            Some(rate) => clip.lasting(seconds).with_frame_rate(rate),
            None => clip.lasting(seconds),
        })
    }

    pub(super) fn times(&self, input: &Json<'_>, known: &mut Times) -> Result<Arc<[f32]>> {
        let index = input.count()?;
        if let Some(times) = known.get(&index) {
            return Ok(times.clone());
        }
        let times = Accessor::at(self.document, input)?.of_width(1)?.floats(&self.numbers)?;
        if let Some(key) = times.iter().position(|time| !time.is_finite()) {
            return Err(input.fault(format!("the time of key {key} is not finite")));
        }
        Ok(known.entry(index).or_insert(times.into()).clone())
    }
}

fn curve<T: Keyable, const N: usize>(
    sampler: &Json<'_>,
    times: Arc<[f32]>,
    numbers: &[f32],
    value: fn([f32; N]) -> T,
) -> Result<Curve<T>> {
    let values = numbers.as_chunks().0.iter().copied().map(value).collect();
    let curve = Curve::new(interpolation(sampler)?, times, values);
    curve.map_err(|error| Error::from(error).at(&sampler.place))
}
