//! A character's springs as `VRMC_springBone`, which has no place for a rate.

use flexor::spring::{Collider, ColliderShape, SpringDescription, SpringJoint};
use flexor::{Skeleton, Transform, Vec3};
use serde_json::{Value, json};

use super::builder::Builder;
use crate::gltf::extensions::{EXTENDED_COLLIDER, SPRING_BONE};
use crate::gltf::spring_limit::{self, SPRING_LIMIT, bone_axis};

/// The radius of the ball that stands in for a plane, in a reader without extended colliders.
const NEARLY_FLAT: f32 = 1000.0;

/// The description has been checked.
pub(super) fn write(builder: &mut Builder, skeleton: &Skeleton, springs: &SpringDescription) {
    let mut chains = Vec::new();
    for chain in springs.chains.iter().filter(|chain| !chain.swinging().is_empty()) {
        let mut joints: Vec<Value> = chain.joints.iter().map(joint).collect();
        for (index, joint) in chain.swinging().iter().enumerate() {
            let axis = bone_axis(skeleton, chain, index);
            if let Some(limit) =
                axis.and_then(|axis| spring_limit::extension(&joint.settings, axis))
            {
                joints[index]["extensions"][SPRING_LIMIT] = limit;
                builder.declare_extension(SPRING_LIMIT);
            }
        }
        if let (Some(tip), Some(last)) = (chain.tip, chain.joints.last()) {
            joints.push(
                json!({ "node": builder.add_child(last.bone.index(), "", Transform::at(tip)) }),
            );
        }
        let mut spring = json!({ "name": chain.name, "joints": joints });
        if !chain.collider_groups.is_empty() {
            spring["colliderGroups"] = chain.collider_groups.clone().into();
        }
        if let Some(center) = chain.center {
            spring["center"] = center.index().into();
        }
        chains.push(spring);
    }
    let colliders: Vec<Value> = springs.colliders.iter().map(collider).collect();
    if colliders.iter().any(|collider| collider.get("extensions").is_some()) {
        builder.declare_extension(EXTENDED_COLLIDER);
    }
    let groups =
        springs.collider_groups.iter().map(|group| json!({ "colliders": group })).collect();
    let mut extension = json!({ "specVersion": "1.0" });
    for (key, list) in [("colliders", colliders), ("colliderGroups", groups), ("springs", chains)] {
        if !list.is_empty() {
            extension[key] = list.into();
        }
    }
    builder.declare_extension(SPRING_BONE);
    builder.json["extensions"][SPRING_BONE] = extension;
}

fn joint(joint: &SpringJoint) -> Value {
    let settings = joint.settings;
    json!({
        "node": joint.bone.index(),
        "stiffness": settings.stiffness,
        "dragForce": settings.drag,
        "gravityPower": settings.gravity.length(),
        "gravityDir": settings.gravity.normalize_or(Vec3::NEG_Y),
        "hitRadius": settings.hit_radius,
    })
}

fn collider(collider: &Collider) -> Value {
    let ball =
        |center: Vec3, radius: f32| json!({ "sphere": { "offset": center, "radius": radius } });
    let out_of_the_way = ball(Vec3::Y * -NEARLY_FLAT, 0.0);
    let (plain, extended) = match collider.shape {
        ColliderShape::Sphere { center, radius, .. } if collider.inside => (
            out_of_the_way,
            json!({ "sphere": { "offset": center, "radius": radius, "inside": true } }),
        ),
        ColliderShape::Capsule { from, to, radius, .. } if collider.inside => (
            out_of_the_way,
            json!({ "capsule": { "offset": from, "tail": to, "radius": radius, "inside": true } }),
        ),
        ColliderShape::Sphere { center, radius, .. } => (ball(center, radius), Value::Null),
        ColliderShape::Capsule { from, to, radius, .. } => {
            (json!({ "capsule": { "offset": from, "tail": to, "radius": radius } }), Value::Null)
        }
        ColliderShape::Plane { point, normal, .. } => (
            ball(point - normal.normalize() * NEARLY_FLAT, NEARLY_FLAT),
            json!({ "plane": { "offset": point, "normal": normal.normalize() } }),
        ),
        _ => (out_of_the_way, Value::Null),
    };
    let mut entry = json!({ "node": collider.bone.index(), "shape": plain });
    if !extended.is_null() {
        entry["extensions"][EXTENDED_COLLIDER] = json!({ "specVersion": "1.0", "shape": extended });
    }
    entry
}
