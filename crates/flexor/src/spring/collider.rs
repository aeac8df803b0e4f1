use glam::{Affine3A, Vec3};

use super::joint::Obstacle;
use crate::checks::BoneChecks;
use crate::wide::{Lane, V3};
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
        Self { inside: true, ..self }
    }

    fn new(bone: Bone, shape: ColliderShape) -> Self {
        Self { bone, shape, inside: false }
    }

    pub(super) fn check(&self, skeleton: &Skeleton) -> Result<(), Error> {
        let checks = BoneChecks::new(skeleton, self.bone, "a spring collider")?;
        let (from, to, radius) = match self.shape {
            ColliderShape::Sphere { center, radius } => (center, center, radius),
            ColliderShape::Capsule { from, to, radius } => (from, to, radius),
            ColliderShape::Plane { point, normal } => {
                checks.direction("collider normal", normal)?;
                (point, point, 0.0)
            }
        };
        checks.finite("collider position", from.is_finite() && to.is_finite())?;
        checks.not_negative("collider radius", radius)
    }

    /// Its form, a point, the capsule's line or the plane's normal, and its radius.
    #[inline]
    pub(super) fn parts(&self) -> (Form, Vec3, Vec3, f32) {
        match self.shape {
            ColliderShape::Sphere { center, radius } => (Form::Sphere, center, Vec3::ZERO, radius),
            ColliderShape::Capsule { from, to, radius } => (Form::Capsule, from, to - from, radius),
            ColliderShape::Plane { point, normal } => (Form::Plane, point, normal, 0.0),
        }
    }

    /// Where it is now and was a step ago, given its bone's matrices and [`size_of`] that at rest.
    #[inline]
    pub(super) fn placed(&self, now: &Affine3A, before: &Affine3A, rest_size: f32) -> Placed {
        let (form, point, line, radius) = self.parts();
        let line_now = match form {
            Form::Plane => (now.matrix3.inverse().transpose() * line).normalize_or_zero(),
            _ => now.transform_vector3(line),
        };
        Placed {
            form,
            inside: self.inside,
            now: [now.transform_point3(point), line_now],
            before: [before.transform_point3(point), before.transform_vector3(line)],
            radius: radius * size_of(now) / rest_size.max(f32::MIN_POSITIVE),
        }
    }
}

/// A measure of a matrix's scale that no rotation changes.
#[inline]
pub(super) fn size_of(matrix: &Affine3A) -> f32 {
    let axes = matrix.matrix3;
    (axes.x_axis * axes.x_axis + axes.y_axis * axes.y_axis + axes.z_axis * axes.z_axis)
        .element_sum()
        .sqrt()
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Form {
    #[default]
    Sphere,
    Capsule,
    Plane,
}

/// A collider in the space of the tails.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Placed {
    pub(super) form: Form,
    pub(super) inside: bool,
    /// A point, then the capsule's line or the plane's normal.
    pub(super) now: [Vec3; 2],
    pub(super) before: [Vec3; 2],
    pub(super) radius: f32,
}

impl Placed {
    #[inline(always)]
    pub(super) fn splat<L: Lane>(&self, token: L::Token) -> Obstacle<L> {
        Obstacle {
            form: self.form,
            inside: self.inside,
            now: [V3::splat(token, self.now[0]), V3::splat(token, self.now[1])],
            before: [V3::splat(token, self.before[0]), V3::splat(token, self.before[1])],
            radius: L::splat(token, self.radius),
        }
    }
}
