//! A ragdoll as OMI's extensions. Bodies go on their bones; shapes and joints on added children.

use flexor::ik::Limits;
use flexor::ragdoll::{
    DriveMode, Inertia, Motion, Posture, Profile, RagdollBody, RagdollJoint, Shape,
};
use flexor::{Affine3A, Bone, ModelPose, Quat, Transform, Vec3};
use serde_json::{Value, json};

use super::builder::{Builder, Usage, push, remove};
use crate::gltf::accessor::Component;
use crate::gltf::extensions::{PHYSICS_BODY, PHYSICS_JOINT, PHYSICS_SHAPE, rigid_rotation};

/// Replaces any physics that the document had, apart from triggers.
pub(super) fn write(builder: &mut Builder, profile: &Profile) {
    clear(&mut builder.json);
    let mut writer = Writer { builder, profile, rest: ModelPose::rest(profile.skeleton()) };
    let description = profile.description();
    object(writer.shared(PHYSICS_BODY), "extras")["flexor"] = json!({
        "version": 1,
        "forward": description.forward,
        "up": description.up,
        "allFours": description.posture == Posture::AllFours,
    });
    profile.bodies().iter().for_each(|body| writer.body(body));
    let frames = profile.joint_frames(profile.skeleton().rest(), Transform::IDENTITY);
    for (joint, frames) in profile.joints().iter().zip(frames) {
        writer.joint(joint, [frames.parent, frames.child]);
    }
}

fn clear(json: &mut Value) {
    let nodes = json.get_mut("nodes").and_then(Value::as_array_mut).into_iter().flatten();
    for extensions in nodes.filter_map(|node| node.get_mut("extensions")) {
        remove(extensions, PHYSICS_JOINT);
        if let Some(body) = extensions.get_mut(PHYSICS_BODY) {
            remove(body, "motion");
            remove(body, "collider");
            if body.get("trigger").is_none() {
                remove(extensions, PHYSICS_BODY);
            }
        }
    }
    // Triggers may use the shapes, so those stay.
    if let Some(extensions) = json.get_mut("extensions") {
        remove(extensions, PHYSICS_JOINT);
    }
}

struct Writer<'a> {
    builder: &'a mut Builder,
    profile: &'a Profile,
    rest: ModelPose,
}

impl Writer<'_> {
    /// The document's own part of an extension.
    fn shared(&mut self, name: &str) -> &mut Value {
        self.builder.declare_extension(name);
        object(object(&mut self.builder.json, "extensions"), name)
    }

    fn on_node(&mut self, node: usize, name: &str) -> &mut Value {
        object(object(&mut self.builder.json["nodes"][node], "extensions"), name)
    }

    /// Adds a child of a bone that rests in this frame of model space, whatever the bone's scale.
    fn frame(&mut self, bone: Bone, role: &str, position: Vec3, rotation: Quat) -> usize {
        let local =
            self.rest[bone].inverse() * Affine3A::from_rotation_translation(rotation, position);
        let name = format!("{} {role}", self.profile.skeleton().name(bone));
        self.builder.add_child(bone.index(), &name, Transform::from_matrix(local))
    }

    fn body(&mut self, body: &RagdollBody) {
        let motion = self.motion(body);
        self.on_node(body.bone.index(), PHYSICS_BODY)["motion"] = motion;
        let material = json!({ "staticFriction": body.friction, "dynamicFriction": body.friction, "restitution": body.restitution });
        let system = |bone: &Bone| format!("body {}", bone.index());
        let mut filter = json!({ "collisionSystems": [system(&body.bone)] });
        if !body.ignored.is_empty() {
            filter["notCollideWithSystems"] = body.ignored.iter().map(system).collect();
        }
        let material = push_once(&mut self.shared(PHYSICS_BODY)["physicsMaterials"], material);
        let filter = push_once(&mut self.shared(PHYSICS_BODY)["collisionFilters"], filter);
        for shape in body.shapes.iter().flat_map(without_capsules) {
            let Some((kind, fields, position, rotation)) = self.shape(&shape) else { continue };
            let shape = push_once(
                &mut self.shared(PHYSICS_SHAPE)["shapes"],
                json!({ "type": kind, kind: fields }),
            );
            let node = self.frame(body.bone, "shape", position, rotation);
            self.on_node(node, PHYSICS_BODY)["collider"] =
                json!({ "shape": shape, "physicsMaterial": material, "collisionFilter": filter });
        }
    }

    fn motion(&self, body: &RagdollBody) -> Value {
        let kind = match body.motion {
            Motion::Dynamic => "dynamic",
            Motion::Kinematic => "kinematic",
            _ => "static",
        };
        let (mut motion, rest) = (json!({ "type": kind, "mass": body.mass }), self.rest[body.bone]);
        // OMI's default is the node's origin, which is the joint, so the centre is always written.
        if let Some(center) = body.center() {
            motion["centerOfMass"] = json!(rest.inverse().transform_point3(center));
        }
        if let Some(Inertia { moments, axes, .. }) = body.inertia {
            motion["inertiaDiagonal"] = json!(moments);
            motion["inertiaOrientation"] = json!(rigid_rotation(&rest).inverse() * axes);
        }
        if body.gravity_factor != 1.0 {
            motion["gravityFactor"] = body.gravity_factor.into();
        }
        if !body.followers.is_empty() {
            motion["extras"]["flexor"]["followers"] =
                body.followers.iter().map(|bone| bone.index()).collect();
        }
        motion
    }

    /// Its type, its fields and its frame.
    fn shape(&mut self, shape: &Shape) -> Option<(&'static str, Value, Vec3, Quat)> {
        Some(match *shape {
            Shape::Sphere { center, radius, .. } => {
                ("sphere", json!({ "radius": radius }), center, Quat::IDENTITY)
            }
            Shape::Cylinder { from, to, radius, .. } => {
                // Godot reads only `radius`, which OMI's text has since split in two.
                let fields = json!({
                    "height": from.distance(to), "radius": radius,
                    "radiusBottom": radius, "radiusTop": radius,
                });
                let rotation = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize_or(Vec3::Y));
                ("cylinder", fields, from.midpoint(to), rotation)
            }
            Shape::Cuboid { center, rotation, half_size, .. } => {
                ("box", json!({ "size": half_size * 2.0 }), center, rotation)
            }
            Shape::Hull { ref points, .. } => {
                let accessor =
                    self.builder.floats(Some(Usage::Vertices), points.iter().map(Vec3::to_array));
                let [least, greatest] = shape.bounds();
                self.builder.set_bounds(accessor, &least.to_array(), &greatest.to_array());
                // OMI wants triangles, but uses only their corners. A fan has them all.
                let fan = (2..points.len().max(3) as u32).flat_map(|last| [0, last - 1, last]);
                let corners = fan.map(|corner| corner.min(points.len() as u32 - 1).to_le_bytes());
                let indices =
                    self.builder.accessor((Component::U32, 1), Some(Usage::Indices), corners);
                let primitive =
                    json!({ "attributes": { "POSITION": accessor }, "indices": indices });
                let mesh = json!({ "primitives": [primitive] });
                (
                    "convex",
                    json!({ "mesh": self.builder.push("meshes", mesh) }),
                    Vec3::ZERO,
                    Quat::IDENTITY,
                )
            }
            _ => return None,
        })
    }

    fn joint(&mut self, joint: &RagdollJoint, frames: [Transform; 2]) {
        let name = self.profile.skeleton().name(joint.child);
        let [socket, plug] =
            [(joint.parent, frames[0]), (joint.child, frames[1])].map(|(bone, frame)| {
                let role = if bone == joint.child {
                    "anchor".to_owned()
                } else {
                    format!("joint to {name}")
                };
                self.frame(
                    bone,
                    &role,
                    self.rest.position(bone) + frame.translation,
                    frame.rotation,
                )
            });
        let mut settings = json!({ "limits": limits(&joint.limits) });
        if let Some(drive) = joint.drive {
            let mode = if drive.mode == DriveMode::Acceleration { "acceleration" } else { "force" };
            let resting = frames[0].rotation.inverse() * frames[1].rotation;
            let resting = if resting.w < 0.0 { -resting } else { resting }.to_scaled_axis();
            let about = |axis: usize| {
                let mut entry = json!({
                    "type": "angular", "mode": mode, "axis": axis,
                    "positionTarget": resting[axis], "velocityTarget": 0,
                    "stiffness": drive.stiffness, "damping": drive.damping,
                });
                if let Some(torque) = drive.max_torque {
                    entry["maxForce"] = torque.into();
                }
                entry
            };
            settings["drives"] = (0..3).map(about).collect();
        }
        let settings = push(&mut self.shared(PHYSICS_JOINT)["physicsJoints"], settings);
        *self.on_node(socket, PHYSICS_JOINT) =
            json!({ "joint": settings, "connectedNode": plug, "enableCollision": joint.collides });
    }
}

/// A capsule's `height` includes its caps in Godot, and leaves them out in OMI's text, so no capsule
/// is right for both. A cylinder with a ball on each end is the same solid, and both read that alike.
fn without_capsules(shape: &Shape) -> Vec<Shape> {
    match *shape {
        Shape::Capsule { from, to, radius, .. } if from == to => vec![Shape::sphere(from, radius)],
        Shape::Capsule { from, to, radius, .. } => {
            vec![
                Shape::cylinder(from, to, radius),
                Shape::sphere(from, radius),
                Shape::sphere(to, radius),
            ]
        }
        _ => vec![shape.clone()],
    }
}

/// In the joint's frames, where X is the twist and Z the hinge.
fn limits(limits: &Limits) -> Vec<Value> {
    let angular =
        |axes: &[u8], [min, max]: [f32; 2]| json!({ "angularAxes": axes, "min": min, "max": max });
    let mut list = vec![json!({ "linearAxes": [0, 1, 2], "min": 0, "max": 0 })];
    list.extend(limits.twist_range().map(|range| angular(&[0], range)));
    match limits.hinge_range() {
        Some(range) => list.extend([angular(&[1], [0.0; 2]), angular(&[2], range)]),
        None => list.extend(limits.cone_angle().map(|angle| angular(&[1, 2], [0.0, angle]))),
    }
    list
}

/// The object under a key, in place of anything else that a damaged file had there.
fn object<'a>(parent: &'a mut Value, key: &str) -> &'a mut Value {
    let slot = &mut parent[key];
    if !slot.is_object() {
        *slot = json!({});
    }
    slot
}

fn push_once(list: &mut Value, item: Value) -> usize {
    let known = list.as_array().and_then(|items| items.iter().position(|known| *known == item));
    known.unwrap_or_else(|| push(list, item))
}
