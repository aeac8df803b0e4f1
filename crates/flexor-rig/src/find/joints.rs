//! Which nodes of a branch are the joints of a limb of one or two segments.

use flexor::{Bone, Vec3};

use super::choose::best;
use super::labels::{BoneLabel, LimbFamily, NamedPart};
use super::tree::BoneTree;

/// Joints are looked for among this many of a path's first nodes.
const MOST_NODES: usize = 16;
/// The support of a name that suits its joint, though it might suit another too.
const CLEAR_SUPPORT: f32 = 0.35;

/// The best reading of a path as a limb of one or two segments.
#[derive(Clone, Debug)]
pub(super) struct LimbReading {
    /// The upper joint, the middle one if there is one, and the end, as indices into the path.
    pub joints: Vec<usize>,
    /// About 0.3 for an ordinary limb, over 1 for an unlikely one, and negative if names confirm it.
    pub cost: f32,
}

/// Tries every segment and every three nodes of `path`, which `labels` describes. `opposite` is the other side's path.
pub(super) fn read_limb(
    tree: &BoneTree,
    path: &[Bone],
    opposite: Option<&[Bone]>,
    labels: &[BoneLabel],
    family: LimbFamily,
) -> Option<LimbReading> {
    let measures = PathMeasures::new(tree, path, opposite, labels);
    let count = path.len().min(MOST_NODES);
    let triples = (0..count).flat_map(|upper| {
        (upper + 1..count)
            .flat_map(move |middle| (middle + 1..count).map(move |end| [upper, middle, end]))
    });
    let costs = triples.map(|joints| (joints, measures.cost(joints, family)));
    let two_segments = best(costs, |(_, cost)| -cost)
        .map(|(joints, cost)| LimbReading { joints: joints.to_vec(), cost });
    let one_segment = (1..count).map(|end| LimbReading {
        joints: vec![end - 1, end],
        cost: measures.cost_of_one_segment(end - 1),
    });
    let readings = two_segments.into_iter().chain(one_segment);
    best(readings.filter(|reading| reading.cost.is_finite()), |reading| -reading.cost)
}

/// A path, with running totals from its first node to each of the others.
struct PathMeasures<'a> {
    tree: &'a BoneTree,
    path: &'a [Bone],
    opposite: Option<&'a [Bone]>,
    labels: &'a [BoneLabel],
    length_to: Vec<f32>,
    /// The same, with segments that move no skin discounted.
    skinned_length_to: Vec<f32>,
    /// How many nodes fan out, as a palm does.
    fans_to: Vec<f32>,
}

impl<'a> PathMeasures<'a> {
    fn new(
        tree: &'a BoneTree,
        path: &'a [Bone],
        opposite: Option<&'a [Bone]>,
        labels: &'a [BoneLabel],
    ) -> Self {
        let mut length_to = vec![0.0];
        let mut skinned_length_to = vec![0.0];
        let mut fans_to = vec![0.0];
        for (start, ends) in path.windows(2).enumerate() {
            length_to.push(length_to[start] + tree.distance(ends[0], ends[1]));
            let is_bare = moves_no_skin(tree, ends[0], ends[1]) || tree[ends[1]].is_marker;
            let length = length_to[start + 1] - length_to[start];
            skinned_length_to
                .push(skinned_length_to[start] + length * if is_bare { 0.3 } else { 1.0 });
            fans_to.push(fans_to[start] + f32::from(tree.fans_out(ends[1])));
        }
        Self { tree, path, opposite, labels, length_to, skinned_length_to, fans_to }
    }

    /// 1 for a node in the same place as its opposite, which is no shoulder or hip, and else 0.
    fn is_central(&self, index: usize) -> f32 {
        let width = |other: &[Bone]| self.tree.distance(self.path[index], other[index]);
        let length = self.length_to[self.path.len() - 1];
        f32::from(self.opposite.is_some_and(|other| width(other) < 0.01 * length))
    }

    /// One segment is a whole limb if there is little before it, and no more than a hand or foot after.
    fn cost_of_one_segment(&self, upper: usize) -> f32 {
        use NamedPart::{End, Lower, Segment, Upper};
        let Self { tree, path, labels, length_to, .. } = self;
        let end = upper + 1;
        let length = length_to[end] - length_to[upper];
        let before = self.skinned_length_to[upper] / length;
        let after = (length_to[path.len() - 1] - length_to[end]) / length;
        let is_limb = |label: &BoneLabel| matches!(label.part, Upper | Segment);
        let follows_limb = labels[..upper].iter().any(is_limb);
        let is_named_limb = is_limb(&labels[upper]) || (labels[upper].part == End && !follows_limb);
        let is_named_whole = is_named_limb && (labels[end].is_marker || labels[end].part == End);
        let is_named_half = matches!(labels[end].part, Lower | Segment) && !labels[end].is_marker;
        // A bone's end is known from a marker or a skin; a bare leaf may be any joint.
        let ends_nowhere = end == path.len() - 1 && !tree[path[end]].is_marker;

        1.0 + 3.0 * before.powi(2)
            + 3.0 * after.powi(2)
            + f32::from(moves_no_skin(tree, path[upper], path[end]))
            + 1.5 * f32::from(ends_nowhere && labels[end].part != End)
            + f32::from(is_named_half || (follows_limb && labels[upper].part == End))
            + 2.0 * self.is_central(upper)
            - 0.6 * f32::from(is_named_whole)
    }

    /// A limb has two straight segments of like length, with little before or after them. It starts
    /// well apart from the opposite one, and an arm ends where fingers spread.
    fn cost(&self, joints: [usize; 3], family: LimbFamily) -> f32 {
        let Self { tree, path, .. } = *self;
        let [upper, middle, end] = joints;
        let last = path.len() - 1;
        let is_arm = family == LimbFamily::Arm;
        let usual_ratio = if is_arm { 0.93 } else { 1.0 };
        let least_width = if is_arm { 0.28 } else { 0.08 };
        let girdle_penalty = if is_arm { 1.5 } else { 3.0 };

        let upper_length = tree.distance(path[upper], path[middle]);
        let lower_length = tree.distance(path[middle], path[end]);
        let length = upper_length + lower_length;
        let disproportion = (lower_length / upper_length / usual_ratio).ln().powi(2);
        let skipped = (upper + 1..end).filter(|&index| index != middle);
        let skipped_nodes: f32 = skipped
            .map(|at| if self.labels[at].part == NamedPart::Twist { 0.3 } else { 1.0 })
            .sum();
        let crookedness = (self.length_to[end] - self.length_to[upper]) / length - 1.0;
        let width =
            self.opposite.map_or(1.0, |other| tree.distance(path[upper], other[upper]) / length);
        let before_upper = self.skinned_length_to[upper] / length;
        let after_end = (self.skinned_length_to[last] - self.skinned_length_to[end]) / length;
        // However long a foot is, it points away from the shin: by over a radian.
        let [knee, ankle, toe] = [middle, end, last].map(|index| tree[path[index]].position);
        let ends_in_foot = !is_arm && (toe - ankle).angle_between(ankle - knee) > 1.0;
        // Below a thigh that hangs along Y, what lies flat is a foot and no shin.
        let fall = |from: Vec3, to: Vec3| (from - to).normalize_or_zero().y;
        let shin_is_foot = !is_arm
            && middle > 1
            && end + 1 >= last
            && fall(tree[path[upper]].position, knee) > 0.85
            && fall(knee, ankle) < 0.55;
        let bare_segments = f32::from(moves_no_skin(tree, path[upper], path[middle]))
            + f32::from(moves_no_skin(tree, path[middle], path[end]));
        let fans_at_end = self.fans_to[end] - self.fans_to[end - 1];
        let fans_before_end = self.fans_to[end - 1] - self.fans_to[upper];

        let supports = support_of_names(self.labels, joints);
        let proportions = 2.0 * disproportion
            + girdle_penalty * before_upper.powi(2)
            + if ends_in_foot { 0.7 } else { 1.5 } * after_end.powi(2);
        // Proportions do not outvote names that spell out all three joints.
        let is_spelt_out = supports.iter().all(|&support| support >= CLEAR_SUPPORT);

        proportions.min(if is_spelt_out { 0.4 } else { f32::INFINITY })
            + 0.28 * skipped_nodes
            + 15.0 * crookedness
            + if tree.is_end_point(path[end]) {
                0.4
            } else {
                0.6 * f32::from(tree[path[end]].is_marker)
            }
            + 2.0 * self.is_central(upper)
            + 3.0 * (least_width - width).max(0.0)
            + 0.4 * bare_segments
            + f32::from(shin_is_foot)
            + if is_arm { 0.4 * fans_before_end - 0.35 * fans_at_end } else { 0.0 }
            - supports.iter().sum::<f32>()
    }
}

/// Whether no skin is weighted to anything from `start` down to, but not including, `end`.
fn moves_no_skin(tree: &BoneTree, start: Bone, end: Bone) -> bool {
    tree.has_weights && tree[start].branch_weight <= tree[end].branch_weight
}

/// How far the names agree that these are the upper joint (0), the middle one (1) and the end (2).
fn support_of_names(labels: &[BoneLabel], joints: [usize; 3]) -> [f32; 3] {
    use NamedPart::{End, Lower, Palm, Segment, Socket, Unknown, Upper};
    let support = |joint: usize| {
        let index = joints[joint];
        let part = labels[index].part;
        // In `thigh`, `thigh.001` or in `wrist`, `hand`, the first is the joint.
        let repeats = index > 0 && labels[index - 1].part == part;
        match (joint, part) {
            (_, Unknown) | (2, Segment | Palm) => 0.0,
            (0 | 1, Segment) => CLEAR_SUPPORT,
            (0, Socket) => 0.2,
            (0, Upper) | (1, Lower) | (2, End) if repeats => 0.0,
            (0, Upper) | (1, Lower) | (2, End) => 0.7,
            (2, _) if labels[index].is_marker => 0.0,
            _ => -0.5,
        }
    };
    [0, 1, 2].map(support)
}
