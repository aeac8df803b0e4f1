//! Nodes that bring bones to a goal.

use std::fmt::Debug;
use std::sync::Arc;

use super::operation::{Frame, Operation};
use super::{GoalInputs, GraphBuilder, Input, Node};
use crate::ik::{
    Aim, Body, BodyScratch, Ccd, DampedChain, Fabrik, Fold, FoldShape, Goal, Outcome, TwoBone,
};
use crate::{Pose, Skeleton};

/// A [`FoldShape`] whose parts are constants or parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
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
trait Solver: Clone + Debug + Send + Sync + 'static {
    fn built_for(&self) -> &Skeleton;
    fn reach(&self, pose: &mut Pose, goal: Goal) -> Outcome;
}

macro_rules! solver_nodes {
    ($($method:ident: $solver:ident $(.$part:ident())?),*) => {$(
        impl Solver for $solver {
            fn built_for(&self) -> &Skeleton {
                self$(.$part())?.skeleton()
            }

            fn reach(&self, pose: &mut Pose, goal: Goal) -> Outcome {
                self.solve(pose, goal)
            }
        }

        impl GraphBuilder {
            #[doc = concat!("[`", stringify!($solver), "::solve`] on the input's pose.")]
            pub fn $method(&mut self, name: &str, input: Node, solver: $solver, goal: GoalInputs) -> Node {
                let solve = self.checked_solve(name, solver, goal);
                self.add(name, &[input], solve)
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
        let solve = self.checked_solve(name, solver, goal);
        self.add(name, &[input], ShapedFold(solve, shape))
    }

    /// [`Body::solve`] on the input's pose, with one goal for each effector, in order.
    pub fn body(&mut self, name: &str, input: Node, solver: Body, goals: &[GoalInputs]) -> Node {
        self.check_skeleton(name, "the solver", solver.skeleton());
        let (given, needed) = (goals.len(), solver.effectors().len());
        if given != needed {
            self.fail_at(name, "the body", &format!("has {given} goals, but needs {needed}"));
        }
        goals.iter().for_each(|goal| goal.check(self, name));
        let (scratch, resolved) = (solver.scratch(), vec![Goal::at([0.0; 3]); given]);
        self.add(
            name,
            &[input],
            WholeBody { solver: Arc::new((solver, goals.into())), resolved, scratch },
        )
    }

    fn checked_solve<S: Solver>(&mut self, name: &str, solver: S, goal: GoalInputs) -> Solve<S> {
        self.check_skeleton(name, "the solver", solver.built_for());
        goal.check(self, name);
        Solve(Arc::new((solver, goal)))
    }
}

#[derive(Clone, Debug)]
struct Solve<S>(Arc<(S, GoalInputs)>);

impl<S: Solver> Operation for Solve<S> {
    fn run(&mut self, pose: &mut Pose, frame: &mut Frame<'_>) -> Option<Outcome> {
        let (solver, goal) = &*self.0;
        let goal = goal.resolve(pose, frame);
        Some(solver.reach(pose, goal))
    }
}

#[derive(Clone, Debug)]
struct ShapedFold(Solve<Fold>, FoldShapeInputs);

impl Operation for ShapedFold {
    fn run(&mut self, pose: &mut Pose, frame: &mut Frame<'_>) -> Option<Outcome> {
        let ((solver, goal), values) = (&*self.0.0, frame.values);
        let shape = FoldShape::default()
            .with_pitch(values.get(self.1.pitch))
            .with_bow(values.get(self.1.bow))
            .with_twist(values.get(self.1.twist));
        let goal = goal.resolve(pose, frame);
        Some(solver.solve_shaped(pose, goal, shape))
    }
}

#[derive(Clone, Debug)]
struct WholeBody {
    solver: Arc<(Body, Box<[GoalInputs]>)>,
    resolved: Vec<Goal>,
    scratch: BodyScratch,
}

impl Operation for WholeBody {
    fn run(&mut self, pose: &mut Pose, frame: &mut Frame<'_>) -> Option<Outcome> {
        let (solver, goals) = &*self.solver;
        for (resolved, goal) in self.resolved.iter_mut().zip(goals) {
            *resolved = goal.resolve(pose, frame);
        }
        Some(solver.solve(pose, &self.resolved, &mut self.scratch))
    }

    fn misses(&self) -> Option<&[f32]> {
        Some(self.scratch.misses())
    }
}
