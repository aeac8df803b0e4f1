//! Turning a component's new channels into a key, or for a layered limb into a key on each layer.

use super::repair;
use super::timeline::Timeline;
use crate::pose_edit::{ComponentChange, LimbLayers, fk_layer_of};
use crate::shot::sampler::TrackReader;
use crate::shot::track::put_key;
use crate::{Ease, EditError};

/// Writes keys at one frame.
pub(super) struct KeyWriter<'a> {
    timeline: &'a mut Timeline,
    frame: u32,
    ease: Option<Ease>,
}

impl<'a> KeyWriter<'a> {
    /// A key that is already there keeps its ease, and a new one is smooth.
    pub(super) fn new(timeline: &'a mut Timeline, frame: u32) -> Self {
        Self { timeline, frame, ease: None }
    }

    pub(super) fn with_ease(self, ease: Option<Ease>) -> Self {
        Self { ease, ..self }
    }

    /// Keys a change, and repairs the keys that depend on it.
    pub(super) fn write(mut self, change: &ComponentChange<'_>) -> Result<(), EditError> {
        change.check_ranges()?;
        self.put(change);
        repair::after_key(self.timeline, change.component(), self.frame)
    }

    /// Keys a change, and leaves the repair to the caller.
    pub(super) fn put(&mut self, change: &ComponentChange<'_>) {
        let component = change.component();
        if !component.is_layered() {
            let track = self.timeline.track_mut(component, self.frame..=self.frame);
            put_key(&mut track.keys, self.frame, change.values.unpinned(), self.ease);
            return;
        }
        let layers = change.changed_layers();
        let ik_keys = self.timeline.track(component).map_or(&[][..], |track| &track.keys);
        let count_before = ik_keys.partition_point(|key| key.frame < self.frame);
        let ik_key_before = ik_keys[..count_before].last().map(|key| key.frame);
        let track =
            self.timeline.track_mut(component, ik_key_before.unwrap_or(self.frame)..=self.frame);
        if let Some(fk) = layers.fk {
            // An edit of the IK layer that changes FK too must not reach back past the IK layer's
            // key before. So FK is first keyed there as it stands.
            if let Some(frame) = ik_key_before.filter(|_| change.layers == LimbLayers::Ik) {
                let held = TrackReader::once(track, component, frame);
                put_key(&mut track.fk_keys, frame, fk_layer_of(component, &held), None);
            }
            put_key(&mut track.fk_keys, self.frame, fk, self.ease);
        }
        if let Some(ik) = layers.ik {
            put_key(&mut track.keys, self.frame, ik, self.ease);
        }
    }
}
