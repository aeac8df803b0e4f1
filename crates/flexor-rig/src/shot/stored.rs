//! Keys by name, as a file holds them.

use std::collections::BTreeMap;
use std::sync::Arc;

use flexor::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::Shot;
use super::track::{Key, KeyTrack, PinSpan, comes_from, index_at};
use crate::rig::{Component, Rig};
use crate::values::{ChannelSlot, ComponentChannels, Hold};
use crate::{Ease, EditError, Mix, Pivot, Space};

/// A shot's keys and pins in a form to store: by name, with defaults left out. Putting them back on the
/// same rig gives the same bits.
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
        let stored = |(&id, track): (&usize, &Arc<KeyTrack>)| {
            let component = self.rig.get(id);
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
        loaded.refuse_cycles(0..=u32::MAX)?;
        *self = loaded;
        Ok(())
    }
}

fn store_track(rig: &Rig, component: &Component, track: &KeyTrack) -> StoredTrack {
    let changed = |values: &ComponentChannels, wanted: fn(ChannelSlot) -> bool| {
        let channels = component
            .channels()
            .iter()
            .filter(|channel| wanted(channel.slot) && values[channel.slot] != channel.default);
        channels
            .map(|channel| (channel.name.clone(), values[channel.slot]))
            .collect::<BTreeMap<_, _>>()
    };
    let is_offset =
        |slot| matches!(slot, ChannelSlot::Goal(_) | ChannelSlot::Orient(_) | ChannelSlot::Pole(_));
    let key = |key: &Key| StoredKey {
        frame: key.frame,
        ease: key.ease,
        space: (key.values.space != component.defaults.space).then(|| rig.space(key.values.space)),
        channels: changed(&key.values, |_| true),
        arriving: key
            .arriving
            .map(|(_, offsets)| {
                changed(&ComponentChannels { offsets, ..key.values.clone() }, is_offset)
            })
            .unwrap_or_default(),
    };
    let pin = |pin: &PinSpan| StoredPin {
        from: pin.from,
        until: pin.until,
        fade: pin.fade,
        to: pin.hold.to.map(|bone| rig.skeleton().name(bone).to_owned()),
        pivot: pin.hold.pivot,
        turns: pin.hold.turns,
        position: pin.hold.position.to_array(),
        rotation: pin.hold.rotation.to_array(),
    };
    StoredTrack {
        mix: component.mix(),
        key: track.keys.iter().map(key).collect(),
        fk_key: track.fk_keys.iter().map(key).collect(),
        pin: track.pins.iter().map(pin).collect(),
    }
}

fn load_track(
    rig: &Rig,
    component: &Component,
    stored: &StoredTrack,
) -> Result<KeyTrack, EditError> {
    let name = component.name();
    if stored.mix != component.mix() || !(component.is_layered() || stored.fk_key.is_empty()) {
        return Err(EditError::invalid(name, "has keys that were made with another `mix`"));
    }
    let (keys, fk_keys) =
        (load_keys(rig, component, &stored.key)?, load_keys(rig, component, &stored.fk_key)?);
    let mut pins: Vec<PinSpan> = Vec::new();
    for pin in &stored.pin {
        let invalid = |problem: &str| {
            EditError::invalid(name, format!("has a pin from frame {} that {problem}", pin.from))
        };
        if pin.until < pin.from || pins.last().is_some_and(|last| last.until > pin.from) {
            return Err(invalid("is out of order"));
        }
        if index_at(&keys, pin.from).and(index_at(&keys, pin.until)).is_err() {
            return Err(invalid("lacks a key at one end"));
        }
        let to = pin.to.as_ref().map(|name| rig.figure().find_bone(name)).transpose()?;
        let hold = Hold {
            to,
            pivot: pin.pivot,
            turns: pin.turns,
            ..Hold::new(Vec3::from(pin.position), Quat::from_array(pin.rotation))
        };
        if !hold.is_usable() {
            return Err(invalid("has no usable position and rotation"));
        }
        pins.push(PinSpan { from: pin.from, until: pin.until, fade: pin.fade, hold });
    }
    Ok(KeyTrack { keys, fk_keys, pins })
}

fn load_keys(
    rig: &Rig,
    component: &Component,
    stored: &[StoredKey],
) -> Result<Vec<Key>, EditError> {
    let mut keys: Vec<Key> = Vec::with_capacity(stored.len());
    for key in stored {
        let invalid = |problem: String| {
            EditError::invalid(component.name(), format!("at frame {}: {problem}", key.frame))
        };
        if key.frame > Shot::MAX_FRAME || keys.last().is_some_and(|last| last.frame >= key.frame) {
            return Err(invalid("the key is out of order or too late".to_owned()));
        }
        let read = |channels: &BTreeMap<String, f32>| {
            let mut values = component.defaults.clone();
            let set = channels.iter().try_for_each(|(name, &value)| {
                component.set_channel(&mut values, name, value).map(drop)
            });
            set.map(|()| values).map_err(|error| invalid(error.to_string()))
        };
        let mut values = read(&key.channels)?;
        if let Some(space) = &key.space {
            values.space = rig.follow(space)?;
        }
        let switched_from = comes_from(&keys, key.frame, component.defaults.space)
            .filter(|&space| space != values.space);
        let arriving = switched_from.zip(Some(read(&key.arriving)?.offsets));
        keys.push(Key { frame: key.frame, ease: key.ease, values, arriving });
    }
    Ok(keys)
}
