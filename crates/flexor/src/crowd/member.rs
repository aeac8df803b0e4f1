use glam::{Quat, Vec3};

use crate::wide::{BoneRows, Row};
use crate::{Bone, Pose, PoseRead, PoseWrite, Transform};

/// One character's pose in a crowd, to read.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    bones: &'a [BoneRows],
    lane: usize,
}

/// One character's pose in a crowd. Every one-character call takes it.
#[derive(Debug)]
pub struct MemberMut<'a> {
    bones: &'a mut [BoneRows],
    lane: usize,
}

impl<'a> Member<'a> {
    #[inline]
    pub(crate) fn new(bones: &'a [BoneRows], lane: usize) -> Self {
        Self { bones, lane }
    }

    /// A copy that is apart from the crowd.
    pub fn to_pose(self) -> Pose {
        self.bones.iter().map(|rows| rows.get(self.lane)).collect::<Vec<_>>().into()
    }
}

impl<'a> MemberMut<'a> {
    #[inline]
    pub(crate) fn new(bones: &'a mut [BoneRows], lane: usize) -> Self {
        Self { bones, lane }
    }
}

macro_rules! pose_of_one_lane {
    ($($member:ident),*) => {$(
        impl PoseRead for $member<'_> {
            #[inline]
            fn bone_count(&self) -> usize {
                self.bones.len()
            }

            #[inline]
            fn local(&self, bone: Bone) -> Transform {
                self.bones[bone.index()].get(self.lane)
            }
        }
    )*};
}

pose_of_one_lane!(Member, MemberMut);

impl PoseWrite for MemberMut<'_> {
    #[inline]
    fn set_translation(&mut self, bone: Bone, translation: Vec3) {
        Row::set(&mut self.bones[bone.index()].translation, self.lane, translation);
    }

    #[inline]
    fn set_rotation(&mut self, bone: Bone, rotation: Quat) {
        Row::set(&mut self.bones[bone.index()].rotation, self.lane, rotation);
    }

    #[inline]
    fn set_scale(&mut self, bone: Bone, scale: Vec3) {
        Row::set(&mut self.bones[bone.index()].scale, self.lane, scale);
    }
}
