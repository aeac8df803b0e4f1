//! How the model has moved over the ground since the last frame.
//!
//! A program that gives the model's placement says so exactly. For any other, the body is taken to
//! go as fast as the clip's planted feet move back under it.

use glam::{Affine3A, Vec3};

use super::GroundingFrame;
use crate::Transform;

/// The seconds in which a speed that is read from the feet makes most of a change.
const SPEED_SMOOTHING: f32 = 0.05;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Travel {
    /// The last frame's, if there was one.
    elevation: Option<f32>,
    placement: Option<Transform>,
    /// The body's level velocity over the ground, in model space.
    velocity: Vec3,
}

/// One frame's movement.
#[derive(Clone, Copy)]
pub(super) struct Movement {
    /// Takes a point of the ground from the last frame's model space to this one's, but for `rise`.
    pub(super) carry: Affine3A,
    pub(super) rise: f32,
    pub(super) velocity: Vec3,
    /// Whether `carry` is from the program, and so exact.
    pub(super) is_known: bool,
}

impl Travel {
    /// Notes where the model now is. `None` on a first frame. `low_feet` gives, for each foot that is
    /// on the floor, how far it has moved in model space.
    pub(super) fn advance(
        &mut self,
        frame: &GroundingFrame,
        up: Vec3,
        low_feet: impl Iterator<Item = Vec3>,
    ) -> Option<Movement> {
        let last_placement = std::mem::replace(&mut self.placement, frame.placement);
        let last_elevation = self.elevation.replace(frame.elevation)?;
        let seconds = frame.seconds;
        let (mut carry, rise) = match (last_placement, frame.placement) {
            (Some(last), Some(now)) => {
                // Subtracting first is as exact far from the world's origin as near it.
                let last = Transform { translation: last.translation - now.translation, ..last };
                let now = Transform { translation: Vec3::ZERO, ..now };
                let carry = now.to_matrix().inverse() * last.to_matrix();
                (carry, -Vec3::from(carry.translation).dot(up))
            }
            (None, None) => {
                self.read_speed(low_feet, up, seconds);
                let carry = Affine3A::from_translation(-self.velocity * seconds);
                (carry, frame.elevation - last_elevation)
            }
            _ => return None,
        };
        let shift = Vec3::from(carry.translation).reject_from_normalized(up);
        carry.translation = shift.into();
        let is_known = frame.placement.is_some();
        if is_known && seconds > 0.0 {
            self.velocity = -shift / seconds;
        }
        Some(Movement { carry, rise, velocity: self.velocity, is_known })
    }

    /// Forgets the speed, which a teleport has made meaningless.
    pub(super) fn stop(&mut self) {
        self.velocity = Vec3::ZERO;
    }

    /// A swinging foot may graze the floor, so of several the least surprising is believed.
    fn read_speed(&mut self, low_feet: impl Iterator<Item = Vec3>, up: Vec3, seconds: f32) {
        let changes =
            low_feet.map(|moved| -moved.reject_from_normalized(up) / seconds - self.velocity);
        let least = changes.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        if let Some(change) = least.filter(|change| change.is_finite()) {
            self.velocity += change * (seconds / (seconds + SPEED_SMOOTHING));
        }
    }
}
