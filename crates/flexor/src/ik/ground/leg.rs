//! One leg of a grounding: its solver, and where the animation has it.

use glam::{Affine3A, Mat3A, Quat, Vec3};

use crate::ik::limb::IkLimb;
use crate::ik::{Fold, Goal, Outcome, TwoBone};
use crate::model::rotation_of;
use crate::wide::{Lane, LaneMatrix, LanePose, OneLanePose, V3};
use crate::{Bone, Error, PoseRead, PoseWrite};

/// A leg for [`Grounding`](super::Grounding), made from a [`TwoBone`] or a [`Fold`]. Leave the
/// solver's own softness at 0, since grounding has its own.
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
    /// Also probes under this bone, and stands on whichever ground is higher. That keeps the toes
    /// out of the next stair.
    ///
    /// # Errors
    /// The bone is out of range, or not below the ankle.
    pub fn with_toe(self, toe: Bone) -> Result<Self, Error> {
        let skeleton = self.limb().skeleton();
        let ankle = self.limb().end();
        if !skeleton.is_below(skeleton.check(toe, "the leg's toe")?, ankle) {
            return Err(skeleton.not_a_chain(toe, ankle));
        }
        let above = skeleton.ancestors(toe).take_while(|&bone| bone != ankle);
        let mut to_toe: Box<[Bone]> = std::iter::once(toe).chain(above).collect();
        to_toe.reverse();
        Ok(Self { to_toe, ..self })
    }

    pub(super) fn limb(&self) -> &IkLimb {
        match &self.solver {
            LegSolver::TwoBone(solver) => &solver.0,
            LegSolver::Fold(solver) => &solver.0,
        }
    }

    pub(super) fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        match &self.solver {
            LegSolver::TwoBone(solver) => solver.solve(pose, goal),
            LegSolver::Fold(solver) => solver.solve(pose, goal),
        }
    }

    /// `None` if the pose has too few bones, or the leg in it is not finite or has no length.
    pub(super) fn measure(&self, pose: &(impl PoseRead + ?Sized)) -> Option<LegPose> {
        if pose.bone_count() < self.limb().skeleton().bone_count() {
            return None;
        }
        self.checked_pose(self.measure_lanes(&OneLanePose(pose), ()))
    }

    /// Multiplies the local matrices from the root down to the toe, noting the joints on the way.
    #[inline(always)]
    pub(in crate::ik) fn measure_lanes<L: Lane>(
        &self,
        pose: &impl LanePose<L>,
        token: L::Token,
    ) -> LaneLegPose<L> {
        let limb = self.limb();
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
        LaneLegPose {
            hip,
            ankle: last_joint.translation,
            toe: model.translation,
            ankle_y_axis: last_joint.axes[1],
            ankle_z_axis: last_joint.axes[2],
            length,
        }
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
