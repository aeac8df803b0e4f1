//! Deleting keys, and moving them to other frames.

use super::repair;
use super::timeline::Timeline;
use crate::EditError;
use crate::pose_edit::no_key_error;
use crate::rig::Component;
use crate::shot::track::{KeyTrack, find_key, key_indices};

/// Deletes these components' keys at `frame`. A pin goes with either of its end keys.
pub(super) fn delete_keys(
    timeline: &mut Timeline,
    components: &[&Component],
    frame: u32,
) -> Result<(), EditError> {
    let mut changes = Vec::new();
    for component in keyed_at(timeline, components, frame, "delete_key")? {
        let track = timeline.track_mut(component, frame..=frame);
        let mut first = frame;
        let mut last = frame;
        let holding = track.pin_indices(&(frame..=frame));
        for pin in track.pins.extract_if(holding, |pin| pin.from == frame || pin.until == frame) {
            first = first.min(pin.from);
            last = last.max(pin.until);
        }
        for keys in [&mut track.keys, &mut track.fk_keys] {
            keys.drain(key_indices(keys, &(frame..=frame)));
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
    from: u32,
    to: u32,
) -> Result<(), EditError> {
    let keyed = keyed_at(timeline, components, from, "move_key")?;
    if from == to {
        return Ok(());
    }
    let frames = from.min(to)..=from.max(to);
    for component in &keyed {
        move_key(timeline.track_mut(component, frames.clone()), from, to).map_err(|problem| {
            let problem = format!("to frame {to} {problem} of {:?}", component.name());
            EditError::invalid("move_key", problem)
        })?;
    }
    repair::space_switches(timeline, &keyed, frames.clone())?;
    for component in keyed {
        repair::reconcile_key(timeline, component, to)?;
        repair::after_keys(timeline, component, frames.clone())?;
    }
    Ok(())
}

/// The error says what the move would do.
fn move_key(track: &mut KeyTrack, from: u32, to: u32) -> Result<(), &'static str> {
    for keys in [&mut track.keys, &mut track.fk_keys] {
        let Ok(old_index) = find_key(keys, from) else { continue };
        let mut key = keys.remove(old_index);
        key.frame = to;
        let Err(new_index) = find_key(keys, to) else { return Err("would replace another key") };
        keys.insert(new_index, key);
    }
    // Only these pins can be crossed.
    let on_the_way = track.pin_indices(&(from.min(to)..=from.max(to)));
    let pins = &mut track.pins[on_the_way];
    for end in pins.iter_mut().flat_map(|pin| [&mut pin.from, &mut pin.until]) {
        if *end == from {
            *end = to;
        }
    }
    let is_in_order = pins.iter().flat_map(|pin| [pin.from, pin.until]).is_sorted();
    if is_in_order { Ok(()) } else { Err("would cross the end of a pin") }
}

/// Those of the components that have a key at `frame`. It is an error if none has.
fn keyed_at<'a>(
    timeline: &Timeline,
    components: &[&'a Component],
    frame: u32,
    operation: &str,
) -> Result<Vec<&'a Component>, EditError> {
    let has_key = |component: &&Component| {
        timeline.track(component).is_some_and(|track| track.has_key(frame))
    };
    let keyed: Vec<_> = components.iter().copied().filter(has_key).collect();
    if keyed.is_empty() { Err(no_key_error(operation, frame)) } else { Ok(keyed) }
}
