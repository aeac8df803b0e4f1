//! Triangles in a tree of balls, for winding numbers and distances on the real skin.

use std::f32::consts::PI;
use std::ops::Range;

use flexor::Vec3;

/// The most triangles in a leaf.
const LEAF: usize = 12;
/// From this many radii away, a ball of triangles counts as one flat patch.
const FAR: f32 = 2.5;

/// Reorders triangles so that each half of the list, and each half of those, lies together.
pub(crate) fn sort_by_place(triangles: &mut [[u32; 3]], points: &[Vec3]) {
    if triangles.len() <= LEAF {
        return;
    }
    let place = |triangle: &[u32; 3]| points[triangle[0] as usize];
    let low = triangles.iter().map(place).fold(Vec3::INFINITY, Vec3::min);
    let high = triangles.iter().map(place).fold(Vec3::NEG_INFINITY, Vec3::max);
    let axis = (high - low).max_position();
    triangles.sort_by(|one, other| place(one)[axis].total_cmp(&place(other)[axis]));
    let (first, second) = triangles.split_at_mut(triangles.len() / 2);
    sort_by_place(first, points);
    sort_by_place(second, points);
}

struct Ball {
    center: Vec3,
    radius: f32,
    /// The sum of each triangle's normal times its area.
    facing: Vec3,
    triangles: Range<usize>,
    halves: Option<Box<[Ball; 2]>>,
}

impl Ball {
    fn new(all: &[[Vec3; 3]], triangles: Range<usize>) -> Self {
        if triangles.len() <= LEAF {
            let own = &all[triangles.clone()];
            let corners = own.as_flattened();
            let center = corners.iter().sum::<Vec3>() / corners.len().max(1) as f32;
            let radius = corners.iter().map(|corner| corner.distance(center)).fold(0.0, f32::max);
            let facing = own.iter().map(|&[a, b, c]| 0.5 * (b - a).cross(c - a)).sum();
            return Self { center, radius, facing, triangles, halves: None };
        }
        let middle = triangles.start + triangles.len() / 2;
        let halves =
            [triangles.start..middle, middle..triangles.end].map(|half| Self::new(all, half));
        let center = halves[0].center.midpoint(halves[1].center);
        let radius = center.distance(halves[0].center) + halves[0].radius.max(halves[1].radius);
        let facing = halves[0].facing + halves[1].facing;
        Self { center, radius, facing, triangles, halves: Some(Box::new(halves)) }
    }

    fn solid_angle(&self, all: &[[Vec3; 3]], point: Vec3) -> f32 {
        let away = self.center - point;
        if away.length() > FAR * self.radius {
            return away.dot(self.facing) / away.length().powi(3);
        }
        match &self.halves {
            Some(halves) => halves.iter().map(|half| half.solid_angle(all, point)).sum(),
            None => all[self.triangles.clone()].iter().map(|&one| solid_angle(one, point)).sum(),
        }
    }

    fn is_within(&self, all: &[[Vec3; 3]], point: Vec3, limit: f32) -> bool {
        self.center.distance(point) <= self.radius + limit
            && match &self.halves {
                Some(halves) => halves.iter().any(|half| half.is_within(all, point, limit)),
                None => {
                    all[self.triangles.clone()].iter().any(|&one| distance(one, point) <= limit)
                }
            }
    }
}

/// One part's skin in one pose.
pub(crate) struct Triangles {
    corners: Vec<[Vec3; 3]>,
    top: Ball,
}

impl Triangles {
    pub(crate) fn new(triangles: &[[u32; 3]], points: &[Vec3]) -> Self {
        let corners: Vec<_> =
            triangles.iter().map(|one| one.map(|at| points[at as usize])).collect();
        Self { top: Ball::new(&corners, 0..corners.len()), corners }
    }

    /// 1 inside a closed surface and 0 outside it.
    pub(crate) fn winding_number(&self, point: Vec3) -> f32 {
        if self.corners.is_empty() {
            0.0
        } else {
            self.top.solid_angle(&self.corners, point) / (4.0 * PI)
        }
    }

    pub(crate) fn is_within(&self, point: Vec3, limit: f32) -> bool {
        self.top.is_within(&self.corners, point, limit)
    }
}

/// By the formula of Van Oosterom and Strackee.
fn solid_angle(triangle: [Vec3; 3], point: Vec3) -> f32 {
    let [a, b, c] = triangle.map(|corner| (corner - point).normalize_or_zero());
    2.0 * a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
}

fn distance([a, b, c]: [Vec3; 3], point: Vec3) -> f32 {
    let edges = [(a, b), (b, c), (c, a)];
    let normal = (b - a).cross(c - a).normalize_or_zero();
    if edges.iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) > 0.0) {
        return (point - a).dot(normal).abs();
    }
    let to_edge = |&(from, to): &(Vec3, Vec3)| {
        let along =
            (point - from).dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE);
        from.lerp(to, along.clamp(0.0, 1.0)).distance(point)
    };
    edges.iter().map(to_edge).fold(f32::INFINITY, f32::min)
}
