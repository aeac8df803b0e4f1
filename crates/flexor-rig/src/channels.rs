use std::collections::BTreeMap;
use std::sync::Arc;

use flexor::Pose;

use crate::evaluate::order;
use crate::rig::{Component, ComponentId, Rig};
use crate::shot::BasePose;
use crate::shot::track::{Approach, Pin, Track, put};
use crate::values::{Hold, Values};
use crate::{Edit, EditError, Operation, Posed, Shot, Space, Warning};

/// Every channel of a rig at one instant: plain floats, with each component's space and pin.
///
/// [`Shot::channels`] samples them from keys. A host that has its own curves sets them itself, and
/// evaluates and edits them with no shot at all.
#[derive(Clone, Debug)]
pub struct Channels {
    pub(crate) rig: Rig,
    /// A component that is not here has its defaults.
    pub(crate) values: BTreeMap<ComponentId, Values>,
}

impl Channels {
    /// The channels that leave the base pose as it is.
    pub fn new(rig: &Rig) -> Self {
        Self::from_values(rig, BTreeMap::new())
    }

    pub(crate) fn from_values(rig: &Rig, values: BTreeMap<ComponentId, Values>) -> Self {
        Self { rig: rig.clone(), values }
    }

    /// One of a component's [`channels`](Component::channels), such as `path` or `goal.x`.
    pub fn get(&self, component: &str, channel: &str) -> Option<f32> {
        let component = self.rig.component(component)?;
        Some(self.of(component)[component.channel(channel).ok()?.slot])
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
        self.change(component, |_, component, values| {
            component.set_channel(values, channel, value).map(drop)
        })
    }

    /// What a component's end follows.
    pub fn space(&self, component: &str) -> Option<Space> {
        Some(self.rig.space(self.of(self.rig.component(component)?).space))
    }

    /// Reads the component's offsets in another space from now on, so the pose may move.
    ///
    /// # Errors
    /// There is no such component or bone.
    pub fn set_space(&mut self, component: &str, space: &Space) -> Result<(), EditError> {
        self.change(component, |rig, _, values| rig.follow(space).map(|space| values.space = space))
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

    /// The pose that these channels make of a base pose.
    ///
    /// # Errors
    /// The pose is not one of this rig's, or components follow each other in a cycle.
    pub fn evaluate(&self, base: &Pose) -> Result<Posed, EditError> {
        self.evaluate_over(base, None)
    }

    /// As [`evaluate`](Self::evaluate), where the host has itself moved some bones: `moved` is the
    /// base with them where they now stand. That counts as a component's doing would, so a limb in
    /// `world` space stays planted under a moved parent. With a rig of one component, this evaluates
    /// it alone from its parent and its space.
    ///
    /// # Errors
    /// As [`evaluate`](Self::evaluate).
    pub fn evaluate_moved(&self, base: &Pose, moved: &Pose) -> Result<Posed, EditError> {
        self.evaluate_over(base, Some(moved))
    }

    fn evaluate_over(&self, base: &Pose, moved: Option<&Pose>) -> Result<Posed, EditError> {
        let (shot, values) = (self.keyless_shot(base, moved)?, self.checked()?);
        Ok(Posed::new(&self.rig, shot.evaluate_alone(base.clone(), values, None)))
    }

    /// Applies an edit to the channels themselves. Its frame and ease mean nothing here, and a pin
    /// holds until it is removed.
    ///
    /// # Errors
    /// As [`evaluate`](Self::evaluate) and [`Shot::apply`]. The channels are then as they were.
    pub fn apply(&mut self, base: &Pose, edit: &Edit) -> Result<Vec<Warning>, EditError> {
        self.apply_in(self.keyless_shot(base, None)?, edit)
    }

    /// As [`apply`](Self::apply), for the pose that [`evaluate_moved`](Self::evaluate_moved) gives.
    ///
    /// # Errors
    /// As [`apply`](Self::apply).
    pub fn apply_moved(
        &mut self,
        base: &Pose,
        moved: &Pose,
        edit: &Edit,
    ) -> Result<Vec<Warning>, EditError> {
        self.apply_in(self.keyless_shot(base, Some(moved))?, edit)
    }

    fn apply_in(&mut self, mut shot: Shot, edit: &Edit) -> Result<Vec<Warning>, EditError> {
        self.checked()?;
        for (&id, values) in &self.values {
            let mut track = Track::default();
            put(&mut track.keys, 0, values.unpinned(), None);
            if self.rig.get(id).is_layered() {
                track.fk_keys.clone_from(&track.keys);
            }
            track.pins.extend(values.hold.map(|hold| Pin { from: 0, until: 0, fade: 0, hold }));
            shot.tracks.insert(id, Arc::new(track));
        }
        let mut edit = Edit { frame: 0, ..edit.clone() };
        if let Operation::Pin(crate::Pin { until, .. }) = &mut edit.operation {
            *until = 0;
        }
        let warnings = shot.apply(&edit)?;
        self.values = shot.values(0.0, Approach::Leaving, None);
        self.values.retain(|id, _| shot.tracks.contains_key(id));
        Ok(warnings)
    }

    pub(crate) fn of<'a>(&'a self, component: &'a Component) -> &'a Values {
        self.values.get(&component.id).unwrap_or(&component.defaults)
    }

    fn change(
        &mut self,
        component: &str,
        change: impl FnOnce(&Rig, &Component, &mut Values) -> Result<(), EditError>,
    ) -> Result<(), EditError> {
        let component = self.rig.find_component(component)?;
        change(
            &self.rig,
            component,
            self.values.entry(component.id).or_insert_with(|| component.defaults.clone()),
        )
    }

    fn keyless_shot(&self, base: &Pose, moved: Option<&Pose>) -> Result<Shot, EditError> {
        let wanted = self.rig.skeleton().bone_count();
        for (field, given) in [("base", base.len()), ("moved", moved.map_or(wanted, |m| m.len()))] {
            if given != wanted {
                let problem = format!("has {given} bones, but the rig has {wanted}");
                return Err(EditError::invalid(field, problem));
            }
        }
        let mut shot = Shot::new(self.rig.clone());
        shot.base = BasePose::Fixed { pose: base.clone(), moved: moved.cloned() };
        Ok(shot)
    }

    /// Every component's values, if they can be evaluated.
    fn checked(&self) -> Result<BTreeMap<ComponentId, Values>, EditError> {
        let mut values = self.values.clone();
        for component in self.rig.components() {
            values.entry(component.id).or_insert_with(|| component.defaults.clone());
        }
        order::order(&self.rig, &values, values.keys().copied())?;
        Ok(values)
    }
}
