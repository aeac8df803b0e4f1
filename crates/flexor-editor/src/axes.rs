//! Which axis a channel's label names, so that the channel box and the curves agree with the manipulator.

use eframe::egui::Color32;
use flexor::sort::CompactSort;
use flexor_rig::{Channel, Component};

/// For the manipulator's X, Y and Z.
const COLORS: [Color32; 3] = [
    Color32::from_rgb(240, 110, 110),
    Color32::from_rgb(125, 210, 115),
    Color32::from_rgb(105, 160, 255),
];

/// The three endings that the labels of one row have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum AxisWords {
    /// The figure's left, up and forward.
    Letters,
    /// About a joint's own axes.
    Rotation,
    /// Along a joint's own axes.
    Size,
}

impl AxisWords {
    pub(crate) fn words(self) -> [&'static str; 3] {
        match self {
            Self::Letters => ["x", "y", "z"],
            Self::Rotation => ["twist", "side", "bend"],
            Self::Size => ["length", "depth", "width"],
        }
    }
}

/// A label that ends in an axis, such as `elbow.bend`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AxisLabel<'a> {
    pub(crate) stem: &'a str,
    pub(crate) words: AxisWords,
    /// From 0 to 2.
    pub(crate) axis: usize,
}

impl<'a> AxisLabel<'a> {
    pub(crate) fn of(channel: &'a Channel) -> Option<Self> {
        // The `fk.` channels are the rig's own bookkeeping, whatever they end in.
        let (stem, ending) = channel.label().rsplit_once('.').filter(|(stem, _)| *stem != "fk")?;
        [AxisWords::Letters, AxisWords::Rotation, AxisWords::Size].into_iter().find_map(|words| {
            let axis = words.words().iter().position(|&word| word == ending)?;
            Some(Self { stem, words, axis })
        })
    }
}

pub(crate) fn color(axis: usize) -> Color32 {
    COLORS[axis]
}

/// The indices of a component's channels as they are listed: those with the same endings together, and
/// each three in the order of their axes.
pub(crate) fn listing_order(component: &Component) -> Vec<usize> {
    let labels: Vec<_> = component.channels().iter().map(AxisLabel::of).collect();
    let place = |&index: &usize| {
        let Some(label) = labels[index] else { return (true, None, index, 0) };
        let is_sibling =
            |other: AxisLabel<'_>| other.stem == label.stem && other.words == label.words;
        let first = labels.iter().position(|other| other.is_some_and(is_sibling));
        (false, Some(label.words), first.unwrap_or(index), label.axis)
    };
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.order_by_key(place);
    order
}
