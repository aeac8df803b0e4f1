//! Spaces and pins.

use flexor::glam::{DQuat, DVec3};

use super::keying::Sides;
use super::stage::ComponentEditor;
use crate::rig::Component;
use crate::rotation::angle_of;
use crate::shot::track::{Approach, PinSpan, index_at};
use crate::values::{ComponentChannels, Hold, ResolvedSpace, Setting};
use crate::{Ease, EditError, Pivot, Shot};

/// How long a pin in the scene takes to ease in and out, unless it is told.
const FADE_SECONDS: f32 = 0.1;

impl Shot {
    /// From this key up to the next switch, every key keeps its pose and follows `space`.
    pub(super) fn switch_space(
        &mut self,
        component: &Component,
        frame: u32,
        space: ResolvedSpace,
        ease: Option<Ease>,
    ) -> Result<(), EditError> {
        let stage = self.stage(component, frame, Approach::Leaving)?;
        self.write_key(&stage, frame, &stage.settled(&stage.values), Sides::Ik, ease)?;
        let keys = &self.tracks[&component.id].keys;
        let first = index_at(keys, frame).unwrap_or_default();
        let run = keys[first..].iter().take_while(|key| key.values.space == stage.values.space);
        let before: Vec<_> = run
            .map(|key| Ok((key.frame, self.stage(component, key.frame, Approach::Leaving)?)))
            .collect::<Result<_, EditError>>()?;
        for key in &mut self.track_mut(component).keys[first..first + before.len()] {
            key.values.space = space;
        }
        self.refuse_cycles(0..=u32::MAX)?;

        let mut last_offsets = None;
        for (index, (frame, old)) in (first..).zip(&before) {
            let mut new = self.stage(component, *frame, Approach::Leaving)?;
            new.values.offsets =
                last_offsets.filter(|_| space != stage.values.space).unwrap_or(new.values.offsets);
            let values = old.respaced(&old.settled(&old.values), &new);
            last_offsets = Some(values.offsets);
            let key = &mut self.track_mut(component).keys[index];
            key.restate(values, component.is_layered());
            // An end follows its space only as far as it goes by its goal.
            for setting in [Setting::Path, Setting::Look] {
                if space != ResolvedSpace::Parent && component.has(setting) {
                    key.values.settings[setting] = 1.0;
                }
            }
        }
        self.mend_arrivals(component, 0..=u32::MAX)?;
        before.iter().try_for_each(|(frame, _)| self.mend_after(component, *frame))
    }

    pub(super) fn pin(
        &mut self,
        component: &Component,
        from: u32,
        new: &crate::Pin,
        ease: Option<Ease>,
    ) -> Result<(), EditError> {
        let until = new.until;
        if until < from {
            return Err(EditError::invalid(
                "pin_until",
                format!("is {until}, which is before the edit's frame, {from}"),
            ));
        }
        if new.pivot != Pivot::End && !component.has_foot() {
            return Err(EditError::invalid(
                "pivot",
                format!("must be `end`, since {:?} has no foot", component.name()),
            ));
        }
        let to = new
            .to
            .as_deref()
            .map(|name| self.rig.figure().find_bone(crate::edit::bone_target(name).unwrap_or(name)))
            .transpose()?;
        let [start, finish] =
            [from, until].map(|frame| self.stage(component, frame, Approach::Leaving));
        let (start, finish) = (start?, finish?);
        let held = start.held(&start.values, new.pivot);
        self.put_key(&finish, until, &finish.settled(&finish.values), Sides::Ik, None);
        self.put_key(&start, from, &start.settled(&start.values), Sides::Ik, ease);

        // Two things that take turns to hold each other would make a cycle where their fades overlap.
        let usual_fade = if to.is_some() { 0 } else { (FADE_SECONDS * self.fps()).round() as u32 };
        let hold =
            Hold { to, pivot: new.pivot, ..Hold::new(flexor::Vec3::ZERO, flexor::Quat::IDENTITY) };
        let pins = &mut self.track_mut(component).pins;
        pins.retain(|pin| pin.from < from || (pin.from >= until && pin.from > from));
        let index = pins.partition_point(|pin| pin.from < from);
        pins[..index].iter_mut().for_each(|pin| pin.until = pin.until.min(from));
        pins.insert(index, PinSpan { from, until, fade: new.fade.unwrap_or(usual_fade), hold });
        self.refuse_cycles(from..=until)?;
        self.hold_at(component, index, from, held)?;
        self.mend_across(component, from, until)
    }

    /// Makes a pin hold what is at this place in the scene at `frame`, one of the frames that it holds.
    pub(super) fn hold_at(
        &mut self,
        component: &Component,
        pin: usize,
        frame: u32,
        (position, rotation): (DVec3, DQuat),
    ) -> Result<(), EditError> {
        let to_held = self.stage(component, frame, Approach::Leaving)?.context.held_on().inverse();
        let hold = &mut self.track_mut(component).pins[pin].hold;
        hold.position = to_held.matrix.transform_point3(position).as_vec3();
        hold.rotation = (to_held.rotation * rotation).as_quat();
        if hold.is_usable() {
            Ok(())
        } else {
            Err(EditError::invalid("to", format!("is scaled to nothing at frame {frame}")))
        }
    }

    pub(super) fn mend_across(
        &mut self,
        component: &Component,
        from: u32,
        until: u32,
    ) -> Result<(), EditError> {
        let track = &self.tracks[&component.id];
        self.mend_frames(component, *track.reach_of(from).start()..=*track.reach_of(until).end())
    }

    pub(super) fn unpin(&mut self, component: &Component, frame: u32) -> Result<(), EditError> {
        let missing = || {
            EditError::invalid(
                "unpin",
                format!("finds no pin on {:?} at frame {frame}", component.name()),
            )
        };
        let index = self
            .tracks
            .get(&component.id)
            .and_then(|track| track.pin_at(frame))
            .ok_or_else(missing)?;
        let pin = self.track_mut(component).pins.remove(index);
        self.mend_across(component, pin.from, pin.until)
    }

    /// Makes the pins at this frame agree with an edit. One whose pivot is moved ends on the frame before,
    /// or if it starts here, holds the new place. One whose end is only turned lets it turn from now on.
    pub(super) fn release_if_moved(
        &mut self,
        stage: &ComponentEditor<'_>,
        frame: u32,
        edited: &ComponentChannels,
    ) -> Result<(), EditError> {
        let component = stage.component;
        let pins = self.tracks.get(&component.id).map_or(&[][..], |track| &track.pins);
        let holding = pins
            .iter()
            .copied()
            .enumerate()
            .filter(|(_, pin)| (pin.from..=pin.until).contains(&frame));
        for (index, pin) in holding.collect::<Vec<_>>() {
            let [was, is] =
                [&stage.values, edited].map(|values| stage.held(values, pin.hold.pivot));
            let [end_was, end_is] =
                [&stage.values, edited].map(|values| stage.held(values, Pivot::End).0);
            let near = 3e-5 * component.size;
            let moves = was.0.distance(is.0) > near && end_was.distance(end_is) > near;
            let turns =
                component.end_handle().allows().rotates && angle_of(was.1.inverse() * is.1) > 1e-4;
            if (moves || turns) && pin.from == frame {
                self.hold_at(component, index, frame, is)?;
                self.mend_across(component, pin.from, pin.until)?;
            } else if moves {
                let last = self.stage(component, frame - 1, Approach::Leaving)?;
                self.put_key(&last, frame - 1, &last.settled(&last.values), Sides::Ik, None);
                self.track_mut(component).pins[index].until = frame - 1;
            } else if turns {
                self.track_mut(component).pins[index].hold.turns = true;
            }
        }
        Ok(())
    }
}
