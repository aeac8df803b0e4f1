use glam::Vec3;

use super::rigid::MOST_SEGMENTS;
use super::{Limb, steps};
use crate::crowd::{Batch, MemberMut, Outcomes};
use crate::ik::batch::{self, GoalRows, LaneSolver};
use crate::ik::lanes::{Goals, Report};
use crate::ik::{Goal, Outcome, Status};
use crate::wide::{Alone, Lane, LocalsMut, Mask, Part, Row};
use crate::{Bone, Error, PoseWrite, Skeleton};

/// Its working memory is on the stack.
const MOST_JOINTS: usize = 33;

/// Brings a leg of three or more segments to a goal by folding all its joints together, as a dog's
/// or a horse's does.
///
/// The joints keep the proportions of bend that the pose gives them, never pass through each other,
/// and are all straight at full reach. The pole and the goal's twist turn the whole leg.
#[derive(Clone, Debug)]
pub struct Fold(pub(crate) Limb);

/// Changes to a [`Fold`]'s shape that leave its end where it is. Each is an offset from the shape
/// that the input pose gives, so it applies again if a result is fed back.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FoldShape {
    pitch: f32,
    bow: f32,
    twist: f32,
}

impl FoldShape {
    /// Shifts the fold toward the knee (up to 1) or the hock (down to -1). It fades out toward full
    /// reach and full compression.
    #[must_use]
    pub fn with_pitch(self, pitch: f32) -> Self {
        Self { pitch, ..self }
    }

    /// Turns the lower segments about the line from the knee to the foot, in radians.
    #[must_use]
    pub fn with_bow(self, bow: f32) -> Self {
        Self { bow, ..self }
    }

    /// Turns the upper segments about the line from the hip to the hock, in radians.
    #[must_use]
    pub fn with_twist(self, twist: f32) -> Self {
        Self { twist, ..self }
    }
}

impl Fold {
    /// Takes from 3 to 33 joints, from the hip down to the foot. Other bones may lie between them.
    ///
    /// Hinges come from the bends at rest. A joint that rests nearly straight bends the other way
    /// from its neighbour, and a wholly straight leg starts as a [`TwoBone`](super::TwoBone) does.
    ///
    /// # Errors
    /// There are too few or too many, one is out of range, they are not a chain, or two rest at the
    /// same place.
    pub fn new(skeleton: &Skeleton, joints: &[Bone]) -> Result<Self, Error> {
        if !(3..=MOST_JOINTS).contains(&joints.len()) {
            let problem = format!("needs from 3 to {MOST_JOINTS} joints, but has {}", joints.len());
            return Err(Error::Invalid { what: "a folding leg".to_owned(), problem });
        }
        Limb::new(skeleton, joints).map(Self)
    }

    /// The way that one joint points as it bends, in model space at rest.
    ///
    /// # Errors
    /// The bone is not an inner joint of the leg, or the direction is zero, not finite or along the
    /// segment above it.
    pub fn with_bend_direction(
        self,
        joint: Bone,
        direction: impl Into<Vec3>,
    ) -> Result<Self, Error> {
        self.0.with_bend_direction(joint, direction.into()).map(Self)
    }

    /// The same, as the axis in model space at rest about which a right-handed turn bends the joint.
    ///
    /// # Errors
    /// As [`with_bend_direction`](Self::with_bend_direction).
    pub fn with_hinge(self, joint: Bone, axis: impl Into<Vec3>) -> Result<Self, Error> {
        self.0.with_hinge(joint, axis.into()).map(Self)
    }

    /// As [`TwoBone::with_softness`](super::TwoBone::with_softness).
    ///
    /// # Errors
    /// It is not from 0 to 1.
    pub fn with_softness(self, softness: f32) -> Result<Self, Error> {
        self.0.with_softness(softness).map(Self)
    }

    /// As [`TwoBone::with_stretch`](super::TwoBone::with_stretch).
    ///
    /// # Errors
    /// It is not from 0 to 1.
    pub fn with_stretch(self, stretch: f32) -> Result<Self, Error> {
        self.0.with_stretch(stretch).map(Self)
    }

    /// The joints that it was built with.
    pub fn joints(&self) -> &[Bone] {
        &self.0.joints
    }

    /// Brings the foot to the goal, or as near as it can get.
    pub fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        self.solve_shaped(pose, goal, FoldShape::default())
    }

    /// As [`solve`](Self::solve), then changes the leg's shape.
    pub fn solve_shaped(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        goal: Goal,
        shape: FoldShape,
    ) -> Outcome {
        let shape = [shape.pitch, shape.bow, shape.twist];
        let fits = pose.bone_count() >= self.skeleton().bone_count();
        let report = fits.then(|| self.solve_usual(&mut Alone(&mut *pose), &goal.into(), shape));
        let outcome = report.flatten().and_then(|report| report.outcome(Shaped::HELD));
        outcome.unwrap_or_else(|| self.solve_general(pose, goal, shape))
    }

    /// [`solve`](Self::solve) for each character of a batch.
    #[inline]
    pub fn solve_batch(
        &self,
        batch: &mut Batch,
        goals: impl IntoIterator<Item = Goal>,
    ) -> Outcomes {
        self.solve_batch_shaped(batch, goals.into_iter().map(|goal| (goal, FoldShape::default())))
    }

    /// [`solve_shaped`](Self::solve_shaped) for each character of a batch.
    #[inline]
    pub fn solve_batch_shaped(
        &self,
        batch: &mut Batch,
        goals: impl IntoIterator<Item = (Goal, FoldShape)>,
    ) -> Outcomes {
        let (mut rows, mut shapes) = (GoalRows::default(), [Row::default(); 3]);
        for (lane, (goal, shape)) in (0..batch.len()).zip(goals) {
            rows.set(lane, goal);
            Row::set(&mut shapes, lane, [shape.pitch, shape.bow, shape.twist]);
        }
        self.solve_rows(batch, &rows, &shapes)
    }

    #[inline(never)]
    pub(crate) fn solve_rows(
        &self,
        batch: &mut Batch,
        goals: &GoalRows,
        shapes: &[Row; 3],
    ) -> Outcomes {
        batch::solve(&Shaped { fold: self, shapes }, batch, goals)
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.0.mount.skeleton
    }

    #[inline(always)]
    fn solve_usual<L: Lane>(
        &self,
        poses: &mut impl LocalsMut<L>,
        goals: &Goals<L>,
        [pitch, bow, twist]: [L; 3],
    ) -> Option<Report<L>> {
        // A shape that is not finite makes the goal so too.
        let goals = Goals { twist: goals.twist + (pitch + bow + twist).zero_if_finite(), ..*goals };
        if self.joints().len() > MOST_SEGMENTS + 1 || !goals.weight.above(0.0).any() {
            return None;
        }
        Some(self.0.solve_fold(poses, &goals, [pitch.at_least(-1.0).at_most(1.0), bow, twist]))
    }

    fn solve_general(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        goal: Goal,
        shape: [f32; 3],
    ) -> Outcome {
        if !Vec3::from(shape).is_finite() {
            return Status::InvalidGoal.into();
        }
        let handedness = self.0.mount.space(pose).map_or(1.0, |space| space.handedness);
        let shape = [shape[0].clamp(-1.0, 1.0), shape[1] * handedness, shape[2] * handedness];
        let shaped = |segments: &mut [_], ask| steps::fold(segments, ask, shape);
        let plain = |segments: &mut [_], ask| steps::fold(segments, ask, [0.0; 3]);
        self.0.solve_general::<MOST_JOINTS>(pose, goal, shaped, plain)
    }
}

/// A leg with each character's pitch, bow and twist.
struct Shaped<'a> {
    fold: &'a Fold,
    shapes: &'a [Row; 3],
}

impl LaneSolver for Shaped<'_> {
    const HELD: Status = Status::Softened;

    fn bone_count(&self) -> usize {
        self.fold.skeleton().bone_count()
    }

    #[inline(always)]
    fn solve_lanes<L: Lane>(
        &self,
        poses: &mut impl LocalsMut<L>,
        goals: &Goals<L>,
        part: Part<L>,
    ) -> Option<Report<L>> {
        self.fold.solve_usual(poses, goals, part.vector(self.shapes).to_array())
    }

    fn solve_alone(&self, pose: &mut MemberMut<'_>, goal: Goal, lane: usize) -> Outcome {
        self.fold.solve_general(pose, goal, Row::get(self.shapes, lane))
    }
}
