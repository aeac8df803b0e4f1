//! One component of a description, with its bones looked up and its fields checked.

use flexor::anatomy::{BodyPart, Role};
use flexor::glam::DVec3;
use flexor::{Bone, Vec3};

use super::figure::{RestFigure, direction, same_name};
use crate::edit::bone_target;
use crate::{ComponentDescription, Edit, Kind, Mix, RigError};

/// A described component that is about to be built. Its errors name it and the field at fault.
pub(super) struct ComponentEntry<'a> {
    pub(super) figure: &'a RestFigure,
    pub(super) name: &'a str,
    pub(super) fields: &'a ComponentDescription,
    pub(super) kind: Kind,
    pub(super) part: BodyPart,
    /// Never empty.
    pub(super) bones: Vec<Bone>,
}

impl<'a> ComponentEntry<'a> {
    /// `None` if it lists no bones, which is how a description leaves a component out.
    pub(super) fn new(
        figure: &'a RestFigure,
        name: &'a str,
        fields: &'a ComponentDescription,
        part: BodyPart,
    ) -> Result<Option<Self>, RigError> {
        let mut entry = Self { figure, name, fields, kind: Kind::Bone, part, bones: Vec::new() };
        if name.is_empty() || bone_target(name).is_some() || same_name(name, Edit::WHOLE_POSE) {
            return Err(entry.error("components", "needs another name; this one is reserved"));
        }
        let names = fields.bones.as_ref().ok_or_else(|| entry.error("bones", "is missing"))?;
        entry.bones = entry.find_bones("bones", Some(names))?;
        if entry.bones.is_empty() {
            return Ok(None);
        }
        let missing = || entry.error("kind", "is missing; use limb, fold, chain, aim or bone");
        entry.kind = fields.kind.ok_or_else(missing)?;
        entry.check_part()?;
        entry.check_kind()?;
        Ok(Some(entry))
    }

    pub(super) fn error(&self, field: &'static str, problem: impl Into<String>) -> RigError {
        RigError { component: Some(self.name.to_owned()), field, problem: problem.into() }
    }

    /// An error that reads: `one`, the relation, `other`.
    pub(super) fn error_between(
        &self,
        field: &'static str,
        one: Bone,
        relation: &str,
        other: Bone,
    ) -> RigError {
        self.error(field, format!("{} {relation} {}", self.quoted(one), self.quoted(other)))
    }

    /// A bone's name, for a message.
    pub(super) fn quoted(&self, bone: Bone) -> String {
        format!("{:?}", self.figure.skeleton.name(bone))
    }

    pub(super) fn first_bone(&self) -> Bone {
        self.bones[0]
    }

    pub(super) fn last_bone(&self) -> Bone {
        self.bones[self.bones.len() - 1]
    }

    pub(super) fn is_root(&self) -> bool {
        self.part.role == Role::Root
    }

    pub(super) fn is_limb(&self) -> bool {
        matches!(self.kind, Kind::Limb | Kind::Fold)
    }

    fn find_bone(&self, field: &'static str, name: &str) -> Result<Bone, RigError> {
        self.figure.find_bone(name).map_err(|unknown| self.error(field, unknown.to_string()))
    }

    pub(super) fn find_bones(
        &self,
        field: &'static str,
        names: Option<&Vec<String>>,
    ) -> Result<Vec<Bone>, RigError> {
        names.into_iter().flatten().map(|name| self.find_bone(field, name)).collect()
    }

    /// An empty name means none.
    pub(super) fn find_optional_bone(
        &self,
        field: &'static str,
        name: Option<&String>,
    ) -> Result<Option<Bone>, RigError> {
        name.filter(|name| !name.is_empty()).map(|name| self.find_bone(field, name)).transpose()
    }

    pub(super) fn finite_point(
        &self,
        field: &'static str,
        point: Option<[f32; 3]>,
    ) -> Result<Option<DVec3>, RigError> {
        match point.map(Vec3::from) {
            Some(point) if !point.is_finite() => Err(self.error(field, "is not finite")),
            point => Ok(point.map(|point| point.as_dvec3())),
        }
    }

    /// The field of that name, as a unit vector.
    pub(super) fn bends_toward(&self) -> Result<Option<DVec3>, RigError> {
        let Some(toward) = self.fields.bends_toward else { return Ok(None) };
        direction(toward).map(Some).ok_or_else(|| self.error("bends_toward", "is not a direction"))
    }

    fn check_part(&self) -> Result<(), RigError> {
        let role = self.part.role;
        if !self.kind.suits(role) {
            let kinds = match role {
                Role::Root => "bone",
                _ if role.is_limb() => "limb or fold",
                _ => "chain, aim or bone",
            };
            let problem = format!("is {:?}, which needs the kind {kinds}", role.name());
            return Err(self.error("role", problem));
        }
        if matches!(role, Role::Root | Role::Hips) && self.fields.side.is_some() {
            let problem = format!("is given, but the role {:?} is in the middle", role.name());
            return Err(self.error("side", problem));
        }
        if let Some(place) = self.part.place.filter(|place| !place.suits(role)) {
            let problem =
                format!("is {:?}, which does not suit the role {:?}", place.name(), role.name());
            return Err(self.error("place", problem));
        }
        Ok(())
    }

    fn check_kind(&self) -> Result<(), RigError> {
        let count = self.bones.len();
        let wanted = match self.kind {
            Kind::Limb if count > 3 => Some("a limb takes 1 to 3; with more, make it a fold"),
            Kind::Fold if count < 3 && self.fields.tip.is_none() => {
                Some("a fold takes 3 or more, or a `tip`")
            }
            Kind::Aim | Kind::Bone if count != 1 && !self.is_root() => Some("this kind takes 1"),
            _ => None,
        };
        if let Some(wanted) = wanted {
            return Err(self.error("bones", format!("lists {count}, but {wanted}")));
        }
        if !self.is_limb() && self.fields.mix.is_some_and(|mix| mix != Mix::Synced) {
            return Err(self.error("mix", "is only for a limb or a fold"));
        }
        if self.kind != Kind::Aim && self.fields.range.is_some() {
            return Err(self.error("range", "is only for an aim"));
        }
        Ok(())
    }

    /// Refuses a name or a role that only one component of a rig may have.
    pub(super) fn check_apart_from(&self, other: &Self) -> Result<(), RigError> {
        if same_name(self.name, other.name) {
            return Err(self.error("components", format!("has the same name as {:?}", other.name)));
        }
        let role = self.part.role;
        if role == other.part.role && matches!(role, Role::Root | Role::Hips) {
            let problem =
                format!("is {:?}, as is that of {:?}; a rig has only one", role.name(), other.name);
            return Err(self.error("role", problem));
        }
        Ok(())
    }

    /// Refuses a joint that is above an earlier one. Posing it would move that one again.
    fn check_order(&self) -> Result<(), RigError> {
        let skeleton = &self.figure.skeleton;
        for (index, before, bone) in self.detached_joints() {
            let holds = |&earlier: &Bone| earlier == bone || skeleton.is_below(earlier, bone);
            if self.bones[..index].iter().any(holds) {
                return Err(self.not_a_chain(bone, before, "they are not a chain"));
            }
        }
        Ok(())
    }

    /// Each joint that does not hang from the one before it: its index, that one, and itself.
    fn detached_joints(&self) -> impl Iterator<Item = (usize, Bone, Bone)> {
        let pairs = self.bones.windows(2).zip(1..).map(|(pair, index)| (index, pair[0], pair[1]));
        pairs.filter(|&(_, before, bone)| !self.figure.skeleton.is_below(bone, before))
    }

    fn not_a_chain(&self, bone: Bone, before: Bone, reason: &str) -> RigError {
        let [bone, before] = [bone, before].map(|bone| self.quoted(bone));
        self.error("bones", format!("{bone} is not below {before}, so {reason}"))
    }
}

/// Refuses a joint that two components have, and one that hangs from another limb than its own.
pub(super) fn check_joints_apart(
    figure: &RestFigure,
    entries: &[ComponentEntry<'_>],
) -> Result<(), RigError> {
    let skeleton = &figure.skeleton;
    let jointed = || entries.iter().filter(|entry| entry.kind.owns_joints());
    let mut owners: Vec<Option<&ComponentEntry<'_>>> = vec![None; skeleton.bone_count()];
    for entry in jointed() {
        for &bone in &entry.bones {
            let other = owners[bone.index()].replace(entry);
            if let Some(other) = other.filter(|other| other.name != entry.name) {
                let problem = format!(
                    "{} is a joint of {:?} too; change one, or remove one with `bones = []`",
                    entry.quoted(bone),
                    other.name
                );
                return Err(entry.error("bones", problem));
            }
        }
    }
    for entry in jointed() {
        entry.check_order()?;
        for (_, before, bone) in entry.detached_joints() {
            let holds_only_this = |other: &&ComponentEntry<'_>| {
                let holds = |bone| skeleton.is_below(bone, other.first_bone());
                other.is_limb()
                    && other.name != entry.name
                    && holds(bone)
                    && !holds(entry.first_bone())
            };
            if let Some(other) = entries.iter().find(holds_only_this) {
                let reason = format!("they are not a chain: it is part of {:?}", other.name);
                return Err(entry.not_a_chain(bone, before, &reason));
            }
        }
    }
    Ok(())
}
