//! One clip of a pack, with its root motion, ground contacts, events and morph curves.

use glam::Vec3;

use super::RootMotion;
use crate::{Curve, PackedClip, Transform};

/// One step of time gives the events of at most this many laps.
const MOST_LAPS: i32 = 16;

/// A packed clip, with all that a game knows of it besides its poses. Times are in seconds.
///
/// Its values are checked when it is [added to a pack](super::Pack::with_animation).
#[derive(Clone, Debug, PartialEq)]
pub struct Animation {
    pub(super) clip: PackedClip,
    pub(super) is_looping: bool,
    pub(super) root_motion: RootMotion,
    pub(super) contacts: Vec<Contact>,
    pub(super) events: Vec<Event>,
    pub(super) morph_curves: Vec<(usize, Curve<f32>)>,
}

/// One stay of a foot on the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// An index into the anatomy's [`limbs`](crate::anatomy::Anatomy::limbs).
    pub limb: usize,
    /// When the foot lands.
    pub start: f32,
    /// When it lifts. It is past the clip's end if the stay crosses the seam of a loop.
    pub end: f32,
}

impl Contact {
    /// A limb that is down from `start` to `end`.
    pub fn new(limb: usize, start: f32, end: f32) -> Self {
        Self { limb, start, end }
    }
}

/// A named instant of a clip, such as a footfall or the moment that a blow lands.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// From 0 to the clip's length.
    pub time: f32,
    /// What happens. Several events may share a name.
    pub name: String,
}

impl Event {
    /// An event at a time.
    pub fn new(time: f32, name: impl Into<String>) -> Self {
        Self { time, name: name.into() }
    }
}

impl Animation {
    /// A clip that plays once, goes nowhere, and has no contacts or events.
    pub fn new(clip: PackedClip) -> Self {
        Self {
            clip,
            is_looping: false,
            root_motion: RootMotion::default(),
            contacts: Vec::new(),
            events: Vec::new(),
            morph_curves: Vec::new(),
        }
    }

    /// Sets [`is_looping`](Self::is_looping).
    #[must_use]
    pub fn with_looping(self, is_looping: bool) -> Self {
        Self { is_looping, ..self }
    }

    /// Sets the [`root_motion`](Self::root_motion). The clip's poses must not have it too.
    #[must_use]
    pub fn with_root_motion(self, root_motion: RootMotion) -> Self {
        Self { root_motion, ..self }
    }

    /// Adds to the [`contacts`](Self::contacts).
    #[must_use]
    pub fn with_contact(mut self, contact: Contact) -> Self {
        let place = self.contacts.partition_point(|other| other.start <= contact.start);
        self.contacts.insert(place, contact);
        self
    }

    /// Adds to the [`events`](Self::events), after any others at its time.
    #[must_use]
    pub fn with_event(mut self, event: Event) -> Self {
        let place = self.events.partition_point(|other| other.time <= event.time);
        self.events.insert(place, event);
        self
    }

    /// Animates the weight of one of the pack's [`morphs`](super::Pack::morphs), in place of any
    /// curve that it has.
    #[must_use]
    pub fn with_morph_curve(mut self, morph: usize, curve: Curve<f32>) -> Self {
        match self.morph_curves.binary_search_by_key(&morph, |(other, _)| *other) {
            Ok(place) => self.morph_curves[place].1 = curve,
            Err(place) => self.morph_curves.insert(place, (morph, curve)),
        }
        self
    }

    /// The clip's name.
    pub fn name(&self) -> &str {
        self.clip.name()
    }

    /// How long the clip lasts.
    pub fn seconds(&self) -> f32 {
        self.clip.seconds()
    }

    /// The poses, from which the root motion has been taken out.
    pub fn clip(&self) -> &PackedClip {
        &self.clip
    }

    /// Whether it ends as it starts, and so can play round and round.
    pub fn is_looping(&self) -> bool {
        self.is_looping
    }

    /// Where it takes the character.
    pub fn root_motion(&self) -> &RootMotion {
        &self.root_motion
    }

    /// Its travel from start to end, over its length: model units a second, in model space.
    pub fn velocity(&self) -> Vec3 {
        let whole = self.root_motion.between(0.0, self.seconds(), 0, self.seconds());
        let velocity = whole.translation / self.seconds();
        if velocity.is_finite() { velocity } else { Vec3::ZERO }
    }

    /// The length of its [`velocity`](Self::velocity).
    pub fn speed(&self) -> f32 {
        self.velocity().length()
    }

    /// When its feet are on the ground, in the order that they land.
    pub fn contacts(&self) -> &[Contact] {
        &self.contacts
    }

    /// Its events, in order of time.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The index of each morph that it animates, with that morph's weight. Other morphs are at rest.
    pub fn morph_curves(&self) -> &[(usize, Curve<f32>)] {
        &self.morph_curves
    }

    /// The time within the clip: wrapped round if it loops, and otherwise held at its ends.
    pub fn clip_time(&self, time: f32) -> f32 {
        self.lap_and_time(time).1
    }

    /// Whether a limb of the anatomy is on the ground at a time.
    pub fn is_planted(&self, limb: usize, time: f32) -> bool {
        let time = self.clip_time(time);
        let covers = |contact: &Contact| {
            (contact.start..=contact.end).contains(&time)
                || (self.is_looping && time + self.seconds() < contact.end)
        };
        self.contacts.iter().any(|contact| contact.limb == limb && covers(contact))
    }

    /// The root motion between two times, in the character's model space at the first. Multiply its
    /// placement by this, on the right. In a loop the times may be in any laps, and the laps add up.
    pub fn travel(&self, from: f32, to: f32) -> Transform {
        if self.root_motion.is_none() {
            return Transform::IDENTITY;
        }
        let (first_lap, from) = self.lap_and_time(from);
        let (last_lap, to) = self.lap_and_time(to);
        self.root_motion.between(from, to, last_lap.saturating_sub(first_lap), self.seconds())
    }

    /// The events from `from` up to but not including `to`, so that steps which follow one another
    /// give each event once. An event at the very end comes with the step that reaches the end.
    ///
    /// In a loop the times may be in any laps, of which the last 16 count.
    pub fn events_between(&self, from: f32, to: f32) -> impl Iterator<Item = &Event> {
        let (first_lap, start) = self.lap_and_time(from);
        let (last_lap, end) = self.lap_and_time(to);
        let count_before = |time: f32| self.events.partition_point(|event| event.time < time);
        let is_over = !self.is_looping && from >= self.seconds() && from > 0.0;
        let reaches_end = !self.is_looping && to >= self.seconds();
        let has_events = from < to && !is_over && (self.is_looping || to > 0.0);
        let first = count_before(start);
        let last = if reaches_end { self.events.len() } else { count_before(end) };

        let laps = first_lap.max(last_lap.saturating_sub(MOST_LAPS - 1))..=last_lap;
        laps.filter(move |_| has_events).flat_map(move |lap| {
            let first = if lap == first_lap { first } else { 0 };
            let last = if lap == last_lap { last } else { self.events.len() };
            self.events.get(first..last).unwrap_or_default()
        })
    }

    /// How many whole laps come before a time, and the time within its own lap. NaN is the start.
    fn lap_and_time(&self, time: f32) -> (i32, f32) {
        let seconds = self.seconds();
        if !self.is_looping || seconds <= 0.0 || !time.is_finite() {
            return (0, time.max(0.0).min(seconds));
        }
        let lap = (f64::from(time) / f64::from(seconds)).floor();
        let within = f64::from(time) - lap * f64::from(seconds);
        (lap as i32, (within as f32).clamp(0.0, seconds))
    }
}
