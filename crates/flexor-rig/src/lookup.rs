//! Channels and pins for a program that sets them every frame, with their names looked up once.

use crate::rig::{Component, ComponentId};
use crate::values::Values;
use crate::{Channels, EditError, Hold, Rig};

/// A component of one rig, from [`Rig::component_key`]. In another rig it may mean any other, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ComponentKey(ComponentId);

/// A channel of one rig, from [`Rig::channel_key`]. In another rig it may mean any other, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChannelKey {
    component: ComponentKey,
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

    fn at(&self, ComponentKey(id): ComponentKey) -> Option<&Component> {
        (id < self.components().len() + self.skeleton().bone_count()).then(|| self.get(id))
    }
}

impl Channels {
    /// As [`get`](Self::get).
    pub fn get_at(&self, key: ChannelKey) -> Option<f32> {
        let component = self.rig.at(key.component)?;
        Some(self.of(component)[component.channels().get(key.index)?.slot])
    }

    /// As [`set`](Self::set). It allocates only the first time that a component is set.
    ///
    /// # Errors
    /// The value is out of its range, or the key means nothing in this rig.
    pub fn set_at(&mut self, key: ChannelKey, value: f32) -> Result<(), EditError> {
        let (component, values) = self.at(key.component)?;
        let channel = component.channels().get(key.index).ok_or_else(foreign_key)?;
        values[channel.slot] = channel.check(value)?;
        Ok(())
    }

    /// As [`set_hold`](Self::set_hold). It allocates only the first time that a component is set.
    ///
    /// # Errors
    /// The hold's numbers or bone are out of range, or the key means nothing in this rig.
    pub fn set_hold_at(&mut self, key: ComponentKey, hold: Option<Hold>) -> Result<(), EditError> {
        let count = self.rig.skeleton().bone_count();
        if !hold.is_none_or(|hold| hold.is_usable() && hold.to.is_none_or(|to| to.index() < count))
        {
            let problem = "needs a finite place, a weight from 0 to 1 and a bone in range";
            return Err(EditError::invalid("hold", problem));
        }
        self.at(key)?.1.hold = hold.filter(|hold| hold.weight > 0.0);
        Ok(())
    }

    fn at(&mut self, key: ComponentKey) -> Result<(&Component, &mut Values), EditError> {
        let component = self.rig.at(key).ok_or_else(foreign_key)?;
        let values = self.values.entry(component.id).or_insert_with(|| component.defaults.clone());
        Ok((component, values))
    }
}

fn foreign_key() -> EditError {
    EditError::invalid("key", "is another rig's")
}
