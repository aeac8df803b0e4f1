//! What an FBX file has that posing does not need, and so a character does not hold. It is kept in
//! glTF's own terms, and goes into an export.

use std::collections::BTreeMap;

use flexor::{Bone, Quat};
use serde_json::Value;

/// The entry of a material's `extras` for the maps whose files could not be read, by FBX's name for what
/// each drives. An entry is as glTF's use of a texture, with a `file` and its wrapping for an `index`.
/// A glTF image that leads nowhere would make the document invalid.
#[cfg(feature = "fbx")]
pub(crate) const MISSING_MAPS: &str = "missingTextures";
/// A switch that Flexor puts on an FBX material: whether its colours multiply its maps, as in glTF. With
/// it, on or off, the material's `ReflectionFactor` is its metalness.
#[cfg(feature = "fbx")]
pub(crate) const TINTS_MAPS: &str = "FlexorTintsMaps";

#[derive(Clone, Debug, Default)]
pub(crate) struct Dressing {
    /// One for each of the character's materials, in full.
    pub(crate) materials: Vec<Value>,
    /// What the materials index. A texture's source is one of the character's images.
    pub(crate) textures: Vec<Value>,
    pub(crate) samplers: Vec<Value>,
    pub(crate) nodes: BTreeMap<Bone, NodeDressing>,
    /// The custom properties of each clip, or null.
    pub(crate) clip_extras: Vec<Value>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct NodeDressing {
    /// The custom properties of the node, and of its geometry. Each may be null.
    pub(crate) extras: Value,
    pub(crate) mesh_extras: Value,
    /// For each of the node's meshes, what its vertices have besides, or in place of, the mesh's own.
    pub(crate) attributes: Vec<Vec<Attribute>>,
    pub(crate) camera: Option<Aimed>,
    pub(crate) light: Option<Aimed>,
}

/// A list of floats with an element for each vertex.
#[derive(Clone, Debug)]
pub(crate) struct Attribute {
    /// Such as `TEXCOORD_1`.
    pub(crate) name: String,
    /// The numbers in each element.
    pub(crate) width: usize,
    pub(crate) numbers: Vec<f32>,
}

/// A camera or a light.
#[derive(Clone, Debug)]
pub(crate) struct Aimed {
    pub(crate) json: Value,
    /// In its node: from glTF's axes for it, which look along -Z, to its own.
    pub(crate) rotation: Quat,
}
