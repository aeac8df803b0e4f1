//! Keeps a solver that is fed its own result from snapping.
//!
//! Limited joints often reach one goal in several separate poses, such as elbow up and elbow down.
//! A tree that follows a goal in one of them can run into a limit, and must change to another. Made
//! in one solve, that change is a snap. So a solve that turns a joint out of all proportion to its
//! miss is *held*: it goes only a part of the way, and the next solves do the rest.
//!
//! Meanwhile the tree is *behind*, and its miss can be as large as that of a new goal, which must
//! be reached at once. Pose and goal alone cannot tell the two apart, and a solver remembers
//! nothing. So a solve that leaves the tree behind rounds each joint to a *notch*, too fine to see.
//! An input with a whole limb on notches is such a result.

use glam::{Quat, Vec3A};

use super::descent::Restarts;
use super::posed::{
    LENGTHS_PER_RADIAN, LinkGoal, LinkLocal, PosedTree, SaveSlot, TreeLink, TreeTarget,
};
use super::run::{PassProgress, RunPasses};
use super::tree::TreeLimb;
use crate::PoseWrite;

/// Any solve may turn a joint by this many radians, about 7 degrees.
const STEADY_TURN: f32 = 0.12;

/// Past this miss, in lengths of the tree, the turn allowed grows with the cube of the miss.
/// It is half a turn at three times as much.
const STEADY_MISS: f32 = 0.05;

/// A tree that is behind keeps to the steady turn up to this torque, in squared lengths. A straight
/// chain has it at its top when the goal is this share of its length to one side.
const STEADY_TORQUE: f32 = 0.3;

/// Past that torque the turn allowed grows by this power of it, and is half a turn at 0.45.
const TORQUE_POWER: i32 = 8;

/// Bones of unlike lengths bend further than two equal ones, to change their span by as much.
const BEND_MARGIN: f32 = 1.2;

/// Limits have blocked a solve that stalls this many lengths further off than its bones must.
const MIN_BLOCKED_MISS: f32 = 0.002;

/// A smaller miss than this, in lengths, is not worth a change to another pose.
const MIN_TRAPPED_MISS: f32 = 0.01;

/// The radians between notches. It divides no round number of radians or degrees.
const NOTCH: f32 = 4.871e-4;

/// How many radians off its notch writing a joint and reading it again may leave it. One angle in
/// 120 is this near to a notch by chance.
const NOTCH_ROUNDING: f32 = 2e-6;

impl PosedTree<'_> {
    /// As [`run`](Self::run), but holds a solve that would snap.
    #[inline]
    pub(crate) fn follow(
        &mut self,
        pose: &dyn PoseWrite,
        max_passes: u32,
        restarts: Restarts,
        method: &mut RunPasses,
    ) -> PassProgress {
        let progress = self.run(pose, max_passes, method);
        // Lenient limits are for correcting a clip, which is no earlier solve's result.
        let may_snap = self.tree.can_be_trapped
            && !self.tree.lenient_limits
            && restarts != Restarts::Always
            && progress.passes > 0
            && !self.starts_from_rest();
        if may_snap { self.hold(pose, max_passes, restarts, progress, method) } else { progress }
    }

    /// Takes the solved links back toward the input, if they have turned too far from it.
    fn hold(
        &mut self,
        pose: &dyn PoseWrite,
        max_passes: u32,
        restarts: Restarts,
        mut progress: PassProgress,
        method: &mut RunPasses,
    ) -> PassProgress {
        // The method may have given weak targets up.
        self.activate_targets();
        let blocked_miss = if progress.stalled { self.blocked_miss() } else { 0.0 };
        let is_blocked = blocked_miss > MIN_BLOCKED_MISS;
        let turned_little = self.largest_turn() <= STEADY_TURN;
        if turned_little && !is_blocked {
            return progress;
        }

        // 1. Find how far a joint may turn.
        let was_behind = self.input_is_on_notches();
        let miss = self.measure_input(Self::largest_miss);
        let growth = if was_behind {
            (self.measure_input(Self::largest_torque) / STEADY_TORQUE).powi(TORQUE_POWER)
        } else {
            (miss / (STEADY_MISS * self.length)).powi(3)
        };
        let allowed = STEADY_TURN * growth.max(1.0);
        let is_catching_up = was_behind && growth <= 1.0;

        // 2. A tree that stays blocked looks for another pose to make for. The search starts from
        //    the same poses each time, so one solve after another finds the same.
        let is_trapped = is_catching_up && blocked_miss > MIN_TRAPPED_MISS;
        if is_trapped && restarts != Restarts::Never && !self.is_out_of_reach() {
            self.is_trapped = true;
            progress.passes += self.run(pose, max_passes - progress.passes, method).passes;
            self.is_trapped = false;
            self.activate_targets();
        }

        // 3. Go no further than is allowed.
        let bend = |joint| if was_behind { 0.0 } else { self.bend_needed_at(joint, miss) };
        let mut share = self.share_allowed(|joint| allowed + BEND_MARGIN * bend(joint));
        // A solve that only undoes the notches would creep, if it were kept frame after frame.
        if was_behind && is_blocked && self.largest_turn() < 2.0 * NOTCH {
            share = 0.0;
        }
        if share < 1.0 {
            self.go_part_way(share);
            if self.is_sheared {
                self.allow_for_shear(pose);
            }
        }

        let stays_blocked = is_blocked && (turned_little || is_catching_up);
        self.is_behind = share < 1.0 || stays_blocked;
        progress
    }

    /// In tree space.
    fn largest_miss(&self) -> f32 {
        self.targets.iter().map(|target| self.error(target).length()).fold(0.0, f32::max)
    }

    /// The largest miss of a position, less what its bones are too short for, in lengths.
    fn blocked_miss(&self) -> f32 {
        let blocked = |target: &TreeTarget| {
            let LinkGoal::Position(point) = target.goal else { return 0.0 };
            let beyond_reach =
                point.distance(self.links[0].position) - self.links[target.joint].depth;
            self.error(target).length() - beyond_reach.max(0.0)
        };
        self.targets.iter().map(blocked).fold(0.0, f32::max) / self.length
    }

    /// The joints that the solve turns to meet its targets.
    fn turning_joints(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.links.len()).filter(|&joint| self.turns(joint))
    }

    fn turns(&self, joint: usize) -> bool {
        self.can_help(joint) && !self.tree.joints[joint].limits.range.is_locked()
    }

    /// The input's joint rotation, pulled back within its limits.
    fn start_of_turn(&self, joint: usize) -> Quat {
        self.tree.joints[joint].limits.range.clamp(self.links[joint].input().rotation)
    }

    /// How a joint has turned from there, as an axis in its parent frame times radians.
    fn turn_made(&self, joint: usize) -> Vec3A {
        let range = &self.tree.joints[joint].limits.range;
        range.turn_between(self.start_of_turn(joint), self.links[joint].local.rotation)
    }

    /// In radians.
    fn largest_turn(&self) -> f32 {
        self.turning_joints().map(|joint| self.turn_made(joint).length()).fold(0.0, f32::max)
    }

    /// The share of the solve, up to 1, that turns no joint by more radians than it is `allowed`.
    fn share_allowed(&self, allowed: impl Fn(usize) -> f32) -> f32 {
        let share = |joint: usize| {
            let turn = self.turn_made(joint).length();
            if turn > STEADY_TURN { allowed(joint) / turn } else { 1.0 }
        };
        self.turning_joints().map(share).fold(1.0, f32::min)
    }

    /// Leaves each link with this share of its change from the input.
    fn go_part_way(&mut self, share: f32) {
        for link in self.links.iter_mut() {
            let start = link.input().offset;
            link.local.offset = start + (link.local.offset - start) * share;
        }
        for joint in 0..self.links.len() {
            if self.turns(joint) {
                let turn = Quat::from_scaled_axis((self.turn_made(joint) * share).into());
                self.set_joint_rotation(joint, turn * self.start_of_turn(joint));
            }
        }
        self.update_links();

        // A leaf with no limits meets its rotation by itself, wherever the rest have stopped.
        for index in 0..self.targets.len() {
            if let TreeTarget { joint, goal: LinkGoal::Rotation(rotation), .. } =
                self.targets[index]
                && !self.turns(joint)
                && self.is_leaf(joint)
            {
                self.set_joint_rotation(joint, self.parent_frame(joint).conjugate() * rotation);
            }
        }
        self.update_links();
    }

    /// Measures the input, pulled back within its limits, and leaves the links as they were.
    fn measure_input<T>(&mut self, measure: impl FnOnce(&Self) -> T) -> T {
        self.save(SaveSlot::Best);
        self.restore(SaveSlot::Input);
        self.enforce_limits();
        let measured = measure(self);
        self.restore(SaveSlot::Best);
        measured
    }

    /// The largest [`bend_for_miss`](Self::bend_for_miss) of the limbs that a joint is in.
    fn bend_needed_at(&self, joint: usize, miss: f32) -> f32 {
        let has_joint = |limb: &&TreeLimb| {
            joint >= limb.root && self.tree.path_up(limb.effector).any(|above| above == joint)
        };
        let limbs = self.tree.limbs.iter().filter(has_joint);
        limbs.map(|limb| self.bend_for_miss(limb, miss)).fold(0.0, f32::max)
    }

    /// The radians by which a limb must bend or straighten to change its span as the solve has.
    /// Near full reach that is a large angle for a small miss, and no snap.
    fn bend_for_miss(&self, limb: &TreeLimb, miss: f32) -> f32 {
        // In a body the trunk can make up a small miss, so only knees and elbows need to.
        let is_chosen = |&joint: &usize| self.tree.joints[joint].bend_is_chosen;
        if self.tree.limbs.len() > 1 && !limb.benders.iter().any(is_chosen) {
            return 0.0;
        }
        let length = self.links[limb.effector].depth - self.links[limb.root].depth;
        let input_span = self.span_of(limb, TreeLink::input);
        let change = self.span_of(limb, |link| link.local) - input_span;
        // The miss is no cause for a larger change than itself.
        let change = change.max(-miss).min(miss);
        // Two equal bones that are bent by an angle span cos(angle / 2) of their length.
        let bend_at = |span: f32| 2.0 * (span / length).clamp(0.0, 1.0).acos();
        (bend_at(input_span + change) - bend_at(input_span)).abs()
    }

    /// The distance from a limb's root to its effector, with each link as `local_of` gives it.
    fn span_of(&self, limb: &TreeLimb, local_of: fn(&TreeLink) -> LinkLocal) -> f32 {
        let mut end = Vec3A::ZERO;
        for joint in self.tree.path_up(limb.effector).take_while(|&joint| joint != limb.root) {
            let link = &self.links[joint];
            let local = local_of(link);
            end = local.offset + (link.parent_frame * local.rotation) * end;
        }
        end.length()
    }

    /// The miss of a tree that is behind is mostly borne by limits, or lies along a limb. So a large
    /// torque shows a goal that has leapt.
    fn largest_torque(&self) -> f32 {
        self.turning_joints().map(|joint| self.free_torque(joint)).fold(0.0, f32::max)
    }

    /// The torque that the misses, as forces, put on a joint in a way that its limits leave open.
    /// It is in squared lengths, for each limb of the tree.
    fn free_torque(&self, joint: usize) -> f32 {
        let link = &self.links[joint];
        let mut in_tree = Vec3A::ZERO;
        for (index, target) in self.targets.iter().enumerate() {
            if link.targets_moved & (1 << index) != 0 {
                let force = self.error(target) / self.length;
                let lever = (self.links[target.joint].position - link.position) / self.length;
                in_tree += if target.is_rotation() {
                    force * LENGTHS_PER_RADIAN
                } else {
                    lever.cross(force)
                };
            }
        }
        let torque =
            self.parent_frame(joint).conjugate() * in_tree / self.tree.limbs.len().max(1) as f32;
        let mut largest = 0.0f32;
        let weigh = |axis: Vec3A, [min, max]: [f32; 2]| {
            largest = largest.max(torque.dot(axis).max(min).min(max).abs());
        };
        let range = &self.tree.joints[joint].limits.range;
        range.for_each_freedom(link.local.rotation, || torque, weigh);
        largest
    }

    /// Whether the input has every joint on a notch, or all of those that serve one effector alone.
    fn input_is_on_notches(&self) -> bool {
        let is_on_notch = |joint: usize| {
            let range = &self.tree.joints[joint].limits.range;
            let angle = range.turn_from_middle(self.links[joint].input().rotation).length();
            (angle - notch_below(angle)).abs() < NOTCH_ROUNDING
        };
        let limb_is_on_notches = |limb: &TreeLimb| {
            let own_targets = self.links[limb.effector].targets_carried;
            let is_own = |&joint: &usize| self.links[joint].targets_carried == own_targets;
            let own = || {
                self.tree
                    .path_up(limb.effector)
                    .take_while(is_own)
                    .filter(|&joint| self.turns(joint))
            };
            // One joint is too often on a notch by chance.
            own().count() > 1 && own().all(is_on_notch)
        };
        self.turning_joints().all(is_on_notch) || self.tree.limbs.iter().any(limb_is_on_notches)
    }

    /// The last change to the links before they are written.
    #[inline]
    pub(crate) fn mark_if_behind(&mut self) {
        if self.is_behind {
            self.round_to_notches();
        }
    }

    /// Turns each joint toward the middle of its range, as far as the next notch. Those that would
    /// move an effector off a position that it has met are left.
    fn round_to_notches(&mut self) {
        let met_bit = |(index, target): (usize, &TreeTarget)| {
            u64::from(!target.is_rotation() && self.is_met(target)) << index
        };
        let met: u64 = self.targets.iter().enumerate().map(met_bit).sum();
        for joint in 0..self.links.len() {
            if self.turns(joint) && self.links[joint].targets_moved & met == 0 {
                let range = &self.tree.joints[joint].limits.range;
                let rotation = &mut self.links[joint].local.rotation;
                let turn = range.turn_from_middle(*rotation);
                let angle = turn.length();
                let axis = if angle > NOTCH { turn / angle } else { range.open_axis() };
                *rotation = Quat::from_axis_angle(axis.into(), notch_below(angle)) * range.middle();
            }
        }
        self.update_links();
    }
}

/// The greatest notch that is not above an angle, give or take rounding. Notches start half a space
/// from 0, since a joint at rest is often at the middle of its range.
fn notch_below(angle: f32) -> f32 {
    let count = ((angle + NOTCH_ROUNDING) / NOTCH - 0.5).floor().max(0.0);
    (count + 0.5) * NOTCH
}
