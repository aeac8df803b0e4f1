//! The bones along the middle: hips, spine, neck, head and tail.

use flexor::{Bone, Vec3};

use super::choose::best;
use super::found_body::{FoundBody, FoundChain, FoundTrunk, LimbType};
use super::head::find_head;
use super::labels::NamedPart;
use super::legless;
use super::named_limbs::mapped_bone;
use super::tree::BoneTree;
use crate::Character;

pub(super) fn find_trunk(character: &Character, tree: &BoneTree, body: &FoundBody) -> FoundTrunk {
    let is_free = |&bone: &Bone| !body.is_in_limb(tree, bone);
    let mapped = |part: &str| mapped_bone(character, None, part).filter(is_free);
    let has_legs = body.has_legs();
    let head = mapped("head").or_else(|| find_head(tree, body));
    let head = head.or_else(|| legless::find_head(tree, body).filter(|_| !has_legs));
    let chest = tree.common_ancestor(&body.tops_of(body.chest_limbs())).filter(is_free);
    let root_to_head = head.or(chest).map(|last| tree.path_from_root(last)).unwrap_or_default();
    let hips = mapped("hips").or_else(|| find_hips(tree, body, &root_to_head));
    let hips = hips.or_else(|| legless::find_hips(tree, body, head).filter(|_| !has_legs));
    let head = head.filter(|&head| Some(head) != hips);
    let mut trunk = FoundTrunk { hips, head, ..FoundTrunk::default() };
    if !has_legs {
        trunk.tail = legless::find_tail(tree, body, hips, head).unwrap_or_default();
    }
    let Some(hips) = hips else { return trunk };

    // The backbone is the spine and the neck. Where some of it is skinned, the rest only groups.
    let mut backbone = root_to_head;
    backbone.retain(|&bone| tree.is_below(bone, hips) && Some(bone) != head);
    if backbone.iter().any(|&bone| tree[bone].is_skin_joint) {
        backbone.retain(|&bone| tree[bone].is_skin_joint);
    }
    let is_neck = |&bone: &Bone| {
        Some(bone) == mapped("neck") || body.named_part(tree, bone) == NamedPart::Neck
    };
    let neck_start = match backbone.iter().position(is_neck) {
        Some(named) => named,
        // An insect's head sits straight on its body.
        None if head.is_some() && !body.has(LimbType::NumberedLeg(1)) => {
            neck_start(tree, body, &backbone, chest)
        }
        None => backbone.len(),
    };
    let (spine, neck) = backbone.split_at(neck_start);
    trunk.spine = chain_toward(tree, spine, &[neck, head.as_slice()].concat());
    trunk.neck = chain_toward(tree, neck, head.as_slice());
    if has_legs {
        trunk.tail = find_tail(tree, body, hips, head).unwrap_or_default();
    }
    trunk
}

/// A chain whose tip is the first of `onward` that is clear of its last bone.
fn chain_toward(tree: &BoneTree, bones: &[Bone], onward: &[Bone]) -> FoundChain {
    let bones = tree.distinct_nodes(bones);
    let is_clear = |&next: &Bone| {
        bones.last().is_some_and(|&last| tree.distance(last, next) > 0.01 * tree.limb_length)
    };
    let tip = onward.iter().copied().find(is_clear);
    FoundChain { bones, tip }
}

/// Usually the bone where the legs and the spine part.
fn find_hips(tree: &BoneTree, body: &FoundBody, root_to_head: &[Bone]) -> Option<Bone> {
    let is_named = |bone: Bone| body.named_part(tree, bone) == NamedPart::Hips;
    let Some(crotch) = body.between_uppers(tree, body.hip_limbs()) else {
        return root_to_head.iter().copied().find(|&bone| is_named(bone));
    };
    let leg_length = tree.length(&body.limbs_of(body.hip_limbs()).next()?.joints);
    let feet = body.between_ends(tree, body.hip_limbs())?;
    let height = (crotch - feet).dot(body.up).clamp(0.05 * leg_length, leg_length);
    let from_crotch = |bone: Bone| tree[bone].position.distance(crotch);
    let is_on_ground = |bone: Bone| {
        (crotch - tree[bone].position).dot(body.up) > 0.6 * height && tree[bone].weight == 0.0
            || (crotch - tree[bone].position).dot(body.up) > 0.85 * leg_length
    };
    // Where the file's own hierarchy parts inside the body, that bone moves all of it.
    let fork_of = |bones: &[Bone]| {
        let fork = tree.common_ancestor(bones).filter(|&fork| !body.is_in_limb(tree, fork))?;
        let holds_all = |&above: &Bone| bones.iter().all(|&bone| tree.file.is_below(bone, above));
        let in_file = std::iter::once(fork).chain(tree.hierarchy.ancestors(fork)).find(holds_all);
        let is_in_body = |&above: &Bone| {
            let is_bone = tree[above].is_skin_joint && tree[above].label.part != NamedPart::Root;
            is_bone && !is_on_ground(above) && tree[above].position != Vec3::ZERO
        };
        Some(in_file.filter(is_in_body).unwrap_or(fork))
    };

    let legs = body.tops_of(body.hip_limbs());
    let legs_and_head: Vec<Bone> = legs.iter().chain(root_to_head.last()).copied().collect();
    let fork = fork_of(&legs_and_head);
    // Where the spine and the legs are separate roots of an armature, that is no bone.
    let is_armature = |node: Bone| {
        let roots = tree.children(node).iter().filter(|&&child| tree[child].is_skin_joint);
        let is_unnamed = tree[node].label.part == NamedPart::Unknown;
        !tree[node].is_skin_joint && is_unnamed && roots.count() > 1
    };
    let Some(fork) = fork.filter(|&fork| !is_on_ground(fork) && !is_armature(fork)) else {
        // The legs hang from the root, apart from the spine.
        let is_bone = |&bone: &Bone| {
            let is_scene = fork.is_some_and(|fork| is_armature(fork) && tree.is_within(fork, bone));
            !is_scene
        };
        let nearest =
            best(root_to_head.iter().copied().filter(is_bone), |&bone| -from_crotch(bone));
        let nearest = nearest.filter(|&bone| from_crotch(bone) < 0.5 * leg_length);
        let pelvis = fork_of(&legs).filter(|pelvis| !is_on_ground(*pelvis) && is_bone(pelvis));
        return nearest.or(pelvis).or(fork);
    };

    // 3ds Max hangs the thighs from the first bone of the spine, whose parent is then the hips.
    let is_better = |&parent: &Bone| {
        let is_bone = tree[parent].is_skin_joint || !tree[fork].is_skin_joint;
        let is_nearer = from_crotch(parent) < from_crotch(fork) - 0.02 * leg_length;
        (is_named(parent) && tree[fork].label.part == NamedPart::Spine)
            || (is_nearer && is_bone && !is_on_ground(parent))
    };
    let hips = tree.parent(fork).filter(|_| !is_named(fork)).filter(is_better).unwrap_or(fork);

    // Of two bones in one place the upper is the hips, if it is a bone at all and not just a root.
    let doubles_hips = |&parent: &Bone| {
        let node = &tree[parent];
        let is_bone = if tree.has_weights {
            node.weight > 0.0 || is_named(parent)
        } else {
            tree.parent(parent).is_some()
        };
        let may_be_hips = if is_named(hips) {
            is_named(parent)
        } else {
            is_bone && node.label.part != NamedPart::Root
        };
        may_be_hips && tree.distance(parent, hips) < 0.01 * leg_length
    };
    Some(tree.parent(hips).filter(doubles_hips).unwrap_or(hips))
}

/// The index in `backbone` of the neck's first bone, which is about level with the shoulders.
fn neck_start(tree: &BoneTree, body: &FoundBody, backbone: &[Bone], chest: Option<Bone>) -> usize {
    let count = backbone.len();
    let hips = body.between_uppers(tree, body.hip_limbs());
    let shoulders = body.between_uppers(tree, body.chest_limbs());
    let Some((hips, shoulders)) = hips.zip(shoulders) else {
        // A fish or a snake has no neck to speak of.
        return if hips.is_some() { count.div_ceil(2) } else { count };
    };
    let trunk = shoulders - hips;
    // 0 at the hips and 1 at the shoulders.
    let progress = |index: usize| tree[backbone[index]].position.distance(hips) / trunk.length();
    let past_chest = backbone.iter().position(|&bone| Some(bone) == chest).map_or(0, |at| at + 1);
    if past_chest < count {
        // Past a chest there is at least one bone of neck. Arms that hang from the hips show no chest.
        let latest = count - usize::from(past_chest > 0);
        (past_chest..count).find(|&index| progress(index) > 0.92).unwrap_or(latest)
    } else {
        // The clavicles may hang from the neck itself.
        count - usize::from(count > 2 && progress(count - 1) > 1.02)
    }
}

/// A branch that is named as a tail, or else the longest that trails behind the middle of the hips.
fn find_tail(
    tree: &BoneTree,
    body: &FoundBody,
    hips: Bone,
    head: Option<Bone>,
) -> Option<FoundChain> {
    let crotch = body.between_uppers(tree, body.hip_limbs()).unwrap_or(tree[hips].position);
    let leg = body.limbs_of(body.hip_limbs()).next();
    let leg_length = leg.map_or(tree.limb_length, |leg| tree.length(&leg.joints));
    let is_named = |bone: Bone| body.named_part(tree, bone) == NamedPart::Tail;
    // A tail may have fins of its own.
    let holds_leg = |bone: Bone| body.legs().any(|leg| tree.is_within(leg.top, bone));
    let is_free = |bone: Bone| {
        !body.is_in_limb(tree, bone)
            && !holds_leg(bone)
            && (is_named(bone) || !body.is_above_limb(tree, bone))
            && !head.is_some_and(|head| tree.is_within(bone, head) || tree.is_within(head, bone))
            && !tree.is_within(hips, bone)
    };
    let forelegs = body.between_uppers(tree, body.chest_limbs()).unwrap_or(crotch);
    let unnamed_range = if body.has_rows_of_legs() {
        leg_length.max(forelegs.distance(crotch))
    } else {
        0.45 * leg_length.max(forelegs.distance(crotch))
    };
    let may_start_tail = |&bone: &Bone| {
        let parent = tree.parent(bone);
        let starts_branch =
            !parent.is_some_and(is_free) || (is_named(bone) && !parent.is_some_and(is_named));
        let range = if is_named(bone) { tree.limb_length } else { unnamed_range };
        let is_bone = tree.may_deform(bone) && !tree.is_attachment(bone);
        is_free(bone) && is_bone && starts_branch && tree[bone].position.distance(crotch) < range
    };
    let tops: Vec<Bone> = tree.bones().filter(may_start_tail).collect();
    let named = tops.iter().copied().filter(|&top| is_named(top) && !tree[top].label.is_control);
    if let Some(top) = best(named, |&top| tree[top].reach) {
        return Some(FoundChain::of_tail(tree, &tree.main_path(top)));
    }

    let is_strand = |&top: &Bone| {
        (tree.main_child(top).is_some_and(|next| !tree[next].is_marker) || body.has_rows_of_legs())
            && tree[top].reach > 0.08 * tree.limb_length
    };
    let starts: Vec<Bone> = tops.into_iter().filter(is_strand).collect();
    let strands: Vec<_> = starts
        .iter()
        .filter(|&&top| !tree.is_lateral(top))
        .map(|&top| tree.main_path(top))
        .collect();
    // One strand among many around the waist belongs to a skirt.
    if !body.has_rows_of_legs() && starts.len() > 2 {
        return None;
    }
    let least_behind = if body.has_rows_of_legs() { 0.05 } else { 0.25 };
    let trails_behind = |path: &&Vec<Bone>| {
        let start = tree[path[0]].position - crotch;
        let end = tree[path[path.len() - 1]].position - crotch;
        body.named_part(tree, path[0]) != NamedPart::Extra
            && start.dot(body.left()).abs() < 0.1 * tree.limb_length
            && -end.dot(body.forward) / leg_length > least_behind
    };
    let path = best(strands.iter().filter(trails_behind), |path| tree.length(path))?;
    // A backbone that is rooted at the chest runs back to the hips before it is a tail.
    let is_ahead = |bone: Bone| (tree[bone].position - crotch).dot(body.forward) > 0.2 * leg_length;
    let is_rooted_ahead = tree[hips].position.distance(crotch) > 0.5 * leg_length;
    let back = path.iter().take_while(|&&bone| is_rooted_ahead && is_ahead(bone)).count();
    Some(FoundChain::of_tail(tree, &path[back.min(path.len().saturating_sub(2))..]))
}
