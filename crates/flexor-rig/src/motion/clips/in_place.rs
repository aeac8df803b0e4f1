//! A clip as a game plays it: poses that stay in place, and the root motion that carries them.
//!
//! Constants give lengths in limb lengths.

use std::collections::BTreeMap;

use flexor::pack::{Contact, RootMotion};
use flexor::sort::CompactSort;
use flexor::{Bone, Clip, Curve, Interpolation, Track, Transform, Vec3};

use super::footing::Footing;
use super::game_path::{GamePath, body_size, frame_rate, frame_times};
use crate::Rig;
use crate::motion::curves::{CurveEdit, Key, scene_at};
use crate::motion::error::MotionError;
use crate::motion::lead_in::{closing_gap, lead_in};
use crate::motion::repeat::{Plays, repeat_figures};
use crate::motion::travel::{main_bone, travelling_bones};
use crate::rotation::{angle_of, twist_about};
use crate::scene::{ScenePose, SceneTransform};

/// A loop ends with every bone this near to where it started, once the travel is taken out,
const SEAM: f64 = 0.02;
/// or within this many frames' movement, if it has at least `FEWEST_FRAMES`. A walk on the spot is
/// meant to loop, so its seam may be wider.
const SEAM_FRAMES: f64 = 1.5;
const GAIT_SEAM_FRAMES: f64 = 4.0;
const FEWEST_FRAMES: f32 = 8.0;
/// A bone's rotation counts as the move of a point this far from it.
const LEVER: f64 = 0.2;
/// A loop's named curves end this near to where they start.
const CURVE_SEAM: f32 = 0.05;
/// Keys that come less often than this, a second, are not one to a frame.
const SLOWEST_RATE: f32 = 20.0;
/// Keys that are nearer than this many seconds are at the same time.
const SAME_TIME: f32 = 1e-4;
/// A spline is sampled this many times a frame.
const SPLINE_SAMPLES: f32 = 4.0;

/// Internal: it may change in any release.
///
/// What [`in_place`] gives.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct InPlace {
    /// The poses, without the root motion.
    pub clip: Clip,
    /// The time in the given clip at which this one starts. A loop leaves out its lead-in.
    pub start: f32,
    /// Whether it ends as it starts.
    pub is_looping: bool,
    /// What was taken out. A clip that walks on the spot gets the travel that its feet imply.
    pub root_motion: RootMotion,
    /// When the feet are down.
    pub contacts: Vec<Contact>,
    /// Those of the contacts with which a foot lands, and does not just slide to a stop.
    pub landings: Vec<Contact>,
}

/// Internal: it may change in any release.
///
/// Separates a clip's travel from its poses, and finds its ground contacts.
///
/// # Errors
/// The clip is too long, or its numbers overflow.
#[doc(hidden)]
pub fn in_place(rig: &Rig, clip: &Clip) -> Result<InPlace, MotionError> {
    let from = lead_in(rig, clip);
    let as_keyed = clip.clone().with_frame_rate(keyed_rate(clip));
    let gap = closing_gap(rig, &as_keyed, from);
    let closes_within = |frames: f64, step_of: fn(f64, f64) -> f64| {
        closes(rig, &as_keyed, from, frames + f64::from(gap > 0.0), step_of)
    };
    // The step that a walk lacks lies between its last and its first, and may be like either.
    let gait_step = if gap > 0.0 { f64::midpoint } else { f64::min };
    let is_looping = closes_within(SEAM_FRAMES, f64::min)
        || (closes_within(GAIT_SEAM_FRAMES, gait_step)
            && Footing::of(rig, clip, false).treadmill != Vec3::ZERO);
    let start = if is_looping { from } else { 0.0 };
    let clip = if start > 0.0 {
        // The second play's first key is the one that closes the first play.
        let plays = Plays { count: 2, first_from: from, later_from: from, gap };
        let seconds = clip.seconds() - from + gap;
        Cut(seconds).clip(&repeat_figures(&[rig], clip, plays)?, seconds)?
    } else {
        clip.clone()
    };

    let Footing { contacts, landings, treadmill } = Footing::of(rig, &clip, is_looping);
    let path = main_bone(rig).and_then(|hips| GamePath::of(rig, hips, &clip, is_looping));
    let (clip, root_motion) = match path {
        Some(path) => {
            let taken = path.root_motion(Vec3::ZERO)?;
            (without(rig, &clip, &taken, path.is_stepped)?, path.root_motion(treadmill)?)
        }
        None if treadmill == Vec3::ZERO => (clip, RootMotion::default()),
        None => {
            let steady = RootMotion::steady(treadmill, clip.seconds())?;
            (clip, steady)
        }
    };
    Ok(InPlace { clip, start, is_looping, root_motion, contacts, landings })
}

/// The rate of a clip's keys. Its frame rate may be a multiple of that, where they are off its frames.
fn keyed_rate(clip: &Clip) -> f32 {
    let densest = clip.tracks().iter().flat_map(Track::key_times).max_by_key(|times| times.len());
    let spacing = densest.unwrap_or_default().windows(2).map(|pair| pair[1] - pair[0]);
    let rate = spacing.reduce(f32::min).map_or(0.0, f32::recip);
    if (SLOWEST_RATE..frame_rate(clip)).contains(&rate) { rate } else { frame_rate(clip) }
}

/// Whether the clip ends in the pose that it has at `from`, or within so many frames' movement of it.
/// `step_of` gives one frame's movement from those of the first frame and the last.
fn closes(rig: &Rig, clip: &Clip, from: f32, frames: f64, step_of: fn(f64, f64) -> f64) -> bool {
    let end = clip.seconds();
    let frame = 1.0 / frame_rate(clip);
    let first_step = pose_distance(rig, clip, from, from + frame);
    let step = step_of(first_step, pose_distance(rig, clip, end - frame, end));
    let frames_short = if end - from < FEWEST_FRAMES * frame { 0.0 } else { frames };
    let curve_closes =
        |curve: &Curve<f32>| (curve.sample(end) - curve.sample(from)).abs() < CURVE_SEAM;
    pose_distance(rig, clip, from, end) <= SEAM.max(frames_short * step)
        && clip.named_curves().values().all(curve_closes)
}

/// The furthest that a bone of the body moves between two times, apart from the hips' travel and heading.
fn pose_distance(rig: &Rig, clip: &Clip, from: f32, to: f32) -> f64 {
    let [mut first, mut second] = [from, to].map(|time| scene_at(rig, clip, time));
    let carry = main_bone(rig).map_or(SceneTransform::IDENTITY, |hips| {
        let up = rig.up().as_dvec3();
        let turn = second.get(hips).rotation * first.get(hips).rotation.inverse();
        let degrees = twist_about(turn, up);
        GamePath::placement(first.get(hips).position(), second.get(hips).position(), up, degrees)
    });
    let size = body_size(rig);
    let distance = |&bone: &Bone| {
        let expected = carry * first.get(bone);
        let found = second.get(bone);
        expected.position().distance(found.position()) / size
            + LEVER * angle_of(expected.rotation.inverse() * found.rotation)
    };
    let parts = rig.components().iter().filter(|part| part.role() != crate::Role::Root);
    parts.flat_map(|part| part.bones()).map(distance).fold(0.0, f64::max)
}

/// Ends each curve at this time, at which those that move have a key.
struct Cut(f32);

impl CurveEdit for Cut {
    fn curve<T: Key>(&self, curve: &Curve<T>) -> Result<Curve<T>, flexor::Error> {
        let kept = curve.times().partition_point(|&time| time <= self.0 + SAME_TIME).max(1);
        let values_per_key = curve.values().len() / curve.times().len();
        let times: Vec<f32> = curve.times()[..kept].iter().map(|time| time.min(self.0)).collect();
        Curve::new(curve.interpolation(), times, curve.values()[..kept * values_per_key].to_vec())
    }
}

/// The clip with this root motion undone, on the topmost bones that have it.
fn without(
    rig: &Rig,
    clip: &Clip,
    root_motion: &RootMotion,
    is_stepped: bool,
) -> Result<Clip, flexor::Error> {
    let skeleton = rig.skeleton();
    let mut tracks: BTreeMap<Bone, Track> = BTreeMap::new();
    for track in clip.tracks() {
        let merged = tracks.entry(track.bone).or_insert_with(|| track.clone());
        merged.translation = track.translation.clone().or(merged.translation.take());
        merged.rotation = track.rotation.clone().or(merged.rotation.take());
        merged.scale = track.scale.clone().or(merged.scale.take());
    }
    let interpolation = if is_stepped { Interpolation::Step } else { Interpolation::Linear };
    for bone in carriers(rig, clip) {
        let track = tracks.entry(bone).or_insert_with(|| Track::new(bone));
        let times = sample_times(clip, track);
        // Only this bone and those above it matter.
        let is_needed = |track: &&Track| track.bone == bone || skeleton.is_below(bone, track.bone);
        let needed = Clip::new("", clip.tracks().iter().filter(is_needed).cloned().collect());
        let local_at = |&time: &f32| {
            let mut scene = scene_at(rig, &needed, time);
            let undo = SceneTransform::from_local(&root_motion.at(time)).inverse();
            let placed = undo * scene.get(bone);
            scene.place(bone, placed.position(), placed.rotation, 0.0);
            scene.pose()[bone]
        };
        let locals: Vec<Transform> = times.iter().map(local_at).collect();
        let translations = locals.iter().map(|local| local.translation).collect();
        track.translation = Some(Curve::new(interpolation, &times[..], translations)?);
        // A clip that does not turn keeps its own rotation keys.
        let turns = |&time: &f32| root_motion.at(time).rotation != flexor::Quat::IDENTITY;
        if times.iter().any(turns) {
            let rotations = locals.iter().map(|local| local.rotation).collect();
            track.rotation = Some(Curve::new(interpolation, times, rotations)?);
        }
    }
    Ok(clip.clone().with_tracks(tracks.into_values().collect()))
}

/// The topmost bones that take the figure through the clip, or else that take it to where it starts.
fn carriers(rig: &Rig, clip: &Clip) -> Vec<Bone> {
    let mut start = scene_at(rig, clip, 0.0);
    let end = scene_at(rig, clip, clip.seconds());
    let rest = ScenePose::new(rig.skeleton(), rig.skeleton().rest_pose());
    for mut other in [end, rest] {
        let found = travelling_bones(&[rig], &mut start, &mut other, 0.0);
        if !found.is_empty() {
            return found.iter().map(|travelling| travelling.bone).collect();
        }
    }
    rig.skeleton().bones().filter(|&bone| rig.skeleton().parent(bone).is_none()).collect()
}

/// The clip's frames, and the keys of one track.
fn sample_times(clip: &Clip, track: &Track) -> Vec<f32> {
    let mut times = frame_times(clip);
    let translation = track.translation.as_ref().map(|one| (one.times(), one.interpolation()));
    let rotation = track.rotation.as_ref().map(|one| (one.times(), one.interpolation()));
    let mut keys = Vec::new();
    for (own, interpolation) in translation.into_iter().chain(rotation) {
        keys.extend(own.iter().filter(|&&time| time > 0.0));
        if interpolation == Interpolation::Cubic {
            times = frame_times(&clip.clone().with_frame_rate(SPLINE_SAMPLES * frame_rate(clip)));
        }
    }
    times.append(&mut keys);
    times.order_by(f32::total_cmp);
    // Of two that are all but the same the later stays, since a stepped key acts from its own time on.
    times.reverse();
    times.dedup_by(|earlier, later| *later - *earlier < SAME_TIME);
    times.reverse();
    times
}
