//! Where the feet go, so that planted feet stay planted, and how far the hips sink to let them.
//!
//! Vectors are in the target's scene, apart from those of a source's pose or sample. The target's
//! poses are its puppet's.

use std::ops::Range;

use flexor::Pose;
use flexor::glam::DVec3;

use super::cycle::{Cycle, Smoothing};
use super::legs::{FittedLeg, FittedLegs};
use super::pairing::Pairing;
use super::posture::{Posture, trunk_bones};
use super::puppet::{rotate_by, rotate_to};
use crate::motion::contacts::{FootContact, GroundContacts};
use crate::motion::correction::{HeldContact, eased_offsets, hip_drop};
use crate::motion::leg_motion::LegMotion;
use crate::motion::series::{quantile, smoothstep};
use crate::motion::sole::{LegSample, TrackedLeg};
use crate::rotation::from_scaled_axis;
use crate::scene::ScenePose;

/// A source's sole within this many leg lengths of the floor is on it.
const ON_FLOOR: f64 = 0.1;
/// A foot this many leg lengths up is placed from its hip alone, and no longer from the floor.
const CLEAR_OF_FLOOR: f64 = 0.5;
/// A sole that is guessed from bones may dip this many leg lengths into the floor while it is down.
const GUESSED_DIP: f64 = 0.05;
/// A leg may always extend as far as it does at rest, up to this share of its length.
const MAX_REST_EXTENSION: f64 = 0.97;
/// A leg of one bone bears the body once its goal is this share of its length below the hip.
const RIGID_BEARING: f64 = 0.5;
/// A foot clears the floor by this many leg lengths as it swings. It starts to at the first of these
/// shares of its top speed, and does so in full at the second.
const SWING_CLEARANCE: f64 = 0.045;
const SWING_SPEEDS: [f64; 2] = [0.1, 0.4];
/// The most radians that a quadruped's trunk is tipped, to bring one pair of legs within reach.
const MAX_PITCH: f64 = 0.2;

/// Places the feet, first on each frame by itself and then across frames.
pub(super) struct FootPlanter<'a> {
    pairing: &'a Pairing<'a>,
    legs: &'a FittedLegs<'a>,
    /// By leg, then by frame.
    goals: Vec<Vec<FootGoal>>,
    /// By leg of the source, then by frame, how freely its foot hangs through the floor.
    dangling: Vec<Vec<f64>>,
}

#[derive(Clone, Copy)]
struct FootGoal {
    target: LegSample,
    source: LegSample,
    /// 1 while the source's foot is on the floor, and 0 while it is well clear of it.
    on_floor: f64,
    /// How far the source's ankle is ahead of its hip.
    ahead: f64,
    /// The height that the foot is not to go under.
    floor: f64,
}

impl<'a> FootPlanter<'a> {
    pub(super) fn new(
        pairing: &'a Pairing<'a>,
        legs: &'a FittedLegs<'a>,
        dangling: Vec<Vec<f64>>,
    ) -> Self {
        Self { pairing, legs, dangling, goals: vec![Vec::new(); legs.legs.len()] }
    }

    /// Rotates the legs of the next frame, whose body is in its place, and notes a goal for each foot.
    ///
    /// That is as far from its hip as the source's foot is, to scale. Near the floor, its sole is also
    /// as high as the source's, so that a foot of another shape neither floats nor sinks.
    pub(super) fn add_frame(
        &mut self,
        source_pose: &mut ScenePose,
        pose: &mut ScenePose,
        posture: Posture,
    ) {
        let up = self.pairing.up;
        for (index, leg) in self.legs.legs.iter().enumerate() {
            let source = leg.source.sample(source_pose);
            let source_height = self.source_sole_height(leg, &source);
            let lift = source_height.abs() / leg.source.length;
            let is_kept_down = self.legs.recut.is_some_and(|recut| recut.swing_lift.is_some());
            let clear = smoothstep((lift - ON_FLOOR) / (CLEAR_OF_FLOOR - ON_FLOOR));
            let dangling = self.dangling[leg.source_index][self.goals[index].len()];
            let on_floor = if is_kept_down { 1.0 } else { 1.0 - clear.max(dangling) };
            self.legs.rotate(leg, source_pose, pose, on_floor);

            let sample = leg.target.sample(pose);
            let ankle =
                sample.hip + self.legs.hip_to_ankle(leg, source_pose, source.hip_to_ankle());
            let goal = sample.with_foot_moved(ankle - sample.ankle);
            let sole_height = leg.target.sole_height(&goal, up);
            let (scale, weight) =
                self.legs.recut.map_or((self.legs.scale, on_floor), |recut| (recut.feet, 1.0));
            let height = self.pairing.target.floor() + scale * source_height;
            let floor = posture.floor - dangling * leg.target.length;
            let rise = ((height - sole_height) * weight).max(floor - sole_height);
            let target = goal.with_foot_moved(up * rise);
            let forward =
                self.pairing.heading(source_pose) * self.pairing.target.rig.figure().forward();
            let ahead = (self.pairing.to_target * source.hip_to_ankle()).dot(forward);
            self.goals[index].push(FootGoal { target, source, on_floor, ahead, floor });
        }
    }

    /// How high the source's sole is above its floor.
    fn source_sole_height(&self, leg: &FittedLeg<'_>, sample: &LegSample) -> f64 {
        let up = self.pairing.source.rig.figure().up();
        let height = leg.source.sole_height(sample, up) - leg.source_floor;
        let dip = -height - GUESSED_DIP * leg.source.length;
        if self.pairing.source_surface.has_skin || dip <= 0.0 {
            return height;
        }
        // A long end marker goes through the floor as a lifted foot folds. The ankle shows the lift.
        let rest = &leg.source.rest;
        let ankle_lift = (sample.ankle - rest.ankle).dot(up) + leg.source.sole_height(rest, up)
            - leg.source_floor;
        (height + 2.0 * dip).min(ankle_lift).max(height)
    }

    /// Lifts each foot as it swings forward, by the square of its speed, if the source's legs cannot.
    pub(super) fn lift_swings(&mut self, loops: bool) {
        let Some(lift) = self.legs.recut.and_then(|recut| recut.swing_lift) else { return };
        for goals in &mut self.goals {
            let steps: Vec<f64> =
                goals.windows(2).map(|pair| pair[1].ahead - pair[0].ahead).collect();
            let fastest = steps.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
            let steps = with_ends(&steps, loops);
            for (goal, around) in goals.iter_mut().zip(steps.windows(2)) {
                let speed = (around[0].midpoint(around[1]) / fastest).max(0.0);
                goal.target = goal.target.with_foot_moved(self.pairing.up * lift * speed * speed);
            }
        }
    }

    /// Keeps each foot of a gait that travels from scuffing the floor as it swings.
    pub(super) fn clear_swings(&mut self, loops: bool) {
        let up = self.pairing.up;
        for (leg, goals) in self.legs.legs.iter().zip(&mut self.goals) {
            let step = |pair: &[FootGoal]| {
                let points = pair[0].source.points.iter().zip(&pair[1].source.points);
                points.map(|(from, to)| from.distance(*to)).fold(f64::INFINITY, f64::min)
            };
            let steps: Vec<f64> = goals.windows(2).map(step).collect();
            // The very longest step may be a cut.
            let top = quantile(steps.clone(), 0.9).unwrap_or(0.0).max(f64::MIN_POSITIVE);
            for (goal, around) in goals.iter_mut().zip(with_ends(&steps, loops).windows(2)) {
                let [slow, fast] = SWING_SPEEDS;
                let swings = smoothstep((around[0].min(around[1]) / top - slow) / (fast - slow));
                let lowest = goal.floor + swings * SWING_CLEARANCE * leg.target.length;
                let rise = (lowest - leg.target.sole_height(&goal.target, up)).max(0.0);
                goal.target = goal.target.with_foot_moved(up * rise);
            }
        }
    }

    /// Takes out the slides that the goals have and the source has not. `motion` is the source's.
    pub(super) fn hold_feet(
        &mut self,
        motion: &LegMotion,
        source_poses: &[Pose],
        cycle: Option<&Cycle>,
    ) {
        let plays = cycle
            .map(|cycle| cycle.source_motion(self.pairing.source, source_poses, motion.fps as f32));
        let whole_motion = plays.as_ref().unwrap_or(motion);
        let contacts = GroundContacts::find(whole_motion);
        for (index, leg) in self.legs.legs.iter().enumerate() {
            let is_source = |other: &TrackedLeg| other.foot() == leg.source.foot();
            let Some(tracked) = motion.legs.iter().position(is_source) else { continue };
            let offsets_for = |goals: &[LegSample]| {
                let samples = &whole_motion.samples[tracked];
                self.offsets_against_slides(whole_motion, samples, &contacts.of_leg[tracked], goals)
            };
            let mut goals: Vec<LegSample> =
                self.goals[index].iter().map(|goal| goal.target).collect();
            if let Some(cycle) = cycle {
                let offsets = offsets_for(&cycle.repeated_goals(&goals));
                let source_gap = cycle.source_gap(&motion.samples[tracked], leg.source.length);
                cycle.correct_goals(&mut goals, &offsets, self.scaled_to_target(source_gap));
            } else {
                let offsets = offsets_for(&goals);
                for (goal, offset) in goals.iter_mut().zip(offsets) {
                    *goal = goal.with_foot_moved(offset);
                }
            }
            for (goal, held) in self.goals[index].iter_mut().zip(goals) {
                goal.target = held;
            }
        }
    }

    /// A vector of the source's, at the target's size and in its scene.
    fn scaled_to_target(&self, vector: DVec3) -> DVec3 {
        self.pairing.to_target * vector * self.legs.scale
    }

    /// How far to move one foot's goals so that, through each contact, the point that is down moves
    /// along the floor only as the source's does.
    fn offsets_against_slides(
        &self,
        source_motion: &LegMotion,
        source_samples: &[LegSample],
        contacts: &[FootContact],
        goals: &[LegSample],
    ) -> Vec<DVec3> {
        let mut held = Vec::new();
        for contact in contacts {
            let mut added_drift = contact.drift(goals);
            for (drift, source_drift) in added_drift.iter_mut().zip(contact.drift(source_samples)) {
                *drift = (*drift - self.scaled_to_target(source_drift))
                    .reject_from_normalized(self.pairing.up);
            }
            held.push(HeldContact::new(source_motion, contact, &added_drift));
        }
        eased_offsets(source_motion, &held)
    }

    /// Lowers the hips as far as the legs need, or as a trunk that lies on the floor does, and brings
    /// each foot to its goal. `opens_with_cut` says that the first frame is apart from the motion.
    pub(super) fn solve(
        &self,
        poses: &mut [Pose],
        postures: &[Posture],
        smoothing: &Smoothing<'_>,
        opens_with_cut: bool,
    ) {
        let Pairing { puppet, target, up, .. } = *self.pairing;
        let drops_for = |legs| self.drops(legs, smoothing, opens_with_cut);
        // A quadruped's shoulders sink for its forelegs, and its hips for its hind legs.
        let count = self.legs.legs.len();
        let fore_drops = (count == 4).then(|| drops_for(0..2));
        let drops = drops_for(if count == 4 { 2..4 } else { 0..count });
        let trunk = trunk_bones(target);
        for (frame, (stored, posture)) in poses.iter_mut().zip(postures).enumerate() {
            let mut pose = puppet.in_scene(stored.clone());
            let mut drop = drops[frame];
            if let Some(fore_drops) = &fore_drops {
                drop += self.lower_shoulders(&mut pose, fore_drops[frame] - drop).max(0.0);
            }
            if posture.lying > 0.0 && self.pairing.target_surface.has_skin {
                let clearance =
                    self.pairing.target_surface.lowest(&mut pose, &trunk) - target.floor();
                let gap = Some(clearance - posture.trunk_clearance).filter(|gap| gap.is_finite());
                drop += posture.lying * (gap.unwrap_or(0.0) - drop).max(0.0);
            }
            puppet.move_body(&mut pose, -up * drop);
            self.vault(&mut pose, frame);
            for (leg, goals) in self.legs.legs.iter().zip(&self.goals) {
                if !leg.limb.is_rigid() {
                    self.reach(leg, &mut pose, goals[frame].target.ankle, goals[frame].floor);
                }
            }
            *stored = pose.into_pose();
        }
    }

    /// By frame, how far the body must sink for these legs. It is negative where it must rise.
    fn drops(
        &self,
        legs: Range<usize>,
        smoothing: &Smoothing<'_>,
        opens_with_cut: bool,
    ) -> Vec<f64> {
        let by_frame = |needed: fn(&Self, &FittedLeg<'_>, &FootGoal) -> f64| -> Vec<f64> {
            let most_on = |frame: usize| {
                let of_leg =
                    |leg: usize| needed(self, &self.legs.legs[leg], &self.goals[leg][frame]);
                legs.clone().map(of_leg).fold(0.0, f64::max)
            };
            (0..self.goals[0].len()).map(most_on).collect()
        };
        let rises = smoothing.envelope(&by_frame(Self::needed_rise));
        let mut drops = by_frame(Self::needed_drop);
        // A leading T-pose says nothing of how low the motion after it must go.
        if opens_with_cut {
            drops[0] = 0.0;
        }
        smoothing.envelope(&drops).into_iter().zip(rises).map(|(drop, rise)| drop - rise).collect()
    }

    /// Tips a quadruped about its hips, so that its shoulders sink by `drop`. Its feet keep their
    /// rotations. Returns how much of the drop is left.
    fn lower_shoulders(&self, pose: &mut ScenePose, drop: f64) -> f64 {
        let Pairing { puppet, up, .. } = *self.pairing;
        let legs = &self.legs.legs;
        let shoulders = |pose: &mut ScenePose| {
            let [left, right] = [0, 1].map(|leg| pose.get(legs[leg].limb.joints[0]).position());
            left.midpoint(right)
        };
        let hips = puppet.hip_center(pose);
        let before = shoulders(pose);
        let trunk = before - hips;
        // The least rotation that moves the end of `trunk` down by `drop`. It fades as the body rears.
        let turn = up.cross(trunk) * drop / trunk.length_squared().max(f64::MIN_POSITIVE);
        let feet: Vec<_> = legs.iter().map(|leg| pose.get(leg.limb.end()).rotation).collect();
        rotate_by(pose, puppet.body.top, from_scaled_axis(turn.clamp_length_max(MAX_PITCH)));
        let moved = puppet.hip_center(pose) - hips;
        puppet.move_body(pose, -moved);
        for (leg, foot) in legs.iter().zip(feet).filter(|(leg, _)| leg.limb.oriented_by.is_some()) {
            rotate_to(pose, leg.limb.end(), foot);
        }
        drop + (shoulders(pose) - before).dot(up)
    }

    /// How far the hips must drop for a leg to reach its goal, without being much straighter than the
    /// source's. A foot in the air may fall short instead.
    fn needed_drop(&self, leg: &FittedLeg<'_>, goal: &FootGoal) -> f64 {
        let length = leg.target.length;
        let source_span = goal.source.hip_to_ankle().length() / leg.source.length * length;
        let rest_span = leg.target.rest.hip_to_ankle().length().min(MAX_REST_EXTENSION * length);
        let natural_span = leg.usual_span(source_span).max(rest_span).min(length);
        hip_drop(goal.target.hip_to_ankle(), natural_span, length, self.pairing.up) * goal.on_floor
    }

    /// How far the hips must rise for a leg whose foot is on the floor not to fold shut.
    fn needed_rise(&self, leg: &FittedLeg<'_>, goal: &FootGoal) -> f64 {
        let to_ankle = goal.target.hip_to_ankle();
        let below = -to_ankle.dot(self.pairing.up);
        let aside = to_ankle.reject_from_normalized(self.pairing.up);
        let nearest_below = (leg.min_span().powi(2) - aside.length_squared()).max(0.0).sqrt();
        (nearest_below - below.max(0.0)).max(0.0) * goal.on_floor
    }

    /// The height of the lowest skin on a leg that has no foot. It is infinite for any other.
    fn stump_height(&self, leg: &FittedLeg<'_>, pose: &mut ScenePose) -> f64 {
        let surface = self.pairing.target_surface;
        surface.lowest(pose, surface.stump(self.pairing.puppet, leg.limb))
    }

    /// Brings a foot to its goal. One that is too near the hip is moved out, toward where the leg
    /// stands. The end of a stump is raised by as much as its rim would dig in.
    fn reach(&self, leg: &FittedLeg<'_>, pose: &mut ScenePose, mut goal: DVec3, floor: f64) {
        let hip = pose.get(leg.limb.joints[0]).position();
        let shortfall = leg.min_span() - goal.distance(hip);
        if shortfall > 0.0 {
            let standing = pose.get(self.pairing.puppet.body.hips).rotation
                * leg.limb.span().normalize_or_zero();
            goal =
                hip + (goal - hip + standing * shortfall).normalize_or(standing) * leg.min_span();
        }
        leg.limb.reach(pose, goal);
        let depth = floor - self.stump_height(leg, pose);
        if depth > 0.0 {
            leg.limb.reach(pose, goal + self.pairing.up * depth);
        }
    }

    /// Legs of one bone cannot shorten, so each points to over or under its goal, and the body rides
    /// on the one that reaches lowest, as a pair of compasses does.
    fn vault(&self, pose: &mut ScenePose, frame: usize) {
        let up = self.pairing.up;
        let mut lowest_goal = f64::INFINITY;
        let mut lowest_end = f64::INFINITY;
        for (leg, goals) in self.legs.legs.iter().zip(&self.goals) {
            let goal = &goals[frame].target;
            lowest_goal = lowest_goal.min(leg.target.sole_height(goal, up));
            if !leg.limb.is_rigid() {
                continue;
            }
            let hip = pose.get(leg.limb.joints[0]).position();
            let length = pose.get(leg.limb.end()).position().distance(hip);
            let aside = (goal.ankle - hip).reject_from_normalized(up);
            let below = (length * length - aside.length_squared()).max(0.0).sqrt();
            let bearing = smoothstep((hip - goal.ankle).dot(up) / (RIGID_BEARING * length));
            leg.limb.reach(pose, goal.ankle.lerp(hip + aside - up * below, bearing));

            let sole = leg.target.sole_height(&leg.target.sample(pose), up);
            lowest_end = lowest_end.min(sole).min(self.stump_height(leg, pose));
        }
        // Legs that can bend are left to reach down by themselves.
        let all_are_rigid = self.legs.legs.iter().all(|leg| leg.limb.is_rigid());
        let rise = lowest_goal - lowest_end;
        if rise > 0.0 || all_are_rigid {
            self.pairing.puppet.move_body(pose, up * rise);
        }
    }
}

/// The steps from frame to frame, with one more before the first frame and one after the last.
fn with_ends(steps: &[f64], loops: bool) -> Vec<f64> {
    let (Some(&first), Some(&last)) = (steps.first(), steps.last()) else { return Vec::new() };
    let [before, after] = if loops { [last, first] } else { [first, last] };
    [&[before], steps, &[after]].concat()
}
