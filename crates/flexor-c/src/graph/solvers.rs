//! Nodes that bring bones to a goal.

use flexor::{Quat, Vec3, graph};

use super::builder::GraphBuilder;
use super::names::{Node, Parameter};
use crate::boundary::{Array, Bone, Name, Out, Result, Write};
use crate::ik::body::Body;
use crate::ik::solver::{AnySolver, Solver};

growable! {
    /// A FlexorGoal whose parts are parameters. Any but `position` may be left unset.
    struct GoalInputs as "goal_inputs" {
        /// A vector.
        position: Parameter = Parameter::NONE,
        /// A float.
        weight: Parameter = Parameter::NONE,
        /// A rotation.
        rotation: Parameter = Parameter::NONE,
        /// A float.
        rotation_weight: Parameter = Parameter::NONE,
        /// A vector.
        pole: Parameter = Parameter::NONE,
        /// A float.
        pole_weight: Parameter = Parameter::NONE,
        /// A float.
        twist: Parameter = Parameter::NONE,
        /// A bone in whose space the position and rotation are, as for a hand on a gun that the
        /// other hand holds. The pole stays in model space.
        relative_to: Bone = Bone::NONE,
    }
}

growable! {
    /// A FlexorFoldShape whose parts are float parameters. Any may be left unset.
    struct FoldShapeInputs as "fold_shape_inputs" {
        /// From -1 to 1.
        pitch: Parameter = Parameter::NONE,
        /// An angle.
        bow: Parameter = Parameter::NONE,
        /// An angle.
        twist: Parameter = Parameter::NONE,
    }
}

impl GoalInputs {
    fn build(&self, builder: &GraphBuilder, name: Name<'_>) -> Result<graph::GoalInputs> {
        let names = &builder.names;
        let float = |parameter, field: &str, default: f32| {
            names.input(parameter, &format_args!("{name}.{field}"), default)
        };
        let position = names.parameter::<Vec3>(self.position, &format_args!("{name}.position"))?;
        let mut goal = graph::GoalInputs::at(position)
            .with_weight(float(self.weight, "weight", 1.0)?)
            .with_rotation_weight(float(self.rotation_weight, "rotation_weight", 1.0)?)
            .with_pole_weight(float(self.pole_weight, "pole_weight", 1.0)?)
            .with_twist(float(self.twist, "twist", 0.0)?);
        if let Some(to) = names.optional::<Quat>(self.rotation, &format_args!("{name}.rotation"))? {
            goal = goal.with_rotation(to);
        }
        if let Some(pole) = names.optional::<Vec3>(self.pole, &format_args!("{name}.pole"))? {
            goal = goal.with_pole(pole);
        }
        let name = format_args!("{name}.relative_to");
        let space = builder.skeleton.optional_bone(self.relative_to, &name)?;
        Ok(space.map_or(goal, |bone| goal.relative_to(bone)))
    }
}

export!(
    /// Adds flexor_solver_solve on the input's pose.
    fn flexor_graph_builder_solver(
        builder: Write<GraphBuilder>,
        name: Option<&str>,
        input: Node,
        solver: &Solver,
        goal: GoalInputs,
        node: Out<Node>,
    ) -> Result {
        builder.skeleton.fits(&solver.skeleton, "solver")?;
        let input = builder.names.node(input, "input")?;
        let goal = goal.build(&builder, &"goal")?;
        builder.add_node(name, None, node, |graph, name| match solver.inner.clone() {
            AnySolver::TwoBone(solver) => graph.two_bone(name, input, solver, goal),
            AnySolver::Fold(solver) => graph.fold(name, input, solver, goal),
            AnySolver::Aim(solver) => graph.aim(name, input, solver, goal),
            AnySolver::Ccd(solver) => graph.ccd(name, input, solver, goal),
            AnySolver::Fabrik(solver) => graph.fabrik(name, input, solver, goal),
            AnySolver::Damped(solver) => graph.damped_chain(name, input, solver, goal),
        })
    }

    /// Adds flexor_solver_solve_shaped on the input's pose.
    fn flexor_graph_builder_solver_shaped(
        builder: Write<GraphBuilder>,
        name: Option<&str>,
        input: Node,
        solver: &Solver,
        goal: GoalInputs,
        shape: FoldShapeInputs,
        node: Out<Node>,
    ) -> Result {
        builder.skeleton.fits(&solver.skeleton, "solver")?;
        let input = builder.names.node(input, "input")?;
        let goal = goal.build(&builder, &"goal")?;
        let shape = graph::FoldShapeInputs::default()
            .with_pitch(builder.names.input(shape.pitch, &"shape.pitch", 0.0)?)
            .with_bow(builder.names.input(shape.bow, &"shape.bow", 0.0)?)
            .with_twist(builder.names.input(shape.twist, &"shape.twist", 0.0)?);
        let leg = solver.inner.fold()?.clone();
        builder.add_node(name, None, node, |graph, name| {
            graph.fold_shaped(name, input, leg, goal, shape)
        })
    }

    /// Adds flexor_body_solve on the input's pose, with one goal for each effector.
    fn flexor_graph_builder_body(
        builder: Write<GraphBuilder>,
        name: Option<&str>,
        input: Node,
        body: &Body,
        goals: Array<GoalInputs>,
        count: u32,
        node: Out<Node>,
    ) -> Result {
        builder.skeleton.fits(&body.skeleton, "body")?;
        body.check_goal_count(count)?;
        let input = builder.names.node(input, "input")?;
        let goals = goals.convert(&"goals", count, |goal, name| goal.build(&builder, name))?;
        builder.add_node(name, None, node, |graph, name| {
            graph.body(name, input, body.inner.clone(), &goals)
        })
    }
);
