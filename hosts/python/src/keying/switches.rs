//! Switches of space, in curves that hold one value a frame.
//!
//! A shot's key can arrive in one space and leave in another. A host's cannot, so it holds the
//! arrival as a stepped *lead-in key* on the frame before. These functions keep that key true.

use flexor_rig::{Channels, Component, Ease, Edit, EditError, HostKey, Operation, Space};

use super::timeline::{LentTimeline, is_layered, key_at, key_of};

/// An edit leaves rounding of about this share in channels that it has not moved.
const ROUNDING: f32 = 1e-6;

/// The frames of the last key in one space and the first in the next.
#[derive(Clone, Copy, PartialEq, Eq)]
struct SpaceSwitch {
    early: u32,
    late: u32,
}

fn switches(keys: &[HostKey]) -> Vec<SpaceSwitch> {
    let pairs = keys.windows(2).filter(|pair| pair[0].space != pair[1].space);
    pairs.map(|pair| SpaceSwitch { early: pair[0].frame, late: pair[1].frame }).collect()
}

impl LentTimeline {
    /// Before a switch at `frame`, keys the frame before as it plays, if the host plays that one.
    pub(super) fn key_before_switch(
        &mut self,
        component: &Component,
        frame: u32,
        space: &Space,
    ) -> Result<(), EditError> {
        let keys = self.shot.track(component).keys;
        let first = keys.first().map_or(self.start, |key| key.frame.min(self.start));
        if frame <= first || key_at(&keys, frame - 1).is_some() {
            return Ok(());
        }
        if self.shot.channels(frame - 1).space(component.name()).as_ref() == Some(space) {
            return Ok(());
        }
        self.key_ik_side(component, frame - 1)
    }

    /// After an edit, makes, moves and releases a component's lead-in keys.
    pub(super) fn update_lead_ins(&mut self, component: &Component) -> Result<(), EditError> {
        let old_keys = self.original.track(component).keys;
        let old = switches(&old_keys);
        let mut track = self.shot.track(component);
        let new = switches(&track.keys);

        // A key that has led in to a switch, and no longer does, need not step.
        for ended in old.iter().filter(|switch| self.is_adjacent(**switch) && !new.contains(switch))
        {
            if let Some(key) = track.keys.iter_mut().find(|key| key.frame == ended.early) {
                key.ease = self.ease;
            }
        }
        self.shot.set_track(component, &track)?;

        for switch in new {
            if !old.contains(&switch) {
                self.lead_in(component, switch)?;
            } else if let Some(old_key) = key_at(&old_keys, switch.late) {
                self.carry_lead_in(component, switch, old_key)?;
            }
        }
        Ok(())
    }

    /// Gives a lead-in key to every switch of a component that blends its two spaces.
    pub(super) fn lead_in_everywhere(&mut self, component: &Component) -> Result<(), EditError> {
        let all = switches(&self.shot.track(component).keys);
        all.into_iter().try_for_each(|switch| self.lead_in(component, switch))
    }

    fn is_adjacent(&self, switch: SpaceSwitch) -> bool {
        let numbers = &self.curves.numbers;
        switch.late - switch.early == 1
            || numbers.time(switch.late) - numbers.time(switch.early) <= 1.0
    }

    /// Makes the component travel in the earlier space, and step into the later on arriving.
    fn lead_in(&mut self, component: &Component, switch: SpaceSwitch) -> Result<(), EditError> {
        let mut track = self.shot.track(component);
        let late = track.keys.partition_point(|key| key.frame < switch.late);
        let early = late - 1;
        if track.keys[early].ease == Ease::Step || self.is_adjacent(switch) {
            track.keys[early].ease = Ease::Step;
            return self.shot.set_track(component, &track);
        }

        // The way there is that of a shot whose later key is still in the earlier space.
        let mut unswitched = track.clone();
        let around = self.shot.channels(switch.late);
        let space = &track.keys[early].space;
        unswitched.keys[late] = self.in_space(component, &track.keys[late], space, around)?;
        let mut trial = self.shot.clone();
        trial.set_track(component, &unswitched)?;

        let frame = switch.late - 1;
        track.keys.insert(late, key_of(&trial.interpolated(frame), component, frame, Ease::Step));
        self.shot.set_track(component, &track)?;
        self.key_ik_side(component, frame)
    }

    /// Where a switch's key has moved from `old_key`, moves its lead-in key by as much.
    fn carry_lead_in(
        &mut self,
        component: &Component,
        switch: SpaceSwitch,
        old_key: &HostKey,
    ) -> Result<(), EditError> {
        let mut track = self.shot.track(component);
        let late = track.keys.partition_point(|key| key.frame < switch.late);
        let channels = component.channels().iter().enumerate();
        let placing: Vec<usize> =
            channels.filter(|(_, channel)| !channel.is_setting()).map(|(at, _)| at).collect();
        let has_moved = placing.iter().any(|&at| {
            let old = old_key.values[at];
            (track.keys[late].values[at] - old).abs() > ROUNDING * old.abs().max(1.0)
        });
        if !has_moved || !self.is_adjacent(switch) {
            return Ok(());
        }

        let space = track.keys[late - 1].space.clone();
        let played = self.curves.sample(switch.late).channels.clone();
        let before = self.in_space(component, old_key, &space, played);
        let edited = self.shot.channels(switch.late);
        let after = self.in_space(component, &track.keys[late], &space, edited);
        // Where two things take turns to follow each other, the old space is a cycle on this frame.
        let (Ok(before), Ok(after)) = (before, after) else { return Ok(()) };
        for at in placing {
            track.keys[late - 1].values[at] += after.values[at] - before.values[at];
        }
        self.shot.set_track(component, &track)?;
        self.key_ik_side(component, switch.early)
    }

    /// A key that gives the same pose in another space, with the other components as in `around`.
    fn in_space(
        &self,
        component: &Component,
        key: &HostKey,
        space: &Space,
        mut around: Channels,
    ) -> Result<HostKey, EditError> {
        let name = component.name();
        for (channel, &value) in component.channels().iter().zip(&key.values) {
            if !(channel.is_fk() && is_layered(component)) {
                around.set(name, channel.name(), value)?;
            }
        }
        around.set_space(name, &key.space)?;
        let switch = Edit::new(0, name, Operation::Space(space.clone()));
        around.apply(&self.curves.sample(key.frame).base, &switch)?;
        Ok(key_of(&around, component, key.frame, key.ease))
    }

    /// Keys a component as it stands. The FK side of a layered limb has no space, and is left out.
    fn key_ik_side(&mut self, component: &Component, frame: u32) -> Result<(), EditError> {
        let fk_keys = self.shot.track(component).fk_keys;
        self.shot.apply(&Edit::new(frame, component.name(), Operation::Key))?;
        let mut track = self.shot.track(component);
        track.fk_keys = fk_keys;
        self.shot.set_track(component, &track)
    }
}
