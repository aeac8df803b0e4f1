//! Which nodes of a branch are a leg's joints, for legs that may have three segments or more.
//!
//! Each function gives indices into a pair's paths: the joints from the body outward, then the end.

use flexor::Vec3;

use super::labels::NamedPart;
use super::pairs::BranchPair;
use super::tree::BoneTree;

/// A segment of a sprawling leg is at least this share of its length.
const SHORTEST_SEGMENT: f32 = 0.11;
/// A girdle with no name is at most this share of its branch.
const GIRDLE_SHARE: f32 = 0.42;
/// The same for a biped's leg, if no names say where it starts and ends.
const SHORTEST_UNNAMED: f32 = 0.13;

/// A biped's leg is as it reads with one or two segments, unless it has a bird's or a satyr's more.
pub(super) fn biped_leg(tree: &BoneTree, pair: &BranchPair, up: Vec3) -> Vec<usize> {
    let positions = pair.positions(tree);
    let labels = &pair.labels;
    let mut joints = possible_joints(tree, pair);
    let segment = |joints: &[usize], at: usize| positions[joints[at + 1]] - positions[joints[at]];
    let steepness = |segment: Vec3| -segment.normalize_or_zero().dot(up);
    let share = |segment: Vec3| segment.length() / pair.length;

    // From the thigh to the foot, by names if they say, and else without what lies flat or is short.
    let thigh = joints.iter().position(|&at| labels[at].part == NamedPart::Upper);
    joints.drain(..thigh.unwrap_or(0));
    let foot = joints.iter().position(|&at| labels[at].is_foot);
    joints.truncate(foot.map_or(joints.len(), |foot| foot + 1));
    while thigh.is_none() && joints.len() > 3 {
        let first = segment(&joints, 0);
        let is_named_girdle = labels[joints[0]].part == NamedPart::Girdle;
        if !(is_named_girdle || steepness(first) < 0.3 || share(first) < 0.15) {
            break;
        }
        joints.remove(0);
    }
    while let [_, _, .., before, _] = joints[..] {
        let last = segment(&joints, joints.len() - 2);
        let may_be_foot = foot.is_none() || labels[before].part == NamedPart::End;
        if !(may_be_foot && (steepness(last) < 0.65 || share(last) < 0.19)) {
            break;
        }
        joints.pop();
    }

    // Such a leg zigzags: each joint is clearly bent, against the one above it.
    let bend =
        |at: usize| segment(&joints, at).normalize().cross(segment(&joints, at + 1).normalize());
    let bends: Vec<Vec3> = (0..joints.len().saturating_sub(2)).map(bend).collect();
    let least_sine = if thigh.is_some() && foot.is_some() { 0.15 } else { 0.35 };
    let zigzags = bends.windows(2).any(|bends| {
        bends[0].dot(bends[1]) < 0.0 && bends.iter().all(|bend| bend.length() > least_sine)
    });
    let has_no_stub = (0..joints.len() - 1).all(|at| {
        share(segment(&joints, at)) > if foot.is_some() { 0.08 } else { SHORTEST_UNNAMED }
    });
    let parts: Vec<NamedPart> = joints.iter().map(|&at| labels[at].part).collect();
    let is_spelt_out =
        parts == [NamedPart::Upper, NamedPart::Segment, NamedPart::Lower, NamedPart::End];
    if (zigzags || is_spelt_out) && has_no_stub && joints.len() <= 5 {
        joints
    } else {
        pair.as_leg.joints.clone()
    }
}

/// Whether the leg goes out to the side as far as it goes down, as a lizard's does, or lies folded.
pub(super) fn is_sprawling(tree: &BoneTree, pair: &BranchPair, up: Vec3) -> bool {
    let splay = pair.splay(tree);
    let height = (pair.top(tree) - pair.end(tree)).dot(up);
    height < 0.35 * pair.length || (splay > 0.55 * height && splay > 0.2 * pair.length)
}

/// The joints of a leg that goes out to the side: all but the short ones at either end, and the foot's.
pub(super) fn sprawling_leg(tree: &BoneTree, pair: &BranchPair, up: Vec3) -> Vec<usize> {
    let positions = pair.positions(tree);
    let labels = &pair.labels;
    let mut joints = possible_joints(tree, pair);
    let is_short = |from: usize, to: usize| {
        positions[from].distance(positions[to]) < SHORTEST_SEGMENT * pair.length
    };
    while let [first, second, _, ..] = joints[..] {
        let segment = |at: usize| positions[joints[at]].distance(positions[joints[at + 1]]);
        let is_girdle = match (labels[first].part, labels[second].part) {
            (NamedPart::Upper, _) | (NamedPart::Socket, NamedPart::Lower) => false,
            (NamedPart::Girdle | NamedPart::Socket, _) => true,
            (_, NamedPart::Upper) => segment(0) < 0.5 * segment(1),
            _ => {
                let starts_inside =
                    pair.across(tree, first).length() < 0.5 * pair.across(tree, second).length();
                is_short(first, second) || (starts_inside && segment(0) < 0.45 * segment(1))
            }
        };
        if !is_girdle {
            break;
        }
        joints.remove(0);
    }
    let named_end = (2..joints.len()).find(|&at| labels[joints[at]].part == NamedPart::End);
    if let Some(end) = named_end {
        joints.truncate(end + 1);
        return joints;
    }
    while let [_, _, .., before, last] = joints[..] {
        let drop = (positions[before] - positions[last]).normalize_or_zero().dot(up);
        let lies_on_ground =
            drop < 0.4 && (positions[before] - positions[pair.last()]).dot(up) < 0.08 * pair.length;
        if !is_short(before, last) && !lies_on_ground {
            break;
        }
        joints.pop();
        // A frog's whole leg may lie there, but only its last long segment is the foot.
        if !is_short(before, last) {
            break;
        }
    }
    joints
}

/// The joints of a leg that stands under a quadruped. Names are mostly ignored, as no two riggers agree
/// on what to call a hock.
///
/// `outward` is forward for a foreleg and backward for a hind leg: the way that its girdle slopes.
pub(super) fn upright_leg(
    tree: &BoneTree,
    pair: &BranchPair,
    up: Vec3,
    outward: Vec3,
) -> Vec<usize> {
    if pair.as_leg.joints.len() == 2 && possible_joints(tree, pair).len() <= 3 {
        return pair.as_leg.joints.clone();
    }
    let positions = &pair.positions(tree);
    let labels = &pair.labels;
    let mut joints = possible_joints(tree, pair);
    let segment =
        |joints: &[usize], index: usize| positions[joints[index + 1]] - positions[joints[index]];
    let last_segment = |joints: &[usize]| segment(joints, joints.len() - 2);
    let steepness = |segment: Vec3| -segment.normalize_or_zero().dot(up);
    let length = |joints: &[usize]| {
        (0..joints.len() - 1).map(|index| segment(joints, index).length()).sum::<f32>()
    };

    // Drop the segments of the foot, which lie along the ground.
    while let [_, _, .., before, last] = joints[..] {
        let ends_bare = labels[last].is_marker || !tree.may_deform(pair.paths[0][last]);
        let least_steepness = match (labels[before], labels[last]) {
            (before, _) if before.part == NamedPart::Toe || before.is_marker => f32::INFINITY,
            (before, _) if before.is_foot && ends_bare => f32::INFINITY,
            (before, last) if before.is_foot && last.part == NamedPart::Toe => 0.8,
            (before, last)
                if matches!(before.part, NamedPart::Lower | NamedPart::Segment) && last.is_foot =>
            {
                f32::NEG_INFINITY
            }
            (before, _) if before.part == NamedPart::Lower && ends_bare => f32::NEG_INFINITY,
            _ => 0.5,
        };
        let is_stub = last_segment(&joints).length() < 0.06 * length(&joints);
        if !is_stub && steepness(last_segment(&joints)) >= least_steepness {
            break;
        }
        joints.pop();
    }
    // Drop the girdle, which slopes outward above the leg.
    let top = joints[0];
    let whole = length(&joints);
    while joints.len() > 3 {
        let first = segment(&joints, 0).normalize_or_zero();
        let second = segment(&joints, 1).normalize_or_zero();
        let zigzags = first.dot(outward) > 0.3 && second.dot(outward) < 0.0;
        let leaves_a_leg = segment(&joints, 2).length() > 0.2 * length(&joints[1..]);
        let is_small = tree.length(&pair.paths[0][top..=joints[1]]) < GIRDLE_SHARE * whole;
        // Half a pelvis runs out to the side.
        let is_lateral = steepness(first) < 0.3 && (leaves_a_leg || joints.len() > 4);
        let is_girdle = match (labels[joints[0]].part, labels[joints[1]].part) {
            (NamedPart::Girdle, _) => true,
            // Some riggers call the thigh a hip, and the shin an upper leg.
            (NamedPart::Socket, NamedPart::Upper) => {
                let is_long = segment(&joints, 0).length() > 0.28 * whole;
                !(is_long && steepness(first) > 0.85 && joints.len() == 4)
            }
            (NamedPart::Socket, NamedPart::Segment)
                if labels[joints[2]].part == NamedPart::Lower =>
            {
                true
            }
            (NamedPart::Upper, _) => false,
            _ => is_lateral || (leaves_a_leg && is_small && (steepness(first) < 0.45 || zigzags)),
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
        let is_named_foot = matches!(labels[before].part, NamedPart::End | NamedPart::Toe);
        let runs_to_marker = labels[last].is_marker && is_named_foot;
        if is_long && !runs_to_marker {
            break;
        }
        joints.pop();
    }
    joints
}

/// A leg of one bone, if only that follows a bone that runs level from the middle of the body.
pub(super) fn after_half_pelvis(
    tree: &BoneTree,
    pair: &BranchPair,
    up: Vec3,
) -> Option<Vec<usize>> {
    let [middle, hip, end] = pair.positions(tree)[..] else { return None };
    let steepness = |segment: Vec3| -segment.normalize_or_zero().dot(up);
    let is_central = pair.across(tree, 0).length() < 0.02 * pair.length;
    let is_one_bone = tree[pair.paths[0][2]].is_marker;
    (is_central && is_one_bone && steepness(hip - middle) < 0.4 && steepness(end - hip) > 0.7)
        .then(|| vec![1, 2])
}

/// The nodes of a path that may be a leg's joints. A twist bone is none, nor is one in the middle of
/// the body.
fn possible_joints(tree: &BoneTree, pair: &BranchPair) -> Vec<usize> {
    let all = 0..pair.labels.len();
    let mut joints: Vec<usize> =
        all.clone().filter(|&at| pair.labels[at].part != NamedPart::Twist).collect();
    if joints.len() < 3 {
        joints = all.collect();
    }
    while joints.len() > 3 && pair.across(tree, joints[0]).length() < 0.02 * pair.length {
        joints.remove(0);
    }
    joints
}
