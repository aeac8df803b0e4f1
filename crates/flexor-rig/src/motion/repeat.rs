//! Playing a clip several times over, each from where the last ended.

use std::collections::BTreeMap;
use std::sync::Arc;

use flexor::glam::{DAffine3, DQuat, DVec3};
use flexor::{Bone, Clip, Curve, Interpolation, Keyable, Quat, Track, Transform, Vec3};

use super::error::MotionError;
use super::leg_motion::LegMotion;
use super::sole::{last_bone, limbs};
use crate::Rig;
use crate::rotation::{angle_of, twist_about};
use crate::scene::{ScenePose, SceneTransform};

/// The most keys that a repeated clip may have, over all its curves. A cubic key counts as three. It
/// is about 1 GB of them.
const MAX_KEYS: usize = 60_000_000;
/// A clip that is no cycle must turn by this many degrees for it to be a turn and not a sway.
const MIN_TURN_DEGREES: f64 = 25.0;
/// A clip is a cycle if every hand and foot ends this near to where it started, once the body's travel
/// is taken out. It is a share of the rig's largest component.
const CYCLE_TOLERANCE: f64 = 0.005;
/// A clip that travels less than this share of that size, and turns less than this many radians, stays
/// in place. What little it fails to close by must not add up.
const IN_PLACE_DISTANCE: f64 = 0.03;
const IN_PLACE_RADIANS: f64 = 0.03;

/// The tangent of a cubic rotation curve that is not changing.
const ZERO_QUAT: Quat = Quat::from_array([0.0; 4]);

/// The clip played `count` times. Each play starts where the last ended, and faces the way that it
/// did. A cycle that climbs goes on climbing, and a clip that stays in place stays there.
///
/// # Errors
/// The result would have too many keys.
pub fn repeat_clip(rig: &Rig, clip: &Clip, count: u32) -> Result<Clip, MotionError> {
    let period = clip.seconds();
    if count <= 1 || period == 0.0 {
        return Ok(clip.clone());
    }
    let keys_of = |track: &Track| {
        keys_in_a_play(track.translation.as_ref())
            + keys_in_a_play(track.rotation.as_ref())
            + keys_in_a_play(track.scale.as_ref())
    };
    let travelling = travelling_bones(rig, clip);
    // Travel can set a constant translation and rotation moving, with three keys a play each.
    let keys = clip.tracks().iter().map(keys_of).sum::<usize>() + 6 * travelling.len();
    if keys.saturating_mul(count as usize) > MAX_KEYS {
        let name = clip.name();
        return Err(MotionError::TooLong(format!(
            "clip {name:?} repeated {count} times would pass the limit of {MAX_KEYS} keys"
        )));
    }
    let mut repetition = Repetition { period, count, times: BTreeMap::new() };
    let repeat = |source: &Track| match travelling.iter().find(|one| one.bone == source.bone) {
        Some(TravellingBone { bone, travel }) => {
            repetition.travelling(source, rig.skeleton().rest()[bone.index()], *travel)
        }
        None => repetition.in_place(source),
    };
    let tracks = clip.tracks().iter().map(repeat).collect::<Result<_, _>>()?;
    let repeated = Clip::new(clip.name(), tracks).lasting(repetition.start_of(count));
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

fn is_constant<T: Keyable + PartialEq>(curve: &Curve<T>) -> bool {
    let values = curve.values();
    curve.interpolation() != Interpolation::Cubic && values.iter().all(|value| *value == values[0])
}

/// A bone that has the clip's root motion.
struct TravellingBone {
    bone: Bone,
    /// The root motion of one play, in the space of the bone's parent.
    travel: SceneTransform,
}

/// The topmost bone that moves at or above the hips, and the same for each hand or foot that does not
/// hang from the hips. There are none if the clip stays in place.
fn travelling_bones(rig: &Rig, clip: &Clip) -> Vec<TravellingBone> {
    let skeleton = rig.skeleton();
    let Some(hips) = rig.hips().or(rig.root()).map(|component| component.bones()[0]) else {
        return Vec::new();
    };

    // The first three frames show whether the clip opens with a T-pose, which is then passed over.
    let fps = clip.frame_rate().unwrap_or(30.0);
    let mut motion = LegMotion::new(rig, fps);
    let [first, second, _, mut end] = [0.0, 1.0 / fps, 2.0 / fps, clip.seconds()].map(|time| {
        let mut pose = skeleton.rest_pose();
        clip.sample(time, &mut pose);
        motion.add_frame(rig, pose)
    });
    let mut start = if motion.cuts_after(0) { second } else { first };
    let Some(travel) = root_motion(rig, hips, &mut start, &mut end) else { return Vec::new() };

    let detached_ends = limbs(rig).map(last_bone).filter(|&end| !skeleton.is_below(end, hips));
    let mut travelling = Vec::new();
    for bone in detached_ends.chain([hips]) {
        let has_moved = |&bone: &Bone| {
            !start.pose()[bone].to_matrix().abs_diff_eq(end.pose()[bone].to_matrix(), 1e-5)
        };
        let topmost = [bone].into_iter().chain(skeleton.ancestors(bone)).filter(has_moved).last();
        if let Some(bone) = topmost {
            let parent = start.parent_of(bone);
            travelling.push(TravellingBone { bone, travel: parent.inverse() * travel * parent });
        }
    }
    travelling
}

/// How the body has moved between two poses, if it has: a turn about the vertical and a shift, in
/// the scene.
pub(super) fn root_motion(
    rig: &Rig,
    hips: Bone,
    start: &mut ScenePose,
    end: &mut ScenePose,
) -> Option<SceneTransform> {
    let from = start.get(hips);
    let to = end.get(hips);
    let up = rig.up().as_dvec3();
    let size = rig.components().iter().map(|one| f64::from(one.size())).fold(0.0, f64::max);
    let turn_about_hips_then_shift = |degrees: f64, shift: DVec3| {
        let rotation = DQuat::from_axis_angle(up, degrees.to_radians());
        let translation = from.position() + shift - rotation * from.position();
        let matrix = DAffine3::from_rotation_translation(rotation, translation);
        SceneTransform { matrix, rotation }
    };
    let degrees = twist_about(to.rotation * from.rotation.inverse(), up);
    let shift = to.position() - from.position();

    // A cycle ends in the pose that it started in, so all that its hips have moved by is travel.
    let of_hips = turn_about_hips_then_shift(degrees, shift);
    let closes = |bone: Bone| {
        let expected = (of_hips * start.get(bone)).position();
        expected.distance(end.get(bone).position()) < CYCLE_TOLERANCE * size
    };
    let is_cycle = limbs(rig).next().is_some() && limbs(rig).map(last_bone).all(closes);
    // In any other clip, a change of height or a slight turn is part of the pose.
    let travel = if is_cycle {
        of_hips
    } else {
        let degrees = if degrees.abs() > MIN_TURN_DEGREES { degrees } else { 0.0 };
        turn_about_hips_then_shift(degrees, shift.reject_from_normalized(up))
    };

    let distance = (travel * from).position().distance(from.position());
    let travels =
        distance > IN_PLACE_DISTANCE * size || angle_of(travel.rotation) > IN_PLACE_RADIANS;
    travels.then_some(travel)
}

/// Lays copies of a track's keys end to end.
struct Repetition {
    /// The length of one play, in seconds.
    period: f32,
    count: u32,
    /// The key times of all the plays, by the bits of those of one. Most curves share theirs.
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
        (f64::from(self.period) * f64::from(play)) as f32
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
        let totals: Vec<SceneTransform> = totals.take(self.count as usize).collect();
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
        let (play_times, play_values) = self.one_play(curve, zero);
        let is_cubic = curve.interpolation() == Interpolation::Cubic;
        let mut values = Vec::with_capacity(play_values.len() * self.count as usize);
        for play in 0..self.count {
            for (index, &value) in play_values.iter().enumerate() {
                let is_tangent = is_cubic && index % 3 != 1;
                let field = if is_tangent { KeyField::Tangent } else { KeyField::Value };
                values.push(in_play(play as usize, value, field));
            }
        }
        Curve::new(curve.interpolation(), self.repeated_times(&play_times), values)
    }

    fn repeated_times(&mut self, play_times: &[f32]) -> Arc<[f32]> {
        let bits: Vec<u32> = play_times.iter().map(|time| time.to_bits()).collect();
        if let Some(known) = self.times.get(&bits) {
            return known.clone();
        }
        let mut times = Vec::with_capacity(play_times.len() * self.count as usize);
        for play in 0..self.count {
            let start = self.start_of(play);
            let end = self.start_of(play + 1);
            times.extend(play_times.iter().map(|time| (start + time).min(end)));
        }
        self.times.entry(bits).or_insert(times.into()).clone()
    }

    /// The curve's times and values, with one more key at each end of the play so that it holds there.
    fn one_play<T: Keyable>(&self, curve: &Curve<T>, zero: T) -> (Vec<f32>, Vec<T>) {
        let first = curve.sample(f32::MIN);
        let last = curve.sample(f32::MAX);
        let times = [&[0.0], curve.times(), &[self.period]].concat();
        let inner = curve.values();
        let values = if curve.interpolation() == Interpolation::Cubic {
            // The curve's two outermost tangents were never used. They now would be, so are made flat.
            let inner = &inner[1..inner.len() - 1];
            [&[zero, first, zero, zero], inner, &[zero, zero, last, zero]].concat()
        } else {
            [&[first], inner, &[last]].concat()
        };
        (times.into_iter().map(|time| time.max(0.0)).collect(), values)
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
