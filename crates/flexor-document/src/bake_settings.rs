//! How a shot becomes a clip, and the limits on that.

use flexor::Vec3;
use flexor_io::limits;
use flexor_rig::{BakeOptions, Shot, Travel};
use serde::{Deserialize, Serialize};

use crate::base::frames_in;
use crate::{Error, clip_names};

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
    /// Drops keys for as long as no joint, nor a point 10 cm from one, strays by more than this many
    /// millimetres. The default keeps a key on every frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reduce: Option<f32>,
    /// Which bone has the travel. It is moved last, after the keys and any simulation. For
    /// [`Travel::Root`], an export adds a root bone if the character has none.
    #[serde(skip_serializing_if = "is_kept")]
    pub travel: Travel,
}

fn is_kept(travel: &Travel) -> bool {
    *travel == Travel::Keep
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
            reduce: None,
            travel: Travel::Keep,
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

    /// Sets [`reduce`](Self::reduce). `None` keeps every key.
    #[must_use]
    pub fn with_reduce(self, millimetres: impl Into<Option<f32>>) -> Self {
        Self { reduce: millimetres.into(), ..self }
    }

    /// Sets [`travel`](Self::travel).
    #[must_use]
    pub fn with_travel(self, travel: Travel) -> Self {
        Self { travel, ..self }
    }

    /// [`reduce`](Self::reduce) in metres.
    pub(crate) fn reduction(&self) -> Option<f32> {
        self.reduce.map(|millimetres| millimetres / 1000.0)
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
        if let Some(reduce) = self.reduce.filter(|reduce| !reduce.is_finite() || *reduce < 0.0) {
            return Err(Error::new(format!("`reduce` must be 0 or more, not {reduce}")));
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

    /// How many frames a bake of this shot has at a rate, even past the limits.
    pub(crate) fn frames_at(&self, shot: &Shot, fps: f32) -> usize {
        frames_in(self.seconds_of(shot).into(), fps)
    }

    /// Refuses a bake that is past the limits, of a shot of these `seconds` and `shot_fps`.
    pub(crate) fn check_size(
        &self,
        seconds: f32,
        shot_fps: f32,
        bones: usize,
    ) -> Result<(), Error> {
        let seconds = self.seconds.unwrap_or(seconds);
        let fps = self.fps.unwrap_or(shot_fps);
        let mut frames = frames_in(seconds.into(), fps);
        let mut job = format!("{seconds} s at {fps} fps");
        // A simulation runs at the shot's own rate, and keeps the frames of both.
        if self.simulates() && fps != shot_fps {
            frames = frames.saturating_add(frames_in(seconds.into(), shot_fps));
            job += &format!(", simulated at {shot_fps} fps,");
        }
        let checked = limits::check_output(frames, bones);
        checked.map_err(|error| Error::new(format!("{job} is too long: {error}")))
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
    pub(crate) fn sampling(&self) -> BakeOptions {
        let mut options = BakeOptions::default();
        options.name.clone_from(&self.name);
        options.fps = self.fps;
        options.seconds = self.seconds;
        options
    }
}
