//! Carrying keys over to a corrected rig.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::keying::Sides;
use crate::rig::{Component, Rig};
use crate::shot::track::{Approach, KeyTrack, put};
use crate::values::{ChannelSlot, ComponentChannels};
use crate::{EditError, Shot};

impl Shot {
    /// The same shot on another rig of the same bones, with the names of any components whose keys
    /// were left behind because the new rig lacks them.
    ///
    /// Keys are offsets, so they ride on a changed rest pose. Where a limb's `mix` or number of joints
    /// has changed, each key is posed again with its end and pole where they were.
    ///
    /// # Errors
    /// The rig has another number of bones, or the keys make a cycle on it.
    pub fn with_rig(&self, rig: &Rig) -> Result<(Self, Vec<String>), EditError> {
        let (old_count, count) = (self.rig.skeleton().bone_count(), rig.skeleton().bone_count());
        if old_count != count {
            return Err(EditError::invalid(
                "rig",
                format!("has {count} bones, but the shot has {old_count}"),
            ));
        }
        let mut shot = Self { rig: rig.clone(), tracks: BTreeMap::new(), ..self.clone() };
        let (mut left_behind, mut changed) = (Vec::new(), Vec::new());
        for (&id, track) in &self.tracks {
            let old = self.rig.get(id);
            let is_jointed = |component: &Component| component.limb().map(|limb| limb.is_chain());
            let fits = |new: &&Component| {
                is_jointed(new) == is_jointed(old)
                    && (new.limb().is_some() || new.kind() == old.kind())
            };
            let Some(new) = rig.component(old.name()).filter(fits) else {
                left_behind.push(old.name().to_owned());
                continue;
            };
            let is_alike = (new.mix(), new.handles().len()) == (old.mix(), old.handles().len());
            shot.tracks.insert(new.id, Arc::new(carried_track(track, old, new, is_alike)));
            if !is_alike {
                changed.push((old, new));
            }
        }
        shot.refuse_cycles(0..=u32::MAX)?;
        for (old, new) in changed {
            for frame in self.tracks[&old.id].frames() {
                shot.pose_again(self, old, new, frame)?;
            }
            shot.mend_arrivals(new, 0..=u32::MAX)?;
        }
        shot.settle_every_key();
        Ok((shot, left_behind))
    }

    fn pose_again(
        &mut self,
        source: &Self,
        old: &Component,
        new: &Component,
        frame: u32,
    ) -> Result<(), EditError> {
        let (was, stage) = (
            source.stage(old, frame, Approach::Leaving)?,
            self.stage(new, frame, Approach::Leaving)?,
        );
        let mut values = stage.settled(&carried_values(&was.values, new, false));
        let (old_end, end) = (was.place(&was.values, old.end_handle().part), new.end_handle());
        values = stage.moved(&values, end.part, old_end.0);
        if end.allows().rotates {
            let pole = crate::rig::HandleKind::Pole;
            values = stage.moved(&values, pole, was.place(&was.values, pole).0);
            let turn_from_rest = old_end.1 * old.end_handle().rest_rotation.as_dquat().inverse();
            values = stage.turned_to(
                &values,
                values.joints.len() - 1,
                turn_from_rest * end.rest_rotation.as_dquat(),
            );
        }
        self.put_key(&stage, frame, &values, Sides::Both, None);
        Ok(())
    }
}

/// The channels that the new component has too: all of them, or only its settings.
fn carried_values(
    values: &ComponentChannels,
    new: &Component,
    is_alike: bool,
) -> ComponentChannels {
    let mut carried = ComponentChannels { space: values.space, ..new.defaults.clone() };
    for channel in new
        .channels()
        .iter()
        .filter(|channel| is_alike || matches!(channel.slot, ChannelSlot::Setting(_)))
    {
        carried[channel.slot] = values[channel.slot];
    }
    carried
}

fn carried_track(track: &KeyTrack, old: &Component, new: &Component, is_alike: bool) -> KeyTrack {
    let mut carried = track.clone();
    if !is_alike {
        for key in std::mem::take(&mut carried.fk_keys) {
            let values = track.sample(&old.defaults, f64::from(key.frame), Approach::Leaving, None);
            put(&mut carried.keys, key.frame, values, Some(key.ease));
        }
    }
    for key in carried.keys.iter_mut().chain(&mut carried.fk_keys) {
        key.values = carried_values(&key.values, new, is_alike);
        key.arriving = key.arriving.filter(|_| is_alike);
    }
    carried
}
