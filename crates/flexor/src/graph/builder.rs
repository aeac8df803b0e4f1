use std::marker::PhantomData;

use glam::{Quat, Vec3};

use super::operation::{GraphId, Operation};
use super::parameter::Values;
use super::{Graph, Input, Parameter, ParameterType, Value};
use crate::{Bone, Error, IntoQuat, Pose, Skeleton};

/// A node of one graph, and the pose that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub(super) graph: GraphId,
    pub(super) index: usize,
}

/// Collects parameters and nodes. A node reads only nodes that came before it, so there can be no
/// cycle. Faults are kept until [`build`](Self::build), which reports the first by name.
#[derive(Debug)]
pub struct GraphBuilder {
    pub(super) id: GraphId,
    pub(super) skeleton: Skeleton,
    pub(super) parameters: Vec<Declared>,
    pub(super) defaults: Values,
    pub(super) nodes: Vec<Added>,
    fault: Option<Error>,
}

#[derive(Debug)]
pub(super) struct Declared {
    pub(super) name: String,
    pub(super) kind: &'static str,
    pub(super) index: usize,
}

#[derive(Debug)]
pub(super) struct Added {
    pub(super) name: String,
    /// None, one or two nodes, by index.
    pub(super) inputs: Vec<usize>,
    pub(super) operation: Box<dyn Operation>,
}

const FOREIGN: &str = "belongs to another graph";
const UNUSABLE: &str = "is not finite, or is a rotation of length 0";

impl GraphBuilder {
    /// An empty graph for this skeleton.
    pub fn new(skeleton: &Skeleton) -> Self {
        Self {
            id: GraphId::unique(),
            skeleton: skeleton.clone(),
            parameters: Vec::new(),
            defaults: Values::default(),
            nodes: Vec::new(),
            fault: None,
        }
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
        self.declare(name, self.skeleton.rest_pose())
    }

    /// Finishes the graph. Nodes that `output` does not depend on are never run.
    ///
    /// # Errors
    /// A name is used twice, a constant is not finite, a bone is out of range, a solver or mask was
    /// built for another skeleton, or a node or parameter belongs to another graph.
    pub fn build(mut self, output: Node) -> Result<Graph, Error> {
        match self.fault.take() {
            Some(fault) => Err(fault),
            None if output.graph != self.id => Err(invalid("the output node".into(), FOREIGN)),
            None => Ok(Graph::new(self, output.index)),
        }
    }

    fn declare<T: ParameterType>(&mut self, name: &str, default: T) -> Parameter<T> {
        if self.parameters.iter().any(|declared| declared.name == name) {
            self.fail(invalid(format!("parameter `{name}`"), "is declared twice"));
        }
        if !default.is_usable() {
            self.fail(invalid(format!("the default of parameter `{name}`"), UNUSABLE));
        }
        let index = T::list(&self.defaults).len();
        T::list_mut(&mut self.defaults).push(default);
        self.parameters.push(Declared { name: name.to_owned(), kind: T::KIND, index });
        Parameter { graph: self.id, index, marker: PhantomData }
    }

    pub(super) fn add(
        &mut self,
        name: &str,
        inputs: &[Node],
        operation: impl Operation + 'static,
    ) -> Node {
        if self.nodes.iter().any(|added| added.name == name) {
            self.fail(invalid(format!("node `{name}`"), "is declared twice"));
        }
        if inputs.iter().any(|input| input.graph != self.id) {
            self.fail_at(name, "an input", FOREIGN);
        }
        let inputs = inputs.iter().map(|input| input.index).collect();
        self.nodes.push(Added { name: name.to_owned(), inputs, operation: Box::new(operation) });
        Node { graph: self.id, index: self.nodes.len() - 1 }
    }

    /// Passes on an input that `node` reads as `field`, noting any fault in it.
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
        if parameter.graph != self.id {
            self.fail_at(node, field, FOREIGN);
        }
    }

    pub(super) fn check_bone(&mut self, node: &str, field: &str, bone: Bone) {
        if let Err(fault) = self.skeleton.check(bone, &format!("node `{node}`: {field}")) {
            self.fail(fault);
        }
    }

    pub(super) fn check_skeleton(&mut self, node: &str, field: &str, built_for: &Skeleton) {
        if !built_for.has_bones_of(&self.skeleton) {
            self.fail_at(node, field, "was built for another skeleton");
        }
    }

    pub(super) fn fail_at(&mut self, node: &str, field: &str, problem: &str) {
        self.fail(invalid(format!("node `{node}`: {field}"), problem));
    }

    fn fail(&mut self, fault: Error) {
        self.fault.get_or_insert(fault);
    }
}

pub(super) fn invalid(what: String, problem: &str) -> Error {
    Error::Invalid { what, problem: problem.to_owned() }
}
