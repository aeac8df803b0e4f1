//! Nodes that remember earlier frames.

use flexor::{Quat, Vec3, graph};

use super::builder::GraphBuilder;
use super::names::{Node, Parameter};
use crate::boundary::{Out, Read, Result, Write};
use crate::ik::grounding::Grounding;
use crate::springs::set::Springs;
use crate::turn_limit::TurnLimit;

growable! {
    /// A FlexorGroundingFrame whose parts are parameters. Either may be left unset.
    struct GroundingInputs as "grounding_inputs" {
        /// A float.
        elevation: Parameter = Parameter::NONE,
        /// A float.
        weight: Parameter = Parameter::NONE,
    }
}

growable! {
    /// A FlexorSpringFrame whose parts are parameters. Any may be left unset.
    struct SpringInputs as "spring_inputs" {
        /// A vector: where the character is in the world.
        position: Parameter = Parameter::NONE,
        /// A rotation: how it is turned there.
        rotation: Parameter = Parameter::NONE,
        /// A float: its scale there.
        scale: Parameter = Parameter::NONE,
        /// A vector: wind or any other force.
        force: Parameter = Parameter::NONE,
        /// A float: how much of the swing shows. The springs keep moving at 0.
        weight: Parameter = Parameter::NONE,
    }
}

export!(
    /// Adds flexor_grounding_solve on the input's pose. `inputs` may be NULL.
    fn flexor_graph_builder_grounding(
        builder: Write<GraphBuilder>,
        name: Option<&str>,
        input: Node,
        grounding: &Grounding,
        inputs: Option<GroundingInputs>,
        node: Out<Node>,
    ) -> Result {
        builder.skeleton.fits(&grounding.skeleton, "grounding")?;
        let input = builder.names.node(input, "input")?;
        let given = inputs.unwrap_or_default();
        let inputs = graph::GroundingInputs::default()
            .with_elevation(builder.names.input(given.elevation, &"inputs.elevation", 0.0)?)
            .with_weight(builder.names.input(given.weight, &"inputs.weight", 1.0)?);
        builder.add_node(name, Some(grounding.identity), node, |graph, name| {
            graph.grounding(name, input, grounding.inner.clone(), inputs)
        })
    }

    /// Adds flexor_turn_limit_apply on the input's pose.
    fn flexor_graph_builder_turn_limit(
        builder: Write<GraphBuilder>,
        name: Option<&str>,
        input: Node,
        limit: &TurnLimit,
        weight: Parameter,
        node: Out<Node>,
    ) -> Result {
        builder.skeleton.fits(&limit.skeleton, "limit")?;
        let input = builder.names.node(input, "input")?;
        let weight = builder.names.parameter::<f32>(weight, &"weight")?;
        builder.add_node(name, None, node, |graph, name| {
            graph.turn_limit(name, input, limit.inner.clone(), weight)
        })
    }

    /// Adds flexor_springs_step and flexor_springs_apply on the input's pose. `inputs` may be NULL.
    fn flexor_graph_builder_springs(
        builder: Write<GraphBuilder>,
        name: Option<&str>,
        input: Node,
        springs: Read<Springs>,
        inputs: Option<SpringInputs>,
        node: Out<Node>,
    ) -> Result {
        builder.skeleton.fits(&springs.skeleton, "springs")?;
        let names = &builder.names;
        let given = inputs.unwrap_or_default();
        let input = names.node(input, "input")?;
        let inputs = graph::SpringInputs::default()
            .with_placement(
                names.input(given.position, &"inputs.position", Vec3::ZERO)?,
                names.input(given.rotation, &"inputs.rotation", Quat::IDENTITY)?,
            )
            .with_scale(names.input(given.scale, &"inputs.scale", 1.0)?)
            .with_force(names.input(given.force, &"inputs.force", Vec3::ZERO)?)
            .with_weight(names.input(given.weight, &"inputs.weight", 1.0)?);
        builder.add_node(name, None, node, |graph, name| {
            graph.springs(name, input, springs.inner.clone(), inputs)
        })
    }
);
