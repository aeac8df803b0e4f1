//! Tells the user what is missing or doubtful, and how a rig file supplies it.

use flexor::Bone;
use flexor::anatomy::{BodyPart, Role, Side};

use super::chains::OtherChains;
use super::fingers::fingers_on_forearm;
use super::found_body::{BOTH_SIDES, FoundBody, FoundLimb, LimbType};
use super::labels::NamedPart;
use super::riders::DescribedBones;
use super::tree::BoneTree;
use crate::{ComponentDescription, RigDescription};

const MAP_UNUSABLE: &str = "The file's humanoid map does not give four whole limbs, so they were \
    found by name and shape.";
const SIDES_MISNAMED: &str = "The bones named left are on the character's right, so `.L` and `.R` \
    follow its shape. If it faces the other way, set `forward` in a rig file and exchange the \
    sides' `bones`.";
const FOUND_IN_CLIP: &str = "The rest pose shows no whole figure, so the rig was found in a clip. \
    Work on top of a base clip.";
const FLAT_HIERARCHY: &str = "The limbs' bones do not hang from one another, and no skin shows how they \
    join. Export the character with its bone hierarchy.";

/// What went less than smoothly while the rig was being found.
#[derive(Clone, Copy)]
pub(super) struct FinderDoubts {
    pub sides_misnamed: bool,
    pub map_unusable: bool,
    pub found_in_clip: bool,
    /// Shape alone made some limbs wings, fins or further arms.
    pub roles_guessed: bool,
}

pub(super) fn write_notes(
    tree: &BoneTree,
    body: &FoundBody,
    chains: &OtherChains,
    described: &DescribedBones,
    description: &RigDescription,
    doubts: FinderDoubts,
) -> Vec<String> {
    let mut notes: Vec<String> = Vec::new();
    notes.extend(doubts.map_unusable.then(|| MAP_UNUSABLE.into()));
    notes.extend(doubts.sides_misnamed.then(|| SIDES_MISNAMED.into()));
    notes.extend(doubts.found_in_clip.then(|| FOUND_IN_CLIP.into()));
    notes.extend(has_flat_hierarchy(tree, body).then(|| FLAT_HIERARCHY.into()));
    notes.extend(missing_parts(body, description));
    if doubts.roles_guessed {
        let is_guessed = |limb: &&FoundLimb| {
            limb.limb_type.role() != Role::Leg && tree[limb.upper()].label.family.is_none()
        };
        let guessed = body.limbs.iter().filter(is_guessed).map(|limb| limb.part().to_string());
        notes.push(format!(
            "No names say what {} are, so their shape decided. A rig file can give each another `role`.",
            listed(guessed)
        ));
    }
    let has_palm_for_hand =
        |arm: &&FoundLimb| !arm.ends_in_point && !fingers_on_forearm(tree, arm).is_empty();
    for arm in body.limbs.iter().filter(has_palm_for_hand) {
        notes.push(format!(
            "`{}` has no hand bone, so {:?} stands for its wrist, and carries the rest of the hand.",
            arm.part(),
            tree.file.name(arm.end())
        ));
    }
    let is_carried = |(_, fields): &(&String, &ComponentDescription)| fields.carried_by.is_some();
    let carried: Vec<&String> =
        description.components.iter().filter(is_carried).map(|(name, _)| name).collect();
    if !carried.is_empty() {
        notes.push(format!(
            "The file hangs {} apart from the body, so `carried_by` makes each go with its part.",
            listed(carried.into_iter().cloned())
        ));
    }
    if !described.left_loose.is_empty() {
        notes.push(format!(
            "Too many bones hang apart from the body to carry them all, so {} stay where the file has them. Export the character with its bone hierarchy.",
            listed(described.left_loose.iter().map(|&bone| tree.file.name(bone).to_owned()))
        ));
    }
    if !chains.kept.is_empty() {
        notes.push(format!(
            "{} are no known part of the body, and are plain chains. A rig file can make one a limb.",
            listed(chains.kept.iter().map(|chain| chain.name.clone()))
        ));
    }
    let left_out = left_out_pairs(tree, body, described);
    if !left_out.is_empty() {
        notes.push(format!(
            "{} and their twins move much of the skin, but are in no component. If they are limbs, add them in a rig file.",
            listed(left_out.iter().map(|&bone| tree.file.name(bone).to_owned()))
        ));
    }
    if !chains.left_over.is_empty() {
        notes.push(format!(
            "The chains that start at {} have no component. A rig file can add each as a \"chain\".",
            listed(chains.left_over.iter().map(|&bone| tree.file.name(bone).to_owned()))
        ));
    }
    notes
}

/// The left one of each two large branches that no component has any part of.
fn left_out_pairs(tree: &BoneTree, body: &FoundBody, described: &DescribedBones) -> Vec<Bone> {
    let is_large = |&bone: &Bone| {
        let label = tree[bone].label;
        let is_limblike =
            matches!(label.part, NamedPart::Unknown | NamedPart::Vane) || label.family.is_some();
        let length = tree.skin.shape(bone).map_or(0.0, |shape| shape.bounds.diagonal());
        label.side == Some(Side::Left)
            && label.twin.is_some()
            && is_limblike
            && label.part != NamedPart::Girdle
            && length > 0.5 * tree.limb_length
            && !body.is_in_limb(tree, bone)
    };
    let mut tops = tree.topmost(&tree.bones().filter(is_large).collect::<Vec<_>>());
    tops.retain(|&top| {
        !tree.hierarchy.subtree(top).iter().any(|bone| described.claimed.contains(bone))
    });
    tops
}

/// The note of the figure called `own`, in a file that holds all of these.
pub(super) fn several_figures(own: &str, all: &[&str]) -> String {
    let others = all.iter().filter(|&&name| name != own).map(|&name| name.to_owned());
    format!(
        "The file holds {} figures. This is the rig of `{own}`, and not of {}; `--figure` picks another.",
        all.len(),
        listed(others)
    )
}

/// The first few, and how many more there are.
fn listed(names: impl Iterator<Item = String>) -> String {
    const MOST_NAMED: usize = 12;
    let names: Vec<String> = names.map(|name| format!("`{name}`")).collect();
    match names.split_at_checked(MOST_NAMED) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// A note for each part that a body of this kind usually has, and this one lacks.
fn missing_parts(body: &FoundBody, description: &RigDescription) -> Vec<String> {
    if body.limbs.is_empty() {
        return vec![format!(
            "No arms or legs were found. A rig file can add them, as in {}. A tail or a rope is a \"chain\".",
            line_that_adds(LimbType::Arm.part(Side::Left))
        )];
    }
    let mut expected: Vec<BodyPart> = Vec::new();
    let is_person = body.has(LimbType::Arm) || body.has(LimbType::Leg);
    if is_person || body.has_rows_of_legs() {
        let limbs = [body.hip_limbs(), body.chest_limbs()].into_iter();
        expected.extend(limbs.flat_map(|limb_type| BOTH_SIDES.map(|side| limb_type.part(side))));
        expected.extend([Role::Hips, Role::Spine].map(BodyPart::new));
    }
    expected.push(BodyPart::new(Role::Head));
    let found = description.body_parts();
    let note = |part: BodyPart| {
        format!(
            "No `{part}` was found. If there is one, add it in a rig file: {}.",
            line_that_adds(part)
        )
    };
    expected.into_iter().filter(|part| !found.contains(part)).map(note).collect()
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
    !body.has(LimbType::Arm)
        && !body.has_rows_of_legs()
        && tree.sibling_sets().iter().any(is_flat_limb)
}
