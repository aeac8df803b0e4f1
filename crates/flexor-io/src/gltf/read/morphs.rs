//! Morph targets: which each node has, and their shapes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use flexor::{Bone, Vec3};
use flexor_character::{Face, Mesh, Morph, MorphTarget};

use super::Reader;
use crate::error::Result;
use crate::gltf::accessor::Accessor;
use crate::gltf::json::Json;

/// What a morph, or a mesh's target, costs of the allowance even if it moves nothing.
const MORPH_OVERHEAD: usize = 32;

/// The vertices that each accessor moves. A mesh's primitives often share their targets.
pub(super) type KnownOffsets = BTreeMap<usize, Arc<[(u32, Vec3)]>>;

/// Where a node's morphs are in a face that was read from glTF, which has them in order of node.
pub(super) fn morphs_of(face: &Face, bone: Bone) -> Range<usize> {
    let start = face.morphs.partition_point(|morph| morph.bone < bone);
    start..face.morphs.partition_point(|morph| morph.bone <= bone)
}

impl Reader<'_> {
    /// The morphs of every node, each under the name that the file gives it.
    pub(super) fn morphs(&self) -> Result<Vec<Morph>> {
        let mut morphs = Vec::new();
        for (index, node) in self.document.list("nodes").objects()?.enumerate() {
            let Some(mesh) = node.get("mesh").present() else { continue };
            let mesh = mesh.follow(&self.document.list("meshes"))?;
            let primitives = mesh.get("primitives");
            self.numbers.spend(primitives.len())?;
            let count = primitives.objects()?.map(|part| part.get("targets").len()).max();
            let weights = node.get("weights").present().unwrap_or_else(|| mesh.get("weights"));
            // glTF has no place for the names. Blender and three.js use the first, and UniVRM the second.
            let names = |owner: &Json<'_>| owner.value["extras"]["targetNames"].is_array();
            let owner = if names(&mesh) { mesh } else { primitives.item(0) };
            let names = owner.get("extras").get("targetNames");
            for target in 0..count.unwrap_or(0) {
                let name = names.item(target).text();
                self.numbers.spend(MORPH_OVERHEAD + name.len())?;
                let is_listed = target < weights.len();
                let weight = if is_listed { weights.item(target).number()? } else { 0.0 };
                morphs.push(Morph::new(Bone::new(index), name).with_weight(weight));
            }
        }
        Ok(morphs)
    }

    /// Gives a mesh its primitive's targets, and moves its vertices by their weights at rest.
    pub(super) fn add_targets(
        &self,
        mesh: &mut Mesh,
        primitive: &Json<'_>,
        face: &Face,
    ) -> Result<()> {
        let count = mesh.positions.len();
        for (target, morph) in primitive.get("targets").items()?.zip(morphs_of(face, mesh.bone)) {
            self.numbers.spend(MORPH_OVERHEAD)?;
            let positions = self.offsets(&target.get("POSITION"), count)?;
            let normals = self.offsets(&target.get("NORMAL"), count)?;
            if face.morphs[morph].weight != 0.0 {
                self.numbers.spend(positions.len() + normals.len())?;
            }
            mesh.targets.push(MorphTarget::new(morph, positions).with_normals(normals));
        }
        crate::morphs::apply_rest_weights(mesh, face);
        Ok(())
    }

    /// The vertices, of `count`, to which one attribute of a target adds something.
    fn offsets(&self, index: &Json<'_>, count: usize) -> Result<Arc<[(u32, Vec3)]>> {
        if index.value.is_null() {
            return Ok(Arc::default());
        }
        let accessor = Accessor::at(self.document, index)?;
        if accessor.count != count {
            let has = accessor.count;
            let cause = format!("the morph target has a count of {has} for {count} vertices");
            return Err(index.fault(cause));
        }
        if let Some(known) = self.offsets.borrow().get(&index.count()?) {
            return Ok(known.clone());
        }
        let (vertices, numbers) = accessor.of_width(3)?.stored_floats(&self.numbers)?;
        let offsets = vertices.into_iter().zip(numbers.chunks_exact(3).map(Vec3::from_slice));
        let offsets: Arc<[_]> = offsets.filter(|(_, offset)| *offset != Vec3::ZERO).collect();
        if let Some((vertex, _)) = offsets.iter().find(|(_, offset)| !offset.is_finite()) {
            return Err(index.fault(format!("the offset of vertex {vertex} is not finite")));
        }
        self.offsets.borrow_mut().insert(index.count()?, offsets.clone());
        Ok(offsets)
    }
}
