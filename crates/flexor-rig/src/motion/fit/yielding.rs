//! Swinging a part that would give way, such as a tail or a long neck, out of the floor.
//!
//! It turns in one piece at its root, about one of the axes of the bone that carries it. The axis is
//! chosen once for each run of frames on which it is under, so that it does not flip from side to side.

use flexor::glam::DVec3;
use flexor::{Bone, Pose};

use super::cycle::Smoothing;
use super::pairing::Pairing;
use super::puppet::rotate_by;
use crate::motion::series::runs;
use crate::rotation::{from_axis_angle, from_scaled_axis};
use crate::scene::ScenePose;

/// How many angles are tried about each axis.
const STEPS: u8 = 24;
/// Skin within this share of the part's length of its root hardly moves as it turns, and is ignored.
const NEAR_ROOT: f64 = 0.25;
/// Leaving the part under the floor by its whole length is as bad as turning it this many radians.
const DEPTH_COST: f64 = 10.0;
/// The figure's left, up and forward, each both ways.
const AXIS_COUNT: usize = 6;

/// A part that may be swung clear.
pub(super) struct YieldingPart {
    pub(super) root: Bone,
    /// The bone, at or below `root`, whose skin and all that it carries are to be clear.
    pub(super) tested: Bone,
    pub(super) max_radians: f64,
}

/// A turn about one axis on one frame.
#[derive(Clone, Copy, Default)]
struct Turn {
    radians: f64,
    /// Those, and what the depth that is left counts for.
    cost: f64,
}

impl YieldingPart {
    /// `floors` gives the height to keep above on each frame of the puppet's `poses`.
    pub(super) fn swing_clear(
        &self,
        pairing: &Pairing<'_>,
        poses: &mut [Pose],
        floors: &[f64],
        smoothing: &Smoothing<'_>,
    ) {
        let puppet = pairing.puppet;
        let figure = puppet.rig.figure();
        let axes = [figure.left(), figure.up(), figure.forward()];
        let axes: [DVec3; AXIS_COUNT] =
            std::array::from_fn(|at| if at % 2 == 0 { axes[at / 2] } else { -axes[at / 2] });
        let measure = |(pose, &floor): (&Pose, &f64)| {
            self.turns(pairing, &mut puppet.in_scene(pose.clone()), floor, &axes)
        };
        let turns: Vec<_> = poses.iter().zip(floors).map(measure).collect();

        let mut angles = vec![vec![0.0; poses.len()]; AXIS_COUNT];
        for run in runs(turns.len(), &|frame| turns[frame].is_some()) {
            let cost = |axis: usize| {
                turns[run.clone()].iter().flatten().map(|of| of[axis].cost).sum::<f64>()
            };
            let axis = (0..AXIS_COUNT).min_by(|&one, &other| cost(one).total_cmp(&cost(other)));
            let axis = axis.unwrap_or_default();
            for frame in run {
                angles[axis][frame] = turns[frame].map_or(0.0, |of| of[axis].radians);
            }
        }
        let angles: Vec<Vec<f64>> =
            angles.iter().map(|of_axis| smoothing.envelope(of_axis)).collect();
        for (frame, stored) in poses.iter_mut().enumerate() {
            let turn: DVec3 = axes.iter().zip(&angles).map(|(axis, of)| *axis * of[frame]).sum();
            if turn != DVec3::ZERO {
                let mut pose = puppet.in_scene(stored.clone());
                let in_scene = pose.parent_of(self.root).rotation * turn;
                rotate_by(&mut pose, self.root, from_scaled_axis(in_scene));
                *stored = pose.into_pose();
            }
        }
    }

    /// The best turn about each axis, if the part is under the floor.
    fn turns(
        &self,
        pairing: &Pairing<'_>,
        pose: &mut ScenePose,
        floor: f64,
        axes: &[DVec3; AXIS_COUNT],
    ) -> Option<[Turn; AXIS_COUNT]> {
        let bones = pairing.puppet.skeleton.subtree(self.tested);
        if pairing.target_surface.lowest(pose, bones) >= floor {
            return None;
        }
        let pivot = pose.get(self.root).position();
        let mut points = pairing.target_surface.points_on(pose, bones);
        points.iter_mut().for_each(|point| *point -= pivot);
        let length = points.iter().map(|point| point.length()).fold(f64::MIN_POSITIVE, f64::max);
        points.retain(|point| point.length() > NEAR_ROOT * length);

        let carrier = pose.parent_of(self.root).rotation;
        Some(axes.map(|axis| {
            // Turning the points one way is the same as turning the vertical the other.
            self.best_turn(|radians| {
                let up = from_axis_angle(carrier * axis, -radians) * pairing.up;
                let lowest = points.iter().map(|point| point.dot(up)).fold(f64::INFINITY, f64::min);
                (floor - pivot.dot(pairing.up) - lowest) / length
            })
        }))
    }

    /// The least turn that clears the floor, or else the one that costs least. `depth_after` gives how
    /// deep the part is after a turn, as a share of its length.
    fn best_turn(&self, depth_after: impl Fn(f64) -> f64) -> Turn {
        let step = self.max_radians / f64::from(STEPS);
        let mut last_depth = depth_after(0.0);
        let mut best = Turn { radians: 0.0, cost: DEPTH_COST * last_depth.max(0.0) };
        for radians in (1..=STEPS).map(|index| step * f64::from(index)) {
            if last_depth <= 0.0 {
                break;
            }
            let depth = depth_after(radians);
            // The depth falls nearly in a straight line through one step.
            let overshoot = if depth < 0.0 { step * depth / (depth - last_depth) } else { 0.0 };
            let cost = radians - overshoot + DEPTH_COST * depth.max(0.0);
            if cost < best.cost {
                best = Turn { radians: radians - overshoot, cost };
            }
            last_depth = depth;
        }
        best
    }
}
