//! Turning a component's new channels into a key, or for a layered limb into a key on each layer.

use std::collections::BTreeMap;

use flexor::Vec3;

use super::repair;
use super::timeline::Timeline;
use crate::pose_edit::{ComponentChange, LimbLayers, fk_layer_of};
use crate::rig::{Component, Rig};
use crate::shot::sampler::TrackReader;
use crate::shot::time::KeyTime;
use crate::shot::track::{Approach, KeyTrack, Keyframe, PinSpan, find_key, key_indices};
use crate::shot::turns::{Turn, forget_revolutions, put_key, remove_key, turn_key, was_swung};
use crate::values::{ComponentChannels, RotationSlot};
use crate::{Channels, Ease, Edit, EditError, Operation};

/// What an edit does to the pose at its frame, as far as the keys around it need to know.
#[derive(Clone, Copy, Debug)]
pub(super) enum PoseChange {
    /// It leaves it as it is.
    Kept,
    /// It puts things somewhere. The spans on either side turn as they did.
    Placed,
    /// It turns them, in the way that the function gives from one Euler triple to another. The spans on
    /// either side take that in.
    Turned(fn(Vec3, Vec3) -> Turn),
    /// It takes the pose of another frame.
    Copied,
    /// It goes back to the base pose, and undoes any turns.
    Reset,
}

impl PoseChange {
    /// `channels` gives those at the edit's frame.
    pub(super) fn of(edit: &Edit, rig: &Rig, channels: impl FnOnce() -> Channels) -> Self {
        match (&edit.operation, rig.component(&edit.on)) {
            (Operation::Key | Operation::Space(_) | Operation::Pin(_), _) => Self::Kept,
            (Operation::Set(changes), Some(component)) => {
                Self::of_set(component, changes, channels().of(component))
            }
            (
                Operation::RotateBy { .. }
                | Operation::RotateTo(_)
                | Operation::MirrorFrom(_)
                | Operation::Flip,
                _,
            ) => Self::Turned(Turn::usual),
            (Operation::CopyFrom(_), _) => Self::Copied,
            (Operation::Reset, _) => Self::Reset,
            _ => Self::Placed,
        }
    }

    /// All three angles of a rotation give an orientation, as in a pasted pose. One or two are a turn,
    /// and so is any that changes by over half a revolution.
    fn of_set(
        component: &Component,
        changes: &BTreeMap<String, f32>,
        old: &ComponentChannels,
    ) -> Self {
        let mut new = old.clone();
        let mut named = Vec::new();
        for (name, &value) in changes {
            if let Some(channel) = component.channel(name).ok().filter(|one| one.is_pose()) {
                new[channel.slot] = value;
                named.push(channel.slot);
            }
        }
        let is_turned = |slot: RotationSlot| {
            let count = slot.channels().iter().filter(|one| named.contains(one)).count();
            let change = slot.get(&new, &new.offsets) - slot.get(old, &old.offsets);
            count == 1 || count == 2 || change.abs().max_element() > 180.0
        };
        if named.is_empty() {
            Self::Kept
        } else if RotationSlot::all(old).any(is_turned) {
            Self::Turned(Turn::typed)
        } else {
            Self::Placed
        }
    }
}

/// Writes keys at one frame.
pub(super) struct KeyWriter<'a> {
    timeline: &'a mut Timeline,
    frame: KeyTime,
    ease: Option<Ease>,
    pose_change: PoseChange,
}

impl<'a> KeyWriter<'a> {
    /// A key that is already there keeps its ease, and a new one is smooth.
    pub(super) fn new(timeline: &'a mut Timeline, frame: KeyTime) -> Self {
        Self { timeline, frame, ease: None, pose_change: PoseChange::Kept }
    }

    pub(super) fn with_ease(self, ease: Option<Ease>) -> Self {
        Self { ease, ..self }
    }

    pub(super) fn with_pose_change(self, pose_change: PoseChange) -> Self {
        Self { pose_change, ..self }
    }

    /// Keys a change, and repairs the keys that depend on it.
    pub(super) fn write(mut self, change: &ComponentChange<'_>) -> Result<(), EditError> {
        let component = change.component();
        change.check_ranges()?;
        self.put(change);
        repair::after_key(self.timeline, component, self.frame)?;

        // FK that plays over a pin changes the IK keys there, which may also play at this frame.
        let has_ik_key = |track: &KeyTrack| find_key(&track.keys, self.frame).is_ok();
        if component.is_layered() && !self.timeline.track(component).is_some_and(has_ik_key) {
            let playing = self.timeline.channels(self.frame, Approach::Leaving);
            if playing.of(component).offsets != change.before.values.offsets {
                let values = change.values.clone();
                self.put(&ComponentChange { values, layers: LimbLayers::Both, ..*change });
                repair::after_key(self.timeline, component, self.frame)?;
            }
        }
        Ok(())
    }

    /// Keys a change, and leaves the repair to the caller.
    pub(super) fn put(&mut self, change: &ComponentChange<'_>) {
        let component = change.component();
        let shown = self.frame.shown_with();
        let key = NewKey {
            frame: self.frame,
            ease: self.ease,
            pose_change: self.pose_change,
            free_rotation: component.free_rotation(),
        };
        if !component.is_layered() {
            let KeyTrack { keys, pins, .. } = self.timeline.track_mut(component, shown);
            key.put(keys, pins, change.values.unpinned(), || change.before.reconciled_values());
            return;
        }
        let layers = change.changed_layers();
        let ik_keys = self.timeline.track(component).map_or(&[][..], |track| &track.keys);
        let count_before = key_indices(ik_keys, &shown).start;
        let ik_key_before = ik_keys[..count_before].last().map(|key| key.frame);
        let first = ik_key_before.unwrap_or(*shown.start());
        let track = self.timeline.track_mut(component, first..=*shown.end());
        let before = &change.before.values;
        if let Some(fk) = layers.fk {
            // An edit of the IK layer that changes FK too must not reach back past the IK layer's
            // key before. So FK is first keyed there as it stands.
            if let Some(frame) = ik_key_before.filter(|_| change.layers == LimbLayers::Ik) {
                let held = TrackReader::once(track, component, frame);
                put_key(&mut track.fk_keys, frame, fk_layer_of(component, &held), None);
            }
            key.put(&mut track.fk_keys, &[], fk, || fk_layer_of(component, before));
        }
        if let Some(ik) = layers.ik {
            let old = || ComponentChannels { offsets: before.offsets, ..ik.clone() };
            key.put(&mut track.keys, &track.pins, ik.clone(), old);
        }
    }
}

/// A key on its way into one layer of a track.
#[derive(Clone, Copy)]
struct NewKey {
    frame: KeyTime,
    ease: Option<Ease>,
    pose_change: PoseChange,
    free_rotation: RotationSlot,
}

impl NewKey {
    /// `old` gives the layer's channels at this frame before the edit.
    fn put(
        self,
        keys: &mut Vec<Keyframe>,
        pins: &[PinSpan],
        values: ComponentChannels,
        old: impl FnOnce() -> ComponentChannels,
    ) {
        let forgets_swing = matches!(self.pose_change, PoseChange::Copied | PoseChange::Reset)
            && was_swung(keys, self.frame, self.free_rotation);
        let index = match self.pose_change {
            PoseChange::Turned(way) => {
                let index = find_key(keys, self.frame)
                    .unwrap_or_else(|_| put_key(keys, self.frame, old(), None));
                keys[index].ease = self.ease.unwrap_or(keys[index].ease);
                turn_key(keys, index, way, values);
                index
            }
            _ => put_key(keys, self.frame, values, self.ease),
        };
        match self.pose_change {
            PoseChange::Kept => return,
            PoseChange::Reset => keys[index..].iter_mut().take(2).for_each(|key| key.turns.clear()),
            PoseChange::Placed | PoseChange::Copied | PoseChange::Turned(_) => {}
        }
        if forgets_swing {
            forget_revolutions(keys, index, self.free_rotation);
        }

        // A new pose replaces those that are shown on its frame but lie a fraction off it. They would
        // snap it back. A pin needs its keys, and a switch of space its own.
        let space = keys[index].values.space;
        for index in key_indices(keys, &self.frame.shown_with()).rev() {
            let key = &keys[index];
            let next_pin = pins.get(pins.partition_point(|pin| pin.until < key.frame));
            let ends_pin = next_pin.is_some_and(|pin| [pin.from, pin.until].contains(&key.frame));
            if key.frame != self.frame && key.values.space == space && !ends_pin {
                remove_key(keys, index);
            }
        }
    }
}
