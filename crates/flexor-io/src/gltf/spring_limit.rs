//! `VRMC_springBone_limit`, to and from a joint's settings.
//!
//! A limit has a frame of its own, whose Y is its centre and whose X is its hinge. The file gives that
//! frame as a `rotation` from the *default frame*, which is the shortest turn from Y to the bone.

use std::f32::consts::{FRAC_PI_2, PI};

use flexor::glam::{DQuat, Mat3, Vec4};
use flexor::spring::{JointSettings, SpringChain};
use flexor::{Quat, Skeleton, Vec3};
use serde_json::{Value, json};

use super::json::Json;
use crate::error::Result;

pub(super) const SPRING_LIMIT: &str = "VRMC_springBone_limit";
pub(super) const KINDS: [&str; 3] = ["cone", "hinge", "spherical"];

/// The unit direction from a chain's joint to its tail, in the joint's own space, if it has one.
pub(super) fn bone_axis(skeleton: &Skeleton, chain: &SpringChain, index: usize) -> Option<Vec3> {
    let Some(next) = chain.joints.get(index + 1) else { return chain.tip?.try_normalize() };
    let upward = std::iter::once(next.bone).chain(skeleton.ancestors(next.bone));
    let between = upward.take_while(|&bone| bone != chain.joints[index].bone);
    let locals = between.map(|bone| skeleton.rest()[bone.index()].to_matrix());
    locals.fold(Vec3::ZERO, |point, local| local.transform_point3(point)).try_normalize()
}

/// The specification settles the case of a bone along -Y as half a turn about X.
fn default_frame(axis: Vec3) -> Quat {
    let axis = axis.as_dvec3().normalize();
    if axis.y + 1.0 < 1e-8 {
        return Quat::from_xyzw(1.0, 0.0, 0.0, 0.0);
    }
    DQuat::from_xyzw(axis.z, 0.0, -axis.x, axis.y + 1.0).normalize().as_quat()
}

/// Puts a `limit` in the settings of a joint whose bone has this axis.
pub(super) fn read(limit: &Json<'_>, axis: Vec3, settings: &mut JointSettings) -> Result<()> {
    let found = KINDS.into_iter().find_map(|kind| Some((kind, limit.get(kind).present()?)));
    let (kind, fields) =
        found.ok_or_else(|| limit.fault("should hold a cone, a hinge or a spherical limit"))?;
    let rotation = fields.get("rotation");
    let turn = Vec4::from(rotation.numbers_or(Quat::IDENTITY.into())?).try_normalize();
    let frame =
        default_frame(axis) * Quat::from_vec4(turn.ok_or_else(|| rotation.fault("has length 0"))?);

    let angle = fields.get(if kind == "spherical" { "pitch" } else { "angle" }).number()?;
    settings.max_angle = (angle < PI).then_some(angle);
    settings.limit_center = Some(frame * Vec3::Y).filter(|center| !center.abs_diff_eq(axis, 2e-4));
    if kind != "cone" {
        settings.hinge = Some(frame * Vec3::X);
    }
    if kind == "spherical" {
        settings.max_lean = fields.get("yaw").number()?.min(FRAC_PI_2);
    }
    Ok(())
}

/// The unit centre of a joint's limit, and its hinge at right angles to that, if it has one.
fn directions(settings: &JointSettings, axis: Vec3) -> (Vec3, Option<Vec3>) {
    let center = settings.limit_center.map_or(axis, Vec3::normalize);
    let across = settings.hinge.map(|hinge| hinge.normalize().reject_from_normalized(center));
    (center, across.filter(|across| across.length() > 1e-4).map(Vec3::normalize))
}

/// The `rotation` of the limit of a joint whose bone has this axis.
pub(super) fn rotation(settings: &JointSettings, axis: Vec3) -> Quat {
    let from_bone = default_frame(axis).inverse();
    match directions(settings, axis) {
        (center, Some(hinge)) => {
            let frame = Quat::from_mat3(&Mat3::from_cols(hinge, center, hinge.cross(center)));
            (from_bone * frame).normalize()
        }
        (_, None) if settings.limit_center.is_none() => Quat::IDENTITY,
        (center, None) => default_frame(from_bone * center),
    }
}

/// The extension for a joint whose bone has this axis, if the joint has a limit.
pub(super) fn extension(settings: &JointSettings, axis: Vec3) -> Option<Value> {
    let rotation = rotation(settings, axis);
    let angle = settings.max_angle.unwrap_or(PI).min(PI);
    let limit = match directions(settings, axis).1 {
        None if angle == PI => return None,
        None => json!({ "cone": { "angle": angle, "rotation": rotation } }),
        Some(_) if settings.max_lean == 0.0 => {
            json!({ "hinge": { "angle": angle, "rotation": rotation } })
        }
        Some(_) => {
            let yaw = settings.max_lean.min(FRAC_PI_2);
            json!({ "spherical": { "pitch": angle, "yaw": yaw, "rotation": rotation } })
        }
    };
    Some(json!({ "specVersion": "1.0-draft", "limit": limit }))
}
