//! A VRM animation on a VRM, as the format defines it and as VRM applications play it.

use flexor::{Clip, Track};
use flexor_character::Character;

use crate::Asset;
use crate::convert::humanoid::{self, Humanoid, VRM_ANIMATION, has_extension};
use crate::error::Result;

/// Internal: it may change in any release.
///
/// The tracks that a `source`'s clip gives a `target`. Each file comes with its character in the rest
/// pose that is in use. `None` unless the source is a VRM animation and the target is a VRM or another.
///
/// # Errors
/// The clip is past the limit on frames.
#[doc(hidden)]
pub fn play_vrm_animation(
    clip: &Clip,
    source: (&Asset, &Character),
    target: (&Asset, &Character),
) -> Result<Option<Vec<Track>>> {
    let humanoid = |(asset, character): (&Asset, &Character)| {
        Humanoid::of_vrm(asset.gltf_json()?, &character.skeleton, &character.humanoid)
    };
    let is_animation = source.0.gltf_json().is_some_and(|json| has_extension(json, VRM_ANIMATION));
    match (is_animation, humanoid(source), humanoid(target)) {
        (true, Some(from), Some(to)) => {
            humanoid::play(clip, (&source.1.skeleton, &from), (&target.1.skeleton, &to))
        }
        _ => Ok(None),
    }
}
