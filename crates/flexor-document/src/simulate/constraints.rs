//! Bones that follow others, over the frames of a bake.

use std::collections::BTreeMap;
use std::sync::Arc;

use flexor::constraint::Constraints;
use flexor::{Bone, Clip, Curve, Error, Interpolation, Quat, Skeleton, Track};
use flexor_rig::Shot;

use super::BakedFrames;

/// Writes the constrained bones' rotations into every frame.
pub(crate) fn constrain_frames(constraints: &Constraints, frames: &mut BakedFrames) {
    frames.poses.iter_mut().for_each(|pose| constraints.apply(pose));
}

/// A baked clip with new rotation curves for the constrained bones. They have a key wherever any of
/// its curves has one.
pub(crate) fn constrain_clip(
    constraints: &Constraints,
    skeleton: &Skeleton,
    clip: Clip,
) -> Result<Clip, Error> {
    let mut rotations: BTreeMap<Bone, Vec<Quat>> =
        constraints.bones().map(|bone| (bone, Vec::new())).collect();
    if rotations.is_empty() {
        return Ok(clip);
    }
    let times = all_key_times(&clip);
    let mut pose = skeleton.rest_pose();
    for &time in times.iter() {
        clip.sample(time, &mut pose);
        constraints.apply(&mut pose);
        rotations.iter_mut().for_each(|(&bone, keys)| keys.push(pose[bone].rotation));
    }

    let mut tracks: BTreeMap<Bone, Track> =
        clip.tracks().iter().map(|track| (track.bone, track.clone())).collect();
    let turning = clip.tracks().iter().filter_map(|track| track.rotation.as_ref());
    let moving = turning.filter(|curve| curve.times().len() > 1);
    let is_stepped =
        moving.map(|curve| curve.interpolation() == Interpolation::Step).min() == Some(true);
    let interpolation = if is_stepped { Interpolation::Step } else { Interpolation::Linear };
    for (bone, keys) in rotations {
        let track = tracks.entry(bone).or_insert_with(|| Track::new(bone));
        track.rotation = Some(Curve::new(interpolation, times.clone(), keys)?);
    }
    Ok(clip.with_tracks(tracks.into_values().collect()))
}

/// In order, each once, from 0.
fn all_key_times(clip: &Clip) -> Arc<[f32]> {
    let mut lists: Vec<&[f32]> = clip.tracks().iter().flat_map(Track::key_times).collect();
    // Most curves share their times.
    lists.sort_by_key(|times| times.as_ptr());
    lists.dedup_by_key(|times| times.as_ptr());
    let mut times = lists.concat();
    times.push(0.0);
    times.sort_by(f32::total_cmp);
    times.dedup();
    times.into()
}

/// A warning for each keyed component that has a constrained bone.
pub(crate) fn overruled_keys(constraints: &Constraints, shot: &Shot) -> Vec<String> {
    let rig = shot.rig();
    let is_keyed = |name: &str| shot.keyed_components().any(|keyed| keyed == name);
    let keyed = rig.components().iter().filter(|component| is_keyed(component.name()));
    let warnings = keyed.filter_map(|component| {
        let bone = constraints.bones().find(|bone| component.bones().contains(bone))?;
        Some(format!(
            "`{}` is keyed, but its bone {:?} turns only as the file's constraint says",
            component.name(),
            rig.skeleton().name(bone)
        ))
    });
    warnings.collect()
}
