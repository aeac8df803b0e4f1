use std::sync::Arc;

use flexor::graph;

use super::names::{AnyParameter, Names, Node, Parameter};
use crate::boundary::{Identity, New, Out, Quat, Result, Vec3, Write};
use crate::skeleton::Skeleton;

handle! {
    /// Collects a graph's parameters and nodes. A name may be NULL; it only serves to find the
    /// thing later. Nodes copy the clips, masks and solvers that they are given. A call that fails
    /// adds nothing.
    locked struct GraphBuilder as "graph_builder" {
        pub(super) skeleton: Skeleton,
        pub(super) names: Names,
        /// Building the graph takes it.
        inner: Option<graph::GraphBuilder>,
    }
}

handle! {
    /// A fixed network that turns parameters into a pose on each frame. It never changes.
    #[derive(Clone)]
    constant struct Graph as "graph" {
        pub(super) skeleton: Skeleton,
        pub(super) names: Arc<Names>,
        pub(super) inner: graph::Graph,
    }
}

fn unspent<T>(builder: Option<T>) -> Result<T> {
    builder.ok_or_else(|| failure!(Invalid, "builder has built its graph, and can only be freed"))
}

impl GraphBuilder {
    /// Everything that `make` uses must have been checked, since the core keeps its faults for
    /// later.
    pub(super) fn add_node(
        &mut self,
        name: Option<&str>,
        grounding: Option<Identity>,
        node: Out<Node>,
        make: impl FnOnce(&mut graph::GraphBuilder, &str) -> graph::Node,
    ) -> Result {
        let inner = unspent(self.inner.as_mut())?;
        let index = self.names.nodes.add(name, |name| (make(inner, name), grounding))?;
        node.set(Node { graph: self.names.graph.0, index })
    }

    fn declare(
        &mut self,
        name: Option<&str>,
        parameter: Out<Parameter>,
        make: impl FnOnce(&mut graph::GraphBuilder, &str) -> AnyParameter,
    ) -> Result {
        let inner = unspent(self.inner.as_mut())?;
        let index = self.names.parameters.add(name, |name| make(inner, name))?;
        parameter.set(Parameter { graph: self.names.graph.0, index })
    }
}

export!(
    /// An empty graph for this skeleton.
    fn flexor_graph_builder_new(skeleton: &Skeleton, builder: New<GraphBuilder>) -> Result {
        let inner = Some(graph::GraphBuilder::new(skeleton));
        builder.set(GraphBuilder { skeleton: skeleton.clone(), names: Names::new(), inner })
    }

    /// Declares a number. Nodes hold one that serves as a weight to between 0 and 1.
    fn flexor_graph_builder_float(
        builder: Write<GraphBuilder>,
        name: Option<&str>,
        initial: f32,
        parameter: Out<Parameter>,
    ) -> Result {
        builder
            .declare(name, parameter, |graph, name| AnyParameter::Float(graph.float(name, initial)))
    }

    /// Declares a point or a direction.
    fn flexor_graph_builder_vector(
        builder: Write<GraphBuilder>,
        name: Option<&str>,
        initial: Vec3,
        parameter: Out<Parameter>,
    ) -> Result {
        builder.declare(name, parameter, |graph, name| {
            AnyParameter::Vector(graph.vector(name, initial))
        })
    }

    /// Declares a rotation.
    fn flexor_graph_builder_rotation(
        builder: Write<GraphBuilder>,
        name: Option<&str>,
        initial: Quat,
        parameter: Out<Parameter>,
    ) -> Result {
        builder.declare(name, parameter, |graph, name| {
            AnyParameter::Rotation(graph.rotation(name, initial.unit()))
        })
    }

    /// Declares a pose, which is at rest until it is set.
    fn flexor_graph_builder_pose(
        builder: Write<GraphBuilder>,
        name: Option<&str>,
        parameter: Out<Parameter>,
    ) -> Result {
        builder.declare(name, parameter, |graph, name| AnyParameter::Pose(graph.pose(name)))
    }

    /// Finishes the graph, after which the builder can only be freed. Nodes that `output` does not
    /// depend on are never run.
    fn flexor_graph_new(builder: Write<GraphBuilder>, output: Node, graph: New<Graph>) -> Result {
        let output = builder.names.node(output, "output")?;
        let inner = unspent(builder.inner.take())?.build(output)?;
        let names = Arc::new(builder.names.clone());
        graph.set(Graph { skeleton: builder.skeleton.clone(), names, inner })
    }

    /// The parameter that has this name.
    fn flexor_graph_find_parameter(graph: &Graph, name: &str, parameter: Out<Parameter>) -> Result {
        parameter.set(Parameter {
            graph: graph.names.graph.0,
            index: graph.names.parameters.find(name)?,
        })
    }

    /// The node that has this name.
    fn flexor_graph_find_node(graph: &Graph, name: &str, node: Out<Node>) -> Result {
        node.set(Node { graph: graph.names.graph.0, index: graph.names.nodes.find(name)? })
    }
);
