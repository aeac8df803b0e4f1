//! From a description to components, with every name checked.

use flexor::anatomy::{BodyPart, Place, Role, Side, usual_bend};
use flexor::glam::{DQuat, DVec3};
use flexor::{Bone, Vec3};

use super::controls;
use super::figure::{direction, same_name};
use super::foot::FootHints;
use super::parts::tell_apart;
use super::{Component, ComponentId, Foot, Mechanism, RestFigure, RigLimb, SingleBone};
use crate::edit::bone_target;
use crate::rotation::frame_along;
use crate::{
    Character, ComponentDescription, Edit, EditError, Kind, Mix, RigDescription, RigError,
};

/// One component's description, being read.
struct Reading<'a> {
    figure: &'a RestFigure,
    name: &'a str,
    fields: &'a ComponentDescription,
    kind: Kind,
    part: BodyPart,
    bones: Vec<Bone>,
}

/// The components from the root outward, and a point on the plane between left and right.
pub(super) fn components(
    figure: &RestFigure,
    character: &Character,
    description: &RigDescription,
    parts: &[BodyPart],
) -> Result<(Vec<Component>, DVec3), RigError> {
    let mut readings: Vec<Reading<'_>> = Vec::new();
    for ((name, fields), &part) in description.components.iter().zip(parts) {
        let reading = Reading::new(figure, name, fields, part)?;
        if !reading.bones.is_empty() {
            readings.iter().try_for_each(|earlier| reading.check_apart_from(earlier))?;
            readings.push(reading);
        }
    }
    let parts: Vec<BodyPart> = readings.iter().map(|reading| reading.part).collect();
    let ahead = |reading: &Reading<'_>| figure.position(reading.bones[0]).dot(figure.forward());
    let aheads: Vec<f64> = readings.iter().map(ahead).collect();
    for (reading, part) in readings.iter_mut().zip(tell_apart(&parts, &aheads)) {
        reading.part = part;
    }
    readings.sort_by_cached_key(|reading| {
        let is_carried = reading.fields.carried_by.as_ref().is_some_and(|name| !name.is_empty());
        let has_role = reading.fields.role.is_some_and(|role| role != Role::Other);
        let name = if has_role { reading.part.to_string() } else { reading.name.to_owned() };
        (!reading.is_root(), is_carried, figure.skeleton.ancestors(reading.bones[0]).count(), name)
    });
    let hips =
        readings.iter().find(|reading| reading.part.role == Role::Hips).map(|hips| hips.bones[0]);
    let centre = centre_of(figure, &readings, hips);
    let build = |(id, reading): (usize, &Reading<'_>)| {
        let (body, size) = reading.body(character, hips, centre)?;
        let mut component = controls::component(
            figure,
            id,
            reading.name,
            (reading.kind, reading.part),
            &reading.bones,
            body,
            size,
        );
        component.bends_toward = reading.fields.bends_toward.map(Vec3::from);
        reading.add_shapes(&mut component)?;
        component.carrier = reading.find_one("carried_by", reading.fields.carried_by.as_ref())?;
        Ok(component)
    };
    Ok((readings.iter().enumerate().map(build).collect::<Result<_, _>>()?, centre))
}

pub(super) fn loose_bone(figure: &RestFigure, id: ComponentId, bone: Bone) -> Component {
    let name = format!("bone:{}", figure.skeleton.name(bone));
    let (single, size) = single(figure, bone, None);
    let component = controls::component(
        figure,
        id,
        &name,
        (Kind::Bone, BodyPart::new(Role::Other).with_number(u16::MAX)),
        &[bone],
        Mechanism::Bone(single),
        size,
    );
    Component { rank: u8::MAX, ..component }
}

/// Midway between the first joints of the paired components.
fn centre_of(figure: &RestFigure, readings: &[Reading<'_>], hips: Option<Bone>) -> DVec3 {
    let start = |part: BodyPart| {
        let reading = readings.iter().find(|reading| reading.part == part)?;
        matches!(reading.kind, Kind::Limb | Kind::Fold).then(|| figure.position(reading.bones[0]))
    };
    let middle = |reading: &Reading<'_>| {
        let left = start(reading.part.with_side(Side::Left))?;
        let right = start(reading.part.with_side(Side::Right))?;
        reading.part.side.map(|_| left.midpoint(right))
    };
    let middles: Vec<DVec3> = readings.iter().filter_map(middle).collect();
    match middles.len() {
        0 => hips.map_or(DVec3::ZERO, |hips| figure.position(hips)),
        count => middles.iter().sum::<DVec3>() / count as f64,
    }
}

/// A bone's own frame and size. X is `along`, or else points to its biggest child.
fn single(figure: &RestFigure, bone: Bone, along: Option<DVec3>) -> (SingleBone, f64) {
    let to_child = |child: &Bone| figure.position(*child) - figure.position(bone);
    let children = figure.skeleton.children(bone).iter();
    let apart = children.filter(|child| to_child(child).length() > 1e-4 * figure.size);
    let to_biggest =
        apart.rev().max_by_key(|child| figure.skeleton.subtree(**child).len()).map(to_child);
    let size = to_biggest.map_or(0.0, DVec3::length).clamp(0.05 * figure.size, 0.25 * figure.size);
    if along.or(to_biggest).is_none() && figure.holds_mesh[bone.index()] {
        // A prop was modelled along its own axes, and only those scale it without shear.
        return (SingleBone { bone, frame: DQuat::IDENTITY }, size);
    }
    let frame = upright_frame(figure, along.or(to_biggest).unwrap_or(figure.up()));
    (SingleBone { bone, frame: figure.rest(bone).rotation.inverse() * frame }, size)
}

/// X is `along`, and Y faces forward; or up, if X is forward itself.
fn upright_frame(figure: &RestFigure, along: DVec3) -> DQuat {
    let points_ahead = along.normalize().dot(figure.forward()).abs() > 0.8;
    frame_along(along, along.cross(if points_ahead { figure.up() } else { figure.forward() }))
}

impl<'a> Reading<'a> {
    fn new(
        figure: &'a RestFigure,
        name: &'a str,
        fields: &'a ComponentDescription,
        part: BodyPart,
    ) -> Result<Self, RigError> {
        let mut reading = Self { figure, name, fields, kind: Kind::Bone, part, bones: Vec::new() };
        if name.is_empty() || bone_target(name).is_some() || same_name(name, Edit::WHOLE_POSE) {
            return Err(reading.error("components", "needs another name; this one is reserved"));
        }
        let names = fields.bones.as_ref().ok_or_else(|| reading.error("bones", "is missing"))?;
        reading.bones = reading.find_all("bones", Some(names))?;
        if !reading.bones.is_empty() {
            let missing =
                || reading.error("kind", "is missing; use limb, fold, chain, aim or bone");
            reading.kind = fields.kind.ok_or_else(missing)?;
            reading.check_part()?;
            reading.check_fields()?;
        }
        Ok(reading)
    }

    fn error(&self, field: &'static str, problem: impl Into<String>) -> RigError {
        RigError { component: Some(self.name.to_owned()), field, problem: problem.into() }
    }

    fn is_root(&self) -> bool {
        self.part.role == Role::Root
    }

    fn name_of(&self, bone: Bone) -> String {
        format!("{:?}", self.figure.skeleton.name(bone))
    }

    fn find(&self, field: &'static str, name: &str) -> Result<Bone, RigError> {
        self.figure.find_bone(name).map_err(|unknown| self.error(field, unknown.to_string()))
    }

    fn find_all(
        &self,
        field: &'static str,
        names: Option<&Vec<String>>,
    ) -> Result<Vec<Bone>, RigError> {
        names.into_iter().flatten().map(|name| self.find(field, name)).collect()
    }

    fn find_one(
        &self,
        field: &'static str,
        name: Option<&String>,
    ) -> Result<Option<Bone>, RigError> {
        name.filter(|name| !name.is_empty()).map(|name| self.find(field, name)).transpose()
    }

    fn point(
        &self,
        field: &'static str,
        point: Option<[f32; 3]>,
    ) -> Result<Option<DVec3>, RigError> {
        match point.map(Vec3::from) {
            Some(point) if !point.is_finite() => Err(self.error(field, "is not finite")),
            point => Ok(point.map(|point| point.as_dvec3())),
        }
    }

    fn check_part(&self) -> Result<(), RigError> {
        let BodyPart { role, place, .. } = self.part;
        if !self.kind.suits(role) {
            let kinds = match role {
                Role::Root => "bone",
                _ if role.is_limb() => "limb or fold",
                _ => "chain, aim or bone",
            };
            let problem = format!("is {:?}, which needs the kind {kinds}", role.name());
            return Err(self.error("role", problem));
        }
        if let Some(place) = place.filter(|place| !place.suits(role)) {
            let problem =
                format!("is {:?}, which does not suit the role {:?}", place.name(), role.name());
            return Err(self.error("place", problem));
        }
        Ok(())
    }

    fn check_fields(&self) -> Result<(), RigError> {
        let count = self.bones.len();
        let wanted = match self.kind {
            Kind::Limb if count != 3 => Some("a limb takes 3; with more, make it a fold"),
            Kind::Fold if count < 3 => Some("a fold takes 3 or more"),
            Kind::Aim | Kind::Bone if count != 1 && !self.is_root() => Some("this kind takes 1"),
            _ => None,
        };
        if let Some(wanted) = wanted {
            return Err(self.error("bones", format!("lists {count}, but {wanted}")));
        }
        let is_limb = matches!(self.kind, Kind::Limb | Kind::Fold);
        if !is_limb && self.fields.mix.is_some_and(|mix| mix != Mix::Synced) {
            return Err(self.error("mix", "is only for a limb or a fold"));
        }
        Ok(())
    }

    fn check_apart_from(&self, other: &Self) -> Result<(), RigError> {
        if same_name(self.name, other.name) {
            return Err(self.error("components", format!("has the same name as {:?}", other.name)));
        }
        let role = self.part.role;
        if role == other.part.role && matches!(role, Role::Root | Role::Hips) {
            let problem =
                format!("is {:?}, as is that of {:?}; a rig has only one", role.name(), other.name);
            return Err(self.error("role", problem));
        }
        let are_jointed = [self, other]
            .iter()
            .all(|one| matches!(one.kind, Kind::Limb | Kind::Fold | Kind::Chain));
        match self.bones.iter().find(|bone| are_jointed && other.bones.contains(bone)) {
            None => Ok(()),
            Some(&shared) => {
                let (bone, other) = (self.name_of(shared), other.name);
                let problem = format!(
                    "{bone} is a joint of {other:?} too; change one, or remove one with `bones = []`"
                );
                Err(self.error("bones", problem))
            }
        }
    }

    fn body(
        &self,
        character: &Character,
        hips: Option<Bone>,
        centre: DVec3,
    ) -> Result<(Mechanism, f64), RigError> {
        let (figure, first) = (self.figure, self.bones[0]);
        let upright = |size: f64| (single(figure, first, Some(figure.up())).0, size * figure.size);
        Ok(match self.kind {
            Kind::Bone if self.is_root() => (self.root(hips)?, 0.3 * figure.size),
            Kind::Bone if Some(first) == hips => {
                let (single, size) = upright(0.15);
                (Mechanism::Bone(single), size)
            }
            Kind::Bone => {
                let is_toes = self.part.role == Role::Toes && self.part.place != Some(Place::Fore);
                let (single, size) = single(figure, first, is_toes.then(|| figure.forward()));
                (Mechanism::Bone(single), size)
            }
            Kind::Aim => {
                let (single, size) = upright(0.1);
                (Mechanism::Aim(single), size)
            }
            Kind::Chain => self.chain()?,
            Kind::Limb | Kind::Fold => self.limb(character, hips, centre)?,
        })
    }

    fn root(&self, hips: Option<Bone>) -> Result<Mechanism, RigError> {
        let figure = self.figure;
        for (index, &bone) in self.bones.iter().enumerate() {
            let carried = |&(at, &other): &(usize, &Bone)| {
                figure.skeleton.is_below(bone, other) || (other == bone && at < index)
            };
            if let Some((_, &other)) = self.bones.iter().enumerate().find(carried) {
                let (bone, other) = (self.name_of(bone), self.name_of(other));
                return Err(self.error("bones", format!("{bone} is already carried by {other}")));
            }
        }
        let mut pivot = figure.position(self.bones[0]);
        if let Some(hips) = hips.filter(|hips| self.bones.contains(hips)) {
            let heights = figure
                .skeleton
                .subtree(hips)
                .iter()
                .map(|&bone| figure.position(bone).dot(figure.up()));
            let lowest = heights.fold(f64::INFINITY, f64::min);
            let floor = if lowest.abs() < 0.1 * figure.size { 0.0 } else { lowest };
            pivot = figure.position(hips).reject_from_normalized(figure.up()) + figure.up() * floor;
        }
        Ok(Mechanism::Root { pivot, frame: upright_frame(figure, figure.up()) })
    }

    fn check_chain(&self, may_hang_elsewhere: impl Fn(Bone) -> bool) -> Result<(), RigError> {
        for (index, pair) in self.bones.windows(2).enumerate() {
            let is_end = index + 2 == self.bones.len();
            if !(self.figure.skeleton.is_below(pair[1], pair[0])
                || is_end && may_hang_elsewhere(pair[1]))
            {
                let (bone, above) = (self.name_of(pair[1]), self.name_of(pair[0]));
                return Err(self.error(
                    "bones",
                    format!("{bone} is not below {above}, so they are not a chain"),
                ));
            }
        }
        Ok(())
    }

    fn bends_toward(&self) -> Result<Option<DVec3>, RigError> {
        let given = self.fields.bends_toward;
        given
            .map(|toward| {
                direction(toward).ok_or_else(|| self.error("bends_toward", "is not a direction"))
            })
            .transpose()
    }

    fn chain(&self) -> Result<(Mechanism, f64), RigError> {
        self.check_chain(|_| false)?;
        let figure = self.figure;
        let last = self.bones[self.bones.len() - 1];
        let at = figure.position(last);
        let is_apart = |vector: &DVec3| vector.length() > 1e-4 * figure.size;
        let arriving =
            figure.skeleton.ancestors(last).map(|above| at - figure.position(above)).find(is_apart);
        let arriving = arriving.unwrap_or(figure.up() * 0.1 * figure.size);
        let to_children =
            figure.skeleton.children(last).iter().map(|&child| figure.position(child) - at);
        let straightest = to_children.filter(is_apart).min_by(|one, other| {
            one.angle_between(arriving).total_cmp(&other.angle_between(arriving))
        });
        let tip = self.point("tip", self.fields.tip)?.filter(|tip| is_apart(&(*tip - at)));
        let tip = tip.unwrap_or(at + straightest.unwrap_or(arriving * 0.75));
        let size =
            figure.segments_through(&self.bones, Some(tip)).into_iter().map(DVec3::length).sum();
        Ok((
            Mechanism::Limb(Box::new(RigLimb::chain(
                figure,
                &self.bones,
                tip,
                self.bends_toward()?,
            ))),
            size,
        ))
    }

    fn limb(
        &self,
        character: &Character,
        hips: Option<Bone>,
        centre: DVec3,
    ) -> Result<(Mechanism, f64), RigError> {
        let (figure, first, fields) = (self.figure, self.bones[0], self.fields);
        let skeleton = &figure.skeleton;
        let is_outside = |bone| {
            bone != first && !skeleton.is_below(bone, first) && !skeleton.is_below(first, bone)
        };
        // A foot left over from an IK rig hangs from the root. One inside another limb is a mistake.
        self.check_chain(|end| {
            let from_trunk =
                skeleton.parent(end).is_none_or(|parent| skeleton.is_below(first, parent));
            is_outside(end)
                && (from_trunk || hips.is_some_and(|hips| !skeleton.is_below(end, hips)))
        })?;
        let segments = figure.segments_through(&self.bones, None);
        let length: f64 = segments.iter().map(|segment| segment.length()).sum();
        if let Some(index) = segments.iter().position(|segment| segment.length() <= 1e-4 * length) {
            let (bone, next) =
                (self.name_of(self.bones[index]), self.name_of(self.bones[index + 1]));
            return Err(self.error("bones", format!("{bone} and {next} are in the same place")));
        }
        let followers = self.find_all("followers", fields.followers.as_ref())?;
        if let Some(&inside) = followers.iter().find(|&&bone| !is_outside(bone)) {
            return Err(self.error(
                "followers",
                format!("{} is part of the limb, or above it", self.name_of(inside)),
            ));
        }

        let role = self.part.role;
        let toward = self
            .bends_toward()?
            .unwrap_or_else(|| usual_bend(self.part, segments[0], figure.up(), figure.forward()));
        let mut limb = RigLimb::jointed(figure, &self.bones, followers, toward);
        limb.mix = fields.mix.unwrap_or_default();
        for bone in self.find_all("twist_bones", fields.twist_bones.as_ref())? {
            if !limb.add_twist_bone(figure, bone) {
                return Err(self.error(
                    "twist_bones",
                    format!("{} hangs from none of the limb's segments", self.name_of(bone)),
                ));
            }
        }
        limb.blade = self.find_one("blade", fields.blade.as_ref())?;
        if let Some(blade) = limb.blade.filter(|&blade| !skeleton.is_below(first, blade)) {
            return Err(self.error(
                "blade",
                format!("{} is not above {}", self.name_of(blade), self.name_of(first)),
            ));
        }
        let outward = figure.left() * (figure.position(first) - centre).dot(figure.left()).signum();
        // Turning about the line to the end takes the second joint toward minus its hinge.
        limb.outward = -(limb.rest_frame(figure, 0) * DVec3::Z).dot(outward).signum() as f32;
        if role == Role::Leg || (role == Role::Other && self.kind == Kind::Fold) {
            let corner = |index: usize| self.point("sole", fields.sole.map(|sole| sole[index]));
            let hints = FootHints {
                ball_bone: self.ball(&limb)?,
                heel: self.point("heel", fields.heel)?,
                toe: self.point("toe", fields.toe)?,
                sole: corner(0)?.zip(corner(1)?).map(Into::into),
                outward,
                leg_length: length,
            };
            limb.foot = Some(Foot::new(figure, character, &limb, &hints));
        }
        Ok((Mechanism::Limb(Box::new(limb)), length))
    }

    fn ball(&self, limb: &RigLimb) -> Result<Option<Bone>, RigError> {
        let end = self.bones[self.bones.len() - 1];
        let in_foot = |ball| {
            limb.followers.iter().chain([&end]).any(|&top| self.figure.skeleton.is_below(ball, top))
        };
        match self.find_one("ball", self.fields.ball.as_ref())? {
            Some(ball) if !in_foot(ball) => Err(self.error(
                "ball",
                format!("{} is not below {}", self.name_of(ball), self.name_of(end)),
            )),
            ball => Ok(ball),
        }
    }

    fn add_shapes(&self, component: &mut Component) -> Result<(), RigError> {
        for (name, shape) in &self.fields.shapes {
            let Some(index) = component.handles.iter().position(|handle| handle.answers_to(name))
            else {
                let known = component.handles.iter().map(|handle| &handle.name);
                return Err(
                    self.error("shapes", EditError::unknown("handle", name, known).to_string())
                );
            };
            if !shape.points.iter().flatten().all(|number| number.is_finite()) {
                return Err(
                    self.error("shapes", format!("{name:?} has a point that is not finite"))
                );
            }
            let count = shape.points.len();
            if let Some(index) =
                shape.triangles.iter().flatten().find(|&&index| index as usize >= count)
            {
                return Err(self.error(
                    "shapes",
                    format!("{name:?} uses point {index}, but has {count} points"),
                ));
            }
            component.handles[index].shape = Some(shape.clone());
        }
        Ok(())
    }
}
