//! Keeps the jumps of stepped keys in a bake, which would otherwise ramp from one frame to the next.

use flexor::sort::CompactSort;
use flexor::{Clip, Curve, InstructionSet, Interpolation, Keyable, Quat, Transform, Vec3};

use super::Shot;
use super::player::ShotPlayer;
use crate::Ease;
use crate::evaluate::EvaluationScope;

/// A jump is looked at from this many frames to each side. Among ramps it takes that long.
pub(crate) const NEAR: f64 = 0.005;
/// Values that differ by no more than this are equal but for rounding.
const ROUNDING: f32 = 1e-5;
/// A curve jumps if it changes this many times as much at an instant as just before and after it.
const SUDDEN: f32 = 4.0;

/// An instant at which something may jump.
struct Jump {
    seconds: f64,
    /// How many seconds before that the old value is taken.
    lead: f64,
    /// The first of the bake's frames that is not before it, and whether it is on that frame.
    next: usize,
    is_on_frame: bool,
}

/// The keys that one curve gains, and those that change.
#[derive(Clone)]
struct Changes<T> {
    /// Each comes before the frame of this index.
    added: Vec<(usize, f32, T)>,
    replaced: Vec<(usize, T)>,
}

impl Shot {
    /// Internal: it may change in any release.
    ///
    /// Gives back its jumps to a `clip` that has this shot's poses on each of `frames` frames. A curve
    /// that only holds and jumps becomes stepped. Any other gains a key just before each jump. Where a
    /// simulation has changed a curve, it is left alone.
    #[doc(hidden)]
    pub fn with_jumps(&self, clip: Clip, frames: usize, fps: f32) -> Result<Clip, flexor::Error> {
        let jumps = self.jumps(frames, fps.into());
        if jumps.is_empty() {
            return Ok(clip);
        }
        let mut tracks = clip.tracks().to_vec();
        let mut changes = vec![(Changes::NONE, Changes::NONE, Changes::NONE); tracks.len()];
        let mut player = ShotPlayer::new(self);
        let shot_fps = f64::from(self.fps());
        for jump in &jumps {
            let around =
                [-2.0, -1.0, 1.0, 2.0].map(|leads| (jump.seconds + leads * jump.lead) * shot_fps);
            let on_frames =
                [jump.next - 1, jump.next].map(|index| index as f64 * shot_fps / f64::from(fps));
            let block = player.play(
                around.into_iter().chain(on_frames),
                EvaluationScope::Pose,
                InstructionSet::best(),
            );
            for (track, (translation, rotation, scale)) in tracks.iter().zip(&mut changes) {
                let locals: [Transform; 6] =
                    std::array::from_fn(|lane| block.frames[lane].pose()[track.bone]);
                translation.note(
                    track.translation.as_ref(),
                    jump,
                    locals.map(|local| local.translation),
                );
                rotation.note(track.rotation.as_ref(), jump, locals.map(|local| local.rotation));
                scale.note(track.scale.as_ref(), jump, locals.map(|local| local.scale));
            }
        }
        for (track, (translation, rotation, scale)) in tracks.iter_mut().zip(changes) {
            translation.apply(&mut track.translation)?;
            rotation.apply(&mut track.rotation)?;
            scale.apply(&mut track.scale)?;
        }
        Ok(clip.with_tracks(tracks))
    }

    /// Those within a bake of so many frames, in order.
    fn jumps(&self, frames: usize, fps: f64) -> Vec<Jump> {
        let mut times = self.times_of_steps();
        if let Some(shot_loop) = &self.shot_loop {
            let shot_fps = f64::from(self.fps());
            let [first, last] =
                [shot_loop.extent.first, shot_loop.extent.last].map(|at| at.frames() / shot_fps);
            times.retain(|&time| time <= last + NEAR / fps);
            let in_lap: Vec<f64> = times.iter().copied().filter(|&time| time > first).collect();
            let laps = ((frames as f64 / fps - first) / (last - first)) as usize;
            let later = (1..=laps)
                .flat_map(|lap| in_lap.iter().map(move |time| time + lap as f64 * (last - first)));
            times.extend(later.take(frames));
        }
        times.order_by(f64::total_cmp);
        times.dedup_by(|later, earlier| (*later - *earlier) * fps < 3.0 * NEAR);
        let jump = |seconds: f64| {
            // Late in a long clip, times are coarser than that.
            let lead = (NEAR / fps).max(4.0 * seconds * f64::from(f32::EPSILON));
            let nearest = (seconds * fps).round();
            let is_on_frame = (seconds - nearest / fps).abs() <= 0.5 * lead;
            let next = if is_on_frame { nearest } else { (seconds * fps).ceil() } as usize;
            let seconds = if is_on_frame { nearest / fps } else { seconds };
            (1..frames).contains(&next).then_some(Jump { seconds, lead, next, is_on_frame })
        };
        times.into_iter().filter_map(jump).collect()
    }

    /// The seconds at which a stepped key of the shot or of its base clip ends, in no order.
    fn times_of_steps(&self) -> Vec<f64> {
        let mut times = Vec::new();
        for keys in self.tracks.values().flat_map(|track| [&track.keys, &track.fk_keys]) {
            let stepped = keys.windows(2).filter(|span| span[0].ease == Ease::Step);
            times.extend(stepped.map(|span| span[1].frame.frames() / f64::from(self.fps())));
        }
        times.extend(self.base().into_iter().flat_map(times_of_jumps).map(f64::from));
        times
    }
}

/// The seconds at which any of a clip's bones jumps, each once.
pub(crate) fn times_of_jumps(clip: &Clip) -> impl Iterator<Item = f32> + use<> {
    let mut times = std::collections::BTreeSet::new();
    for track in clip.tracks() {
        let vectors = track.translation.iter().chain(&track.scale).flat_map(steps_of);
        times.extend(vectors.chain(track.rotation.iter().flat_map(steps_of)).map(f32::to_bits));
    }
    times.into_iter().map(f32::from_bits)
}

/// The times at which a curve jumps: by a stepped key, or by the key that a bake put just before one.
fn steps_of<T: Keyable + PartialEq>(curve: &Curve<T>) -> impl Iterator<Item = f32> {
    let (times, values) = (curve.times(), curve.values());
    let is_sudden = move |key: usize| match curve.interpolation() {
        Interpolation::Step => true,
        Interpolation::Linear if key > 1 => {
            f64::from(times[key] - times[key - 1])
                < 2.0 * NEAR * f64::from(times[key] - times[key - 2])
        }
        _ => false,
    };
    (1..times.len())
        .filter(move |&key| is_sudden(key) && values[key - 1] != values[key])
        .map(|key| times[key])
}

trait Comparable: Keyable + PartialEq {
    fn difference(self, other: Self) -> f32;
}

impl Comparable for Vec3 {
    fn difference(self, other: Self) -> f32 {
        self.distance(other)
    }
}

impl Comparable for Quat {
    fn difference(self, other: Self) -> f32 {
        (self - other).length().min((self + other).length())
    }
}

impl<T: Comparable> Changes<T> {
    const NONE: Self = Self { added: Vec::new(), replaced: Vec::new() };

    /// `values` are the shot's: two before the jump, two after it, and those on the frames around it.
    fn note(&mut self, curve: Option<&Curve<T>>, jump: &Jump, values: [T; 6]) {
        let [earlier, before, after, later, on_last, on_next] = values;
        let baked = curve.and_then(|curve| curve.values().get(jump.next - 1..=jump.next));
        let Some(&[last, next]) = baked else { return };
        let is_simulated = last.difference(on_last).max(next.difference(on_next)) > ROUNDING;
        let otherwise = earlier.difference(before) + after.difference(later);
        if is_simulated || before.difference(after) <= ROUNDING + SUDDEN * otherwise {
            return;
        }
        // A value that has held since the last frame keeps that frame's very bits.
        let held = if before.difference(last) <= ROUNDING { last } else { before };
        self.added.push((jump.next, (jump.seconds - jump.lead) as f32, held));
        if !jump.is_on_frame {
            let reached = if after.difference(next) <= ROUNDING { next } else { after };
            self.added.push((jump.next, jump.seconds as f32, reached));
        } else if next.difference(before) < next.difference(after) {
            // The key's time was rounded to just after the frame's.
            self.replaced.push((jump.next, after));
        }
    }

    fn apply(self, curve: &mut Option<Curve<T>>) -> Result<(), flexor::Error> {
        let Some(curve) = curve.as_mut().filter(|_| !self.added.is_empty()) else { return Ok(()) };
        let mut on_frames = curve.values().to_vec();
        self.replaced.into_iter().for_each(|(frame, value)| on_frames[frame] = value);
        // Each key, and whether it is the one that holds the old value just before a jump.
        let mut keys: Vec<(f32, T, bool)> = Vec::new();
        let mut added = self.added.into_iter().peekable();
        for (frame, (&time, value)) in curve.times().iter().zip(on_frames).enumerate() {
            while let Some((_, own_time, own_value)) = added.next_if(|key| key.0 == frame) {
                let &(last_time, _, follows_hold) = &keys[keys.len() - 1];
                keys.push((own_time.clamp(last_time, time), own_value, !follows_hold));
            }
            keys.push((time, value, false));
        }
        let only_jumps =
            keys.windows(2).all(|span| span[0].2 || span[0].1.difference(span[1].1) <= ROUNDING);
        keys.retain(|key| !(only_jumps && key.2));
        let interpolation = if only_jumps { Interpolation::Step } else { Interpolation::Linear };
        let (times, values): (Vec<f32>, Vec<T>) =
            keys.into_iter().map(|key| (key.0, key.1)).unzip();
        *curve = Curve::new(interpolation, times, values)?;
        Ok(())
    }
}
