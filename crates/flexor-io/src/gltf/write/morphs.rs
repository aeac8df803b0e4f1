//! The morph targets of a character that came from no glTF file.

use std::collections::BTreeMap;

use flexor::{Bone, Vec3};
use flexor_character::{Face, Mesh};
use serde_json::{Value, json};

use super::builder::{Builder, Usage};
use crate::gltf::accessor::Component;

/// Whether a mesh's targets are morphs of its own node, and move vertices that it has.
pub(super) fn are_sound(mesh: &Mesh, face: &Face) -> bool {
    mesh.targets.iter().all(|target| {
        let mut offsets = target.positions.iter().chain(target.normals.iter());
        face.morphs.get(target.morph).is_some_and(|morph| morph.bone == mesh.bone)
            && offsets
                .all(|&(vertex, by)| (vertex as usize) < mesh.positions.len() && by.is_finite())
    })
}

/// Whether the morphs of each node are together, on a node that exists, and have finite weights.
pub(super) fn is_sound(face: &Face, bone_count: usize) -> bool {
    let mut seen = std::collections::BTreeSet::new();
    let mut nodes = face.morphs.chunk_by(|one, other| one.bone == other.bone);
    nodes.all(|own| own[0].bone.index() < bone_count && seen.insert(own[0].bone))
        && face.morphs.iter().all(|morph| morph.weight.is_finite())
}

/// Gives a glTF mesh the names and the rest weights of a node's morphs.
pub(super) fn describe(mesh: &mut Value, face: &Face, bone: Bone) {
    let own = || face.morphs.iter().filter(|morph| morph.bone == bone);
    if own().next().is_some() {
        mesh["weights"] = own().map(|morph| morph.weight).collect();
        mesh["extras"]["targetNames"] = own().map(|morph| &*morph.given_name).collect();
    }
}

/// Gives a primitive a target for every morph of its node, as glTF demands.
pub(super) fn add_targets(builder: &mut Builder, primitive: &mut Value, mesh: &Mesh, face: &Face) {
    let count = mesh.positions.len();
    let shapes: BTreeMap<usize, _> = mesh.targets.iter().map(|one| (one.morph, one)).collect();
    let has_normals =
        !mesh.normals.is_empty() && mesh.targets.iter().any(|target| !target.normals.is_empty());
    let mut targets = Vec::new();
    for (index, _) in face.morphs.iter().enumerate().filter(|(_, one)| one.bone == mesh.bone) {
        let shape = shapes.get(&index);
        let positions = shape.map_or(&[][..], |shape| &shape.positions);
        let mut target = json!({ "POSITION": offsets(builder, positions, count) });
        if has_normals {
            let normals = shape.map_or(&[][..], |shape| &shape.normals);
            target["NORMAL"] = offsets(builder, normals, count).into();
        }
        targets.push(target);
    }
    if !targets.is_empty() {
        primitive["targets"] = targets.into();
    }
}

/// Adds an accessor of `count` vectors, which are zero but for those listed. It is sparse unless
/// most of the vertices move.
fn offsets(builder: &mut Builder, listed: &[(u32, Vec3)], count: usize) -> usize {
    let mut moved: BTreeMap<u32, Vec3> = BTreeMap::new();
    for &(vertex, offset) in listed {
        *moved.entry(vertex).or_default() += offset;
    }
    // Some importers refuse an accessor that has no data at all.
    if moved.is_empty() {
        moved.insert(0, Vec3::ZERO);
    }
    let accessor = if 2 * moved.len() > count {
        let at = |vertex: u32| moved.get(&vertex).copied().unwrap_or_default().to_array();
        builder.floats(Some(Usage::Vertices), (0..count as u32).map(at))
    } else {
        let indices = moved.keys().flat_map(|vertex| vertex.to_le_bytes());
        let indices = builder.view(None, |binary| binary.extend(indices));
        let values = moved.values().flat_map(Vec3::to_array).flat_map(f32::to_le_bytes);
        let values = builder.view(None, |binary| binary.extend(values));
        let sparse = json!({
            "count": moved.len(),
            "indices": { "bufferView": indices, "componentType": Component::U32 as u32 },
            "values": { "bufferView": values },
        });
        let float = Component::F32 as u32;
        let json =
            json!({ "componentType": float, "count": count, "type": "VEC3", "sparse": sparse });
        builder.push("accessors", json)
    };
    let all = || moved.values().copied().chain((moved.len() < count).then_some(Vec3::ZERO));
    let min = all().fold(Vec3::MAX, Vec3::min);
    let max = all().fold(Vec3::MIN, Vec3::max);
    builder.set_bounds(accessor, &min.to_array(), &max.to_array());
    accessor
}
