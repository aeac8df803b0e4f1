use flexor::ragdoll;

use crate::boundary::{Array, Name, Quat, Result, Vec3};

enumeration! {
    /// The form of a shape.
    enum ShapeKind as "SHAPE" {
        /// A ball about `point`.
        SPHERE = 0,
        /// The line from `point` to `end`, with thickness.
        CAPSULE = 1,
        /// The same with flat ends.
        CYLINDER = 2,
        /// A box about `point`.
        BOX = 3,
        /// The least convex solid round `points`.
        HULL = 4,
    }
}

growable! {
    /// A solid part of a rigid body.
    struct Shape as "shape" {
        /// The index of its body.
        body: u32 = 0,
        /// The default is a sphere.
        kind: ShapeKind = ShapeKind::SPHERE,
        /// The middle of a sphere or a box, or one end of a capsule or a cylinder.
        point: Vec3 = Vec3::ZERO,
        /// The other end.
        end: Vec3 = Vec3::ZERO,
        /// Of a sphere, a capsule or a cylinder.
        radius: f32 = 0.0,
        /// From a box's own axes to the model's.
        rotation: Quat = Quat::IDENTITY,
        /// Half of a box's size along each of its own axes.
        half_size: Vec3 = Vec3::ZERO,
        /// For a hull, at least 4.
        point_count: u32 = 0,
        /// A hull's points.
        points: Array<Vec3> = Array::NONE,
    }
}

impl Shape {
    pub(super) fn build(&self, name: Name<'_>) -> Result<ragdoll::Shape> {
        let Self { point, end, radius, .. } = *self;
        Ok(match self.kind {
            ShapeKind::SPHERE => ragdoll::Shape::sphere(point, radius),
            ShapeKind::CAPSULE => ragdoll::Shape::capsule(point, end, radius),
            ShapeKind::CYLINDER => ragdoll::Shape::cylinder(point, end, radius),
            ShapeKind::BOX => ragdoll::Shape::cuboid(point, self.rotation.unit(), self.half_size),
            _ => {
                let points = self.points.items(&format_args!("{name}.points"), self.point_count)?;
                ragdoll::Shape::hull(points.iter().copied())
            }
        })
    }

    pub(super) fn describing(body: usize, shape: &ragdoll::Shape) -> Result<Self> {
        let of = |kind| Self { body: body as u32, kind, ..Self::default() };
        Ok(match *shape {
            ragdoll::Shape::Sphere { center, radius, .. } => {
                Self { point: center, radius, ..of(ShapeKind::SPHERE) }
            }
            ragdoll::Shape::Capsule { from, to, radius, .. } => {
                Self { point: from, end: to, radius, ..of(ShapeKind::CAPSULE) }
            }
            ragdoll::Shape::Cylinder { from, to, radius, .. } => {
                Self { point: from, end: to, radius, ..of(ShapeKind::CYLINDER) }
            }
            ragdoll::Shape::Cuboid { center, rotation, half_size, .. } => {
                Self { point: center, rotation: rotation.into(), half_size, ..of(ShapeKind::BOX) }
            }
            ragdoll::Shape::Hull { ref points, .. } => {
                let point_count = points.len() as u32;
                let points = Array::lend(points);
                Self { point_count, points, ..of(ShapeKind::HULL) }
            }
            ref other => refuse!(Internal, "the shape has no form in C: {other:?}"),
        })
    }
}
