//! Decodes all of a document's compressed data, so that accessors can read it like any other.

mod draco;
mod meshopt;

use super::GltfDocument;
use super::compression::meshopt_settings;
use crate::error::Result;
use crate::limits::Allowance;

/// Fills in [`GltfDocument::decompressed`]. The JSON and the buffers stay as they are.
pub(super) fn decompress(document: &mut GltfDocument) -> Result<()> {
    let allowance = Allowance::decompressed_bytes(document.buffer_bytes());
    let mut all = std::mem::take(&mut document.decompressed);
    for view in document.list("bufferViews").objects()? {
        for settings in meshopt_settings(&view) {
            let bytes = meshopt::decode(document, &view, &settings, &allowance)?;
            all.views.insert(view.place.clone(), bytes);
        }
    }
    for mesh in document.list("meshes").objects()? {
        for primitive in mesh.get("primitives").objects()? {
            let decoded = draco::decode(document, &primitive, &allowance, &mut all);
            decoded.map_err(|error| error.at(mesh.label()))?;
        }
    }
    all.bytes = allowance.spent();
    document.decompressed = all;
    Ok(())
}
