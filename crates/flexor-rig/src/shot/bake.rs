//! Samples a shot into a clip, with frames as SIMD lanes and runs of them across cores.

use std::collections::BTreeMap;

use flexor::{Bone, Clip, InstructionSet, PoseRecorder, Transform};

use super::face::FaceReader;
use super::lost_pins::lost_pins;
use super::player::{BLOCK, ShotPlayer};
use super::playing::threads;
use super::{Shot, checked_fps};
use crate::error::EditError;
use crate::evaluate::EvaluationScope;
use crate::rig::ComponentId;
use crate::{Warning, WarningKind};

/// How many frames are evaluated between two reports of progress.
const FRAMES_PER_REPORT: usize = 64 * BLOCK;
/// A length is often a whole number of frames that was rounded on its way here. So it may pass a frame
/// by this part of a frame, and this part of itself, without adding another.
const FRAME_ROUNDING: f64 = 0.01;
const LENGTH_ROUNDING: f64 = 2e-7;

/// How to sample a shot into a clip.
///
/// ```
/// let options = flexor_rig::BakeOptions::default().with_name("wave").with_fps(60.0);
/// assert_eq!(options.fps, Some(60.0));
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BakeOptions {
    /// The new clip's name. The default is `flexor`.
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

impl BakeOptions {
    /// Names the new clip.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Samples this many frames a second, or with `None` at the shot's own rate.
    #[must_use]
    pub fn with_fps(self, fps: impl Into<Option<f32>>) -> Self {
        Self { fps: fps.into(), ..self }
    }

    /// Makes the clip this long, or with `None` as long as the shot.
    #[must_use]
    pub fn with_seconds(self, seconds: impl Into<Option<f32>>) -> Self {
        Self { seconds: seconds.into(), ..self }
    }

    /// Runs the limbs on these instructions. Every set gives the same clip.
    #[must_use]
    pub fn with_instruction_set(self, instruction_set: InstructionSet) -> Self {
        Self { instruction_set, ..self }
    }
}

/// A shot as a clip.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BakedShot {
    /// A linear key on every frame, for each property that leaves its rest value or that the base
    /// clip animates. Its named curves are the base clip's, with the face's keys on them.
    pub clip: Clip,
    /// How many frames that is.
    pub frames: usize,
    /// What the limbs ran on.
    pub instruction_set: InstructionSet,
    /// What the clip could not hold exactly, and each pin that could not hold.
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
            let problem = format!("is {seconds}, but must be 0 or more");
            return Err(EditError::invalid("seconds", problem));
        }
        let length = f64::from(seconds) * f64::from(fps);
        let last_frame = (length - FRAME_ROUNDING - LENGTH_ROUNDING * length).ceil().max(0.0);
        if last_frame > f64::from(Self::MAX_FRAME) {
            let problem = format!(
                "of {seconds} at {fps} fps is {last_frame} frames, and the most is {}",
                Self::MAX_FRAME
            );
            return Err(EditError::invalid("seconds", problem));
        }
        Ok(last_frame as usize + 1)
    }

    /// Samples the shot into a clip. With the `threads` feature it uses every core.
    ///
    /// # Errors
    /// As [`frames_to_bake`](Self::frames_to_bake).
    pub fn bake(&self, options: &BakeOptions) -> Result<BakedShot, EditError> {
        self.bake_reporting_to(options, &mut |_| {})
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
        self.bake_reporting_to(options, &mut progress)
    }

    fn bake_reporting_to(
        &self,
        options: &BakeOptions,
        progress: &mut dyn FnMut(f32),
    ) -> Result<BakedShot, EditError> {
        let count = self.frames_to_bake(options)?;
        let fps = options.fps.unwrap_or(self.fps());
        let shot_fps = f64::from(self.fps());
        let frame_in_shot = |index: usize| index as f64 * shot_fps / f64::from(fps);

        let mut whole = BakedRun::empty(self);
        for start in (0..count).step_by(FRAMES_PER_REPORT) {
            let end = count.min(start + FRAMES_PER_REPORT);
            let frames: Vec<f64> = (start..end).map(frame_in_shot).collect();
            let shares = frames.chunks(threads::share_of(frames.len(), BLOCK)).collect();
            let bake_run = |frames| BakedRun::new(self, frames, options.instruction_set);
            for run in threads::map(shares, &bake_run) {
                whole.append(run);
            }
            progress(end as f32 / count as f32);
        }

        let times = (0..count).map(|index| (index as f64 / f64::from(fps)) as f32).collect();
        let failed = |error| EditError::invalid("bake", format!("failed: {error}"));
        let tracks = whole.recorder.into_tracks(&times).map_err(failed)?;
        let named_curves = FaceReader::new(self).bake(&times, frame_in_shot).map_err(failed)?;
        let warning = |(id, frame)| Warning {
            on: self.rig().component_at(id).name().to_owned(),
            frame,
            kind: WarningKind::Shear,
        };
        let mut warnings: Vec<Warning> = whole.first_sheared.into_iter().map(warning).collect();
        for lost in lost_pins(self, frame_in_shot(count - 1).round() as u32) {
            let kind = WarningKind::PinLost { distance: lost.distance as f32 };
            warnings.push(Warning::new(lost.component.name(), lost.first, kind));
        }
        Ok(BakedShot {
            clip: Clip::new(&options.name, tracks)
                .with_frame_rate(fps)
                .with_named_curves(named_curves),
            frames: count,
            instruction_set: options.instruction_set,
            warnings,
        })
    }
}

/// A run of consecutive frames, baked.
struct BakedRun<'a> {
    recorder: PoseRecorder<'a>,
    /// The first frame on which each component's scale came out sheared.
    first_sheared: BTreeMap<ComponentId, u32>,
}

impl<'a> BakedRun<'a> {
    fn empty(shot: &'a Shot) -> Self {
        // A clip with no curves has no length, and is not valid glTF. So one bone always gets a curve.
        let rig = shot.rig();
        let main_component = rig.hips().or(rig.components().first());
        let main_bone = main_component.map_or(Bone::new(0), |component| component.bones()[0]);
        let recorder = PoseRecorder::new(rig.skeleton())
            .with_curves_of(shot.base().map_or(&[], Clip::tracks))
            .with_rotation_curve(main_bone);
        Self { recorder, first_sheared: BTreeMap::new() }
    }

    fn new(shot: &'a Shot, frames: &[f64], instructions: InstructionSet) -> Self {
        let mut run = Self::empty(shot);
        let mut player = ShotPlayer::new(shot);
        for frames in frames.chunks(BLOCK) {
            let block = player.play(frames.iter().copied(), EvaluationScope::Pose, instructions);
            let mut poses: [&[Transform]; BLOCK] = [&[]; BLOCK];
            for (index, evaluated) in block.frames.iter().enumerate() {
                poses[index] = evaluated.pose();
                for &id in &evaluated.sheared {
                    run.first_sheared.entry(id).or_insert(frames[index] as u32);
                }
            }
            run.recorder.record_all(&poses[..frames.len()]);
        }
        run
    }

    /// Adds the run that follows this one.
    fn append(&mut self, next: Self) {
        self.recorder.append(next.recorder);
        for (id, frame) in next.first_sheared {
            self.first_sheared.entry(id).or_insert(frame);
        }
    }
}
