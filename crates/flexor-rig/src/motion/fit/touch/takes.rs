//! The stretches of a clip over which a correction is to be smooth.

use flexor::Pose;

use crate::motion::leg_motion::LegMotion;

/// Frames with no cut between them.
pub(super) struct Take {
    /// The first frame of each different pose, and then the frame after the take. While a pose is held, so
    /// is its correction.
    starts: Vec<usize>,
}

impl Take {
    /// Those of a whole clip. A stepped key, which goes from one held pose to another, is a cut too.
    pub(super) fn all(poses: &[Pose], motion: &LegMotion) -> Vec<Self> {
        let is_held = |frame: usize| frame >= poses.len() || poses[frame] == poses[frame - 1];
        let mut takes = Vec::new();
        let mut starts = vec![0];
        for frame in (1..poses.len()).filter(|&frame| !is_held(frame)) {
            starts.push(frame);
            if motion.cuts_after(frame - 1)
                || (frame > 1 && is_held(frame - 1) && is_held(frame + 1))
            {
                takes.push(Self { starts: std::mem::replace(&mut starts, vec![frame]) });
            }
        }
        starts.push(poses.len());
        takes.push(Self { starts });
        takes
    }

    /// The number of steps from its first pose to its last.
    pub(super) fn steps(&self) -> usize {
        self.starts.len() - 2
    }

    /// Each pose's time, from 0 to 1, and its frames.
    pub(super) fn poses(&self) -> impl Iterator<Item = (f64, std::ops::Range<usize>)> {
        let steps = self.steps().max(1) as f64;
        self.starts
            .windows(2)
            .enumerate()
            .map(move |(step, pair)| (step as f64 / steps, pair[0]..pair[1]))
    }

    /// The time and the frame of every `stride`th pose, and of the last.
    pub(super) fn sampled(&self, stride: usize) -> impl Iterator<Item = (f64, usize)> {
        let poses = self
            .poses()
            .enumerate()
            .filter(move |(step, _)| step % stride == 0 || *step == self.steps());
        poses.map(|(_, (time, frames))| (time, frames.start))
    }
}
