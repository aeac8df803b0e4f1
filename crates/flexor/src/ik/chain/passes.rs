//! What the passes of CCD and FABRIK share. Points are in tree space.

use glam::{Quat, Vec3A};

use crate::ik::iterative::{LinkGoal, PassProgress, PosedTree, SaveSlot};

/// How many passes run before momentum is used.
pub(super) const PASSES_BEFORE_MOMENTUM: u32 = 10;

/// A solve has stalled after this many passes in a row that bring no gain.
const MAX_IDLE_PASSES: u32 = 16;

/// A gain below this fraction of the chain's length is rounding error.
const MIN_GAIN: f32 = 1e-7;

/// The point that the chain's end is to reach.
pub(super) fn goal_position(posed: &PosedTree) -> Vec3A {
    match posed.targets[0].goal {
        LinkGoal::Position(point) => point,
        LinkGoal::Rotation(_) => end_position(posed),
    }
}

pub(super) fn end_position(posed: &PosedTree) -> Vec3A {
    posed.links[posed.links.len() - 1].position
}

/// A chain that is still short after some passes is creeping, as a nearly straight or fully folded
/// one does. It then keeps its momentum from pass to pass (Nesterov's method) while that helps.
#[derive(Default)]
pub(super) struct Momentum {
    /// How many passes in a row have lessened the miss.
    streak: f32,
    last_miss: f32,
}

impl Momentum {
    /// The fraction of the last pass's change to repeat before this one, or `None` while it is too
    /// early for momentum. The first fraction is 0.
    pub(super) fn fraction(&mut self, pass: u32, miss: f32) -> Option<f32> {
        if pass < PASSES_BEFORE_MOMENTUM {
            return None;
        }
        self.streak = if miss < self.last_miss { self.streak + 1.0 } else { 0.0 };
        self.last_miss = miss;
        Some(self.streak / (self.streak + 3.0))
    }
}

/// Repeats passes that may make things worse, and leaves the chain at the best that it saw.
/// `run_passes` is told how many have run, and says how many more it ran.
pub(super) fn repeat_keeping_best(
    posed: &mut PosedTree,
    max_passes: u32,
    max_step: f32,
    mut run_passes: impl FnMut(&mut PosedTree, u32) -> u32,
) -> PassProgress {
    let goal = goal_position(posed);
    let mut miss = end_position(posed).distance(goal);
    let mut best_miss = miss;
    let mut momentum = Momentum::default();
    let mut passes = 0;
    let mut idle_passes = 0;
    posed.save(SaveSlot::Best);
    while miss > posed.tolerance && passes < max_passes && idle_passes < MAX_IDLE_PASSES {
        if let Some(fraction) = momentum.fraction(passes, miss) {
            posed.apply_momentum(fraction, max_step / 4.0);
        }
        let ran = run_passes(posed, passes);
        passes += ran;
        miss = end_position(posed).distance(goal);
        idle_passes =
            if best_miss - miss > MIN_GAIN * posed.length { 0 } else { idle_passes + ran };
        if miss < best_miss {
            best_miss = miss;
            posed.save(SaveSlot::Best);
        }
    }
    if miss > best_miss {
        posed.restore(SaveSlot::Best);
    }
    PassProgress { passes, stalled: idle_passes >= MAX_IDLE_PASSES }
}

/// The shortest arc from one vector to another, not normalised. It is the identity if either has no
/// length. If they are opposite it is about `fallback_axis`, made perpendicular to them.
#[inline]
pub(super) fn arc(from: Vec3A, to: Vec3A, fallback_axis: impl FnOnce() -> Vec3A) -> Quat {
    let lengths = (from.length_squared() * to.length_squared()).sqrt();
    arc_with_lengths(from, to, lengths, fallback_axis)
}

/// The same, given the product of their lengths. The quaternion is
/// `(from × to, lengths + from · to)`, since `tan(angle / 2) = sin / (1 + cos)`.
#[inline(always)]
pub(super) fn arc_with_lengths(
    from: Vec3A,
    to: Vec3A,
    lengths: f32,
    fallback_axis: impl FnOnce() -> Vec3A,
) -> Quat {
    let w = lengths + from.dot(to);
    if w > 1e-6 * lengths && lengths > 1e-18 {
        return Quat::from_vec4(from.cross(to).extend(w));
    }
    let Some(along) = from.try_normalize().filter(|_| lengths > 1e-18) else {
        return Quat::IDENTITY;
    };
    let across = fallback_axis().reject_from_normalized(along);
    let axis = if across.length() > 1e-3 { across } else { along.any_orthonormal_vector() };
    Quat::from_vec4(axis.extend(0.0))
}

/// The rotation of a joint that best takes `from` to `to`, not normalised. All three are in the
/// joint's parent frame, where a hinge rotates only about Z.
#[inline]
pub(super) fn joint_arc(posed: &PosedTree, joint: usize, from: Vec3A, to: Vec3A) -> Quat {
    let joint = &posed.tree.joints[joint];
    if joint.limits.range.is_hinge() {
        arc(from.with_z(0.0), to.with_z(0.0), || joint.bend_axis)
    } else {
        arc(from, to, || joint.bend_axis)
    }
}
