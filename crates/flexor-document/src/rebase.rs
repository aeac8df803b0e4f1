//! Keeping keys and pins on the poses that they were made on, when a clip tool changes the clip under them.

use flexor_rig::{Plays, Shot};

use crate::Error;
use crate::base::{Base, ClipPart};

/// How to get the result that a refusal denies.
const ADVICE: &str = "bake the shot first, and use the tool on the baked clip";

/// How a clip is played under the keys.
pub(crate) struct Playback {
    pub(crate) base: Base,
    pub(crate) part: ClipPart,
    pub(crate) plays: Plays,
}

/// A shot that was keyed on `old`, with its keys where they belong on `new`. Both play the same clip.
pub(crate) fn carried_keys(mut shot: Shot, old: &Playback, new: &Playback) -> Result<Shot, Error> {
    let refusal = |cause: String| Err(Error::new(format!("{cause}; {ADVICE}")));
    if let Some(name) = shot.keyed_components().next()
        && old.base.mirror != new.base.mirror
    {
        return refusal(format!(
            "{name:?} has keys made by hand, which a mirror cannot take along"
        ));
    }
    let is_cut = old.part.frames != new.part.frames;
    // Closing a seam moves every frame a little, and a pin would not follow.
    let closes_anew = old.base.cycle != new.base.cycle || (new.base.cycle && is_cut);
    if let Some(name) = shot.keyed_components().find(|name| !shot.pin_marks(name).is_empty())
        && closes_anew
    {
        return refusal(format!(
            "{name:?} has a pin made by hand, which would not fit a new cycle"
        ));
    }
    if !is_cut && old.part.speed == new.part.speed {
        return Ok(shot);
    }

    // Frames here are those of the old shot.
    let fps = f64::from(shot.fps());
    let ratio = f64::from(old.part.speed) / f64::from(new.part.speed);
    let origin = (start_in_clip(new) - start_in_clip(old)) / f64::from(old.part.speed) * fps;
    let origin = if (origin - origin.round()).abs() < 1e-2 { origin.round() } else { origin };
    let old_end = (play_seconds(old) * fps).round();
    let new_end = (origin + play_seconds(new) / ratio * fps).round();
    let last_key = shot.last_key().map_or(0.0, f64::from);
    if is_cut && old.base.repeat > 1 && last_key > old_end {
        return refusal("there are keys on later plays of the clip, which a cut would miss".into());
    }
    let last = if is_cut && new_end < old_end { new_end as u32 } else { Shot::MAX_FRAME };
    let first = origin.ceil() as u32;
    shot.cut_and_retime(first..=last.max(first), origin, ratio).map_err(Error::new)?;
    Ok(shot)
}

/// The time in the clip that frame 0 shows.
fn start_in_clip(playback: &Playback) -> f64 {
    (playback.part.from + playback.plays.first_from * playback.part.speed).into()
}

/// How long the first play lasts.
fn play_seconds(playback: &Playback) -> f64 {
    (playback.part.seconds - playback.plays.first_from).into()
}
