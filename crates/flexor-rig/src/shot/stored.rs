//! A shot's keys and pins as a file holds them: by name, so that they do not depend on the order of a
//! rig's components or channels. The names of the fields here are the file format.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use flexor::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::Shot;
use super::cycles::refuse_cycles;
use super::track::{ALL_FRAMES, Arrival, KeyTrack, Keyframe, PinSpan, find_key};
use crate::rig::{Component, ComponentId, Rig};
use crate::values::{ComponentChannels, Hold};
use crate::{Ease, EditError, Mix, Pivot, Space};

/// A shot's keys and pins in a form to store with serde: by name, with defaults left out.
///
/// [`Shot::keys`] makes one. [`Shot::set_keys`] puts it back, and on the same rig gives the same bits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Keys(BTreeMap<String, StoredTrack>);

impl Keys {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StoredTrack {
    #[serde(skip_serializing_if = "is_default")]
    mix: Mix,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    key: Vec<StoredKey>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fk_key: Vec<StoredKey>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pin: Vec<StoredPin>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredKey {
    frame: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    ease: Ease,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    space: Option<Space>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    channels: BTreeMap<String, f32>,
    /// At a switch of space: the IK channels in the space of the key before.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    arriving: BTreeMap<String, f32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredPin {
    from: u32,
    until: u32,
    #[serde(default)]
    fade: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    to: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pivot: Pivot,
    #[serde(default, skip_serializing_if = "is_default")]
    turns: bool,
    position: [f32; 3],
    rotation: [f32; 4],
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Shot {
    /// The keys and pins, to be stored.
    pub fn keys(&self) -> Keys {
        let stored = |(&id, track): (&ComponentId, &Arc<KeyTrack>)| {
            let component = self.rig.component_at(id);
            (component.name().to_owned(), store_track(&self.rig, component, track))
        };
        Keys(self.tracks.iter().map(stored).collect())
    }

    /// Replaces every key and pin with stored ones, exactly as they were. Set the base, the rate and
    /// looping first.
    ///
    /// # Errors
    /// They name something that the rig lacks, a value is out of range, or they make a cycle.
    pub fn set_keys(&mut self, keys: &Keys) -> Result<(), EditError> {
        let mut loaded = Self { tracks: BTreeMap::new(), ..self.clone() };
        for (name, stored) in &keys.0 {
            let component = self.rig.find_component(name)?;
            let track = load_track(&self.rig, component, stored)?;
            if !track.is_empty() && loaded.tracks.insert(component.id, Arc::new(track)).is_some() {
                return Err(EditError::invalid(name, "has two sets of keys"));
            }
        }
        refuse_cycles(&loaded, ALL_FRAMES)?;
        *self = loaded;
        Ok(())
    }
}

fn store_track(rig: &Rig, component: &Component, track: &KeyTrack) -> StoredTrack {
    let store_keys =
        |keys: &[Keyframe]| keys.iter().map(|key| store_key(rig, component, key)).collect();
    StoredTrack {
        mix: component.mix(),
        key: store_keys(&track.keys),
        fk_key: store_keys(&track.fk_keys),
        pin: track.pins.iter().map(|pin| store_pin(rig, pin)).collect(),
    }
}

fn store_key(rig: &Rig, component: &Component, key: &Keyframe) -> StoredKey {
    let arriving = key.arrival.map(|Arrival { offsets, .. }| {
        store_channels(component, &ComponentChannels { offsets, ..component.defaults.clone() })
    });
    StoredKey {
        frame: key.frame,
        ease: key.ease,
        space: (key.values.space != component.defaults.space)
            .then(|| rig.named_space(key.values.space)),
        channels: store_channels(component, &key.values),
        arriving: arriving.unwrap_or_default(),
    }
}

/// The channels that differ from their defaults.
fn store_channels(component: &Component, values: &ComponentChannels) -> BTreeMap<String, f32> {
    let changed =
        component.channels().iter().filter(|channel| values[channel.slot] != channel.default);
    changed.map(|channel| (channel.name.clone(), values[channel.slot])).collect()
}

fn store_pin(rig: &Rig, pin: &PinSpan) -> StoredPin {
    StoredPin {
        from: pin.from,
        until: pin.until,
        fade: pin.fade,
        to: pin.hold.to.map(|bone| rig.skeleton().name(bone).to_owned()),
        pivot: pin.hold.pivot,
        turns: pin.hold.turns,
        position: pin.hold.position.to_array(),
        rotation: pin.hold.rotation.to_array(),
    }
}

fn load_track(
    rig: &Rig,
    component: &Component,
    stored: &StoredTrack,
) -> Result<KeyTrack, EditError> {
    let has_stray_fk_keys = !component.is_layered() && !stored.fk_key.is_empty();
    if stored.mix != component.mix() || has_stray_fk_keys {
        let problem = "has keys that were made with another `mix`";
        return Err(EditError::invalid(component.name(), problem));
    }
    let keys = load_keys(rig, component, &stored.key)?;
    let fk_keys = load_keys(rig, component, &stored.fk_key)?;
    let pins = load_pins(rig, component, &stored.pin, &keys)?;
    Ok(KeyTrack { keys, fk_keys, pins })
}

fn load_keys(
    rig: &Rig,
    component: &Component,
    stored: &[StoredKey],
) -> Result<Vec<Keyframe>, EditError> {
    let mut keys: Vec<Keyframe> = Vec::with_capacity(stored.len());
    for StoredKey { frame, ease, space, channels, arriving } in stored {
        let invalid = |problem: &dyn fmt::Display| {
            EditError::invalid(component.name(), format!("at frame {frame}: {problem}"))
        };
        if *frame > Shot::MAX_FRAME || keys.last().is_some_and(|last| last.frame >= *frame) {
            return Err(invalid(&"the key is out of order or too late"));
        }
        let mut values = load_channels(component, channels).map_err(|error| invalid(&error))?;
        if let Some(space) = space {
            values.space = rig.resolve_space(space)?;
        }
        let offsets = load_channels(component, arriving).map_err(|error| invalid(&error))?.offsets;
        let mut key = Keyframe { frame: *frame, ease: *ease, values, arrival: None };
        let old_space = key.switches_from(&keys, component.defaults.space);
        key.arrival = old_space.map(|space| Arrival { space, offsets });
        keys.push(key);
    }
    Ok(keys)
}

fn load_channels(
    component: &Component,
    stored: &BTreeMap<String, f32>,
) -> Result<ComponentChannels, EditError> {
    let mut values = component.defaults.clone();
    for (name, &value) in stored {
        component.set_channel(&mut values, name, value)?;
    }
    Ok(values)
}

fn load_pins(
    rig: &Rig,
    component: &Component,
    stored: &[StoredPin],
    keys: &[Keyframe],
) -> Result<Vec<PinSpan>, EditError> {
    let mut pins: Vec<PinSpan> = Vec::new();
    for pin in stored {
        let invalid = |problem: &str| {
            let problem = format!("has a pin from frame {} that {problem}", pin.from);
            EditError::invalid(component.name(), problem)
        };
        if pin.until < pin.from || pins.last().is_some_and(|last| last.until > pin.from) {
            return Err(invalid("is out of order"));
        }
        if find_key(keys, pin.from).is_err() || find_key(keys, pin.until).is_err() {
            return Err(invalid("lacks a key at one end"));
        }
        let hold = Hold {
            to: pin.to.as_ref().map(|name| rig.figure().find_bone(name)).transpose()?,
            pivot: pin.pivot,
            turns: pin.turns,
            ..Hold::new(Vec3::from(pin.position), Quat::from_array(pin.rotation))
        };
        if !hold.is_usable() {
            return Err(invalid("has no usable position and rotation"));
        }
        pins.push(PinSpan { from: pin.from, until: pin.until, fade: pin.fade, hold });
    }
    Ok(pins)
}
