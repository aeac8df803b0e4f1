//! A node's handle, and what each kind of node implements.
//!
//! To add a kind, implement [`NodeOperation`], and give the builder a method that checks its
//! arguments and calls `add`.

use std::fmt::Debug;

use super::parameter::{GraphId, ParameterValues};
use crate::ik::{GroundingState, Hit, Outcome, Probe};
use crate::player::Player;
use crate::{Pose, Skeleton};

/// A node of one graph, and the pose that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub(super) graph: GraphId,
    pub(super) index: usize,
}

/// One node of one instance. It holds its own state, and shares its settings through an `Arc`.
pub(super) trait NodeOperation: CloneBoxed + Debug + Send + Sync {
    /// Moves its clocks on. This is called on every update, even if the node will not run.
    fn advance(&mut self, _seconds: f32, _values: &ParameterValues) {}

    /// What it takes from each input in this update: `None` if it does not need that pose, or else
    /// that input's share of its root motion. A pose that is not needed is stale when the node runs.
    fn input_shares(&self, _values: &ParameterValues) -> [Option<f32>; 2] {
        [Some(1.0), Some(0.0)]
    }

    /// Whether its weight is 0, so that its input passes through and it need not run.
    fn is_idle(&self, _values: &ParameterValues) -> bool {
        false
    }

    /// What it reports while it is idle.
    fn idle_outcome(&self) -> Option<Outcome> {
        None
    }

    /// Changes the pose of the node's first input in place. A node with no input must write every
    /// bone. Nothing may allocate or panic.
    fn run(&mut self, pose: &mut Pose, context: &mut UpdateContext<'_>) -> Option<Outcome>;

    /// Forgets the motion so far, as after a teleport.
    fn reset(&mut self) {}

    /// The time in seconds that it has played to, if it plays a clip.
    fn clock(&mut self) -> Option<&mut f64> {
        None
    }

    /// Its player, if it has one.
    fn player(&self) -> Option<&Player> {
        None
    }

    /// The same, to tell it what to play.
    fn player_mut(&mut self) -> Option<&mut Player> {
        None
    }

    /// Each effector's last miss, if it solves a body.
    fn misses(&self) -> Option<&[f32]> {
        None
    }

    /// Its state, if it grounds feet.
    fn grounding(&self) -> Option<&GroundingState> {
        None
    }
}

/// What an operation can see during one update.
pub(super) struct UpdateContext<'a> {
    pub(super) skeleton: &'a Skeleton,
    /// The time since the last update. It is finite and not negative.
    pub(super) seconds: f32,
    pub(super) values: &'a ParameterValues,
    /// The pose of the node's second input. It is empty if there is none.
    pub(super) second_input: &'a Pose,
    pub(super) ground: &'a mut dyn FnMut(Probe) -> Option<Hit>,
}

/// `Clone` for a trait object, so that an instance can be cloned.
pub(super) trait CloneBoxed {
    fn clone_boxed(&self) -> Box<dyn NodeOperation>;
}

impl<T: NodeOperation + Clone + 'static> CloneBoxed for T {
    fn clone_boxed(&self) -> Box<dyn NodeOperation> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn NodeOperation> {
    fn clone(&self) -> Self {
        (**self).clone_boxed()
    }
}
