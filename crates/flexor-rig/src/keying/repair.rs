//! Keeping true the keys that depend on one that has changed.
//!
//! Two things must hold after every change. A key that switches space must give the same pose in the
//! space that it arrives in as in the one that it leaves in. And at every key, FK and IK must
//! describe the same pose, which stops being so when what a planted limb hangs from is moved.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use flexor::Bone;
use flexor::sort::CompactSort;

use super::timeline::Timeline;
use crate::EditError;
use crate::pose_edit::{can_drift, followers_of, restate};
use crate::rig::{Component, ComponentId};
use crate::shot::cycles::refuse_cycles;
use crate::shot::time::KeyTime;
use crate::shot::track::{
    ALL_FRAMES, Approach, Arrival, KeyExtent, KeyTrack, Keyframe, find_key, key_indices,
};
use crate::values::{ComponentChannels, Offsets, Setting};

/// Two keys whose goals are this near hold one position, in sizes of the component.
const SAME_GOAL: f32 = 1e-4;
/// The same for their orientations, in degrees.
const SAME_ORIENT: f32 = 0.01;
/// How far down a line of followers a rewritten key is followed. Two components that follow each other
/// in turn would otherwise never end.
const MOST_FOLLOW_UPS: usize = 6;

/// After a component's key at `frame` has changed, come or gone.
pub(super) fn after_key(
    timeline: &mut Timeline,
    component: &Component,
    frame: KeyTime,
) -> Result<(), EditError> {
    after_keys(timeline, component, frame..=frame)
}

/// After any of a component's keys or pins within these frames have changed, come or gone.
pub(super) fn after_keys(
    timeline: &mut Timeline,
    component: &Component,
    keyed: RangeInclusive<KeyTime>,
) -> Result<(), EditError> {
    let frames = timeline.influence_of(component, keyed);
    after_frames(timeline, component, frames)
}

/// After a component's pose has changed over these frames.
pub(super) fn after_frames(
    timeline: &mut Timeline,
    component: &Component,
    frames: RangeInclusive<KeyTime>,
) -> Result<(), EditError> {
    refuse_cycles(&timeline.shot, frames.clone())?;
    timeline.note_affected(&frames);
    if let Some(host) = &mut timeline.host {
        host.unrepaired.push((component.id, frames));
        return Ok(());
    }
    arrivals(timeline, component, frames.clone())?;
    reconcile_followers(timeline, component, frames);
    Ok(())
}

/// After the spaces of these components' keys within `keyed` may have changed, or their order.
pub(super) fn space_switches(
    timeline: &mut Timeline,
    components: &[&Component],
    keyed: RangeInclusive<KeyTime>,
) -> Result<(), EditError> {
    for component in components {
        refuse_cycles(&timeline.shot, timeline.influence_of(component, keyed.clone()))?;
    }
    for component in components {
        arrivals(timeline, component, timeline.influence_of(component, keyed.clone()))?;
    }
    Ok(())
}

/// Gives an [`Arrival`] to each key within `frames` that switches space, and to no other.
pub(super) fn arrivals(
    timeline: &mut Timeline,
    component: &Component,
    frames: RangeInclusive<KeyTime>,
) -> Result<(), EditError> {
    let Some(track) = timeline.track(component) else { return Ok(()) };
    let default_space = component.defaults.space;
    let mut stale = Vec::new();
    for index in key_indices(&track.keys, &frames) {
        let key = &track.keys[index];
        let old_space = key.switches_from(&track.keys[..index], default_space);
        if key.arrival.map(|arrival| arrival.space) != old_space {
            let offsets_before = track.keys[index.saturating_sub(1)].values.offsets;
            stale.push((index, key.frame, old_space, offsets_before));
        }
    }
    for (index, frame, old_space, offsets_before) in stale {
        let mut arrival = None;
        if let Some(space) = old_space {
            let leaving = timeline.editor(component, frame)?;
            let mut arriving = timeline.arriving_editor(component, frame)?;
            // Revolutions are counted from the key before, so that the way here adds none.
            arriving.values.offsets = offsets_before;
            let offsets = leaving.in_space_of(&leaving.values, &arriving).offsets;
            arrival = Some(Arrival { space, offsets });
        }
        timeline.track_mut(component, frame..=frame).keys[index].arrival = arrival;
    }
    Ok(())
}

/// Makes FK and IK agree over these frames, in the keys of a component and of all that it can move.
pub(super) fn reconcile_followers(
    timeline: &mut Timeline,
    component: &Component,
    frames: RangeInclusive<KeyTime>,
) {
    let followers = followers_within(timeline, component, &frames);
    let rewritten = reconcile_keys(timeline, &followers, &frames, can_key_drift);
    follow_up(timeline, rewritten);
}

/// Makes FK and IK agree in every key, as is needed when the base pose has changed under them.
pub(super) fn reconcile_every_key(timeline: &mut Timeline) {
    let components = timeline.shot.tracks.keys().copied().collect();
    let rewritten = reconcile_keys(timeline, &components, &ALL_FRAMES, |_, _| true);
    follow_up(timeline, rewritten);
}

/// Whether a key must be rewritten when what its component follows has moved.
pub(super) fn can_key_drift(track: &KeyTrack, key: &Keyframe) -> bool {
    key.arrival.is_some() || can_drift(key.values.space, track.pin_at(key.frame).is_some())
}

/// A component and all that it can move within these frames.
fn followers_within(
    timeline: &Timeline,
    component: &Component,
    frames: &RangeInclusive<KeyTime>,
) -> BTreeSet<ComponentId> {
    let mut bones_followed: BTreeMap<ComponentId, BTreeSet<Bone>> = BTreeMap::new();
    for (&id, track) in &timeline.shot.tracks {
        bones_followed.entry(id).or_default().extend(track.followed_bones(frames));
    }
    followers_of(timeline.shot.rig(), component, bones_followed)
}

/// The first and the last of the keys that have been rewritten, in each component that has any.
type RewrittenKeys = BTreeMap<ComponentId, KeyExtent>;

/// A rewritten key changes its component on the frames around it too, and so the keys of all that
/// follow it there.
fn follow_up(timeline: &mut Timeline, mut rewritten: RewrittenKeys) {
    let rig = timeline.shot.rig().clone();
    for _ in 0..MOST_FOLLOW_UPS {
        for (id, keys) in std::mem::take(&mut rewritten) {
            let component = rig.component_at(id);
            let frames = timeline.influence_of(component, keys.first..=keys.last);
            timeline.note_affected(&frames);
            let mut followers = followers_within(timeline, component, &frames);
            followers.remove(&id);
            for (id, keys) in reconcile_keys(timeline, &followers, &frames, can_key_drift) {
                note_rewritten(&mut rewritten, id, keys);
            }
        }
    }
}

fn note_rewritten(rewritten: &mut RewrittenKeys, id: ComponentId, keys: KeyExtent) {
    rewritten.entry(id).and_modify(|known| *known = known.union(keys)).or_insert(keys);
}

/// Reconciles the keys that `is_wanted` picks, frame by frame, and at each frame leaders first.
fn reconcile_keys(
    timeline: &mut Timeline,
    components: &BTreeSet<ComponentId>,
    frames: &RangeInclusive<KeyTime>,
    is_wanted: fn(&KeyTrack, &Keyframe) -> bool,
) -> RewrittenKeys {
    let mut due_by_frame: BTreeMap<KeyTime, Vec<ComponentId>> = BTreeMap::new();
    for &id in components {
        let Some(track) = timeline.shot.tracks.get(&id) else { continue };
        let keys = &track.keys[key_indices(&track.keys, frames)];
        for key in keys.iter().filter(|key| is_wanted(track, key)) {
            due_by_frame.entry(key.frame).or_default().push(id);
        }
    }

    let rig = timeline.shot.rig().clone();
    let mut rewritten = RewrittenKeys::new();
    while let Some((frame, mut due)) = due_by_frame.pop_first() {
        if due.len() > 1 {
            let order = timeline.channels(frame, Approach::Leaving).order().unwrap_or_default();
            due.order_by_key(|id| order.iter().position(|ordered| ordered == id));
        }
        for id in due {
            let component = rig.component_at(id);
            // An error means that the component is scaled to nothing, and has no pose to describe.
            let Ok(Some(keys)) = reconcile_key(timeline, component, frame) else { continue };
            note_rewritten(&mut rewritten, id, keys);
            // Keys that hold still after a switch of space have moved with it, even past `frames`.
            let track = timeline.track(component).filter(|_| keys.last > frame);
            let held = track.map(|track| track.frames_within(&(frame.next()..=keys.last)));
            for held in held.unwrap_or_default() {
                due_by_frame.entry(held).or_default().push(id);
            }
        }
    }
    rewritten
}

/// Makes FK and IK agree in a component's key at `frame`, if it has one.
/// Returns the keys that it rewrote.
///
/// At a switch of space the arriving pose decides: a sword lies where it lay until the hand takes it.
/// That can move the component in its new space.
pub(super) fn reconcile_key(
    timeline: &mut Timeline,
    component: &Component,
    frame: KeyTime,
) -> Result<Option<KeyExtent>, EditError> {
    let Some(track) = timeline.track(component) else { return Ok(None) };
    let Ok(index) = find_key(&track.keys, frame) else { return Ok(None) };
    let old = &track.keys[index];
    let leaving = timeline.editor(component, frame)?;
    let pin = track.pin_at(frame).map(|index| &track.pins[index]);
    let ends_pin = pin.is_some_and(|pin| [pin.from, pin.until].contains(&frame));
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
        None if ends_pin => leaving.reconciled_at_end_of_pin(),
        None => leaving.reconciled_values(),
    };
    restate(component, &mut key.values, values);
    if key == *old {
        return Ok(None);
    }

    let old_offsets = old.values.offsets;
    let new_offsets = key.values.offsets;
    let moved_in_new_space = key.arrival.is_some() && new_offsets != old_offsets;
    let later = if moved_in_new_space { &track.keys[index + 1..] } else { &[] };
    let holding = &later[..count_holding(later, old_offsets, component.size())];
    let holding =
        holding.iter().take_while(|key| !is_settled(timeline, component, key.frame)).count();
    let frames = frame..=track.keys[index + holding].frame;

    let keys = &mut timeline.track_mut(component, frames.clone()).keys;
    keys[index] = key;
    // The keys that only held the old placement take the new one, so that they still hold still.
    for key in &mut keys[index + 1..][..holding] {
        let offsets = match &mut key.arrival {
            Some(arrival) => &mut arrival.offsets,
            None => &mut key.values.offsets,
        };
        let pole = offsets.pole + (new_offsets.pole - old_offsets.pole);
        *offsets = Offsets { pole, ..new_offsets };
    }
    Ok(Some(KeyExtent { first: frame, last: *frames.end() }))
}

/// Whether all that a component follows at a frame is keyed there, or has no keys at all. Its pose
/// there is then the animator's own, and no edit at another frame may move it.
fn is_settled(timeline: &Timeline, component: &Component, frame: KeyTime) -> bool {
    let leaders = timeline.channels(frame, Approach::Arriving).order_up_to(component);
    let tracks = &timeline.shot.tracks;
    leaders
        .unwrap_or_default()
        .iter()
        .filter_map(|id| tracks.get(id))
        .all(|track| track.has_key(frame))
}

/// How many of the first of these keys are reached at the placement `held`, up to a switch of space.
fn count_holding(keys: &[Keyframe], held: Offsets, size: f32) -> usize {
    let mut count = 0;
    for key in keys {
        let offsets = key.arriving_offsets();
        let holds = offsets.goal.abs_diff_eq(held.goal, SAME_GOAL * size)
            && offsets.orient.abs_diff_eq(held.orient, SAME_ORIENT);
        count += usize::from(holds);
        if !holds || key.arrival.is_some() {
            break;
        }
    }
    count
}
