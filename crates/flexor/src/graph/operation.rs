//! What a kind of node implements. To add one, implement [`Operation`] and give the builder a
//! method that checks its arguments and calls `add`.

use std::fmt::Debug;
use std::sync::atomic::{AtomicU64, Ordering};

use super::parameter::Values;
use crate::ik::{GroundingState, Hit, Outcome, Probe};
use crate::{Pose, Skeleton};

/// One node of one instance. It holds its own state, and shares its settings through an `Arc`.
pub(super) trait Operation: CloneBoxed + Debug + Send + Sync {
    /// Changes the pose of the node's first input in place. A node with no input must write every
    /// bone. Nothing may allocate or panic.
    fn run(&mut self, pose: &mut Pose, frame: &mut Frame<'_>) -> Option<Outcome>;

    /// Forgets the motion so far, as after a teleport.
    fn reset(&mut self) {}

    /// The time in seconds that it has played to, if it plays a clip.
    fn clock(&mut self) -> Option<&mut f64> {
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
pub(super) struct Frame<'a> {
    pub(super) skeleton: &'a Skeleton,
    /// Since the last update. It is finite and not negative.
    pub(super) seconds: f32,
    pub(super) values: &'a Values,
    /// The pose of the node's second input. It is empty if there is none.
    pub(super) second: &'a Pose,
    pub(super) ground: &'a mut dyn FnMut(Probe) -> Option<Hit>,
}

pub(super) trait CloneBoxed {
    fn clone_boxed(&self) -> Box<dyn Operation>;
}

impl<T: Operation + Clone + 'static> CloneBoxed for T {
    fn clone_boxed(&self) -> Box<dyn Operation> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn Operation> {
    fn clone(&self) -> Self {
        (**self).clone_boxed()
    }
}

/// Marks nodes and parameters, so that those of one graph are refused by another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct GraphId(u64);

impl GraphId {
    pub(super) fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}
