use std::sync::Arc;

use super::Shot;
use super::between::Between;
use super::track::{Approach, Key, KeyTrack, span_from, start_from_key};
use crate::Channels;
use crate::rig::{ComponentId, Rig};
use crate::values::ComponentChannels;

/// A [`Shot`]'s keys, made ready for many characters to sample, each at its own frame.
///
/// It keeps the keys as they were when it was made. Clones share their data.
#[derive(Clone)]
pub struct ShotSampler {
    rig: Rig,
    /// By component.
    parts: Arc<[PreparedTrack]>,
}

struct PreparedTrack {
    id: ComponentId,
    track: Arc<KeyTrack>,
    /// From each key to the next.
    spans: Vec<Between>,
    fk_spans: Vec<Between>,
}

impl ShotSampler {
    /// Works out the way from every key to the next.
    pub fn new(shot: &Shot) -> Self {
        let seam = shot.seam();
        let spans = |keys: &[Key]| {
            let mut spans: Vec<Between> = keys.windows(2).map(|_| Between::default()).collect();
            for (index, span) in spans.iter_mut().enumerate() {
                span.prepare(&span_from(keys, index, seam));
                span.fit();
            }
            spans
        };
        let part = |(&id, track): (&ComponentId, &Arc<KeyTrack>)| PreparedTrack {
            id,
            track: track.clone(),
            spans: spans(&track.keys),
            fk_spans: spans(&track.fk_keys),
        };
        Self { rig: shot.rig.clone(), parts: shot.tracks.iter().map(part).collect() }
    }

    /// Makes `channels` what [`Shot::channels`] gives at a frame, whatever they were: exactly on a
    /// key, and to rounding between keys. It allocates only for a component that they have never held.
    pub fn sample(&self, frame: f32, channels: &mut Channels) {
        if !channels.rig.is(&self.rig) {
            *channels = Channels::new(&self.rig);
        }
        let frame = f64::from(frame);
        let mut parts = self.parts.iter().peekable();
        for (&id, values) in &mut channels.values {
            let defaults = &self.rig.get(id).defaults;
            match parts.next_if(|part| part.id == id) {
                Some(part) => part.read(defaults, frame, values),
                None => values.copy_from(defaults),
            }
        }
        // The first that the channels lack, and all after it.
        for part in parts {
            let defaults = &self.rig.get(part.id).defaults;
            let values = channels.values.entry(part.id).or_insert_with(|| defaults.clone());
            part.read(defaults, frame, values);
        }
    }
}

impl PreparedTrack {
    fn read(&self, defaults: &ComponentChannels, frame: f64, values: &mut ComponentChannels) {
        let read = |keys: &[Key], spans: &[Between], values: &mut ComponentChannels| {
            let next = keys.partition_point(|key| f64::from(key.frame) <= frame);
            if let Some(t) = start_from_key(keys, next, defaults, frame, Approach::Leaving, values)
            {
                spans[next - 1].advance(values, t);
            }
        };
        read(&self.track.keys, &self.spans, values);
        if !self.track.fk_keys.is_empty() {
            let ik = (values.offsets, values.settings, values.space);
            read(&self.track.fk_keys, &self.fk_spans, values);
            (values.offsets, values.settings, values.space) = ik;
        }
        values.hold = self.track.hold(frame);
    }
}

impl std::fmt::Debug for ShotSampler {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let keyed: Vec<_> = self.parts.iter().map(|part| self.rig.get(part.id).name()).collect();
        formatter.debug_struct("ShotSampler").field("keyed", &keyed).finish_non_exhaustive()
    }
}
