//! The skeleton at rest, with the character's own axes and size, from which components are measured.

use flexor::anatomy::{BodyPart, Role};
use flexor::glam::{DMat3, DVec3};
use flexor::{Bone, Skeleton, Vec3};

use crate::scene::{ScenePose, SceneTransform};
use crate::{Character, EditError, RigDescription, RigError};

/// `forward` is refused if its cosine with `up` is this or more.
const NEARLY_PARALLEL: f64 = 0.99;

/// Two joints nearer than this fraction of the figure's size, or of the limb's, are in one place.
pub(super) const SAME_PLACE: f64 = 1e-4;

/// The skeleton at rest, in the scene.
#[derive(Debug)]
pub(crate) struct RestFigure {
    pub(crate) skeleton: Skeleton,
    rest: Vec<SceneTransform>,
    /// The inverse of each one's axes.
    pub(crate) rest_inverses: Vec<DMat3>,
    /// Its columns are the character's left, up and forward.
    pub(crate) axes: DMat3,
    /// The diagonal of the box round the hips and all bones below them, along those axes.
    pub(crate) size: f64,
    /// For each bone, whether a mesh with no skin hangs from it.
    pub(super) holds_mesh: Vec<bool>,
}

impl RestFigure {
    /// `parts` are those of the description's components.
    pub(super) fn new(
        character: &Character,
        description: &RigDescription,
        parts: &[BodyPart],
    ) -> Result<Self, RigError> {
        let skeleton = character.skeleton.clone();
        let mut scene = ScenePose::new(&skeleton, skeleton.rest_pose());
        let rest: Vec<SceneTransform> = skeleton.bones().map(|bone| scene.get(bone)).collect();
        let mut holds_mesh = vec![false; rest.len()];
        for mesh in character.meshes.iter().filter(|mesh| mesh.skin.is_none()) {
            if let Some(holds) = holds_mesh.get_mut(mesh.bone.index()) {
                *holds = true;
            }
        }
        let axes = axes_of(description)?;
        let rest_inverses = rest.iter().map(|bone| bone.matrix.matrix3.inverse()).collect();
        let mut figure = Self { skeleton, rest, rest_inverses, axes, size: 1.0, holds_mesh };

        let described = description.components.values().zip(parts);
        let mut hips = described.filter(|(_, part)| part.role == Role::Hips);
        let hips = hips.find_map(|(fields, _)| figure.bone_named(fields.bones.as_ref()?.first()?));
        let body = hips.map_or(&[][..], |hips| figure.skeleton.subtree(hips));
        let sizes = [body, figure.skeleton.order()].map(|bones| figure.diagonal_round(bones));
        figure.size = sizes.into_iter().find(|size| *size > 0.0).unwrap_or(1.0);
        Ok(figure)
    }

    fn diagonal_round(&self, bones: &[Bone]) -> f64 {
        let points = bones.iter().map(|&bone| self.axes.transpose() * self.position(bone));
        let low = points.clone().reduce(DVec3::min);
        let high = points.reduce(DVec3::max);
        low.zip(high).map_or(0.0, |(low, high)| low.distance(high))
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

    /// The vectors from each of these bones to the next, and from the last to `tip`.
    pub(super) fn segments_through(&self, bones: &[Bone], tip: Option<DVec3>) -> Vec<DVec3> {
        let points: Vec<DVec3> = bones.iter().map(|&bone| self.position(bone)).chain(tip).collect();
        points.windows(2).map(|pair| pair[1] - pair[0]).collect()
    }

    /// The bone with exactly this name, or else the only one that differs from it in letter case.
    pub(super) fn bone_named(&self, name: &str) -> Option<Bone> {
        let skeleton = &self.skeleton;
        skeleton.find(name).or_else(|| {
            let mut alike = skeleton.bones().filter(|&bone| same_name(skeleton.name(bone), name));
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    /// As [`bone_named`](Self::bone_named), with an error that gives the nearest name.
    pub(crate) fn find_bone(&self, name: &str) -> Result<Bone, EditError> {
        let names = self.skeleton.bones().map(|bone| self.skeleton.name(bone));
        self.bone_named(name).ok_or_else(|| EditError::unknown("bone", name, names))
    }
}

fn axes_of(description: &RigDescription) -> Result<DMat3, RigError> {
    let invalid =
        |field, problem: &str| RigError { component: None, field, problem: problem.into() };
    let up = direction(description.up.unwrap_or([0.0, 1.0, 0.0]))
        .ok_or_else(|| invalid("up", "is not a direction"))?;
    let forward = direction(description.forward.unwrap_or([0.0, 0.0, 1.0]))
        .filter(|forward| forward.dot(up).abs() < NEARLY_PARALLEL)
        .ok_or_else(|| invalid("forward", "is not a direction across `up`"))?;
    let left = up.cross(forward).normalize();
    Ok(DMat3::from_cols(left, up, left.cross(up)))
}

/// The unit vector, unless it is zero or not finite.
pub(super) fn direction(vector: [f32; 3]) -> Option<DVec3> {
    Vec3::from(vector).as_dvec3().try_normalize()
}

/// Whether two names differ only in letter case.
pub(super) fn same_name(one: &str, other: &str) -> bool {
    one.chars().flat_map(char::to_lowercase).eq(other.chars().flat_map(char::to_lowercase))
}
