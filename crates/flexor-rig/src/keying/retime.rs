//! Deleting keys, moving them to other frames, and numbering them at another rate.
//!
//! An edit at a frame reaches every key that a timeline shows there.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::repair;
use super::timeline::Timeline;
use crate::pose_edit::no_key_error;
use crate::rig::Component;
use crate::shot::time::KeyTime;
use crate::shot::track::{KeyTrack, Keyframe, PinSpan, Tracks, find_key, key_indices};
use crate::shot::turns::{insert_key, remove_key};
use crate::{Edit, EditError, Operation, Shot};

/// Deletes these components' keys at `frame`. A pin goes with either of its end keys.
pub(super) fn delete_keys(
    timeline: &mut Timeline,
    components: &[&Component],
    frame: KeyTime,
) -> Result<(), EditError> {
    let mut changes = Vec::new();
    for component in keyed_at(timeline, components, frame, "delete_key")? {
        let shown = frame.shown_with();
        let track = timeline.track_mut(component, shown.clone());
        let mut first = *shown.start();
        let mut last = *shown.end();
        let holding = track.pin_indices(&shown);
        let ends_here = |pin: &mut PinSpan| shown.contains(&pin.from) || shown.contains(&pin.until);
        for pin in track.pins.extract_if(holding, ends_here) {
            first = first.min(pin.from);
            last = last.max(pin.until);
        }
        for keys in [&mut track.keys, &mut track.fk_keys] {
            for index in key_indices(keys, &shown).rev() {
                remove_key(keys, index);
            }
        }
        changes.push((component, track.influence_of(first..=last)));
        if track.is_empty() {
            timeline.shot.tracks.remove(&component.id);
        }
    }
    for (component, frames) in changes {
        repair::after_frames(timeline, component, frames)?;
    }
    Ok(())
}

/// Moves these components' keys from one frame to another. A pin's end goes with its key.
pub(super) fn move_keys(
    timeline: &mut Timeline,
    components: &[&Component],
    from: KeyTime,
    to: KeyTime,
) -> Result<(), EditError> {
    let keyed = keyed_at(timeline, components, from, "move_key")?;
    if from == to {
        return Ok(());
    }
    let frames = *from.min(to).shown_with().start()..=*from.max(to).shown_with().end();
    for component in &keyed {
        move_key(timeline.track_mut(component, frames.clone()), from, to).map_err(|problem| {
            let problem = format!("to frame {to} {problem} of {:?}", component.name());
            EditError::invalid("move_key", problem)
        })?;
    }
    repair::space_switches(timeline, &keyed, frames.clone())?;
    for component in keyed {
        for frame in timeline
            .track(component)
            .map_or(Vec::new(), |track| track.frames_within(&to.shown_with()))
        {
            repair::reconcile_key(timeline, component, frame)?;
        }
        repair::after_keys(timeline, component, frames.clone())?;
    }
    Ok(())
}

/// The error says what the move would do.
fn move_key(track: &mut KeyTrack, from: KeyTime, to: KeyTime) -> Result<(), &'static str> {
    let shown = from.shown_with();
    // A key that lies just before its frame cannot go to frame 0, so then all go a little later.
    let earliest = track.frames_within(&shown).first().map_or(0.0, |time| time.frames());
    let shift = (to.frames() - from.frames()).max(-earliest);
    let moved = |time: KeyTime| KeyTime::from_frames(time.frames() + shift);
    for keys in [&mut track.keys, &mut track.fk_keys] {
        let moving = key_indices(keys, &shown);
        let landing = key_indices(keys, &to.shown_with());
        if !moving.is_empty() && !landing.is_empty() {
            return Err("would replace another key");
        }
        if (moving.start..=moving.end).contains(&landing.start) {
            // They pass no other key, so every span keeps its turns.
            keys[moving].iter_mut().for_each(|key| key.frame = moved(key.frame));
            continue;
        }
        let taken: Vec<Keyframe> = moving.rev().map(|index| remove_key(keys, index)).collect();
        for key in taken {
            let frame = moved(key.frame);
            let Err(index) = find_key(keys, frame) else { continue };
            insert_key(keys, index, Keyframe { frame, ..key });
        }
    }
    // Only these pins can be crossed.
    let on_the_way = *from.min(to).shown_with().start()..=*from.max(to).shown_with().end();
    let on_the_way = track.pin_indices(&on_the_way);
    let pins = &mut track.pins[on_the_way];
    for end in pins.iter_mut().flat_map(|pin| [&mut pin.from, &mut pin.until]) {
        if shown.contains(end) {
            *end = moved(*end);
        }
    }
    let is_in_order = pins.iter().flat_map(|pin| [pin.from, pin.until]).is_sorted();
    if is_in_order { Ok(()) } else { Err("would cross the end of a pin") }
}

/// Those of the components that have a key at `frame`. It is an error if none has.
fn keyed_at<'a>(
    timeline: &Timeline,
    components: &[&'a Component],
    frame: KeyTime,
    operation: &str,
) -> Result<Vec<&'a Component>, EditError> {
    let has_key = |component: &&Component| {
        timeline
            .track(component)
            .is_some_and(|track| !track.frames_within(&frame.shown_with()).is_empty())
    };
    let keyed: Vec<_> = components.iter().copied().filter(has_key).collect();
    if keyed.is_empty() { Err(no_key_error(operation, frame.nearest_frame())) } else { Ok(keyed) }
}

/// Keeps only the keys, and the parts of pins, that are within these frames of a shot that does not loop.
pub(super) fn cut(shot: &mut Shot, kept: RangeInclusive<u32>) -> Result<(), EditError> {
    let (first, last) = kept.into_inner();
    let names: Vec<String> = shot.keyed_components().map(str::to_owned).collect();
    for name in names {
        let marks = shot.key_marks(&name);
        let before = marks.iter().rfind(|mark| mark.frame < first);
        let after = marks.iter().find(|mark| mark.frame > last);
        for (end, dropped) in [(first, before), (last, after)] {
            if let Some(dropped) = dropped.filter(|_| marks.iter().all(|mark| mark.frame != end)) {
                shot.apply(&Edit::new(end, &name, Operation::Key).with_ease(dropped.ease))?;
            }
        }
    }
    let kept = *KeyTime::from(first).shown_with().start()..=*KeyTime::from(last).shown_with().end();
    for track in shot.tracks.values_mut().map(Arc::make_mut) {
        for keys in [&mut track.keys, &mut track.fk_keys] {
            // A long turn leads from the key before.
            let first_kept = key_indices(keys, &kept).start;
            if let Some(key) = keys.get_mut(first_kept).filter(|_| first_kept > 0) {
                key.turns.clear();
            }
            keys.retain(|key| kept.contains(&key.frame));
        }
        track.pins.retain(|pin| pin.until >= *kept.start() && pin.from <= *kept.end());
        // A pin starts on a key.
        let first_key = track.keys.first().map_or(*kept.start(), |key| key.frame);
        for pin in &mut track.pins {
            pin.from = pin.from.max(first_key);
            pin.until = pin.until.max(pin.from);
            if pin.until > *kept.end() {
                pin.until = pin.from.max(last.into());
            }
        }
    }
    let face_keys = shot.face_keys.iter().filter(|key| kept.contains(&key.frame));
    shot.face_keys = face_keys.cloned().collect();
    Ok(())
}

/// Makes every key and pin so many frames later.
pub(super) fn shift(shot: &mut Shot, frames: f64) {
    let delay = |time: &mut KeyTime| *time = KeyTime::from_frames(time.frames() + frames);
    for track in shot.tracks.values_mut().map(Arc::make_mut) {
        track.keys.iter_mut().chain(&mut track.fk_keys).for_each(|key| delay(&mut key.frame));
        track.pins.iter_mut().flat_map(|pin| [&mut pin.from, &mut pin.until]).for_each(delay);
    }
    Arc::make_mut(&mut shot.face_keys).iter_mut().for_each(|key| delay(&mut key.frame));
}

/// Numbers every key and pin at `ratio` times the frame rate, so that each keeps its time.
pub(super) fn change_rate(tracks: &mut Tracks, ratio: f64) -> Result<(), EditError> {
    for track in tracks.values_mut().map(Arc::make_mut) {
        for keys in [&mut track.keys, &mut track.fk_keys] {
            renumber(keys.iter_mut().map(|key| &mut key.frame), ratio)?;
        }
        for time in
            track.pins.iter_mut().flat_map(|pin| [&mut pin.from, &mut pin.until, &mut pin.fade])
        {
            *time = time.at_rate(ratio);
        }
    }
    Ok(())
}

/// The same for the times of one list of keys.
pub(super) fn renumber<'a>(
    times: impl Iterator<Item = &'a mut KeyTime>,
    ratio: f64,
) -> Result<(), EditError> {
    let mut earlier = None;
    for time in times {
        *time = time.at_rate(ratio);
        if *time > Shot::MAX_FRAME.into() {
            let problem = format!("would put a key past frame {}", Shot::MAX_FRAME);
            return Err(EditError::invalid("fps", problem));
        }
        if earlier.replace(*time) >= Some(*time) {
            return Err(EditError::invalid("fps", "is too low to tell two keys apart"));
        }
    }
    Ok(())
}
