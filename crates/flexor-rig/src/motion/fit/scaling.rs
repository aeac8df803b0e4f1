//! Carrying over a clip's scale tracks.
//!
//! Any bone grows or shrinks as the source's does. Only a head or a hand is also squashed, since along
//! a limb or a spine that is how a rig stretches a bone, and the target keeps its own lengths.

use flexor::anatomy::Role;
use flexor::glam::{DMat3, DVec3, FloatExt};
use flexor::{Bone, Pose, Vec3};

use super::pairing::Pairing;
use super::puppet::scale_of;
use super::rotations::RotationMap;
use crate::scene::ScenePose;

/// A factor this near to 1 is rounding in the file.
const UNSCALED: f64 = 1e-3;
/// A clip hides a part by scaling it to nothing. This much is left, so that it keeps its axes.
const SMALLEST: f64 = 1e-3;

/// Whether any bone of the source leaves its neutral scale.
pub(super) fn has_scale(pairing: &Pairing<'_>, source_poses: &[Pose]) -> bool {
    let rest = pairing.source.rig.skeleton().rest();
    source_poses.iter().flat_map(|pose| pose.iter().zip(rest)).any(|(local, rest)| {
        (local.scale - rest.scale).length() > UNSCALED as f32 * rest.scale.length()
    })
}

/// How many times its neutral size a bone of the source is in the scene, along each of its own axes.
fn factors(pairing: &Pairing<'_>, source: &mut ScenePose, bone: Bone) -> DVec3 {
    let lengths = |axes: DMat3| DVec3::from_array([0, 1, 2].map(|axis| axes.col(axis).length()));
    let rest = pairing.source.rig.figure().rest(bone).matrix.matrix3;
    let factors = lengths(source.get(bone).matrix.matrix3) / lengths(rest);
    if factors.is_finite() { factors.max(DVec3::splat(SMALLEST)) } else { DVec3::ONE }
}

/// The growth or shrinking that all three axes share.
fn shared_factor(factors: DVec3) -> f64 {
    1f64.clamp(factors.min_element(), factors.max_element())
}

/// Scales the puppet's bones evenly.
pub(super) fn grow(
    pairing: &Pairing<'_>,
    map: &RotationMap<'_>,
    source: &mut ScenePose,
    pose: &mut ScenePose,
) {
    for (bone, mapped) in map.bones() {
        let [first, second] =
            mapped.sources.map(|bone| shared_factor(factors(pairing, source, bone)));
        let factor = first.lerp(second, mapped.blend) / scale_of(pose, bone);
        if (factor - 1.0).abs() > UNSCALED {
            pose.pose_mut()[bone.index()].scale = Vec3::splat(factor as f32);
        }
    }
}

/// Gives the head and the hands what is left of the source's scale, in a pose of the character.
pub(super) fn squash(
    pairing: &Pairing<'_>,
    map: &RotationMap<'_>,
    source: &mut ScenePose,
    pose: &mut ScenePose,
) {
    let anatomy = pairing.target.rig.anatomy();
    let is_hand = |bone| anatomy.limbs_of(Role::Arm).any(|arm| arm.end_bone == Some(bone));
    for (bone, mapped) in
        map.bones().filter(|&(bone, _)| anatomy.head == Some(bone) || is_hand(bone))
    {
        let factors = factors(pairing, source, mapped.sources[1]);
        let uneven = factors / shared_factor(factors);
        if !uneven.abs_diff_eq(DVec3::ONE, UNSCALED) {
            let axes = DMat3::from_quat(pairing.to_target * source.get(mapped.sources[1]).rotation);
            pose.stretch(bone, axes * DMat3::from_diagonal(uneven) * axes.transpose());
        }
    }
}
