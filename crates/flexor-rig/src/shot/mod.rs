//! Keys over time, on a rig.

mod bake;
mod between;
mod player;
mod playing;
mod polynomial;
mod recorder;
mod sampler;
mod stored;
pub(crate) mod track;

use std::collections::BTreeMap;
use std::sync::Arc;

use flexor::{Clip, Pose};

pub use bake::{BakeOptions, BakedShot};
pub(crate) use player::Player;
pub use sampler::ShotSampler;
pub use stored::Keys;
use track::{Approach, KeyTrack, Reader};

use crate::rig::{ComponentId, Rig};
use crate::values::ComponentChannels;
use crate::{Channels, Ease, EditError, Pivot};

/// A rig with keys, over the rest pose or a clip.
///
/// [`apply`](Self::apply) changes the keys, and everything else only reads them: any frame can be
/// evaluated alone, in any order, on any thread. Clones share their keys until one is edited, so a
/// stack of them makes an undo history.
#[derive(Clone, Debug)]
pub struct Shot {
    pub(crate) rig: Rig,
    pub(crate) base: BasePose,
    pub(crate) fps: Option<f32>,
    pub(crate) looping: bool,
    pub(crate) tracks: BTreeMap<ComponentId, Arc<KeyTrack>>,
}

#[derive(Clone, Debug)]
pub(crate) enum BasePose {
    Rest,
    Clip(Clip),
    /// `moved` is the base as a host has moved it, before any component acts.
    Fixed {
        pose: Pose,
        moved: Option<Pose>,
    },
}

/// A key, as a timeline shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyMark {
    /// Its frame.
    pub frame: u32,
    /// Its timing.
    pub ease: Ease,
    /// Whether it holds the FK channels. Only in a layered limb can this or `ik` be false.
    pub fk: bool,
    /// Whether it holds the IK channels and the settings.
    pub ik: bool,
}

/// A pin, as a timeline shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PinMark {
    /// The frames that it holds.
    pub frames: std::ops::RangeInclusive<u32>,
    /// The part that it holds.
    pub pivot: Pivot,
    /// The bone that it holds on to, if it is not the scene.
    pub to: Option<flexor::Bone>,
}

impl Shot {
    /// The highest frame that can have a key, and the most frames in a bake. It may rise.
    pub const MAX_FRAME: u32 = 10_000_000;

    /// A shot with no keys, over the rest pose.
    pub fn new(rig: Rig) -> Self {
        Self { rig, base: BasePose::Rest, fps: None, looping: false, tracks: BTreeMap::new() }
    }

    /// The rig.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// The clip that the keys ride on.
    pub fn base(&self) -> Option<&Clip> {
        if let BasePose::Clip(clip) = &self.base { Some(clip) } else { None }
    }

    /// Puts the keys on a clip, which holds its last pose, or with `None` on the rest pose.
    pub fn set_base(&mut self, clip: Option<Clip>) {
        self.base = clip.map_or(BasePose::Rest, BasePose::Clip);
        self.settle_every_key();
    }

    /// The rate that numbers the frames: the one that was set, else the base clip's own, else 30.
    pub fn fps(&self) -> f32 {
        self.fps.or_else(|| self.base()?.frame_rate()).unwrap_or(30.0)
    }

    /// Sets the rate that numbers the frames. Keys stay on their frames.
    ///
    /// # Errors
    /// The rate is not from 0.01 to 10,000.
    pub fn set_fps(&mut self, fps: f32) -> Result<(), EditError> {
        let retimes_base = self.base().is_some() && checked_fps(fps)? != self.fps();
        self.fps = Some(checked_fps(fps)?);
        if retimes_base {
            self.settle_every_key();
        }
        Ok(())
    }

    /// Whether the shot loops; see [`set_looping`](Self::set_looping).
    pub fn is_looping(&self) -> bool {
        self.looping
    }

    /// The last key's frame, if there is a key.
    pub fn last_key(&self) -> Option<u32> {
        self.extent().map(|(_, last)| last)
    }

    /// Until the last key or the end of the base clip, whichever is later.
    pub fn seconds(&self) -> f32 {
        let keyed = self.last_key().map_or(0.0, |frame| f64::from(frame) / f64::from(self.fps()));
        self.base().map_or(0.0, Clip::seconds).max(keyed as f32)
    }

    /// The names of the components that have keys.
    pub fn keyed_components(&self) -> impl Iterator<Item = &str> {
        self.tracks.keys().map(|&id| self.rig.get(id).name())
    }

    /// A component's keys, by frame.
    pub fn key_marks(&self, component: &str) -> Vec<KeyMark> {
        let Some((component, track)) =
            self.rig.component(component).and_then(|one| Some((one, self.tracks.get(&one.id)?)))
        else {
            return Vec::new();
        };
        let mark = |frame| {
            let [ik, fk] = [&track.keys, &track.fk_keys]
                .map(|keys| Some(keys[track::index_at(keys, frame).ok()?].ease));
            KeyMark {
                frame,
                ease: ik.or(fk).unwrap_or_default(),
                fk: fk.is_some() || !component.is_layered(),
                ik: ik.is_some(),
            }
        };
        track.frames().into_iter().map(mark).collect()
    }

    /// A component's pins, by frame.
    pub fn pin_marks(&self, component: &str) -> Vec<PinMark> {
        let track =
            self.rig.component(component).and_then(|component| self.tracks.get(&component.id));
        let pins = track.into_iter().flat_map(|track| &track.pins);
        pins.map(|pin| PinMark {
            frames: pin.from..=pin.until,
            pivot: pin.hold.pivot,
            to: pin.hold.to,
        })
        .collect()
    }

    /// The keys sampled into channels. Frames may have fractions.
    pub fn channels(&self, frame: f32) -> Channels {
        Channels::from_values(&self.rig, self.values(f64::from(frame), Approach::Leaving, None))
    }

    pub(crate) fn extent(&self) -> Option<(u32, u32)> {
        let extents = self.tracks.values().filter_map(|track| track.extent());
        extents.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)))
    }

    /// The first and last frame of a shot that loops.
    fn seam(&self) -> Option<(u32, u32)> {
        if self.looping { self.extent() } else { None }
    }

    fn seconds_at(&self, frame: f64) -> f32 {
        (frame / f64::from(self.fps())) as f32
    }

    /// The base pose before any clip is sampled into it.
    fn still_base(&self) -> Pose {
        match &self.base {
            BasePose::Fixed { pose, .. } => pose.clone(),
            BasePose::Rest | BasePose::Clip(_) => self.rig.skeleton().rest_pose(),
        }
    }

    pub(crate) fn base_pose(&self, frame: f64) -> Pose {
        let mut pose = self.still_base();
        if let Some(clip) = self.base() {
            clip.sample(self.seconds_at(frame), &mut pose);
        }
        pose
    }

    /// The default channels of every component that can act, and of `also`.
    fn acting(&self, also: Option<ComponentId>) -> BTreeMap<ComponentId, ComponentChannels> {
        let components = self.rig.components().iter();
        let unkeyed = components.filter(|one| one.acts_unkeyed() && !self.tracks.is_empty());
        let ids = self.tracks.keys().copied().chain(unkeyed.map(|one| one.id)).chain(also);
        ids.map(|id| (id, self.rig.get(id).defaults.clone())).collect()
    }

    /// The same components' channels at a frame.
    pub(crate) fn values(
        &self,
        frame: f64,
        approach: Approach,
        also: Option<ComponentId>,
    ) -> BTreeMap<ComponentId, ComponentChannels> {
        let (mut acting, seam) = (self.acting(also), self.seam());
        for (id, values) in &mut acting {
            if let Some(track) = self.tracks.get(id) {
                Reader::new(track, &self.rig.get(*id).defaults, seam).read(frame, approach, values);
            }
        }
        acting
    }
}

fn checked_fps(fps: f32) -> Result<f32, EditError> {
    if (0.01..=10_000.0).contains(&fps) {
        Ok(fps)
    } else {
        Err(EditError::invalid("fps", format!("is {fps}, but runs from 0.01 to 10000")))
    }
}
