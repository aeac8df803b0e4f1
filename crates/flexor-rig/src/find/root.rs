//! The bones that carry the whole character.

use flexor::{Bone, ModelPose, Vec3};

use super::label::Part;
use super::tree::Tree;
use crate::Character;

/// `parts` are the bones of every other component. `tree` has the file's own links, at rest.
pub(super) fn find_root(
    character: &Character,
    tree: &Tree,
    rest: &ModelPose,
    parts: &[Bone],
) -> Vec<Bone> {
    let mut carried = vec![false; tree.nodes.len()];
    let mut tops = tops_of(tree, parts.iter().copied());
    let own = |joint: &Bone| tops.iter().any(|&top| tree.within(*joint, top));
    // Another figure in the file has a skin of its own.
    let skins =
        character.skins.iter().filter(|skin| parts.is_empty() || skin.joints().iter().any(own));
    let joints = skins.flat_map(|skin| skin.joints()).filter(|joint| joint.index() < carried.len());
    tops = tops_of(tree, joints.copied().chain(parts.iter().copied()));

    if let Some(&first) = tops.first() {
        let is_root = |bone: &Bone| {
            tree[*bone].label.part == Part::Root
                && tops.iter().all(|&top| tree.links.is_below(top, *bone))
        };
        let lone_joint = tops.len() == 1 && !parts.contains(&first);
        if let Some(root) = tree.links.ancestors(first).find(is_root).filter(|_| !lone_joint) {
            tops = vec![root];
        }
    }
    for &top in &tops {
        tree.links.subtree(top).iter().for_each(|bone| carried[bone.index()] = true);
    }
    let rigid = character
        .meshes
        .iter()
        .filter(|mesh| mesh.skin.is_none() && carried.get(mesh.bone.index()) == Some(&false));
    let Some(&first) = tops.first() else {
        let tops = tops_of(tree, rigid.map(|mesh| tree.lineage(mesh.bone)[0]));
        return if tops.is_empty() { tops_of(tree, tree.links.bones()) } else { tops };
    };

    // A mesh that shares the figure's top node and lies within the figure is part of it.
    let group = tree.lineage(first)[0];
    let places =
        tree.nodes.iter().zip(&carried).filter(|(_, carried)| **carried).map(|(node, _)| node.at);
    let (low, high) =
        places.fold((Vec3::MAX, Vec3::MIN), |(low, high), at| (low.min(at), high.max(at)));
    let margin = 0.25 * (high - low).max_element();
    let inside = |point: &Vec3| point.cmpge(low - margin).all() && point.cmple(high + margin).all();
    let worn = rigid.filter(|mesh| {
        tree.links.is_below(mesh.bone, group)
            && !tree.within(first, mesh.bone)
            && character.posed_positions(mesh, rest).iter().all(inside)
    });
    tops_of(tree, tops.iter().copied().chain(worn.map(|mesh| mesh.bone)))
}

/// Those of the bones that hang from none of the others, the largest branch first.
pub(super) fn tops_of(tree: &Tree, bones: impl IntoIterator<Item = Bone>) -> Vec<Bone> {
    let mut listed = vec![false; tree.nodes.len()];
    bones.into_iter().for_each(|bone| listed[bone.index()] = true);
    let mut tops: Vec<Bone> = Vec::new();
    for &bone in tree.links.order() {
        if listed[bone.index()] && !tops.last().is_some_and(|&top| tree.within(bone, top)) {
            tops.push(bone);
        }
    }
    tops.sort_by_key(|&top| std::cmp::Reverse(tree.links.subtree(top).len()));
    tops
}
