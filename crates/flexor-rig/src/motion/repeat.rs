//! Playing a clip several times over, each from where the last ended.

use std::collections::BTreeMap;
use std::sync::Arc;

use flexor::glam::DVec3;
use flexor::{Clip, Curve, Interpolation, Keyable, Quat, Track, Transform, Vec3};

use super::curves::is_constant;
use super::error::MotionError;
use super::lead_in::{closing_gap, lead_in};
use super::travel::{TravellingBone, travelling_bones};
use crate::Rig;
use crate::scene::{ScenePose, SceneTransform};

/// The most keys that a repeated clip may have, over all its curves. A cubic key counts as three. It
/// is about 1 GB of them.
const MAX_KEYS: usize = 60_000_000;

/// The tangent of a cubic rotation curve that is not changing.
const ZERO_QUAT: Quat = Quat::from_array([0.0; 4]);

/// Internal: it may change in any release.
///
/// How often a clip is played, and from where in it. Every play runs to the clip's end.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plays {
    /// How many there are.
    pub count: u32,
    /// The time in the clip at which the first starts.
    pub first_from: f32,
    /// The same for each of the others.
    pub later_from: f32,
    /// The seconds that it takes to go from the end of one play to the start of the next.
    pub gap: f32,
}

impl From<u32> for Plays {
    /// So many plays of the whole clip.
    fn from(count: u32) -> Self {
        Self { count, first_from: 0.0, later_from: 0.0, gap: 0.0 }
    }
}

/// The clip played `count` times. Each play starts where the last ended, and faces the way that it
/// did. A cycle that climbs goes on climbing, and a clip that stays in place stays there.
///
/// A wait before the first key, or a leading T-pose, is no part of the cycle. It is left out if
/// `count` is more than 1. If such a cycle ends a frame short of its first pose, that frame is added.
///
/// # Errors
/// The result would have too many keys.
pub fn repeat_clip(rig: &Rig, clip: &Clip, count: u32) -> Result<Clip, MotionError> {
    let from = if count > 1 { lead_in(rig, clip) } else { 0.0 };
    let gap = closing_gap(rig, clip, from);
    repeat_figures(&[rig], clip, Plays { count, first_from: from, later_from: from, gap })
}

/// Internal: it may change in any release.
///
/// As [`repeat_clip`], for one or more figures of one skeleton. Each travels on by itself.
///
/// # Errors
/// As [`repeat_clip`].
#[doc(hidden)]
pub fn repeat_figures(figures: &[&Rig], clip: &Clip, plays: Plays) -> Result<Clip, MotionError> {
    let count = plays.count.max(1);
    let changes = (count > 1 || plays.first_from > 0.0) && plays.later_from < clip.seconds();
    let Some(rig) = figures.first().filter(|_| changes) else { return Ok(clip.clone()) };
    let keys_of = |track: &Track| {
        keys_in_a_play(track.translation.as_ref())
            + keys_in_a_play(track.rotation.as_ref())
            + keys_in_a_play(track.scale.as_ref())
    };
    // Travel is measured from the start of the motion, even if the plays start before that.
    let motion_from = plays.later_from.max(lead_in(rig, clip));
    let [mut start, mut end] = [motion_from, clip.seconds()].map(|time| {
        let mut pose = rig.skeleton().rest_pose();
        clip.sample(time, &mut pose);
        ScenePose::new(rig.skeleton(), pose)
    });
    let beyond = if plays.gap > 0.0 { plays.gap / (clip.seconds() - motion_from) } else { 0.0 };
    let travelling = travelling_bones(figures, &mut start, &mut end, beyond.into());
    // Travel can set a constant translation and rotation moving, with three keys a play each.
    let named_keys: usize = clip.named_curves().values().map(Some).map(keys_in_a_play).sum();
    let keys = clip.tracks().iter().map(keys_of).sum::<usize>() + named_keys + 6 * travelling.len();
    if keys.saturating_mul(count as usize) > MAX_KEYS {
        let name = clip.name();
        return Err(MotionError::TooLong(format!(
            "clip {name:?} repeated {count} times would pass the limit of {MAX_KEYS} keys"
        )));
    }
    let mut repetition = Repetition {
        seconds: clip.seconds(),
        plays: Plays { count, ..plays },
        times: BTreeMap::new(),
    };
    let repeat = |source: &Track| match travelling.iter().find(|one| one.bone == source.bone) {
        Some(TravellingBone { bone, travel }) => {
            repetition.travelling(source, rig.skeleton().rest()[bone.index()], *travel)
        }
        None => repetition.in_place(source),
    };
    let lacks_track =
        |one: &&TravellingBone| clip.tracks().iter().all(|track| track.bone != one.bone);
    let added: Vec<Track> =
        travelling.iter().filter(lacks_track).map(|one| Track::new(one.bone)).collect();
    let tracks = clip.tracks().iter().chain(&added).map(repeat).collect::<Result<_, _>>()?;
    let mut repeated =
        Clip::new(clip.name(), tracks).lasting(repetition.start_of(count) - plays.gap);
    for (name, curve) in clip.named_curves() {
        let curve = repetition.unchanged(Some(curve), 0.0)?;
        repeated = repeated.with_named_curves(curve.map(|curve| (name.clone(), curve)));
    }
    Ok(match clip.frame_rate() {
        Some(rate) => repeated.with_frame_rate(rate),
        None => repeated,
    })
}

/// How many values one play of a curve takes, with the key that is added at each end.
fn keys_in_a_play<T: Keyable + PartialEq>(curve: Option<&Curve<T>>) -> usize {
    let Some(curve) = curve.filter(|curve| !is_constant(curve)) else { return 0 };
    let values_per_key = curve.values().len() / curve.times().len();
    curve.values().len() + 2 * values_per_key
}

/// Lays copies of a track's keys end to end.
struct Repetition {
    /// The length of the whole clip.
    seconds: f32,
    plays: Plays,
    /// The key times of all the plays, by the bits of the curve's own. Most curves share theirs.
    times: BTreeMap<Vec<u32>, Arc<[f32]>>,
}

/// Which of a key's numbers are being copied. A cubic key is an in tangent, a value and an out tangent.
#[derive(Clone, Copy, PartialEq, Eq)]
enum KeyField {
    Value,
    Tangent,
}

impl Repetition {
    /// When a play starts, in seconds.
    fn start_of(&self, play: u32) -> f32 {
        let length = |from: f32| f64::from(self.seconds - from) + f64::from(self.plays.gap);
        let Some(later_plays) = play.checked_sub(1) else { return 0.0 };
        (length(self.plays.first_from) + length(self.plays.later_from) * f64::from(later_plays))
            as f32
    }

    fn in_place(&mut self, source: &Track) -> Result<Track, flexor::Error> {
        let mut track = Track::new(source.bone);
        track.translation = self.unchanged(source.translation.as_ref(), Vec3::ZERO)?;
        track.rotation = self.unchanged(source.rotation.as_ref(), ZERO_QUAT)?;
        track.scale = self.unchanged(source.scale.as_ref(), Vec3::ZERO)?;
        Ok(track)
    }

    /// Each play is moved on by `travel` once more than the last.
    fn travelling(
        &mut self,
        source: &Track,
        rest: Transform,
        travel: SceneTransform,
    ) -> Result<Track, flexor::Error> {
        let totals =
            std::iter::successors(Some(SceneTransform::IDENTITY), |total| Some(travel * *total));
        let totals: Vec<SceneTransform> = totals.take(self.plays.count as usize).collect();
        let translate = |play: usize, value: Vec3, field: KeyField| {
            let matrix = totals[play].matrix;
            let shift = if field == KeyField::Value { matrix.translation } else { DVec3::ZERO };
            (matrix.matrix3 * value.as_dvec3() + shift).as_vec3()
        };
        let rotate =
            |play: usize, value: Quat, _| (totals[play].rotation * value.as_dquat()).as_quat();

        // A turn moves a bone that has no translation curve, and the other way about.
        let translation = curve_or_constant(source.translation.as_ref(), rest.translation)?;
        let rotation = curve_or_constant(source.rotation.as_ref(), rest.rotation)?;
        let mut track = Track::new(source.bone);
        track.translation = Some(self.repeat(&translation, Vec3::ZERO, &translate)?);
        track.rotation = Some(self.repeat(&rotation, ZERO_QUAT, &rotate)?);
        track.scale = self.unchanged(source.scale.as_ref(), Vec3::ZERO)?;
        Ok(track)
    }

    fn unchanged<T: Keyable + PartialEq>(
        &mut self,
        curve: Option<&Curve<T>>,
        zero: T,
    ) -> Result<Option<Curve<T>>, flexor::Error> {
        match curve {
            Some(curve) if !is_constant(curve) => {
                self.repeat(curve, zero, &|_, value, _| value).map(Some)
            }
            _ => Ok(curve.cloned()),
        }
    }

    /// `zero` is a flat tangent. `in_play` gives what a value or a tangent becomes in a play.
    fn repeat<T: Keyable>(
        &mut self,
        curve: &Curve<T>,
        zero: T,
        in_play: &dyn Fn(usize, T, KeyField) -> T,
    ) -> Result<Curve<T>, flexor::Error> {
        let Plays { count, first_from, later_from, .. } = self.plays;
        let (first_times, first_values) = self.one_play(curve, zero, first_from);
        let (later_times, later_values) = self.one_play(curve, zero, later_from);
        let is_cubic = curve.interpolation() == Interpolation::Cubic;
        let mut values =
            Vec::with_capacity(first_values.len() + later_values.len() * (count as usize - 1));
        for play in 0..count {
            let play_values = if play == 0 { &first_values } else { &later_values };
            for (index, &value) in play_values.iter().enumerate() {
                let is_tangent = is_cubic && index % 3 != 1;
                let field = if is_tangent { KeyField::Tangent } else { KeyField::Value };
                values.push(in_play(play as usize, value, field));
            }
        }
        let times = self.repeated_times(curve.times(), &first_times, &later_times);
        Curve::new(curve.interpolation(), times, values)
    }

    fn repeated_times(&mut self, own: &[f32], first: &[f32], later: &[f32]) -> Arc<[f32]> {
        let bits: Vec<u32> = own.iter().map(|time| time.to_bits()).collect();
        if let Some(known) = self.times.get(&bits) {
            return known.clone();
        }
        let mut times = Vec::with_capacity(first.len() * self.plays.count as usize);
        for play in 0..self.plays.count {
            let start = self.start_of(play);
            let end = self.start_of(play + 1) - self.plays.gap;
            let play_times = if play == 0 { first } else { later };
            times.extend(play_times.iter().map(|time| (start + time).min(end)));
        }
        self.times.entry(bits).or_insert(times.into()).clone()
    }

    /// The curve's times and values from the time `from` on, with one more key at each end of the play
    /// so that it holds there.
    fn one_play<T: Keyable>(&self, curve: &Curve<T>, zero: T, from: f32) -> (Vec<f32>, Vec<T>) {
        let skipped = curve.times().partition_point(|&time| from > 0.0 && time < from);
        let first = curve.sample(if skipped > 0 { from } else { f32::MIN });
        let last = curve.sample(f32::MAX);
        let times = [&[from], &curve.times()[skipped..], &[self.seconds]].concat();
        let values = if curve.interpolation() == Interpolation::Cubic {
            // The curve's two outermost tangents were never used. They now would be, so are made flat.
            let mut keys = curve.values().to_vec();
            let count = keys.len();
            keys[0] = zero;
            keys[count - 1] = zero;
            let leaving = if skipped > 0 { keys[3 * skipped - 1] } else { zero };
            [&[zero, first, leaving], &keys[3 * skipped..], &[zero, last, zero]].concat()
        } else {
            [&[first], &curve.values()[skipped..], &[last]].concat()
        };
        (times.into_iter().map(|time| (time - from).max(0.0)).collect(), values)
    }
}

fn curve_or_constant<T: Keyable>(
    curve: Option<&Curve<T>>,
    constant: T,
) -> Result<Curve<T>, flexor::Error> {
    match curve {
        Some(curve) => Ok(curve.clone()),
        None => Curve::new(Interpolation::Linear, vec![0.0], vec![constant]),
    }
}
