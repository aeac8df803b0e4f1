//! Gets a straight limb started. No small turn shortens one, so every iterative method would stall.

use glam::{Quat, Vec3A};

use super::figure::{Aim, Figure};
use super::tree::{Joint, Tree};

/// The joints above an effector that serve it alone.
#[derive(Clone, Debug)]
pub(crate) struct Limb {
    end: usize,
    /// The joints that fold it, from the end upward.
    folds: Vec<usize>,
    /// The joints just above and just below those.
    root: usize,
    tip: usize,
}

impl Limb {
    pub(super) fn ending_at(joints: &[Joint], ends: &[usize], end: usize) -> Option<Self> {
        let forks = |joint| joints[1..].iter().filter(|child| child.parent == joint).count() > 1;
        let shared = |joint| joint == 0 || forks(joint) || ends.contains(&joint);
        let path = std::iter::successors(Some(end), |&joint| Some(joints[joint].parent));
        let own = path.clone().skip(1).take_while(|&joint| !shared(joint));
        let mut folds: Vec<_> = own.filter(|&joint| joints[joint].give > 0.0).collect();
        if folds.iter().any(|&joint| joints[joint].bend_is_chosen) {
            folds.retain(|&joint| joints[joint].bend_is_chosen);
        }
        let (&lowest, &highest) = (folds.first()?, folds.last()?);
        let tip = path.take_while(|&joint| joint != lowest).last()?;
        Some(Self { end, root: joints[highest].parent, tip, folds })
    }
}

impl Tree {
    /// The joint that rolls an effector's limb, if there is one that moves no other effector.
    pub(crate) fn roll_joint(&self, ends: &[usize], end: usize) -> Option<usize> {
        let limb = self.limbs.iter().find(|limb| limb.end == end)?;
        let serves_others = |joint| {
            ends.iter().any(|&other| other != end && self.path_up(other).any(|up| up == joint))
        };
        // A lone fold cannot roll the limb: nothing bends below it.
        let highest_fold = limb.folds[1..].last().copied();
        std::iter::once(limb.root).chain(highest_fold).find(|&joint| !serves_others(joint))
    }
}

impl Figure<'_> {
    /// Bends each limb that is far straighter than its goal needs, the way that it prefers, turning
    /// no joint by more than `max_step`. The bend grows from nothing as the goal comes nearer.
    pub(crate) fn start_bends(&mut self, max_step: f32) -> bool {
        let tree = self.tree;
        let mut bent = false;
        for limb in &tree.limbs {
            let goal = self.targets.iter().find_map(|target| match target.aim {
                Aim::Point(point) if target.joint == limb.end && target.weight > 0.0 => Some(point),
                _ => None,
            });
            bent |= goal.is_some_and(|goal| self.start_bend(limb, goal, max_step));
        }
        if bent {
            self.place();
        }
        bent
    }

    fn start_bend(&mut self, limb: &Limb, goal: Vec3A, max_step: f32) -> bool {
        let (root, tip) = (&self.links[limb.root], &self.links[limb.tip]);
        let (to_end, to_goal) =
            (self.links[limb.end].position - root.position, goal - root.position);
        let (span, wanted) = (to_end.length(), to_goal.length());
        let length = tip.depth - root.depth;
        let slack = (length - tip.position.distance(root.position)).max(0.0);
        // Two equal bones bent by a small angle a fall short of their length by a² / 8 of it.
        let angle = |slack: f32| (8.0 * slack / length).sqrt();
        let lacking = angle(slack + (span - wanted).max(0.0)).min(2.0) - 2.0 * angle(slack);
        let folds = lacking > 2e-3;
        if folds {
            self.fold(limb, lacking, max_step);
        }
        // Nor does any small turn help with a goal that is exactly behind the limb.
        let behind = to_end.dot(to_goal) < -0.9999 * span * wanted;
        if behind && self.tree.joints[limb.root].give > 0.0 {
            let fold = limb.folds[limb.folds.len() - 1];
            let axis = self.socket(fold) * self.tree.joints[fold].bend;
            self.bend(limb.root, self.socket(limb.root).conjugate() * axis, -max_step.min(0.3));
        }
        folds || behind
    }

    /// Shortens a limb as a single joint bent by `angle` would, keeping its end on the same line.
    fn fold(&mut self, limb: &Limb, angle: f32, max_step: f32) {
        let count = limb.folds.len() as f32;
        let each = (angle * (3.0 / (count * (count + 2.0))).sqrt()).min(max_step);
        let before = self.end_in_socket(limb);
        for &joint in &limb.folds {
            self.bend(joint, self.tree.joints[joint].bend, each);
        }
        let root = &self.links[limb.root];
        if root.carries == self.links[limb.end].carries && self.is_useful(limb.root) {
            let after = self.end_in_socket(limb);
            if let Some(axis) = after.cross(before).try_normalize() {
                self.bend(limb.root, axis, after.angle_between(before).min(max_step));
            }
        }
    }

    /// From a limb's root to its end, in the root's socket.
    fn end_in_socket(&self, limb: &Limb) -> Vec3A {
        let below = self.tree.path_up(limb.end).take_while(|&joint| joint != limb.root);
        let end = below
            .map(|joint| &self.links[joint])
            .fold(Vec3A::ZERO, |end, link| link.now.offset + (link.mount * link.now.turn) * end);
        self.links[limb.root].now.turn * end
    }

    fn bend(&mut self, joint: usize, axis: Vec3A, angle: f32) {
        let angle = angle * self.tree.joints[joint].suppleness;
        self.set_turn(
            joint,
            Quat::from_axis_angle(axis.into(), angle) * self.links[joint].now.turn,
        );
    }
}
