//! Left for right. Limbs are mirrored by their own frames, so the two sides' bone axes do not matter.

use flexor::Bone;
use flexor::glam::{DQuat, DVec3};

use super::keying::Sides;
use super::stage::ComponentEditor;
use crate::edit::bone_target;
use crate::rig::{Component, HandleKind, Mechanism, Rig};
use crate::scene::SceneTransform;
use crate::shot::track::Approach;
use crate::values::{ChannelSlot, ComponentChannels, ResolvedSpace, Setting};
use crate::{Ease, EditError, Operation, Pin, Shot, Side, Space};

#[derive(Clone, Copy, Debug)]
struct Plane {
    point: DVec3,
    normal: DVec3,
}

impl Plane {
    fn at_rest(rig: &Rig) -> Self {
        Self { point: rig.centre(), normal: rig.figure().left() }
    }

    fn carried(self, by: SceneTransform) -> Self {
        Self { point: by.matrix.transform_point3(self.point), normal: by.rotation * self.normal }
    }

    fn vector(self, vector: DVec3) -> DVec3 {
        vector.reflect(self.normal)
    }

    fn point(self, point: DVec3) -> DVec3 {
        self.point + self.vector(point - self.point)
    }

    /// X and Y are reflected, and Z is reflected and reversed, which keeps the frame right-handed.
    fn frame(self, frame: DQuat) -> DQuat {
        DQuat::from_vec4(self.normal.extend(0.0)) * frame * DQuat::from_xyzw(0.0, 0.0, 1.0, 0.0)
    }
}

/// A component, and the one that is to be its mirror image.
type Pair<'a> = (&'a Component, &'a Component);

/// A component, its other side (or itself, in the middle of the body) and the plane between them.
#[derive(Clone, Copy)]
pub(super) struct Reflection<'a> {
    pub(super) from: &'a Component,
    pub(super) to: &'a Component,
    plane: Plane,
    /// The mirror image of the identity, at rest.
    rest_plane_frame: DQuat,
}

impl Rig {
    /// The other side: by name, or for `bone:NAME` by where it is at rest. It has the same handles.
    pub fn other_side(&self, component: &Component) -> Option<&Component> {
        let other = match bone_target(component.name()) {
            Some(_) => self.component_of_bone(self.other_bone(component.bones()[0])?),
            None => self.component(&component.other_name()?)?,
        };
        let parts = |component: &Component| {
            component.handles().iter().map(|handle| handle.part).collect::<Vec<_>>()
        };
        (parts(other) == parts(component)).then_some(other)
    }

    /// Those of the components that are on one side, each with its other side.
    pub(super) fn mirrored_pairs<'a>(
        &'a self,
        components: &[&'a Component],
        side: Side,
    ) -> Vec<Pair<'a>> {
        let leftward =
            |one: &Component| self.figure().position(one.bones()[0]).dot(self.figure().left());
        let is_on_side = |(from, to): &Pair<'_>| {
            let by_name = from
                .other_name()
                .filter(|_| bone_target(from.name()).is_none())
                .map(|other| other.ends_with('R'));
            by_name.unwrap_or(leftward(from) > leftward(to)) == (side == Side::Left)
        };
        components
            .iter()
            .filter_map(|&from| Some((from, self.other_side(from)?)))
            .filter(is_on_side)
            .collect()
    }

    /// Each component after its other side, or after itself if it is in the middle of the body.
    pub(super) fn flipped_pairs<'a>(&'a self, components: &[&'a Component]) -> Vec<Pair<'a>> {
        let is_middle = |one: &Component| {
            !one.is_root() && one.other_name().is_none() && one.id < self.components().len()
        };
        let pair =
            |&to: &&'a Component| Some((self.other_side(to).or(is_middle(to).then_some(to))?, to));
        let mut pairs: Vec<_> = components.iter().filter_map(pair).collect();
        // A bone that is keyed on one side only must still reach the other.
        let unkeyed =
            pairs.iter().filter(|(from, _)| !components.iter().any(|one| one.id == from.id));
        pairs.extend(unkeyed.map(|&(from, to)| (to, from)).collect::<Vec<_>>());
        pairs
    }

    fn other_bone(&self, bone: Bone) -> Option<Bone> {
        let paired = self.components().iter().find_map(|component| {
            let index = component.bones().iter().position(|own| *own == bone)?;
            self.other_side(component)?.bones().get(index).copied()
        });
        let (figure, skeleton) = (self.figure(), self.skeleton());
        let (image, depth) =
            (Plane::at_rest(self).point(figure.position(bone)), skeleton.ancestors(bone).count());
        let (near, off_centre) = (0.01 * figure.size, image.distance(figure.position(bone)));
        let miss = |other: &Bone| figure.position(*other).distance(image);
        let alike = skeleton.bones().filter(|other| {
            miss(other) < near.min(off_centre / 2.0) && skeleton.ancestors(*other).count() == depth
        });
        // Helpers often share a place, and then the two sides' names differ least.
        let unlikeness =
            |other: &Bone| strsim::levenshtein(skeleton.name(*other), skeleton.name(bone));
        paired.or_else(|| alike.filter(|_| off_centre > 1e-3 * near).min_by_key(unlikeness))
    }

    fn mirrored_bone_name(&self, name: &str) -> Result<String, EditError> {
        let bone = self.figure().find_bone(bone_target(name).unwrap_or(name))?;
        Ok(self.skeleton().name(self.other_bone(bone).unwrap_or(bone)).to_owned())
    }
}

impl Reflection<'_> {
    fn frame(&self, part: HandleKind, frame: DQuat) -> DQuat {
        let rest = |component: &Component| {
            component
                .handles()
                .iter()
                .find(|handle| handle.part == part)
                .map_or(DQuat::IDENTITY, |handle| handle.rest_rotation.as_dquat())
        };
        match self.from.body {
            // A free bone's frame follows no anatomy, so it is its turn from rest that is mirrored.
            Mechanism::Bone(_) => {
                self.plane.frame(frame * rest(self.from).inverse())
                    * self.rest_plane_frame.inverse()
                    * rest(self.to)
            }
            _ => self.plane.frame(frame),
        }
    }

    /// What the other side must do for the mirror image of `operation` on `part`.
    pub(super) fn operation(
        &self,
        rig: &Rig,
        part: HandleKind,
        operation: &Operation,
    ) -> Result<Operation, EditError> {
        let plane = self.plane;
        Ok(match operation {
            Operation::MoveTo(point) => Operation::MoveTo(plane.point(point.as_dvec3()).as_vec3()),
            Operation::MoveBy(vector) => {
                Operation::MoveBy(plane.vector(vector.as_dvec3()).as_vec3())
            }
            Operation::RotateBy { axis, degrees } => Operation::RotateBy {
                axis: -plane.vector(axis.as_dvec3()).as_vec3(),
                degrees: *degrees,
            },
            Operation::RotateTo(frame) => {
                Operation::RotateTo(self.frame(part, frame.as_dquat()).as_quat())
            }
            Operation::Set(changes) => {
                let mirrored = |(name, value): (&String, &f32)| {
                    Ok((name.clone(), value * mirror_sign(self.from.channel(name)?.slot)))
                };
                Operation::Set(changes.iter().map(mirrored).collect::<Result<_, EditError>>()?)
            }
            Operation::Space(Space::Bone(name)) => {
                Operation::Space(Space::Bone(rig.mirrored_bone_name(name)?))
            }
            Operation::Pin(pin @ Pin { to: Some(name), .. }) => {
                Operation::Pin(pin.clone().with_bone(rig.mirrored_bone_name(name)?))
            }
            same => same.clone(),
        })
    }

    /// The other side's channels for the mirror image of `source`.
    fn values(
        &self,
        source: &ComponentEditor<'_>,
        target: &ComponentEditor<'_>,
    ) -> ComponentChannels {
        let settled = source.settled(&source.values);
        let copies_channels = self.from.is_layered() && self.from.mix() == self.to.mix();
        let mut values = target.values.reset();
        for channel in self.to.channels() {
            let is_copied = match channel.slot {
                ChannelSlot::Setting(Setting::Path) => false,
                ChannelSlot::Setting(_) | ChannelSlot::Scale(..) | ChannelSlot::Blade(_) => true,
                slot => copies_channels && (slot.is_fk() || settled.space == values.space),
            };
            if is_copied {
                values[channel.slot] = settled[channel.slot] * mirror_sign(channel.slot);
            }
        }
        if !self.to.is_layered() {
            // Whole turns are counted from these.
            for (joint, source) in values.joints.iter_mut().zip(&settled.joints) {
                joint.rotate.x = -source.rotate.x;
            }
            values.offsets.orient.x =
                if self.to.end_handle().allows().rotates { -settled.offsets.orient.x } else { 0.0 };
        }
        let parts = self.from.handles().iter().map(|handle| handle.part);
        let mirrored =
            |(part, (position, frame))| (self.plane.point(position), self.frame(part, frame));
        let places: Vec<_> = parts.zip(source.places(&settled)).map(mirrored).collect();
        target.posed_like(
            &values,
            &places,
            source.overreach(&settled),
            values.space != ResolvedSpace::Parent,
        )
    }
}

/// Offsets are reversed across the body, and so are turns about a joint's own X and Y.
fn mirror_sign(slot: ChannelSlot) -> f32 {
    match slot {
        ChannelSlot::Goal(0)
        | ChannelSlot::Pole(0)
        | ChannelSlot::Rotate(_, 0 | 1)
        | ChannelSlot::Orient(0 | 1)
        | ChannelSlot::Blade(0 | 1) => -1.0,
        _ => 1.0,
    }
}

impl Shot {
    /// The plane is found at rest. What stands in the world has it carried by `root`, and by a clip's
    /// heading; anything else, by the bone that both sides hang from. `whole` asks for the first.
    pub(super) fn reflection<'a>(
        &self,
        from: &'a Component,
        to: &'a Component,
        frame: u32,
        whole: bool,
    ) -> Reflection<'a> {
        let (at, figure) = (f64::from(frame), self.rig.figure());
        let mut instant = self.evaluate_alone(
            self.base_pose(at),
            self.values(at, Approach::Leaving, Some(from.id)),
            Some(from.id),
        );
        let rest = Plane::at_rest(&self.rig);
        let is_in_world = whole
            || instant
                .values
                .get(&from.id)
                .is_some_and(|values| values.space == ResolvedSpace::World);
        let shared = figure
            .skeleton
            .ancestors(from.tops[0])
            .find(|&above| figure.skeleton.is_below(to.tops[0], above));
        let shared = from.carrier.or(shared);
        let plane = match (is_in_world, shared, self.rig.hips().map(|hips| hips.bones()[0])) {
            (false, Some(shared), _) => {
                rest.carried(instant.scenes.posed.get(shared) * figure.rest(shared).inverse())
            }
            (_, _, Some(hips)) => {
                let heading =
                    rest.carried(instant.scenes.base.get(hips) * figure.rest(hips).inverse());
                let normal =
                    heading.normal.reject_from_normalized(figure.up()).normalize_or(rest.normal);
                let point = instant.scenes.base.get(hips).position()
                    + normal * (rest.point - figure.position(hips)).dot(rest.normal);
                Plane { point, normal }.carried(instant.scenes.world())
            }
            _ => rest.carried(instant.scenes.world()),
        };
        Reflection { from, to, plane, rest_plane_frame: rest.frame(DQuat::IDENTITY) }
    }

    /// Gives the second of each pair the mirror image of the first, as all of them stand now.
    pub(super) fn reflect(
        &mut self,
        pairs: &[Pair<'_>],
        frame: u32,
        whole: bool,
        ease: Option<Ease>,
    ) -> Result<(), EditError> {
        let before = self.clone();
        for &(from, to) in pairs {
            // A clavicle that was just mirrored has not moved the chest, so the plane is still good.
            let reflection = before.reflection(from, to, frame, whole);
            let (source, target) = (
                before.stage(from, frame, Approach::Leaving)?,
                self.stage(to, frame, Approach::Leaving)?,
            );
            let values = reflection.values(&source, &target);
            self.release_if_moved(&target, frame, &values)?;
            self.write_key(&target, frame, &values, Sides::Both, ease)?;
        }
        Ok(())
    }
}
