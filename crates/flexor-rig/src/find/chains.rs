//! The chains that are left once the body's parts are found: ears, a trunk, tentacles, a cape.

use std::collections::{BTreeMap, BTreeSet};

use flexor::anatomy::{BodyPart, Role, Side};
use flexor::sort::CompactSort;
use flexor::{Bone, Vec3};

use super::choose::best;
use super::found_body::{FoundBody, FoundChain};
use super::labels::{NamedPart, chain_stem};
use super::tree::BoneTree;
use crate::Character;

/// The most such chains that get handles. A head of hair can have hundreds.
const MOST_CHAINS: usize = 48;
/// A chain shorter than this share of a limb, such as an eyelid's, gets none.
const SHORTEST: f32 = 0.08;

pub(super) struct OtherChain {
    pub name: String,
    pub part: BodyPart,
    pub chain: FoundChain,
}

#[derive(Default)]
pub(super) struct OtherChains {
    pub kept: Vec<OtherChain>,
    /// The first bone of each that there was no room for.
    pub left_over: Vec<Bone>,
}

/// Runs of two bones or more that move skin, are not `claimed`, and are not swung by the file's springs.
pub(super) fn find_other_chains(
    character: &Character,
    tree: &BoneTree,
    body: &FoundBody,
    claimed: &BTreeSet<Bone>,
) -> OtherChains {
    let mut is_free: Vec<bool> = tree.nodes.iter().map(|node| node.is_member).collect();
    let springs = character.springs.chains.iter().flat_map(|chain| &chain.joints);
    let hands_and_feet =
        body.limbs.iter().filter(|limb| matches!(limb.limb_type.role(), Role::Arm | Role::Leg));
    let digits = hands_and_feet.flat_map(|limb| tree.hierarchy.subtree(limb.end()));
    for bone in springs.map(|joint| joint.bone).chain(digits.copied()) {
        if let Some(is_free) = is_free.get_mut(bone.index()) {
            *is_free = false;
        }
    }
    // Nor is a bone that has a claimed one below it, since it lies within some part.
    for hierarchy in [&tree.hierarchy, &tree.file] {
        let mut holds_claimed = vec![false; is_free.len()];
        for &bone in hierarchy.order().iter().rev() {
            let below = hierarchy.children(bone).iter().any(|child| holds_claimed[child.index()]);
            holds_claimed[bone.index()] = below || claimed.contains(&bone);
            is_free[bone.index()] &= !holds_claimed[bone.index()];
        }
    }
    for bone in tree.bones() {
        let node = &tree[bone];
        let moves_skin =
            node.weight > 0.0 && (node.is_skin_joint || tree.skin.shape(bone).is_some());
        is_free[bone.index()] &= moves_skin && node.label.part != NamedPart::Twist;
    }

    let mut chains: Vec<(f32, FoundChain)> = Vec::new();
    for &top in tree.hierarchy.order() {
        if !is_free[top.index()] {
            continue;
        }
        let next = |&bone: &Bone| {
            let children = tree.children(bone).iter().copied();
            let onward = children.filter(|&child| is_free[child.index()] || tree[child].is_marker);
            best(onward, |&child| tree.extent(child))
        };
        let path: Vec<Bone> = std::iter::successors(Some(top), next).collect();
        for bone in &path {
            is_free[bone.index()] = false;
        }
        let chain = FoundChain::to_named_tip(tree, &path);
        let length = tree.length(&path);
        if chain.bones.len() >= 2 && length > SHORTEST * tree.limb_length {
            chains.push((length, chain));
        }
    }
    chains.order_by(|a, b| b.0.total_cmp(&a.0));
    let left_over = chains.split_off(chains.len().min(MOST_CHAINS));
    let mut chains: Vec<FoundChain> = chains.into_iter().map(|(_, chain)| chain).collect();
    chains.order_by_key(|chain| chain.bones[0]);
    OtherChains {
        kept: with_names(tree, body, chains),
        left_over: left_over.iter().map(|(_, chain)| chain.bones[0]).collect(),
    }
}

/// Each is called after its first bone, as in `ear.L` or `tentacle3`. Two that mirror each other are a pair.
fn with_names(tree: &BoneTree, body: &FoundBody, chains: Vec<FoundChain>) -> Vec<OtherChain> {
    let mut counts = BTreeMap::<String, usize>::new();
    let mut named: Vec<OtherChain> = Vec::new();
    let mut is_done = vec![false; chains.len()];
    for (index, chain) in chains.iter().enumerate() {
        if is_done[index] {
            continue;
        }
        let mut stem = chain_stem(tree.file.given_name(chain.bones[0]));
        if stem.is_empty() || is_usual_name(&stem) {
            stem = if stem.is_empty() { "chain".into() } else { format!("{stem}_chain") };
        }
        let count = counts.entry(stem.clone()).and_modify(|count| *count += 1).or_insert(1);
        let stem = if *count == 1 { stem } else { format!("{stem}{count}") };
        // A rig file's own chains are numbered from 2 by their names, after these.
        let part = BodyPart::new(Role::Other).with_number(named.len() as u16 + 2);

        let mut later = (index + 1..chains.len()).filter(|&other| !is_done[other]);
        let Some(twin) = later.find(|&other| are_twins(tree, body, chain, &chains[other])) else {
            named.push(OtherChain { name: stem, part, chain: chain.clone() });
            continue;
        };
        is_done[twin] = true;
        let across = end_of(tree, chain) - end_of(tree, &chains[twin]);
        let side =
            if across.dot(body.toward_left_limbs(tree)) >= 0.0 { Side::Left } else { Side::Right };
        for (chain, side) in [(chain, side), (&chains[twin], side.opposite())] {
            let name = format!("{stem}.{}", if side == Side::Left { "L" } else { "R" });
            named.push(OtherChain { name, part: part.with_side(side), chain: chain.clone() });
        }
    }
    named
}

fn end_of(tree: &BoneTree, chain: &FoundChain) -> Vec3 {
    tree[chain.bones[chain.bones.len() - 1]].position
}

/// By their names, or else by starting from one bone and ending alike on its two sides.
fn are_twins(tree: &BoneTree, body: &FoundBody, one: &FoundChain, other: &FoundChain) -> bool {
    let [first, second] = [one, other].map(|chain| chain.bones[0]);
    if let Some(twin) = tree[first].label.twin {
        return twin == second && one.bones.len() == other.bones.len();
    }
    let Some(hub) = tree.parent(first).filter(|&hub| tree.parent(second) == Some(hub)) else {
        return false;
    };
    let [own, others] = [one, other].map(|chain| end_of(tree, chain) - tree[hub].position);
    one.bones.len() == other.bones.len()
        && own.reflect(body.left()).distance(others) < 0.1 * own.distance(others)
}

/// Whether a rig would read the name as that of a part of the body.
fn is_usual_name(stem: &str) -> bool {
    const USUAL: &str = "root hips spine neck head tail clavicle thumb index middle ring little arm \
        leg fore hind wing fin toes fore_toes face pose all";
    USUAL.split(' ').any(|usual| usual == stem)
}
