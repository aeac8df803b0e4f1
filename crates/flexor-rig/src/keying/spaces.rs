//! Switching the space of a run of keys.

use super::repair;
use super::timeline::Timeline;
use crate::EditError;
use crate::pose_edit::switch_space;
use crate::rig::Component;
use crate::shot::cycles::refuse_cycles;
use crate::shot::time::KeyTime;
use crate::shot::track::{FormerSpace, KeyTrack, Keyframe, find_key};
use crate::values::{ResolvedSpace, Setting};

/// From the component's key at `frame` up to its next switch, every key keeps its pose and follows
/// `space`. Each notes what it had, so that switching back is exact.
pub(super) fn switch_from_key(
    timeline: &mut Timeline,
    component: &Component,
    frame: KeyTime,
    space: ResolvedSpace,
) -> Result<(), EditError> {
    let Some(KeyTrack { keys, .. }) = timeline.track(component) else { return Ok(()) };
    let Ok(first) = find_key(keys, frame) else { return Ok(()) };
    let old_space = keys[first].values.space;
    let goes_on = |key: &&Keyframe| key.values.space == old_space && !key.ends_switch;
    let run = [&keys[first]].into_iter().chain(keys[first + 1..].iter().take_while(goes_on));
    let frames: Vec<KeyTime> = run.map(|key| key.frame).collect();
    let switched = frame..=keys[first + frames.len() - 1].frame;
    let influence = timeline.influence_of(component, switched.clone());

    let mut old_poses = Vec::new();
    for &frame in &frames {
        old_poses.push(timeline.editor(component, frame)?);
    }
    let keys = &mut timeline.track_mut(component, switched).keys[first..];
    keys[0].ends_switch &= space == old_space;
    for key in &mut keys[..frames.len()] {
        key.values.space = space;
    }
    if let Some(next) = keys.get_mut(frames.len()) {
        next.ends_switch |= next.values.space == space;
    }
    refuse_cycles(&timeline.shot, influence.clone())?;

    let mut offsets_before = None;
    for (step, old) in old_poses.iter().enumerate() {
        let frame = frames[step];
        let mut new = timeline.editor(component, frame)?;
        // In another space, revolutions are counted from the key before.
        if let Some(offsets) = offsets_before.filter(|_| space != old_space) {
            new.values.offsets = offsets;
        }
        let key = &mut timeline.track_mut(component, frame..=frame).keys[first + step];
        switch_space(&mut key.values, old, &new);
        if space != old_space {
            if let Some(former) = key.former.filter(|former| former.space == space) {
                key.values.settings[Setting::Path] = former.path;
                key.values.settings[Setting::Look] = former.look;
            }
            key.former = Some(FormerSpace::of(&old.values));
        }
        offsets_before = Some(key.values.offsets);
    }

    repair::arrivals(timeline, component, influence)?;
    frames.into_iter().try_for_each(|frame| repair::after_key(timeline, component, frame))
}
