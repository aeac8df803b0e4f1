//! The collision shapes of a ragdoll's bodies.

use std::f32::consts::PI;

use glam::{Quat, Vec3};

use crate::Error;
use crate::checks::BoneChecks;

/// A solid part of a [`RagdollBody`](super::RagdollBody), in model space with the skeleton at rest.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// A ball.
    #[non_exhaustive]
    Sphere {
        /// Its middle.
        center: Vec3,
        /// Its radius.
        radius: f32,
    },
    /// A line with thickness.
    #[non_exhaustive]
    Capsule {
        /// The middle of one cap.
        from: Vec3,
        /// The middle of the other.
        to: Vec3,
        /// Its radius.
        radius: f32,
    },
    /// A rod with flat ends.
    #[non_exhaustive]
    Cylinder {
        /// The middle of one end.
        from: Vec3,
        /// The middle of the other.
        to: Vec3,
        /// Its radius.
        radius: f32,
    },
    /// A box.
    #[non_exhaustive]
    Cuboid {
        /// Its middle.
        center: Vec3,
        /// From its own axes to the model's.
        rotation: Quat,
        /// Half of its size along each of its own axes.
        half_size: Vec3,
    },
    /// The convex hull of some points.
    #[non_exhaustive]
    Hull {
        /// At least four.
        points: Vec<Vec3>,
    },
}

impl Shape {
    /// A ball.
    pub fn sphere(center: impl Into<Vec3>, radius: f32) -> Self {
        Self::Sphere { center: center.into(), radius }
    }

    /// A capsule between the middles of its caps.
    pub fn capsule(from: impl Into<Vec3>, to: impl Into<Vec3>, radius: f32) -> Self {
        Self::Capsule { from: from.into(), to: to.into(), radius }
    }

    /// A cylinder between the middles of its ends.
    pub fn cylinder(from: impl Into<Vec3>, to: impl Into<Vec3>, radius: f32) -> Self {
        Self::Cylinder { from: from.into(), to: to.into(), radius }
    }

    /// The convex hull of at least four points.
    pub fn hull(points: impl IntoIterator<Item = impl Into<Vec3>>) -> Self {
        Self::Hull { points: points.into_iter().map(Into::into).collect() }
    }

    /// A box, given half of its size along each of its own axes.
    pub fn cuboid(center: impl Into<Vec3>, rotation: Quat, half_size: impl Into<Vec3>) -> Self {
        Self::Cuboid { center: center.into(), rotation, half_size: half_size.into() }
    }

    /// How far it reaches along a unit direction, from the model's origin: its support function.
    pub fn reach(&self, direction: Vec3) -> f32 {
        match self {
            Self::Sphere { center, radius } => center.dot(direction) + radius,
            Self::Capsule { from, to, radius } => {
                from.dot(direction).max(to.dot(direction)) + radius
            }
            Self::Cylinder { from, to, radius } => {
                // An end's rim reaches beyond its middle by the radius times the sine of the angle
                // between the axis and the direction.
                let axis = (*to - *from).normalize_or(Vec3::Y);
                let rim = axis.cross(direction).length() * radius;
                from.dot(direction).max(to.dot(direction)) + rim
            }
            Self::Cuboid { center, rotation, half_size } => {
                center.dot(direction) + (rotation.inverse() * direction).abs().dot(*half_size)
            }
            Self::Hull { points } => {
                points.iter().map(|point| point.dot(direction)).fold(f32::MIN, f32::max)
            }
        }
    }

    /// The least and greatest corner of its axis-aligned bounding box.
    pub fn bounds(&self) -> [Vec3; 2] {
        let least = Vec3::AXES.map(|axis| -self.reach(-axis));
        let greatest = Vec3::AXES.map(|axis| self.reach(axis));
        [least.into(), greatest.into()]
    }

    /// The middle of its [`bounds`](Self::bounds).
    pub fn center(&self) -> Vec3 {
        let [least, greatest] = self.bounds();
        least.midpoint(greatest)
    }

    /// Its volume. A hull counts as half of its [`bounds`](Self::bounds).
    pub fn volume(&self) -> f32 {
        match self {
            Self::Sphere { radius, .. } => 4.0 / 3.0 * PI * radius.powi(3),
            Self::Capsule { from, to, radius } => {
                PI * radius * radius * (from.distance(*to) + 4.0 / 3.0 * radius)
            }
            Self::Cylinder { from, to, radius } => PI * radius * radius * from.distance(*to),
            Self::Cuboid { half_size, .. } => 8.0 * half_size.element_product(),
            Self::Hull { .. } => {
                let [least, greatest] = self.bounds();
                (greatest - least).element_product() / 2.0
            }
        }
    }

    pub(super) fn check(&self, checks: &BoneChecks<'_>) -> Result<(), Error> {
        match self {
            Self::Sphere { radius, .. }
            | Self::Capsule { radius, .. }
            | Self::Cylinder { radius, .. } => {
                checks.not_negative("shape radius", *radius)?;
            }
            Self::Cuboid { rotation, half_size, .. } => {
                let mut sizes = half_size.to_array().into_iter();
                sizes.try_for_each(|half| checks.not_negative("box size", 2.0 * half))?;
                if !rotation.is_normalized() {
                    return Err(checks.invalid("box rotation", "is not a unit quaternion"));
                }
            }
            Self::Hull { points } if points.len() < 4 => {
                return Err(checks.invalid("hull", "has fewer than four points"));
            }
            Self::Hull { .. } => {}
        }
        let finite = match self {
            Self::Sphere { center, .. } | Self::Cuboid { center, .. } => center.is_finite(),
            Self::Capsule { from, to, .. } | Self::Cylinder { from, to, .. } => {
                from.is_finite() && to.is_finite()
            }
            Self::Hull { points } => points.iter().all(|point| point.is_finite()),
        };
        checks.finite("shape", finite && self.volume().is_finite() && self.center().is_finite())
    }
}
