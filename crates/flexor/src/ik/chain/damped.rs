//! Damped least squares for one chain. The method is the body solver's, with its memory on the
//! stack.

use glam::Mat3A;

use super::{Chain, SHORT_CHAIN};
use crate::PoseWrite;
use crate::ik::iterative::{
    Descent, JacobianColumn, JacobianEntry, JacobianRow, LinearSystem, PassProgress, PosedTree,
    SizedPose, SystemSize,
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
        self.chain.solve(pose, goal, self.restarts, &mut |posed, passes| {
            descend(posed, passes, self.restarts)
        })
    }
}

/// Runs at most `max_passes` of damped least squares on a chain.
pub(super) fn descend(posed: &mut PosedTree, max_passes: u32, restarts: Restarts) -> PassProgress {
    if posed.links.len() <= SHORT_CHAIN {
        descend_on_stack::<{ 3 * SHORT_CHAIN }>(posed, max_passes, restarts)
    } else {
        descend_on_stack::<{ 3 * Chain::MAX_BONES }>(posed, max_passes, restarts)
    }
}

/// A chain has up to three degrees of freedom for each bone, and two targets.
fn descend_on_stack<const COLUMNS: usize>(
    posed: &mut PosedTree,
    max_passes: u32,
    restarts: Restarts,
) -> PassProgress {
    let mut entries = [[JacobianEntry::default(); 2]; COLUMNS];
    let system = LinearSystem {
        columns: &mut [JacobianColumn::default(); COLUMNS],
        entries: entries.as_flattened_mut(),
        rows: &mut [JacobianRow::default(); 2],
        blocks: &mut [Mat3A::ZERO; LinearSystem::blocks_for(2)],
        numbers: &mut [],
        used: SystemSize::default(),
    };
    Descent::new(system, Method::Damped, restarts).solve(posed, max_passes)
}
