//! A shot while it is being changed.

use std::sync::Arc;

use super::host_curves::HostLink;
use crate::pose_edit::{ComponentEditor, PoseSnapshot};
use crate::rig::Component;
use crate::shot::track::{Approach, KeyTrack};
use crate::{Channels, EditError, Shot};

/// Gives the rest of `keying` a shot's tracks to write, and its poses to read.
#[derive(Clone, Debug)]
pub(super) struct Timeline {
    pub(super) shot: Shot,
    /// If the keys are a host's, what that plays between them and under them.
    pub(super) host: Option<HostLink>,
}

impl Timeline {
    pub(super) fn new(shot: Shot) -> Self {
        Self { shot, host: None }
    }

    pub(super) fn track(&self, component: &Component) -> Option<&KeyTrack> {
        self.shot.tracks.get(&component.id).map(Arc::as_ref)
    }

    /// A component's track, which is made if it has none, and copied if another shot shares it.
    pub(super) fn track_mut(&mut self, component: &Component) -> &mut KeyTrack {
        Arc::make_mut(self.shot.tracks.entry(component.id).or_default())
    }

    /// The channels that play at a frame.
    pub(super) fn channels(&self, frame: u32, approach: Approach) -> Channels {
        let sampled = self.shot.sample(f64::from(frame), approach);
        match &self.host {
            Some(host) => host.channels(&self.shot, frame, &sampled),
            None => sampled,
        }
    }

    pub(super) fn snapshot(&self, frame: u32, approach: Approach) -> PoseSnapshot {
        let base = match &self.host {
            Some(host) => host.curves.base_pose(frame),
            None => self.shot.base_pose(f64::from(frame)),
        };
        PoseSnapshot { channels: self.channels(frame, approach), base, moved: None, frame }
    }

    /// A component as it is at a frame. At a switch of space, it is in the new space.
    pub(super) fn editor<'a>(
        &self,
        component: &'a Component,
        frame: u32,
    ) -> Result<ComponentEditor<'a>, EditError> {
        self.snapshot(frame, Approach::Leaving).editor(component)
    }

    /// The same, but at a switch of space it is still in the old space.
    pub(super) fn arriving_editor<'a>(
        &self,
        component: &'a Component,
        frame: u32,
    ) -> Result<ComponentEditor<'a>, EditError> {
        self.snapshot(frame, Approach::Arriving).editor(component)
    }
}
