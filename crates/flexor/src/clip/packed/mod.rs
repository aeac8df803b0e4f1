//! Clips that are packed to a stated error, for a game to play.

mod bytes;
mod layout;
mod packer;
mod rotation;
mod sample;
mod track;

use std::sync::Arc;

pub(crate) use layout::{FramePair, PAGE_BONES, Page, PageRotations};
pub use packer::Precision;

use super::curve::{CurveSpan, Interpolation};
use super::index::KeyIndex;
use crate::{Clip, Error, InstructionSet, Skeleton};
use layout::TrackLayout;
use track::PackedTracks;

/// A [`Clip`] made small and quick to sample, for one skeleton and to a stated [`Precision`]. Clones
/// share their data.
///
/// It gives a whole pose: what the clip does not move is at rest. It keeps no cursor, so any number of
/// characters can play it, and seeking costs what playing does. It holds bones only, and not the clip's
/// [named curves](Clip::named_curves).
///
/// ```
/// use flexor::{Bone, Clip, Curve, Interpolation, PackedClip, Quat, Skeleton, Track, Transform};
///
/// let skeleton = Skeleton::new(&[None, Some(0)], &[Transform::at([0.0, 0.5, 0.0]); 2])?;
/// let keys = vec![Quat::IDENTITY, Quat::from_rotation_z(1.0)];
/// let turn = Curve::new(Interpolation::Linear, [0.0, 2.0], keys)?;
/// let clip = Clip::new("lean", vec![Track::new(Bone::new(0)).with_rotation(turn)]);
///
/// // When the game is built, and when it loads.
/// let bytes = PackedClip::new(&clip, &skeleton)?.to_bytes();
/// let lean = PackedClip::from_bytes(&bytes, &skeleton)?;
///
/// // Every frame.
/// let mut pose = skeleton.rest_pose();
/// lean.sample(1.0, &mut pose);
/// assert!(pose[0].rotation.abs_diff_eq(Quat::from_rotation_z(0.5), 1e-3));
/// # Ok::<(), flexor::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PackedClip {
    contents: Arc<Contents>,
    instructions: InstructionSet,
}

#[derive(Debug, PartialEq)]
struct Contents {
    name: Box<str>,
    seconds: f32,
    skeleton: Skeleton,
    times: Box<[f32]>,
    index: KeyIndex,
    layout: TrackLayout,
}

impl PartialEq for PackedClip {
    fn eq(&self, other: &Self) -> bool {
        self.contents == other.contents
    }
}

impl PackedClip {
    /// Packs a clip to the default [`Precision`], which is 1 mm for a skeleton in metres.
    ///
    /// # Errors
    /// A translation or a scale is larger than 1e18.
    pub fn new(clip: &Clip, skeleton: &Skeleton) -> Result<Self, Error> {
        Self::with_precision(clip, skeleton, Precision::default())
    }

    /// Packs a clip. Tracks of bones that the skeleton lacks are left out.
    ///
    /// # Errors
    /// The error or the distance is not finite and above 0, or as [`new`](Self::new).
    pub fn with_precision(
        clip: &Clip,
        skeleton: &Skeleton,
        precision: Precision,
    ) -> Result<Self, Error> {
        let mut packed = packer::pack(clip, skeleton, precision)?;
        layout::fill_blocks(&mut packed.tracks);
        Ok(Self::from_tracks(packed, skeleton))
    }

    /// Reads exactly the bytes that [`to_bytes`](Self::to_bytes) gave, in this release or an earlier one.
    ///
    /// # Errors
    /// They are cut short, damaged or of a later version, or the clip was packed for another skeleton.
    pub fn from_bytes(bytes: &[u8], skeleton: &Skeleton) -> Result<Self, Error> {
        Ok(Self::from_tracks(bytes::read(bytes, skeleton)?, skeleton))
    }

    /// The clip as bytes to store, which are the same on every platform.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Contents { name, seconds, skeleton, times, layout, .. } = &*self.contents;
        let tracks = layout.tracks(skeleton, times.len());
        let packed = PackedTracks {
            name: name.to_string(),
            seconds: *seconds,
            times: times.to_vec(),
            tracks,
        };
        bytes::write(&packed, skeleton)
    }

    fn from_tracks(
        PackedTracks { name, seconds, times, tracks }: PackedTracks,
        skeleton: &Skeleton,
    ) -> Self {
        let contents = Contents {
            name: name.into(),
            seconds,
            skeleton: skeleton.clone(),
            index: KeyIndex::new(&times),
            layout: TrackLayout::new(skeleton, &tracks, times.len()),
            times: times.into(),
        };
        Self { contents: Arc::new(contents), instructions: InstructionSet::best() }
    }

    /// The same clip, sampled with other instructions than the widest that the processor has. A crowd
    /// uses its own.
    #[must_use]
    pub fn with_instruction_set(self, instructions: InstructionSet) -> Self {
        Self { instructions, ..self }
    }

    /// The clip's name, which may be empty.
    pub fn name(&self) -> &str {
        &self.contents.name
    }

    /// How long it lasts, in seconds.
    #[inline]
    pub fn seconds(&self) -> f32 {
        self.contents.seconds
    }

    /// The skeleton that it was packed for.
    #[inline]
    pub fn skeleton(&self) -> &Skeleton {
        &self.contents.skeleton
    }

    /// Checks that it was packed for a skeleton with these parents and this rest pose. Names may differ.
    ///
    /// # Errors
    /// It was not. The message names the clip.
    pub fn check_skeleton(&self, skeleton: &Skeleton) -> Result<(), Error> {
        let own = self.skeleton();
        bytes::check_skeleton(self.name(), own.bone_count(), own.fingerprint(), skeleton)
    }

    /// The bytes of memory that it takes, apart from the skeleton, which it shares.
    pub fn memory_size(&self) -> usize {
        let Contents { name, times, index, layout, .. } = &*self.contents;
        size_of::<Contents>()
            + name.len()
            + size_of_val(&**times)
            + index.heap_size()
            + layout.heap_size()
    }

    /// The tracks, by page of [`PAGE_BONES`] bones.
    #[inline]
    pub(crate) fn pages(&self) -> &[Page] {
        &self.contents.layout.pages
    }

    #[inline]
    pub(crate) fn frames_at(&self, time: f32) -> FramePair<'_> {
        let Contents { times, index, layout, .. } = &*self.contents;
        let span = CurveSpan::new(
            times,
            index.keys_at_or_before(times, time),
            time,
            Interpolation::Linear,
        );
        layout.frames(span.key, span.next, span.fraction)
    }
}
