//! Putting one character's clip on another.

mod figure;
mod planting;
mod tail;
mod turns;
mod twin;

use std::sync::Arc;

use flexor::{Clip, Curve, Interpolation, Keyable, Pose, Skeleton, Track};

use self::figure::{Build, Figure};
use self::turns::Turns;
use self::twin::Twin;
use super::MotionError;
use crate::{BakeOptions, Character, Rig, Shot};

/// A clip for another character than it was made on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted {
    /// The motion, with linear keys at the source's frames.
    pub clip: Clip,
    /// The length of the character's legs over that of the source's. Travel is scaled by it.
    pub scale: f32,
    /// The source's components, and bones that the clip moves, whose motion has nowhere to go.
    pub unused: Vec<String>,
    /// The character's components for which the clip has nothing. They keep their rest pose.
    pub unmoved: Vec<String>,
}

/// Fits a clip of the `source` character to the `target`, biped to biped or quadruped to quadruped.
/// Components of the same name correspond. Each character comes with the rig that was built on it.
///
/// # Errors
/// Either rig lacks hips or legs, or they have different numbers of legs.
pub fn fit_clip(
    clip: &Clip,
    source: (&Character, &Rig),
    target: (&Character, &Rig),
) -> Result<Fitted, MotionError> {
    let build = Build::shared(source.1, target.1)?;
    let mut played = Shot::new(source.1.clone());
    played.set_base(Some(clip.clone()));
    let fps = played.fps();
    let frames: Vec<f32> =
        (0..played.frames_to_bake(&BakeOptions::default())?).map(|frame| frame as f32).collect();
    let poses = played.poses(&frames);
    let time = |frame: &f32| ((f64::from(*frame) / f64::from(fps)) as f32).min(clip.seconds());
    let times: Arc<[f32]> = frames.iter().map(time).collect();

    let (poses, scale, used) = if let Some(twin) = Twin::of(source.1, target.1, build) {
        (poses.into_iter().map(|pose| twin.pose(pose)).collect(), twin.scale, twin.used())
    } else {
        let from = Figure::performing(source, build, &poses);
        let to = Figure::standing(target, build);
        let turns = Turns::new(&from, &to);
        let mut poses = planting::poses(&from, &to, &turns, poses, fps)?;
        let floor = to.legs.iter().map(|(_, floor)| *floor).fold(f64::INFINITY, f64::min);
        tail::raise(target.1, floor, &mut poses);
        (poses, turns.scale, turns.used())
    };
    let lacking = |rig: &Rig, other: &Rig| -> Vec<String> {
        let names = rig.components().iter().map(|component| component.name());
        names
            .filter(|name| *name != "root" && other.component(name).is_none())
            .map(str::to_owned)
            .collect()
    };
    let mut unused = lacking(source.1, target.1);
    unused.extend(unused_bones(clip, source.1, &used));
    let fitted = Clip::new(clip.name(), tracks(target.1.skeleton(), &poses, &times)?);
    Ok(Fitted {
        clip: fitted.lasting(clip.seconds()).with_frame_rate(fps),
        scale: scale as f32,
        unused,
        unmoved: lacking(target.1, source.1),
    })
}

/// The bones that turn in the clip, are in no component, and carry nothing that was used.
fn unused_bones(clip: &Clip, rig: &Rig, used: &[flexor::Bone]) -> Vec<String> {
    let skeleton = rig.skeleton();
    let mut counts = vec![false; skeleton.bone_count()];
    for &bone in used.iter().chain(rig.components().iter().flat_map(|component| component.bones()))
    {
        skeleton.ancestors(bone).chain([bone]).for_each(|above| counts[above.index()] = true);
    }
    let turns = |curve: &Curve<flexor::Quat>| {
        let first = curve.sample(0.0);
        curve.times().iter().any(|&time| curve.sample(time).angle_between(first) > 0.02)
    };
    let is_lost = |track: &&Track| {
        counts.get(track.bone.index()) == Some(&false) && track.rotation.as_ref().is_some_and(turns)
    };
    clip.tracks()
        .iter()
        .filter(is_lost)
        .map(|track| format!("bone:{}", skeleton.name(track.bone)))
        .collect()
}

/// A curve for each property that ever leaves rest.
fn tracks(
    skeleton: &Skeleton,
    poses: &[Pose],
    times: &Arc<[f32]>,
) -> Result<Vec<Track>, flexor::Error> {
    fn curve<T: Keyable + PartialEq>(
        times: &Arc<[f32]>,
        values: Vec<T>,
        rest: T,
    ) -> Result<Option<Curve<T>>, flexor::Error> {
        let moves = values.iter().any(|value| *value != rest);
        moves.then(|| Curve::new(Interpolation::Linear, times.clone(), values)).transpose()
    }
    let mut tracks = Vec::new();
    for (bone, rest) in skeleton.bones().zip(skeleton.rest()) {
        let locals = || poses.iter().map(|pose| pose[bone]);
        let mut track = Track::new(bone);
        track.translation =
            curve(times, locals().map(|local| local.translation).collect(), rest.translation)?;
        track.rotation =
            curve(times, locals().map(|local| local.rotation).collect(), rest.rotation)?;
        track.scale = curve(times, locals().map(|local| local.scale).collect(), rest.scale)?;
        if track.key_times().next().is_some() {
            tracks.push(track);
        }
    }
    Ok(tracks)
}
