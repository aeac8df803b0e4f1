//! Every channel of a rig at one instant. A shot samples its keys into these, edits change them, and
//! evaluation reads them.

use std::collections::BTreeMap;

use crate::Space;
use crate::error::EditError;
use crate::rig::{Component, ComponentId, Rig};
use crate::values::{ComponentChannels, Hold};

/// Every channel of a rig at one instant: plain floats, with each component's space and pin.
///
/// [`Shot::channels`](crate::Shot::channels) samples them from keys. A host that has its own curves
/// sets them itself, and evaluates and edits them with no shot at all.
#[derive(Clone, Debug)]
pub struct Channels {
    rig: Rig,
    /// The components that have been set. Any other has its defaults.
    values: BTreeMap<ComponentId, ComponentChannels>,
}

/// By name.
impl Channels {
    /// The channels that leave the base pose as it is.
    pub fn new(rig: &Rig) -> Self {
        Self { rig: rig.clone(), values: BTreeMap::new() }
    }

    /// One of a component's [`channels`](Component::channels), such as `path` or `goal.x`.
    pub fn get(&self, component: &str, channel: &str) -> Option<f32> {
        let component = self.rig.component(component)?;
        let slot = component.channel(channel).ok()?.slot;
        Some(self.of(component)[slot])
    }

    /// All of a component's [`channels`](Component::channels), in their order.
    pub fn values(&self, component: &str) -> Option<impl Iterator<Item = f32>> {
        let component = self.rig.component(component)?;
        let values = self.of(component);
        Some(component.channels().iter().map(|channel| values[channel.slot]))
    }

    /// Sets one channel and no other. To keep FK and IK in step, [`apply`](Self::apply) an edit.
    ///
    /// # Errors
    /// There is no such channel, or the value is out of its range.
    pub fn set(&mut self, component: &str, channel: &str, value: f32) -> Result<(), EditError> {
        let (component, values) = self.entry(self.rig.component_key(component)?)?;
        component.set_channel(values, channel, value).map(drop)
    }

    /// What a component's end follows.
    pub fn space(&self, component: &str) -> Option<Space> {
        let component = self.rig.component(component)?;
        Some(self.rig.named_space(self.of(component).space))
    }

    /// Reads the component's offsets in another space from now on, so the pose may move.
    ///
    /// # Errors
    /// There is no such component or bone.
    pub fn set_space(&mut self, component: &str, space: &Space) -> Result<(), EditError> {
        let key = self.rig.component_key(component)?;
        let space = self.rig.resolve_space(space)?;
        let (_, values) = self.entry(key)?;
        values.space = space;
        Ok(())
    }

    /// What a component's pin holds, if it has one.
    pub fn hold(&self, component: &str) -> Option<Hold> {
        self.of(self.rig.component(component)?).hold
    }

    /// Pins a component, or with `None` lets it go.
    ///
    /// # Errors
    /// There is no such component or bone, or the hold's numbers are out of range.
    pub fn set_hold(&mut self, component: &str, hold: Option<Hold>) -> Result<(), EditError> {
        self.set_hold_at(self.rig.component_key(component)?, hold)
    }
}

/// A component of one rig, from [`Rig::component_key`]. In another rig it may mean any other, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ComponentKey(ComponentId);

/// A channel of one rig, from [`Rig::channel_key`]. In another rig it may mean any other, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChannelKey {
    component: ComponentKey,
    /// Its place in the component's channels.
    index: usize,
}

impl Rig {
    /// What [`Channels::set_hold_at`] takes in place of a component's name.
    ///
    /// # Errors
    /// Nothing has that name. The message gives the nearest.
    pub fn component_key(&self, component: &str) -> Result<ComponentKey, EditError> {
        Ok(ComponentKey(self.find_component(component)?.id))
    }

    /// What [`Channels::set_at`] takes in place of the names of a component and its channel.
    ///
    /// # Errors
    /// There is no such component or channel. The message gives the nearest.
    pub fn channel_key(&self, component: &str, channel: &str) -> Result<ChannelKey, EditError> {
        let component = self.find_component(component)?;
        let slot = component.channel(channel)?.slot;
        let index = component.channels().iter().take_while(|other| other.slot != slot).count();
        Ok(ChannelKey { component: ComponentKey(component.id), index })
    }
}

impl ComponentKey {
    fn find_in(self, rig: &Rig) -> Option<&Component> {
        let id_count = rig.components().len() + rig.skeleton().bone_count();
        (self.0 < id_count).then(|| rig.component_at(self.0))
    }
}

/// By key, for code that runs on every frame and should look up no names.
impl Channels {
    /// As [`get`](Self::get).
    pub fn get_at(&self, key: ChannelKey) -> Option<f32> {
        let component = key.component.find_in(&self.rig)?;
        let slot = component.channels().get(key.index)?.slot;
        Some(self.of(component)[slot])
    }

    /// As [`set`](Self::set). It allocates only the first time that a component is set.
    ///
    /// # Errors
    /// The value is out of its range, or the key means nothing in this rig.
    pub fn set_at(&mut self, key: ChannelKey, value: f32) -> Result<(), EditError> {
        let (component, values) = self.entry(key.component)?;
        let channel = component.channels().get(key.index).ok_or_else(foreign_key)?;
        values[channel.slot] = channel.check(value)?;
        Ok(())
    }

    /// As [`set_hold`](Self::set_hold). It allocates only the first time that a component is set.
    ///
    /// # Errors
    /// The hold's numbers or bone are out of range, or the key means nothing in this rig.
    pub fn set_hold_at(&mut self, key: ComponentKey, hold: Option<Hold>) -> Result<(), EditError> {
        if let Some(hold) = &hold {
            let bone_count = self.rig.skeleton().bone_count();
            if !hold.is_usable() || hold.to.is_some_and(|bone| bone.index() >= bone_count) {
                let problem = "needs a finite place, a weight from 0 to 1 and a bone in range";
                return Err(EditError::invalid("hold", problem));
            }
        }
        let (_, values) = self.entry(key)?;
        values.hold = hold.filter(|hold| hold.weight > 0.0);
        Ok(())
    }

    /// A component, with its channels to change. From now on it counts as set.
    fn entry(
        &mut self,
        key: ComponentKey,
    ) -> Result<(&Component, &mut ComponentChannels), EditError> {
        let component = key.find_in(&self.rig).ok_or_else(foreign_key)?;
        let values = self.values.entry(component.id).or_insert_with(|| component.defaults.clone());
        Ok((component, values))
    }
}

fn foreign_key() -> EditError {
    EditError::invalid("key", "is another rig's")
}

// A whole component at a time, for the rest of this crate.
impl Channels {
    pub(crate) fn rig(&self) -> &Rig {
        &self.rig
    }

    /// A component's channels: its defaults, if it has not been set.
    pub(crate) fn of<'a>(&'a self, component: &'a Component) -> &'a ComponentChannels {
        self.values.get(&component.id).unwrap_or(&component.defaults)
    }

    /// A component's channels, to change. From now on it counts as set.
    pub(crate) fn of_mut(&mut self, component: &Component) -> &mut ComponentChannels {
        self.values.entry(component.id).or_insert_with(|| component.defaults.clone())
    }

    pub(crate) fn is_set(&self, id: ComponentId) -> bool {
        self.values.contains_key(&id)
    }

    /// Gives a component its defaults again.
    pub(crate) fn unset(&mut self, id: ComponentId) {
        self.values.remove(&id);
    }

    /// The components that have been set, in the order of their ids.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (ComponentId, &ComponentChannels)> {
        self.values.iter().map(|(&id, values)| (id, values))
    }

    /// As [`iter`](Self::iter), to change them.
    pub(crate) fn iter_mut(
        &mut self,
    ) -> impl Iterator<Item = (&Component, &mut ComponentChannels)> {
        let rig = &self.rig;
        self.values.iter_mut().map(move |(&id, values)| (rig.component_at(id), values))
    }
}
