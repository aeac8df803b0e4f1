//! The base clip, which keys are offsets from: choosing, fitting, cutting, mirroring and repeating it.

use std::ops::RangeInclusive;

use flexor::{Clip, Curve, Interpolation, Keyable};
use flexor_io::limits;
use flexor_rig::{
    FitOptions, FoundCycle, MotionError, Plays, Rig, closing_gap, find_cycle, fit_clip_with,
    is_loop, mirror_clip, moved_bones, moves_named_curves, repeat_figures, speed_clip, trim_clip,
};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::rigging::RiggedCharacter;
use crate::text::{did_you_mean, same_name};

/// The rate that numbers frames when nothing gives another.
const DEFAULT_FPS: f32 = 30.0;

/// The motion that keys are offsets from. The default is none: the rest pose.
///
/// The clip is fitted if it is another character's, and then goes through the range, the cycle, the mirror,
/// the speed and the repeat, in that order.
///
/// ```
/// let three_strides = flexor_document::Base::clip(0).with_cycle(true).with_repeat(3);
/// # assert_eq!(three_strides.repeat, 3);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Base {
    /// An index into [`Document::base_clips`](crate::Document::base_clips).
    pub clip: Option<usize>,
    /// How many times the clip plays, at least once, each from where the last ended. After that it
    /// holds its last pose.
    pub repeat: u32,
    /// Whether a fit keeps the hands' contacts, and the limbs out of the body. It is on by default.
    pub contacts: bool,
    /// Only these frames, numbered at the clip's own rate. The result starts at frame 0.
    pub range: Option<RangeInclusive<u32>>,
    /// Whether it is cut to its best whole cycle, with the seam closed.
    pub cycle: bool,
    /// Whether left and right change places.
    pub mirror: bool,
    /// How many times as fast it plays, from 0.01 to 100. For a cycle it is rounded to give whole frames.
    pub speed: f32,
}

// A document refuses a speed that is not a number.
impl Eq for Base {}

impl Default for Base {
    fn default() -> Self {
        Self {
            clip: None,
            repeat: 1,
            contacts: true,
            range: None,
            cycle: false,
            mirror: false,
            speed: 1.0,
        }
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

    /// Sets [`contacts`](Self::contacts).
    #[must_use]
    pub fn with_contacts(self, contacts: bool) -> Self {
        Self { contacts, ..self }
    }

    /// Sets [`range`](Self::range). `None` is the whole clip.
    #[must_use]
    pub fn with_range(self, range: impl Into<Option<RangeInclusive<u32>>>) -> Self {
        Self { range: range.into(), ..self }
    }

    /// Sets [`cycle`](Self::cycle).
    #[must_use]
    pub fn with_cycle(self, cycle: bool) -> Self {
        Self { cycle, ..self }
    }

    /// Sets [`mirror`](Self::mirror).
    #[must_use]
    pub fn with_mirror(self, mirror: bool) -> Self {
        Self { mirror, ..self }
    }

    /// Sets [`speed`](Self::speed).
    #[must_use]
    pub fn with_speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// Whether one play differs from the clip, or from its fit.
    pub(crate) fn changes_clip(&self) -> bool {
        self.range.is_some() || self.cycle || self.mirror || self.speed != 1.0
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

    /// Whether any of so many plays leaves the lead-in out.
    fn matters_to(self, plays: u32) -> bool {
        self == Self::Never || (self == Self::Once && plays > 1)
    }

    /// What a shot that does not say was made with.
    pub(crate) fn unstated_for(base: &Base) -> Self {
        if base.repeat > 1 { Self::Always } else { Self::Once }
    }
}

/// What one play is of the base clip.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClipPart {
    /// `None` for all of them.
    pub(crate) frames: Option<RangeInclusive<u32>>,
    /// The time in the clip at which it starts.
    pub(crate) from: f32,
    pub(crate) speed: f32,
    /// How long it lasts at that speed.
    pub(crate) seconds: f32,
    /// Whether it is a loop that has been cut or sped up.
    pub(crate) loops: bool,
}

impl ClipPart {
    /// Whether it is a part of any clip. The default is not.
    pub(crate) fn is_known(&self) -> bool {
        self.speed > 0.0
    }

    /// The same part of the clip that it was fitted from.
    pub(crate) fn of(&self, original: &Clip) -> Result<Clip, Error> {
        let trimmed = self.frames.clone().map(|frames| trim_clip(original, frames));
        let trimmed = trimmed.transpose().map_err(Error::new)?;
        speed_clip(trimmed.as_ref().unwrap_or(original), self.speed).map_err(Error::new)
    }
}

/// What a [`Base`] comes to on one character.
pub(crate) struct BaseMotion {
    /// `None` for the rest pose.
    pub(crate) clip: Option<Clip>,
    /// What a fit found no counterpart for, in words.
    pub(crate) notes: Vec<String>,
    pub(crate) part: ClipPart,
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
    let Some(index) = base.clip else { return rest_pose(base) };
    let owner = source.unwrap_or(target);
    let clips = &owner.character().clips;
    let original = clips.get(index).ok_or_else(|| no_such_clip(clips, &index.to_string()))?;
    owner.asset.check_clip(index)?;
    // A bad range, speed or length is reported before any time is spent on a fit.
    let asked = ClipPart { frames: base.range.clone(), speed: 1.0, ..ClipPart::default() };
    let in_range = asked.of(original)?;
    let at_speed = speed_clip(&in_range, base.speed).map_err(Error::new)?;
    if !base.cycle {
        check_length(base, &at_speed, target)?;
    }

    let (clip, mut notes) = match source {
        Some(source) => fit(original, source, target, base.contacts)?,
        None => (original.clone(), Vec::new()),
    };
    if source.is_some_and(|source| source.asset.has_other_channels(index)) {
        notes.push(
            "a fit leaves out the clip's animated properties, such as those of materials".into(),
        );
    }
    let others = if (base.repeat > 1 || base.cycle) && source.is_none() {
        target.others_moved_by(&clip)
    } else {
        Vec::new()
    };
    // The lead-in is looked for on the clip's owner, since a fitted clip has keys on every frame.
    let lead_in_seconds = || flexor_rig::lead_in(&owner.rig, &in_range);
    // So is the cycle, which is then the same on every body.
    let cycle = base.cycle.then(|| {
        let count = frames_in(in_range.seconds().into(), natural_fps(Some(&in_range)));
        limits::check_output(count, owner.rig.skeleton().bone_count())?;
        find_cycle(&owner.rig, &in_range, lead_in_seconds()).map_err(Error::new)
    });
    let (clip, part) = one_play(base, target, &others, clip, cycle.transpose()?)?;
    check_length(base, &clip, target)?;

    let mut plays = Plays::from(base.repeat);
    if !base.cycle && lead_in.matters_to(base.repeat) {
        plays.later_from = lead_in_seconds() / part.speed;
        plays.first_from = if lead_in == LeadIn::Never { plays.later_from } else { 0.0 };
    }
    if base.repeat > 1 {
        plays.gap = closing_gap(&target.rig, &clip, plays.later_from);
    }
    let figures: Vec<_> = [&target.rig].into_iter().chain(&others).collect();
    let repeated = repeat_figures(&figures, &clip, plays).map_err(Error::new)?;
    Ok(BaseMotion { clip: Some(repeated), notes, part, plays })
}

/// The motion of a base that has no clip.
fn rest_pose(base: &Base) -> Result<BaseMotion, Error> {
    let asked = [
        (base.range.is_some(), "take a range of"),
        (base.cycle, "cut to a cycle"),
        (base.mirror, "mirror"),
        (base.speed != 1.0, "change the speed of"),
        (base.repeat > 1, "repeat"),
    ];
    match asked.into_iter().find(|(is_asked, _)| *is_asked) {
        Some((_, what)) => {
            Err(Error::new(format!("there is no base clip to {what}; choose a base clip first")))
        }
        None => {
            let part = ClipPart::default();
            Ok(BaseMotion { clip: None, notes: Vec::new(), part, plays: 1.into() })
        }
    }
}

/// Refuses a repeated or slowed clip that is past the limit on frames. `play` is one play of it.
fn check_length(base: &Base, play: &Clip, target: &RiggedCharacter) -> Result<(), Error> {
    let how = match base.repeat {
        1 if base.speed == 1.0 => return Ok(()),
        1 => format!("at speed {}", base.speed),
        count => format!("played {count} times"),
    };
    let seconds = f64::from(play.seconds()) * f64::from(base.repeat);
    let frames = frames_in(seconds, natural_fps(Some(play)));
    limits::check_output(frames, target.rig.skeleton().bone_count())
        .map_err(|error| Error::new(format!("clip {:?} {how} is too long: {error}", play.name())))
}

/// Takes a clip of `target` through the range, the cycle, the mirror and the speed. The `cycle` is one of
/// the range. The clip also moves the figures of `others`.
fn one_play(
    base: &Base,
    target: &RiggedCharacter,
    others: &[Rig],
    mut clip: Clip,
    cycle: Option<FoundCycle>,
) -> Result<(Clip, ClipPart), Error> {
    let fps = natural_fps(Some(&clip));
    let mut frames = base.range.clone();
    if let Some(range) = frames.clone() {
        clip = trim_clip(&clip, range).map_err(Error::new)?;
    }
    if base.cycle || base.mirror {
        let count = frames_in(clip.seconds().into(), fps);
        limits::check_output(count, target.rig.skeleton().bone_count())?;
    }
    let mut speed = base.speed;
    if let Some(cycle) = cycle {
        let cycled = cycle.cut(&target.rig, others, &clip).map_err(Error::new)?;
        let skipped = frames.map_or(0, |range| *range.start());
        frames = Some(skipped + cycled.frames.start()..=skipped + cycled.frames.end());
        clip = cycled.clip;
        if speed != 1.0 {
            let length = clip.seconds() * fps;
            speed = (length / (length / speed).round().max(1.0)).clamp(0.01, 100.0);
        }
    }
    if base.mirror {
        clip = mirror_clip(target.character(), &target.rig, &clip).map_err(Error::new)?;
    }
    clip = speed_clip(&clip, speed).map_err(Error::new)?;
    let part = ClipPart {
        from: frames.as_ref().map_or(0.0, |frames| *frames.start() as f32 / fps),
        frames,
        speed,
        seconds: clip.seconds(),
        loops: base.cycle || (speed != 1.0 && is_loop(&target.rig, &clip)),
    };
    Ok((clip, part))
}

/// A clip of `source` on `target`, and what has no counterpart, in words.
fn fit(
    clip: &Clip,
    source: &RiggedCharacter,
    target: &RiggedCharacter,
    contacts: bool,
) -> Result<(Clip, Vec<String>), Error> {
    let frames = frames_in(clip.seconds().into(), natural_fps(Some(clip)));
    let bones = target.rig.skeleton().bone_count().max(source.rig.skeleton().bone_count());
    limits::check_output(frames, bones)?;

    let [from, to] = [source, target].map(|rigged| (rigged.character(), &rigged.rig));
    let fitted = fit_clip_with(clip, from, to, &FitOptions::default().with_contacts(contacts))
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
