//! Finding the mannequin's parts, and recording its poses.

use std::error::Error;

use flexor::ik::TwoBone;
use flexor::{Bone, Clip, Curve, Interpolation, Pose, Skeleton, Track};

pub(crate) type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub(crate) const FRAME_RATE: f32 = 30.0;

pub(crate) fn bone(skeleton: &Skeleton, name: &str) -> Result<Bone> {
    Ok(skeleton.find(name).ok_or_else(|| format!("there is no bone `{name}`"))?)
}

pub(crate) fn bones(skeleton: &Skeleton, [a, b, c]: [impl AsRef<str>; 3]) -> Result<[Bone; 3]> {
    Ok([bone(skeleton, a.as_ref())?, bone(skeleton, b.as_ref())?, bone(skeleton, c.as_ref())?])
}

pub(crate) fn leg_solver(skeleton: &Skeleton, side: &str) -> Result<TwoBone> {
    let names = ["Thigh", "Shin", "Foot"].map(|stem| format!("{stem}.{side}"));
    Ok(TwoBone::new(skeleton, bones(skeleton, names)?)?)
}

/// A clip with one key for each pose.
pub(crate) fn record(name: &str, poses: &[Pose]) -> Result<Clip> {
    let times: Vec<f32> = (0..poses.len()).map(|frame| frame as f32 / FRAME_RATE).collect();
    let track = |bone: Bone| -> Result<Track> {
        let (translations, rotations) =
            poses.iter().map(|pose| (pose[bone].translation, pose[bone].rotation)).unzip();
        let mut track = Track::new(bone);
        track.translation = Some(Curve::new(Interpolation::Linear, &times[..], translations)?);
        track.rotation = Some(Curve::new(Interpolation::Linear, &times[..], rotations)?);
        Ok(track)
    };
    let tracks = (0..poses[0].len()).map(Bone::new).map(track).collect::<Result<_>>()?;
    Ok(Clip::new(name, tracks).with_frame_rate(FRAME_RATE))
}
