//! The stretch of a clip that one update played, and the root motion and events within it.

use glam::Vec3;

use crate::Transform;
use crate::pack::{Animation, Event};

/// One update plays at most this many laps of a loop, so that its work has a bound.
pub(super) const MAX_LAPS: f64 = 16.0;

/// Times are in seconds, in double precision so that hours of small steps do not drift.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ClipSpan {
    /// An index into the pack's animations.
    pub(super) animation: usize,
    length: f64,
    /// Within the clip.
    from: f64,
    /// In a loop this may be past either end of the clip.
    to: f64,
    is_looping: bool,
}

impl ClipSpan {
    pub(super) fn looping(animation: usize, length: f64, from: f64, step: f64) -> Self {
        if length <= 0.0 {
            return Self::once(animation, length, from, step);
        }
        let from = from.rem_euclid(length);
        let to = from + step.clamp(-MAX_LAPS * length, MAX_LAPS * length);
        Self { animation, length, from, to, is_looping: true }
    }

    /// The clock waits at either end.
    pub(super) fn once(animation: usize, length: f64, from: f64, step: f64) -> Self {
        let from = from.clamp(0.0, length);
        let to = (from + step).clamp(0.0, length);
        Self { animation, length, from, to, is_looping: false }
    }

    /// The time within the clip that it ends on.
    pub(super) fn end(&self) -> f64 {
        if self.is_looping { self.to.rem_euclid(self.length) } else { self.to }
    }

    /// The start and end of its part in each lap, in the order that they played.
    fn laps(self) -> impl Iterator<Item = (f32, f32)> {
        let last = if self.is_looping { (self.to / self.length).floor() as i32 } else { 0 };
        (0..=last.abs()).map(move |count| {
            let lap_start = f64::from(count * last.signum()) * self.length;
            let within = |time: f64| (time - lap_start).clamp(0.0, self.length) as f32;
            (within(self.from), within(self.to))
        })
    }

    /// Its root motion, in the character's model space at its start.
    pub(super) fn travel(self, animation: &Animation) -> Transform {
        let root = animation.root_motion();
        if root.is_none() {
            return Transform::IDENTITY;
        }
        self.laps().fold(Transform::IDENTITY, |so_far, (from, to)| {
            let from = root.at(from);
            let to = root.at(to);
            let rebased = so_far.rotation * from.rotation.inverse();
            Transform::at(so_far.translation + rebased * (to.translation - from.translation))
                .with_rotation((rebased * to.rotation).normalize())
        })
    }

    /// Its events, in the order that they played. One on the boundary between two spans belongs to
    /// the later, unless the clip ends there.
    pub(super) fn events(self, animation: &Animation) -> impl Iterator<Item = &Event> {
        let events = animation.events();
        let length = animation.seconds();
        self.laps().flat_map(move |(from, to)| {
            let is_within = move |event: &&Event| {
                let time = event.time;
                let forward = from < to && from <= time && (time < to || to >= length);
                let backward = from > to && from >= time && (time > to || to <= 0.0);
                forward || backward
            };
            let in_order = move |place: usize| {
                &events[if from <= to { place } else { events.len() - 1 - place }]
            };
            (0..events.len()).map(in_order).filter(is_within)
        })
    }
}

/// A span with its share of a motion's pose, and its say in that motion's contacts and events.
#[derive(Clone, Copy, Debug)]
pub(super) struct SpanShare {
    pub(super) span: ClipSpan,
    pub(super) weight: f32,
    pub(super) footing: f32,
}

impl ClipSpan {
    /// With the same share of the pose and of the contacts.
    pub(super) fn with_share(self, weight: f32) -> SpanShare {
        SpanShare { span: self, weight, footing: weight }
    }
}

/// A weighted sum of root motions. Rotations add as axis times angle, which is exact about one axis.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TravelSum {
    translation: Vec3,
    turn: Vec3,
}

impl TravelSum {
    pub(crate) fn add(&mut self, travel: Transform, weight: f32) {
        let short_way = if travel.rotation.w < 0.0 { -travel.rotation } else { travel.rotation };
        self.translation += travel.translation * weight;
        self.turn += short_way.to_scaled_axis() * weight;
    }

    /// Scales what has been added so far.
    pub(crate) fn scale(&mut self, factor: f32) {
        self.translation *= factor;
        self.turn *= factor;
    }

    /// The sum, or no motion if that has overflowed.
    pub(crate) fn total(self) -> Transform {
        let total =
            Transform::at(self.translation).with_rotation(glam::Quat::from_scaled_axis(self.turn));
        if total.is_finite() { total } else { Transform::IDENTITY }
    }
}
