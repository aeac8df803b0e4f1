//! Moving a bone together with all that goes with it in the body, wherever the file hangs that.

use glam::{Affine3A, Quat, Vec3};

use super::space::NestedSpace;
use crate::anatomy::Anatomy;
use crate::{Bone, Error, PoseWrite, Skeleton};

/// The same bones, each hung from the one that it goes with in the body. Only its hierarchy is of use.
pub(crate) fn body_hierarchy(skeleton: &Skeleton, anatomy: &Anatomy) -> Result<Skeleton, Error> {
    for rider in &anatomy.riders {
        skeleton.check(rider.bone, "a rider")?;
        skeleton.check(rider.carrier, "a rider's carrier")?;
    }
    let parents = anatomy.parents(skeleton).into_iter().map(|parent| parent.map(Bone::index));
    Skeleton::new(&parents.collect::<Vec<_>>(), skeleton.rest())
}

/// A rotation about a point and then a shift, in model space.
#[derive(Clone, Copy)]
pub(crate) struct RigidMotion {
    rotation: Quat,
    /// The same rotation, and the translation.
    matrix: Affine3A,
}

impl RigidMotion {
    pub(crate) fn new(rotation: Quat, pivot: Vec3, shift: Vec3) -> Self {
        let translation = pivot - rotation * pivot + shift;
        Self { rotation, matrix: Affine3A::from_rotation_translation(rotation, translation) }
    }

    fn inverse(self) -> Self {
        Self { rotation: self.rotation.inverse(), matrix: self.matrix.inverse() }
    }

    /// Gives a bone the rotation, about its own origin.
    pub(super) fn rotate(
        self,
        skeleton: &Skeleton,
        pose: &mut (impl PoseWrite + ?Sized),
        bone: Bone,
    ) {
        let Some(parent) = parent_space(skeleton, pose, bone) else { return };
        let rotation =
            (parent.inner_rotation(self.rotation) * pose.local(bone).rotation).normalize();
        if rotation.is_finite() {
            pose.set_rotation(bone, rotation);
        }
    }

    /// Gives a bone all of the motion.
    pub(crate) fn carry(
        self,
        skeleton: &Skeleton,
        pose: &mut (impl PoseWrite + ?Sized),
        bone: Bone,
    ) {
        let Some(parent) = parent_space(skeleton, pose, bone) else { return };
        let old = pose.local(bone).translation;
        let position = parent.to_outer.transform_point3(old);
        let translation =
            old + parent.inner_vector(self.matrix.transform_point3(position) - position);
        if translation.is_finite() {
            pose.set_translation(bone, translation);
            self.rotate(skeleton, pose, bone);
        }
    }
}

fn parent_space(
    skeleton: &Skeleton,
    pose: &(impl PoseWrite + ?Sized),
    bone: Bone,
) -> Option<NestedSpace> {
    let parent = skeleton.parent(bone).map(|parent| skeleton.model_matrix(pose, parent));
    NestedSpace::new(parent.unwrap_or(Affine3A::IDENTITY))
}

/// The bones that the skeleton moves wrongly when one bone moves, parents first.
#[derive(Clone, Debug, Default)]
pub(super) struct Riders(Box<[Correction]>);

#[derive(Clone, Copy, Debug)]
enum Correction {
    /// It goes with the bone, but hangs elsewhere.
    Follow(Bone),
    /// It hangs from the bone, but goes with another.
    Stay(Bone),
}

impl Riders {
    /// `body` is the skeleton's [`body_hierarchy`].
    pub(super) fn of(skeleton: &Skeleton, body: &Skeleton, moved: Bone) -> Self {
        let goes_along = |bone: Bone| bone == moved || body.is_below(bone, moved);
        let correction = |&bone: &Bone| match (
            goes_along(bone),
            skeleton.parent(bone).is_some_and(goes_along),
        ) {
            (true, false) if bone != moved => Some(Correction::Follow(bone)),
            (false, true) => Some(Correction::Stay(bone)),
            _ => None,
        };
        Self(skeleton.order().iter().filter_map(correction).collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Puts them right, once their bone has been given this motion.
    pub(super) fn follow(
        &self,
        skeleton: &Skeleton,
        pose: &mut (impl PoseWrite + ?Sized),
        motion: RigidMotion,
    ) {
        for &correction in &self.0 {
            match correction {
                Correction::Follow(bone) => motion.carry(skeleton, pose, bone),
                Correction::Stay(bone) => motion.inverse().carry(skeleton, pose, bone),
            }
        }
    }
}
