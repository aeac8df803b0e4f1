use glam::{Quat, Vec3};

use crate::ik::limb::Limb;
use crate::ik::{Fold, Goal, Outcome, TwoBone};
use crate::model::rotation_of;
use crate::{Bone, Error, PoseRead, PoseWrite};

/// A leg for [`Grounding`](super::Grounding), made from a [`TwoBone`] or a [`Fold`]. Leave the
/// solver's own softness at 0, since grounding has its own.
#[derive(Clone, Debug)]
pub struct Leg {
    solver: Solver,
    pub(super) toe: Option<Bone>,
}

#[derive(Clone, Debug)]
enum Solver {
    TwoBone(TwoBone),
    Fold(Fold),
}

impl From<TwoBone> for Leg {
    fn from(solver: TwoBone) -> Self {
        Self { solver: Solver::TwoBone(solver), toe: None }
    }
}

impl From<Fold> for Leg {
    fn from(solver: Fold) -> Self {
        Self { solver: Solver::Fold(solver), toe: None }
    }
}

/// A leg as the animation has it, in model space.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stance {
    pub(super) hip: Vec3,
    pub(super) ankle: Vec3,
    pub(super) toe: Option<Vec3>,
    pub(super) rotation: Quat,
    pub(super) length: f32,
}

impl Leg {
    /// Also probes under this bone, and stands on whichever ground is higher. That keeps the toes
    /// out of the next stair.
    ///
    /// # Errors
    /// The bone is out of range, or not below the ankle.
    pub fn with_toe(self, toe: Bone) -> Result<Self, Error> {
        let (skeleton, ankle) = (&self.limb().mount.skeleton, self.limb().end());
        if !skeleton.is_below(skeleton.check(toe, "the leg's toe")?, ankle) {
            return Err(skeleton.not_a_chain(toe, ankle));
        }
        Ok(Self { toe: Some(toe), ..self })
    }

    pub(super) fn limb(&self) -> &Limb {
        match &self.solver {
            Solver::TwoBone(solver) => &solver.0,
            Solver::Fold(solver) => &solver.0,
        }
    }

    pub(super) fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        match &self.solver {
            Solver::TwoBone(solver) => solver.solve(pose, goal),
            Solver::Fold(solver) => solver.solve(pose, goal),
        }
    }

    pub(super) fn stance(&self, pose: &(impl PoseRead + ?Sized)) -> Option<Stance> {
        let limb = self.limb();
        let mut matrix = limb.mount.space(pose)?.outward;
        let mut stance = Stance::default();
        for &bone in &limb.path {
            matrix *= pose.local(bone).to_matrix();
            let position = Vec3::from(matrix.translation);
            if bone == limb.joints[0] {
                (stance.hip, stance.ankle) = (position, position);
            } else if limb.joints.contains(&bone) {
                stance.length += position.distance(stance.ankle);
                stance.ankle = position;
            }
        }
        let toe =
            self.toe.map(|toe| limb.mount.skeleton.model_matrix(pose, toe).translation.into());
        let usable = matrix.is_finite() && toe.is_none_or(Vec3::is_finite);
        (usable && stance.length.is_normal()).then(|| Stance {
            toe,
            rotation: rotation_of(matrix.matrix3),
            ..stance
        })
    }
}
