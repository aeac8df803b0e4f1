mod between;
mod curve;
mod index;
mod recorder;
mod timeline;

use std::sync::Arc;

pub(crate) use between::Between;
pub use curve::{Curve, Interpolation, Keyable};
use glam::{Quat, Vec3};
pub use recorder::PoseRecorder;
pub(crate) use timeline::{Timeline, within};

pub(crate) use crate::transform::unit_rotation;
use crate::{Bone, PoseWrite, Skeleton};

/// The curves that move one bone. A property with no curve is left as the pose has it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Track {
    /// The bone that moves.
    pub bone: Bone,
    /// Its local translation.
    pub translation: Option<Curve<Vec3>>,
    /// Its local rotation.
    pub rotation: Option<Curve<Quat>>,
    /// Its local scale.
    pub scale: Option<Curve<Vec3>>,
}

impl Track {
    /// A track with no curves yet.
    pub fn new(bone: Bone) -> Self {
        Self { bone, translation: None, rotation: None, scale: None }
    }

    /// The key times of each curve that the track has.
    pub fn key_times(&self) -> impl Iterator<Item = &[f32]> {
        let translation = self.translation.as_ref().map(Curve::times);
        let rotation = self.rotation.as_ref().map(Curve::times);
        [translation, rotation, self.scale.as_ref().map(Curve::times)].into_iter().flatten()
    }
}

/// A named animation that starts at time zero. Clones share their curves.
#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    name: String,
    seconds: f32,
    frame_rate: Option<f32>,
    tracks: Arc<[Track]>,
    timelines: Arc<[Timeline]>,
}

impl Clip {
    /// A clip that lasts until its last key. Where two tracks move the same property of a bone, the
    /// later one counts.
    pub fn new(name: impl Into<String>, tracks: Vec<Track>) -> Self {
        let last_keys = tracks.iter().flat_map(Track::key_times).filter_map(|times| times.last());
        let seconds = last_keys.copied().fold(0.0, f32::max);
        let timelines = Timeline::group(&tracks).into();
        Self { name: name.into(), seconds, frame_rate: None, tracks: tracks.into(), timelines }
    }

    /// The same clip under another name.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The same clip, holding its last pose until `seconds`. It never gets shorter, and a time that
    /// is not finite is ignored.
    #[must_use]
    pub fn lasting(self, seconds: f32) -> Self {
        if seconds.is_finite() { Self { seconds: self.seconds.max(seconds), ..self } } else { self }
    }

    /// The same clip, marked as made at this many frames a second. Sampling ignores the mark. A
    /// rate that is not finite and above 0 leaves it unmarked.
    #[must_use]
    pub fn with_frame_rate(self, frame_rate: f32) -> Self {
        let usable = frame_rate.is_finite() && frame_rate > 0.0;
        Self { frame_rate: usable.then_some(frame_rate), ..self }
    }

    /// The same clip, with each translation and scale that stays within `tolerance` of its rest value
    /// held at exactly that. The tolerance is a fraction of the rest value's length, such as `1e-3`,
    /// so a bone that rests on its parent's origin keeps its translation keys.
    ///
    /// Exporters key every bone's translation and scale, with rounding in each key. A snapped clip
    /// is quicker to sample, and a [crowd](crate::crowd) that plays it is quicker to blend.
    #[must_use]
    pub fn snapped_to_rest(self, skeleton: &Skeleton, tolerance: f32) -> Self {
        let mut tracks = self.tracks.to_vec();
        for track in &mut tracks {
            let Some(rest) = skeleton.rest().get(track.bone.index()) else { continue };
            for (curve, rest) in
                [(&mut track.translation, rest.translation), (&mut track.scale, rest.scale)]
            {
                if let Some(curve) = curve {
                    curve.snap_to(rest, tolerance * rest.length());
                }
            }
        }
        Self { timelines: Timeline::group(&tracks).into(), tracks: tracks.into(), ..self }
    }

    /// The clip's name, which may be empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How long it lasts.
    pub fn seconds(&self) -> f32 {
        self.seconds
    }

    /// The frames a second that it was made at, where that is known.
    pub fn frame_rate(&self) -> Option<f32> {
        self.frame_rate
    }

    /// The tracks, as they were given.
    pub fn tracks(&self) -> &[Track] {
        &self.tracks
    }

    /// Writes the animated properties at `time` seconds into the pose, and leaves the others.
    /// Times outside the clip give its first or last pose. Bones that the pose lacks are skipped.
    pub fn sample(&self, time: f32, pose: &mut (impl PoseWrite + ?Sized)) {
        for timeline in self.timelines() {
            timeline.sample(time, pose);
        }
    }

    #[inline]
    pub(crate) fn timelines(&self) -> &[Timeline] {
        &self.timelines
    }
}
