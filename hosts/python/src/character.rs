//! A character from a host's arrays.

use flexor::{Influences, Skeleton, Skin};
use flexor_rig::{Character, Mesh};
use pyo3::prelude::*;

use crate::convert::{Any, each, index, invalid, triangles, vectors};
use crate::skeleton::inverse_rest;

/// The strongest bones of each vertex are kept.
const MOST_INFLUENCES: usize = 8;

/// The meshes share one skin, which lists every bone and is bound at rest.
pub(crate) fn character(skeleton: &Skeleton, meshes: &[Any<'_>]) -> PyResult<Character> {
    let mut character = Character::new(skeleton.clone());
    let Some(&root) = skeleton.order().first().filter(|_| !meshes.is_empty()) else {
        return Ok(character);
    };
    let skin = Skin::new(skeleton, skeleton.bones().collect(), inverse_rest(skeleton));
    character.skins.push(skin.map_err(invalid)?);
    for given in meshes {
        let points = vectors(&given.getattr("points")?, "points")?;
        let triangles = triangles(&given.getattr("triangles")?, points.len())?;
        let influences = influences(given, points.len(), skeleton.bone_count())?;
        let mut mesh = Mesh::new(root, points, triangles);
        (mesh.skin, mesh.influences) = (Some(0), Some(influences));
        character.meshes.push(mesh);
    }
    Ok(character)
}

fn influences(mesh: &Any<'_>, vertices: usize, bone_count: usize) -> PyResult<Influences> {
    let bones = each(&mesh.getattr("bones")?, "bones", |row, name| {
        each(row, name, |bone, name| Ok(index(bone, name, bone_count.min(1 << 16))? as u16))
    })?;
    let weights = each(&mesh.getattr("weights")?, "weights", |row, name| {
        each(row, name, |weight, name| match weight.extract()? {
            weight @ 0.0..=f32::MAX => Ok(weight),
            weight => Err(invalid(format!("`{name}` must be 0 or more, not {weight}"))),
        })
    })?;
    let lengths_differ = bones.iter().zip(&weights).any(|(one, other)| one.len() != other.len());
    if bones.len() != vertices || weights.len() != vertices || lengths_differ {
        return Err(invalid("a mesh needs a row of bones, and as many weights, for each point"));
    }
    let width = bones.iter().map(Vec::len).max().unwrap_or(0).clamp(1, MOST_INFLUENCES);
    let strongest = |(bones, weights): (Vec<u16>, Vec<f32>)| {
        let mut pairs: Vec<(u16, f32)> = bones.into_iter().zip(weights).collect();
        pairs.sort_by(|one, other| other.1.total_cmp(&one.1));
        pairs.resize(width, (0, 0.0));
        pairs
    };
    let (bones, weights) = bones.into_iter().zip(weights).flat_map(strongest).unzip();
    Influences::new(width, bones, weights).map_err(invalid)
}
