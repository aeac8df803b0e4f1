//! Nodes that bring bones to a goal.

use std::fmt::Debug;
use std::sync::Arc;

use super::node::{NodeOperation, UpdateContext};
use super::parameter::ParameterValues;
use super::{GoalInputs, GraphBuilder, Input, Node};
use crate::ik::{
    Aim, Body, BodyScratch, Ccd, DampedChain, Fabrik, Fold, FoldShape, Goal, Outcome, Status,
    TwoBone,
};
use crate::{Pose, Skeleton};

/// A [`FoldShape`] whose parts are constants or parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FoldShapeInputs {
    pitch: Input<f32>,
    bow: Input<f32>,
    twist: Input<f32>,
}

impl Default for FoldShapeInputs {
    fn default() -> Self {
        Self { pitch: 0.0.into(), bow: 0.0.into(), twist: 0.0.into() }
    }
}

impl FoldShapeInputs {
    /// As [`FoldShape::with_pitch`].
    #[must_use]
    pub fn with_pitch(self, pitch: impl Into<Input<f32>>) -> Self {
        Self { pitch: pitch.into(), ..self }
    }

    /// As [`FoldShape::with_bow`].
    #[must_use]
    pub fn with_bow(self, bow: impl Into<Input<f32>>) -> Self {
        Self { bow: bow.into(), ..self }
    }

    /// As [`FoldShape::with_twist`].
    #[must_use]
    pub fn with_twist(self, twist: impl Into<Input<f32>>) -> Self {
        Self { twist: twist.into(), ..self }
    }
}

/// A solver that needs nothing but one goal.
trait OneGoalSolver: Clone + Debug + Send + Sync + 'static {
    fn built_for(&self) -> &Skeleton;
    fn solve_goal(&self, pose: &mut Pose, goal: Goal) -> Outcome;
}

/// Defines a [`GraphBuilder`] method for each `method: Solver`. A solver that has no `skeleton()` of
/// its own also names the accessor of the part that does, as in `Ccd.chain()`.
macro_rules! solver_nodes {
    ($($method:ident: $solver:ident $(.$part:ident())?),*) => {$(
        impl OneGoalSolver for $solver {
            fn built_for(&self) -> &Skeleton {
                self$(.$part())?.skeleton()
            }

            fn solve_goal(&self, pose: &mut Pose, goal: Goal) -> Outcome {
                self.solve(pose, goal)
            }
        }

        impl GraphBuilder {
            #[doc = concat!("[`", stringify!($solver), "::solve`] on the input's pose.")]
            pub fn $method(&mut self, name: &str, input: Node, solver: $solver, goal: GoalInputs) -> Node {
                let node = self.solver_node(name, solver, goal);
                self.add(name, &[input], node)
            }
        }
    )*};
}

solver_nodes!(two_bone: TwoBone, fold: Fold, aim: Aim);
solver_nodes!(ccd: Ccd.chain(), fabrik: Fabrik.chain(), damped_chain: DampedChain.chain());

impl GraphBuilder {
    /// [`Fold::solve_shaped`] on the input's pose.
    pub fn fold_shaped(
        &mut self,
        name: &str,
        input: Node,
        solver: Fold,
        goal: GoalInputs,
        shape: FoldShapeInputs,
    ) -> Node {
        self.checked::<f32>(name, "the pitch", shape.pitch);
        self.checked::<f32>(name, "the bow", shape.bow);
        self.checked::<f32>(name, "the leg's twist", shape.twist);
        let fold = self.solver_node(name, solver, goal);
        self.add(name, &[input], ShapedFoldNode { fold, shape })
    }

    /// [`Body::solve`] on the input's pose, with one goal for each effector, in order.
    pub fn body(&mut self, name: &str, input: Node, solver: Body, goals: &[GoalInputs]) -> Node {
        self.check_skeleton(name, "the solver", solver.skeleton());
        let given = goals.len();
        let needed = solver.effectors().len();
        if given != needed {
            self.fail_at(name, "the body", &format!("has {given} goals, but needs {needed}"));
        }
        goals.iter().for_each(|goal| goal.check(self, name));
        let node = BodyNode {
            scratch: solver.scratch(),
            solver: Arc::new(solver),
            goals: goals.into(),
            resolved: vec![Goal::at([0.0; 3]); given],
        };
        self.add(name, &[input], node)
    }

    fn solver_node<S: OneGoalSolver>(
        &mut self,
        name: &str,
        solver: S,
        goal: GoalInputs,
    ) -> SolverNode<S> {
        self.check_skeleton(name, "the solver", solver.built_for());
        goal.check(self, name);
        SolverNode { solver: Arc::new(solver), goal: Arc::new(goal) }
    }
}

#[derive(Clone, Debug)]
struct SolverNode<S> {
    solver: Arc<S>,
    goal: Arc<GoalInputs>,
}

impl<S: OneGoalSolver> NodeOperation for SolverNode<S> {
    fn is_idle(&self, values: &ParameterValues) -> bool {
        self.goal.has_no_weight(values)
    }

    fn idle_outcome(&self) -> Option<Outcome> {
        Some(Status::Skipped.into())
    }

    fn run(&mut self, pose: &mut Pose, context: &mut UpdateContext<'_>) -> Option<Outcome> {
        let goal = self.goal.resolve(pose, context);
        Some(self.solver.solve_goal(pose, goal))
    }
}

#[derive(Clone, Debug)]
struct ShapedFoldNode {
    fold: SolverNode<Fold>,
    shape: FoldShapeInputs,
}

impl NodeOperation for ShapedFoldNode {
    fn is_idle(&self, values: &ParameterValues) -> bool {
        self.fold.is_idle(values)
    }

    fn idle_outcome(&self) -> Option<Outcome> {
        Some(Status::Skipped.into())
    }

    fn run(&mut self, pose: &mut Pose, context: &mut UpdateContext<'_>) -> Option<Outcome> {
        let values = context.values;
        let shape = FoldShape::default()
            .with_pitch(values.get(self.shape.pitch))
            .with_bow(values.get(self.shape.bow))
            .with_twist(values.get(self.shape.twist));
        let goal = self.fold.goal.resolve(pose, context);
        Some(self.fold.solver.solve_shaped(pose, goal, shape))
    }
}

#[derive(Clone, Debug)]
struct BodyNode {
    solver: Arc<Body>,
    goals: Arc<[GoalInputs]>,
    /// Room for this update's goals.
    resolved: Vec<Goal>,
    scratch: BodyScratch,
}

impl NodeOperation for BodyNode {
    fn run(&mut self, pose: &mut Pose, context: &mut UpdateContext<'_>) -> Option<Outcome> {
        for (resolved, goal) in self.resolved.iter_mut().zip(self.goals.iter()) {
            *resolved = goal.resolve(pose, context);
        }
        Some(self.solver.solve(pose, &self.resolved, &mut self.scratch))
    }

    fn misses(&self) -> Option<&[f32]> {
        Some(self.scratch.misses())
    }
}
