//! Keys over time, on a rig: holding them, sampling them, and playing them.
//!
//! Everything here only reads a shot's keys, or replaces them whole. `keying` is what edits them.

mod bake;
pub(crate) mod cycles;
pub(crate) mod face;
pub(crate) mod jumps;
pub(crate) mod lap;
pub(crate) mod lost_pins;
mod player;
mod playing;
mod polynomial;
pub(crate) mod sampler;
mod span;
mod stored;
pub(crate) mod time;
pub(crate) mod track;
pub(crate) mod turns;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use flexor::{Bone, Clip, Pose, Transform};

pub use bake::{BakeOptions, BakedShot};
use face::FaceKey;
use lap::{LapTime, ShotLoop};
pub(crate) use sampler::ShotReader;
pub use sampler::ShotSampler;
pub use stored::Keys;
use time::KeyTime;
use track::{ALL_FRAMES, Approach, KeyExtent, KeyTrack, Keyframe, PinSpan, Tracks, key_indices};

use crate::rig::Rig;
use crate::{Channels, Ease, Edit, EditError, Pivot};

/// The rate of a shot that has none of its own and no clip to take one from.
const DEFAULT_FPS: f32 = 30.0;

/// A rig with keys, over the rest pose or a clip.
///
/// [`apply`](Self::apply) changes the keys, and everything else only reads them: any frame can be
/// evaluated alone, in any order, on any thread. Clones share their keys until one is edited, so a
/// stack of them makes an undo history.
#[derive(Clone, Debug)]
pub struct Shot {
    pub(crate) rig: Rig,
    /// The clip that the keys ride on. With none, they ride on the rest pose.
    pub(crate) base: Option<Clip>,
    /// The rate, if one was set.
    pub(crate) fps: Option<f32>,
    pub(crate) looping: bool,
    /// The keys that play. In a loop they are closed at the seam.
    pub(crate) tracks: Tracks,
    /// The face's keys as they were made, in order of frame.
    pub(crate) face_keys: Arc<[FaceKey]>,
    /// `None` unless the shot loops and has some length.
    pub(crate) shot_loop: Option<Arc<ShotLoop>>,
}

/// A key, as a timeline shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyMark {
    /// Its frame. After a change of rate a key may lie between frames, and is shown on the nearest.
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
    pub frames: RangeInclusive<u32>,
    /// The part that it holds.
    pub pivot: Pivot,
    /// The bone that it holds on to, if it is not the scene.
    pub to: Option<Bone>,
}

impl Shot {
    /// The highest frame that can have a key, and the most frames in a bake. It may rise.
    pub const MAX_FRAME: u32 = crate::edit::MAX_FRAME;

    /// A shot with no keys, over the rest pose.
    pub fn new(rig: Rig) -> Self {
        Self {
            rig,
            base: None,
            fps: None,
            looping: false,
            tracks: BTreeMap::new(),
            face_keys: Arc::default(),
            shot_loop: None,
        }
    }

    /// The rig.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// The clip that the keys ride on.
    pub fn base(&self) -> Option<&Clip> {
        self.base.as_ref()
    }

    /// The rate that numbers the frames: the one that was set, else the base clip's own, else 30.
    pub fn fps(&self) -> f32 {
        self.fps.or_else(|| self.base()?.frame_rate()).unwrap_or(DEFAULT_FPS)
    }

    /// Whether the shot loops; see [`set_looping`](Self::set_looping).
    pub fn is_looping(&self) -> bool {
        self.looping
    }

    /// The last key's frame, if there is a key.
    pub fn last_key(&self) -> Option<u32> {
        self.extent().map(|extent| extent.last.nearest_frame())
    }

    /// Until the last key or the end of the base clip, whichever is later.
    pub fn seconds(&self) -> f32 {
        let keyed = self.extent().map_or(0.0, |extent| self.seconds_at(extent.last.frames()));
        self.base().map_or(0.0, Clip::seconds).max(keyed)
    }

    /// The names of the components that have keys, with [`Edit::FACE`] last if that has any.
    pub fn keyed_components(&self) -> impl Iterator<Item = &str> {
        let of_body = self.keyed_tracks().keys().map(|&id| self.rig.component_at(id).name());
        of_body.chain((!self.face_keys.is_empty()).then_some(Edit::FACE))
    }

    /// A component's keys, by frame. A name that is no component has none.
    pub fn key_marks(&self, component: &str) -> Vec<KeyMark> {
        if self.rig.is_face(component) {
            let mark = |key: &FaceKey| KeyMark {
                frame: key.frame.nearest_frame(),
                ease: key.ease,
                fk: true,
                ik: true,
            };
            let mut marks: Vec<KeyMark> = self.face_keys.iter().map(mark).collect();
            marks.dedup_by_key(|mark| mark.frame);
            return marks;
        }
        let Some(component) = self.rig.component(component) else { return Vec::new() };
        let Some(track) = self.keyed_tracks().get(&component.id) else { return Vec::new() };
        let mark = |frame: u32| {
            let shown = KeyTime::from(frame).shown_with();
            let ease_in = |keys: &[Keyframe]| Some(keys[key_indices(keys, &shown)].last()?.ease);
            let ik_ease = ease_in(&track.keys);
            let fk_ease = ease_in(&track.fk_keys);
            KeyMark {
                frame,
                ease: ik_ease.or(fk_ease).unwrap_or_default(),
                fk: fk_ease.is_some() || !component.is_layered(),
                ik: ik_ease.is_some(),
            }
        };
        let times = track.frames_within(&ALL_FRAMES);
        let mut frames: Vec<u32> = times.into_iter().map(KeyTime::nearest_frame).collect();
        frames.dedup();
        frames.into_iter().map(mark).collect()
    }

    /// A component's pins, by frame. A name that is no component has none.
    pub fn pin_marks(&self, component: &str) -> Vec<PinMark> {
        let Some(component) = self.rig.component(component) else { return Vec::new() };
        let Some(track) = self.keyed_tracks().get(&component.id) else { return Vec::new() };
        let mark = |pin: &PinSpan| PinMark {
            frames: pin.from.nearest_frame()..=pin.until.nearest_frame(),
            pivot: pin.hold.pivot,
            to: pin.hold.to,
        };
        track.pins.iter().map(mark).collect()
    }

    /// The keys sampled into channels. Frames may have fractions.
    pub fn channels(&self, frame: f32) -> Channels {
        self.channels_at(f64::from(frame))
    }

    pub(crate) fn channels_at(&self, frame: f64) -> Channels {
        self.sample(frame, Approach::Leaving)
    }

    /// The channels at a frame, with a choice of space at a key that switches it.
    pub(crate) fn sample(&self, frame: f64, approach: Approach) -> Channels {
        let mut channels = Channels::new(&self.rig);
        ShotReader::new(self).sample_approaching(frame, approach, &mut channels);
        channels
    }

    /// The pose that the keys ride on at a frame.
    pub(crate) fn base_pose(&self, frame: f64) -> Pose {
        let mut pose = self.rig.skeleton().rest_pose();
        self.sample_base(frame, &mut pose);
        pose
    }

    /// Writes the bones that the base clip animates, if there is one.
    fn sample_base(&self, frame: f64, pose: &mut [Transform]) {
        if let Some(clip) = self.base() {
            let time = LapTime::new(self.shot_loop.as_deref(), frame);
            clip.sample(self.seconds_at(time.frame), pose);
            time.carry_base(pose);
        }
    }

    /// The keys as they were made, whether or not the shot loops.
    pub(crate) fn keyed_tracks(&self) -> &Tracks {
        self.shot_loop.as_ref().map_or(&self.tracks, |shot_loop| &shot_loop.keyed)
    }

    /// The frames at which a track's splines run on across the seam, if the shot loops.
    fn seam_of(&self, track: &KeyTrack) -> Option<KeyExtent> {
        let shot_loop = self.shot_loop.as_ref()?;
        if track.closes_itself { self.extent() } else { Some(shot_loop.extent) }
    }

    /// The frames of the first and the last key.
    pub(crate) fn extent(&self) -> Option<KeyExtent> {
        let of_body = self.keyed_tracks().values().filter_map(|track| track.extent());
        of_body.chain(self.face_extent()).reduce(KeyExtent::union)
    }

    fn seconds_at(&self, frame: f64) -> f32 {
        (frame / f64::from(self.fps())) as f32
    }
}

pub(crate) fn checked_fps(fps: f32) -> Result<f32, EditError> {
    if (0.01..=10_000.0).contains(&fps) {
        Ok(fps)
    } else {
        Err(EditError::invalid("fps", format!("is {fps}, but runs from 0.01 to 10000")))
    }
}
