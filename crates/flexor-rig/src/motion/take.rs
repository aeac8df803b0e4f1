//! A motion, sampled at every frame.

use flexor::glam::DVec3;
use flexor::{Bone, Pose};

use super::sole::{Footfall, Leg};
use crate::scene::ScenePose;
use crate::{Kind, Rig, Shot};

/// How many frames are evaluated at a time, which bounds the memory that poses take.
const BATCH: usize = 1024;

/// What the legs do through a motion.
#[derive(Debug)]
pub(super) struct Take {
    pub(super) fps: f64,
    pub(super) up: DVec3,
    pub(super) legs: Vec<Leg>,
    /// By leg, then by frame.
    pub(super) footfalls: Vec<Vec<Footfall>>,
    joints: Vec<Bone>,
    last_joints: Vec<DVec3>,
    size: f64,
    /// How far the limbs' joints move on average from each frame to the next, in limb lengths.
    strides: Vec<f64>,
}

impl Take {
    pub(super) fn new(rig: &Rig, fps: f32) -> Self {
        let legs = Leg::all(rig);
        let limbs =
            || rig.components().iter().filter(|one| matches!(one.kind(), Kind::Limb | Kind::Fold));
        Self {
            fps: f64::from(fps),
            up: rig.up().as_dvec3(),
            footfalls: vec![Vec::new(); legs.len()],
            legs,
            joints: limbs().flat_map(|limb| limb.bones()).copied().collect(),
            last_joints: Vec::new(),
            size: limbs().map(|limb| f64::from(limb.size())).reduce(f64::max).unwrap_or(1.0),
            strides: Vec::new(),
        }
    }

    /// Frames 0 to `last` of a shot. `visit` sees each too.
    pub(super) fn of_shot(shot: &Shot, last: u32, mut visit: impl FnMut(&mut ScenePose)) -> Self {
        let mut take = Self::new(shot.rig(), shot.fps());
        let frames: Vec<f32> = (0..=last.min(Shot::MAX_FRAME)).map(|frame| frame as f32).collect();
        for pose in frames.chunks(BATCH).flat_map(|frames| shot.poses(frames)) {
            visit(&mut take.record(shot.rig(), pose));
        }
        take
    }

    pub(super) fn record(&mut self, rig: &Rig, pose: Pose) -> ScenePose {
        let mut scene = ScenePose::new(rig.skeleton(), pose);
        for (leg, footfalls) in self.legs.iter().zip(&mut self.footfalls) {
            footfalls.push(leg.footfall(&mut scene));
        }
        let joints: Vec<DVec3> =
            self.joints.iter().map(|&bone| scene.get(bone).position()).collect();
        if !self.last_joints.is_empty() {
            let moved: f64 =
                joints.iter().zip(&self.last_joints).map(|(now, was)| now.distance(*was)).sum();
            self.strides.push(moved / (joints.len() as f64 * self.size));
        }
        self.last_joints = joints;
        scene
    }

    pub(super) fn frames(&self) -> usize {
        self.footfalls.first().map_or(self.strides.len() + 1, Vec::len)
    }

    /// Whether the whole body jumps from this frame to the next, as it does after a leading T-pose.
    pub(super) fn cuts_after(&self, frame: usize) -> bool {
        let stride = |frame: usize| self.strides.get(frame).copied().unwrap_or(0.0);
        let around = stride(frame.wrapping_sub(1)).max(stride(frame + 1));
        stride(frame) > 0.12 && stride(frame) > 4.0 * around
    }

    /// The nearest whole number of frames, and at least one.
    pub(super) fn frames_in(&self, seconds: f64) -> usize {
        ((seconds * self.fps).round() as usize).max(1)
    }

    pub(super) fn level(&self, vector: DVec3) -> DVec3 {
        vector.reject_from_normalized(self.up)
    }
}

/// The value that this fraction of them lie below.
pub(super) fn quantile(values: impl Iterator<Item = f64>, fraction: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    let index = (values.len().checked_sub(1)? as f64 * fraction).round() as usize;
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}

/// From 0 to 1 as `t` goes, starting and ending at rest.
pub(super) fn smoothstep(t: f64) -> f64 {
    let t = t.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// The stretches of frames below `count` for which `holds`.
pub(super) fn runs(count: usize, holds: impl Fn(usize) -> bool) -> Vec<std::ops::Range<usize>> {
    let mut runs: Vec<std::ops::Range<usize>> = Vec::new();
    for frame in (0..count).filter(|&frame| holds(frame)) {
        match runs.last_mut() {
            Some(run) if run.end == frame => run.end += 1,
            _ => runs.push(frame..frame + 1),
        }
    }
    runs
}
