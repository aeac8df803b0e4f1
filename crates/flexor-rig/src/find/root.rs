//! The bones that carry the whole character.

use flexor::{Bone, Vec3};

use super::labels::NamedPart;
use super::skin::Bounds;
use super::tree::BoneTree;
use crate::{Character, Mesh};

/// A rigid mesh that lies within the figure but hangs from none of its bones, such as a helmet.
pub(super) struct WornMesh {
    pub bone: Bone,
    /// Of its box, in the scene.
    pub centre: Vec3,
    /// It is no shadow or pedestal, which stays level with the floor.
    pub is_off_ground: bool,
}

/// `claimed` are the bones of every other component. `tree` has the file's own hierarchy, at rest.
pub(super) fn find_root(
    character: &Character,
    tree: &BoneTree,
    claimed: &[Bone],
    worn: &[WornMesh],
) -> Vec<Bone> {
    let mut tops = figure_tops(character, tree, claimed);
    // With no figure and no skin, the root carries the props, or else everything.
    if tops.is_empty() {
        let props = rigid_meshes(character, tree).map(|mesh| tree.path_from_root(mesh.bone)[0]);
        tops = props.collect();
        return tree.topmost(&if tops.is_empty() { tree.roots() } else { tops });
    }
    tops.extend(worn.iter().map(|mesh| mesh.bone));
    tree.topmost(&tops)
}

fn rigid_meshes<'a>(
    character: &'a Character,
    tree: &'a BoneTree,
) -> impl Iterator<Item = &'a Mesh> {
    let is_member =
        |mesh: &&Mesh| tree.nodes.get(mesh.bone.index()).is_some_and(|node| node.is_member);
    character.meshes.iter().filter(|mesh| mesh.skin.is_none()).filter(is_member)
}

/// The meshes that share the figure's top node and lie within it. `claimed` and `tree` are as above.
pub(super) fn find_worn_meshes(
    character: &Character,
    tree: &BoneTree,
    claimed: &[Bone],
    up: Vec3,
) -> Vec<WornMesh> {
    let tops = figure_tops(character, tree, claimed);
    let bones = || tops.iter().flat_map(|&top| tree.hierarchy.subtree(top));
    let skins = bones().filter_map(|&bone| tree.skin.shape(bone));
    let corners = skins.flat_map(|shape| [shape.bounds.low, shape.bounds.high]);
    let Some((&first, figure)) =
        tops.first().zip(Bounds::round(bones().map(|&bone| tree[bone].position).chain(corners)))
    else {
        return Vec::new();
    };
    let size = figure.high - figure.low;
    let margin = 0.25 * size.max_element();
    let figure_root = tree.path_from_root(first)[0];

    let body = tree.topmost(claimed);
    let is_above_body = |node: Bone| body.iter().any(|&top| tree.is_below(top, node));
    let is_on_a_bone = |node: Bone| {
        let mut line = std::iter::once(node).chain(tree.hierarchy.ancestors(node));
        line.any(|own| (tree[own].is_skin_joint || body.contains(&own)) && !is_above_body(own))
    };

    let worn = |mesh: &Mesh| {
        let hangs_beside = tree.is_below(mesh.bone, figure_root)
            && !tree.is_within(first, mesh.bone)
            && !is_above_body(mesh.bone)
            && !is_on_a_bone(mesh.bone);
        let own =
            Bounds::round(hangs_beside.then(|| character.posed_positions(mesh, &tree.pose))?)?;
        let is_inside =
            own.low.cmpge(figure.low - margin).all() && own.high.cmple(figure.high + margin).all();
        // 0 at the figure's feet, and 1 at its top.
        let height = 0.5 + (own.centre() - figure.centre()).dot(up) / size.dot(up.abs());
        let is_off_ground = height > 0.12 && own.diagonal() < figure.diagonal();
        is_inside.then_some(WornMesh { bone: mesh.bone, centre: own.centre(), is_off_ground })
    };
    rigid_meshes(character, tree).filter_map(worn).collect()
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
