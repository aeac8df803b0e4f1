//! Makes a character one piece: finds each bone that must go with another than its parent in the file.

use std::collections::{BTreeMap, BTreeSet};

use flexor::Bone;

use super::found_body::{FoundBody, FoundLimb, FoundTrunk};
use super::tree::{BoneTree, best};

/// The bones of the components that have been described.
#[derive(Default)]
pub(super) struct DescribedBones {
    /// The joints of each limb and chain, from the body outward.
    pub runs: Vec<Vec<Bone>>,
    /// Every bone that a component moves by itself.
    pub claimed: BTreeSet<Bone>,
    /// Those of them that a limb takes along wherever they hang.
    pub followers: BTreeSet<Bone>,
}

/// Each such bone, with the one that carries it.
pub(super) fn find_riders(
    tree: &BoneTree,
    body: &FoundBody,
    trunk: &FoundTrunk,
    described: &DescribedBones,
) -> BTreeMap<Bone, Bone> {
    let mut riders = BTreeMap::new();
    for bone in tree.bones().filter(|&bone| !tree.is_end_point(bone) && tree.may_deform(bone)) {
        if let Some(parent) =
            tree.parent(bone).filter(|&parent| tree.file.parent(bone) != Some(parent))
        {
            riders.insert(bone, parent);
        }
    }
    for run in &described.runs {
        ride_on_joints(tree, run, &mut riders);
    }
    if let Some(hips) = trunk.hips {
        carry_loose_parts(tree, body, trunk, hips, &mut riders);
    }
    // A limb or a chain places its own later joints.
    let later_joints = described.runs.iter().flat_map(|run| &run[1..]);
    for bone in later_joints.chain(&described.followers) {
        riders.remove(bone);
    }
    // A bone cannot wait for a component that waits for it.
    let run_of = |bone: Bone| described.runs.iter().find(|run| run.contains(&bone));
    riders.retain(|&bone, &mut carrier| {
        let movers = run_of(carrier).map_or(std::slice::from_ref(&carrier), Vec::as_slice);
        !movers.iter().any(|&mover| mover == bone || tree.file.is_below(mover, bone))
    });
    riders
}

/// A bone that lies between two joints, or in the same place as the first, goes with the nearest joint
/// at or above it. In a control rig the file may hang it from neither.
fn ride_on_joints(tree: &BoneTree, run: &[Bone], riders: &mut BTreeMap<Bone, Bone>) {
    for (index, &joint) in run.iter().enumerate() {
        let above = index.checked_sub(1).map(|above| run[above]);
        let is_in_place = |bone: Bone| tree.distance(bone, joint) < 0.005 * tree.limb_length;
        let is_on_run =
            |&bone: &Bone| above.map_or(is_in_place(bone), |above| tree.is_below(bone, above));
        let between = tree.hierarchy.ancestors(joint).take_while(is_on_run);
        for bone in
            between.filter(|&bone| tree[bone].weight > 0.0 && !tree.file.is_below(joint, bone))
        {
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

/// Limbs, and other skinned bones, that still hang beside the body. A leg goes with the hips, and any
/// other with the nearest bone of the trunk.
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
        let candidates = carriers.iter().copied().filter(may_carry);
        riders.extend(
            best(candidates, |&bone| -tree.distance(bone, top)).map(|carrier| (top, carrier)),
        );
    }
}
