//! Which nodes of a branch are a limb's joints.

use flexor::{Bone, Vec3};

use super::labels::{BoneLabel, LimbFamily, NamedPart};
use super::tree::{BoneTree, best};

/// Joints are looked for among this many of a path's first nodes.
const MOST_NODES: usize = 16;

/// The best reading of a path as a limb of two segments.
#[derive(Clone, Copy, Debug)]
pub(super) struct TwoBoneReading {
    /// The upper joint, the middle one and the end, as indices into the path.
    pub joints: [usize; 3],
    /// About 0.3 for an ordinary limb, over 1 for an unlikely one, and negative if names confirm it.
    pub cost: f32,
}

/// Tries every three nodes of `path`, which `labels` describes. `opposite` is the other side's path.
pub(super) fn read_two_bones(
    tree: &BoneTree,
    path: &[Bone],
    opposite: Option<&[Bone]>,
    labels: &[BoneLabel],
    family: LimbFamily,
) -> Option<TwoBoneReading> {
    let measures = PathMeasures::new(tree, path, opposite, labels);
    let count = path.len().min(MOST_NODES);
    let triples = (0..count).flat_map(|upper| {
        (upper + 1..count)
            .flat_map(move |middle| (middle + 1..count).map(move |end| [upper, middle, end]))
    });
    let readings =
        triples.map(|joints| TwoBoneReading { joints, cost: measures.cost(joints, family) });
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
        let skipped_nodes = (end - upper - 2) as f32;
        let crookedness = (self.length_to[end] - self.length_to[upper]) / length - 1.0;
        let width =
            self.opposite.map_or(1.0, |other| tree.distance(path[upper], other[upper]) / length);
        let before_upper = self.skinned_length_to[upper] / length;
        let after_end = (self.skinned_length_to[last] - self.skinned_length_to[end]) / length;
        // However long a foot is, it points away from the shin: by over a radian.
        let [knee, ankle, toe] = [middle, end, last].map(|index| tree[path[index]].position);
        let ends_in_foot = !is_arm && (toe - ankle).angle_between(ankle - knee) > 1.0;
        let bare_segments = f32::from(moves_no_skin(tree, path[upper], path[middle]))
            + f32::from(moves_no_skin(tree, path[middle], path[end]));
        let fans_at_end = self.fans_to[end] - self.fans_to[end - 1];
        let fans_before_end = self.fans_to[end - 1] - self.fans_to[upper];

        2.0 * disproportion
            + 0.28 * skipped_nodes
            + 15.0 * crookedness
            + 0.6 * f32::from(tree[path[end]].is_marker)
            + 3.0 * (least_width - width).max(0.0)
            + girdle_penalty * before_upper.powi(2)
            + if ends_in_foot { 0.7 } else { 1.5 } * after_end.powi(2)
            + 0.4 * bare_segments
            + if is_arm { 0.4 * fans_before_end - 0.35 * fans_at_end } else { 0.0 }
            - support_of_names(self.labels, joints)
    }
}

/// Whether no skin is weighted to anything from `start` down to, but not including, `end`.
fn moves_no_skin(tree: &BoneTree, start: Bone, end: Bone) -> bool {
    tree.has_weights && tree[start].branch_weight <= tree[end].branch_weight
}

/// How far the names agree that these are the upper joint (0), the middle one (1) and the end (2).
fn support_of_names(labels: &[BoneLabel], joints: [usize; 3]) -> f32 {
    use NamedPart::{End, Lower, Palm, Segment, Socket, Unknown, Upper};
    let support = |joint: usize| {
        let index = joints[joint];
        let part = labels[index].part;
        // In `thigh`, `thigh.001` or in `wrist`, `hand`, the first is the joint.
        let repeats = index > 0 && labels[index - 1].part == part;
        match (joint, part) {
            (_, Unknown) | (2, Segment | Palm) => 0.0,
            (0 | 1, Segment) => 0.35,
            (0, Socket) => 0.2,
            (0, Upper) | (1, Lower) | (2, End) if repeats => 0.0,
            (0, Upper) | (1, Lower) | (2, End) => 0.7,
            (2, _) if labels[index].is_marker => 0.0,
            _ => -0.5,
        }
    };
    (0..3).map(support).sum()
}

/// The joints of a quadruped's leg, as indices into `positions`. Names are mostly ignored, as no two
/// riggers agree on what to call a hock.
///
/// `outward` is forward for a foreleg and backward for a hind leg: the way that its girdle slopes.
pub(super) fn read_standing_leg(
    positions: &[Vec3],
    labels: &[BoneLabel],
    up: Vec3,
    outward: Vec3,
) -> Vec<usize> {
    let mut joints = without_subdivisions(positions, labels);
    let segment =
        |joints: &[usize], index: usize| positions[joints[index + 1]] - positions[joints[index]];
    let last_segment = |joints: &[usize]| segment(joints, joints.len() - 2);
    let steepness = |segment: Vec3| -segment.normalize_or_zero().dot(up);
    let length = |joints: &[usize]| {
        (0..joints.len() - 1).map(|index| segment(joints, index).length()).sum::<f32>()
    };

    // Drop the segments of the foot, which lie along the ground.
    while joints.len() > 3 && steepness(last_segment(&joints)) < 0.5 {
        joints.pop();
    }
    // Drop the girdle, which slopes outward above the leg.
    while joints.len() > 3 {
        let first = segment(&joints, 0).normalize_or_zero();
        let second = segment(&joints, 1).normalize_or_zero();
        let zigzags = first.dot(outward) > 0.3 && second.dot(outward) < 0.0;
        let leaves_a_leg = segment(&joints, 2).length() > 0.2 * length(&joints[1..]);
        let is_girdle = match (labels[joints[0]].part, labels[joints[1]].part) {
            (NamedPart::Girdle, _) | (NamedPart::Socket, NamedPart::Upper) => true,
            (NamedPart::Upper, _) => false,
            _ => leaves_a_leg && (steepness(first) < 0.45 || zigzags),
        };
        if !is_girdle {
            break;
        }
        joints.remove(0);
    }
    // Drop a paw or a hoof that stands upright, which is short or runs to a marker.
    while let [_, _, .., before, last] = joints[..] {
        let least_share = if joints.len() > 4 { 0.2 } else { 0.15 };
        let is_long = last_segment(&joints).length() >= least_share * length(&joints);
        let runs_to_marker = labels[last].is_marker && labels[before].part == NamedPart::End;
        if is_long && !runs_to_marker {
            break;
        }
        joints.pop();
    }
    joints
}

/// Leaves out twist bones, and the nodes that cut each long bone into equal halves.
fn without_subdivisions(positions: &[Vec3], labels: &[BoneLabel]) -> Vec<usize> {
    let mut midpoints: Vec<usize> = Vec::new();
    for index in 1..positions.len() - 1 {
        let before = positions[index] - positions[index - 1];
        let after = positions[index + 1] - positions[index];
        if before.distance(after) < 0.03 * before.length() && midpoints.last() != Some(&(index - 1))
        {
            midpoints.push(index);
        }
    }
    // One midpoint alone may be a straight knee.
    let subdivides = |index: &usize| {
        labels[*index].part == NamedPart::Twist
            || (midpoints.len() > 1 && midpoints.contains(index))
    };
    let joints: Vec<_> = (0..positions.len()).filter(|index| !subdivides(index)).collect();
    if joints.len() < 3 { (0..positions.len()).collect() } else { joints }
}
