//! Swivels a solved chain or limb about the line to its end, for a goal's pole and twist.
//! Everything is in tree space.

use glam::{Quat, Vec3, Vec3A};

use super::posed::{LinkGoal, PosedTree, TreeTarget};
use crate::ik::{Goal, kernel};

/// A swivel of fewer radians than this is not worth changing the pose for.
const MIN_SWIVEL: f32 = 1e-3;

/// The search for a limit walks along the swivel in this many strides, and then halves the last
/// one.
const STRIDES: usize = 8;
const BISECTIONS: usize = 12;

impl PosedTree<'_> {
    /// Rotates joint `top` about the line to joint `end`, as far as the limits of both allow.
    /// Returns whether it did.
    pub(crate) fn swivel(&mut self, top: usize, end: usize, goal: &Goal) -> bool {
        if goal.pole.is_none() && goal.twist == 0.0 {
            return false;
        }
        let to_end = self.links[end].position - self.links[top].position;
        if to_end.length() < 1e-3 * self.length {
            return false;
        }
        let axis = to_end.normalize();
        let twist = if self.is_mirrored() { -goal.twist } else { goal.twist };
        let to_pole = |pole| self.angle_to_pole(top, end, axis, pole, goal.pole_weight);
        let whole_angle = twist + goal.pole.map_or(0.0, to_pole);
        let swivel_by = |angle: f32| Quat::from_axis_angle(axis.into(), angle);
        let angle = furthest_allowed(whole_angle, |angle| self.allows(top, end, swivel_by(angle)));
        if angle.abs() < MIN_SWIVEL {
            return false;
        }
        self.set_joint_rotation(top, self.joint_rotation_after(top, swivel_by(angle)));
        self.update_links();
        self.orient_leaves();
        true
    }

    /// The angle about `axis` that takes the chain's bulge toward a pole in model space, by
    /// `weight`.
    fn angle_to_pole(&self, top: usize, end: usize, axis: Vec3A, pole: Vec3, weight: f32) -> f32 {
        let origin = self.links[top].position;
        let upward = || self.tree.path_up(end).take_while(|&joint| joint != top);
        let count = upward().count() as f32;
        // Upper joints count most, so that a leg which zigzags is led by its knee.
        let weighted = |(height, joint): (usize, usize)| {
            (self.links[joint].position - origin) * (height as f32 / count).powi(2)
        };
        let bulge = upward().enumerate().map(weighted).sum::<Vec3A>().reject_from_normalized(axis);
        if bulge.length() < 1e-4 * (count + 1.0) * self.length {
            return 0.0;
        }
        let pole = self.tree_point(pole) - origin;
        let swivel: Quat =
            kernel::swivel::<f32>(axis.into(), bulge.normalize().into(), pole.into(), weight, 0.0)
                .into();
        2.0 * swivel.xyz().dot(axis.into()).atan2(swivel.w)
    }

    /// The joint rotation that a joint would have if its link were rotated by `change`.
    fn joint_rotation_after(&self, joint: usize, change: Quat) -> Quat {
        self.parent_frame(joint).conjugate() * change * self.links[joint].rotation
    }

    /// Whether the limits let `top` make this swivel, while `end` keeps a rotation that it has met.
    fn allows(&self, top: usize, end: usize, swivel: Quat) -> bool {
        let is_allowed = |joint: usize, rotation: Quat| {
            let joint = &self.tree.joints[joint];
            let clamped = joint.limits.range.clamp(rotation);
            joint.mobility > 0.0 && (clamped.conjugate() * rotation).xyz().length() < 2e-6
        };
        let end_can_keep = |target: &TreeTarget| match target.goal {
            LinkGoal::Rotation(rotation) if target.joint == end && self.is_met(target) => {
                is_allowed(end, (swivel * self.parent_frame(end)).conjugate() * rotation)
            }
            _ => true,
        };
        is_allowed(top, self.joint_rotation_after(top, swivel))
            && self.targets.iter().all(end_can_keep)
    }
}

/// How much of `angle` can be made before it is first refused.
fn furthest_allowed(angle: f32, is_allowed: impl Fn(f32) -> bool) -> f32 {
    let mut step = angle / STRIDES as f32;
    let Some(refused) = (1..=STRIDES).find(|&count| !is_allowed(step * count as f32)) else {
        return angle;
    };
    let mut allowed = step * (refused - 1) as f32;
    for _ in 0..BISECTIONS {
        step /= 2.0;
        if is_allowed(allowed + step) {
            allowed += step;
        }
    }
    allowed
}
