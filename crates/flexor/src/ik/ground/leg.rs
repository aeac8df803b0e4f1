//! One leg of a grounding: its solver, and where the animation has it.

use glam::{Affine3A, Mat3A, Quat, Vec3};

use crate::anatomy::{Anatomy, LimbAnatomy};
use crate::ik::limb::IkLimb;
use crate::ik::{AnyLimb, Fold, Goal, Outcome, TwoBone};
use crate::model::rotation_of;
use crate::wide::{Lane, LaneMatrix, LanePose, OneLanePose, V3};
use crate::{Bone, Error, PoseRead, PoseWrite, Skeleton};

/// A leg for [`Grounding`](super::Grounding), made from a [`TwoBone`], a [`Fold`] or an
/// [`AnyLimb`]. Leave the solver's own softness at 0, since grounding has its own.
#[derive(Clone, Debug)]
pub struct Leg {
    pub(in crate::ik) solver: LegSolver,
    /// From below the ankle down to the toe, if it has one.
    to_toe: Box<[Bone]>,
}

#[derive(Clone, Debug)]
pub(in crate::ik) enum LegSolver {
    TwoBone(TwoBone),
    Fold(Fold),
    Any(AnyLimb),
}

impl From<TwoBone> for Leg {
    fn from(solver: TwoBone) -> Self {
        Self { solver: LegSolver::TwoBone(solver), to_toe: Box::default() }
    }
}

impl From<Fold> for Leg {
    fn from(solver: Fold) -> Self {
        Self { solver: LegSolver::Fold(solver), to_toe: Box::default() }
    }
}

impl From<AnyLimb> for Leg {
    fn from(solver: AnyLimb) -> Self {
        Self { solver: LegSolver::Any(solver), to_toe: Box::default() }
    }
}

/// A leg as the animation has it, in model space.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::ik) struct LegPose {
    pub(super) hip: Vec3,
    pub(super) ankle: Vec3,
    pub(super) toe: Option<Vec3>,
    pub(super) ankle_rotation: Quat,
    /// Along its segments, from the hip to the ankle.
    pub(super) length: f32,
}

/// What a [`LegPose`] is made from, in each lane. Nothing in it has been checked.
#[derive(Clone, Copy)]
pub(in crate::ik) struct LaneLegPose<L: Lane> {
    pub(in crate::ik) hip: V3<L>,
    pub(in crate::ik) ankle: V3<L>,
    /// The ankle again, in a leg that has no toe.
    pub(in crate::ik) toe: V3<L>,
    /// These two are enough to give the ankle's rotation.
    pub(in crate::ik) ankle_y_axis: V3<L>,
    pub(in crate::ik) ankle_z_axis: V3<L>,
    pub(in crate::ik) length: L,
}

impl Leg {
    /// With the quickest solver that takes the limb, and its ball as its toe.
    pub(super) fn from_anatomy(
        skeleton: &Skeleton,
        anatomy: &Anatomy,
        limb: &LimbAnatomy,
    ) -> Result<Self, Error> {
        let any = AnyLimb::from_anatomy(skeleton, anatomy, limb)?;
        let leg: Self = match limb.joints.len() {
            2 if any.is_plain() => TwoBone::from_anatomy(skeleton, limb)?.into(),
            3.. if any.is_plain() => Fold::from_anatomy(skeleton, limb)?.into(),
            _ => any.into(),
        };
        let ball = limb.sole.and_then(|sole| sole.ball_bone);
        match ball.filter(|&ball| skeleton.is_below(ball, leg.last_bone())) {
            Some(ball) => leg.with_toe(ball),
            None => Ok(leg),
        }
    }

    /// Also probes under this bone, and stands on whichever ground is higher. That keeps the toes
    /// out of the next stair.
    ///
    /// # Errors
    /// The bone is out of range, or not below the ankle.
    pub fn with_toe(self, toe: Bone) -> Result<Self, Error> {
        let skeleton = self.skeleton();
        let ankle = self.last_bone();
        if !skeleton.is_below(skeleton.check(toe, "the leg's toe")?, ankle) {
            return Err(skeleton.not_a_chain(toe, ankle));
        }
        let above = skeleton.ancestors(toe).take_while(|&bone| bone != ankle);
        let mut to_toe: Box<[Bone]> = std::iter::once(toe).chain(above).collect();
        to_toe.reverse();
        Ok(Self { to_toe, ..self })
    }

    /// Its joints, if they are a plain chain, which can be measured and solved in lanes.
    #[inline(always)]
    pub(in crate::ik) fn plain_limb(&self) -> Option<&IkLimb> {
        match &self.solver {
            LegSolver::TwoBone(TwoBone(limb)) | LegSolver::Fold(Fold(limb)) => Some(limb),
            LegSolver::Any(_) => None,
        }
    }

    pub(super) fn skeleton(&self) -> &Skeleton {
        match &self.solver {
            LegSolver::TwoBone(TwoBone(limb)) | LegSolver::Fold(Fold(limb)) => limb.skeleton(),
            LegSolver::Any(solver) => solver.skeleton(),
        }
    }

    pub(super) fn hip(&self) -> Bone {
        match &self.solver {
            LegSolver::TwoBone(TwoBone(limb)) | LegSolver::Fold(Fold(limb)) => limb.joints[0],
            LegSolver::Any(solver) => solver.first_bone(),
        }
    }

    fn last_bone(&self) -> Bone {
        match &self.solver {
            LegSolver::TwoBone(TwoBone(limb)) | LegSolver::Fold(Fold(limb)) => limb.end(),
            LegSolver::Any(solver) => solver.last_bone(),
        }
    }

    pub(super) fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        match &self.solver {
            LegSolver::TwoBone(solver) => solver.solve(pose, goal),
            LegSolver::Fold(solver) => solver.solve(pose, goal),
            LegSolver::Any(solver) => solver.solve(pose, goal),
        }
    }

    /// `None` if the pose has too few bones, or the leg in it is not finite or has no length.
    pub(super) fn measure(&self, pose: &(impl PoseRead + ?Sized)) -> Option<LegPose> {
        if pose.bone_count() < self.skeleton().bone_count() {
            return None;
        }
        let LegSolver::Any(solver) = &self.solver else {
            return self.checked_pose(self.measure_lanes(&OneLanePose(pose), ())?);
        };
        let limb = solver.measure(pose)?;
        let toe = self.to_toe.last().map(|&toe| self.skeleton().model_matrix(pose, toe));
        self.checked_pose(LaneLegPose {
            hip: limb.start.into(),
            ankle: limb.end.into(),
            toe: toe.map_or(limb.end, |toe| toe.translation.into()).into(),
            ankle_y_axis: Vec3::from(limb.end_matrix.y_axis).into(),
            ankle_z_axis: Vec3::from(limb.end_matrix.z_axis).into(),
            length: limb.length,
        })
    }

    /// Multiplies the local matrices from the root down to the toe, noting the joints on the way.
    /// `None` if the leg is no plain chain.
    #[inline(always)]
    pub(in crate::ik) fn measure_lanes<L: Lane>(
        &self,
        pose: &impl LanePose<L>,
        token: L::Token,
    ) -> Option<LaneLegPose<L>> {
        let limb = self.plain_limb()?;
        let mut model = LaneMatrix::splat(token, Affine3A::IDENTITY);
        let mut hip = model.translation;
        let mut last_joint = model;
        let mut next_joint = 0;
        let mut length = L::splat(token, 0.0);
        for &bone in limb.ancestry.ancestors().iter().chain(&limb.bones).chain(&self.to_toe) {
            model = model * LaneMatrix::from_transform(pose.local(bone));
            if limb.joints.get(next_joint) == Some(&bone) {
                if next_joint == 0 {
                    hip = model.translation;
                } else {
                    length = length + (model.translation - last_joint.translation).length();
                }
                last_joint = model;
                next_joint += 1;
            }
        }
        Some(LaneLegPose {
            hip,
            ankle: last_joint.translation,
            toe: model.translation,
            ankle_y_axis: last_joint.axes[1],
            ankle_z_axis: last_joint.axes[2],
            length,
        })
    }

    /// `None` where the leg is not finite or has no length.
    pub(in crate::ik) fn checked_pose(&self, measured: LaneLegPose<f32>) -> Option<LegPose> {
        let toe = Vec3::from(measured.toe);
        let y_axis = Vec3::from(measured.ankle_y_axis);
        let z_axis = Vec3::from(measured.ankle_z_axis);
        // A bone that is not finite makes the toe so, or the ankle's axes.
        let is_usable = (toe + y_axis + z_axis).is_finite() && measured.length.is_normal();
        let axes = Mat3A::from_cols(Vec3::X.into(), y_axis.into(), z_axis.into());
        is_usable.then_some(LegPose {
            hip: measured.hip.into(),
            ankle: measured.ankle.into(),
            toe: (!self.to_toe.is_empty()).then_some(toe),
            ankle_rotation: rotation_of(axes),
            length: measured.length,
        })
    }
}
