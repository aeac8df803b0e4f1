//! The skin that some bones move, from which soles and tips are measured.

use flexor::glam::DVec3;
use flexor::{Bone, ModelPose};

use crate::{Character, Mesh};

/// The vertices that these bones mostly move, in the scene at rest.
pub(super) fn skin_of(character: &Character, bones: &[Bone]) -> Vec<DVec3> {
    let mut is_listed = vec![false; character.skeleton.bone_count()];
    for bone in bones {
        is_listed[bone.index()] = true;
    }
    let rest = ModelPose::rest(&character.skeleton);
    let mut points = Vec::new();
    for mesh in &character.meshes {
        let is_moved = moved_vertices(character, mesh, &is_listed);
        if !is_moved.contains(&true) {
            continue;
        }
        for (point, is_moved) in character.posed_positions(mesh, &rest).into_iter().zip(is_moved) {
            if is_moved && point.is_finite() {
                points.push(point.as_dvec3());
            }
        }
    }
    points
}

/// For each vertex, whether over half of its weight is on the listed bones.
fn moved_vertices(character: &Character, mesh: &Mesh, is_listed: &[bool]) -> Vec<bool> {
    let is_listed = |bone: &Bone| is_listed.get(bone.index()) == Some(&true);
    let skin = mesh.skin.and_then(|skin| character.skins.get(skin));
    let Some((skin, influences)) = skin.zip(mesh.influences.as_ref()) else {
        return vec![is_listed(&mesh.bone); mesh.positions.len()];
    };
    let listed_weight = |(&joint, &weight): (&u16, &f32)| {
        if skin.joints().get(usize::from(joint)).is_some_and(is_listed) { weight } else { 0.0 }
    };
    let is_moved = |(joints, weights): (&[u16], &[f32])| {
        joints.iter().zip(weights).map(listed_weight).sum::<f32>() > 0.5
    };
    influences.vertices().map(is_moved).collect()
}
