//! The stages of a bake that follow its sampling: a ragdoll's fall, constraints, and spring bones.
//!
//! Each rewrites [`BakedFrames`] in place. A simulation magnifies the least change in what it is fed, so
//! it is always fed the frames at the shot's own rate. A bake at another rate also gives it `resampled`
//! frames, which receive the same motion at their own times and have no effect on it.

mod constraints;
#[cfg(feature = "physics")]
mod fall;
mod frames;
mod ragdoll;
mod springs;

pub(crate) use constraints::{constrain_clip, constrain_frames, overruled_keys};
#[cfg(feature = "physics")]
pub(crate) use fall::fall;
pub(crate) use frames::BakedFrames;
pub(crate) use ragdoll::{own_ragdoll, ragdoll_of};
pub(crate) use springs::{SpringConditions, ends_meet, springs_of, swing};

/// Refuses a fall, in a build that has no physics engine.
#[cfg(not(feature = "physics"))]
pub(crate) fn fall(
    _: &crate::rigging::RiggedCharacter,
    _: &mut BakedFrames,
    _: Option<&mut BakedFrames>,
    _: f32,
    _: &mut Vec<String>,
) -> Result<f32, crate::Error> {
    let cause = "a ragdoll's fall cannot be baked: Flexor was built without its `physics` feature";
    Err(crate::Error::new(cause))
}

/// Smoothstep: from 0 at 0 to 1 at 1, with no slope at either, and constant beyond them.
fn ease(fraction: f32) -> f32 {
    flexor::wide::Lane::smoothstep(fraction)
}
