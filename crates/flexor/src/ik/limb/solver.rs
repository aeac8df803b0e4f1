//! One solver for any limb of an anatomy: the quickest of the three that takes it.

use super::{AnyLimb, Fold, IkLimb, TwoBone};
use crate::anatomy::{Anatomy, LimbAnatomy};
use crate::ik::{Goal, Outcome};
use crate::{Bone, Error, PoseWrite, Skeleton};

/// Brings any limb of an [anatomy](crate::anatomy) to a goal, whatever its build.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum LimbSolver {
    /// Two segments in a plain chain, down to a hand or a foot.
    TwoBone(TwoBone),
    /// Three or more.
    Fold(Fold),
    /// One segment, no end bone, or bones that hang elsewhere, such as a loose paw.
    Any(AnyLimb),
}

impl LimbSolver {
    /// A solver for one of the limbs of `anatomy`, which bends as that says.
    ///
    /// # Errors
    /// As [`AnyLimb::from_anatomy`].
    pub fn from_anatomy(
        skeleton: &Skeleton,
        anatomy: &Anatomy,
        limb: &LimbAnatomy,
    ) -> Result<Self, Error> {
        let any = AnyLimb::from_anatomy(skeleton, anatomy, limb)?;
        if !any.is_plain() || limb.joints.len() < 2 {
            return Ok(Self::Any(any));
        }
        // A joint with no hinge bends as its role and the figure's facing say.
        let bones: Vec<Bone> = limb.bones().collect();
        let mut hinged = anatomy.measure_limb(skeleton, limb.part, &bones)?;
        for (measured, given) in hinged.joints.iter_mut().zip(&limb.joints) {
            measured.hinge = given.hinge.or(measured.hinge);
        }
        match limb.joints.len() {
            2 => TwoBone::from_anatomy(skeleton, &hinged).map(Self::TwoBone),
            _ => Fold::from_anatomy(skeleton, &hinged).map(Self::Fold),
        }
    }

    /// Brings the end to the goal, or as near as it can get.
    pub fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        match self {
            Self::TwoBone(solver) => solver.solve(pose, goal),
            Self::Fold(solver) => solver.solve(pose, goal),
            Self::Any(solver) => solver.solve(pose, goal),
        }
    }

    /// The bone at the hip or the shoulder.
    pub fn first_bone(&self) -> Bone {
        match self {
            Self::TwoBone(TwoBone(limb)) | Self::Fold(Fold(limb)) => limb.joints[0],
            Self::Any(solver) => solver.first_bone(),
        }
    }

    /// The hand or the foot, or the last segment's bone in a limb that has none.
    pub fn last_bone(&self) -> Bone {
        match self {
            Self::TwoBone(TwoBone(limb)) | Self::Fold(Fold(limb)) => limb.end(),
            Self::Any(solver) => solver.last_bone(),
        }
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        match self {
            Self::TwoBone(TwoBone(limb)) | Self::Fold(Fold(limb)) => limb.skeleton(),
            Self::Any(solver) => solver.skeleton(),
        }
    }

    /// The length of each segment, in model space at rest.
    pub(in crate::ik) fn rest_lengths(&self) -> Vec<f32> {
        let skeleton = self.skeleton();
        let position = |bone| skeleton.model_matrix(skeleton.rest(), bone).translation;
        match self {
            Self::TwoBone(TwoBone(limb)) | Self::Fold(Fold(limb)) => limb
                .joints
                .windows(2)
                .map(|pair| position(pair[0]).distance(position(pair[1])))
                .collect(),
            Self::Any(solver) => solver.rest_lengths(),
        }
    }

    /// Its joints, if they are a plain chain, which can be measured and solved in lanes.
    #[inline(always)]
    pub(in crate::ik) fn plain_limb(&self) -> Option<&IkLimb> {
        match self {
            Self::TwoBone(TwoBone(limb)) | Self::Fold(Fold(limb)) => Some(limb),
            Self::Any(_) => None,
        }
    }
}
