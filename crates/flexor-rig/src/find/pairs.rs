//! Branches that come in twos. They are matched by bone lengths, which no pose changes, or by name.

use flexor::{Bone, Vec3};

use super::joints::{Fit, two_segments};
use super::label::{Family, Label, Part};
use super::tree::{Tree, best};

// These bound the work on a file with thousands of hair and cloth bones.
const MOST_SIBLINGS: usize = 200;
const MOST_PARTNERS: usize = 3;
const MOST_CHILDREN: usize = 8;
const MOST_BRANCHES: usize = 6;
const MOST_NODES: usize = 64;
const MOST_PAIRS: usize = 40;

/// Two matching paths, from where they part out to their ends.
#[derive(Clone, Debug)]
pub(super) struct Pair {
    /// The first node of each branch.
    pub tops: [Bone; 2],
    /// One node for each distinct place. The two lists correspond.
    pub paths: [Vec<Bone>; 2],
    /// What the names say at each place, where both sides say the same.
    pub labels: Vec<Label>,
    pub as_arm: Fit,
    pub as_leg: Fit,
    /// The index of the upper joint, by the better of the two readings.
    pub upper: usize,
    pub length: f32,
    /// How much speaks against these being limbs of any kind.
    pub doubt: f32,
}

impl Pair {
    /// Halfway between the two nodes at an index.
    pub(super) fn middle(&self, tree: &Tree, index: usize) -> Vec3 {
        tree[self.paths[0][index]].at.midpoint(tree[self.paths[1][index]].at)
    }

    /// From the second side's node at an index to the first's.
    pub(super) fn across(&self, tree: &Tree, index: usize) -> Vec3 {
        tree[self.paths[0][index]].at - tree[self.paths[1][index]].at
    }

    pub(super) fn end(&self, tree: &Tree) -> Vec3 {
        self.middle(tree, self.labels.len() - 1)
    }

    /// From -1 to 1: whether the names are of this family or the other.
    pub(super) fn named_as(&self, family: Family) -> f32 {
        let families = self.labels.iter().filter_map(|label| label.family);
        families.map(|named| if named == family { 0.5 } else { -0.5 }).sum::<f32>().clamp(-1.0, 1.0)
    }

    fn new(tree: &Tree, nodes: &[[Bone; 2]]) -> Option<Self> {
        let first: Vec<_> = nodes.iter().map(|pair| pair[0]).collect();
        let stops = tree.stops(&first);
        let paths = [0, 1].map(|side| stops.iter().map(|&at| nodes[at][side]).collect::<Vec<_>>());
        let labels: Vec<_> = stops.iter().map(|&at| agreed_label(tree, nodes[at])).collect();
        let fit = |family| two_segments(tree, (&paths[0], Some(&paths[1])), &labels, family);
        let (as_arm, as_leg) = (fit(Family::Arm)?, fit(Family::Leg)?);
        let upper = if as_arm.cost < as_leg.cost { as_arm.joints[0] } else { as_leg.joints[0] };
        let length = tree.length(&paths[0]);
        let mut pair =
            Self { tops: nodes[0], paths, labels, as_arm, as_leg, upper, length, doubt: 0.0 };
        pair.doubt = pair.weigh_doubt(tree);
        (length > 0.1 * tree.scale && pair.doubt.is_finite()).then_some(pair)
    }

    fn weigh_doubt(&self, tree: &Tree) -> f32 {
        let (upper, lower, end) = (self.upper, self.upper + 1, self.upper + 2);
        let both =
            |test: fn(&Label) -> bool| test(&self.labels[upper]) && test(&self.labels[lower]);
        let [one, other] = [0, 1].map(|side| self.paths[side][upper]);
        let idle = !tree.carries(one) || !tree.carries(other);
        let named_apart = tree[one]
            .label
            .twin
            .is_some_and(|twin| twin != other && tree.links.parent(twin) == tree.links.parent(one));
        // In a symmetric pose, the ends' midpoint is on the plane between the tops.
        let normal = self.across(tree, upper).normalize_or_zero();
        let lopsided = (self.middle(tree, end) - self.middle(tree, upper)).dot(normal).abs()
            + self.across(tree, end).reject_from_normalized(normal).length();
        let uneven = (tree.offset(self.tops[0]) - tree.offset(self.tops[1])).abs();
        let together = self.across(tree, lower).length() < 0.01 * self.length;
        3.0 * f32::from(both(|label| label.part == Part::Extra) || together)
            + 2.0 * f32::from(idle)
            + 1.0 * f32::from(both(|label| label.control))
            + 1.0 * f32::from(named_apart)
            + (lopsided / self.length).min(0.25)
            + (3.0 * uneven / self.length).min(1.0)
    }
}

/// The likeliest pairs of limbs, of any kind.
pub(super) fn pairs(tree: &Tree) -> Vec<Pair> {
    let mut tops = sibling_tops(tree);
    tops.extend(tree.links.bones().filter_map(|bone| {
        let twin = tree[bone].label.twin.filter(|&twin| bone < twin)?;
        let above = tree.links.ancestors(bone).take(4).find_map(|above| tree[above].label.twin);
        let continues = above.is_some_and(|above| tree.links.is_below(twin, above));
        let apart = !tree.within(bone, twin) && !tree.within(twin, bone);
        (!continues && apart && tree[bone].height >= 3).then_some([bone, twin])
    }));
    tops.sort();
    tops.dedup();
    let paths = tops.into_iter().flat_map(|top| matched_paths(tree, top));
    let mut pairs: Vec<_> = paths.filter_map(|nodes| Pair::new(tree, &nodes)).collect();
    let demerit = |pair: &Pair| {
        pair.doubt + pair.as_arm.cost.min(pair.as_leg.cost) - (pair.length / tree.scale).min(1.0)
    };
    pairs.sort_by(|a, b| demerit(a).total_cmp(&demerit(b)));
    pairs.truncate(MOST_PAIRS);
    pairs
}

/// Each long branch with the few of its siblings that are most like it.
fn sibling_tops(tree: &Tree) -> Vec<[Bone; 2]> {
    let mut tops = Vec::new();
    for mut siblings in tree.sibling_sets() {
        siblings.retain(|&bone| tree[bone].height >= 3 && tree[bone].reach > 0.05 * tree.scale);
        siblings.sort_by(|&a, &b| tree[b].reach.total_cmp(&tree[a].reach));
        siblings.truncate(MOST_SIBLINGS);
        let outlines: Vec<_> = siblings.iter().map(|&bone| (bone, outline(tree, bone))).collect();
        for &(bone, own) in &outlines {
            let unlike =
                |other: [f32; 4]| own.iter().zip(other).map(|(a, b)| (a - b).abs()).sum::<f32>();
            let others = outlines.iter().filter(|other| other.0 != bone);
            let mut others: Vec<_> = others.map(|other| (unlike(other.1), other.0)).collect();
            others.sort_by(|a, b| a.0.total_cmp(&b.0));
            let partners = others.into_iter().take(MOST_PARTNERS);
            tops.extend(partners.map(|(_, other)| [bone.min(other), bone.max(other)]));
        }
    }
    tops
}

/// The lengths of a branch's first bones. Its whole length would differ with a sword in one hand.
fn outline(tree: &Tree, top: Bone) -> [f32; 4] {
    let mut path = std::iter::successors(Some(top), |&bone| tree.main_child(bone));
    let mut next = || path.next().map_or(0.0, |bone| tree.offset(bone));
    [next(), next(), next(), 0.1 * tree[top].reach]
}

/// Walks down both sides in step: along their longest branch, and along any other long one.
fn matched_paths(tree: &Tree, top: [Bone; 2]) -> Vec<Vec<[Bone; 2]>> {
    let mut paths = vec![vec![top]];
    let mut at = 0;
    while let Some(path) = paths.get(at) {
        let steps = path.last().map(|&last| next_steps(tree, last)).unwrap_or_default();
        let Some((&main, others)) = steps.split_first().filter(|_| path.len() < MOST_NODES) else {
            at += 1;
            continue;
        };
        let long = others.iter().filter(|step| tree[step[0]].reach > 0.25 * tree.scale);
        let room = MOST_BRANCHES.saturating_sub(paths.len());
        let branches: Vec<_> = long.take(room).map(|&step| [&path[..], &[step]].concat()).collect();
        paths[at].push(main);
        paths.extend(branches);
    }
    paths
}

/// The children of two matched nodes that match in turn, longest branch first.
fn next_steps(tree: &Tree, nodes: [Bone; 2]) -> Vec<[Bone; 2]> {
    let [ones, others] = nodes.map(|bone| {
        let mut children = tree.links.children(bone).to_vec();
        children.retain(|&child| !tree.is_rider(child));
        children.sort_by(|&a, &b| tree.extent(b).total_cmp(&tree.extent(a)));
        children.truncate(MOST_CHILDREN);
        children
    });
    let gap = |a: Bone, b: Bone| (tree.offset(a) - tree.offset(b)).abs();
    let worth = |&[a, b]: &[Bone; 2]| tree.extent(a).min(tree.extent(b)) - 2.0 * gap(a, b);
    let partner = |one: Bone| {
        let twin = tree[one].label.twin.filter(|&twin| tree.links.is_below(twin, nodes[1]));
        let alike = others
            .iter()
            .filter(|&&other| gap(one, other) <= 0.12 * tree.offset(one) + 0.01 * tree.scale);
        twin.map(|twin| [one, twin]).or_else(|| best(alike.map(|&other| [one, other]), worth))
    };
    let mut steps: Vec<_> = ones.into_iter().filter_map(partner).collect();
    let extent = |step: &[Bone; 2]| tree.extent(step[0]).min(tree.extent(step[1]));
    steps.sort_by(|a, b| extent(b).total_cmp(&extent(a)));
    steps
}

/// Names that are shuffled or mean nothing seldom agree across a pair, so they count for nothing.
fn agreed_label(tree: &Tree, nodes: [Bone; 2]) -> Label {
    let [one, other] = nodes.map(|bone| tree[bone].label);
    let opposite = one.side.map(|side| side.other()) == other.side;
    if opposite && one.part == other.part && one.family == other.family {
        one
    } else {
        Label::default()
    }
}
