use std::ops::Index;

use glam::{Affine3A, Vec3};

use crate::{Bone, PoseRead, Skeleton};

/// Each bone's matrix in model space, as of the last [`update`](Self::update).
///
/// It is a value apart from the pose: changing the pose does not change it.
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

    /// All the matrices, by bone index.
    pub fn matrices(&self) -> &[Affine3A] {
        &self.0
    }

    /// Where the bone's origin is.
    ///
    /// # Panics
    /// The bone is out of range.
    #[inline]
    pub fn position(&self, bone: Bone) -> Vec3 {
        self[bone].translation.into()
    }
}

impl Index<Bone> for ModelPose {
    type Output = Affine3A;

    #[inline]
    fn index(&self, bone: Bone) -> &Affine3A {
        &self.0[bone.index()]
    }
}
