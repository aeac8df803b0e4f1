//! From keys to channels.
//!
//! [`sample_track`] is the only code that looks up keys, merges a layered limb's two layers and finds
//! pins. Its callers differ in where the curves between two keys come from. A [`ShotReader`] works
//! them out as it goes and remembers the last, which suits an edit or a bake. A [`ShotSampler`] has
//! them all ready, which suits a crowd whose characters are each at another frame.

use std::fmt;
use std::sync::Arc;

use super::Shot;
use super::lap::{LapTime, ShotLoop};
use super::span::{KeySpan, SpanCurves};
use super::time::KeyTime;
use super::track::{Approach, KeyExtent, KeyTrack, Keyframe, PinSpan};
use crate::rig::{Component, ComponentId, Rig};
use crate::rotation::smoothstep;
use crate::values::{ComponentChannels, Hold};
use crate::{Channels, Ease};

/// Supplies the curves between the keys of one layer of a track.
trait SpanSource {
    /// The index of the first key after `frame`.
    fn next_key(&self, keys: &[Keyframe], frame: f64) -> usize;

    /// The curves from `keys[index]` to the key after it.
    fn curves(&mut self, keys: &[Keyframe], index: usize) -> &SpanCurves;
}

/// Sets all of `values` from a track at a frame. `spans` are for its keys, and `fk_spans` for those
/// of its FK layer.
#[inline]
fn sample_track<S: SpanSource>(
    track: &KeyTrack,
    spans: &mut S,
    fk_spans: &mut S,
    defaults: &ComponentChannels,
    frame: f64,
    approach: Approach,
    values: &mut ComponentChannels,
) {
    sample_keys(&track.keys, spans, defaults, frame, approach, values);
    if !track.fk_keys.is_empty() {
        // Sampling the FK layer overwrites everything, so the IK layer's part is then put back.
        let ComponentChannels { offsets, settings, space, .. } = *values;
        sample_keys(&track.fk_keys, fk_spans, defaults, frame, approach, values);
        values.offsets = offsets;
        values.settings = settings;
        values.space = space;
    }
    values.hold = if track.pins.is_empty() { None } else { hold_at(track, frame) };
}

/// Sets all of `values` from one list of keys. The first and the last key hold for ever.
#[inline(always)]
fn sample_keys(
    keys: &[Keyframe],
    spans: &mut impl SpanSource,
    defaults: &ComponentChannels,
    frame: f64,
    approach: Approach,
    values: &mut ComponentChannels,
) {
    let next = spans.next_key(keys, frame);
    let index = next.saturating_sub(1);
    let Some(key) = keys.get(index) else { return values.copy_from(defaults) };
    values.copy_from(&key.values);

    let frames_past = frame - key.frame.frames();
    if next == 0 || (frames_past == 0.0 && approach == Approach::Arriving) {
        values.space = key.space_before(&keys[..index], defaults.space).unwrap_or(values.space);
        values.offsets = *key.arriving_offsets();
    } else if next < keys.len() && frames_past > 0.0 && key.ease != Ease::Step {
        let fraction = frames_past / (keys[next].frame.frames() - key.frame.frames());
        spans.curves(keys, index).apply(values, fraction);
    }
}

/// What a track's pins hold at a frame, with the weight of any fade.
fn hold_at(track: &KeyTrack, frame: f64) -> Option<Hold> {
    let fading = |pin: &PinSpan, frames_outside: f64, fade: f64| {
        let remaining = 1.0 - frames_outside / fade;
        (remaining > 0.0).then(|| Hold { weight: smoothstep(remaining) as f32, ..pin.hold })
    };
    let next = track.pins.partition_point(|pin| pin.from.frames() <= frame);
    if let Some(started) = track.pins[..next].last() {
        let frames_past = frame - started.until.frames();
        if frames_past <= 0.0 {
            return Some(started.hold);
        }
        if let Some(hold) = fading(started, frames_past, track.fade_out(started)) {
            return Some(hold);
        }
    }
    let coming = track.pins.get(next)?;
    fading(coming, coming.from.frames() - frame, track.fade_in(coming))
}

/// Works out a span's curves when it is asked for, and keeps them until another is.
struct LastSpan {
    /// The ends of the shot, if it loops.
    seam: Option<KeyExtent>,
    /// The key that `curves` start from.
    index: Option<usize>,
    curves: SpanCurves,
}

impl SpanSource for LastSpan {
    /// Frames mostly come in order, so the last span is tried before any search.
    #[inline]
    fn next_key(&self, keys: &[Keyframe], frame: f64) -> usize {
        let frame_of = |index: usize| keys[index].frame.frames();
        match self.index {
            Some(index) if frame_of(index) <= frame && frame < frame_of(index + 1) => index + 1,
            _ => keys.partition_point(|key| key.frame.frames() <= frame),
        }
    }

    #[inline]
    fn curves(&mut self, keys: &[Keyframe], index: usize) -> &SpanCurves {
        if self.index != Some(index) {
            self.curves.prepare(&KeySpan::new(keys, index, self.seam));
            self.index = Some(index);
        }
        &self.curves
    }
}

/// The curves of every span of one layer, in order.
struct PreparedSpans {
    /// Those of the keys, which lie far apart in memory.
    frames: Vec<f64>,
    curves: Vec<SpanCurves>,
}

impl PreparedSpans {
    fn new(keys: &[Keyframe], seam: Option<KeyExtent>) -> Self {
        let fitted = |index| SpanCurves::fitted(&KeySpan::new(keys, index, seam));
        Self {
            frames: keys.iter().map(|key| key.frame.frames()).collect(),
            curves: (0..keys.len().saturating_sub(1)).map(fitted).collect(),
        }
    }
}

impl SpanSource for &PreparedSpans {
    #[inline]
    fn next_key(&self, _: &[Keyframe], frame: f64) -> usize {
        self.frames.partition_point(|&key| key <= frame)
    }

    #[inline]
    fn curves(&mut self, _: &[Keyframe], index: usize) -> &SpanCurves {
        &self.curves[index]
    }
}

/// Samples one track. It is quickest when the frames come in order, but any order gives the same.
pub(crate) struct TrackReader<'a> {
    track: &'a KeyTrack,
    defaults: &'a ComponentChannels,
    span: LastSpan,
    fk_span: LastSpan,
}

impl<'a> TrackReader<'a> {
    /// `seam` is the ends of the shot, if it loops.
    pub(super) fn new(
        track: &'a KeyTrack,
        defaults: &'a ComponentChannels,
        seam: Option<KeyExtent>,
    ) -> Self {
        let no_span = || LastSpan { seam, index: None, curves: SpanCurves::default() };
        Self { track, defaults, span: no_span(), fk_span: no_span() }
    }

    /// A component's track at one frame, as it would play in a shot that does not loop.
    pub(crate) fn once(
        track: &KeyTrack,
        component: &Component,
        frame: KeyTime,
    ) -> ComponentChannels {
        let mut values = component.defaults.clone();
        let mut reader = TrackReader::new(track, &component.defaults, None);
        reader.read(frame.frames(), Approach::Leaving, &mut values);
        values
    }

    pub(super) fn read(&mut self, frame: f64, approach: Approach, values: &mut ComponentChannels) {
        let Self { track, defaults, span, fk_span } = self;
        sample_track(track, span, fk_span, defaults, frame, approach, values);
    }
}

/// Samples every track of a shot, as a [`TrackReader`] does one. It is cheap to make.
pub(crate) struct ShotReader<'a> {
    tracks: Vec<(&'a Component, TrackReader<'a>)>,
    shot_loop: Option<&'a ShotLoop>,
}

impl<'a> ShotReader<'a> {
    pub(crate) fn new(shot: &'a Shot) -> Self {
        let mut tracks = Vec::with_capacity(shot.tracks.len());
        for (&id, track) in &shot.tracks {
            let component = shot.rig.component_at(id);
            tracks.push((
                component,
                TrackReader::new(track, &component.defaults, shot.seam_of(track)),
            ));
        }
        Self { tracks, shot_loop: shot.shot_loop.as_deref() }
    }

    /// Sets the channels of the components that have keys, and leaves the others alone.
    pub(crate) fn sample(&mut self, frame: f64, channels: &mut Channels) {
        self.sample_approaching(frame, Approach::Leaving, channels);
    }

    /// The same, with a choice of space at a key that switches it.
    pub(super) fn sample_approaching(
        &mut self,
        frame: f64,
        approach: Approach,
        channels: &mut Channels,
    ) {
        let time = LapTime::new(self.shot_loop, frame);
        for (component, reader) in &mut self.tracks {
            let values = channels.of_mut(component);
            reader.read(time.frame, approach, values);
            time.carry(component, values);
        }
    }
}

/// A [`Shot`]'s keys, made ready for many characters to sample, each at its own frame.
///
/// It keeps the keys as they were when it was made. Clones share their data.
#[derive(Clone)]
pub struct ShotSampler {
    rig: Rig,
    /// In the order of their components' ids.
    tracks: Arc<[PreparedTrack]>,
    shot_loop: Option<Arc<ShotLoop>>,
}

struct PreparedTrack {
    id: ComponentId,
    track: Arc<KeyTrack>,
    spans: PreparedSpans,
    fk_spans: PreparedSpans,
}

impl ShotSampler {
    /// Works out the curves from every key to the next.
    pub fn new(shot: &Shot) -> Self {
        let prepare = |(&id, track): (&ComponentId, &Arc<KeyTrack>)| PreparedTrack {
            id,
            track: track.clone(),
            spans: PreparedSpans::new(&track.keys, shot.seam_of(track)),
            fk_spans: PreparedSpans::new(&track.fk_keys, shot.seam_of(track)),
        };
        Self {
            rig: shot.rig.clone(),
            tracks: shot.tracks.iter().map(prepare).collect(),
            shot_loop: shot.shot_loop.clone(),
        }
    }

    /// Makes `channels` what [`Shot::channels`] gives at a frame, whatever they were: exactly on a
    /// key, and to rounding between keys. It allocates only for a component that they have never held.
    pub fn sample(&self, frame: f32, channels: &mut Channels) {
        if !channels.rig().is_clone_of(&self.rig) {
            *channels = Channels::new(&self.rig);
        }
        let time = LapTime::new(self.shot_loop.as_deref(), frame.into());
        // Both are in the order of ids, so one pass pairs them up.
        let mut tracks = self.tracks.iter().peekable();
        for (component, values) in channels.iter_mut() {
            match tracks.next_if(|track| track.id == component.id) {
                Some(track) => track.read(component, time, values),
                None => values.copy_from(&component.defaults),
            }
        }
        // What is left starts at the first track whose component the channels did not hold.
        for track in tracks {
            let component = self.rig.component_at(track.id);
            track.read(component, time, channels.of_mut(component));
        }
    }
}

impl PreparedTrack {
    fn read(&self, component: &Component, time: LapTime<'_>, values: &mut ComponentChannels) {
        let spans = &mut &self.spans;
        let fk_spans = &mut &self.fk_spans;
        sample_track(
            &self.track,
            spans,
            fk_spans,
            &component.defaults,
            time.frame,
            Approach::Leaving,
            values,
        );
        time.carry(component, values);
    }
}

impl fmt::Debug for ShotSampler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keyed: Vec<_> =
            self.tracks.iter().map(|track| self.rig.component_at(track.id).name()).collect();
        formatter.debug_struct("ShotSampler").field("keyed", &keyed).finish_non_exhaustive()
    }
}
