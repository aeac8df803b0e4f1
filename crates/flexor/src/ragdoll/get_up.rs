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
        let dynamic = |body: &usize| description.bodies[*body].motion == Motion::Dynamic;
        let hips = self.0.order.iter().copied().find(dynamic)?;
        let (model_up, size) = (description.up.normalize(), placement.scale.y);
        let model_forward = description.forward.reject_from_normalized(model_up).normalize();
        let sky = placement.rotation.normalize() * model_up;
        let turn = bodies[hips].rotation.normalize();
        let (forward, up) = (turn * model_forward, turn * model_up);
        let (face_up, heading) = match description.posture {
            // Tipping forward lays the head where the belly faced; tipping back, the feet.
            Posture::Upright => {
                let face_up = forward.dot(sky) > 0.0;
                (face_up, forward * up.dot(sky).abs() + if face_up { -up } else { up })
            }
            Posture::AllFours => (up.dot(sky) < 0.0, forward),
        };
        let heading =
            heading.reject_from_normalized(sky).normalize_or(placement.rotation * model_forward);
        let axes = |up: Vec3, forward: Vec3| Mat3::from_cols(up.cross(forward), up, forward);
        let rotation = axes(sky, heading) * axes(model_up, model_forward).transpose();
        let rotation = Quat::from_mat3(&rotation).normalize();

        let (mut ground, mut soles) = (f32::MAX, f32::MAX);
        for (index, origin) in self.origins().enumerate().filter(|(index, _)| dynamic(index)) {
            let depth = |down: Vec3| {
                let shapes = description.bodies[index].shapes.iter();
                shapes
                    .map(|shape| shape.reach(down) - origin.dot(down))
                    .reduce(f32::max)
                    .unwrap_or(0.0)
            };
            let down = bodies[index].rotation.normalize().inverse() * -sky;
            ground = ground.min(bodies[index].position.dot(sky) - depth(down) * size);
            soles = soles.min(origin.dot(model_up) - depth(-model_up));
        }
        let under_hips = bodies[hips].position - rotation * self.origins().nth(hips)? * size;
        let translation = under_hips.reject_from_normalized(sky) + sky * (ground - soles * size);
        let placement = Transform { translation, rotation, scale: placement.scale };
        (placement.is_finite() && bodies.iter().all(BodyState::is_sound))
            .then_some(GetUp { placement, face_up })
    }
}
