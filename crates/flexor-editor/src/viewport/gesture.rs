//! What the pointer is in the middle of, between a press and its release.

use flexor::Vec3;
use flexor::glam::Vec2;
use flexor_rig::manipulate::Drag;

#[derive(Clone, Copy, Debug)]
pub(super) enum Gesture {
    Idle,
    /// Pressed on nothing: a click deselects, and a drag orbits.
    Missed(Vec2),
    /// Orbiting, with the pixel that the pointer was last on.
    Orbit(Vec2),
    /// Panning, with the same.
    Pan(Vec2),
    /// The session's controls have the drag.
    Handle,
    /// A rest joint, with how far it has moved.
    Joint(Drag, Vec3),
}
