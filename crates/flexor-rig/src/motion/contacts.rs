//! When each foot is on the ground, and on which point of its sole.
//!
//! A point is down while it is *low*, near the lowest that it usually gets, and *still* against the
//! ground. The ground itself may move, as it does under a clip that walks in place, so its velocity is
//! estimated first. Constants give lengths in leg lengths, and speeds in leg lengths a second.

use std::ops::Range;

use flexor::glam::DVec3;

use super::gait::Gait;
use super::leg_motion::LegMotion;
use super::series::{median, quantile, runs};
use super::sole::{BALL, HEEL, LegSample, SOLE_POINTS, TOE, rest_floor};

/// A point's ground is the height that it is below on this share of the frames.
const GROUND_QUANTILE: f64 = 0.1;
/// A point this near its ground is low.
const LOW: f64 = 0.03;
/// The end of a leg of one bone may be this far up, as the body rides over the rim of its skin.
const RIGID_LOW: f64 = 0.35;
/// No point's ground is further than this above that of the foot's lowest point.
const MAX_SOLE_TILT: f64 = 0.06;
/// A foot whose ground is this near the rest pose's floor stands on that floor.
const ON_FLOOR: f64 = 0.1;
/// A foot whose ground is this far above the floor never lands.
const AIRBORNE: f64 = 0.2;
/// Toes are bent once their tip has moved this far.
const TOES_BENT: f64 = 0.01;

/// A point is still below this speed, or below `STILL_SHARE` of the body's speed.
const STILL_SPEED: f64 = 0.35;
const STILL_SHARE: f64 = 0.2;
/// A sole is level while it rises or falls slower than this, for at least `LEVEL_SECONDS`.
const LEVEL_SPEED: f64 = 0.02;
const LEVEL_SECONDS: f64 = 0.2;
/// A level sole is down, and being dragged, at up to this share of the body's speed. A foot that
/// swings is faster, since it overtakes the body.
const DRAGGED_SHARE: f64 = 0.9;
/// Ground that moves slower than this is taken to be still.
const MIN_GROUND_SPEED: f64 = 0.12;
/// A contact that is shorter than this, or a gap in one, is noise.
const NOISE_SECONDS: f64 = 0.06;
/// Under a body that walks, a foot that bobs up by less than this, for less than this long, and gets no
/// further on, has taken no step.
const BOB: f64 = 0.08;
const BOB_SECONDS: f64 = 0.35;
/// A change from one point of the sole to another must save this much movement.
const PIVOT_CHANGE_COST: f64 = 0.002;

/// One stay of a foot on the ground.
#[derive(Clone, Debug)]
pub(super) struct FootContact {
    pub(super) first: usize,
    /// The point of the sole that is down from each frame to the next.
    pub(super) pivots: Vec<usize>,
}

impl FootContact {
    pub(super) fn last(&self) -> usize {
        self.first + self.pivots.len()
    }

    /// How far the point that is down has moved by each of the contact's frames. It is all zero for a
    /// foot that rolls without sliding.
    pub(super) fn drift(&self, samples: &[LegSample]) -> Vec<DVec3> {
        let mut drifted = DVec3::ZERO;
        let mut drift = vec![drifted];
        for (pair, &pivot) in samples[self.first..].windows(2).zip(&self.pivots) {
            drifted = drifted + pair[1].points[pivot] - pair[0].points[pivot];
            drift.push(drifted);
        }
        drift
    }
}

/// The contacts of all the feet.
#[derive(Debug)]
pub(super) struct GroundContacts {
    /// By leg, in order of time.
    pub(super) of_leg: Vec<Vec<FootContact>>,
    /// By leg, the steps from frame to frame through which its sole stays low and level, at any speed.
    pub(super) level_runs: Vec<Vec<Range<usize>>>,
    /// The ground's speed, in scene units a second, if it is the ground that moves and not the body.
    pub(super) in_place_speed: Option<f64>,
    /// The velocity that the feet have while they are down.
    pub(super) ground_velocity: DVec3,
}

impl GroundContacts {
    pub(super) fn find(motion: &LegMotion) -> Self {
        let feet: Vec<FootTrack<'_>> =
            (0..motion.legs.len()).map(|leg| FootTrack::new(motion, leg)).collect();
        let leg_length = motion.legs.iter().map(|leg| leg.length).fold(0.0, f64::max);
        let body_velocity = body_velocity(motion);
        let body_speed = body_velocity.length();

        let low_velocities = feet.iter().flat_map(FootTrack::velocities_when_low);
        let low_velocities: Vec<DVec3> = low_velocities.map(|one| motion.horizontal(one)).collect();
        let estimate = GroundEstimate::new(&low_velocities, leg_length);
        let ground_speed = estimate.velocity.length();
        // The low feet give the ground's speed more exactly than the gait does, where they agree on it.
        let in_place = Gait::of(motion).filter(|gait| gait.is_in_place).map(|gait| {
            let is_clear =
                estimate.agreement > 0.33 && estimate.velocity.dot(gait.ground_velocity) > 0.0;
            if is_clear { estimate.velocity } else { gait.ground_velocity }
        });
        // Under a body that travels, ground that seems to move is a slide, if nearly every step agrees.
        let slides = estimate.agreement > 0.66 && ground_speed < 1.5 * body_speed;
        let ground_velocity = in_place.or(slides.then_some(estimate.velocity)).unwrap_or_default();

        let pace = (body_velocity - ground_velocity).length();
        let limits = ContactSpeeds {
            ground_velocity,
            still: (STILL_SPEED * leg_length).max(STILL_SHARE * pace),
            dragged: DRAGGED_SHARE * pace,
            is_under_way: pace > STILL_SPEED * leg_length,
        };
        Self {
            of_leg: feet.iter().map(|foot| foot.contacts(&limits)).collect(),
            level_runs: feet.iter().map(FootTrack::level_runs).collect(),
            in_place_speed: in_place.map(DVec3::length),
            ground_velocity,
        }
    }
}

/// How fast a low point may move against the ground and still be down, in scene units a second.
struct ContactSpeeds {
    ground_velocity: DVec3,
    still: f64,
    /// The same, for a sole that is level.
    dragged: f64,
    /// Whether the body moves over the ground.
    is_under_way: bool,
}

/// How the ground moves, going by the feet.
struct GroundEstimate {
    velocity: DVec3,
    /// The share of the low feet's velocities that are like it.
    agreement: f64,
}

impl GroundEstimate {
    /// Finds the mode of the velocities: some of them are tried, and the one that most are like wins.
    /// Feet that swing low go the other way, but they are fewer and agree less among themselves.
    fn new(velocities: &[DVec3], leg_length: f64) -> Self {
        const MOST_GUESSES: usize = 64;
        let min_speed = MIN_GROUND_SPEED * leg_length;
        let those_like = |guess: DVec3| -> Vec<DVec3> {
            let tolerance = (0.4 * guess.length()).max(min_speed);
            velocities.iter().copied().filter(|one| one.distance(guess) < tolerance).collect()
        };
        let guesses = velocities.iter().copied().step_by(velocities.len() / MOST_GUESSES + 1);
        let groups = guesses.chain([DVec3::ZERO]).map(those_like);
        let largest = groups.max_by_key(Vec::len).unwrap_or_default();
        let velocity = median(&largest);
        Self {
            velocity: if velocity.length() > min_speed { velocity } else { DVec3::ZERO },
            agreement: largest.len() as f64 / velocities.len().max(1) as f64,
        }
    }
}

/// The mean horizontal velocity of the hip joints, leaving out cuts.
fn body_velocity(motion: &LegMotion) -> DVec3 {
    let sum_of_hips = |frame: usize| motion.samples.iter().map(|leg| leg[frame].hip).sum::<DVec3>();
    let frames = (1..motion.frame_count()).filter(|frame| !motion.cuts_after(frame - 1));
    let moved: DVec3 = frames.map(|frame| sum_of_hips(frame) - sum_of_hips(frame - 1)).sum();
    let sample_count = (motion.frame_count() * motion.legs.len()).max(1);
    motion.horizontal(moved) * motion.fps / sample_count as f64
}

/// One foot through the whole motion.
struct FootTrack<'a> {
    motion: &'a LegMotion,
    samples: &'a [LegSample],
    leg_length: f64,
    /// Whether the leg has one bone. Its end must rise and fall, so only its way along the floor counts.
    is_rigid: bool,
    /// By frame, then by point of the sole.
    is_low: Vec<[bool; 3]>,
}

impl<'a> FootTrack<'a> {
    fn new(motion: &'a LegMotion, index: usize) -> Self {
        let leg = &motion.legs[index];
        let samples = &motion.samples[index];
        let heights: Vec<[f64; 3]> =
            samples.iter().map(|sample| leg.sole_heights(sample, motion.up)).collect();

        // Each point has its own ground, since a sole that is guessed from bones is not quite flat.
        let grounds = SOLE_POINTS.map(|point| {
            let of_point = heights.iter().map(|of_frame| of_frame[point]).collect();
            quantile(of_point, GROUND_QUANTILE).unwrap_or(0.0)
        });
        let lowest = grounds.into_iter().fold(f64::INFINITY, f64::min);
        let floor = rest_floor(&motion.legs, motion.up);
        let lands = lowest < floor.max(0.0) + AIRBORNE * leg.length;
        // A foot that dips through the floor does not lower the floor.
        let min_ground =
            if (lowest - floor).abs() < ON_FLOOR * leg.length { floor } else { lowest };
        let max_ground = lowest + MAX_SOLE_TILT * leg.length;
        let grounds = grounds.map(|ground| ground.min(max_ground).max(min_ground));

        let is_rigid = leg.component.only_aims();
        let low = if is_rigid { RIGID_LOW } else { LOW } * leg.length;
        let low_points = |(heights, sample): (&[f64; 3], &LegSample)| {
            // A pin holds the toe as if it were fixed to the foot, so a bent toe cannot be the pivot.
            let toes_are_straight =
                sample.bent_toe.distance(sample.points[TOE]) < TOES_BENT * leg.length;
            SOLE_POINTS.map(|point| {
                lands
                    && heights[point] < grounds[point] + low
                    && (point != TOE || toes_are_straight)
            })
        };
        let is_low = heights.iter().zip(samples).map(low_points).collect();
        Self { motion, samples, leg_length: leg.length, is_rigid, is_low }
    }

    /// A point's velocity from a frame to the next, if it is low on both and there is no cut between.
    fn low_velocity(&self, frame: usize, point: usize) -> Option<DVec3> {
        let step = self.samples.get(frame + 1)?.points[point] - self.samples[frame].points[point];
        let step = if self.is_rigid { self.motion.horizontal(step) } else { step };
        let stays_low = self.is_low[frame][point] && self.is_low[frame + 1][point];
        (stays_low && !self.motion.cuts_after(frame)).then_some(step * self.motion.fps)
    }

    /// The velocity of the point that rises or falls least, on each frame when one is low.
    fn velocities_when_low(&self) -> impl Iterator<Item = DVec3> {
        let climb = |velocity: &DVec3| velocity.dot(self.motion.up).abs();
        (0..self.samples.len()).filter_map(move |frame| {
            let velocities = (0..3).filter_map(|point| self.low_velocity(frame, point));
            velocities.min_by(|one, other| climb(one).total_cmp(&climb(other)))
        })
    }

    fn level_runs(&self) -> Vec<Range<usize>> {
        let is_level = |frame: usize| {
            let is_low = |point: usize| self.low_velocity(frame, point).is_some();
            let keeps_height = |point: usize| {
                let step =
                    self.samples[frame + 1].points[point] - self.samples[frame].points[point];
                step.dot(self.motion.up).abs() * self.motion.fps < LEVEL_SPEED * self.leg_length
            };
            SOLE_POINTS.into_iter().any(is_low) && SOLE_POINTS.into_iter().all(keeps_height)
        };
        let mut level_runs = runs(self.samples.len(), &is_level);
        level_runs.retain(|run| run.len() >= self.motion.frames_in(LEVEL_SECONDS));
        level_runs
    }

    /// Whether the foot only bobs where it stands, on these steps between two stays on the ground.
    fn only_bobs(&self, gap: Range<usize>, limits: &ContactSpeeds) -> bool {
        let motion = self.motion;
        let stays_near = |frame: usize| {
            let carried = limits.ground_velocity * (frame - gap.start) as f64 / motion.fps;
            let ball = |frame: usize| self.samples[frame].points[BALL];
            (ball(frame) - ball(gap.start) - carried).length() < BOB * self.leg_length
        };
        limits.is_under_way
            && !self.is_rigid
            && gap.len() <= motion.frames_in(BOB_SECONDS)
            && gap.clone().all(|frame| !motion.cuts_after(frame) && stays_near(frame + 1))
    }

    fn contacts(&self, limits: &ContactSpeeds) -> Vec<FootContact> {
        // Each point's speed against the ground. It is infinite where the point is not low.
        let speeds_on = |frame: usize| {
            SOLE_POINTS.map(|point| {
                let velocity = self.low_velocity(frame, point);
                velocity.map_or(f64::INFINITY, |velocity| velocity.distance(limits.ground_velocity))
            })
        };
        let mut speeds: Vec<[f64; 3]> = (0..self.samples.len()).map(speeds_on).collect();
        let is_slower = |frame: usize, limit: f64| speeds[frame].iter().any(|&speed| speed < limit);
        let mut max_speeds = vec![limits.still; speeds.len()];
        for run in self.level_runs() {
            max_speeds[run].fill(limits.still.max(limits.dragged));
        }

        let noise_frames = self.motion.frames_in(NOISE_SECONDS);
        let is_noise = |mut gap: Range<usize>| {
            gap.len() <= noise_frames && gap.all(|frame| is_slower(frame, 3.0 * limits.still))
        };
        let mut stays: Vec<Range<usize>> = Vec::new();
        for run in runs(speeds.len(), &|frame| is_slower(frame, max_speeds[frame])) {
            match stays.last_mut() {
                Some(stay) if is_noise(stay.end..run.start) => stay.end = run.end,
                _ => stays.push(run),
            }
        }
        stays.retain(|stay| stay.len() >= noise_frames);
        stays.dedup_by(|next, stay| {
            let is_same = self.only_bobs(stay.end..next.start, limits);
            if is_same {
                stay.end = next.end;
            }
            is_same
        });
        // Where no point is low, the foot is held by its ball.
        for speeds in &mut speeds {
            if speeds.iter().all(|speed| speed.is_infinite()) {
                speeds[BALL] = 0.0;
            }
        }

        let change_cost = PIVOT_CHANGE_COST * self.leg_length * self.motion.fps;
        let contact = |stay: Range<usize>| FootContact {
            first: stay.start,
            pivots: stillest_pivots(&speeds[stay], change_cost),
        };
        stays.into_iter().map(contact).collect()
    }
}

/// The pivot for each step that gives the least sum of speeds, when each change of pivot adds
/// `change_cost`. This is Viterbi's algorithm. The ball wins a near tie, since it is a joint.
fn stillest_pivots(speeds: &[[f64; 3]], change_cost: f64) -> Vec<usize> {
    const WEIGHTS: [f64; 3] = [1.0, 0.9, 1.0];
    let cheapest = |costs: &[f64; 3]| {
        let points = [BALL, HEEL, TOE].into_iter();
        points.min_by(|&one, &other| costs[one].total_cmp(&costs[other])).unwrap_or(BALL)
    };

    // Forward: the least cost of ending on each point, and the point before it on that path.
    let mut costs = [0.0; 3];
    let mut came_from = Vec::with_capacity(speeds.len());
    for speed in speeds {
        let best = cheapest(&costs);
        let after_change = costs[best] + change_cost;
        came_from
            .push(SOLE_POINTS.map(|point| if costs[point] <= after_change { point } else { best }));
        costs =
            SOLE_POINTS.map(|point| costs[point].min(after_change) + speed[point] * WEIGHTS[point]);
    }

    // Backward, along the cheapest path.
    let mut pivots = vec![BALL; speeds.len()];
    let mut point = cheapest(&costs);
    for step in (0..speeds.len()).rev() {
        pivots[step] = point;
        point = came_from[step][point];
    }
    pivots
}
