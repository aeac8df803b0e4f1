//! Which parts of the skin belong to which body.

use flexor::anatomy::Role;
use flexor::{Bone, Vec3};

use super::layout::RagdollLayout;
use crate::{Character, Mesh};

/// A vertex at rest.
#[derive(Clone, Copy, Debug)]
pub(super) struct SkinPatch {
    pub(super) position: Vec3,
    /// The area of skin that it stands for, so that a finely meshed ear counts for no more than its size.
    pub(super) area: f32,
}

/// For each body, its skin. Hair and other springs are left out, and so are rigid props on a skinned
/// figure, except on its head.
pub(super) fn patches_by_body(
    character: &Character,
    layout: &RagdollLayout<'_>,
) -> Vec<Vec<SkinPatch>> {
    let bodies_by_bone = bodies_by_bone(character, layout);
    let body_moving = |bone: Bone| bodies_by_bone.get(bone.index()).copied().flatten();
    let skin_of = |mesh: &Mesh| mesh.skin.and_then(|skin| character.skins.get(skin));
    let is_skinned = character.meshes.iter().any(|mesh| skin_of(mesh).is_some());

    let mut patches = vec![Vec::new(); layout.bodies.len()];
    for mesh in &character.meshes {
        let positions = character.posed_positions(mesh, &layout.rest);
        let bodies_by_vertex: Vec<Option<usize>> = match (skin_of(mesh), &mesh.influences) {
            (Some(skin), Some(influences)) => {
                let body_of_joint =
                    |joint: u16| body_moving(*skin.joints().get(usize::from(joint))?);
                let vertices = influences.vertices();
                vertices
                    .map(|(joints, weights)| main_body(joints, weights, body_of_joint))
                    .collect()
            }
            _ => {
                let counts = |&body: &usize| !is_skinned || layout.bodies[body].role == Role::Head;
                vec![body_moving(mesh.bone).filter(counts); positions.len()]
            }
        };
        let areas = vertex_areas(mesh, &positions);
        for ((body, area), position) in bodies_by_vertex.into_iter().zip(areas).zip(positions) {
            if let Some(body) = body.filter(|_| area.is_normal() && position.is_finite()) {
                patches[body].push(SkinPatch { position, area });
            }
        }
    }
    patches
}

/// For each bone, the body that moves it rigidly. A bone on a spring has none, unless it is in a tail.
fn bodies_by_bone(character: &Character, layout: &RagdollLayout<'_>) -> Vec<Option<usize>> {
    let skeleton = layout.skeleton;
    let mut is_on_spring = vec![false; skeleton.bone_count()];
    for joint in character.springs.chains.iter().flat_map(|chain| chain.swinging()) {
        if let Some(is_on_spring) = is_on_spring.get_mut(joint.bone.index()) {
            *is_on_spring = true;
        }
    }

    let mut bodies = vec![None; skeleton.bone_count()];
    for (index, body) in layout.bodies.iter().enumerate() {
        for bone in body.followers.iter().chain([&body.bone]) {
            bodies[bone.index()] = Some(index);
        }
    }
    for &bone in skeleton.order() {
        let above = skeleton.parent(bone).and_then(|parent| bodies[parent.index()]);
        let is_rigid =
            |&body: &usize| !is_on_spring[bone.index()] || layout.bodies[body].role == Role::Tail;
        bodies[bone.index()] = bodies[bone.index()].or(above.filter(is_rigid));
    }
    bodies
}

/// The body whose joints together have the most weight on a vertex. There is none if the joints that
/// have no body weigh more.
fn main_body(
    joints: &[u16],
    weights: &[f32],
    body_of_joint: impl Fn(u16) -> Option<usize>,
) -> Option<usize> {
    let weight_of = |body: Option<usize>| -> f32 {
        let own = joints.iter().zip(weights).filter(|(joint, _)| body_of_joint(**joint) == body);
        own.map(|(_, weight)| weight).sum()
    };
    let bodies = joints.iter().map(|&joint| body_of_joint(joint));
    let weighted = bodies.map(|body| (body, weight_of(body)));
    let (body, weight) = weighted.max_by(|(_, a), (_, b)| a.total_cmp(b))?;
    body.filter(|_| weight > 0.0)
}

/// Each vertex takes a third of the area of every triangle that it is in.
fn vertex_areas(mesh: &Mesh, positions: &[Vec3]) -> Vec<f32> {
    let mut areas = vec![0.0; positions.len()];
    for triangle in &mesh.triangles {
        let corners = triangle.map(|vertex| vertex as usize);
        if let [Some(a), Some(b), Some(c)] = corners.map(|vertex| positions.get(vertex)) {
            let third = (b - a).cross(c - a).length() / 6.0;
            for vertex in corners {
                areas[vertex] += third;
            }
        }
    }
    areas
}
