//! The plane between a figure's left and right, where its pose is symmetric about one of the scene's.

use std::collections::BTreeSet;

use flexor::Vec3;

use super::choose::best;
use super::skin::Bounds;

/// Two joints mirror each other within about this share of the diagonal of the box round all of them.
const TOLERANCE: f32 = 0.012;
/// In a symmetric pose, at least this share of the joints off the plane have a mirror image,
const SYMMETRIC: f32 = 0.7;
/// and this much more of them than in the other plane.
const CLEARER_BY: f32 = 0.15;

#[derive(Clone, Copy, Debug)]
pub(super) struct MirrorPlane {
    pub normal: Vec3,
    /// How far along the normal it is from the origin.
    offset: f32,
    tolerance: f32,
}

impl MirrorPlane {
    /// Each joint is its position and its depth in the hierarchy. Two sides are equally deep, which the
    /// two halves of a snake are not.
    pub(super) fn find(joints: &[(Vec3, usize)]) -> Option<Self> {
        let bounds = Bounds::round(joints.iter().map(|(point, _)| *point))?;
        let tolerance = TOLERANCE * bounds.diagonal();
        let cell = |point: Vec3| (point / tolerance).round().to_array().map(|x| x as i32);
        let cells: BTreeSet<_> =
            joints.iter().map(|&(point, depth)| (cell(point), depth)).collect();
        let is_near_joint = |point: Vec3, depth: usize| {
            cells_round(cell(point)).any(|near| cells.contains(&(near, depth)))
        };

        let [x, z] = [Vec3::X, Vec3::Z].map(|normal| {
            // A prop in one hand moves the middle of the box, but hardly the median.
            let mut offsets: Vec<f32> = joints.iter().map(|(point, _)| point.dot(normal)).collect();
            let middle = offsets.len() / 2;
            let median = *offsets.select_nth_unstable_by(middle, f32::total_cmp).1;
            let with_share = |offset: f32| {
                let plane = Self { normal, offset, tolerance };
                let lateral = joints.iter().filter(|(point, _)| !plane.is_central(*point));
                let has_image =
                    |&&(point, depth): &&(Vec3, usize)| is_near_joint(plane.mirrored(point), depth);
                (plane, lateral.clone().filter(has_image).count() as f32 / lateral.count() as f32)
            };
            best([median, bounds.centre().dot(normal)].map(with_share), |(_, share)| *share)
        });
        let share = |plane: Option<(Self, f32)>| plane.map_or(0.0, |(_, share)| share);
        // X is the usual one, and serves for a figure that is symmetric both ways.
        let (plane, share) = if share(z) > share(x) + CLEARER_BY { z } else { x }?;
        (share >= SYMMETRIC).then_some(plane)
    }

    pub(super) fn is_central(self, point: Vec3) -> bool {
        (point.dot(self.normal) - self.offset).abs() < 1.5 * self.tolerance
    }

    /// Whether the point is on the side that the normal points to.
    pub(super) fn is_in_front(self, point: Vec3) -> bool {
        point.dot(self.normal) > self.offset
    }

    pub(super) fn mirrored(self, point: Vec3) -> Vec3 {
        point - 2.0 * (point.dot(self.normal) - self.offset) * self.normal
    }
}

/// A cell of a grid, and the 26 that touch it.
pub(super) fn cells_round(cell: [i32; 3]) -> impl Iterator<Item = [i32; 3]> {
    (0..27).map(move |index: i32| {
        let steps = [index % 3, index / 3 % 3, index / 9];
        [0, 1, 2].map(|axis| cell[axis].saturating_add(steps[axis] - 1))
    })
}
