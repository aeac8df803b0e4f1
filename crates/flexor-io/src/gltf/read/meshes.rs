//! The triangles of the scene that the file shows.

use flexor::glam::Vec2;
use flexor::{Bone, Influences, Vec3};
use flexor_character::{Character, Face, Mesh};

use super::Reader;
use super::materials::texture_mapping;
use crate::error::Result;
use crate::gltf::accessor::Accessor;
use crate::gltf::json::Json;
use crate::weights::{self, RawWeights};

const TRIANGLES: usize = 4;
const STRIP: usize = 5;
const FAN: usize = 6;
/// What a mesh costs of the allowance even if it has no vertices.
const MESH_OVERHEAD: usize = 256;

impl Reader<'_> {
    pub(super) fn meshes(&mut self, character: &Character) -> Result<Vec<Mesh>> {
        let (document, shown) = (self.document, self.shown(character)?);
        let mut meshes = Vec::new();
        for (index, node) in document.list("nodes").objects()?.enumerate() {
            let skin = node.get("skin").optional_index(&document.list("skins"))?;
            let Some(mesh) = node.get("mesh").present() else { continue };
            let mesh_index = mesh.index(&document.list("meshes"))?;
            let mesh = mesh.follow(&document.list("meshes"))?;
            let primitives = mesh.get("primitives");
            for (number, primitive) in primitives.objects()?.filter(|_| shown[index]).enumerate() {
                let skin = skin.map(|skin| (skin, character.skins[skin].joints().len()));
                let read = self.primitive(&primitive, Bone::new(index), skin, &character.face);
                let Some((part, mended)) = self.unless_compressed(&mesh, read)?.flatten() else {
                    continue;
                };
                if let Some(influences) = part.influences.as_ref().filter(|_| !mended.is_empty())
                    && !self.mended.contains_key(&(mesh_index, number))
                {
                    let label = format!("{}, primitive {number}", mesh.label());
                    self.warnings.push(weights::warning(&label, &mended));
                    self.mended.insert((mesh_index, number), influences.clone());
                }
                meshes.push(part);
            }
        }
        Ok(meshes)
    }

    /// For each node, whether it is in the default scene. With no scene, all are.
    fn shown(&self, character: &Character) -> Result<Vec<bool>> {
        let (scenes, nodes) = (self.document.list("scenes"), self.document.list("nodes"));
        let default = self.document.list("scene").optional_index(&scenes)?.unwrap_or(0);
        let mut shown = vec![scenes.len() == 0; nodes.len()];
        for (index, scene) in scenes.objects()?.enumerate() {
            for root in scene.get("nodes").items()? {
                shown[root.index(&nodes)?] |= index == default;
            }
        }
        let skeleton = &character.skeleton;
        for &bone in skeleton.order() {
            shown[bone.index()] |=
                skeleton.parent(bone).is_some_and(|parent| shown[parent.index()]);
        }
        Ok(shown)
    }

    /// `skin` is the skin's index and how many joints it has. Points and lines give no mesh. With
    /// the mesh come the vertices whose weights were mended.
    fn primitive(
        &self,
        primitive: &Json<'_>,
        bone: Bone,
        skin: Option<(usize, usize)>,
        face: &Face,
    ) -> Result<Option<(Mesh, Vec<usize>)>> {
        self.numbers.spend(MESH_OVERHEAD)?;
        let (attributes, mode) =
            (primitive.get("attributes"), primitive.get("mode").count_or(TRIANGLES)?);
        let Some(position) = attributes.get("POSITION").present() else { return Ok(None) };
        let accessor = Accessor::at(self.document, &position)?;
        if !(TRIANGLES..=FAN).contains(&mode) {
            return Ok(None);
        }
        let count = accessor.count;
        let positions = self.vectors(&position, count)?.into_iter().map(Vec3::from).collect();
        let mut mesh = Mesh::new(bone, positions, self.triangles(primitive, mode, count)?);
        let normals = self.vectors(&attributes.get("NORMAL"), count)?.into_iter();
        mesh.normals = normals.map(|normal| Vec3::from(normal).normalize_or(Vec3::Y)).collect();
        self.add_targets(&mut mesh, primitive, face)?;
        if let Some(vertex) = mesh.positions.iter().position(|position| !position.is_finite()) {
            return Err(position.fault(format!("vertex {vertex} is not finite")));
        }
        let materials = self.document.list("materials");
        mesh.material = primitive.get("material").optional_index(&materials)?;
        let (set, transform) =
            texture_mapping(&materials.item(mesh.material.unwrap_or(usize::MAX)))?;
        let uvs = self.vectors(&attributes.get(&set), count)?.into_iter();
        let uvs = uvs.map(|uv| transform.transform_point2(uv.into()));
        mesh.uvs = uvs.map(|uv| if uv.is_finite() { uv } else { Vec2::ZERO }).collect();
        mesh.colors = self.colors(&attributes.get("COLOR_0"), count)?;
        let mut damaged = Vec::new();
        if let Some((skin, joints)) = skin
            && let Some(mut raw) = self.weights(&attributes, count, joints)?
        {
            let vertices = raw.weights.chunks_exact(raw.per_vertex).enumerate();
            let bad = vertices.filter(|(_, own)| own.iter().copied().any(weights::is_damaged));
            damaged = bad.map(|(vertex, _)| vertex).collect();
            raw.mend(&damaged, &mesh.positions);
            let influences = Influences::new(raw.per_vertex, raw.joints, raw.weights);
            mesh = mesh.with_skin(skin, influences.map_err(|error| attributes.fault(error))?);
        }
        Ok(Some((mesh, damaged)))
    }

    /// The accessor of an attribute that has an element for each of `count` vertices.
    fn attribute(&self, index: &Json<'_>, count: usize) -> Result<Accessor<'_>> {
        let accessor = Accessor::at(self.document, index)?;
        if accessor.count == count {
            return Ok(accessor);
        }
        Err(index.fault(format!("has a count of {} for {count} vertices", accessor.count)))
    }

    fn vectors<const N: usize>(&self, index: &Json<'_>, count: usize) -> Result<Vec<[f32; N]>> {
        if index.value.is_null() {
            return Ok(Vec::new());
        }
        let numbers = self.attribute(index, count)?.of_width(N)?.floats(&self.numbers)?;
        Ok(numbers.as_chunks().0.to_vec())
    }

    fn triangles(&self, primitive: &Json<'_>, mode: usize, count: usize) -> Result<Vec<[u32; 3]>> {
        let index = primitive.get("indices");
        let draco = self.document.decompressed.triangles.get(&primitive.place);
        let corners = match draco {
            Some(triangles) => {
                self.numbers.spend(3 * triangles.len())?;
                triangles.as_flattened().to_vec()
            }
            None if index.value.is_null() => (0..count as u32).collect(),
            None => Accessor::at(self.document, &index)?.of_width(1)?.indices(&self.numbers)?,
        };
        // Draco gives a list of triangles, even for a strip.
        let mode = if draco.is_some() { TRIANGLES } else { mode };
        if let Some(corner) = corners.iter().find(|&&corner| corner as usize >= count) {
            return Err(index.fault(format!("vertex {corner} is out of range: there are {count}")));
        }
        let runs = corners.windows(3);
        Ok(match mode {
            STRIP => {
                runs.enumerate().map(|(n, run)| [run[0], run[1 + n % 2], run[2 - n % 2]]).collect()
            }
            FAN => runs.map(|run| [run[1], run[2], corners[0]]).collect(),
            _ => corners.as_chunks().0.to_vec(),
        })
    }

    fn colors(&self, index: &Json<'_>, count: usize) -> Result<Vec<[f32; 4]>> {
        if index.value.is_null() {
            return Ok(Vec::new());
        }
        let accessor = self.attribute(index, count)?;
        let numbers = accessor.fractions(&self.numbers)?;
        let channel = |color: &[f32], n: usize| color.get(n).copied().filter(|c| c.is_finite());
        let rgba = |color: &[f32]| [0, 1, 2, 3].map(|n| channel(color, n).unwrap_or(1.0));
        Ok(numbers.chunks_exact(accessor.width).map(rgba).collect())
    }

    fn weights(
        &self,
        attributes: &Json<'_>,
        count: usize,
        skin_joints: usize,
    ) -> Result<Option<RawWeights>> {
        let mut sets = Vec::new();
        while let Some(joints) = attributes.get(&format!("JOINTS_{}", sets.len())).present() {
            let weights = attributes.get(&format!("WEIGHTS_{}", sets.len()));
            sets.push((
                self.attribute(&joints, count)?.of_width(4)?.indices(&self.numbers)?,
                self.attribute(&weights, count)?.of_width(4)?.fractions(&self.numbers)?,
            ));
        }
        if sets.is_empty() {
            return Ok(None);
        }
        let (mut joints, mut weights) = (Vec::new(), Vec::new());
        for (vertex, set) in (0..count).flat_map(|vertex| sets.iter().map(move |set| (vertex, set)))
        {
            for (&joint, &weight) in set.0[4 * vertex..][..4].iter().zip(&set.1[4 * vertex..]) {
                // Exporters leave rounding errors below zero, and any joint beside a weight of zero.
                let known = u16::try_from(joint).ok().filter(|&n| usize::from(n) < skin_joints);
                let (known, weight) = match weight {
                    _ if weights::is_damaged(weight) => (known.or(Some(0)), weight),
                    ..=0.0 => (Some(0), 0.0),
                    _ => (known, weight),
                };
                joints.push(known.ok_or_else(|| {
                    attributes.fault(format!(
                        "joint {joint} of vertex {vertex} is out of range: the skin has {skin_joints}"
                    ))
                })?);
                weights.push(weight);
            }
        }
        Ok(Some(RawWeights { per_vertex: 4 * sets.len(), joints, weights }))
    }
}
