//! Edits of a limb whose FK and IK channels describe the same pose.
//!
//! Each solves the channels to a pose, changes that pose, and writes every channel from the result.
//! `pitch`, `bow`, `twist` and `curl` *shape* the pose after the solve, and the channels hold it
//! *unshaped*. Poses and `f32` values are in limb space, and `f64` targets are in the scene.

use flexor::glam::DVec3;
use flexor::ik::kernel::{Segment, end_of, rotate_all};
use flexor::{Quat, Vec3};

use super::limb::{KeptTwist, LEAST_STRETCH, LimbEditor, keep_stretch_as_length};
use crate::evaluate::kernel::{TOLERANCE, length_of};
use crate::evaluate::{LimbPose, SolvePurpose};
use crate::rotation::{angle_of, to_euler};
use crate::values::{ComponentChannels, Setting};

/// Two poses whose joints differ by fewer radians than this are the same.
const SAME_POSE: f64 = 1e-5;
/// A limb that is within this many radians of swivel from its pole points at it.
const ON_POLE: f32 = 1e-5;
/// A pole is kept at least this many limb lengths in front of the middle joint.
const POLE_CLEARANCE: f32 = 0.1;

impl LimbEditor<'_> {
    /// The same pose with no pin, described alike by FK, the goal and the pole. Channels that already
    /// do that keep their bits.
    pub(super) fn synced_reconciled(&self, values: &ComponentChannels) -> ComponentChannels {
        let mut pose = self.solve(values);
        if !self.limb.is_chain() {
            pose.pole = self.unshaped(&pose, values).shown_pole(self.limb, values);
        }
        let unheld = values.unpinned().with_hinges_unsaid().with_setting(Setting::PoleHold, 0.0);
        let agrees_on = |path: f32| {
            let on_path = self.solve(&unheld.with_setting(Setting::Path, path));
            largest_difference(&on_path, &pose) <= SAME_POSE
        };
        if agrees_on(0.0) && agrees_on(1.0) {
            let mut channels = values.unpinned();
            self.write_pole(&mut channels, &pose);
            self.describe_hinges(&mut channels);
            channels
        } else {
            self.channels_for(values, &pose, KeptTwist::default())
        }
    }

    pub(super) fn synced_end_moved(
        &self,
        values: &ComponentChannels,
        target: DVec3,
    ) -> ComponentChannels {
        let before = self.solve(values);
        let target = self.base.point_from_scene(target);
        // Curl moves the tip after the solve, so it is first baked into the joints.
        let start = if values.settings[Setting::Curl] == 0.0 {
            values.clone()
        } else {
            let curled = LimbPose { solver_target: before.end(), ..before.clone() };
            self.channels_for(
                &values.with_setting(Setting::Curl, 0.0),
                &curled,
                KeptTwist::default(),
            )
        };

        let target = self.before_roll(values, target, before.end_frame).position;
        let mut dragged = start.with_setting(Setting::Path, 1.0);
        dragged.offsets.goal = self.goal_for(&start, &before, target);
        let mut after = self.base.solve(self.limb, self.context, &dragged, SolvePurpose::Drag);

        // A pole that holds the limb stays where it is. Any other goes along with the limb.
        let pole_stays = !self.limb.is_chain()
            && values.settings[Setting::PoleHold] > 0.0
            && self.unshaped(&after, values).swivel_to(self.limb, after.pole).abs() < ON_POLE;
        if !pole_stays {
            after.pole = self.carried_pole(values, &before, &after);
        }
        self.channels_for(values, &after, KeptTwist::default())
    }

    /// Swivels the limb about the line from its root to its end, until it points at `target`.
    pub(super) fn synced_pole_moved(
        &self,
        values: &ComponentChannels,
        target: DVec3,
    ) -> ComponentChannels {
        let mut pose = self.solve(values);
        pose.pole = self.base.point_from_scene(target);
        let unshaped = self.unshaped(&pose, values);
        let (line, _) = unshaped.plane(self.limb);
        let swivel = Quat::from_axis_angle(line, unshaped.swivel_to(self.limb, pose.pole));
        rotate_all(&mut pose.segments, swivel.into());
        self.channels_for(values, &pose, KeptTwist::default())
    }

    pub(super) fn synced_joint_rotated(
        &self,
        values: &ComponentChannels,
        joint: usize,
        rotation: Quat,
        twist: KeptTwist,
    ) -> ComponentChannels {
        let before = self.solve(values);
        let mut values = values.clone();
        let mut after = before.clone();
        after.end_frame = rotation * after.end_frame;
        if joint < after.segments.len() {
            if joint > 0 {
                keep_stretch_as_length(&mut values, &mut after);
            }
            rotate_all(&mut after.segments[joint..], rotation.into());
            // A limb that is still stretched takes its goal round with it.
            after.solver_target = if after.stretch > 1.0 {
                after.root + rotation * (after.solver_target - after.root)
            } else {
                after.end()
            };
            after.pole = self.carried_pole(&values, &before, &after);
        }
        self.channels_for(&values, &after, twist)
    }

    /// The X of `scale` changes the length of the joint's segment, and so moves the end.
    pub(super) fn synced_joint_scaled(
        &self,
        values: &ComponentChannels,
        joint: usize,
        scale: Vec3,
    ) -> ComponentChannels {
        let before = self.solve(values);
        let mut values = values.clone();
        let mut after = before.clone();
        values.joints[joint].scale *= scale;
        if joint < after.segments.len() && scale.x != 1.0 {
            keep_stretch_as_length(&mut values, &mut after);
            after.segments[joint].vector = after.segments[joint].vector * scale.x;
            after.solver_target = after.end();
            after.pole = self.carried_pole(&values, &before, &after);
        }
        self.channels_for(&values, &after, KeptTwist::default())
    }

    /// Changes `softness` or `stretch`, and the goal so that the pose stays.
    pub(super) fn synced_reach_set(
        &self,
        values: &ComponentChannels,
        setting: Setting,
        value: f32,
    ) -> ComponentChannels {
        let mut pose = self.solve(values);
        let mut values = values.with_setting(setting, value);
        if setting == Setting::Stretch {
            if value < LEAST_STRETCH {
                keep_stretch_as_length(&mut values, &mut pose);
            }
            // The limb grows by `stretch * overreach`, so this overreach keeps its length.
            let overreach = (pose.stretch - 1.0) / value.max(LEAST_STRETCH);
            pose.solver_target = pose.root + Vec3::from(end_of(&pose.segments)) * (1.0 + overreach);
        }
        self.channels_for(&values, &pose, KeptTwist::default())
    }

    /// Gives every joint an orientation, and puts the goal `overreach` limb lengths past the end.
    pub(super) fn synced_joints_oriented(
        &self,
        values: &ComponentChannels,
        orientations: &[Quat],
        overreach: f32,
    ) -> ComponentChannels {
        let before = self
            .solve(&values.with_setting(Setting::Path, 0.0).with_setting(Setting::PoleHold, 0.0));
        let mut after = before.clone();
        after.segments =
            self.base.geometry.segments(|joint| values.joints[joint].scale.x).collect();
        for (joint, segment) in after.segments.iter_mut().enumerate() {
            let from_base = orientations[joint] * self.base.frame(joint).inverse();
            segment.rotate_by(from_base.normalize().into());
        }
        after.end_frame = orientations[orientations.len() - 1];
        after.stretch = 1.0 + overreach * values.settings[Setting::Stretch];
        after.solver_target = after.root + Vec3::from(end_of(&after.segments)) * (1.0 + overreach);
        after.pole = self.carried_pole(values, &before, &after);
        self.channels_for(values, &after, KeptTwist::default())
    }

    /// Every channel, written from a shaped pose. `values` gives the settings, the lengths, and the
    /// Euler angles to stay nearest to.
    fn channels_for(
        &self,
        values: &ComponentChannels,
        pose: &LimbPose,
        twist: KeptTwist,
    ) -> ComponentChannels {
        let unshaped = self.unshaped(pose, values);
        let target = self.target_to_keep(values, &unshaped);
        let end = self.before_roll(values, target, unshaped.end_frame);
        let mut channels = values.unpinned();

        // The FK description.
        self.write_rotations(&mut channels, &unshaped, end.rotation, twist);
        self.describe_hinges(&mut channels);
        channels.fk_roll = values.roll_and_bank();
        let overreach = target.distance(unshaped.root) / length_of(&unshaped.segments) - 1.0;
        let stretches = overreach > TOLERANCE && values.settings[Setting::Stretch] > 0.0;
        channels.overreach = if stretches { overreach } else { 0.0 };

        // The IK description.
        channels.offsets.goal = self.goal_for(values, &unshaped, end.position);
        if self.limb.has_end_bone() {
            let origin = self.context.neutral_targets(self.component, values).frame;
            let in_scene = self.base.frame_in_scene(end.rotation.as_dquat());
            channels.offsets.orient =
                self.context.space.orient(origin, in_scene, values.offsets.orient, twist.of_end);
        }
        self.write_pole(&mut channels, pose);
        channels
    }

    /// Where to aim the end to get an unshaped pose again. A goal out of reach is kept as given,
    /// and for one bone so is one that is too near.
    fn target_to_keep(&self, values: &ComponentChannels, pose: &LimbPose) -> Vec3 {
        let is_past_reach = self.component.only_aims()
            || pose.solver_target.distance(pose.root) > length_of(&pose.segments) + TOLERANCE;
        let moves_after_solve = self.limb.is_chain()
            && (values.settings[Setting::Curl] != 0.0 || values.hold.is_some());
        if is_past_reach && !moves_after_solve { pose.solver_target } else { pose.end() }
    }

    /// The `goal` channels that bring the end to `target`.
    fn goal_for(&self, values: &ComponentChannels, pose: &LimbPose, target: Vec3) -> Vec3 {
        let goal = target + self.softness_margin(values, pose, target);
        let in_scene = self.base.point_in_scene(goal.as_dvec3());
        let origin = self.context.neutral_targets(self.component, values).goal;
        self.context.space.offset(origin, in_scene, values.offsets.goal)
    }

    /// Writes the Euler channels of the shoulder blade and of every joint.
    fn write_rotations(
        &self,
        channels: &mut ComponentChannels,
        unshaped: &LimbPose,
        end_orientation: Quat,
        twist: KeptTwist,
    ) {
        // A rotation R in limb space is F⁻¹ R F about the axes of a joint whose base orientation is F.
        let in_joint_axes = |rotation: Quat, joint: usize| {
            let base = self.base.geometry.joints[joint].rotation;
            (base.inverse() * rotation.as_dquat() * base).normalize()
        };
        if self.limb.blade.is_some() {
            channels.blade = to_euler(in_joint_axes(unshaped.blade, 0), channels.blade, None);
        }
        // A segment's rotation from the base includes those above it, and a channel holds its own.
        let mut above = unshaped.blade;
        let with_bones = &mut channels.joints[..self.limb.bone_joints().len()];
        for (joint, joint_channels) in with_bones.iter_mut().enumerate() {
            let own = match unshaped.segments.get(joint) {
                Some(segment) => {
                    let own = above.inverse() * Quat::from(segment.rotation);
                    above = segment.rotation.into();
                    own
                }
                None => above.inverse() * end_orientation * self.base.frame(joint).inverse(),
            };
            let degrees = twist.of_joint.filter(|of| of.joint == joint).map(|of| of.degrees);
            joint_channels.rotate =
                to_euler(in_joint_axes(own, joint), joint_channels.rotate, degrees);
        }
    }

    /// Writes the `pole` channels. A chain has none.
    fn write_pole(&self, channels: &mut ComponentChannels, pose: &LimbPose) {
        if !self.limb.is_chain() {
            let origin = self.context.neutral_targets(self.component, channels).pole;
            let pole = self.base.point_in_scene(pose.pole.as_dvec3());
            channels.offsets.pole = self.context.space.offset(origin, pole, channels.offsets.pole);
        }
    }

    /// The pole of a limb that has moved: in the new plane of the bend, as far along the limb and as
    /// far in front of the middle joint as it was.
    fn carried_pole(
        &self,
        values: &ComponentChannels,
        before: &LimbPose,
        after: &LimbPose,
    ) -> Vec3 {
        if self.limb.is_chain() {
            return after.pole;
        }
        let before = self.unshaped(before, values);
        let (old_line, old_front) = before.plane(self.limb);
        let joint_to_pole = before.pole - before.position(1);
        let along = joint_to_pole.dot(old_line);
        let in_front = joint_to_pole.dot(old_front).max(POLE_CLEARANCE);

        let after = self.unshaped(after, values);
        let (line, front) = after.plane(self.limb);
        let joint = after.position(1) - after.root;
        after.root + line * (joint.dot(line) + along) + front * (joint.dot(front) + in_front)
    }

    fn unshaped(&self, pose: &LimbPose, values: &ComponentChannels) -> LimbPose {
        pose.unshaped(self.limb, self.base, values)
    }
}

/// The most that two poses differ in any joint, in radians, or in their stretch.
fn largest_difference(one: &LimbPose, other: &LimbPose) -> f64 {
    let angle_between = |a: Quat, b: Quat| angle_of(a.as_dquat().inverse() * b.as_dquat());
    let of_segments = |(a, b): (&Segment<f32>, &Segment<f32>)| {
        angle_between(a.rotation.into(), b.rotation.into())
    };
    let elsewhere = f64::from((one.stretch - other.stretch).abs())
        .max(angle_between(one.end_frame, other.end_frame))
        .max(angle_between(one.blade, other.blade));
    one.segments.iter().zip(&other.segments).map(of_segments).fold(elsewhere, f64::max)
}
