//! What every iterative solver does around its passes: when to leave a pose alone, how to prepare
//! the targets, and how to say why it missed.

use glam::Vec3A;

use super::posed::{LinkGoal, PosedTree, TreeTarget};
use crate::ik::{Outcome, Status};
use crate::{Error, PoseWrite};

/// How often a solve is repeated to allow for uneven scales.
const SHEAR_ROUNDS: usize = 32;

/// Goals further than this many lengths are solved as if that near, where misses can be told apart.
const HORIZON: f32 = 16.0;

/// When a solver stops.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StopRule {
    /// The miss that counts as reached, as a fraction of the tree's length.
    pub(crate) tolerance: f32,
    pub(crate) max_passes: u32,
}

impl StopRule {
    pub(crate) fn checked(self) -> Result<Self, Error> {
        let invalid = |what: &str, problem| Err(Error::Invalid { what: what.to_owned(), problem });
        if !(0.0..1.0).contains(&self.tolerance) {
            let problem =
                format!("is {}, but must be a part of the length, below 1", self.tolerance);
            return invalid("the tolerance", problem);
        }
        if self.max_passes == 0 {
            return invalid("the cap on passes", "is 0".to_owned());
        }
        Ok(self)
    }
}

/// How a run of passes ended.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PassProgress {
    pub(crate) passes: u32,
    /// More passes would not have helped.
    pub(crate) stalled: bool,
}

/// A method of solving, such as CCD. It runs at most the given number of passes.
pub(crate) type RunPasses<'a> = dyn FnMut(&mut PosedTree, u32) -> PassProgress + 'a;

impl PosedTree<'_> {
    /// Runs `method`, unless every target is met already. Under shear it corrects the goals and
    /// runs it again, until the real bones meet them.
    pub(crate) fn run(
        &mut self,
        pose: &dyn PoseWrite,
        max_passes: u32,
        method: &mut RunPasses,
    ) -> PassProgress {
        let mut progress = PassProgress::default();
        let rounds = if self.is_sheared { SHEAR_ROUNDS } else { 1 };
        for round in 0..rounds {
            if self.is_sheared {
                self.allow_for_shear(pose);
            }
            if self.all_met() || progress.passes >= max_passes {
                return progress;
            }
            self.activate_targets();
            if round == 0 {
                self.enforce_limits();
                self.move_free_top();
            }
            self.bring_goals_within_horizon();
            let PassProgress { passes, stalled } = method(self, max_passes - progress.passes);
            progress = PassProgress { passes: progress.passes + passes, stalled };
            self.orient_leaves();
        }
        if self.is_sheared {
            self.allow_for_shear(pose);
        }
        progress
    }

    /// Whether every target is met, active or not.
    fn all_met(&self) -> bool {
        self.targets.iter().all(|target| self.is_met(target))
    }

    /// Makes every target active, except rotations that a leaf with no limits will meet by itself.
    pub(super) fn activate_targets(&mut self) {
        let strongest = self.targets.iter().map(|target| target.strength).fold(0.0, f32::max);
        for index in 0..self.targets.len() {
            let target = self.targets[index];
            let is_free = self.tree.joints[target.joint].limits.range.is_free();
            let needs_no_help = target.is_rotation() && is_free && self.is_leaf(target.joint);
            self.targets[index].weight =
                if needs_no_help { 0.0 } else { target.strength / strongest };
        }
        self.mark_active_targets();
    }

    /// Pulls each joint that takes part back within its limits.
    pub(super) fn enforce_limits(&mut self) {
        let mut changed = false;
        for (index, joint) in self.tree.joints.iter().enumerate() {
            if self.can_help(index) && !joint.limits.range.is_free() {
                let rotation = &mut self.links[index].local.rotation;
                let allowed = joint.limits.range.clamp(*rotation);
                if !allowed.abs_diff_eq(*rotation, 1e-6) {
                    *rotation = allowed;
                    changed = true;
                }
            }
        }
        if changed {
            self.update_links();
        }
    }

    /// Moves a free top along the mean of the position errors, as far as every one of them goes
    /// that way.
    fn move_free_top(&mut self) {
        if !self.tree.free_top {
            return;
        }
        let positions = self.targets.iter().filter(|target| !target.is_rotation());
        let errors = positions.map(|target| self.error(target));
        let Some(direction) = errors.clone().sum::<Vec3A>().try_normalize() else { return };
        let distance = errors.map(|error| error.dot(direction)).fold(f32::INFINITY, f32::min);
        if distance > 0.0 {
            self.links[0].local.offset += direction * distance;
            self.update_links();
        }
    }

    fn bring_goals_within_horizon(&mut self) {
        let top = self.links[0].position;
        let horizon = HORIZON * self.length;
        for target in self.targets.iter_mut() {
            if let LinkGoal::Position(point) = &mut target.goal
                && point.distance_squared(top) > horizon * horizon
            {
                *point = top + (*point - top).normalize() * horizon;
            }
        }
    }

    /// Writes the pose, blended with the input by `weight`, and says what happened.
    pub(crate) fn finish(
        &self,
        pose: &mut dyn PoseWrite,
        progress: PassProgress,
        weight: f32,
    ) -> Outcome {
        let misses = self.targets.iter().map(|target| self.model_miss(pose, target));
        let outcome = Outcome::new(self.status(progress), misses.fold(0.0, f32::max));
        match self.write(pose, weight) {
            Ok(()) => Outcome { passes: progress.passes, ..outcome },
            Err(status) => status.into(),
        }
    }

    fn status(&self, progress: PassProgress) -> Status {
        if self.all_met() {
            return Status::Reached;
        }
        let is_restricted = |joint: usize| {
            let joint = &self.tree.joints[joint];
            joint.mobility == 0.0 || !joint.limits.range.is_free()
        };
        let depends_on_restricted = |target: &TreeTarget| {
            // A joint's own rotation does not move its position.
            let skipped = usize::from(!target.is_rotation());
            self.tree.path_up(target.joint).skip(skipped).any(is_restricted)
        };
        let mut missed = self.targets.iter().filter(|target| !self.is_met(target));
        let only_rotations_missed = missed.clone().all(TreeTarget::is_rotation);
        let may_be_limited = missed.any(depends_on_restricted);
        let position_count = self.targets.iter().filter(|target| !target.is_rotation()).count();
        if self.is_out_of_reach() {
            Status::OutOfReach
        } else if self.is_behind || (may_be_limited && (progress.stalled || only_rotations_missed))
        {
            Status::Limited
        } else if progress.stalled && position_count > 1 {
            // Each pair of positions can be met, but not all of them together.
            Status::OutOfReach
        } else {
            Status::OutOfPasses
        }
    }
}
