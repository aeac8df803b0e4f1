//! Nodes that combine two poses.

use std::sync::Arc;

use super::node::{NodeOperation, UpdateContext};
use super::parameter::ParameterValues;
use super::{GraphBuilder, Input, Node};
use crate::ik::Outcome;
use crate::{BoneMask, Pose, add_layer, add_layer_masked, blend, blend_masked, make_additive};

impl GraphBuilder {
    /// [`blend`]: `from` at weight 0, and `to` at 1.
    pub fn blend(
        &mut self,
        name: &str,
        from: Node,
        to: Node,
        weight: impl Into<Input<f32>>,
    ) -> Node {
        let weights = self.weights(name, weight.into(), None);
        self.add(name, &[from, to], BlendNode(weights))
    }

    /// [`blend_masked`]: `layer` over `base`, on the mask's bones.
    pub fn blend_masked(
        &mut self,
        name: &str,
        base: Node,
        layer: Node,
        weight: impl Into<Input<f32>>,
        mask: BoneMask,
    ) -> Node {
        let weights = self.weights(name, weight.into(), Some(mask));
        self.add(name, &[base, layer], BlendNode(weights))
    }

    /// [`make_additive`]: how `pose` differs from `reference`, for [`additive`](Self::additive).
    pub fn difference(&mut self, name: &str, pose: Node, reference: Node) -> Node {
        self.add(name, &[pose, reference], DifferenceNode)
    }

    /// [`add_layer`]: a [`difference`](Self::difference) on top of `base`.
    pub fn additive(
        &mut self,
        name: &str,
        base: Node,
        difference: Node,
        weight: impl Into<Input<f32>>,
    ) -> Node {
        let weights = self.weights(name, weight.into(), None);
        self.add(name, &[base, difference], AdditiveNode(weights))
    }

    /// [`add_layer_masked`]: as [`additive`](Self::additive), on the mask's bones.
    pub fn additive_masked(
        &mut self,
        name: &str,
        base: Node,
        difference: Node,
        weight: impl Into<Input<f32>>,
        mask: BoneMask,
    ) -> Node {
        let weights = self.weights(name, weight.into(), Some(mask));
        self.add(name, &[base, difference], AdditiveNode(weights))
    }

    fn weights(&mut self, name: &str, weight: Input<f32>, mask: Option<BoneMask>) -> BlendWeights {
        if let Some(mask) = &mask {
            self.check_skeleton(name, "the mask", mask.skeleton());
        }
        BlendWeights { overall: self.checked(name, "the weight", weight), mask: mask.map(Arc::new) }
    }
}

#[derive(Clone, Debug)]
struct BlendWeights {
    overall: Input<f32>,
    mask: Option<Arc<BoneMask>>,
}

impl BlendWeights {
    fn is_zero(&self, values: &ParameterValues) -> bool {
        values.get(self.overall) <= 0.0
    }

    /// A layer always needs its base, and leaves the root motion to it.
    fn layer_shares(&self, values: &ParameterValues) -> [Option<f32>; 2] {
        [Some(1.0), (!self.is_zero(values)).then_some(0.0)]
    }
}

#[derive(Clone, Debug)]
struct BlendNode(BlendWeights);

impl NodeOperation for BlendNode {
    fn input_shares(&self, values: &ParameterValues) -> [Option<f32>; 2] {
        if self.0.mask.is_some() {
            return self.0.layer_shares(values);
        }
        let weight = values.get(self.0.overall).clamp(0.0, 1.0);
        [(weight < 1.0).then_some(1.0 - weight), (weight > 0.0).then_some(weight)]
    }

    fn is_idle(&self, values: &ParameterValues) -> bool {
        self.0.is_zero(values)
    }

    fn run(&mut self, pose: &mut Pose, context: &mut UpdateContext<'_>) -> Option<Outcome> {
        let weight = context.values.get(self.0.overall);
        match &self.0.mask {
            Some(mask) => blend_masked(pose, context.second_input, weight, mask),
            None => blend(pose, context.second_input, weight),
        }
        None
    }
}

#[derive(Clone, Debug)]
struct AdditiveNode(BlendWeights);

impl NodeOperation for AdditiveNode {
    fn input_shares(&self, values: &ParameterValues) -> [Option<f32>; 2] {
        self.0.layer_shares(values)
    }

    fn is_idle(&self, values: &ParameterValues) -> bool {
        self.0.is_zero(values)
    }

    fn run(&mut self, pose: &mut Pose, context: &mut UpdateContext<'_>) -> Option<Outcome> {
        let weight = context.values.get(self.0.overall);
        match &self.0.mask {
            Some(mask) => add_layer_masked(pose, context.second_input, weight, mask),
            None => add_layer(pose, context.second_input, weight),
        }
        None
    }
}

#[derive(Clone, Debug)]
struct DifferenceNode;

impl NodeOperation for DifferenceNode {
    fn run(&mut self, pose: &mut Pose, context: &mut UpdateContext<'_>) -> Option<Outcome> {
        make_additive(pose, context.second_input);
        None
    }
}
