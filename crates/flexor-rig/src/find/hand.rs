//! Fingers, and which way they curl.

use flexor::{Bone, Vec3};

use super::body::{Body, Limb, Role};
use super::label::Part;
use super::named::mapped;
use super::tree::{Tree, best, mean};
use super::trunk::Chain;
use crate::Character;

pub(super) const FINGERS: [&str; 5] = ["thumb", "index", "middle", "ring", "little"];

/// A hand has no more branches than this that are worth a look.
const MOST_DIGITS: usize = 16;

/// A chain for each of [`FINGERS`] that the hand has.
pub(super) type Hand = [Option<Chain>; 5];

pub(super) fn find_hand(character: &Character, tree: &Tree, body: &Body, arm: &Limb) -> Hand {
    let hand = mapped_hand(character, tree, arm);
    if hand.iter().any(Option::is_some) {
        return hand;
    }
    let wrist = tree[arm.end()].at;
    let palm = if loose_fingers(tree, arm).is_empty() { arm.end() } else { arm.joints[1] };
    let mut digits: Vec<_> =
        branches(tree, palm).iter().filter_map(|path| digit(tree, body, arm, path)).collect();
    let mut hand = Hand::default();
    if digits.len() == 1 && !is_finger(tree, body, digits[0].bones[0]) {
        return hand;
    }
    let number = |digit: &Chain| {
        digit.bones.iter().filter(|_| body.named).find_map(|&bone| match tree[bone].label.part {
            Part::Finger(number) => number,
            _ => None,
        })
    };
    digits.retain(|digit| match number(digit) {
        Some(number) => {
            hand[number].get_or_insert_with(|| digit.clone());
            false
        }
        None => true,
    });
    if hand.iter().flatten().count() >= 3 {
        return hand;
    }

    // The thumb starts nearest the wrist, and the others follow in order from it.
    let from = |point: Vec3, digit: &Chain| tree[digit.bones[0]].at.distance(point);
    digits.sort_by(|a, b| from(wrist, a).total_cmp(&from(wrist, b)));
    let thumb_first = digits.len() >= 5
        || (digits.len() > 1 && from(wrist, &digits[0]) < 0.8 * from(wrist, &digits[1]));
    if hand[0].is_none() && thumb_first {
        hand[0] = Some(digits.remove(0));
    }
    let thumb = hand[0].as_ref().and_then(|thumb| thumb.bones.get(1).or(thumb.bones.first()));
    let start = thumb.map_or(wrist + body.forward * tree.scale, |&bone| tree[bone].at);
    let edge =
        best(&digits, |digit| from(start, digit)).map_or(start, |digit| tree[digit.bones[0]].at);
    digits.sort_by(|a, b| from(edge, b).total_cmp(&from(edge, a)));
    for (slot, digit) in hand[1..].iter_mut().filter(|slot| slot.is_none()).zip(digits) {
        *slot = Some(digit);
    }
    hand
}

/// The fingers' first bones, if they hang straight from the forearm and there is no hand.
pub(super) fn loose_fingers(tree: &Tree, arm: &Limb) -> Vec<Bone> {
    let end = arm.end();
    let like_end = |other: &Bone| {
        tree[*other].height >= 2
            && tree.distance(*other, end) < 0.6 * tree.offset(end)
            && !matches!(tree[*other].label.part, Part::Twist | Part::Extra | Part::End)
    };
    let fingers: Vec<_> =
        tree.links.children(arm.joints[1]).iter().copied().filter(like_end).collect();
    let handless = arm.role == Role::Arm
        && fingers.len() >= 3
        && fingers.contains(&end)
        && !tree.fans_out(end);
    if handless { fingers } else { Vec::new() }
}

/// Lets the middle one of [`loose_fingers`] stand for the hand.
pub(super) fn centre_wrist(tree: &Tree, arm: &mut Limb) {
    let fingers = loose_fingers(tree, arm);
    let centre = mean(fingers.iter().map(|&finger| tree[finger].at)).unwrap_or_default();
    if let Some(middle) = best(fingers, |&finger| -tree[finger].at.distance(centre)) {
        arm.joints[2] = middle;
    }
}

fn mapped_hand(character: &Character, tree: &Tree, arm: &Limb) -> Hand {
    ["Thumb", "Index", "Middle", "Ring", "Little"].map(|finger| {
        let joints = ["Metacarpal", "Proximal", "Intermediate", "Distal"];
        let given = joints
            .iter()
            .filter_map(|joint| mapped(character, Some(arm.side), &format!("{finger}{joint}")));
        let mut above = arm.end();
        let bones: Vec<_> = given
            .filter(|&bone| {
                let follows = tree.links.is_below(bone, above);
                above = if follows { bone } else { above };
                follows
            })
            .collect();
        let tip = tree.main_child(*bones.last()?);
        Some(Chain { bones, tip })
    })
}

/// The unbranched runs that spread from the palm, each down to a leaf.
fn branches(tree: &Tree, palm: Bone) -> Vec<Vec<Bone>> {
    let usable = |bone: &Bone| !tree.is_rider(*bone) && !tree[*bone].tip && tree.carries(*bone);
    let mut pending = tree.links.children(palm).to_vec();
    let mut runs = Vec::new();
    while let Some(top) = pending.pop().filter(|_| runs.len() < MOST_DIGITS) {
        let path = tree.main_path(top);
        match path.iter().find(|&&bone| tree.fans_out(bone)) {
            Some(&fork) => pending.extend(tree.links.children(fork)),
            None if usable(&top) => runs.push(path),
            None => {}
        }
    }
    runs.reverse();
    runs
}

fn is_finger(tree: &Tree, body: &Body, bone: Bone) -> bool {
    body.named && matches!(tree[bone].label.part, Part::Finger(_))
}

/// The run without the bones of the palm, if it looks like a finger.
fn digit(tree: &Tree, body: &Body, arm: &Limb, run: &[Bone]) -> Option<Chain> {
    let part = |bone: Bone| if body.named { tree[bone].label.part } else { Part::Unknown };
    let start = run
        .iter()
        .position(|&bone| bone != arm.end() && !matches!(part(bone), Part::Palm | Part::End))?;
    let mut chain = Chain::to_leaf(tree, &run[start..]);
    let first = *chain.bones.first()?;
    let named = is_finger(tree, body, first);
    if matches!(part(first), Part::Extra | Part::Twist) || (!named && run.len() < 2) {
        return None;
    }
    // A finger has three bones. A fourth is the palm's if it is long, and else marks the tip.
    if let [palm, knuckle, next, _, ..] = chain.bones[..] {
        let has_tip = chain.tip.is_some() || chain.bones.len() > 4;
        let least = tree.distance(knuckle, next) * if has_tip { 1.0 } else { 1.4 };
        let in_palm = tree.distance(palm, knuckle) > tree.distance(arm.end(), palm).max(least);
        if in_palm && part(palm) != Part::Finger(Some(0)) {
            chain.bones.remove(0);
        }
    }
    if chain.bones.len() == 4 && chain.tip.is_none() {
        chain.tip = chain.bones.pop();
    }
    Some(chain)
}

/// The way that each finger's tip first moves as it curls. `on_left` is by shape, whatever the name.
pub(super) fn curl_directions(
    tree: &Tree,
    hand: &Hand,
    arm: &Limb,
    forward: Vec3,
    on_left: bool,
) -> [Option<Vec3>; 5] {
    let at = |bone: Bone| tree[bone].at;
    let wrist = at(arm.end());
    let forearm = (wrist - at(arm.joints[1])).normalize_or(Vec3::X);
    let knuckles: Vec<_> = hand[1..].iter().flatten().map(|finger| at(finger.bones[0])).collect();
    let along = mean(knuckles.iter().copied()).map(|knuckle| knuckle - wrist);
    let along =
        along.filter(|along| along.length() > 0.02 * tree.scale).map_or(forearm, Vec3::normalize);
    let end_of = |finger: &Chain| at(finger.tip.unwrap_or(finger.bones[finger.bones.len() - 1]));
    let thumbward = match (&knuckles[..], &hand[0]) {
        ([first, .., last], _) => *first - *last,
        (_, Some(thumb)) => end_of(thumb) - wrist,
        _ => forward,
    };
    let thumbward = thumbward.reject_from(along).normalize_or(forward);
    let palm = along.cross(thumbward) * if on_left { 1.0 } else { -1.0 };
    std::array::from_fn(|number| {
        let finger = hand[number].as_ref()?;
        let pointing = (end_of(finger) - at(finger.bones[0])).normalize_or(along);
        if number == 0 {
            (palm - thumbward).reject_from(pointing).try_normalize()
        } else {
            // Turning about the knuckles' line holds even for a finger that is already curled.
            along.cross(palm).cross(pointing).try_normalize()
        }
    })
}
