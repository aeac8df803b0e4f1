//! Carries a clip's named curves to another character: morphs and expressions by name, and the gaze
//! to whatever moves that character's eyes.

use std::collections::BTreeMap;

use flexor::sort::CompactSort;
use flexor::{Bone, Clip, Curve, Error, Interpolation, ModelPose, Quat, Track};
use flexor_character::shown_by_curve;

use crate::face_names::settings_named;
use crate::{Character, Face, Gaze, Rig};

/// A curve that stays this near to its rest value shows nothing.
const AT_REST: f32 = 1e-4;

/// `fitted` with the named curves of `clip`, which is the `source` character's. With it come, in
/// words, those that show something and have no counterpart.
pub(crate) fn carry_named_curves(
    clip: &Clip,
    source: &Character,
    (target, rig): (&Character, &Rig),
    mut fitted: Clip,
) -> Result<(Clip, Vec<String>), Error> {
    let rest: BTreeMap<&str, f32> = source.face.settings().into_iter().collect();
    let shows = |name: &str, curve: &Curve<f32>| {
        let rest = rest.get(name).copied().unwrap_or(0.0);
        curve.times().iter().any(|&time| (curve.sample(time) - rest).abs() > AT_REST)
    };
    let is_gaze = |name: &str| [Face::GAZE_YAW, Face::GAZE_PITCH].contains(&name);
    let (gaze, mut curves): (Vec<_>, Vec<_>) =
        clip.named_curves().iter().partition(|(name, _)| is_gaze(name));

    // Where several curves mean one setting, its exact namesake wins, and then one that shows.
    let exact: BTreeMap<&str, f32> = target.face.settings().into_iter().collect();
    curves.order_by_key(|(name, curve)| (!exact.contains_key(name.as_str()), !shows(name, curve)));
    let mut carried: BTreeMap<String, Curve<f32>> = BTreeMap::new();
    let mut unused = Vec::new();
    for (name, curve) in curves {
        if let Some(node) = shown_by_curve(name) {
            // An unnamed node's number means nothing in another file.
            match target.skeleton.find(node).filter(|_| !node.starts_with('#')) {
                Some(_) => drop(carried.insert(name.clone(), curve.clone())),
                None => unused.push(format!("visibility of {node:?}")),
            }
            continue;
        }
        let (mut settings, mut curve) = (settings_named(&target.face, name), curve.clone());
        if settings.is_empty()
            && let Some((expression, weight)) = sole_expression(&source.face, name)
        {
            settings = settings_named(&target.face, expression);
            let values = curve.values().iter().map(|value| value / weight).collect();
            curve = Curve::new(curve.interpolation(), curve.times(), values)?;
        }
        let mut is_used = false;
        for setting in settings {
            is_used |= *carried.entry(setting.to_owned()).or_insert_with(|| curve.clone()) == curve;
        }
        if !is_used && shows(name, &curve) {
            let is_expression = source.face.expressions.iter().any(|one| one.name == *name);
            unused.push(format!("{} {name:?}", if is_expression { "expression" } else { "morph" }));
        }
    }

    if !gaze.is_empty() {
        let follows = target.face.gaze.unwrap_or_default();
        let has_look_expressions = follows.uses_expressions
            && target.face.expressions.iter().any(|one| one.name.starts_with("look"));
        let eyes = if has_look_expressions { [None; 2] } else { eyes_of(target) };
        if has_look_expressions || eyes != [None; 2] {
            carried.extend(gaze.iter().map(|&(name, curve)| (name.clone(), curve.clone())));
            // Ranges that were meant for expressions are no degrees.
            let follows = if follows.uses_expressions { Gaze::default() } else { follows };
            fitted = with_eyes_turned(fitted, clip, rig, eyes, follows)?;
        } else if gaze.iter().any(|(name, curve)| shows(name, curve)) {
            unused.push("gaze".to_owned());
        }
    }
    Ok((fitted.with_named_curves(carried), unused))
}

/// The expression that drives nothing but the morphs of this name, and their weight in it. A VRM's
/// baked clips hold only morphs, which another VRM knows by that expression.
fn sole_expression<'a>(face: &'a Face, morph: &str) -> Option<(&'a str, f32)> {
    face.expressions.iter().find_map(|expression| {
        let &(_, weight) = expression.morphs.first().filter(|(_, weight)| *weight > AT_REST)?;
        let is_it = |&(index, _): &(usize, f32)| {
            face.morphs.get(index).is_some_and(|one| one.name == morph)
        };
        expression.morphs.iter().all(is_it).then_some((&*expression.name, weight))
    })
}

/// The left and the right eye's bones: as the file's humanoid map has them, or else by their names.
fn eyes_of(character: &Character) -> [Option<Bone>; 2] {
    let skeleton = &character.skeleton;
    let is_joint = |bone: &Bone| character.skins.iter().any(|skin| skin.joints().contains(bone));
    let eye = |humanoid: &str, spellings: [&str; 4]| {
        let is_named = |&bone: &Bone| {
            let name = skeleton.name(bone).to_lowercase();
            let own = name.rsplit(':').next().unwrap_or(&name);
            let words: Vec<&str> = own.split([' ', '_', '.', '-']).collect();
            // Any words may come before those that say which eye it is.
            (1..=words.len().min(2))
                .any(|count| spellings.contains(&&*words[words.len() - count..].concat()))
        };
        let named = || skeleton.bones().filter(is_named).find(is_joint);
        character.humanoid.get(humanoid).copied().or_else(named)
    };
    [
        eye("leftEye", ["lefteye", "eyeleft", "leye", "eyel"]),
        eye("rightEye", ["righteye", "eyeright", "reye", "eyer"]),
    ]
}

/// `fitted` with these eyes, left first, turned by the gaze of `clip`.
fn with_eyes_turned(
    fitted: Clip,
    clip: &Clip,
    rig: &Rig,
    eyes: [Option<Bone>; 2],
    gaze: Gaze,
) -> Result<Clip, Error> {
    let angles = [Face::GAZE_YAW, Face::GAZE_PITCH].map(|name| clip.named_curves().get(name));
    let mut times: Vec<f32> =
        angles.iter().flatten().flat_map(|one| one.times()).copied().collect();
    times.order_by(f32::total_cmp);
    times.dedup();
    let steps = angles.iter().flatten().all(|one| one.interpolation() == Interpolation::Step);
    let interpolation = if steps { Interpolation::Step } else { Interpolation::Linear };

    let skeleton = rig.skeleton();
    let at_rest = ModelPose::rest(skeleton);
    let mut tracks = fitted.tracks().to_vec();
    let sideways = [(gaze.outward, gaze.inward), (gaze.inward, gaze.outward)];
    for (eye, (to_left, to_right)) in eyes.into_iter().zip(sideways) {
        let Some(eye) = eye else { continue };
        let parent = skeleton.parent(eye).map_or(Quat::IDENTITY, |parent| at_rest.rotation(parent));
        let rotation = |&time: &f32| {
            let [yaw, pitch] = angles.map(|curve| curve.map_or(0.0, |curve| curve.sample(time)));
            let left = to_left.map(yaw) - to_right.map(-yaw);
            let down = gaze.down.map(pitch) - gaze.up.map(-pitch);
            let in_model = Quat::from_axis_angle(rig.up(), left.to_radians())
                * Quat::from_axis_angle(rig.left(), down.to_radians());
            parent.inverse() * in_model * parent * skeleton.rest()[eye.index()].rotation
        };
        let curve = Curve::new(interpolation, &times[..], times.iter().map(rotation).collect())?;
        match tracks.iter_mut().find(|track| track.bone == eye) {
            Some(track) => track.rotation = Some(curve),
            None => tracks.push(Track::new(eye).with_rotation(curve)),
        }
    }
    Ok(fitted.with_tracks(tracks))
}
