//! Polygons as triangles. A vertex of the file becomes several where its polygons differ in normal,
//! texture coordinates or colour.

use std::collections::HashMap;

use flexor::glam::Vec2;
use flexor::{Bone, Vec3};
use flexor_character::Mesh;

use super::materials::VertexNeeds;
use super::vector;
use crate::dressing::Attribute;
use crate::error::{Error, Result};

/// One material's part of a mesh.
pub(super) struct Triangles {
    pub(super) mesh: Mesh,
    /// For each of the mesh's vertices, the file's.
    pub(super) vertices: Vec<usize>,
    /// What the mesh has no place for.
    pub(super) attributes: Vec<Attribute>,
}

pub(super) fn triangles(
    bone: Bone,
    source: &ufbx::Mesh,
    part: &ufbx::MeshPart,
    needs: VertexNeeds,
) -> Result<Triangles> {
    let reader =
        CornerReader { source, has_tangents: needs.has_normal_map && source.vertex_tangent.exists };
    let mut triangles = Vec::new();
    // For each vertex of the result, the first corner that is it.
    let mut firsts = Vec::new();
    let mut known = HashMap::new();
    let mut key = Vec::new();
    let mut corners = vec![0; 3 * source.max_face_triangles];
    for face in part.face_indices.iter().filter_map(|&face| source.faces.get(face as usize)) {
        if face.num_indices < 3 {
            continue;
        }
        let count = ufbx::triangulate_face(&mut corners, source, *face) as usize;
        for triangle in corners.as_chunks::<3>().0.iter().take(count) {
            let mut indices = [0; 3];
            for (index, corner) in indices.iter_mut().zip(triangle.map(|corner| corner as usize)) {
                reader.identify(corner, &mut key)?;
                *index = known.get(&key).copied().unwrap_or_else(|| {
                    firsts.push(corner);
                    *known.entry(key.clone()).or_insert(firsts.len() as u32 - 1)
                });
            }
            triangles.push(indices);
        }
    }

    let vertices: Vec<usize> =
        firsts.iter().map(|&corner| source.vertex_indices[corner] as usize).collect();
    let positions = vertices.iter().map(|&vertex| vector(source.vertices[vertex])).collect();
    let mut mesh = Mesh::new(bone, positions, triangles);
    mesh.normals = firsts.iter().map(|&corner| reader.normal(corner)).collect();
    let mut attributes = reader.uv_sets(&firsts, needs, &mut mesh);
    attributes.extend(reader.color_sets(&firsts, needs, &mut mesh));
    if reader.has_tangents {
        attributes
            .push(attribute("TANGENT".into(), firsts.iter().map(|&corner| reader.tangent(corner))));
    }
    Ok(Triangles { mesh, vertices, attributes })
}

fn attribute<const N: usize>(name: String, elements: impl Iterator<Item = [f32; N]>) -> Attribute {
    Attribute { name, width: N, numbers: elements.flatten().collect() }
}

fn at_corner<T: Copy>(values: &[T], indices: &[u32], corner: usize) -> Option<T> {
    values.get(*indices.get(corner)? as usize).copied()
}

/// Reads the corners of a mesh's polygons, by their indices.
struct CornerReader<'a> {
    source: &'a ufbx::Mesh,
    has_tangents: bool,
}

impl CornerReader<'_> {
    /// Sets `key` to numbers that two corners share only if they can be one vertex.
    fn identify(&self, corner: usize, key: &mut Vec<u32>) -> Result<()> {
        let source = self.source;
        let fault = |cause: &str| Error::invalid(format!("the vertex of corner {corner} {cause}"));
        let position = at_corner(&source.vertices, &source.vertex_indices, corner).map(vector);
        if !position.ok_or_else(|| fault("is out of range"))?.is_finite() {
            return Err(fault("is not finite"));
        }
        let uvs = (0..source.uv_sets.len()).flat_map(|set| self.uv(set, corner).to_array());
        let colors = (0..source.color_sets.len()).flat_map(|set| self.color(set, corner));
        let tangent = self.has_tangents.then(|| self.tangent(corner)).into_iter().flatten();
        let numbers =
            self.normal(corner).to_array().into_iter().chain(uvs).chain(colors).chain(tangent);
        key.clear();
        key.push(source.vertex_indices[corner]);
        key.extend(numbers.map(f32::to_bits));
        Ok(())
    }

    fn direction(list: &ufbx::VertexVec3, corner: usize) -> Option<Vec3> {
        vector(at_corner(&list.values, &list.indices, corner)?).try_normalize()
    }

    fn normal(&self, corner: usize) -> Vec3 {
        Self::direction(&self.source.vertex_normal, corner).unwrap_or(Vec3::Y)
    }

    /// The last number says whether the bitangent is the normal crossed with the tangent, or its opposite.
    fn tangent(&self, corner: usize) -> [f32; 4] {
        let normal = self.normal(corner);
        let tangent = Self::direction(&self.source.vertex_tangent, corner);
        let tangent = tangent.unwrap_or(normal.any_orthonormal_vector());
        let bitangent = Self::direction(&self.source.vertex_bitangent, corner);
        let is_mirrored = bitangent.is_some_and(|own| own.dot(normal.cross(tangent)) < 0.0);
        tangent.extend(if is_mirrored { -1.0 } else { 1.0 }).to_array()
    }

    /// A set that the mesh lacks is its first. FBX measures from an image's bottom, and glTF from its top.
    fn uv(&self, set: usize, corner: usize) -> Vec2 {
        let list =
            self.source.uv_sets.get(set).map_or(&self.source.vertex_uv, |set| &set.vertex_uv);
        let uv = at_corner(&list.values, &list.indices, corner);
        uv.map(|uv| Vec2::new(uv.x as f32, 1.0 - uv.y as f32))
            .filter(|uv| uv.is_finite())
            .unwrap_or_default()
    }

    fn color(&self, set: usize, corner: usize) -> [f32; 4] {
        let list = &self.source.color_sets[set].vertex_color;
        let color = at_corner(&list.values, &list.indices, corner);
        let color = color.map(|color| [color.x, color.y, color.z, color.w].map(|part| part as f32));
        let color = color.filter(|color| color.iter().all(|part| part.is_finite()));
        color.unwrap_or([1.0; 4]).map(|part| part.clamp(0.0, 1.0))
    }

    /// Gives the mesh the coordinates of its base colour, and returns the sets that those are not.
    fn uv_sets(&self, corners: &[usize], needs: VertexNeeds, mesh: &mut Mesh) -> Vec<Attribute> {
        let count = self.source.uv_sets.len().max(needs.uv_set_count);
        let uvs_of = |set: usize| corners.iter().map(move |&corner| self.uv(set, corner));
        if self.source.vertex_uv.exists {
            let placed = uvs_of(needs.base_set).map(|uv| needs.base_placement.transform_point2(uv));
            mesh.uvs = placed.map(|uv| if uv.is_finite() { uv } else { Vec2::ZERO }).collect();
        }
        let is_first_kept = uvs_of(0).eq(mesh.uvs.iter().copied());
        let of_set =
            |set| attribute(format!("TEXCOORD_{set}"), uvs_of(set).map(|uv| uv.to_array()));
        (usize::from(is_first_kept)..count).map(of_set).collect()
    }

    /// Gives the mesh its first set of colours, and returns the others.
    ///
    /// glTF multiplies the first set into the base colour, and FBX materials ignore it. So under a
    /// texture, a set that is mostly dark is taken for a mask or left-over data, and goes after a white one.
    fn color_sets(&self, corners: &[usize], needs: VertexNeeds, mesh: &mut Mesh) -> Vec<Attribute> {
        let colors_of = |set: usize| corners.iter().map(move |&corner| self.color(set, corner));
        let mut sets: Vec<Vec<[f32; 4]>> =
            (0..self.source.color_sets.len()).map(|set| colors_of(set).collect()).collect();
        let Some(first) = sets.first() else { return Vec::new() };
        let brightness = |&[red, green, blue, alpha]: &[f32; 4]| red.max(green).max(blue) * alpha;
        if needs.has_base_texture
            && first.iter().map(brightness).sum::<f32>() < 0.5 * first.len() as f32
        {
            sets.insert(0, vec![[1.0; 4]; corners.len()]);
        }
        mesh.colors = sets.remove(0);
        let of_set =
            |(set, colors): (usize, Vec<_>)| attribute(format!("COLOR_{set}"), colors.into_iter());
        (1..).zip(sets).map(of_set).collect()
    }
}
