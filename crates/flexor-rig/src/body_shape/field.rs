//! The signed distance to one zone's skin, on a grid.
//!
//! Real skins are open where they meet the next zone, and have layers and parts inside. So a place is
//! taken to be inside if skin hides it from both sides, along two of the three axes.

use flexor::glam::Vec3A;

/// The grid has about this many nodes, unless its cells would then be smaller than `MIN_CELL`.
const NODE_COUNT: f32 = 9000.0;
/// In body heights.
const MIN_CELL: f32 = 0.008;
/// How many cells the grid reaches beyond the skin.
const BORDER: f32 = 2.5;
/// A node within this many cells of the skin along an axis is measured. The rest are estimated.
const MEASURED_CELLS: f32 = 2.0;
/// More cells than any distance in a grid.
const UNKNOWN: f32 = 1e6;

/// Where the skin is, as seen from a point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Nearest {
    /// It is negative inside.
    pub(crate) distance: f32,
    /// The way in which that grows. It is a unit vector, or zero where the grid does not show one.
    pub(crate) outward: Vec3A,
}

#[derive(Debug)]
pub(super) struct DistanceField {
    /// The place of the first node.
    origin: Vec3A,
    cell: f32,
    grid: Grid,
    /// By node, in cells.
    distances: Vec<f32>,
}

impl DistanceField {
    /// `low` and `high` are the corners of the box round the triangles.
    pub(super) fn new(triangles: &[[Vec3A; 3]], low: Vec3A, high: Vec3A) -> Self {
        let sides = (high - low).max(Vec3A::splat(0.1 * (high - low).max_element()));
        let cell = (sides.element_product() / NODE_COUNT).cbrt().max(MIN_CELL);
        let origin = low - BORDER * cell;
        let counts =
            ((high - low) / cell + 2.0 * BORDER).to_array().map(|cells| cells as usize + 2);
        let grid = Grid { counts, strides: [1, counts[0], counts[0] * counts[1]] };

        let in_cells: Vec<[[f32; 3]; 3]> = triangles
            .iter()
            .map(|one| one.map(|corner| ((corner - origin) / cell).to_array()))
            .collect();
        let outlines = [0, 1, 2].map(|axis| grid.outline(&in_cells, axis));
        let is_inside = grid.inside(&outlines);
        let mut distances = grid.distances_near_skin(&outlines, &is_inside);
        grid.spread(&mut distances);
        grid.negate_inside(&mut distances, &is_inside);
        Self { origin, cell, grid, distances }
    }

    pub(super) fn nearest(&self, point: Vec3A) -> Nearest {
        let place = (point - self.origin) / self.cell;
        let last = Vec3A::from_array(self.grid.counts.map(|count| count as f32 - 1.001));
        let clamped = place.max(Vec3A::ZERO).min(last);
        let [x, y, z] = clamped.to_array().map(|cells| cells as usize);
        let [u, v, w] = (clamped - Vec3A::new(x as f32, y as f32, z as f32)).to_array();
        let [_, row, layer] = self.grid.strides;
        let cube = &self.distances[x + y * row + z * layer..];

        // Trilinear interpolation. Each vector holds a value, its slope along X, and its slope along Y.
        let along_x = |at: usize| {
            let slope = cube[at + 1] - cube[at];
            Vec3A::new(cube[at] + u * slope, slope, 0.0)
        };
        let along_y = |at: usize| {
            let first = along_x(at);
            let change = along_x(at + row) - first;
            first + v * change + Vec3A::Z * change.x
        };
        let first = along_y(0);
        let change = along_y(layer) - first;
        let value = first + w * change;
        let slope = Vec3A::new(value.y, value.z, change.x);
        // A true distance has a slope of 1. A steep one is where the zone is cut off from the next.
        let outward =
            if slope.length_squared() < 4.0 { slope.normalize_or_zero() } else { Vec3A::ZERO };
        if place == clamped {
            return Nearest { distance: value.x * self.cell, outward };
        }
        let from_skin = outward * value.x + place - clamped;
        Nearest { distance: from_skin.length() * self.cell, outward: from_skin.normalize_or_zero() }
    }
}

#[derive(Debug)]
struct Grid {
    /// By axis, the number of nodes, and the step in a node's index.
    counts: [usize; 3],
    strides: [usize; 3],
}

/// A line of nodes along one axis, and where it first and last meets the skin, in cells.
#[derive(Clone, Copy)]
struct Line {
    first_node: usize,
    enters: f32,
    leaves: f32,
}

impl Grid {
    fn node_count(&self) -> usize {
        self.counts.iter().product()
    }

    /// Every line along an axis. The triangles' corners are in cells.
    fn outline(&self, triangles: &[[[f32; 3]; 3]], axis: usize) -> Vec<Line> {
        let across = (axis + 1) % 3;
        let down = (axis + 2) % 3;
        let width = self.counts[across];
        let line = |at: usize| Line {
            first_node: at % width * self.strides[across] + at / width * self.strides[down],
            enters: UNKNOWN,
            leaves: -UNKNOWN,
        };
        let mut lines: Vec<Line> = (0..width * self.counts[down]).map(line).collect();
        for &[a, b, c] in triangles {
            let covered = |axis: usize| {
                a[axis].min(b[axis]).min(c[axis]) as usize + 1
                    ..a[axis].max(b[axis]).max(c[axis]) as usize + 1
            };
            let area = |x: f32, y: f32, from: [f32; 3], to: [f32; 3]| {
                (from[across] - x) * (to[down] - y) - (from[down] - y) * (to[across] - x)
            };
            for y in covered(down) {
                for x in covered(across) {
                    let areas = [(b, c), (c, a), (a, b)]
                        .map(|(from, to)| area(x as f32, y as f32, from, to));
                    let weights = Vec3A::from(areas) / (areas[0] + areas[1] + areas[2]);
                    if weights.cmpge(Vec3A::splat(-1e-4)).all() {
                        let depth = weights.dot(Vec3A::new(a[axis], b[axis], c[axis]));
                        let line = &mut lines[x + y * width];
                        line.enters = line.enters.min(depth);
                        line.leaves = line.leaves.max(depth);
                    }
                }
            }
        }
        lines.retain(|line| line.enters <= line.leaves);
        lines
    }

    /// By node.
    fn inside(&self, outlines: &[Vec<Line>; 3]) -> Vec<bool> {
        let mut hidden = vec![0_u8; self.node_count()];
        for (lines, stride) in outlines.iter().zip(self.strides) {
            for line in lines {
                for at in line.enters as usize + 1..=line.leaves as usize {
                    hidden[line.first_node + at * stride] += 1;
                }
            }
        }
        // A line through two holes, such as the armholes, leaves a tunnel. The same test fills that.
        let mut enclosed = vec![0_u8; hidden.len()];
        for (axis, lines) in outlines.iter().enumerate() {
            for line in lines {
                let node = |at: usize| line.first_node + at * self.strides[axis];
                let mut solid = (0..self.counts[axis]).filter(|&at| hidden[node(at)] >= 2);
                if let Some((first, last)) = solid.next().zip(solid.next_back()) {
                    (first..last).for_each(|at| enclosed[node(at)] += 1);
                }
            }
        }
        hidden
            .into_iter()
            .zip(enclosed)
            .map(|(hidden, enclosed)| hidden.max(enclosed) >= 2)
            .collect()
    }

    /// By node. A plane that is x, y and z away along the axes is at a distance d with
    /// `1/d² = 1/x² + 1/y² + 1/z²`.
    fn distances_near_skin(&self, outlines: &[Vec<Line>; 3], is_inside: &[bool]) -> Vec<f32> {
        let mut sums = vec![0.0_f32; is_inside.len()];
        for (lines, stride) in outlines.iter().zip(self.strides) {
            for line in lines {
                let node = |at: usize| line.first_node + at * stride;
                let middle = line.enters.midpoint(line.leaves);
                for (skin, is_first) in [(line.enters, true), (line.leaves, false)] {
                    // Through a hole, a line may meet something that lies inside.
                    if is_inside[node(skin as usize)] && is_inside[node(skin as usize + 1)] {
                        continue;
                    }
                    let near =
                        (skin - MEASURED_CELLS) as usize + 1..=(skin + MEASURED_CELLS) as usize;
                    for at in near.filter(|&at| (at as f32 <= middle) == is_first) {
                        sums[node(at)] += (at as f32 - skin).powi(2).max(1e-6).recip();
                    }
                }
            }
        }
        sums.into_iter().map(|sum| if sum > 0.0 { sum.sqrt().recip() } else { UNKNOWN }).collect()
    }

    /// A chamfer transform: two sweeps, in which each node may step from a neighbour that was swept before it.
    fn spread(&self, distances: &mut [f32]) {
        let [width, height, depth] = self.counts.map(|count| count as isize);
        // The 13 of a cube's 27 nodes that come before its middle.
        let earlier: [[isize; 3]; 13] =
            std::array::from_fn(|at| [at % 3, at / 3 % 3, at / 9].map(|step| step as isize - 1));
        for way in [1, -1] {
            for row in 0..height * depth {
                let row = if way > 0 { row } else { height * depth - 1 - row };
                let (y, z) = (row % height, row / height);
                for step in earlier {
                    let [dx, dy, dz] = step.map(|step| step * way);
                    if !(0..height).contains(&(y + dy)) || !(0..depth).contains(&(z + dz)) {
                        continue;
                    }
                    let length = ((dx * dx + dy * dy + dz * dz) as f32).sqrt();
                    let offset = dx + width * (dy + height * dz);
                    let first = row * width + (-dx).max(0);
                    let last = (row + 1) * width - 1 - dx.max(0);
                    let mut node = if way > 0 { first } else { last };
                    for _ in first..last + 1 {
                        let stepped = distances[(node + offset) as usize] + length;
                        let own = &mut distances[node as usize];
                        *own = if stepped < *own { stepped } else { *own };
                        node += way;
                    }
                }
            }
        }
    }

    /// A node beside the inside, and more than a cell from any skin, is past an open end of the zone. It
    /// counts as inside too, so that one zone overlaps the next.
    fn negate_inside(&self, distances: &mut [f32], is_inside: &[bool]) {
        for node in (0..distances.len()).filter(|&node| is_inside[node]) {
            distances[node] = -distances[node].abs();
            for stride in self.strides {
                for beside in [node - stride, node + stride] {
                    if distances[beside] > 1.0 {
                        distances[beside] = -distances[beside];
                    }
                }
            }
        }
    }
}
