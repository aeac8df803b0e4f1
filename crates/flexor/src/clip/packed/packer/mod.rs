//! Packs a clip: chooses its frames, and then the fewest bits for each track that keep the error.
//!
//! The error is measured in model space, since a hip's rotation matters more than a finger's and the
//! errors along a chain add up.

mod encodings;
mod frames;
mod meter;
mod source;

use super::track::PackedTracks;
use crate::{Clip, Error, Skeleton};
use meter::ErrorMeter;
use source::Source;

// Shares of the error.
/// What may go unseen between two of the times at which the error is measured.
const UNSEEN_SHARE: f32 = 0.08;
/// What dropping frames may cost.
const FRAMES_SHARE: f32 = 0.5;
/// What dropping frames and bits may cost together.
const MEASURED_SHARE: f32 = 0.9;

/// How closely a [`PackedClip`](crate::PackedClip) follows its clip, in the units of model space.
///
/// At any time, no joint is further than `error` from where the clip puts it. Nor is any point that a
/// bone carries, and that is within `distance` of its joint at rest. Where an `f32` cannot hold a
/// position that closely, the error is its rounding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Precision {
    /// The default is 0.001, a millimetre.
    pub error: f32,
    /// How far the skin reaches from a joint. The default is 0.1.
    pub distance: f32,
}

impl Default for Precision {
    fn default() -> Self {
        Self { error: 0.001, distance: 0.1 }
    }
}

pub(super) fn pack(
    clip: &Clip,
    skeleton: &Skeleton,
    precision: Precision,
) -> Result<PackedTracks, Error> {
    let Precision { error, distance } = precision;
    for (what, value) in [("error", error), ("distance", distance)] {
        if !(value.is_finite() && value > 0.0) {
            let problem = format!("is {value}, but must be finite and above 0");
            return Err(Error::invalid(format!("the precision's {what}"), problem));
        }
    }
    let mut meter = ErrorMeter::new(skeleton, distance);
    let source = Source::new(clip, skeleton, &meter)?;
    let times = frames::times_to_measure(&source, UNSEEN_SHARE * error);
    let frames = frames::fewest_frames(&source, &times, &mut meter, FRAMES_SHARE * error);
    let tracks =
        encodings::smallest_tracks(&source, &times, &frames, &mut meter, MEASURED_SHARE * error);
    Ok(PackedTracks {
        name: clip.name().to_owned(),
        seconds: clip.seconds(),
        times: frames.iter().map(|&frame| times[frame]).collect(),
        tracks,
    })
}
