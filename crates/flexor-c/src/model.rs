use crate::boundary::{Bone, Matrix, New, Out, OutArray, Quat, Read, Result, Vec3, Write};
use crate::pose::Pose;
use crate::skeleton::Skeleton;

handle! {
    /// Each bone's matrix in model space, as of the last update. Solvers do not need one.
    locked struct ModelPose as "model_pose" {
        pub(crate) skeleton: Skeleton,
        pub(crate) inner: flexor::ModelPose,
    }
}

export!(
    /// The matrices of the rest pose.
    fn flexor_model_pose_new(skeleton: &Skeleton, model: New<ModelPose>) -> Result {
        model
            .set(ModelPose { inner: flexor::ModelPose::rest(skeleton), skeleton: skeleton.clone() })
    }

    /// Computes the matrices of a pose.
    fn flexor_model_pose_update(model: Write<ModelPose>, pose: Read<Pose>) -> Result {
        let ModelPose { skeleton, inner } = &mut *model;
        inner.update(skeleton, pose.whole(skeleton, "pose")?);
        Ok(())
    }

    /// Copies out one matrix for each bone.
    fn flexor_model_pose_matrices(
        model: Read<ModelPose>,
        matrices: OutArray<Matrix>,
        capacity: u32,
    ) -> Result {
        matrices.fill(capacity, model.inner.matrices().iter().copied())
    }

    /// Where one bone is, and its rotation as a goal takes it. Either may be NULL.
    fn flexor_model_pose_bone(
        model: Read<ModelPose>,
        bone: Bone,
        position: Option<Out<Vec3>>,
        rotation: Option<Out<Quat>>,
    ) -> Result {
        let bone = model.skeleton.bone(bone, &"bone")?;
        position.map_or(Ok(()), |out| out.set(model.inner.position(bone)))?;
        rotation.map_or(Ok(()), |out| out.set(model.inner.rotation(bone)))
    }
);
