//! From a shot to a clip, and from that to a file.

use std::path::Path;

use flexor::{Clip, InstructionSet};
use flexor_io::{Export, limits};
use flexor_rig::{BakeOptions, Shot};
use serde::{Deserialize, Serialize};

use crate::shot_file::{refuse_character, write_text};
use crate::{Document, Error};

/// How a shot becomes a clip. A saved shot holds these too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BakeSettings {
    /// The new clip's name. The default is `flexor`.
    pub name: String,
    /// How densely to sample, which never retimes. The default is the rate that numbers the frames.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fps: Option<f32>,
    /// The length. The default runs to the last key or the base clip's end, whichever is later.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f32>,
    /// Whether the character's spring bones are simulated into the clip.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub springs: bool,
    /// A force on them, in the scene and in the units of their stiffness.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wind: Option<[f32; 3]>,
    /// The time at which the body is handed to physics, in seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ragdoll_from: Option<f32>,
    /// Whether an export gets the ragdoll as OMI physics, if the file has none of its own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub write_ragdoll: bool,
}

impl Default for BakeSettings {
    fn default() -> Self {
        Self {
            name: "flexor".to_owned(),
            fps: None,
            seconds: None,
            springs: false,
            wind: None,
            ragdoll_from: None,
            write_ragdoll: false,
        }
    }
}

impl BakeSettings {
    /// Whether a bake differs from the shot's own poses, by springs or a ragdoll.
    pub fn simulates(&self) -> bool {
        self.springs || self.ragdoll_from.is_some()
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if let Some(from) = self.ragdoll_from.filter(|from| !from.is_finite() || *from < 0.0) {
            return Err(Error::new(format!("`ragdoll_from` must be 0 or more, not {from}")));
        }
        if let Some(wind) = self.wind.filter(|wind| !wind.iter().all(|part| part.abs() <= 1e6)) {
            return Err(Error::new(format!(
                "`wind` must be at most 1e6 on each axis, not {wind:?}"
            )));
        }
        if let Some(fps) = self.fps.filter(|fps| !fps.is_finite() || *fps <= 0.0) {
            return Err(Error::new(format!("`fps` must be more than 0, not {fps}")));
        }
        if let Some(seconds) = self.seconds.filter(|seconds| !seconds.is_finite() || *seconds < 0.0)
        {
            return Err(Error::new(format!("`seconds` must be 0 or more, not {seconds}")));
        }
        Ok(())
    }
}

/// What [`Document::bake`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Baked {
    /// The motion, with linear keys on every frame.
    pub clip: Clip,
    /// How many frames were sampled.
    pub frames: usize,
    /// How many of them there are to a second.
    pub fps: f32,
    /// What the limbs ran on.
    pub instruction_set: InstructionSet,
    /// Where the clip is not quite the shot.
    pub warnings: Vec<String>,
}

impl Document {
    /// How the shot is baked.
    pub fn bake_settings(&self) -> &BakeSettings {
        &self.state().bake
    }

    /// Changes how the shot is baked.
    ///
    /// # Errors
    /// A value is out of range.
    pub fn set_bake_settings(&mut self, settings: BakeSettings) -> Result<(), Error> {
        settings.check()?;
        self.step(|state, _| {
            state.bake = settings;
            Ok(())
        })
    }

    /// How long a bake lasts.
    pub fn seconds(&self) -> f32 {
        self.bake_settings().seconds.unwrap_or_else(|| self.shot().seconds())
    }

    /// The frame at which a bake ends, numbered as keys are.
    pub fn last_frame(&self) -> u32 {
        let mut options = BakeOptions::default();
        options.seconds = self.bake_settings().seconds;
        self.shot().frames_to_bake(&options).map_or(Shot::MAX_FRAME, |frames| frames as u32 - 1)
    }

    /// Evaluates every frame. The same shot always gives the same bits on one instruction set.
    ///
    /// # Errors
    /// The clip would be past the limits on frames or keys, or the settings ask for
    /// [springs](Self::springs) or a [ragdoll](Self::ragdoll) that the character cannot have.
    pub fn bake(&self) -> Result<Baked, Error> {
        self.bake_with_progress(|_| {})
    }

    /// As [`bake`](Self::bake), saying now and then what fraction is done.
    ///
    /// # Errors
    /// As [`bake`](Self::bake).
    pub fn bake_with_progress(&self, progress: impl FnMut(f32)) -> Result<Baked, Error> {
        let settings = self.bake_settings();
        let (fps, seconds) = (settings.fps.unwrap_or(self.shot().fps()), self.seconds());
        let frames = (f64::from(seconds) * f64::from(fps)) as usize;
        limits::check_output(frames.saturating_add(1), self.rig().skeleton().bone_count())
            .map_err(|error| {
                self.blame(format!("{seconds} s at {fps} fps is too long: {error}"))
            })?;

        let mut options = BakeOptions::default();
        (options.name, options.fps, options.seconds) =
            (settings.name.clone(), settings.fps, settings.seconds);
        let keyed = self
            .shot()
            .bake_with_progress(&options, progress)
            .map_err(|error| self.blame(error))?;
        let warnings = keyed.warnings.iter().map(ToString::to_string).collect();
        let mut baked = Baked {
            clip: keyed.clip,
            frames: keyed.frames,
            fps,
            instruction_set: keyed.instruction_set,
            warnings,
        };
        self.simulate(&mut baked)?;
        Ok(baked)
    }

    /// Writes the character with the baked clip as its last animation: as text if the name ends in
    /// `.gltf`, and otherwise as GLB, which is VRM's container too. It may replace the character.
    ///
    /// # Errors
    /// The file cannot be written. An existing one is left as it was.
    pub fn export(&self, baked: &Baked, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(self.to_export(baked)?.save(path)?)
    }

    /// Internal: it may change in any release.
    ///
    /// Does [`export`](Self::export) and [`save_copy`](Self::save_copy), but writes neither file
    /// until both have been put together.
    ///
    /// # Errors
    /// As those two.
    #[doc(hidden)]
    pub fn export_with_shot(
        &self,
        baked: &Baked,
        path: impl AsRef<Path>,
        shot: impl AsRef<Path>,
    ) -> Result<(), Error> {
        let text = self.shot_text(shot.as_ref())?;
        refuse_character(shot.as_ref())?;
        self.export(baked, path)?;
        write_text(shot.as_ref(), &text)
    }

    /// What [`export`](Self::export) writes, to take more clips or to be turned into bytes.
    ///
    /// # Errors
    /// The character's file is damaged in a part that posing did not need.
    pub fn to_export(&self, baked: &Baked) -> Result<Export, Error> {
        let mut export = self.asset.export()?;
        if let Some(reposed) = &self.state().reposed {
            export.set_rest(reposed)?;
        }
        if self.bake_settings().write_ragdoll && !self.has_own_ragdoll() {
            export.set_ragdoll(self.ragdoll()?.description())?;
        }
        match self.base().clip.filter(|_| self.clip_source().is_none()) {
            Some(base) => export.add_clip_over(&baked.clip, base, self.base().repeat)?,
            None => export.add_clip(&baked.clip)?,
        }
        Ok(export)
    }

    /// An error about the document as a whole, which names its shot or else its character.
    pub(crate) fn blame(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(cause).in_file(self.path().unwrap_or(self.character_path()))
    }
}
