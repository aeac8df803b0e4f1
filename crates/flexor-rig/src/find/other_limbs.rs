//! The pairs that a figure does not stand on, apart from a biped's arms: wings, fins and further arms.

use flexor::anatomy::Role;
use flexor::glam::Vec2;
use flexor::sort::CompactSort;
use flexor::{Bone, Vec3};

use super::found_body::{FoundBody, FoundChain, LimbType};
use super::labels::{LimbFamily, NamedPart};
use super::legless::level_length;
use super::pairs::BranchPair;
use super::tree::BoneTree;

/// A pair with more doubt than this is no limb, whatever it is called.
const MOST_DOUBT: f32 = 1.9;
/// A wing is at least this many times as long as a leg.
const WING_TO_LEG: f32 = 1.3;
/// A wing's skin is at least this many times as broad as it is thick.
const FLAT: f32 = 3.0;
/// And its breadth, as a standard deviation, is at least this share of its length.
const BROAD: f32 = 0.05;

/// Adds the pairs that names give as wings, fins or arms.
pub(super) fn add_named_pairs(body: &mut FoundBody, tree: &BoneTree, pairs: &[BranchPair]) {
    let role_of = |pair: &BranchPair, body: &FoundBody| match pair.named_vane() {
        Some(LimbFamily::Fin) => Some(Role::Fin),
        Some(_) => Some(Role::Wing),
        None => {
            let is_limb =
                |part| matches!(part, NamedPart::Upper | NamedPart::Segment | NamedPart::Lower);
            let has_upper_arm = pair.labels.iter().any(|label| is_limb(label.part));
            let leg_length = body.legs().next().map_or(0.0, |leg| tree.length(&leg.joints));
            // A centaur's arms are no longer than its legs.
            let is_dragon = body.has(LimbType::Fore) && pair.length > 2.0 * leg_length;
            let is_wing = is_dragon || is_wing(tree, pair, leg_length);
            let role = if is_wing { Role::Wing } else { Role::Arm };
            (pair.named_as(LimbFamily::Arm) > 0.0 && has_upper_arm).then_some(role)
        }
    };
    // The two lobes of a tail fin are one above the other.
    let is_level = |pair: &BranchPair, up: Vec3| {
        pair.across(tree, pair.last()).normalize_or_zero().dot(up).abs() < 0.8
    };
    add_pairs(body, tree, pairs, &|pair, body| {
        role_of(pair, body).filter(|_| is_level(pair, body.up))
    });
}

/// Adds the large pairs that are left on the trunk, by their shape.
/// Returns whether it added any.
pub(super) fn add_unnamed_pairs(
    body: &mut FoundBody,
    tree: &BoneTree,
    pairs: &[BranchPair],
) -> bool {
    let count = body.limbs.len();
    let level_length = level_length(tree, body);
    let role_of = |pair: &BranchPair, body: &FoundBody| {
        // An insect's or a crab's head may be no bone of its own.
        let is_on_head = pair.is_on_head(tree)
            && !body.legs().any(|leg| tree.parent(leg.top) == tree.parent(pair.tops[0]))
            && (!body.limbs.is_empty() || pair.length < 0.8 * tree.limb_length);
        let is_named = pair.labels.iter().any(|label| label.part != NamedPart::Unknown)
            || pair.tops.iter().any(|&top| body.named_part(tree, top) != NamedPart::Unknown);
        let across = pair.across(tree, pair.last());

        // An upright body with no limbs yet has no known left.
        let sideways = across.normalize_or_zero();
        let is_across = if body.limbs.is_empty() && level_length.is_none() {
            sideways.dot(body.up).abs() < 0.3
        } else {
            sideways.dot(body.left()).abs() > 0.85
        };
        let most_doubt = if body.has_legs() { 0.4 } else { 0.8 };
        if is_on_head || is_named || pair.doubt > most_doubt || !is_across {
            return None;
        }
        let is_flat = is_flat(tree, pair);
        let Some(leg) = body.legs().next() else {
            let has_fins = body.has(LimbType::Other(Role::Fin, 0));
            return match level_length {
                Some(length) if pair.length > 0.6 * length && !has_fins => Some(Role::Wing),
                Some(_) if !has_fins && !body.limbs.is_empty() => None,
                Some(length) => (pair.length > 0.1 * length).then_some(Role::Fin),
                None if pair.length < 0.5 * tree.limb_length || !body.limbs.is_empty() => None,
                None => Some(if is_flat { Role::Wing } else { Role::Arm }),
            };
        };
        // Wings spread from the back, and a centaur's arms are above and ahead of its legs.
        let size = pair.length / tree.length(&leg.joints);
        let chest = body.between_uppers(tree, body.chest_limbs());
        let from_chest = pair.top(tree) - chest.unwrap_or(tree[leg.upper()].position);
        let is_high = from_chest.dot(body.up) > -0.1 * pair.length;
        let rises = (pair.end(tree) - pair.top(tree)).dot(body.up) > 0.3 * pair.length;
        let is_ahead = from_chest.dot(body.forward) > 0.0 && !rises;
        let joints: Vec<Bone> = pair.as_arm.joints.iter().map(|&at| pair.paths[0][at]).collect();
        let to_wrist = tree.length(&joints);
        let is_jointed = pair.as_arm.joints.len() == 3 && pair.as_arm.cost < 1.0;
        if body.has_rows_of_legs()
            && is_high
            && is_ahead
            && is_jointed
            && (0.45..1.2).contains(&(to_wrist / tree.length(&leg.joints)))
        {
            Some(Role::Arm)
        } else {
            let is_large = size > if is_flat { 0.5 } else { 0.9 };
            let spreads = pair.splay(tree) > 0.5 * pair.length;
            (is_high && is_large && (is_flat || spreads)).then_some(Role::Wing)
        }
    };
    add_pairs(body, tree, pairs, &role_of);
    body.limbs.len() > count
}

/// Whether a pair that could be arms is wings, by a name along it or by its skin. An arm with a shield is flat too, but not so long.
pub(super) fn is_wing(tree: &BoneTree, pair: &BranchPair, leg_length: f32) -> bool {
    let mut bones = tree.hierarchy.subtree(pair.paths[0][pair.upper]).iter();
    bones.any(|&bone| tree[bone].label.family == Some(LimbFamily::Wing))
        || (pair.length > WING_TO_LEG * leg_length && is_flat(tree, pair))
}

/// Whether the pair has a skin that is broad and thin, as a wing's is and an arm's is not.
fn is_flat(tree: &BoneTree, pair: &BranchPair) -> bool {
    let path = &pair.paths[0];
    let span = tree[path[pair.last()]].position - tree[path[pair.upper]].position;
    let bones = tree.hierarchy.subtree(path[pair.upper]).iter();
    let shapes = bones.filter_map(|&bone| tree.skin.shape(bone));
    // Each bone's skin is measured by itself, so that a bent limb does not seem broad.
    let spreads = shapes.filter_map(|shape| shape.spread_across(span.normalize_or(Vec3::X)));
    let (sum, count) =
        spreads.fold((Vec2::ZERO, 0.0), |(sum, count), own| (sum + Vec2::from(own), count + 1.0));
    let [broad, thin] = (sum / count).to_array();
    tree.is_at_rest && broad > (FLAT * thin).max(BROAD * pair.length)
}

/// Adds each free pair for which `role_of` has a role. Those of one role are numbered from the front.
fn add_pairs(
    body: &mut FoundBody,
    tree: &BoneTree,
    pairs: &[BranchPair],
    role_of: &dyn Fn(&BranchPair, &FoundBody) -> Option<Role>,
) {
    let mut candidates: Vec<&BranchPair> =
        pairs.iter().filter(|pair| pair.doubt < MOST_DOUBT).collect();
    let worth =
        |pair: &BranchPair| tree[pair.tops[0]].reach.min(pair.length) * (1.0 - 0.4 * pair.doubt);
    candidates.order_by(|a, b| worth(b).total_cmp(&worth(a)));
    let mut chosen: Vec<(&BranchPair, Role, Vec<usize>)> = Vec::new();
    for pair in candidates {
        let Some(role) = role_of(pair, body) else { continue };
        let joints = joints_of(tree, pair, role);
        let [first, _, ..] = joints[..] else { continue };
        let starts = [0, 1].map(|side| pair.paths[side][first]);
        let is_apart = |other: Bone| {
            starts
                .iter()
                .all(|&start| !tree.is_within(start, other) && !tree.is_within(other, start))
        };
        let taken = chosen
            .iter()
            .flat_map(|(other, _, joints)| [0, 1].map(|side| other.paths[side][joints[0]]));
        let moves_skin = |&at: &usize| {
            let bone = pair.paths[0][at];
            tree[bone].weight > 0.0 || tree.skin.shape(bone).is_some() || !tree.has_weights
        };
        let is_bone =
            joints[..joints.len() - 1].iter().any(moves_skin) && !tree[starts[0]].label.is_control;
        // Feathers may be named as the wing is.
        let is_feather = role == Role::Wing
            && chosen.iter().any(|(wing, own, _)| *own == role && pair.length < 0.3 * wing.length);
        if is_bone
            && !is_feather
            && body.limbs.iter().map(|limb| limb.upper()).chain(taken).all(is_apart)
        {
            chosen.push((pair, role, joints));
        }
    }
    if let Some((first, ..)) = chosen.first().filter(|_| body.limbs.is_empty()) {
        body.forward = first.across(tree, first.last()).cross(body.up).normalize_or(Vec3::Z);
    }
    for (pair, role, _) in chosen {
        add_limbs(body, tree, pair, role);
    }
}

/// Adds a pair of arms, wings or fins, numbered after those that the body has already.
pub(super) fn add_limbs(body: &mut FoundBody, tree: &BoneTree, pair: &BranchPair, role: Role) {
    let joints = joints_of(tree, pair, role);
    let count = body.limbs.iter().filter(|limb| limb.limb_type.role() == role).count().div_ceil(2);
    let limb_type = match (role, count as u16) {
        (Role::Arm, 0) => LimbType::Arm,
        (_, 0) => LimbType::Other(role, 0),
        (_, count) => LimbType::Other(role, count + 1),
    };
    if joints.len() < 2 {
        return;
    }
    body.add_pair(tree, pair, limb_type, &joints);

    for limb in body.limbs.iter_mut().rev().take(2).filter(|_| role != Role::Arm) {
        let end = &tree[limb.end()];
        limb.ends_in_point = end.is_marker || end.label.is_marker;
    }
}

/// Every bone of a wing or a fin is a joint, from the first that is named so, or is not a girdle.
fn joints_of(tree: &BoneTree, pair: &BranchPair, role: Role) -> Vec<usize> {
    let has_hand =
        pair.named_vane().is_none() && pair.labels.iter().any(|label| label.part == NamedPart::End);
    if role == Role::Arm || (has_hand && pair.as_arm.joints.len() == 3) {
        return pair.as_arm.joints.clone();
    }

    let path = &pair.paths[0];
    let named = pair.labels.iter().position(|label| label.part == NamedPart::Vane);
    let is_short =
        pair.labels[0].part == NamedPart::Socket || tree.length(&path[..2]) < 0.25 * pair.length;
    let is_short = path.len() > 5 || (path.len() > 3 && is_short);
    let starts_at_girdle = is_short && pair.across(tree, 0).length() < 0.02 * pair.length;
    let starts_at_girdle = starts_at_girdle || pair.labels[0].part == NamedPart::Girdle;
    let first = named.unwrap_or(usize::from(starts_at_girdle));
    let feather = (first + 2..path.len()).find(|&at| pair.labels[at].part == NamedPart::Extra);
    let chain = FoundChain::to_named_tip(tree, &path[first..feather.unwrap_or(path.len())]);
    let is_joint = |&index: &usize| {
        let node = &path[index];
        (chain.bones.contains(node) && pair.labels[index].part != NamedPart::Twist)
            || chain.tip == Some(*node)
    };
    (first..path.len()).filter(is_joint).collect()
}

/// Numbers the wings, and the fins, from the front, now that it is known where that is.
pub(super) fn number_from_front(body: &mut FoundBody, tree: &BoneTree) {
    for role in [Role::Wing, Role::Fin] {
        let mut types: Vec<LimbType> = body.limbs.iter().map(|limb| limb.limb_type).collect();
        types.retain(|limb_type| limb_type.role() == role);
        types.dedup();
        let ahead = |limb_type: &LimbType| {
            let uppers = body.between_uppers(tree, *limb_type).unwrap_or_default();
            (uppers + 0.1 * body.between_ends(tree, *limb_type).unwrap_or_default())
                .dot(body.forward)
        };
        types.order_by(|a, b| ahead(b).total_cmp(&ahead(a)));
        for limb in &mut body.limbs {
            if let Some(index) = types.iter().position(|&own| own == limb.limb_type) {
                limb.limb_type =
                    LimbType::Other(role, if index == 0 { 0 } else { index as u16 + 1 });
            }
        }
    }
}
