use flexor::BoneMask;

use crate::boundary::{Bone, New, Read, Result, Weight, Write};
use crate::pose::Pose;
use crate::skeleton::Skeleton;

handle! {
    /// A weight from 0 to 1 for each bone, to blend or add only part of a pose.
    locked struct Mask as "mask" {
        skeleton: Skeleton,
        /// It is only missing while it is being changed, which takes it by value.
        inner: Option<BoneMask>,
    }
}

impl Mask {
    pub(crate) fn of(&self, skeleton: &Skeleton) -> Result<&BoneMask> {
        skeleton.fits(&self.skeleton, "mask")?;
        self.inner.as_ref().ok_or_else(|| failure!(Internal, "mask was lost"))
    }

    fn change(
        &mut self,
        bone: Bone,
        change: impl FnOnce(BoneMask, flexor::Bone) -> std::result::Result<BoneMask, flexor::Error>,
    ) -> Result {
        let bone = self.skeleton.bone(bone, &"bone")?;
        self.inner = self.inner.take().map(|mask| change(mask, bone)).transpose()?;
        Ok(())
    }
}

export!(
    /// A mask with every bone at `weight`.
    fn flexor_mask_new(skeleton: &Skeleton, weight: Weight, mask: New<Mask>) -> Result {
        let mut bones = skeleton.bones();
        let inner = bones
            .try_fold(BoneMask::none(skeleton), |mask, bone| mask.with_bone(bone, weight.0))?;
        mask.set(Mask { skeleton: skeleton.clone(), inner: Some(inner) })
    }

    /// Sets one bone's weight.
    fn flexor_mask_set_bone(mask: Write<Mask>, bone: Bone, weight: Weight) -> Result {
        mask.change(bone, |mask, bone| mask.with_bone(bone, weight.0))
    }

    /// Sets the weight of a bone and of everything below it.
    fn flexor_mask_set_subtree(mask: Write<Mask>, bone: Bone, weight: Weight) -> Result {
        mask.change(bone, |mask, bone| mask.with_subtree(bone, weight.0))
    }

    /// Moves `pose` toward `other`. To blend more poses, blend each in turn by its weight over the
    /// total so far. `mask` may be NULL.
    fn flexor_pose_blend(
        pose: Write<Pose>,
        other: Read<Pose>,
        weight: Weight,
        mask: Option<Read<Mask>>,
    ) -> Result {
        let other = other.whole(&pose.skeleton, "other")?;
        pose.whole(&other.skeleton, "pose")?;
        match mask {
            Some(mask) => {
                flexor::blend_masked(&mut *pose, other, weight.0, mask.of(&other.skeleton)?)
            }
            None => flexor::blend(&mut *pose, other, weight.0),
        }
        Ok(())
    }

    /// Turns `pose` into its difference from `reference`, for flexor_pose_add.
    fn flexor_pose_subtract(pose: Write<Pose>, reference: Read<Pose>) -> Result {
        let reference = reference.whole(&pose.skeleton, "reference")?;
        pose.whole(&reference.skeleton, "pose")?;
        flexor::make_additive(&mut *pose, reference);
        Ok(())
    }

    /// Lays a difference on `pose`. Translations add, scales multiply, and rotations turn about
    /// each bone's own axes. `mask` may be NULL.
    fn flexor_pose_add(
        pose: Write<Pose>,
        difference: Read<Pose>,
        weight: Weight,
        mask: Option<Read<Mask>>,
    ) -> Result {
        let layer = difference.whole(&pose.skeleton, "difference")?;
        pose.whole(&layer.skeleton, "pose")?;
        match mask {
            Some(mask) => {
                flexor::add_layer_masked(&mut *pose, layer, weight.0, mask.of(&layer.skeleton)?);
            }
            None => flexor::add_layer(&mut *pose, layer, weight.0),
        }
        Ok(())
    }
);
