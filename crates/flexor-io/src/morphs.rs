//! Names for a file's morph targets, and its clips' curves under those names.
//!
//! A file animates each node's targets by their position. A clip drives them by name, so that it
//! means the same on another character. Targets of one name share it while they move as one.

use std::collections::{BTreeMap, BTreeSet};

use flexor::{Curve, Interpolation, Vec3};
use flexor_character::{Character, Face, Mesh};

/// One clip's curves, by their morph's index in the face.
pub(crate) type MorphCurves = BTreeMap<usize, Curve<f32>>;

/// Names the face's morphs, and gives each clip its curves. There is one list for each clip.
pub(crate) fn name_and_animate(character: &mut Character, clips: Vec<MorphCurves>) {
    let Character { skeleton, face, .. } = character;
    let mut namesakes: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    let mut position = 0;
    for (index, morph) in face.morphs.iter().enumerate() {
        let is_same_node = index > 0 && face.morphs[index - 1].bone == morph.bone;
        position = if is_same_node { position + 1 } else { 0 };
        let name = match &*morph.given_name {
            "" => format!("{}/{position}", skeleton.name(morph.bone)),
            given => given.to_owned(),
        };
        namesakes.entry(name).or_default().push(index);
    }

    let mut reserved: BTreeSet<String> =
        face.expressions.iter().map(|expression| expression.name.clone()).collect();
    reserved.extend([Face::GAZE_YAW, Face::GAZE_PITCH].map(str::to_owned));
    let (shared, apart): (Vec<_>, Vec<_>) = namesakes
        .into_iter()
        .partition(|(name, morphs)| !reserved.contains(name) && move_as_one(face, morphs, &clips));
    for (name, morphs) in shared {
        morphs.into_iter().for_each(|index| face.morphs[index].name.clone_from(&name));
        reserved.insert(name);
    }
    for (name, morphs) in apart {
        for index in morphs {
            let mut own = format!("{}/{name}", skeleton.name(face.morphs[index].bone));
            while !reserved.insert(own.clone()) {
                own = format!("{own}.{index}");
            }
            face.morphs[index].name = own;
        }
    }

    for (clip, curves) in character.clips.iter_mut().zip(clips) {
        let named = |(index, curve): (usize, _)| (character.face.morphs[index].name.clone(), curve);
        *clip = clip.clone().with_named_curves(curves.into_iter().map(named));
    }
}

/// Whether these morphs, each of another node, have one weight at rest and throughout every clip.
fn move_as_one(face: &Face, morphs: &[usize], clips: &[MorphCurves]) -> bool {
    morphs.windows(2).all(|pair| {
        let [one, other] = [pair[0], pair[1]].map(|index| &face.morphs[index]);
        let are_alike_in = |clip: &MorphCurves| {
            let moving = |index| clip.get(index).filter(|curve| curve.values() != [one.weight]);
            moving(&pair[0]) == moving(&pair[1])
        };
        one.bone != other.bone && one.weight == other.weight && clips.iter().all(are_alike_in)
    })
}

/// A curve that never changes as one key. Most of a face's targets are still in any one clip.
pub(crate) fn compact(curve: Curve<f32>) -> Curve<f32> {
    let first = curve.sample(f32::MIN);
    let is_cubic = curve.interpolation() == Interpolation::Cubic;
    let when_still = |index: usize| if is_cubic && index % 3 != 1 { 0.0 } else { first };
    if curve.values().iter().enumerate().any(|(index, &value)| value != when_still(index)) {
        return curve;
    }
    Curve::new(Interpolation::Linear, [0.0], vec![first]).unwrap_or(curve)
}

/// Moves the vertices of a mesh that has none of its targets in it yet by their weights at rest.
pub(crate) fn apply_rest_weights(mesh: &mut Mesh, face: &Face) {
    for target in &mesh.targets {
        let weight = face.morphs[target.morph].weight;
        if weight == 0.0 {
            continue;
        }
        for &(vertex, offset) in target.positions.iter() {
            mesh.positions[vertex as usize] += offset * weight;
        }
        for &(vertex, offset) in target.normals.iter() {
            if let Some(normal) = mesh.normals.get_mut(vertex as usize) {
                *normal = (*normal + offset * weight).normalize_or(Vec3::Y);
            }
        }
    }
}
