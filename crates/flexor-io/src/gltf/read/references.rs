//! The indices that posing does not follow. They are written back, so they must be in range too.

use crate::error::Result;
use crate::gltf::json::Json;

/// The way to an index, in which `*` is each item of a list or object, and the list that it is into.
const REFERENCES: [(&str, &str); 13] = [
    ("meshes/*/primitives/*/attributes/*", "accessors"),
    ("meshes/*/primitives/*/targets/*/*", "accessors"),
    ("animations/*/samplers/*/input", "accessors"),
    ("animations/*/samplers/*/output", "accessors"),
    ("scenes/*/nodes/*", "nodes"),
    ("nodes/*/camera", "cameras"),
    ("skins/*/skeleton", "nodes"),
    ("textures/*/source", "images"),
    ("textures/*/sampler", "samplers"),
    ("materials/*/normalTexture/index", "textures"),
    ("materials/*/occlusionTexture/index", "textures"),
    ("materials/*/emissiveTexture/index", "textures"),
    ("materials/*/pbrMetallicRoughness/metallicRoughnessTexture/index", "textures"),
];

pub(super) fn check(root: &Json<'_>) -> Result<()> {
    REFERENCES.iter().try_for_each(|(way, list)| follow(root, way, &root.get(list)))
}

fn follow(json: &Json<'_>, way: &str, list: &Json<'_>) -> Result<()> {
    // Some VRM exporters write -1 for an index that names nothing.
    if super::springs::is_absent(json) {
        return Ok(());
    }
    match (way.split_once('/').unwrap_or((way, "")), json.value.as_object()) {
        (("", _), _) => json.index(list).map(drop),
        (("*", rest), Some(object)) => {
            object.keys().try_for_each(|key| follow(&json.get(key), rest, list))
        }
        (("*", rest), None) => json.items()?.try_for_each(|item| follow(&item, rest, list)),
        ((key, rest), _) => follow(&json.get(key), rest, list),
    }
}
