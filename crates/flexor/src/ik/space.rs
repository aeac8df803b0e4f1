//! Where a solver's bones hang in the skeleton, and the way from model space into their parent's.
//!
//! Solving in the parent's space makes the result exact under any scale above the solver's bones,
//! and independent of where the character stands.

use glam::{Affine3A, Mat3A, Quat, Vec3};

use crate::{Bone, Error, PoseRead, Skeleton};

/// A skeleton, and the bones in it that are above a solver's top bone.
#[derive(Clone, Debug)]
pub(super) struct Ancestry {
    pub(super) skeleton: Skeleton,
    ancestors: Box<[Bone]>,
}

impl Ancestry {
    pub(super) fn new(skeleton: &Skeleton, top: Bone) -> Self {
        let mut ancestors: Box<[Bone]> = skeleton.ancestors(top).collect();
        ancestors.reverse();
        Self { skeleton: skeleton.clone(), ancestors }
    }

    /// From the root down to the top bone's parent.
    #[inline(always)]
    pub(super) fn ancestors(&self) -> &[Bone] {
        &self.ancestors
    }

    /// The space of the top bone's parent within model space. `None` if the pose has too few bones,
    /// or that space cannot be inverted.
    #[inline]
    pub(super) fn parent_space(&self, pose: &(impl PoseRead + ?Sized)) -> Option<NestedSpace> {
        if pose.bone_count() < self.skeleton.bone_count() {
            return None;
        }
        let matrices = self.ancestors.iter().map(|&bone| pose.local(bone).to_matrix());
        let to_model = matrices.reduce(|above, local| above * local);
        NestedSpace::new(to_model.unwrap_or(Affine3A::IDENTITY))
    }
}

/// An inner space, such as a bone's, and the ways between it and an outer one, such as model space.
#[derive(Clone, Copy, Debug)]
pub(super) struct NestedSpace {
    pub(super) to_outer: Affine3A,
    /// For vectors: it has no translation.
    pub(super) to_inner: Mat3A,
    /// -1 if it is mirrored, else 1. A mirror reverses angles and the axes of rotations.
    pub(super) handedness: f32,
}

impl NestedSpace {
    /// `None` if the matrix is not finite or has no inverse.
    #[inline]
    pub(super) fn new(to_outer: Affine3A) -> Option<Self> {
        let to_inner = to_outer.matrix3.inverse();
        let handedness = to_outer.matrix3.determinant().signum();
        let is_usable = to_inner.is_finite() && to_outer.is_finite();
        is_usable.then_some(Self { to_outer, to_inner, handedness })
    }

    #[inline]
    pub(super) fn inner_point(&self, outer: Vec3) -> Vec3 {
        self.inner_vector(outer - Vec3::from(self.to_outer.translation))
    }

    #[inline]
    pub(super) fn inner_vector(&self, outer: Vec3) -> Vec3 {
        self.to_inner * outer
    }

    /// The same angle about the same axis, in the inner space. It is the same rotation unless the
    /// space is scaled unevenly.
    #[inline]
    pub(super) fn inner_rotation(&self, outer: Quat) -> Quat {
        let axis = self.inner_vector(outer.xyz()).normalize_or_zero() * self.handedness;
        Quat::from_vec4((axis * outer.xyz().length()).extend(outer.w))
    }
}

/// Every bone from the first joint down to the last, with those that lie between the joints. `what`
/// names a joint in an error.
pub(super) fn bones_through(
    skeleton: &Skeleton,
    joints: &[Bone],
    what: &str,
) -> Result<Vec<Bone>, Error> {
    skeleton.check_chain(joints, what)?;
    let (Some(&top), Some(&end)) = (joints.first(), joints.last()) else {
        return Err(Error::Invalid { what: what.to_owned(), problem: "is missing".to_owned() });
    };
    let above = skeleton.ancestors(end).take_while(|&bone| !skeleton.is_below(top, bone));
    let mut bones: Vec<Bone> = std::iter::once(end).chain(above).collect();
    bones.reverse();
    Ok(bones)
}
