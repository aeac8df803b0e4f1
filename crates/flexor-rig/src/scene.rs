//! Bones in the scene, in double precision, so that a limb is as exact far from the origin as at it.

use std::ops::Mul;

use flexor::glam::{DAffine3, DMat3, DQuat, DVec3};
use flexor::{Bone, Pose, Skeleton, Transform, Vec3};

use crate::rotation::{SAME_ROTATION, angle_of};

/// A matrix with the rotation that goes with it. The rotation is always proper: a mirroring matrix
/// counts as that rotation with all three axes negated, which makes rotations multiply as matrices do.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placed {
    pub(crate) matrix: DAffine3,
    pub(crate) rotation: DQuat,
}

impl Placed {
    pub(crate) const IDENTITY: Self =
        Self { matrix: DAffine3::IDENTITY, rotation: DQuat::IDENTITY };

    fn from_local(local: &Transform) -> Self {
        let rotation = local.rotation.as_dquat().normalize();
        let (scale, translation) = (local.scale.as_dvec3(), local.translation.as_dvec3());
        let matrix = DAffine3::from_scale_rotation_translation(scale, rotation, translation);
        Self { matrix, rotation: rotation * half_turn_of(local.scale) }
    }

    pub(crate) fn position(&self) -> DVec3 {
        self.matrix.translation
    }

    pub(crate) fn inverse(&self) -> Self {
        Self { matrix: self.matrix.inverse(), rotation: self.rotation.inverse() }
    }

    /// Whether it moves nothing within `size` of `near` by as much as `f32` could show.
    pub(crate) fn is_still(&self, near: DVec3, size: f64) -> bool {
        self.matrix.matrix3.abs_diff_eq(DMat3::IDENTITY, 1e-9)
            && self.matrix.transform_point3(near).distance(near) <= 1e-9 * size
    }
}

impl Mul for Placed {
    type Output = Self;

    fn mul(self, inner: Self) -> Self {
        Self { matrix: self.matrix * inner.matrix, rotation: self.rotation * inner.rotation }
    }
}

/// The half turn that the signs of a scale amount to.
fn half_turn_of(scale: Vec3) -> DQuat {
    match scale.to_array().map(|axis| axis < 0.0) {
        [x, y, z] if x == y && y == z => DQuat::IDENTITY,
        [_, y, z] if y == z => DQuat::from_xyzw(1.0, 0.0, 0.0, 0.0),
        [x, _, z] if x == z => DQuat::from_xyzw(0.0, 1.0, 0.0, 0.0),
        _ => DQuat::from_xyzw(0.0, 0.0, 1.0, 0.0),
    }
}

/// A pose whose bones are placed in the scene as they are asked for.
#[derive(Clone, Debug)]
pub(crate) struct Scene {
    skeleton: Skeleton,
    pose: Pose,
    /// A bone is only here if its parent is.
    placed: Vec<Option<Placed>>,
    unplaced: Vec<Bone>,
}

impl Scene {
    pub(crate) fn new(skeleton: &Skeleton, pose: Pose) -> Self {
        let placed = vec![None; pose.len()];
        Self { skeleton: skeleton.clone(), pose, placed, unplaced: Vec::new() }
    }

    pub(crate) fn pose(&self) -> &Pose {
        &self.pose
    }

    pub(crate) fn into_pose(self) -> Pose {
        self.pose
    }

    pub(crate) fn get(&mut self, bone: Bone) -> Placed {
        let mut placed = Placed::IDENTITY;
        for above in std::iter::once(bone).chain(self.skeleton.ancestors(bone)) {
            if let Some(known) = self.placed[above.index()] {
                placed = known;
                break;
            }
            self.unplaced.push(above);
        }
        while let Some(bone) = self.unplaced.pop() {
            placed = placed * Placed::from_local(&self.pose[bone]);
            self.placed[bone.index()] = Some(placed);
        }
        placed
    }

    pub(crate) fn parent_of(&mut self, bone: Bone) -> Placed {
        self.skeleton.parent(bone).map_or(Placed::IDENTITY, |parent| self.get(parent))
    }

    /// Puts a bone at a place in the scene. Its translation keeps its bits unless it would move by more
    /// than `slack`, and so does its rotation unless it turns. Nothing that is not finite is written.
    pub(crate) fn place(&mut self, bone: Bone, position: DVec3, rotation: DQuat, slack: f64) {
        let (parent, mut local) = (self.parent_of(bone), self.pose[bone]);
        if parent.matrix.transform_point3(local.translation.as_dvec3()).distance(position) > slack {
            local.translation = parent.matrix.inverse().transform_point3(position).as_vec3();
        }
        let old = local.rotation.as_dquat();
        let new = parent.rotation.inverse() * rotation * half_turn_of(local.scale).inverse();
        if angle_of(old.inverse() * new) > SAME_ROTATION {
            local.rotation = if new.dot(old) < 0.0 { -new } else { new }.normalize().as_quat();
        }
        self.set_local(bone, local);
    }

    /// Scales a bone as nearly as its own axes allow by `stretch`, which is in the scene's axes.
    /// Returns the stretch that it got.
    pub(crate) fn stretch(&mut self, bone: Bone, stretch: DMat3) -> DMat3 {
        let axes = DMat3::from_quat(self.get(bone).rotation);
        let factors = (axes.transpose() * stretch * axes).diagonal();
        if factors.abs_diff_eq(DVec3::ONE, 1e-6) {
            return DMat3::IDENTITY;
        }
        let local = self.pose[bone];
        self.set_local(bone, local.with_scale(local.scale * factors.as_vec3()));
        axes * DMat3::from_diagonal(factors) * axes.transpose()
    }

    fn set_local(&mut self, bone: Bone, local: Transform) {
        if local == self.pose[bone] || !local.is_finite() {
            return;
        }
        self.pose[bone] = local;
        if self.placed[bone.index()].is_some() {
            self.skeleton.subtree(bone).iter().for_each(|below| self.placed[below.index()] = None);
        }
    }
}

/// A scale along the axes of `frame`, as a matrix in the axes outside it.
pub(crate) fn stretch_along(frame: DQuat, scale: Vec3) -> DMat3 {
    let axes = DMat3::from_quat(frame);
    axes * DMat3::from_diagonal(scale.as_dvec3()) * axes.transpose()
}

/// Whether a stretch that was written is visibly not the one that was wanted.
pub(crate) fn is_sheared(written: DMat3, wanted: DMat3) -> bool {
    !(wanted.inverse() * written).abs_diff_eq(DMat3::IDENTITY, 0.01)
}
