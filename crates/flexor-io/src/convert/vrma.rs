//! Clips as a VRM animation: human bones in a T-pose, which turn, and a node for each expression.

use std::collections::{BTreeMap, BTreeSet};

use flexor::{Bone, Clip, Curve, Skeleton, Track, Transform};
use flexor_character::{Character, Expression, Face, shown_by_curve};
use serde_json::{Value, json};

use super::converted::{Converted, naming};
use super::humanoid::{Humanoid, Motion, VRM_ANIMATION, turns};
use super::instants;
use crate::error::Result;
use crate::gltf::GltfWriter;
use crate::precise::extent;
use crate::reduce::reduce_keys;

/// A joint that ends up further from its place than this part of the figure's size is named in a warning.
const MISPLACED: f64 = 1e-3;
/// A bone moves if it turns by this many radians, or slides by this part of its offset.
const MOVED: f32 = 2e-3;
/// Keys that a reduced clip did not have are known by changing nothing by this many metres.
const REDUNDANT: f32 = 1e-5;

/// What is written.
pub(crate) struct Animations<'a> {
    pub(crate) skeleton: &'a Skeleton,
    pub(crate) humanoid: &'a Humanoid,
    /// Each with its `extras`, which may be null. Applications play the first.
    pub(crate) clips: Vec<(&'a Clip, &'a Value)>,
    /// The character's own, which only a VRM has.
    pub(crate) expressions: &'a [Expression],
    /// Whether the clips have had keys dropped, which are then not put back.
    pub(crate) is_reduced: bool,
}

pub(crate) fn write(animations: &Animations<'_>) -> Result<Converted> {
    let curves: Vec<_> = animations.clips.iter().map(|(clip, _)| face_curves(clip)).collect();
    let driven: BTreeSet<&str> =
        curves.iter().flat_map(|all| all.keys()).map(|name| &**name).collect();
    let (skeleton, extension) = nodes(animations, &driven)?;
    let mut writer = GltfWriter::new(&Character::new(skeleton.clone()), None)?;
    writer.json_mut()["extensionsUsed"] = json!([VRM_ANIMATION]);
    writer.json_mut()["extensions"] = json!({ VRM_ANIMATION: extension });

    if animations.is_reduced {
        writer.pack_clips();
    }

    let mut warnings = Vec::new();
    for (index, (&(clip, extras), curves)) in animations.clips.iter().zip(&curves).enumerate() {
        let tracks = human_tracks(animations, clip, &mut warnings)?;
        let mut written = Clip::new(clip.name(), tracks).lasting(clip.seconds());
        if animations.is_reduced {
            written = reduce_keys(&skeleton, &written, REDUNDANT);
        }
        let written = written.with_frame_rate(instants::frame_rate(clip) as f32);
        writer.add_clip(&written.with_named_curves(curves.clone()), None)?;
        if !extras.is_null() {
            writer.json_mut()["animations"][index]["extras"] = extras.clone();
        }
        let hidden = clip.named_curves().keys().filter_map(|name| shown_by_curve(name));
        warnings.extend(naming("a VRM animation cannot show or hide", hidden));
    }
    let is_known = |name: &str| {
        is_gaze(name)
            || Expression::PRESETS.contains(&name)
            || animations.expressions.iter().any(|own| own.name == name)
    };
    warnings.extend(naming(
        "a VRM animation drives expressions, so only an avatar with one of the same name shows the morph targets",
        driven.iter().filter(|name| !is_known(name)),
    ));
    Ok(Converted { bytes: writer.glb(None, |parts| Ok(parts.concat()))?, warnings })
}

fn is_gaze(curve: &str) -> bool {
    [Face::GAZE_YAW, Face::GAZE_PITCH].contains(&curve)
}

/// The clip's gaze, expressions and morph targets. One that is named as a preset becomes that preset.
fn face_curves(clip: &Clip) -> BTreeMap<String, Curve<f32>> {
    let mut curves = BTreeMap::new();
    for (name, curve) in clip.named_curves() {
        let preset = Expression::preset(name).filter(|&preset| {
            !clip.named_curves().contains_key(preset) && !curves.contains_key(preset)
        });
        // A file's clips list every morph target, even those that they leave at zero.
        if shown_by_curve(name).is_none() && curve.values().iter().any(|&value| value != 0.0) {
            curves.insert(preset.unwrap_or(name).to_owned(), curve.clone());
        }
    }
    curves
}

/// The file's nodes, of which the human bones are the first, and the extension that says what each is.
fn nodes(animations: &Animations<'_>, curves: &BTreeSet<&str>) -> Result<(Skeleton, Value)> {
    let mut extension = json!({ "specVersion": "1.0" });
    let mut parents = Vec::new();
    let mut rest = Vec::new();
    let mut names = Vec::new();
    let mut add = |name: &str, parent: Option<usize>, local: Transform| {
        parents.push(parent);
        rest.push(local);
        names.push(name.to_owned());
        json!({ "node": names.len() - 1 })
    };
    for human in &animations.humanoid.bones {
        let given = animations.skeleton.given_name(human.bone);
        let name = if human.is_own && !given.is_empty() { given } else { &human.name };
        extension["humanoid"]["humanBones"][&human.name] =
            add(name, human.parent, Transform::at(human.offset.as_vec3()));
    }
    for &name in curves.iter().filter(|name| !is_gaze(name)) {
        let group = if Expression::PRESETS.contains(&name) { "preset" } else { "custom" };
        extension["expressions"][group][name] = add(name, None, Transform::IDENTITY);
    }
    if curves.iter().any(|name| is_gaze(name)) {
        extension["lookAt"] = add("lookAt", None, Transform::IDENTITY);
    }
    Ok((Skeleton::named(&parents, &rest, &names)?, extension))
}

/// The clip on the file's own nodes.
fn human_tracks(
    animations: &Animations<'_>,
    clip: &Clip,
    warnings: &mut Vec<String>,
) -> Result<Vec<Track>> {
    let Animations { skeleton, humanoid, .. } = *animations;
    let instants = instants::frames_and_keys(clip, skeleton.bone_count())?;
    let mut moves = vec![false; skeleton.bone_count()];
    let mut misses = vec![0.0_f64; humanoid.bones.len()];
    let mut size = 0.0_f64;
    let motion = Motion::sample(humanoid, skeleton, clip, &instants, |pose, scene, normalised| {
        for ((moves, local), rest) in moves.iter_mut().zip(pose.iter()).zip(skeleton.rest()) {
            *moves |= (local.rotation.inverse() * rest.rotation).xyz().length() > 0.5 * MOVED
                || local.translation.distance(rest.translation) > MOVED * rest.translation.length()
                || !local.scale.abs_diff_eq(rest.scale, MOVED);
        }
        let played = humanoid.positions(normalised);
        size = size.max(extent(played.iter().copied()));
        for ((miss, human), played) in misses.iter_mut().zip(&humanoid.bones).zip(played) {
            if human.is_own {
                *miss = miss.max(played.distance(humanoid.to_vrm(scene.position(human.bone))));
            }
        }
    });

    // What is above a human bone shows in that bone's rotation.
    for human in &humanoid.bones {
        skeleton
            .ancestors(human.bone)
            .chain([human.bone])
            .for_each(|bone| moves[bone.index()] = false);
    }
    let others =
        skeleton.bones().filter(|bone| moves[bone.index()]).map(|bone| skeleton.name(bone));
    warnings.extend(naming("a VRM animation moves only human bones, and leaves out", others));
    let misplaced =
        humanoid.bones.iter().zip(&misses).filter(|(_, miss)| **miss > MISPLACED * size);
    let start = format!(
        "VRM's bones only turn, and are fewer than some figures have, so these are up to {:.1} cm \
         from where the clip has them:",
        100.0 * misses.iter().copied().fold(0.0, f64::max)
    );
    warnings.extend(naming(&start, misplaced.map(|(human, _)| skeleton.name(human.bone))));

    let mut tracks = Vec::new();
    for (index, rotations) in motion.rotations.iter().enumerate() {
        let mut track = Track::new(Bone::new(index));
        if index == 0 {
            track.translation = Some(motion.curve(motion.hips.clone())?);
        }
        // Even a still bone has a key, so that it leaves whatever pose it had before this clip.
        track.rotation = Some(match turns(rotations) {
            true => motion.curve(rotations.clone())?,
            false => {
                Curve::new(flexor::Interpolation::Linear, [0.0], vec![flexor::Quat::IDENTITY])?
            }
        });
        tracks.push(track);
    }
    Ok(tracks)
}
