//! One component's keys and pins.

use std::ops::RangeInclusive;

use super::between::{Between, Span};
use crate::Ease;
use crate::values::{ComponentChannels, Hold, Offsets, ResolvedSpace};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct KeyTrack {
    /// By frame. In a layered limb these are the IK side, with the settings and the space.
    pub(crate) keys: Vec<Key>,
    /// The FK side of a layered limb.
    pub(crate) fk_keys: Vec<Key>,
    /// By frame. One may start on the frame that the last ends on, and then it rules that frame.
    pub(crate) pins: Vec<PinSpan>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Key {
    pub(crate) frame: u32,
    pub(crate) ease: Ease,
    pub(crate) values: ComponentChannels,
    /// At a switch of space: the same place, in the space that it [`comes_from`].
    pub(crate) arriving: Option<(ResolvedSpace, Offsets)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PinSpan {
    pub(crate) from: u32,
    pub(crate) until: u32,
    /// Frames over which it eases in before `from` and out after `until`.
    pub(crate) fade: u32,
    pub(crate) hold: Hold,
}

impl Key {
    /// Takes values that give the pose that it had. The IK side of a layered limb holds no FK.
    pub(crate) fn restate(&mut self, values: ComponentChannels, is_layered: bool) {
        if is_layered {
            self.values.offsets = values.offsets;
        } else {
            self.values = values;
        }
    }
}

/// At a key that switches space, which of its two spaces is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Approach {
    Arriving,
    Leaving,
}

pub(crate) fn index_at(keys: &[Key], frame: u32) -> Result<usize, usize> {
    keys.binary_search_by_key(&frame, |key| key.frame)
}

/// The space before a key: that of the key before it, or before the first key the component's default.
pub(crate) fn comes_from(
    earlier: &[Key],
    frame: u32,
    default: ResolvedSpace,
) -> Option<ResolvedSpace> {
    earlier.last().map(|key| key.values.space).or((frame > 0).then_some(default))
}

/// Adds a key or gives it new values. It keeps its ease unless another is given.
pub(crate) fn put(keys: &mut Vec<Key>, frame: u32, values: ComponentChannels, ease: Option<Ease>) {
    match index_at(keys, frame) {
        Ok(index) => {
            let key = &mut keys[index];
            let arriving = key.arriving.filter(|_| key.values.offsets == values.offsets);
            *key = Key { frame, ease: ease.unwrap_or(key.ease), values, arriving };
        }
        Err(index) => keys
            .insert(index, Key { frame, ease: ease.unwrap_or_default(), values, arriving: None }),
    }
}

impl KeyTrack {
    pub(crate) fn is_empty(&self) -> bool {
        self.keys.is_empty() && self.fk_keys.is_empty()
    }

    /// The frames with a key on either side, in order.
    pub(crate) fn frames(&self) -> Vec<u32> {
        let mut frames: Vec<u32> =
            self.keys.iter().chain(&self.fk_keys).map(|key| key.frame).collect();
        frames.sort_unstable();
        frames.dedup();
        frames
    }

    pub(crate) fn extent(&self) -> Option<(u32, u32)> {
        let ends = [&self.keys, &self.fk_keys]
            .into_iter()
            .filter_map(|keys| Some((keys.first()?.frame, keys.last()?.frame)));
        ends.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)))
    }

    /// The frames that a change of the key at `frame` can reach: two keys each way, for splines.
    pub(crate) fn reach_of(&self, frame: u32) -> RangeInclusive<u32> {
        let reach = |keys: &Vec<Key>| {
            let (before, after) = (
                keys.partition_point(|key| key.frame < frame),
                keys.partition_point(|key| key.frame <= frame),
            );
            let first = before.checked_sub(2).map_or(0, |index| keys[index].frame);
            (first, keys.get(after + 1).map_or(u32::MAX, |key| key.frame))
        };
        let (first, last) = reach(&self.keys);
        let (fk_first, fk_last) =
            if self.fk_keys.is_empty() { (first, last) } else { reach(&self.fk_keys) };
        first.min(fk_first)..=last.max(fk_last)
    }

    /// The keyed frames just before and just after a frame.
    pub(crate) fn neighbours(&self, frame: u32) -> [Option<u32>; 2] {
        let frames = self.frames().into_iter();
        [frames.clone().rfind(|&keyed| keyed < frame), frames.clone().find(|&keyed| keyed > frame)]
    }

    /// The pin that holds a frame at full weight.
    pub(crate) fn pin_at(&self, frame: u32) -> Option<usize> {
        let index = self.pins.partition_point(|pin| pin.from <= frame).checked_sub(1)?;
        (frame <= self.pins[index].until).then_some(index)
    }

    /// `seam` is the first and last frame of a shot that loops.
    pub(crate) fn sample(
        &self,
        defaults: &ComponentChannels,
        frame: f64,
        approach: Approach,
        seam: Option<(u32, u32)>,
    ) -> ComponentChannels {
        let mut values = defaults.clone();
        Reader::new(self, defaults, seam).read(frame, approach, &mut values);
        values
    }

    /// A fade stays within the half of the way to the next key, so that every key is as it was set.
    pub(super) fn hold(&self, frame: f64) -> Option<Hold> {
        let next = self.pins.partition_point(|pin| f64::from(pin.from) <= frame);
        let faded = |pin: &PinSpan, past: f64, room: f64| {
            let t = 1.0 - past / f64::from(pin.fade).min(room / 2.0);
            (t > 0.0).then_some(Hold { weight: (t * t * (3.0 - 2.0 * t)) as f32, ..pin.hold })
        };
        let held = next.checked_sub(1).and_then(|index| {
            let pin = &self.pins[index];
            let after = self.keys.get(self.keys.partition_point(|key| key.frame <= pin.until));
            let room = after.map_or(f64::INFINITY, |key| f64::from(key.frame - pin.until));
            let past = frame - f64::from(pin.until);
            if past <= 0.0 { Some(pin.hold) } else { faded(pin, past, room) }
        });
        held.or_else(|| {
            let pin = self.pins.get(next)?;
            let before =
                &self.keys[self.keys.partition_point(|key| key.frame < pin.from).checked_sub(1)?];
            faded(pin, f64::from(pin.from) - frame, f64::from(pin.from - before.frame))
        })
    }
}

/// Samples a track at frame after frame. It remembers the span that it was last in, which changes no
/// result.
pub(super) struct Reader<'a> {
    track: &'a KeyTrack,
    defaults: &'a ComponentChannels,
    keys: Playhead<'a>,
    /// With room for what it samples.
    fk: Option<(Playhead<'a>, ComponentChannels)>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        track: &'a KeyTrack,
        defaults: &'a ComponentChannels,
        seam: Option<(u32, u32)>,
    ) -> Self {
        let on = |keys| Playhead { keys, seam, span: None, between: Between::default() };
        let fk = (!track.fk_keys.is_empty()).then(|| (on(&track.fk_keys), defaults.clone()));
        Self { track, defaults, keys: on(&track.keys), fk }
    }

    pub(super) fn read(&mut self, frame: f64, approach: Approach, values: &mut ComponentChannels) {
        self.keys.read(self.defaults, frame, approach, values);
        if let Some((keys, fk)) = &mut self.fk {
            keys.read(self.defaults, frame, approach, fk);
            values.take_fk_from(fk);
        }
        values.hold = self.track.hold(frame);
    }
}

/// A place in one list of keys.
struct Playhead<'a> {
    keys: &'a [Key],
    seam: Option<(u32, u32)>,
    /// The key whose span `between` is prepared for.
    span: Option<usize>,
    between: Between,
}

impl Playhead<'_> {
    fn read(
        &mut self,
        defaults: &ComponentChannels,
        frame: f64,
        approach: Approach,
        values: &mut ComponentChannels,
    ) {
        let keys = self.keys;
        let holds_frame =
            |&at: &usize| (keys[at].frame.into()..keys[at + 1].frame.into()).contains(&frame);
        let next = match self.span.filter(holds_frame) {
            Some(index) => index + 1,
            None => keys.partition_point(|key| f64::from(key.frame) <= frame),
        };
        if let Some(t) = start_from_key(keys, next, defaults, frame, approach, values) {
            if self.span != Some(next - 1) {
                self.between.prepare(&span_from(keys, next - 1, self.seam));
                self.span = Some(next - 1);
            }
            self.between.advance(values, t);
        }
    }
}

/// Gives `values` those of the key before `next`, which is the first key after `frame`. If they move
/// on from there, returns how far through the span the frame is.
#[inline]
pub(super) fn start_from_key(
    keys: &[Key],
    next: usize,
    defaults: &ComponentChannels,
    frame: f64,
    approach: Approach,
    values: &mut ComponentChannels,
) -> Option<f64> {
    let index = next.saturating_sub(1);
    values.copy_from(keys.get(index).map_or(defaults, |key| &key.values));
    let key = keys.get(index)?;
    let past = frame - f64::from(key.frame);
    if next == 0 || (past == 0.0 && approach == Approach::Arriving) {
        values.space =
            comes_from(&keys[..index], key.frame, defaults.space).unwrap_or(values.space);
        values.offsets = key.arriving.map_or(values.offsets, |(_, offsets)| offsets);
        return None;
    }
    let next = keys.get(next).filter(|_| past > 0.0 && key.ease != Ease::Step)?;
    Some(past / f64::from(next.frame - key.frame))
}

/// The span from a key to the next.
pub(super) fn span_from(keys: &[Key], index: usize, seam: Option<(u32, u32)>) -> Span<'_> {
    let last = keys.len() - 1;
    let wraps = seam == Some((keys[0].frame, keys[last].frame));
    let before = index.checked_sub(1).or(wraps.then_some(last - 1));
    let after = (index + 1 < last).then_some(index + 1).or(wraps.then_some(0));
    let pair = |index: usize| [&keys[index], &keys[index + 1]];
    Span { before: before.map(pair), keys: pair(index), after: after.map(pair) }
}
