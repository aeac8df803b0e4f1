//! Limbs that need no partner: those of a VRM humanoid map, and those that names spell out.

use flexor::Bone;
use flexor::anatomy::Side;

use super::choose::best;
use super::found_body::{BOTH_SIDES, FoundBody, FoundLimb, LimbType};
use super::joints::read_limb;
use super::labels::{LimbFamily, NamedPart};
use super::pairs::LimbBranch;
use super::tree::BoneTree;
use crate::Character;

/// The bone that the file's humanoid map gives for a part of one side, or of the middle.
pub(super) fn mapped_bone(character: &Character, side: Option<Side>, part: &str) -> Option<Bone> {
    let prefix = side.map_or("", Side::name);
    let bone = character.humanoid.get(&format!("{prefix}{part}")).copied();
    bone.filter(|bone| bone.index() < character.skeleton.bone_count())
}

/// The four limbs of the humanoid map, if it has them all and each is a chain.
pub(super) fn mapped_body(character: &Character, tree: &BoneTree) -> Option<FoundBody> {
    let mut body = FoundBody { trusts_names: true, ..FoundBody::default() };
    for side in BOTH_SIDES {
        body.limbs.push(mapped_limb(character, tree, LimbType::Leg, side)?);
        body.limbs.push(mapped_limb(character, tree, LimbType::Arm, side)?);
    }
    let hips = body.between_uppers(tree, LimbType::Leg)?;
    let feet = body.between_ends(tree, LimbType::Leg)?;
    body.up = (hips - feet).normalize_or(body.up);
    Some(body)
}

fn mapped_limb(
    character: &Character,
    tree: &BoneTree,
    limb_type: LimbType,
    side: Side,
) -> Option<FoundLimb> {
    let mapped = |part: &str| mapped_bone(character, Some(side), part);
    let is_leg = limb_type == LimbType::Leg;
    let parts =
        if is_leg { ["UpperLeg", "LowerLeg", "Foot"] } else { ["UpperArm", "LowerArm", "Hand"] };
    let joints = parts.into_iter().map(mapped).collect::<Option<Vec<_>>>()?;
    let is_segment = |ends: &[Bone]| {
        tree[ends[0]].is_member && tree.is_below(ends[1], ends[0]) && tree.length(ends) > 0.0
    };
    if !joints.windows(2).all(is_segment) {
        return None;
    }
    let upper = joints[0];
    let end = joints[2];

    // A map may leave out the clavicle and the toes, even where the bones exist.
    let sided_parent = tree.parent(upper).filter(|&parent| tree[parent].label.side == Some(side));
    let girdle = mapped("Shoulder").filter(|_| !is_leg).or(sided_parent);
    let girdle = girdle.filter(|&girdle| tree.is_below(upper, girdle));
    let after_end = tree.main_child(end).filter(|&next| !tree[next].is_marker);
    let toes = mapped("Toes").or(after_end).filter(|&toes| is_leg && tree.is_below(toes, end));

    let tip = *tree.main_path(toes.unwrap_or(end)).last()?;
    Some(FoundLimb {
        limb_type,
        side,
        top: girdle.unwrap_or(upper),
        girdle,
        joints,
        ends_in_point: false,
        toes,
        tip,
    })
}

/// Adds each missing limb that is named throughout and has a limb's shape: a lone arm, arms with no
/// legs, or a centaur's.
pub(super) fn add_named_limbs(body: &mut FoundBody, tree: &BoneTree) {
    for limb_type in [LimbType::Leg, LimbType::Arm] {
        for side in BOTH_SIDES {
            let has_four_legs = limb_type == LimbType::Leg && body.has_rows_of_legs();
            if has_four_legs || body.limb(limb_type, side).is_some() {
                continue;
            }
            let is_free =
                |&bone: &Bone| !body.is_in_limb(tree, bone) && !body.is_above_limb(tree, bone);
            let tops =
                tree.bones().filter(|&bone| tree[bone].label.side == Some(side)).filter(is_free);
            let candidates = tops.filter_map(|top| named_limb(tree, top, limb_type, side));
            if let Some(candidate) = best(candidates, |candidate| -candidate.cost) {
                body.limbs.push(candidate.limb);
                body.trusts_names = true;
            }
        }
    }
}

/// A pair is matched only as far as its shorter side goes. Where that leaves out a named hand or foot,
/// the other side has a hook or a peg, and each is read alone.
pub(super) fn read_uneven_sides(body: &mut FoundBody, tree: &BoneTree) {
    for (limb_type, family) in [(LimbType::Leg, LimbFamily::Leg), (LimbType::Arm, LimbFamily::Arm)]
    {
        let stops_short = |limb: &FoundLimb| {
            let next = tree.main_child(limb.tip).map(|next| tree[next].label);
            tree[limb.tip].label.part != NamedPart::End
                && next.is_some_and(|next| next.part == NamedPart::End && !next.is_marker)
        };
        if body.limbs_of(limb_type).filter(|limb| stops_short(limb)).count() != 1 {
            continue;
        }
        for limb in body.limbs.iter_mut().filter(|limb| limb.limb_type == limb_type) {
            if let Some(alone) = read_alone(tree, limb.top, limb_type, limb.side, family) {
                *limb = alone.limb;
            }
        }
    }
}

struct NamedLimb {
    limb: FoundLimb,
    /// That of reading its branch as a limb.
    cost: f32,
}

fn named_limb(tree: &BoneTree, top: Bone, limb_type: LimbType, side: Side) -> Option<NamedLimb> {
    let family = if limb_type == LimbType::Leg { LimbFamily::Leg } else { LimbFamily::Arm };
    let belongs = |bone: Bone| {
        let label = tree[bone].label;
        label.side == Some(side) && (label.family == Some(family) || label.part == NamedPart::Twist)
    };
    if !belongs(top) || !tree.may_deform(top) || tree.parent(top).is_some_and(belongs) {
        return None;
    }
    let is_named = |&joint: &Bone| belongs(joint) || tree.is_end_point(joint);
    read_alone(tree, top, limb_type, side, family)
        .filter(|alone| alone.cost < 0.0 && alone.limb.joints.iter().all(is_named))
}

/// The longest path from `top` as a limb, with no other side to compare it with.
fn read_alone(
    tree: &BoneTree,
    top: Bone,
    limb_type: LimbType,
    side: Side,
    family: LimbFamily,
) -> Option<NamedLimb> {
    let path = tree.distinct_nodes(&tree.main_path(top));
    let labels: Vec<_> = path.iter().map(|&bone| tree[bone].label).collect();
    let reading = read_limb(tree, &path, None, &labels, family)?;
    let branch = LimbBranch { top, path: &path, labels: &labels };
    let limb = FoundLimb::on_branch(tree, limb_type, side, branch, &reading.joints);
    Some(NamedLimb { limb, cost: reading.cost })
}
