//! Branches that come in twos. They are matched by bone lengths, which no pose changes, or by name.

use flexor::anatomy::Side;
use flexor::sort::CompactSort;
use flexor::{Bone, Vec3};

use super::choose::best;
use super::joints::{LimbReading, read_limb};
use super::labels::{BoneLabel, LimbFamily, NamedPart};
use super::tree::BoneTree;

// These bound the work on a file with thousands of hair and cloth bones.
const MOST_SIBLINGS: usize = 200;
const MOST_PARTNERS: usize = 3;
const MOST_CHILDREN: usize = 8;
const MOST_BRANCHES: usize = 10;
const MOST_NODES: usize = 64;
const MOST_PAIRS: usize = 64;

/// A node and its match on the other side. Which of them is the left is not yet known.
type NodePair = [Bone; 2];

/// A branch of the skeleton that may be a limb, from where it leaves the trunk to its farthest node.
#[derive(Clone, Copy)]
pub(super) struct LimbBranch<'a> {
    /// Its first node.
    pub top: Bone,
    /// One node for each distinct position along it.
    pub path: &'a [Bone],
    /// What the names say of each node of `path`.
    pub labels: &'a [BoneLabel],
}

/// Two matching paths, from where they part out to their ends.
#[derive(Clone, Debug)]
pub(super) struct BranchPair {
    /// The first node of each branch.
    pub tops: NodePair,
    /// One node for each distinct position. The two lists correspond.
    pub paths: [Vec<Bone>; 2],
    /// What the names say of each node, where both sides say the same.
    pub labels: Vec<BoneLabel>,
    pub as_arm: LimbReading,
    pub as_leg: LimbReading,
    /// The index of the upper joint, by the better of the two readings.
    pub upper: usize,
    /// Of one whole path.
    pub length: f32,
    /// How much speaks against these being limbs of any kind.
    pub doubt: f32,
}

impl BranchPair {
    fn new(tree: &BoneTree, nodes: &[NodePair]) -> Option<Self> {
        let first_side: Vec<_> = nodes.iter().map(|pair| pair[0]).collect();
        let distinct: Vec<NodePair> =
            tree.distinct_indices(&first_side).into_iter().map(|index| nodes[index]).collect();
        let paths = [0, 1].map(|side| distinct.iter().map(|pair| pair[side]).collect::<Vec<_>>());
        let mut labels: Vec<_> = distinct.iter().map(|&pair| agreed_label(tree, pair)).collect();
        for index in subdivisions(tree, &paths[0]) {
            labels[index].part = NamedPart::Twist;
        }
        let read = |family| read_limb(tree, &paths[0], Some(&paths[1]), &labels, family);
        let as_arm = read(LimbFamily::Arm)?;
        let as_leg = read(LimbFamily::Leg)?;
        let upper = if as_arm.cost < as_leg.cost { as_arm.joints[0] } else { as_leg.joints[0] };
        let length = tree.length(&paths[0]);
        let mut pair =
            Self { tops: nodes[0], paths, labels, as_arm, as_leg, upper, length, doubt: 0.0 };
        pair.doubt = pair.weigh_doubt(tree);
        let is_named = pair.labels.iter().any(|label| label.family.is_some());
        let shortest = if is_named { 0.02 } else { 0.1 };
        (length > shortest * tree.limb_length && pair.doubt.is_finite()).then_some(pair)
    }

    /// The first side's branch (0) or the second's (1).
    pub(super) fn branch(&self, side: usize) -> LimbBranch<'_> {
        LimbBranch { top: self.tops[side], path: &self.paths[side], labels: &self.labels }
    }

    /// The index of the paths' last nodes.
    pub(super) fn last(&self) -> usize {
        self.labels.len() - 1
    }

    /// Where the first side's nodes are.
    pub(super) fn positions(&self, tree: &BoneTree) -> Vec<Vec3> {
        self.paths[0].iter().map(|&bone| tree[bone].position).collect()
    }

    /// Between the upper joints.
    pub(super) fn top(&self, tree: &BoneTree) -> Vec3 {
        self.middle(tree, self.upper)
    }

    /// Between the farthest nodes.
    pub(super) fn end(&self, tree: &BoneTree) -> Vec3 {
        self.middle(tree, self.last())
    }

    /// How much farther to the side each limb ends than it starts.
    pub(super) fn splay(&self, tree: &BoneTree) -> f32 {
        let width = |index: usize| {
            let sideways = self.across(tree, self.upper).normalize_or_zero();
            let across = self.across(tree, index);
            if sideways == Vec3::ZERO { across.length() } else { across.dot(sideways) }
        };
        (width(self.last()) - width(self.upper)) / 2.0
    }

    /// The radians by which the sharpest joint is bent.
    pub(super) fn bend(&self, tree: &BoneTree) -> f32 {
        let angle = |joints: &[Vec3]| (joints[1] - joints[0]).angle_between(joints[2] - joints[1]);
        self.positions(tree)[self.upper..].windows(3).map(angle).fold(0.0, f32::max)
    }

    /// Whether one pair ends within a limb of the other.
    pub(super) fn overlaps(&self, tree: &BoneTree, other: &Self) -> bool {
        let contains = |outer: &Self, inner: &Self| {
            inner.paths.iter().any(|path| outer.holds(tree, path[inner.last()]))
        };
        contains(self, other) || contains(other, self)
    }

    /// Whether a node is part of either limb.
    pub(super) fn holds(&self, tree: &BoneTree, node: Bone) -> bool {
        self.paths.iter().any(|path| tree.is_within(node, path[self.upper]))
    }

    /// Ears and horns hang from the end of the body. From a chest, more of the body goes on.
    pub(super) fn is_on_head(&self, tree: &BoneTree) -> bool {
        let Some(hub) = tree.common_ancestor(&self.tops) else { return false };
        let goes_on = |&child: &Bone| {
            let is_in_pair = self.tops.iter().any(|&top| tree.is_within(top, child));
            let is_heavy = tree[child].branch_weight >= 0.7 * tree[hub].weight;
            let is_bone = !tree[child].is_marker && !tree.is_attachment(child);
            !is_in_pair && !tree.is_lateral(child) && is_bone && is_heavy
        };
        let is_head = |bone: Bone| tree[bone].label.part == NamedPart::Head;
        is_head(hub) || !tree.children(hub).iter().any(goes_on)
    }

    /// Whether the names give it a thigh or a shin, and not only a pelvis or a foot.
    pub(super) fn is_named_leg(&self) -> bool {
        self.labels.iter().any(|label| {
            let is_segment =
                matches!(label.part, NamedPart::Upper | NamedPart::Segment | NamedPart::Lower);
            is_segment && label.family == Some(LimbFamily::Leg)
        })
    }

    /// Whether the names say that these are wings or fins, and which.
    pub(super) fn named_vane(&self) -> Option<LimbFamily> {
        use NamedPart::{Upper, Vane};
        // A duck's foot may be called a fin, and a wing's last bone a hand.
        let first = self.labels.iter().find(|label| label.part == Vane || label.part == Upper)?;
        first.family.filter(|_| first.part == Vane)
    }

    /// Halfway between the two nodes at an index.
    pub(super) fn middle(&self, tree: &BoneTree, index: usize) -> Vec3 {
        tree[self.paths[0][index]].position.midpoint(tree[self.paths[1][index]].position)
    }

    /// From the second side's node at an index to the first's.
    pub(super) fn across(&self, tree: &BoneTree, index: usize) -> Vec3 {
        tree[self.paths[0][index]].position - tree[self.paths[1][index]].position
    }

    /// From -1 to 1: whether the names are of the other family or of this one.
    pub(super) fn named_as(&self, family: LimbFamily) -> f32 {
        let families = self.labels.iter().filter_map(|label| label.family);
        families.map(|named| if named == family { 0.5 } else { -0.5 }).sum::<f32>().clamp(-1.0, 1.0)
    }

    fn weigh_doubt(&self, tree: &BoneTree) -> f32 {
        let upper = self.upper;
        let lower = upper + 1;
        let end = self.last().min(upper + 2);
        let one = self.paths[0][upper];
        let other = self.paths[1][upper];
        let is_bone = |&index: &usize| !tree[self.paths[0][index]].is_marker || index == upper;
        let labels: Vec<_> = (upper..=lower).filter(is_bone).map(|at| self.labels[at]).collect();

        let is_named_extra = labels.iter().all(|label| {
            matches!(label.part, NamedPart::Extra | NamedPart::Tail | NamedPart::Neck)
        });
        // Two clavicles are all that match, in a figure with one arm.
        let is_only_girdle = self.last() == 1 && self.labels[0].part == NamedPart::Girdle;
        let is_named_control = labels.iter().all(|label| label.is_control);
        let coincide = self.across(tree, lower).length() < 0.01 * self.length;
        let moves_no_skin = !tree.may_deform(one) || !tree.may_deform(other);
        let is_other_sibling = |twin: Bone| twin != other && tree.parent(twin) == tree.parent(one);
        let has_another_twin = tree[one].label.twin.is_some_and(is_other_sibling);
        // In a symmetric pose, the ends mirror each other in the plane between the upper joints.
        let normal = self.across(tree, upper).normalize_or_zero();
        let asymmetry = (self.middle(tree, end) - self.middle(tree, upper)).dot(normal).abs()
            + self.across(tree, end).reject_from_normalized(normal).length();
        let uneven_start = (tree.offset(self.tops[0]) - tree.offset(self.tops[1])).abs();

        let is_off_mirror = tree.mirror.is_some_and(|plane| {
            let miss = |at: usize| {
                plane
                    .mirrored(tree[self.paths[0][at]].position)
                    .distance(tree[self.paths[1][at]].position)
            };
            miss(upper) > 0.15 * self.length
                || miss(lower) > self.across(tree, lower).length().max(0.3 * self.length)
        });

        3.0 * f32::from(is_named_extra || is_only_girdle || coincide)
            + 2.0 * f32::from(is_off_mirror)
            + 2.0 * f32::from(moves_no_skin)
            + f32::from(is_named_control)
            + f32::from(has_another_twin)
            + (asymmetry / self.length).min(0.25)
            + (3.0 * uneven_start / self.length).min(1.0)
    }
}

/// The nodes that cut each long bone into equal halves or thirds. One alone may be a straight knee, so
/// it takes two.
fn subdivisions(tree: &BoneTree, path: &[Bone]) -> Vec<usize> {
    let is_midway = |index: &usize| {
        let [above, own, below] = [index - 1, *index, index + 1].map(|at| tree[path[at]].position);
        (own - above).distance(below - own) < 0.03 * own.distance(above)
    };
    let midway: Vec<usize> = (1..path.len().saturating_sub(1)).filter(is_midway).collect();
    // Along a straight limb that is cut into halves, every second one is a real joint.
    let runs = midway.chunk_by(|one, next| one + 1 == *next);
    let cuts = runs
        .flat_map(|run| run.iter().step_by(if run.len() == 2 && path.len() > 6 { 1 } else { 2 }));
    Some(cuts.copied().collect::<Vec<_>>()).filter(|cuts| cuts.len() > 1).unwrap_or_default()
}

/// The likeliest pairs of limbs, of any kind.
pub(super) fn likely_pairs(tree: &BoneTree) -> Vec<BranchPair> {
    let mut tops = tops_by_shape(tree);
    tops.extend(tree.bones().filter_map(|bone| tops_by_name(tree, bone)));
    tops.order_by(Ord::cmp);
    tops.dedup();
    let paths = tops.into_iter().flat_map(|top| matched_paths(tree, top));
    let mut pairs: Vec<_> = paths.filter_map(|nodes| BranchPair::new(tree, &nodes)).collect();
    let unlikeliness = |pair: &BranchPair| {
        let size = (pair.length / tree.limb_length).min(1.0);
        pair.doubt + pair.as_arm.cost.min(pair.as_leg.cost) - size
    };
    pairs.order_by(|a, b| unlikeliness(a).total_cmp(&unlikeliness(b)));
    pairs.truncate(MOST_PAIRS);
    // Fingers and toes come in twos as well.
    let is_digit = |pair: &BranchPair| {
        pairs.iter().any(|limb| {
            limb.doubt < 0.5
                && limb.length > 2.5 * pair.length
                && limb.overlaps(tree, pair)
                && !pair.tops.iter().any(|&top| tree.is_within(limb.tops[0], top))
        })
    };
    let are_digits: Vec<bool> = pairs.iter().map(is_digit).collect();
    for (pair, is_digit) in pairs.iter_mut().zip(are_digits) {
        pair.doubt += 1.5 * f32::from(is_digit && pair.named_vane().is_none());
    }
    pairs
}

/// The bone and its twin, if they start two long branches and do not just continue a pair.
fn tops_by_name(tree: &BoneTree, bone: Bone) -> Option<NodePair> {
    let twin = tree[bone].label.twin.filter(|&twin| bone < twin)?;
    let twin_above =
        tree.hierarchy.ancestors(bone).take(4).find_map(|above| tree[above].label.twin);
    let continues_pair = twin_above.is_some_and(|above| tree.is_below(twin, above));
    let are_apart = !tree.is_within(bone, twin) && !tree.is_within(twin, bone);
    (!continues_pair && are_apart && tree[bone].levels >= 2).then_some([bone, twin])
}

/// Each long branch with the few of its siblings that are most like it.
fn tops_by_shape(tree: &BoneTree) -> Vec<NodePair> {
    let mut tops = Vec::new();
    for mut siblings in tree.sibling_sets() {
        siblings
            .retain(|&bone| tree[bone].levels >= 2 && tree[bone].reach > 0.05 * tree.limb_length);
        siblings.order_by(|&a, &b| tree[b].reach.total_cmp(&tree[a].reach));
        siblings.truncate(MOST_SIBLINGS);
        let profiles: Vec<_> = siblings.iter().map(|&bone| length_profile(tree, bone)).collect();
        for (&bone, own) in siblings.iter().zip(&profiles) {
            let difference =
                |other: &[f32; 4]| own.iter().zip(other).map(|(a, b)| (a - b).abs()).sum::<f32>();
            let differences: Vec<f32> = profiles.iter().map(difference).collect();
            let mut others: Vec<usize> =
                (0..siblings.len()).filter(|&at| siblings[at] != bone).collect();
            others.order_by(|&a, &b| differences[a].total_cmp(&differences[b]));
            for other in others.into_iter().take(MOST_PARTNERS).map(|at| siblings[at]) {
                tops.push([bone.min(other), bone.max(other)]);
            }
        }
        tops.extend(mirrored_siblings(tree, &siblings));
    }
    tops
}

/// Siblings that mirror each other in a plane of the scene's axes. A spider's legs are all alike, so
/// their lengths cannot pair them.
fn mirrored_siblings(tree: &BoneTree, siblings: &[Bone]) -> Vec<NodePair> {
    let ends_of = |&top: &Bone| {
        let path = std::iter::successors(Some(top), |&bone| tree.main_child(bone));
        [top, path.take(MOST_NODES).last().unwrap_or(top)].map(|bone| tree[bone].position)
    };
    let ends: Vec<[Vec3; 2]> = siblings.iter().map(ends_of).collect();
    let hub = siblings.first().and_then(|&bone| tree.parent(bone));
    let hub = hub.map_or(Vec3::ZERO, |hub| tree[hub].position);
    let mut pairs = Vec::new();
    for normal in [Vec3::X, Vec3::Z] {
        let mirrored = |point: Vec3| hub + (point - hub).reflect(normal);
        for (&bone, own) in siblings.iter().zip(&ends) {
            let miss = |other: &[Vec3; 2]| {
                mirrored(own[0]).distance(other[0]) + mirrored(own[1]).distance(other[1])
            };
            if let Some((&other, ends)) = best(siblings.iter().zip(&ends), |(_, ends)| -miss(ends))
                && other != bone
                && miss(ends) < 0.3 * tree[bone].reach
            {
                pairs.push([bone.min(other), bone.max(other)]);
            }
        }
    }
    pairs
}

/// The lengths of a branch's first three bones, and a tenth of its whole length. That counts for
/// little, because it would differ with a sword in one hand.
fn length_profile(tree: &BoneTree, top: Bone) -> [f32; 4] {
    let mut path = std::iter::successors(Some(top), |&bone| tree.main_child(bone));
    let mut next = || path.next().map_or(0.0, |bone| tree.offset(bone));
    [next(), next(), next(), 0.1 * tree[top].reach]
}

/// Walks down both sides in step: along their longest branch, and along any other long one.
fn matched_paths(tree: &BoneTree, top: NodePair) -> Vec<Vec<NodePair>> {
    let mut paths = vec![vec![top]];
    let mut growing = 0;
    while let Some(path) = paths.get(growing) {
        let children = matched_children(tree, path[path.len() - 1]);
        let Some((&main, others)) = children.split_first().filter(|_| path.len() < MOST_NODES)
        else {
            growing += 1;
            continue;
        };
        let long = others.iter().filter(|pair| tree[pair[0]].reach > 0.2 * tree.limb_length);
        let room = MOST_BRANCHES.saturating_sub(paths.len());
        let branches: Vec<_> = long.take(room).map(|&pair| [&path[..], &[pair]].concat()).collect();
        paths[growing].push(main);
        paths.extend(branches);
    }
    paths
}

/// The children of two matched nodes that match in turn, longest branch first.
fn matched_children(tree: &BoneTree, parents: NodePair) -> Vec<NodePair> {
    let [first_side, second_side] = parents.map(|parent| {
        let mut children = tree.children(parent).to_vec();
        // One side alone may have nodes of no length, which do nothing.
        while let [only] = children[..]
            && tree.offset(only) < 1e-3 * tree.limb_length
            && tree[only].label.twin.is_none()
            && tree[only].weight == 0.0
            && tree.has_weights
        {
            children = tree.children(only).to_vec();
        }
        children.retain(|&child| !tree.is_attachment(child));
        children.order_by(|&a, &b| tree.extent(b).total_cmp(&tree.extent(a)));
        children.truncate(MOST_CHILDREN);
        children
    });
    let first_count = first_side.len();
    let shorter_extent = |pair: &NodePair| tree.extent(pair[0]).min(tree.extent(pair[1]));
    let mismatch = |pair: &NodePair| (tree.offset(pair[0]) - tree.offset(pair[1])).abs();
    let with_match = |one: Bone| {
        if let Some(twin) = tree[one].label.twin.filter(|&twin| tree.is_below(twin, parents[1])) {
            return Some([one, twin]);
        }
        // Sides are often a little uneven, and an only child can be mistaken for no other.
        let is_only_child = first_count == 1 && second_side.len() == 1;
        let [own_share, limb_share] = if is_only_child { [0.25, 0.05] } else { [0.12, 0.01] };
        let tolerance = own_share * tree.offset(one) + limb_share * tree.limb_length;
        let candidates = second_side.iter().map(|&other| [one, other]);
        let alike = candidates.filter(|pair| mismatch(pair) <= tolerance);
        // Several of a spider's legs may start from one place, so the next joint tells them apart.
        let off_mirror = |pair: &NodePair| {
            let [own, other] =
                pair.map(|bone| tree[tree.main_child(bone).unwrap_or(bone)].position);
            tree.mirror.map_or(0.0, |plane| plane.mirrored(own).distance(other))
        };
        best(alike, |pair| shorter_extent(pair) - 2.0 * mismatch(pair) - 4.0 * off_mirror(pair))
    };
    let mut pairs: Vec<_> = first_side.into_iter().filter_map(with_match).collect();
    pairs.order_by(|a, b| shorter_extent(b).total_cmp(&shorter_extent(a)));
    pairs
}

/// Names that are shuffled or mean nothing seldom agree across a pair, so they count for nothing.
fn agreed_label(tree: &BoneTree, nodes: NodePair) -> BoneLabel {
    let [one, other] = nodes.map(|bone| tree[bone].label);
    if (one.part, one.family) != (other.part, other.family) {
        return BoneLabel::default();
    }
    match one.side.map(Side::opposite) {
        opposite if opposite == other.side => one,
        // A limb that was copied to the other side often keeps its name, as `Paw.L.001`.
        _ if one.side == other.side && one.twin.is_none() && other.twin.is_none() => {
            BoneLabel { side: None, ..one }
        }
        _ => BoneLabel::default(),
    }
}
