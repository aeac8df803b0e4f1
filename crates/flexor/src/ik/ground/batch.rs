//! Grounding for a batch. The legs are measured and solved in lanes; asking for the ground and
//! smoothing it are each character's own.

use super::leg::{Leg, Stance, StanceRows};
use super::{Grounding, GroundingFrame, GroundingState, Hit, MOST_LEGS, Probe};
use crate::crowd::{Batch, MemberMut, Outcomes};
use crate::ik::Status;
use crate::ik::batch::GoalRows;
use crate::wide::{Job, Lane, MAX_WIDTH, Part, PoseRows};

impl Grounding {
    /// [`solve`](Self::solve) for each character of a batch, given its state, its frame and its
    /// query for the ground.
    pub fn solve_batch<'a, G: FnMut(Probe) -> Option<Hit>>(
        &self,
        batch: &mut Batch,
        characters: impl IntoIterator<Item = (&'a mut GroundingState, GroundingFrame, G)>,
    ) -> Outcomes {
        let measured = self.measure_batch(batch);
        let mut outcomes = Outcomes::new(batch.len(), Status::Softened);
        let mut goals: [GoalRows; MOST_LEGS] = Default::default();
        let mut placed: [Option<(&mut GroundingState, [bool; MOST_LEGS])>; MAX_WIDTH] =
            Default::default();
        for (lane, (state, frame, ground)) in (0..batch.len()).zip(characters) {
            let stances = measured.as_ref().and_then(|rows| self.stances_in(rows, lane));
            match self.plan(
                &mut MemberMut::new(batch.rows_mut(), lane),
                stances,
                state,
                frame,
                ground,
            ) {
                Ok(plan) => {
                    for (rows, goal) in goals.iter_mut().zip(plan) {
                        goal.into_iter().for_each(|goal| rows.set(lane, goal));
                    }
                    placed[lane] = Some((state, plan.map(|goal| goal.is_some())));
                }
                Err(status) => outcomes.set(lane, status.into()),
            }
        }
        let mut solved = [outcomes; MOST_LEGS];
        for ((solved, leg), goals) in solved.iter_mut().zip(&self.legs).zip(&goals) {
            *solved = leg.solve_rows(batch, goals);
        }
        for (lane, placed) in placed.into_iter().enumerate() {
            if let Some((state, moved)) = placed {
                outcomes.set(
                    lane,
                    self.conclude(state, |leg| solved[leg].get(lane).filter(|_| moved[leg])),
                );
            }
        }
        outcomes
    }

    /// `None` if the batch has too few bones.
    fn measure_batch(&self, batch: &Batch) -> Option<[StanceRows; MOST_LEGS]> {
        let job = Measure { legs: &self.legs, bones: batch.rows(), count: batch.len() };
        (batch.rows().bone_count() >= self.skeleton().bone_count())
            .then(|| batch.instructions().run(job))
    }

    fn stances_in(
        &self,
        rows: &[StanceRows; MOST_LEGS],
        lane: usize,
    ) -> Option<[Stance; MOST_LEGS]> {
        self.each_stance(|index, leg| leg.stance_of(rows[index].get(lane)))
    }
}

struct Measure<'a> {
    legs: &'a [Leg],
    bones: &'a PoseRows,
    count: usize,
}

impl Job for Measure<'_> {
    type Output = [StanceRows; MOST_LEGS];

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) -> Self::Output {
        let mut stances = Self::Output::default();
        for part in Part::<L>::each(token, self.count) {
            for (rows, leg) in stances.iter_mut().zip(self.legs) {
                rows.set(part, leg.measure(&(self.bones, part), token));
            }
        }
        stances
    }
}
