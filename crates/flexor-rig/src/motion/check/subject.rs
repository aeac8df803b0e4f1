//! A figure made ready to be judged by its surface, and the frames on which it is.

use flexor::{Bone, ModelPose, Pose, Vec3};

use super::body::Body;
use super::surface::Surface;
use crate::{Character, Rig, Shot};

/// The surface is looked at this many times a second, and at most this many times in all.
const SAMPLES_PER_SECOND: f32 = 30.0;
const MOST_SAMPLES: u32 = 1000;
/// How many poses are evaluated at a time.
const BATCH: usize = 16;

pub(super) struct Subject {
    pub(super) rig: Rig,
    pub(super) body: Body,
    pub(super) surface: Surface,
    pub(super) rest: ModelPose,
}

/// The subject on one frame.
pub(super) struct Sample<'a> {
    pub(super) frame: usize,
    pub(super) pose: &'a Pose,
    pub(super) model: &'a ModelPose,
    /// The surface's points in the scene.
    pub(super) points: &'a [Vec3],
    /// By bone, the length of its longest axis in the scene over that at rest.
    scales: &'a [f32],
}

impl Sample<'_> {
    pub(super) fn scale(&self, bone: Bone) -> f32 {
        self.scales[bone.index()]
    }

    /// Whether a bone is scaled to nothing, which is how a clip hides a part.
    pub(super) fn hides(&self, bone: Bone) -> bool {
        self.scale(bone) < 0.1
    }
}

impl Subject {
    pub(super) fn new(character: &Character, rig: &Rig) -> Self {
        let body = Body::of(rig);
        let rest = ModelPose::rest(rig.skeleton());
        Self { rig: rig.clone(), surface: Surface::new(character, &body, &rest), body, rest }
    }

    /// Shows `visit` some of the frames from 0 to `last_frame`, in order.
    pub(super) fn watch(&self, shot: &Shot, last_frame: u32, visit: &mut dyn FnMut(&Sample<'_>)) {
        let last_frame = last_frame.min(Shot::MAX_FRAME);
        let stride = ((shot.fps() / SAMPLES_PER_SECOND) as u32).max(last_frame / MOST_SAMPLES + 1);
        // Each sample is later in its stride than the last, or all might fall on one phase of a cycle.
        let frames = (0..=last_frame / stride).map(|n| (n * stride + n % stride).min(last_frame));
        let frames: Vec<f32> = frames.map(|frame| frame as f32).collect();

        let longest_axes = |model: &ModelPose| -> Vec<f32> {
            let axes = model.matrices().iter().map(|matrix| matrix.matrix3);
            axes.map(|m| m.x_axis.length().max(m.y_axis.length()).max(m.z_axis.length())).collect()
        };
        let at_rest = longest_axes(&self.rest);
        let mut model = self.rest.clone();
        for batch in frames.chunks(BATCH) {
            for (&frame, pose) in batch.iter().zip(&shot.poses(batch)) {
                model.update(self.rig.skeleton(), pose);
                let mut scales = longest_axes(&model);
                scales.iter_mut().zip(&at_rest).for_each(|(scale, rest)| *scale /= rest.max(1e-12));
                let points = self.surface.posed(&model);
                visit(&Sample {
                    frame: frame as usize,
                    pose,
                    model: &model,
                    points: &points,
                    scales: &scales,
                });
            }
        }
    }
}

/// The frames on which something has been past a limit, and the most that it has been.
#[derive(Clone, Copy)]
pub(super) struct Excess {
    pub(super) first: usize,
    pub(super) last: usize,
    pub(super) worst: f32,
    /// Whether it has been so on two samples in a row.
    pub(super) lasts: bool,
}

impl Excess {
    /// Takes in a later frame. `previous` is that of the sample before it.
    pub(super) fn note(excess: &mut Option<Self>, previous: usize, frame: usize, amount: f32) {
        let known =
            excess.get_or_insert(Self { first: frame, last: frame, worst: amount, lasts: false });
        known.lasts |= known.last == previous && previous < frame;
        known.last = frame;
        known.worst = known.worst.max(amount);
    }
}
