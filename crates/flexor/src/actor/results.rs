//! What a program reads of an actor after an update.

use glam::Mat4;

use super::parts::side_index;
use super::state::{Actor, Control, Phase};
use crate::anatomy::Side;
use crate::ik::{GroundingState, Outcome};
use crate::pack::Event;
use crate::player::Player;
use crate::{ModelPose, Pose, Refused, Transform};

impl Actor {
    /// Where its model's origin is in the world. Draw it there.
    pub fn placement(&self) -> Transform {
        self.now.placement.to_transform()
    }

    /// Each bone's local transform. Before the first update it is the rest pose.
    pub fn pose(&self) -> &Pose {
        &self.pose
    }

    /// Each bone's matrix in model space.
    pub fn model(&self) -> &ModelPose {
        &self.model
    }

    /// Writes the matrices of one of the pack's [skins](crate::pack::Pack::skins) for the GPU: one for
    /// each joint, column-major, from the bind pose to model space.
    ///
    /// # Errors
    /// There is no such skin, or the list is too short. Nothing is written.
    pub fn write_skinning_matrices(
        &self,
        skin: usize,
        matrices: &mut [[f32; 16]],
    ) -> Result<(), Refused> {
        let skin = self.pack().skins().get(skin).ok_or(Refused::NoSuchPart)?;
        Refused::TooShort.unless(matrices.len() >= skin.joints().len())?;
        for (written, matrix) in matrices.iter_mut().zip(skin.matrices(&self.model)) {
            *written = Mat4::from(matrix).to_cols_array();
        }
        Ok(())
    }

    /// The weight of each of the pack's [morphs](crate::pack::Pack::morphs).
    pub fn morph_weights(&self) -> &[f32] {
        &self.morph_weights
    }

    /// How far the clips moved it in the last update, in its model space before that. To follow it,
    /// multiply the placement by this on the right. By [default](super::Movement) that has been done.
    pub fn root_motion(&self) -> Transform {
        self.now.root_motion
    }

    /// The [events](Player::events) of the last update: the body's, and then each layer's.
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.players.iter().flat_map(Player::events)
    }

    /// The frame in the hollow of a hand, in the world, unless there is no such arm. Its Y axis runs
    /// through the fist and out on the thumb's side, and its Z axis along the fingers. Draw a held
    /// prop there.
    pub fn grip(&self, side: Side) -> Option<Transform> {
        let arm = self.parts.arms[side_index(side)].as_ref()?;
        let grip = arm.grip(self.pack().skeleton(), &self.pose);
        Some(self.now.placement.moved(grip).to_transform())
    }

    /// What moves its body now.
    pub fn control(&self) -> Control {
        match self.now.phase {
            Phase::Animated => Control::Animated,
            Phase::Fallen { .. } => Control::Fallen,
            Phase::GettingUp(_) => Control::GettingUp,
        }
    }

    /// What each foot found, and how far the pelvis moved.
    pub fn grounding_state(&self) -> &GroundingState {
        &self.now.feet
    }

    /// How the look did, if it has a target or has yet to let one go. The miss is in radians.
    pub fn look_outcome(&self) -> Option<Outcome> {
        self.now.gaze.outcome(self.now.look_outcome)
    }

    /// What an arm reported, if its reach showed. The miss is in world units.
    pub fn reach_outcome(&self, side: Side) -> Option<Outcome> {
        self.now.hands[side_index(side)].outcome
    }
}
