//! Editing plain [`Channels`], for a host that has its own curves.

use flexor::Pose;

use super::followers::{can_drift, followers_of};
use super::operations::apply_edit;
use super::pins::unplaced_hold;
use super::placement::ScenePlacement;
use super::spaces::{restate, switch_space};
use super::store::{
    ComponentChange, LimbLayers, PoseSnapshot, PoseStore, no_key_error, no_pin_error,
};
use crate::rig::{Component, ComponentId, Rig, followed_bones};
use crate::values::{ComponentChannels, Hold, ResolvedSpace};
use crate::{Channels, Edit, EditError, Operation, Pin, Warning};

/// The number that warnings and errors give for the one instant that channels describe.
const FRAME: u32 = 0;

impl Channels {
    /// Applies an edit to the channels themselves, over a base pose. What could only be done in
    /// part, such as a move out of reach, comes back as warnings.
    ///
    /// The edit's frame and ease mean nothing here, and a pin holds until it is removed. Warnings
    /// and errors call this instant frame 0. [`Operation::DeleteKey`] returns a component to its
    /// defaults.
    ///
    /// # Errors
    /// As [`evaluate`](Self::evaluate), or a name is unknown, the handle does not take the
    /// operation, or a value is out of range. The channels are then as they were.
    pub fn apply(&mut self, base: &Pose, edit: &Edit) -> Result<Vec<Warning>, EditError> {
        self.apply_over(base, None, edit)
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
        self.apply_over(base, Some(moved), edit)
    }

    fn apply_over(
        &mut self,
        base: &Pose,
        moved: Option<&Pose>,
        edit: &Edit,
    ) -> Result<Vec<Warning>, EditError> {
        self.check(base, moved)?;
        let mut edit = Edit { frame: FRAME, ..edit.clone() };
        if let Operation::Pin(pin) = &mut edit.operation {
            pin.until = FRAME;
        }
        let rig = self.rig().clone();
        let mut store = ChannelStore { rig: &rig, channels: self.clone(), base, moved };
        let warnings = apply_edit(&rig, &mut store, &edit)?;
        *self = store.channels;
        Ok(warnings)
    }
}

/// The store for channels that stand alone.
struct ChannelStore<'a> {
    rig: &'a Rig,
    channels: Channels,
    base: &'a Pose,
    moved: Option<&'a Pose>,
}

impl ChannelStore<'_> {
    /// Stores a change, and repairs nothing.
    fn put(&mut self, change: &ComponentChange<'_>) {
        let component = change.component();
        let stored = self.channels.of_mut(component);
        if !component.is_layered() {
            *stored = ComponentChannels { hold: stored.hold, ..change.values.clone() };
            return;
        }
        let layers = change.changed_layers();
        if let Some(mut ik) = layers.ik {
            ik.take_fk_from(stored);
            *stored = ComponentChannels { hold: stored.hold, ..ik };
        }
        if let Some(fk) = layers.fk {
            stored.take_fk_from(&fk);
        }
    }

    /// The order in which the components run, if they make no cycle.
    fn checked_order(&self) -> Result<Vec<ComponentId>, EditError> {
        self.channels.order().map_err(|error| error.with_cycle_at(FRAME))
    }

    /// Reconciles `changed` and all that follow it, leaders first.
    fn repair(&mut self, changed: &Component) -> Result<(), EditError> {
        let bones = self.channels.iter().map(|(id, values)| (id, followed_bones(values).collect()));
        let followers = followers_of(self.rig, changed, bones.collect());
        for id in self.checked_order()? {
            let component = self.rig.component_at(id);
            let values = self.channels.of(component);
            let is_stored_follower = followers.contains(&id) && self.channels.is_set(id);
            if is_stored_follower && can_drift(values.space, values.hold.is_some()) {
                // A component that is scaled to nothing has no pose to describe.
                self.reconcile(component).ok();
            }
        }
        Ok(())
    }

    fn reconcile(&mut self, component: &Component) -> Result<(), EditError> {
        let values = self.snapshot().editor(component)?.reconciled_values();
        restate(component, self.channels.of_mut(component), values);
        Ok(())
    }

    /// Makes the component's pin, which is `hold`, hold `placement`.
    fn place_pin(
        &mut self,
        component: &Component,
        hold: Hold,
        placement: ScenePlacement,
    ) -> Result<(), EditError> {
        let hold = self.snapshot().editor(component)?.placed_hold(hold, placement, FRAME)?;
        self.channels.of_mut(component).hold = Some(hold);
        self.repair(component)
    }

    /// Those of the components that have channels of their own. It is an error if none has.
    fn stored_among<'c>(
        &self,
        components: &[&'c Component],
        operation: &str,
    ) -> Result<Vec<&'c Component>, EditError> {
        let stored: Vec<_> =
            components.iter().copied().filter(|component| self.has_channels(component)).collect();
        if stored.is_empty() { Err(no_key_error(operation, FRAME)) } else { Ok(stored) }
    }
}

impl PoseStore for ChannelStore<'_> {
    fn snapshot(&self) -> PoseSnapshot {
        PoseSnapshot {
            channels: self.channels.clone(),
            base: self.base.clone(),
            moved: self.moved.cloned(),
            has_clip: false,
            frame: FRAME,
        }
    }

    /// At any later instant the channels are the same, but the pins have let go.
    fn snapshot_at(&self, frame: u32) -> PoseSnapshot {
        let mut snapshot = PoseSnapshot { frame, ..self.snapshot() };
        if frame != FRAME {
            snapshot.channels.iter_mut().for_each(|(_, values)| values.hold = None);
        }
        snapshot
    }

    fn has_channels(&self, component: &Component) -> bool {
        self.channels.is_set(component.id)
    }

    fn write(&mut self, change: &ComponentChange<'_>) -> Result<(), EditError> {
        change.check_ranges()?;
        self.put(change);
        self.repair(change.component())
    }

    fn write_together(&mut self, changes: &[ComponentChange<'_>]) -> Result<(), EditError> {
        for change in changes {
            self.resolve_pins(change)?;
            self.put(change);
        }
        self.checked_order()?;
        for change in changes {
            self.reconcile(change.component())?;
            self.repair(change.component())?;
        }
        Ok(())
    }

    /// The pin goes with the edit.
    fn resolve_pins(&mut self, change: &ComponentChange<'_>) -> Result<(), EditError> {
        let component = change.component();
        let Some(hold) = self.channels.of(component).hold else { return Ok(()) };
        match change.conflict_with_pin(hold.pivot) {
            Some(conflict) => self.place_pin(component, hold, conflict.placement),
            None => Ok(()),
        }
    }

    /// There is no other instant for a pull to disturb.
    fn prepare_for_pull(&mut self, _: &[&Component], _: &[&Component]) -> Result<(), EditError> {
        Ok(())
    }

    fn switch_space(&mut self, component: &Component, to: ResolvedSpace) -> Result<(), EditError> {
        let old = self.snapshot().editor(component)?;
        self.channels.of_mut(component).space = to;
        self.checked_order()?;
        let new = self.snapshot().editor(component)?;
        switch_space(self.channels.of_mut(component), &old, &new);
        self.repair(component)
    }

    fn pin(&mut self, component: &Component, pin: &Pin) -> Result<(), EditError> {
        let hold = unplaced_hold(self.rig, component, pin)?;
        let editor = self.snapshot().editor(component)?;
        self.put(&ComponentChange::keeping_pose(&editor, LimbLayers::Ik));
        self.channels.of_mut(component).hold = Some(hold);
        self.checked_order()?;
        self.place_pin(component, hold, editor.pin_placement(&editor.values, pin.pivot))
    }

    fn unpin(&mut self, component: &Component) -> Result<(), EditError> {
        if self.channels.of_mut(component).hold.take().is_none() {
            return Err(no_pin_error(component, FRAME));
        }
        self.repair(component)
    }

    fn delete(&mut self, components: &[&Component]) -> Result<(), EditError> {
        let stored = self.stored_among(components, "delete_key")?;
        stored.iter().for_each(|component| self.channels.unset(component.id));
        stored.iter().try_for_each(|component| self.repair(component))
    }

    /// Pins and spaces go with the pose to the later instant. Before it, each component has that
    /// pose with no pin, and is in its default space.
    fn move_to(&mut self, components: &[&Component], frame: u32) -> Result<(), EditError> {
        let stored = self.stored_among(components, "move_key")?;
        if frame == FRAME {
            return Ok(());
        }
        let before = self.snapshot();
        for component in &stored {
            let old = before.editor(component)?;
            self.channels.of_mut(component).space = component.defaults.space;
            self.checked_order()?;
            if old.values.space != component.defaults.space {
                let new = self.snapshot().editor(component)?;
                self.channels.of_mut(component).offsets =
                    old.in_space_of(&old.values, &new).offsets;
            }
            self.reconcile(component)?;
        }
        stored.iter().for_each(|component| self.channels.of_mut(component).hold = None);
        stored.iter().try_for_each(|component| self.repair(component))
    }
}
