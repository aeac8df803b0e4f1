//! Which way a figure faces, and so which side is its left.
//!
//! A pair of limbs gives the line from side to side, but not which end of it is the left. That leaves
//! two ways to face. Evidence is positive for `ahead`, the one that suits the sides as they now are.

use flexor::anatomy::{Role, Side};
use flexor::{Bone, Vec3};

use super::choose::{is_scene_axis, mean, snapped};
use super::clips::ClipPoses;
use super::found_body::{FoundBody, FoundLimb, LimbType};
use super::labels::{BoneLabel, NamedPart};
use super::legless::level_length;
use super::tree::BoneTree;

/// The weight of the sides that names give. Of the other evidence, only feet supply more.
const NAMES_WEIGHT: f32 = 1.6;
/// The same where they make the figure face -Z. Many such figures face +Z, and were named by the left
/// and right of the screen.
const DOUBTED_NAMES_WEIGHT: f32 = 1.0;

/// A trunk that leans by less than this sine may lean either way.
const UPRIGHT: f32 = 0.25;

/// Decides `up`, `forward` and the limbs' sides. With `sides_given`, the sides stay as they are.
/// Returns whether the names had left and right the wrong way round.
pub(super) fn orient(
    body: &mut FoundBody,
    tree: &BoneTree,
    clips: &ClipPoses,
    sides_given: bool,
) -> bool {
    let Some(left) = refine_axes(body, tree) else { return false };
    let ahead = left.cross(body.up);
    let by_shape = if body.has_rows_of_legs() {
        // Its forelegs have already been told from its hind legs, which names of sides cannot undo.
        2.0 * NAMES_WEIGHT * ahead.dot(body.forward).signum()
    } else {
        evidence_of_joints(body, tree, ahead)
            + evidence_of_soles(body, tree, ahead)
            + evidence_of_trunk(body, tree, ahead)
            + evidence_of_clips(body, tree, clips, ahead)
    };
    let by_names = if sides_given { 1.0 } else { evidence_of_names(body, tree) };
    // A mirroring parent makes the left hand a right one, but it is still called the left.
    let hips = body.limbs.first().and_then(|limb| tree.file.parent(limb.top));
    let handedness = hips.map_or(1.0, |hips| tree.pose[hips].matrix3.determinant().signum());

    // With nothing else to go by, it faces +Z, or else +X.
    let by_sides = by_names * handedness;
    let is_doubted = !sides_given && by_sides * ahead.z < -0.9 && body.up == Vec3::Y;
    let weight = if is_doubted { DOUBTED_NAMES_WEIGHT } else { NAMES_WEIGHT };
    let evidence = by_shape + weight * by_sides + 0.1 * ahead.z + 0.01 * ahead.x;
    let facing = if evidence < 0.0 { -1.0 } else { 1.0 };
    // Adding zero makes -0 into 0.
    body.forward = ahead * facing + Vec3::ZERO;

    let is_misnamed = !sides_given && by_names * facing < 0.0 && handedness > 0.0;
    let agreement = if by_names != 0.0 && !is_misnamed { by_names } else { facing * handedness };
    if agreement < 0.0 {
        for limb in &mut body.limbs {
            limb.side = limb.side.opposite();
        }
    }
    is_misnamed
}

/// Refines `up`, and returns the direction of the limbs now called left, square to it.
fn refine_axes(body: &mut FoundBody, tree: &BoneTree) -> Option<Vec3> {
    let both_sides =
        |limb_type| body.limb(limb_type, Side::Left).zip(body.limb(limb_type, Side::Right));
    let pairs = [body.hip_limbs(), body.chest_limbs()].map(both_sides);
    let across = |left: Bone, right: Bone| tree[left].position - tree[right].position;
    let across_uppers = pairs.iter().flatten().map(|(left, right)| {
        // Two limbs may start from one place in the middle.
        let uppers = across(left.upper(), right.upper());
        if uppers.length() > 0.01 * tree.limb_length {
            uppers
        } else {
            across(left.joints[1], right.joints[1])
        }
    });
    let left = mean(across_uppers.map(Vec3::normalize_or_zero))?.try_normalize()?;
    let mut across_ends =
        pairs.iter().flatten().map(|(left, right)| across(left.end(), right.end()));
    let is_symmetric =
        across_ends.all(|ends| ends.reject_from(left).length() < 0.02 * tree.limb_length);

    let measured_up = if body.is_on_floor { Vec3::Y } else { measured_up(body, tree) };
    let mut up = snapped(measured_up, if measured_up.y > 0.75 { 42.0 } else { 25.0 });
    // A symmetric pose shows its plane exactly; any other only roughly.
    let may_be_tipped = !body.is_on_floor && (body.has_legs() || body.has(LimbType::Arm));
    if is_symmetric && may_be_tipped && up.dot(left).abs() > 0.03 {
        up = measured_up.reject_from(left).try_normalize()?;
    }
    body.up = up;
    let left =
        snapped(left.reject_from(up).try_normalize()?, if is_symmetric { 5.0 } else { 25.0 });
    left.reject_from(up).try_normalize()
}

/// The way up by the trunk, where that is better evidence than the legs were.
fn measured_up(body: &FoundBody, tree: &BoneTree) -> Vec3 {
    let up = body.up;
    let Some(shoulders) = body.between_uppers(tree, body.chest_limbs()) else { return up };
    let Some(feet) = body.between_ends(tree, body.hip_limbs()) else {
        let mut above_arm = tree.hierarchy.ancestors(body.limbs[0].top);
        let hips = above_arm.find(|&bone| tree[bone].label.part == NamedPart::Hips);
        let hips = hips.filter(|_| body.has(LimbType::Arm));
        return hips.map_or(up, |hips| (shoulders - tree[hips].position).normalize_or(up));
    };
    // In a stride a biped's legs lean, but the line from its feet to its shoulders hardly does.
    let line = (shoulders - feet).normalize_or(up);
    let is_better = line.y > up.y || (!is_scene_axis(up) && line.dot(up) > 0.85);
    if is_better && !body.has_rows_of_legs() { line } else { up }
}

/// 1 if most names agree with the limbs' sides, -1 if most are the other way round, else 0.
fn evidence_of_names(body: &FoundBody, tree: &BoneTree) -> f32 {
    let mut votes = 0.0_f32;
    let mut joint_count = 0.0;
    for limb in &body.limbs {
        for &joint in limb.bones() {
            votes += match tree[joint].label.side {
                Some(side) if side == limb.side => 1.0,
                Some(_) => -1.0,
                None => continue,
            };
            joint_count += 1.0;
        }
    }
    let are_enough = joint_count >= body.limbs.len() as f32;
    if are_enough && votes.abs() > 0.6 * joint_count { votes.signum() } else { 0.0 }
}

/// Toes point forward, knees bend forward, elbows back, and thumbs are in front.
fn evidence_of_joints(body: &FoundBody, tree: &BoneTree, ahead: Vec3) -> f32 {
    let of_limb = |limb: &FoundLimb| {
        let upper = tree[limb.upper()].position;
        let middle = tree[limb.joints[1]].position;
        let end = tree[limb.end()].position;
        let length = tree.length(&limb.joints);
        let bulge = (middle - upper).reject_from((end - upper).normalize_or(Vec3::Y));
        // An end point lies in the middle of the foot, which makes a straight knee seem bent back.
        let bend = if limb.ends_in_point {
            0.0
        } else {
            (bulge.dot(ahead) / length * 10.0).clamp(-0.3, 0.3)
        };
        if limb.limb_type == LimbType::Leg {
            let shin =
                (end - tree[limb.joints[limb.joints.len() - 2]].position).normalize_or(Vec3::Y);
            // Where the foot's bones end is evidence here. Its skin is in `evidence_of_soles`.
            let last_bone = tree.parent(limb.tip).filter(|_| tree.is_end_point(limb.tip));
            let toe = tree[last_bone.unwrap_or(limb.tip)].position;
            let has_foot = !limb.ends_in_point && !has_sole(tree, limb);
            let foot = if has_foot { (toe - end).reject_from(shin) } else { Vec3::ZERO };
            return bend + (foot.dot(ahead) / length * 12.0).clamp(-1.0, 1.0);
        }
        let hand = tree.hierarchy.subtree(limb.end());
        let thumb = hand.iter().rfind(|&&bone| body.named_part(tree, bone) == NamedPart::THUMB);
        let thumb = thumb.map_or(0.0, |&thumb| (tree[thumb].position - end).dot(ahead).signum());
        0.1 * thumb - 0.5 * bend
    };
    let arms_and_legs =
        body.limbs.iter().filter(|limb| matches!(limb.limb_type.role(), Role::Arm | Role::Leg));
    arms_and_legs.map(of_limb).filter(|evidence| evidence.is_finite()).sum()
}

/// A figure walks forward, and in doing so bends its knees forward and its elbows back.
fn evidence_of_clips(body: &FoundBody, tree: &BoneTree, clips: &ClipPoses, ahead: Vec3) -> f32 {
    let of_limb = |limb: &FoundLimb| {
        let weight = match limb.limb_type {
            LimbType::Leg if !limb.ends_in_point => -0.45,
            LimbType::Arm => 0.25,
            _ => 0.0,
        };
        weight * clips.usual_bend(tree, limb).unwrap_or_default().dot(ahead)
    };
    let legs: Vec<[Bone; 2]> = body.legs().map(|leg| [leg.upper(), leg.end()]).collect();
    2.2 * clips.heading(tree, &legs, body.up).dot(ahead)
        + body.limbs.iter().map(of_limb).sum::<f32>()
}

/// A foot's skin lies mostly ahead of its ankle. Its bones are less sure, since one may be a heel.
fn evidence_of_soles(body: &FoundBody, tree: &BoneTree, ahead: Vec3) -> f32 {
    let of_leg = |leg: &FoundLimb| {
        let length = tree.length(&leg.joints);
        let end = tree[leg.end()].position;
        // A leg with no ankle has its foot on the last bone, round the point below that one's joint.
        let foot = leg.bones()[leg.bones().len() - 1];
        let ankle = if leg.ends_in_point {
            tree[foot].position
                + body.up * ((end - tree[foot].position).dot(body.up) + 0.2 * length)
        } else {
            end
        };
        let last_segment = leg.joints[leg.joints.len() - 2];
        let bones = tree.hierarchy.subtree(last_segment).iter();
        let skin = bones.filter_map(|&bone| Some((bone, tree.skin.shape(bone)?)));
        let posed = skin.flat_map(|(bone, shape)| {
            let from_rest = tree.pose[bone] * tree.skin.rest[bone].inverse();
            shape.points.iter().map(move |&point| from_rest.transform_point3(point) - ankle)
        });
        let sole = posed.filter(|offset| offset.dot(body.up) < 0.02 * length);
        let spans = sole.map(|offset| [offset.dot(ahead); 2]);
        let span = spans.reduce(|all, one| [all[0].min(one[0]), all[1].max(one[1])]);
        // A leg of one bone that merely slants shows much the same.
        let most =
            if leg.joints.len() == 2 { 0.4 } else { 0.7 + 0.3 * f32::from(!leg.ends_in_point) };
        let evidence = span.map_or(0.0, |[back, front]| (back + front) / length * 6.0);
        if leg.ends_in_point && evidence.abs() < 0.2 { 0.0 } else { evidence.clamp(-most, most) }
    };
    let legs = body.limbs_of(LimbType::Leg);
    legs.filter(|leg| leg.toes.is_none() || has_sole(tree, leg)).map(of_leg).sum()
}

fn has_sole(tree: &BoneTree, leg: &FoundLimb) -> bool {
    tree.skin.shape(leg.end()).is_some()
}

/// A named head is ahead of a named tail. Without legs, the fins or wings are in the front half.
fn evidence_of_trunk(body: &FoundBody, tree: &BoneTree, ahead: Vec3) -> f32 {
    let Some(limbs) = mean(body.limbs.iter().map(|limb| tree[limb.upper()].position)) else {
        return 0.0;
    };
    let ahead_of_limbs = |point: Vec3| (point - limbs).dot(ahead) / tree.limb_length;
    let named = |is_named: fn(&BoneLabel) -> bool| {
        let bones = tree.bones().filter(|&bone| body.trusts_names && is_named(&tree[bone].label));
        let centre =
            mean(bones.filter(|&bone| tree.may_deform(bone)).map(|bone| tree[bone].position));
        centre.map_or(0.0, |centre| (4.0 * ahead_of_limbs(centre)).clamp(-0.8, 0.8))
    };
    let by_names = named(BoneLabel::is_of_head) - named(|label| label.part == NamedPart::Tail);
    if let Some(hips) = body.between_uppers(tree, body.hip_limbs()) {
        // A trunk that lies level, as a bird's does, leads forward from the hips.
        let head = tree.bones().find(|&bone| {
            body.named_part(tree, bone) == NamedPart::Head && tree[bone].weight > 0.0
        });
        let chest = body.between_uppers(tree, body.chest_limbs());
        let front = head.map(|head| tree[head].position).or(chest).unwrap_or(hips);
        let lean = (front - hips).normalize_or_zero().dot(ahead);
        let is_long = front.distance(hips) > 0.15 * tree.limb_length;
        let by_lean = (8.0 * (lean.abs() - UPRIGHT)).clamp(0.0, 2.0) * lean.signum();
        return by_names + if is_long { by_lean } else { 0.0 };
    }
    if level_length(tree, body).is_none() {
        return 2.0 * by_names;
    }
    let trunk = tree.bones().filter(|&bone| !body.is_in_limb(tree, bone));
    let trunk = trunk.filter(|&bone| tree.may_deform(bone) || tree.is_end_point(bone));
    let places: Vec<f32> = trunk.map(|bone| ahead_of_limbs(tree[bone].position)).collect();
    let extremes =
        places.iter().copied().fold(0.0, f32::max) + places.iter().copied().fold(0.0, f32::min);
    2.0 * by_names - extremes.clamp(-0.8, 0.8)
}
