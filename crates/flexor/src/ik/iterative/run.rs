//! The contract that every iterative solver keeps: when to leave a pose alone, and why it missed.

use glam::Vec3A;

use super::figure::{Aim, Figure, Target};
use crate::ik::{Outcome, Status};
use crate::{Error, PoseWrite};

/// How often a solve is repeated to allow for uneven scales.
const SHEAR_ROUNDS: usize = 32;

/// Goals further than this many lengths are solved as if that near, where misses can be told apart.
const HORIZON: f32 = 16.0;

/// When a solver stops.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stop {
    /// A part of the figure's length.
    pub(crate) tolerance: f32,
    pub(crate) max_passes: u32,
}

impl Stop {
    pub(crate) fn checked(self) -> Result<Self, Error> {
        let Self { tolerance, max_passes } = self;
        let (what, problem) = if !(0.0..1.0).contains(&tolerance) {
            ("the tolerance", format!("is {tolerance}, but must be a part of the length, below 1"))
        } else if max_passes == 0 {
            ("the cap on passes", "is 0".to_owned())
        } else {
            return Ok(self);
        };
        Err(Error::Invalid { what: what.to_owned(), problem })
    }
}

/// How a run of passes ended.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    pub(crate) passes: u32,
    /// More passes would not have helped.
    pub(crate) stalled: bool,
}

/// Runs at most the given number of passes on a figure.
pub(crate) type Passes<'a> = dyn FnMut(&mut Figure, u32) -> Progress + 'a;

impl Figure<'_> {
    /// Runs `method`, unless every target is met already.
    pub(crate) fn run(
        &mut self,
        pose: &dyn PoseWrite,
        max_passes: u32,
        method: &mut Passes,
    ) -> Progress {
        let mut progress = Progress::default();
        for round in 0..if self.sheared { SHEAR_ROUNDS } else { 1 } {
            if self.sheared {
                self.allow_for_shear(pose);
            }
            if self.all_met() || progress.passes >= max_passes {
                return progress;
            }
            self.bring_into_play();
            if round == 0 {
                self.enforce_limits();
                self.carry_top();
            }
            self.draw_in_far_aims();
            let Progress { passes, stalled } = method(self, max_passes - progress.passes);
            progress = Progress { passes: progress.passes + passes, stalled };
            self.orient_leaves();
        }
        if self.sheared {
            self.allow_for_shear(pose);
        }
        progress
    }

    /// Whether every target is met, in play or not.
    pub(crate) fn all_met(&self) -> bool {
        self.targets.iter().all(|target| self.is_met(target))
    }

    /// Whether a target is met, as a later solve of the written pose would find too.
    pub(crate) fn is_met(&self, target: &Target) -> bool {
        self.meets(target, self.tolerance + self.rounding)
    }

    /// Puts every target in play, except rotations that a free leaf will meet by itself.
    fn bring_into_play(&mut self) {
        let strongest = self.targets.iter().map(|target| target.strength).fold(0.0, f32::max);
        for index in 0..self.targets.len() {
            let target @ Target { joint, strength, .. } = self.targets[index];
            let free = self.tree.joints[joint].limits.range.is_free();
            let alone = target.is_rotation() && free && self.is_leaf(joint);
            self.targets[index].weight = if alone { 0.0 } else { strength / strongest };
        }
        self.mark_targets();
    }

    fn enforce_limits(&mut self) {
        let mut changed = false;
        for (index, joint) in self.tree.joints.iter().enumerate() {
            if self.is_useful(index) && !joint.limits.range.is_free() {
                let turn = &mut self.links[index].now.turn;
                let allowed = joint.limits.range.clamp(*turn);
                if !allowed.abs_diff_eq(*turn, 1e-6) {
                    (*turn, changed) = (allowed, true);
                }
            }
        }
        if changed {
            self.place();
        }
    }

    /// Moves a free top by as much of the way as all the positions agree on.
    fn carry_top(&mut self) {
        if !self.tree.free_top {
            return;
        }
        let points = self.targets.iter().filter(|target| !target.is_rotation());
        let errors = points.map(|target| self.error(target.joint, target.aim));
        let Some(way) = errors.clone().sum::<Vec3A>().try_normalize() else { return };
        let agreed = errors.map(|error| error.dot(way)).fold(f32::INFINITY, f32::min);
        if agreed > 0.0 {
            self.links[0].now.offset += way * agreed;
            self.place();
        }
    }

    fn draw_in_far_aims(&mut self) {
        let (top, horizon) = (self.links[0].position, HORIZON * self.length);
        for target in self.targets.iter_mut() {
            if let Aim::Point(point) = &mut target.aim
                && point.distance_squared(top) > horizon * horizon
            {
                *point = top + (*point - top).normalize() * horizon;
            }
        }
    }

    /// Whether the bones' lengths alone show that the positions cannot all be met.
    pub(crate) fn is_out_of_reach(&self) -> bool {
        let points = self.targets.iter().filter_map(|target| match target.aim {
            Aim::Point(point) => Some((target.joint, point)),
            Aim::Rotation(_) => None,
        });
        let pin = (!self.tree.free_top).then_some((0, Vec3A::ZERO));
        points.clone().enumerate().any(|(index, (joint, point))| {
            points.clone().take(index).chain(pin).any(|(other, other_point)| {
                let ([nearest, furthest], apart) =
                    (self.span(joint, other), point.distance(other_point));
                apart > furthest + self.tolerance || apart < nearest - self.tolerance
            })
        })
    }

    /// How near and how far apart two joints can be, were no joint limited.
    fn span(&self, mut one: usize, mut other: usize) -> [f32; 2] {
        let (mut total, mut longest) = (0.0, 0.0f32);
        while one != other {
            let lower = if one > other { &mut one } else { &mut other };
            let length = self.links[*lower].now.offset.length();
            (total, longest) = (total + length, longest.max(length));
            *lower = self.tree.joints[*lower].parent;
        }
        [2.0 * longest - total, total]
    }

    /// Writes the pose and says what happened.
    pub(crate) fn finish(
        &self,
        pose: &mut dyn PoseWrite,
        progress: Progress,
        weight: f32,
    ) -> Outcome {
        let misses = self.targets.iter().map(|target| self.model_miss(pose, target));
        let outcome = Outcome::new(self.status(progress), misses.fold(0.0, f32::max));
        match self.write(pose, weight) {
            Ok(()) => Outcome { passes: progress.passes, ..outcome },
            Err(status) => status.into(),
        }
    }

    fn status(&self, progress: Progress) -> Status {
        if self.all_met() {
            return Status::Reached;
        }
        let held = |joint: usize| {
            let joint = &self.tree.joints[joint];
            joint.give == 0.0 || !joint.limits.range.is_free()
        };
        let mut missed = self.targets.iter().filter(|target| !self.is_met(target));
        let only_rotations = missed.clone().all(Target::is_rotation);
        let limited = missed.any(|target| {
            self.tree.path_up(target.joint).skip(usize::from(!target.is_rotation())).any(held)
        });
        let positions = self.targets.iter().filter(|target| !target.is_rotation()).count();
        if self.is_out_of_reach() {
            Status::OutOfReach
        } else if limited && (progress.stalled || only_rotations) {
            Status::Limited
        } else if progress.stalled && positions > 1 {
            Status::OutOfReach
        } else {
            Status::OutOfPasses
        }
    }
}
