//! Where a fallen ragdoll stands up again.

use glam::{Mat3, Quat, Vec3};

use super::{BodyState, Motion, Posture, Profile};
use crate::Transform;

/// How a fallen character is to stand again.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GetUp {
    /// An upright placement with the resting hips over the fallen ones, and the soles as low as the
    /// body's lowest point. It faces the head of a body that lies face down or has four legs, and
    /// otherwise the feet.
    pub placement: Transform,
    /// Whether the belly is toward the sky.
    pub face_up: bool,
}

impl Profile {
    /// Where to put the character for a clip that gets up. `placement` is the one that it fell from,
    /// which gives its size and which way is up.
    ///
    /// It is `None` if there is no dynamic body, `bodies` is too short, or a number is not finite.
    pub fn get_up(&self, bodies: &[BodyState], placement: Transform) -> Option<GetUp> {
        let description = self.description();
        let bodies = bodies.get(..description.bodies.len())?;
        let hips = self.0.order.iter().copied().find(|&body| self.is_dynamic(body))?;
        let scale = placement.scale.y;
        let model_up = description.up.normalize();
        let model_forward = description.forward.reject_from_normalized(model_up).normalize();

        // Which way it lies. These directions are in the world.
        let world_up = placement.rotation.normalize() * model_up;
        let hips_rotation = bodies[hips].rotation.normalize();
        let hips_forward = hips_rotation * model_forward;
        let hips_up = hips_rotation * model_up;
        let face_up = match description.posture {
            Posture::Upright => hips_forward.dot(world_up) > 0.0,
            Posture::AllFours => hips_up.dot(world_up) < 0.0,
        };

        // Which way it is to face.
        let heading = match description.posture {
            // After a fall forward the head points the way that it faced, and after a fall backward
            // the feet do. The more upright the hips still are, the more their own facing counts.
            Posture::Upright => {
                let along_body = if face_up { -hips_up } else { hips_up };
                hips_forward * hips_up.dot(world_up).abs() + along_body
            }
            Posture::AllFours => hips_forward,
        };
        let heading = heading
            .reject_from_normalized(world_up)
            .normalize_or(placement.rotation * model_forward);
        let axes = |up: Vec3, forward: Vec3| Mat3::from_cols(up.cross(forward), up, forward);
        let rotation = axes(world_up, heading) * axes(model_up, model_forward).transpose();
        let rotation = Quat::from_mat3(&rotation).normalize();

        // The lowest point of the fallen bodies in the world, and of the rest pose in model space.
        let mut ground_height = f32::MAX;
        let mut sole_height = f32::MAX;
        for (body, origin) in self.origins().enumerate().filter(|&(body, _)| self.is_dynamic(body))
        {
            let down_in_body = bodies[body].rotation.normalize().inverse() * -world_up;
            let fallen_depth = self.extent(body, origin, down_in_body) * scale;
            ground_height = ground_height.min(bodies[body].position.dot(world_up) - fallen_depth);
            sole_height =
                sole_height.min(origin.dot(model_up) - self.extent(body, origin, -model_up));
        }

        // Put the resting hips over the fallen ones, and the soles on the ground.
        let under_hips = bodies[hips].position - rotation * self.origins().nth(hips)? * scale;
        let height = ground_height - sole_height * scale;
        let translation = under_hips.reject_from_normalized(world_up) + world_up * height;
        let placement = Transform { translation, rotation, scale: placement.scale };
        let is_usable = placement.is_finite() && bodies.iter().all(BodyState::is_usable);
        is_usable.then_some(GetUp { placement, face_up })
    }

    fn is_dynamic(&self, body: usize) -> bool {
        self.bodies()[body].motion == Motion::Dynamic
    }

    /// How far a body's shapes reach from its origin along a unit direction, in its own frame.
    fn extent(&self, body: usize, origin: Vec3, direction: Vec3) -> f32 {
        let shapes = self.bodies()[body].shapes.iter();
        let reaches = shapes.map(|shape| shape.reach(direction) - origin.dot(direction));
        reaches.reduce(f32::max).unwrap_or(0.0)
    }
}
