//! Model space: each bone's local transform multiplied through its ancestors.

use std::ops::Index;

use glam::{Affine3A, Mat3A, Quat, Vec3};

use crate::{Bone, PoseRead, Skeleton};

/// Each bone's matrix in model space, as of the last [`update`](Self::update).
///
/// It is a separate value from the local pose: changing the pose does not change it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelPose(Vec<Affine3A>);

impl ModelPose {
    /// The model matrices of a pose. Bones that the pose lacks are taken at rest.
    pub fn new(skeleton: &Skeleton, pose: &(impl PoseRead + ?Sized)) -> Self {
        let mut model = Self::default();
        model.update(skeleton, pose);
        model
    }

    /// The model matrices of the rest pose.
    pub fn rest(skeleton: &Skeleton) -> Self {
        Self::new(skeleton, skeleton.rest())
    }

    /// Computes the matrices again. It allocates only if the skeleton has grown.
    pub fn update(&mut self, skeleton: &Skeleton, pose: &(impl PoseRead + ?Sized)) {
        self.0.resize(skeleton.bone_count(), Affine3A::IDENTITY);
        for &bone in skeleton.order() {
            let index = bone.index();
            let local =
                if index < pose.bone_count() { pose.local(bone) } else { skeleton.rest()[index] };
            self.0[index] = match skeleton.parent(bone) {
                Some(parent) => self.0[parent.index()] * local.to_matrix(),
                None => local.to_matrix(),
            };
        }
    }

    /// Room for this many matrices, for a caller that computes them itself.
    pub(crate) fn resized(&mut self, bone_count: usize) -> &mut [Affine3A] {
        self.0.resize(bone_count, Affine3A::IDENTITY);
        &mut self.0
    }

    /// All the matrices, by bone index.
    pub fn matrices(&self) -> &[Affine3A] {
        &self.0
    }

    /// The bone's origin in model space.
    ///
    /// # Panics
    /// The bone is out of range.
    #[inline]
    pub fn position(&self, bone: Bone) -> Vec3 {
        self[bone].translation.into()
    }

    /// The bone's rotation in model space. In a mirrored bone, X counts as the reversed axis.
    ///
    /// # Panics
    /// The bone is out of range.
    #[inline]
    pub fn rotation(&self, bone: Bone) -> Quat {
        rotation_of(self[bone].matrix3)
    }
}

impl Skeleton {
    /// One bone's matrix in model space, from its ancestors alone. Bones that the pose lacks are
    /// taken at rest.
    pub fn model_matrix(&self, pose: &(impl PoseRead + ?Sized), bone: Bone) -> Affine3A {
        let local = |bone: Bone| match self.rest().get(bone.index()) {
            Some(_) if bone.index() < pose.bone_count() => pose.local(bone).to_matrix(),
            Some(rest) => rest.to_matrix(),
            None => Affine3A::IDENTITY,
        };
        self.ancestors(bone).fold(local(bone), |below, ancestor| local(ancestor) * below)
    }
}

/// The rotation of a matrix that may be scaled, sheared or mirrored.
///
/// It keeps the direction of the matrix's Y axis, and that of its Z axis as nearly as shear allows.
/// X is rebuilt from those two, so it is the axis that a mirror reverses. Where Y and Z do not span
/// a plane, the result is the identity.
#[inline]
pub(crate) fn rotation_of(matrix: Mat3A) -> Quat {
    let y = matrix.y_axis.normalize();
    let x = y.cross(matrix.z_axis).normalize();
    if x.is_finite() {
        Quat::from_mat3a(&Mat3A::from_cols(x, y, x.cross(y))).normalize()
    } else {
        Quat::IDENTITY
    }
}

impl Index<Bone> for ModelPose {
    type Output = Affine3A;

    #[inline]
    fn index(&self, bone: Bone) -> &Affine3A {
        &self.0[bone.index()]
    }
}
