//! Goals for limbs and heads, and how far a solved pose is from them.

use flexor::glam::{DAffine3, DVec3};
use flexor::ik::{Aim, AimAxes, Goal};
use flexor::{Bone, Vec3};
use harness::{Random, Result};

use crate::figure::{Figure, Limb};

/// In the head's space.
pub const FORWARD: Vec3 = Vec3::Z;
pub const UP: Vec3 = Vec3::Y;
pub const EYE: Vec3 = Vec3::new(0.0, 0.08, 0.09);

/// Two points in model space.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub target: Vec3,
    pub pole: Vec3,
}

impl Wanted {
    #[inline]
    pub fn goal(&self) -> Goal {
        Goal::at(self.target).with_pole(self.pole)
    }

    /// Up to 120 degrees from where the limb points, and one time in eight out of its reach.
    pub fn for_limb(limb: &Limb, model: &[DAffine3], random: &mut Random) -> Self {
        let [hip, _, ankle] = limb.joints.map(|joint| model[joint.index()].translation.as_vec3());
        let direction = random.rotation(2.1) * (ankle - hip).normalize();
        let target = hip + direction * length(limb, model) as f32 * random.between(0.3, 1.1);
        Self { target, pole: hip + random.direction() }
    }

    /// From 1 to 10 away, and up to 120 degrees from where the head looks. The pole is about overhead.
    pub fn for_head(head: Bone, model: &[DAffine3], random: &mut Random) -> Self {
        let head = model[head.index()];
        let direction = random.rotation(2.1) * head.transform_vector3(FORWARD.into()).as_vec3();
        let from = head.translation.as_vec3();
        Self {
            target: from + direction * random.between(1.0, 10.0),
            pole: from + random.rotation(0.5) * Vec3::Y,
        }
    }

    /// From the limb's end to the nearest place to the target that it could reach, in limb lengths.
    pub fn limb_error(&self, limb: &Limb, model: &[DAffine3]) -> f64 {
        let [hip, _, ankle] = limb.joints.map(|joint| model[joint.index()].translation);
        let length = length(limb, model);
        ankle.distance(hip + (self.target.as_dvec3() - hip).clamp_length_max(length)) / length
    }

    /// Radians between the line of sight and the line from the eye to the target.
    pub fn head_error(&self, head: Bone, model: &[DAffine3]) -> f64 {
        let head = model[head.index()];
        let facing: DVec3 = head.transform_vector3(FORWARD.into());
        let wanted = self.target.as_dvec3() - head.transform_point3(EYE.into());
        facing.cross(wanted).length().atan2(facing.dot(wanted))
    }
}

fn length(limb: &Limb, model: &[DAffine3]) -> f64 {
    let [hip, knee, ankle] = limb.joints.map(|joint| model[joint.index()].translation);
    hip.distance(knee) + knee.distance(ankle)
}

pub fn look_at(figure: &Figure) -> Result<Aim> {
    Ok(Aim::new(&figure.skeleton, figure.head, AimAxes::local(FORWARD, UP).with_offset(EYE))?)
}
