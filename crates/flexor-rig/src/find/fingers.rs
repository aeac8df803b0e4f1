//! A hand's fingers, and which way they curl.

use flexor::anatomy::Role;
use flexor::sort::CompactSort;
use flexor::{Bone, Vec3};

use super::choose::{best, mean};
use super::found_body::{FoundBody, FoundChain, FoundLimb};
use super::labels::NamedPart;
use super::named_limbs::mapped_bone;
use super::tree::BoneTree;
use crate::Character;

/// A hand has no more branches than this that are worth a look.
const MOST_DIGITS: usize = 16;

/// A chain for each finger that a hand has, from the thumb to the little finger.
pub(super) type Fingers = [Option<FoundChain>; 5];

/// By the humanoid map, or else by name, and then by position for any that are left.
pub(super) fn find_fingers(
    character: &Character,
    tree: &BoneTree,
    body: &FoundBody,
    arm: &FoundLimb,
) -> Fingers {
    let mapped = mapped_fingers(character, tree, arm);
    if mapped.iter().any(Option::is_some) {
        return mapped;
    }
    let has_hand = fingers_on_forearm(tree, arm).is_empty();
    let palm = if has_hand { arm.end() } else { arm.joints[1] };
    let runs = runs_from_palm(tree, palm);
    let digits: Vec<FoundChain> =
        runs.iter().filter_map(|run| digit(tree, body, arm, run)).collect();
    let mut fingers = Fingers::default();
    // One unnamed run is more likely the hand's own end than a finger.
    if digits.len() == 1 && !body.named_part(tree, digits[0].bones[0]).is_finger() {
        return fingers;
    }
    let mut unnamed = Vec::new();
    for digit in digits {
        let number = digit.bones.iter().find_map(|&bone| match body.named_part(tree, bone) {
            NamedPart::Finger(number) => number,
            _ => None,
        });
        match number {
            Some(number) => _ = fingers[number].get_or_insert(digit),
            None => unnamed.push(digit),
        }
    }
    if fingers.iter().flatten().count() < 3 {
        place_by_position(tree, body, arm, unnamed, &mut fingers);
    }
    fingers
}

/// The thumb starts nearest the wrist, and the others follow in order from it.
fn place_by_position(
    tree: &BoneTree,
    body: &FoundBody,
    arm: &FoundLimb,
    mut digits: Vec<FoundChain>,
    fingers: &mut Fingers,
) {
    let wrist = tree[arm.end()].position;
    let knuckle = |digit: &FoundChain| tree[digit.bones[0]].position;
    let from_wrist = |digit: &FoundChain| knuckle(digit).distance(wrist);
    digits.order_by(|a, b| from_wrist(a).total_cmp(&from_wrist(b)));
    let first_is_thumb = digits.len() >= 5
        || (digits.len() > 1 && from_wrist(&digits[0]) < 0.8 * from_wrist(&digits[1]));
    if fingers[0].is_none() && first_is_thumb {
        fingers[0] = Some(digits.remove(0));
    }

    // With no thumb, the front of the hand stands for it.
    let thumb = fingers[0].as_ref().and_then(|thumb| thumb.bones.get(1).or(thumb.bones.first()));
    let thumb = thumb.map_or(wrist + body.forward * tree.limb_length, |&bone| tree[bone].position);
    let far_edge = best(&digits, |digit| knuckle(digit).distance(thumb)).map_or(thumb, knuckle);
    let from_far_edge = |digit: &FoundChain| knuckle(digit).distance(far_edge);
    digits.order_by(|a, b| from_far_edge(b).total_cmp(&from_far_edge(a)));
    for (finger, digit) in fingers[1..].iter_mut().filter(|finger| finger.is_none()).zip(digits) {
        *finger = Some(digit);
    }
}

/// The fingers' first bones, if they hang straight from the forearm and there is no hand.
pub(super) fn fingers_on_forearm(tree: &BoneTree, arm: &FoundLimb) -> Vec<Bone> {
    let end = arm.end();
    let is_like_end = |&bone: &Bone| {
        (tree.has_bone_below(bone) || tree[bone].label.part.is_finger())
            && tree.distance(bone, end) < 0.6 * tree.offset(end)
            && !matches!(
                tree[bone].label.part,
                NamedPart::Twist | NamedPart::Extra | NamedPart::End
            )
    };
    let fingers: Vec<_> =
        tree.children(arm.joints[1]).iter().copied().filter(is_like_end).collect();
    let has_no_hand = arm.limb_type.role() == Role::Arm
        && arm.joints.len() == 3
        && (fingers.len() >= 3 || tree[end].label.part.is_finger())
        && fingers.contains(&end)
        && !tree.fans_out(end);
    if has_no_hand { fingers } else { Vec::new() }
}

/// With no hand bone, the middle bone of the palm stands for the hand. Where names show that there are
/// only fingers, the arm ends at a point instead.
pub(super) fn settle_wrist(tree: &BoneTree, arm: &mut FoundLimb) {
    let fingers = fingers_on_forearm(tree, arm);
    let centre = mean(fingers.iter().map(|&finger| tree[finger].position)).unwrap_or_default();
    let is_palm = |bone: Bone| tree[bone].label.part == NamedPart::Palm;
    let has_palm = fingers.iter().any(|&finger| is_palm(finger));
    let are_named = fingers
        .iter()
        .any(|&finger| tree[finger].label.part.is_finger() && tree[finger].label.twin.is_some());
    let candidates = fingers.into_iter().filter(|&finger| is_palm(finger) == has_palm);
    if let Some(middle) = best(candidates, |&finger| -tree[finger].position.distance(centre)) {
        arm.joints[2] = middle;
        arm.ends_in_point = are_named && !has_palm && tree[middle].label.part.is_finger();
    }
}

/// The humanoid map's fingers, without any bone that does not hang from the one before it.
fn mapped_fingers(character: &Character, tree: &BoneTree, arm: &FoundLimb) -> Fingers {
    ["Thumb", "Index", "Middle", "Ring", "Little"].map(|finger| {
        let mut bones: Vec<Bone> = Vec::new();
        for joint in ["Metacarpal", "Proximal", "Intermediate", "Distal"] {
            let above = bones.last().copied().unwrap_or(arm.end());
            let bone = mapped_bone(character, Some(arm.side), &format!("{finger}{joint}"));
            bones.extend(bone.filter(|&bone| tree.is_below(bone, above)));
        }
        let tip = tree.main_child(*bones.last()?);
        Some(FoundChain { bones, tip })
    })
}

/// The unbranched runs that spread from the palm, each down to a leaf.
fn runs_from_palm(tree: &BoneTree, palm: Bone) -> Vec<Vec<Bone>> {
    let is_usable =
        |bone: Bone| !tree.is_attachment(bone) && !tree[bone].is_marker && tree.may_deform(bone);
    let mut pending = tree.children(palm).to_vec();
    let mut runs = Vec::new();
    while let Some(top) = pending.pop().filter(|_| runs.len() < MOST_DIGITS) {
        let path = tree.main_path(top);
        match path.iter().find(|&&bone| tree.fans_out(bone)) {
            Some(&fork) => pending.extend(tree.children(fork)),
            None if is_usable(top) => runs.push(path),
            None => {}
        }
    }
    runs.reverse();
    runs
}

/// The run without the bones of the palm, if it looks like a finger.
fn digit(tree: &BoneTree, body: &FoundBody, arm: &FoundLimb, run: &[Bone]) -> Option<FoundChain> {
    let part = |bone: Bone| body.named_part(tree, bone);
    let is_past_palm = |bone: &Bone| {
        !arm.bones().contains(bone) && !matches!(part(*bone), NamedPart::Palm | NamedPart::End)
    };
    let start = run.iter().position(is_past_palm)?;
    let mut chain = FoundChain::to_leaf(tree, &run[start..]);
    let first = part(*chain.bones.first()?);
    if matches!(first, NamedPart::Extra | NamedPart::Twist)
        || (!first.is_finger() && !tree.has_bone_below(run[0]))
    {
        return None;
    }
    let has_marker = chain.tip.is_some_and(|tip| !tree.is_end_point(tip));
    // A finger has three bones. A fourth is the palm's if it is long, and else marks the tip.
    if let [palm, knuckle, next, _, ..] = chain.bones[..] {
        let has_tip = has_marker || chain.bones.len() > 4;
        let least = tree.distance(knuckle, next) * if has_tip { 1.0 } else { 1.4 };
        let is_in_palm = tree.distance(palm, knuckle) > tree.distance(arm.end(), palm).max(least);
        if is_in_palm && first != NamedPart::THUMB {
            chain.bones.remove(0);
        }
    }
    if chain.bones.len() == 4 && !has_marker {
        chain.tip = chain.bones.pop();
    }
    Some(chain)
}

/// The way that each finger's tip first moves as it curls, in the tree's pose.
pub(super) fn curl_directions(
    tree: &BoneTree,
    fingers: &Fingers,
    arm: &FoundLimb,
    forward: Vec3,
    is_on_left: bool,
) -> [Option<Vec3>; 5] {
    let position = |bone: Bone| tree[bone].position;
    let start_of = |finger: &FoundChain| position(finger.bones[0]);
    let end_of =
        |finger: &FoundChain| position(finger.tip.unwrap_or(finger.bones[finger.bones.len() - 1]));

    // The hand's axes: along it, toward the thumb, and out of the palm.
    let wrist = position(arm.end());
    let forearm = (wrist - position(arm.joints[arm.joints.len() - 2])).normalize_or(Vec3::X);
    let knuckles: Vec<Vec3> = fingers[1..].iter().flatten().map(start_of).collect();
    let along = mean(knuckles.iter().copied()).map(|knuckle| knuckle - wrist);
    let along = along.filter(|along| along.length() > 0.02 * tree.limb_length);
    let along = along.map_or(forearm, Vec3::normalize);
    let thumbward = match (&knuckles[..], &fingers[0]) {
        ([index, .., little], _) => *index - *little,
        (_, Some(thumb)) => end_of(thumb) - wrist,
        _ => forward,
    };
    let thumbward = thumbward.reject_from(along).normalize_or(forward);
    let palmward = along.cross(thumbward) * if is_on_left { 1.0 } else { -1.0 };

    std::array::from_fn(|number| {
        let finger = fingers[number].as_ref()?;
        let pointing = (end_of(finger) - start_of(finger)).normalize_or(along);
        if number == 0 {
            // A thumb closes across the palm.
            (palmward - thumbward).reject_from(pointing).try_normalize()
        } else {
            // A rotation about the knuckles' line is right even for a finger that is already curled.
            along.cross(palmward).cross(pointing).try_normalize()
        }
    })
}
