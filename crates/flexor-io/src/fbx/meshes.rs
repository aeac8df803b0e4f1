//! Polygons as triangles, with their skins.

use std::collections::{BTreeSet, HashMap};

use flexor::glam::Vec2;
use flexor::{Affine3A, Influences, Skin, Vec3};
use flexor_character::{Character, Mesh};

use super::{bone, matrix, vector};
use crate::error::{Error, Result};
use crate::limits::{self, Allowance};
use crate::weights::{self, RawWeights};

pub(super) fn read(
    scene: &ufbx::Scene,
    character: &mut Character,
    allowance: &Allowance,
    warnings: &mut Vec<String>,
) -> Result<()> {
    for node in &scene.nodes {
        if let Some(mesh) = &node.mesh {
            let label = format!("mesh `{}`", node.element.name);
            let mended = add(node, mesh, character, allowance).map_err(|error| error.at(&label))?;
            if !mended.is_empty() {
                warnings.push(weights::warning(&label, &mended));
            }
        }
    }
    Ok(())
}

/// Returns the vertices whose weights were mended.
fn add(
    node: &ufbx::Node,
    source: &ufbx::Mesh,
    character: &mut Character,
    allowance: &Allowance,
) -> Result<Vec<usize>> {
    let deformer = source.skin_deformers.iter().find(|skin| !skin.clusters.is_empty());
    let per_vertex = deformer.map_or(0, |skin| skin.max_weights_per_vertex.max(1));
    allowance.spend(source.num_indices.saturating_mul(4 + per_vertex))?;
    if let Some(deformer) = deformer {
        character.skins.push(skin(node, deformer, character)?);
    }
    let damaged = deformer.map_or_else(Vec::new, |skin| damaged_vertices(skin));
    for part in source.material_parts.iter().filter(|part| part.num_triangles > 0) {
        let (mut mesh, vertices) = triangles(node, source, part)?;
        let material = node.materials.get(part.index as usize);
        mesh.material = material.map(|material| material.element.typed_id as usize);
        if let Some(deformer) = deformer {
            mesh.skin = Some(character.skins.len() - 1);
            mesh.influences = Some(influences(deformer, &vertices, &mesh.positions, &damaged)?);
        }
        character.meshes.push(mesh);
    }
    Ok(damaged)
}

/// In rising order. ufbx leaves most bad weights out of a vertex's list, so the clusters are read.
fn damaged_vertices(deformer: &ufbx::SkinDeformer) -> Vec<usize> {
    let pairs =
        deformer.clusters.iter().flat_map(|one| one.vertices.iter().zip(one.weights.iter()));
    let bad = pairs.filter(|(_, weight)| weights::is_damaged(**weight as f32));
    let vertices: BTreeSet<usize> = bad.map(|(vertex, _)| *vertex as usize).collect();
    vertices.into_iter().filter(|&vertex| vertex < deformer.vertices.len()).collect()
}

/// One joint for each cluster. A vertex with no weight follows the mesh's own node, which is then
/// one more joint.
fn skin(node: &ufbx::Node, deformer: &ufbx::SkinDeformer, character: &Character) -> Result<Skin> {
    limits::check(deformer.clusters.len(), limits::NODES - 1, "joints")?;
    let joint = |cluster: &ufbx::SkinCluster| {
        (bone(cluster.bone_node.as_deref().unwrap_or(node)), matrix(&cluster.geometry_to_bone))
    };
    let unweighted = deformer.vertices.iter().any(|vertex| vertex.num_weights == 0);
    let own = unweighted.then_some((bone(node), Affine3A::IDENTITY));
    let (joints, inverse_binds) = (&deformer.clusters).into_iter().map(joint).chain(own).unzip();
    Ok(Skin::new(&character.skeleton, joints, inverse_binds)?)
}

/// `vertices` and `damaged` are the source's, and there is a position for each of `vertices`.
fn influences(
    deformer: &ufbx::SkinDeformer,
    vertices: &[usize],
    positions: &[Vec3],
    damaged: &[usize],
) -> Result<Influences> {
    let per_vertex = deformer.max_weights_per_vertex.max(1);
    let is_damaged = |vertex: usize| damaged.binary_search(&vertex).is_ok();
    let (mut joints, mut weights) = (Vec::new(), Vec::new());
    for (done, &vertex) in vertices.iter().enumerate() {
        let listed = deformer.vertices.get(vertex).and_then(|vertex| {
            deformer.weights.get(vertex.weight_begin as usize..)?.get(..vertex.num_weights as usize)
        });
        let listed = listed.unwrap_or_default();
        joints.extend(listed.iter().map(|weight| weight.cluster_index as u16));
        weights.extend(listed.iter().map(|weight| weight.weight as f32));
        if listed.is_empty() && vertex < deformer.vertices.len() {
            joints.push(deformer.clusters.len() as u16);
            weights.push(if is_damaged(vertex) { 0.0 } else { 1.0 });
        }
        joints.resize((done + 1) * per_vertex, 0);
        weights.resize((done + 1) * per_vertex, 0.0);
    }
    let mut raw = RawWeights { per_vertex, joints, weights };
    let to_mend: Vec<usize> = (0..vertices.len()).filter(|&n| is_damaged(vertices[n])).collect();
    raw.mend(&to_mend, positions);
    Ok(Influences::new(per_vertex, raw.joints, raw.weights)?)
}

/// One material's part, and for each of its vertices the source's. A source vertex becomes several
/// where its polygons differ in normal, texture coordinates or colour.
fn triangles(
    node: &ufbx::Node,
    source: &ufbx::Mesh,
    part: &ufbx::MeshPart,
) -> Result<(Mesh, Vec<usize>)> {
    let mut mesh = Mesh::new(bone(node), Vec::new(), Vec::new());
    let (mut vertices, mut known) = (Vec::new(), HashMap::new());
    let mut corners = vec![0; 3 * source.max_face_triangles];
    for face in part.face_indices.iter().filter_map(|&face| source.faces.get(face as usize)) {
        if face.num_indices < 3 {
            continue;
        }
        let count = ufbx::triangulate_face(&mut corners, source, *face) as usize;
        for triangle in corners.as_chunks::<3>().0.iter().take(count) {
            let mut indices = [0; 3];
            for (index, &corner) in indices.iter_mut().zip(triangle) {
                let corner = Corner::new(source, corner as usize)?;
                *index = *known.entry(corner.key()).or_insert_with(|| {
                    corner.add_to(&mut mesh, source);
                    vertices.push(corner.vertex);
                    vertices.len() as u32 - 1
                });
            }
            mesh.triangles.push(indices);
        }
    }
    Ok((mesh, vertices))
}

/// A corner of a polygon.
struct Corner {
    vertex: usize,
    position: Vec3,
    normal: Vec3,
    uv: Vec2,
    color: [f32; 4],
}

impl Corner {
    fn new(source: &ufbx::Mesh, corner: usize) -> Result<Self> {
        fn value<T: Copy>(values: &[T], indices: &[u32], corner: usize) -> Option<T> {
            values.get(*indices.get(corner)? as usize).copied()
        }
        let fault = |cause: &str| Error::invalid(format!("the vertex of corner {corner} {cause}"));
        let position = value(&source.vertices, &source.vertex_indices, corner).map(vector);
        let position = position.ok_or_else(|| fault("is out of range"))?;
        if !position.is_finite() {
            return Err(fault("is not finite"));
        }
        let normal = value(&source.vertex_normal.values, &source.vertex_normal.indices, corner);
        let uv = value(&source.vertex_uv.values, &source.vertex_uv.indices, corner);
        let color = value(&source.vertex_color.values, &source.vertex_color.indices, corner);
        let color = color.map(|color| [color.x, color.y, color.z, color.w].map(|n| n as f32));
        Ok(Self {
            vertex: source.vertex_indices[corner] as usize,
            position,
            normal: normal.map_or(Vec3::Y, |normal| vector(normal).normalize_or(Vec3::Y)),
            // FBX measures from an image's bottom, and glTF from its top.
            uv: uv
                .map(|uv| Vec2::new(uv.x as f32, 1.0 - uv.y as f32))
                .filter(|uv| uv.is_finite())
                .unwrap_or_default(),
            color: color.filter(|color| color.iter().all(|n| n.is_finite())).unwrap_or([1.0; 4]),
        })
    }

    fn key(&self) -> (usize, [u32; 9]) {
        let (Vec3 { x, y, z }, [red, green, blue, alpha]) = (self.normal, self.color);
        (self.vertex, [x, y, z, self.uv.x, self.uv.y, red, green, blue, alpha].map(f32::to_bits))
    }

    /// FBX materials ignore vertex colours, which games use for masks, so a textured mesh drops them.
    fn add_to(&self, mesh: &mut Mesh, source: &ufbx::Mesh) {
        let textured = source.materials.iter().any(|material| !material.textures.is_empty());
        mesh.positions.push(self.position);
        mesh.normals.push(self.normal);
        mesh.uvs.extend(source.vertex_uv.exists.then_some(self.uv));
        mesh.colors.extend((source.vertex_color.exists && !textured).then_some(self.color));
    }
}
