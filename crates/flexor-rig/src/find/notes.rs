//! Tells the user what is missing or doubtful, and how a rig file supplies it.

use flexor::Skeleton;

use super::body::{Body, Role};
use super::hand::loose_fingers;
use super::label::{Part, Side};
use super::tree::Tree;
use super::trunk::Trunk;
use crate::RigDescription;

#[derive(Clone, Copy)]
pub(super) struct Doubts {
    pub misnamed: bool,
    pub map_unusable: bool,
    pub seen_in_clip: bool,
}

pub(super) fn notes(
    skeleton: &Skeleton,
    tree: &Tree,
    (body, trunk): (&Body, &Trunk),
    description: &RigDescription,
    doubts: Doubts,
) -> Vec<String> {
    let remarks = [
        (
            doubts.map_unusable,
            "The file's humanoid map does not give four whole limbs, so they were found by name and shape.",
        ),
        (
            doubts.misnamed,
            "The bones named left are on the character's right, so `.L` and `.R` follow its shape. If it faces the other way, set `forward` in a rig file and exchange the sides' `bones`.",
        ),
        (
            doubts.seen_in_clip,
            "The rest pose shows no whole figure, so the rig was found in a clip. Work on top of a base clip.",
        ),
        (
            is_flat(tree, body),
            "The limbs' bones do not hang from one another, so they cannot be posed as limbs. Export the character with its bone hierarchy.",
        ),
    ];
    let mut notes: Vec<_> =
        remarks.into_iter().filter(|remark| remark.0).map(|remark| remark.1.to_owned()).collect();
    if body.limbs.is_empty() {
        notes.push(format!(
            "No arms or legs were found. A rig file can add them, as in {}. A tail or a rope is a \"chain\".",
            recipe("arm.L", "limb", r#""UPPER", "LOWER", "END""#)
        ));
        return notes;
    }
    let limbs =
        body.roles().into_iter().flat_map(|role| Side::BOTH.map(|side| side.name(role.stem())));
    let limbs = limbs.map(|name| (name, "limb", r#""UPPER", "LOWER", "END""#));
    let middle = [
        ("hips", "bone", r#""HIPS""#),
        ("spine", "chain", r#""LOWEST", "HIGHEST""#),
        ("head", "aim", r#""HEAD""#),
    ];
    for (name, kind, bones) in
        limbs.chain(middle.map(|(name, kind, bones)| (name.to_owned(), kind, bones)))
    {
        if !description.components.contains_key(&name) {
            notes.push(format!(
                "No `{name}` was found. If there is one, add it in a rig file: {}.",
                recipe(&name, kind, bones)
            ));
        }
    }
    for arm in body.of(Role::Arm).filter(|arm| !loose_fingers(tree, arm).is_empty()) {
        notes.push(format!(
            "`{}` has no hand bone, so {:?} stands for its wrist and turns only one finger.",
            arm.name(),
            skeleton.name(arm.end())
        ));
    }
    if let Some(hips) = trunk.hips {
        let apart = body.limbs.iter().filter(|limb| !skeleton.is_below(limb.upper(), hips));
        let apart: Vec<_> = apart.map(|limb| format!("`{}`", limb.name())).collect();
        if !apart.is_empty() {
            notes.push(format!(
                "The file does not hang {} from the hips ({:?}), so `carried_by` makes them follow the trunk.",
                apart.join(", "),
                skeleton.name(hips)
            ));
        }
    }
    notes
}

fn recipe(name: &str, kind: &str, bones: &str) -> String {
    format!(r#"`components."{name}" = {{ kind = "{kind}", bones = [{bones}] }}`"#)
}

/// Whether bones named as the lower bone and the end of a missing limb are siblings.
fn is_flat(tree: &Tree, body: &Body) -> bool {
    let has = |set: &[flexor::Bone], part: Part| {
        set.iter().any(|&bone| {
            tree[bone].label.part == part && tree[bone].label.twin.is_some() && tree.carries(bone)
        })
    };
    body.of(Role::Arm).next().is_none()
        && !body.is_quadruped()
        && tree.sibling_sets().iter().any(|set| has(set, Part::Lower) && has(set, Part::End))
}
