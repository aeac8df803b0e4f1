//! Where the hips and feet go, so that travel scales with the legs and planted feet stay planted.
//!
//! Vectors are in the target's scene, apart from those of a source's pose or sample.

use flexor::glam::DVec3;
use flexor::{Clip, Pose, PoseRecorder};

use super::cycle::Cycle;
use super::folding::LegHinge;
use super::neutral::{NeutralPose, StandingLeg};
use super::rotations::RotationMap;
use crate::motion::body_plan::BodyPlan;
use crate::motion::contacts::{FootContact, GroundContacts};
use crate::motion::correction::{HeldContact, eased_offsets, hip_drop};
use crate::motion::error::MotionError;
use crate::motion::leg_motion::LegMotion;
use crate::motion::series::{envelope, smoothstep};
use crate::motion::sole::{LegSample, rest_scene};
use crate::scene::ScenePose;
use crate::{Edit, Operation, Shot};

/// A source's sole within this many leg lengths of the floor is on it. A capture's sole is a guess,
/// so it may also dip into the floor by this much.
const ON_FLOOR: f64 = 0.1;
/// A foot this many leg lengths up is placed from its hip alone, and no longer from the floor.
const CLEAR_OF_FLOOR: f64 = 0.5;
/// A leg may always extend as far as it does at rest, up to this share of its length.
const MAX_REST_EXTENSION: f64 = 0.97;
/// The radius of the filter that smooths the drop of the hips.
const HIP_SMOOTHING_SECONDS: f64 = 0.06;

/// The target's pose for each of the source's.
pub(super) fn target_poses(
    source: &NeutralPose,
    target: &NeutralPose,
    map: &RotationMap,
    source_poses: &[Pose],
    fps: f32,
) -> Result<Vec<Pose>, MotionError> {
    let planter = FootPlanter {
        source,
        target,
        map,
        // A biped's legs point where the source's do.
        hinges: match target.plan {
            BodyPlan::Biped => Vec::new(),
            BodyPlan::Quadruped => LegHinge::all(&target.rig),
        },
        up: target.rig.up().as_dvec3(),
        source_rest_center: source.hip_center(&mut rest_scene(&source.rig)),
        target_rest_center: target.hip_center(&mut rest_scene(&target.rig)),
    };

    // Each frame by itself: the body's pose, and a goal for each foot.
    let mut source_motion = LegMotion::new(&source.rig, fps);
    let mut poses = Vec::with_capacity(source_poses.len());
    let mut goals_by_leg: Vec<Vec<LegSample>> = vec![Vec::new(); target.legs.len()];
    for pose in source_poses {
        let mut source_pose = source_motion.add_frame(&source.rig, pose.clone());
        let mut target_pose = planter.body_pose(&mut source_pose);
        for (leg, goals) in goals_by_leg.iter_mut().enumerate() {
            goals.push(planter.foot_goal(leg, &mut source_pose, &mut target_pose));
        }
        poses.push(target_pose.into_pose());
    }

    // Across frames: take out the slides that this added, and see how far the hips must then drop.
    let cycle = Cycle::find(&source_motion, (&source.rig, source_poses), (&target.rig, &poses));
    let plays = cycle.as_ref().map(|cycle| cycle.source_motion(&source.rig, source_poses, fps));
    let whole_motion = plays.as_ref().unwrap_or(&source_motion);
    let contacts = GroundContacts::find(whole_motion);
    let mut needed_drops = vec![0.0_f64; poses.len()];
    for (leg, goals) in goals_by_leg.iter_mut().enumerate() {
        let foot = source.legs[leg].leg.foot();
        let Some(tracked) = source_motion.legs.iter().position(|other| other.foot() == foot) else {
            continue;
        };
        let source_samples = &source_motion.samples[tracked];
        let offsets_for = |goals: &[LegSample]| {
            let samples = &whole_motion.samples[tracked];
            planter.offsets_against_slides(whole_motion, samples, &contacts.of_leg[tracked], goals)
        };
        if let Some(cycle) = &cycle {
            let offsets = offsets_for(&cycle.repeated_goals(goals));
            let source_gap = cycle.source_gap(source_samples, source.legs[leg].leg.length);
            cycle.correct_goals(goals, &offsets, planter.scaled_to_target(source_gap));
        } else {
            let offsets = offsets_for(goals);
            for (goal, offset) in goals.iter_mut().zip(offsets) {
                *goal = goal.with_foot_moved(offset);
            }
        }
        for (frame, needed) in needed_drops.iter_mut().enumerate() {
            *needed = needed.max(planter.needed_drop(leg, &source_samples[frame], &goals[frame]));
        }
    }
    // A leading T-pose says nothing of how low the motion after it must go.
    if source_motion.cuts_after(0) {
        needed_drops[0] = 0.0;
    }
    let smooth = |drops: &[f64]| envelope(drops, source_motion.frames_in(HIP_SMOOTHING_SECONDS));
    let drops = match &cycle {
        Some(cycle) => cycle.filtered(&needed_drops, smooth),
        None => smooth(&needed_drops),
    };

    let solve = |(frame, pose): (usize, Pose)| {
        let ankles: Vec<DVec3> = goals_by_leg.iter().map(|goals| goals[frame].ankle).collect();
        planter.solve_legs(pose, drops[frame], &ankles)
    };
    poses.into_iter().enumerate().map(solve).collect()
}

/// Its methods take a leg by its index in both characters' [`NeutralPose::legs`].
struct FootPlanter<'a> {
    source: &'a NeutralPose,
    target: &'a NeutralPose,
    map: &'a RotationMap,
    hinges: Vec<LegHinge>,
    up: DVec3,
    /// Midway between each one's hip joints at rest, in its own scene.
    source_rest_center: DVec3,
    target_rest_center: DVec3,
}

impl FootPlanter<'_> {
    /// A vector of the source's, at the target's size and in its scene.
    fn scaled_to_target(&self, vector: DVec3) -> DVec3 {
        self.map.to_target * vector * self.map.scale
    }

    /// The target with the source's rotations, and its hips at the source's scaled travel and height.
    fn body_pose(&self, source_pose: &mut ScenePose) -> ScenePose {
        let mut pose = self.map.target_pose(source_pose);
        self.hinges.iter().for_each(|hinge| hinge.limit(&mut pose));
        let source_center = self.source.hip_center(source_pose);
        let source_height =
            source_center.dot(self.source.rig.up().as_dvec3()) - self.source.reference_height();
        let height = self.target.reference_height() + self.map.scale * source_height;
        let travel = self.scaled_to_target(source_center - self.source_rest_center);
        let center =
            (self.target_rest_center + travel).reject_from_normalized(self.up) + self.up * height;
        let offset = center - self.target.hip_center(&mut pose);
        self.move_hips(&mut pose, offset);
        pose
    }

    fn move_hips(&self, pose: &mut ScenePose, offset: DVec3) {
        if let Some(hips) = self.target.rig.anatomy().hips {
            let placed = pose.get(hips);
            pose.place(hips, placed.position() + offset, placed.rotation, 0.0);
        }
        self.map.attach_detached_bones(pose);
    }

    /// How high the source's sole is above its floor.
    fn source_sole_height(&self, leg: usize, source_sample: &LegSample) -> f64 {
        let StandingLeg { leg, floor } = &self.source.legs[leg];
        leg.sole_height(source_sample, self.source.rig.up().as_dvec3()) - floor
    }

    /// 1 while the source's foot is on the floor, and 0 while it is well clear of it.
    fn floor_weight(&self, leg: usize, source_sample: &LegSample) -> f64 {
        let leg_length = self.source.legs[leg].leg.length;
        let height = self.source_sole_height(leg, source_sample).abs() / leg_length;
        1.0 - smoothstep((height - ON_FLOOR) / (CLEAR_OF_FLOOR - ON_FLOOR))
    }

    /// The foot as far from its hip as the source's is, to scale. Near the floor, its sole is also as
    /// high as the source's, so that a foot of another shape neither floats nor sinks.
    fn foot_goal(
        &self,
        leg: usize,
        source_pose: &mut ScenePose,
        target_pose: &mut ScenePose,
    ) -> LegSample {
        let source_leg = &self.source.legs[leg].leg;
        let target_leg = &self.target.legs[leg].leg;
        let source_sample = source_leg.sample(source_pose);
        let sample = target_leg.sample(target_pose);

        let mut hip_to_ankle = self.scaled_to_target(source_sample.hip_to_ankle());
        if self.target.plan == BodyPlan::Quadruped
            && let Some(source_hips) = self.source.rig.anatomy().hips
        {
            // An animal keeps its own way of standing, which rotates with its body.
            let difference_at_rest = target_leg.rest.hip_to_ankle()
                - self.scaled_to_target(source_leg.rest.hip_to_ankle());
            hip_to_ankle += self.map.delta(source_pose, source_hips) * difference_at_rest;
        }
        let goal = sample.with_foot_moved(sample.hip + hip_to_ankle - sample.ankle);

        let source_height = self.source_sole_height(leg, &source_sample);
        let allowed_dip = ON_FLOOR * source_leg.length;
        let source_height = if source_height > -allowed_dip {
            source_height.max(0.0)
        } else {
            source_height + allowed_dip
        };
        let height = self.target.legs[leg].floor + self.map.scale * source_height;
        let rise = height - target_leg.sole_height(&goal, self.up);
        goal.with_foot_moved(self.up * rise * self.floor_weight(leg, &source_sample))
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
                *drift =
                    (*drift - self.scaled_to_target(source_drift)).reject_from_normalized(self.up);
            }
            held.push(HeldContact::new(source_motion, contact, &added_drift));
        }
        eased_offsets(source_motion, &held)
    }

    /// How far the hips must drop for a leg to reach its goal, without being much straighter than the
    /// source's. A foot in the air may fall short instead.
    fn needed_drop(&self, leg: usize, source_sample: &LegSample, goal: &LegSample) -> f64 {
        let source_leg = &self.source.legs[leg].leg;
        let target_leg = &self.target.legs[leg].leg;
        let length = target_leg.length;
        let source_span = source_sample.hip_to_ankle().length() / source_leg.length * length;
        let rest_span = target_leg.rest.hip_to_ankle().length().min(MAX_REST_EXTENSION * length);
        let natural_span = source_span.max(rest_span).min(length);
        hip_drop(goal.hip_to_ankle(), natural_span, length, self.up)
            * self.floor_weight(leg, source_sample)
    }

    /// Lowers the hips, then moves each foot to its place as an edit over that pose would.
    fn solve_legs(&self, pose: Pose, drop: f64, ankles: &[DVec3]) -> Result<Pose, MotionError> {
        let rig = &self.target.rig;
        let mut lowered = ScenePose::new(rig.skeleton(), pose);
        self.move_hips(&mut lowered, -self.up * drop);
        let mut recorder = PoseRecorder::new(rig.skeleton());
        recorder.record(lowered.pose());
        let mut shot = Shot::new(rig.clone());
        shot.set_base(Some(Clip::new("", recorder.into_tracks(&[0.0].into())?)));
        for (standing, ankle) in self.target.legs.iter().zip(ankles) {
            let foot = standing.leg.component.end_handle().path();
            shot.apply(&Edit::new(0, foot, Operation::MoveTo(ankle.as_vec3())))?;
        }
        Ok(shot.pose(0.0))
    }
}
