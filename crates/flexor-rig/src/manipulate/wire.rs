//! A control shape as the lines that outline it, and as something to point at.

use std::collections::BTreeMap;

use flexor::sort::CompactSort;
use flexor::{Affine3A, Vec3};

use super::{Camera, Ray};
use crate::ControlShape;

/// Faces that meet at more than about 40 degrees have a line between them from every side.
const CREASE_COSINE: f32 = 0.77;

/// A shape with its edges found. All of it is in the handle's space.
#[derive(Clone, Debug)]
pub(super) struct Wireframe {
    shape: ControlShape,
    /// Sorted by their ends, so that the edges that leave a vertex can be found by bisection.
    edges: Vec<WireEdge>,
}

#[derive(Clone, Copy, Debug)]
struct WireEdge {
    /// Indices of vertices, in the direction that its first face runs.
    ends: [u32; 2],
    /// The normals of the two faces that it joins. A border or a crease has none, and always shows.
    smooth_normals: Option<[Vec3; 2]>,
}

/// One side of one triangle.
struct HalfEdge {
    ends: [u32; 2],
    face_normal: Vec3,
}

impl Wireframe {
    pub(super) fn new(shape: &ControlShape) -> Self {
        let shape = ControlShape::welded(shape.corners());
        let mut halves_by_edge: BTreeMap<[u32; 2], Vec<HalfEdge>> = BTreeMap::new();
        for (&[i, j, k], [a, b, c]) in shape.triangles.iter().zip(shape.corners()) {
            let face_normal = (b - a).cross(c - a).normalize_or_zero();
            for ends @ [from, to] in [[i, j], [j, k], [k, i]] {
                let halves = halves_by_edge.entry([from.min(to), from.max(to)]).or_default();
                halves.push(HalfEdge { ends, face_normal });
            }
        }
        let edge = |halves: &Vec<HalfEdge>| {
            let smooth_normals = match &halves[..] {
                [one, other] if one.face_normal.dot(other.face_normal) > CREASE_COSINE => {
                    Some([one.face_normal, other.face_normal])
                }
                _ => None,
            };
            WireEdge { ends: halves[0].ends, smooth_normals }
        };
        let mut edges: Vec<WireEdge> = halves_by_edge.values().map(edge).collect();
        edges.order_by_key(|edge| edge.ends);
        Self { shape, edges }
    }

    /// Its borders, creases and silhouette in the scene, joined end to end where they can be.
    pub(super) fn outline(&self, placement: Affine3A, camera: &Camera) -> Vec<Vec<Vec3>> {
        let in_scene =
            |vertex: u32| placement.transform_point3(self.shape.points[vertex as usize].into());
        // A smooth edge is on the silhouette if one face is toward the viewer and the other away.
        let shows = |edge: &&WireEdge| {
            edge.smooth_normals.is_none_or(|[one, other]| {
                let sight = placement.matrix3.transpose() * camera.sight(in_scene(edge.ends[0]));
                one.dot(sight) * other.dot(sight) < 0.0
            })
        };
        let shown: Vec<[u32; 2]> = self.edges.iter().filter(shows).map(|edge| edge.ends).collect();

        let mut is_drawn = vec![false; shown.len()];
        let mut lines = Vec::new();
        for first in 0..shown.len() {
            if is_drawn[first] {
                continue;
            }
            let mut line = vec![in_scene(shown[first][0])];
            let mut next = Some(first);
            while let Some(edge) = next {
                is_drawn[edge] = true;
                let end = shown[edge][1];
                line.push(in_scene(end));
                let first_leaving = shown.partition_point(|ends| ends[0] < end);
                next = (first_leaving..shown.len())
                    .take_while(|&edge| shown[edge][0] == end)
                    .find(|&edge| !is_drawn[edge]);
            }
            lines.push(line);
        }
        lines
    }

    /// The last point in the scene at which a line of sight passes through a face.
    pub(super) fn exit_point(&self, placement: Affine3A, ray: Ray) -> Option<Vec3> {
        let to_shape = placement.inverse();
        let origin = to_shape.transform_point3(ray.origin);
        let direction = to_shape.transform_vector3(ray.direction);
        // Möller and Trumbore's test: solve origin + t direction = a + u (b - a) + v (c - a), by
        // Cramer's rule.
        let hit = |[a, b, c]: [Vec3; 3]| {
            let p = direction.cross(c - a);
            let q = (origin - a).cross(b - a);
            let determinant = (b - a).dot(p);
            let u = (origin - a).dot(p) / determinant;
            let v = direction.dot(q) / determinant;
            let t = (c - a).dot(q) / determinant;
            (u >= 0.0 && v >= 0.0 && u + v <= 1.0).then_some(t)
        };
        self.shape.corners().filter_map(hit).reduce(f32::max).map(|distance| ray.at(distance))
    }
}
