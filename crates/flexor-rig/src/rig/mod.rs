//! A rig: components, built once from a description and the rest pose.
//!
//! Each described component is checked (`entry`), measured on the rest pose (`mechanism`), and given
//! its handles and channels (`controls`). Nothing here holds a pose or changes afterward.

mod anatomy;
mod build;
mod component;
mod controls;
mod dependencies;
mod entry;
mod figure;
mod foot;
mod labels;
mod limb;
mod mechanism;
mod names;
mod rest;
mod skin;
mod tip;

use std::sync::{Arc, OnceLock};

use flexor::anatomy::{Anatomy, BodyPart, Role};
use flexor::glam::DVec3;
use flexor::{Bone, Skeleton, Vec3};

pub use component::{Allowed, Component, Handle};
pub(crate) use component::{ComponentId, HandleKind};
pub(crate) use dependencies::followed_bones;
pub(crate) use figure::RestFigure;
pub(crate) use limb::{InBetweenBone, LimbSolver, RigLimb};
pub(crate) use mechanism::Mechanism;

use crate::body_shape::BodyShape;
use crate::{Character, EditError, Face, RigDescription, RigError};

/// A character's components, ready to evaluate. It holds no pose, and clones share their data.
#[derive(Clone, Debug)]
pub struct Rig(Arc<RigData>);

#[derive(Debug)]
struct RigData {
    figure: RestFigure,
    description: RigDescription,
    components: Vec<Component>,
    /// For each of those, the ids of those that it [hangs from](Component::hangs_from).
    hanging_from: Vec<Box<[ComponentId]>>,
    anatomy: Anatomy,
    face: Face,
    /// The anatomy's [`parents`](Anatomy::parents).
    body_parents: Vec<Option<Bone>>,
    /// Each bone as `bone:NAME`, made when it is first named.
    bone_components: Vec<OnceLock<Box<Component>>>,
    /// A point on the plane between left and right, at rest.
    centre: DVec3,
    /// Measured when it is first needed, with the mark of the meshes that it was measured on.
    body_shape: OnceLock<(MeshMark, Arc<BodyShape>)>,
}

/// Each mesh's number of vertices, and its last one.
type MeshMark = Vec<(usize, Option<Vec3>)>;

impl Rig {
    /// Builds the described components on a character at rest.
    ///
    /// The description's [`rest`](RigDescription::rest) changes are made first, unless the character
    /// has them already. The rig's [`skeleton`](Self::skeleton) then differs from the character's: to
    /// draw its poses, use the meshes of [`Character::with_rest_changes`].
    ///
    /// # Errors
    /// A bone is unknown, bones are not a chain or belong to two components, a role or another field
    /// does not suit its component, or components wait for each other in a cycle.
    pub fn new(character: &Character, description: &RigDescription) -> Result<Self, RigError> {
        let character = &*rest::with_described_rest(character, description)?;
        let parts = description.body_parts();
        let figure = RestFigure::new(character, description, &parts)?;
        let build::BuiltComponents { components, centre } =
            build::described_components(&figure, character, description, &parts)?;
        let invalid = |field, problem| RigError { component: None, field, problem };
        if let Some(cycle) = dependencies::find_cycle(&figure.skeleton, &components) {
            let names = cycle.iter().map(|&id| components[id].name().to_owned());
            let cycle = EditError::Cycle { frame: None, components: names.collect() };
            return Err(invalid("components", format!("make {cycle}")));
        }
        let anatomy = anatomy::anatomy_of(&figure, &components)
            .map_err(|error| invalid("forward", error.to_string()))?;
        let bone_components = figure.skeleton.bones().map(|_| OnceLock::new()).collect();
        let body_parents = anatomy.parents(&figure.skeleton);
        let hanging_from = |component: &Component| {
            let above =
                components.iter().filter(|other| component.hangs_from(&figure.skeleton, other));
            above.map(|other| other.id).collect()
        };
        let hanging_from = components.iter().map(hanging_from).collect();
        let description = description.clone();
        Ok(Self(Arc::new(RigData {
            figure,
            description,
            components,
            hanging_from,
            anatomy,
            face: character.face.clone(),
            body_parents,
            bone_components,
            centre,
            body_shape: OnceLock::new(),
        })))
    }

    /// What the body is made of. Each entry's part is that of a [component](Self::component_for).
    pub fn anatomy(&self) -> &Anatomy {
        &self.0.anatomy
    }

    /// The character's morphs and expressions. A shot keys them as the component
    /// [`face`](crate::Edit::FACE), which has no bones and so is not among [`components`](Self::components).
    pub fn face(&self) -> &Face {
        &self.0.face
    }

    /// The described component that is this part of the body. No two are the same part.
    pub fn component_for(&self, part: BodyPart) -> Option<&Component> {
        self.components().iter().find(|component| component.part() == part)
    }

    /// The described components that have this role, from the root outward.
    pub fn components_of(&self, role: Role) -> impl Iterator<Item = &Component> {
        self.components().iter().filter(move |component| component.role() == role)
    }

    /// The component that carries the whole character.
    pub fn root(&self) -> Option<&Component> {
        self.components_of(Role::Root).next()
    }

    /// The component of the pelvis.
    pub fn hips(&self) -> Option<&Component> {
        self.components_of(Role::Hips).next()
    }

    /// The component of the skull.
    pub fn head(&self) -> Option<&Component> {
        self.component_for(BodyPart::new(Role::Head))
    }

    /// The described component that is the same part on the other side, even if its joints differ.
    pub fn partner(&self, component: &Component) -> Option<&Component> {
        self.component_for(component.part().opposite()?)
    }

    /// The bones, with the rest pose that the rig was built on.
    pub fn skeleton(&self) -> &Skeleton {
        &self.0.figure.skeleton
    }

    /// What it was built from.
    pub fn description(&self) -> &RigDescription {
        &self.0.description
    }

    /// The description with the soles and tips that were measured. It builds the same rig on the skeleton
    /// alone, with no meshes.
    pub fn measured_description(&self) -> RigDescription {
        let mut description = self.description().clone();
        for (name, fields) in &mut description.components {
            let Some(limb) = self.component_named(name).and_then(Component::limb) else { continue };
            if limb.ends_at_point() {
                let tip = limb.rest_position(self.figure(), limb.segment_count());
                fields.tip = fields.tip.or(Some(tip.as_vec3().into()));
            } else {
                fields.sole =
                    fields.sole.or(limb.foot.map(|foot| foot.sole.corners.map(Into::into)));
            }
        }
        description
    }

    /// The described components, from the root outward. Any bone is a component too, as `bone:NAME`.
    pub fn components(&self) -> &[Component] {
        &self.0.components
    }

    /// The component with this name, in any letter case, or `bone:NAME`.
    pub fn component(&self, name: &str) -> Option<&Component> {
        self.component_named(name)
    }

    /// Internal: it may change in any release.
    ///
    /// The component and handle that an edit would call `name`. A component's name gives the handle
    /// of the same name, or else its [end](Component::end_handle).
    ///
    /// # Errors
    /// Nothing has that name. The message gives the nearest.
    #[doc(hidden)]
    pub fn find_handle(&self, name: &str) -> Result<(&Component, &Handle), EditError> {
        let target = self.find_target(name)?;
        Ok((target.component, target.handle_or_own().unwrap_or(target.component.end_handle())))
    }

    /// The character's own left in the scene, at rest.
    pub fn left(&self) -> Vec3 {
        self.figure().left().as_vec3()
    }

    /// From the character's feet toward the sky, at rest.
    pub fn up(&self) -> Vec3 {
        self.figure().up().as_vec3()
    }

    /// The way the character faces, at rest.
    pub fn forward(&self) -> Vec3 {
        self.figure().forward().as_vec3()
    }

    /// The shape of a character that has this rig. The first to be asked about is measured only once.
    pub(crate) fn body_shape(&self, character: &Character) -> Arc<BodyShape> {
        let meshes = character.meshes.iter();
        let mark: MeshMark =
            meshes.map(|mesh| (mesh.positions.len(), mesh.positions.last().copied())).collect();
        let measure = || Arc::new(BodyShape::new(character, self.anatomy()));
        let (known, shape) = self.0.body_shape.get_or_init(|| (mark.clone(), measure()));
        if *known == mark { Arc::clone(shape) } else { measure() }
    }

    pub(crate) fn figure(&self) -> &RestFigure {
        &self.0.figure
    }

    /// The bones that a bone goes with, nearest first, wherever the file hangs it.
    pub(crate) fn carriers_of(&self, bone: Bone) -> impl Iterator<Item = Bone> {
        let parents = &self.0.body_parents;
        let upward = std::iter::successors(parents[bone.index()], |above| parents[above.index()]);
        upward.take(parents.len())
    }

    /// Whether `upper` takes `lower` with it, directly or through other components.
    pub(crate) fn carries(&self, upper: &Component, lower: &Component) -> bool {
        let top = lower.tops[0];
        (upper.tops.contains(&top) && lower.hangs_from(self.skeleton(), upper))
            || self.carriers_of(top).any(|bone| upper.tops.contains(&bone))
    }

    /// Whether one is a clone of the other.
    pub(crate) fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// A point on the plane between left and right, at rest.
    pub(crate) fn centre(&self) -> DVec3 {
        self.0.centre
    }

    pub(crate) fn component_at(&self, id: ComponentId) -> &Component {
        match id.checked_sub(self.0.components.len()) {
            None => &self.0.components[id],
            Some(bone) => self.0.bone_components[bone].get_or_init(|| {
                Box::new(build::bone_component(self.figure(), id, Bone::new(bone)))
            }),
        }
    }

    /// [`Component::hangs_from`], which is known beforehand for two described components.
    #[inline]
    pub(crate) fn hangs_from(&self, component: &Component, other: ComponentId) -> bool {
        match self.0.hanging_from.get(component.id) {
            Some(above) if other < self.0.components.len() => above.contains(&other),
            _ => component.hangs_from(self.skeleton(), self.component_at(other)),
        }
    }

    /// The component that moves just this bone: a described one such as `hips`, or else `bone:NAME`.
    pub(crate) fn component_of_bone(&self, bone: Bone) -> &Component {
        let described = self.components().iter().find(|component| {
            matches!(component.mechanism, Mechanism::Bone(_)) && component.bones() == [bone]
        });
        described.unwrap_or_else(|| self.component_at(self.components().len() + bone.index()))
    }
}
