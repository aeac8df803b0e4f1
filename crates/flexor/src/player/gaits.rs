//! Clips that are blended by speed, with their feet in phase.
//!
//! All the moving clips share one *phase*, which counts strides. A stride is one cycle of the legs.
//! The phase runs at the speed over the blended stride's length, so the root motion has exactly the
//! speed that was asked for, and a planted foot keeps pace with the ground.

use std::f32::consts::TAU;

use glam::Vec2;

use super::span::{ClipSpan, MAX_LAPS, SpanShare};
use crate::anatomy::Role;
use crate::pack::{Animation, Pack};
use crate::sort::CompactSort;
use crate::{Error, ModelPose};

/// A clip stands still if it is slower than this fraction of the fastest.
const STANDING: f32 = 0.01;
/// From this fraction of the slowest moving clip's speed, the feet take steps, however short.
const STEPPING: f32 = 0.1;
/// A clip may hold this many strides.
const MAX_STRIDES: usize = 8;
/// The phase goes round at a number of strides that every count up to `MAX_STRIDES` divides.
const PHASE_PERIOD: f64 = 840.0;
/// How many poses of a clip are measured.
const MEASURED_POSES: usize = 64;

/// A named set of clips, each for its own speed.
#[derive(Clone, Debug)]
pub(super) struct Gaits {
    pub(super) name: String,
    /// The clip for a speed of 0. It keeps its own time.
    standing: Option<usize>,
    /// From slowest to fastest. There is at least one.
    moving: Vec<Gait>,
}

#[derive(Clone, Copy, Debug)]
struct Gait {
    animation: usize,
    /// In model units a second.
    speed: f32,
    stride_seconds: f64,
    /// How many strides into the clip its legs are where the slowest clip's are at its start.
    phase_offset: f64,
}

/// Where one character is in a set of gaits.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GaitClock {
    phase: f64,
    standing_seconds: f64,
    /// The speed that it last played at.
    speed: Option<f32>,
}

impl Gaits {
    pub(super) fn new(pack: &Pack, name: &str, clips: &[&str]) -> Result<Self, Error> {
        let invalid = |problem: String| Error::invalid(format!("the gaits `{name}`"), problem);
        let animations = pack.animations();
        let indices = clips.iter().map(|clip| find_clip(pack, clip));
        let mut indices = indices.collect::<Result<Vec<usize>, Error>>()?;
        // The bits of numbers that are not negative are in the same order as the numbers.
        indices.order_by_key(|&index| animations[index].speed().to_bits());
        let fastest = indices.last().map_or(0.0, |&index| animations[index].speed());
        if !fastest.is_normal() {
            return Err(invalid("have no clip with root motion, so none has a speed".to_owned()));
        }
        let stands = |index: usize| animations[index].speed() < STANDING * fastest;
        for pair in indices.windows(2) {
            let [slower, faster] = [&animations[pair[0]], &animations[pair[1]]];
            if stands(pair[1]) || faster.speed() <= slower.speed() {
                let names = format!("`{}` and `{}`", slower.name(), faster.name());
                let cause = if stands(pair[1]) { ", of which neither has root motion" } else { "" };
                return Err(invalid(format!("have two clips for one speed: {names}{cause}")));
            }
        }

        let mut moving: Vec<Gait> = Vec::new();
        let mut slower_swing: Option<LegSwing> = None;
        for &index in indices.iter().filter(|&&index| !stands(index)) {
            let animation = &animations[index];
            let swing = LegSwing::measure(pack, animation);
            let lag = slower_swing.as_ref().map_or(0.0, |slower| swing.lag_behind(slower));
            moving.push(Gait {
                animation: index,
                speed: animation.speed(),
                stride_seconds: f64::from(animation.seconds()) / swing.strides as f64,
                phase_offset: moving.last().map_or(0.0, |slower| slower.phase_offset) + lag,
            });
            slower_swing = Some(swing);
        }
        let standing = indices.first().copied().filter(|&index| stands(index));
        Ok(Self { name: name.to_owned(), standing, moving })
    }

    /// The clock that the slowest clips have after playing for this long.
    pub(super) fn clock_at(&self, seconds: f64) -> GaitClock {
        let phase = seconds / self.moving[0].stride_seconds;
        GaitClock { phase, standing_seconds: seconds, speed: None }
    }

    /// The speed to play at: `wanted`, unless that goes more than `most` of the way from one clip to
    /// the next. Two clips can be so near in speed that a smooth change would cross them in a frame.
    pub(super) fn limit_speed(&self, clock: &mut GaitClock, wanted: f32, most: f32) -> f32 {
        let speed = clock.speed.unwrap_or(wanted);
        let mut allowance = most;
        let is_faster = wanted > speed;
        let count = self.moving.len();
        for turn in 0..count {
            let index = if is_faster { turn } else { count - 1 - turn };
            let low = index.checked_sub(1).map_or(0.0, |slower| self.moving[slower].speed);
            let high = self.moving[index].speed;
            // The part of the way that lies between these two clips, as a share of their range.
            let from = speed.clamp(low, high);
            let share = (wanted.clamp(low, high) - from) / (high - low);
            if share.abs() > allowance {
                let limited = from + allowance.copysign(share) * (high - low);
                return *clock.speed.insert(limited.clamp(low, high));
            }
            allowance -= share.abs();
        }
        *clock.speed.insert(wanted)
    }

    /// Moves the clock on, and gives what the two clips around this speed played, with their weights.
    pub(super) fn advance(
        &self,
        pack: &Pack,
        clock: &mut GaitClock,
        speed: f32,
        seconds: f64,
    ) -> [SpanShare; 2] {
        let span = |animation: usize, from: f64, step: f64| {
            ClipSpan::looping(animation, pack.animations()[animation].seconds().into(), from, step)
        };
        let standing = self.standing.map(|clip| span(clip, clock.standing_seconds, seconds));
        clock.standing_seconds = standing.map_or(0.0, |standing| standing.end());

        let next = self.moving.partition_point(|gait| gait.speed < speed);
        let slower = &self.moving[next.saturating_sub(1)];
        let faster = &self.moving[next.min(self.moving.len() - 1)];
        let range = faster.speed - slower.speed;
        let weight = if range > 0.0 { (speed - slower.speed) / range } else { 1.0 };
        // Blending with the standing clip shortens the stride, so there the pace stays as it is.
        let standing = standing.filter(|_| next == 0);
        let pace_speed = if standing.is_some() { faster.speed } else { speed };
        let stride = slower.stride() + (faster.stride() - slower.stride()) * f64::from(weight);
        let step = (seconds * f64::from(pace_speed) / stride).clamp(-MAX_LAPS, MAX_LAPS);

        let from = clock.phase;
        clock.phase = (from + step).rem_euclid(PHASE_PERIOD);
        let played = |gait: &Gait| {
            let strides_in = from + gait.phase_offset;
            span(gait.animation, strides_in * gait.stride_seconds, step * gait.stride_seconds)
        };
        match standing {
            Some(standing) => {
                let weight = speed / faster.speed;
                let footing = if weight >= STEPPING { 1.0 } else { 0.0 };
                [
                    SpanShare { span: standing, weight: 1.0 - weight, footing: 1.0 - footing },
                    SpanShare { span: played(faster), weight, footing },
                ]
            }
            None => [played(slower).with_share(1.0 - weight), played(faster).with_share(weight)],
        }
    }
}

impl Gait {
    /// The length of a stride, in model units.
    fn stride(&self) -> f64 {
        f64::from(self.speed) * self.stride_seconds
    }
}

/// The index of a clip, or the pack's error that lists the names.
pub(crate) fn find_clip(pack: &Pack, name: &str) -> Result<usize, Error> {
    pack.animation(name).map(|_| pack.find(name).unwrap_or(0))
}

/// How each foot swings back and forth in a clip, as the sine wave that fits it best.
struct LegSwing {
    /// How many times the wave repeats in the clip.
    strides: usize,
    /// For each leg, the wave's Fourier coefficient. Its angle is the phase at which the foot is
    /// furthest ahead.
    waves: Vec<Vec2>,
}

impl LegSwing {
    fn measure(pack: &Pack, animation: &Animation) -> Self {
        let skeleton = pack.skeleton();
        let rest = ModelPose::rest(skeleton);
        let ahead = animation.velocity().normalize_or_zero();
        let mut pose = skeleton.rest_pose();
        let sample = |index: usize| {
            let time = animation.seconds() * index as f32 / MEASURED_POSES as f32;
            animation.clip().sample(time, &mut pose);
            ModelPose::new(skeleton, &pose)
        };
        let models: Vec<ModelPose> = (0..MEASURED_POSES).map(sample).collect();

        // For each leg and each pose, how far ahead its end is.
        let paths = pack.anatomy().limbs_of(Role::Leg).filter_map(|leg| {
            let last = leg.bones().last()?;
            let end = rest[last].inverse().transform_point3(leg.end);
            Some(models.iter().map(|model| model[last].transform_point3(end).dot(ahead)).collect())
        });
        let paths: Vec<Vec<f32>> = paths.collect();

        let with_strides = |strides: usize| {
            let angle = |index: usize| TAU * (strides * index) as f32 / MEASURED_POSES as f32;
            let term = |(index, ahead): (usize, &f32)| Vec2::from_angle(angle(index)) * *ahead;
            let waves = paths.iter().map(|path| path.iter().enumerate().map(term).sum());
            Self { strides, waves: waves.collect() }
        };
        let better =
            |best: Self, other: Self| if other.power() > best.power() { other } else { best };
        (2..=MAX_STRIDES).map(with_strides).fold(with_strides(1), better)
    }

    fn power(&self) -> f32 {
        self.waves.iter().map(|wave| wave.length_squared()).sum()
    }

    /// By how many strides these legs swing later than the other's. Where the legs disagree, as in
    /// a trot and a gallop, this is the shift that brings them nearest in the least-squares sense.
    fn lag_behind(&self, other: &Self) -> f64 {
        let relative =
            |(own, other): (&Vec2, &Vec2)| Vec2::new(other.dot(*own), other.perp_dot(*own));
        let sum: Vec2 = self.waves.iter().zip(&other.waves).map(relative).sum();
        sum.try_normalize().map_or(0.0, |direction| f64::from(direction.to_angle() / TAU))
    }
}
