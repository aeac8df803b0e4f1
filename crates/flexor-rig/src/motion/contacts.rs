//! When each foot is on the ground, and on which part of its sole. Lengths are in leg lengths.

use std::ops::Range;

use flexor::glam::DVec3;

use super::sole::{BALL, Footfall, TOE, rest_floor};
use super::take::{Take, quantile, runs};

/// A point this near its lowest may be touching.
const NEAR: f64 = 0.03;
/// A foot whose lowest is this far above the floor never lands.
const AIRBORNE: f64 = 0.2;
/// A point that is down moves slower than this each second, or than `SHARE` of the body's speed.
const SLOW: f64 = 0.35;
const SHARE: f64 = 0.2;
/// A sole that rises or falls slower than this each second is level. It is then down at up to
/// `DRAGGED` of the body's speed, since a foot that swings overtakes the body.
const LEVEL: f64 = 0.02;
const DRAGGED: f64 = 0.9;
/// Feet that pass under a still body faster than this each second are walking in place.
const TREADING: f64 = 0.12;
const LEVEL_SECONDS: f64 = 0.2;
const SHORTEST_SECONDS: f64 = 0.06;
/// Another pivot must save this much movement to be worth the change.
const CHANGE_OF_PIVOT: f64 = 0.002;

/// One stay of a foot on the ground.
#[derive(Clone, Debug)]
pub(super) struct Contact {
    pub(super) first: usize,
    /// The point that is down from each frame to the next.
    pub(super) pivots: Vec<usize>,
}

impl Contact {
    pub(super) fn last(&self) -> usize {
        self.first + self.pivots.len()
    }

    /// How far the point that is down has gone by each of the contact's frames.
    pub(super) fn drift(&self, footfalls: &[Footfall]) -> Vec<DVec3> {
        let mut drift = vec![DVec3::ZERO];
        for (index, (pair, &pivot)) in
            footfalls[self.first..].windows(2).zip(&self.pivots).enumerate()
        {
            drift.push(drift[index] + pair[1].points[pivot] - pair[0].points[pivot]);
        }
        drift
    }
}

#[derive(Debug)]
pub(super) struct Contacts {
    /// By leg, in order of time.
    pub(super) of_leg: Vec<Vec<Contact>>,
    /// By leg, the steps from frame to frame through which its sole stays low and level, at any speed.
    pub(super) level: Vec<Vec<Range<usize>>>,
    /// The ground's speed, in scene units a second, if it is the ground that moves and not the body.
    pub(super) treadmill: Option<f64>,
}

impl Contacts {
    pub(super) fn find(take: &Take) -> Self {
        let feet: Vec<Foot<'_>> = (0..take.legs.len()).map(|leg| Foot::new(take, leg)).collect();
        let length = take.legs.iter().map(|leg| leg.length).fold(0.0, f64::max);
        let passing: Vec<DVec3> = feet.iter().flat_map(Foot::velocities_when_low).collect();
        let travel = travel(take);
        let (ground, share) = ground_velocity(take, &passing, length);
        let walks_in_place = travel.length() < 0.15 * ground.length() && share > 0.33;
        // Under a body that travels, ground that seems to move is a slide, if nearly every step agrees.
        let slips = share > 0.66 && ground.length() < 1.5 * travel.length();
        let ground = if walks_in_place || slips { ground } else { DVec3::ZERO };
        let pace = (travel - ground).length();
        let slow = (SLOW * length).max(SHARE * pace);
        Self {
            of_leg: feet.iter().map(|foot| foot.contacts(ground, slow, DRAGGED * pace)).collect(),
            level: feet.iter().map(Foot::level_runs).collect(),
            treadmill: walks_in_place.then(|| ground.length()),
        }
    }
}

/// The velocity that most of the low feet share, and their fraction. Feet that swing low go the other
/// way, but agree less among themselves and are fewer.
fn ground_velocity(take: &Take, passing: &[DVec3], length: f64) -> (DVec3, f64) {
    const TRIES: usize = 64;
    let like = |guess: DVec3| {
        let within = (0.4 * guess.length()).max(TREADING * length);
        let level = passing.iter().map(|one| take.level(*one));
        level.filter(|one| one.distance(guess) < within).collect::<Vec<_>>()
    };
    let guesses = passing.iter().step_by(passing.len() / TRIES + 1).map(|one| take.level(*one));
    let most = guesses.chain([DVec3::ZERO]).map(like).max_by_key(Vec::len).unwrap_or_default();
    let ground = median(&most);
    let moves = ground.length() > TREADING * length;
    (if moves { ground } else { DVec3::ZERO }, most.len() as f64 / passing.len().max(1) as f64)
}

/// The body's mean velocity over the floor.
fn travel(take: &Take) -> DVec3 {
    let hips = |frame: usize| take.footfalls.iter().map(|leg| leg[frame].hip).sum::<DVec3>();
    let steps = (1..take.frames()).filter(|frame| !take.cuts_after(frame - 1));
    let moved: DVec3 = steps.map(|frame| hips(frame) - hips(frame - 1)).sum();
    take.level(moved) * take.fps / (take.frames() * take.legs.len()).max(1) as f64
}

pub(super) fn median(vectors: &[DVec3]) -> DVec3 {
    let of_axis = |axis| quantile(vectors.iter().map(|vector| vector[axis]), 0.5).unwrap_or(0.0);
    DVec3::from_array(std::array::from_fn(of_axis))
}

struct Foot<'a> {
    take: &'a Take,
    footfalls: &'a [Footfall],
    length: f64,
    /// Which points are near the ground at each frame.
    low: Vec<[bool; 3]>,
}

impl<'a> Foot<'a> {
    fn new(take: &'a Take, index: usize) -> Self {
        let (leg, footfalls) = (&take.legs[index], &take.footfalls[index]);
        let heights: Vec<[f64; 3]> = footfalls.iter().map(|at| leg.heights(at, take.up)).collect();
        // Each point has its own level, since a sole that is guessed from bones is not quite flat.
        let levels = [0, BALL, TOE]
            .map(|point| quantile(heights.iter().map(|at| at[point]), 0.1).unwrap_or(0.0));
        let lowest = levels.into_iter().fold(f64::INFINITY, f64::min);
        let floor = rest_floor(&take.legs, take.up);
        let lands = lowest < floor.max(0.0) + AIRBORNE * leg.length;
        // A dip through the floor does not lower it.
        let stands_on_floor = (lowest - floor).abs() < 0.1 * leg.length;
        let least = if stands_on_floor { floor } else { lowest };
        let levels = levels.map(|level| level.min(lowest + 0.06 * leg.length).max(least));
        let low = |(heights, at): (&[f64; 3], &Footfall)| {
            let toes_are_straight = at.tip.distance(at.points[TOE]) < 0.01 * leg.length;
            std::array::from_fn(|point| {
                lands
                    && heights[point] < levels[point] + NEAR * leg.length
                    && (point != TOE || toes_are_straight)
            })
        };
        let low = heights.iter().zip(footfalls).map(low).collect();
        Self { take, footfalls, length: leg.length, low }
    }

    /// From a frame to the next, if the point is low at both.
    fn velocity(&self, frame: usize, point: usize) -> Option<DVec3> {
        let step =
            self.footfalls.get(frame + 1)?.points[point] - self.footfalls[frame].points[point];
        (self.low[frame][point] && self.low[frame + 1][point] && !self.take.cuts_after(frame))
            .then_some(step * self.take.fps)
    }

    /// The velocity of the point that rises or falls least, at each frame when one is low.
    fn velocities_when_low(&self) -> impl Iterator<Item = DVec3> {
        let climb = |velocity: &DVec3| velocity.dot(self.take.up).abs();
        (0..self.low.len()).filter_map(move |frame| {
            let velocities = (0..3).filter_map(|point| self.velocity(frame, point));
            velocities.min_by(|one, other| climb(one).total_cmp(&climb(other)))
        })
    }

    fn level_runs(&self) -> Vec<Range<usize>> {
        let is_level = |frame: usize| {
            let keeps_height = |point: usize| {
                let [from, to] = [frame, frame + 1].map(|at| self.footfalls[at].points[point]);
                (to - from).dot(self.take.up).abs() * self.take.fps < LEVEL * self.length
            };
            (0..3).any(|point| self.velocity(frame, point).is_some()) && (0..3).all(keeps_height)
        };
        let mut level = runs(self.low.len(), is_level);
        level.retain(|run| run.len() >= self.take.frames_in(LEVEL_SECONDS));
        level
    }

    fn contacts(&self, ground: DVec3, slow: f64, dragged: f64) -> Vec<Contact> {
        let speeds_at = |frame| {
            [0, BALL, TOE].map(|point| {
                self.velocity(frame, point).map_or(f64::INFINITY, |one| one.distance(ground))
            })
        };
        let speeds: Vec<[f64; 3]> = (0..self.low.len()).map(speeds_at).collect();
        let is_under = |frame: usize, limit: f64| speeds[frame].iter().any(|&speed| speed < limit);
        let mut limits = vec![slow; speeds.len()];
        self.level_runs().into_iter().for_each(|run| limits[run].fill(slow.max(dragged)));
        // A moment of noise in a capture does not end a contact.
        let mut stays: Vec<Range<usize>> = Vec::new();
        for run in runs(speeds.len(), |frame| is_under(frame, limits[frame])) {
            match stays.last_mut() {
                Some(stay)
                    if run.start - stay.end <= self.take.frames_in(SHORTEST_SECONDS)
                        && (stay.end..run.start).all(|frame| is_under(frame, 3.0 * slow)) =>
                {
                    stay.end = run.end;
                }
                _ => stays.push(run),
            }
        }
        stays.retain(|stay| stay.len() >= self.take.frames_in(SHORTEST_SECONDS));
        let change = CHANGE_OF_PIVOT * self.length * self.take.fps;
        let contact = |stay: Range<usize>| Contact {
            first: stay.start,
            pivots: stillest(&speeds[stay], change),
        };
        stays.into_iter().map(contact).collect()
    }
}

/// The run of pivots that moves least in all, when each change of pivot costs `change`. The ball wins
/// a near tie, since it is a joint.
fn stillest(speeds: &[[f64; 3]], change: f64) -> Vec<usize> {
    let cheapest = |costs: &[f64; 3]| {
        [BALL, 0, TOE]
            .into_iter()
            .min_by(|&one, &other| costs[one].total_cmp(&costs[other]))
            .unwrap_or(BALL)
    };
    let mut costs = [0.0; 3];
    let mut came_from = Vec::with_capacity(speeds.len());
    for speed in speeds {
        let best = cheapest(&costs);
        let from = [0, BALL, TOE]
            .map(|point| if costs[point] <= costs[best] + change { point } else { best });
        costs = std::array::from_fn(|point| {
            costs[point].min(costs[best] + change)
                + speed[point] * if point == BALL { 0.9 } else { 1.0 }
        });
        came_from.push(from);
    }
    let mut point = cheapest(&costs);
    let back = |from: &[usize; 3]| {
        let before = from[point];
        std::mem::replace(&mut point, before)
    };
    let mut pivots: Vec<usize> = came_from.iter().rev().map(back).collect();
    pivots.reverse();
    pivots
}
