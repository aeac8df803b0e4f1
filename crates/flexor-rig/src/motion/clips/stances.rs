//! When the feet of a walk or a run bear weight, however roughly it was animated.
//!
//! `contacts` finds where a foot keeps still on the ground. In many game cycles it never does: it
//! slides, or sinks through the floor. It is still low and going backward under the body, which is a
//! *stance*. Constants give lengths in leg lengths.

use std::ops::Range;

use flexor::glam::DVec3;

use crate::motion::leg_motion::LegMotion;
use crate::motion::series::{quantile, runs};
use crate::motion::sole::{BALL, LegSample, rest_floor};

/// A foot is low within this share of its lift, or within this distance, of the lowest that it gets.
const LOW_SHARE: f64 = 0.25;
const LOW: f64 = 0.05;
/// It idles under the body below this share of its mean speed.
const IDLE: f64 = 0.25;
/// In a gait it idles for at most this share of the time that it is low,
const MOST_IDLE: f64 = 0.5;
/// and its speed backward has at most this correlation with its height.
const MOST_CORRELATION: f64 = 0.2;
/// Every leg carries the body the same way: this is the least cosine between its way and theirs.
const ALIGNED: f64 = 0.75;
/// A gap in a stance that is shorter than this many seconds is noise.
const NOISE_SECONDS: f64 = 0.1;
/// So is a stance that has less than this share of the leg's longest.
const SLIGHT: f64 = 0.3;

/// The stances of all the legs.
pub(super) struct Stances {
    /// By leg, the steps from frame to frame that each stance lasts.
    pub(super) of_leg: Vec<Vec<Range<usize>>>,
    /// The median speed at which the feet then go backward under the body, in scene units a second.
    pub(super) speed: f64,
}

impl Stances {
    /// For a body that has this mean velocity in the scene, and walks toward the unit direction `ahead`.
    /// `None` if its legs do not carry it that way, as when it shuffles or turns on the spot.
    pub(super) fn of(motion: &LegMotion, body_velocity: DVec3, ahead: DVec3) -> Option<Self> {
        let floor = rest_floor(&motion.legs, motion.up);
        let mut of_leg = Vec::new();
        let mut pushes = Vec::new();
        for (leg, samples) in motion.legs.iter().zip(&motion.samples) {
            let backward = |pair: &[LegSample]| {
                let velocity = (pair[1].points[BALL] - pair[0].points[BALL]) * motion.fps;
                (body_velocity - velocity).dot(ahead)
            };
            let speeds: Vec<f64> = samples.windows(2).map(backward).collect();
            let heights: Vec<f64> =
                samples.iter().map(|at| leg.sole_height(at, motion.up)).collect();
            let heights: Vec<f64> =
                heights.windows(2).map(|pair| pair[0].midpoint(pair[1]).max(floor)).collect();

            let lowest = heights.iter().copied().reduce(f64::min)?;
            let lift = heights.iter().copied().reduce(f64::max)? - lowest;
            let is_low =
                |step: usize| heights[step] < lowest + (LOW_SHARE * lift).max(LOW * leg.length);
            let idle =
                IDLE * speeds.iter().map(|speed| speed.abs()).sum::<f64>() / speeds.len() as f64;
            let low_speeds =
                (0..speeds.len()).filter(|&step| is_low(step)).map(|step| speeds[step]);
            let idling = low_speeds.clone().filter(|speed| speed.abs() <= idle).count();
            let pushes_forward =
                lift > LOW * leg.length && correlation(&speeds, &heights) > MOST_CORRELATION;
            if idling as f64 > MOST_IDLE * low_speeds.count() as f64 || pushes_forward {
                return None;
            }

            let mut stances: Vec<Range<usize>> = Vec::new();
            for run in runs(speeds.len(), &|step| is_low(step) && speeds[step] > idle) {
                pushes.extend_from_slice(&speeds[run.clone()]);
                match stances.last_mut() {
                    Some(last) if run.start - last.end <= motion.frames_in(NOISE_SECONDS) => {
                        last.end = run.end;
                    }
                    _ => stances.push(run),
                }
            }
            let moved = |run: &Range<usize>| {
                let carried = body_velocity * (run.len() as f64 / motion.fps);
                carried - (samples[run.end].points[BALL] - samples[run.start].points[BALL])
            };
            let way = motion.horizontal(stances.iter().map(moved).sum()).normalize_or_zero();
            let longest =
                stances.iter().map(Range::len).max().filter(|_| way.dot(ahead) > ALIGNED)?;
            stances.retain(|stance| stance.len() as f64 >= SLIGHT * longest as f64);
            of_leg.push(stances);
        }
        Some(Self { of_leg, speed: quantile(pushes, 0.5)? })
    }
}

/// Pearson's, from -1 to 1. It is 0 if either series is constant.
fn correlation(one: &[f64], other: &[f64]) -> f64 {
    let covariance = |a: &[f64], b: &[f64]| {
        let products: f64 = a.iter().zip(b).map(|(a, b)| a * b).sum();
        products - a.iter().sum::<f64>() * b.iter().sum::<f64>() / a.len() as f64
    };
    let spread = (covariance(one, one) * covariance(other, other)).sqrt();
    if spread > 0.0 { covariance(one, other) / spread } else { 0.0 }
}
