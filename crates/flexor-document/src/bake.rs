//! Baking: sampling a shot into a clip, and running any simulations over it.

use flexor::{Clip, InstructionSet, Vec3};
use flexor_io::limits;
use flexor_rig::{BakeOptions, Shot};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::clip_names::{self, Replacement};
use crate::rigging::RiggedCharacter;
use crate::simulate::{self, BakedFrames};

/// The strongest wind along any axis, in the units of a spring's stiffness.
const MAX_WIND: f32 = 1e6;

/// How a shot becomes a clip. A saved shot holds these too.
///
/// ```
/// let settings = flexor_document::BakeSettings::default().with_name("wave").with_fps(60.0);
/// # assert_eq!(settings.fps, Some(60.0));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BakeSettings {
    /// The new clip's name. In an export it replaces the character's clip of that name. The default,
    /// `flexor`, replaces none: if it is taken, the clip is `flexor-2`, `flexor-3` and so on.
    pub name: String,
    /// Whether the name `flexor` replaces a clip, as any other name does.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub replace: bool,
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
            name: clip_names::DEFAULT.to_owned(),
            replace: false,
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
    /// Sets [`name`](Self::name).
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Sets [`replace`](Self::replace).
    #[must_use]
    pub fn with_replace(self, replace: bool) -> Self {
        Self { replace, ..self }
    }

    /// Sets [`fps`](Self::fps). `None` is the default.
    #[must_use]
    pub fn with_fps(self, fps: impl Into<Option<f32>>) -> Self {
        Self { fps: fps.into(), ..self }
    }

    /// Sets [`seconds`](Self::seconds). `None` is the default.
    #[must_use]
    pub fn with_seconds(self, seconds: impl Into<Option<f32>>) -> Self {
        Self { seconds: seconds.into(), ..self }
    }

    /// Sets [`springs`](Self::springs).
    #[must_use]
    pub fn with_springs(self, springs: bool) -> Self {
        Self { springs, ..self }
    }

    /// Sets [`wind`](Self::wind). `None` is still air.
    #[must_use]
    pub fn with_wind(self, wind: impl Into<Option<[f32; 3]>>) -> Self {
        Self { wind: wind.into(), ..self }
    }

    /// Sets [`ragdoll_from`](Self::ragdoll_from). `None` is no fall.
    #[must_use]
    pub fn with_ragdoll_from(self, ragdoll_from: impl Into<Option<f32>>) -> Self {
        Self { ragdoll_from: ragdoll_from.into(), ..self }
    }

    /// Sets [`write_ragdoll`](Self::write_ragdoll).
    #[must_use]
    pub fn with_write_ragdoll(self, write_ragdoll: bool) -> Self {
        Self { write_ragdoll, ..self }
    }

    /// Whether a bake differs from the shot's own poses, by springs or a ragdoll.
    pub fn simulates(&self) -> bool {
        self.springs || self.ragdoll_from.is_some()
    }

    /// Refuses a value that is out of range.
    pub(crate) fn check(&self) -> Result<(), Error> {
        if let Some(from) = self.ragdoll_from.filter(|from| !from.is_finite() || *from < 0.0) {
            return Err(Error::new(format!("`ragdoll_from` must be 0 or more, not {from}")));
        }
        if let Some(wind) = self.wind.filter(|wind| !wind.iter().all(|part| part.abs() <= MAX_WIND))
        {
            return Err(Error::new(format!(
                "`wind` must be at most {MAX_WIND:e} on each axis, not {wind:?}"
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

    /// How long a bake of this shot lasts.
    pub(crate) fn seconds_of(&self, shot: &Shot) -> f32 {
        self.seconds.unwrap_or_else(|| shot.seconds())
    }

    /// The frame at which a bake of this shot ends, numbered as its keys are.
    pub(crate) fn last_frame(&self, shot: &Shot) -> u32 {
        let options = self.clone().with_fps(None).sampling();
        shot.frames_to_bake(&options).map_or(Shot::MAX_FRAME, |frames| frames as u32 - 1)
    }

    pub(crate) fn wind_force(&self) -> Vec3 {
        self.wind.map_or(Vec3::ZERO, Vec3::from)
    }

    /// The settings that concern the shot's own poses, before any simulation.
    fn sampling(&self) -> BakeOptions {
        let mut options = BakeOptions::default();
        options.name.clone_from(&self.name);
        options.fps = self.fps;
        options.seconds = self.seconds;
        options
    }
}

/// What [`Document::bake`](crate::Document::bake) gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Baked {
    /// The motion, with linear keys on every frame.
    pub clip: Clip,
    /// How many frames were sampled.
    pub frames: usize,
    /// How many of them there are to a second.
    pub fps: f32,
    /// The SIMD instructions that evaluated the limbs.
    pub instruction_set: InstructionSet,
    /// Where the clip differs from the shot, and which clip an export of it replaces, in words.
    pub warnings: Vec<String>,
}

/// Samples every frame of a shot on its character, and then runs the simulations that `settings` ask
/// for. `own_base` is the base clip, if it is one of the character's own. `progress` is told
/// what fraction of the sampling is done.
pub(crate) fn bake(
    rigged: &RiggedCharacter,
    shot: &Shot,
    own_base: Option<usize>,
    settings: &BakeSettings,
    progress: &mut dyn FnMut(f32),
) -> Result<Baked, Error> {
    let mut baked = sample(shot, settings, progress)?;
    if settings.simulates() {
        add_simulations(rigged, shot, settings, &mut baked)?;
    }
    let clips = &rigged.character().clips;
    let name = clip_names::for_new_clip(clips, &settings.name, settings.replace);
    if let Some(Replacement { removed, mut warning, .. }) = Replacement::among(clips, &name) {
        if own_base == Some(removed) {
            warning += "; that is the base clip, so a shot on the output starts from the new one";
        }
        baked.warnings.push(warning);
    }
    baked.clip = baked.clip.with_name(name);
    Ok(baked)
}

/// The shot's own poses, before any simulation.
fn sample(
    shot: &Shot,
    settings: &BakeSettings,
    progress: &mut dyn FnMut(f32),
) -> Result<Baked, Error> {
    let fps = settings.fps.unwrap_or(shot.fps());
    let seconds = settings.seconds_of(shot);
    let last_frame = (f64::from(seconds) * f64::from(fps)) as usize;
    limits::check_output(last_frame.saturating_add(1), shot.rig().skeleton().bone_count())
        .map_err(|error| Error::new(format!("{seconds} s at {fps} fps is too long: {error}")))?;

    let sampled = shot.bake_with_progress(&settings.sampling(), progress).map_err(Error::new)?;
    Ok(Baked {
        warnings: sampled.warnings.iter().map(ToString::to_string).collect(),
        clip: sampled.clip,
        frames: sampled.frames,
        fps,
        instruction_set: sampled.instruction_set,
    })
}

/// Runs the ragdoll first, so that the springs hang from the falling body and lie on its floor.
fn add_simulations(
    rigged: &RiggedCharacter,
    shot: &Shot,
    settings: &BakeSettings,
    baked: &mut Baked,
) -> Result<(), Error> {
    // Broken springs are reported before any time is spent on a fall.
    let springs = settings.springs.then(|| simulate::springs_of(rigged)).transpose()?;
    let skeleton = &rigged.character().skeleton;
    let frames_of =
        |baked: &Baked| BakedFrames::sample(skeleton, &baked.clip, baked.frames, baked.fps);
    let mut resampled = None;
    let mut frames = if baked.fps == shot.fps() {
        frames_of(baked)
    } else {
        let at_own_rate = sample(shot, &settings.clone().with_fps(None), &mut |_| {})?;
        resampled = Some(frames_of(baked));
        frames_of(&at_own_rate)
    };
    let mut floor = None;
    if let Some(start) = settings.ragdoll_from {
        floor = Some(simulate::fall(
            rigged,
            &mut frames,
            resampled.as_mut(),
            start,
            &mut baked.warnings,
        )?);
    }
    if let Some(springs) = springs {
        let base_loops = || shot.base().is_some() && simulate::ends_meet(&springs, &frames);
        let looping = floor.is_none() && (shot.is_looping() || base_loops());
        let conditions = simulate::SpringConditions { wind: settings.wind_force(), floor, looping };
        simulate::swing(&springs, &mut frames, resampled.as_mut(), conditions)
            .map_err(Error::new)?;
    }
    baked.clip =
        resampled.unwrap_or(frames).into_clip(skeleton, &baked.clip).map_err(Error::new)?;
    Ok(())
}
