//! A mesh as a primitive.

use flexor::sort::CompactSort;
use flexor::{Influences, Vec3};
use flexor_character::{Character, Mesh};
use serde_json::{Value, json};

use super::builder::{Builder, Usage};
use super::morphs;
use crate::error::{Error, Result};
use crate::gltf::accessor::Component;

const VERTICES: Option<Usage> = Some(Usage::Vertices);

/// Checks what a program may have got wrong, since a mesh's fields are public.
pub(super) fn check(mesh: &Mesh, character: &Character) -> Result<()> {
    let count = mesh.positions.len();
    let weighted = mesh.influences.as_ref().map_or(count, |all| all.vertices().len());
    let lists = [mesh.normals.len(), mesh.uvs.len(), mesh.colors.len()];
    let skin = mesh.skin.and_then(|skin| character.skins.get(skin));
    let joints = skin.map_or(usize::MAX, |skin| skin.joints().len());
    let mut pairs =
        mesh.influences.iter().flat_map(Influences::vertices).flat_map(|(j, w)| j.iter().zip(w));
    let faults = [
        (mesh.bone.index() >= character.skeleton.bone_count(), "its bone is out of range"),
        (mesh.skin.is_some() && skin.is_none(), "its skin is out of range"),
        (
            mesh.material.is_some_and(|n| n >= character.materials.len()),
            "its material is out of range",
        ),
        (
            weighted != count || lists.iter().any(|&n| n != 0 && n != count),
            "its lists differ in length",
        ),
        (
            mesh.triangles.as_flattened().iter().any(|&n| n as usize >= count),
            "a corner is out of range",
        ),
        (
            pairs.any(|(&n, &weight)| weight > 0.0 && usize::from(n) >= joints),
            "a joint is out of range",
        ),
        (mesh.positions.iter().any(|position| !position.is_finite()), "a vertex is not finite"),
        (!morphs::are_sound(mesh, &character.face), "a morph target is out of range or not finite"),
        (mesh.uvs.iter().any(|uv| !uv.is_finite()), "a texture coordinate is not finite"),
    ];
    faults.iter().find(|fault| fault.0).map_or(Ok(()), |fault| Err(Error::invalid(fault.1)))
}

pub(super) fn has_unweighted_vertices(mesh: &Mesh) -> bool {
    let mut vertices = mesh.influences.iter().flat_map(Influences::vertices);
    vertices.any(|(_, weights)| weights.iter().all(|&weight| weight == 0.0))
}

/// The number kept from 0 to 1.
pub(super) fn fraction(number: f32) -> f32 {
    if number.is_nan() { 1.0 } else { number.clamp(0.0, 1.0) }
}

/// Writes a mesh that has passed [`check`].
pub(super) fn primitive(builder: &mut Builder, mesh: &Mesh, character: &Character) -> Value {
    // glTF stores a mesh with none of its morph targets in it.
    let face = &character.face;
    let no_weights = vec![0.0; face.morphs.len()];
    let points = mesh.morphed_positions(face, &no_weights);
    let positions = builder.floats(VERTICES, points.iter().map(Vec3::to_array));
    let min = points.iter().copied().fold(Vec3::MAX, Vec3::min);
    let max = points.iter().copied().fold(Vec3::MIN, Vec3::max);
    builder.set_bounds(positions, &min.to_array(), &max.to_array());
    let mut attributes = json!({ "POSITION": positions });
    if !mesh.normals.is_empty() {
        let normals = mesh.morphed_normals(face, &no_weights);
        let normals = normals.iter().map(|normal| normal.normalize_or(Vec3::Y).to_array());
        attributes["NORMAL"] = builder.floats(VERTICES, normals).into();
    }
    // glTF does not allow a textured primitive to lack coordinates.
    if !mesh.uvs.is_empty() || mesh.material.is_some_and(|n| character.materials[n].image.is_some())
    {
        let uv = |vertex: usize| mesh.uvs.get(vertex).map_or([0.0; 2], |uv| uv.to_array());
        attributes["TEXCOORD_0"] =
            builder.floats(VERTICES, (0..mesh.positions.len()).map(uv)).into();
    }
    if !mesh.colors.is_empty() {
        let colors = mesh.colors.iter().map(|color| color.map(fraction));
        attributes["COLOR_0"] = builder.floats(VERTICES, colors).into();
    }
    if let (Some(skin), Some(influences)) = (mesh.skin, &mesh.influences) {
        let anchor = character.skins[skin].joints().len() as u16;
        write_influences(builder, &mut attributes, influences, anchor);
    }
    let mut primitive = json!({ "attributes": attributes, "indices": indices(builder, mesh) });
    if let Some(material) = mesh.material {
        primitive["material"] = material.into();
    }
    morphs::add_targets(builder, &mut primitive, mesh, face);
    primitive
}

fn indices(builder: &mut Builder, mesh: &Mesh) -> usize {
    let (corners, usage) = (mesh.triangles.as_flattened().iter(), Some(Usage::Indices));
    if mesh.positions.len() < usize::from(u16::MAX) {
        builder.accessor((Component::U16, 1), usage, corners.map(|&n| (n as u16).to_le_bytes()))
    } else {
        builder.accessor((Component::U32, 1), usage, corners.map(|n| n.to_le_bytes()))
    }
}

/// The strongest go first, for the many engines that read only four.
pub(super) fn write_influences(
    builder: &mut Builder,
    attributes: &mut Value,
    influences: &Influences,
    anchor: u16,
) {
    let vertices: Vec<_> =
        influences.vertices().map(|vertex| strongest_first(vertex, anchor)).collect();
    for set in 0..vertices.iter().map(Vec::len).max().unwrap_or(0).div_ceil(4) {
        let four = |all: &Vec<(u16, f32)>| {
            [0, 1, 2, 3].map(|n| all.get(4 * set + n).copied().unwrap_or_default())
        };
        let joints = vertices.iter().flat_map(four).map(|(joint, _)| joint.to_le_bytes());
        attributes[format!("JOINTS_{set}")] =
            builder.accessor((Component::U16, 4), VERTICES, joints).into();
        let weights = vertices.iter().map(|all| four(all).map(|(_, weight)| weight));
        attributes[format!("WEIGHTS_{set}")] = builder.floats(VERTICES, weights).into();
    }
}

/// A vertex's joints that have weight, each once. With none, it is bound to `anchor`.
fn strongest_first((joints, weights): (&[u16], &[f32]), anchor: u16) -> Vec<(u16, f32)> {
    let mut merged: Vec<(u16, f32)> = Vec::new();
    for (&joint, &weight) in joints.iter().zip(weights).filter(|(_, weight)| **weight > 0.0) {
        match merged.iter_mut().find(|known| known.0 == joint) {
            Some(known) => known.1 = fraction(known.1 + weight),
            None => merged.push((joint, weight)),
        }
    }
    merged.order_by(|a, b| b.1.total_cmp(&a.1));
    if merged.is_empty() { vec![(anchor, 1.0)] } else { merged }
}
