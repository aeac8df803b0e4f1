//! A finished graph: its nodes, the order that they run in, and the pose buffers that they use.

use std::marker::PhantomData;
use std::sync::Arc;

use super::node::{Node, NodeOperation};
use super::parameter::{GraphId, Parameter, ParameterType, ParameterValues};
use crate::{Error, Skeleton};

/// A checked graph. Clones and instances share it, across threads too.
#[derive(Clone, Debug)]
pub struct Graph(pub(super) Arc<GraphPlan>);

/// All that was given to the builder.
#[derive(Debug)]
pub(super) struct GraphDefinition {
    pub(super) id: GraphId,
    pub(super) skeleton: Skeleton,
    pub(super) parameters: Vec<NamedParameter>,
    pub(super) defaults: ParameterValues,
    pub(super) nodes: Vec<NamedNode>,
}

#[derive(Debug)]
pub(super) struct NamedParameter {
    pub(super) name: String,
    /// The name of its type.
    pub(super) kind: &'static str,
    /// Among the parameters of that type.
    pub(super) index: usize,
}

#[derive(Debug)]
pub(super) struct NamedNode {
    pub(super) name: String,
    /// None, one or two nodes, by index.
    pub(super) inputs: Vec<usize>,
    /// In its initial state. Each instance has a clone.
    pub(super) operation: Box<dyn NodeOperation>,
}

#[derive(Debug)]
pub(super) struct GraphPlan {
    pub(super) definition: GraphDefinition,
    /// In the order that they run. The last is the output.
    pub(super) steps: Vec<ScheduledNode>,
    pub(super) buffer_count: usize,
}

/// A node that runs, and the pose buffers that it uses.
#[derive(Clone, Copy, Debug)]
pub(super) struct ScheduledNode {
    pub(super) node: usize,
    /// The buffer that it changes in place.
    pub(super) buffer: usize,
    /// The first input's buffer, where a later node still needs that pose. It is copied to `buffer`.
    pub(super) copy_from: Option<usize>,
    /// The second input's buffer.
    pub(super) second_input: Option<usize>,
    /// The steps that give its inputs.
    pub(super) input_steps: [Option<usize>; 2],
}

impl Graph {
    pub(super) fn new(definition: GraphDefinition, output: usize) -> Self {
        let steps = schedule(&definition.nodes[..=output]);
        let buffer_count = steps.iter().map(|step| step.buffer + 1).max().unwrap_or(0);
        Self(Arc::new(GraphPlan { definition, steps, buffer_count }))
    }

    /// The skeleton that it poses.
    pub fn skeleton(&self) -> &Skeleton {
        &self.0.definition.skeleton
    }

    /// The parameter with this name.
    ///
    /// # Errors
    /// There is none, or it has another type.
    pub fn parameter<T: ParameterType>(&self, name: &str) -> Result<Parameter<T>, Error> {
        let definition = &self.0.definition;
        let problem = match definition.parameters.iter().find(|declared| declared.name == name) {
            Some(declared) if declared.kind == T::KIND => {
                return Ok(Parameter {
                    graph: definition.id,
                    index: declared.index,
                    marker: PhantomData,
                });
            }
            Some(declared) => format!("is a {}, not a {}", declared.kind, T::KIND),
            None => "is not in the graph".to_owned(),
        };
        Err(Error::invalid(format!("parameter `{name}`"), problem))
    }

    /// The node with this name.
    ///
    /// # Errors
    /// There is none.
    pub fn node(&self, name: &str) -> Result<Node, Error> {
        let definition = &self.0.definition;
        let index = definition.nodes.iter().position(|added| added.name == name);
        let node = index.map(|index| Node { graph: definition.id, index });
        node.ok_or_else(|| Error::invalid(format!("node `{name}`"), "is not in the graph"))
    }
}

/// Orders the nodes that the last one needs. A buffer is used again once its pose has no readers
/// left, so a series of solvers needs only one.
fn schedule(nodes: &[NamedNode]) -> Vec<ScheduledNode> {
    // Count each node's readers, from the output backward. The program reads the output.
    let mut readers = vec![0_usize; nodes.len()];
    readers[nodes.len() - 1] = 1;
    for (index, node) in nodes.iter().enumerate().rev() {
        if readers[index] > 0 {
            node.inputs.iter().for_each(|&input| readers[input] += 1);
        }
    }
    let needed: Vec<usize> = (0..nodes.len()).filter(|&index| readers[index] > 0).collect();

    let mut buffer_of = vec![0; nodes.len()];
    let mut free = Vec::new();
    let mut buffer_count = 0;
    let mut steps = Vec::new();
    for &node in &needed {
        let inputs = &nodes[node].inputs;
        // The last reader of a pose works on it in place.
        let buffer = match inputs.first() {
            Some(&first) if readers[first] == 1 => buffer_of[first],
            _ => free.pop().unwrap_or(buffer_count),
        };
        buffer_count = buffer_count.max(buffer + 1);
        buffer_of[node] = buffer;
        for &input in inputs {
            readers[input] -= 1;
            if readers[input] == 0 && buffer_of[input] != buffer {
                free.push(buffer_of[input]);
            }
        }
        let input_buffer = |which: usize| inputs.get(which).map(|&input| buffer_of[input]);
        let copy_from = input_buffer(0).filter(|&first| first != buffer);
        let input_steps = [0, 1].map(|which| needed.binary_search(inputs.get(which)?).ok());
        let second_input = input_buffer(1);
        steps.push(ScheduledNode { node, buffer, copy_from, second_input, input_steps });
    }
    steps
}
