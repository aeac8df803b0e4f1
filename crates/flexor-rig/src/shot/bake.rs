use std::collections::BTreeMap;
use std::sync::Arc;

use flexor::{
    Bone, Clip, Curve, InstructionSet, Interpolation, Keyable, Pose, Quat, Track, Transform, Vec3,
};

use super::{BLOCK, Shot, checked_fps};
use crate::{EditError, Warning, WarningKind};

/// How many frames are evaluated before they are packed into curves, which bounds the memory for poses.
const WAVE: usize = 32 * BLOCK;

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
pub struct Baked {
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
    pub fn bake(&self, options: &BakeOptions) -> Result<Baked, EditError> {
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
    ) -> Result<Baked, EditError> {
        let count = self.frames_to_bake(options)?;
        let fps = options.fps.unwrap_or(self.fps());
        let mut recorder = Recorder::new(self, count);
        let mut first_sheared = BTreeMap::new();
        for start in (0..count).step_by(WAVE) {
            let in_shot = |index: usize| index as f64 * f64::from(self.fps()) / f64::from(fps);
            let frames: Vec<f64> = (start..count.min(start + WAVE)).map(in_shot).collect();
            for (frame, (pose, sheared)) in
                frames.iter().zip(self.pose_frames(&frames, options.instruction_set))
            {
                recorder.record(&pose);
                for id in sheared {
                    first_sheared.entry(id).or_insert(*frame as u32);
                }
            }
            progress((start + frames.len()) as f32 / count as f32);
        }
        let times = (0..count).map(|index| (index as f64 / f64::from(fps)) as f32).collect();
        let tracks = recorder
            .into_tracks(&times)
            .map_err(|error| EditError::invalid("bake", format!("failed: {error}")))?;
        let warning = |(id, frame)| Warning {
            on: self.rig.get(id).name().to_owned(),
            frame,
            kind: WarningKind::Shear,
        };
        Ok(Baked {
            clip: Clip::new(&options.name, tracks).with_frame_rate(fps),
            frames: count,
            instruction_set: options.instruction_set,
            warnings: first_sheared.into_iter().map(warning).collect(),
        })
    }
}

/// Gathers poses into curves, starting each when its property first leaves rest.
struct Recorder<'a> {
    rest: &'a [Transform],
    bones: Vec<Properties>,
    recorded: usize,
    total: usize,
}

#[derive(Clone, Default)]
struct Properties {
    translation: Option<Vec<Vec3>>,
    rotation: Option<Vec<Quat>>,
    scale: Option<Vec<Vec3>>,
}

impl<'a> Recorder<'a> {
    fn new(shot: &'a Shot, total: usize) -> Self {
        let rest = shot.rig.skeleton().rest();
        let mut bones = vec![Properties::default(); rest.len()];
        for track in shot.base().map_or(&[][..], Clip::tracks) {
            if let Some(bone) = bones.get_mut(track.bone.index()) {
                bone.translation = track.translation.as_ref().map(|_| Vec::with_capacity(total));
                bone.rotation = track.rotation.as_ref().map(|_| Vec::with_capacity(total));
                bone.scale = track.scale.as_ref().map(|_| Vec::with_capacity(total));
            }
        }
        // A clip with no curves has no length, and is not valid glTF.
        let carrier = shot
            .rig
            .hips()
            .or(shot.rig.components().first())
            .map_or(0, |component| component.bones()[0].index());
        if let Some(bone) = bones.get_mut(carrier) {
            bone.rotation.get_or_insert_default();
        }
        Self { rest, bones, recorded: 0, total }
    }

    fn record(&mut self, pose: &Pose) {
        let progress = (self.recorded, self.total);
        for ((bone, local), rest) in self.bones.iter_mut().zip(pose.iter()).zip(self.rest) {
            record(&mut bone.translation, local.translation, rest.translation, progress);
            record(&mut bone.rotation, local.rotation, rest.rotation, progress);
            record(&mut bone.scale, local.scale, rest.scale, progress);
        }
        self.recorded += 1;
    }

    fn into_tracks(self, times: &Arc<[f32]>) -> Result<Vec<Track>, flexor::Error> {
        let mut tracks = Vec::new();
        for (index, mut bone) in self.bones.into_iter().enumerate() {
            if let Some(rotations) = &mut bone.rotation {
                for key in 1..rotations.len() {
                    if rotations[key].dot(rotations[key - 1]) < 0.0 {
                        rotations[key] = -rotations[key];
                    }
                }
            }
            let mut track = Track::new(Bone::new(index));
            track.translation = curve(times, bone.translation)?;
            track.rotation = curve(times, bone.rotation)?;
            track.scale = curve(times, bone.scale)?;
            if track.key_times().next().is_some() {
                tracks.push(track);
            }
        }
        Ok(tracks)
    }
}

fn record<T: Copy + PartialEq>(
    values: &mut Option<Vec<T>>,
    value: T,
    rest: T,
    (recorded, total): (usize, usize),
) {
    if values.is_none() && value != rest {
        values.insert(Vec::with_capacity(total)).resize(recorded, rest);
    }
    if let Some(values) = values {
        values.push(value);
    }
}

fn curve<T: Keyable>(
    times: &Arc<[f32]>,
    values: Option<Vec<T>>,
) -> Result<Option<Curve<T>>, flexor::Error> {
    values.map(|values| Curve::new(Interpolation::Linear, times.clone(), values)).transpose()
}
