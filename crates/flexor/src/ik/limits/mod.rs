//! How far a joint may rotate from rest.
//!
//! [`Limits`] says so in model space. [`BoundLimits`] fits that to one bone, by finding the joint's
//! own frame. [`range`] does the arithmetic in that frame.

mod bound;
mod humanoid;
mod range;

use std::f32::consts::{PI, TAU};

use glam::Vec3;

pub use bound::BoundLimits;
pub(super) use bound::model_to_parent;
pub use humanoid::HumanoidLimits;

use crate::{Bone, Error, ModelPose, Skeleton};

/// How many radians past π, or past a whole turn, a range may be by rounding.
const ROUNDING: f32 = 1e-5;

/// How far a bone may rotate from its rest pose: a cone or a hinge, and a twist.
///
/// Angles are radians. Directions are in model space with the skeleton at rest, so the same value
/// fits a figure whatever axes its bones have. In a pose they move with the bone's parent. Positive
/// angles follow the right-hand rule in model space, under a mirrored parent too.
///
/// ```
/// use flexor::{Bone, Quat, Skeleton, Transform, ik::Limits};
///
/// let rest = [Transform::IDENTITY, Transform::at([0.0, -0.5, 0.0])];
/// let shin = Skeleton::new(&[None, Some(0)], &rest)?;
/// let knee = Limits::hinge([1.0, 0.0, 0.0], 0.0, 2.5).bind(&shin, Bone::new(0))?;
/// assert!(knee.allows(Quat::from_rotation_x(1.0)));
/// assert!(knee.clamp(Quat::from_rotation_x(-0.4)).is_near_identity());
/// # Ok::<(), flexor::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Limits {
    cone: Option<f32>,
    cone_center: Option<Vec3>,
    /// The axis, and the least and greatest angle.
    hinge: Option<(Vec3, [f32; 2])>,
    twist: Option<[f32; 2]>,
    bone_direction: Option<Vec3>,
}

impl Limits {
    /// Any rotation is allowed.
    pub const FREE: Self =
        Self { cone: None, cone_center: None, hinge: None, twist: None, bone_direction: None };

    /// Only the rest rotation is allowed.
    pub const LOCKED: Self = Self::cone(0.0).with_twist(0.0, 0.0);

    /// The bone may swing up to `half_angle` (0 to π) from the cone's centre, and twist freely.
    pub const fn cone(half_angle: f32) -> Self {
        Self { cone: Some(half_angle), ..Self::FREE }
    }

    /// The bone may swing freely, and twist about its own length from `min` to `max`.
    pub const fn twist(min: f32, max: f32) -> Self {
        Self::FREE.with_twist(min, max)
    }

    /// The bone may only rotate about `axis`, from `min` to `max`: at most a whole turn apart.
    pub fn hinge(axis: impl Into<Vec3>, min: f32, max: f32) -> Self {
        Self { hinge: Some((axis.into(), [min, max])), ..Self::twist(0.0, 0.0) }
    }

    /// Sets how far the bone may twist about its own length: at most a whole turn from `min` to
    /// `max`. On a hinge, that length is first made perpendicular to the hinge's axis.
    #[must_use]
    pub const fn with_twist(self, min: f32, max: f32) -> Self {
        Self { twist: Some([min, max]), ..self }
    }

    /// Points the cone along `direction` instead of along the resting bone, as for a hip, which
    /// swings further forward than back. Twist is still zero at rest.
    #[must_use]
    pub fn with_cone_center(self, direction: impl Into<Vec3>) -> Self {
        Self { cone_center: Some(direction.into()), ..self }
    }

    /// Says which way the bone points at rest. Otherwise it points at the next bone of its chain,
    /// or failing that at the child that leads furthest; a bone with no child continues its parent.
    #[must_use]
    pub fn with_bone_direction(self, direction: impl Into<Vec3>) -> Self {
        Self { bone_direction: Some(direction.into()), ..self }
    }

    /// The cone's half angle, if there is a cone.
    pub fn cone_angle(&self) -> Option<f32> {
        self.cone
    }

    /// The cone's centre, if one was given.
    pub fn cone_center(&self) -> Option<Vec3> {
        self.cone_center
    }

    /// The hinge's axis, if this is a hinge.
    pub fn hinge_axis(&self) -> Option<Vec3> {
        self.hinge.map(|(axis, _)| axis)
    }

    /// The hinge's least and greatest angle, if this is a hinge.
    pub fn hinge_range(&self) -> Option<[f32; 2]> {
        self.hinge.map(|(_, range)| range)
    }

    /// The least and greatest twist, unless twist is free. A plain hinge has `[0, 0]`.
    pub fn twist_range(&self) -> Option<[f32; 2]> {
        self.twist
    }

    /// Which way the bone points, if that was given.
    pub fn bone_direction(&self) -> Option<Vec3> {
        self.bone_direction
    }

    /// Checks the limits and fits them to one bone, to test or clamp its local rotations.
    ///
    /// # Errors
    /// The bone is out of range, a range is inside out or wider than a whole turn, a direction has
    /// no length, or a value is not finite.
    pub fn bind(&self, skeleton: &Skeleton, bone: Bone) -> Result<BoundLimits, Error> {
        skeleton.check(bone, "the limited bone")?;
        BoundLimits::new(self, skeleton, &ModelPose::rest(skeleton), bone, None)
    }

    /// The first field that cannot be used, and why.
    pub(crate) fn fault(&self) -> Option<(&'static str, String)> {
        if let Some(angle) = self.cone.filter(|angle| !(0.0..=PI + ROUNDING).contains(angle)) {
            return Some(("cone", format!("is {angle}, but must be from 0 to π radians")));
        }
        for (field, range) in [("hinge range", self.hinge_range()), ("twist range", self.twist)] {
            let Some([min, max]) = range else { continue };
            let problem = match max - min {
                span if !span.is_finite() => "is not finite",
                span if span < 0.0 => "is inside out",
                span if span > TAU + ROUNDING => "is wider than a whole turn (angles are radians)",
                _ => continue,
            };
            return Some((field, format!("from {min} to {max} {problem}")));
        }
        if self.cone_center.is_some() && self.cone.is_none() {
            return Some(("cone centre", "is given, but there is no cone".to_owned()));
        }
        let directions = [
            ("hinge axis", self.hinge_axis()),
            ("cone centre", self.cone_center),
            ("bone direction", self.bone_direction),
        ];
        directions.into_iter().find_map(|(field, direction)| {
            let unusable = direction.filter(|direction| direction.try_normalize().is_none())?;
            Some((field, format!("{unusable} is not a direction")))
        })
    }
}
