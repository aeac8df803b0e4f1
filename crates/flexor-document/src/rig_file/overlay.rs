//! Lays a rig file's corrections over the rig that was found.
//!
//! A table of the file corrects the found component of its name, renames the found component on its
//! bones, or adds a new one. A found component gives way to a table that takes one of its joints.

use std::collections::{BTreeMap, BTreeSet};

use flexor::{Bone, Skeleton};
use flexor_rig::{BodyPart, ComponentDescription, Kind, RigDescription, Role};

use crate::text::same_name;

/// The name of a table that lists no bones, and is no found component's.
pub(super) struct UnknownComponent<'a>(pub(super) &'a str);

/// `found`, with each field that `corrections` gives in place of its own.
pub(super) fn lay_over<'a>(
    corrections: &'a RigDescription,
    found: &RigDescription,
    skeleton: &Skeleton,
) -> Result<RigDescription, UnknownComponent<'a>> {
    let mut rig = found.clone();
    rig.forward = corrections.forward.or(found.forward);
    rig.up = corrections.up.or(found.up);
    for (bone, change) in &corrections.rest {
        let rest = rig.rest.entry(bone.clone()).or_default();
        rest.position = change.position.or(rest.position);
        rest.rotation = change.rotation.or(rest.rotation);
    }

    let renames = find_renames(corrections, found, skeleton);
    if !renames.is_empty() {
        // What only their names said of the found components must outlive those names.
        for (fields, part) in rig.components.values_mut().zip(found.body_parts()) {
            *fields = std::mem::take(fields).with_part(part);
        }
    }
    // All are taken out before any is put back, since two may exchange names.
    let mut renamed = BTreeMap::new();
    for (new_name, old_name) in renames {
        renamed.insert(new_name, rig.components.remove(old_name).unwrap_or_default());
    }

    for (typed, correction) in &corrections.components {
        let known = rig.components.keys().find(|name| same_name(name, typed));
        if known.is_none() && correction.bones.is_none() {
            return Err(UnknownComponent(typed));
        }
        let name = known.unwrap_or(typed).clone();
        let namesake = rig.components.remove(&name);
        let mut base = renamed.remove(typed.as_str()).or(namesake).unwrap_or_default();
        forget_replaced_joints(&mut base, correction, skeleton);
        forget_replaced_role(&mut base, correction);
        let merged = correction.clone().or(base);
        if merged.bones.as_ref().is_some_and(|bones| !bones.is_empty()) {
            rig.components.insert(name, merged);
        }
    }
    remove_displaced(&mut rig, corrections, skeleton);
    Ok(rig)
}

/// Takes out each found component that the file does not name, and that cannot stand beside its tables.
fn remove_displaced(rig: &mut RigDescription, corrections: &RigDescription, skeleton: &Skeleton) {
    let is_in_file = |name: &str| corrections.components.keys().any(|typed| same_name(name, typed));
    let owns_joints = |fields: &ComponentDescription| fields.kind.is_some_and(Kind::owns_joints);
    let mut joints = BTreeSet::new();
    let mut later_joints = BTreeSet::new();
    for table in NamedComponent::all(rig, skeleton) {
        if let Some(bones) =
            table.bones.filter(|_| is_in_file(table.name) && owns_joints(table.fields))
        {
            later_joints.extend(bones[1..].iter().copied());
            joints.extend(bones);
        }
    }
    rig.components.retain(|name, fields| {
        // A limb or a chain places its own later joints, so nothing else may carry them.
        let taken = match fields.carried_by {
            _ if owns_joints(fields) => &joints,
            Some(_) if fields.role == Some(Role::Other) => &later_joints,
            _ => return true,
        };
        let mut bones = fields.bones.iter().flatten().filter_map(|one| bone(skeleton, one));
        is_in_file(name) || !bones.any(|bone| taken.contains(&bone))
    });
}

/// The old name of each found component that the file renames, by its new name.
fn find_renames<'a>(
    corrections: &'a RigDescription,
    found: &'a RigDescription,
    skeleton: &Skeleton,
) -> BTreeMap<&'a str, &'a str> {
    let originals = NamedComponent::all(found, skeleton);
    let tables = NamedComponent::all(corrections, skeleton);
    let mut renames: BTreeMap<&str, &str> = BTreeMap::new();
    for table in tables.iter().filter(|table| table.may_be_rename(&originals)) {
        let is_unclaimed =
            |original: &&NamedComponent<'_>| !renames.values().any(|old| *old == original.name);
        let candidates = originals.iter().filter(is_unclaimed);
        let candidates = candidates.filter(|original| table.replaces(original, &tables));
        // The root can be on the same bone as the hips, and is the less likely to be meant.
        let unlikeliness = |original: &&NamedComponent<'_>| {
            (Some(original.part.role) != table.fields.role, original.part.role == Role::Root)
        };
        if let Some(original) = candidates.min_by_key(unlikeliness) {
            renames.insert(table.name, original.name);
        }
    }
    // A component stays if a table of its name corrects it, and so is not renamed after all.
    let is_corrected = |old_name: &str| {
        let namesake = tables.iter().find(|table| same_name(table.name, old_name));
        namesake.is_some_and(|table| !table.is_removal() && !renames.contains_key(table.name))
    };
    let pairs = renames.iter().map(|(new_name, old_name)| (*new_name, *old_name));
    pairs.filter(|(_, old_name)| !is_corrected(old_name)).collect()
}

/// A found component, or a table of the file.
struct NamedComponent<'a> {
    name: &'a str,
    fields: &'a ComponentDescription,
    part: BodyPart,
    /// `None` if it lists none, or one that is unknown.
    bones: Option<Vec<Bone>>,
}

impl<'a> NamedComponent<'a> {
    fn all(description: &'a RigDescription, skeleton: &Skeleton) -> Vec<Self> {
        let mut all = Vec::new();
        for ((name, fields), part) in description.components.iter().zip(description.body_parts()) {
            let names = fields.bones.as_ref().filter(|names| !names.is_empty());
            let bones =
                names.and_then(|names| names.iter().map(|one| bone(skeleton, one)).collect());
            all.push(Self { name, fields, part, bones });
        }
        all
    }

    fn is_removal(&self) -> bool {
        self.fields.bones.as_ref().is_some_and(Vec::is_empty)
    }

    /// With no role, a found name corrects that component and a usual name says what the table is.
    fn may_be_rename(&self, originals: &[Self]) -> bool {
        let namesake = originals.iter().find(|original| same_name(original.name, self.name));
        let has_usual_name =
            self.part.role != Role::Other && same_name(self.name, &self.part.to_string());
        let name_decides = self.fields.role.is_none() && (namesake.is_some() || has_usual_name);
        let is_namesake = namesake.is_some_and(|namesake| {
            namesake.bones == self.bones && self.fields.role == Some(namesake.part.role)
        });
        self.bones.is_some() && !name_decides && !is_namesake
    }

    /// Whether this table can only be meant to stand in for `original`.
    fn replaces(&self, original: &Self, tables: &[Self]) -> bool {
        let is_alike = self.bones == original.bones
            && (self.fields.kind.is_none() || self.fields.kind == original.fields.kind);
        let is_removed =
            tables.iter().any(|table| same_name(table.name, original.name) && table.is_removal());
        // A table with a kind and no role is whole in itself, if there is room for it on these bones.
        // There is once the original is removed, and always for a second `bone` or `aim`.
        let is_own_component = match self.fields.role {
            None => self.fields.kind.is_some_and(|kind| is_removed || !kind.owns_joints()),
            Some(role) => {
                let owns_joints = original.fields.kind.is_some_and(Kind::owns_joints);
                self.fields.kind.is_some()
                    && !is_removed
                    && !owns_joints
                    && role != original.part.role
            }
        };
        is_alike && !same_name(self.name, original.name) && !is_own_component
    }
}

fn bone(skeleton: &Skeleton, name: &str) -> Option<Bone> {
    let in_any_case = || skeleton.bones().find(|&bone| same_name(skeleton.name(bone), name));
    skeleton.find(name).or_else(in_any_case)
}

/// Forgets what was found about joints that a correction takes out of the component.
fn forget_replaced_joints(
    found: &mut ComponentDescription,
    correction: &ComponentDescription,
    skeleton: &Skeleton,
) {
    let (Some(old), Some(new)) = (&found.bones, &correction.bones) else { return };
    let look_up = |name: Option<&String>| bone(skeleton, name?);
    let first_changes = look_up(old.first()) != look_up(new.first());
    let last_changes = look_up(old.last()) != look_up(new.last());
    if first_changes {
        found.blade = None;
        found.bends_toward = None;
        found.carried_by = None;
    }
    // A tip makes a fold's last bone a segment, so a fold that is described afresh must give its own.
    if last_changes || correction.kind == Some(Kind::Fold) {
        found.tip = None;
    }
    // With a `tip`, a fold's last bone is a segment and not its foot.
    if old.len() != new.len() && found.kind != Some(Kind::Chain) {
        found.tip = None;
    }
    if last_changes {
        found.heel = None;
        found.toe = None;
        found.ball = None;
        found.followers = None;
        found.sole = None;
    }
    let joints: Vec<Bone> = new.iter().filter_map(|name| bone(skeleton, name)).collect();
    let still_lies_along = |name: &String| match (bone(skeleton, name), &joints[..]) {
        (Some(twist), &[first, .., last]) => {
            skeleton.is_below(twist, first)
                && !skeleton.is_below(twist, last)
                && !joints.contains(&twist)
        }
        _ => false,
    };
    if let Some(twist_bones) = &mut found.twist_bones {
        twist_bones.retain(still_lies_along);
    }
}

/// Forgets what part was found, if a correction gives another role or a kind that cannot have it.
fn forget_replaced_role(found: &mut ComponentDescription, correction: &ComponentDescription) {
    let Some(found_role) = found.role else { return };
    let is_replaced = match correction.role {
        Some(role) => role != found_role,
        None => correction.kind.is_some_and(|kind| !kind.suits(found_role)),
    };
    if is_replaced {
        found.role = None;
        found.place = None;
        found.number = None;
        if correction.role.is_some_and(Role::is_central) {
            found.side = None;
        }
    }
}
