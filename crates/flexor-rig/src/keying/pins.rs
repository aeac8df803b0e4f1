//! Pins over time: adding and removing one, and ending one that an edit goes against.

use std::ops::RangeInclusive;

use super::key_writer::KeyWriter;
use super::repair;
use super::timeline::Timeline;
use crate::pose_edit::{ComponentChange, LimbLayers, ScenePlacement, no_pin_error, unplaced_hold};
use crate::rig::Component;
use crate::shot::cycles::refuse_cycles;
use crate::shot::track::PinSpan;
use crate::{Ease, EditError, Pin};

/// How long a pin in the scene takes to ease in and out, unless it is told.
const FADE_SECONDS: f32 = 0.1;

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
    pub(super) fn add(mut self, from: u32, pin: &Pin, ease: Option<Ease>) -> Result<(), EditError> {
        let until = pin.until;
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
        let index =
            self.insert(PinSpan { from, until, fade: pin.fade.unwrap_or(default_fade), hold });
        refuse_cycles(&self.timeline.shot, from..=until)?;
        self.place(index, from, start.pin_placement(&start.values, pin.pivot))?;
        repair::after_keys(self.timeline, self.component, from..=until)
    }

    /// Removes the pin that holds `frame`. Its keys stay.
    pub(super) fn remove(mut self, frame: u32) -> Result<(), EditError> {
        let index = self.timeline.track(self.component).and_then(|track| track.pin_at(frame));
        let index = index.ok_or_else(|| no_pin_error(self.component, frame))?;
        let pin = self.pins_mut(frame..=frame).remove(index);
        repair::after_keys(self.timeline, self.component, pin.frames())
    }

    /// Makes the pins at `frame` agree with a change. A pin that starts here holds the new placement.
    /// An earlier one ends on the frame before if its pivot is moved, and if the end is only rotated,
    /// it stops holding the orientation.
    pub(super) fn make_way_for(
        mut self,
        change: &ComponentChange<'_>,
        frame: u32,
    ) -> Result<(), EditError> {
        let Some(track) = self.timeline.track(self.component) else { return Ok(()) };
        let indices = track.pin_indices(&(frame..=frame));
        let holding: Vec<_> = indices.map(|index| (index, track.pins[index])).collect();
        for (index, pin) in holding {
            let Some(conflict) = change.conflict_with_pin(pin.hold.pivot) else { continue };
            if pin.from == frame {
                self.place(index, frame, conflict.placement)?;
                repair::after_keys(self.timeline, self.component, pin.frames())?;
            } else if conflict.moves {
                let last_held = self.timeline.editor(self.component, frame - 1)?;
                KeyWriter::new(self.timeline, frame - 1)
                    .put(&ComponentChange::keeping_pose(&last_held, LimbLayers::Ik));
                self.pins_mut(frame..=frame)[index].until = frame - 1;
            } else {
                self.pins_mut(frame..=frame)[index].hold.turns = true;
            }
        }
        Ok(())
    }

    /// Makes a pin hold what is at `placement` at `frame`, which is one of its own frames.
    pub(super) fn place(
        &mut self,
        index: usize,
        frame: u32,
        placement: ScenePlacement,
    ) -> Result<(), EditError> {
        let editor = self.timeline.editor(self.component, frame)?;
        let pin = &mut self.pins_mut(frame..=frame)[index];
        pin.hold = editor.placed_hold(pin.hold, placement, frame)?;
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
    fn pins_mut(&mut self, frames: RangeInclusive<u32>) -> &mut Vec<PinSpan> {
        &mut self.timeline.track_mut(self.component, frames).pins
    }
}
