//! Where a solver's bones hang in the skeleton. Solving in their parent's space makes the result
//! exact under any scale above them, and independent of where the character stands.

use glam::{Affine3A, Mat3A, Quat, Vec3};

use crate::wide::Q;
use crate::{Bone, Error, PoseRead, Skeleton};

/// The ancestors of a solver's top bone.
#[derive(Clone, Debug)]
pub(crate) struct Mount {
    pub(crate) skeleton: Skeleton,
    ancestors: Box<[Bone]>,
}

impl Mount {
    pub(crate) fn new(skeleton: &Skeleton, top: Bone) -> Self {
        let mut ancestors: Box<[Bone]> = skeleton.ancestors(top).collect();
        ancestors.reverse();
        Self { skeleton: skeleton.clone(), ancestors }
    }

    /// From the root down.
    #[inline(always)]
    pub(crate) fn ancestors(&self) -> &[Bone] {
        &self.ancestors
    }

    /// The space of the top bone's parent, unless the pose is too short or that space is unusable.
    #[inline]
    pub(crate) fn space(&self, pose: &(impl PoseRead + ?Sized)) -> Option<Space> {
        if pose.bone_count() < self.skeleton.bone_count() {
            return None;
        }
        let matrices = self.ancestors.iter().map(|&bone| pose.local(bone).to_matrix());
        Space::new(matrices.reduce(|above, local| above * local).unwrap_or(Affine3A::IDENTITY))
    }
}

/// An inner space, and the ways into it from the one outside.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Space {
    pub(crate) outward: Affine3A,
    pub(crate) inward: Mat3A,
    /// -1 if it is mirrored, else 1. A mirror reverses angles and the axes of turns.
    pub(crate) handedness: f32,
}

impl Space {
    #[inline]
    pub(crate) fn new(outward: Affine3A) -> Option<Self> {
        let inward = outward.matrix3.inverse();
        let handedness = outward.matrix3.determinant().signum();
        (inward.is_finite() && outward.is_finite()).then_some(Self { outward, inward, handedness })
    }

    #[inline]
    pub(crate) fn point(&self, outer: Vec3) -> Vec3 {
        self.vector(outer - Vec3::from(self.outward.translation))
    }

    #[inline]
    pub(crate) fn vector(&self, outer: Vec3) -> Vec3 {
        self.inward * outer
    }

    /// The same turn, seen from inside. It is exact unless the space is scaled unevenly.
    #[inline]
    pub(crate) fn turn(&self, outer: Quat) -> Quat {
        let axis = self.vector(outer.xyz()).normalize_or_zero() * self.handedness;
        Quat::from_vec4((axis * outer.xyz().length()).extend(outer.w))
    }
}

/// Every bone from the first joint down to the last, with those that lie between the joints.
pub(crate) fn path_through(
    skeleton: &Skeleton,
    joints: &[Bone],
    what: &str,
) -> Result<Vec<Bone>, Error> {
    skeleton.check_chain(joints, what)?;
    let (Some(&top), Some(&end)) = (joints.first(), joints.last()) else {
        return Err(Error::Invalid { what: what.to_owned(), problem: "is missing".to_owned() });
    };
    let above = skeleton.ancestors(end).take_while(|&bone| !skeleton.is_below(top, bone));
    let mut path: Vec<Bone> = std::iter::once(end).chain(above).collect();
    path.reverse();
    Ok(path)
}

/// The rotation at a solver's weight: that fraction of the turn from `input` to `solved`.
#[inline]
pub(crate) fn weighted(input: Quat, solved: Quat, weight: f32) -> Quat {
    if weight >= 1.0 || input == solved {
        return solved;
    }
    (input * Quat::from(Q::from(input.conjugate() * solved).part(weight))).normalize()
}
