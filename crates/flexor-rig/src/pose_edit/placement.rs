//! The position and orientation of a handle or a pin.

use flexor::glam::{DQuat, DVec3};

use crate::rotation::angle_of;

/// A hand or a foot is about this share of its limb.
const END_SHARE: f64 = 0.25;

/// A position and an orientation in the scene.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ScenePlacement {
    pub(crate) position: DVec3,
    pub(crate) rotation: DQuat,
}

impl ScenePlacement {
    /// About how far the end of a component of this `size` moves between two placements, whether it
    /// is carried or turned.
    pub(crate) fn gap_to(self, other: Self, size: f64) -> f64 {
        let turned = angle_of(self.rotation.inverse() * other.rotation) * END_SHARE * size;
        self.position.distance(other.position).max(turned)
    }
}
