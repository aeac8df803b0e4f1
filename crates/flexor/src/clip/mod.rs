//! Keyframed animation: curves, the clips that hold them, and sampling.

mod curve;
mod group;
mod index;
mod interpolator;
pub(crate) mod packed;
mod recorder;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use curve::{Curve, Interpolation, Keyable, Track};
pub(crate) use group::{CurveGroup, curves_within};
pub(crate) use interpolator::KeyInterpolator;
pub use packed::{PackedClip, Precision};
pub use recorder::PoseRecorder;

use crate::transform::Property;
use crate::{Bone, Error, PoseWrite, Skeleton};

/// A named animation that starts at time zero. Clones share their curves.
#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    name: String,
    seconds: f32,
    frame_rate: Option<f32>,
    tracks: Arc<[Track]>,
    /// The same curves, arranged for sampling.
    groups: Arc<[CurveGroup]>,
    /// Each property that has a curve, in order.
    moved: Arc<[(Bone, Property)]>,
    named_curves: Arc<BTreeMap<String, Curve<f32>>>,
    made_for: MadeFor,
}

/// The skeleton that a clip was made for, if that is known. Clips that differ only in it are equal.
#[derive(Clone, Debug, Default)]
struct MadeFor(Option<Skeleton>);

impl PartialEq for MadeFor {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Clip {
    /// A clip that lasts until its last key. Where two tracks move the same property of a bone, the
    /// later one counts.
    pub fn new(name: impl Into<String>, tracks: Vec<Track>) -> Self {
        let last_keys = tracks.iter().flat_map(Track::key_times).filter_map(|times| times.last());
        let seconds = last_keys.copied().fold(0.0, f32::max);
        let groups = CurveGroup::from_tracks(&tracks).into();
        let moved: BTreeSet<_> = tracks.iter().flat_map(Track::properties).collect();
        Self {
            name: name.into(),
            seconds,
            frame_rate: None,
            tracks: tracks.into(),
            groups,
            moved: moved.into_iter().collect(),
            named_curves: Arc::default(),
            made_for: MadeFor::default(),
        }
    }

    /// The same clip with these tracks in place of its own. It never gets shorter.
    #[must_use]
    pub fn with_tracks(self, tracks: Vec<Track>) -> Self {
        let Self { seconds, tracks, groups, moved, .. } = Self::new("", tracks);
        Self { tracks, groups, moved, made_for: MadeFor::default(), ..self }.lasting(seconds)
    }

    /// The same clip with these [named curves](Self::named_curves) too, each in place of any that has
    /// its name. It lasts at least until their last key.
    #[must_use]
    pub fn with_named_curves(
        mut self,
        curves: impl IntoIterator<Item = (String, Curve<f32>)>,
    ) -> Self {
        for (name, curve) in curves {
            self.seconds = curve.times().last().map_or(self.seconds, |end| self.seconds.max(*end));
            Arc::make_mut(&mut self.named_curves).insert(name, curve);
        }
        self
    }

    /// The same clip, marked as made for this skeleton, so that
    /// [`check_skeleton`](Self::check_skeleton) can refuse another. Clips that are read from a file or
    /// recorded have the mark, and [`with_tracks`](Self::with_tracks) takes it off.
    #[must_use]
    pub fn made_for(self, skeleton: &Skeleton) -> Self {
        Self { made_for: MadeFor(Some(skeleton.clone())), ..self }
    }

    /// Checks that the clip can play on a skeleton. That may have other names or further bones.
    ///
    /// # Errors
    /// A bone that it moves is out of range, or has another parent than in the skeleton that the clip
    /// was [made for](Self::made_for). The error names the clip.
    pub fn check_skeleton(&self, skeleton: &Skeleton) -> Result<(), Error> {
        for &Track { bone, .. } in self.tracks() {
            skeleton.check(bone, &format!("a bone of clip `{}`", self.name))?;
            if let Some(own) = &self.made_for.0
                && own.parent(bone).is_some_and(|parent| Some(parent) != skeleton.parent(bone))
            {
                let problem = format!(
                    "was made for another skeleton: it moves `{}` as if that were `{}`",
                    skeleton.name(bone),
                    own.name(bone),
                );
                return Err(Error::invalid(format!("clip `{}`", self.name), problem));
            }
        }
        Ok(())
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
    /// is quicker to sample, and a crowd that plays it is quicker to blend.
    #[must_use]
    pub fn snapped_to_rest(self, skeleton: &Skeleton, tolerance: f32) -> Self {
        let mut tracks = self.tracks.to_vec();
        for track in &mut tracks {
            let Some(rest) = skeleton.rest().get(track.bone.index()) else { continue };
            if let Some(curve) = &mut track.translation {
                curve.snap_to(rest.translation, tolerance * rest.translation.length());
            }
            if let Some(curve) = &mut track.scale {
                curve.snap_to(rest.scale, tolerance * rest.scale.length());
            }
        }
        Self { groups: CurveGroup::from_tracks(&tracks).into(), tracks: tracks.into(), ..self }
    }

    /// The clip's name, which may be empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How long it lasts, in seconds.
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

    /// The numbers that it animates besides bones, such as the weights of morph targets, by name.
    pub fn named_curves(&self) -> &BTreeMap<String, Curve<f32>> {
        &self.named_curves
    }

    /// The value of each named curve at `time` seconds. It allocates: to avoid that, sample the
    /// curves themselves.
    pub fn sample_named(&self, time: f32) -> BTreeMap<String, f32> {
        self.named_curves.iter().map(|(name, curve)| (name.clone(), curve.sample(time))).collect()
    }

    /// Writes the animated properties at `time` seconds into the pose, and leaves the others.
    /// Times outside the clip give its first or last pose. Bones that the pose lacks are skipped.
    pub fn sample(&self, time: f32, pose: &mut (impl PoseWrite + ?Sized)) {
        for group in self.groups() {
            group.sample(time, pose);
        }
    }

    #[inline]
    pub(crate) fn groups(&self) -> &[CurveGroup] {
        &self.groups
    }

    /// Each property that has a curve, in order of bone and then of property.
    #[inline]
    pub(crate) fn moved(&self) -> &[(Bone, Property)] {
        &self.moved
    }
}
