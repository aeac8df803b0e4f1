//! New tracks from poses that are worked out from a clip's, with that clip's jumps kept.

use std::sync::Arc;

use flexor::sort::CompactSort;
use flexor::{Bone, Clip, Curve, Error, Interpolation, Pose, Track, Transform};

use crate::motion::curves::{Frames, Key, ON_FRAME, constant, scene_at};
use crate::motion::error::MotionError;
use crate::scene::ScenePose;
use crate::shot::jumps::{NEAR, times_of_jumps};
use crate::{Rig, Shot};

/// Values that differ by no more than this, or this share of their size, are equal but for rounding.
const ROUNDING: f32 = 2e-6;
/// Keys that are off the frames are kept unless there are more than this many for each frame.
const MOST_KEYS_PER_FRAME: usize = 8;

/// The clip with new tracks for `bones`. `change` is given each time and the clip's pose at it.
pub(super) fn resampled(
    rig: &Rig,
    clip: &Clip,
    bones: &[Bone],
    change: &mut dyn FnMut(f32, &mut ScenePose) -> Pose,
) -> Result<Clip, MotionError> {
    let instants = Instants::of(clip)?;
    let mut locals = vec![Vec::with_capacity(instants.times.len()); bones.len()];
    for &time in instants.times.iter() {
        let pose = change(time, &mut scene_at(rig, clip, time));
        for (locals, &bone) in locals.iter_mut().zip(bones) {
            locals.push(pose[bone]);
        }
    }

    let (old, mut tracks): (Vec<Track>, Vec<Track>) =
        clip.tracks().iter().cloned().partition(|track| bones.contains(&track.bone));
    for (&bone, locals) in bones.iter().zip(locals) {
        let rest = rig.skeleton().rest()[bone.index()];
        // What the clip keyed stays keyed, so that it still overrides the clip that played before it.
        let had = |has: fn(&Track) -> bool| old.iter().any(|old| old.bone == bone && has(old));
        let mut track = Track::new(bone);
        let is_keyed = had(|old| old.translation.is_some());
        track.translation = instants.curve(&locals, &rest, |local| local.translation, is_keyed)?;
        let is_keyed = had(|old| old.rotation.is_some());
        track.rotation = instants.curve(&locals, &rest, |local| local.rotation, is_keyed)?;
        let is_keyed = had(|old| old.scale.is_some());
        track.scale = instants.curve(&locals, &rest, |local| local.scale, is_keyed)?;
        if track.key_times().next().is_some() {
            tracks.push(track);
        }
    }
    Ok(clip.clone().with_tracks(tracks))
}

/// Refuses a clip that has too many frames to go through.
pub(super) fn checked_frames(clip: &Clip) -> Result<Frames, MotionError> {
    let frames = Frames::of(clip);
    if frames.last > Shot::MAX_FRAME as usize {
        let name = clip.name();
        let most = Shot::MAX_FRAME;
        return Err(MotionError::TooLong(format!("clip {name:?} has more than {most} frames")));
    }
    Ok(frames)
}

/// When a clip is sampled: on its frames, at its keys, and just before each of its jumps.
struct Instants {
    times: Arc<[f32]>,
    /// For each, whether a jump comes right after it.
    leads_jump: Vec<bool>,
}

impl Instants {
    fn of(clip: &Clip) -> Result<Self, MotionError> {
        let frames = checked_frames(clip)?;
        let on_frames = (0..frames.last).map(|frame| frames.time(frame)).chain([clip.seconds()]);
        let mut times: Vec<f32> = on_frames.collect();
        let is_between = |time: &f32| {
            let frame = f64::from(*time) * frames.fps;
            frame > 0.0 && (frame - frame.round()).abs() > 2.0 * NEAR
        };
        let keys = clip.tracks().iter().flat_map(Track::key_times).flatten().copied();
        let mut keys: Vec<f32> = keys.filter(is_between).collect();
        keys.order_by(f32::total_cmp);
        keys.dedup();
        if keys.len() <= MOST_KEYS_PER_FRAME * times.len() {
            times.extend(keys);
        }

        let mut instants: Vec<(f32, bool)> = times.into_iter().map(|time| (time, false)).collect();
        for jump in times_of_jumps(clip).filter(|&jump| jump > 0.0) {
            let before = (jump - (NEAR / frames.fps) as f32).min(jump.next_down());
            instants.extend([(before.max(0.0), true), (jump, false)]);
        }
        instants.order_by(|one, other| one.0.total_cmp(&other.0));
        // Of two that are as good as one, the later counts, since a stepped key has changed by then.
        instants.reverse();
        instants.dedup_by(|earlier, later| {
            earlier.1 == later.1 && f64::from(later.0 - earlier.0) * frames.fps <= ON_FRAME
        });
        let (times, leads_jump): (Vec<f32>, _) = instants.into_iter().rev().unzip();
        Ok(Self { times: times.into(), leads_jump })
    }

    /// One property of a bone that has these `locals`. It is stepped if it only holds and jumps, and
    /// has no curve if it stays at rest and need not be keyed.
    fn curve<T: Key>(
        &self,
        locals: &[Transform],
        rest: &Transform,
        property: fn(&Transform) -> T,
        is_keyed: bool,
    ) -> Result<Option<Curve<T>>, Error> {
        let values: Vec<T> = locals.iter().map(property).collect();
        let size = values[0].change_to(values[0] * 2.0).length().max(1.0);
        let is_same = |one: T, other: T| one.change_to(other).length() <= ROUNDING * size;
        if values.iter().all(|&value| is_same(values[0], value)) {
            let is_needed = is_keyed || !is_same(values[0], property(rest));
            return is_needed.then(|| constant(values[0])).transpose();
        }
        let mut spans = values.windows(2).zip(&self.leads_jump);
        if !spans.all(|(span, &jumps)| jumps || is_same(span[0], span[1])) {
            return Curve::new(Interpolation::Linear, self.times.clone(), values).map(Some);
        }
        let is_kept = |&key: &usize| key == 0 || self.leads_jump[key - 1];
        let keys = (0..values.len()).filter(is_kept).map(|key| (self.times[key], values[key]));
        let (times, values): (Vec<f32>, Vec<T>) = keys.unzip();
        Curve::new(Interpolation::Step, times, values).map(Some)
    }
}
