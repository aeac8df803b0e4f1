//! Edits of a layered limb. Each writes one side, and solves for the values that put the *visible*
//! handle on its target.

use flexor::glam::{DMat3, DQuat, DVec3};
use flexor::{Quat, Vec3};

use super::limb::LimbEditor;
use super::stage::Spin;
use super::synced::keep_stretch_as_length;
use crate::Mix;
use crate::evaluate::LimbPose;
use crate::evaluate::kernel::length_of;
use crate::rotation::{from_euler, scaled_axis, to_euler};
use crate::values::{ComponentChannels, Setting};

/// A miss this small, in limb lengths or radians, is as near as `f32` gets.
const HIT: f64 = 2e-6;
/// A miss above this is worth another start.
const NEAR: f64 = 2e-5;

impl LimbEditor<'_> {
    /// The same pose with no pin.
    pub(super) fn layers_settled(&self, values: &ComponentChannels) -> ComponentChannels {
        if values.hold.is_none() {
            return values.clone();
        }
        self.ik_matching(&values.unpinned(), &self.solve(values))
    }

    pub(super) fn layered_end_moved(
        &self,
        values: &ComponentChannels,
        to: DVec3,
    ) -> ComponentChannels {
        self.end_placed(values, self.base.point_from_scene(to), self.solve(values).end_frame, None)
    }

    pub(super) fn layered_pole_moved(
        &self,
        values: &ComponentChannels,
        to: DVec3,
    ) -> ComponentChannels {
        let before = self.solve(values);
        let mut moved = values.clone();
        moved.offsets.pole =
            self.shifted(values.offsets.pole, self.base.point_from_scene(to) - before.pole);
        // FK on top swings with the plane, and would take the end along.
        self.ik_matching(&moved, &before)
    }

    /// `turn` is in limb space.
    pub(super) fn layered_joint_turned(
        &self,
        values: &ComponentChannels,
        joint: usize,
        turn: Quat,
        spin: Spin,
    ) -> ComponentChannels {
        let before = self.solve(values);
        let wanted = turn * before.frame(self.limb, self.base, joint);
        if joint == self.limb.segment_count() {
            return self.end_placed(values, before.end(), wanted, spin.of_end);
        }
        self.frame_solved(values, joint, wanted, spin.of_joint.map(|(_, degrees)| degrees))
    }

    /// Changes `softness` or `stretch`, and the goal so that the pose stays.
    pub(super) fn layers_with_reach_setting(
        &self,
        values: &ComponentChannels,
        setting: Setting,
        value: f32,
    ) -> ComponentChannels {
        let (mut before, mut changed) = (self.solve(values), values.with(setting, value));
        if setting == Setting::Stretch && value < 0.01 {
            keep_stretch_as_length(&mut changed, &mut before);
        }
        self.ik_matching(&changed, &before)
    }

    fn ik_matching(&self, values: &ComponentChannels, pose: &LimbPose) -> ComponentChannels {
        self.end_placed(values, pose.end(), pose.end_frame, None)
    }

    fn end_placed(
        &self,
        values: &ComponentChannels,
        to: Vec3,
        frame: Quat,
        spin: Option<f64>,
    ) -> ComponentChannels {
        let end = self.limb.segment_count();
        let mut values = self.frame_solved(values, end, frame, spin);
        // With roll, the end's place and its frame each move the other a little.
        for _ in 0..6 {
            if f64::from(self.solve(&values).end().distance(to)) <= 2.0 * HIT {
                break;
            }
            let moved = self.frame_solved(&self.goal_solved(&values, to), end, frame, None);
            let is_stuck =
                moved.offsets.goal.abs_diff_eq(values.offsets.goal, 1e-5 * self.component.size());
            values = moved;
            if is_stuck || self.limb.roll(&values).turn == Quat::IDENTITY {
                break;
            }
        }
        values
    }

    /// Finds the rotation channels that give a joint this frame: `orient` for the end, else its FK.
    fn frame_solved(
        &self,
        values: &ComponentChannels,
        joint: usize,
        frame: Quat,
        spin: Option<f64>,
    ) -> ComponentChannels {
        let is_end = joint == self.limb.segment_count();
        let old = if is_end { values.offsets.orient } else { values.joints[joint].rotate };
        let with = |turn: DVec3, spin| {
            let mut values = values.clone();
            let channels =
                if is_end { &mut values.offsets.orient } else { &mut values.joints[joint].rotate };
            *channels = to_euler(from_euler(old) * DQuat::from_scaled_axis(turn), old, spin);
            values
        };
        let miss = |turn| {
            let got = self.solve(&with(turn, None)).frame(self.limb, self.base, joint);
            scaled_axis((got.inverse() * frame).as_dquat())
        };
        let direct = miss(DVec3::ZERO);
        let turn = if direct.length() <= HIT { DVec3::ZERO } else { least_squares(direct, miss).0 };
        with(turn, spin)
    }

    fn goal_solved(&self, values: &ComponentChannels, to: Vec3) -> ComponentChannels {
        let before = self.solve(values);
        let soft_goal = |target| target + self.soft_margin(values, &before, target);
        let with_target = |values: &ComponentChannels, target: Vec3| {
            let mut moved = values.clone();
            moved.offsets.goal =
                self.shifted(values.offsets.goal, soft_goal(target) - soft_goal(before.target));
            moved
        };
        let solved = |values: &ComponentChannels, start: Vec3| {
            let miss = |target: DVec3| {
                (self.solve(&with_target(values, target.as_vec3())).end() - to).as_dvec3()
            };
            let (target, miss) = least_squares(start.as_dvec3(), miss);
            (with_target(values, target.as_vec3()), miss)
        };
        let (to_end, length) = (to - before.root, length_of(&before.segments));
        let stretch = values.settings[Setting::Stretch];
        if self.limb.mix == Mix::IkOnFk
            || values.joints.iter().all(|joint| joint.rotate == Vec3::ZERO)
        {
            let direct = self.unrolled(values, to, before.end_frame).0;
            let is_past_reach = to_end.length() >= length && stretch == 0.0;
            return if is_past_reach {
                with_target(values, direct)
            } else {
                solved(values, direct).0
            };
        }

        // FK on top is rigid on the solved limb, so how far the end is depends only on how far the goal is.
        let line = (before.target - before.root).normalize_or(Vec3::X);
        let reach_at =
            |distance: f32| self.solve(&with_target(values, before.root + line * distance));
        let farthest =
            if stretch > 0.0 { length + 2.0 * to_end.length() / stretch } else { length };
        let now = before.target.distance(before.root).min(farthest);
        let distance = crossing(now, farthest, |distance| {
            let pose = reach_at(distance);
            pose.end().distance(pose.root) - to_end.length()
        });
        let reached = reach_at(distance);
        let swing = Quat::from_rotation_arc(
            (reached.end() - reached.root).normalize_or(line),
            to_end.normalize_or(line),
        );
        let nearest = reached.end().distance(reached.root) - to_end.length();
        let is_good = |miss: f64| miss <= NEAR + f64::from(nearest.abs());
        let starts = [swing * line, line, to_end.normalize_or(line), swing.inverse() * line];
        let held_pole =
            starts.into_iter().map(|start| solved(values, before.root + start * distance));
        held_pole
            .into_iter()
            .find(|(_, miss)| is_good(*miss))
            .map(|(values, _)| values)
            .unwrap_or_else(|| {
                // Some places cannot be reached round this pole. Swinging it with the limb reaches them all.
                let (mut swung, pole) = (values.clone(), before.pole - before.root);
                swung.offsets.pole = self.shifted(values.offsets.pole, swing * pole - pole);
                solved(&swung, before.root + swing * line * distance).0
            })
    }

    /// An offset channel that has moved by a vector in limb space.
    fn shifted(&self, offset: Vec3, by: Vec3) -> Vec3 {
        let by = self.base.point_in_scene(by.as_dvec3()) - self.base.point_in_scene(DVec3::ZERO);
        let anchor = &self.context.anchor;
        anchor.offset(DVec3::ZERO, anchor.point(DVec3::ZERO, offset) + by, offset)
    }
}

/// Where `excess` is zero between 0 and `limit`, nearest to `now`; or else where it is least.
fn crossing(now: f32, limit: f32, excess: impl Fn(f32) -> f32) -> f32 {
    const STEPS: usize = 24;
    let samples: Vec<(f32, f32)> = (0..=STEPS)
        .map(|step| limit * step as f32 / STEPS as f32)
        .map(|at| (at, excess(at)))
        .collect();
    let brackets = samples.windows(2).filter(|pair| pair[0].1 * pair[1].1 <= 0.0);
    let Some(&[mut low, mut high]) =
        brackets.min_by(|one, other| (one[0].0 - now).abs().total_cmp(&(other[0].0 - now).abs()))
    else {
        return samples
            .iter()
            .min_by(|one, other| one.1.abs().total_cmp(&other.1.abs()))
            .map_or(now, |sample| sample.0);
    };
    for _ in 0..20 {
        let at = (low.0 + high.0) / 2.0;
        let middle = (at, excess(at));
        *(if middle.1 * low.1 > 0.0 { &mut low } else { &mut high }) = middle;
    }
    (low.0 + high.0) / 2.0
}

/// Levenberg-Marquardt on three unknowns of about unit size. Returns them and the length of the miss.
fn least_squares(start: DVec3, miss: impl Fn(DVec3) -> DVec3) -> (DVec3, f64) {
    const PROBE: f64 = 3e-4;
    let (mut at, mut error, mut damping) = (start, miss(start), 1e-4);
    for _ in 0..30 {
        if error.length() <= HIT {
            break;
        }
        let [x, y, z] = DVec3::AXES
            .map(|axis| (miss(at + axis * PROBE) - miss(at - axis * PROBE)) / (2.0 * PROBE));
        let slope = DMat3::from_cols(x, y, z);
        let improved = (0..8).find_map(|_| {
            let step = (slope.transpose() * slope + DMat3::IDENTITY * damping).inverse()
                * (slope.transpose() * error);
            let tried = at - step.clamp_length_max(0.7);
            let tried_error = miss(tried);
            let is_better = tried_error.length() < error.length() * 0.999;
            damping *= if is_better { 0.2 } else { 8.0 };
            is_better.then_some((tried, tried_error))
        });
        match improved {
            Some(better) => (at, error) = better,
            None => break,
        }
    }
    (at, error.length())
}
