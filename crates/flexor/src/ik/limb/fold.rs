use glam::Vec3;

use super::{Limb, steps};
use crate::ik::{Goal, Outcome, Status};
use crate::{Bone, Error, PoseWrite, Skeleton};

/// Its working memory is on the stack, in one of two sizes.
const USUAL_JOINTS: usize = 5;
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
        if !Vec3::new(shape.pitch, shape.bow, shape.twist).is_finite() {
            return Status::InvalidGoal.into();
        }
        let space = (shape != FoldShape::default()).then(|| self.0.mount.space(pose)).flatten();
        let handedness = space.map_or(1.0, |space| space.handedness);
        let shape =
            [shape.pitch.clamp(-1.0, 1.0), shape.bow * handedness, shape.twist * handedness];
        let shaped = |segments: &mut [_], ask| steps::fold(segments, ask, shape);
        let plain = |segments: &mut [_], ask| steps::fold(segments, ask, [0.0; 3]);
        if self.joints().len() <= USUAL_JOINTS {
            self.0.solve::<USUAL_JOINTS>(pose, goal, shaped, plain)
        } else {
            self.0.solve::<MOST_JOINTS>(pose, goal, shaped, plain)
        }
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.0.mount.skeleton
    }
}
