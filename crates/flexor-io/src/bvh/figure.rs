//! What can be told of a captured figure whatever its pose.

use flexor::sort::CompactSort;
use flexor::{Transform, Vec3};

use super::parse::Capture;

/// A person's longest path along the bones, from a foot to a hand, in heights.
const PATH_IN_HEIGHTS: f32 = 1.25;

/// A person's way along the bones from the hips to the toes, in heights, and the least that is likely.
const LEG_IN_HEIGHTS: f32 = 0.62;
const SHORTEST_LEG: f32 = 0.4;

#[derive(Debug)]
pub(super) struct Figure {
    /// How tall a person with these bones is, in the file's units.
    pub(super) height: f32,
    /// The first joint at which the body branches.
    pub(super) hips: usize,
    /// For each joint at or below the hips, how far from them it is along the bones.
    pub(super) from_hips: Vec<Option<f32>>,
    /// The joints whose names say that they are feet.
    pub(super) feet: Vec<usize>,
}

impl Figure {
    pub(super) fn new(capture: &Capture, zero_pose: &[Transform]) -> Self {
        let joints = &capture.joints;
        let length = |joint: usize| zero_pose[joint].translation.length();
        // For each joint: the longest way down from it, and how many of its children are limbs.
        let mut below = vec![(0.0_f32, 0); joints.len()];
        let mut sizes = vec![1; joints.len()];
        let mut longest = 0.0_f32;
        for (index, joint) in joints.iter().enumerate().rev() {
            let Some(parent) = joint.parent else { continue };
            let reach = below[index].0 + length(index);
            longest = longest.max(reach + below[parent].0);
            below[parent].0 = below[parent].0.max(reach);
            below[parent].1 += usize::from(sizes[index] >= 3);
            sizes[parent] += sizes[index];
        }
        let hips = below.iter().position(|joint| joint.1 >= 2).unwrap_or(0);
        let mut from_hips: Vec<Option<f32>> = Vec::with_capacity(joints.len());
        for (index, joint) in joints.iter().enumerate() {
            let inherited = joint.parent.and_then(|parent| from_hips[parent]);
            from_hips
                .push(inherited.map(|way| way + length(index)).or((index == hips).then_some(0.0)));
        }
        let is_foot = |&index: &usize| {
            let name = joints[index].name.to_lowercase();
            let named =
                ["foot", "ankle", "toe", "paw", "hoof"].iter().any(|word| name.contains(word));
            named && from_hips[index].is_some() && joints[index].parent != Some(hips)
        };
        // Leaving out a root on the floor, whose way to the hips may be all of the travel.
        let above_hips = if hips == 0 { longest } else { longest.min(2.0 * below[hips].0) };
        let feet: Vec<usize> = (0..joints.len()).filter(is_foot).collect();
        // A prop, or a helper joint that lies far away, makes the longest path no measure of the body.
        let height = above_hips / PATH_IN_HEIGHTS;
        let leg = feet.iter().filter_map(|&foot| from_hips[foot]).fold(0.0, f32::max);
        let height =
            if leg > 0.0 && leg < SHORTEST_LEG * height { leg / LEG_IN_HEIGHTS } else { height };
        Self { height, hips, from_hips, feet }
    }

    /// The positions of the hips and all that hangs from them.
    pub(super) fn body<'a>(&'a self, positions: &'a [Vec3]) -> impl Iterator<Item = Vec3> + 'a {
        positions.iter().zip(&self.from_hips).filter_map(|(position, way)| way.map(|_| *position))
    }

    pub(super) fn lowest(&self, positions: &[Vec3], up: Vec3) -> f32 {
        self.body(positions).map(|position| position.dot(up)).fold(f32::INFINITY, f32::min)
    }

    /// The height of the ground that it moves on: nearly the lowest that it ever reaches.
    pub(super) fn ground(&self, samples: &[Vec<Vec3>], up: Vec3) -> f32 {
        let mut lows: Vec<f32> = samples.iter().map(|sample| self.lowest(sample, up)).collect();
        lows.order_by(f32::total_cmp);
        lows.get(lows.len() / 5).copied().unwrap_or(0.0)
    }
}

/// The size of the box round some points.
pub(super) fn extent(points: impl Iterator<Item = Vec3>) -> Vec3 {
    let grow = |(min, max): (Vec3, Vec3), point| (min.min(point), max.max(point));
    let (min, max) = points.fold((Vec3::MAX, Vec3::MIN), grow);
    (max - min).max(Vec3::ZERO)
}
