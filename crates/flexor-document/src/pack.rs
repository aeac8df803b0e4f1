//! A document as the pack that a game loads.

use std::collections::BTreeSet;
use std::path::Path;

use flexor::pack::{Animation, Event, Morph, Pack};
use flexor::{Clip, PackedClip, Precision};
use flexor_io::{Export, limits, naming, printable};
use flexor_rig::{Face, InPlace, in_place};
use serde_json::Value;

use crate::base::{frames_in, natural_fps};
use crate::rigging::RiggedCharacter;
use crate::{Error, simulate};

/// A smaller error than this many metres is lost in rounding.
const FINEST_ERROR: f32 = 1e-6;
/// An event may be this many seconds outside its clip, by rounding.
const EVENT_ROUNDING: f64 = 1e-3;

/// Whether a file of this name is written as a pack.
pub(crate) fn names_pack(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("flexor"))
}

/// The character with the clips of an export, each within `metres` of what that has. With it comes a
/// warning for each thing that it cannot hold.
pub(crate) fn build(
    rigged: &RiggedCharacter,
    export: &Export,
    metres: f32,
) -> Result<(Pack, Vec<String>), Error> {
    let mut warnings = Vec::new();
    let mut pack = body(rigged, &mut warnings).map_err(Error::new)?;
    let precision = Precision { error: metres.max(FINEST_ERROR), ..Precision::default() };

    let names = unique_names(export, &mut warnings);
    for ((clip, extras), name) in export.clips_with_extras().zip(names) {
        let in_clip = |cause: &dyn std::fmt::Display| Error::new(format!("clip {name:?}: {cause}"));
        let frames = frames_in(clip.seconds().into(), natural_fps(Some(clip)));
        limits::check_output(frames, pack.skeleton().bone_count()).map_err(|why| in_clip(&why))?;
        let played = in_place(&rigged.rig, &clip.clone().with_name(&name));
        let played = played.map_err(|why| in_clip(&why))?;

        let mut animation = animation(&pack, &played, precision).map_err(Error::new)?;
        for (morph, curve) in export.morph_curves(&played.clip)? {
            animation = animation.with_morph_curve(morph, curve);
        }
        for event in listed_events(&extras["events"], clip, &played, &mut warnings) {
            animation = animation.with_event(event);
        }
        pack = pack.with_animation(animation).map_err(Error::new)?;
    }
    warnings.extend(left_out(rigged, export));
    Ok((pack, warnings.iter().map(|warning| printable(warning).into_owned()).collect()))
}

/// All of a pack but its clips.
fn body(rigged: &RiggedCharacter, warnings: &mut Vec<String>) -> Result<Pack, flexor::Error> {
    let character = rigged.character();
    let mut pack = Pack::new(character.skeleton.clone(), rigged.rig.anatomy().clone())?
        .with_springs(character.springs.clone())?
        .with_constraints(&character.constraints)?;
    for skin in &character.skins {
        pack = pack.with_skin(skin.clone())?;
    }
    for of_node in character.face.morphs.chunk_by(|one, next| one.bone == next.bone) {
        for (target, morph) in of_node.iter().enumerate() {
            let stored = Morph::new(&morph.name, morph.bone, target).with_weight(morph.weight);
            pack = pack.with_morph(stored)?;
        }
    }
    if let Err(error) = rigged.asset.check_springs() {
        warnings.push(format!("the pack has no springs: {error}"));
    }
    match simulate::ragdoll_of(rigged) {
        Ok(ragdoll) => pack.with_ragdoll(ragdoll.description().clone()),
        Err(error) => {
            warnings.push(format!("the pack has no ragdoll: {error}"));
            Ok(pack)
        }
    }
}

/// A packed clip with its root motion and contacts, and an event wherever a foot lands.
fn animation(
    pack: &Pack,
    played: &InPlace,
    precision: Precision,
) -> Result<Animation, flexor::Error> {
    let mut animation =
        Animation::new(PackedClip::with_precision(&played.clip, pack.skeleton(), precision)?)
            .with_looping(played.is_looping)
            .with_root_motion(played.root_motion.clone());
    for &contact in &played.contacts {
        animation = animation.with_contact(contact);
    }
    for landing in &played.landings {
        let leg = pack.anatomy().limbs[landing.limb].part;
        animation = animation.with_event(Event::new(landing.start, format!("footfall {leg}")));
    }
    Ok(animation)
}

/// The events that a glTF animation lists in its `extras`, as `[{ "time": 0.4, "name": "hit" }]`.
/// Blender writes a text property as a string, so the list may also be one that holds that JSON.
fn listed_events(
    listed: &Value,
    clip: &Clip,
    played: &InPlace,
    warnings: &mut Vec<String>,
) -> Vec<Event> {
    let parsed = listed.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    let listed = parsed.as_ref().unwrap_or(listed);
    let name = played.clip.name();
    if !listed.is_null() && !listed.is_array() {
        warnings.push(format!("clip {name:?}: `extras.events` is no list, so it is left out"));
    }
    let seconds = f64::from(clip.seconds());
    let mut events = Vec::new();
    for (index, item) in listed.as_array().into_iter().flatten().enumerate() {
        let time = item["time"].as_f64();
        let time = time.filter(|time| (-EVENT_ROUNDING..=seconds + EVENT_ROUNDING).contains(time));
        match time.zip(item["name"].as_str()) {
            Some((time, name)) => {
                let time = (time as f32 - played.start).clamp(0.0, played.clip.seconds());
                events.push(Event::new(time, name));
            }
            None => warnings.push(format!(
                "clip {name:?}: `extras.events[{index}]` is left out, since it needs a `name` \
                 and a `time` from 0 to {} seconds",
                clip.seconds()
            )),
        }
    }
    events
}

/// A game plays clips by name. So one with no name is called by its index, and of several with one name
/// the last keeps it, as it is the one that `--clip` finds.
fn unique_names(export: &Export, warnings: &mut Vec<String>) -> Vec<String> {
    let given: Vec<&str> = export.clips_with_extras().map(|(clip, _)| clip.name()).collect();
    let mut taken: BTreeSet<String> = given.iter().map(|&name| name.to_owned()).collect();
    let mut seen = BTreeSet::new();
    let mut names = vec![String::new(); given.len()];
    let mut renamed = Vec::new();
    for (index, &name) in given.iter().enumerate().rev() {
        if !name.is_empty() && seen.insert(name) {
            names[index] = name.to_owned();
            continue;
        }
        let mut free = if name.is_empty() { index.to_string() } else { format!("{name}-{index}") };
        while !taken.insert(free.clone()) {
            free.push('_');
        }
        renamed.push(free.clone());
        names[index] = free;
    }
    let start = "each clip of a pack needs a name of its own, so some are now called";
    warnings.extend(naming(start, renamed.iter().rev()));
    names
}

/// Warnings of what the clips animate besides bones and morphs, and of clips that could not be read.
fn left_out(rigged: &RiggedCharacter, export: &Export) -> impl Iterator<Item = String> {
    let character = rigged.character();
    let mut held: BTreeSet<&str> =
        character.face.settings().iter().map(|(name, _)| *name).collect();
    if character.face.gaze.is_some() {
        held.extend([Face::GAZE_YAW, Face::GAZE_PITCH]);
    }
    let curves = export.clips_with_extras().flat_map(|(clip, _)| clip.named_curves().keys());
    let curves: BTreeSet<&String> = curves.filter(|name| !held.contains(name.as_str())).collect();

    let own_clips = |is_listed: &dyn Fn(usize) -> bool| -> Vec<&str> {
        let all = character.clips.iter().enumerate();
        let is_packed = |clip: &Clip| export.clips_with_extras().any(|(kept, _)| kept == clip);
        let listed = all.filter(|(index, clip)| is_listed(*index) && is_packed(clip));
        listed.map(|(_, clip)| clip.name()).collect()
    };
    let with_others = own_clips(&|index| rigged.asset.has_other_channels(index));
    let undecoded = own_clips(&|index| rigged.asset.check_clip(index).is_err());
    [
        naming("a pack animates only bones and morphs, and leaves out the curves", curves),
        naming(
            "a pack leaves out what these clips do to materials, lights or cameras:",
            with_others,
        ),
        naming("these clips could not be decoded, and move nothing:", undecoded),
    ]
    .into_iter()
    .flatten()
}
