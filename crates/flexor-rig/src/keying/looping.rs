//! Making a shot's last pose its first.

use std::sync::Arc;

use flexor::Vec3;
use flexor::glam::DVec3;

use crate::rig::{Component, Mechanism};
use crate::shot::track::{Approach, Key, KeyTrack};
use crate::values::{ComponentChannels, ResolvedSpace};
use crate::{EditError, Shot, Warning, WarningKind};

/// Which end of a loop the other is made to match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Lead {
    First,
    Last,
}

impl Shot {
    /// Turning it on rewrites each component's last key to match its first, apart from the level
    /// distance that `root` and `hips` have travelled; so make the keys first. Splines then run across
    /// the seam, a pin on the last frame holds where the end was on the first, and an edit at either
    /// end of the shot changes both.
    ///
    /// It warns of each component that loses a pose because its keys end before the shot's do.
    ///
    /// # Errors
    /// The first keys' spaces make a cycle at the last keys. The shot is then as it was.
    pub fn set_looping(&mut self, looping: bool) -> Result<Vec<Warning>, EditError> {
        let mut closed = Self { looping, ..self.clone() };
        if looping {
            closed.close_loop(Lead::First)?;
        }
        let lost_pose = |(&id, track): (&usize, &Arc<KeyTrack>)| {
            let frame = track
                .extent()
                .map(|(_, last)| last)
                .filter(|last| Some(*last) < self.last_key())?;
            let component = self.rig.get(id);
            let [was, is] =
                [&*self, &closed].map(|shot| shot.stage(component, frame, Approach::Leaving).ok());
            let [was, is] =
                [was?, is?].map(|stage| stage.place(&stage.values, component.end_handle().part).0);
            let on = component.name().to_owned();
            (was.distance(is) > 0.05 * component.size).then_some(Warning {
                on,
                frame,
                kind: WarningKind::LastKeyReplaced,
            })
        };
        let warnings = self.tracks.iter().filter_map(lost_pose).collect();
        *self = closed;
        Ok(warnings)
    }

    /// After an edit at `frame`, in a shot whose keys ran from `first` to `last` before it.
    pub(super) fn keep_loop_closed(
        &mut self,
        frame: u32,
        (first, last): (u32, u32),
    ) -> Result<(), EditError> {
        match frame {
            _ if !self.looping || self.extent() != Some((first, last)) || first == last => Ok(()),
            _ if frame == first => self.close_loop(Lead::First),
            _ if frame == last => self.close_loop(Lead::Last),
            _ => Ok(()),
        }
    }

    fn close_loop(&mut self, lead: Lead) -> Result<(), EditError> {
        let rig = self.rig.clone();
        let components: Vec<&Component> = self.tracks.keys().map(|&id| rig.get(id)).collect();
        let hips_travel = rig.hips().map_or(Vec3::ZERO, |hips| self.level_travel(hips));
        for component in &components {
            let travels =
                component.is_root() || rig.hips().is_some_and(|hips| hips.id == component.id);
            let own_travel = travels.then(|| self.level_travel(component));
            let track = self.track_mut(component);
            let travel = |values: &ComponentChannels| {
                own_travel.unwrap_or(if values.space == ResolvedSpace::World {
                    hips_travel
                } else {
                    Vec3::ZERO
                })
            };
            match_ends(component, &mut track.keys, lead, travel);
            match_ends(component, &mut track.fk_keys, lead, |_| Vec3::ZERO);
        }
        self.refuse_cycles(0..=u32::MAX)?;
        components.iter().try_for_each(|component| self.mend_arrivals(component, 0..=u32::MAX))?;
        components.iter().try_for_each(|component| self.carry_pin_across(component, lead))?;
        self.settle_every_key();
        Ok(())
    }

    fn level_travel(&self, component: &Component) -> Vec3 {
        let ends = self
            .tracks
            .get(&component.id)
            .and_then(|track| track.keys.first().zip(track.keys.last()));
        let ends = ends.filter(|(first, last)| {
            first.values.space == last.values.space && first.values.space.bone().is_none()
        });
        ends.map_or(Vec3::ZERO, |(first, last)| {
            (last.values.offsets.goal - first.values.offsets.goal).with_y(0.0)
        })
    }

    /// A pin on the end that follows is moved to where the leading end is, one cycle away.
    fn carry_pin_across(&mut self, component: &Component, lead: Lead) -> Result<(), EditError> {
        let Some((first, last)) =
            self.tracks[&component.id].extent().filter(|(first, last)| first < last)
        else {
            return Ok(());
        };
        let (leading, following) = if lead == Lead::First { (first, last) } else { (last, first) };
        let track = &self.tracks[&component.id];
        let Some(index) =
            track.pin_at(following).filter(|&index| track.pin_at(leading) != Some(index))
        else {
            return Ok(());
        };
        let stage = self.stage(component, leading, Approach::Leaving)?;
        let (position, rotation) = stage.held(&stage.values, track.pins[index].hold.pivot);
        let travel = self.body_position(following)? - self.body_position(leading)?;
        self.hold_at(component, index, following, (position + travel, rotation))
    }

    fn body_position(&self, frame: u32) -> Result<DVec3, EditError> {
        let Some(body) = self.rig.hips().or(self.rig.component("root")) else {
            return Ok(DVec3::ZERO);
        };
        let stage = self.stage(body, frame, Approach::Leaving)?;
        Ok(stage.places(&stage.values)[0].0)
    }
}

fn match_ends(
    component: &Component,
    keys: &mut [Key],
    lead: Lead,
    travel: impl Fn(&ComponentChannels) -> Vec3,
) {
    let [first, .., last] = keys else { return };
    let (leading, following, way) =
        if lead == Lead::First { (first, last, 1.0) } else { (last, first, -1.0) };
    let mut values = leading.values.clone();
    let travel = travel(&values) * way;
    values.offsets.goal += travel;
    if matches!(&component.body, Mechanism::Limb(limb) if !limb.is_chain()) {
        values.offsets.pole += travel;
    }
    *following = Key { values, ease: leading.ease, arriving: None, frame: following.frame };
}
