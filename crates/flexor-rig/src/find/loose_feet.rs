//! Feet that an IK rig left hanging from the root are put back on their legs, where no skin has
//! shown `rehang` where they belong.

use flexor::Bone;
use flexor::sort::CompactSort;

use super::labels::NamedPart;
use super::tree::BoneTree;

/// More loose nodes than this are a flat hierarchy or scenery, and not what an IK rig left.
const MOST_LOOSE_NODES: usize = 128;

/// A foot this near an end marker, as a fraction of the shin, stands in for the marker.
const AT_MARKER: f32 = 0.35;

/// The last bone of a branch, which may be a shin with no foot.
#[derive(Clone, Copy)]
struct BareShin {
    bone: Bone,
    /// A child that only marks its end, or the bone itself if that may be all it is.
    marker: Option<Bone>,
}

/// A node of a short branch that hangs from above the body, which may be a foot.
#[derive(Clone, Copy)]
struct LooseFoot {
    bone: Bone,
    /// The first node of its branch.
    top: Bone,
}

/// A foot that could continue a shin.
struct FootMatch {
    shin: BareShin,
    foot: LooseFoot,
    /// Lower is better.
    misfit: f32,
}

/// Hangs each loose foot from the shin that it continues best.
pub(super) fn attach_feet(tree: &mut BoneTree) {
    let mut parents = tree.parent_indices();
    let mut used: Vec<Bone> = Vec::new();
    for FootMatch { shin, foot, misfit } in matches(tree) {
        let is_used = |bone: Bone| used.iter().any(|&other| tree.is_within(bone, other));
        if is_used(shin.bone) || is_used(foot.bone) {
            continue;
        }
        parents[foot.bone.index()] = Some(shin.bone.index());
        if let Some(marker) = shin.marker.filter(|_| misfit < AT_MARKER) {
            // The foot takes the marker's place, and the marker hangs from it.
            parents[foot.bone.index()] = parents[marker.index()];
            parents[marker.index()] = Some(foot.bone.index());
            tree.nodes[marker.index()].is_marker = true;
        }
        used.extend([shin.bone, foot.top]);
    }
    tree.set_parents(&parents);
}

/// The best first.
fn matches(tree: &BoneTree) -> Vec<FootMatch> {
    let shins: Vec<BareShin> = tree.bones().filter_map(|leaf| bare_shin(tree, leaf)).collect();
    let mut matches = Vec::new();
    for foot in loose_feet(tree) {
        let parent = tree.parent(foot.bone).filter(|_| foot.bone != foot.top);
        for &shin in shins.iter().filter(|shin| !tree.is_within(shin.bone, foot.top)) {
            // Where both a foot and its toes would do, it is the foot.
            let is_toes = shin.marker.is_none_or(|marker| marker == shin.bone)
                && parent.is_some_and(|parent| misfit(tree, shin, parent).is_some());
            if !is_toes && let Some(misfit) = misfit(tree, shin, foot.bone) {
                matches.push(FootMatch { shin, foot, misfit });
            }
        }
    }
    matches.order_by(|a, b| a.misfit.total_cmp(&b.misfit));
    matches
}

fn bare_shin(tree: &BoneTree, leaf: Bone) -> Option<BareShin> {
    let parent = tree.parent(leaf)?;
    if tree.is_end_point(leaf)
        || tree.main_child(leaf).is_some()
        || tree.main_child(parent) != Some(leaf)
    {
        return None;
    }
    let node = &tree[leaf];
    let shows_nothing =
        !tree.has_weights && node.label.part == NamedPart::Unknown && node.branch_weight == 0.0;
    let marker = (node.is_marker || shows_nothing).then_some(leaf);
    let bone = if node.is_marker { parent } else { leaf };
    let label = tree[bone].label;
    let is_foot = matches!(label.part, NamedPart::End | NamedPart::Toe) && label.twin.is_some();
    let is_long = tree.offset(bone) > 0.15 * tree.limb_length;
    (!is_foot && is_long && tree.may_deform(bone)).then_some(BareShin { bone, marker })
}

/// Walks down from the roots as far as the body, which is where two long branches part.
fn loose_feet(tree: &BoneTree) -> Vec<LooseFoot> {
    let is_short = |bone: Bone| tree[bone].reach < 0.5 * tree.limb_length;
    let may_be_foot = |&&bone: &&Bone| {
        let is_named_foot = !tree.has_weights && tree[bone].label.family.is_some();
        (tree.may_deform(bone) || is_named_foot)
            && !tree[bone].is_marker
            && !tree.is_attachment(bone)
    };
    let mut pending = tree.roots();
    let mut feet = Vec::new();
    while let Some(top) = pending.pop() {
        if is_short(top) {
            let branch = tree.hierarchy.subtree(top).iter();
            feet.extend(branch.filter(may_be_foot).map(|&bone| LooseFoot { bone, top }));
            continue;
        }
        let children = tree.children(top);
        let limbs = children.iter().filter(|&&child| !is_short(child) && tree.may_deform(child));
        if limbs.count() < 2 {
            pending.extend(children);
        }
    }
    feet.truncate(MOST_LOOSE_NODES);
    feet
}

/// How badly the foot continues the shin, if it does at all. One at the shin's marker always beats one
/// that only makes a leg of likely proportions.
fn misfit(tree: &BoneTree, shin: BareShin, foot: Bone) -> Option<f32> {
    let thigh = tree.parent(shin.bone)?;
    let hips = tree.parent(thigh)?;
    let sides = tree[foot].label.side.zip(tree[shin.bone].label.side);
    if tree.is_within(foot, hips) || sides.is_some_and(|(own, other)| own != other) {
        return None;
    }
    if let Some(marker) = shin.marker {
        let miss = tree.distance(marker, foot) / tree.offset(marker);
        if miss < AT_MARKER {
            return Some(miss);
        }
        if marker != shin.bone {
            return None;
        }
    }
    let upper = tree[shin.bone].position - tree[thigh].position;
    let lower = tree[foot].position - tree[shin.bone].position;
    let ratio = lower.length() / upper.length();
    let degrees = upper.angle_between(lower).to_degrees();
    ((0.4..2.2).contains(&ratio) && degrees < 75.0).then(|| ratio.max(0.7) + degrees / 120.0)
}
