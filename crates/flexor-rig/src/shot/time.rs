//! When a key is.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// With this many ticks to a frame, every time up to the highest frame is exact in an `f64`.
const TICKS_PER_FRAME: i64 = 1 << 28;
/// A change of rate leaves a few ticks of rounding. A time this near to a frame is on it.
const ROUNDING_TICKS: f64 = 64.0;

/// A time or a length in frames. Edits key whole frames, but a change of frame rate keeps each key at
/// its time, which may then lie between two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct KeyTime(i64);

impl KeyTime {
    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const MAX: Self = Self(i64::MAX / 2);

    /// Clamped to the range from zero to [`MAX`](Self::MAX).
    pub(crate) fn from_frames(frames: f64) -> Self {
        Self(((frames * TICKS_PER_FRAME as f64).round() as i64).clamp(0, Self::MAX.0))
    }

    #[inline(always)]
    pub(crate) fn frames(self) -> f64 {
        self.0 as f64 * (1.0 / TICKS_PER_FRAME as f64)
    }

    /// The frame on which a timeline shows it.
    pub(crate) fn nearest_frame(self) -> u32 {
        u32::try_from((self.0 + TICKS_PER_FRAME / 2) / TICKS_PER_FRAME).unwrap_or(u32::MAX)
    }

    /// The times that are shown on the same frame as this one.
    pub(crate) fn shown_with(self) -> RangeInclusive<Self> {
        let frame = Self::from(self.nearest_frame()).0;
        Self(frame - TICKS_PER_FRAME / 2)..=Self(frame + TICKS_PER_FRAME / 2 - 1)
    }

    /// The next time that can be told from this one.
    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }

    /// The same time at `ratio` times the frame rate.
    pub(crate) fn at_rate(self, ratio: f64) -> Self {
        let frames = self.frames() * ratio;
        let rounding = ROUNDING_TICKS * ratio.max(1.0) / TICKS_PER_FRAME as f64;
        let is_whole = (frames - frames.round()).abs() <= rounding;
        Self::from_frames(if is_whole { frames.round() } else { frames })
    }
}

impl From<u32> for KeyTime {
    fn from(frame: u32) -> Self {
        Self(i64::from(frame) * TICKS_PER_FRAME)
    }
}

impl fmt::Display for KeyTime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.frames().fmt(formatter)
    }
}

/// A whole frame is stored as an integer.
impl Serialize for KeyTime {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let frame = self.nearest_frame();
        if *self == frame.into() {
            serializer.serialize_u32(frame)
        } else {
            serializer.serialize_f64(self.frames())
        }
    }
}

impl<'de> Deserialize<'de> for KeyTime {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match f64::deserialize(deserializer)? {
            frames if frames >= 0.0 => Ok(Self::from_frames(frames)),
            frames => Err(serde::de::Error::custom(format!("{frames} is no frame; use 0 or more"))),
        }
    }
}
