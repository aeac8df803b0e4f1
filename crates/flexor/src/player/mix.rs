//! The result of one update of a player: which clips show, at what times and weights.

use super::fades::MAX_PLAYING;
use super::span::{ClipSpan, TravelSum};
use crate::pack::{Animation, Event, Pack};

/// One clip at one time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ClipSample<'a> {
    pub(crate) animation: &'a Animation,
    pub(crate) time: f32,
    pub(crate) weight: f32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mix {
    /// Gaits show two clips each. Only the first `count` mean anything.
    clips: [MixedClip; 2 * MAX_PLAYING],
    count: usize,
    pub(super) weight_beneath: f32,
    pub(super) travel: TravelSum,
    /// The spans whose events count: a one-shot's and the lasting motion's.
    event_spans: [Option<ClipSpan>; 2],
}

#[derive(Clone, Copy, Debug, Default)]
struct MixedClip {
    animation: usize,
    time: f32,
    weight: f32,
    /// Its say in which feet are on the ground.
    footing: f32,
}

impl Default for Mix {
    fn default() -> Self {
        Self {
            clips: Default::default(),
            count: 0,
            weight_beneath: 1.0,
            travel: TravelSum::default(),
            event_spans: [None; 2],
        }
    }
}

impl Mix {
    /// Empties it.
    pub(super) fn begin(&mut self, weight_beneath: f32) {
        self.count = 0;
        self.weight_beneath = weight_beneath;
        self.travel = TravelSum::default();
        self.event_spans = [None; 2];
    }

    /// Shows a clip at the end of a span. One of no weight is left out, and so costs nothing.
    pub(super) fn add(&mut self, pack: &Pack, span: ClipSpan, weight: f32, footing: f32) {
        if weight > 0.0 {
            let animation = span.animation;
            self.clips[self.count] =
                MixedClip { animation, time: span.end() as f32, weight, footing };
            self.count += 1;
            self.travel.add(span.travel(&pack.animations()[animation]), weight);
        }
    }

    pub(super) fn add_events(&mut self, span: ClipSpan) {
        self.event_spans = [self.event_spans[1], Some(span)];
    }

    pub(super) fn samples<'a>(&'a self, pack: &'a Pack) -> impl Iterator<Item = ClipSample<'a>> {
        self.clips[..self.count].iter().map(|clip| ClipSample {
            animation: &pack.animations()[clip.animation],
            time: clip.time,
            weight: clip.weight,
        })
    }

    /// The same clips, each weighted by its say in which feet are on the ground.
    pub(super) fn footings<'a>(&'a self, pack: &'a Pack) -> impl Iterator<Item = ClipSample<'a>> {
        let samples = self.samples(pack).zip(&self.clips);
        samples.map(|(sample, clip)| ClipSample { weight: clip.footing, ..sample })
    }

    pub(super) fn events<'a>(&'a self, pack: &'a Pack) -> impl Iterator<Item = &'a Event> {
        let spans = self.event_spans.iter().flatten();
        spans.flat_map(|span| span.events(&pack.animations()[span.animation]))
    }
}

/// Turns shares of the final pose into weights to blend by, one after another: each share over the
/// total so far.
pub(super) fn in_turn<'a>(
    samples: impl Iterator<Item = ClipSample<'a>>,
    weight_beneath: f32,
) -> impl Iterator<Item = ClipSample<'a>> {
    samples.scan(weight_beneath, |total, sample| {
        *total += sample.weight;
        Some(ClipSample { weight: sample.weight / *total, ..sample })
    })
}
