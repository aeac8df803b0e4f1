//! Keys that an edit adds so that it leaves alone what it was not meant for.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::key_writer::KeyWriter;
use super::repair;
use super::timeline::Timeline;
use crate::pose_edit::{ComponentChange, ComponentEditor, LimbLayers};
use crate::rig::Component;
use crate::shot::time::KeyTime;
use crate::shot::track::{Approach, KeyTrack, Keyframe, key_indices};
use crate::{Channels, Ease, EditError};

/// A component has moved if a handle has gone farther than this, in its sizes.
const MOVED: f64 = 1e-4;

/// Before a pull at `frame`, keys each component that it will have `moved` as that stands, wherever a
/// dragged limb has a key that the pull would otherwise reach.
pub(super) fn hold_at_keys_of(
    timeline: &mut Timeline,
    moved: &[&Component],
    dragged: &[&Component],
    frame: KeyTime,
) -> Result<(), EditError> {
    // Each new key changes the curves through the others, so all are read first.
    let mut holds = Vec::new();
    for component in moved {
        for held in frames_to_hold(timeline, component, dragged, frame) {
            holds.push((held, timeline.editor(component, held)?));
        }
    }
    for (held, editor) in &holds {
        let unchanged = ComponentChange::keeping_pose(editor, LimbLayers::Both);
        KeyWriter::new(timeline, *held).put(&unchanged);
    }
    holds.iter().try_for_each(|(held, editor)| repair::after_key(timeline, editor.component, *held))
}

fn frames_to_hold(
    timeline: &Timeline,
    component: &Component,
    dragged: &[&Component],
    frame: KeyTime,
) -> Vec<KeyTime> {
    let no_keys = KeyTrack::default();
    let own = timeline.track(component).unwrap_or(&no_keys);
    let shown = frame.shown_with();
    let span_start = own.key_before(*shown.start());
    let span_end = own.key_after(*shown.end());
    let span = span_start.unwrap_or(KeyTime::ZERO)..=span_end.unwrap_or(KeyTime::MAX);

    // A key of its own is no shield if it is pinned or in another space, since it is then rewritten.
    let is_rewritten = own.keys_around(&span).iter().any(|key| repair::can_key_drift(own, key));

    let limbs = || dragged.iter().filter_map(|limb| timeline.track(limb));

    let mut due = vec![frame];
    for limb in limbs() {
        // Where the component is still, a key on each side holds it at all the frames beyond.
        let nearest =
            limb.key_before(*shown.start()).into_iter().chain(limb.key_after(*shown.end()));
        due.extend(
            nearest.filter(|&key| (span.contains(&key) || is_rewritten) && !own.has_key(key)),
        );
    }
    // Each new key reshapes the motion around it, which must then be held too.
    let mut frames = BTreeSet::new();
    let mut reshaped = BTreeSet::new();
    while let Some(keyed) = due.pop() {
        frames.insert(keyed);
        for moving in moving_spans(own, keyed) {
            if reshaped.insert(*moving.start()) {
                let keys = limbs().flat_map(|limb| limb.frames_within(&moving));
                due.extend(keys.filter(|&key| !own.has_key(key)));
            }
        }
    }
    frames.into_iter().filter(|held| !shown.contains(held)).collect()
}

/// The spans between keys over which a track moves, and which a new pose at `frame` would reshape.
fn moving_spans(track: &KeyTrack, frame: KeyTime) -> Vec<RangeInclusive<KeyTime>> {
    let influence = track.influence_of(frame..=frame);
    let pairs = track.keys[key_indices(&track.keys, &influence)].windows(2);
    let is_reshaped = |pair: &&[Keyframe]| {
        let touches = (pair[0].frame..=pair[1].frame).contains(&frame);
        let has_spline = pair.iter().any(|key| key.ease == Ease::Spline);
        (touches || has_spline) && (pair[0].values != pair[1].values || !pair[1].turns.is_empty())
    };
    pairs.filter(is_reshaped).map(|pair| pair[0].frame..=pair[1].frame).collect()
}

/// After an edit that was to move nothing at `frame`, keys as it was each component that has moved.
///
/// A new key changes its curve at other frames. Keys there that follow it are then rewritten, and
/// those may play at this frame. `before` are the channels that did.
pub(super) fn restore_pose(
    timeline: &mut Timeline,
    before: &Channels,
    frame: KeyTime,
) -> Result<(), EditError> {
    let rig = timeline.shot.rig().clone();
    // Keying one of them can move another, but each is keyed only once.
    'again: loop {
        let now = timeline.snapshot(frame, Approach::Leaving);
        for id in now.channels.order()? {
            let component = rig.component_at(id);
            let is_unkeyed = timeline.track(component).is_some_and(|track| !track.has_key(frame));
            if !is_unkeyed || now.channels.of(component) == before.of(component) {
                continue;
            }
            let Ok(moved) = now.editor(component) else { continue };
            let old = ComponentEditor {
                context: moved.context.clone(),
                values: before.of(component).clone(),
                ..moved
            };
            let places =
                old.placements(&old.values).into_iter().zip(moved.placements(&moved.values));
            let mut joints = component.handles().iter().zip(places);
            let has_moved = joints.any(|(handle, (old, new))| {
                handle.bone().is_some() && old.gap_to(new, component.size) > MOVED * component.size
            });
            if has_moved {
                KeyWriter::new(timeline, frame)
                    .write(&ComponentChange::keeping_pose(&old, LimbLayers::Ik))?;
                continue 'again;
            }
        }
        return Ok(());
    }
}
