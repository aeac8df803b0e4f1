//! The pose that a character's skin was bound in, which is usually the one that it was modelled in.

use std::cmp::Reverse;

use flexor::anatomy::Role;
use flexor::glam::{DAffine3, DQuat, DVec3};
use flexor::sort::CompactSort;
use flexor::{Bone, Skin};

use super::facing::{left_in, scene_axes};
use super::hierarchy::bones_that_move_skin;
use super::puppet::{Puppet, rotate_by, rotate_to, swing};
use crate::Character;
use crate::motion::body_plan::leg_pairs;
use crate::scene::ScenePose;

/// Shares of the figure's size: how near its bind position a joint must come in the whole pose, and
/// how near one bone must put its child.
const AS_BOUND: f64 = 0.15;
const IN_PLACE: f64 = 0.02;
/// Legs show which way is up if on average they reach one way by this share of their length. They
/// bear out an axis if that way has this cosine with it.
const LEGS_HANG: f64 = 0.3;
/// A figure was bound along an axis if its own up has at least this cosine with it.
const ALONG_AXIS: f64 = 0.71;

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
    let first = puppet.body_bones().find(|&bone| rotation(bone).is_some())?;
    rotate_to(&mut pose, puppet.body.top, rotation(first)?);
    for bone in puppet.body_bones() {
        if let Some(rotation) = rotation(bone) {
            rotate_to(&mut pose, bone, rotation);
        }
    }
    let mut is_joint = vec![false; puppet.skeleton.bone_count()];
    let later_joints = rig.components().iter().flat_map(|part| &part.bones()[1..]);
    later_joints.for_each(|bone| is_joint[bone.index()] = true);
    // A loose bone, such as a control that holds part of a sleeve, belongs where it was bound.
    for rider in rig.anatomy().riders.iter().filter(|rider| !is_joint[rider.bone.index()]) {
        let Some((bound, carried)) = bind(rider.bone).zip(change(rider.carrier)) else { continue };
        let stored = carried.inverse().transform_point3(bound.translation);
        let offset = (stored - rig.figure().position(rider.carrier)).as_vec3();
        if !offset.is_finite() || puppet.skeleton.parent(rider.bone) != Some(rider.carrier) {
            continue;
        }
        // A prop may have been bound lying apart, and only then put in the hand.
        let as_stored = puppet.skeleton.rest()[rider.bone.index()];
        let farther = f64::from(offset.length() - as_stored.translation.length());
        let local = &mut pose.pose_mut()[rider.bone.index()];
        if farther > AS_BOUND * rig.figure().size {
            *local = as_stored;
        } else {
            local.translation = offset;
        }
    }
    // The rotations alone must bring the joints to where they were bound.
    let size = rig.figure().size;
    let scale = change(first)?.matrix3.determinant().cbrt();
    let origin = pose.get(first).position() - bind(first)?.translation / scale;
    let known_parts =
        rig.components().iter().filter(|part| !matches!(part.role(), Role::Root | Role::Other));
    for &bone in known_parts.flat_map(|part| part.bones()) {
        let Some(bound) = bind(bone) else { continue };
        if pose.get(bone).position().distance(origin + bound.translation / scale) > AS_BOUND * size
        {
            return None;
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
    drop_placeholders(character, puppet, &mut binds);
    // A figure that was mirrored after it was bound has the mirror image of that pose.
    let is_mirrored = |bone: Bone| {
        let stored = puppet.rig.figure().rest(bone).matrix.matrix3.determinant();
        Some(binds[bone.index()]?.matrix3.determinant() * stored < 0.0)
    };
    if puppet.body_bones().find_map(is_mirrored) == Some(true) {
        let mirror = DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0));
        binds.iter_mut().flatten().for_each(|bind| *bind = mirror * *bind);
    }
    binds
}

/// Some exporters write the identity for a joint that moves no vertex. So such a joint's bind is kept
/// only if it puts one of its children where that was bound.
fn drop_placeholders(character: &Character, puppet: &Puppet, binds: &mut [Option<DAffine3>]) {
    let skeleton = puppet.rig.skeleton();
    let figure = puppet.rig.figure();
    let moves_skin = bones_that_move_skin(character);
    for &bone in skeleton.order().iter().rev().filter(|_| !character.meshes.is_empty()) {
        let Some(bind) = binds[bone.index()].filter(|_| !moves_skin[bone.index()]) else {
            continue;
        };
        let to_stored = figure.rest(bone).matrix * bind.inverse();
        let is_in_place = |child: &Bone| {
            let stored =
                binds[child.index()].map(|bound| to_stored.transform_point3(bound.translation));
            stored.is_some_and(|stored| {
                stored.distance(figure.position(*child)) < IN_PLACE * figure.size
            })
        };
        if !skeleton.children(bone).iter().any(is_in_place) {
            binds[bone.index()] = None;
        }
    }
}

/// A skin may have been bound in other axes than the scene's. Up is the axis that the stored hips
/// suggest, if the legs reach down along it. If not, the stored figure lies, and the legs decide.
fn upright_rotation(puppet: &Puppet, pose: &mut ScenePose) -> DQuat {
    let rig = &puppet.rig;
    let up = rig.figure().up();
    let mut rise = DVec3::ZERO;
    let mut length = 0.0;
    for leg in leg_pairs(rig).concat().into_iter().filter_map(|leg| puppet.limb(leg)) {
        rise += pose.get(leg.joints[0]).position() - pose.get(leg.end()).position();
        length += leg.length();
    }
    let axis_near = |direction: DVec3| {
        scene_axes().find(|axis| axis.dot(direction) > ALONG_AXIS).unwrap_or(direction)
    };
    let by_hips = axis_near(pose.get(puppet.body.hips).rotation * up);
    let is_on_axis = scene_axes().any(|axis| axis == by_hips);
    let legs_say_little = rise.length() <= LEGS_HANG * length;
    if legs_say_little || (is_on_axis && by_hips.dot(rise.normalize()) > LEGS_HANG) {
        return swing(by_hips, up);
    }
    swing(axis_near(rise.reject_from(left_in(rig, pose)).normalize_or(by_hips)), up)
}
