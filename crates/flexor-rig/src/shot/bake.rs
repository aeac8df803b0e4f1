use std::collections::BTreeMap;

use flexor::{Clip, InstructionSet};
use rayon::prelude::*;

use super::playing::BLOCK;
use super::recorder::Recorder;
use super::{Player, Shot, checked_fps};
use crate::rig::ComponentId;
use crate::{EditError, Warning, WarningKind};

/// How many frames are evaluated between two reports of progress.
const WAVE: usize = 64 * BLOCK;

/// How to sample a shot into a clip.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BakeOptions {
    /// The new clip's name.
    pub name: String,
    /// How densely to sample. It never retimes. The default is the shot's own rate.
    pub fps: Option<f32>,
    /// How long the clip is. The default is [`Shot::seconds`].
    pub seconds: Option<f32>,
    /// What the limbs run on. The default is the widest that this processor has.
    pub instruction_set: InstructionSet,
}

impl Default for BakeOptions {
    fn default() -> Self {
        Self {
            name: "flexor".to_owned(),
            fps: None,
            seconds: None,
            instruction_set: InstructionSet::best(),
        }
    }
}

/// A shot as a clip.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BakedShot {
    /// A linear key on every frame, for each property that leaves its rest value or that the base
    /// clip animates.
    pub clip: Clip,
    /// How many frames that is.
    pub frames: usize,
    /// What the limbs ran on.
    pub instruction_set: InstructionSet,
    /// What the clip could not hold exactly.
    pub warnings: Vec<Warning>,
}

impl Shot {
    /// How many frames a bake would have: from 0 up to and including its end.
    ///
    /// # Errors
    /// The rate or length is out of range, or there would be more than [`Shot::MAX_FRAME`] frames.
    pub fn frames_to_bake(&self, options: &BakeOptions) -> Result<usize, EditError> {
        let fps = checked_fps(options.fps.unwrap_or(self.fps()))?;
        let seconds = options.seconds.unwrap_or(self.seconds());
        if !(seconds >= 0.0 && seconds.is_finite()) {
            return Err(EditError::invalid(
                "seconds",
                format!("is {seconds}, but must be 0 or more"),
            ));
        }
        // A length is often a whole number of frames that was rounded on its way here.
        let spans = f64::from(seconds) * f64::from(fps);
        let spans = (spans - 0.01 - 2e-7 * spans).ceil().max(0.0);
        if spans > f64::from(Self::MAX_FRAME) {
            let problem = format!(
                "of {seconds} at {fps} fps is {spans} frames, and the most is {}",
                Self::MAX_FRAME
            );
            return Err(EditError::invalid("seconds", problem));
        }
        Ok(spans as usize + 1)
    }

    /// Samples the shot into a clip, with frames as lanes and blocks of them across cores.
    ///
    /// # Errors
    /// As [`frames_to_bake`](Self::frames_to_bake).
    pub fn bake(&self, options: &BakeOptions) -> Result<BakedShot, EditError> {
        self.bake_with_progress(options, |_| {})
    }

    /// As [`bake`](Self::bake), saying now and then what fraction is done.
    ///
    /// # Errors
    /// As [`frames_to_bake`](Self::frames_to_bake).
    pub fn bake_with_progress(
        &self,
        options: &BakeOptions,
        mut progress: impl FnMut(f32),
    ) -> Result<BakedShot, EditError> {
        let count = self.frames_to_bake(options)?;
        let fps = options.fps.unwrap_or(self.fps());
        let mut whole = Run::new(self);
        for start in (0..count).step_by(WAVE) {
            let in_shot = |index: usize| index as f64 * f64::from(self.fps()) / f64::from(fps);
            let frames: Vec<f64> = (start..count.min(start + WAVE)).map(in_shot).collect();
            let share = frames.len().div_ceil(rayon::current_num_threads()).next_multiple_of(BLOCK);
            let run = |frames| Run::of(self, frames, options.instruction_set);
            let runs: Vec<Run<'_>> = frames.par_chunks(share).map(run).collect();
            runs.into_iter().for_each(|run| whole.append(run));
            progress((start + frames.len()) as f32 / count as f32);
        }
        let Run { recorder, first_sheared } = whole;
        let times = (0..count).map(|index| (index as f64 / f64::from(fps)) as f32).collect();
        let tracks = recorder
            .into_tracks(&times)
            .map_err(|error| EditError::invalid("bake", format!("failed: {error}")))?;
        let warning = |(id, frame)| Warning {
            on: self.rig.get(id).name().to_owned(),
            frame,
            kind: WarningKind::Shear,
        };
        Ok(BakedShot {
            clip: Clip::new(&options.name, tracks).with_frame_rate(fps),
            frames: count,
            instruction_set: options.instruction_set,
            warnings: first_sheared.into_iter().map(warning).collect(),
        })
    }
}

/// Frames that follow each other, baked.
struct Run<'a> {
    recorder: Recorder<'a>,
    /// The first frame on which each component's scale came out sheared.
    first_sheared: BTreeMap<ComponentId, u32>,
}

impl<'a> Run<'a> {
    fn new(shot: &'a Shot) -> Self {
        Self { recorder: Recorder::new(shot), first_sheared: BTreeMap::new() }
    }

    fn of(shot: &'a Shot, frames: &[f64], instructions: InstructionSet) -> Self {
        let (mut run, mut player) = (Self::new(shot), Player::new(shot, None));
        for frames in frames.chunks(BLOCK) {
            let block = player.play(frames.iter().copied(), instructions);
            run.recorder.record(&block.iter().map(|one| &**one.pose()).collect::<Vec<_>>());
            for (instant, &frame) in block.iter().zip(frames) {
                for &id in &instant.sheared {
                    run.first_sheared.entry(id).or_insert(frame as u32);
                }
            }
        }
        run
    }

    fn append(&mut self, next: Self) {
        self.recorder.append(next.recorder);
        for (id, frame) in next.first_sheared {
            self.first_sheared.entry(id).or_insert(frame);
        }
    }
}
