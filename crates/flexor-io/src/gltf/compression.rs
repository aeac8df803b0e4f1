//! The extensions that compress data, and what they decode to.

use std::collections::BTreeMap;

use serde_json::Value;

use super::json::Json;

/// The extensions that keep a buffer view's data, compressed, in another buffer.
pub(super) const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
/// The extension that keeps a primitive's vertices and triangles, compressed, in one buffer view.
pub(super) const DRACO: &str = "KHR_draco_mesh_compression";

/// The settings of each meshopt extension that compresses a buffer view.
pub(super) fn meshopt_settings<'a>(view: &Json<'a>) -> impl Iterator<Item = Json<'a>> + use<'a> {
    MESHOPT.map(|name| view.extension(name).present()).into_iter().flatten()
}

/// A document's compressed data, decoded. Each part is listed by its [`Json::place`].
#[derive(Debug, Default)]
pub(super) struct Decompressed {
    /// The bytes of each meshopt buffer view.
    pub(super) views: BTreeMap<String, Vec<u8>>,
    /// Each attribute of a Draco primitive. Primitives with different data may name the same
    /// accessor, so the place is that of the attribute.
    pub(super) attributes: BTreeMap<String, DracoAttribute>,
    /// The triangles of each Draco primitive.
    pub(super) triangles: BTreeMap<String, Vec<[u32; 3]>>,
    /// The size of all of them.
    pub(super) bytes: usize,
}

/// One value for each vertex of a Draco primitive.
#[derive(Debug)]
pub(super) struct DracoAttribute {
    /// The file's accessor, with the count and component type that the data turned out to have.
    pub(super) accessor: Value,
    /// The values, with no gaps between them.
    pub(super) bytes: Vec<u8>,
}
