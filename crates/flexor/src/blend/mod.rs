//! Blending poses, in whole or through a mask, and additive layers.
//!
//! Every function here works on the bones that both poses have, clamps weights to between 0 and 1
//! (NaN counts as 0), and leaves alone a bone whose result would not be finite.

pub(crate) mod kernel;
mod mask;

pub use mask::BoneMask;

use kernel::BlendKind;

use crate::{Bone, PoseRead, PoseWrite};

/// Moves `pose` toward `other`: a lerp for translations and scales, and a normalised lerp the short
/// way round for rotations. A weight of 0 or 1 gives the one pose or the other exactly.
///
/// To blend more poses, blend each in turn by its weight over the total so far.
pub fn blend(pose: &mut (impl PoseWrite + ?Sized), other: &(impl PoseRead + ?Sized), weight: f32) {
    combine(pose, other, weight, None, BlendKind::Blend);
}

/// As [`blend`], with each bone's weight multiplied by the mask's.
pub fn blend_masked(
    pose: &mut (impl PoseWrite + ?Sized),
    other: &(impl PoseRead + ?Sized),
    weight: f32,
    mask: &BoneMask,
) {
    combine(pose, other, weight, Some(mask), BlendKind::Blend);
}

/// Turns `pose` into its difference from `reference`, for [`add_layer`]. Adding the difference to
/// `reference` gives `pose` back.
pub fn make_additive(pose: &mut (impl PoseWrite + ?Sized), reference: &(impl PoseRead + ?Sized)) {
    combine(pose, reference, 1.0, None, BlendKind::Difference);
}

/// Applies a difference that [`make_additive`] made. Translations add, scales multiply, and
/// rotations apply about each bone's own axes.
pub fn add_layer(
    pose: &mut (impl PoseWrite + ?Sized),
    difference: &(impl PoseRead + ?Sized),
    weight: f32,
) {
    combine(pose, difference, weight, None, BlendKind::Layer);
}

/// As [`add_layer`], with each bone's weight multiplied by the mask's.
pub fn add_layer_masked(
    pose: &mut (impl PoseWrite + ?Sized),
    difference: &(impl PoseRead + ?Sized),
    weight: f32,
    mask: &BoneMask,
) {
    combine(pose, difference, weight, Some(mask), BlendKind::Layer);
}

/// Combines each bone of `pose` with the same bone of `other`.
#[inline(always)]
fn combine(
    pose: &mut (impl PoseWrite + ?Sized),
    other: &(impl PoseRead + ?Sized),
    weight: f32,
    mask: Option<&BoneMask>,
    kind: BlendKind,
) {
    let weight = weight.clamp(0.0, 1.0);
    for bone in (0..pose.bone_count().min(other.bone_count())).map(Bone::new) {
        let weight = mask.map_or(weight, |mask| weight * mask.weight(bone));
        if weight > 0.0 {
            let (local, is_usable) =
                kind.apply(pose.local(bone).into(), other.local(bone).into(), weight);
            if is_usable {
                pose.set_local(bone, local.into());
            }
        }
    }
}
