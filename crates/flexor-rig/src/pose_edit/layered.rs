//! Edits of a limb whose FK and IK channels are layers, one applied on top of the other.
//!
//! An edit changes one layer, yet the *visible* handle must land on its target. There is no formula
//! for that through the other layer, so these search for the channels, solving the limb at each try.
//! `f32` values are in limb space, and `f64` targets are in the scene.

use flexor::glam::{DQuat, DVec3};
use flexor::{Quat, Vec3};

use super::limb::{KeptTwist, LEAST_STRETCH, LimbEditor, keep_stretch_as_length};
use super::search::{CONVERGED, least_squares, nearest_root};
use crate::Mix;
use crate::evaluate::LimbPose;
use crate::evaluate::kernel::length_of;
use crate::rotation::{from_euler, scaled_axis, to_euler};
use crate::values::{ComponentChannels, Setting};

/// A search that misses by more limb lengths than this is tried again from another start.
const ACCEPTED_MISS: f64 = 2e-5;
/// With `roll`, the end's position and orientation each move the other a little, so they are solved
/// in turn, at most this many times.
const ROLL_PASSES: usize = 6;
/// A pass that moves the goal by less than this many sizes of the limb is the last.
const LEAST_PROGRESS: f32 = 1e-5;

/// An end that is this many limb lengths from a point has not reached it.
const UNREACHED: f32 = 1e-4;
/// A swivel is matched in at most this many tries, to within this many radians.
const SWIVEL_PASSES: usize = 3;
const SAME_SWIVEL: f32 = 1e-4;
/// A shoulder blade is matched as closely, in at most this many.
const BLADE_PASSES: usize = 6;
/// Under a pin the pole stays this many limb lengths from the line to the end, if it was before.
const POLE_CLEARANCE: f32 = 0.4;

/// Channels that a search found, and how many limb lengths they leave the end from its target.
struct GoalAttempt {
    values: ComponentChannels,
    miss: f64,
}

impl LimbEditor<'_> {
    /// The same pose with no pin.
    pub(super) fn layered_reconciled(&self, values: &ComponentChannels) -> ComponentChannels {
        if values.hold.is_none() {
            return values.clone();
        }
        let pinned = self.solve(values);
        let unpinned = values.unpinned();
        if self.limb.mix == Mix::FkOnIk {
            // FK on top can keep the end from a pin that it reaches only when pinned. Trying again
            // would then move the limb, and bring the end no nearer.
            let miss = |values: &ComponentChannels| self.solve(values).end().distance(pinned.end());
            let matched = self.with_swivel_as_in(&unpinned, &pinned);
            let is_stuck =
                miss(&matched) > UNREACHED && miss(&matched) > miss(&unpinned) - UNREACHED;
            let end = self.limb.segment_count();
            return if is_stuck {
                self.with_orientation(&unpinned, end, pinned.end_frame, None)
            } else {
                matched
            };
        }
        self.with_end_as_in(&unpinned, &pinned)
    }

    /// Under FK on top, a pin moves the limb after its pole has acted. So the pole must move too, for
    /// the second joint to stay where the pin has it.
    fn with_swivel_as_in(&self, values: &ComponentChannels, pose: &LimbPose) -> ComponentChannels {
        let mut values = self.with_end_as_in(values, pose);
        let (line, wanted) = pose.unshaped(self.limb, self.base, &values).plane(self.limb);
        for _ in 0..SWIVEL_PASSES {
            let reached = self.solve(&values);
            let angle = reached
                .unshaped(self.limb, self.base, &values)
                .swivel_to(self.limb, reached.root + wanted);
            if angle.abs() < SAME_SWIVEL {
                break;
            }
            // Turning the goal and the pole together turns the whole limb as one piece.
            let swivel = Quat::from_axis_angle(line, angle);
            let shift = |point: Vec3| swivel * (point - reached.root) - (point - reached.root);
            values.offsets.pole = self.shifted(values.offsets.pole, shift(reached.pole));
            values.offsets.goal = self.shifted(values.offsets.goal, shift(reached.target));
            values = self.with_end_as_in(&values, pose);
        }
        values
    }

    /// A pin may swing the limb's line past its pole, which would turn the knee right round. This
    /// moves the pole to stay on the side of the line that it is on without the pin.
    pub(super) fn with_pole_clear_of_pin(&self, values: &ComponentChannels) -> ComponentChannels {
        let pinned = self.solve(values);
        let free = self.solve(&values.unpinned());
        let to_pole = free.pole - free.root;
        let free_line = (free.end() - free.root).normalize_or(Vec3::X);
        let pinned_line = (pinned.end() - pinned.root).normalize_or(free_line);
        let (side, distance) = to_pole.reject_from_normalized(free_line).normalize_and_length();
        let side = Quat::from_rotation_arc(free_line, pinned_line) * side;
        let lack = distance.min(POLE_CLEARANCE) - to_pole.dot(side);
        let mut cleared = values.clone();
        if lack > LEAST_PROGRESS {
            cleared.offsets.pole = self.shifted(values.offsets.pole, side * lack);
        }
        cleared
    }

    pub(super) fn layered_end_moved(
        &self,
        values: &ComponentChannels,
        target: DVec3,
    ) -> ComponentChannels {
        let orientation = self.solve(values).end_frame;
        self.with_end_at(values, self.base.point_from_scene(target), orientation, None)
    }

    pub(super) fn layered_pole_moved(
        &self,
        values: &ComponentChannels,
        target: DVec3,
    ) -> ComponentChannels {
        let before = self.solve(values);
        let shift = self.base.point_from_scene(target) - before.pole;
        let mut moved = values.clone();
        moved.offsets.pole = self.shifted(values.offsets.pole, shift);
        // FK on top swings with the plane of the bend, and would take the end along.
        self.with_end_as_in(&moved, &before)
    }

    pub(super) fn layered_joint_rotated(
        &self,
        values: &ComponentChannels,
        joint: usize,
        rotation: Quat,
        twist: KeptTwist,
    ) -> ComponentChannels {
        let before = self.solve(values);
        let orientation = rotation * before.frame(self.limb, self.base, joint);
        if joint == self.limb.segment_count() {
            self.with_end_at(values, before.end(), orientation, twist.of_end)
        } else {
            self.with_orientation(values, joint, orientation, twist.joint_degrees())
        }
    }

    /// Changes `softness` or `stretch`, and the goal so that the pose stays.
    pub(super) fn layered_reach_set(
        &self,
        values: &ComponentChannels,
        setting: Setting,
        value: f32,
    ) -> ComponentChannels {
        let mut before = self.solve(values);
        let mut changed = values.with_setting(setting, value);
        if setting == Setting::Stretch && value < LEAST_STRETCH {
            keep_stretch_as_length(&mut changed, &mut before);
        }
        changed = self.with_end_as_in(&changed, &before);
        // A shoulder blade follows the goal, so its own channels must take back that change.
        for _ in 0..BLADE_PASSES {
            let miss = before.blade * self.solve(&changed).blade.inverse();
            if scaled_axis(miss.as_dquat()).length() < f64::from(SAME_SWIVEL) {
                break;
            }
            let axes = self.base.geometry.joints[0].rotation;
            let blade = axes.inverse() * miss.as_dquat() * axes * from_euler(changed.blade);
            changed.blade = to_euler(blade, changed.blade, None);
            changed = self.with_end_as_in(&changed, &before);
        }
        changed
    }

    fn with_end_as_in(&self, values: &ComponentChannels, pose: &LimbPose) -> ComponentChannels {
        self.with_end_at(values, pose.end(), pose.end_frame, None)
    }

    /// Finds the IK channels that give the visible end this position and orientation.
    fn with_end_at(
        &self,
        values: &ComponentChannels,
        position: Vec3,
        orientation: Quat,
        twist_degrees: Option<f64>,
    ) -> ComponentChannels {
        let end = self.limb.segment_count();
        let mut values = self.with_orientation(values, end, orientation, twist_degrees);
        for _ in 0..ROLL_PASSES {
            if f64::from(self.solve(&values).end().distance(position)) <= 2.0 * CONVERGED {
                break;
            }
            let old_goal = values.offsets.goal;
            values = self.with_end_position(&values, position);
            values = self.with_orientation(&values, end, orientation, None);
            let is_stuck =
                values.offsets.goal.abs_diff_eq(old_goal, LEAST_PROGRESS * self.component.size());
            if is_stuck || self.limb.roll(&values).rotation == Quat::IDENTITY {
                break;
            }
        }
        values
    }

    /// Finds the Euler channels that give a joint an orientation: `orient` for the end, else its FK.
    fn with_orientation(
        &self,
        values: &ComponentChannels,
        joint: usize,
        orientation: Quat,
        twist_degrees: Option<f64>,
    ) -> ComponentChannels {
        let is_end = joint == self.limb.segment_count();
        if is_end && !self.limb.has_end_bone() {
            return values.clone();
        }
        let old = if is_end { values.offsets.orient } else { values.joints[joint].rotate };
        // The unknown is a rotation vector, axis times radians, about the joint's own axes.
        let rotated_by = |vector: DVec3, twist_degrees: Option<f64>| {
            let mut values = values.clone();
            let euler =
                if is_end { &mut values.offsets.orient } else { &mut values.joints[joint].rotate };
            *euler =
                to_euler(from_euler(old) * DQuat::from_scaled_axis(vector), old, twist_degrees);
            self.describe_hinge(&mut values, joint);
            values
        };
        let miss = |vector: DVec3| {
            let reached = self.solve(&rotated_by(vector, None)).frame(self.limb, self.base, joint);
            scaled_axis((reached.inverse() * orientation).as_dquat())
        };
        // The present miss is the answer if no other layer interferes, so it is a good first guess.
        let guess = miss(DVec3::ZERO);
        let is_there = guess.length() <= CONVERGED;
        let vector = if is_there { DVec3::ZERO } else { least_squares(guess, &miss).solution };
        rotated_by(vector, twist_degrees)
    }

    /// Finds the goal that puts the visible end at `position`, or as near as it gets.
    fn with_end_position(&self, values: &ComponentChannels, position: Vec3) -> ComponentChannels {
        let search = GoalSearch { editor: self, values, before: self.solve(values), position };
        let has_fk_on_top = self.limb.mix != Mix::IkOnFk
            && values.joints.iter().any(|joint| joint.rotate != Vec3::ZERO);
        if has_fk_on_top { search.under_fk() } else { search.direct() }
    }

    /// Offset channels, moved by a vector in limb space.
    fn shifted(&self, offset: Vec3, shift: Vec3) -> Vec3 {
        let in_scene =
            self.base.point_in_scene(shift.as_dvec3()) - self.base.point_in_scene(DVec3::ZERO);
        let space = &self.context.space;
        space.offset(DVec3::ZERO, space.point(DVec3::ZERO, offset) + in_scene, offset)
    }
}

/// A search for the IK layer's target that puts the visible end at `position`.
struct GoalSearch<'a> {
    editor: &'a LimbEditor<'a>,
    values: &'a ComponentChannels,
    /// What `values` give.
    before: LimbPose,
    position: Vec3,
}

impl GoalSearch<'_> {
    /// With IK applied last, the end goes where it is aimed, apart from the effect of `roll`.
    fn direct(&self) -> ComponentChannels {
        let before = &self.before;
        let target = self.editor.before_roll(self.values, self.position, before.end_frame).position;
        let is_past_reach = (self.position - before.root).length() >= length_of(&before.segments)
            && self.values.settings[Setting::Stretch] == 0.0;
        if is_past_reach {
            self.aimed_at(self.values, target)
        } else {
            self.refined(self.values, target).values
        }
    }

    /// FK on top is rigid on the solved limb, so the end's distance from the root depends only on
    /// the target's. This finds that distance first, and then the direction.
    fn under_fk(&self) -> ComponentChannels {
        let root = self.before.root;
        let to_position = self.position - root;
        let line = (self.before.target - root).normalize_or(Vec3::X);
        let pose_at =
            |distance: f32| self.editor.solve(&self.aimed_at(self.values, root + line * distance));
        let excess_reach = |pose: &LimbPose| pose.end().distance(pose.root) - to_position.length();

        let length = length_of(&self.before.segments);
        let stretch = self.values.settings[Setting::Stretch];
        let farthest =
            if stretch > 0.0 { length + 2.0 * to_position.length() / stretch } else { length };
        let current = self.before.target.distance(root).min(farthest);
        let distance = nearest_root(current, farthest, &|tried| excess_reach(&pose_at(tried)));

        let reached = pose_at(distance);
        let direction = to_position.normalize_or(line);
        let swing =
            Quat::from_rotation_arc((reached.end() - reached.root).normalize_or(line), direction);
        let accepted_miss = ACCEPTED_MISS + f64::from(excess_reach(&reached).abs());
        for start in [swing * line, line, direction, swing.inverse() * line] {
            let attempt = self.refined(self.values, root + start * distance);
            if attempt.miss <= accepted_miss {
                return attempt.values;
            }
        }

        // Some positions cannot be reached round this pole. Swinging it with the limb reaches all.
        let pole = self.before.pole - root;
        let mut swung = self.values.clone();
        swung.offsets.pole = self.editor.shifted(self.values.offsets.pole, swing * pole - pole);
        self.refined(&swung, root + swing * line * distance).values
    }

    /// The best target near `start`.
    fn refined(&self, values: &ComponentChannels, start: Vec3) -> GoalAttempt {
        let miss = |target: DVec3| {
            let pose = self.editor.solve(&self.aimed_at(values, target.as_vec3()));
            (pose.end() - self.position).as_dvec3()
        };
        let best = least_squares(start.as_dvec3(), &miss);
        GoalAttempt { values: self.aimed_at(values, best.solution.as_vec3()), miss: best.miss }
    }

    /// `values` with the goal moved so that the IK layer aims at `target`.
    fn aimed_at(&self, values: &ComponentChannels, target: Vec3) -> ComponentChannels {
        let goal_for =
            |target: Vec3| target + self.editor.softness_margin(self.values, &self.before, target);
        let shift = goal_for(target) - goal_for(self.before.target);
        let mut aimed = values.clone();
        aimed.offsets.goal = self.editor.shifted(values.offsets.goal, shift);
        aimed
    }
}
