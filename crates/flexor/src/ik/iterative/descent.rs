//! The method of `DampedChain` and `Body`. As in the Levenberg-Marquardt method, each pass solves
//! the tree to first order and is kept only if it lessens the miss; a pass that fails raises the
//! damping.

use super::jacobian::LinearSystem;
use super::posed::{PosedTree, SaveSlot, TreeTarget};
use super::run::PassProgress;
use super::steps::Method;

/// When a solver that limits have trapped may try again from other poses.
///
/// A restart is kept only if it reaches the goal. It may be far from the input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Restarts {
    /// Stay near the input, even if that misses. A body whose effectors differ in strength also
    /// takes more and smaller steps, so that it stays steady as a goal is dragged out of reach.
    Never,
    /// When the input is the rest pose, so that there is no motion to keep to. A solver that is fed
    /// its own result and stays blocked restarts too, but takes many solves to move to what it finds.
    #[default]
    FromRest,
    /// Whenever the first try misses. Every solve goes the whole way, so a motion may snap.
    Always,
}

/// The usual damping is this times the squared miss, so it vanishes as the solve converges.
const DAMPING_PER_SQUARED_MISS: f32 = 0.3;

/// Steady damping is this times the weighted miss. That outweighs the curvature which a first-order
/// step leaves out.
const STEADY_DAMPING_PER_MISS: f32 = 2.5;

/// The least damping that `f32` can tell from none.
const MIN_DAMPING: f32 = 2e-6;

/// Straight limbs are given their first bend during this many passes, while the trunk finds its
/// place.
const BENDING_PASSES: u32 = 3;

/// A descent has stalled after this many slow passes in a row, or this many failed ones.
const MAX_SLOW_PASSES: u32 = 3;
const MAX_FAILED_PASSES: u32 = 6;

/// How soon a descent gives up.
#[derive(Clone, Copy, PartialEq)]
enum Patience {
    /// Once the miss falls slowly, since another start may do better.
    Short,
    /// Once the miss stops falling.
    Long,
}

impl Patience {
    /// A pass that lessens the miss by less than this is slow.
    fn min_gain(self, miss: f32) -> f32 {
        match self {
            Self::Short => 0.05 * miss,
            Self::Long => 1e-4 * miss.min(0.02),
        }
    }
}

/// One solve by this method. Its stages share a budget of passes; a stage's `reserve` is how many
/// it must leave for the later ones.
pub(crate) struct Descent<'a> {
    system: LinearSystem<'a>,
    method: Method,
    restarts: Restarts,
    may_stretch: bool,
    passes_left: u32,
}

impl<'a> Descent<'a> {
    pub(crate) fn new(system: LinearSystem<'a>, method: Method, restarts: Restarts) -> Self {
        Self { system, method, restarts, may_stretch: false, passes_left: 0 }
    }

    pub(crate) fn solve(&mut self, posed: &mut PosedTree, max_passes: u32) -> PassProgress {
        self.passes_left = max_passes;
        let can_stretch = posed.links.iter().any(|link| link.max_offset > 0.0);
        let has_later_stages = can_stretch || lowest_rank(posed.targets).is_some();
        let reserve = if has_later_stages { max_passes / 5 } else { 0 };

        // 1. Rotate the joints.
        self.may_stretch = false;
        let mut stalled = self.descend_with_restarts(posed, reserve);

        // 2. If that was not enough, stretch the bones too.
        if can_stretch && !posed.has_converged() {
            self.may_stretch = true;
            stalled = self.descend(posed, reserve / 2, Patience::Long, 0);
        }

        // 3. If the targets still conflict, give up the weakest.
        self.drop_weak_targets(posed);
        PassProgress { passes: max_passes - self.passes_left, stalled }
    }

    /// Returns whether it stalled.
    fn descend_with_restarts(&mut self, posed: &mut PosedTree, reserve: u32) -> bool {
        if !self.may_restart(posed) {
            return self.descend(posed, reserve, Patience::Long, BENDING_PASSES);
        }
        if !self.descend(posed, reserve, Patience::Short, BENDING_PASSES) {
            return false;
        }
        // An eighth of the passes is kept for going on from the first try, if no restart reaches.
        let restart_reserve = reserve + (self.passes_left - reserve) / 8;
        if !posed.is_out_of_reach() && self.restart(posed, restart_reserve) {
            return false;
        }
        self.descend(posed, reserve, Patience::Long, 0);
        true
    }

    fn may_restart(&self, posed: &PosedTree) -> bool {
        match self.restarts {
            Restarts::Never => false,
            Restarts::Always => true,
            Restarts::FromRest => posed.is_trapped || posed.starts_from_rest(),
        }
    }

    /// Tries other starts until one reaches, and says whether one did. If not, the tree is left as
    /// it was.
    fn restart(&mut self, posed: &mut PosedTree, reserve: u32) -> bool {
        posed.save(SaveSlot::Best);
        let mut seed = 0u32;
        while self.passes_left > reserve {
            self.passes_left -= 1;
            randomize_worst_limb(posed, &mut seed);
            self.descend(posed, reserve, Patience::Short, 0);
            if posed.has_converged() {
                return true;
            }
        }
        posed.restore(SaveSlot::Best);
        false
    }

    /// Makes the weakest targets inactive, a rank at a time, until the rest are met.
    fn drop_weak_targets(&mut self, posed: &mut PosedTree) {
        let min_reserve = self.passes_left / 4;
        while !posed.has_converged() {
            let Some(lowest) = lowest_rank(posed.targets) else { return };
            // Weakening them first leaves them as near to their goals as the stronger ones allow.
            for factor in [0.1, 0.0] {
                let weak = posed.targets.iter_mut().filter(|target| rank(target) == lowest);
                weak.for_each(|target| target.weight *= factor);
                posed.mark_active_targets();
                let is_last_stage = lowest_rank(posed.targets).is_none();
                let reserve = if is_last_stage { 0 } else { min_reserve.max(self.passes_left / 2) };
                self.descend(posed, reserve, Patience::Long, 0);
            }
        }
    }

    /// Runs passes until the active targets are met or only `reserve` are left. Returns whether it
    /// stalled first. Straight limbs are bent during the first `bending_passes`.
    fn descend(
        &mut self,
        posed: &mut PosedTree,
        reserve: u32,
        patience: Patience,
        bending_passes: u32,
    ) -> bool {
        let is_steady = self.restarts == Restarts::Never && strengths_differ(posed.targets);
        let mut miss = posed.total_miss();
        // A factor on the damping. It falls while passes succeed, and rises when one fails.
        let mut damping_factor = 1.0f32;
        let mut pass = 0;
        let mut slow_passes = 0;
        let mut failed_passes = 0;
        while self.passes_left > reserve && !posed.has_converged() {
            if pass < bending_passes && posed.make_first_bends(f32::INFINITY) {
                miss = posed.total_miss();
            }
            pass += 1;
            self.passes_left -= 1;

            // 1. Find a step for each degree of freedom, and take them.
            self.system.linearize(posed, self.may_stretch);
            let damping = if is_steady {
                damping_factor = damping_factor.max(1.0);
                steady_damping(posed)
            } else {
                DAMPING_PER_SQUARED_MISS * miss * miss.min(1.0)
            };
            let damping = damping_factor * damping.max(MIN_DAMPING);
            self.system.find_steps(self.method, damping.max(MIN_DAMPING), damping_factor);
            posed.save(SaveSlot::BeforePass);
            self.system.apply_steps(posed);

            // 2. Keep them if they helped, and otherwise undo them.
            let new_miss = posed.total_miss();
            let gain = miss - new_miss;
            if gain > 0.0 {
                slow_passes = if gain < patience.min_gain(miss) { slow_passes + 1 } else { 0 };
                failed_passes = 0;
                damping_factor *= if gain > 0.1 * miss { 0.5 } else { 0.75 };
                miss = new_miss;
            } else {
                posed.restore(SaveSlot::BeforePass);
                failed_passes += 1;
                damping_factor = damping_factor.max(0.25) * (2 << failed_passes) as f32;
            }
            if slow_passes == MAX_SLOW_PASSES || failed_passes == MAX_FAILED_PASSES {
                return !posed.has_converged();
            }
        }
        false
    }
}

/// Damping with which steps do not overshoot. An overshoot moves joints that hardly change the
/// miss, so nothing brings them back, and a goal that is dragged out of reach makes the body shake.
fn steady_damping(posed: &PosedTree) -> f32 {
    let weighted_miss =
        |target: &TreeTarget| posed.error(target).length() * target.weight * target.weight;
    STEADY_DAMPING_PER_MISS * posed.targets.iter().map(weighted_miss).sum::<f32>() / posed.length
}

fn strengths_differ(targets: &[TreeTarget]) -> bool {
    let mut active = targets.iter().filter(|target| target.weight > 0.0);
    active.next().is_some_and(|first| active.any(|other| other.strength != first.strength))
}

/// Orders targets by strength, and a position above a rotation of the same strength.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct TargetRank {
    /// Positive floats are in the same order as their bits.
    strength_bits: u32,
    is_position: bool,
}

fn rank(target: &TreeTarget) -> TargetRank {
    TargetRank { strength_bits: target.strength.to_bits(), is_position: !target.is_rotation() }
}

/// The lowest rank of any active target, unless they all have it.
fn lowest_rank(targets: &[TreeTarget]) -> Option<TargetRank> {
    let ranks = targets.iter().filter(|target| target.weight > 0.0).map(rank);
    ranks.clone().min().filter(|&lowest| Some(lowest) != ranks.max())
}

/// Gives random, allowed rotations to the joints that serve only the effector that is furthest off.
fn randomize_worst_limb(posed: &mut PosedTree, seed: &mut u32) {
    let miss = |target: &&TreeTarget| posed.error(target).length() * target.weight;
    let worst = posed.targets.iter().max_by(|a, b| miss(a).total_cmp(&miss(b)));
    let Some(effector) = worst.map(|target| target.joint) else { return };
    // A linear congruential generator, from -1 to 1. Its seed is fixed, so a solve is repeatable.
    let mut random = || {
        *seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (*seed >> 8) as f32 / (1 << 23) as f32 - 1.0
    };
    let tree = posed.tree;
    let own_targets = posed.links[effector].targets_carried;
    // The trouble may lie in the trunk, so one restart in four takes that too.
    let includes_trunk = random() > 0.5;
    for index in tree.path_up(effector) {
        let is_own = posed.links[index].targets_carried == own_targets;
        if posed.can_help(index) && (is_own || includes_trunk && index > 0) {
            let joint = &tree.joints[index];
            posed.links[index].local.rotation =
                joint.limits.range.sample([random(), random(), random()], joint.bend_axis);
        }
    }
    posed.update_links();
}
