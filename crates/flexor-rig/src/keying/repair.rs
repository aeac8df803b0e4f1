//! Keeping true the keys that depend on one that has changed.
//!
//! Two things must hold after every change. A key that switches space must give the same pose in the
//! space that it arrives in as in the one that it leaves in. And at every key, FK and IK must
//! describe the same pose, which stops being so when what a planted limb hangs from is moved.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::timeline::Timeline;
use crate::EditError;
use crate::pose_edit::{can_drift, followers_of, restate};
use crate::rig::{Component, ComponentId};
use crate::shot::cycles::refuse_cycles;
use crate::shot::track::{ALL_FRAMES, Approach, Arrival, KeyTrack, Keyframe, find_key};
use crate::values::{ComponentChannels, Offsets, Setting};
use flexor::sort::CompactSort;

/// Two keys whose goals are this near hold one position, in sizes of the component.
const SAME_GOAL: f32 = 1e-4;
/// The same for their orientations, in degrees.
const SAME_ORIENT: f32 = 0.01;

/// After a component's key at `frame` has changed, come or gone.
pub(super) fn after_key(
    timeline: &mut Timeline,
    component: &Component,
    frame: u32,
) -> Result<(), EditError> {
    after_keys(timeline, component, frame..=frame)
}

/// After any of a component's keys or pins within these frames have changed, come or gone.
pub(super) fn after_keys(
    timeline: &mut Timeline,
    component: &Component,
    keyed: RangeInclusive<u32>,
) -> Result<(), EditError> {
    let frames = timeline.track(component).map_or(ALL_FRAMES, |track| track.influence_of(keyed));
    after_frames(timeline, component, frames)
}

/// After a component's pose has changed over these frames.
pub(super) fn after_frames(
    timeline: &mut Timeline,
    component: &Component,
    frames: RangeInclusive<u32>,
) -> Result<(), EditError> {
    refuse_cycles(&timeline.shot, frames.clone())?;
    if let Some(host) = &mut timeline.host {
        host.unrepaired.push((component.id, frames));
        return Ok(());
    }
    arrivals(timeline, component, frames.clone())?;
    reconcile_followers(timeline, component, frames);
    Ok(())
}

/// After the spaces of any of these components' keys may have changed, or the order of those keys.
pub(super) fn space_switches(
    timeline: &mut Timeline,
    components: &[&Component],
) -> Result<(), EditError> {
    refuse_cycles(&timeline.shot, ALL_FRAMES)?;
    components.iter().try_for_each(|component| arrivals(timeline, component, ALL_FRAMES))
}

/// Gives an [`Arrival`] to each key within `frames` that switches space, and to no other.
pub(super) fn arrivals(
    timeline: &mut Timeline,
    component: &Component,
    frames: RangeInclusive<u32>,
) -> Result<(), EditError> {
    let Some(track) = timeline.track(component) else { return Ok(()) };
    let default_space = component.defaults.space;
    let mut stale = Vec::new();
    for (index, key) in track.keys.iter().enumerate() {
        let old_space = key.switches_from(&track.keys[..index], default_space);
        if frames.contains(&key.frame) && key.arrival.map(|arrival| arrival.space) != old_space {
            stale.push((index, old_space));
        }
    }
    for (index, old_space) in stale {
        let keys = &timeline.track_mut(component).keys;
        let frame = keys[index].frame;
        let offsets_before = keys[index.saturating_sub(1)].values.offsets;
        let mut arrival = None;
        if let Some(space) = old_space {
            let leaving = timeline.editor(component, frame)?;
            let mut arriving = timeline.arriving_editor(component, frame)?;
            // Revolutions are counted from the key before, so that the way here adds none.
            arriving.values.offsets = offsets_before;
            let offsets = leaving.in_space_of(&leaving.values, &arriving).offsets;
            arrival = Some(Arrival { space, offsets });
        }
        timeline.track_mut(component).keys[index].arrival = arrival;
    }
    Ok(())
}

/// Makes FK and IK agree over these frames, in the keys of a component and of all that it can move.
pub(super) fn reconcile_followers(
    timeline: &mut Timeline,
    component: &Component,
    frames: RangeInclusive<u32>,
) {
    let bones = timeline.shot.tracks.iter().map(|(&id, track)| (id, track.followed_bones()));
    let followers = followers_of(timeline.shot.rig(), component, bones.collect());
    let needs_it = |track: &KeyTrack, key: &Keyframe| {
        key.arrival.is_some() || can_drift(key.values.space, track.pin_at(key.frame).is_some())
    };
    reconcile_keys(timeline, &followers, frames, needs_it);
}

/// Makes FK and IK agree in every key, as is needed when the base pose has changed under them.
pub(super) fn reconcile_every_key(timeline: &mut Timeline) {
    let components = timeline.shot.tracks.keys().copied().collect();
    reconcile_keys(timeline, &components, ALL_FRAMES, |_, _| true);
}

/// Reconciles the keys that `is_wanted` picks, frame by frame, and at each frame leaders first.
fn reconcile_keys(
    timeline: &mut Timeline,
    components: &BTreeSet<ComponentId>,
    frames: RangeInclusive<u32>,
    is_wanted: fn(&KeyTrack, &Keyframe) -> bool,
) {
    let rig = timeline.shot.rig().clone();
    let (mut first, mut last) = frames.into_inner();
    loop {
        let next_key_of = |&id: &ComponentId| {
            let track = timeline.shot.tracks.get(&id)?;
            let ahead = &track.keys[track.keys.partition_point(|key| key.frame < first)..];
            let mut in_range = ahead.iter().take_while(|key| key.frame <= last);
            Some((id, in_range.find(|key| is_wanted(track, key))?.frame))
        };
        let next_keys: Vec<(ComponentId, u32)> =
            components.iter().filter_map(next_key_of).collect();
        let Some(frame) = next_keys.iter().map(|&(_, frame)| frame).min() else { return };
        let mut due: Vec<ComponentId> =
            next_keys.iter().filter(|&&(_, keyed)| keyed == frame).map(|&(id, _)| id).collect();
        if due.len() > 1 {
            let order = timeline.channels(frame, Approach::Leaving).order().unwrap_or_default();
            due.order_by_key(|id| order.iter().position(|ordered| ordered == id));
        }
        for id in due {
            // An error means that the component is scaled to nothing, and has no pose to describe.
            if let Ok(Some(moved)) = reconcile_key(timeline, rig.component_at(id), frame) {
                last = last.max(*timeline.shot.tracks[&id].influence_of(moved).end());
            }
        }
        first = frame + 1;
    }
}

/// Makes FK and IK agree in a component's key at `frame`, if it has one.
///
/// At a switch of space the arriving pose decides: a sword lies where it lay until the hand takes it.
/// That can move the component in its new space. If so, this returns the frames whose keys moved.
pub(super) fn reconcile_key(
    timeline: &mut Timeline,
    component: &Component,
    frame: u32,
) -> Result<Option<RangeInclusive<u32>>, EditError> {
    let Some(track) = timeline.track(component) else { return Ok(None) };
    let Ok(index) = find_key(&track.keys, frame) else { return Ok(None) };
    let old = &track.keys[index];
    let leaving = timeline.editor(component, frame)?;
    let mut key = old.clone();
    let values = match &mut key.arrival {
        Some(arrival) => {
            let arriving = timeline.arriving_editor(component, frame)?;
            // The component gets here by the `path` of the key before.
            let path = track.keys[index.saturating_sub(1)].values.settings[Setting::Path];
            let arrived = arriving.reconciled(&arriving.values.with_setting(Setting::Path, path));
            arrival.offsets = arrived.offsets;
            let in_new_space = arriving.in_space_of(&arrived, &leaving);
            ComponentChannels { settings: old.values.settings, ..in_new_space }
        }
        None => leaving.reconciled_values(),
    };
    restate(component, &mut key.values, values);
    if key == *old {
        return Ok(None);
    }

    let old_offsets = old.values.offsets;
    let new_offsets = key.values.offsets;
    let moved_in_new_space = key.arrival.is_some() && new_offsets != old_offsets;
    let keys = &mut timeline.track_mut(component).keys;
    keys[index] = key;
    if !moved_in_new_space {
        return Ok(None);
    }
    let later = &mut keys[index + 1..];
    let last_moved = move_holding_keys(later, old_offsets, new_offsets, component.size());
    Ok(Some(frame..=last_moved.unwrap_or(frame)))
}

/// Gives `new` to the first of these keys, for as long as they only hold the placement `old`, so
/// that they still hold still. Returns the frame of the last one that it changes.
fn move_holding_keys(keys: &mut [Keyframe], old: Offsets, new: Offsets, size: f32) -> Option<u32> {
    let mut last_moved = None;
    for key in keys {
        let offsets = match &mut key.arrival {
            Some(arrival) => &mut arrival.offsets,
            None => &mut key.values.offsets,
        };
        let holds = offsets.goal.abs_diff_eq(old.goal, SAME_GOAL * size)
            && offsets.orient.abs_diff_eq(old.orient, SAME_ORIENT);
        if !holds {
            break;
        }
        *offsets = Offsets { pole: offsets.pole + (new.pole - old.pole), ..new };
        last_moved = Some(key.frame);
        if key.arrival.is_some() {
            break;
        }
    }
    last_moved
}
