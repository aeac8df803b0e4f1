//! What animations drive besides bones: morph weights, visibility, and a VRM animation's expressions
//! and gaze.

use std::collections::BTreeMap;
use std::sync::Arc;

use flexor::glam::EulerRot;
use flexor::{Bone, Clip, Curve, Interpolation, Quat, Track};
use flexor_character::{Character, Face, visibility_curve};

use super::Reader;
use super::clips::{Times, interpolation};
use super::morphs::morphs_of;
use crate::error::{Error, Result};
use crate::gltf::accessor::Accessor;
use crate::gltf::json::Json;
use crate::gltf::named::{NamedProperty, StandIns, named_target};
use crate::morphs::{MorphCurves, compact, name_and_animate};

/// Yaw and pitch do not change evenly along a rotation's arc, so it gets a key at least this often.
const GAZE_STEP_RADIANS: f32 = 0.05;
/// The fewest steps between two keys of a spline, which may swing out and back.
const GAZE_STEPS_IN_SPLINE: f32 = 8.0;

impl Reader<'_> {
    /// Adds them to the character's clips, which have their bones' tracks, and names its morphs.
    pub(super) fn add_named_curves(&mut self, character: &mut Character) -> Result<()> {
        let stand_ins = StandIns::of(&self.document.json);
        let mut morph_curves = Vec::new();
        for (index, animation) in self.document.list("animations").objects()?.enumerate() {
            let read = self.channels(&animation, character);
            let (morphs, visible) = self.unless_compressed(&animation, read)?.unwrap_or_default();
            morph_curves.push(morphs);
            let clip = self.without_stand_ins(&character.clips[index], &stand_ins);
            let clip = clip.map_err(|error| error.at(&animation.place))?;
            character.clips[index] = clip.with_named_curves(visible);
        }
        name_and_animate(character, morph_curves);
        Ok(())
    }

    /// An animation's morph weights, and its curves of visibility by their names.
    fn channels(
        &self,
        animation: &Json<'_>,
        character: &Character,
    ) -> Result<(MorphCurves, BTreeMap<String, Curve<f32>>)> {
        let mut morph_curves = MorphCurves::new();
        let mut visible = BTreeMap::new();
        let mut all_times = Times::new();
        for channel in animation.get("channels").objects()? {
            let Some((bone, property)) = named_target(&channel) else { continue };
            let morphs = morphs_of(&character.face, bone);
            let count = if property == NamedProperty::Weights { morphs.len() } else { 1 };
            if count == 0 || bone.index() >= character.skeleton.bone_count() {
                continue;
            }
            let sampler = channel.get("sampler").follow(&animation.get("samplers"))?;
            let times = self.times(&sampler.get("input"), &mut all_times)?;
            let output = Accessor::at(self.document, &sampler.get("output"))?;
            self.keys.spend(times.len().saturating_mul(count))?;
            if property == NamedProperty::Weights {
                let curves =
                    weight_curves(&sampler, &times, &output.fractions(&self.numbers)?, count);
                morph_curves.extend(morphs.zip(curves?));
            } else {
                let values = output.floats(&self.numbers)?;
                let values = values.into_iter().map(|value| f32::from(value != 0.0)).collect();
                let curve = Curve::new(Interpolation::Step, times, values);
                visible.insert(
                    visibility_curve(&character.skeleton, bone),
                    curve.map_err(|error| Error::from(error).at(&sampler.place))?,
                );
            }
        }
        Ok((morph_curves, visible))
    }

    /// The clip with named curves in place of the tracks that stand for expressions and gaze.
    fn without_stand_ins(&self, clip: &Clip, stand_ins: &StandIns) -> Result<Clip> {
        if stand_ins.expressions.is_empty() && stand_ins.gaze.is_none() {
            return Ok(clip.clone());
        }
        let mut tracks: BTreeMap<Bone, Track> =
            clip.tracks().iter().map(|track| (track.bone, track.clone())).collect();
        let mut curves = Vec::new();
        for (name, bone) in &stand_ins.expressions {
            if let Some(slide) = tracks.get(bone).and_then(|track| track.translation.as_ref()) {
                self.keys.spend(slide.values().len())?;
                let values = slide.values().iter().map(|value| value.x).collect();
                curves.push((
                    name.clone(),
                    Curve::new(slide.interpolation(), slide.times(), values)?,
                ));
            }
        }
        for (_, bone) in &stand_ins.expressions {
            tracks.entry(*bone).and_modify(|track| track.translation = None);
        }
        if let Some(turn) = stand_ins.gaze.and_then(|bone| tracks.get_mut(&bone)?.rotation.take()) {
            curves.extend(self.gaze_curves(&turn)?);
        }
        let tracks = tracks.into_values().filter(|track| track.key_times().next().is_some());
        Ok(clip.clone().with_tracks(tracks.collect()).with_named_curves(curves))
    }

    fn gaze_curves(&self, turn: &Curve<Quat>) -> Result<[(String, Curve<f32>); 2]> {
        let mut times = vec![turn.times()[0]];
        for span in turn.times().windows(2) {
            let steps =
                turn.sample(span[0]).angle_between(turn.sample(span[1])) / GAZE_STEP_RADIANS;
            let steps = match turn.interpolation() {
                Interpolation::Step => 1.0,
                Interpolation::Cubic => steps.ceil().max(GAZE_STEPS_IN_SPLINE),
                _ => steps.ceil().max(1.0),
            };
            self.numbers.spend(4 * steps as usize)?;
            let inner = (1..steps as u8)
                .map(|step| span[0] + (span[1] - span[0]) * (f32::from(step) / steps));
            times.extend(inner.map(|time| time.min(span[1])).chain([span[1]]));
        }
        let angles = times.iter().map(|&time| turn.sample(time).to_euler(EulerRot::YXZ));
        let (yaws, pitches) =
            angles.map(|(yaw, pitch, _)| (yaw.to_degrees(), pitch.to_degrees())).unzip();
        let interpolation = match turn.interpolation() {
            Interpolation::Step => Interpolation::Step,
            _ => Interpolation::Linear,
        };
        let times: Arc<[f32]> = times.into();
        Ok([
            (Face::GAZE_YAW.to_owned(), Curve::new(interpolation, times.clone(), yaws)?),
            (Face::GAZE_PITCH.to_owned(), Curve::new(interpolation, times, pitches)?),
        ])
    }
}

/// A curve for each of `count` morphs. Each value or tangent of a key is a row with a number for each.
fn weight_curves(
    sampler: &Json<'_>,
    times: &Arc<[f32]>,
    numbers: &[f32],
    count: usize,
) -> Result<Vec<Curve<f32>>> {
    let interpolation = interpolation(sampler)?;
    let rows = times.len() * if interpolation == Interpolation::Cubic { 3 } else { 1 };
    if numbers.len() != rows * count {
        return Err(sampler.fault(format!(
            "has {} weights, where {} keys of {count} morph targets need {}",
            numbers.len(),
            times.len(),
            rows * count
        )));
    }
    let curve = |morph: usize| {
        let values = numbers.iter().skip(morph).step_by(count).copied().collect();
        let curve = Curve::new(interpolation, times.clone(), values);
        curve.map(compact).map_err(|error| Error::from(error).at(&sampler.place))
    };
    (0..count).map(curve).collect()
}
