//! Edits of a limb whose FK and IK channels describe the same pose: change the pose, then write both.

use flexor::glam::DVec3;
use flexor::ik::kernel::{Segment, end_of, turn_all};
use flexor::{Quat, Vec3};

use super::limb::LimbEditor;
use super::stage::Spin;
use crate::evaluate::LimbPose;
use crate::evaluate::kernel::{TOLERANCE, length_of};
use crate::rotation::{angle_of, to_euler};
use crate::values::{ComponentChannels, Setting};

/// Two poses whose joints differ by fewer radians than this are one.
const AGREEMENT: f64 = 1e-5;
/// A pole is kept at least this many limb lengths in front of the middle joint.
const POLE_CLEARANCE: f32 = 0.1;

impl LimbEditor<'_> {
    /// The same pose with no pin, described alike by FK, the goal and the pole. Channels that already
    /// do that keep their bits.
    pub(super) fn settled(&self, values: &ComponentChannels) -> ComponentChannels {
        let mut pose = self.solve(values);
        pose.pole = self.shown_pole(&pose, values);
        let free = values.unpinned().with(Setting::PoleHold, 0.0);
        let agrees =
            |path| difference(&self.solve(&free.with(Setting::Path, path)), &pose) <= AGREEMENT;
        if agrees(0.0) && agrees(1.0) {
            self.with_pole(values.unpinned(), &pose)
        } else {
            self.described(values, &pose, Spin::default())
        }
    }

    pub(super) fn end_moved(&self, values: &ComponentChannels, to: DVec3) -> ComponentChannels {
        let (before, to) = (self.solve(values), self.base.point_from_scene(to));
        // Curl moves the tip, so a curled chain is solved as it is seen.
        let mut start = values.clone();
        if values.settings[Setting::Curl] != 0.0 {
            start = self.described(
                &values.with(Setting::Curl, 0.0),
                &LimbPose { wanted: before.end(), ..before.clone() },
                Spin::default(),
            );
        }
        let mut dragged = start.with(Setting::Path, 1.0);
        dragged.offsets.goal =
            self.goal_for(&start, &before, self.unrolled(values, to, before.end_frame).0);
        let mut after = self.solve(&dragged);
        let holds = values.settings[Setting::PoleHold] > 0.0;
        if !(self.limb.is_chain()
            || holds && self.unshaped(&after, values).swivel_to(self.limb, after.pole).abs() < 1e-5)
        {
            after.pole = self.carried_pole(values, &before, &after);
        }
        self.described(values, &after, Spin::default())
    }

    pub(super) fn pole_moved(&self, values: &ComponentChannels, to: DVec3) -> ComponentChannels {
        let mut pose = self.solve(values);
        pose.pole = self.base.point_from_scene(to);
        let unshaped = self.unshaped(&pose, values);
        let swivel = Quat::from_axis_angle(
            unshaped.plane(self.limb).0,
            unshaped.swivel_to(self.limb, pose.pole),
        );
        turn_all(&mut pose.segments, swivel.into());
        self.described(values, &pose, Spin::default())
    }

    /// `turn` is in limb space.
    pub(super) fn joint_turned(
        &self,
        values: &ComponentChannels,
        joint: usize,
        turn: Quat,
        spin: Spin,
    ) -> ComponentChannels {
        let (before, mut values) = (self.solve(values), values.clone());
        let mut after = before.clone();
        after.end_frame = turn * after.end_frame;
        if joint < after.segments.len() {
            if joint > 0 {
                keep_stretch_as_length(&mut values, &mut after);
            }
            turn_all(&mut after.segments[joint..], turn.into());
            after.wanted = if after.stretch > 1.0 {
                after.root + turn * (after.wanted - after.root)
            } else {
                after.end()
            };
            after.pole = self.carried_pole(&values, &before, &after);
        }
        self.described(&values, &after, spin)
    }

    pub(super) fn joint_scaled(
        &self,
        values: &ComponentChannels,
        joint: usize,
        scale: Vec3,
    ) -> ComponentChannels {
        let (before, mut values) = (self.solve(values), values.clone());
        let mut after = before.clone();
        values.joints[joint].scale *= scale;
        if joint < after.segments.len() && scale.x != 1.0 {
            keep_stretch_as_length(&mut values, &mut after);
            after.segments[joint].vector = after.segments[joint].vector * scale.x;
            after.wanted = after.end();
            after.pole = self.carried_pole(&values, &before, &after);
        }
        self.described(&values, &after, Spin::default())
    }

    /// Changes `softness` or `stretch`, and the goal so that the pose stays.
    pub(super) fn with_reach_setting(
        &self,
        values: &ComponentChannels,
        setting: Setting,
        value: f32,
    ) -> ComponentChannels {
        let (mut pose, mut values) = (self.solve(values), values.with(setting, value));
        if setting == Setting::Stretch {
            if value < 0.01 {
                keep_stretch_as_length(&mut values, &mut pose);
            }
            let straight = Vec3::from(end_of(&pose.segments));
            pose.wanted = pose.root + straight * (1.0 + (pose.stretch - 1.0) / value.max(0.01));
        }
        self.described(&values, &pose, Spin::default())
    }

    /// The limb with its joints in these frames, which are in limb space, reaching as far past its end
    /// as `overreach` says.
    pub(super) fn with_frames(
        &self,
        values: &ComponentChannels,
        frames: &[Quat],
        overreach: f32,
    ) -> ComponentChannels {
        let before = self.solve(&values.with(Setting::Path, 0.0).with(Setting::PoleHold, 0.0));
        let mut after = before.clone();
        after.segments =
            self.segments_turned(values, |joint| frames[joint] * self.base.frame(joint).inverse());
        after.end_frame = frames[frames.len() - 1];
        after.stretch = 1.0 + overreach * values.settings[Setting::Stretch];
        after.wanted = after.root + Vec3::from(end_of(&after.segments)) * (1.0 + overreach);
        after.pole = self.carried_pole(values, &before, &after);
        self.described(values, &after, Spin::default())
    }

    /// Every channel, written from a pose as it is seen.
    fn described(
        &self,
        values: &ComponentChannels,
        pose: &LimbPose,
        spin: Spin,
    ) -> ComponentChannels {
        let seen = self.unshaped(pose, values);
        let asked = self.asked_end(values, &seen);
        let (target, frame) = self.unrolled(values, asked, seen.end_frame);
        let mut written = self.with_fk(&values.unpinned(), &seen.segments, seen.blade, frame, spin);
        written.rolled = values.roll_and_bank();
        let past_reach = asked.distance(seen.root) / length_of(&seen.segments) - 1.0;
        let stretches = past_reach > TOLERANCE && values.settings[Setting::Stretch] > 0.0;
        written.overreach = if stretches { past_reach } else { 0.0 };

        written.offsets.goal = self.goal_for(values, &seen, target);
        if !self.limb.is_chain() {
            let (zero, frame) =
                (self.zero(values).frame, self.base.frame_in_scene(frame.as_dquat()));
            written.offsets.orient =
                self.context.anchor.orient(zero, frame, values.offsets.orient, spin.of_end);
        }
        self.with_pole(written, pose)
    }

    fn with_fk(
        &self,
        values: &ComponentChannels,
        arc: &[Segment<f32>],
        blade: Quat,
        end_frame: Quat,
        spin: Spin,
    ) -> ComponentChannels {
        let mut values = values.clone();
        let in_own_frame = |turn: Quat, joint: usize| {
            let frame = self.base.stance.joints[joint].rotation;
            (frame.inverse() * turn.as_dquat() * frame).normalize()
        };
        if self.limb.blade.is_some() {
            values.blade = to_euler(in_own_frame(blade, 0), values.blade, None);
        }
        let (end, mut turns) = (arc.len(), own_turns(arc, blade));
        turns.push(
            Quat::from(arc[end - 1].turn).inverse() * end_frame * self.base.frame(end).inverse(),
        );
        for (index, joint) in values.joints.iter_mut().enumerate() {
            let spin = spin.of_joint.filter(|(spun, _)| *spun == index).map(|(_, degrees)| degrees);
            joint.rotate = to_euler(in_own_frame(turns[index], index), joint.rotate, spin);
        }
        values
    }

    fn with_pole(&self, mut values: ComponentChannels, pose: &LimbPose) -> ComponentChannels {
        if !self.limb.is_chain() {
            let zero = self.zero(&values).pole;
            let pole = self.base.point_in_scene(pose.pole.as_dvec3());
            values.offsets.pole = self.context.anchor.offset(zero, pole, values.offsets.pole);
        }
        values
    }

    fn shown_pole(&self, pose: &LimbPose, values: &ComponentChannels) -> Vec3 {
        if self.limb.is_chain() {
            pose.pole
        } else {
            self.unshaped(pose, values).shown_pole(self.limb, values)
        }
    }

    /// The pole where it was from the middle joint, now that the limb has moved.
    fn carried_pole(
        &self,
        values: &ComponentChannels,
        before: &LimbPose,
        after: &LimbPose,
    ) -> Vec3 {
        if self.limb.is_chain() {
            return after.pole;
        }
        let [before, after] = [before, after].map(|pose| self.unshaped(pose, values));
        let ((old_line, old_front), (line, front)) =
            (before.plane(self.limb), after.plane(self.limb));
        let from_joint = before.pole - before.position(1);
        let (joint, clearance) =
            (after.position(1) - after.root, from_joint.dot(old_front).max(POLE_CLEARANCE));
        after.root
            + line * (joint.dot(line) + from_joint.dot(old_line))
            + front * (joint.dot(front) + clearance)
    }

    fn segments_turned(
        &self,
        values: &ComponentChannels,
        turn: impl Fn(usize) -> Quat,
    ) -> Vec<Segment<f32>> {
        let mut segments: Vec<_> =
            self.base.stance.segments(|joint| values.joints[joint].scale.x).collect();
        segments
            .iter_mut()
            .enumerate()
            .for_each(|(joint, segment)| segment.turn_by(turn(joint).normalize().into()));
        segments
    }
}

/// Each segment's turn apart from what those above it, and `above` them all, have given it.
fn own_turns(segments: &[Segment<f32>], above: Quat) -> Vec<Quat> {
    let turns = || segments.iter().map(|segment| Quat::from(segment.turn));
    [above]
        .into_iter()
        .chain(turns())
        .zip(turns())
        .map(|(above, turn)| above.inverse() * turn)
        .collect()
}

/// Only a straight limb stretches, so one that is to bend keeps its stretch in its `length` channels.
pub(super) fn keep_stretch_as_length(values: &mut ComponentChannels, pose: &mut LimbPose) {
    for (joint, segment) in values.joints.iter_mut().zip(&mut pose.segments) {
        joint.scale.x *= pose.stretch;
        segment.vector = segment.vector * pose.stretch;
    }
    pose.stretch = 1.0;
}

/// The most that any joint differs, in radians.
fn difference(one: &LimbPose, other: &LimbPose) -> f64 {
    let turns = one
        .segments
        .iter()
        .zip(&other.segments)
        .map(|(one, other)| (one.turn.into(), other.turn.into()));
    let angles = turns.chain([(one.end_frame, other.end_frame), (one.blade, other.blade)]);
    let angles = angles
        .map(|(one, other): (Quat, Quat)| angle_of(one.as_dquat().inverse() * other.as_dquat()));
    angles.fold(f64::from((one.stretch - other.stretch).abs()), f64::max)
}
