//! Adds an FBX file's full materials, vertex sets, custom properties, cameras and lights to the
//! document that was built from its character.

use flexor::{Bone, Transform};
use serde_json::Value;

use super::builder::{Builder, Usage, push, remove};
use crate::dressing::{Aimed, Dressing, NodeDressing};
use crate::gltf::accessor::Component;

const LIGHTS: &str = "KHR_lights_punctual";

pub(super) fn add(builder: &mut Builder, dressing: &Dressing) {
    let Dressing { materials, textures, samplers, nodes, clip_extras } = dressing;
    for (name, list) in [("materials", materials), ("textures", textures), ("samplers", samplers)] {
        match list.is_empty() {
            true => remove(&mut builder.json, name),
            false => builder.json[name] = list.clone().into(),
        }
    }
    materials.iter().for_each(|material| declare_extensions_in(builder, material));
    for (&bone, node) in nodes {
        add_to_node(builder, bone, node);
    }
    for (index, extras) in clip_extras.iter().enumerate().filter(|(_, extras)| !extras.is_null()) {
        builder.json["animations"][index]["extras"] = extras.clone();
    }
}

fn declare_extensions_in(builder: &mut Builder, json: &Value) {
    for (key, value) in json.as_object().into_iter().flatten().filter(|(key, _)| *key != "extras") {
        if key == "extensions" {
            let names = value.as_object().into_iter().flat_map(|extensions| extensions.keys());
            names.for_each(|name| builder.declare_extension(name));
        }
        declare_extensions_in(builder, value);
    }
}

fn add_to_node(builder: &mut Builder, bone: Bone, dressing: &NodeDressing) {
    let node = bone.index();
    if !dressing.extras.is_null() {
        builder.json["nodes"][node]["extras"] = dressing.extras.clone();
    }
    if let Some(mesh) = builder.json["nodes"][node].get("mesh").and_then(Value::as_u64) {
        add_to_mesh(builder, mesh as usize, dressing);
    }
    // Each gets a node of its own, since FBX and glTF aim them along different axes.
    let holder = |builder: &mut Builder, aimed: &Aimed, kind: &str| {
        let name = builder.json["nodes"][node].get("name").and_then(Value::as_str).unwrap_or("");
        let name = format!("{name}_{kind}");
        builder.add_child(node, &name, Transform::IDENTITY.with_rotation(aimed.rotation))
    };
    if let Some(camera) = &dressing.camera {
        let holder = holder(builder, camera, "camera");
        builder.json["nodes"][holder]["camera"] =
            builder.push("cameras", camera.json.clone()).into();
    }
    if let Some(light) = &dressing.light {
        let holder = holder(builder, light, "light");
        let index = push(&mut builder.json["extensions"][LIGHTS]["lights"], light.json.clone());
        builder.json["nodes"][holder]["extensions"][LIGHTS]["light"] = index.into();
        builder.declare_extension(LIGHTS);
    }
}

fn add_to_mesh(builder: &mut Builder, mesh: usize, dressing: &NodeDressing) {
    for (name, value) in dressing.mesh_extras.as_object().into_iter().flatten() {
        // The names of the morph targets are there already.
        let slot = &mut builder.json["meshes"][mesh]["extras"][name];
        if slot.is_null() {
            *slot = value.clone();
        }
    }
    for (primitive, attributes) in dressing.attributes.iter().enumerate() {
        for attribute in attributes {
            let numbers = attribute.numbers.iter().map(|number| number.to_le_bytes());
            let accessor =
                builder.accessor((Component::F32, attribute.width), Some(Usage::Vertices), numbers);
            builder.json["meshes"][mesh]["primitives"][primitive]["attributes"][&attribute.name] =
                accessor.into();
        }
    }
}
