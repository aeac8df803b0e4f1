//! Makes a character one piece: finds each bone that must go with another than its parent in the file.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flexor::sort::CompactSort;
use flexor::{Bone, Skeleton, Vec3};

use super::choose::best;
use super::fingers::fingers_on_forearm;
use super::found_body::{FoundBody, FoundLimb, FoundTrunk};
use super::root::WornMesh;
use super::tree::BoneTree;

/// Each rider is a component, which takes time on every frame.
const MOST_RIDERS: usize = 400;

/// The bones of the components that have been described.
#[derive(Default)]
pub(super) struct DescribedBones {
    /// For each joint of a limb or a chain, all that one's joints, from the body outward.
    pub runs: BTreeMap<Bone, Arc<[Bone]>>,
    /// Every bone that a component moves by itself.
    pub claimed: BTreeSet<Bone>,
    /// Those of them that a limb takes along wherever they hang.
    pub followers: BTreeSet<Bone>,
    /// Bones that hang apart from the body, and that there was no room to carry.
    pub left_loose: Vec<Bone>,
}

impl DescribedBones {
    /// Whether a new run would both hang from another, and have that one hang from it.
    pub(super) fn is_entangled(&self, file: &Skeleton, run: &[Bone]) -> bool {
        let own: BTreeSet<Bone> = run.iter().copied().collect();
        let mut seen = BTreeSet::new();
        // Each is a bone to look above, and whether the way to it led through another run.
        let mut pending: Vec<(Bone, bool)> = run.iter().map(|&bone| (bone, false)).collect();
        while let Some((bone, is_past_run)) = pending.pop() {
            let Some(parent) = file.parent(bone) else { continue };
            if own.contains(&parent) {
                if is_past_run {
                    return true;
                }
            } else if let Some(other) = self.runs.get(&parent) {
                let is_new = seen.insert((other[0], true));
                pending.extend(other.iter().filter(|_| is_new).map(|&joint| (joint, true)));
            } else if seen.insert((parent, is_past_run)) {
                pending.push((parent, is_past_run));
            }
        }
        false
    }
}

pub(super) struct Riders {
    /// Each bone, with the one that carries it.
    pub carried: BTreeMap<Bone, Bone>,
    /// The lightest, if there are more than [`MOST_RIDERS`].
    pub left_over: Vec<Bone>,
}

pub(super) fn find_riders(
    tree: &BoneTree,
    body: &FoundBody,
    trunk: &FoundTrunk,
    described: &DescribedBones,
    worn: &[WornMesh],
) -> Riders {
    let mut riders = BTreeMap::new();
    for bone in tree.bones().filter(|&bone| !tree.is_end_point(bone) && tree.may_deform(bone)) {
        if let Some(parent) =
            tree.parent(bone).filter(|&parent| tree.file.parent(bone) != Some(parent))
        {
            riders.insert(bone, parent);
        }
    }
    for limb in &body.limbs {
        ride_on_joints(tree, limb.bones(), &described.claimed, &mut riders);
        // The other bones of a palm turn with the one that stands for the hand.
        let palm = fingers_on_forearm(tree, limb).into_iter().filter(|_| !limb.ends_in_point);
        riders.extend(palm.filter(|&bone| bone != limb.end()).map(|bone| (bone, limb.end())));
    }
    if let Some(hips) = trunk.hips {
        put_hips_on_top(tree, hips, &mut riders);
        carry_by_chest(tree, body, trunk, hips, &mut riders);
        carry_loose_parts(tree, body, trunk, hips, &mut riders);
        for mesh in worn.iter().filter(|mesh| mesh.is_off_ground) {
            if let Some(carrier) = nearest_skin(tree, hips, mesh.centre) {
                riders.entry(mesh.bone).or_insert(carrier);
            }
        }
    }
    // A limb or a chain places its own later joints.
    let later_joints =
        described.runs.iter().filter(|(bone, run)| **bone != run[0]).map(|(bone, _)| bone);
    for bone in later_joints.chain(&described.followers) {
        riders.remove(bone);
    }
    let mut bones: Vec<Bone> = riders.keys().copied().collect();
    bones.order_by(|&a, &b| tree[b].branch_weight.total_cmp(&tree[a].branch_weight));
    let left_over = bones.split_off(bones.len().min(MOST_RIDERS));
    for bone in &left_over {
        riders.remove(bone);
    }
    for bone in bones {
        if waits_for_itself(tree, described, &riders, bone) {
            riders.remove(&bone);
        }
    }
    Riders { carried: riders, left_over }
}

/// Whether placing a rider's carrier, or its parent, needs the rider to have been placed. A bone waits for its parent
/// in the file, its carrier, and all that the other joints of its limb or chain wait for.
fn waits_for_itself(
    tree: &BoneTree,
    described: &DescribedBones,
    riders: &BTreeMap<Bone, Bone>,
    rider: Bone,
) -> bool {
    let mut seen = BTreeSet::new();
    let mut pending: Vec<Bone> =
        riders.get(&rider).copied().into_iter().chain(tree.file.parent(rider)).collect();
    while let Some(bone) = pending.pop() {
        if bone == rider {
            return true;
        }
        if seen.insert(bone) {
            pending.extend(tree.file.parent(bone).iter().chain(riders.get(&bone)));
            pending.extend(described.runs.get(&bone).into_iter().flat_map(|run| run.iter()));
        }
    }
    false
}

/// The hips ride on nothing. What they were hung from rides on them.
fn put_hips_on_top(tree: &BoneTree, hips: Bone, riders: &mut BTreeMap<Bone, Bone>) {
    let upward: Vec<Bone> = std::iter::once(hips).chain(tree.hierarchy.ancestors(hips)).collect();
    for bone in &upward {
        riders.remove(bone);
    }
    let is_left_behind =
        |bone: Bone| bone != hips && tree[bone].weight > 0.0 && !tree.file.is_below(hips, bone);
    for &bone in upward.iter().filter(|&&bone| is_left_behind(bone)) {
        if !tree.file.parent(bone).is_some_and(is_left_behind) {
            riders.insert(bone, hips);
        }
    }
}

/// Limbs that hang from the hips, but start far up the spine, go with the nearest bone of the spine.
fn carry_by_chest(
    tree: &BoneTree,
    body: &FoundBody,
    trunk: &FoundTrunk,
    hips: Bone,
    riders: &mut BTreeMap<Bone, Bone>,
) {
    let spine = &trunk.spine;
    // The skin of a neck reaches down to the shoulders, but no limb turns with it.
    let is_in_neck = |bone: &Bone| trunk.neck.bones.contains(bone) || trunk.head == Some(*bone);
    for limb in &body.limbs {
        if let Some(carrier) = riders.get_mut(&limb.top).filter(|carrier| is_in_neck(carrier)) {
            *carrier = spine.bones.last().copied().unwrap_or(hips);
        }
    }
    let ends = spine.bones.iter().skip(1).chain(&spine.tip).chain(spine.bones.last());
    let middles: Vec<(Bone, Vec3)> = (spine.bones.iter().zip(ends))
        .map(|(&bone, &end)| (bone, tree[bone].position.midpoint(tree[end].position)))
        .collect();
    for limb in body.limbs.iter().filter(|limb| limb.limb_type == body.chest_limbs()) {
        let Some(hub) = tree.parent(limb.top).filter(|hub| !spine.bones.contains(hub)) else {
            continue;
        };
        let start = tree[limb.upper()].position;
        let nearest = best(&middles, |(_, middle)| -middle.distance(start));
        if let Some(&(bone, middle)) = nearest
            && spine.bones.first().is_some_and(|&first| tree.is_below(first, hub))
            && middle.distance(start) < tree[hips].position.distance(start)
        {
            riders.insert(limb.top, bone);
        }
    }
}

/// A bone that lies between two joints, or in the same place as the first, goes with the nearest joint
/// at or above it. In a control rig the file may hang it from neither.
fn ride_on_joints(
    tree: &BoneTree,
    run: &[Bone],
    claimed: &BTreeSet<Bone>,
    riders: &mut BTreeMap<Bone, Bone>,
) {
    for (index, &joint) in run.iter().enumerate() {
        let above = index.checked_sub(1).map(|above| run[above]);
        let is_in_place = |bone: Bone| tree.distance(bone, joint) < 0.005 * tree.limb_length;
        let is_on_run =
            |&bone: &Bone| above.map_or(is_in_place(bone), |above| tree.is_below(bone, above));
        let is_left_behind = |bone: &Bone| {
            tree[*bone].weight > 0.0 && !tree.file.is_below(joint, *bone) && !claimed.contains(bone)
        };
        let between = tree.hierarchy.ancestors(joint).take_while(is_on_run);
        for bone in between.filter(is_left_behind) {
            let is_sided_alike = tree[bone].label.side == tree[joint].label.side;
            let carrier = if is_in_place(bone) && is_sided_alike { Some(joint) } else { above };
            let Some(carrier) = carrier else { continue };
            if riders.get(&joint) == Some(&bone) && index == 0 {
                // The two change places: the joint hangs where the bone did.
                riders.extend(tree.parent(bone).map(|parent| (joint, parent)));
            }
            if tree.file.is_below(bone, carrier) {
                riders.remove(&bone);
            } else {
                riders.insert(bone, carrier);
            }
        }
    }
}

/// The bone at or below the hips whose skin is nearest to a point in the rest pose.
fn nearest_skin(tree: &BoneTree, hips: Bone, point: Vec3) -> Option<Bone> {
    let distance = |bone: &Bone| {
        // Of several skins that hold the point, the one with it in the middle is taken.
        let shape = tree.skin.shape(*bone)?;
        Some(shape.distance_to(point) + 0.1 * shape.bounds.centre().distance(point))
    };
    best(tree.hierarchy.subtree(hips), |bone| -distance(bone).unwrap_or(f32::NAN)).copied()
}

/// Limbs, and other skinned bones, that still hang beside the body. A leg goes with the hips, and any
/// other with the nearest bone of the trunk, or hand or foot.
fn carry_loose_parts(
    tree: &BoneTree,
    body: &FoundBody,
    trunk: &FoundTrunk,
    hips: Bone,
    riders: &mut BTreeMap<Bone, Bone>,
) {
    let is_loose = |bone: Bone| !tree.is_within(bone, hips) && !tree.is_below(hips, bone);
    let loose_top = |bone: Bone| {
        let upward = std::iter::once(bone).chain(tree.hierarchy.ancestors(bone));
        upward.take_while(|&above| is_loose(above)).last()
    };
    let limb_tops = body.limbs.iter().filter_map(|limb| loose_top(limb.upper()));
    let moves_skin =
        |&bone: &Bone| tree[bone].is_skin_joint && tree[bone].weight > 0.0 && is_loose(bone);
    let skinned: Vec<Bone> = tree.bones().filter(moves_skin).collect();
    let tops = tree.topmost(&limb_tops.chain(skinned).collect::<Vec<_>>());

    let backbone = trunk.spine.bones.iter().chain(&trunk.neck.bones).chain(&trunk.head);
    let carriers: Vec<Bone> =
        backbone.copied().filter(|&bone| tree.is_below(bone, hips)).chain([hips]).collect();
    for top in tops {
        let holds = |limb: &&FoundLimb| tree.is_within(limb.upper(), top);
        let limb = body.limbs.iter().find(holds);
        let is_leg = limb.is_some_and(|limb| limb.limb_type == body.hip_limbs());
        // An arm does not turn with the neck, however near that is.
        let may_carry = |bone: &Bone| {
            let is_on_limb = limb.is_some() || tree[top].label.side.is_some();
            *bone == hips || (!is_leg && (!is_on_limb || trunk.spine.bones.contains(bone)))
        };
        let ends =
            body.limbs.iter().filter(|_| limb.is_none()).filter_map(|limb| limb.bones().last());
        let candidates = carriers.iter().copied().filter(may_carry).chain(ends.copied());
        let by_joint = || best(candidates, |&bone| -tree.distance(bone, top));
        let skin = tree.skin.shape(top).filter(|_| limb.is_none());
        let by_skin = skin.and_then(|skin| nearest_skin(tree, hips, skin.bounds.centre()));
        riders.extend(by_skin.or_else(by_joint).map(|carrier| (top, carrier)));
    }
}
