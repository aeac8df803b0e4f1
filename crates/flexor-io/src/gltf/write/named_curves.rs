//! A clip's named curves as channels: morph weights, visibility, and in a VRM animation its
//! expressions and gaze. Expressions reach any other file as the morph weights that they come to.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use flexor::glam::EulerRot;
use flexor::sort::CompactSort;
use flexor::{Bone, Clip, Curve, Interpolation, Quat, Skeleton};
use flexor_character::{Face, visibility_curve};
use serde_json::{Value, json};

use super::builder::{Builder, object_at, set_transform};
use super::clip::{Animation, rising};
use crate::error::Result;
use crate::gltf::accessor::Component;
use crate::gltf::named::{NamedProperty, POINTER, StandIns, VISIBILITY};
use crate::limits;

/// How often a mix of curves is sampled, if the clip has no frame rate.
const DEFAULT_FPS: f32 = 30.0;

/// Adds the channels, and returns which properties of which nodes they animate.
pub(super) fn add_channels(
    builder: &mut Builder,
    animation: &mut Animation,
    skeleton: &Skeleton,
    face: &Face,
    clip: &Clip,
) -> Result<BTreeSet<(Bone, NamedProperty)>> {
    let mut written = BTreeSet::new();
    if clip.named_curves().is_empty() {
        return Ok(written);
    }
    let mut writer = Writer { builder, animation, skeleton };
    let mut start = 0;
    for own in face.morphs.chunk_by(|one, other| one.bone == other.bone) {
        if let Some(keys) = weight_keys(face, start..start + own.len(), clip)? {
            writer.weights(own[0].bone, &keys);
            written.insert((own[0].bone, NamedProperty::Weights));
        }
        start += own.len();
    }
    for bone in skeleton.bones() {
        if let Some(curve) = clip.named_curves().get(&visibility_curve(skeleton, bone)) {
            writer.visibility(bone, curve);
            written.insert((bone, NamedProperty::Visible));
        }
    }
    writer.stand_ins(clip)?;
    Ok(written)
}

/// The weights that [`add_channels`] writes, as a curve for each morph that leaves its rest weight.
pub(crate) fn morph_curves(face: &Face, clip: &Clip) -> Result<Vec<(usize, Curve<f32>)>> {
    let mut curves = Vec::new();
    let mut start = 0;
    for own in face.morphs.chunk_by(|one, other| one.bone == other.bone) {
        let keys = weight_keys(face, start..start + own.len(), clip)?;
        for (keys, (column, morph)) in keys.iter().cycle().zip(own.iter().enumerate()) {
            let weights: Vec<f32> =
                keys.numbers.iter().skip(column).step_by(own.len()).copied().collect();
            let is_spline = keys.interpolation == Interpolation::Cubic;
            let first = weights[usize::from(is_spline)];
            let when_still = |row: usize| if is_spline && row % 3 != 1 { 0.0 } else { first };
            if weights.iter().enumerate().any(|(row, &weight)| weight != when_still(row)) {
                curves
                    .push((start + column, Curve::new(keys.interpolation, &*keys.times, weights)?));
            } else if first != morph.weight {
                curves.push((start + column, Curve::new(Interpolation::Step, [0.0], vec![first])?));
            }
        }
        start += own.len();
    }
    Ok(curves)
}

/// What one sampler holds.
struct Keys {
    interpolation: Interpolation,
    times: Vec<f32>,
    numbers: Vec<f32>,
}

impl Keys {
    /// Keys at which to sample some curves together, with no numbers yet. `is_even` says that the
    /// result changes evenly wherever the curves do.
    fn for_mix(curves: &[&Curve<f32>], clip: &Clip, is_even: bool) -> Result<Self> {
        let moving: Vec<_> = curves.iter().filter(|curve| curve.times().len() > 1).collect();
        let all_step = moving.iter().all(|curve| curve.interpolation() == Interpolation::Step);
        let mut times = vec![0.0];
        for curve in &moving {
            times.extend_from_slice(curve.times());
            // Among ramps, a jump needs a key just before it.
            let is_step = curve.interpolation() == Interpolation::Step;
            let jumps = curve.times().windows(2).filter(|span| is_step || span[0] == span[1]);
            times.extend(jumps.filter(|_| !all_step).map(|span| span[1].next_down()));
        }
        let has_spline = moving.iter().any(|curve| curve.interpolation() == Interpolation::Cubic);
        if has_spline || !(is_even || all_step) {
            let fps = f64::from(clip.frame_rate().unwrap_or(DEFAULT_FPS));
            let frames = (f64::from(clip.seconds()) * fps) as usize;
            limits::check(frames, limits::FRAMES, "frames")?;
            times.extend((0..=frames).map(|frame| (frame as f64 / fps) as f32));
        }
        times.retain(|&time| time >= 0.0);
        times.order_by(f32::total_cmp);
        times.dedup();
        let interpolation = if all_step { Interpolation::Step } else { Interpolation::Linear };
        Ok(Self { interpolation, times, numbers: Vec::new() })
    }
}

/// The weights of one node's morphs, unless the clip drives none of them.
fn weight_keys(face: &Face, morphs: Range<usize>, clip: &Clip) -> Result<Option<Keys>> {
    let curves = clip.named_curves();
    let own: Vec<_> = face.morphs[morphs.clone()].iter().map(|one| curves.get(&one.name)).collect();
    let has_gaze = face.gaze.is_some_and(|gaze| gaze.uses_expressions)
        && [Face::GAZE_YAW, Face::GAZE_PITCH].iter().any(|&name| curves.contains_key(name));
    let is_mixed = face.expressions.iter().any(|expression| {
        (curves.contains_key(&expression.name) || (has_gaze && expression.name.starts_with("look")))
            && expression.morphs.iter().any(|(morph, _)| morphs.contains(morph))
    });
    let mut sources: Vec<&Curve<f32>> = own.iter().copied().flatten().collect();
    if is_mixed {
        // Any expression may override one that reaches this node.
        let names = face.expressions.iter().map(|expression| &*expression.name);
        let names = names.chain([Face::GAZE_YAW, Face::GAZE_PITCH]);
        sources.extend(names.filter_map(|name| curves.get(name)));
    }
    let Some(longest) = sources.iter().max_by_key(|curve| curve.times().len()) else {
        return Ok(None);
    };
    let fits = |curve: &&Curve<f32>| {
        curve.times().len() == 1
            || (curve.times() == longest.times()
                && curve.interpolation() == longest.interpolation())
    };
    if !is_mixed && longest.times().len() > 1 && sources.iter().all(fits) {
        let rest = face.morphs[morphs].iter().map(|morph| morph.weight);
        return side_by_side(longest, &own.into_iter().zip(rest).collect::<Vec<_>>()).map(Some);
    }

    let mut keys = Keys::for_mix(&sources, clip, !is_mixed)?;
    limits::check(keys.times.len().saturating_mul(morphs.len()), limits::KEYS, "keys")?;
    for &time in &keys.times {
        keys.numbers.extend(&face.morph_weights(&clip.sample_named(time))[morphs.clone()]);
    }
    Ok(Some(keys))
}

/// The curves' own keys. Each curve is timed as `pattern` is, or has one key, or is absent and has
/// the weight that comes with it.
fn side_by_side(pattern: &Curve<f32>, curves: &[(Option<&Curve<f32>>, f32)]) -> Result<Keys> {
    let rows = pattern.values().len();
    limits::check(rows.saturating_mul(curves.len()), limits::KEYS, "keys")?;
    let mut numbers = Vec::new();
    for row in 0..rows {
        let is_tangent = pattern.interpolation() == Interpolation::Cubic && row % 3 != 1;
        numbers.extend(curves.iter().map(|&(curve, rest)| match curve {
            Some(curve) if curve.times().len() > 1 => curve.values()[row],
            _ if is_tangent => 0.0,
            still => still.map_or(rest, |curve| curve.sample(0.0)),
        }));
    }
    Ok(Keys { interpolation: pattern.interpolation(), times: pattern.times().to_vec(), numbers })
}

struct Writer<'a> {
    builder: &'a mut Builder,
    animation: &'a mut Animation,
    skeleton: &'a Skeleton,
}

impl Writer<'_> {
    /// A bone's meshes are on its own node, or on children that were added to hold them.
    fn weights(&mut self, bone: Bone, keys: &Keys) {
        let json = &self.builder.json;
        let children = json["nodes"][bone.index()]["children"].as_array().into_iter().flatten();
        let added = children
            .filter_map(|child| Some(child.as_u64()? as usize))
            .filter(|&child| child >= self.skeleton.bone_count());
        let has_targets = |&node: &usize| {
            let mesh = json["nodes"][node]["mesh"].as_f64().map(|mesh| mesh as usize);
            let parts = mesh.and_then(|mesh| json["meshes"][mesh]["primitives"].as_array());
            parts.is_some_and(|parts| parts.iter().any(|part| !part["targets"][0].is_null()))
        };
        let holders: Vec<usize> =
            [bone.index()].into_iter().chain(added).filter(has_targets).collect();
        for node in holders {
            self.node_channel(node, "weights", keys, 1);
        }
    }

    fn visibility(&mut self, bone: Bone, curve: &Curve<f32>) {
        let mut keys: Vec<(f32, bool)> =
            curve.times().iter().map(|&time| (time, curve.sample(time) > 0.5)).collect();
        keys.dedup_by_key(|key| key.1);
        let times: Vec<f32> = keys.iter().map(|key| key.0).collect();
        let input = self.builder.times(&rising(&times));
        let bytes = keys.iter().map(|key| [u8::from(key.1)]);
        let output = self.builder.accessor((Component::U8, 1), None, bytes);
        // A pointer may lead only into an extension that the node has.
        object_at(&mut self.builder.json["nodes"][bone.index()], &["extensions", VISIBILITY]);
        self.builder.declare_extension(VISIBILITY);
        self.builder.declare_extension(POINTER);
        let pointer = format!("/nodes/{}/extensions/{VISIBILITY}/visible", bone.index());
        self.animation.add(
            json!({ "target": { "path": "pointer", "extensions": { POINTER: { "pointer": pointer } } } }),
            json!({ "input": input, "interpolation": "STEP", "output": output }),
        );
    }

    /// Animates the nodes that a VRM animation has for its expressions and its gaze.
    fn stand_ins(&mut self, clip: &Clip) -> Result<()> {
        let stand_ins = StandIns::of(&self.builder.json);
        let curves = clip.named_curves();
        let mut slides = BTreeMap::new();
        for (name, bone) in &stand_ins.expressions {
            slides.extend(curves.get(name).map(|curve| (*bone, curve)));
        }
        for (bone, curve) in slides {
            let mut keys = Keys::for_mix(&[curve], clip, true)?;
            keys.numbers =
                keys.times.iter().flat_map(|&time| [curve.sample(time), 0.0, 0.0]).collect();
            self.node_channel(bone.index(), "translation", &keys, 3);
        }
        let angles = [Face::GAZE_YAW, Face::GAZE_PITCH].map(|name| curves.get(name));
        let known: Vec<_> = angles.into_iter().flatten().collect();
        if let Some(bone) = stand_ins.gaze.filter(|_| !known.is_empty()) {
            let mut keys = Keys::for_mix(&known, clip, true)?;
            for &time in &keys.times {
                let [yaw, pitch] =
                    angles.map(|curve| curve.map_or(0.0, |curve| curve.sample(time)));
                let turn =
                    Quat::from_euler(EulerRot::YXZ, yaw.to_radians(), pitch.to_radians(), 0.0);
                keys.numbers.extend(turn.to_array());
            }
            self.node_channel(bone.index(), "rotation", &keys, 4);
        }
        Ok(())
    }

    /// `width` is how many numbers make an element of the output.
    fn node_channel(&mut self, node: usize, path: &str, keys: &Keys, width: usize) {
        // An animated node may not have a matrix.
        let json: &mut Value = &mut self.builder.json["nodes"][node];
        if let Some(rest) = self.skeleton.rest().get(node).filter(|_| json.get("matrix").is_some())
        {
            set_transform(json, rest);
        }
        let interpolation = match keys.interpolation {
            Interpolation::Step => "STEP",
            Interpolation::Cubic => "CUBICSPLINE",
            _ => "LINEAR",
        };
        let input = self.builder.times(&rising(&keys.times));
        let numbers = keys.numbers.iter().map(|number| number.to_le_bytes());
        let output = self.builder.accessor((Component::F32, width), None, numbers);
        self.animation.add(
            json!({ "sampler": 0, "target": { "node": node, "path": path } }),
            json!({ "input": input, "interpolation": interpolation, "output": output }),
        );
    }
}
