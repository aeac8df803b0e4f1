//! Bones in the scene (model space), in double precision, so that a limb is as exact far from the
//! origin as at it.

use std::ops::Mul;

use flexor::glam::{DAffine3, DMat3, DQuat, DVec3};
use flexor::{Bone, Pose, Skeleton, Transform, Vec3};

use crate::rotation::{exceeds_rounding, renormalized};

/// A change of less than this part of a size is rounding in `f64`, and far too small for `f32`.
pub(crate) const NEGLIGIBLE: f64 = 1e-9;
/// A scale factor this near 1 is not written.
const SAME_SCALE: f64 = 1e-6;
/// A shear of more than this shows on the skin.
const VISIBLE_SHEAR: f64 = 0.01;

/// An affine matrix, with the rotation that goes with it.
///
/// The rotation is always proper. A mirroring matrix counts as that rotation with all three axes
/// negated, which makes rotations multiply as their matrices do.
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
        let mut rotation = renormalized(local.rotation.as_dquat());
        let mut matrix =
            DAffine3::from_rotation_translation(rotation, local.translation.as_dvec3());
        if local.scale != Vec3::ONE {
            matrix.matrix3 = matrix.matrix3.mul_diagonal_scale(local.scale.as_dvec3());
            rotation *= half_turn_of(local.scale);
        }
        Self { matrix, rotation }
    }

    pub(crate) fn position(&self) -> DVec3 {
        self.matrix.translation
    }

    #[inline]
    pub(crate) fn inverse(&self) -> Self {
        Self { matrix: self.matrix.inverse(), rotation: self.rotation.inverse() }
    }

    /// Whether it is the identity, to rounding, for points within `size` of `near`.
    pub(crate) fn is_identity_near(&self, near: DVec3, size: f64) -> bool {
        self.matrix.matrix3.abs_diff_eq(DMat3::IDENTITY, NEGLIGIBLE)
            && self.matrix.transform_point3(near).distance(near) <= NEGLIGIBLE * size
    }
}

impl Mul for SceneTransform {
    type Output = Self;

    #[inline(always)]
    fn mul(self, inner: Self) -> Self {
        Self { matrix: self.matrix * inner.matrix, rotation: self.rotation * inner.rotation }
    }
}

/// The rotation that the signs of a scale amount to. Negating two axes is half a turn about the
/// third, and negating only the third is that same half turn with all three axes negated.
fn half_turn_of(scale: Vec3) -> DQuat {
    match scale.to_array().map(|axis| axis < 0.0) {
        [x, y, z] if x == y && y == z => DQuat::IDENTITY,
        [_, y, z] if y == z => DQuat::from_xyzw(1.0, 0.0, 0.0, 0.0),
        [x, _, z] if x == z => DQuat::from_xyzw(0.0, 1.0, 0.0, 0.0),
        _ => DQuat::from_xyzw(0.0, 0.0, 1.0, 0.0),
    }
}

/// A local pose, with each bone's transform in the scene worked out when it is first asked for.
///
/// Changing a bone forgets the transforms of that bone and those below it, so none goes stale.
#[derive(Clone, Debug)]
pub(crate) struct ScenePose {
    skeleton: Skeleton,
    pose: Pose,
    in_scene: Vec<SceneTransform>,
    /// Whether each bone's entry in `in_scene` is up to date. If so, its parent's is too.
    is_current: Vec<bool>,
    /// Room for the bones that [`update`](Self::update) has yet to come back to.
    pending: Vec<Bone>,
}

impl ScenePose {
    pub(crate) fn new(skeleton: &Skeleton, pose: Pose) -> Self {
        Self {
            skeleton: skeleton.clone(),
            in_scene: vec![SceneTransform::IDENTITY; pose.len()],
            is_current: vec![false; pose.len()],
            pending: Vec::with_capacity(pose.len()),
            pose,
        }
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    pub(crate) fn pose(&self) -> &Pose {
        &self.pose
    }

    /// The local transforms, to be changed in any way.
    pub(crate) fn pose_mut(&mut self) -> &mut [Transform] {
        self.is_current.fill(false);
        &mut self.pose
    }

    pub(crate) fn into_pose(self) -> Pose {
        self.pose
    }

    /// A bone's transform in the scene.
    #[inline]
    pub(crate) fn get(&mut self, bone: Bone) -> SceneTransform {
        *self.look_up(Some(bone))
    }

    /// The transform of a bone's parent, or the identity if it has none.
    #[inline]
    pub(crate) fn parent_of(&mut self, bone: Bone) -> SceneTransform {
        *self.look_up(self.skeleton.parent(bone))
    }

    #[inline]
    fn look_up(&mut self, bone: Option<Bone>) -> &SceneTransform {
        let Some(bone) = bone else { return &SceneTransform::IDENTITY };
        if !self.is_current[bone.index()] {
            self.update(bone);
        }
        &self.in_scene[bone.index()]
    }

    /// Climbs to the highest ancestor that is out of date, and works back down to `bone`.
    fn update(&mut self, mut bone: Bone) {
        while let Some(parent) = self.skeleton.parent(bone)
            && !self.is_current[parent.index()]
        {
            self.pending.push(bone);
            bone = parent;
        }
        let mut next = Some(bone);
        while let Some(bone) = next {
            let local = SceneTransform::from_local(&self.pose[bone]);
            self.in_scene[bone.index()] = match self.skeleton.parent(bone) {
                Some(parent) => self.in_scene[parent.index()] * local,
                None => local,
            };
            self.is_current[bone.index()] = true;
            next = self.pending.pop();
        }
    }

    /// Gives a bone a position and a rotation in the scene.
    ///
    /// Its translation keeps its bits unless it would move by more than `slack`, and its rotation
    /// unless it would change by more than rounding. Nothing that is not finite is written.
    pub(crate) fn place(&mut self, bone: Bone, position: DVec3, rotation: DQuat, slack: f64) {
        let old_translation = self.pose[bone].translation;
        let parent = self.look_up(self.skeleton.parent(bone));
        let old_position = parent.matrix.transform_point3(old_translation.as_dvec3());
        let local_rotation = parent.rotation.inverse() * rotation;
        if old_position.distance_squared(position) > slack * slack && local_rotation.is_finite() {
            let translation = parent.matrix.inverse().transform_point3(position).as_vec3();
            if !translation.is_finite() {
                return;
            }
            self.local_mut(bone).translation = translation;
        }
        self.set_local_rotation(bone, local_rotation);
    }

    /// Gives a bone a rotation in its parent. Returns false, and changes no bit, if that is the
    /// rotation that it has already, or is not finite.
    #[inline]
    pub(crate) fn set_local_rotation(&mut self, bone: Bone, mut rotation: DQuat) -> bool {
        let local = &self.pose[bone];
        if local.scale != Vec3::ONE {
            rotation *= half_turn_of(local.scale).inverse();
        }
        let change = local.rotation.as_dquat().inverse() * rotation;
        // Of the two quaternions for the rotation, keep the one nearer to the old.
        let new = renormalized(if change.w < 0.0 { -rotation } else { rotation }).as_quat();
        let is_changed = exceeds_rounding(change) && new.is_finite();
        if is_changed {
            self.local_mut(bone).rotation = new;
        }
        is_changed
    }

    /// Scales a bone by `stretch`, a matrix in the scene's axes, as nearly as a scale along the bone's
    /// own axes can. Returns the stretch that it got.
    pub(crate) fn stretch(&mut self, bone: Bone, stretch: DMat3) -> DMat3 {
        let axes = DMat3::from_quat(self.get(bone).rotation);
        let factors = (axes.transpose() * stretch * axes).diagonal();
        if factors.abs_diff_eq(DVec3::ONE, SAME_SCALE) {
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
        if self.is_current[bone.index()] {
            for below in self.skeleton.subtree(bone) {
                self.is_current[below.index()] = false;
            }
        }
        &mut self.pose[bone]
    }
}

/// Whether a matrix is finite. One sum is quicker to test than twelve numbers, and overflows only for
/// a matrix that is too large to use.
#[inline]
pub(crate) fn is_finite(matrix: &DAffine3) -> bool {
    let axes = matrix.matrix3;
    (axes.x_axis + axes.y_axis + axes.z_axis + matrix.translation).element_sum().is_finite()
}

/// A scale along the axes of `frame`, as a matrix in the space that the frame is in.
pub(crate) fn stretch_along(frame: DQuat, scale: Vec3) -> DMat3 {
    if scale == Vec3::ONE {
        return DMat3::IDENTITY;
    }
    let axes = DMat3::from_quat(frame);
    axes * DMat3::from_diagonal(scale.as_dvec3()) * axes.transpose()
}

/// Whether a stretch that was written is visibly not the one that was wanted.
pub(crate) fn is_sheared(written: DMat3, wanted: DMat3) -> bool {
    !(wanted.inverse() * written).abs_diff_eq(DMat3::IDENTITY, VISIBLE_SHEAR)
}
