//! The shapes that spring tails collide with.

use glam::Vec3;

use crate::checks::BoneChecks;
use crate::{Bone, Error, Skeleton};

/// A shape on a bone that keeps tails out, or in.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Collider {
    /// The bone that carries it.
    pub bone: Bone,
    /// Its shape, with points in that bone's space.
    pub shape: ColliderShape,
    /// Whether tails stay within a sphere or capsule. A plane ignores it.
    pub inside: bool,
}

/// The shape of a [`Collider`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ColliderShape {
    /// A ball.
    #[non_exhaustive]
    Sphere {
        /// Its middle.
        center: Vec3,
        /// In model units.
        radius: f32,
    },
    /// A line with thickness.
    #[non_exhaustive]
    Capsule {
        /// One end of the line.
        from: Vec3,
        /// The other.
        to: Vec3,
        /// In model units.
        radius: f32,
    },
    /// An endless wall.
    #[non_exhaustive]
    Plane {
        /// A point on it.
        point: Vec3,
        /// Toward the side that tails stay on.
        normal: Vec3,
    },
}

impl ColliderShape {
    /// A ball.
    pub fn sphere(center: impl Into<Vec3>, radius: f32) -> Self {
        Self::Sphere { center: center.into(), radius }
    }

    /// A capsule between the middles of its caps.
    pub fn capsule(from: impl Into<Vec3>, to: impl Into<Vec3>, radius: f32) -> Self {
        Self::Capsule { from: from.into(), to: to.into(), radius }
    }

    /// A plane through a point, with tails on the side that `normal` points to.
    pub fn plane(point: impl Into<Vec3>, normal: impl Into<Vec3>) -> Self {
        Self::Plane { point: point.into(), normal: normal.into() }
    }
}

impl Collider {
    /// A ball on a bone.
    pub fn sphere(bone: impl Into<Bone>, center: impl Into<Vec3>, radius: f32) -> Self {
        Self::new(bone.into(), ColliderShape::sphere(center, radius))
    }

    /// A capsule on a bone.
    pub fn capsule(
        bone: impl Into<Bone>,
        from: impl Into<Vec3>,
        to: impl Into<Vec3>,
        radius: f32,
    ) -> Self {
        Self::new(bone.into(), ColliderShape::capsule(from, to, radius))
    }

    /// A plane on a bone.
    pub fn plane(bone: impl Into<Bone>, point: impl Into<Vec3>, normal: impl Into<Vec3>) -> Self {
        Self::new(bone.into(), ColliderShape::plane(point, normal))
    }

    /// The same collider, keeping tails within it.
    #[must_use]
    pub fn keeping_inside(self) -> Self {
        self.with_inside(true)
    }

    /// The same collider with another [`inside`](Self::inside), for a flag that is read from data.
    #[must_use]
    pub fn with_inside(self, inside: bool) -> Self {
        Self { inside, ..self }
    }

    fn new(bone: Bone, shape: ColliderShape) -> Self {
        Self { bone, shape, inside: false }
    }

    pub(super) fn check(&self, skeleton: &Skeleton) -> Result<(), Error> {
        let checks = BoneChecks::new(skeleton, self.bone, "a spring collider")?;
        let has_finite_position = match self.shape {
            ColliderShape::Sphere { center, .. } => center.is_finite(),
            ColliderShape::Capsule { from, to, .. } => from.is_finite() && to.is_finite(),
            ColliderShape::Plane { point, normal } => {
                checks.direction("collider normal", normal)?;
                point.is_finite()
            }
        };
        checks.finite("collider position", has_finite_position)?;
        checks.not_negative("collider radius", self.geometry().radius)
    }

    #[inline]
    pub(super) fn geometry(&self) -> ColliderGeometry {
        match self.shape {
            ColliderShape::Sphere { center, radius } => ColliderGeometry {
                kind: ColliderKind::Sphere,
                point: center,
                vector: Vec3::ZERO,
                radius,
            },
            ColliderShape::Capsule { from, to, radius } => ColliderGeometry {
                kind: ColliderKind::Capsule,
                point: from,
                vector: to - from,
                radius,
            },
            ColliderShape::Plane { point, normal } => {
                ColliderGeometry { kind: ColliderKind::Plane, point, vector: normal, radius: 0.0 }
            }
        }
    }
}

/// Any collider's shape in one form, in its bone's space.
pub(super) struct ColliderGeometry {
    pub(super) kind: ColliderKind,
    pub(super) point: Vec3,
    /// From a capsule's `point` to its other end, or a plane's normal. It is zero for a sphere.
    pub(super) vector: Vec3,
    pub(super) radius: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ColliderKind {
    Sphere,
    Capsule,
    Plane,
}
