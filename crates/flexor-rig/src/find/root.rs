//! The bones that carry the whole character.

use flexor::{Bone, ModelPose, Vec3};

use super::labels::NamedPart;
use super::tree::BoneTree;
use crate::{Character, Mesh};

/// `claimed` are the bones of every other component. `tree` has the file's own hierarchy, at rest.
pub(super) fn find_root(
    character: &Character,
    tree: &BoneTree,
    rest: &ModelPose,
    claimed: &[Bone],
) -> Vec<Bone> {
    let mut tops = figure_tops(character, tree, claimed);
    let is_left_behind = |mesh: &&Mesh| {
        mesh.skin.is_none()
            && tree.nodes.get(mesh.bone.index()).is_some_and(|node| node.is_member)
            && !tops.iter().any(|&top| tree.is_within(mesh.bone, top))
    };
    let rigid_meshes: Vec<&Mesh> = character.meshes.iter().filter(is_left_behind).collect();
    let scene_root = |bone: Bone| tree.path_from_root(bone)[0];

    // With no figure and no skin, the root carries the props, or else everything.
    let Some(&first) = tops.first() else {
        let props: Vec<Bone> = rigid_meshes.iter().map(|mesh| scene_root(mesh.bone)).collect();
        return tree.topmost(&if props.is_empty() { tree.roots() } else { props });
    };

    // A mesh that shares the figure's top node and lies within the figure is part of it.
    let bones = tops.iter().flat_map(|&top| tree.hierarchy.subtree(top));
    let positions = bones.map(|&bone| tree[bone].position);
    let low = positions.clone().fold(Vec3::MAX, Vec3::min);
    let high = positions.fold(Vec3::MIN, Vec3::max);
    let margin = 0.25 * (high - low).max_element();
    let is_inside =
        |point: &Vec3| point.cmpge(low - margin).all() && point.cmple(high + margin).all();
    let figure_root = scene_root(first);
    for mesh in rigid_meshes {
        let is_worn = tree.is_below(mesh.bone, figure_root)
            && !tree.is_within(first, mesh.bone)
            && character.posed_positions(mesh, rest).iter().all(is_inside);
        if is_worn {
            tops.push(mesh.bone);
        }
    }
    tree.topmost(&tops)
}

/// The topmost of the figure's own bones, or the bone named as a root above them all.
fn figure_tops(character: &Character, tree: &BoneTree, claimed: &[Bone]) -> Vec<Bone> {
    let claimed_tops = tree.topmost(claimed);
    let is_own = |joint: &Bone| claimed_tops.iter().any(|&top| tree.is_within(*joint, top));
    // Another figure in the file has a skin of its own.
    let skins = character
        .skins
        .iter()
        .filter(|skin| claimed.is_empty() || skin.joints().iter().any(is_own));
    let joints = skins
        .flat_map(|skin| skin.joints())
        .filter(|joint| tree.nodes.get(joint.index()).is_some_and(|node| node.is_member));
    let tops = tree.topmost(&joints.chain(claimed).copied().collect::<Vec<_>>());

    let Some(&first) = tops.first() else { return tops };
    let is_already_root = tops.len() == 1 && !claimed.contains(&first);
    let is_named_root = |&bone: &Bone| {
        tree[bone].label.part == NamedPart::Root && tops.iter().all(|&top| tree.is_below(top, bone))
    };
    match tree.hierarchy.ancestors(first).find(is_named_root) {
        Some(root) if !is_already_root => vec![root],
        _ => tops,
    }
}
