//! Nodes that have no input: the rest pose, a pose from the program, and a clip.

use super::node::{NodeOperation, UpdateContext};
use super::parameter::ParameterValues;
use super::{GraphBuilder, Input, Node, Parameter};
use crate::ik::Outcome;
use crate::{Clip, PackedClip, Pose};

/// How a clip's node gets its time: its own clock, plus an offset.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Playback {
    looping: bool,
    speed: Input<f32>,
    offset: Input<f32>,
}

impl Playback {
    /// Plays in a loop.
    pub fn looping() -> Self {
        Self { looping: true, speed: 1.0.into(), offset: 0.0.into() }
    }

    /// Plays once, and holds the last pose.
    pub fn once() -> Self {
        Self { looping: false, ..Self::looping() }
    }

    /// Shows the pose at a time in seconds that the program keeps.
    pub fn at(seconds: impl Into<Input<f32>>) -> Self {
        Self::once().with_speed(0.0).with_offset(seconds)
    }

    /// How fast the clock runs: 1 by default, and negative for backward.
    #[must_use]
    pub fn with_speed(self, speed: impl Into<Input<f32>>) -> Self {
        Self { speed: speed.into(), ..self }
    }

    /// Seconds to add to the clock, to put characters out of step.
    #[must_use]
    pub fn with_offset(self, seconds: impl Into<Input<f32>>) -> Self {
        Self { offset: seconds.into(), ..self }
    }
}

impl GraphBuilder {
    /// The rest pose.
    pub fn rest(&mut self, name: &str) -> Node {
        self.add(name, &[], RestNode)
    }

    /// A pose that the program supplies.
    pub fn input(&mut self, name: &str, pose: Parameter<Pose>) -> Node {
        self.check_parameter(name, "the pose", pose);
        self.add(name, &[], InputNode(pose))
    }

    /// [`Clip::sample`] over the rest pose. The clock advances before each sample.
    pub fn clip(&mut self, name: &str, clip: Clip, playback: Playback) -> Node {
        for track in clip.tracks() {
            self.check_bone(name, &format!("a bone of clip `{}`", clip.name()), track.bone);
        }
        self.check_result(name, clip.check_skeleton(&self.definition.skeleton));
        self.clip_node(name, AnyClip::Plain(clip), playback)
    }

    /// [`PackedClip::sample`]. The clock advances before each sample.
    pub fn packed_clip(&mut self, name: &str, clip: PackedClip, playback: Playback) -> Node {
        self.check_result(name, clip.check_skeleton(&self.definition.skeleton));
        self.clip_node(name, AnyClip::Packed(clip), playback)
    }

    fn clip_node(&mut self, name: &str, clip: AnyClip, playback: Playback) -> Node {
        self.checked::<f32>(name, "the speed", playback.speed);
        self.checked::<f32>(name, "the offset", playback.offset);
        self.add(name, &[], ClipNode { clip, playback, clock: 0.0, time: 0.0 })
    }
}

#[derive(Clone, Debug)]
struct RestNode;

impl NodeOperation for RestNode {
    fn run(&mut self, pose: &mut Pose, context: &mut UpdateContext<'_>) -> Option<Outcome> {
        pose.copy_from_slice(context.skeleton.rest());
        None
    }
}

#[derive(Clone, Debug)]
struct InputNode(Parameter<Pose>);

impl NodeOperation for InputNode {
    fn run(&mut self, pose: &mut Pose, context: &mut UpdateContext<'_>) -> Option<Outcome> {
        pose.copy_from_slice(context.values.stored::<Pose>(self.0));
        None
    }
}

#[derive(Clone, Debug)]
enum AnyClip {
    Plain(Clip),
    Packed(PackedClip),
}

#[derive(Clone, Debug)]
struct ClipNode {
    clip: AnyClip,
    playback: Playback,
    /// In double precision, so that hours of small steps do not drift.
    clock: f64,
    /// The time to sample in this update.
    time: f32,
}

impl NodeOperation for ClipNode {
    fn advance(&mut self, seconds: f32, values: &ParameterValues) {
        let Playback { looping, speed, offset } = self.playback;
        let length = f64::from(match &self.clip {
            AnyClip::Plain(clip) => clip.seconds(),
            AnyClip::Packed(clip) => clip.seconds(),
        });
        let offset = f64::from(values.get(offset));
        let step = f64::from(seconds) * f64::from(values.get(speed));
        self.clock += step;
        let mut time = self.clock + offset;
        if looping && length > 0.0 {
            time = time.rem_euclid(length);
        } else if (step > 0.0 && time > length) || (step < 0.0 && time < 0.0) {
            // The clock waits at either end, so that a change of direction acts at once.
            self.clock = time.clamp(0.0, length) - offset;
        }
        self.time = time as f32;
    }

    fn run(&mut self, pose: &mut Pose, context: &mut UpdateContext<'_>) -> Option<Outcome> {
        match &self.clip {
            AnyClip::Plain(clip) => {
                pose.copy_from_slice(context.skeleton.rest());
                clip.sample(self.time, pose);
            }
            AnyClip::Packed(clip) => clip.sample(self.time, pose),
        }
        None
    }

    fn clock(&mut self) -> Option<&mut f64> {
        Some(&mut self.clock)
    }
}
