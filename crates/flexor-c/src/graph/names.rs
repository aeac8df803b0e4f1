//! The nodes and parameters of one graph, as C refers to them.

use flexor::graph::{self, Input};
use flexor::{Quat, Vec3};

use crate::boundary::{Identity, Name, Result};

fixed! {
    /// A node of one graph, and the pose that it gives. Its fields are Flexor's own.
    struct Node {
        graph: u32,
        index: u32,
    }
}

fixed! {
    /// A float, vector, rotation or pose that the program sets on each instance. Its fields are
    /// Flexor's own; all zero is no parameter. A constant is a parameter that is never set.
    struct Parameter {
        graph: u32,
        index: u32,
    }
}

by_value!(Node, Parameter);

impl Parameter {
    pub(crate) const NONE: Self = Self { graph: 0, index: 0 };
}

#[derive(Clone, Copy)]
pub(crate) enum AnyParameter {
    Float(graph::Parameter<f32>),
    Vector(graph::Parameter<Vec3>),
    Rotation(graph::Parameter<Quat>),
    Pose(graph::Parameter<flexor::Pose>),
}

/// What a parameter can hold.
pub(crate) trait Held: Sized {
    const KIND: &str;

    fn pick(any: AnyParameter) -> Option<graph::Parameter<Self>>;
}

macro_rules! held {
    ($($type:ty, $variant:ident, $kind:literal;)+) => {$(
        impl Held for $type {
            const KIND: &str = $kind;

            fn pick(any: AnyParameter) -> Option<graph::Parameter<Self>> {
                if let AnyParameter::$variant(parameter) = any { Some(parameter) } else { None }
            }
        }
    )+};
}

held! {
    f32, Float, "float";
    Vec3, Vector, "vector";
    Quat, Rotation, "rotation";
    flexor::Pose, Pose, "pose";
}

/// Things in the order that they were added, some of which have names.
#[derive(Clone)]
pub(crate) struct Table<T> {
    graph: Identity,
    /// "node" or "parameter".
    kind: &'static str,
    entries: Vec<(Option<String>, T)>,
}

impl<T: Copy> Table<T> {
    /// Adds what `make` gives, unless the name is taken. Its argument is a name for the core's
    /// graph, which needs one for everything.
    pub(crate) fn add(&mut self, name: Option<&str>, make: impl FnOnce(&str) -> T) -> Result<u32> {
        if let Some(name) = name.filter(|&name| self.position(name).is_some()) {
            refuse!(Invalid, "there is a {} {name:?} already", self.kind);
        }
        let index = self.entries.len() as u32;
        self.entries.push((name.map(str::to_owned), make(&index.to_string())));
        Ok(index)
    }

    pub(crate) fn find(&self, name: &str) -> Result<u32> {
        self.position(name).ok_or_else(|| failure!(NotFound, "there is no {} {name:?}", self.kind))
    }

    fn position(&self, name: &str) -> Option<u32> {
        let found = self.entries.iter().position(|(own, _)| own.as_deref() == Some(name));
        found.map(|index| index as u32)
    }

    fn get(&self, graph: u32, index: u32, name: Name<'_>) -> Result<T> {
        match self.entries.get(index as usize) {
            Some((_, entry)) if graph == self.graph.0 => Ok(*entry),
            _ if graph == 0 => refuse!(Null, "{name} is not set to a {}", self.kind),
            _ => refuse!(Mismatch, "{name} is no {} of this graph", self.kind),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Names {
    pub(crate) graph: Identity,
    /// Each with its grounding, if it is such a node.
    pub(crate) nodes: Table<(graph::Node, Option<Identity>)>,
    pub(crate) parameters: Table<AnyParameter>,
}

impl Names {
    pub(crate) fn new() -> Self {
        let graph = Identity::unique();
        Self {
            graph,
            nodes: Table { graph, kind: "node", entries: Vec::new() },
            parameters: Table { graph, kind: "parameter", entries: Vec::new() },
        }
    }

    pub(crate) fn node(&self, node: Node, name: &str) -> Result<graph::Node> {
        Ok(self.nodes.get(node.graph, node.index, &name)?.0)
    }

    pub(crate) fn grounding(&self, node: Node) -> Result<Option<Identity>> {
        Ok(self.nodes.get(node.graph, node.index, &"node")?.1)
    }

    pub(crate) fn parameter<T: Held>(
        &self,
        parameter: Parameter,
        name: Name<'_>,
    ) -> Result<graph::Parameter<T>> {
        let any = self.parameters.get(parameter.graph, parameter.index, name)?;
        T::pick(any).ok_or_else(|| failure!(Mismatch, "{name} is not a {} parameter", T::KIND))
    }

    pub(crate) fn optional<T: Held + graph::Value>(
        &self,
        parameter: Parameter,
        name: Name<'_>,
    ) -> Result<Option<Input<T>>> {
        (parameter != Parameter::NONE)
            .then(|| Ok(self.parameter(parameter, name)?.into()))
            .transpose()
    }

    /// The parameter, or the constant `default` if there is none.
    pub(crate) fn input<T: Held + graph::Value>(
        &self,
        parameter: Parameter,
        name: Name<'_>,
        default: T,
    ) -> Result<Input<T>> {
        Ok(self.optional(parameter, name)?.unwrap_or(default.into()))
    }
}
