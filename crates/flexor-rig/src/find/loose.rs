//! Feet that an IK rig left hanging from the root are put back on their legs.

use flexor::{Bone, Skeleton};

use super::label::Part;
use super::tree::Tree;

/// More loose nodes than this are a flat hierarchy or scenery, and no leftovers.
const MOST_LOOSE: usize = 128;

/// A foot this near an end marker, as a fraction of the shin, stands in for the marker.
const AT_MARKER: f32 = 0.35;

/// The last bone of a branch, which may be a shin with no foot.
struct Stump {
    bone: Bone,
    /// A child that only marks its end, or the bone itself if that may be all it is.
    marker: Option<Bone>,
}

/// Links each loose foot below the bone that it continues.
pub(super) fn attach_feet(tree: &mut Tree) {
    let stumps: Vec<_> = tree.links.bones().filter_map(|leaf| stump(tree, leaf)).collect();
    let mut matches = Vec::new();
    for (top, foot) in loose_nodes(tree) {
        // Where both a foot and its toes would do, it is the foot.
        let ankle = tree.links.parent(foot).filter(|_| foot != top);
        let toes = |stump: &Stump| {
            stump.marker.is_none_or(|marker| marker == stump.bone)
                && ankle.is_some_and(|ankle| misfit(tree, stump, ankle).is_some())
        };
        let others = stumps.iter().filter(|stump| !tree.within(stump.bone, top) && !toes(stump));
        matches.extend(
            others.filter_map(|stump| Some((misfit(tree, stump, foot)?, stump, top, foot))),
        );
    }
    matches.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut parents: Vec<_> =
        tree.links.bones().map(|bone| tree.links.parent(bone).map(Bone::index)).collect();
    let mut used: Vec<Bone> = Vec::new();
    for (misfit, stump, top, foot) in matches {
        let taken = |bone: Bone| used.iter().any(|&other| tree.within(bone, other));
        if !taken(stump.bone) && !taken(foot) {
            parents[foot.index()] = Some(stump.bone.index());
            if let Some(marker) = stump.marker.filter(|_| misfit < AT_MARKER) {
                parents[foot.index()] = parents[marker.index()];
                parents[marker.index()] = Some(foot.index());
                tree.nodes[marker.index()].tip = true;
            }
            used.extend([stump.bone, top]);
        }
    }
    if !used.is_empty()
        && let Ok(links) = Skeleton::new(&parents, tree.links.rest())
    {
        tree.links = links;
        tree.measure();
    }
}

fn stump(tree: &Tree, leaf: Bone) -> Option<Stump> {
    let parent = tree.links.parent(leaf)?;
    if tree.main_child(leaf).is_some() || tree.main_child(parent) != Some(leaf) {
        return None;
    }
    let unnamed = matches!(tree[leaf].label.part, Part::Unknown);
    let marks = tree[leaf].tip || (!tree.weighed && unnamed && tree[leaf].mass_below == 0.0);
    let stump =
        Stump { bone: if tree[leaf].tip { parent } else { leaf }, marker: marks.then_some(leaf) };
    let whole = matches!(tree[stump.bone].label.part, Part::End | Part::Toe)
        && tree[stump.bone].label.twin.is_some();
    (!whole && tree.carries(stump.bone) && tree.offset(stump.bone) > 0.15 * tree.scale)
        .then_some(stump)
}

/// Nodes of the short branches that hang from above the body, each with the top of its branch.
fn loose_nodes(tree: &Tree) -> Vec<(Bone, Bone)> {
    let is_short = |bone: Bone| tree[bone].reach < 0.5 * tree.scale;
    let mut pending: Vec<_> =
        tree.links.bones().filter(|&b| tree.links.parent(b).is_none()).collect();
    let mut loose = Vec::new();
    while let Some(bone) = pending.pop() {
        let children = tree.links.children(bone);
        if is_short(bone) {
            let may_be_foot = |node: &&Bone| {
                let label = tree[**node].label;
                let named_foot = !tree.weighed && label.family.is_some();
                (tree.carries(**node) || named_foot) && !tree[**node].tip && !tree.is_rider(**node)
            };
            loose.extend(
                tree.links.subtree(bone).iter().filter(may_be_foot).map(|&node| (bone, node)),
            );
        } else {
            let limbs = children.iter().filter(|&&child| !is_short(child) && tree.carries(child));
            if limbs.count() < 2 {
                pending.extend(children);
            }
        }
    }
    loose.truncate(MOST_LOOSE);
    loose
}

/// How badly the foot continues the stump, if it does at all.
fn misfit(tree: &Tree, stump: &Stump, foot: Bone) -> Option<f32> {
    let above = tree.links.parent(stump.bone)?;
    let hips = tree.links.parent(above)?;
    let sides = tree[foot].label.side.zip(tree[stump.bone].label.side);
    if tree.within(foot, hips) || sides.is_some_and(|(own, other)| own != other) {
        return None;
    }
    let upper = tree[stump.bone].at - tree[above].at;
    let lower = tree[foot].at - tree[stump.bone].at;
    if let Some(marker) = stump.marker {
        let miss = tree.distance(marker, foot) / tree.offset(marker);
        if miss < AT_MARKER {
            return Some(miss);
        }
        if marker != stump.bone {
            return None;
        }
    }
    let ratio = lower.length() / upper.length();
    let bend = upper.angle_between(lower).to_degrees();
    ((0.4..2.2).contains(&ratio) && bend < 75.0).then(|| ratio.max(0.7) + bend / 120.0)
}
