//! Bones in the scene, in double precision, so that a limb is as exact far from the origin as at it.

use std::ops::Mul;

use flexor::glam::{DAffine3, DMat3, DQuat, DVec3};
use flexor::{Bone, Pose, Skeleton, Transform, Vec3};

use crate::rotation::{is_a_turn, unit};

/// A matrix with the rotation that goes with it. The rotation is always proper: a mirroring matrix
/// counts as that rotation with all three axes negated, which makes rotations multiply as matrices do.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SceneTransform {
    pub(crate) matrix: DAffine3,
    pub(crate) rotation: DQuat,
}

impl SceneTransform {
    pub(crate) const IDENTITY: Self =
        Self { matrix: DAffine3::IDENTITY, rotation: DQuat::IDENTITY };

    #[inline(always)]
    pub(crate) fn from_local(local: &Transform) -> Self {
        let (rotation, translation) =
            (unit(local.rotation.as_dquat()), local.translation.as_dvec3());
        let mut placed =
            Self { matrix: DAffine3::from_rotation_translation(rotation, translation), rotation };
        if local.scale != Vec3::ONE {
            placed.matrix.matrix3 =
                placed.matrix.matrix3.mul_diagonal_scale(local.scale.as_dvec3());
            placed.rotation *= half_turn_of(local.scale);
        }
        placed
    }

    pub(crate) fn position(&self) -> DVec3 {
        self.matrix.translation
    }

    #[inline]
    pub(crate) fn inverse(&self) -> Self {
        Self { matrix: self.matrix.inverse(), rotation: self.rotation.inverse() }
    }

    /// Whether it moves nothing within `size` of `near` by as much as `f32` could show.
    pub(crate) fn is_still(&self, near: DVec3, size: f64) -> bool {
        self.matrix.matrix3.abs_diff_eq(DMat3::IDENTITY, 1e-9)
            && self.matrix.transform_point3(near).distance(near) <= 1e-9 * size
    }
}

impl Mul for SceneTransform {
    type Output = Self;

    #[inline(always)]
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
pub(crate) struct ScenePose {
    skeleton: Skeleton,
    pose: Pose,
    /// Whether each bone's entry in `placed` is up to date. If so, its parent's is too.
    known: Vec<bool>,
    placed: Vec<SceneTransform>,
    unplaced: Vec<Bone>,
}

impl ScenePose {
    pub(crate) fn new(skeleton: &Skeleton, pose: Pose) -> Self {
        let (known, placed) = (vec![false; pose.len()], vec![SceneTransform::IDENTITY; pose.len()]);
        Self { skeleton: skeleton.clone(), pose, known, placed, unplaced: Vec::new() }
    }

    /// The pose, to be changed in any way.
    pub(crate) fn pose_mut(&mut self) -> &mut [Transform] {
        self.known.fill(false);
        &mut self.pose
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    pub(crate) fn pose(&self) -> &Pose {
        &self.pose
    }

    pub(crate) fn into_pose(self) -> Pose {
        self.pose
    }

    #[inline]
    pub(crate) fn get(&mut self, bone: Bone) -> SceneTransform {
        *self.look_up(Some(bone))
    }

    #[inline]
    pub(crate) fn parent_of(&mut self, bone: Bone) -> SceneTransform {
        *self.look_up(self.skeleton.parent(bone))
    }

    #[inline]
    fn look_up(&mut self, bone: Option<Bone>) -> &SceneTransform {
        let Some(bone) = bone else { return &SceneTransform::IDENTITY };
        if !self.known[bone.index()] {
            self.work_out(bone);
        }
        &self.placed[bone.index()]
    }

    /// Places a bone, and those above it that are not yet placed.
    fn work_out(&mut self, mut bone: Bone) {
        while let Some(parent) = self.skeleton.parent(bone).filter(|up| !self.known[up.index()]) {
            self.unplaced.push(std::mem::replace(&mut bone, parent));
        }
        let mut next = Some(bone);
        while let Some(bone) = next {
            let local = SceneTransform::from_local(&self.pose[bone]);
            let parent = self.skeleton.parent(bone);
            self.placed[bone.index()] = parent.map_or(local, |up| self.placed[up.index()] * local);
            self.known[bone.index()] = true;
            next = self.unplaced.pop();
        }
    }

    /// Puts a bone at a place in the scene. Its translation keeps its bits unless it would move by more
    /// than `slack`, and so does its rotation unless it turns. Nothing that is not finite is written.
    pub(crate) fn place(&mut self, bone: Bone, position: DVec3, rotation: DQuat, slack: f64) {
        let local = self.pose[bone];
        let parent = self.look_up(self.skeleton.parent(bone));
        let at = parent.matrix.transform_point3(local.translation.as_dvec3());
        let moved = (at.distance_squared(position) > slack * slack)
            .then(|| parent.matrix.inverse().transform_point3(position).as_vec3());
        let rotation = parent.rotation.inverse() * rotation;
        if let Some(translation) = moved.filter(|_| rotation.is_finite()) {
            if !translation.is_finite() {
                return;
            }
            self.local_mut(bone).translation = translation;
        }
        self.turn(bone, rotation);
    }

    /// Gives a bone this rotation in its parent, and says whether that was a turn.
    #[inline]
    pub(crate) fn turn(&mut self, bone: Bone, mut rotation: DQuat) -> bool {
        let local = &self.pose[bone];
        if local.scale != Vec3::ONE {
            rotation *= half_turn_of(local.scale).inverse();
        }
        let change = local.rotation.as_dquat().inverse() * rotation;
        let new = unit(if change.w < 0.0 { -rotation } else { rotation }).as_quat();
        let turns = is_a_turn(change) && new.is_finite();
        if turns {
            self.local_mut(bone).rotation = new;
        }
        turns
    }

    /// Scales a bone as nearly as its own axes allow by `stretch`, which is in the scene's axes.
    /// Returns the stretch that it got.
    pub(crate) fn stretch(&mut self, bone: Bone, stretch: DMat3) -> DMat3 {
        let axes = DMat3::from_quat(self.get(bone).rotation);
        let factors = (axes.transpose() * stretch * axes).diagonal();
        if factors.abs_diff_eq(DVec3::ONE, 1e-6) {
            return DMat3::IDENTITY;
        }
        let scale = self.pose[bone].scale * factors.as_vec3();
        if scale.is_finite() {
            self.local_mut(bone).scale = scale;
        }
        axes * DMat3::from_diagonal(factors) * axes.transpose()
    }

    #[inline]
    fn local_mut(&mut self, bone: Bone) -> &mut Transform {
        if self.known[bone.index()] {
            self.skeleton.subtree(bone).iter().for_each(|below| self.known[below.index()] = false);
        }
        &mut self.pose[bone]
    }
}

/// Whether a matrix of no absurd size is finite. One sum is quicker to test than twelve numbers.
#[inline]
pub(crate) fn is_finite(matrix: &DAffine3) -> bool {
    let axes = matrix.matrix3;
    (axes.x_axis + axes.y_axis + axes.z_axis + matrix.translation).element_sum().is_finite()
}

/// A scale along the axes of `frame`, as a matrix in the axes outside it.
pub(crate) fn stretch_along(frame: DQuat, scale: Vec3) -> DMat3 {
    if scale == Vec3::ONE {
        return DMat3::IDENTITY;
    }
    let axes = DMat3::from_quat(frame);
    axes * DMat3::from_diagonal(scale.as_dvec3()) * axes.transpose()
}

/// Whether a stretch that was written is visibly not the one that was wanted.
pub(crate) fn is_sheared(written: DMat3, wanted: DMat3) -> bool {
    !(wanted.inverse() * written).abs_diff_eq(DMat3::IDENTITY, 0.01)
}
