//! The pose that a character's skin was bound in, which is usually the one that it was modelled in.

use std::cmp::Reverse;

use flexor::glam::{DAffine3, DQuat, DVec3};
use flexor::sort::CompactSort;
use flexor::{Bone, Skin};

use super::facing::{left_in, scene_axes};
use super::puppet::{Puppet, rotate_by, rotate_to, swing};
use crate::Character;
use crate::motion::body_plan::leg_pairs;
use crate::scene::ScenePose;

/// A bone lies as it was bound if the cosine between the two directions is above this.
const AS_BOUND: f64 = 0.9;
/// Legs show which way is up if on average they reach down by this share of their length.
const LEGS_HANG: f64 = 0.3;
/// A figure was bound along an axis if its own up has at least this cosine with it.
const ALONG_AXIS: f64 = 0.75;

/// The puppet in the bind pose, standing upright and facing any way. There is none if the character
/// has no skin, or if its inverse binds do not describe a pose of this skeleton.
pub(super) fn bind_pose(character: &Character, puppet: &Puppet) -> Option<ScenePose> {
    let rig = &puppet.rig;
    let binds = bind_matrices(character, puppet);
    let bind = |bone: Bone| binds.get(bone.index()).copied().flatten();
    // From the stored pose to the bind pose, for a point that the bone carries.
    let change = |bone: Bone| Some(bind(bone)? * rig.figure().rest(bone).matrix.inverse());
    let rotation = |bone: Bone| {
        let change = change(bone).filter(|change| change.matrix3.determinant() > 0.0)?;
        Some(change.to_scale_rotation_translation().1.normalize()).filter(|turn| turn.is_finite())
    };

    let mut pose = puppet.rest();
    // Bones above the first one of the skin go with it, since the skin may have other axes.
    rotate_to(&mut pose, puppet.body.top, puppet.body_bones().find_map(rotation)?);
    for bone in puppet.body_bones() {
        if let Some(rotation) = rotation(bone) {
            rotate_to(&mut pose, bone, rotation);
        }
    }
    let mut is_joint = vec![false; puppet.skeleton.bone_count()];
    for bones in rig.components().iter().map(|part| part.bones()).filter(|bones| bones.len() > 1) {
        for pair in bones.windows(2) {
            is_joint[pair[1].index()] = true;
            let Some((start, end)) = bind(pair[0]).zip(bind(pair[1])) else { continue };
            let posed = pose.get(pair[1]).position() - pose.get(pair[0]).position();
            let bound = end.translation - start.translation;
            let is_limb = puppet.limbs.iter().any(|limb| limb.joints.contains(&pair[0]));
            if is_limb && posed.normalize_or_zero().dot(bound.normalize_or_zero()) < AS_BOUND {
                return None;
            }
        }
    }
    // A loose bone, such as a control that holds part of a sleeve, belongs where it was bound.
    for rider in rig.anatomy().riders.iter().filter(|rider| !is_joint[rider.bone.index()]) {
        let Some((bound, carried)) = bind(rider.bone).zip(change(rider.carrier)) else { continue };
        let stored = carried.inverse().transform_point3(bound.translation);
        let offset = (stored - rig.figure().position(rider.carrier)).as_vec3();
        if offset.is_finite() && puppet.skeleton.parent(rider.bone) == Some(rider.carrier) {
            pose.pose_mut()[rider.bone.index()].translation = offset;
        }
    }
    let upright = upright_rotation(puppet, &mut pose);
    rotate_by(&mut pose, puppet.body.top, upright);
    Some(pose)
}

/// Each bone's matrix in the bind pose, in the space of the skin that has most of the body's bones.
/// Another skin is brought into that space by a joint that the two share.
fn bind_matrices(character: &Character, puppet: &Puppet) -> Vec<Option<DAffine3>> {
    let mut binds: Vec<Option<DAffine3>> = vec![None; puppet.rig.skeleton().bone_count()];
    let top = puppet.body.top;
    let is_in_body = |&&bone: &&Bone| bone == top || puppet.skeleton.is_below(bone, top);
    let mut skins: Vec<&Skin> = character.skins.iter().collect();
    skins.order_by_key(|skin| Reverse(skin.joints().iter().filter(is_in_body).count()));
    for (index, skin) in skins.into_iter().enumerate() {
        let joints = || skin.joints().iter().zip(skin.inverse_binds());
        let shared = joints().find_map(|(joint, inverse_bind)| {
            Some((*binds.get(joint.index())?)? * inverse_bind.as_daffine3())
        });
        let Some(space) = shared.or((index == 0).then_some(DAffine3::IDENTITY)) else { continue };
        for (joint, inverse_bind) in joints() {
            let bind = space * inverse_bind.as_daffine3().inverse();
            if let Some(slot @ None) = binds.get_mut(joint.index()) {
                *slot = Some(bind).filter(DAffine3::is_finite);
            }
        }
    }
    binds
}

/// A skin may have been bound in other axes than the scene's. Its legs show which is up. Failing
/// that, the stored pose is taken to have its hips roughly upright.
fn upright_rotation(puppet: &Puppet, pose: &mut ScenePose) -> DQuat {
    let rig = &puppet.rig;
    let up = rig.figure().up();
    let mut rise = DVec3::ZERO;
    let mut length = 0.0;
    for leg in leg_pairs(rig).concat().into_iter().filter_map(|leg| puppet.limb(leg)) {
        rise += pose.get(leg.joints[0]).position() - pose.get(leg.end()).position();
        length += leg.length();
    }
    let by_hips = pose.get(puppet.body.hips).rotation * up;
    let estimate = if rise.length() > LEGS_HANG * length { rise } else { by_hips };
    let left = left_in(rig, pose);
    let estimate = if puppet.limbs.is_empty() { estimate } else { estimate.reject_from(left) };
    let estimate = estimate.normalize_or(by_hips);
    swing(scene_axes().find(|axis| axis.dot(estimate) > ALONG_AXIS).unwrap_or(estimate), up)
}
