//! One character of a batch, seen as an ordinary pose.

use glam::{Quat, Vec3};

use crate::wide::{LaneRow, PoseRows};
use crate::{Bone, Pose, PoseRead, PoseWrite, Transform};

/// One character's pose in a crowd, to read.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    bones: &'a PoseRows,
    lane: usize,
}

/// One character's pose in a crowd. Every one-character call takes it.
#[derive(Debug)]
pub struct MemberMut<'a> {
    bones: &'a mut PoseRows,
    lane: usize,
}

impl<'a> Member<'a> {
    #[inline]
    pub(crate) fn new(bones: &'a PoseRows, lane: usize) -> Self {
        Self { bones, lane }
    }

    /// A copy of the pose that does not borrow the crowd.
    pub fn to_pose(self) -> Pose {
        self.bones.bones().map(|bone| self.local(bone)).collect::<Vec<_>>().into()
    }
}

impl<'a> MemberMut<'a> {
    #[inline]
    pub(crate) fn new(bones: &'a mut PoseRows, lane: usize) -> Self {
        Self { bones, lane }
    }
}

macro_rules! pose_of_one_lane {
    ($($member:ident),*) => {$(
        impl PoseRead for $member<'_> {
            #[inline]
            fn bone_count(&self) -> usize {
                self.bones.bone_count()
            }

            #[inline]
            fn local(&self, bone: Bone) -> Transform {
                self.bones.get(bone, self.lane)
            }
        }
    )*};
}

pose_of_one_lane!(Member, MemberMut);

impl PoseWrite for MemberMut<'_> {
    // Writing a translation or a scale would lose the knowledge that it is at rest in every lane, so
    // a write that changes nothing is skipped.
    #[inline]
    fn set_translation(&mut self, bone: Bone, translation: Vec3) {
        if !self.bones.has_translation(bone, translation) {
            LaneRow::set(self.bones.translation_mut(bone), self.lane, translation);
        }
    }

    #[inline]
    fn set_rotation(&mut self, bone: Bone, rotation: Quat) {
        LaneRow::set(self.bones.rotation_mut(bone), self.lane, rotation);
    }

    #[inline]
    fn set_scale(&mut self, bone: Bone, scale: Vec3) {
        if !self.bones.has_scale(bone, scale) {
            LaneRow::set(self.bones.scale_mut(bone), self.lane, scale);
        }
    }
}
