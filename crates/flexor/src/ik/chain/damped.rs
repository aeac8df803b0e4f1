//! Damped least squares for one chain. The method is the body solver's, with its memory on the
//! stack.

use glam::Mat3A;

use super::{Chain, SHORT_CHAIN};
use crate::PoseWrite;
use crate::ik::iterative::{
    Descent, JacobianColumn, JacobianEntry, JacobianRow, LinearSystem, SizedPose, SystemSize,
};
use crate::ik::{Goal, Method, Outcome, Restarts};

/// Damped least squares: all the joints move together, and those at a limit leave the work to the
/// rest. It is the solver for chains with limits, above all hinges. If the last bone is limited,
/// the whole chain helps to meet a goal's rotation, though the position comes first.
#[derive(Clone, Debug)]
pub struct DampedChain {
    chain: Chain,
    restarts: Restarts,
}

impl DampedChain {
    /// A solver for the chain.
    pub fn new(chain: Chain) -> Self {
        Self { chain, restarts: Restarts::default() }
    }

    /// Says when it may try again from other poses.
    #[must_use]
    pub fn with_restarts(self, restarts: Restarts) -> Self {
        Self { restarts, ..self }
    }

    /// The chain that it solves.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// Rotates the chain's bones to bring its end to the goal.
    pub fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        self.solve_dyn(&mut SizedPose(pose), goal)
    }

    fn solve_dyn(&self, pose: &mut dyn PoseWrite, goal: Goal) -> Outcome {
        if self.chain.settings.len() <= SHORT_CHAIN {
            self.solve_on_stack::<{ 3 * SHORT_CHAIN }>(pose, goal)
        } else {
            self.solve_on_stack::<{ 3 * Chain::MAX_BONES }>(pose, goal)
        }
    }

    /// A chain has up to three degrees of freedom for each bone, and two targets.
    fn solve_on_stack<const COLUMNS: usize>(
        &self,
        pose: &mut dyn PoseWrite,
        goal: Goal,
    ) -> Outcome {
        self.chain.solve(pose, goal, &mut |posed, max_passes| {
            let mut entries = [[JacobianEntry::default(); 2]; COLUMNS];
            let system = LinearSystem {
                columns: &mut [JacobianColumn::default(); COLUMNS],
                entries: entries.as_flattened_mut(),
                rows: &mut [JacobianRow::default(); 2],
                blocks: &mut [Mat3A::ZERO; LinearSystem::blocks_for(2)],
                numbers: &mut [],
                used: SystemSize::default(),
            };
            Descent::new(system, Method::Damped, self.restarts).solve(posed, max_passes)
        })
    }
}
