//! Joins a shot to the evaluator: samples its base and its keys, and evaluates them a block of frames
//! at a time, in memory that is kept from one block to the next.

use flexor::wide::MAX_WIDTH;
use flexor::{InstructionSet, Transform};

use super::Shot;
use super::sampler::ShotReader;
use crate::channels::Channels;
use crate::evaluate::{EvaluatedFrame, EvaluationScope, Evaluator};

/// The most frames in a block. Every lane width divides it.
pub(super) const BLOCK: usize = MAX_WIDTH;

pub(crate) struct ShotPlayer<'a> {
    shot: &'a Shot,
    keys: ShotReader<'a>,
    evaluator: Evaluator,
    /// The channels of each frame of a block.
    channels: Vec<Channels>,
    /// How many frames have been added to this block.
    added: usize,
}

impl<'a> ShotPlayer<'a> {
    pub(super) fn new(shot: &'a Shot) -> Self {
        Self {
            shot,
            keys: ShotReader::new(shot),
            evaluator: Evaluator::new(shot.rig()),
            channels: Vec::new(),
            added: 0,
        }
    }

    /// Evaluates up to [`BLOCK`] frames over the shot's own base.
    pub(super) fn play(
        &mut self,
        frames: impl IntoIterator<Item = f64>,
        scope: EvaluationScope,
        instructions: InstructionSet,
    ) -> PlayedBlock<'_> {
        for frame in frames {
            self.add_frame(frame, None);
        }
        self.evaluate_block(scope, instructions)
    }

    /// Adds a frame to the block, over `base` or else the shot's own base.
    ///
    /// Give a base for every frame that a player plays, or for none: the shot's own base writes only
    /// the bones that its clip animates, and leaves the rest as the last block had them.
    pub(super) fn add_frame(&mut self, frame: f64, base: Option<&[Transform]>) {
        let evaluated = self.evaluator.frame_mut(self.added);
        if let Some(base) = base {
            evaluated.base_mut().copy_from_slice(base);
        } else {
            self.shot.sample_base(frame, evaluated.base_mut());
        }
        evaluated.restart(None);

        if self.channels.len() == self.added {
            self.channels.push(Channels::new(self.shot.rig()));
        }
        self.keys.sample(frame, &mut self.channels[self.added]);
        self.added += 1;
    }

    /// Evaluates the frames that have been added, and starts a new block.
    pub(super) fn evaluate_block(
        &mut self,
        scope: EvaluationScope,
        instructions: InstructionSet,
    ) -> PlayedBlock<'_> {
        let count = std::mem::take(&mut self.added);
        let channels = &self.channels[..count];
        // The only error is a cycle, and every change to a shot refuses those.
        self.evaluator.evaluate(channels, scope, instructions).ok();
        PlayedBlock { frames: &mut self.evaluator.frames_mut()[..count], channels }
    }
}

/// A block's frames, and the channels of each.
pub(super) struct PlayedBlock<'a> {
    pub(super) frames: &'a mut [EvaluatedFrame],
    pub(super) channels: &'a [Channels],
}
