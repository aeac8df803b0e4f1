//! The boundary between what an edit means and where its channels are kept.

use flexor::{Pose, Transform, Vec3};

use super::component::ComponentEditor;
use crate::evaluate::ScenePoses;
use crate::rig::Component;
use crate::values::{ComponentChannels, ResolvedSpace};
use crate::{Channels, EditError, Pin};

/// A bone is at rest if the sine of half its rotation from there is below this.
const AT_REST: f32 = 1e-4;

/// All that decides a pose at one instant. It is a copy, so later changes do not show in it.
pub(crate) struct PoseSnapshot {
    pub(crate) channels: Channels,
    pub(crate) base: Pose,
    /// The base pose as a host has moved it, before any component acts.
    pub(crate) moved: Option<Pose>,
    /// Whether the base pose is known to come from a clip, even if it now equals the rest pose.
    pub(crate) has_clip: bool,
    /// The number that errors give for this instant.
    pub(crate) frame: u32,
}

impl PoseSnapshot {
    /// Evaluates what a component depends on, so that it can be edited alone.
    pub(crate) fn editor<'a>(
        &self,
        component: &'a Component,
    ) -> Result<ComponentEditor<'a>, EditError> {
        let context = self.channels.context_of(component, &self.base, self.moved.as_ref());
        let Some(context) = context else {
            let problem = format!("is scaled to nothing at frame {}", self.frame);
            return Err(EditError::invalid(component.name(), problem));
        };
        let values = self.channels.of(component).clone();
        Ok(ComponentEditor { component, context, values, is_over_clip: self.is_over_clip() })
    }

    /// A host does not say where its base pose comes from, so any but the rest pose is a clip's.
    fn is_over_clip(&self) -> bool {
        let rest = self.channels.rig().skeleton().rest();
        let is_turned = |(base, rest): (&Transform, &Transform)| {
            (base.rotation * rest.rotation.inverse()).xyz().length() > AT_REST
        };
        self.has_clip || self.base.iter().zip(rest).any(is_turned)
    }

    /// The bones in the scene, once a component and all that it depends on have acted.
    pub(super) fn bones_after(&self, component: &Component) -> ScenePoses {
        self.channels.evaluate_up_to(component, &self.base, self.moved.as_ref())
    }
}

/// Keeps the channels of the instant that is being edited.
///
/// When a component changes, the FK and IK channels of those that follow it may stop describing one
/// pose. Every method that changes channels must repair that before it returns, and refuse a cycle.
/// After an error the store may be half changed, so edit a copy.
pub(crate) trait PoseStore {
    /// The instant as it now stands.
    fn snapshot(&self) -> PoseSnapshot;

    /// Another instant, to copy from.
    fn snapshot_at(&self, frame: u32) -> PoseSnapshot;

    /// Whether a component has channels of its own, and not just its defaults.
    fn has_channels(&self, component: &Component) -> bool;

    /// Stores a component's new channels. Its pin stays as it is.
    fn write(&mut self, change: &ComponentChange<'_>) -> Result<(), EditError>;

    /// Resolves the pins of several components and stores them, and only then repairs: half of a
    /// copied pose may make a cycle that the whole does not.
    fn write_together(&mut self, changes: &[ComponentChange<'_>]) -> Result<(), EditError>;

    /// Moves or releases any pin that would undo a change. Call it before [`write`](Self::write).
    fn resolve_pins(&mut self, change: &ComponentChange<'_>) -> Result<(), EditError>;

    /// Says that a pull on the `dragged` limbs is about to change the components that it has `moved`.
    fn prepare_for_pull(
        &mut self,
        moved: &[&Component],
        dragged: &[&Component],
    ) -> Result<(), EditError>;

    /// Makes a component that was just written follow another space, in the same pose.
    fn switch_space(&mut self, component: &Component, to: ResolvedSpace) -> Result<(), EditError>;

    /// Pins a component's end where it is.
    fn pin(&mut self, component: &Component, pin: &Pin) -> Result<(), EditError>;

    /// Removes the pin that holds a component.
    fn unpin(&mut self, component: &Component) -> Result<(), EditError>;

    /// Forgets what is stored for these components at this instant.
    fn delete(&mut self, components: &[&Component]) -> Result<(), EditError>;

    /// Moves what is stored for these components at this instant to another.
    fn move_to(&mut self, components: &[&Component], frame: u32) -> Result<(), EditError>;
}

/// New channels for one component.
pub(crate) struct ComponentChange<'a> {
    /// The component before the change.
    pub(crate) before: &'a ComponentEditor<'a>,
    pub(crate) values: ComponentChannels,
    pub(crate) layers: LimbLayers,
}

/// The layers of a layered limb that an edit is meant for. Other components have only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LimbLayers {
    Fk,
    Ik,
    Both,
}

/// What to store for each layer of a layered limb. `None` leaves that layer alone.
pub(crate) struct ChangedLayers {
    /// The FK channels, with all the others at their defaults.
    pub(crate) fk: Option<ComponentChannels>,
    /// The IK channels, settings and space, with the FK channels at their defaults.
    pub(crate) ik: Option<ComponentChannels>,
}

impl<'a> ComponentChange<'a> {
    /// The change that keeps a component's pose and only makes its FK and IK channels agree.
    pub(crate) fn keeping_pose(before: &'a ComponentEditor<'a>, layers: LimbLayers) -> Self {
        Self { before, values: before.reconciled_values(), layers }
    }

    pub(crate) fn component(&self) -> &'a Component {
        self.before.component
    }

    /// Refuses a channel that has left its range.
    pub(crate) fn check_ranges(&self) -> Result<(), EditError> {
        for channel in self.component().channels() {
            channel.check(self.values[channel.slot])?;
        }
        Ok(())
    }

    /// For a layered limb: the layers that the edit was meant for, and any other that it changed.
    pub(crate) fn changed_layers(&self) -> ChangedLayers {
        let component = self.component();
        let mut fk = fk_layer_of(component, &self.values);
        let ik = ik_layer_of(component, &self.values);
        let writes_fk =
            self.layers != LimbLayers::Ik || fk != fk_layer_of(component, &self.before.values);
        let writes_ik =
            self.layers != LimbLayers::Fk || ik != ik_layer_of(component, &self.before.values);
        // A hinge with no offset needs no slack, and the next key's limit then holds all the way here.
        for joint in component.limb().map_or(0..0, |limb| limb.hinge_joints()) {
            if self.before.is_over_clip && fk.joints[joint].rotate == Vec3::ZERO {
                fk.joints[joint].hinge.slack = 0.0;
            }
        }
        ChangedLayers { fk: writes_fk.then_some(fk), ik: writes_ik.then_some(ik) }
    }
}

/// The FK channels of `values`, with all the others at their defaults.
pub(crate) fn fk_layer_of(component: &Component, values: &ComponentChannels) -> ComponentChannels {
    let mut layer = component.defaults.clone();
    layer.take_fk_from(values);
    layer
}

/// All but the FK channels of `values`, with no pin.
pub(crate) fn ik_layer_of(component: &Component, values: &ComponentChannels) -> ComponentChannels {
    let mut layer = values.unpinned();
    layer.take_fk_from(&component.defaults);
    layer
}

/// For a store that has nothing to delete or move.
pub(crate) fn no_key_error(operation: &str, frame: u32) -> EditError {
    EditError::invalid(operation, format!("finds no key at frame {frame}"))
}

/// For a store that has no pin to remove.
pub(crate) fn no_pin_error(component: &Component, frame: u32) -> EditError {
    EditError::invalid("unpin", format!("finds no pin on {:?} at frame {frame}", component.name()))
}
