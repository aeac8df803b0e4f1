//! Poses in `f64`, so that a change of axes and units adds no rounding of its own.

use flexor::glam::{DAffine3, DQuat, DVec3};
use flexor::{Bone, Clip, Pose, Skeleton, Transform};

pub(crate) fn rotation_of(local: &Transform) -> DQuat {
    local.rotation.as_dquat().normalize()
}

pub(crate) fn matrix_of(local: &Transform) -> DAffine3 {
    let (scale, translation) = (local.scale.as_dvec3(), local.translation.as_dvec3());
    DAffine3::from_scale_rotation_translation(scale, rotation_of(local), translation)
}

/// The rest pose with a clip on it.
pub(crate) fn pose_at(skeleton: &Skeleton, clip: &Clip, time: f32) -> Pose {
    let mut pose = skeleton.rest_pose();
    clip.sample(time, &mut pose);
    pose
}

/// Every bone in the scene.
pub(crate) struct ScenePose {
    pub(crate) matrices: Vec<DAffine3>,
    /// Rotations alone, which a bone still has when it is scaled to nothing.
    rotations: Vec<DQuat>,
}

impl ScenePose {
    pub(crate) fn new(skeleton: &Skeleton, pose: &[Transform]) -> Self {
        let count = skeleton.bone_count();
        let mut matrices = vec![DAffine3::IDENTITY; count];
        let mut rotations = vec![DQuat::IDENTITY; count];
        // Which axes of each bone are mirrored. A rotation below a mirror is seen in that mirror.
        let mut mirrors = vec![DVec3::ONE; count];
        for &bone in skeleton.order() {
            let (index, local) = (bone.index(), &pose[bone.index()]);
            matrices[index] = matrix_of(local);
            rotations[index] = rotation_of(local);
            mirrors[index] = local.scale.as_dvec3().signum();
            if let Some(parent) = skeleton.parent(bone).map(Bone::index) {
                let mirror = mirrors[parent];
                let axis = rotations[index].xyz() * mirror * mirror.element_product();
                let seen = DQuat::from_vec4(axis.extend(rotations[index].w));
                matrices[index] = matrices[parent] * matrices[index];
                rotations[index] = rotations[parent] * seen;
                mirrors[index] *= mirror;
            }
        }
        Self { matrices, rotations }
    }

    pub(crate) fn position(&self, bone: Bone) -> DVec3 {
        self.matrices[bone.index()].translation
    }

    pub(crate) fn rotation(&self, bone: Bone) -> DQuat {
        self.rotations[bone.index()]
    }
}

/// The longest side of the box round some points.
pub(crate) fn extent(points: impl Iterator<Item = DVec3>) -> f64 {
    let (low, high) = points
        .fold((DVec3::MAX, DVec3::MIN), |(low, high), point| (low.min(point), high.max(point)));
    (high - low).max_element().max(0.0)
}
