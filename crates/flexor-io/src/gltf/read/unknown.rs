//! What a file needs, or holds physics in, that Flexor does not understand.

use std::collections::BTreeSet;

use crate::gltf::compression::{DRACO, MESHOPT};
use crate::gltf::extensions::{
    EXTENDED_COLLIDER, NODE_CONSTRAINT, PHYSICS_BODY, PHYSICS_JOINT, PHYSICS_SHAPE, SPRING_BONE,
};
use crate::gltf::json::Json;
use crate::gltf::spring_limit::SPRING_LIMIT;
use crate::message::excerpt;

const UNDERSTOOD: &[&str] = &[
    DRACO,
    MESHOPT[0],
    MESHOPT[1],
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "EXT_texture_webp",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_animation_pointer",
    "KHR_node_visibility",
    "VRM",
    "VRMC_vrm",
    "VRMC_vrm_animation",
    NODE_CONSTRAINT,
    SPRING_BONE,
    SPRING_LIMIT,
    EXTENDED_COLLIDER,
    PHYSICS_BODY,
    PHYSICS_JOINT,
    PHYSICS_SHAPE,
];

/// An extension holds physics if its name has one of these, in any letter case.
const PHYSICS_WORDS: [&str; 6] =
    ["physics", "rigid", "collider", "collision", "implicit_shapes", "springbone"];

pub(super) fn warnings(root: &Json<'_>) -> Vec<String> {
    let unknown = |list: &str| -> BTreeSet<&str> {
        let names = root.value[list].as_array().into_iter().flatten();
        names.filter_map(|name| name.as_str()).filter(|name| !UNDERSTOOD.contains(name)).collect()
    };
    let required = unknown("extensionsRequired");
    let mut physics = unknown("extensionsUsed");
    physics.retain(|name| PHYSICS_WORDS.iter().any(|word| name.to_lowercase().contains(word)));
    let listed = |names: &BTreeSet<&str>| {
        names.iter().map(|name| format!("`{}`", excerpt(name))).collect::<Vec<_>>().join(", ")
    };

    let mut warnings = Vec::new();
    let least_version = root.get("asset").get("minVersion").value.to_string();
    let least_version = least_version.trim_matches('"');
    if !["null", "2", "2.0"].contains(&least_version) {
        warnings.push(format!(
            "its `minVersion` asks for glTF {}, and it is read as glTF 2.0",
            excerpt(least_version)
        ));
    }
    if !required.is_empty() {
        warnings.push(format!(
            "it requires {}, which Flexor does not understand; that data is kept but not used, \
             so the character may look or move wrongly",
            listed(&required)
        ));
    }
    if !physics.is_empty() {
        warnings.push(format!(
            "it has physics in {}, which Flexor does not understand; that data is kept but not simulated",
            listed(&physics)
        ));
    }
    warnings
}
