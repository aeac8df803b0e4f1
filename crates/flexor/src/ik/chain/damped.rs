use glam::Mat3A;

use super::{Chain, SHORT};
use crate::PoseWrite;
use crate::ik::iterative::{Descent, Entry, Erased, Freedom, Row, System};
use crate::ik::{Goal, Method, Outcome, Restarts};

/// Damped least squares: all the joints move together, and those at a limit leave the work to the
/// rest. It is the solver for chains with limits, above all hinges. If the last bone is limited, the
/// whole chain helps to meet a goal's rotation, though the position comes first.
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

    /// Turns the chain's bones to bring its end to the goal.
    pub fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        self.solve_erased(&mut Erased(pose), goal)
    }

    fn solve_erased(&self, pose: &mut dyn PoseWrite, goal: Goal) -> Outcome {
        if self.chain.specs.len() <= SHORT {
            self.solve_on_stack::<{ 3 * SHORT }>(pose, goal)
        } else {
            self.solve_on_stack::<{ 3 * Chain::MAX_BONES }>(pose, goal)
        }
    }

    fn solve_on_stack<const FREEDOMS: usize>(
        &self,
        pose: &mut dyn PoseWrite,
        goal: Goal,
    ) -> Outcome {
        self.chain.solve(pose, goal, &mut |figure, max_passes| {
            let mut entries = [[Entry::default(); 2]; FREEDOMS];
            let system = System {
                freedoms: &mut [Freedom::default(); FREEDOMS],
                entries: entries.as_flattened_mut(),
                rows: &mut [Row::default(); 2],
                blocks: &mut [Mat3A::ZERO; System::blocks_for(2)],
                numbers: &mut [],
                used: [0; 3],
            };
            Descent::new(system, Method::Damped, self.restarts).solve(figure, max_passes)
        })
    }
}
