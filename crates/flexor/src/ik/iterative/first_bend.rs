//! Gives a straight limb its first bend. No small rotation shortens a straight limb, so without
//! this every iterative method would stall on it.

use glam::{Quat, Vec3A};

use super::posed::{LinkGoal, PosedTree};
use super::tree::TreeLimb;

/// The largest first bend, in radians. The estimate of the bend is only good for small angles.
const MAX_FIRST_BEND: f32 = 2.0;

/// A first bend of fewer radians than this is not made.
const MIN_FIRST_BEND: f32 = 2e-3;

/// A goal is right behind a limb if the cosine of the angle between them is below this.
const RIGHT_BEHIND_COS: f32 = -0.9999;

/// By how many radians such a limb is pushed to one side.
const SIDEWAYS_PUSH: f32 = 0.3;

impl PosedTree<'_> {
    /// Bends each limb that is far straighter than its goal needs, the way that it prefers,
    /// rotating no joint by more than `max_step`. The bend grows from nothing as the goal comes
    /// nearer. Returns whether any limb changed.
    pub(crate) fn make_first_bends(&mut self, max_step: f32) -> bool {
        let tree = self.tree;
        let mut changed = false;
        for limb in &tree.limbs {
            let goal = self.targets.iter().find_map(|target| match target.goal {
                LinkGoal::Position(point)
                    if target.joint == limb.effector && target.weight > 0.0 =>
                {
                    Some(point)
                }
                _ => None,
            });
            changed |= goal.is_some_and(|goal| self.make_first_bend(limb, goal, max_step));
        }
        if changed {
            self.update_links();
        }
        changed
    }

    fn make_first_bend(&mut self, limb: &TreeLimb, goal: Vec3A, max_step: f32) -> bool {
        let root = &self.links[limb.root];
        let tip = &self.links[limb.tip];
        let to_end = self.links[limb.effector].position - root.position;
        let to_goal = goal - root.position;
        let end_distance = to_end.length();
        let goal_distance = to_goal.length();

        // Two equal bones bent by a small angle a fall short of their length by a² / 8 of it. A
        // limb that has half of the bend that it needs is left to the solver.
        let length = tip.depth - root.depth;
        let bend_for = |shortfall: f32| (8.0 * shortfall / length).sqrt();
        let shortfall = (length - tip.position.distance(root.position)).max(0.0);
        let needed = bend_for(shortfall + (end_distance - goal_distance).max(0.0));
        let lacking = needed.min(MAX_FIRST_BEND) - 2.0 * bend_for(shortfall);
        let bends = lacking > MIN_FIRST_BEND;
        if bends {
            self.shorten(limb, lacking, max_step);
        }

        // Nor does any small rotation help with a goal that is exactly behind the limb.
        let is_behind = to_end.dot(to_goal) < RIGHT_BEHIND_COS * end_distance * goal_distance;
        if is_behind && self.tree.joints[limb.root].mobility > 0.0 {
            let highest = limb.benders[limb.benders.len() - 1];
            let axis_in_tree = self.parent_frame(highest) * self.tree.joints[highest].bend_axis;
            let axis = self.parent_frame(limb.root).conjugate() * axis_in_tree;
            self.rotate_joint(limb.root, axis, -max_step.min(SIDEWAYS_PUSH));
        }
        bends || is_behind
    }

    /// Shortens a limb as a single joint bent by `angle` would, keeping its end on the same line.
    fn shorten(&mut self, limb: &TreeLimb, angle: f32, max_step: f32) {
        // With n joints between equal bones each bent by b, the shortfall is b² n (n + 2) / 24.
        let count = limb.benders.len() as f32;
        let each = (angle * (3.0 / (count * (count + 2.0))).sqrt()).min(max_step);
        let before = self.end_in_root_frame(limb);
        for &joint in &limb.benders {
            self.rotate_joint(joint, self.tree.joints[joint].bend_axis, each);
        }

        let root_serves_it_alone =
            self.links[limb.root].targets_carried == self.links[limb.effector].targets_carried;
        if root_serves_it_alone && self.can_help(limb.root) {
            let after = self.end_in_root_frame(limb);
            if let Some(axis) = after.cross(before).try_normalize() {
                self.rotate_joint(limb.root, axis, after.angle_between(before).min(max_step));
            }
        }
    }

    /// From a limb's root to its effector, in the root's parent frame.
    fn end_in_root_frame(&self, limb: &TreeLimb) -> Vec3A {
        let mut end = Vec3A::ZERO;
        for joint in self.tree.path_up(limb.effector).take_while(|&joint| joint != limb.root) {
            let link = &self.links[joint];
            end = link.local.offset + (link.parent_frame * link.local.rotation) * end;
        }
        self.links[limb.root].local.rotation * end
    }

    /// About an axis in the joint's parent frame. A stiff joint makes only a part of the angle.
    fn rotate_joint(&mut self, joint: usize, axis: Vec3A, angle: f32) {
        let change =
            Quat::from_axis_angle(axis.into(), angle * self.tree.joints[joint].flexibility);
        self.set_joint_rotation(joint, change * self.links[joint].local.rotation);
    }
}
