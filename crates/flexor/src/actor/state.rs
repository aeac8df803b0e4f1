//! All that one actor remembers from frame to frame.

use std::sync::Arc;

use glam::{Quat, Vec3};

use super::hand::HandState;
use super::look::Gaze;
use super::parts::SharedParts;
use super::world::Placement;
use crate::easing::{Fader, smoothstep};
use crate::ik::{GroundingState, Outcome};
use crate::player::Player;
use crate::ragdoll::BodyState;
use crate::spring::SpringState;
use crate::{ModelPose, Pose, Transform};

/// One living character. The [module](super) has an example.
///
/// Each frame, tell it what has changed, call [`update`](Self::update), and read the results. Points,
/// speeds and rays are in the world. What it is told holds until it is told otherwise.
///
/// Clones share the pack and the solvers. Between clones of one actor, [`Clone::clone_from`] does not
/// allocate.
#[derive(Debug)]
pub struct Actor {
    pub(super) parts: Arc<SharedParts>,
    pub(super) now: ActorState,
    /// The body's, and then one for each layer.
    pub(super) players: Vec<Player>,
    /// The pose under the clips: the program's, or the rest pose.
    pub(super) given_pose: Pose,
    pub(super) pose: Pose,
    /// The pose before that, from which a fall takes its velocities.
    pub(super) previous_pose: Pose,
    pub(super) model: ModelPose,
    pub(super) morph_weights: Vec<f32>,
    pub(super) springs: SpringState,
    pub(super) ragdoll: RagdollState,
    // The rest is working memory, which holds nothing between frames.
    pub(super) spare_poses: [Pose; 2],
    pub(super) spare_weights: Vec<f32>,
}

/// The part of an actor's state that has a fixed size.
#[derive(Clone, Copy, Debug)]
pub(super) struct ActorState {
    pub(super) placement: Placement,
    /// The placements that went with `pose` and `previous_pose`.
    pub(super) shown_placement: Placement,
    pub(super) previous_placement: Placement,
    /// The time between those two poses. It is 0 if the one does not follow from the other.
    pub(super) frame_seconds: f32,
    /// Until the first update, and after a teleport, there is nothing to ease from.
    pub(super) has_history: bool,
    /// In world units a second.
    pub(super) speed: f32,
    pub(super) wind: Vec3,
    pub(super) root_motion: Transform,
    pub(super) is_grounded: bool,
    pub(super) feet_fader: Fader,
    pub(super) feet: GroundingState,
    pub(super) gaze: Gaze,
    pub(super) look_outcome: Option<Outcome>,
    /// Left and right.
    pub(super) hands: [HandState; 2],
    pub(super) phase: Phase,
}

/// Everything here is empty if the pack has no ragdoll.
#[derive(Clone, Debug, Default)]
pub(super) struct RagdollState {
    pub(super) bodies: Vec<BodyState>,
    /// The pose that the bodies give. Other bones stay as they were when it fell.
    pub(super) pose: Pose,
    /// How far the last animated pose was beyond the joints' limits, as an additive layer.
    pub(super) excess: Pose,
}

/// What moves an actor's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Control {
    /// Its clips, or the program's pose.
    Animated,
    /// The program's physics, since [`Actor::fall`].
    Fallen,
    /// The clip that was given to [`Actor::get_up`], until that ends.
    GettingUp,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Phase {
    Animated,
    Fallen { seconds: f32 },
    GettingUp(Rise),
}

/// A rise from the ground. Its times are in seconds from its start.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rise {
    pub(super) seconds: f32,
    /// When the body has left the ragdoll's pose for the clip's.
    pub(super) joined: f32,
    /// When the clip has lifted the body half-way.
    pub(super) half_up: f32,
    pub(super) end: f32,
    /// Lays the clip's floor on the slope, in model space.
    pub(super) tilt: Quat,
    /// The hips' rotation from the clip's first pose to the ragdoll's. Its sign is the way round.
    pub(super) roll: Quat,
}

impl Phase {
    /// From 0 on the ground to 1 standing. Layers, the look and the hands show by this much.
    pub(super) fn uprightness(self) -> f32 {
        match self {
            Self::Animated => 1.0,
            Self::Fallen { .. } => 0.0,
            Self::GettingUp(rise) if rise.seconds >= rise.end => 1.0,
            Self::GettingUp(rise) if rise.seconds <= rise.half_up => 0.0,
            Self::GettingUp(rise) => {
                smoothstep((rise.seconds - rise.half_up) / (rise.end - rise.half_up))
            }
        }
    }
}

impl Clone for Actor {
    fn clone(&self) -> Self {
        Self {
            parts: self.parts.clone(),
            now: self.now,
            players: self.players.clone(),
            given_pose: self.given_pose.clone(),
            pose: self.pose.clone(),
            previous_pose: self.previous_pose.clone(),
            model: self.model.clone(),
            morph_weights: self.morph_weights.clone(),
            springs: self.springs.clone(),
            ragdoll: self.ragdoll.clone(),
            spare_poses: self.spare_poses.clone(),
            spare_weights: self.spare_weights.clone(),
        }
    }

    fn clone_from(&mut self, source: &Self) {
        if !Arc::ptr_eq(&self.parts, &source.parts) {
            *self = source.clone();
            return;
        }
        self.now = source.now;
        self.players.clone_from(&source.players);
        self.given_pose.copy_from_slice(&source.given_pose);
        self.pose.copy_from_slice(&source.pose);
        self.previous_pose.copy_from_slice(&source.previous_pose);
        self.model.resized(source.pose.len()).copy_from_slice(source.model.matrices());
        self.morph_weights.clone_from(&source.morph_weights);
        self.springs.clone_from(&source.springs);
        self.ragdoll.bodies.clone_from(&source.ragdoll.bodies);
        self.ragdoll.pose.copy_from_slice(&source.ragdoll.pose);
        self.ragdoll.excess.copy_from_slice(&source.ragdoll.excess);
    }
}
