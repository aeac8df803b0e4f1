//! The position and orientation of a handle or a pin.

use flexor::glam::{DQuat, DVec3};

/// A position and an orientation in the scene.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ScenePlacement {
    pub(crate) position: DVec3,
    pub(crate) rotation: DQuat,
}
