//! Rolls a solved chain or limb about the line to its end, for a goal's pole and twist.

use glam::{Quat, Vec3, Vec3A};

use super::figure::{Aim, Figure, Target};
use crate::ik::{Goal, kernel};

/// A swivel of fewer radians than this is not worth changing the pose for.
const LEAST_SWIVEL: f32 = 1e-3;

impl Figure<'_> {
    /// Turns joint `top` about the line to joint `end`, as far as the limits of both allow. Returns
    /// whether it turned.
    pub(crate) fn swivel(&mut self, [top, end]: [usize; 2], goal: &Goal) -> bool {
        if goal.pole.is_none() && goal.twist == 0.0 {
            return false;
        }
        let span = self.links[end].position - self.links[top].position;
        if span.length() < 1e-3 * self.length {
            return false;
        }
        let line = span.normalize();
        let twist = if self.is_mirrored() { -goal.twist } else { goal.twist };
        let toward = |pole| self.toward_pole([top, end], line, pole, goal.pole_weight);
        let angle = twist + goal.pole.map_or(0.0, toward);
        let turn = |angle: f32| Quat::from_axis_angle(line.into(), angle);
        let angle = furthest_allowed(angle, |angle| self.allows([top, end], turn(angle)));
        if angle.abs() < LEAST_SWIVEL {
            return false;
        }
        self.set_turn(top, self.socket(top).conjugate() * turn(angle) * self.links[top].rotation);
        self.place();
        self.orient_leaves();
        true
    }

    fn toward_pole(&self, [top, end]: [usize; 2], line: Vec3A, pole: Vec3, weight: f32) -> f32 {
        let origin = self.links[top].position;
        let below = || self.tree.path_up(end).take_while(|&joint| joint != top);
        let count = below().count() as f32;
        // Upper joints count most, so that a leg which zigzags is led by its knee.
        let share = |(height, joint): (usize, usize)| {
            (self.links[joint].position - origin) * (height as f32 / count).powi(2)
        };
        let front = below().enumerate().map(share).sum::<Vec3A>().reject_from_normalized(line);
        if front.length() < 1e-4 * (count + 1.0) * self.length {
            return 0.0;
        }
        let [axis, front, pole] =
            [line, front.normalize(), self.point(pole) - origin].map(|v| Vec3::from(v).into());
        let turn: Quat = kernel::swivel::<f32>(axis, front, pole, weight, 0.0).into();
        2.0 * turn.xyz().dot(line.into()).atan2(turn.w)
    }

    /// Whether `top` may take this turn, with `end` keeping a rotation that it has met.
    fn allows(&self, [top, end]: [usize; 2], turn: Quat) -> bool {
        let fits = |joint: usize, turn: Quat| {
            let joint = &self.tree.joints[joint];
            let allowed = joint.limits.range.clamp(turn);
            joint.give > 0.0 && (allowed.conjugate() * turn).xyz().length() < 2e-6
        };
        let end_fits = |target: &Target| match target.aim {
            Aim::Rotation(rotation) if target.joint == end && self.is_met(target) => {
                fits(end, (turn * self.socket(end)).conjugate() * rotation)
            }
            _ => true,
        };
        fits(top, self.socket(top).conjugate() * turn * self.links[top].rotation)
            && self.targets.iter().all(end_fits)
    }
}

/// How much of `angle` can be turned before it is first refused.
fn furthest_allowed(angle: f32, allowed: impl Fn(f32) -> bool) -> f32 {
    const STRIDES: usize = 8;
    let stride = angle / STRIDES as f32;
    let Some(refused) = (1..=STRIDES).find(|&count| !allowed(stride * count as f32)) else {
        return angle;
    };
    let (mut good, mut step) = (stride * (refused - 1) as f32, stride);
    for _ in 0..12 {
        step /= 2.0;
        if allowed(good + step) {
            good += step;
        }
    }
    good
}
