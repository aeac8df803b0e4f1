//! Blend shapes as morphs.
//!
//! A channel goes through one or more shapes as its weight rises. Each shape is one morph. The last
//! has the channel's name, and an in-between adds the percentage at which it shows in full.

use std::collections::BTreeMap;

use flexor::Vec3;
use flexor_character::{Face, Mesh, Morph, MorphTarget};

use super::{bone, vector};
use crate::error::{Error, Result};
use crate::limits::Allowance;

/// What a mesh's target costs of the allowance even if it moves nothing.
const TARGET_OVERHEAD: usize = 32;

/// One channel on one node.
pub(super) struct NodeChannel<'a> {
    pub(super) channel: &'a ufbx::BlendChannel,
    /// The index in the face of its first shape's morph.
    pub(super) first_morph: usize,
}

/// Adds the morphs of a node's mesh to the face.
pub(super) fn add_morphs<'a>(
    node: &ufbx::Node,
    source: &'a ufbx::Mesh,
    face: &mut Face,
    allowance: &Allowance,
) -> Result<Vec<NodeChannel<'a>>> {
    let mut channels = Vec::new();
    for channel in source.blend_deformers.iter().flat_map(|deformer| deformer.channels.iter()) {
        channels.push(NodeChannel { channel, first_morph: face.morphs.len() });
        for (index, weight) in shape_weights(channel, channel.weight).into_iter().enumerate() {
            let key = &channel.keyframes[index];
            let own = [&channel.element.name, &key.shape.element.name];
            let mut name =
                own.into_iter().find(|name| !name.is_empty()).map_or("", |name| name).to_owned();
            if index + 1 < channel.keyframes.len() {
                name = format!("{name} {}%", (key.target_weight * 100.0) as f32);
            }
            allowance.spend(TARGET_OVERHEAD + name.len())?;
            let place = format!("blend shape `{name}`");
            check(&key.shape, weight, source.num_vertices).map_err(|error| error.at(place))?;
            face.morphs.push(Morph::new(bone(node), name).with_weight(weight));
        }
    }
    Ok(channels)
}

fn check(shape: &ufbx::BlendShape, weight: f32, vertex_count: usize) -> Result<()> {
    if !weight.is_finite() {
        return Err(Error::invalid("its weight is not finite"));
    }
    match shape.offset_vertices.iter().find(|&&vertex| vertex as usize >= vertex_count) {
        Some(vertex) => {
            Err(Error::invalid(format!("moves vertex {vertex}, but the mesh has {vertex_count}")))
        }
        None => Ok(()),
    }
}

/// The weight of each of a channel's shapes, when the channel's own is `weight`. It lies between two
/// shapes, or between one and the plain mesh at 0. Past the last, it carries on in a straight line.
pub(super) fn shape_weights(channel: &ufbx::BlendChannel, weight: f64) -> Vec<f32> {
    let side = if weight < 0.0 { -1.0 } else { 1.0 };
    let stops = channel.keyframes.iter().map(|key| key.target_weight).enumerate();
    let mut outward: Vec<(usize, f64)> = stops.filter(|(_, full)| full * side > 0.0).collect();
    if weight < 0.0 {
        outward.reverse();
    }
    let mut weights = vec![0.0; channel.keyframes.len()];
    let reached = outward.iter().position(|(_, full)| full * side > weight * side);
    let Some(next) = reached.or(outward.len().checked_sub(1)) else {
        // With no shape on this side, the nearest on the other is turned inside out.
        let stops = channel.keyframes.iter().map(|key| key.target_weight).enumerate();
        let nearest =
            stops.filter(|(_, full)| *full != 0.0).min_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
        nearest.into_iter().for_each(|(shape, full)| weights[shape] = (weight / full) as f32);
        return weights;
    };
    let (shape, full) = outward[next];
    let earlier = next.checked_sub(1).map(|earlier| outward[earlier]);
    let from = earlier.map_or(0.0, |(_, full)| full);
    let share = if full == from { 1.0 } else { ((weight - from) / (full - from)) as f32 };
    weights[shape] = share;
    earlier.into_iter().for_each(|(shape, _)| weights[shape] = 1.0 - share);
    weights
}

/// Gives a mesh its targets, and moves it by their weights at rest. `vertices` has the source's
/// vertex for each of the mesh's.
pub(super) fn add_targets(
    mesh: &mut Mesh,
    vertices: &[usize],
    channels: &[NodeChannel<'_>],
    face: &Face,
    allowance: &Allowance,
) -> Result<()> {
    if channels.is_empty() {
        return Ok(());
    }
    let mut copies: BTreeMap<usize, Vec<u32>> = BTreeMap::new();
    for (copy, &vertex) in vertices.iter().enumerate() {
        copies.entry(vertex).or_default().push(copy as u32);
    }
    for NodeChannel { channel, first_morph } in channels {
        for (key, morph) in channel.keyframes.iter().zip(*first_morph..) {
            let shape = &key.shape;
            let spread = |offsets: &[ufbx::Vec3]| -> Result<Vec<(u32, Vec3)>> {
                let mut moved = Vec::new();
                for (index, (&vertex, &offset)) in
                    shape.offset_vertices.iter().zip(offsets).enumerate()
                {
                    let share = shape.offset_weights.get(index).map_or(1.0, |share| *share as f32);
                    let offset = vector(offset) * share;
                    if !offset.is_finite() {
                        let cause = format!("the offset of vertex {vertex} is not finite");
                        let place = format!("blend shape `{}`", face.morphs[morph].name);
                        return Err(Error::invalid(cause).at(place));
                    }
                    let own = copies.get(&(vertex as usize)).filter(|_| offset != Vec3::ZERO);
                    allowance.spend(own.map_or(0, |own| 4 * own.len()))?;
                    moved.extend(own.into_iter().flatten().map(|&copy| (copy, offset)));
                }
                Ok(moved)
            };
            allowance.spend(TARGET_OVERHEAD + shape.num_offsets / 8)?;
            let target = MorphTarget::new(morph, spread(&shape.position_offsets)?);
            mesh.targets.push(target.with_normals(spread(&shape.normal_offsets)?));
        }
    }
    crate::morphs::apply_rest_weights(mesh, face);
    match mesh.positions.iter().all(|position| position.is_finite()) {
        true => Ok(()),
        false => Err(Error::invalid("its blend shapes take a vertex past any finite place")),
    }
}

/// The first shape whose lists differ in length. ufbx refuses such a file, and does not say why.
pub(super) fn uneven_shape(bytes: &[u8]) -> Option<Error> {
    let is_binary = bytes.starts_with(b"Kaydara");
    let [shape, indices, vertices]: [&[u8]; 3] = match is_binary {
        true => [b"\0\x01GeometryS\x05\0\0\0Shape", b"\x07Indexesi", b"\x08Vertices"],
        false => [b"\", \"Shape\"", b"Indexes: *", b"Vertices: *"],
    };
    let find = |from: usize, mark: &[u8]| {
        Some(from + bytes.get(from..)?.windows(mark.len()).position(|window| window == mark)?)
    };
    // A binary list starts with a letter for its type, and then its length.
    let count_at = |place: usize| -> Option<usize> {
        let rest = bytes.get(place..)?;
        if is_binary {
            return Some(u32::from_le_bytes(*rest.first_chunk()?) as usize);
        }
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        str::from_utf8(&rest[..digits]).ok()?.parse().ok()
    };
    let mut from = 0;
    loop {
        let start = find(from, shape)?;
        let lists =
            [find(start, indices)? + indices.len(), find(start, vertices)? + vertices.len()];
        from = lists[0].max(lists[1]);
        let index_count = count_at(lists[0])?;
        let number_count = count_at(lists[1] + usize::from(is_binary))?;
        if Some(number_count) != index_count.checked_mul(3) {
            let name = bytes[..start].rsplit(|&byte| byte == b':' || byte == 0).next()?;
            let name = crate::message::excerpt(&String::from_utf8_lossy(name)).to_string();
            let cause =
                format!("has {number_count} numbers for the offsets of {index_count} vertices");
            return Some(Error::invalid(cause).at(format!("blend shape `{name}`")));
        }
    }
}
