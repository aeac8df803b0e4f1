//! The base clip, which keys are offsets from: choosing it, fitting it and repeating it.

use flexor::{Clip, Curve, Interpolation, Keyable};
use flexor_io::limits;
use flexor_rig::{
    MotionError, Plays, closing_gap, fit_clip, moved_bones, moves_named_curves, repeat_figures,
};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::rigging::RiggedCharacter;
use crate::text::{did_you_mean, same_name};

/// The rate that numbers frames when nothing gives another.
const DEFAULT_FPS: f32 = 30.0;

/// The motion that keys are offsets from. The default is none: the rest pose.
///
/// ```
/// let three_strides = flexor_document::Base::clip(0).with_repeat(3);
/// # assert_eq!(three_strides.repeat, 3);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Base {
    /// An index into [`Document::base_clips`](crate::Document::base_clips).
    pub clip: Option<usize>,
    /// How many times the clip plays, at least once, each from where the last ended. After that it
    /// holds its last pose.
    pub repeat: u32,
}

impl Default for Base {
    fn default() -> Self {
        Self { clip: None, repeat: 1 }
    }
}

impl Base {
    /// One of the character's clips, played once.
    pub fn clip(index: usize) -> Self {
        Self::default().with_clip(index)
    }

    /// Sets [`clip`](#structfield.clip). `None` is the rest pose.
    #[must_use]
    pub fn with_clip(self, index: impl Into<Option<usize>>) -> Self {
        Self { clip: index.into(), ..self }
    }

    /// Sets [`repeat`](Self::repeat).
    #[must_use]
    pub fn with_repeat(self, repeat: u32) -> Self {
        Self { repeat, ..self }
    }
}

/// Which plays of a clip have its lead-in: a wait before its first key, or a leading T-pose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum LeadIn {
    /// None does, so the whole is an even cycle.
    Never,
    /// Only the first does, as when keys were made on one play of the whole clip.
    Once,
    /// All do, as in the shots of versions 1 and 2.
    Always,
}

impl LeadIn {
    /// What a base starts with while it has no keys.
    pub(crate) fn usual_for(base: &Base) -> Self {
        if base.repeat > 1 { Self::Never } else { Self::Once }
    }

    /// What a shot that does not say was made with.
    pub(crate) fn unstated_for(base: &Base) -> Self {
        if base.repeat > 1 { Self::Always } else { Self::Once }
    }
}

/// What a [`Base`] comes to on one character.
pub(crate) struct BaseMotion {
    /// `None` for the rest pose.
    pub(crate) clip: Option<Clip>,
    /// What a fit found no counterpart for, in words.
    pub(crate) notes: Vec<String>,
    pub(crate) plays: Plays,
}

/// The motion that `base` describes on `target`. With a `source`, the clip is one of that
/// character's, and is fitted.
pub(crate) fn build(
    base: &Base,
    lead_in: LeadIn,
    target: &RiggedCharacter,
    source: Option<&RiggedCharacter>,
) -> Result<BaseMotion, Error> {
    if base.repeat == 0 {
        return Err(Error::new("a clip must play at least once"));
    }
    let Some(index) = base.clip else {
        return match base.repeat {
            1 => Ok(BaseMotion { clip: None, notes: Vec::new(), plays: 1.into() }),
            _ => Err(Error::new("there is no base clip to repeat; choose a base clip first")),
        };
    };
    let owner = source.unwrap_or(target);
    let clips = &owner.character().clips;
    let clip = clips.get(index).ok_or_else(|| no_such_clip(clips, &index.to_string()))?;
    owner.asset.check_clip(index)?;
    if base.repeat > 1 {
        let seconds = f64::from(clip.seconds()) * f64::from(base.repeat);
        let frames = frames_in(seconds, natural_fps(Some(clip)));
        limits::check_output(frames, target.rig.skeleton().bone_count()).map_err(|error| {
            let name = clip.name();
            Error::new(format!("clip {name:?} played {} times is too long: {error}", base.repeat))
        })?;
    }
    let mut plays = plays_of(owner, clip, base.repeat, lead_in);
    let (clip, mut notes) = match source {
        Some(source) => fit(clip, source, target)?,
        None => (clip.clone(), Vec::new()),
    };
    if source.is_some_and(|source| source.asset.has_other_channels(index)) {
        notes.push(
            "a fit leaves out the clip's animated properties, such as those of materials".into(),
        );
    }
    if base.repeat > 1 {
        plays.gap = closing_gap(&target.rig, &clip, plays.later_from);
    }
    let others = if base.repeat > 1 && source.is_none() {
        target.others_moved_by(&clip)
    } else {
        Vec::new()
    };
    let figures: Vec<_> = [&target.rig].into_iter().chain(&others).collect();
    let repeated = repeat_figures(&figures, &clip, plays).map_err(Error::new)?;
    Ok(BaseMotion { clip: Some(repeated), notes, plays })
}

/// The lead-in is looked for on the clip's `owner`, since a fitted clip has keys on every frame.
fn plays_of(owner: &RiggedCharacter, clip: &Clip, count: u32, lead_in: LeadIn) -> Plays {
    if lead_in == LeadIn::Always || (lead_in == LeadIn::Once && count == 1) {
        return count.into();
    }
    let later_from = flexor_rig::lead_in(&owner.rig, clip);
    let first_from = if lead_in == LeadIn::Never { later_from } else { 0.0 };
    Plays { count, first_from, later_from, gap: 0.0 }
}

/// A clip of `source` on `target`, and what has no counterpart, in words.
fn fit(
    clip: &Clip,
    source: &RiggedCharacter,
    target: &RiggedCharacter,
) -> Result<(Clip, Vec<String>), Error> {
    let frames = frames_in(clip.seconds().into(), natural_fps(Some(clip)));
    let bones = target.rig.skeleton().bone_count().max(source.rig.skeleton().bone_count());
    limits::check_output(frames, bones)?;

    let fitted =
        fit_clip(clip, (source.character(), &source.rig), (target.character(), &target.rig))
            .map_err(|error| with_rig_file_advice(error, target))?;
    let mut notes = Vec::new();
    if moved_bones(clip, source.rig.skeleton()).is_empty() && !moves_named_curves(clip) {
        notes.push(format!("clip {:?} does not move, so it gives one pose", clip.name()));
    }
    if !fitted.unused.is_empty() {
        let names = fitted.unused.join(", ");
        notes.push(format!("the character has no counterpart for the clip's {names}"));
    }
    if !fitted.unmoved.is_empty() {
        let names = fitted.unmoved.join(", ");
        notes.push(format!("the clip has no counterpart for the character's {names}"));
    }
    let fitted = match as_vrm_plays(clip, &fitted.clip, source, target)? {
        Some(played) => played,
        None if only_jumps(clip) => stepped(fitted.clip).map_err(Error::new)?,
        None => fitted.clip,
    };
    Ok((fitted, notes))
}

/// A VRM animation on a VRM is played as that format defines, so that it looks here as it does in VRM
/// applications. Only the face and the eyes are taken from the `fitted` clip.
fn as_vrm_plays(
    clip: &Clip,
    fitted: &Clip,
    source: &RiggedCharacter,
    target: &RiggedCharacter,
) -> Result<Option<Clip>, Error> {
    let [from, to] = [source, target].map(|rigged| (&rigged.asset, rigged.character()));
    let Some(mut tracks) = flexor_io::play_vrm_animation(clip, from, to)? else {
        return Ok(None);
    };
    let eyes = ["leftEye", "rightEye"].map(|name| target.character().humanoid.get(name));
    tracks
        .extend(fitted.tracks().iter().filter(|track| eyes.contains(&Some(&track.bone))).cloned());
    Ok(Some(fitted.clone().with_tracks(tracks)))
}

/// Whether a clip moves its bones, and does so only by stepped keys.
fn only_jumps(clip: &Clip) -> bool {
    fn if_moving<T: Keyable + PartialEq>(curve: &Curve<T>) -> Option<Interpolation> {
        let moves = curve.values().iter().any(|value| *value != curve.values()[0]);
        moves.then(|| curve.interpolation())
    }
    let vectors =
        clip.tracks().iter().flat_map(|track| track.translation.iter().chain(&track.scale));
    let rotations = clip.tracks().iter().flat_map(|track| &track.rotation);
    let mut moving =
        vectors.filter_map(if_moving).chain(rotations.filter_map(if_moving)).peekable();
    moving.peek().is_some() && moving.all(|interpolation| interpolation == Interpolation::Step)
}

/// A clip of linear keys, with each held until the next.
fn stepped(clip: Clip) -> Result<Clip, flexor::Error> {
    fn step<T: Keyable>(curve: &mut Curve<T>) -> Result<(), flexor::Error> {
        if curve.interpolation() == Interpolation::Linear {
            *curve = Curve::new(Interpolation::Step, curve.times(), curve.values().to_vec())?;
        }
        Ok(())
    }
    let mut tracks = clip.tracks().to_vec();
    for track in &mut tracks {
        track.translation.iter_mut().chain(&mut track.scale).try_for_each(step)?;
        track.rotation.iter_mut().try_for_each(step)?;
    }
    Ok(clip.with_tracks(tracks))
}

/// A rig that lacks a part can be corrected by a rig file. This says which of the two characters needs it.
fn with_rig_file_advice(error: MotionError, target: &RiggedCharacter) -> Error {
    match error {
        MotionError::SourceLacks(_) => {
            Error::new(format!("{error}; apply that file to the clip's character"))
        }
        MotionError::TargetLacks(_) => {
            Error::new(format!("{error}; apply that file to the character"))
                .in_file(target.origin.path())
        }
        _ => Error::new(error),
    }
}

/// How many frames a motion of this length has, with both its ends.
pub(crate) fn frames_in(seconds: f64, fps: f32) -> usize {
    ((seconds * f64::from(fps)).round() as usize).saturating_add(1)
}

/// The rate that numbers the frames over this base clip, unless another is chosen.
pub(crate) fn natural_fps(clip: Option<&Clip>) -> f32 {
    clip.and_then(Clip::frame_rate).unwrap_or(DEFAULT_FPS)
}

/// The last clip of exactly this name, or else of this name in any case, or else the one of this number.
pub(crate) fn find_clip(clips: &[Clip], wanted: &str) -> Result<usize, Error> {
    let exact = clips.iter().rposition(|clip| clip.name() == wanted);
    let named = exact.or_else(|| clips.iter().rposition(|clip| same_name(clip.name(), wanted)));
    let numbered = || wanted.parse().ok().filter(|&index| index < clips.len());
    named.or_else(numbered).ok_or_else(|| no_such_clip(clips, wanted))
}

fn no_such_clip(clips: &[Clip], wanted: &str) -> Error {
    let is_number = wanted.parse::<usize>().is_ok();
    let names = clips.iter().map(Clip::name).filter(|name| !name.is_empty());
    let nearest = if is_number { String::new() } else { did_you_mean(wanted, names) };
    Error::new(match clips.len() {
        0 => format!("there is no clip {wanted:?}: the file has no clips"),
        1 => format!("there is no clip {wanted:?}: the only one is number 0{nearest}"),
        count => format!("there is no clip {wanted:?} among numbers 0 to {}{nearest}", count - 1),
    })
}
