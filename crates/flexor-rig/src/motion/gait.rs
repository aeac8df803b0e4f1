//! Whether the legs walk or run, wherever the floor is and whether or not the body travels.
//!
//! In a gait every foot swings to and fro along one line, and keeps at it, under hips that stay at
//! about one height. A throw, a dodge or a fall moves the feet too, but fails one of these tests.
//! Constants give lengths in leg lengths. The *pace* is the feet's mean speed along that line.

use flexor::glam::{DMat3, DVec3};
use flexor::sort::CompactSort;

use super::leg_motion::LegMotion;
use super::series::quantile;
use super::sole::BALL;

/// The motion is looked at this many times a second, which leaves out a capture's noise.
const STEPS_PER_SECOND: f64 = 30.0;
/// A leg whose foot never comes this near the lowest foot is held up, and is left out.
const HELD_UP: f64 = 0.35;
/// The whole figure pauses while its feet move at less than this share of their mean speed.
const PAUSE: f64 = 0.02;
/// The lowest foot is on average this share as far below its hip as at rest. A swimmer's is not.
const MIN_DROP: f64 = 0.4;
/// The shortest stride, and the least share that it may be of the longest leg's.
const MIN_STRIDE: f64 = 0.1;
const MIN_EVENNESS: f64 = 0.2;
/// A foot idles below this share of the pace, and may do so for this share of the time.
const IDLE: f64 = 0.2;
const MOST_IDLE: f64 = 0.36;
/// A foot comes back: it ends no further from its start than this share of the way that it has gone.
const MAX_DRIFT: f64 = 0.5;
/// It moves on at least this share of the steps on which it is low. A foot that stands does not.
const MIN_MOVING_LOW: f64 = 0.55;
/// The hips end this near the height at which they start, or within this share of their bounce.
const MAX_SINK: f64 = 0.15;
const SINK_SHARE: f64 = 0.4;
/// They may bounce by half a stride, or by up to a whole one within this. They sway by no more than half.
const MAX_BOUNCE: f64 = 0.9;
/// In a running jump the hips rise this far, and all the feet rise together by this share of a stride.
const JUMP_BOUNCE: f64 = 0.5;
const JUMP_CLEARANCE: f64 = 0.35;
/// How well a foot's speed goes with its depth where it pushes the ground, and in a run of hops.
const MIN_CORRELATION: f64 = 0.4;
const HOP_CORRELATION: f64 = 0.7;
/// A foot is low on this share of its steps.
const LOW_SHARE: f64 = 0.3;

/// Legs that walk or run.
pub(super) struct Gait {
    /// How the ground passes under the body, in scene units a second.
    pub(super) ground_velocity: DVec3,
    /// Whether the body stays where it is.
    pub(super) is_in_place: bool,
}

/// One foot, by step. Speeds are along the line, against the body's mean velocity.
struct Swing {
    speeds: Vec<f64>,
    heights: Vec<f64>,
}

impl Gait {
    pub(super) fn of(motion: &LegMotion) -> Option<Self> {
        let length = motion.legs.iter().map(|leg| leg.length).reduce(f64::max)?;
        let skip = (motion.fps / STEPS_PER_SECOND).round().max(1.0) as usize;
        let rate = motion.fps / skip as f64;
        let starts = (0..motion.frame_count().saturating_sub(skip)).step_by(skip);
        let is_whole =
            |&start: &usize| !(start..start + skip).any(|frame| motion.cuts_after(frame));
        let mut steps: Vec<[usize; 2]> =
            starts.filter(is_whole).map(|start| [start, start + skip]).collect();

        let hips = |frame: usize| {
            motion.samples.iter().map(|leg| leg[frame].hip).sum::<DVec3>()
                / motion.legs.len() as f64
        };
        let hip_move = |&[from, to]: &[usize; 2]| hips(to) - hips(from);
        let foot_move = |leg: usize, [from, to]: [usize; 2]| {
            let samples = &motion.samples[leg];
            motion.horizontal(samples[to].points[BALL] - samples[from].points[BALL])
        };
        let height = |leg: usize, frame: usize| {
            motion.legs[leg].sole_height(&motion.samples[leg][frame], motion.up)
        };
        let lowest_of = |leg: usize| {
            (0..motion.frame_count()).map(|frame| height(leg, frame)).fold(f64::MAX, f64::min)
        };
        let lows: Vec<f64> = (0..motion.legs.len()).map(lowest_of).collect();
        let lowest = lows.iter().copied().fold(f64::MAX, f64::min);
        let legs: Vec<usize> =
            (0..lows.len()).filter(|&leg| lows[leg] < lowest + HELD_UP * length).collect();

        let activity =
            |step: &[usize; 2]| legs.iter().map(|&leg| foot_move(leg, *step).length()).sum::<f64>();
        let usual_activity = mean(steps.iter().map(activity));
        steps.retain(|step| activity(step) > PAUSE * usual_activity);
        let rest_drop =
            mean(legs.iter().map(|&leg| -motion.legs[leg].rest.hip_to_ankle().dot(motion.up)));
        let drop = |&[frame, _]: &[usize; 2]| {
            let drops = motion.samples.iter().map(|leg| -leg[frame].hip_to_ankle().dot(motion.up));
            drops.fold(f64::MIN, f64::max)
        };
        if steps.len() < 3 || mean(steps.iter().map(drop)) < MIN_DROP * rest_drop {
            return None;
        }

        let travel =
            motion.horizontal(steps.iter().map(hip_move).sum::<DVec3>()) / steps.len() as f64;
        let own_move = |leg: usize, step: [usize; 2]| foot_move(leg, step) - travel;
        let line = main_axis(
            legs.iter().flat_map(|&leg| steps.iter().map(move |&step| own_move(leg, step))),
        )?;
        let swing = |&leg: &usize| Swing {
            speeds: steps.iter().map(|&step| own_move(leg, step).dot(line)).collect(),
            heights: steps
                .iter()
                .map(|&[from, to]| height(leg, from).midpoint(height(leg, to)))
                .collect(),
        };
        let mut swings: Vec<Swing> = legs.iter().map(swing).collect();
        // The ground goes the way that the feet do while they are low.
        let way = swings.iter().map(Swing::loop_area).sum::<f64>().signum();
        swings.iter_mut().flat_map(|swing| &mut swing.speeds).for_each(|speed| *speed *= way);

        let pace = mean(swings.iter().flat_map(|swing| &swing.speeds).map(|speed| speed.abs()));
        let rises = || steps.iter().map(|step| hip_move(step).dot(motion.up));
        let bounce = range_of_path(rises());
        let sway = range_of_path(steps.iter().map(|step| (hip_move(step) - travel).dot(line)));
        let stride = mean(swings.iter().map(Swing::stride));
        let hips_are_steady = rises().sum::<f64>().abs()
            < (MAX_SINK * length).max(SINK_SHARE * bounce)
            && bounce < (MAX_BOUNCE * length).max(0.5 * stride).min(stride)
            && sway < 0.5 * stride;
        let jumps = bounce > JUMP_BOUNCE * length
            && clearance(&swings) > JUMP_CLEARANCE * stride
            && correlation(&swings) < HOP_CORRELATION;
        let walks = hips_are_steady
            && !jumps
            && !jump_on_the_spot(&swings, pace)
            && mean(swings.iter().map(Swing::lift)) < stride
            && all_stride(&swings, length)
            && (push_the_ground(&swings, pace) || take_turns(&swings, pace, length));
        let pushes =
            swings.iter().flat_map(Swing::speeds_when_low).filter(|&speed| speed > IDLE * pace);
        let speed = quantile(pushes.collect(), 0.5).unwrap_or(pace);
        walks.then(|| Self {
            ground_velocity: line * way * speed * rate,
            is_in_place: travel.length() < 0.15 * speed,
        })
    }
}

impl Swing {
    fn pace(&self) -> f64 {
        mean(self.speeds.iter().map(|speed| speed.abs()))
    }

    fn stride(&self) -> f64 {
        range_of_path(self.speeds.iter().copied())
    }

    fn lift(&self) -> f64 {
        range_of_path(self.heights.windows(2).map(|pair| pair[1] - pair[0]))
    }

    /// The area that the foot's path goes round, seen from the side. It is above 0 if the foot is low
    /// while its speed is.
    fn loop_area(&self) -> f64 {
        self.depths().zip(&self.speeds).map(|(depth, speed)| depth * speed).sum()
    }

    /// How far it is below its mean height.
    fn depths(&self) -> impl Iterator<Item = f64> {
        let middle = mean(self.heights.iter().copied());
        self.heights.iter().map(move |height| middle - height)
    }

    fn speeds_when_low(&self) -> impl Iterator<Item = f64> {
        let low = quantile(self.heights.clone(), LOW_SHARE).unwrap_or(0.0);
        self.speeds
            .iter()
            .zip(&self.heights)
            .filter(move |(_, height)| **height <= low)
            .map(|(speed, _)| *speed)
    }
}

/// Whether every foot makes a stride, comes back from it, and seldom idles, least of all while low.
fn all_stride(swings: &[Swing], length: f64) -> bool {
    let longest = swings.iter().map(Swing::stride).fold(0.0, f64::max);
    let strides = |swing: &Swing| {
        let way_gone: f64 = swing.speeds.iter().map(|speed| speed.abs()).sum();
        swing.stride() > (MIN_STRIDE * length).max(MIN_EVENNESS * longest)
            && swing.speeds.iter().sum::<f64>().abs() < MAX_DRIFT * way_gone
    };
    let idling = |swing: &Swing| {
        let idle = IDLE * swing.pace();
        share(swing.speeds.iter().map(|speed| speed.abs() < idle))
    };
    let moving_low = |swing: &Swing| {
        let idle = IDLE * swing.pace();
        share(swing.speeds_when_low().map(|speed| speed.abs() > idle))
    };
    swings.iter().all(strides)
        && mean(swings.iter().map(idling)) < MOST_IDLE
        && mean(swings.iter().map(moving_low)) > MIN_MOVING_LOW
}

/// Whether the feet go one way while low, and come back higher. A limp and a hop pass this.
fn push_the_ground(swings: &[Swing], pace: f64) -> bool {
    const MIN_PUSHING: f64 = 0.7;
    share(swings.iter().flat_map(Swing::speeds_when_low).map(|speed| speed > IDLE * pace))
        > MIN_PUSHING
        && correlation(swings) > MIN_CORRELATION
}

/// Whether two feet leave the ground together, go opposite ways, and slow down as they land, as in jumping
/// jacks. Stiff legs that walk rise together too, but they are fastest while low.
fn jump_on_the_spot(swings: &[Swing], pace: f64) -> bool {
    /// The least cosine between the feet's depths, and between one's speeds and the reverse of the other's.
    const MIN_LIKENESS: f64 = 0.6;
    /// The most that their mean speed is while low, in paces.
    const MAX_LOW_SPEED: f64 = 0.7;

    let [one, other] = swings else { return false };
    let cosine = |first: &[f64], second: &[f64]| {
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        dot(first, second) / (dot(first, first) * dot(second, second)).sqrt().max(f64::MIN_POSITIVE)
    };
    let depths = [one, other].map(|swing| swing.depths().collect::<Vec<_>>());
    cosine(&depths[0], &depths[1]) > MIN_LIKENESS
        && cosine(&one.speeds, &other.speeds) < -MIN_LIKENESS
        && mean(swings.iter().flat_map(Swing::speeds_when_low).map(f64::abs)) < MAX_LOW_SPEED * pace
}

/// How well the feet's speeds go with their depths, from 0 to 1.
fn correlation(swings: &[Swing]) -> f64 {
    let norm = |values: &mut dyn Iterator<Item = f64>| {
        values.map(|value| value * value).sum::<f64>().sqrt()
    };
    let largest_area =
        |swing: &Swing| norm(&mut swing.depths()) * norm(&mut swing.speeds.iter().copied());
    let area: f64 = swings.iter().map(Swing::loop_area).sum();
    area / swings.iter().map(largest_area).sum::<f64>().max(f64::MIN_POSITIVE)
}

/// How far the lowest foot gets above the lowest that any has been.
fn clearance(swings: &[Swing]) -> f64 {
    let lowest =
        |step: usize| swings.iter().map(|swing| swing.heights[step]).fold(f64::MAX, f64::min);
    range_of_path((1..swings[0].heights.len()).map(|step| lowest(step) - lowest(step - 1)))
}

/// Whether the feet all do the same thing at different times. Stiff legs that never lift pass this.
fn take_turns(swings: &[Swing], pace: f64, length: f64) -> bool {
    /// Feet that move as one have a common speed of 1 pace, and two in opposite phase of 0.
    const MAX_COMMON_SPEED: f64 = 0.7;
    /// How far each foot's sorted speeds may be from the mean of all of them, in paces.
    const MAX_UNLIKENESS: f64 = 0.4;
    /// The least that one foot may lift for each unit of another, once `LIFT_SLACK` is added to both.
    const MIN_LIFT_SHARE: f64 = 0.25;
    const LIFT_SLACK: f64 = 0.05;
    /// The least that one of only two feet may stride for each unit of the other. A lunge is less even.
    const MIN_PAIR_EVENNESS: f64 = 0.55;

    if let [one, other] = swings
        && one.stride().min(other.stride()) < MIN_PAIR_EVENNESS * one.stride().max(other.stride())
    {
        return false;
    }
    let count = swings[0].speeds.len();
    let common = (0..count).map(|step| mean(swings.iter().map(|swing| swing.speeds[step])).abs());
    // Forelegs may stride further than hind legs, so each foot's speeds are scaled to the same pace.
    let at_pace = |swing: &Swing| -> Vec<f64> {
        let scale = pace / swing.pace();
        swing.speeds.iter().map(|speed| speed * scale).collect()
    };
    let mut sorted: Vec<Vec<f64>> = swings.iter().map(at_pace).collect();
    sorted.iter_mut().for_each(|speeds| speeds.order_by(f64::total_cmp));
    let unlikeness = (0..count).map(|rank| {
        let middle = mean(sorted.iter().map(|speeds| speeds[rank]));
        mean(sorted.iter().map(|speeds| (speeds[rank] - middle).abs()))
    });
    let lift = |swing: &Swing| swing.lift() + LIFT_SLACK * length;
    let highest = swings.iter().map(lift).fold(0.0, f64::max);
    mean(common) < MAX_COMMON_SPEED * pace
        && mean(unlikeness) < MAX_UNLIKENESS * pace
        && swings.iter().all(|swing| lift(swing) > MIN_LIFT_SHARE * highest)
}

/// The unit direction along which these vectors vary most, by power iteration on their covariance.
fn main_axis(vectors: impl Iterator<Item = DVec3>) -> Option<DVec3> {
    let outer = |v: DVec3| DMat3::from_cols(v * v.x, v * v.y, v * v.z);
    let covariance = vectors.map(outer).fold(DMat3::ZERO, |sum, one| sum + one);
    let start = covariance.col(covariance.diagonal().max_position());
    (0..16).try_fold(start, |axis, _| (covariance * axis).try_normalize())
}

/// From the least to the greatest place that these moves lead through.
fn range_of_path(moves: impl Iterator<Item = f64>) -> f64 {
    let mut place = 0.0;
    let mut least = 0.0_f64;
    let mut greatest = 0.0_f64;
    for step in moves {
        place += step;
        least = least.min(place);
        greatest = greatest.max(place);
    }
    greatest - least
}

/// It is 0 if there are no values.
fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0_usize), |(sum, count), value| (sum + value, count + 1));
    sum / count.max(1) as f64
}

fn share(tests: impl Iterator<Item = bool>) -> f64 {
    mean(tests.map(f64::from))
}
