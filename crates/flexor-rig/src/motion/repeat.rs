//! Playing a clip several times over, each from where the last ended.

use flexor::glam::{DAffine3, DQuat, DVec3};
use flexor::{Bone, Clip, Curve, Interpolation, Keyable, Quat, Track, Vec3};

use super::MotionError;
use super::sole::end_of;
use super::take::Take;
use crate::rotation::{angle_of, twist_about};
use crate::scene::{ScenePose, SceneTransform};
use crate::{Kind, Rig};

/// The most keys that a repeated clip may have, over all its curves. It is about 2 GiB of them.
const MAX_KEYS: usize = 100_000_000;
/// A clip that is no cycle must turn by this many degrees for it to be a turn and not a sway.
const CLEAR_TURN: f64 = 25.0;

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
    let keys: usize = clip.tracks().iter().flat_map(Track::key_times).map(|t| t.len() + 2).sum();
    if keys.saturating_mul(count as usize) > MAX_KEYS {
        let name = clip.name();
        return Err(MotionError::TooLong(format!(
            "clip {name:?} repeated {count} times would pass the limit of {MAX_KEYS} keys"
        )));
    }
    let (cycles, travel) = (Cycles { period, count }, travel(rig, clip));
    let repeat = |source: &Track| match travel.iter().find(|(bone, _)| *bone == source.bone) {
        Some((bone, step)) => cycles.travelling(source, rig.skeleton().rest()[bone.index()], *step),
        None => cycles.in_place(source),
    };
    let tracks = clip.tracks().iter().map(repeat).collect::<Result<_, _>>()?;
    let long = Clip::new(clip.name(), tracks).lasting(cycles.start(count));
    Ok(match clip.frame_rate() {
        Some(rate) => long.with_frame_rate(rate),
        None => long,
    })
}

/// The bones that carry the body along, each with one play's motion in its parent's space.
fn travel(rig: &Rig, clip: &Clip) -> Vec<(Bone, SceneTransform)> {
    let skeleton = rig.skeleton();
    let Some(hips) = rig.component("hips").or(rig.component("root")).map(|one| one.bones()[0])
    else {
        return Vec::new();
    };
    let fps = clip.frame_rate().unwrap_or(30.0);
    let mut take = Take::new(rig, fps);
    let [first, second, _, mut end] = [0.0, 1.0 / fps, 2.0 / fps, clip.seconds()].map(|time| {
        let mut pose = skeleton.rest_pose();
        clip.sample(time, &mut pose);
        take.record(rig, pose)
    });
    let mut start = if take.cuts_after(0) { second } else { first };
    let limbs = rig.components().iter().filter(|one| matches!(one.kind(), Kind::Limb | Kind::Fold));
    let ends: Vec<Bone> = limbs.map(end_of).collect();
    let Some(step) = step(rig, hips, &ends, [&mut start, &mut end]) else { return Vec::new() };

    let mut carriers: Vec<Bone> = Vec::new();
    for bone in ends.into_iter().filter(|&end| !skeleton.is_below(end, hips)).chain([hips]) {
        let differs = |&bone: &Bone| {
            !start.pose()[bone].to_matrix().abs_diff_eq(end.pose()[bone].to_matrix(), 1e-5)
        };
        carriers.extend([bone].into_iter().chain(skeleton.ancestors(bone)).filter(differs).last());
    }
    let in_parent = |bone| (bone, start.parent_of(bone).inverse() * step * start.parent_of(bone));
    carriers.into_iter().map(in_parent).collect()
}

/// How the body has moved over the floor between two poses, if it has.
fn step(
    rig: &Rig,
    hips: Bone,
    ends: &[Bone],
    [start, end]: [&mut ScenePose; 2],
) -> Option<SceneTransform> {
    let (from, to, up) = (start.get(hips), end.get(hips), rig.up().as_dvec3());
    let size = rig.components().iter().map(|one| f64::from(one.size())).fold(0.0, f64::max);
    let degrees = twist_about(to.rotation * from.rotation.inverse(), up);
    let moving = |degrees: f64, shift: DVec3| {
        let rotation = DQuat::from_axis_angle(up, degrees.to_radians());
        let shift = from.position() + shift - rotation * from.position();
        SceneTransform { matrix: DAffine3::from_rotation_translation(rotation, shift), rotation }
    };
    let shift = to.position() - from.position();
    let whole = moving(degrees, shift);
    let closes = |&bone: &Bone| {
        (whole * start.get(bone)).position().distance(end.get(bone).position()) < 0.005 * size
    };
    let step = if !ends.is_empty() && ends.iter().all(closes) {
        whole
    } else {
        moving(
            if degrees.abs() > CLEAR_TURN { degrees } else { 0.0 },
            shift.reject_from_normalized(up),
        )
    };
    // What little a cycle in place fails to close by must not add up.
    let goes = (step * from).position().distance(from.position()) > 0.03 * size;
    (goes || angle_of(step.rotation) > 0.03).then_some(step)
}

struct Cycles {
    period: f32,
    count: u32,
}

/// A tangent of zero.
const FLAT: Quat = Quat::from_array([0.0; 4]);

impl Cycles {
    fn start(&self, cycle: u32) -> f32 {
        (f64::from(self.period) * f64::from(cycle)) as f32
    }

    fn in_place(&self, source: &Track) -> Result<Track, flexor::Error> {
        let mut track = Track::new(source.bone);
        track.translation =
            self.curve(source.translation.as_ref(), Vec3::ZERO, |_, value, _| value)?;
        track.rotation = self.curve(source.rotation.as_ref(), FLAT, |_, value, _| value)?;
        track.scale = self.curve(source.scale.as_ref(), Vec3::ZERO, |_, value, _| value)?;
        Ok(track)
    }

    fn travelling(
        &self,
        source: &Track,
        rest: flexor::Transform,
        step: SceneTransform,
    ) -> Result<Track, flexor::Error> {
        fn or_still<T: Keyable>(
            curve: Option<&Curve<T>>,
            rest: T,
        ) -> Result<Curve<T>, flexor::Error> {
            curve
                .cloned()
                .map_or_else(|| Curve::new(Interpolation::Linear, vec![0.0], vec![rest]), Ok)
        }
        let steps =
            std::iter::successors(Some(SceneTransform::IDENTITY), |gone| Some(step * *gone));
        let gone: Vec<SceneTransform> = steps.take(self.count as usize).collect();
        let moved = |cycle: usize, value: Vec3, is_tangent: bool| {
            let matrix = gone[cycle].matrix;
            let shift = if is_tangent { DVec3::ZERO } else { matrix.translation };
            (matrix.matrix3 * value.as_dvec3() + shift).as_vec3()
        };
        let turned =
            |cycle: usize, value: Quat, _| (gone[cycle].rotation * value.as_dquat()).as_quat();
        let mut track = self.in_place(source)?;
        track.translation = self.curve(
            Some(&or_still(source.translation.as_ref(), rest.translation)?),
            Vec3::ZERO,
            moved,
        )?;
        track.rotation =
            self.curve(Some(&or_still(source.rotation.as_ref(), rest.rotation)?), FLAT, turned)?;
        Ok(track)
    }

    /// `flat` is a tangent of zero. `carry` takes a value into a cycle, and is told if it is a tangent.
    fn curve<T: Keyable>(
        &self,
        curve: Option<&Curve<T>>,
        flat: T,
        carry: impl Fn(usize, T, bool) -> T,
    ) -> Result<Option<Curve<T>>, flexor::Error> {
        let Some(curve) = curve else { return Ok(None) };
        let (cycle_times, cycle_values) = self.one_cycle(curve, flat);
        let is_cubic = curve.interpolation() == Interpolation::Cubic;
        let (mut times, mut values) = (Vec::new(), Vec::new());
        for cycle in 0..self.count {
            let (start, end) = (self.start(cycle), self.start(cycle + 1));
            times.extend(cycle_times.iter().map(|time| (start + time).min(end)));
            let carried = |(index, value): (usize, &T)| {
                carry(cycle as usize, *value, is_cubic && index % 3 != 1)
            };
            values.extend(cycle_values.iter().enumerate().map(carried));
        }
        Curve::new(curve.interpolation(), times, values).map(Some)
    }

    /// The curve's keys, with one more at each end of the cycle so that it holds there.
    fn one_cycle<T: Keyable>(&self, curve: &Curve<T>, flat: T) -> (Vec<f32>, Vec<T>) {
        let [first, last] = [f32::MIN, f32::MAX].map(|time| curve.sample(time));
        let times = [&[0.0], curve.times(), &[self.period]].concat();
        let inner = curve.values();
        let values = if curve.interpolation() == Interpolation::Cubic {
            let inner = &inner[1..inner.len() - 1];
            [&[flat, first, flat, flat], inner, &[flat, flat, last, flat]].concat()
        } else {
            [&[first], inner, &[last]].concat()
        };
        (times.into_iter().map(|time| time.max(0.0)).collect(), values)
    }
}
