//! Tells the user what is missing or doubtful, and how a rig file supplies it.

use flexor::anatomy::{BodyPart, Role, Side};
use flexor::{Bone, Skeleton};

use super::fingers::fingers_on_forearm;
use super::found_body::{BOTH_SIDES, FoundBody, FoundTrunk, LimbType};
use super::labels::NamedPart;
use super::tree::BoneTree;
use crate::RigDescription;

const MAP_UNUSABLE: &str = "The file's humanoid map does not give four whole limbs, so they were \
    found by name and shape.";
const SIDES_MISNAMED: &str = "The bones named left are on the character's right, so `.L` and `.R` \
    follow its shape. If it faces the other way, set `forward` in a rig file and exchange the \
    sides' `bones`.";
const FOUND_IN_CLIP: &str = "The rest pose shows no whole figure, so the rig was found in a clip. \
    Work on top of a base clip.";
const FLAT_HIERARCHY: &str = "The limbs' bones do not hang from one another, so they cannot be \
    posed as limbs. Export the character with its bone hierarchy.";

/// What went less than smoothly while the rig was being found.
#[derive(Clone, Copy)]
pub(super) struct FinderDoubts {
    pub sides_misnamed: bool,
    pub map_unusable: bool,
    pub found_in_clip: bool,
}

pub(super) fn write_notes(
    skeleton: &Skeleton,
    tree: &BoneTree,
    body: &FoundBody,
    trunk: &FoundTrunk,
    description: &RigDescription,
    doubts: FinderDoubts,
) -> Vec<String> {
    let mut notes: Vec<String> = Vec::new();
    notes.extend(doubts.map_unusable.then(|| MAP_UNUSABLE.into()));
    notes.extend(doubts.sides_misnamed.then(|| SIDES_MISNAMED.into()));
    notes.extend(doubts.found_in_clip.then(|| FOUND_IN_CLIP.into()));
    notes.extend(has_flat_hierarchy(tree, body).then(|| FLAT_HIERARCHY.into()));
    if body.limbs.is_empty() {
        notes.push(format!(
            "No arms or legs were found. A rig file can add them, as in {}. A tail or a rope is a \"chain\".",
            line_that_adds(LimbType::Arm.part(Side::Left))
        ));
        return notes;
    }

    let found = description.body_parts();
    let limbs = [body.hip_limbs(), body.chest_limbs()];
    let limbs = limbs.into_iter().flat_map(|limb_type| BOTH_SIDES.map(|side| limb_type.part(side)));
    let expected = limbs.chain([Role::Hips, Role::Spine, Role::Head].map(BodyPart::new));
    for part in expected.filter(|part| !found.contains(part)) {
        let line = line_that_adds(part);
        notes
            .push(format!("No `{part}` was found. If there is one, add it in a rig file: {line}."));
    }
    for arm in body.limbs_of(LimbType::Arm).filter(|arm| !fingers_on_forearm(tree, arm).is_empty())
    {
        notes.push(format!(
            "`{}` has no hand bone, so {:?} stands for its wrist and turns only one finger.",
            arm.part(),
            skeleton.name(arm.end())
        ));
    }
    if let Some(hips) = trunk.hips {
        let loose = body.limbs.iter().filter(|limb| !skeleton.is_below(limb.upper(), hips));
        let loose: Vec<_> = loose.map(|limb| format!("`{}`", limb.part())).collect();
        if !loose.is_empty() {
            notes.push(format!(
                "The file does not hang {} from the hips ({:?}), so `carried_by` makes them follow the trunk.",
                loose.join(", "),
                skeleton.name(hips)
            ));
        }
    }
    notes
}

/// A line of a rig file that adds this part, with placeholders for its bones.
fn line_that_adds(part: BodyPart) -> String {
    let fields = match part.role {
        Role::Hips => r#"kind = "bone", bones = ["HIPS"]"#,
        Role::Spine => r#"kind = "chain", bones = ["LOWEST", "HIGHEST"]"#,
        Role::Head => r#"kind = "aim", bones = ["HEAD"]"#,
        _ => r#"kind = "limb", bones = ["UPPER", "LOWER", "END"]"#,
    };
    format!(r#"`components."{part}" = {{ {fields} }}`"#)
}

/// Whether bones named as the lower bone and the end of a missing limb are siblings.
fn has_flat_hierarchy(tree: &BoneTree, body: &FoundBody) -> bool {
    let has = |siblings: &[Bone], part: NamedPart| {
        siblings.iter().any(|&bone| {
            let label = tree[bone].label;
            label.part == part && label.twin.is_some() && tree.may_deform(bone)
        })
    };
    let is_flat_limb =
        |siblings: &Vec<Bone>| has(siblings, NamedPart::Lower) && has(siblings, NamedPart::End);
    !body.has(LimbType::Arm) && !body.is_quadruped() && tree.sibling_sets().iter().any(is_flat_limb)
}
