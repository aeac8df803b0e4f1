//! One component's keys and pins, and what can be told from their frames alone.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use flexor::glam::DVec3;
use flexor::sort::CompactSort;
use flexor::{Bone, Vec3};

use super::time::KeyTime;
use crate::Ease;
use crate::rig::ComponentId;
use crate::values::{ComponentChannels, Hold, Offsets, ResolvedSpace, RotationSlot, Setting};

pub(crate) const ALL_FRAMES: RangeInclusive<KeyTime> = KeyTime::ZERO..=KeyTime::MAX;

/// The track of each component that has keys.
pub(crate) type Tracks = BTreeMap<ComponentId, Arc<KeyTrack>>;

/// One component's keys and pins, each in order of frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct KeyTrack {
    /// In a layered limb these are the IK layer, with the settings and the space.
    pub(crate) keys: Vec<Keyframe>,
    /// The FK layer of a layered limb.
    pub(crate) fk_keys: Vec<Keyframe>,
    /// One may start on the frame that the one before ends on, and then it holds that frame.
    pub(crate) pins: Vec<PinSpan>,
    /// Whether a loop plays these keys as they are, and does not close them. Shot files of version 1
    /// stored a loop's keys already closed. It is cleared by the component's next edit.
    pub(crate) closes_itself: bool,
}

/// All of a component's channels at one frame.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Keyframe {
    pub(crate) frame: KeyTime,
    pub(crate) ease: Ease,
    /// They never have a pin: those are kept apart, as [`PinSpan`]s.
    pub(crate) values: ComponentChannels,
    /// Only a key that switches space has one.
    pub(crate) arrival: Option<Arrival>,
    /// The rotations that do not get here from the key before by the short way.
    pub(crate) turns: Vec<LongTurn>,
    /// What the last switch of space replaced here, so that switching back restores it.
    pub(crate) former: Option<FormerSpace>,
    /// Whether a switch of space on an earlier key stops here, though this key has the same space.
    pub(crate) ends_switch: bool,
}

/// A way round that two keys' orientations do not show, such as a somersault.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LongTurn {
    pub(crate) slot: RotationSlot,
    /// Its axis times its angle, in the axes that the channels turn from.
    pub(crate) degrees: Vec3,
}

impl LongTurn {
    pub(super) fn radians(self) -> DVec3 {
        self.degrees.as_dvec3().map(f64::to_radians)
    }
}

/// A space, with the settings that a switch away from it may change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FormerSpace {
    pub(crate) space: ResolvedSpace,
    pub(crate) path: f32,
    pub(crate) look: f32,
}

impl FormerSpace {
    pub(crate) fn of(values: &ComponentChannels) -> Self {
        let settings = values.settings;
        Self { space: values.space, path: settings[Setting::Path], look: settings[Setting::Look] }
    }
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

/// A pin, with the frames that it holds at full weight. It starts on a key, and ends on one unless an
/// edit has cut it short.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PinSpan {
    pub(crate) from: KeyTime,
    pub(crate) until: KeyTime,
    /// The most frames over which it eases in before `from`, and out after `until`.
    pub(crate) fade: KeyTime,
    pub(crate) hold: Hold,
}

/// The frames of the first and the last of some keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct KeyExtent {
    pub(crate) first: KeyTime,
    pub(crate) last: KeyTime,
}

impl KeyExtent {
    pub(crate) fn of(keys: &[Keyframe]) -> Option<Self> {
        Some(Self { first: keys.first()?.frame, last: keys.last()?.frame })
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }
}

impl Keyframe {
    pub(crate) fn new(frame: KeyTime, ease: Ease, values: ComponentChannels) -> Self {
        Self {
            frame,
            ease,
            values,
            arrival: None,
            turns: Vec::new(),
            former: None,
            ends_switch: false,
        }
    }

    /// Gives it new values. It keeps its [`Arrival`] unless its offsets change.
    pub(crate) fn set_values(&mut self, values: ComponentChannels) {
        self.arrival = self.arrival.filter(|_| self.values.offsets == values.offsets);
        self.former =
            self.former.filter(|_| FormerSpace::of(&self.values) == FormerSpace::of(&values));
        self.values = values;
    }

    /// The long way by which a rotation gets here, as an axis times radians.
    pub(crate) fn long_turn(&self, slot: RotationSlot) -> Option<DVec3> {
        self.turns.iter().find(|turn| turn.slot == slot).map(|turn| turn.radians())
    }

    /// The space just before this key, given the keys before it. Before its first key a component
    /// is in its default space, but nothing comes before frame 0.
    pub(super) fn space_before(
        &self,
        earlier: &[Self],
        default: ResolvedSpace,
    ) -> Option<ResolvedSpace> {
        earlier
            .last()
            .map(|key| key.values.space)
            .or((self.frame > KeyTime::ZERO).then_some(default))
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
    pub(crate) fn frames(&self) -> RangeInclusive<KeyTime> {
        self.from..=self.until
    }
}

/// The index of the key at `frame`, or else the index at which one would be inserted.
pub(crate) fn find_key(keys: &[Keyframe], frame: KeyTime) -> Result<usize, usize> {
    keys.binary_search_by_key(&frame, |key| key.frame)
}

/// The indices of the keys within these frames.
pub(crate) fn key_indices(keys: &[Keyframe], frames: &RangeInclusive<KeyTime>) -> Range<usize> {
    let start = keys.partition_point(|key| key.frame < *frames.start());
    start..keys.partition_point(|key| key.frame <= *frames.end())
}

/// Some of a list, and one more on each side.
fn with_neighbours<T>(items: &[T], indices: Range<usize>) -> &[T] {
    &items[indices.start.saturating_sub(1)..items.len().min(indices.end + 1)]
}

impl KeyTrack {
    pub(crate) fn is_empty(&self) -> bool {
        self.keys.is_empty() && self.fk_keys.is_empty() && self.pins.is_empty()
    }

    pub(crate) fn extent(&self) -> Option<KeyExtent> {
        let layers = KeyExtent::of(&self.keys).into_iter().chain(KeyExtent::of(&self.fk_keys));
        layers.reduce(KeyExtent::union)
    }

    /// The last frame before `frame` with a key on either layer.
    pub(crate) fn key_before(&self, frame: KeyTime) -> Option<KeyTime> {
        let before = |keys: &[Keyframe]| {
            keys[..key_indices(keys, &(frame..=frame)).start].last().map(|key| key.frame)
        };
        before(&self.keys).max(before(&self.fk_keys))
    }

    /// The first frame after `frame` with a key on either layer.
    pub(crate) fn key_after(&self, frame: KeyTime) -> Option<KeyTime> {
        let after = |keys: &[Keyframe]| {
            keys.get(key_indices(keys, &(frame..=frame)).end).map(|key| key.frame)
        };
        after(&self.keys).into_iter().chain(after(&self.fk_keys)).min()
    }

    /// The frames with a key on either layer within these, in order.
    pub(crate) fn frames_within(&self, frames: &RangeInclusive<KeyTime>) -> Vec<KeyTime> {
        let layers = [&self.keys, &self.fk_keys].map(|keys| &keys[key_indices(keys, frames)]);
        let mut frames: Vec<KeyTime> = layers.into_iter().flatten().map(|key| key.frame).collect();
        frames.order_by(Ord::cmp);
        frames.dedup();
        frames
    }

    /// These frames and on to the next key of each layer, which holds the turns that lead to it.
    pub(crate) fn through_next_keys(
        &self,
        frames: RangeInclusive<KeyTime>,
    ) -> RangeInclusive<KeyTime> {
        let next =
            |keys: &[Keyframe]| keys.get(key_indices(keys, &frames).end).map(|key| key.frame);
        *frames.start()..=next(&self.keys).max(next(&self.fk_keys)).unwrap_or(*frames.end())
    }

    /// Whether either layer has a key at a frame.
    pub(crate) fn has_key(&self, frame: KeyTime) -> bool {
        find_key(&self.keys, frame).is_ok() || find_key(&self.fk_keys, frame).is_ok()
    }

    /// The frames that can play differently when the keys within `changed` do. That is as far as two
    /// keys each way, because a spline's tangent at a key depends on both of its neighbours.
    pub(crate) fn influence_of(&self, changed: RangeInclusive<KeyTime>) -> RangeInclusive<KeyTime> {
        let on_layer = |keys: &[Keyframe]| {
            let count_before = keys.partition_point(|key| key.frame < *changed.start());
            let next = keys.partition_point(|key| key.frame <= *changed.end());
            KeyExtent {
                first: count_before.checked_sub(2).map_or(KeyTime::ZERO, |index| keys[index].frame),
                last: keys.get(next + 1).map_or(KeyTime::MAX, |key| key.frame),
            }
        };
        let mut influence = on_layer(&self.keys);
        if !self.fk_keys.is_empty() {
            influence = influence.union(on_layer(&self.fk_keys));
        }
        influence.first..=influence.last
    }

    /// The keys whose spaces play within these frames: those there, and one on each side.
    pub(crate) fn keys_around(&self, frames: &RangeInclusive<KeyTime>) -> &[Keyframe] {
        with_neighbours(&self.keys, key_indices(&self.keys, frames))
    }

    /// The pins that can hold or fade within these frames.
    pub(crate) fn pins_around(&self, frames: &RangeInclusive<KeyTime>) -> &[PinSpan] {
        with_neighbours(&self.pins, self.pin_indices(frames))
    }

    /// The indices of the pins that hold any of these frames at full weight.
    pub(crate) fn pin_indices(&self, frames: &RangeInclusive<KeyTime>) -> Range<usize> {
        let start = self.pins.partition_point(|pin| pin.until < *frames.start());
        start..start + self.pins[start..].partition_point(|pin| pin.from <= *frames.end())
    }

    /// The bones that spaces and pins may follow within these frames. Some come more than once.
    pub(crate) fn followed_bones(
        &self,
        frames: &RangeInclusive<KeyTime>,
    ) -> impl Iterator<Item = Bone> {
        let of_spaces = self.keys_around(frames).iter().filter_map(|key| key.values.space.bone());
        of_spaces.chain(self.pins_around(frames).iter().filter_map(|pin| pin.hold.to))
    }

    /// The index of the pin that holds a frame at full weight.
    pub(crate) fn pin_at(&self, frame: KeyTime) -> Option<usize> {
        let index = self.pins.partition_point(|pin| pin.from <= frame).checked_sub(1)?;
        (frame <= self.pins[index].until).then_some(index)
    }

    /// Over how many frames a pin eases in. A fade goes at most halfway to the neighbouring key, so
    /// that every key plays as it was set. With no key before it, a pin does not ease in.
    pub(crate) fn fade_in(&self, pin: &PinSpan) -> f64 {
        let earlier = &self.keys[..self.keys.partition_point(|key| key.frame < pin.from)];
        let gap = earlier.last().map_or(0.0, |key| pin.from.frames() - key.frame.frames());
        pin.fade.frames().min(gap / 2.0)
    }

    /// Over how many frames a pin eases out. One that has let go between keys takes until the next.
    pub(crate) fn fade_out(&self, pin: &PinSpan) -> f64 {
        let later = &self.keys[self.keys.partition_point(|key| key.frame <= pin.until)..];
        let gap =
            later.first().map_or(f64::INFINITY, |key| key.frame.frames() - pin.until.frames());
        let is_between_keys = gap.is_finite() && find_key(&self.keys, pin.until).is_err();
        if is_between_keys { gap } else { pin.fade.frames().min(gap / 2.0) }
    }
}
