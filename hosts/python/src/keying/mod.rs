//! Edits on a host's own curves. `flexor._keying` describes the calls.
//!
//! The rules are those of [`HostedShot`]. This module adds what only a host has: times that are not
//! whole frames, changes that are shown but not keyed, and one value for each frame of a curve.

mod frames;
mod playback;
mod switches;
mod timeline;

use std::sync::Arc;

use flexor_rig::{
    Component, Ease, Edit, EditError, HostKey, HostPin, HostTrack, HostedShot, Operation, Rig,
};
use pyo3::prelude::*;

use crate::channels::{PyChannels, warning_records};
use crate::convert::{Any, Record, from_json, invalid};
use crate::rig::PyRig;
use playback::HostSample;
use timeline::{GivenTimeline, LentTimeline, is_layered, key_at, key_of};

/// A shown pin is off its keyed place beyond this: a share of the component's size, or a difference
/// between quaternions.
const DISPLACED: f32 = 1e-5;

/// The channels after an edit that keys nothing, the components that it edited, and its warnings.
#[pyfunction]
pub(crate) fn show_edit<'py>(
    py: Python<'py>,
    rig: &PyRig,
    shown: &Any<'py>,
    edit: &str,
    time: f64,
) -> PyResult<(PyChannels, Vec<String>, Vec<Record<'py>>)> {
    let rig = &rig.0;
    let shown = Arc::new(HostSample::read(rig, shown)?);
    let mut edit: Edit = from_json(edit)?;
    // Only the warnings tell the frame.
    let frame = time.round() as u32;
    edit.frame = frame;

    let mut shot = HostedShot::new(rig.clone(), 30.0, shown.clone()).map_err(invalid)?;
    for component in rig.components() {
        // A hold of less than full weight is a pin's fade, which an edit there does not move.
        let hold = shown.channels.hold(component.name()).filter(|hold| hold.weight >= 1.0);
        if let Some(hold) = hold {
            let track = HostTrack {
                keys: vec![key_of(&shown.channels, component, frame, Ease::default())],
                fk_keys: Vec::new(),
                pins: vec![HostPin { from: frame, until: frame, fades: [0.0; 2], hold }],
            };
            shot.set_track(component, &track).map_err(invalid)?;
        }
    }
    let warnings = shot.apply(&edit).map_err(invalid)?;
    let names = edited_since(&shot, rig, 0).map(|component| component.name().to_owned()).collect();
    let channels = PyChannels { rig: rig.clone(), channels: shot.channels(frame) };
    Ok((channels, names, warning_records(py, &warnings)?))
}

/// A `flexor._keying.TrackChange` for each component that an edit keys.
#[pyfunction]
pub(crate) fn key_edit<'py>(
    py: Python<'py>,
    timeline: GivenTimeline<'py>,
    shown: &Any<'py>,
    edit: &str,
    time: f64,
    until: Option<f64>,
) -> PyResult<Vec<Record<'py>>> {
    let mut lent = LentTimeline::new(&timeline, &[time, until.unwrap_or(time)])?;
    let mut edit: Edit = from_json(edit)?;
    edit.frame = lent.curves.numbers.frame(time);
    if let (Operation::Pin(pin), Some(until)) = (&mut edit.operation, until) {
        pin.until = lent.curves.numbers.frame(until);
    }
    let rig = lent.rig.clone();
    let shown = HostSample::read(&rig, shown)?;

    let edited = lent.apply(&rig, shown, &edit);
    let changes = lent.checked(edited)?.into_iter().map(|component| {
        // A key that is set again keeps its values, but some of its curves may lack it.
        let is_set = |key: &HostKey| match &edit.operation {
            Operation::DeleteKey | Operation::Unpin => false,
            Operation::Space(space) => key.frame >= edit.frame && key.space == *space,
            Operation::Key | Operation::Reset => key.frame == edit.frame,
            _ => key.frame == edit.frame && !is_layered(component),
        };
        lent.track_change(py, component, is_set)
    });
    changes.collect()
}

/// A `flexor._keying.TrackChange` for each of these components, with its switches made sound.
#[pyfunction]
pub(crate) fn key_switches<'py>(
    py: Python<'py>,
    timeline: GivenTimeline<'py>,
    components: Vec<String>,
) -> PyResult<Vec<Record<'py>>> {
    let mut lent = LentTimeline::new(&timeline, &[])?;
    let rig = lent.rig.clone();
    let mut changes = Vec::new();
    for name in &components {
        let component = rig.find_component(name).map_err(invalid)?;
        let led_in = lent.lead_in_everywhere(component);
        lent.checked(led_in)?;
        changes.push(lent.track_change(py, component, |_| false)?);
    }
    Ok(changes)
}

/// A `flexor._keying.TrackChange` for each component with keys that edits have put out of step.
#[pyfunction]
pub(crate) fn settle_keys<'py>(
    py: Python<'py>,
    timeline: GivenTimeline<'py>,
    reaches: Vec<(String, (f64, f64))>,
) -> PyResult<Vec<Record<'py>>> {
    let mut lent = LentTimeline::new(&timeline, &[])?;
    let rig = lent.rig.clone();
    for (name, (first, last)) in &reaches {
        let frames = lent.curves.numbers.frame(*first)..=lent.curves.numbers.frame(*last);
        lent.shot.settle_followers(rig.find_component(name).map_err(invalid)?, frames);
    }
    let mut changes = Vec::new();
    for component in rig.components() {
        let has_changed = lent.restore_keys_in_fades(component);
        if lent.checked(has_changed)? {
            changes.push(lent.track_change(py, component, |_| false)?);
        }
    }
    Ok(changes)
}

/// The components that a shot has keyed, leaving out its first `earlier` writes.
fn edited_since<'a>(
    shot: &HostedShot,
    rig: &'a Rig,
    earlier: usize,
) -> impl Iterator<Item = &'a Component> + use<'a> {
    let edited = shot.edited().split_off(earlier);
    let components = rig.components().iter();
    components.filter(move |component| edited.iter().any(|(name, _)| name == component.name()))
}

impl LentTimeline {
    /// Applies an edit to the pose as it is shown, and returns the components that it keyed.
    fn apply<'a>(
        &mut self,
        rig: &'a Rig,
        shown: HostSample,
        edit: &Edit,
    ) -> Result<Vec<&'a Component>, EditError> {
        if !matches!(edit.operation, Operation::DeleteKey | Operation::Unpin) {
            for component in rig.components() {
                self.start_from_shown(component, &shown, edit.frame)?;
            }
            self.curves.show(edit.frame, shown.clone());
            for component in rig.components() {
                self.move_pin_as_shown(component, &shown, edit.frame)?;
            }
        }
        let earlier = self.shot.edited().len();
        if let Operation::Space(space) = &edit.operation {
            let component = rig.find_component(&edit.on)?;
            self.key_before_switch(component, edit.frame, space)?;
        }
        self.shot.apply(edit)?;

        let edited: Vec<_> = edited_since(&self.shot, rig, earlier).collect();
        for component in &edited {
            self.ease_new_keys(component)?;
            self.update_lead_ins(component)?;
        }
        Ok(edited)
    }

    /// Gives a component's key at this frame, if it has one, the values that are shown. The host
    /// hears of that only if the edit goes on to key the component.
    fn start_from_shown(
        &mut self,
        component: &Component,
        shown: &HostSample,
        frame: u32,
    ) -> Result<(), EditError> {
        let mut track = self.shot.track(component);
        let keys = track.keys.iter_mut().chain(&mut track.fk_keys);
        for key in keys.filter(|key| key.frame == frame) {
            *key = key_of(&shown.channels, component, frame, key.ease);
        }
        self.shot.set_track(component, &track)
    }

    /// A pinned end that was dragged with no key is shown with its hold somewhere else. This makes
    /// that drag as an edit, so that the pin is moved or released as it would have been then.
    fn move_pin_as_shown(
        &mut self,
        component: &Component,
        shown: &HostSample,
        frame: u32,
    ) -> Result<(), EditError> {
        let mut track = self.shot.track(component);
        let pin = track.pins.iter().rfind(|pin| (pin.from..=pin.until).contains(&frame));
        let (Some(pin), Some(hold)) = (pin, shown.channels.hold(component.name())) else {
            return Ok(());
        };
        let end = component.end_handle();
        let has_moved = !hold.position.abs_diff_eq(pin.hold.position, DISPLACED * component.size());
        let has_turned = !hold.rotation.abs_diff_eq(pin.hold.rotation, DISPLACED);
        if !has_moved && !has_turned {
            return Ok(());
        }
        let Some(place) = shown.channels.evaluate(&shown.base)?.handle(end.path()) else {
            return Ok(());
        };

        // With a key here, the edits start from the keyed hold and not from the shown one.
        if key_at(&track.keys, frame).is_none() {
            let index = track.keys.partition_point(|key| key.frame < frame);
            track.keys.insert(index, key_of(&shown.channels, component, frame, self.ease));
            self.shot.set_track(component, &track)?;
        }
        if has_moved && end.allows().moves {
            self.shot.apply(&Edit::new(frame, end.path(), Operation::MoveTo(place.position)))?;
        }
        if has_turned && end.allows().rotates {
            self.shot.apply(&Edit::new(frame, end.path(), Operation::RotateTo(place.rotation)))?;
        }
        self.start_from_shown(component, shown, frame)
    }

    fn ease_new_keys(&mut self, component: &Component) -> Result<(), EditError> {
        let old = self.original.track(component);
        let mut track = self.shot.track(component);
        for (old, new) in [(&old.keys, &mut track.keys), (&old.fk_keys, &mut track.fk_keys)] {
            for key in new.iter_mut().filter(|key| key_at(old, key.frame).is_none()) {
                key.ease = self.ease;
            }
        }
        self.shot.set_track(component, &track)
    }

    /// Takes back the changes to keys that a pin partly holds, which only reshaped curves have. Such
    /// a key does not describe the pose that is seen. Returns whether any change is left.
    fn restore_keys_in_fades(&mut self, component: &Component) -> Result<bool, EditError> {
        let old = self.original.track(component);
        let mut track = self.shot.track(component);
        for (old, new) in old.keys.iter().zip(&mut track.keys).filter(|(old, new)| old != new) {
            let hold = self.curves.sample(old.frame).channels.hold(component.name());
            if hold.is_some_and(|hold| hold.weight < 1.0) {
                new.clone_from(old);
            }
        }
        self.shot.set_track(component, &track)?;
        Ok(track.keys != old.keys)
    }

    fn track_change<'py>(
        &self,
        py: Python<'py>,
        component: &Component,
        also_written: impl Fn(&HostKey) -> bool,
    ) -> PyResult<Record<'py>> {
        Ok(record!(py, {
            component: component.name(),
            keys: self.key_changes(py, component, also_written)?,
            pins: self.pin_changes(py, component)?,
            reach: self.reach(component),
        }))
    }
}
