//! Measures how far one pose is from another in model space, in double precision.

use glam::{DAffine3, DMat3};

use crate::{Bone, Skeleton, Transform};

/// No error is asked to be under this share of the way from the origin, through the joints, to a point.
const ROUNDING: f64 = 2.0 * f32::EPSILON as f64;

pub(super) struct ErrorMeter<'a> {
    skeleton: &'a Skeleton,
    /// For each bone, takes the unit sphere to the points that it carries, in its own space.
    skins: Vec<DMat3>,
    bones: Vec<MeasuredBone>,
}

#[derive(Clone, Copy, Default)]
struct MeasuredBone {
    exact: DAffine3,
    packed: DAffine3,
    /// The length of the way from the origin through its ancestors' joints.
    path: f64,
}

impl<'a> ErrorMeter<'a> {
    /// The points that are measured are `distance` from their joints at rest.
    pub(super) fn new(skeleton: &'a Skeleton, distance: f32) -> Self {
        let mut rest = vec![DMat3::IDENTITY; skeleton.bone_count()];
        for &bone in skeleton.order() {
            let parent =
                skeleton.parent(bone).map_or(DMat3::IDENTITY, |parent| rest[parent.index()]);
            let own = parent * matrix(&skeleton.rest()[bone.index()]).matrix3;
            // A bone that rests with no size, to be shown by a clip, is taken at its parent's.
            rest[bone.index()] = if own.determinant().is_normal() { own } else { parent };
        }
        let skins = rest.iter().map(|rest| rest.inverse() * f64::from(distance)).collect();
        Self { skeleton, skins, bones: vec![MeasuredBone::default(); rest.len()] }
    }

    /// How far a bone's points are from its joint, in its own space.
    pub(super) fn skin_radius(&self, bone: Bone) -> f64 {
        largest_stretch(self.skins[bone.index()])
    }

    /// The bones with a point that is more than `allowed` from its place, parents first.
    pub(super) fn bones_beyond(
        &mut self,
        exact: &[Transform],
        packed: &[Transform],
        allowed: f32,
    ) -> impl Iterator<Item = Bone> {
        self.skeleton.order().iter().copied().filter(move |&bone| {
            let index = bone.index();
            let parent = self.skeleton.parent(bone).map(|parent| self.bones[parent.index()]);
            let parent = parent.unwrap_or_default();
            let exact = parent.exact * matrix(&exact[index]);
            let packed = parent.packed * matrix(&packed[index]);
            let path = parent.path + exact.translation.distance(parent.exact.translation);
            self.bones[index] = MeasuredBone { exact, packed, path };

            let at_joint = exact.translation.distance(packed.translation);
            let at_skin = largest_stretch((packed.matrix3 - exact.matrix3) * self.skins[index]);
            at_joint + at_skin > f64::from(allowed).max(ROUNDING * path)
        })
    }
}

fn matrix(local: &Transform) -> DAffine3 {
    let Transform { translation, rotation, scale } = local;
    DAffine3::from_scale_rotation_translation(
        scale.as_dvec3(),
        rotation.as_dquat(),
        translation.as_dvec3(),
    )
}

/// An upper bound on how much the matrix `M` lengthens a vector, at most a third too large: the square
/// root of the Frobenius norm of `MᵀM`.
fn largest_stretch(matrix: DMat3) -> f64 {
    let DMat3 { x_axis, y_axis, z_axis } = matrix.transpose() * matrix;
    (x_axis.length_squared() + y_axis.length_squared() + z_axis.length_squared()).sqrt().sqrt()
}
