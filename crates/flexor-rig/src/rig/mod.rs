//! Components, built once from a description and the rest pose.

mod anatomy;
mod build;
mod component;
mod controls;
mod foot;
mod limb;
mod names;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use flexor::glam::{DMat3, DVec3};
use flexor::{Bone, Skeleton, Vec3};

pub use component::{Allowed, Component, Handle};
pub(crate) use component::{HandleKind, Mechanism, SingleBone};
pub(crate) use foot::Foot;
pub(crate) use limb::{InBetweenBone, LimbJoint, LimbSolver, RigLimb};
pub(crate) use names::EditTarget;

use crate::evaluate::order;
use crate::scene::{ScenePose, SceneTransform};
use crate::{Character, RigDescription, RigError};

/// A character's components, ready to evaluate. It holds no pose, and clones share their data.
#[derive(Clone, Debug)]
pub struct Rig(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    figure: RestFigure,
    description: RigDescription,
    components: Vec<Component>,
    /// Each bone as `bone:NAME`, made when first named.
    loose: Vec<OnceLock<Box<Component>>>,
    /// A point on the plane between left and right, at rest.
    centre: DVec3,
}

/// A component's place in its rig: the described ones, then one for each bone.
pub(crate) type ComponentId = usize;

/// The skeleton at rest, in the scene.
#[derive(Debug)]
pub(crate) struct RestFigure {
    pub(crate) skeleton: Skeleton,
    rest: Vec<SceneTransform>,
    /// Its columns are the character's left, up and forward.
    pub(crate) axes: DMat3,
    /// The diagonal of the box round its body's bones, along those axes.
    pub(crate) size: f64,
    holds_mesh: Vec<bool>,
}

impl RestFigure {
    fn new(character: &Character, description: &RigDescription) -> Result<Self, RigError> {
        let invalid =
            |field, problem: &str| RigError { component: None, field, problem: problem.into() };
        let up = direction(description.up.unwrap_or([0.0, 1.0, 0.0]))
            .ok_or_else(|| invalid("up", "is not a direction"))?;
        let forward = direction(description.forward.unwrap_or([0.0, 0.0, 1.0]))
            .filter(|forward| forward.dot(up).abs() < 0.99)
            .ok_or_else(|| invalid("forward", "is not a direction across `up`"))?;
        let left = up.cross(forward).normalize();

        let skeleton = character.skeleton.clone();
        let mut scene = ScenePose::new(&skeleton, skeleton.rest_pose());
        let rest: Vec<SceneTransform> = skeleton.bones().map(|bone| scene.get(bone)).collect();
        let mut holds_mesh = vec![false; rest.len()];
        for mesh in character.meshes.iter().filter(|mesh| mesh.skin.is_none()) {
            holds_mesh.get_mut(mesh.bone.index()).into_iter().for_each(|holds| *holds = true);
        }
        let axes = DMat3::from_cols(left, up, left.cross(up));
        let mut figure = Self { skeleton, rest, axes, size: 1.0, holds_mesh };
        let hips = description.components.iter().find(|(name, _)| names::same_name(name, "hips"));
        let hips = hips.and_then(|(_, hips)| figure.find_bone(hips.bones.as_ref()?.first()?).ok());
        let body = hips.map_or(&[][..], |hips| figure.skeleton.subtree(hips));
        let sizes = [body, figure.skeleton.order()].map(|bones| figure.diagonal_round(bones));
        figure.size = sizes.into_iter().find(|size| *size > 0.0).unwrap_or(1.0);
        Ok(figure)
    }

    fn diagonal_round(&self, bones: &[Bone]) -> f64 {
        let points = || bones.iter().map(|&bone| self.axes.transpose() * self.position(bone));
        points()
            .reduce(DVec3::min)
            .zip(points().reduce(DVec3::max))
            .map_or(0.0, |(low, high)| low.distance(high))
    }

    pub(crate) fn rest(&self, bone: Bone) -> SceneTransform {
        self.rest[bone.index()]
    }

    pub(crate) fn position(&self, bone: Bone) -> DVec3 {
        self.rest(bone).position()
    }

    pub(crate) fn left(&self) -> DVec3 {
        self.axes.x_axis
    }

    pub(crate) fn up(&self) -> DVec3 {
        self.axes.y_axis
    }

    pub(crate) fn forward(&self) -> DVec3 {
        self.axes.z_axis
    }
}

fn direction(vector: [f32; 3]) -> Option<DVec3> {
    Vec3::from(vector).as_dvec3().try_normalize()
}

impl Rig {
    /// Builds the described components on a character at rest. Changes of rest pose in the
    /// description are not applied here: give the character that already has them.
    ///
    /// # Errors
    /// A bone is unknown, bones are not a chain or belong to two components, or a field does not fit
    /// its component.
    pub fn new(character: &Character, description: &RigDescription) -> Result<Self, RigError> {
        let figure = RestFigure::new(character, description)?;
        let (components, centre) = build::components(&figure, character, description)?;
        let loose = figure.skeleton.bones().map(|_| OnceLock::new()).collect();
        let description = description.clone();
        let rig = Self(Arc::new(Shared { figure, description, components, loose, centre }));
        let defaults: BTreeMap<_, _> =
            rig.components().iter().map(|one| (one.id, one.defaults.clone())).collect();
        match order::order(&rig, &defaults, defaults.keys().copied()) {
            Ok(_) => Ok(rig),
            Err(cycle) => Err(RigError {
                component: None,
                field: "components",
                problem: format!("make {cycle}"),
            }),
        }
    }

    /// The bones.
    pub fn skeleton(&self) -> &Skeleton {
        &self.0.figure.skeleton
    }

    /// What it was built from.
    pub fn description(&self) -> &RigDescription {
        &self.0.description
    }

    /// The description with the soles that were measured. It builds the same rig on the skeleton
    /// alone, with no meshes.
    pub fn measured_description(&self) -> RigDescription {
        let mut description = self.description().clone();
        for (name, fields) in &mut description.components {
            let foot = self.named(name).and_then(|component| component.limb()?.foot);
            fields.sole = fields.sole.or(foot.map(|foot| foot.corners.map(Into::into)));
        }
        description
    }

    /// The described components, from the root outward. Any bone is a component too, as `bone:NAME`.
    pub fn components(&self) -> &[Component] {
        &self.0.components
    }

    /// The component with this name, in any letter case, or `bone:NAME`.
    pub fn component(&self, name: &str) -> Option<&Component> {
        self.named(name)
    }

    /// Internal: it may change in any release.
    ///
    /// The component and handle that an edit would call `name`. A component's name gives the handle
    /// of the same name, or else its [end](Component::end_handle).
    ///
    /// # Errors
    /// Nothing has that name. The message gives the nearest.
    #[doc(hidden)]
    pub fn find_handle(&self, name: &str) -> Result<(&Component, &Handle), crate::EditError> {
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

    pub(crate) fn figure(&self) -> &RestFigure {
        &self.0.figure
    }

    /// Whether one is a clone of the other.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn centre(&self) -> DVec3 {
        self.0.centre
    }

    pub(crate) fn get(&self, id: ComponentId) -> &Component {
        match id.checked_sub(self.0.components.len()) {
            None => &self.0.components[id],
            Some(bone) => self.0.loose[bone]
                .get_or_init(|| Box::new(build::loose_bone(self.figure(), id, Bone::new(bone)))),
        }
    }

    /// The component that moves just this bone: a described one such as `hips`, or else `bone:NAME`.
    pub(crate) fn component_of_bone(&self, bone: Bone) -> &Component {
        let described = self.components().iter().find(|component| {
            matches!(component.body, Mechanism::Bone(_)) && component.bones() == [bone]
        });
        described.unwrap_or_else(|| self.get(self.components().len() + bone.index()))
    }

    pub(crate) fn hips(&self) -> Option<&Component> {
        self.named("hips")
    }
}
