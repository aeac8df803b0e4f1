//! The rules of keying, for a host that stores and plays its own curves.
//!
//! The host lends its keys and pins for one edit, and takes back what has changed. Between keys
//! its curves may run in any way, so the rules ask the host what plays there. For the same reason
//! the keys that follow an edit are brought into step in a second pass, once the host has written
//! the edit into its curves.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::host_curves::{HostCurves, HostLink};
use super::timeline::Timeline;
use super::{frame_store, repair};
use crate::pose_edit::fk_layer_of;
use crate::rig::{Component, Rig};
use crate::shot::checked_fps;
use crate::shot::time::KeyTime;
use crate::shot::track::{Approach, KeyTrack, Keyframe, PinSpan};
use crate::values::Hold;
use crate::{Channels, Ease, Edit, EditError, Shot, Space, Warning};

/// One component's keys and pins, each in order of frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostTrack {
    /// In a layered limb these are the IK layer, with the settings and the space.
    pub keys: Vec<HostKey>,
    /// The FK layer of a layered limb.
    pub fk_keys: Vec<HostKey>,
    /// One may start on the frame that the last ends on.
    pub pins: Vec<HostPin>,
}

/// A key. It has one space: a host holds the way into a switch as a key on the frame before.
#[derive(Clone, Debug, PartialEq)]
pub struct HostKey {
    /// Its frame.
    pub frame: u32,
    /// Its timing.
    pub ease: Ease,
    /// What the end follows.
    pub space: Space,
    /// One for each of [`Component::channels`]. Those out of range are brought into it.
    pub values: Vec<f32>,
}

/// A pin.
#[derive(Clone, Debug, PartialEq)]
pub struct HostPin {
    /// The first frame held.
    pub from: u32,
    /// The last frame held.
    pub until: u32,
    /// Over how many frames it eases in, and out. A shot takes the longer of the two, and gives
    /// back what the neighbouring keys leave room for.
    pub fades: [f64; 2],
    /// What it holds.
    pub hold: Hold,
}

/// A shot whose keys are on loan from a host.
#[derive(Clone, Debug)]
pub struct HostedShot(Timeline);

impl HostedShot {
    /// A shot with no keys.
    ///
    /// # Errors
    /// As [`Shot::set_fps`].
    pub fn new(rig: Rig, fps: f32, curves: Arc<dyn HostCurves>) -> Result<Self, EditError> {
        let shot = Shot { fps: Some(checked_fps(fps)?), ..Shot::new(rig) };
        let mut timeline = Timeline::new(shot);
        timeline.host = Some(HostLink { curves, unrepaired: Vec::new() });
        Ok(Self(timeline))
    }

    /// Replaces the keys and pins of one of the rig's components.
    ///
    /// # Errors
    /// Keys are out of order, or a key or a pin has a value or names a bone that cannot be used.
    pub fn set_track(&mut self, component: &Component, track: &HostTrack) -> Result<(), EditError> {
        let mut keys = self.load_keys(component, &track.keys)?;
        let mut fk_keys = self.load_keys(component, &track.fk_keys)?;
        if component.is_layered() {
            for key in &mut keys {
                key.values.take_fk_from(&component.defaults);
            }
            for key in &mut fk_keys {
                key.values = fk_layer_of(component, &key.values);
            }
        }
        let mut pins = Vec::new();
        for pin in &track.pins {
            // This checks the hold's numbers and its bone.
            Channels::new(self.rig()).set_hold(component.name(), Some(pin.hold))?;
            let fade = KeyTime::from_frames(pin.fades[0].max(pin.fades[1]).round());
            pins.push(PinSpan {
                from: pin.from.into(),
                until: pin.until.into(),
                fade,
                hold: pin.hold,
            });
        }
        let loaded = KeyTrack { keys, fk_keys, pins, closes_itself: false };
        if loaded.is_empty() {
            self.0.shot.tracks.remove(&component.id);
        } else {
            self.0.shot.tracks.insert(component.id, Arc::new(loaded));
        }
        Ok(())
    }

    /// The keys and pins of one of the rig's components.
    pub fn track(&self, component: &Component) -> HostTrack {
        let Some(track) = self.0.track(component) else { return HostTrack::default() };
        let key = |key: &Keyframe| HostKey {
            frame: key.frame.nearest_frame(),
            ease: key.ease,
            space: self.rig().named_space(key.values.space),
            values: component.channels().iter().map(|channel| key.values[channel.slot]).collect(),
        };
        let pin = |pin: &PinSpan| HostPin {
            from: pin.from.nearest_frame(),
            until: pin.until.nearest_frame(),
            fades: [track.fade_in(pin), track.fade_out(pin)],
            hold: pin.hold,
        };
        HostTrack {
            keys: track.keys.iter().map(key).collect(),
            fk_keys: track.fk_keys.iter().map(key).collect(),
            pins: track.pins.iter().map(pin).collect(),
        }
    }

    /// The channels at a frame: a component's key if it has one there, and else what the host plays.
    pub fn channels(&self, frame: u32) -> Channels {
        self.0.channels(frame.into(), Approach::Leaving)
    }

    /// The channels as a shot's own curves would give them, without asking the host.
    pub fn interpolated(&self, frame: u32) -> Channels {
        self.0.shot.channels_at(f64::from(frame))
    }

    /// As [`Shot::apply`], but what follows the edited components is left to
    /// [`settle_followers`](Self::settle_followers).
    ///
    /// # Errors
    /// As [`Shot::apply`].
    pub fn apply(&mut self, edit: &Edit) -> Result<Vec<Warning>, EditError> {
        let mut edited = self.0.clone();
        let applied =
            edited.attempt(|edited| frame_store::apply(edited, edit, edit.frame.into()))?;
        self.0 = edited;
        Ok(applied.warnings)
    }

    /// The components that edits have keyed so far, by name, each with the frames that may now play
    /// differently. A component can come more than once.
    pub fn edited(&self) -> Vec<(String, RangeInclusive<u32>)> {
        let unrepaired = self.0.host.iter().flat_map(|host| &host.unrepaired);
        unrepaired
            .map(|(id, frames)| {
                (
                    self.rig().component_at(*id).name().into(),
                    frames.start().nearest_frame()..=frames.end().nearest_frame(),
                )
            })
            .collect()
    }

    /// Brings FK and IK into agreement over these frames, in the keys of a component and of all
    /// that it can move.
    pub fn settle_followers(&mut self, component: &Component, frames: RangeInclusive<u32>) {
        let (first, last) = frames.into_inner();
        repair::reconcile_followers(&mut self.0, component, first.into()..=last.into());
    }

    fn rig(&self) -> &Rig {
        self.0.shot.rig()
    }

    fn load_keys(
        &self,
        component: &Component,
        keys: &[HostKey],
    ) -> Result<Vec<Keyframe>, EditError> {
        let in_order = keys.is_sorted_by(|early, late| early.frame < late.frame);
        if !in_order || keys.last().is_some_and(|last| last.frame > Shot::MAX_FRAME) {
            return Err(EditError::invalid(component.name(), "has a key out of order or too late"));
        }
        let load = |key: &HostKey| {
            let mut values = component.defaults.clone();
            for (channel, value) in component.channels().iter().zip(&key.values) {
                let range = channel.range();
                values[channel.slot] = channel.check(value.clamp(*range.start(), *range.end()))?;
            }
            values.space = self.rig().resolve_space(&key.space)?;
            Ok(Keyframe::new(key.frame.into(), key.ease, values))
        };
        keys.iter().map(load).collect()
    }
}
