//! What the passes of CCD and FABRIK share.

use glam::{Quat, Vec3A};

use crate::ik::iterative::{Aim, Figure, Progress, Slot};

/// How many passes run before momentum is used.
pub(super) const PLAIN_PASSES: u32 = 10;

/// How many passes in a row may bring no gain.
const IDLE_PASSES: u32 = 16;

/// The point that the chain's end is to reach.
pub(super) fn goal_of(figure: &Figure) -> Vec3A {
    match figure.targets[0].aim {
        Aim::Point(point) => point,
        Aim::Rotation(_) => end_of(figure),
    }
}

pub(super) fn end_of(figure: &Figure) -> Vec3A {
    figure.links[figure.links.len() - 1].position
}

/// A chain that is still short after some passes is creeping, as a nearly straight or fully folded
/// one does. It then keeps its momentum from pass to pass (Nesterov's method) while that helps.
#[derive(Default)]
pub(super) struct Momentum {
    streak: f32,
    last_miss: f32,
}

impl Momentum {
    /// How much of the last pass's change to repeat before this one. The first answer is 0.
    pub(super) fn share(&mut self, pass: u32, miss: f32) -> Option<f32> {
        if pass < PLAIN_PASSES {
            return None;
        }
        self.streak = if miss < self.last_miss { self.streak + 1.0 } else { 0.0 };
        self.last_miss = miss;
        Some(self.streak / (self.streak + 3.0))
    }
}

/// Repeats a pass that may make things worse, and leaves the figure at the best that it saw. `pass`
/// is told how many have run, and says how many more it ran.
pub(super) fn repeat(
    figure: &mut Figure,
    max_passes: u32,
    max_step: f32,
    mut pass: impl FnMut(&mut Figure, u32) -> u32,
) -> Progress {
    let goal = goal_of(figure);
    let (mut best, mut idle, mut momentum) =
        (end_of(figure).distance(goal), 0, Momentum::default());
    let (mut miss, mut passes) = (best, 0);
    figure.keep(Slot::Best);
    while miss > figure.tolerance && passes < max_passes && idle < IDLE_PASSES {
        if let Some(share) = momentum.share(passes, miss) {
            figure.coast(share, max_step / 4.0);
        }
        let ran = pass(figure, passes);
        (passes, miss) = (passes + ran, end_of(figure).distance(goal));
        idle = if best - miss > 1e-7 * figure.length { 0 } else { idle + ran };
        if miss < best {
            best = miss;
            figure.keep(Slot::Best);
        }
    }
    if miss > best {
        figure.restore(Slot::Best);
    }
    Progress { passes, stalled: idle >= IDLE_PASSES }
}

/// The shortest turn from one vector to another, not normalised. It is the identity if either has
/// no length, and about `axis`, made square to them, if they are opposite.
#[inline]
pub(super) fn arc(from: Vec3A, to: Vec3A, axis: impl FnOnce() -> Vec3A) -> Quat {
    arc_of(from, to, (from.length_squared() * to.length_squared()).sqrt(), axis)
}

/// The same, given the product of their lengths.
#[inline(always)]
pub(super) fn arc_of(from: Vec3A, to: Vec3A, lengths: f32, axis: impl FnOnce() -> Vec3A) -> Quat {
    let cos = lengths + from.dot(to);
    if cos > 1e-6 * lengths && lengths > 1e-18 {
        return Quat::from_vec4(from.cross(to).extend(cos));
    }
    let Some(along) = from.try_normalize().filter(|_| lengths > 1e-18) else {
        return Quat::IDENTITY;
    };
    let square = axis().reject_from_normalized(along);
    let axis = if square.length() > 1e-3 { square } else { along.any_orthonormal_vector() };
    Quat::from_vec4(axis.extend(0.0))
}

/// The turn in a joint's socket that best carries `from` to `to`, not normalised.
#[inline]
pub(super) fn turn_toward(figure: &Figure, joint: usize, from: Vec3A, to: Vec3A) -> Quat {
    let joint = &figure.tree.joints[joint];
    if joint.limits.range.is_hinge() {
        arc(from.with_z(0.0), to.with_z(0.0), || joint.bend)
    } else {
        arc(from, to, || joint.bend)
    }
}
