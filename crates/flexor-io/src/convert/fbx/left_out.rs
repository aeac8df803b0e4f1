//! What a glTF document has that FBX does not, in words.

use std::collections::BTreeSet;

use serde_json::Value;

/// How the names start of extensions that lose nothing, or whose losses are told in another way.
const KEPT: [&str; 12] = [
    "KHR_draco_mesh_compression",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "EXT_meshopt_compression",
    "KHR_texture_transform",
    "KHR_texture_basisu",
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_node_visibility",
    "KHR_animation_pointer",
    "KHR_materials_emissive_strength",
    "KHR_materials_specular",
];

pub(super) fn warning(json: &Value) -> Option<String> {
    let mut lost = BTreeSet::new();
    for name in
        items(&json["extensionsUsed"]).filter_map(Value::as_str).filter(|name| !KEPT.contains(name))
    {
        let name = crate::message::excerpt(name);
        lost.insert(match &*name {
            "VRM" => {
                "the VRM's licence, expressions, gaze, toon shading and spring bones".to_owned()
            }
            "VRMC_vrm" => "the VRM's licence, expressions and gaze".to_owned(),
            "VRMC_vrm_animation" => "the VRM animation's expressions and gaze".to_owned(),
            "VRMC_materials_mtoon" => "toon shading".to_owned(),
            "VRMC_node_constraint" => "node constraints".to_owned(),
            name if name.starts_with("VRMC_springBone") => "spring bones".to_owned(),
            name if name.starts_with("OMI_physics") => "physics".to_owned(),
            name => name.to_owned(),
        });
    }
    let primitives = items(&json["meshes"]).flat_map(|mesh| items(&mesh["primitives"]));
    if primitives.filter_map(|primitive| primitive["mode"].as_u64()).any(|mode| mode < 4) {
        lost.insert("points and lines".to_owned());
    }
    let meshes = || items(&json["meshes"]);
    if meshes()
        .flat_map(|mesh| items(&mesh["primitives"]))
        .any(|part| !part["attributes"]["COLOR_1"].is_null())
    {
        lost.insert("any but the first set of vertex colours".to_owned());
    }
    let mut extras =
        meshes().filter_map(|mesh| mesh["extras"].as_object()).flat_map(|all| all.keys());
    if extras.any(|name| name != "targetNames") {
        lost.insert("the custom properties of meshes".to_owned());
    }
    let has_extras = |owner: &Value| match &owner["extras"] {
        Value::Object(all) => !all.is_empty(),
        other => !other.is_null(),
    };
    if [json, &json["asset"]].into_iter().chain(items(&json["scenes"])).any(has_extras) {
        lost.insert("the custom properties of the file and its scenes".to_owned());
    }
    if json["asset"]["copyright"].as_str().is_some_and(|notice| !notice.is_empty()) {
        lost.insert("the copyright notice".to_owned());
    }
    if items(&json["scenes"]).count() > 1 {
        lost.insert("the meshes of all scenes but one".to_owned());
    }
    let channels = items(&json["animations"]).flat_map(|animation| items(&animation["channels"]));
    let mut pointers = channels.filter_map(|channel| {
        channel["target"]["extensions"]["KHR_animation_pointer"]["pointer"].as_str()
    });
    if pointers.any(|pointer| !pointer.starts_with("/nodes/")) {
        lost.insert("the animation of materials, cameras and lights".to_owned());
    }
    let lost: Vec<String> = lost.into_iter().collect();
    (!lost.is_empty()).then(|| format!("the FBX leaves out {}", lost.join("; ")))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
