//! What a document says of its surfaces beyond what a `Character` holds, for other formats' writers.

use super::GltfDocument;
use super::accessor::Accessor;
use crate::error::Result;
use crate::limits::Allowance;

/// glTF's codes for lists, strips and fans of triangles.
const TRIANGLE_MODES: std::ops::RangeInclusive<usize> = 4..=6;

/// Texture coordinates as they are stored, by set and then by vertex.
pub(crate) type UvSets = Vec<Vec<[f32; 2]>>;

/// Those of each primitive of a node that became a mesh, in order.
pub(crate) fn uv_sets(
    document: &GltfDocument,
    node: usize,
    allowance: &Allowance,
) -> Result<Vec<UvSets>> {
    let mesh = document.list("nodes").item(node).get("mesh").follow(&document.list("meshes"))?;
    let mut primitives = Vec::new();
    for primitive in mesh.get("primitives").objects()? {
        let attributes = primitive.get("attributes");
        let mode = primitive.get("mode").count_or(*TRIANGLE_MODES.start())?;
        let Some(position) = attributes.get("POSITION").present() else { continue };
        if !TRIANGLE_MODES.contains(&mode) {
            continue;
        }
        let vertices = Accessor::at(document, &position)?.count;
        let mut sets = UvSets::new();
        while let Some(index) = attributes.get(&format!("TEXCOORD_{}", sets.len())).present() {
            let accessor = Accessor::at(document, &index)?.of_width(2)?;
            if accessor.count != vertices {
                let count = accessor.count;
                return Err(index.fault(format!("has a count of {count} for {vertices} vertices")));
            }
            sets.push(accessor.floats(allowance)?.as_chunks().0.to_vec());
        }
        primitives.push(sets);
    }
    Ok(primitives)
}
