//! Where the legs are on every frame of a motion, and where the motion has a cut.

use flexor::glam::DVec3;
use flexor::{Bone, Pose};

use super::sole::{LegSample, TrackedLeg, limbs};
use crate::scene::ScenePose;
use crate::{Rig, Shot};

/// How many frames are evaluated at a time, and the most frames times bones. These bound the memory
/// that poses take.
const FRAMES_PER_BATCH: usize = 1024;
const TRANSFORMS_PER_BATCH: usize = 1 << 20;
/// A step from one frame to the next is a cut if the limbs' joints move by this many limb lengths,
const CUT_DISTANCE: f64 = 0.12;
/// and by this many times as much as in the steps on either side.
const CUT_RATIO: f64 = 4.0;

/// What the legs do through a motion. Everything is in the scene.
#[derive(Debug)]
pub(super) struct LegMotion {
    pub(super) fps: f64,
    pub(super) up: DVec3,
    pub(super) legs: Vec<TrackedLeg>,
    /// By leg, then by frame.
    pub(super) samples: Vec<Vec<LegSample>>,
    /// The joints of all limbs, arms too, which are watched for cuts.
    joints: Vec<Bone>,
    /// Where they were on the last frame that was added.
    last_positions: Vec<DVec3>,
    longest_limb: f64,
    /// How far they move on average from each frame to the next, in limb lengths.
    step_sizes: Vec<f64>,
}

impl LegMotion {
    /// A motion with no frames yet.
    pub(super) fn new(rig: &Rig, fps: f32) -> Self {
        let legs = TrackedLeg::all(rig);
        let limb_lengths = limbs(rig).map(|limb| f64::from(limb.size()));
        Self {
            fps: f64::from(fps),
            up: rig.up().as_dvec3(),
            samples: vec![Vec::new(); legs.len()],
            legs,
            joints: limbs(rig).flat_map(|limb| limb.bones()).copied().collect(),
            last_positions: Vec::new(),
            longest_limb: limb_lengths.reduce(f64::max).unwrap_or(1.0),
            step_sizes: Vec::new(),
        }
    }

    /// Frames 0 to `last` of a shot. `visit` is shown each pose too, since they are not kept.
    pub(super) fn of_shot(shot: &Shot, last: u32, visit: &mut dyn FnMut(&mut ScenePose)) -> Self {
        let mut motion = Self::new(shot.rig(), shot.fps());
        let frames: Vec<f32> = (0..=last.min(Shot::MAX_FRAME)).map(|frame| frame as f32).collect();
        for samples in &mut motion.samples {
            samples.reserve_exact(frames.len());
        }
        let fitting = TRANSFORMS_PER_BATCH / shot.rig().skeleton().bone_count().max(1);
        for batch in frames.chunks(fitting.clamp(1, FRAMES_PER_BATCH)) {
            for pose in shot.poses(batch) {
                visit(&mut motion.add_frame(shot.rig(), pose));
            }
        }
        motion
    }

    /// Measures the next frame, and gives its pose back with those bones already placed.
    pub(super) fn add_frame(&mut self, rig: &Rig, pose: Pose) -> ScenePose {
        let mut scene = ScenePose::new(rig.skeleton(), pose);
        for (leg, samples) in self.legs.iter().zip(&mut self.samples) {
            samples.push(leg.sample(&mut scene));
        }
        let positions: Vec<DVec3> =
            self.joints.iter().map(|&bone| scene.get(bone).position()).collect();
        if !self.last_positions.is_empty() {
            let pairs = positions.iter().zip(&self.last_positions);
            let moved: f64 = pairs.map(|(now, before)| now.distance(*before)).sum();
            self.step_sizes.push(moved / (positions.len() as f64 * self.longest_limb));
        }
        self.last_positions = positions;
        scene
    }

    pub(super) fn frame_count(&self) -> usize {
        self.samples.first().map_or(self.step_sizes.len() + 1, Vec::len)
    }

    /// Whether the whole body jumps from this frame to the next, as it does after a leading T-pose.
    pub(super) fn cuts_after(&self, frame: usize) -> bool {
        let step = |frame: usize| self.step_sizes.get(frame).copied().unwrap_or(0.0);
        let before = frame.checked_sub(1).map_or(0.0, step);
        let after = step(frame + 1);
        step(frame) > CUT_DISTANCE && step(frame) > CUT_RATIO * before.max(after)
    }

    /// The nearest whole number of frames, and at least one.
    pub(super) fn frames_in(&self, seconds: f64) -> usize {
        ((seconds * self.fps).round() as usize).max(1)
    }

    /// The part of a vector that is along the floor.
    pub(super) fn horizontal(&self, vector: DVec3) -> DVec3 {
        vector.reject_from_normalized(self.up)
    }
}
