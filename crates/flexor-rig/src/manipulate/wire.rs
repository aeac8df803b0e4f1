//! A control shape as the lines that outline it, and as something to point at.

use std::collections::BTreeMap;

use flexor::{Affine3A, Vec3};

use super::{Camera, Ray};
use crate::ControlShape;

/// Faces that meet at more than about 40 degrees have a line between them from every side.
const CREASE_COSINE: f32 = 0.77;

#[derive(Clone, Debug)]
pub(super) struct Wire {
    shape: ControlShape,
    /// In order of their ends.
    edges: Vec<Edge>,
}

#[derive(Clone, Copy, Debug)]
struct Edge {
    ends: [u32; 2],
    /// The normals of the two faces that it joins, unless it is a border or a crease.
    smooth: Option<[Vec3; 2]>,
}

impl Wire {
    pub(super) fn new(shape: &ControlShape) -> Self {
        let shape = ControlShape::welded(shape.corners());
        let mut faces: BTreeMap<[u32; 2], Vec<([u32; 2], Vec3)>> = BTreeMap::new();
        for (&[i, j, k], [a, b, c]) in shape.triangles.iter().zip(shape.corners()) {
            let normal = (b - a).cross(c - a).normalize_or_zero();
            for [from, to] in [[i, j], [j, k], [k, i]] {
                faces.entry([from.min(to), from.max(to)]).or_default().push(([from, to], normal));
            }
        }
        let edge = |faces: &Vec<([u32; 2], Vec3)>| {
            let smooth = match faces[..] {
                [(_, one), (_, other)] if one.dot(other) > CREASE_COSINE => Some([one, other]),
                _ => None,
            };
            Edge { ends: faces[0].0, smooth }
        };
        let mut edges: Vec<Edge> = faces.values().map(edge).collect();
        edges.sort_unstable_by_key(|edge| edge.ends);
        Self { shape, edges }
    }

    /// Its borders, creases and silhouette in the scene, joined end to end where they can be.
    pub(super) fn outline(&self, placement: Affine3A, camera: &Camera) -> Vec<Vec<Vec3>> {
        let place =
            |index: u32| placement.transform_point3(self.shape.points[index as usize].into());
        let shows = |edge: &&Edge| {
            edge.smooth.is_none_or(|normals| {
                let sight = placement.matrix3.transpose() * camera.sight(place(edge.ends[0]));
                normals[0].dot(sight) * normals[1].dot(sight) < 0.0
            })
        };
        let shown: Vec<[u32; 2]> = self.edges.iter().filter(shows).map(|edge| edge.ends).collect();
        let mut drawn = vec![false; shown.len()];
        let mut lines = Vec::new();
        for first in 0..shown.len() {
            let mut line = vec![place(shown[first][0])];
            let mut next = Some(first).filter(|&first| !drawn[first]);
            while let Some(edge) = next {
                drawn[edge] = true;
                let end = shown[edge][1];
                line.push(place(end));
                let leaving = shown.partition_point(|ends| ends[0] < end)..shown.len();
                next = leaving.take_while(|&edge| shown[edge][0] == end).find(|&edge| !drawn[edge]);
            }
            lines.extend((line.len() > 1).then_some(line));
        }
        lines
    }

    /// The last point in the scene at which a line of sight passes through a face.
    pub(super) fn exit(&self, placement: Affine3A, ray: Ray) -> Option<Vec3> {
        let to_shape = placement.inverse();
        let origin = to_shape.transform_point3(ray.origin);
        let direction = to_shape.transform_vector3(ray.direction);
        // Möller and Trumbore's test: solve origin + t direction = a + u (b - a) + v (c - a).
        let hit = |[a, b, c]: [Vec3; 3]| {
            let (across, turned) = (direction.cross(c - a), (origin - a).cross(b - a));
            let products = [(origin - a).dot(across), direction.dot(turned), (c - a).dot(turned)];
            let [u, v, t] = products.map(|product| product / (b - a).dot(across));
            (u >= 0.0 && v >= 0.0 && u + v <= 1.0).then_some(t)
        };
        self.shape.corners().filter_map(hit).reduce(f32::max).map(|distance| ray.at(distance))
    }
}
