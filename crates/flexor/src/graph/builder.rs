//! Building a graph, and the checks that every kind of node shares.

use std::marker::PhantomData;

use glam::{Quat, Vec3};

use super::node::{Node, NodeOperation};
use super::parameter::{GraphId, Input, Parameter, ParameterType, ParameterValues, Value};
use super::plan::{Graph, GraphDefinition, NamedNode, NamedParameter};
use crate::{Bone, Error, IntoQuat, Pose, Skeleton};

/// Collects parameters and nodes. A node reads only nodes that came before it, so there can be no
/// cycle. Errors are deferred to [`build`](Self::build), which returns the first.
#[derive(Debug)]
pub struct GraphBuilder {
    pub(super) definition: GraphDefinition,
    /// The first error so far.
    error: Option<Error>,
}

const OF_ANOTHER_GRAPH: &str = "belongs to another graph";
const UNUSABLE: &str = "is not finite, or is a rotation of length 0";

impl GraphBuilder {
    /// An empty graph for this skeleton.
    pub fn new(skeleton: &Skeleton) -> Self {
        let definition = GraphDefinition {
            id: GraphId::unique(),
            skeleton: skeleton.clone(),
            parameters: Vec::new(),
            defaults: ParameterValues::default(),
            nodes: Vec::new(),
        };
        Self { definition, error: None }
    }

    /// Declares a number.
    pub fn float(&mut self, name: &str, default: f32) -> Parameter<f32> {
        self.declare(name, default)
    }

    /// Declares a point or a direction.
    pub fn vector(&mut self, name: &str, default: impl Into<Vec3>) -> Parameter<Vec3> {
        self.declare(name, default.into())
    }

    /// Declares a rotation.
    pub fn rotation(&mut self, name: &str, default: impl IntoQuat) -> Parameter<Quat> {
        self.declare(name, default.into_quat())
    }

    /// Declares a pose, which is at rest until it is set. [`input`](Self::input) makes it a node.
    pub fn pose(&mut self, name: &str) -> Parameter<Pose> {
        self.declare(name, self.definition.skeleton.rest_pose())
    }

    /// Finishes the graph. Nodes that `output` does not depend on are never run.
    ///
    /// # Errors
    /// A name is used twice, a constant is not finite, a bone is out of range, a solver, mask or
    /// clip was made for another skeleton, or a node or parameter belongs to another graph.
    pub fn build(self, output: Node) -> Result<Graph, Error> {
        match self.error {
            Some(error) => Err(error),
            None if output.graph != self.definition.id => {
                Err(Error::invalid("the output node", OF_ANOTHER_GRAPH))
            }
            None => Ok(Graph::new(self.definition, output.index)),
        }
    }

    fn declare<T: ParameterType>(&mut self, name: &str, default: T) -> Parameter<T> {
        if self.definition.parameters.iter().any(|declared| declared.name == name) {
            self.fail(Error::invalid(format!("parameter `{name}`"), "is declared twice"));
        }
        if !default.is_usable() {
            self.fail(Error::invalid(format!("the default of parameter `{name}`"), UNUSABLE));
        }
        let index = T::list(&self.definition.defaults).len();
        T::list_mut(&mut self.definition.defaults).push(default);
        self.definition.parameters.push(NamedParameter {
            name: name.to_owned(),
            kind: T::KIND,
            index,
        });
        Parameter { graph: self.definition.id, index, marker: PhantomData }
    }

    /// Adds a node that reads the poses of `inputs`, of which there are at most two.
    pub(super) fn add(
        &mut self,
        name: &str,
        inputs: &[Node],
        operation: impl NodeOperation + 'static,
    ) -> Node {
        if self.definition.nodes.iter().any(|added| added.name == name) {
            self.fail(Error::invalid(format!("node `{name}`"), "is declared twice"));
        }
        if inputs.iter().any(|input| input.graph != self.definition.id) {
            self.fail_at(name, "an input", OF_ANOTHER_GRAPH);
        }
        let inputs = inputs.iter().map(|input| input.index).collect();
        self.definition.nodes.push(NamedNode {
            name: name.to_owned(),
            inputs,
            operation: Box::new(operation),
        });
        Node { graph: self.definition.id, index: self.definition.nodes.len() - 1 }
    }

    /// Records any error in an input, and returns the input. `node` and `field` name it in the error.
    pub(super) fn checked<T: Value>(
        &mut self,
        node: &str,
        field: &str,
        input: impl Into<Input<T>>,
    ) -> Input<T> {
        let input = input.into();
        match input {
            Input::Parameter(parameter) => self.check_parameter(node, field, parameter),
            Input::Constant(value) if !value.is_usable() => self.fail_at(node, field, UNUSABLE),
            Input::Constant(_) => {}
        }
        input
    }

    pub(super) fn check_parameter<T>(&mut self, node: &str, field: &str, parameter: Parameter<T>) {
        if parameter.graph != self.definition.id {
            self.fail_at(node, field, OF_ANOTHER_GRAPH);
        }
    }

    pub(super) fn check_bone(&mut self, node: &str, field: &str, bone: Bone) {
        if let Err(error) = self.definition.skeleton.check(bone, &format!("node `{node}`: {field}"))
        {
            self.fail(error);
        }
    }

    pub(super) fn check_skeleton(&mut self, node: &str, field: &str, built_for: &Skeleton) {
        if !built_for.has_bones_of(&self.definition.skeleton) {
            self.fail_at(node, field, "was built for another skeleton");
        }
    }

    /// Records an error of something that a node was given, after the node's name.
    pub(super) fn check_result<T>(&mut self, node: &str, result: Result<T, Error>) -> Option<T> {
        let fail =
            |error: Error| self.fail(Error::invalid(format!("node `{node}`:"), error.to_string()));
        result.map_err(fail).ok()
    }

    pub(super) fn fail_at(&mut self, node: &str, field: &str, problem: &str) {
        self.fail(Error::invalid(format!("node `{node}`: {field}"), problem));
    }

    fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }
}
