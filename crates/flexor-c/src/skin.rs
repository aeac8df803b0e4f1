use std::sync::Arc;

use flexor::Affine3A;

use crate::boundary::{Array, Bone, Matrix, New, Out, OutArray, Read, Result, Write};
use crate::model::ModelPose;
use crate::skeleton::Skeleton;

handle! {
    /// The bones that deform a mesh, with one character's skinning matrices as of the last update.
    #[derive(Clone)]
    locked struct Skin as "skin" {
        skeleton: Skeleton,
        inner: Arc<flexor::Skin>,
        pub(crate) matrices: Vec<Affine3A>,
    }
}

impl Skin {
    pub(crate) fn new(skeleton: &Skeleton, inner: flexor::Skin) -> Self {
        let matrices = inner.matrices(&flexor::ModelPose::rest(skeleton)).collect();
        Self { skeleton: skeleton.clone(), inner: Arc::new(inner), matrices }
    }
}

export!(
    /// Builds a skin, at rest. Each inverse bind takes a vertex into the space of its joint.
    fn flexor_skin_new(
        skeleton: &Skeleton,
        joints: Array<Bone>,
        inverse_binds: Array<Matrix>,
        count: u32,
        skin: New<Skin>,
    ) -> Result {
        let joints = skeleton.bone_list(joints, count, &"joints")?;
        let binds = inverse_binds.items(&"inverse_binds", count)?.iter().map(|&bind| bind.into());
        skin.set(Skin::new(skeleton, flexor::Skin::new(skeleton, joints, binds.collect())?))
    }

    /// The same skin for another character. The two share all but their matrices.
    fn flexor_skin_clone(skin: Read<Skin>, clone: New<Skin>) -> Result {
        clone.set(skin.clone())
    }

    /// How many joints there are.
    fn flexor_skin_joint_count(skin: Read<Skin>, count: Out<u32>) -> Result {
        count.set(skin.matrices.len() as u32)
    }

    /// Computes each joint's skinning matrix: its model matrix times its inverse bind.
    fn flexor_skin_update(skin: Write<Skin>, model: Read<ModelPose>) -> Result {
        let Skin { skeleton, inner, matrices } = &mut *skin;
        skeleton.fits(&model.skeleton, "model")?;
        matrices.iter_mut().zip(inner.matrices(&model.inner)).for_each(|(old, new)| *old = new);
        Ok(())
    }

    /// Copies out one skinning matrix for each joint, as a vertex shader takes them.
    fn flexor_skin_matrices(skin: Read<Skin>, matrices: OutArray<Matrix>, capacity: u32) -> Result {
        matrices.fill(capacity, skin.matrices.iter().copied())
    }
);
