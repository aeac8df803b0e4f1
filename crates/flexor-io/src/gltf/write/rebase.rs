//! Springs and physics under a new rest pose. What they store in a bone's space is rewritten, so that
//! it stays where it was in the scene.

use flexor::glam::Vec4;
use flexor::{Affine3A, Bone, Quat, Skeleton, Transform, Vec3};
use flexor_character::Character;
use serde_json::{Value, json};

use super::builder::{Builder, remove};
use crate::gltf::extensions::{
    EXTENDED_COLLIDER, PHYSICS_BODY, PHYSICS_JOINT, SPRING_BONE, rigid_rotation,
};
use crate::gltf::json::index;
use crate::gltf::spring_limit::{self, SPRING_LIMIT, bone_axis};

/// By bone: the matrix from its old space to its new one, if they differ.
pub(super) struct Carries(pub(super) Vec<Option<Affine3A>>);

impl Carries {
    /// For the node that a JSON index names.
    fn of(&self, node: &Value) -> Option<Affine3A> {
        *self.0.get(index(node)?)?
    }
}

/// The items of the list at a JSON pointer. A file's broken springs are kept, so it may be anything.
fn items<'a>(value: &'a mut Value, pointer: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    value.pointer_mut(pointer).and_then(Value::as_array_mut).into_iter().flatten()
}

/// Changes a field of an object, unless it holds something other than `N` numbers.
fn change<const N: usize>(
    object: &mut Value,
    key: &str,
    default: [f32; N],
    map: impl FnOnce([f32; N]) -> [f32; N],
) {
    let old = match &object[key] {
        Value::Null => Some(default),
        given => serde_json::from_value::<Vec<f32>>(given.clone())
            .ok()
            .and_then(|numbers| numbers.try_into().ok()),
    };
    if let Some(old) = old.filter(|_| object.is_object()) {
        object[key] = map(old).as_slice().into();
    }
}

fn carry_point(object: &mut Value, key: &str, carry: &Affine3A) {
    change(object, key, [0.0; 3], |point| carry.transform_point3(point.into()).into());
}

pub(super) fn springs(json: &mut Value, carries: &Carries, old: &Skeleton, changed: &Character) {
    colliders(json, carries);
    legacy_colliders(json, carries);
    tips(json, carries, old.bone_count());
    limits(json, carries, old, changed);
}

fn colliders(json: &mut Value, carries: &Carries) {
    for collider in items(json, &format!("/extensions/{SPRING_BONE}/colliders")) {
        let Some(carry) = carries.of(&collider["node"]) else { continue };
        for shapes in ["/shape".to_owned(), format!("/extensions/{EXTENDED_COLLIDER}/shape")] {
            for kind in ["sphere", "capsule", "plane"] {
                let Some(shape) = collider.pointer_mut(&format!("{shapes}/{kind}")) else {
                    continue;
                };
                carry_point(shape, "offset", &carry);
                if kind == "capsule" {
                    carry_point(shape, "tail", &carry);
                } else if kind == "plane" {
                    let for_normals = carry.matrix3.inverse().transpose();
                    change(shape, "normal", Vec3::Z.into(), |normal| {
                        (for_normals * Vec3::from(normal)).normalize_or_zero().into()
                    });
                }
            }
        }
    }
}

/// VRM 0.x's offsets are objects, and left-handed.
fn legacy_colliders(json: &mut Value, carries: &Carries) {
    let mirror = Vec3::new(1.0, 1.0, -1.0);
    for group in items(json, "/extensions/VRM/secondaryAnimation/colliderGroups") {
        let Some(carry) = carries.of(&group["node"]) else { continue };
        for sphere in items(group, "/colliders").filter(|sphere| sphere.is_object()) {
            let old =
                ["x", "y", "z"].map(|key| sphere["offset"][key].as_f64().unwrap_or(0.0) as f32);
            let new = carry.transform_point3(Vec3::from(old) * mirror) * mirror;
            sphere["offset"] = json!({ "x": new.x, "y": new.y, "z": new.z });
        }
    }
}

/// A chain's tip was written as a node after the skeleton's own, below the chain's last joint.
fn tips(json: &mut Value, carries: &Carries, bone_count: usize) {
    let tip_of = |spring: &mut Value| {
        let [last, tip] = spring["joints"].as_array()?.last_chunk()?;
        Some((index(&tip["node"]).filter(|&node| node >= bone_count)?, carries.of(&last["node"])?))
    };
    let springs = items(json, &format!("/extensions/{SPRING_BONE}/springs"));
    for (tip, carry) in springs.filter_map(tip_of).collect::<Vec<_>>() {
        if let Some(node) = json["nodes"].get_mut(tip) {
            carry_point(node, "translation", &carry);
        }
    }
}

/// A limit's `rotation` is measured from its bone's direction, so it changes with that too.
fn limits(json: &mut Value, carries: &Carries, old: &Skeleton, changed: &Character) {
    let mut rotations = vec![None; old.bone_count()];
    for chain in &changed.springs.chains {
        if chain.joints.iter().any(|joint| joint.bone.index() >= old.bone_count()) {
            continue;
        }
        for (index, joint) in chain.joints.iter().enumerate() {
            let axis = bone_axis(&changed.skeleton, chain, index);
            if carries.0[joint.bone.index()].is_some() || axis != bone_axis(old, chain, index) {
                rotations[joint.bone.index()] =
                    axis.map(|axis| spring_limit::rotation(&joint.settings, axis));
            }
        }
    }
    let springs = items(json, &format!("/extensions/{SPRING_BONE}/springs"));
    for joint in springs.flat_map(|spring| items(spring, "/joints")) {
        let Some(rotation) = index(&joint["node"]).and_then(|node| *rotations.get(node)?) else {
            continue;
        };
        for kind in spring_limit::KINDS {
            let pointer = format!("/extensions/{SPRING_LIMIT}/limit/{kind}");
            if let Some(Value::Object(fields)) = joint.pointer_mut(&pointer) {
                fields.insert("rotation".to_owned(), json!(rotation));
            }
        }
    }
}

/// A body's centre and inertia are rewritten. A shape or a joint has only its node's frame, so it is
/// handed to a new child, which stays where the node was.
pub(super) fn physics(builder: &mut Builder, carries: &Carries, skeleton: &Skeleton) {
    let connected = format!("/extensions/{PHYSICS_JOINT}/connectedNode");
    let mut is_connected = vec![false; carries.0.len()];
    for node in
        items(&mut builder.json, "/nodes").filter_map(|node| index(node.pointer(&connected)?))
    {
        if let Some(flag) = is_connected.get_mut(node) {
            *flag = true;
        }
    }

    let mut stand_ins = vec![None; carries.0.len()];
    for (bone, carry) in carries.0.iter().enumerate() {
        let Some(carry) = carry else { continue };
        let node = &mut builder.json["nodes"][bone];
        if let Some(motion) = node.pointer_mut(&format!("/extensions/{PHYSICS_BODY}/motion")) {
            carry_point(motion, "centerOfMass", carry);
            change(motion, "inertiaOrientation", Quat::IDENTITY.into(), |axes| {
                (rigid_rotation(carry) * Quat::from_vec4(Vec4::from(axes))).into()
            });
        }
        let extensions = take_frame_bound_physics(node);
        if extensions.is_some() || is_connected[bone] {
            let name = format!("{} physics", skeleton.name(Bone::new(bone)));
            let child = builder.add_child(bone, &name, Transform::from_matrix(*carry));
            if let Some(extensions) = extensions {
                builder.json["nodes"][child]["extensions"] = extensions;
            }
            stand_ins[bone] = Some(child);
        }
    }
    for target in items(&mut builder.json, "/nodes").filter_map(|node| node.pointer_mut(&connected))
    {
        if let Some(child) = index(target).and_then(|node| *stand_ins.get(node)?) {
            *target = child.into();
        }
    }
}

/// Takes a node's collider and joint from it, as the `extensions` for another node.
fn take_frame_bound_physics(node: &mut Value) -> Option<Value> {
    let extensions = node.get_mut("extensions")?;
    let mut taken = Value::Null;
    if let Some(joint) = extensions.get(PHYSICS_JOINT) {
        taken[PHYSICS_JOINT] = joint.clone();
        remove(extensions, PHYSICS_JOINT);
    }
    if let Some(body) = extensions.get_mut(PHYSICS_BODY)
        && let Some(collider) = body.get("collider")
    {
        taken[PHYSICS_BODY]["collider"] = collider.clone();
        remove(body, "collider");
        // A collider with no motion above it made a static body of its node, and that now is the child.
        if body.as_object().is_some_and(|body| body.is_empty()) {
            remove(extensions, PHYSICS_BODY);
        }
    }
    (!taken.is_null()).then_some(taken)
}
