//! Nodes that start a pose, or combine two.

use flexor::graph;

use super::builder::GraphBuilder;
use super::names::{Node, Parameter};
use crate::blend::Mask;
use crate::boundary::{Bool, Out, Read, Result, Write};
use crate::clip::Clip;

growable! {
    /// How a clip's node gets its time: its own clock, plus an offset. To keep the time yourself,
    /// give a speed of 0 and set the offset.
    struct Playback as "playback" {
        /// It plays round and round. Otherwise it holds its last pose.
        looping: Bool = Bool::FALSE,
        /// A float: how fast the clock runs. With none it is 1.
        speed: Parameter = Parameter::NONE,
        /// A float: seconds to add to the clock. With none it is 0.
        offset: Parameter = Parameter::NONE,
    }
}

export!(
    /// Adds the rest pose.
    fn flexor_graph_builder_rest(
        builder: Write<GraphBuilder>,
        name: Option<&str>,
        node: Out<Node>,
    ) -> Result {
        builder.add_node(name, None, node, |graph, name| graph.rest(name))
    }

    /// Adds the pose that a parameter holds.
    fn flexor_graph_builder_input(
        builder: Write<GraphBuilder>,
        name: Option<&str>,
        pose: Parameter,
        node: Out<Node>,
    ) -> Result {
        let pose = builder.names.parameter(pose, &"pose")?;
        builder.add_node(name, None, node, |graph, name| graph.input(name, pose))
    }

    /// Adds a clip, sampled over the rest pose. `playback` may be NULL.
    fn flexor_graph_builder_clip(
        builder: Write<GraphBuilder>,
        name: Option<&str>,
        clip: &Clip,
        playback: Option<Playback>,
        node: Out<Node>,
    ) -> Result {
        builder.skeleton.fits(&clip.skeleton, "clip")?;
        let Playback { looping, speed, offset, .. } = playback.unwrap_or_default();
        let playback =
            if looping.get() { graph::Playback::looping() } else { graph::Playback::once() }
                .with_speed(builder.names.input(speed, &"playback.speed", 1.0)?)
                .with_offset(builder.names.input(offset, &"playback.offset", 0.0)?);
        builder.add_node(name, None, node, |graph, name| {
            graph.clip(name, clip.inner.clone(), playback)
        })
    }

    /// Adds flexor_pose_blend: `from` at weight 0, and `to` at 1. `mask` may be NULL.
    fn flexor_graph_builder_blend(
        builder: Write<GraphBuilder>,
        name: Option<&str>,
        from: Node,
        to: Node,
        weight: Parameter,
        mask: Option<Read<Mask>>,
        node: Out<Node>,
    ) -> Result {
        let from = builder.names.node(from, "from")?;
        let to = builder.names.node(to, "to")?;
        let weight = builder.names.parameter::<f32>(weight, &"weight")?;
        let mask = mask.map(|mask| mask.of(&builder.skeleton).cloned()).transpose()?;
        builder.add_node(name, None, node, |graph, name| match mask {
            Some(mask) => graph.blend_masked(name, from, to, weight, mask),
            None => graph.blend(name, from, to, weight),
        })
    }

    /// Adds flexor_pose_subtract: how `pose` differs from `reference`.
    fn flexor_graph_builder_subtract(
        builder: Write<GraphBuilder>,
        name: Option<&str>,
        pose: Node,
        reference: Node,
        node: Out<Node>,
    ) -> Result {
        let pose = builder.names.node(pose, "pose")?;
        let reference = builder.names.node(reference, "reference")?;
        builder.add_node(name, None, node, |graph, name| graph.difference(name, pose, reference))
    }

    /// Adds flexor_pose_add: `difference` on top of `base`. `mask` may be NULL.
    fn flexor_graph_builder_add(
        builder: Write<GraphBuilder>,
        name: Option<&str>,
        base: Node,
        difference: Node,
        weight: Parameter,
        mask: Option<Read<Mask>>,
        node: Out<Node>,
    ) -> Result {
        let base = builder.names.node(base, "base")?;
        let difference = builder.names.node(difference, "difference")?;
        let weight = builder.names.parameter::<f32>(weight, &"weight")?;
        let mask = mask.map(|mask| mask.of(&builder.skeleton).cloned()).transpose()?;
        builder.add_node(name, None, node, |graph, name| match mask {
            Some(mask) => graph.additive_masked(name, base, difference, weight, mask),
            None => graph.additive(name, base, difference, weight),
        })
    }
);
