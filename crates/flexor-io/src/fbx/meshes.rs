//! Each node's mesh, with its skin and its blend shapes.

use std::collections::BTreeSet;

use flexor::{Affine3A, Influences, Skin, Vec3};
use flexor_character::Character;

use super::blend_shapes::{self, NodeChannel};
use super::corners::{Triangles, triangles};
use super::materials::VertexNeeds;
use super::{bone, matrix};
use crate::dressing::Dressing;
use crate::error::Result;
use crate::limits::{self, Allowance};
use crate::weights::{self, RawWeights};

pub(super) struct MeshReader<'a> {
    pub(super) character: &'a mut Character,
    pub(super) dressing: &'a mut Dressing,
    /// By material.
    pub(super) needs: &'a [VertexNeeds],
    pub(super) allowance: Allowance,
    pub(super) warnings: &'a mut Vec<String>,
}

impl MeshReader<'_> {
    /// Returns the channels of all the meshes' blend shapes.
    pub(super) fn read(mut self, scene: &ufbx::Scene) -> Result<Vec<NodeChannel<'_>>> {
        let mut channels = Vec::new();
        for node in &scene.nodes {
            if let Some(mesh) = &node.mesh {
                let label = format!("mesh `{}`", node.element.name);
                channels.extend(self.add(node, mesh, &label).map_err(|error| error.at(&label))?);
            }
        }
        Ok(channels)
    }

    fn add<'s>(
        &mut self,
        node: &ufbx::Node,
        source: &'s ufbx::Mesh,
        label: &str,
    ) -> Result<Vec<NodeChannel<'s>>> {
        let Self { character, allowance, .. } = self;
        let deformer = source.skin_deformers.iter().find(|skin| !skin.clusters.is_empty());
        let per_vertex = deformer.map_or(0, |skin| skin.max_weights_per_vertex.max(1));
        let uv_sets = self
            .needs
            .iter()
            .map(|needs| needs.uv_set_count)
            .fold(source.uv_sets.len(), usize::max);
        let per_corner = 4 + per_vertex + uv_sets + source.color_sets.len();
        allowance.spend(source.num_indices.saturating_mul(per_corner))?;
        if let Some(deformer) = deformer {
            character.skins.push(skin(node, deformer, character)?);
        }
        let damaged = deformer.map_or_else(Vec::new, |skin| damaged_vertices(skin));
        if !damaged.is_empty() {
            self.warnings.push(weights::warning(label, &damaged));
        }
        let channels = blend_shapes::add_morphs(node, source, &mut character.face, allowance)?;
        for part in source.material_parts.iter().filter(|part| part.num_triangles > 0) {
            let material = node.materials.get(part.index as usize);
            let material = material.map(|material| material.element.typed_id as usize);
            let needs = material.map(|material| self.needs[material]).unwrap_or_default();
            let Triangles { mut mesh, vertices, attributes } =
                triangles(bone(node), source, part, needs)?;
            if mesh.triangles.is_empty() {
                continue;
            }
            mesh.material = material;
            if let Some(deformer) = deformer {
                mesh.skin = Some(character.skins.len() - 1);
                mesh.influences = Some(influences(deformer, &vertices, &mesh.positions, &damaged)?);
            }
            blend_shapes::add_targets(&mut mesh, &vertices, &channels, &character.face, allowance)?;
            character.meshes.push(mesh);
            self.dressing.nodes.entry(bone(node)).or_default().attributes.push(attributes);
        }
        Ok(channels)
    }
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
