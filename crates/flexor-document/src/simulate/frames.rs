//! A baked clip as one pose for each frame, for simulations to rewrite.

use std::sync::Arc;

use flexor::{Clip, Curve, Error, Interpolation, Keyable, Pose, PoseRecorder, Skeleton, Track};

/// The local pose at each frame of a bake. There is at least one.
pub(crate) struct BakedFrames {
    pub(super) poses: Vec<Pose>,
    /// Each frame's time in seconds, from 0.
    pub(super) times: Arc<[f32]>,
    skeleton: Skeleton,
    /// The clip that they were sampled from, with only the first key of each curve.
    outline: Clip,
}

impl BakedFrames {
    /// The first `count` frames of a clip, at `fps`.
    pub(crate) fn sample(skeleton: &Skeleton, clip: &Clip, count: usize, fps: f32) -> Self {
        let time_of = |frame: usize| (frame as f64 / f64::from(fps)) as f32;
        let times: Arc<[f32]> = (0..count.max(1)).map(time_of).collect();
        let pose_at = |&time: &f32| {
            let mut pose = skeleton.rest_pose();
            clip.sample(time, &mut pose);
            pose
        };
        Self {
            poses: times.iter().map(pose_at).collect(),
            times,
            skeleton: skeleton.clone(),
            outline: outline_of(clip),
        }
    }

    /// The time of the last frame.
    pub(super) fn seconds(&self) -> f32 {
        self.times[self.times.len() - 1]
    }

    /// The pose at any time, blended between frames and held at both ends.
    pub(super) fn pose_at(&self, time: f32) -> Pose {
        let next = self.times.partition_point(|&frame_time| frame_time <= time);
        let mut pose = self.poses[next.saturating_sub(1)].clone();
        if (1..self.times.len()).contains(&next) {
            let before = self.times[next - 1];
            let after = self.times[next];
            flexor::blend(&mut pose, &self.poses[next], (time - before) / (after - before));
        }
        pose
    }

    /// Each frame's time, with its pose to be rewritten.
    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (f32, &mut Pose)> {
        self.times.iter().copied().zip(&mut self.poses)
    }

    /// The frames as a clip that replaces the one that they were sampled from. It has a
    /// curve wherever that has one, and for any other translation or rotation that leaves rest.
    pub(crate) fn into_clip(self) -> Result<Clip, Error> {
        let skeleton = &self.skeleton;
        let sampled = &self.outline;
        let mut has_scale_curve = vec![false; skeleton.bone_count()];
        for track in sampled.tracks() {
            has_scale_curve[track.bone.index()] = track.scale.is_some();
        }
        let mut recorder = PoseRecorder::new(skeleton).with_curves_of(sampled.tracks());
        for mut pose in self.poses {
            // No simulation scales a bone, so rounding in a blend must not earn one a curve.
            for bone in skeleton.bones().filter(|bone| !has_scale_curve[bone.index()]) {
                pose[bone].scale = skeleton.rest()[bone.index()].scale;
            }
            recorder.record(&pose);
        }
        let clip = Clip::new(sampled.name(), recorder.into_tracks(&self.times)?);
        Ok(timed_as(clip, sampled))
    }
}

fn outline_of(clip: &Clip) -> Clip {
    fn first_key<T: Keyable>(curve: Option<&Curve<T>>) -> Option<Curve<T>> {
        Curve::new(Interpolation::Linear, [0.0], vec![curve?.sample(0.0)]).ok()
    }
    let outline = |whole: &Track| {
        let mut track = Track::new(whole.bone);
        track.translation = first_key(whole.translation.as_ref());
        track.rotation = first_key(whole.rotation.as_ref());
        track.scale = first_key(whole.scale.as_ref());
        track
    };
    timed_as(Clip::new(clip.name(), clip.tracks().iter().map(outline).collect()), clip)
}

/// A clip with the length and the frame rate of another.
fn timed_as(clip: Clip, other: &Clip) -> Clip {
    clip.lasting(other.seconds()).with_frame_rate(other.frame_rate().unwrap_or(f32::NAN))
}
