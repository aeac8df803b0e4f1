//! Grounding for a batch. The legs are measured and solved in lanes; asking for the ground and
//! smoothing it are done for one character at a time.

use glam::Vec3;

use super::{FoldShapeRows, GoalRows, Outcomes, one_by_one};
use crate::batch::{Batch, MemberMut};
use crate::ik::ground::FEW_LEGS;
use crate::ik::ground::leg::LaneLegPose;
use crate::ik::{Grounding, GroundingFrame, GroundingState, Hit, Leg, LimbSolver, Probe, Status};
use crate::wide::{Job, Lane, LaneMatrix, LaneRow, MAX_WIDTH, PoseRows, RowPart};

/// A character whose pelvis has been placed, and whose legs have yet to be solved.
struct PlacedCharacter<'a> {
    state: &'a mut GroundingState,
    leg_has_goal: [bool; FEW_LEGS],
}

impl Grounding {
    /// [`solve`](Self::solve) for each character of a batch, given its state, its frame and its
    /// query for the ground. With more than four legs, or an [`AnyLimb`](crate::ik::AnyLimb), the
    /// characters are solved one by one.
    pub fn solve_batch<'a, G: FnMut(Probe) -> Option<Hit>>(
        &self,
        batch: &mut Batch,
        characters: impl IntoIterator<Item = (&'a mut GroundingState, GroundingFrame, G)>,
    ) -> Outcomes {
        if self.legs.len() > FEW_LEGS
            || self.legs.iter().any(|leg| leg.solver.plain_limb().is_none())
        {
            return one_by_one(batch, characters, |pose, (state, frame, ground)| {
                self.solve(pose, state, frame, ground)
            });
        }
        let mut outcomes = Outcomes::new(batch.len(), Status::Softened);

        // 1. Measure every character's legs, in lanes.
        let measured = self.measure_batch(batch);

        // 2. Find each character's ground, place its pelvis, and gather its legs' goals.
        let mut goal_rows: [GoalRows; FEW_LEGS] = Default::default();
        let mut placed: [Option<PlacedCharacter<'a>>; MAX_WIDTH] = Default::default();
        for (lane, (state, frame, ground)) in (0..batch.len()).zip(characters) {
            let legs = measured.as_ref().and_then(|rows| {
                self.collect_legs(|index, leg| leg.checked_pose(rows[index].get(lane)))
            });
            let mut pose = MemberMut::new(batch.rows_mut(), lane);
            match self.place_pelvis(&mut pose, legs, state, frame, ground) {
                Ok(goals) => {
                    for (rows, goal) in goal_rows.iter_mut().zip(goals) {
                        if let Some(goal) = goal {
                            rows.set(lane, goal);
                        }
                    }
                    let leg_has_goal = goals.map(|goal| goal.is_some());
                    placed[lane] = Some(PlacedCharacter { state, leg_has_goal });
                }
                Err(status) => outcomes.set(lane, status.into()),
            }
        }

        // 3. Solve each leg, in lanes.
        let mut by_leg = [outcomes; FEW_LEGS];
        for ((solved, leg), goals) in by_leg.iter_mut().zip(&self.legs).zip(&goal_rows) {
            *solved = solve_leg(leg, batch, goals);
        }

        // 4. Give each character the outcome of its worst leg.
        for (lane, placed) in placed.into_iter().enumerate() {
            if let Some(PlacedCharacter { state, leg_has_goal }) = placed {
                let of_leg = |leg: usize| by_leg[leg].get(lane).filter(|_| leg_has_goal[leg]);
                outcomes.set(lane, self.record_outcomes(state, of_leg));
            }
        }
        outcomes
    }

    /// `None` if the batch has too few bones.
    fn measure_batch(&self, batch: &Batch) -> Option<[LegPoseRows; FEW_LEGS]> {
        let job = MeasureLegsJob { legs: &self.legs, poses: batch.rows(), count: batch.len() };
        (batch.rows().bone_count() >= self.skeleton().bone_count())
            .then(|| batch.instructions().run(job))
    }
}

fn solve_leg(leg: &Leg, batch: &mut Batch, goals: &GoalRows) -> Outcomes {
    match &leg.solver {
        LimbSolver::TwoBone(solver) => solver.solve_rows(batch, goals),
        LimbSolver::Fold(solver) => solver.solve_rows(batch, goals, &FoldShapeRows::default()),
        LimbSolver::Any(_) => Outcomes::new(batch.len(), Status::Softened),
    }
}

/// A [`LaneLegPose`] for each character of a batch.
#[derive(Default)]
struct LegPoseRows {
    hip: [LaneRow; 3],
    /// Three axes and a translation each.
    ankle: [[LaneRow; 3]; 4],
    toe: [[LaneRow; 3]; 4],
    length: LaneRow,
}

impl LegPoseRows {
    #[inline(always)]
    fn set<L: Lane>(&mut self, part: RowPart<L>, leg: LaneLegPose<L>) {
        part.set_vector(&mut self.hip, leg.hip);
        for (rows, matrix) in [(&mut self.ankle, leg.ankle), (&mut self.toe, leg.toe)] {
            for (rows, axis) in rows.iter_mut().zip(matrix.axes) {
                part.set_vector(rows, axis);
            }
            part.set_vector(&mut rows[3], matrix.translation);
        }
        part.set_number(&mut self.length, leg.length);
    }

    #[inline]
    fn get(&self, lane: usize) -> LaneLegPose<f32> {
        let vector = |rows: &[LaneRow; 3]| Vec3::from(LaneRow::get(rows, lane)).into();
        let matrix = |rows: &[[LaneRow; 3]; 4]| LaneMatrix {
            axes: [vector(&rows[0]), vector(&rows[1]), vector(&rows[2])],
            translation: vector(&rows[3]),
        };
        LaneLegPose {
            hip: vector(&self.hip),
            ankle: matrix(&self.ankle),
            toe: matrix(&self.toe),
            length: self.length.0[lane],
        }
    }
}

struct MeasureLegsJob<'a> {
    legs: &'a [Leg],
    poses: &'a PoseRows,
    count: usize,
}

impl Job for MeasureLegsJob<'_> {
    type Output = [LegPoseRows; FEW_LEGS];

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) -> Self::Output {
        let mut measured = Self::Output::default();
        for part in RowPart::<L>::each(token, self.count) {
            for (rows, leg) in measured.iter_mut().zip(self.legs) {
                if let Some(measured) = leg.measure_lanes(&(self.poses, part), token) {
                    rows.set(part, measured);
                }
            }
        }
        measured
    }
}
