use std::f32::consts::{FRAC_PI_2, TAU};

use flexor::Vec3;

use super::blob::{Blob, runs};

/// Smooth triangles, anticlockwise from outside.
#[derive(Debug, Default)]
pub(super) struct Surface {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
}

impl Surface {
    /// One blob, as rings around its axis.
    pub(super) fn of_blob(blob: &Blob) -> Self {
        let sides: u32 = if blob.radii[0] < 0.013 { 10 } else { 20 };
        let rings_per_end = sides / 4 + 1;
        let axis = (blob.to_round * (blob.ends[1] - blob.ends[0])).normalize_or(Vec3::Y);
        let first = axis.any_orthonormal_vector();
        let (second, to_scene) = (axis.cross(first), blob.to_round.inverse());
        let mut surface = Self::default();
        for ring in 0..2 * rings_per_end {
            let end = ring / rings_per_end;
            let latitude = ((ring - end) as f32 / (rings_per_end - 1) as f32 - 1.0) * FRAC_PI_2;
            for side in 0..sides {
                let (sin, cos) = (side as f32 / sides as f32 * TAU).sin_cos();
                let out = (first * cos + second * sin) * latitude.cos() + axis * latitude.sin();
                let (centre, radius) = (blob.ends[end as usize], blob.radii[end as usize]);
                surface.positions.push(centre + to_scene * out * radius);
                surface.normals.push((blob.to_round.transpose() * out).normalize());
            }
        }
        for here in sides..2 * rings_per_end * sides {
            let next = here - here % sides + (here + 1) % sides;
            surface.add_quad([here - sides, next - sides, next, here]);
        }
        surface
    }

    /// Blobs melted together over the distance `blend`, with a vertex about every `cell` metres.
    ///
    /// This is a surface net: one vertex in each cell of a grid that the surface crosses, and a
    /// quad around each edge that it crosses.
    pub(super) fn fused(blobs: &[Blob], blend: f32, cell: f32) -> Self {
        let grid = Grid::new(blobs, blend, cell);
        let strides = [1, grid.size[0], grid.size[0] * grid.size[1]];
        let mut vertex_of_cell = vec![u32::MAX; grid.distances.len()];
        let mut surface = Self::default();
        for index in 0..grid.distances.len() {
            for axis in 0..3 {
                let inside = grid.distances[index] < 0.0;
                let next = grid.distances.get(index + strides[axis]);
                if next.is_none_or(|&next| (next < 0.0) == inside) {
                    continue;
                }
                let (first, second) = (strides[(axis + 1) % 3], strides[(axis + 2) % 3]);
                let mut quad = [first + second, second, 0, first].map(|back| {
                    let vertex = &mut vertex_of_cell[index - back];
                    if *vertex == u32::MAX {
                        *vertex = surface.positions.len() as u32;
                        surface.add_vertex_near(grid.cell_centre(index - back), blobs, blend);
                    }
                    *vertex
                });
                if !inside {
                    quad.reverse();
                }
                surface.add_quad(quad);
            }
        }
        surface
    }

    /// Slides a point down the field onto the surface, by Newton's method.
    fn add_vertex_near(&mut self, mut point: Vec3, blobs: &[Blob], blend: f32) {
        const STEP: f32 = 0.001;
        let mut near = Vec::new();
        for run in runs(blobs) {
            let reach = distance_to(run, point).min(blend) + 0.02;
            let close = run.iter().filter(|blob| blob.measure(point).0 < reach).enumerate();
            near.extend(close.map(|(index, blob)| Blob { continues: index > 0, ..*blob }));
        }
        let field =
            |at: Vec3| runs(&near).fold(FAR, |sum, run| melt(sum, distance_to(run, at), blend));
        let mut slope = Vec3::Y;
        for _ in 0..3 {
            let distance = field(point);
            slope = Vec3::from(Vec3::AXES.map(|axis| field(point + axis * STEP) - distance)) / STEP;
            point -= slope * distance / slope.length_squared().max(0.3);
        }
        self.positions.push(point);
        self.normals.push(slope.normalize_or(Vec3::Y));
    }

    /// Splits along the shorter diagonal, and leaves out what has no area, as at a pole.
    fn add_quad(&mut self, [a, b, c, d]: [u32; 4]) {
        let at = |vertex: u32| self.positions[vertex as usize];
        let halves = if at(a).distance_squared(at(c)) <= at(b).distance_squared(at(d)) {
            [[a, b, c], [a, c, d]]
        } else {
            [[a, b, d], [b, c, d]]
        };
        let has_area = |&[a, b, c]: &[u32; 3]| (at(b) - at(a)).cross(at(c) - at(a)).length() > 1e-9;
        self.triangles.extend(halves.into_iter().filter(has_area));
    }
}

/// The distance, in metres, of a point that is near no blob.
const FAR: f32 = 1.0;

fn distance_to(run: &[Blob], point: Vec3) -> f32 {
    run.iter().fold(FAR, |least, blob| least.min(blob.measure(point).0))
}

/// The lesser of two distances, rounded where they are within `blend` of each other.
#[inline]
fn melt(a: f32, b: f32, blend: f32) -> f32 {
    let overlap = (1.0 - (a - b).abs() / blend).max(0.0);
    a.min(b) - overlap * overlap * overlap * blend / 6.0
}

/// Distances to the melted blobs at evenly spaced points. The outermost points are all outside.
struct Grid {
    origin: Vec3,
    cell: f32,
    size: [usize; 3],
    distances: Vec<f32>,
}

impl Grid {
    fn new(blobs: &[Blob], blend: f32, cell: f32) -> Self {
        let bounds = |blobs: &[Blob]| {
            let boxes = blobs.iter().map(|blob| blob.bounds(blend + 2.0 * cell));
            boxes.fold((Vec3::MAX, Vec3::MIN), |all, one| (all.0.min(one.0), all.1.max(one.1)))
        };
        let (low, high) = bounds(blobs);
        // Snapped, so that both sides of a figure are sampled alike.
        let origin = (low / cell).floor() * cell;
        let step_of =
            |point: Vec3| ((point - origin) / cell).ceil().to_array().map(|step| step as usize);
        let size = step_of(high).map(|step| step + 1);
        let mut distances = vec![FAR; size.iter().product()];
        let rows_in = |(low, high): (Vec3, Vec3)| {
            let (from, to) = (step_of(low), step_of(high));
            let rows = (from[2]..to[2]).flat_map(move |z| (from[1]..to[1]).map(move |y| (y, z)));
            rows.map(move |(y, z)| (from[0]..to[0], y, z, size[0] * (y + size[1] * z)))
        };
        let mut to_run = distances.clone();
        for run in runs(blobs) {
            for blob in run {
                for (columns, y, z, row) in rows_in(bounds(&[*blob])) {
                    for x in columns {
                        let point = origin + Vec3::new(x as f32, y as f32, z as f32) * cell;
                        to_run[row + x] = to_run[row + x].min(blob.measure(point).0);
                    }
                }
            }
            for (columns, _, _, row) in rows_in(bounds(run)) {
                for at in columns.map(|x| row + x) {
                    distances[at] =
                        melt(distances[at], std::mem::replace(&mut to_run[at], FAR), blend);
                }
            }
        }
        Self { origin, cell, size, distances }
    }

    fn cell_centre(&self, index: usize) -> Vec3 {
        let row = index / self.size[0];
        let steps = [index % self.size[0], row % self.size[1], row / self.size[1]];
        self.origin + (Vec3::from(steps.map(|step| step as f32)) + 0.5) * self.cell
    }
}
