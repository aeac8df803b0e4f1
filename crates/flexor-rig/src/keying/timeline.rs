//! A shot while it is being changed.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::backup::TrackBackup;
use super::host_curves::HostLink;
use crate::pose_edit::{ComponentEditor, PoseSnapshot};
use crate::rig::{Component, ComponentId};
use crate::shot::time::KeyTime;
use crate::shot::track::{ALL_FRAMES, Approach, KeyTrack};
use crate::{Channels, EditError, Shot, Warning};

/// Gives the rest of `keying` a shot's tracks to write, and its poses to read.
#[derive(Clone, Debug)]
pub(super) struct Timeline {
    pub(super) shot: Shot,
    /// If the keys are a host's, what that plays between them and under them.
    pub(super) host: Option<HostLink>,
    /// The frames that can play differently since the last [`attempt`](Self::attempt) began.
    pub(super) affected: Option<RangeInclusive<KeyTime>>,
    /// What keying has had to do in that time, beyond what the edit asked.
    pub(super) warnings: Vec<Warning>,
    /// What each write has replaced, oldest first.
    backups: Vec<(ComponentId, TrackBackup)>,
}

impl Timeline {
    pub(super) fn new(shot: Shot) -> Self {
        Self { shot, host: None, affected: None, warnings: Vec::new(), backups: Vec::new() }
    }

    /// Makes a change whole, or else takes back every key and pin that it wrote.
    pub(super) fn attempt<T>(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<T, EditError>,
    ) -> Result<T, EditError> {
        self.backups.clear();
        self.affected = None;
        self.warnings.clear();
        let result = change(self);
        if result.is_err() {
            while let Some((id, backup)) = self.backups.pop() {
                backup.restore(Arc::make_mut(self.shot.tracks.entry(id).or_default()));
            }
            self.shot.tracks.retain(|_, track| !track.is_empty());
        }
        result
    }

    pub(super) fn track(&self, component: &Component) -> Option<&KeyTrack> {
        self.shot.tracks.get(&component.id).map(Arc::as_ref)
    }

    /// A component's track, which is made if it has none, and copied if another shot shares it.
    /// Change only the keys within `frames`, the pins that hold any of them, and the way into the next
    /// key.
    pub(super) fn track_mut(
        &mut self,
        component: &Component,
        frames: RangeInclusive<KeyTime>,
    ) -> &mut KeyTrack {
        let track = Arc::make_mut(self.shot.tracks.entry(component.id).or_default());
        self.backups
            .push((component.id, TrackBackup::new(track, &track.through_next_keys(frames))));
        track
    }

    /// The frames that can play differently when a component's keys within `changed` do.
    pub(super) fn influence_of(
        &self,
        component: &Component,
        changed: RangeInclusive<KeyTime>,
    ) -> RangeInclusive<KeyTime> {
        self.track(component).map_or(ALL_FRAMES, |track| track.influence_of(changed))
    }

    /// Adds to the [`affected`](Self::affected) frames.
    pub(super) fn note_affected(&mut self, frames: &RangeInclusive<KeyTime>) {
        let (first, last) = self.affected.take().unwrap_or(frames.clone()).into_inner();
        self.affected = Some(first.min(*frames.start())..=last.max(*frames.end()));
    }

    /// The channels that play at a frame.
    pub(super) fn channels(&self, frame: KeyTime, approach: Approach) -> Channels {
        let sampled = self.shot.sample(frame.frames(), approach);
        match &self.host {
            Some(host) => host.channels(&self.shot, frame, &sampled),
            None => sampled,
        }
    }

    pub(super) fn snapshot(&self, frame: KeyTime, approach: Approach) -> PoseSnapshot {
        let base = match &self.host {
            Some(host) => host.curves.base_pose(frame.nearest_frame()),
            None => self.shot.base_pose(frame.frames()),
        };
        PoseSnapshot {
            channels: self.channels(frame, approach),
            base,
            moved: None,
            has_clip: self.shot.base().is_some(),
            frame: frame.nearest_frame(),
        }
    }

    /// A component as it is at a frame. At a switch of space, it is in the new space.
    pub(super) fn editor<'a>(
        &self,
        component: &'a Component,
        frame: KeyTime,
    ) -> Result<ComponentEditor<'a>, EditError> {
        self.snapshot(frame, Approach::Leaving).editor(component)
    }

    /// The same, but at a switch of space it is still in the old space.
    pub(super) fn arriving_editor<'a>(
        &self,
        component: &'a Component,
        frame: KeyTime,
    ) -> Result<ComponentEditor<'a>, EditError> {
        self.snapshot(frame, Approach::Arriving).editor(component)
    }
}
