use glam::{Quat, Vec3, Vec3A};

use super::passes::end_of;
use crate::ik::iterative::{Aim, Figure, Target};
use crate::ik::{Goal, kernel};

/// A swivel of fewer radians than this is not worth changing the pose for.
const LEAST_SWIVEL: f32 = 1e-3;

/// Turns the chain about the line to its end, for the goal's pole and twist, as far as the limits
/// of its first and last bones allow. Returns whether it turned.
pub(super) fn swivel(figure: &mut Figure, goal: &Goal) -> bool {
    if goal.pole.is_none() && goal.twist == 0.0 {
        return false;
    }
    let span = end_of(figure);
    if span.length() < 1e-3 * figure.length {
        return false;
    }
    let line = span.normalize();
    let twist = if figure.is_mirrored() { -goal.twist } else { goal.twist };
    let angle =
        twist + goal.pole.map_or(0.0, |pole| toward_pole(figure, line, pole, goal.pole_weight));
    let turn = |angle: f32| Quat::from_axis_angle(line.into(), angle);
    let angle = furthest_allowed(angle, |angle| allows(figure, turn(angle)));
    if angle.abs() < LEAST_SWIVEL {
        return false;
    }
    let top = &figure.links[0];
    figure.set_turn(0, top.mount.conjugate() * turn(angle) * top.rotation);
    figure.place();
    figure.orient_leaves();
    true
}

fn toward_pole(figure: &Figure, line: Vec3A, pole: Vec3, weight: f32) -> f32 {
    // Upper joints count most, so that a leg which zigzags is led by its knee.
    let count = figure.links.len() as f32;
    let share = |joint: usize| (1.0 - joint as f32 / (count - 1.0)).powi(2);
    let bulge: Vec3A =
        figure.links.iter().enumerate().map(|(joint, link)| link.position * share(joint)).sum();
    let front = bulge.reject_from_normalized(line);
    if front.length() < 1e-4 * count * figure.length {
        return 0.0;
    }
    let [axis, front, pole] =
        [line, front.normalize(), figure.point(pole)].map(|v| Vec3::from(v).into());
    let turn: Quat = kernel::swivel::<f32>(axis, front, pole, weight, 0.0).into();
    2.0 * turn.xyz().dot(line.into()).atan2(turn.w)
}

/// Whether the whole chain may take this turn, with its end keeping a rotation that it has met.
fn allows(figure: &Figure, turn: Quat) -> bool {
    let fits = |joint: usize, turn: Quat| {
        let allowed = figure.tree.joints[joint].limits.range.clamp(turn);
        (allowed.conjugate() * turn).xyz().length() < 2e-6
    };
    let end_fits = |target: &Target| match target.aim {
        Aim::Rotation(rotation) if figure.is_met(target) => {
            fits(target.joint, (turn * figure.socket(target.joint)).conjugate() * rotation)
        }
        _ => true,
    };
    let top = &figure.links[0];
    fits(0, top.mount.conjugate() * turn * top.rotation) && figure.targets.iter().all(end_fits)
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
