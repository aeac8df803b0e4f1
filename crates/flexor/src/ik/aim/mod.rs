//! Pointing a bone at a target.

mod axes;
mod kernel;
mod solve;

use std::f32::consts::PI;

pub use axes::AimAxes;
use kernel::{Cone, Sight};

use super::batch::{self, GoalRows, LaneSolver};
use super::lanes::{Goals, Report};
use super::mount::{Mount, path_through};
use super::{Goal, Outcome, Status};
use crate::crowd::{Batch, MemberMut, Outcomes};
use crate::wide::{Alone, Lane, LocalsMut, Part};
use crate::{Bone, Error, PoseWrite, Skeleton};

/// Points a head, an eye or a gun at a target, alone or with bones above it that share the turn.
///
/// The [`Goal`]'s position is the target. Its pole draws the up axis, and its twist rolls the bone
/// about the line to the target. Its rotation is not used. The [`Outcome`]'s miss is in radians.
#[derive(Clone, Debug)]
pub struct Aim {
    mount: Mount,
    /// Every bone from the top one to the one that aims, with its share. The shares total 1.
    path: Box<[(Bone, f32)]>,
    /// The place in `path` of the last bone that has a share. It makes the aim exact.
    last: usize,
    /// In the space of the bone that aims.
    sight: Sight<f32>,
    /// In the space of the top bone's parent.
    cone: Option<Cone<f32>>,
}

impl Aim {
    /// Aims one bone.
    ///
    /// # Errors
    /// The bone is out of range, or the axes are zero, parallel or not finite.
    pub fn new(skeleton: &Skeleton, bone: Bone, axes: AimAxes) -> Result<Self, Error> {
        Self::chain(skeleton, &[(bone, 1.0)], axes)
    }

    /// Aims the last of these bones, listed from the top down. Each takes a part of the turn in
    /// proportion to its weight. Other bones may lie between them.
    ///
    /// # Errors
    /// As [`new`](Self::new), or the bones are not a chain, a weight is negative, or all are 0.
    pub fn chain(skeleton: &Skeleton, bones: &[(Bone, f32)], axes: AimAxes) -> Result<Self, Error> {
        let joints: Vec<Bone> = bones.iter().map(|&(bone, _)| bone).collect();
        let path = path_through(skeleton, &joints, "a bone of the aim")?;
        for &(bone, weight) in bones {
            skeleton.check_range(bone, "aim weight", weight, 0.0..=1e6)?;
        }
        let (top, end) = (path[0], path[path.len() - 1]);
        let total: f32 = bones.iter().map(|&(_, weight)| weight).sum();
        let share =
            |bone| bones.iter().find(|given| given.0 == bone).map_or(0.0, |it| it.1 / total);
        let path: Box<[_]> = path.into_iter().map(|bone| (bone, share(bone))).collect();
        let last = path.iter().rposition(|&(_, share)| share > 0.0);
        let last = last.ok_or_else(|| skeleton.invalid(end, "aim weight", "is 0 on every bone"))?;
        let sight = axes.sight(skeleton, end)?;
        Ok(Self { mount: Mount::new(skeleton, top), path, last, sight, cone: None })
    }

    /// Keeps the aim within this many radians of its rest direction, which the top bone's parent
    /// carries. For a target right behind, it holds steady on one side of the cone.
    ///
    /// # Errors
    /// The angle is not from 0 to pi.
    pub fn with_cone(self, half_angle: f32) -> Result<Self, Error> {
        let (skeleton, end) = (self.skeleton(), self.path[self.path.len() - 1].0);
        skeleton.check_range(end, "aim cone", half_angle, 0.0..=PI)?;
        let top = skeleton.rest()[self.path[0].0.index()].into();
        let Sight { forward, up, .. } = self.sight_of(&Alone(skeleton.rest()), 0, ()).placed(&top);
        let handedness = self.mount.space(skeleton.rest()).map_or(1.0, |space| space.handedness);
        let side = up.cross(forward) * handedness;
        let cone = Cone { forward, up, side, sin_cos: half_angle.sin_cos() };
        Ok(Self { cone: (half_angle < PI).then_some(cone), ..self })
    }

    /// Turns the bones toward the goal.
    #[inline]
    pub fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        let goal = Goals::from(goal);
        if pose.bone_count() >= self.skeleton().bone_count()
            && let Some(outcome) = self.solve_in_lanes(&mut Alone(pose), &goal).outcome(Self::HELD)
        {
            return outcome;
        }
        refusal(goal.into())
    }

    /// [`solve`](Self::solve) for each character of a batch.
    #[inline]
    pub fn solve_batch(
        &self,
        batch: &mut Batch,
        goals: impl IntoIterator<Item = Goal>,
    ) -> Outcomes {
        let mut rows = GoalRows::default();
        rows.fill(batch, goals);
        self.solve_rows(batch, &rows)
    }

    #[inline(never)]
    fn solve_rows(&self, batch: &mut Batch, goals: &GoalRows) -> Outcomes {
        batch::solve(self, batch, goals)
    }

    #[inline]
    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.mount.skeleton
    }
}

/// Why nothing was solved.
#[cold]
fn refusal(goal: Goal) -> Outcome {
    goal.checked().err().unwrap_or(Status::InvalidPose).into()
}

impl LaneSolver for Aim {
    const HELD: Status = Status::Limited;

    fn bone_count(&self) -> usize {
        self.skeleton().bone_count()
    }

    #[inline(always)]
    fn solve_lanes<L: Lane>(
        &self,
        poses: &mut impl LocalsMut<L>,
        goals: &Goals<L>,
        _: Part<L>,
    ) -> Option<Report<L>> {
        Some(self.solve_in_lanes(poses, goals))
    }

    fn solve_alone(&self, _: &mut MemberMut<'_>, goal: Goal, _: usize) -> Outcome {
        refusal(goal)
    }
}
