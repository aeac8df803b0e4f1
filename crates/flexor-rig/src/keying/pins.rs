//! Pins over time: adding and removing one, and ending one that an edit goes against.

use std::ops::RangeInclusive;

use super::key_writer::KeyWriter;
use super::repair;
use super::timeline::Timeline;
use crate::pose_edit::{ComponentChange, LimbLayers, ScenePlacement, no_pin_error, unplaced_hold};
use crate::rig::Component;
use crate::shot::cycles::refuse_cycles;
use crate::shot::time::KeyTime;
use crate::shot::track::{Approach, PinSpan};
use crate::{Ease, EditError, Pin, Warning, WarningKind};

/// How long a pin in the scene takes to ease in and out, unless it is told.
const FADE_SECONDS: f32 = 0.1;
/// How long an end that leaves a pin is given to go the length of its limb, or further.
const EASE_SECONDS: f64 = 0.45;
const LEAST_EASE_SECONDS: f64 = 0.15;
/// An end that leaves a pin faster than this seems to jump, in its sizes a second.
const HURRIED_SPEED: f64 = 5.0;
/// Two pins that meet hold the end in the same place if it moves less than this, in its sizes.
const UNSEEN_JUMP: f64 = 2e-3;

/// Changes the pins of one component.
pub(super) struct PinEditor<'a> {
    timeline: &'a mut Timeline,
    component: &'a Component,
}

impl<'a> PinEditor<'a> {
    pub(super) fn new(timeline: &'a mut Timeline, component: &'a Component) -> Self {
        Self { timeline, component }
    }

    /// Holds the end where it is at `from`, and keys the component as it stands at both ends of the
    /// pin. `ease` is for the first of those keys.
    pub(super) fn add(
        mut self,
        from: KeyTime,
        pin: &Pin,
        ease: Option<Ease>,
    ) -> Result<(), EditError> {
        let until = KeyTime::from(pin.until);
        if until < from {
            let problem = format!("is {until}, which is before the edit's frame, {from}");
            return Err(EditError::invalid("pin_until", problem));
        }
        let hold = unplaced_hold(self.timeline.shot.rig(), self.component, pin)?;
        let start = self.timeline.editor(self.component, from)?;
        let finish = self.timeline.editor(self.component, until)?;
        KeyWriter::new(self.timeline, until)
            .put(&ComponentChange::keeping_pose(&finish, LimbLayers::Ik));
        KeyWriter::new(self.timeline, from)
            .with_ease(ease)
            .put(&ComponentChange::keeping_pose(&start, LimbLayers::Ik));

        // Two things that hold each other in turn would make a cycle where their fades overlap.
        let default_fade = match hold.to {
            Some(_) => 0,
            None => (FADE_SECONDS * self.timeline.shot.fps()).round() as u32,
        };
        let index = self.insert(PinSpan {
            from,
            until,
            fade: pin.fade.unwrap_or(default_fade).into(),
            hold,
        });
        refuse_cycles(&self.timeline.shot, from..=until)?;
        self.place(index, from, start.pin_placement(&start.values, pin.pivot))?;
        repair::after_keys(self.timeline, self.component, from..=until)?;
        self.warn_of_hurry(until)
    }

    /// Warns if the key after a pin's last frame is too soon for the end to ease to it.
    fn warn_of_hurry(&mut self, until: KeyTime) -> Result<(), EditError> {
        let fps = f64::from(self.timeline.shot.fps());
        let next = self.timeline.track(self.component).and_then(|track| track.key_after(until));
        let seconds_to = |next: KeyTime| (next.frames() - until.frames()) / fps;
        let Some(next) = next.filter(|&next| seconds_to(next) < LEAST_EASE_SECONDS) else {
            return Ok(());
        };
        let position =
            |frame| Ok(self.timeline.editor(self.component, frame)?.end_placement().position);
        let distance = position(until)?.distance(position(next)?);
        if distance / seconds_to(next) > HURRIED_SPEED * self.component.size {
            let kind =
                WarningKind::Hurried { distance: distance as f32, key: next.nearest_frame() };
            self.timeline.warnings.push(Warning::new(
                self.component.name(),
                until.nearest_frame(),
                kind,
            ));
        }
        Ok(())
    }

    /// Removes the pin that holds `frame`. Its keys stay.
    pub(super) fn remove(mut self, frame: KeyTime) -> Result<(), EditError> {
        let shown = frame.shown_with();
        let index =
            self.timeline.track(self.component).and_then(|track| track.pin_indices(&shown).last());
        let index = index.ok_or_else(|| no_pin_error(self.component, frame.nearest_frame()))?;
        let pin = self.pins_mut(shown).remove(index);
        repair::after_keys(self.timeline, self.component, pin.frames())
    }

    /// Makes the pins at `frame` agree with a change. A pin that starts here holds the new placement.
    /// An earlier one lets go in time if its pivot is moved, and if the end is only rotated, it
    /// stops holding the orientation.
    pub(super) fn make_way_for(
        mut self,
        change: &ComponentChange<'_>,
        frame: KeyTime,
    ) -> Result<(), EditError> {
        let Some(track) = self.timeline.track(self.component) else { return Ok(()) };
        let shown = frame.shown_with();
        let indices = track.pin_indices(&shown);
        let holding: Vec<_> = indices.clone().map(|index| (index, track.pins[index])).collect();
        // A pin that lets go between keys is still easing out until this frame.
        let eases_here = |&index: &usize| {
            let until = track.pins[index].until;
            !track.has_key(until) && track.key_before(*shown.start()).is_none_or(|key| key < until)
        };
        if let Some(index) = indices.start.checked_sub(1).filter(eases_here) {
            let pivot = track.pins[index].hold.pivot;
            if let Some(distance) = change.conflict_with_pin(pivot).and_then(|with| with.distance) {
                self.let_go_before(index, *shown.start(), distance);
            }
        }
        for (index, pin) in holding {
            let Some(conflict) = change.conflict_with_pin(pin.hold.pivot) else { continue };
            if shown.contains(&pin.from) {
                self.place(index, pin.from, conflict.placement)?;
                repair::after_keys(self.timeline, self.component, pin.frames())?;
            } else if let Some(distance) = conflict.distance {
                self.let_go_before(index, *shown.start(), distance);
            } else {
                self.pins_mut(shown.clone())[index].hold.turns = true;
            }
        }
        Ok(())
    }

    /// Where one pin starts as another ends within `frames`, and they hold the end in different
    /// places, the first lets go in time.
    pub(super) fn ease_between_pins(
        mut self,
        frames: &RangeInclusive<KeyTime>,
    ) -> Result<(), EditError> {
        let Some(track) = self.timeline.track(self.component) else { return Ok(()) };
        let indices = track.pin_indices(frames);
        let pins = &track.pins[indices.clone()];
        let meets_next = |(_, pair): &(usize, &[PinSpan])| pair[0].until == pair[1].from;
        let meetings: Vec<_> = indices
            .zip(pins.windows(2))
            .filter(meets_next)
            .map(|(index, pair)| (index, pair[0]))
            .collect();
        for (index, first) in meetings {
            let mut snapshot = self.timeline.snapshot(first.until, Approach::Leaving);
            let Ok(leaving) = snapshot.editor(self.component) else { continue };
            snapshot.channels.of_mut(self.component).hold = Some(first.hold);
            let Ok(arriving) = snapshot.editor(self.component) else { continue };
            let jump =
                arriving.end_placement().gap_to(leaving.end_placement(), self.component.size);
            if jump > UNSEEN_JUMP * self.component.size && first.from < first.until {
                self.let_go_before(index, first.until, jump);
                repair::after_keys(self.timeline, self.component, first.frames())?;
            }
        }
        Ok(())
    }

    /// Ends a pin early enough for the end to ease over `distance` by `arrival`. It still holds the
    /// last key before that. It gets no key at its new end, which would be in the way of later edits.
    fn let_go_before(&mut self, index: usize, arrival: KeyTime, distance: f64) {
        let Some(track) = self.timeline.track(self.component) else { return };
        let pin = track.pins[index];
        // At a steady acceleration, time goes as the square root of distance.
        let share = (distance / self.component.size).sqrt().min(1.0);
        let seconds = LEAST_EASE_SECONDS.max(EASE_SECONDS * share);
        let frames = seconds * f64::from(self.timeline.shot.fps());
        let last_key = track.key_before(arrival).unwrap_or(pin.from);
        let until = KeyTime::from_frames((arrival.frames() - frames).floor())
            .clamp(last_key.max(pin.from).min(pin.until), pin.until);

        if until == pin.until {
            return;
        }
        self.pins_mut(pin.frames())[index].until = until;
        self.timeline.note_affected(&pin.frames());
        let kind = WarningKind::PinShortened { until: until.nearest_frame() };
        self.timeline.warnings.push(Warning::new(
            self.component.name(),
            arrival.nearest_frame(),
            kind,
        ));
    }

    /// Makes a pin hold what is at `placement` at `frame`, which is one of its own frames.
    pub(super) fn place(
        &mut self,
        index: usize,
        frame: KeyTime,
        placement: ScenePlacement,
    ) -> Result<(), EditError> {
        let editor = self.timeline.editor(self.component, frame)?;
        let pin = &mut self.pins_mut(frame..=frame)[index];
        pin.hold = editor.placed_hold(pin.hold, placement, frame.nearest_frame())?;
        Ok(())
    }

    /// Adds a pin and returns its index. It replaces those that start within it, other than on its
    /// last frame, and ends one that runs into it.
    fn insert(&mut self, new: PinSpan) -> usize {
        let track = self.timeline.track_mut(self.component, new.frames());
        let overlapping = track.pin_indices(&new.frames());
        let is_replaced =
            |pin: &mut PinSpan| pin.from == new.from || (new.from..new.until).contains(&pin.from);
        track.pins.extract_if(overlapping.clone(), is_replaced).for_each(drop);
        let index = track.pins.partition_point(|pin| pin.from < new.from);
        for earlier in &mut track.pins[overlapping.start..index] {
            earlier.until = new.from;
        }
        track.pins.insert(index, new);
        index
    }

    /// Only those that hold any of `frames` may be changed.
    fn pins_mut(&mut self, frames: RangeInclusive<KeyTime>) -> &mut Vec<PinSpan> {
        &mut self.timeline.track_mut(self.component, frames).pins
    }
}
