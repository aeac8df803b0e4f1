//! Handing an actor's body to the program's physics.

use super::state::{Actor, Phase, RagdollState};
use super::world::{Placement, is_usable_point};
use crate::easing::smoothstep;
use crate::ragdoll::BodyState;
use crate::{PoseWrite, Refused, add_layer, make_additive};

/// The seconds in which joints that a clip left beyond their limits come within them.
const SETTLING: f32 = 0.2;

impl Actor {
    /// Goes limp, and gives each body of the pack's [ragdoll](crate::pack::Pack::ragdoll), in the
    /// world, with the velocity that the animation gave it. Start your physics from those, and pass
    /// its result to [`set_bodies`](Self::set_bodies) before each update.
    ///
    /// Clips wait until it [gets up](Self::get_up). An actor that has fallen already stays as it is.
    ///
    /// # Errors
    /// The pack has no ragdoll, or the pose cannot be used for one.
    pub fn fall(&mut self) -> Result<&[BodyState], Refused> {
        let pack = &self.parts.pack;
        let profile = pack.ragdoll().ok_or(Refused::NoSuchPart)?;
        if let Phase::Fallen { .. } = self.now.phase {
            return Ok(&self.ragdoll.bodies);
        }
        let RagdollState { bodies, pose, excess } = &mut self.ragdoll;
        let now = &mut self.now;
        let placement = if now.has_history { now.shown_placement } else { now.placement };

        // A physics engine snaps back from a pose beyond its limits, so the bodies start within them.
        // The previous pose goes in first, to give the velocities.
        for (shown, placement, seconds) in [
            (&self.previous_pose, now.previous_placement, 0.0),
            (&self.pose, placement, now.frame_seconds),
        ] {
            pose.copy_from_slice(shown);
            profile.clamp(pose)?;
            profile.bodies_from_pose(pose, placement.to_transform(), seconds, bodies)?;
        }
        excess.copy_from_slice(&self.pose);
        make_additive(excess, pose);

        // Springs go on swinging, and must not swing about the swing that they had.
        for bone in pack.springs().iter().flat_map(|springs| springs.bones()) {
            if profile.bodies().iter().all(|body| body.bone != bone) {
                pose[bone].rotation = pack.skeleton().rest()[bone.index()].rotation;
            }
        }
        now.phase = Phase::Fallen { seconds: 0.0 };
        Ok(bodies)
    }

    /// Where the physics has the ragdoll's bodies, in the order that [`fall`](Self::fall) gave them.
    ///
    /// # Errors
    /// It has not fallen, the list is too short, or a number is not finite. The last bodies stay.
    pub fn set_bodies(&mut self, bodies: &[BodyState]) -> Result<(), Refused> {
        Refused::Mismatch.unless(matches!(self.now.phase, Phase::Fallen { .. }))?;
        let bodies = bodies.get(..self.ragdoll.bodies.len()).ok_or(Refused::TooShort)?;
        let is_usable = |body: &BodyState| body.is_usable() && is_usable_point(body.position);
        Refused::BadNumber.unless(bodies.iter().all(is_usable))?;
        self.ragdoll.bodies.copy_from_slice(bodies);
        Ok(())
    }

    /// Whether it has fallen with its belly toward the sky, to choose the clip that gets up.
    pub fn lies_face_up(&self) -> Option<bool> {
        let profile =
            self.pack().ragdoll().filter(|_| matches!(self.now.phase, Phase::Fallen { .. }));
        Some(profile?.get_up(&self.ragdoll.bodies, self.placement())?.face_up)
    }

    /// Brings the ragdoll's pose in line with its bodies, as seen from a placement.
    pub(super) fn pose_ragdoll(&mut self, placement: Placement) {
        if let Some(profile) = self.parts.pack.ragdoll() {
            let placement = placement.to_transform();
            // Bodies that cannot be used leave the last pose, which is all that there is to show.
            _ = profile.pose_from_bodies(&self.ragdoll.bodies, placement, &mut self.ragdoll.pose);
        }
    }

    /// Gives `pose` the ragdoll's, this many seconds into the fall.
    pub(super) fn show_fallen(&mut self, pose: &mut dyn PoseWrite, seconds: f32) {
        self.pose_ragdoll(self.now.placement);
        for bone in self.parts.pack.skeleton().bones() {
            pose.set_local(bone, self.ragdoll.pose[bone]);
        }
        add_layer(pose, &self.ragdoll.excess, 1.0 - smoothstep(seconds / SETTLING));
    }
}
