//! A host's keys and pins as a shot, and that shot's changes as the host's keys and pins.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use flexor_rig::{
    Channels, Component, Ease, EditError, HostKey, HostPin, HostTrack, HostedShot, Mix, Rig, Space,
};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::frames::FrameNumbers;
use super::playback::PythonCurves;
use crate::channels::{hold_record, read_hold};
use crate::convert::{Any, Record, choose, invalid, word};
use crate::rig::PyRig;

const EASES: [(&str, Ease); 4] = [
    ("smooth", Ease::Smooth),
    ("spline", Ease::Spline),
    ("linear", Ease::Linear),
    ("step", Ease::Step),
];

/// A `flexor._keying.Timeline`.
#[derive(FromPyObject)]
pub(crate) struct GivenTimeline<'py> {
    rig: Any<'py>,
    fps: f32,
    start: f64,
    ease: String,
    tracks: Vec<GivenTrack<'py>>,
    play: Any<'py>,
}

#[derive(FromPyObject)]
struct GivenTrack<'py> {
    component: String,
    keys: GivenKeys<'py>,
    fk_keys: GivenKeys<'py>,
    pins: Vec<GivenPin<'py>>,
}

#[derive(FromPyObject)]
struct GivenKeys<'py> {
    times: Vec<f64>,
    eases: Vec<String>,
    spaces: Vec<String>,
    values: PyReadonlyArray1<'py, f32>,
}

#[derive(FromPyObject)]
struct GivenPin<'py> {
    first: f64,
    last: f64,
    fade_in: f64,
    fade_out: f64,
    hold: Any<'py>,
}

/// A host's timeline, on loan for one call.
pub(super) struct LentTimeline {
    pub(super) rig: Rig,
    pub(super) curves: Arc<PythonCurves>,
    /// The keys as the rules change them.
    pub(super) shot: HostedShot,
    /// The keys as the host has them.
    pub(super) original: HostedShot,
    /// The timing of new keys.
    pub(super) ease: Ease,
    /// The frame at which the host starts to play.
    pub(super) start: u32,
    /// By component, the host's own fade in and out of each pin, which a shot does not keep.
    given_fades: BTreeMap<String, Vec<[f64; 2]>>,
}

impl LentTimeline {
    /// `other_times` are those that the call is about, whether or not they have keys.
    pub(super) fn new(given: &GivenTimeline<'_>, other_times: &[f64]) -> PyResult<Self> {
        let rig = given.rig.getattr("_native")?.cast::<PyRig>()?.get().0.clone();
        let numbers = given.frame_numbers(other_times)?;
        let curves = Arc::new(PythonCurves::new(rig.clone(), given.play.clone().unbind(), numbers));
        let mut shot = HostedShot::new(rig.clone(), given.fps, curves.clone()).map_err(invalid)?;
        let mut given_fades = BTreeMap::new();
        for given_track in &given.tracks {
            let component = rig.find_component(&given_track.component).map_err(invalid)?;
            let track = given_track.read(&rig, component, &curves.numbers)?;
            shot.set_track(component, &track).map_err(invalid)?;
            let fades = given_track.pins.iter().map(|pin| [pin.fade_in, pin.fade_out]);
            given_fades.insert(component.name().to_owned(), fades.collect());
        }
        Ok(Self {
            original: shot.clone(),
            shot,
            ease: choose("ease", &given.ease, &EASES)?,
            start: curves.numbers.frame(given.start),
            given_fades,
            rig,
            curves,
        })
    }

    /// Raises what went wrong first: in the host's playing, or else in the edit.
    pub(super) fn checked<T>(&self, result: Result<T, EditError>) -> PyResult<T> {
        self.curves.check()?;
        result.map_err(|mut error| {
            if let EditError::Cycle { frame, .. } = &mut error {
                // A frame that the host calls by another number would only mislead.
                *frame = frame.filter(|&at| self.curves.numbers.time(at) == f64::from(at));
            }
            invalid(error)
        })
    }

    /// A `flexor._keying.KeyChange` for each of a component's keys that has come, gone or changed,
    /// and for each that is `also_written`.
    pub(super) fn key_changes<'py>(
        &self,
        py: Python<'py>,
        component: &Component,
        also_written: impl Fn(&HostKey) -> bool,
    ) -> PyResult<Vec<Record<'py>>> {
        let old = self.original.track(component);
        let new = self.shot.track(component);
        let mut changes = Vec::new();
        for (is_fk, old, new) in [(false, old.keys, new.keys), (true, old.fk_keys, new.fk_keys)] {
            let change = |frame: u32, key: Option<&HostKey>| -> PyResult<_> {
                let old_ease = key_at(&old, frame).map(|key| key.ease);
                let new_ease = key.map(|key| key.ease).filter(|&ease| Some(ease) != old_ease);
                Ok(record!(py, {
                    is_fk: is_fk,
                    time: self.curves.numbers.time(frame),
                    is_new: old_ease.is_none(),
                    values: key.map(|key| &key.values),
                    space: key.map(|key| key.space.to_string()),
                    ease: new_ease.map(word).transpose()?,
                }))
            };
            for gone in old.iter().filter(|key| key_at(&new, key.frame).is_none()) {
                changes.push(change(gone.frame, None)?);
            }
            for key in &new {
                if key_at(&old, key.frame) != Some(key) || also_written(key) {
                    changes.push(change(key.frame, Some(key))?);
                }
            }
        }
        Ok(changes)
    }

    /// A `flexor._keying.PinChange` for each pin that a component now has, unless none has changed.
    pub(super) fn pin_changes<'py>(
        &self,
        py: Python<'py>,
        component: &Component,
    ) -> PyResult<Option<Vec<Record<'py>>>> {
        let old = self.original.track(component).pins;
        let new = self.shot.track(component).pins;
        if new == old {
            return Ok(None);
        }
        let time = |frame: i64| self.curves.numbers.time(frame);
        let mut changes = Vec::new();
        for (index, pin) in new.iter().enumerate() {
            let first = i64::from(pin.from);
            // One curve holds every pin, so where two share a frame the earlier gives way.
            let next_first = new.get(index + 1).map_or(i64::MAX, |next| next.from.into());
            let last = i64::from(pin.until).min(next_first - 1);
            if last < first {
                continue;
            }
            // Fades are keyed on whole frames, and one of a single frame is a step.
            let [frames_in, frames_out] = pin.fades.map(|fade| fade.max(1.0) as i64);
            let mut fades =
                [time(first) - time(first - frames_in), time(last + frames_out) - time(last)];
            let mut is_changed = true;
            let origin = old.iter().position(|old| old.from == pin.from);
            if let Some(at) = origin {
                // A fade stays as the animator has it, unless a key now leaves it less room.
                let given = self.given_fades[component.name()][at];
                for (side, fade) in fades.iter_mut().enumerate() {
                    let has_same_room = old[at].fades[side] == pin.fades[side];
                    *fade = if has_same_room { given[side] } else { fade.min(given[side]) };
                }
                is_changed =
                    fades != given || last != i64::from(old[at].until) || pin.hold != old[at].hold;
            }
            changes.push(record!(py, {
                origin: origin,
                is_changed: is_changed,
                first: time(first),
                last: time(last),
                fade_in: fades[0],
                fade_out: fades[1],
                hold: hold_record(py, &self.rig, &pin.hold)?,
            }));
        }
        Ok(Some(changes))
    }

    /// The times over which edits to a component may have changed how it plays.
    pub(super) fn reach(&self, component: &Component) -> Option<(f64, f64)> {
        let edited = self.shot.edited().into_iter().filter(|(name, _)| name == component.name());
        let frames = edited.map(|(_, frames)| frames).reduce(hull)?;
        Some((self.curves.numbers.time(*frames.start()), self.curves.numbers.time(*frames.end())))
    }
}

fn hull(one: RangeInclusive<u32>, other: RangeInclusive<u32>) -> RangeInclusive<u32> {
    *one.start().min(other.start())..=*one.end().max(other.end())
}

pub(super) fn is_layered(component: &Component) -> bool {
    component.mix() != Mix::Synced
}

pub(super) fn key_at(keys: &[HostKey], frame: u32) -> Option<&HostKey> {
    keys.binary_search_by_key(&frame, |key| key.frame).ok().map(|index| &keys[index])
}

/// A key that holds what these channels have for a component.
pub(super) fn key_of(
    channels: &Channels,
    component: &Component,
    frame: u32,
    ease: Ease,
) -> HostKey {
    let name = component.name();
    let values = channels.values(name).into_iter().flatten().collect();
    HostKey { frame, ease, space: channels.space(name).unwrap_or(Space::Parent), values }
}

impl GivenTimeline<'_> {
    fn frame_numbers(&self, other_times: &[f64]) -> PyResult<FrameNumbers> {
        let mut times = vec![self.start];
        for track in &self.tracks {
            times.extend(track.keys.times.iter().chain(&track.fk_keys.times));
            times.extend(track.pins.iter().flat_map(|pin| [pin.first, pin.last]));
        }
        times.extend(other_times);
        if !times.iter().all(|time| time.is_finite()) {
            return Err(invalid("a time is not finite"));
        }
        Ok(FrameNumbers::new(times))
    }
}

impl GivenTrack<'_> {
    fn read(
        &self,
        rig: &Rig,
        component: &Component,
        numbers: &FrameNumbers,
    ) -> PyResult<HostTrack> {
        let mut pins = Vec::new();
        for pin in &self.pins {
            pins.push(HostPin {
                from: numbers.frame(pin.first),
                until: numbers.frame(pin.last),
                fades: [pin.fade_in, pin.fade_out].map(|fade| fade.round().max(1.0)),
                hold: read_hold(rig, &pin.hold)?,
            });
        }
        let keys = self.keys.read(component, numbers)?;
        Ok(HostTrack { keys, fk_keys: self.fk_keys.read(component, numbers)?, pins })
    }
}

impl GivenKeys<'_> {
    fn read(&self, component: &Component, numbers: &FrameNumbers) -> PyResult<Vec<HostKey>> {
        let count = self.times.len();
        let width = component.channels().len();
        let values = self.values.as_slice()?;
        if self.eases.len() != count || self.spaces.len() != count || values.len() != count * width
        {
            return Err(invalid(format!("the keys of {:?} are incomplete", component.name())));
        }
        let mut keys = Vec::with_capacity(count);
        for (index, row) in values.chunks_exact(width).enumerate() {
            keys.push(HostKey {
                frame: numbers.frame(self.times[index]),
                ease: choose("ease", &self.eases[index], &EASES)?,
                space: self.spaces[index].parse().map_err(invalid)?,
                values: row.to_vec(),
            });
        }
        keys.dedup_by_key(|key| key.frame);
        Ok(keys)
    }
}
