//! Finding a frame at which a shot's components would follow each other in a ring.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::Shot;
use super::time::KeyTime;
use super::track::{Approach, Keyframe};
use crate::EditError;

/// A pin's fade is searched for no more frames than this.
const LONGEST_SEARCHED_FADE: u32 = 600;

/// Refuses a shot that has a cycle within these frames.
///
/// Who follows whom changes only where a space does, or a pin on a bone, so only those frames and
/// the fades around them are tried.
pub(crate) fn refuse_cycles(shot: &Shot, frames: RangeInclusive<KeyTime>) -> Result<(), EditError> {
    // The described components in their default spaces have no cycle, or there would be no rig.
    let described_count = shot.rig.components().len();
    let keys_other_bones = shot.tracks.keys().any(|&id| id >= described_count);
    let follows_bones =
        shot.tracks.values().any(|track| track.followed_bones(&frames).next().is_some());
    if !keys_other_bones && !follows_bones {
        return Ok(());
    }

    let mut changes = BTreeSet::from([*frames.start()]);
    let mut longest_fade = 0;
    for track in shot.tracks.values() {
        changes.extend(space_changes(track.keys_around(&frames)));
        for pin in track.pins_around(&frames).iter().filter(|pin| pin.hold.to.is_some()) {
            changes.extend([pin.from, pin.until]);
            longest_fade =
                longest_fade.max(pin.fade.frames().max(track.fade_out(pin)).ceil() as u32);
        }
    }
    let first = KeyTime::from_frames(frames.start().frames() - f64::from(longest_fade));
    let last = KeyTime::from_frames(frames.end().frames() + f64::from(longest_fade));
    for &change in changes.range(first..=last) {
        let frame = change.frames();
        refuse_cycle_at(shot, frame, Approach::Leaving)?;
        refuse_cycle_at(shot, frame, Approach::Arriving)?;
        // Fades end on whole or half frames, so the middle of each half frame stands for all of it.
        for half_frames in 0..=2 * longest_fade.min(LONGEST_SEARCHED_FADE) {
            let distance = f64::from(half_frames) / 2.0 + 0.25;
            refuse_cycle_at(shot, (frame - distance).max(0.0), Approach::Leaving)?;
            refuse_cycle_at(shot, frame + distance, Approach::Leaving)?;
        }
    }
    Ok(())
}

/// The frames at which the space of these keys may change: the first, and each switch after that.
fn space_changes(keys: &[Keyframe]) -> impl Iterator<Item = KeyTime> {
    let switches = keys.windows(2).filter(|pair| pair[0].values.space != pair[1].values.space);
    keys.first().into_iter().chain(switches.map(|pair| &pair[1])).map(|key| key.frame)
}

fn refuse_cycle_at(shot: &Shot, frame: f64, approach: Approach) -> Result<(), EditError> {
    match shot.sample(frame, approach).order() {
        Ok(_) => Ok(()),
        Err(cycle) => Err(cycle.with_cycle_at(frame.round() as u32)),
    }
}
