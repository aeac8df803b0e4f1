use flexor::ragdoll::Shape;
use flexor::{Affine3A, Vec3};

use crate::error::Result;
use crate::gltf::accessor::Accessor;
use crate::gltf::extensions::rigid_rotation;
use crate::gltf::json::Json;
use crate::gltf::read::Reader;
use crate::gltf::read::springs::vector;

/// How many points stand for each rim of a tapered capsule or cylinder.
const RIM_POINTS: u8 = 12;

impl Reader<'_> {
    /// One of the document's shapes, on a node with this matrix.
    pub(super) fn shape(&self, shape: &Json<'_>, matrix: &Affine3A) -> Result<Shape> {
        let kind = shape.get("type").text();
        let (fields, axes) = (shape.get(kind), matrix.matrix3);
        let scale = Vec3::new(axes.x_axis.length(), axes.y_axis.length(), axes.z_axis.length());
        let center = Vec3::from(matrix.translation);
        match kind {
            "box" => {
                let size = vector(&fields.get("size"), Vec3::ONE)?;
                Ok(Shape::cuboid(center, rigid_rotation(matrix), size * scale / 2.0))
            }
            "sphere" => {
                Ok(Shape::sphere(center, length(&fields.get("radius"), 0.5)? * scale.max_element()))
            }
            "capsule" | "cylinder" => rod(&fields, kind == "capsule", matrix, scale.x.max(scale.z)),
            // A body that moves must be solid, so a mesh stands as its hull.
            "convex" | "trimesh" => self.hull(&fields.get("mesh"), matrix),
            _ => Err(shape
                .get("type")
                .fault("should be box, sphere, capsule, cylinder, convex or trimesh")),
        }
    }

    fn hull(&self, mesh: &Json<'_>, matrix: &Affine3A) -> Result<Shape> {
        let mut points = Vec::new();
        for primitive in mesh.follow(&self.document.list("meshes"))?.get("primitives").objects()? {
            let accessor =
                Accessor::at(self.document, &primitive.get("attributes").get("POSITION"))?;
            let numbers = accessor.of_width(3)?.floats(&self.numbers)?;
            points.extend(
                numbers.chunks_exact(3).map(|at| matrix.transform_point3(Vec3::from_slice(at))),
            );
        }
        Ok(Shape::hull(points))
    }
}

/// Makes one capsule of a cylinder that is followed by a ball of its radius on each of its ends.
pub(super) fn join_capsules(shapes: &mut Vec<Shape>) {
    let mut joined = Vec::new();
    for shape in shapes.drain(..) {
        joined.push(shape);
        let Some([Shape::Cylinder { from, to, radius, .. }, first, second]) = joined.last_chunk()
        else {
            continue;
        };
        let tolerance = 1e-3 * (radius + from.distance(*to));
        let caps = |ball: &Shape, end: &Vec3| {
            matches!(ball, Shape::Sphere { center, radius: own, .. }
                if center.distance(*end) + (own - radius).abs() <= tolerance)
        };
        if caps(first, from) && caps(second, to) {
            let capsule = Shape::capsule(*from, *to, *radius);
            joined.truncate(joined.len() - 3);
            joined.push(capsule);
        }
    }
    *shapes = joined;
}

fn length(json: &Json<'_>, default: f32) -> Result<f32> {
    let length = json.number_or(default)?;
    if length < 0.0 { Err(json.fault(format!("is negative ({length})"))) } else { Ok(length) }
}

fn rod(fields: &Json<'_>, capped: bool, matrix: &Affine3A, girth: f32) -> Result<Shape> {
    let has_two_radii =
        ["radiusBottom", "radiusTop"].iter().any(|key| !fields.value[key].is_null());
    let (height, [bottom, top]) = match fields.get("radius").present().filter(|_| !has_two_radii) {
        // In the older form there is one radius, and the height includes the caps.
        Some(radius) => {
            let radius = length(&radius, 0.5)?;
            let caps = if capped { 2.0 * radius } else { 0.0 };
            ((length(&fields.get("height"), 2.0)? - caps).max(0.0), [radius; 2])
        }
        None => (
            length(&fields.get("height"), if capped { 1.0 } else { 2.0 })?,
            [length(&fields.get("radiusBottom"), 0.5)?, length(&fields.get("radiusTop"), 0.5)?],
        ),
    };
    let ends = [-0.5, 0.5].map(|side| Vec3::Y * height * side);
    if bottom == top {
        let ([from, to], radius) = (ends.map(|end| matrix.transform_point3(end)), top * girth);
        return Ok(if capped {
            Shape::capsule(from, to, radius)
        } else {
            Shape::cylinder(from, to, radius)
        });
    }
    let latitudes: &[f32] =
        if capped { &[-90.0, -60.0, -30.0, 0.0, 30.0, 60.0, 90.0] } else { &[0.0] };
    let mut points = Vec::new();
    for (end, radius) in ends.into_iter().zip([bottom, top]) {
        for (up, out) in latitudes.iter().map(|degrees| degrees.to_radians().sin_cos()) {
            points.extend((0..RIM_POINTS).map(|point| {
                let (sin, cos) =
                    (std::f32::consts::TAU * f32::from(point) / f32::from(RIM_POINTS)).sin_cos();
                matrix.transform_point3(end + Vec3::new(out * cos, up, out * sin) * radius)
            }));
        }
    }
    Ok(Shape::hull(points))
}
