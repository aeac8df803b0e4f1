//! Which parts of the skin belong to which body.

use flexor::{Bone, Vec3};

use super::segments::{Figure, Role};
use crate::{Character, Mesh};

/// A vertex at rest, and the area of skin that it stands for.
pub(super) type Patch = (Vec3, f32);

/// For each segment, its skin. Hair and other springs are left out, and so are rigid props on a
/// skinned figure, except on its head.
pub(super) fn gather(character: &Character, figure: &Figure<'_>) -> Vec<Vec<Patch>> {
    let owners = owners(character, figure);
    let owner = |bone: Bone| owners.get(bone.index()).copied().flatten();
    let skin_of = |mesh: &Mesh| mesh.skin.and_then(|skin| character.skins.get(skin));
    let skinned = character.meshes.iter().any(|mesh| skin_of(mesh).is_some());
    let mut flesh = vec![Vec::new(); figure.segments.len()];
    for mesh in &character.meshes {
        let points = character.posed_positions(mesh, &figure.rest);
        let vertex_owners: Vec<Option<usize>> = match (skin_of(mesh), &mesh.influences) {
            (Some(skin), Some(influences)) => {
                let owner = |joint: u16| {
                    skin.joints().get(usize::from(joint)).and_then(|&bone| owner(bone))
                };
                influences
                    .vertices()
                    .map(|(joints, weights)| strongest(joints, weights, owner))
                    .collect()
            }
            _ => {
                let worn = |&index: &usize| !skinned || figure.segments[index].role == Role::Head;
                vec![owner(mesh.bone).filter(worn); points.len()]
            }
        };
        for ((owner, area), point) in
            vertex_owners.into_iter().zip(areas(mesh, &points)).zip(points)
        {
            if let Some(owner) = owner.filter(|_| area.is_normal() && point.is_finite()) {
                flesh[owner].push((point, area));
            }
        }
    }
    flesh
}

/// By bone: the segment that moves it rigidly.
fn owners(character: &Character, figure: &Figure<'_>) -> Vec<Option<usize>> {
    let skeleton = figure.skeleton;
    let (mut owners, mut sways) =
        (vec![None; skeleton.bone_count()], vec![false; skeleton.bone_count()]);
    for joint in character.springs.chains.iter().flat_map(|chain| chain.swinging()) {
        if let Some(sways) = sways.get_mut(joint.bone.index()) {
            *sways = true;
        }
    }
    for (index, segment) in figure.segments.iter().enumerate() {
        segment
            .followers
            .iter()
            .chain([&segment.bone])
            .for_each(|bone| owners[bone.index()] = Some(index));
    }
    for &bone in skeleton.order() {
        let above = skeleton.parent(bone).and_then(|parent| owners[parent.index()]);
        let rigid =
            |&owner: &usize| !sways[bone.index()] || figure.segments[owner].role == Role::Tail;
        owners[bone.index()] = owners[bone.index()].or(above.filter(rigid));
    }
    owners
}

/// The owner whose joints together weigh most on a vertex.
fn strongest(
    joints: &[u16],
    weights: &[f32],
    owner: impl Fn(u16) -> Option<usize>,
) -> Option<usize> {
    let share = |of: Option<usize>| -> f32 {
        joints
            .iter()
            .zip(weights)
            .filter(|(joint, _)| owner(**joint) == of)
            .map(|(_, weight)| weight)
            .sum()
    };
    let shares = joints.iter().map(|&joint| (owner(joint), share(owner(joint))));
    shares.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, share)| *share > 0.0)?.0
}

fn areas(mesh: &Mesh, points: &[Vec3]) -> Vec<f32> {
    let mut areas = vec![0.0; points.len()];
    for triangle in &mesh.triangles {
        let corners = triangle.map(|vertex| vertex as usize);
        if let [Some(a), Some(b), Some(c)] = corners.map(|vertex| points.get(vertex)) {
            let third = (b - a).cross(c - a).length() / 6.0;
            corners.into_iter().for_each(|vertex| areas[vertex] += third);
        }
    }
    areas
}
