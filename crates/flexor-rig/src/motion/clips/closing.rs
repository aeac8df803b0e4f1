//! Closes the seam of a clip that nearly loops.
//!
//! Each curve is closed by itself. The gap between its ends is shared evenly among its frames, which
//! changes its speed alike at both. What then differs in speed is eased out near the seam.

use flexor::sort::CompactSort;
use flexor::{Clip, Curve, Error, Interpolation, Quat, Track, Vec3};

use crate::Rig;
use crate::motion::curves::{CurveEdit, Frames, Key, ON_FRAME, constant, is_constant, scene_at};
use crate::motion::travel::{TravellingBone, bones_going_with, travel_of_cycle};
use crate::scene::SceneTransform;

/// A difference in speed is eased out over this many seconds on each side of the seam.
const EASE_SECONDS: f64 = 0.15;
/// A curve reaches its first value smoothly if, on each added frame, its step need change by no more than
/// this share of the most that it ever does.
const SMOOTH: f32 = 0.75;

/// The clip with its last pose equal to its first, moved on by each figure's travel. If any
/// frames are `added`, they lead to that pose, and a curve that gets there smoothly keeps its other keys.
pub(super) fn closed(figures: &[&Rig], clip: &Clip, added: usize) -> Result<Clip, Error> {
    let rig = figures[0];
    let own = Frames::of(clip);
    let mut start = scene_at(rig, clip, 0.0);
    let mut end = scene_at(rig, clip, clip.seconds());
    let beyond = added as f64 / own.last as f64;
    let travelling = bones_going_with(figures, travel_of_cycle, &mut start, &mut end, beyond);

    let frames = Frames { last: own.last + added, ..own };
    let closing = Closing { frames, added };
    let in_place = closing.clip(clip, frames.time(frames.last))?;
    let stays = |track: &&Track| travelling.iter().all(|one| one.bone != track.bone);
    let mut tracks: Vec<Track> = in_place.tracks().iter().filter(stays).cloned().collect();
    for &TravellingBone { bone, travel } in &travelling {
        // Of several tracks for one property, the last counts.
        let own = || clip.tracks().iter().rev().filter(|track| track.bone == bone);
        let rest = rig.skeleton().rest()[bone.index()];
        let translation = own().find_map(|track| track.translation.clone());
        let translation = translation.map_or_else(|| constant(rest.translation), Ok)?;
        let rotation = own().find_map(|track| track.rotation.clone());
        let rotation = rotation.map_or_else(|| constant(rest.rotation), Ok)?;
        let scale = own().find_map(|track| track.scale.as_ref());

        let ways = [travel, travel.inverse()];
        let [onward, back] = ways.map(|by: SceneTransform| {
            move |point: Vec3| by.matrix.transform_point3(point.as_dvec3()).as_vec3()
        });
        let mut track = Track::new(bone);
        track.translation = Some(closing.close(&translation, &onward, &back)?);
        let [onward, back] =
            ways.map(|by| move |rotation: Quat| (by.rotation * rotation.as_dquat()).as_quat());
        track.rotation = Some(closing.close(&rotation, &onward, &back)?);
        track.scale = scale.map(|scale| closing.curve(scale)).transpose()?;
        tracks.push(track);
    }
    Ok(in_place.with_tracks(tracks))
}

struct Closing {
    /// Those of the result.
    frames: Frames,
    /// How many of them are new.
    added: usize,
}

impl CurveEdit for Closing {
    fn curve<T: Key>(&self, curve: &Curve<T>) -> Result<Curve<T>, Error> {
        if is_constant(curve) {
            return Ok(curve.clone());
        }
        self.close(curve, &|value| value, &|value| value)
    }
}

impl Closing {
    /// `onward` gives a value as it is one cycle later, and `back` undoes that.
    fn close<T: Key>(
        &self,
        curve: &Curve<T>,
        onward: &dyn Fn(T) -> T,
        back: &dyn Fn(T) -> T,
    ) -> Result<Curve<T>, Error> {
        let frames = self.frames;
        let seconds = frames.time(frames.last);
        let is_stepped = curve.interpolation() == Interpolation::Step;
        let own_times = curve.times().iter().map(|&time| frames.snapped(time.into()));
        let mut times: Vec<f32> = own_times.filter(|time| (0.0..seconds).contains(time)).collect();
        let step = if is_stepped { frames.last } else { 1 };
        times.extend((0..=frames.last).step_by(step).map(|frame| frames.time(frame)));
        times.order_by(f32::total_cmp);
        times.dedup();

        let first = curve.sample(0.0);
        if is_stepped {
            // A stepped key whose time was rounded down must have changed by then.
            let late = frames.time(1) * 2.0 * ON_FRAME as f32;
            let mut values: Vec<T> = times.iter().map(|&time| curve.sample(time + late)).collect();
            values[times.len() - 1] = onward(first);
            return Curve::new(Interpolation::Step, times, values);
        }

        let own_end = frames.time(frames.last - self.added);
        let last = curve.sample(own_end);
        let (end, is_smooth) = self.end_of(curve, onward);
        let sample = |time: f32| match time > own_end {
            true => last.changed_by(last.change_to(end) * (time - own_end) / (seconds - own_end)),
            false => curve.sample(time),
        };
        if is_smooth {
            let values = times.iter().map(|&time| sample(time)).collect();
            return Curve::new(Interpolation::Linear, times, values);
        }

        // Half of each change is made before the seam, and half after it, one cycle on.
        let changed = |time: f32, before: Vec3, after: Vec3| {
            back(onward(sample(time).changed_by(before)).changed_by(after))
        };
        let half_gap = 0.5 * end.change_to(onward(first));
        let shares = |time: f32| [half_gap * time / seconds, half_gap * (time / seconds - 1.0)];
        let closed_in_pose = |frame: usize| {
            let [before, after] = shares(frames.time(frame));
            changed(frames.time(frame), before, after)
        };
        let before = [2, 1, 0].map(|frame| closed_in_pose(frames.last - frame));
        let after = [0, 1, 2].map(|frame| onward(closed_in_pose(frame)));
        let half_kink = 0.5 * kink(before, after);

        let width = frames.count_in(EASE_SECONDS).min(frames.last / 2).max(2) as f32;
        // It is 0 at the seam, 1 a frame from it, and dies away smoothly by `width` frames.
        let ease = |seconds_away: f32| {
            let away = seconds_away * frames.fps as f32;
            away * ((width - away).max(0.0) / (width - 1.0)).powi(2)
        };
        let value = |&time: &f32| {
            let [before, after] = shares(time);
            changed(time, before - half_kink * ease(seconds - time), after - half_kink * ease(time))
        };
        let mut values: Vec<T> = times.iter().map(value).collect();
        values[times.len() - 1] = onward(values[0]);
        Curve::new(Interpolation::Linear, times, values)
    }

    /// Where a curve gets to by the end of any added frames, and whether that closes it smoothly.
    fn end_of<T: Key>(&self, curve: &Curve<T>, onward: &dyn Fn(T) -> T) -> (T, bool) {
        let at = |frame: usize| curve.sample(self.frames.time(frame));
        let last = self.frames.last - self.added;
        if self.added == 0 {
            return (at(last), false);
        }
        let step = |frame: usize| at(frame).change_to(at(frame + 1));
        let most_change =
            (1..last).map(|frame| step(frame).distance(step(frame - 1))).fold(0.0, f32::max);
        let first = onward(at(0));
        let added = self.added as f32;
        let reached =
            at(last).changed_by(step(last - 1).midpoint(first.change_to(onward(at(1)))) * added);
        match reached.change_to(first).length() <= SMOOTH * most_change * added {
            true => (first, true),
            false => (reached, false),
        }
    }
}

/// How much more a value's step changes at the seam than on the frames beside it. The values are
/// those of the three frames that end at the seam, and the three that start there.
fn kink<T: Key>(before: [T; 3], after: [T; 3]) -> Vec3 {
    let [early, arriving] = [0, 1].map(|frame| before[frame].change_to(before[frame + 1]));
    let [leaving, late] = [0, 1].map(|frame| after[frame].change_to(after[frame + 1]));
    leaving - arriving - (arriving - early).midpoint(late - leaving)
}
