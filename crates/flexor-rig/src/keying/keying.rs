//! Writing keys, and keeping the keys that depend on them true.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::stage::ComponentEditor;
use crate::evaluate::order;
use crate::rig::{Component, ComponentId};
use crate::shot::track::{Approach, Key, KeyTrack, comes_from, index_at, put};
use crate::values::{ComponentChannels, Offsets, ResolvedSpace, Setting};
use crate::{Ease, EditError, Shot};

/// Which sides of a layered limb an edit keys, apart from any that it changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sides {
    Fk,
    Ik,
    Both,
}

impl Shot {
    pub(super) fn track_mut(&mut self, component: &Component) -> &mut KeyTrack {
        Arc::make_mut(self.tracks.entry(component.id).or_default())
    }

    /// The component as it is at a frame, with all that it needs of the others.
    pub(super) fn stage<'a>(
        &self,
        component: &'a Component,
        frame: u32,
        approach: Approach,
    ) -> Result<ComponentEditor<'a>, EditError> {
        let (id, at) = (component.id, f64::from(frame));
        let mut instant =
            self.evaluate_alone(self.base_pose(at), self.values(at, approach, Some(id)), Some(id));
        match instant.contexts.remove(&id).zip(instant.values.remove(&id)) {
            Some((context, values)) => Ok(ComponentEditor { component, context, values }),
            None => Err(EditError::invalid(
                component.name(),
                format!("is scaled to nothing at frame {frame}"),
            )),
        }
    }

    /// Keys a component, and mends the keys that follow it.
    pub(super) fn write_key(
        &mut self,
        stage: &ComponentEditor<'_>,
        frame: u32,
        values: &ComponentChannels,
        sides: Sides,
        ease: Option<Ease>,
    ) -> Result<(), EditError> {
        let component = stage.component;
        for channel in component.channels() {
            channel.check(values[channel.slot])?;
        }
        self.put_key(stage, frame, values, sides, ease);
        self.mend_after(component, frame)
    }

    pub(super) fn put_key(
        &mut self,
        stage: &ComponentEditor<'_>,
        frame: u32,
        values: &ComponentChannels,
        sides: Sides,
        ease: Option<Ease>,
    ) {
        let (component, values) = (stage.component, values.unpinned());
        let track = self.track_mut(component);
        if !component.is_layered() {
            return put(&mut track.keys, frame, values, ease);
        }
        let split = |values: &ComponentChannels| {
            let (mut fk, mut ik) = (component.defaults.clone(), values.unpinned());
            fk.take_fk_from(values);
            ik.take_fk_from(&component.defaults);
            (fk, ik)
        };
        let ((fk, ik), (old_fk, old_ik)) = (split(&values), split(&stage.values));
        if sides == Sides::Ik && fk != old_fk {
            // The FK side was not asked for, so its change must not reach back past the IK side's last key.
            let before = track.keys.iter().rfind(|key| key.frame < frame).map(|key| key.frame);
            if let Some(before) = before {
                let held =
                    track.sample(&component.defaults, f64::from(before), Approach::Leaving, None);
                put(&mut track.fk_keys, before, split(&held).0, None);
            }
        }
        if sides != Sides::Ik || fk != old_fk {
            put(&mut track.fk_keys, frame, fk, ease);
        }
        if sides != Sides::Fk || ik != old_ik {
            put(&mut track.keys, frame, ik, ease);
        }
    }

    /// After a component's key at `frame` has changed, come or gone.
    pub(super) fn mend_after(
        &mut self,
        component: &Component,
        frame: u32,
    ) -> Result<(), EditError> {
        let reach =
            self.tracks.get(&component.id).map_or(0..=u32::MAX, |track| track.reach_of(frame));
        self.mend_frames(component, reach)
    }

    /// After a component has changed over these frames.
    pub(super) fn mend_frames(
        &mut self,
        component: &Component,
        frames: RangeInclusive<u32>,
    ) -> Result<(), EditError> {
        self.refuse_cycles(frames.clone())?;
        self.mend_arrivals(component, frames.clone())?;
        self.settle_keys(&self.followers_of(component), frames, false);
        Ok(())
    }

    /// For when the base pose has changed under all the keys.
    pub(crate) fn settle_every_key(&mut self) {
        self.settle_keys(&self.tracks.keys().copied().collect(), 0..=u32::MAX, true);
    }

    /// Who follows whom changes only where a space or a pin does, so those frames are all to try.
    pub(crate) fn refuse_cycles(&self, frames: RangeInclusive<u32>) -> Result<(), EditError> {
        let follows_a_bone = |track: &Arc<KeyTrack>| {
            track.keys.iter().any(|key| {
                key.values.space != ResolvedSpace::Parent
                    && key.values.space != ResolvedSpace::World
            }) || track.pins.iter().any(|pin| pin.hold.to.is_some())
        };
        let has_loose_bones = self.tracks.keys().any(|&id| id >= self.rig.components().len());
        if !has_loose_bones && !self.tracks.values().any(follows_a_bone) {
            return Ok(());
        }
        let mut changes = BTreeSet::from([*frames.start()]);
        for track in self.tracks.values() {
            let switches =
                track.keys.windows(2).filter(|pair| pair[0].values.space != pair[1].values.space);
            changes.extend(
                switches.map(|pair| &pair[1]).chain(track.keys.first()).map(|key| key.frame),
            );
            let held = track.pins.iter().filter(|pin| pin.hold.to.is_some());
            changes.extend(held.flat_map(|pin| [pin.from, pin.until]));
        }
        let reach = |pin_fade: u32| {
            frames.start().saturating_sub(pin_fade)..=frames.end().saturating_add(pin_fade)
        };
        let fades = self
            .tracks
            .values()
            .flat_map(|track| &track.pins)
            .filter(|pin| pin.hold.to.is_some() && pin.fade > 0);
        let longest_fade = fades.map(|pin| pin.fade).max().unwrap_or(0);
        for &frame in changes.range(reach(longest_fade)) {
            // Fades end on whole or half frames, so a quarter past each half meets them all.
            let around = (1..=2 * longest_fade.min(600) + 1)
                .flat_map(|half| [-1.0, 1.0].map(|way| way * (f64::from(half) / 2.0 - 0.25)));
            let moments = [(0.0, Approach::Leaving), (0.0, Approach::Arriving)]
                .into_iter()
                .chain(around.map(|by| (by, Approach::Leaving)));
            for (by, approach) in moments {
                let at = (f64::from(frame) + by).max(0.0);
                let values = self.values(at, approach, None);
                if let Err(EditError::Cycle { components, .. }) =
                    order::order(&self.rig, &values, values.keys().copied())
                {
                    return Err(EditError::Cycle { frame: Some(at.round() as u32), components });
                }
            }
        }
        Ok(())
    }

    /// Gives each key that switches space the same place in the space that it comes from.
    pub(super) fn mend_arrivals(
        &mut self,
        component: &Component,
        frames: RangeInclusive<u32>,
    ) -> Result<(), EditError> {
        let Some(track) = self.tracks.get(&component.id) else { return Ok(()) };
        let comes_from = |index: usize| {
            let key = &track.keys[index];
            comes_from(&track.keys[..index], key.frame, component.defaults.space)
                .filter(|space| *space != key.values.space)
        };
        let is_stale = |(index, key): &(usize, &Key)| {
            frames.contains(&key.frame)
                && key.arriving.map(|(space, _)| space) != comes_from(*index)
        };
        let stale: Vec<_> = track
            .keys
            .iter()
            .enumerate()
            .filter(is_stale)
            .map(|(index, key)| (index, key.frame, comes_from(index)))
            .collect();
        for (index, frame, space) in stale {
            let mut arriving = None;
            if let Some(space) = space {
                let (leaving, mut before) = (
                    self.stage(component, frame, Approach::Leaving)?,
                    self.stage(component, frame, Approach::Arriving)?,
                );
                // Turns are counted from the key before, so that the way here has none to spare.
                before.values.offsets =
                    self.tracks[&component.id].keys[index.saturating_sub(1)].values.offsets;
                arriving = Some((space, leaving.respaced(&leaving.values, &before).offsets));
            }
            self.track_mut(component).keys[index].arriving = arriving;
        }
        Ok(())
    }

    /// The component and every keyed one that it can move, through any others.
    fn followers_of(&self, component: &Component) -> BTreeSet<ComponentId> {
        let unkeyed =
            self.rig.components().iter().filter(|one| one.acts_unkeyed()).map(|one| one.id);
        let mut others: BTreeMap<ComponentId, BTreeSet<_>> =
            unkeyed.map(|id| (id, BTreeSet::new())).collect();
        for (&id, track) in &self.tracks {
            let spaces = track.keys.iter().filter_map(|key| key.values.space.bone());
            others.insert(
                id,
                spaces.chain(track.pins.iter().filter_map(|pin| pin.hold.to)).collect(),
            );
        }
        let (mut found, mut pending) = (BTreeSet::from([component.id]), vec![component]);
        while let Some(mover) = pending.pop() {
            for (&id, followed) in &others {
                let other = self.rig.get(id);
                let follows = mover.is_root()
                    || order::hangs_from(&self.rig, other, mover)
                    || followed.iter().any(|&bone| mover.moves(self.rig.skeleton(), bone));
                if follows && found.insert(id) {
                    pending.push(other);
                }
            }
        }
        found
    }

    /// Rewrites the idle description in these components' keys, so that both still give one pose.
    /// A key in its parent's space moves with the body as a whole, and needs nothing unless `all`.
    fn settle_keys(
        &mut self,
        components: &BTreeSet<ComponentId>,
        frames: RangeInclusive<u32>,
        all: bool,
    ) {
        let rig = self.rig.clone();
        let (mut next, mut last) = frames.into_inner();
        loop {
            let can_drift = |track: &KeyTrack, key: &Key| {
                all || key.values.space != ResolvedSpace::Parent
                    || key.arriving.is_some()
                    || track.pin_at(key.frame).is_some()
            };
            let first_of = |id: &ComponentId| {
                let track = self.tracks.get(id)?;
                let ahead = &track.keys[track.keys.partition_point(|key| key.frame < next)..];
                Some((
                    ahead
                        .iter()
                        .take_while(|key| key.frame <= last)
                        .find(|key| can_drift(track, key))?
                        .frame,
                    *id,
                ))
            };
            let firsts: Vec<(u32, ComponentId)> = components.iter().filter_map(first_of).collect();
            let Some(frame) = firsts.iter().map(|(frame, _)| *frame).min() else { return };
            let mut due: Vec<ComponentId> =
                firsts.into_iter().filter(|(at, _)| *at == frame).map(|(_, id)| id).collect();
            if due.len() > 1 {
                let values = self.values(f64::from(frame), Approach::Leaving, None);
                let order = order::order(&rig, &values, due.iter().copied()).unwrap_or_default();
                due.sort_by_key(|id| order.iter().position(|ordered| ordered == id));
            }
            for id in due {
                // A component that is scaled to nothing has no pose to describe.
                if let Ok(Some(changed_until)) = self.settle_key(rig.get(id), frame) {
                    last = last.max(*self.tracks[&id].reach_of(changed_until).end());
                }
            }
            next = frame + 1;
        }
    }

    /// At a switch of space the way in rules: a sword lies where it lay until the hand takes it. If that
    /// changes the way out, this returns the last frame whose key changed with it.
    pub(super) fn settle_key(
        &mut self,
        component: &Component,
        frame: u32,
    ) -> Result<Option<u32>, EditError> {
        let track = &self.tracks[&component.id];
        let Ok(index) = index_at(&track.keys, frame) else { return Ok(None) };
        let (old, leaving) =
            (track.keys[index].clone(), self.stage(component, frame, Approach::Leaving)?);
        let mut key = old.clone();
        let values = match old.arriving {
            Some((space, _)) => {
                let arriving = self.stage(component, frame, Approach::Arriving)?;
                let path = track.keys[index.saturating_sub(1)].values.settings[Setting::Path];
                let settled = arriving.settled(&arriving.values.with(Setting::Path, path));
                key.arriving = Some((space, settled.offsets));
                ComponentChannels {
                    settings: old.values.settings,
                    ..arriving.respaced(&settled, &leaving)
                }
            }
            None => leaving.settled(&leaving.values),
        };
        key.restate(values, component.is_layered());
        if key == old {
            return Ok(None);
        }
        let keys = &mut self.track_mut(component).keys[index..];
        keys[0] = key;
        let changes_way_out =
            old.arriving.is_some() && keys[0].values.offsets != old.values.offsets;
        Ok(changes_way_out.then(|| keep_holding(keys, old.values.offsets, component.size())))
    }
}

/// The keys that only held the first one's `old` place get its new one, so that they still only hold it.
/// Returns the last one's frame.
fn keep_holding(keys: &mut [Key], old: Offsets, size: f32) -> u32 {
    let (new, mut last) = (keys[0].values.offsets, keys[0].frame);
    for key in &mut keys[1..] {
        let offsets = key.arriving.as_mut().map_or(&mut key.values.offsets, |(_, offsets)| offsets);
        if !(offsets.goal.abs_diff_eq(old.goal, 1e-4 * size)
            && offsets.orient.abs_diff_eq(old.orient, 0.01))
        {
            break;
        }
        *offsets = Offsets { pole: offsets.pole + (new.pole - old.pole), ..new };
        last = key.frame;
        if key.arriving.is_some() {
            break;
        }
    }
    last
}
