use glam::{Affine3A, Mat3A, Quat, Vec3};

use crate::crowd::{Batch, Outcomes};
use crate::ik::batch::GoalRows;
use crate::ik::limb::Limb;
use crate::ik::{Fold, Goal, Outcome, TwoBone};
use crate::model::rotation_of;
use crate::wide::{Alone, Lane, Locals, Matrix, Part, Row, V3};
use crate::{Bone, Error, PoseRead, PoseWrite};

/// A leg for [`Grounding`](super::Grounding), made from a [`TwoBone`] or a [`Fold`]. Leave the
/// solver's own softness at 0, since grounding has its own.
#[derive(Clone, Debug)]
pub struct Leg {
    solver: Solver,
    /// From below the ankle down to the toe, if it has one.
    to_toe: Box<[Bone]>,
}

#[derive(Clone, Debug)]
enum Solver {
    TwoBone(TwoBone),
    Fold(Fold),
}

impl From<TwoBone> for Leg {
    fn from(solver: TwoBone) -> Self {
        Self { solver: Solver::TwoBone(solver), to_toe: Box::default() }
    }
}

impl From<Fold> for Leg {
    fn from(solver: Fold) -> Self {
        Self { solver: Solver::Fold(solver), to_toe: Box::default() }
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

/// What a [`Stance`] is made from, in each lane.
#[derive(Clone, Copy)]
pub(super) struct Measures<L: Lane> {
    /// The hip, the ankle and the toe, then the ankle's Y and Z axes.
    vectors: [V3<L>; 5],
    length: L,
}

#[derive(Default)]
pub(super) struct StanceRows {
    vectors: [[Row; 3]; 5],
    length: Row,
}

impl StanceRows {
    #[inline(always)]
    pub(super) fn set<L: Lane>(&mut self, part: Part<L>, measures: Measures<L>) {
        for (rows, vector) in self.vectors.iter_mut().zip(measures.vectors) {
            part.set_vector(rows, vector);
        }
        part.set_number(&mut self.length, measures.length);
    }

    pub(super) fn get(&self, lane: usize) -> Measures<f32> {
        let vectors = self.vectors.each_ref().map(|rows| Vec3::from(Row::get(rows, lane)).into());
        Measures { vectors, length: self.length.0[lane] }
    }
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
        let above = skeleton.ancestors(toe).take_while(|&bone| bone != ankle);
        let mut to_toe: Box<[Bone]> = std::iter::once(toe).chain(above).collect();
        to_toe.reverse();
        Ok(Self { to_toe, ..self })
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

    pub(super) fn solve_rows(&self, batch: &mut Batch, goals: &GoalRows) -> Outcomes {
        match &self.solver {
            Solver::TwoBone(solver) => solver.solve_rows(batch, goals),
            Solver::Fold(solver) => solver.solve_rows(batch, goals, &Default::default()),
        }
    }

    pub(super) fn stance(&self, pose: &(impl PoseRead + ?Sized)) -> Option<Stance> {
        let fits = pose.bone_count() >= self.limb().mount.skeleton.bone_count();
        self.stance_of(fits.then(|| self.measure(&Alone(pose), ()))?)
    }

    #[inline(always)]
    pub(super) fn measure<L: Lane>(&self, pose: &impl Locals<L>, token: L::Token) -> Measures<L> {
        let limb = self.limb();
        let mut matrix = Matrix::splat(token, Affine3A::IDENTITY);
        let (mut hip, mut ankle) = (matrix.translation, matrix);
        let (mut length, mut joint) = (L::splat(token, 0.0), 0);
        for &bone in limb.mount.ancestors().iter().chain(&limb.path).chain(&self.to_toe) {
            matrix = matrix * Matrix::of(pose.local(bone));
            if limb.joints.get(joint) == Some(&bone) {
                if joint == 0 {
                    hip = matrix.translation;
                } else {
                    length = length + (matrix.translation - ankle.translation).length();
                }
                (ankle, joint) = (matrix, joint + 1);
            }
        }
        let vectors = [hip, ankle.translation, matrix.translation, ankle.axes[1], ankle.axes[2]];
        Measures { vectors, length }
    }

    /// `None` where the leg is not finite or has no length.
    pub(super) fn stance_of(&self, Measures { vectors, length }: Measures<f32>) -> Option<Stance> {
        let [hip, ankle, toe, y, z] = vectors.map(Vec3::from);
        let rotation = rotation_of(Mat3A::from_cols(Vec3::X.into(), y.into(), z.into()));
        let (usable, toe) =
            ((toe + y + z).is_finite(), Some(toe).filter(|_| !self.to_toe.is_empty()));
        (usable && length.is_normal()).then_some(Stance { hip, ankle, toe, rotation, length })
    }
}
