//! What a front end shows for each channel.
//!
//! Offsets run along the figure's axes, and rotations and scales along the handle's own. Names use
//! `x`, `y` and `z` for both, so the hips' `move.y` and `rotate.x` are the same axis. In a label a
//! letter always means the figure's left, up or forward, and any other axis has a word.

use flexor::glam::DMat3;

use super::component::{Component, Handle};
use super::figure::RestFigure;
use crate::values::ChannelSlot;

/// Two unit axes whose dot product is above this are the same.
const SAME_AXIS: f64 = 0.999;

const LETTERS: [&str; 3] = ["x", "y", "z"];
/// For a joint's own axes: along the bone, the way that it bends, and its hinge.
const ROTATION_WORDS: [&str; 3] = ["twist", "side", "bend"];
const SIZE_WORDS: [&str; 3] = ["length", "depth", "width"];

impl Component {
    pub(super) fn label_channels(&mut self, figure: &RestFigure) {
        let is_single = self.limb().is_none();
        let figure_axes = figure_axes_of(&self.handles[0], figure).filter(|_| is_single);
        self.handles[0].figure_axes = figure_axes;
        for channel in &mut self.channels {
            let (words, axis, single_stem) = match channel.slot {
                ChannelSlot::Rotate(_, axis)
                | ChannelSlot::Orient(axis)
                | ChannelSlot::Blade(axis) => (ROTATION_WORDS, axis, "turn"),
                ChannelSlot::Scale(_, axis) => (SIZE_WORDS, axis, "size"),
                _ => continue,
            };
            // A single bone takes a new stem, so that no label is another channel's name.
            let own_stem = channel.name.split('.').next().unwrap_or_default();
            let stem = if is_single { single_stem } else { own_stem };
            let ending = figure_axes.map_or(words[axis], |axes| LETTERS[axes[axis]]);
            channel.label = format!("{stem}.{ending}");
        }
    }
}

/// Which of the figure's axes each of a handle's own lies along at rest, if they all lie along one.
fn figure_axes_of(handle: &Handle, figure: &RestFigure) -> Option<[usize; 3]> {
    let own = DMat3::from_quat(handle.rest_rotation.as_dquat());
    let matching = |axis| (0..3).find(|&of| figure.axes.col(of).dot(own.col(axis)) > SAME_AXIS);
    Some([matching(0)?, matching(1)?, matching(2)?])
}
