//! A shot's keys and pins as a file holds them: by name, so that they do not depend on the order of a
//! rig's components or channels. The names of the fields here are the file format.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use flexor::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::Shot;
use super::cycles::refuse_cycles;
use super::face::FaceKey;
use super::time::KeyTime;
use super::track::{
    ALL_FRAMES, Arrival, FormerSpace, KeyTrack, Keyframe, LongTurn, PinSpan, find_key,
};
use crate::rig::{Component, ComponentId, Rig};
use crate::values::{ComponentChannels, Hold, LARGEST_VALUE, RotationSlot};
use crate::{Ease, Edit, EditError, Mix, Pivot, Space};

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

    /// The keys of all but these components.
    pub(crate) fn without(&self, components: &[&str]) -> Self {
        let mut others = self.clone();
        others.0.retain(|name, _| !components.contains(&name.as_str()));
        others
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StoredTrack {
    #[serde(skip_serializing_if = "is_default")]
    mix: Mix,
    #[serde(skip_serializing_if = "is_default")]
    closes_itself: bool,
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
    frame: KeyTime,
    #[serde(default, skip_serializing_if = "is_default")]
    ease: Ease,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    space: Option<Space>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    channels: BTreeMap<String, f32>,
    /// At a switch of space: the IK channels in the space of the key before.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    arriving: BTreeMap<String, f32>,
    /// The long turns from the key before, by the name that their three channels share.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    turns: BTreeMap<String, [f32; 3]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    former: Option<StoredFormerSpace>,
    #[serde(default, skip_serializing_if = "is_default")]
    ends_switch: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredFormerSpace {
    space: Space,
    #[serde(default, skip_serializing_if = "is_default")]
    path: f32,
    #[serde(default, skip_serializing_if = "is_default")]
    look: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredPin {
    from: KeyTime,
    until: KeyTime,
    #[serde(default)]
    fade: KeyTime,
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
        let face = (!self.face_keys.is_empty())
            .then(|| (Edit::FACE.to_owned(), store_face(&self.face_keys)));
        Keys(self.keyed_tracks().iter().map(stored).chain(face).collect())
    }

    /// This shot with stored keys and pins in place of its own, and any loop not yet closed.
    pub(crate) fn with_stored_keys(&self, keys: &Keys) -> Result<Self, EditError> {
        let mut loaded = Self {
            tracks: BTreeMap::new(),
            face_keys: Arc::default(),
            shot_loop: None,
            ..self.clone()
        };
        for (name, stored) in &keys.0 {
            if self.rig.is_face(name) {
                loaded.face_keys = load_face(&self.rig, stored)?.into();
                continue;
            }
            let component = self.rig.find_component(name)?;
            let track = load_track(&self.rig, component, stored)?;
            if !track.is_empty() && loaded.tracks.insert(component.id, Arc::new(track)).is_some() {
                return Err(EditError::invalid(name, "has two sets of keys"));
            }
        }
        refuse_cycles(&loaded, ALL_FRAMES)?;
        Ok(loaded)
    }
}

/// The face has only frames, eases and channels.
fn plain_key(frame: KeyTime, ease: Ease, channels: BTreeMap<String, f32>) -> StoredKey {
    StoredKey {
        frame,
        ease,
        space: None,
        channels,
        arriving: BTreeMap::new(),
        turns: BTreeMap::new(),
        former: None,
        ends_switch: false,
    }
}

fn store_face(keys: &[FaceKey]) -> StoredTrack {
    let key =
        keys.iter().map(|key| plain_key(key.frame, key.ease, (*key.offsets).clone())).collect();
    StoredTrack { key, ..StoredTrack::default() }
}

fn load_face(rig: &Rig, stored: &StoredTrack) -> Result<Vec<FaceKey>, EditError> {
    let plain = |key: &StoredKey| plain_key(key.frame, key.ease, key.channels.clone());
    if *stored
        != (StoredTrack { key: stored.key.iter().map(plain).collect(), ..StoredTrack::default() })
    {
        return Err(EditError::invalid(
            Edit::FACE,
            "has only keys of a frame, an ease and channels",
        ));
    }
    let mut keys: Vec<FaceKey> = Vec::with_capacity(stored.key.len());
    for &StoredKey { frame, ease, ref channels, .. } in &stored.key {
        let invalid = |problem: &dyn fmt::Display| {
            EditError::invalid(Edit::FACE, format!("at frame {frame}: {problem}"))
        };
        if frame > Shot::MAX_FRAME.into() || keys.last().is_some_and(|last| last.frame >= frame) {
            return Err(invalid(&"the key is out of order or too late"));
        }
        let mut offsets = BTreeMap::new();
        for (name, &offset) in channels {
            if !(-LARGEST_VALUE..=LARGEST_VALUE).contains(&offset) {
                return Err(invalid(&format_args!("{name:?} is {offset}, which is out of range")));
            }
            let settings = rig.find_face_settings(name).map_err(|error| invalid(&error))?;
            offsets.extend(settings.into_iter().map(|setting| (setting.to_owned(), offset)));
        }
        keys.push(FaceKey { frame, ease, offsets: offsets.into() });
    }
    Ok(keys)
}

fn store_track(rig: &Rig, component: &Component, track: &KeyTrack) -> StoredTrack {
    let store_keys =
        |keys: &[Keyframe]| keys.iter().map(|key| store_key(rig, component, key)).collect();
    StoredTrack {
        mix: component.mix(),
        closes_itself: track.closes_itself,
        key: store_keys(&track.keys),
        fk_key: store_keys(&track.fk_keys),
        pin: track.pins.iter().map(|pin| store_pin(rig, pin)).collect(),
    }
}

fn store_key(rig: &Rig, component: &Component, key: &Keyframe) -> StoredKey {
    let arriving = key.arrival.map(|Arrival { offsets, .. }| {
        store_channels(component, &ComponentChannels { offsets, ..component.defaults.clone() })
    });
    let named_turn = |turn: &LongTurn| {
        Some((rotation_name(component, turn.slot)?.to_owned(), turn.degrees.to_array()))
    };
    StoredKey {
        frame: key.frame,
        ease: key.ease,
        space: (key.values.space != component.defaults.space)
            .then(|| rig.named_space(key.values.space)),
        channels: store_channels(component, &key.values),
        arriving: arriving.unwrap_or_default(),
        turns: key.turns.iter().filter_map(named_turn).collect(),
        former: key.former.map(|FormerSpace { space, path, look }| StoredFormerSpace {
            space: rig.named_space(space),
            path,
            look,
        }),
        ends_switch: key.ends_switch,
    }
}

/// What the names of a rotation's three channels start with, if the component has them.
fn rotation_name(component: &Component, slot: RotationSlot) -> Option<&str> {
    let x = component.channels().iter().find(|channel| channel.slot == slot.channels()[0])?;
    x.name.strip_suffix(".x")
}

fn load_turn(component: &Component, name: &str, degrees: [f32; 3]) -> Result<LongTurn, EditError> {
    let x = component.channel(&format!("{name}.x"))?;
    let slot = RotationSlot::all(&component.defaults).find(|slot| slot.channels()[0] == x.slot);
    let slot = slot.ok_or_else(|| EditError::invalid(name, "is no rotation"))?;
    for angle in degrees {
        x.check(angle)?;
    }
    Ok(LongTurn { slot, degrees: degrees.into() })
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
    Ok(KeyTrack { keys, fk_keys, pins, closes_itself: stored.closes_itself })
}

fn load_keys(
    rig: &Rig,
    component: &Component,
    stored: &[StoredKey],
) -> Result<Vec<Keyframe>, EditError> {
    let mut keys: Vec<Keyframe> = Vec::with_capacity(stored.len());
    for StoredKey { frame, ease, space, channels, arriving, turns, former, ends_switch } in stored {
        let invalid = |problem: &dyn fmt::Display| {
            EditError::invalid(component.name(), format!("at frame {frame}: {problem}"))
        };
        if *frame > Shot::MAX_FRAME.into() || keys.last().is_some_and(|last| last.frame >= *frame) {
            return Err(invalid(&"the key is out of order or too late"));
        }
        let mut values = load_channels(component, channels).map_err(|error| invalid(&error))?;
        if let Some(space) = space {
            values.space = rig.resolve_space(space)?;
        }
        let offsets = load_channels(component, arriving).map_err(|error| invalid(&error))?.offsets;
        let mut key =
            Keyframe { ends_switch: *ends_switch, ..Keyframe::new(*frame, *ease, values) };
        for (name, &degrees) in turns {
            key.turns.push(load_turn(component, name, degrees).map_err(|error| invalid(&error))?);
        }
        if let Some(StoredFormerSpace { space, path, look }) = former {
            if ![path, look].iter().all(|setting| (0.0..=1.0).contains(*setting)) {
                return Err(invalid(&"a former `path` or `look` runs from 0 to 1"));
            }
            key.former =
                Some(FormerSpace { space: rig.resolve_space(space)?, path: *path, look: *look });
        }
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
        if find_key(keys, pin.from).is_err() || pin.until > Shot::MAX_FRAME.into() {
            return Err(invalid("starts on no key, or ends too late"));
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
