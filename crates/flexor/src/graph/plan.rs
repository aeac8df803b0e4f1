use std::marker::PhantomData;
use std::sync::Arc;

use super::builder::{Added, invalid};
use super::{GraphBuilder, Instance, Node, Parameter, ParameterType};
use crate::{Error, Skeleton};

/// A checked graph. Clones and instances share it, across threads too.
#[derive(Clone, Debug)]
pub struct Graph(pub(super) Arc<Plan>);

#[derive(Debug)]
pub(super) struct Plan {
    pub(super) built: GraphBuilder,
    /// In the order that they run. The last is the output.
    pub(super) steps: Vec<Step>,
    pub(super) buffer_count: usize,
}

/// One node's turn, and the pose buffers that it uses.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub(super) node: usize,
    pub(super) buffer: usize,
    /// Set where the first input is still needed, so the node cannot work in its buffer.
    pub(super) copy_from: Option<usize>,
    pub(super) second: Option<usize>,
}

impl Graph {
    pub(super) fn new(built: GraphBuilder, output: usize) -> Self {
        let steps = schedule(&built.nodes[..=output]);
        let buffer_count = steps.iter().map(|step| step.buffer + 1).max().unwrap_or(0);
        Self(Arc::new(Plan { built, steps, buffer_count }))
    }

    /// The state and working memory for one character, with every parameter at its default.
    pub fn instance(&self) -> Instance {
        Instance::new(self.clone())
    }

    /// The skeleton that it poses.
    pub fn skeleton(&self) -> &Skeleton {
        &self.0.built.skeleton
    }

    /// The parameter with this name.
    ///
    /// # Errors
    /// There is none, or it has another type.
    pub fn parameter<T: ParameterType>(&self, name: &str) -> Result<Parameter<T>, Error> {
        let built = &self.0.built;
        let problem = match built.parameters.iter().find(|declared| declared.name == name) {
            Some(declared) if declared.kind == T::KIND => {
                return Ok(Parameter {
                    graph: built.id,
                    index: declared.index,
                    marker: PhantomData,
                });
            }
            Some(declared) => format!("is a {}, not a {}", declared.kind, T::KIND),
            None => "is not in the graph".to_owned(),
        };
        Err(invalid(format!("parameter `{name}`"), &problem))
    }

    /// The node with this name.
    ///
    /// # Errors
    /// There is none.
    pub fn node(&self, name: &str) -> Result<Node, Error> {
        let built = &self.0.built;
        let index = built.nodes.iter().position(|added| added.name == name);
        let node = index.map(|index| Node { graph: built.id, index });
        node.ok_or_else(|| invalid(format!("node `{name}`"), "is not in the graph"))
    }
}

/// Orders the nodes that the last one needs. A buffer is used again once its pose has no readers
/// left, so a line of solvers needs only one.
fn schedule(nodes: &[Added]) -> Vec<Step> {
    let mut readers = vec![0_usize; nodes.len()];
    readers[nodes.len() - 1] = 1;
    for (index, node) in nodes.iter().enumerate().rev() {
        if readers[index] > 0 {
            node.inputs.iter().for_each(|&input| readers[input] += 1);
        }
    }
    let needed: Vec<usize> = (0..nodes.len()).filter(|&index| readers[index] > 0).collect();
    let (mut buffer_of, mut free, mut buffer_count) = (vec![0; nodes.len()], Vec::new(), 0);
    let mut steps = Vec::new();
    for node in needed {
        let inputs = &nodes[node].inputs;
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
        let held_in = |place: usize| inputs.get(place).map(|&input| buffer_of[input]);
        let copy_from = held_in(0).filter(|&first| first != buffer);
        steps.push(Step { node, buffer, copy_from, second: held_in(1) });
    }
    steps
}
