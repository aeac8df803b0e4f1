//! Turns a run of poses into a clip's tracks.

use std::sync::Arc;

use glam::{Quat, Vec3};

use super::curve::{Curve, Interpolation, Keyable};
use super::{Clip, Track};
use crate::{Bone, Error, Skeleton, Transform};

/// Records poses, one for each frame, and makes a [`Clip`] of them.
///
/// A translation, rotation or scale gets a linear curve with a key on every frame if it ever differs
/// from the rest pose, or if a `with_` method asks for it. The others get no curve and take no
/// memory.
///
/// ```
/// use flexor::{Bone, PoseRecorder, Skeleton, Transform, Vec3};
///
/// let skeleton = Skeleton::new(&[None, Some(0)], &[Transform::IDENTITY; 2])?;
/// let mut recorder = PoseRecorder::new(&skeleton);
/// let mut pose = skeleton.rest_pose();
/// for frame in 0..=30 {
///     pose[Bone::new(0)].translation = Vec3::Y * frame as f32;
///     recorder.record(&pose);
/// }
/// let clip = recorder.into_clip("rise", 30.0)?;
/// assert_eq!(clip.seconds(), 1.0);
/// assert_eq!(clip.tracks().len(), 1);
/// # Ok::<(), flexor::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PoseRecorder<'a> {
    skeleton: &'a Skeleton,
    bones: Vec<RecordedBone>,
    frame_count: usize,
}

#[derive(Clone, Debug, Default)]
struct RecordedBone {
    translation: RecordedKeys<Vec3>,
    rotation: RecordedKeys<Quat>,
    scale: RecordedKeys<Vec3>,
}

/// A value for each frame so far, or `None` while the property has been at rest on all of them.
#[derive(Clone, Debug, Default)]
struct RecordedKeys<T>(Option<Vec<T>>);

impl<'a> PoseRecorder<'a> {
    /// A recorder with no frames.
    pub fn new(skeleton: &'a Skeleton) -> Self {
        let bones = vec![RecordedBone::default(); skeleton.bone_count()];
        Self { skeleton, bones, frame_count: 0 }
    }

    /// Gives a bone's translation a curve even if it stays at rest. As in the other `with_` methods,
    /// a bone that the skeleton lacks is ignored.
    #[must_use]
    pub fn with_translation_curve(mut self, bone: Bone) -> Self {
        if let Some(recorded) = self.bones.get_mut(bone.index()) {
            recorded
                .translation
                .start(self.skeleton.rest()[bone.index()].translation, self.frame_count);
        }
        self
    }

    /// Gives a bone's rotation a curve even if it stays at rest.
    #[must_use]
    pub fn with_rotation_curve(mut self, bone: Bone) -> Self {
        if let Some(recorded) = self.bones.get_mut(bone.index()) {
            recorded.rotation.start(self.skeleton.rest()[bone.index()].rotation, self.frame_count);
        }
        self
    }

    /// Gives a bone's scale a curve even if it stays at rest.
    #[must_use]
    pub fn with_scale_curve(mut self, bone: Bone) -> Self {
        if let Some(recorded) = self.bones.get_mut(bone.index()) {
            recorded.scale.start(self.skeleton.rest()[bone.index()].scale, self.frame_count);
        }
        self
    }

    /// Gives a curve to every property that has one in `tracks`, so that the recording overrides
    /// all that their clip does.
    #[must_use]
    pub fn with_curves_of(mut self, tracks: &[Track]) -> Self {
        for track in tracks {
            if track.translation.is_some() {
                self = self.with_translation_curve(track.bone);
            }
            if track.rotation.is_some() {
                self = self.with_rotation_curve(track.bone);
            }
            if track.scale.is_some() {
                self = self.with_scale_curve(track.bone);
            }
        }
        self
    }

    /// How many frames have been recorded.
    pub fn frame_count(&self) -> usize {
        self.frame_count
    }

    /// Adds one frame. Bones that the pose lacks are at rest.
    pub fn record(&mut self, pose: &[Transform]) {
        self.record_all(&[pose]);
    }

    /// Adds a frame for each pose. A dozen or so at a time is quicker than one at a time.
    pub fn record_all(&mut self, poses: &[&[Transform]]) {
        let earlier = self.frame_count;
        for (index, (bone, rest)) in self.bones.iter_mut().zip(self.skeleton.rest()).enumerate() {
            let locals = || poses.iter().map(|pose| pose.get(index).unwrap_or(rest));
            let mut is_translated = false;
            let mut is_rotated = false;
            let mut is_scaled = false;
            for local in locals() {
                is_translated |= differ(local.translation, rest.translation);
                is_rotated |= local.rotation != rest.rotation;
                is_scaled |= differ(local.scale, rest.scale);
            }
            if let Some(keys) = bone.translation.keys(is_translated, rest.translation, earlier) {
                keys.extend(locals().map(|local| local.translation));
            }
            if let Some(keys) = bone.rotation.keys(is_rotated, rest.rotation, earlier) {
                keys.extend(locals().map(|local| local.rotation));
            }
            if let Some(keys) = bone.scale.keys(is_scaled, rest.scale, earlier) {
                keys.extend(locals().map(|local| local.scale));
            }
        }
        self.frame_count += poses.len();
    }

    /// Adds the frames of another recorder of the same skeleton after these, so that threads can
    /// each record a part of a clip.
    pub fn append(&mut self, mut next: Self) {
        let earlier = self.frame_count;
        let total = earlier + next.frame_count;
        next.bones.resize_with(self.bones.len(), RecordedBone::default);
        for ((bone, later), rest) in self.bones.iter_mut().zip(next.bones).zip(self.skeleton.rest())
        {
            bone.translation.append(later.translation, rest.translation, earlier, total);
            bone.rotation.append(later.rotation, rest.rotation, earlier, total);
            bone.scale.append(later.scale, rest.scale, earlier, total);
        }
        self.frame_count = total;
    }

    /// The recording as a clip whose first frame is at time zero.
    ///
    /// # Errors
    /// A curve would have no keys, a recorded number is not finite, or the frame rate is not above 0.
    pub fn into_clip(self, name: &str, frame_rate: f32) -> Result<Clip, Error> {
        if !(frame_rate > 0.0 && frame_rate.is_finite()) {
            return Err(Error::invalid("the frame rate", "must be finite and above 0"));
        }
        let time = |frame: usize| (frame as f64 / f64::from(frame_rate)) as f32;
        let times: Arc<[f32]> = (0..self.frame_count).map(time).collect();
        let seconds = times.last().copied().unwrap_or(0.0);
        let skeleton = self.skeleton;
        let tracks = self.into_tracks(&times)?;
        Ok(Clip::new(name, tracks).lasting(seconds).with_frame_rate(frame_rate).made_for(skeleton))
    }

    /// The recording as tracks in bone order, given each frame's time in seconds.
    ///
    /// # Errors
    /// As [`Curve::new`].
    pub fn into_tracks(self, times: &Arc<[f32]>) -> Result<Vec<Track>, Error> {
        let mut tracks = Vec::new();
        for (index, mut bone) in self.bones.into_iter().enumerate() {
            if let Some(rotations) = &mut bone.rotation.0 {
                align_signs(rotations);
            }
            let mut track = Track::new(Bone::new(index));
            track.translation = bone.translation.into_curve(times)?;
            track.rotation = bone.rotation.into_curve(times)?;
            track.scale = bone.scale.into_curve(times)?;
            if track.key_times().next().is_some() {
                tracks.push(track);
            }
        }
        Ok(tracks)
    }
}

/// As `!=`, but with no branch.
#[inline]
fn differ(one: Vec3, other: Vec3) -> bool {
    one.to_vec3a().cmpne(other.to_vec3a()).any()
}

/// Gives each quaternion the sign that is nearest to the one before it. Both signs are the same
/// rotation, but some players interpolate the numbers as they are and would go the long way round.
fn align_signs(rotations: &mut [Quat]) {
    for key in 1..rotations.len() {
        if rotations[key].dot(rotations[key - 1]) < 0.0 {
            rotations[key] = -rotations[key];
        }
    }
}

impl<T: Keyable> RecordedKeys<T> {
    /// Starts keeping keys, if it has not already. The `earlier` frames were all at rest.
    fn start(&mut self, rest: T, earlier: usize) {
        self.0.get_or_insert_with(|| vec![rest; earlier]);
    }

    /// The keys so far, if it keeps any or now `leaves_rest` and so needs them.
    fn keys(&mut self, leaves_rest: bool, rest: T, earlier: usize) -> Option<&mut Vec<T>> {
        if leaves_rest {
            self.start(rest, earlier);
        }
        self.0.as_mut()
    }

    /// Grows from `earlier` frames to `total`.
    fn append(&mut self, later: Self, rest: T, earlier: usize, total: usize) {
        if let Some(keys) = self.keys(later.0.is_some(), rest, earlier) {
            keys.extend(later.0.unwrap_or_default());
            keys.resize(total, rest);
        }
    }

    fn into_curve(self, times: &Arc<[f32]>) -> Result<Option<Curve<T>>, Error> {
        self.0.map(|keys| Curve::new(Interpolation::Linear, times.clone(), keys)).transpose()
    }
}
