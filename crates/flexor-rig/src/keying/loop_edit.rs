//! Editing a shot while it loops.
//!
//! An edit starts from the pose that is seen, so it is made on the closed keys. What it wrote there
//! is then copied to the keys as they were made, and those are closed again.

use std::sync::Arc;

use super::frame_store::{self, Applied};
use super::key_writer::KeyWriter;
use super::looping::{close_from_now_on, closed, is_same, opened};
use super::pins::PinEditor;
use super::repair;
use super::timeline::Timeline;
use crate::pose_edit::{ComponentChange, LimbLayers};
use crate::rig::Component;
use crate::shot::lap::{ShotLoop, shift_offsets};
use crate::shot::sampler::TrackReader;
use crate::shot::time::KeyTime;
use crate::shot::track::{ALL_FRAMES, KeyTrack, Keyframe, PinSpan, find_key};
use crate::{Edit, EditError, Operation, Shot, Warning, WarningKind};

/// A key whose end a loop shows farther off than this is reported, in sizes of its component.
const REPORTED_GAP: f64 = 1e-3;

/// As [`Shot::apply`].
pub(super) fn apply(shot: &mut Shot, edit: &Edit) -> Result<Vec<Warning>, EditError> {
    let mut open = Timeline::new(opened(shot));
    let shot_loop = shot.shot_loop.as_deref().filter(|of| starts_from_loop(edit, of));
    let mut applied = match shot_loop {
        Some(shot_loop) => apply_as_seen(shot, shot_loop, edit, &mut open)?,
        None => frame_store::apply(&mut open, edit, edit.frame.into())?,
    };
    close_from_now_on(&mut open.shot, &applied.written);
    let edited = Timeline::new(closed(&open.shot)?);
    if shot_loop.is_none() {
        applied.warnings.extend(hidden_keys(&open, &edited, &applied, edit.frame));
    }
    *shot = edited.shot;
    Ok(applied.warnings)
}

/// An edit that reaches past the loop makes it longer, and one that retimes keys needs no pose.
fn starts_from_loop(edit: &Edit, shot_loop: &ShotLoop) -> bool {
    let reach = match &edit.operation {
        Operation::DeleteKey | Operation::MoveKey(_) | Operation::Unpin => return false,
        Operation::Pin(pin) => pin.until.max(edit.frame),
        _ => edit.frame,
    };
    reach <= shot_loop.extent.last.nearest_frame()
}

/// Makes the edit on the closed keys of `shot`, and copies what it wrote into `open`.
fn apply_as_seen(
    shot: &Shot,
    shot_loop: &ShotLoop,
    edit: &Edit,
    open: &mut Timeline,
) -> Result<Applied, EditError> {
    let last = shot_loop.extent.last;
    let is_on_seam = edit.frame == last.nearest_frame();
    let mut seen = Timeline::new(shot.clone());
    let applied =
        frame_store::apply(&mut seen, edit, if is_on_seam { last } else { edit.frame.into() })?;

    let no_keys = KeyTrack::default();
    let mut changed = Vec::new();
    for (&id, after) in &seen.shot.tracks {
        let before = shot.tracks.get(&id).map_or(&no_keys, Arc::as_ref);
        if before != &**after {
            let component = shot.rig().component_at(id);
            let is_written = applied.written.contains(&id);
            let seam = Seam { frame: last, is_keyed: is_on_seam && is_written };
            copy_changes(before, after, open.track_mut(component, ALL_FRAMES), seam);
            changed.push(component);
        }
    }
    open.shot.tracks.retain(|_, track| !track.is_empty());
    repair::space_switches(open, &changed, ALL_FRAMES)?;
    if is_on_seam {
        for component in changed.into_iter().filter(|one| applied.written.contains(&one.id)) {
            copy_to_first_frame(shot, &seen, open, component, shot_loop)?;
        }
    }
    Ok(applied)
}

/// The loop's last frame.
#[derive(Clone, Copy)]
struct Seam {
    frame: KeyTime,
    /// Whether the edit itself keyed the component there.
    is_keyed: bool,
}

/// Does to `keyed` what was done to the closed track `before`, to make it `after`.
fn copy_changes(before: &KeyTrack, after: &KeyTrack, keyed: &mut KeyTrack, seam: Seam) {
    // Closing may have moved or shortened a pin. One that the edit left alone stays as it was made.
    let as_made = |pin: &PinSpan| {
        let index = before.pins.iter().position(|old| old == pin);
        *index.and_then(|index| keyed.pins.get(index)).unwrap_or(pin)
    };
    keyed.pins = after.pins.iter().map(as_made).collect();
    let ends_pin = |frame| keyed.pins.iter().any(|pin| pin.from == frame || pin.until == frame);

    let layers = [
        (&before.keys, &after.keys, &mut keyed.keys),
        (&before.fk_keys, &after.fk_keys, &mut keyed.fk_keys),
    ];
    for (before, after, keys) in layers {
        keys.retain(|key| find_key(after, key.frame).is_ok());
        for key in after {
            let old = find_key(before, key.frame).ok().map(|index| &before[index]);
            let slot = find_key(keys, key.frame);
            let is_copied = if key.frame == seam.frame && !seam.is_keyed {
                // The key that closes the loop is not the animator's, unless a switch of space reaches
                // it. A turn into it does belong to the span before.
                if let Ok(index) = slot {
                    keys[index].turns.clone_from(&key.turns);
                }
                slot.is_ok() && old.is_some_and(|old| old.values.space != key.values.space)
            } else {
                old != Some(key) || key.frame == seam.frame
            };
            match slot {
                Ok(index) if is_copied => keys[index] = key.clone(),
                Err(index) if is_copied || ends_pin(key.frame) => {
                    keys.insert(index, Keyframe::clone(key))
                }
                _ => {}
            }
        }
    }
}

/// Gives a component's first frame the pose that an edit has given its last.
fn copy_to_first_frame(
    shot: &Shot,
    seen: &Timeline,
    open: &mut Timeline,
    component: &Component,
    shot_loop: &ShotLoop,
) -> Result<(), EditError> {
    let extent = shot_loop.extent;
    let mut values = seen.editor(component, extent.last)?.reconciled_values();
    let old = shot
        .tracks
        .get(&component.id)
        .map(|track| TrackReader::once(track, component, extent.last));
    if is_same(component, &values, old.as_ref().unwrap_or(&component.defaults)) {
        return Ok(());
    }
    let first = open.editor(component, extent.first)?;
    if shot_loop.travel.of_body.iter().any(|(id, _)| *id == component.id) {
        // A move over the floor changes how far the loop travels.
        values.offsets.goal = first.values.offsets.goal.with_y(values.offsets.goal.y);
    } else {
        let travel = shot_loop.travel.of(component, values.space);
        shift_offsets(component, &mut values, -travel);
    }
    let change = ComponentChange { before: &first, values, layers: LimbLayers::Both };
    PinEditor::new(open, component).make_way_for(&change, extent.first)?;
    KeyWriter::new(open, extent.first).write(&change)
}

/// A warning for each key of an edit that has become the loop's last, and so is not seen.
fn hidden_keys(open: &Timeline, closed: &Timeline, applied: &Applied, frame: u32) -> Vec<Warning> {
    let warning_for = |component: &Component| {
        let [keyed, shown] =
            [open, closed].map(|timeline| timeline.editor(component, frame.into()).ok());
        let gap = keyed?.end_placement().gap_to(shown?.end_placement(), component.size);
        (gap > REPORTED_GAP * component.size)
            .then(|| Warning::new(component.name(), frame, WarningKind::LastKeyReplaced))
    };
    let last = closed.shot.shot_loop.as_ref().map(|of| of.extent.last.nearest_frame());
    let written = applied.written.iter().filter(|_| last == Some(frame));
    written.filter_map(|&id| warning_for(open.shot.rig().component_at(id))).collect()
}
