//! One component's keys and pins, and what can be told from their frames alone.

use std::ops::{Range, RangeInclusive};

use flexor::Bone;
use flexor::sort::CompactSort;

use crate::Ease;
use crate::values::{ComponentChannels, Hold, Offsets, ResolvedSpace};

pub(crate) const ALL_FRAMES: RangeInclusive<u32> = 0..=u32::MAX;

/// One component's keys and pins, each in order of frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct KeyTrack {
    /// In a layered limb these are the IK layer, with the settings and the space.
    pub(crate) keys: Vec<Keyframe>,
    /// The FK layer of a layered limb.
    pub(crate) fk_keys: Vec<Keyframe>,
    /// One may start on the frame that the one before ends on, and then it holds that frame.
    pub(crate) pins: Vec<PinSpan>,
}

/// All of a component's channels at one frame.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Keyframe {
    pub(crate) frame: u32,
    pub(crate) ease: Ease,
    /// They never have a pin: those are kept apart, as [`PinSpan`]s.
    pub(crate) values: ComponentChannels,
    /// Only a key that switches space has one.
    pub(crate) arrival: Option<Arrival>,
}

/// The pose of a key that switches space, in the old space. The span before the key runs to this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Arrival {
    pub(crate) space: ResolvedSpace,
    pub(crate) offsets: Offsets,
}

/// At a key that switches space, which of its two spaces is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Approach {
    /// The old one, in which the key is reached.
    Arriving,
    /// The new one.
    Leaving,
}

/// A pin, with the frames that it holds at full weight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PinSpan {
    pub(crate) from: u32,
    pub(crate) until: u32,
    /// The most frames over which it eases in before `from`, and out after `until`.
    pub(crate) fade: u32,
    pub(crate) hold: Hold,
}

/// The frames of the first and the last of some keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct KeyExtent {
    pub(crate) first: u32,
    pub(crate) last: u32,
}

impl KeyExtent {
    pub(super) fn of(keys: &[Keyframe]) -> Option<Self> {
        Some(Self { first: keys.first()?.frame, last: keys.last()?.frame })
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }
}

impl Keyframe {
    /// The space just before this key, given the keys before it. Before its first key a component
    /// is in its default space, but nothing comes before frame 0.
    pub(super) fn space_before(
        &self,
        earlier: &[Self],
        default: ResolvedSpace,
    ) -> Option<ResolvedSpace> {
        earlier.last().map(|key| key.values.space).or((self.frame > 0).then_some(default))
    }

    /// The space just before this key, if that is not its own.
    pub(crate) fn switches_from(
        &self,
        earlier: &[Self],
        default: ResolvedSpace,
    ) -> Option<ResolvedSpace> {
        self.space_before(earlier, default).filter(|&space| space != self.values.space)
    }

    /// Its offsets in the space that it is reached in.
    #[inline(always)]
    pub(crate) fn arriving_offsets(&self) -> &Offsets {
        self.arrival.as_ref().map_or(&self.values.offsets, |arrival| &arrival.offsets)
    }
}

impl PinSpan {
    pub(crate) fn frames(&self) -> RangeInclusive<u32> {
        self.from..=self.until
    }
}

/// The index of the key at `frame`, or else the index at which one would be inserted.
pub(crate) fn find_key(keys: &[Keyframe], frame: u32) -> Result<usize, usize> {
    keys.binary_search_by_key(&frame, |key| key.frame)
}

/// The indices of the keys within these frames.
pub(crate) fn key_indices(keys: &[Keyframe], frames: &RangeInclusive<u32>) -> Range<usize> {
    let start = keys.partition_point(|key| key.frame < *frames.start());
    start..keys.partition_point(|key| key.frame <= *frames.end())
}

/// Some of a list, and one more on each side.
fn with_neighbours<T>(items: &[T], indices: Range<usize>) -> &[T] {
    &items[indices.start.saturating_sub(1)..items.len().min(indices.end + 1)]
}

/// Adds a key or gives it new values. It keeps its ease unless another is given, and its
/// [`Arrival`] unless its offsets change.
pub(crate) fn put_key(
    keys: &mut Vec<Keyframe>,
    frame: u32,
    values: ComponentChannels,
    ease: Option<Ease>,
) {
    match find_key(keys, frame) {
        Ok(index) => {
            let key = &mut keys[index];
            let arrival = key.arrival.filter(|_| key.values.offsets == values.offsets);
            *key = Keyframe { frame, ease: ease.unwrap_or(key.ease), values, arrival };
        }
        Err(index) => {
            let key = Keyframe { frame, ease: ease.unwrap_or_default(), values, arrival: None };
            keys.insert(index, key);
        }
    }
}

impl KeyTrack {
    pub(crate) fn is_empty(&self) -> bool {
        self.keys.is_empty() && self.fk_keys.is_empty() && self.pins.is_empty()
    }

    /// The frames with a key on either layer, in order.
    pub(crate) fn frames(&self) -> Vec<u32> {
        let mut frames: Vec<u32> =
            self.keys.iter().chain(&self.fk_keys).map(|key| key.frame).collect();
        frames.order_by(Ord::cmp);
        frames.dedup();
        frames
    }

    pub(crate) fn extent(&self) -> Option<KeyExtent> {
        let layers = KeyExtent::of(&self.keys).into_iter().chain(KeyExtent::of(&self.fk_keys));
        layers.reduce(KeyExtent::union)
    }

    /// The last frame before `frame` with a key on either layer.
    pub(crate) fn key_before(&self, frame: u32) -> Option<u32> {
        let before = |keys: &[Keyframe]| {
            keys[..key_indices(keys, &(frame..=frame)).start].last().map(|key| key.frame)
        };
        before(&self.keys).max(before(&self.fk_keys))
    }

    /// The first frame after `frame` with a key on either layer.
    pub(crate) fn key_after(&self, frame: u32) -> Option<u32> {
        let after = |keys: &[Keyframe]| {
            keys.get(key_indices(keys, &(frame..=frame)).end).map(|key| key.frame)
        };
        after(&self.keys).into_iter().chain(after(&self.fk_keys)).min()
    }

    /// Whether either layer has a key at a frame.
    pub(crate) fn has_key(&self, frame: u32) -> bool {
        find_key(&self.keys, frame).is_ok() || find_key(&self.fk_keys, frame).is_ok()
    }

    /// The frames that can play differently when the keys within `changed` do. That is as far as two
    /// keys each way, because a spline's tangent at a key depends on both of its neighbours.
    pub(crate) fn influence_of(&self, changed: RangeInclusive<u32>) -> RangeInclusive<u32> {
        let on_layer = |keys: &[Keyframe]| {
            let count_before = keys.partition_point(|key| key.frame < *changed.start());
            let next = keys.partition_point(|key| key.frame <= *changed.end());
            KeyExtent {
                first: count_before.checked_sub(2).map_or(0, |index| keys[index].frame),
                last: keys.get(next + 1).map_or(u32::MAX, |key| key.frame),
            }
        };
        let mut influence = on_layer(&self.keys);
        if !self.fk_keys.is_empty() {
            influence = influence.union(on_layer(&self.fk_keys));
        }
        influence.first..=influence.last
    }

    /// The keys whose spaces play within these frames: those there, and one on each side.
    pub(crate) fn keys_around(&self, frames: &RangeInclusive<u32>) -> &[Keyframe] {
        with_neighbours(&self.keys, key_indices(&self.keys, frames))
    }

    /// The pins that can hold or fade within these frames.
    pub(crate) fn pins_around(&self, frames: &RangeInclusive<u32>) -> &[PinSpan] {
        with_neighbours(&self.pins, self.pin_indices(frames))
    }

    /// The indices of the pins that hold any of these frames at full weight.
    pub(crate) fn pin_indices(&self, frames: &RangeInclusive<u32>) -> Range<usize> {
        let start = self.pins.partition_point(|pin| pin.until < *frames.start());
        start..start + self.pins[start..].partition_point(|pin| pin.from <= *frames.end())
    }

    /// The bones that spaces and pins may follow within these frames. Some come more than once.
    pub(crate) fn followed_bones(
        &self,
        frames: &RangeInclusive<u32>,
    ) -> impl Iterator<Item = Bone> {
        let of_spaces = self.keys_around(frames).iter().filter_map(|key| key.values.space.bone());
        of_spaces.chain(self.pins_around(frames).iter().filter_map(|pin| pin.hold.to))
    }

    /// The index of the pin that holds a frame at full weight.
    pub(crate) fn pin_at(&self, frame: u32) -> Option<usize> {
        let index = self.pins.partition_point(|pin| pin.from <= frame).checked_sub(1)?;
        (frame <= self.pins[index].until).then_some(index)
    }

    /// Over how many frames a pin eases in. A fade goes at most halfway to the neighbouring key, so
    /// that every key plays as it was set. With no key before it, a pin does not ease in.
    pub(crate) fn fade_in(&self, pin: &PinSpan) -> f64 {
        let earlier = &self.keys[..self.keys.partition_point(|key| key.frame < pin.from)];
        let gap = earlier.last().map_or(0.0, |key| f64::from(pin.from - key.frame));
        f64::from(pin.fade).min(gap / 2.0)
    }

    /// Over how many frames a pin eases out.
    pub(crate) fn fade_out(&self, pin: &PinSpan) -> f64 {
        let later = &self.keys[self.keys.partition_point(|key| key.frame <= pin.until)..];
        let gap = later.first().map_or(f64::INFINITY, |key| f64::from(key.frame - pin.until));
        f64::from(pin.fade).min(gap / 2.0)
    }
}
