//! Where the body goes: the hips, and the point under them that carries the root and loose bones.
//!
//! Vectors are in the target's scene.

use flexor::glam::DVec3;
use flexor::{Bone, Pose};

use super::facing::heading;
use super::legs::FittedLegs;
use super::neutral::NeutralPose;
use super::pairing::Pairing;
use crate::motion::sole::rest_scene;
use crate::rotation::angle_of;
use crate::scene::ScenePose;

/// A root travels if it moves by this many leg lengths, or turns by this many radians.
const MIN_DISTANCE: f64 = 0.05;
const MIN_TURN: f64 = 0.15;

/// The source's root bone, if the clip has its travel there. Of several bones above the body, it is
/// the lowest one that is not part of the pelvis.
pub(super) fn travelling_root(source: &NeutralPose<'_>, poses: &[Pose]) -> Option<Bone> {
    let rig = &source.rig;
    let body = source.puppet.body;
    let top_root = body.root?;
    let mut above = rig.skeleton().ancestors(body.top);
    let root = above.find(|&bone| bone == top_root || !body.is_near_hips(rig, bone))?;
    let mut placements =
        poses.iter().map(|pose| ScenePose::new(rig.skeleton(), pose.clone()).get(root));
    let first = placements.next()?;
    let travels = placements.any(|placed| {
        let moved =
            (placed.position() - first.position()).reject_from_normalized(rig.figure().up());
        let turn = heading(rig, placed.rotation * first.rotation.inverse());
        moved.length() > MIN_DISTANCE * source.leg_length() || angle_of(turn) > MIN_TURN
    });
    travels.then_some(root)
}

pub(super) struct Travel<'a> {
    pairing: &'a Pairing<'a>,
    scale: f64,
    /// The scale of the hips' rise and fall.
    bob_scale: f64,
    /// The source's bone that the target's root follows.
    source_root: Option<Bone>,
    /// Each one's hip center at rest, in its own scene.
    source_center: DVec3,
    target_center: DVec3,
    /// The heights of those as each stands.
    pub(super) source_height: f64,
    target_height: f64,
}

impl<'a> Travel<'a> {
    pub(super) fn new(
        pairing: &'a Pairing<'a>,
        legs: &FittedLegs<'_>,
        source_root: Option<Bone>,
    ) -> Self {
        let [source_height, target_height] = legs.standing_heights();
        Self {
            pairing,
            scale: legs.scale,
            bob_scale: legs.recut.map_or(legs.scale, |recut| recut.hips),
            source_root,
            source_center: pairing.source.puppet.hip_center(&mut rest_scene(&pairing.source.rig)),
            target_center: pairing.puppet.hip_center(&mut pairing.puppet.rest()),
            source_height,
            target_height,
        }
    }

    /// Puts the puppet's hips at the source's scaled travel and height.
    pub(super) fn apply(&self, source: &mut ScenePose, pose: &mut ScenePose) {
        let Pairing { puppet, to_target, up, .. } = *self.pairing;
        let center = self.pairing.source.puppet.hip_center(source);
        let risen = self.pairing.source_height(center) - self.source_height;
        let moved =
            (to_target * (center - self.source_center) * self.scale).reject_from_normalized(up);
        let place = self.target_center.reject_from_normalized(up)
            + moved
            + up * (self.target_height + self.bob_scale * risen);
        let offset = place - puppet.hip_center(pose);
        puppet.move_body(pose, offset);

        let (moved, turn) = match self.source_root {
            Some(root) => {
                let rest = self.pairing.source.rig.figure().position(root);
                let moved = to_target * (source.get(root).position() - rest) * self.scale;
                (moved, heading(&puppet.rig, self.pairing.delta(source, root)))
            }
            None => (moved, self.pairing.heading(source)),
        };
        let rest = pose.get(puppet.travel).position();
        pose.place(puppet.travel, rest + moved, turn, 0.0);
    }
}
