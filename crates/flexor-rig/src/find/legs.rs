//! Makes limbs of the pairs that a figure stands on: which is in front, and where their joints are.

use flexor::anatomy::Side;
use flexor::sort::CompactSort;
use flexor::{Bone, Vec3};

use super::clips::ClipPoses;
use super::found_body::{FoundBody, LimbType};
use super::labels::{BoneLabel, LimbFamily, NamedPart};
use super::leg_joints::{after_half_pelvis, biped_leg, is_sprawling, sprawling_leg, upright_leg};
use super::pairs::BranchPair;
use super::tree::BoneTree;

pub(super) fn add_two_legs(body: &mut FoundBody, tree: &BoneTree, legs: &BranchPair) {
    let joints = after_half_pelvis(tree, legs, body.up);
    let joints = joints.unwrap_or_else(|| biped_leg(tree, legs, body.up));
    body.forward = legs.across(tree, joints[0]).cross(body.up).normalize_or(Vec3::Z);
    body.add_pair(tree, legs, LimbType::Leg, &joints);
}

/// For two pairs or more, in any order. It decides which way the figure faces.
pub(super) fn add_rows_of_legs(
    body: &mut FoundBody,
    tree: &BoneTree,
    clips: &ClipPoses,
    mut pairs: Vec<&BranchPair>,
) {
    let up = body.up;
    let along = pairs[0].across(tree, pairs[0].upper).cross(up).normalize_or(Vec3::Z);
    let place = |pair: &BranchPair| (pair.top(tree) + 0.25 * pair.end(tree)).dot(along);
    pairs.order_by(|a, b| place(b).total_cmp(&place(a)));
    let first = pairs[0];
    let last = pairs[pairs.len() - 1];

    let legs =
        pairs.iter().flat_map(|pair| &pair.paths).map(|path| [path[0], path[path.len() - 1]]);
    let by_gait = clips.heading(tree, &legs.collect::<Vec<_>>(), up).dot(along);
    let evidence = forelegs_score(tree, &pairs, [first, last], up)
        - forelegs_score(tree, &pairs, [last, first], up)
        + 3.0 * by_gait;
    body.forward = along;
    if evidence < 0.0 {
        pairs.reverse();
        body.forward = -along;
    }

    for (index, pair) in pairs.iter().enumerate().rev() {
        let limb_type = match (pairs.len(), index) {
            (2, 0) => LimbType::Fore,
            (2, _) => LimbType::Hind,
            _ => LimbType::NumberedLeg(index as u16 + 1),
        };
        let outward = if index == 0 { body.forward } else { -body.forward };
        let joints = if let Some(joints) = after_half_pelvis(tree, pair, up) {
            joints
        } else if pairs.len() > 2 || is_sprawling(tree, pair, up) {
            sprawling_leg(tree, pair, up)
        } else {
            upright_leg(tree, pair, up, outward)
        };
        body.add_pair(tree, pair, limb_type, &joints);
    }
}

/// The evidence that `pair` is at the front of a figure with `other` at its back. `all` are its legs.
fn forelegs_score(
    tree: &BoneTree,
    all: &[&BranchPair],
    [pair, other]: [&BranchPair; 2],
    up: Vec3,
) -> f32 {
    let is_quadruped = all.len() == 2;
    let trunk = pair.top(tree) - other.top(tree);
    let outward = trunk.reject_from(up).normalize_or_zero();
    let named_front = pair.labels.iter().map(|label| label.frontness).sum::<f32>();
    let by_names = named_front.clamp(-1.0, 1.0) + 0.5 * pair.named_as(LimbFamily::Arm);
    let forks = tree.common_ancestor(&pair.tops).zip(tree.common_ancestor(&other.tops));
    let hangs_from_other = forks.is_some_and(|(own, others)| tree.is_below(own, others));
    let last_bone = pair.last() - usize::from(tree.is_end_point(pair.paths[0][pair.last()]));
    let toes = pair.middle(tree, last_bone) - pair.middle(tree, last_bone.saturating_sub(1));
    let named_side = pair.labels.iter().find_map(|label| label.side);
    let first_is_left = pair.across(tree, pair.upper).dot(up.cross(outward)) > 0.0;
    let sides_agree = named_side.is_some_and(|side| (side == Side::Left) == first_is_left);

    // What lies beyond the pair is a head or a tail. A head is carried high and has ears, eyes or
    // a jaw, while a tail does not branch.
    let from_top = |bone: Bone| tree[bone].position - pair.top(tree);
    let is_beyond = |&bone: &Bone| {
        let is_on_leg = |&top: &Bone| tree.is_within(bone, top) || tree.is_within(top, bone);
        from_top(bone).dot(outward) > 0.1 * trunk.length()
            && !all.iter().flat_map(|legs| &legs.tops).any(is_on_leg)
            && tree.may_deform(bone)
    };
    let beyond: Vec<Bone> = tree.bones().filter(is_beyond).collect();
    let middle = pair.top(tree).midpoint(other.top(tree));
    let has_named = |is_named: fn(&BoneLabel) -> bool| {
        let mut named =
            tree.bones().filter(|&bone| is_named(&tree[bone].label) && tree.may_deform(bone));
        f32::from(
            named.any(|bone| (tree[bone].position - middle).dot(outward) > 0.2 * trunk.length()),
        )
    };
    let branches = beyond.iter().any(|&bone| {
        tree.children(bone).iter().filter(|&&child| !tree.is_attachment(child)).count() > 1
    });
    let heights = beyond.iter().map(|&bone| from_top(bone).dot(up) / trunk.length());
    let height = heights.fold(0.0, f32::max).min(0.6);

    3.0 * by_names
        + f32::from(hangs_from_other)
        + 0.7 * toes.normalize_or_zero().dot(outward) * f32::from(is_quadruped)
        + 1.5
            * (has_named(BoneLabel::is_of_head) - has_named(|label| label.part == NamedPart::Tail))
        + 0.5 * f32::from(sides_agree)
        + f32::from(branches)
        + 1.2 * height
        + outward.z * if is_quadruped { 0.15 } else { 0.3 }
}
