//! Which nodes of a path are a limb's joints.

use flexor::{Bone, Vec3};

use super::label::{Family, Label, Part};
use super::tree::{Tree, best};

/// Joints are looked for among this many of a path's first nodes.
const MOST_STOPS: usize = 16;

/// The best reading of a path as two segments.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fit {
    /// Indices into the path.
    pub joints: [usize; 3],
    /// About 0.3 for an ordinary limb, over 1 for an unlikely one, and negative if names confirm it.
    pub cost: f32,
}

/// Tries every three nodes. A limb has two straight segments of like length, with little before or
/// after them. It starts well apart from the `opposite` one, and an arm ends where fingers spread.
pub(super) fn two_segments(
    tree: &Tree,
    (path, opposite): (&[Bone], Option<&[Bone]>),
    labels: &[Label],
    family: Family,
) -> Option<Fit> {
    let running = |step: &dyn Fn(usize) -> f32| {
        let sums = (1..path.len()).scan(0.0, |sum, at| {
            *sum += step(at);
            Some(*sum)
        });
        std::iter::once(0.0).chain(sums).collect::<Vec<f32>>()
    };
    let along = running(&|at| tree.distance(path[at - 1], path[at]));
    let fans = running(&|at| f32::from(tree.fans_out(path[at])));
    let idle = |from: usize, to: usize| {
        tree.weighed && tree[path[from]].mass_below <= tree[path[to]].mass_below
    };
    let fleshed = running(&|at| {
        (along[at] - along[at - 1]) * if idle(at - 1, at) || tree[path[at]].tip { 0.3 } else { 1.0 }
    });
    let total = *fleshed.last()?;
    let (usual_ratio, girdle_weight, least_width) =
        if family == Family::Arm { (0.93, 1.5, 0.28) } else { (1.0, 3.0, 0.08) };

    let cost = |[first, second, third]: [usize; 3]| {
        let upper = tree.distance(path[first], path[second]);
        let lower = tree.distance(path[second], path[third]);
        let length = upper + lower;
        let crookedness = (along[third] - along[first]) / length - 1.0;
        let width = opposite.map_or(1.0, |other| tree.distance(path[first], other[first]) / length);
        // However long a foot is, it turns away from the shin.
        let [knee, ankle, toe] = [second, third, path.len() - 1].map(|at| tree[path[at]].at);
        let is_foot = family == Family::Leg && (toe - ankle).angle_between(ankle - knee) > 1.0;
        let at_fan = fans[third] - fans[third - 1];
        let past_fan = fans[third - 1] - fans[first];
        2.0 * (lower / upper / usual_ratio).ln().powi(2)
            + 0.28 * (third - first - 2) as f32
            + 15.0 * crookedness
            + 0.6 * f32::from(tree[path[third]].tip)
            + 3.0 * (least_width - width).max(0.0)
            + girdle_weight * (fleshed[first] / length).powi(2)
            + if is_foot { 0.7 } else { 1.5 } * ((total - fleshed[third]) / length).powi(2)
            + 0.4 * (f32::from(idle(first, second)) + f32::from(idle(second, third)))
            + if family == Family::Arm { 0.4 * past_fan - 0.35 * at_fan } else { 0.0 }
            - name_support(labels, [first, second, third])
    };
    let count = path.len().min(MOST_STOPS);
    let triples = (0..count)
        .flat_map(|a| (a + 1..count).flat_map(move |b| (b + 1..count).map(move |c| [a, b, c])));
    let fits = triples.map(|joints| Fit { joints, cost: cost(joints) });
    best(fits.filter(|fit| fit.cost.is_finite()), |fit| -fit.cost)
}

/// How far the names agree that these are the upper joint, the middle one and the end.
fn name_support(labels: &[Label], joints: [usize; 3]) -> f32 {
    let support = |slot: usize| {
        let (at, part) = (joints[slot], labels[joints[slot]].part);
        // In `thigh`, `thigh.001` or in `wrist`, `hand`, the first is the joint.
        let repeats = at > 0 && labels[at - 1].part == part;
        match (slot, part) {
            (_, Part::Unknown) | (2, Part::Segment | Part::Palm) => 0.0,
            (0 | 1, Part::Segment) => 0.35,
            (0, Part::Socket) => 0.2,
            (0, Part::Upper) | (1, Part::Lower) | (2, Part::End) => {
                if repeats {
                    0.0
                } else {
                    0.7
                }
            }
            (2, _) if labels[at].tip => 0.0,
            _ => -0.5,
        }
    };
    (0..3).map(support).sum()
}

/// The directions of a standing quadruped, and which of its legs is being read.
#[derive(Clone, Copy)]
pub(super) struct Stance {
    pub up: Vec3,
    /// Forward for a foreleg and backward for a hind leg: the way that its girdle slopes.
    pub outward: Vec3,
}

/// The joints of a quadruped's leg, as indices into `places`. Names are mostly ignored, as no two
/// riggers agree on what to call a hock.
pub(super) fn standing_leg(places: &[Vec3], labels: &[Label], stance: Stance) -> Vec<usize> {
    let mut joints = without_subdivisions(places, labels);
    let segment = |joints: &[usize], at: usize| places[joints[at + 1]] - places[joints[at]];
    let steepness = |segment: Vec3| -segment.normalize_or_zero().dot(stance.up);
    let length = |joints: &[usize]| {
        (0..joints.len() - 1).map(|at| segment(joints, at).length()).sum::<f32>()
    };

    while joints.len() > 3 && steepness(segment(&joints, joints.len() - 2)) < 0.5 {
        joints.pop();
    }
    while joints.len() > 3 {
        let [first, second] = [0, 1].map(|at| segment(&joints, at).normalize_or_zero());
        let zigzags = first.dot(stance.outward) > 0.3 && second.dot(stance.outward) < 0.0;
        let long_below = segment(&joints, 2).length() > 0.2 * length(&joints[1..]);
        let is_girdle = match (labels[joints[0]].part, labels[joints[1]].part) {
            (Part::Girdle, _) | (Part::Socket, Part::Upper) => true,
            (Part::Upper, _) => false,
            _ => long_below && (steepness(first) < 0.45 || zigzags),
        };
        if !is_girdle {
            break;
        }
        joints.remove(0);
    }
    while joints.len() > 3 {
        let last = segment(&joints, joints.len() - 2);
        let least = if joints.len() > 4 { 0.2 } else { 0.15 };
        let marker = labels[joints[joints.len() - 1]].tip
            && labels[joints[joints.len() - 2]].part == Part::End;
        if last.length() >= least * length(&joints) && !marker {
            break;
        }
        joints.pop();
    }
    joints
}

/// Leaves out twist bones, and the nodes that cut each long bone into equal halves.
fn without_subdivisions(places: &[Vec3], labels: &[Label]) -> Vec<usize> {
    let mut halves: Vec<usize> = Vec::new();
    for at in 1..places.len() - 1 {
        let [before, after] = [places[at] - places[at - 1], places[at + 1] - places[at]];
        if before.distance(after) < 0.03 * before.length() && halves.last() != Some(&(at - 1)) {
            halves.push(at);
        }
    }
    let cut =
        |at: &usize| labels[*at].part == Part::Twist || (halves.len() > 1 && halves.contains(at));
    let joints: Vec<_> = (0..places.len()).filter(|at| !cut(at)).collect();
    if joints.len() < 3 { (0..places.len()).collect() } else { joints }
}
