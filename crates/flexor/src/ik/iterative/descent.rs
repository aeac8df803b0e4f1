//! Passes that each solve the figure to first order, and are kept only if they bring it nearer.

use super::figure::{Figure, Slot, Target};
use super::linear::System;
use super::run::Progress;

/// How each pass of a whole-body solve finds its step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Damped least squares, with damping that adapts. It reaches a goal soonest.
    #[default]
    Damped,
    /// Selectively damped least squares, which damps only the directions that are nearly singular.
    SelectivelyDamped,
    /// Position-based dynamics, one effector after another. The cost of a pass grows least with
    /// the number of effectors.
    Xpbd,
}

/// When a solver that limits have trapped may try again from other poses.
///
/// A restart is kept only if it reaches the goal. It may be far from the input, which shows as a
/// snap in motion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Restarts {
    /// Stay near the input, even if that misses. A body whose effectors differ in strength also
    /// takes more and smaller steps, so that it stays steady as a goal is dragged out of reach.
    Never,
    /// Only when the input is the rest pose, so that there is no motion to keep to.
    #[default]
    FromRest,
    /// Whenever the first try misses.
    Always,
}

/// Damping for each squared miss, before caution.
const DAMPING: f32 = 0.3;

/// Damping for each weighted miss, which outweighs the curvature that a first-order step leaves out.
const STEADY_DAMPING: f32 = 2.5;

/// The least damping that `f32` can tell from none.
const LEAST_DAMPING: f32 = 2e-6;

/// Straight limbs are given their bend during this many passes, while the trunk finds its place.
const BENDING_PASSES: u32 = 3;

/// How soon a run of passes gives up.
#[derive(Clone, Copy, PartialEq)]
enum Patience {
    /// Once the miss falls slowly, since another start may do better.
    Short,
    /// Once the miss stops falling.
    Long,
}

pub(crate) struct Descent<'a> {
    system: System<'a>,
    method: Method,
    restarts: Restarts,
    may_stretch: bool,
    passes_left: u32,
}

impl<'a> Descent<'a> {
    pub(crate) fn new(system: System<'a>, method: Method, restarts: Restarts) -> Self {
        Self { system, method, restarts, may_stretch: false, passes_left: 0 }
    }

    pub(crate) fn solve(&mut self, figure: &mut Figure, max_passes: u32) -> Progress {
        (self.passes_left, self.may_stretch) = (max_passes, false);
        let stretches = figure.links.iter().any(|link| link.longest > 0.0);
        let has_sequel = stretches || weakest(figure.targets).is_some();
        let reserve = if has_sequel { max_passes / 5 } else { 0 };
        let mut stalled = self.solve_rigid(figure, reserve);
        if stretches && !figure.reached() {
            self.may_stretch = true;
            stalled = self.descend(figure, reserve / 2, Patience::Long, 0);
        }
        self.favour_the_strong(figure);
        Progress { passes: max_passes - self.passes_left, stalled }
    }

    fn solve_rigid(&mut self, figure: &mut Figure, reserve: u32) -> bool {
        if !self.may_restart(figure) {
            return self.descend(figure, reserve, Patience::Long, BENDING_PASSES);
        }
        if !self.descend(figure, reserve, Patience::Short, BENDING_PASSES) {
            return false;
        }
        if !figure.is_out_of_reach()
            && self.restart(figure, reserve + (self.passes_left - reserve) / 8)
        {
            return false;
        }
        self.descend(figure, reserve, Patience::Long, 0);
        true
    }

    fn may_restart(&self, figure: &Figure) -> bool {
        let mut joints = figure.tree.joints.iter().zip(&*figure.links);
        match self.restarts {
            Restarts::Never => false,
            Restarts::Always => true,
            Restarts::FromRest => joints.all(|(joint, link)| {
                let input = link.kept[Slot::Input as usize].turn;
                (input.conjugate() * joint.rest_turn).xyz().length_squared() < 1e-11
            }),
        }
    }

    /// Tries other starts until one reaches. If none does, the figure is left as it was.
    fn restart(&mut self, figure: &mut Figure, reserve: u32) -> bool {
        figure.keep(Slot::Best);
        let mut seed = 0u32;
        while self.passes_left > reserve {
            self.passes_left -= 1;
            scatter(figure, &mut seed);
            self.descend(figure, reserve, Patience::Short, 0);
            if figure.reached() {
                return true;
            }
        }
        figure.restore(Slot::Best);
        false
    }

    /// Where targets conflict, lets go of the weakest, a rank at a time, until the rest are met.
    fn favour_the_strong(&mut self, figure: &mut Figure) {
        let reserve = self.passes_left / 4;
        while !figure.reached() {
            let Some(lowest) = weakest(figure.targets) else { return };
            // Easing off first leaves the weak as near as the strong allow.
            for factor in [0.1, 0.0] {
                let weak = figure.targets.iter_mut().filter(|target| rank(target) == lowest);
                weak.for_each(|target| target.weight *= factor);
                figure.mark_targets();
                let is_last = weakest(figure.targets).is_none();
                let kept = if is_last { 0 } else { reserve.max(self.passes_left / 2) };
                self.descend(figure, kept, Patience::Long, 0);
            }
        }
    }

    /// Runs passes until the targets are met or only `reserve` are left. Returns whether it stalled
    /// first.
    fn descend(
        &mut self,
        figure: &mut Figure,
        reserve: u32,
        patience: Patience,
        bending: u32,
    ) -> bool {
        let (mut caution, mut miss) = (1.0f32, figure.miss());
        let (mut pass, mut slow_passes, mut failures) = (0, 0, 0);
        let steady = self.restarts == Restarts::Never && strengths_differ(figure.targets);
        while self.passes_left > reserve && !figure.reached() {
            if pass < bending && figure.start_bends(f32::INFINITY) {
                miss = figure.miss();
            }
            (pass, self.passes_left) = (pass + 1, self.passes_left - 1);
            self.system.linearize(figure, self.may_stretch);
            let damping = if steady {
                caution = caution.max(1.0);
                steady_damping(figure)
            } else {
                DAMPING * miss * miss.min(1.0)
            };
            let damping = caution * damping.max(LEAST_DAMPING);
            self.system.find_steps(self.method, damping.max(LEAST_DAMPING), caution);
            figure.keep(Slot::Undo);
            self.system.apply(figure);
            let gain = miss - figure.miss();
            if gain > 0.0 {
                let least =
                    if patience == Patience::Short { 0.05 * miss } else { 1e-4 * miss.min(0.02) };
                slow_passes = if gain < least { slow_passes + 1 } else { 0 };
                caution *= if gain > 0.1 * miss { 0.5 } else { 0.75 };
                (miss, failures) = (figure.miss(), 0);
            } else {
                figure.restore(Slot::Undo);
                failures += 1;
                caution = caution.max(0.25) * (2 << failures) as f32;
            }
            if slow_passes == 3 || failures == 6 {
                return !figure.reached();
            }
        }
        false
    }
}

/// Damping with which steps do not overshoot. One that does throws the joints that hardly change the
/// miss, differently for each goal, and nothing brings them back.
fn steady_damping(figure: &Figure) -> f32 {
    let pull = |target: &Target| {
        figure.error(target.joint, target.aim).length() * target.weight * target.weight
    };
    STEADY_DAMPING * figure.targets.iter().map(pull).sum::<f32>() / figure.length
}

fn strengths_differ(targets: &[Target]) -> bool {
    let mut in_play = targets.iter().filter(|target| target.weight > 0.0);
    in_play.next().is_some_and(|first| in_play.any(|other| other.strength != first.strength))
}

/// Orders targets by strength, and a position before a rotation of the same strength.
fn rank(target: &Target) -> (u32, bool) {
    (target.strength.to_bits(), !target.is_rotation())
}

/// The lowest rank in play, unless it is the only one.
fn weakest(targets: &[Target]) -> Option<(u32, bool)> {
    let ranks = targets.iter().filter(|target| target.weight > 0.0).map(rank);
    ranks.clone().min().filter(|&lowest| Some(lowest) != ranks.max())
}

/// Gives new turns to the joints that serve only the effector that is furthest off.
fn scatter(figure: &mut Figure, seed: &mut u32) {
    let off = |target: &&Target| figure.error(target.joint, target.aim).length() * target.weight;
    let worst = figure.targets.iter().max_by(|a, b| off(a).total_cmp(&off(b)));
    let Some(end) = worst.map(|target| target.joint) else { return };
    let mut random = || {
        *seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (*seed >> 8) as f32 / (1 << 23) as f32 - 1.0
    };
    let (tree, own) = (figure.tree, figure.links[end].carries);
    // Now and then the trouble lies in the trunk.
    let whole_path = random() > 0.5;
    for index in tree.path_up(end) {
        let is_own = figure.links[index].carries == own;
        if figure.is_useful(index) && (is_own || whole_path && index > 0) {
            let joint = &tree.joints[index];
            figure.links[index].now.turn =
                joint.limits.range.sample([(); 3].map(|()| random()), joint.bend);
        }
    }
    figure.place();
}
