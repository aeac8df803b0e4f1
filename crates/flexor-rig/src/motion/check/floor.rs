//! A figure that floats throughout, or has a part other than a foot under the floor.
//!
//! Constants give lengths as shares of the body's size. Heights are along the rig's up.

use std::collections::BTreeSet;

use flexor::anatomy::Role;
use flexor::glam::DVec3;
use flexor::{Bone, Vec3};

use super::fault::{Fault, FaultKind};
use super::feet::with_unit;
use super::subject::{Excess, Sample, Subject};
use super::surface::Patch;
use crate::motion::gait::Gait;
use crate::motion::leg_motion::LegMotion;
use crate::motion::series::quantile;
use crate::motion::sole::last_bone;

/// A figure floats if it never comes this near the floor.
const FLOATS: f32 = 0.06;
/// Bones lie inside the body, and a capture's floor is seldom at exactly 0, so they get this much more.
const BARE_MARGIN: f32 = 0.04;
/// A part is under the floor if it is this deep. A body that lies down sinks in a little.
const SUNK: f32 = 0.12;
/// A leg stands if it reaches this share as far below its hip as at rest,
const STANDING_DROP: f64 = 0.8;
/// and it is planted if its foot also stays within this many leg lengths of one height.
const PLANTED: f64 = 0.02;

/// A fault, and whether the motion may be meant so: as a jump, a flight or a swim is.
pub(super) struct FloorFault {
    pub(super) fault: Fault,
    pub(super) may_be_meant: bool,
}

pub(super) struct FloorChecker<'a> {
    subject: &'a Subject,
    /// What each limit is multiplied by.
    tolerance: f32,
    /// The patches that should stay above the floor, each with the joint that it goes with.
    watched: Vec<(&'a Patch, Bone)>,
    samples: Vec<LowPoints>,
}

/// How low the body reaches on one frame.
#[derive(Clone, Copy)]
struct LowPoints {
    frame: usize,
    /// The height of its lowest point.
    lowest: f32,
    /// The watched joint whose skin is lowest, and that height.
    watched: Option<(Bone, f32)>,
}

impl<'a> FloorChecker<'a> {
    pub(super) fn new(subject: &'a Subject, tolerance: f32) -> Self {
        let Subject { rig, body, surface, .. } = subject;
        let legs = rig.components().iter().filter(|leg| leg.has_foot());
        let feet: Vec<Bone> = legs.map(last_bone).collect();
        let skinned: BTreeSet<Bone> = surface
            .patches
            .iter()
            .filter(|patch| !patch.is_rigid)
            .map(|patch| patch.bone)
            .collect();
        // Hair, cloth and what a hand holds hang on nodes of their own, and are left out. But a rigid
        // mesh on a joint that has no skin is that part of the body.
        let joint_of = |patch: &Patch| {
            let holder = rig.skeleton().parent(patch.bone).filter(|_| patch.is_rigid);
            let holder = holder
                .filter(|&bone| body.role(bone) != Some(Role::Arm) && !skinned.contains(&bone));
            let joint =
                [patch.bone].into_iter().chain(holder).find(|&bone| body.role(bone).is_some())?;
            (body.role(joint) != Some(Role::Toes) && !feet.contains(&joint)).then_some(joint)
        };
        let watched = surface.patches.iter().filter_map(|patch| Some((patch, joint_of(patch)?)));
        Self { subject, tolerance, watched: watched.collect(), samples: Vec::new() }
    }

    fn lowest(&self, patch: &Patch, points: &[Vec3]) -> f32 {
        patch.of(points).map(|point| point.dot(self.subject.rig.up())).fold(f32::MAX, f32::min)
    }

    /// The height of the lowest of the body's patches that pass a test.
    fn lowest_of_body(&self, points: &[Vec3], passes: impl Fn(Bone) -> bool) -> f32 {
        let patches = self.subject.surface.patches.iter().filter(|patch| passes(patch.bone));
        patches.map(|patch| self.lowest(patch, points)).fold(f32::MAX, f32::min)
    }

    pub(super) fn add(&mut self, sample: &Sample<'_>) {
        let shown = self.watched.iter().filter(|(patch, _)| !sample.hides(patch.bone));
        let heights = shown.map(|&(patch, joint)| (joint, self.lowest(patch, sample.points)));
        let deepest = heights.min_by(|a, b| a.1.total_cmp(&b.1));
        let lowest = self.lowest_of_body(sample.points, |bone| self.subject.body.holds(bone));
        self.samples.push(LowPoints { frame: sample.frame, lowest, watched: deepest });
    }

    /// `motion` is that of the same frames. A figure with no legs has no floor.
    pub(super) fn faults(&self, motion: &LegMotion, flies: bool) -> Vec<FloorFault> {
        let Subject { body, surface, .. } = self.subject;
        if motion.legs.is_empty() {
            return Vec::new();
        }
        // The floor is at 0, or under the soles at rest. A file may mean either.
        let is_leg = |bone| {
            body.owner(bone)
                .and_then(|joint| body.role(joint))
                .is_some_and(|role| matches!(role, Role::Leg | Role::Toes))
        };
        let soles =
            Some(self.lowest_of_body(&surface.rest, is_leg)).filter(|&height| height < f32::MAX);
        let floors = [0.0, soles.unwrap_or(0.0)];
        self.floating(motion, floors[0].max(floors[1]), flies)
            .into_iter()
            .chain(self.sunk(motion, floors, flies))
            .collect()
    }

    fn floating(&self, motion: &LegMotion, floor: f32, flies: bool) -> Option<FloorFault> {
        let Subject { rig, body, surface, .. } = self.subject;
        let height = self.samples.iter().map(|sample| sample.lowest).reduce(f32::min)? - floor;
        let margin = if surface.has_skin { 0.0 } else { BARE_MARGIN };
        if height <= self.tolerance * (FLOATS + margin) * surface.size {
            return None;
        }
        let message =
            format!("floats at least {} above the floor throughout", with_unit(height.into()));
        let fault = Fault::new(FaultKind::OffFloor, rig, body.main?, height.into(), message);
        let is_on_its_feet = Gait::of(motion).is_some() || is_planted_throughout(motion);
        Some(FloorFault {
            fault: fault.during(0..=motion.frame_count() - 1),
            may_be_meant: flies || !is_on_its_feet,
        })
    }

    /// One fault, for the part that goes deepest.
    fn sunk(&self, motion: &LegMotion, floors: [f32; 2], flies: bool) -> Option<FloorFault> {
        let Subject { rig, body, surface, .. } = self.subject;
        let standing = standing_heights(motion);
        let reach = (FLOATS + BARE_MARGIN) * surface.size;
        let stands_on =
            |floor: &f32| standing.iter().any(|&height| (height as f32 - floor).abs() < reach);
        let stood_on = floors.into_iter().filter(stands_on).reduce(f32::min);
        let floor = stood_on.unwrap_or(floors[0].min(floors[1]));

        let mut excess = None;
        let mut deepest: Option<(Bone, f32)> = None;
        let mut latest = 0;
        for &LowPoints { frame, watched, .. } in &self.samples {
            let previous = std::mem::replace(&mut latest, frame);
            let Some((joint, height)) = watched else { continue };
            if floor - height > self.tolerance * SUNK * surface.size {
                Excess::note(&mut excess, previous, frame, floor - height);
                deepest = deepest.filter(|known| known.1 < height).or(Some((joint, height)));
            }
        }
        let Excess { first, last, worst, .. } = excess?;
        let (joint, _) = deepest?;
        let message = format!("goes {} under the floor", with_unit(worst.into()));
        let fault = Fault::new(FaultKind::OffFloor, rig, joint, worst.into(), message);
        // A flight is often made on the spot, with the body where it stands.
        let trails = matches!(body.role(joint), Some(Role::Wing | Role::Fin | Role::Tail));
        let may_be_meant = (stood_on.is_none() || (flies && trails)) && Gait::of(motion).is_none();
        Some(FloorFault { fault: fault.during(first..=last), may_be_meant })
    }
}

/// Whether a leg reaches about as far below its hip as at rest.
fn stands(motion: &LegMotion, leg: usize, frame: usize) -> bool {
    let drop = |vector: DVec3| -vector.dot(motion.up);
    drop(motion.samples[leg][frame].hip_to_ankle())
        > STANDING_DROP * drop(motion.legs[leg].rest.hip_to_ankle())
}

/// The height of each sole, on each frame on which its leg stands.
fn standing_heights(motion: &LegMotion) -> Vec<f64> {
    let of_leg = |leg: usize| {
        let frames = (0..motion.frame_count()).filter(move |&frame| stands(motion, leg, frame));
        frames
            .map(move |frame| motion.legs[leg].sole_height(&motion.samples[leg][frame], motion.up))
    };
    (0..motion.legs.len()).flat_map(of_leg).collect()
}

/// Whether every leg stands at one height for most of the motion, as it does not in a jump or a hover.
fn is_planted_throughout(motion: &LegMotion) -> bool {
    motion.legs.iter().zip(&motion.samples).enumerate().all(|(index, (leg, samples))| {
        let heights: Vec<f64> =
            samples.iter().map(|sample| leg.sole_height(sample, motion.up)).collect();
        let usual = quantile(heights.clone(), 0.5).unwrap_or(0.0);
        let is_planted = |&frame: &usize| {
            stands(motion, index, frame) && (heights[frame] - usual).abs() < PLANTED * leg.length
        };
        4 * (0..heights.len()).filter(is_planted).count() > 3 * heights.len()
    })
}
