//! The two characters of a fit, and the change of axes between their scenes.

use flexor::Bone;
use flexor::glam::{DQuat, DVec3};

use super::facing::heading;
use super::matching::source_to_target;
use super::neutral::NeutralPose;
use super::puppet::Puppet;
use super::surface::Surface;

use crate::scene::ScenePose;

pub(super) struct Pairing<'a> {
    pub(super) source: &'a NeutralPose<'a>,
    pub(super) target: &'a NeutralPose<'a>,
    /// The target's, on which the fit is worked out.
    pub(super) puppet: &'a Puppet,
    /// For poses of the source's character, and for poses of `puppet`.
    pub(super) source_surface: Surface,
    pub(super) target_surface: &'a Surface,
    /// From the source's scene to the target's.
    pub(super) to_target: DQuat,
    /// The target's up.
    pub(super) up: DVec3,
}

impl<'a> Pairing<'a> {
    pub(super) fn new(
        source: &'a NeutralPose<'a>,
        target: &'a NeutralPose<'a>,
        puppet: &'a Puppet,
    ) -> Self {
        Self {
            source,
            target,
            puppet,
            source_surface: source.surface.with_bone_axes(&source.rig),
            target_surface: &target.surface,
            to_target: source_to_target(&source.rig, &target.rig),
            up: target.rig.figure().up(),
        }
    }

    /// How a bone of the source has rotated from its neutral pose, in the target's scene.
    pub(super) fn delta(&self, source_pose: &mut ScenePose, bone: Bone) -> DQuat {
        self.to_target * self.source.puppet.delta(source_pose, bone) * self.to_target.inverse()
    }

    /// The same for its hips.
    pub(super) fn body_delta(&self, source_pose: &mut ScenePose) -> DQuat {
        self.delta(source_pose, self.source.puppet.body.hips)
    }

    /// The part of that which is a turn about the vertical.
    pub(super) fn heading(&self, source_pose: &mut ScenePose) -> DQuat {
        heading(&self.target.rig, self.body_delta(source_pose))
    }

    /// The height of a point in the source's scene.
    pub(super) fn source_height(&self, point: DVec3) -> f64 {
        point.dot(self.source.rig.figure().up())
    }
}
