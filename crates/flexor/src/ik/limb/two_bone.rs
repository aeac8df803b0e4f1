use glam::Vec3;

use super::{Limb, steps};
use crate::crowd::{Batch, MemberMut, Outcomes};
use crate::ik::batch::{self, GoalRows, LaneSolver};
use crate::ik::lanes::{Goals, Report};
use crate::ik::{Goal, Outcome, Status};
use crate::wide::{Alone, Lane, LocalsMut, Part};
use crate::{Bone, Error, PoseWrite, Skeleton};

/// Brings an arm or a leg to a goal in one step.
///
/// It bends the middle joint in the plane that the pose already has, takes the shortest swing to the
/// goal, then rolls the whole limb toward the pole. The hinge decides the plane only while the limb is
/// nearly straight. The end keeps its local rotation unless the goal has one.
#[derive(Clone, Debug)]
pub struct TwoBone(pub(crate) Limb);

impl TwoBone {
    /// Takes the hip, knee and ankle, or the shoulder, elbow and wrist. Other bones may lie between.
    ///
    /// The hinge comes from the bend at rest. A limb that rests straight, to within 2 degrees,
    /// bends toward its toes. With none, it is taken to belong to a figure that stands along Y and
    /// faces +Z: it bends forward if it is upright, and otherwise back. For any other, give
    /// [`with_bend_direction`](Self::with_bend_direction).
    ///
    /// # Errors
    /// A bone is out of range, they are not a chain, or two joints rest at the same place.
    pub fn new(skeleton: &Skeleton, joints: [Bone; 3]) -> Result<Self, Error> {
        Limb::new(skeleton, &joints).map(Self)
    }

    /// The way that the knee or elbow points as it bends, in model space at rest.
    ///
    /// # Errors
    /// The direction is zero, not finite or along the upper bone.
    pub fn with_bend_direction(self, direction: impl Into<Vec3>) -> Result<Self, Error> {
        let middle = self.joints()[1];
        self.0.with_bend_direction(middle, direction.into()).map(Self)
    }

    /// The same, as the axis in model space at rest about which a right-handed turn bends the joint.
    ///
    /// # Errors
    /// The axis is zero, not finite or along the upper bone.
    pub fn with_hinge(self, axis: impl Into<Vec3>) -> Result<Self, Error> {
        let middle = self.joints()[1];
        self.0.with_hinge(middle, axis.into()).map(Self)
    }

    /// Eases into full reach, so that the joint does not snap straight. With 0.05 the end starts to
    /// trail the goal at 95% of the limb's length, and the limb is straight at 105%. The default is 0.
    ///
    /// # Errors
    /// It is not from 0 to 1.
    pub fn with_softness(self, softness: f32) -> Result<Self, Error> {
        self.0.with_softness(softness).map(Self)
    }

    /// Lengthens the limb to make up this fraction of what reach or softness leaves it short. It
    /// moves the lower joints, and never scales a bone. The default is 0.
    ///
    /// # Errors
    /// It is not from 0 to 1.
    pub fn with_stretch(self, stretch: f32) -> Result<Self, Error> {
        self.0.with_stretch(stretch).map(Self)
    }

    /// The joints that it was built with.
    pub fn joints(&self) -> [Bone; 3] {
        [0, 1, 2].map(|index| self.0.joints[index])
    }

    /// Brings the end to the goal, or as near as it can get.
    #[inline]
    pub fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        let goal = Goals::from(goal);
        if pose.bone_count() >= self.skeleton().bone_count() {
            let report = self.0.solve_two_bone(&mut Alone(&mut *pose), &goal);
            if let Some(outcome) = report.outcome(Self::HELD) {
                return outcome;
            }
        }
        self.0.solve_general::<3>(pose, goal.into(), steps::two_bone, steps::two_bone)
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
    pub(crate) fn solve_rows(&self, batch: &mut Batch, goals: &GoalRows) -> Outcomes {
        batch::solve(self, batch, goals)
    }

    #[inline]
    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.0.mount.skeleton
    }
}

impl LaneSolver for TwoBone {
    const HELD: Status = Status::Softened;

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
        Some(self.0.solve_two_bone(poses, goals))
    }

    fn solve_alone(&self, pose: &mut MemberMut<'_>, goal: Goal, _: usize) -> Outcome {
        self.0.solve_general::<3>(pose, goal, steps::two_bone, steps::two_bone)
    }
}
