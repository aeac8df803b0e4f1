//! One component at one instant, edited alone: channels in, channels out.

use std::collections::BTreeMap;

use flexor::Vec3;
use flexor::glam::{DQuat, DVec3};

use super::limb::LimbEditor;
use crate::evaluate::handle_places;
use crate::evaluate::kernel::length_of;
use crate::evaluate::{ComponentBase, ComponentContext, SinglePose};
use crate::rig::{Component, HandleKind, Mechanism};
use crate::rotation::{angle_of, to_euler};
use crate::values::{ChannelSlot, ComponentChannels, Setting};
use crate::{EditError, Pivot};

/// An axis within about 11 degrees of a bone is along it.
const ALONG_BONE: f64 = 0.98;

/// Degrees about the bone that a turn is to keep, whole turns and all.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spin {
    pub(super) of_joint: Option<(usize, f64)>,
    pub(super) of_end: Option<f64>,
}

pub(super) struct ComponentEditor<'a> {
    pub(super) component: &'a Component,
    pub(super) context: ComponentContext,
    /// As sampled from the keys, with any pin.
    pub(super) values: ComponentChannels,
}

/// The ways of editing.
enum Editor<'a> {
    Synced(LimbEditor<'a>),
    Layered(LimbEditor<'a>),
    Single,
}

impl ComponentEditor<'_> {
    fn editor(&self) -> Editor<'_> {
        let (Some(limb), ComponentBase::Limb(base)) = (self.component.limb(), &self.context.base)
        else {
            return Editor::Single;
        };
        let stage = LimbEditor { component: self.component, context: &self.context, limb, base };
        if self.component.is_layered() { Editor::Layered(stage) } else { Editor::Synced(stage) }
    }

    pub(super) fn places(&self, values: &ComponentChannels) -> Vec<(DVec3, DQuat)> {
        handle_places(self.component, &self.context, values)
    }

    pub(super) fn place(&self, values: &ComponentChannels, part: HandleKind) -> (DVec3, DQuat) {
        let index = self.component.handles().iter().position(|handle| handle.part == part);
        self.places(values)[index.unwrap_or(0)]
    }

    /// Channels that give the same pose with no pin, and on either path.
    pub(super) fn settled(&self, values: &ComponentChannels) -> ComponentChannels {
        match self.editor() {
            Editor::Synced(limb) => limb.settled(values),
            Editor::Layered(limb) => limb.layers_settled(values),
            Editor::Single => self.single_described(values, self.single(values), None),
        }
    }

    /// This and the edits below start from settled values.
    pub(super) fn moved(
        &self,
        values: &ComponentChannels,
        part: HandleKind,
        to: DVec3,
    ) -> ComponentChannels {
        // A target that was read from the pose has been through `f32`.
        let rounding = 2e-7 * to.abs().max_element() + 1e-6 * self.component.size;
        let is_head = matches!(self.component.body, Mechanism::Aim(_));
        if self.place(values, part).0.distance(to) <= rounding {
            return if is_head { values.with(Setting::Look, 1.0) } else { values.clone() };
        }
        match (self.editor(), part) {
            (Editor::Synced(limb), HandleKind::Pole) => limb.pole_moved(values, to),
            (Editor::Synced(limb), _) => limb.end_moved(values, to),
            (Editor::Layered(limb), HandleKind::Pole) => limb.layered_pole_moved(values, to),
            (Editor::Layered(limb), _) => limb.layered_end_moved(values, to),
            (Editor::Single, _) => {
                let mut moved =
                    if is_head { values.with(Setting::Look, 1.0) } else { values.clone() };
                let zero = self.context.zero(self.component, values).goal;
                moved.offsets.goal = self.context.anchor.offset(zero, to, values.offsets.goal);
                self.settled(&moved)
            }
        }
    }

    pub(super) fn turned(
        &self,
        values: &ComponentChannels,
        joint: usize,
        turn: DQuat,
        spin: Spin,
    ) -> ComponentChannels {
        let spins = spin.of_joint.is_some_and(|(_, degrees)| degrees.abs() > 180.0);
        if angle_of(turn) <= 1e-6 && !spins {
            return values.clone();
        }
        let in_limb = |limb: &LimbEditor<'_>| {
            limb.base.frame_from_scene(turn * limb.base.frame_in_scene(DQuat::IDENTITY))
        };
        match self.editor() {
            Editor::Synced(limb) => limb.joint_turned(values, joint, in_limb(&limb), spin),
            Editor::Layered(limb) => limb.layered_joint_turned(values, joint, in_limb(&limb), spin),
            Editor::Single => {
                let pose = self.single(values);
                let target = pose.position + turn * (pose.target - pose.position);
                let turned = SinglePose { frame: turn * pose.frame, target, ..pose };
                self.single_described(values, turned, spin.of_joint.map(|(_, degrees)| degrees))
            }
        }
    }

    pub(super) fn turned_to(
        &self,
        values: &ComponentChannels,
        joint: usize,
        frame: DQuat,
    ) -> ComponentChannels {
        let turn = frame * self.place(values, HandleKind::Joint(joint)).1.inverse();
        self.turned(values, joint, turn.normalize(), Spin::default())
    }

    /// Which rotations a turn about a unit axis is a twist of.
    pub(super) fn spin(
        &self,
        values: &ComponentChannels,
        joint: usize,
        axis: DVec3,
        degrees: f64,
    ) -> Spin {
        let along = |joint: usize| self.place(values, HandleKind::Joint(joint)).1 * DVec3::X;
        let about = |bone: DVec3| {
            (bone.dot(axis).abs() >= ALONG_BONE).then(|| degrees * bone.dot(axis).signum())
        };
        let end =
            self.component.limb().filter(|limb| !limb.is_chain()).map(|limb| limb.segment_count());
        // A bent hand or foot is still twisted by a turn about the forearm or shin.
        let of_end = end.and_then(|end| about(along(end)).or_else(|| about(along(end - 1))));
        let own = if Some(joint) == end { of_end } else { about(along(joint)) };
        Spin { of_joint: own.map(|degrees| (joint, degrees)), of_end: own.and(of_end) }
    }

    pub(super) fn scaled(
        &self,
        values: &ComponentChannels,
        joint: usize,
        scale: Vec3,
    ) -> ComponentChannels {
        match self.editor() {
            Editor::Synced(limb) if scale != Vec3::ONE => limb.joint_scaled(values, joint, scale),
            _ => {
                let mut scaled = values.clone();
                scaled.joints[joint].scale *= scale;
                scaled
            }
        }
    }

    /// Settings that say how the limb moves never move it. The others do, as do typed channels.
    pub(super) fn with_set(
        &self,
        values: &ComponentChannels,
        changes: &BTreeMap<String, f32>,
    ) -> Result<ComponentChannels, EditError> {
        let mut typed = values.clone();
        let slots: Vec<ChannelSlot> = changes
            .iter()
            .map(|(name, &value)| self.component.set_channel(&mut typed, name, value))
            .collect::<Result<_, _>>()?;
        let mut changed = values.clone();
        for setting in [Setting::Stretch, Setting::Softness] {
            let value = typed.settings[setting];
            changed = match self.editor() {
                Editor::Synced(limb) if value != values.settings[setting] => {
                    limb.with_reach_setting(&changed, setting, value)
                }
                Editor::Layered(limb) if value != values.settings[setting] => {
                    limb.layers_with_reach_setting(&changed, setting, value)
                }
                _ => changed,
            };
        }
        // Shaping goes first, under the old `path` and `pole_hold`, so that those two move nothing.
        let is_route = |slot: &ChannelSlot| {
            matches!(slot, ChannelSlot::Setting(Setting::Path | Setting::PoleHold))
        };
        slots.iter().filter(|slot| !is_route(slot)).for_each(|&slot| changed[slot] = typed[slot]);
        // What was typed leads, and the other description follows it.
        let mut leading = changed.clone();
        for slot in slots.iter().filter(|_| !self.component.is_layered()) {
            let (path, pole_hold, look) = match slot {
                ChannelSlot::Setting(_) => continue,
                ChannelSlot::Pole(_) => (leading.settings[Setting::Path], 1.0, 1.0),
                slot if slot.is_fk() => (0.0, 0.0, 0.0),
                _ => (1.0, leading.settings[Setting::PoleHold], 1.0),
            };
            leading = leading
                .with(Setting::Path, path)
                .with(Setting::PoleHold, pole_hold)
                .with(Setting::Look, look);
        }
        Ok(ComponentChannels { settings: typed.settings, ..self.settled(&leading) })
    }

    /// What a pin must hold, in the scene, for the component to stay as it is.
    pub(super) fn held(&self, values: &ComponentChannels, pivot: Pivot) -> (DVec3, DQuat) {
        match self.editor() {
            Editor::Synced(limb) | Editor::Layered(limb) => limb.held(values, pivot),
            Editor::Single => self.place(values, self.component.end_handle().part),
        }
    }

    /// How far past its end a straight limb is reaching, in its own lengths.
    pub(super) fn overreach(&self, values: &ComponentChannels) -> f32 {
        let (Editor::Synced(limb) | Editor::Layered(limb)) = self.editor() else { return 0.0 };
        let pose = limb.solve(values);
        (pose.wanted.distance(pose.root) / length_of(&pose.segments) - 1.0).max(0.0)
    }

    /// The component with its handles at these places, as nearly as its own lengths allow. Its joints'
    /// frames come first; with `lands`, the end is then brought to its place.
    pub(super) fn posed_like(
        &self,
        values: &ComponentChannels,
        places: &[(DVec3, DQuat)],
        overreach: f32,
        lands: bool,
    ) -> ComponentChannels {
        let handles = self.component.handles();
        let place_of =
            |part| places[handles.iter().position(|handle| handle.part == part).unwrap_or(0)];
        let (end, last) = (self.component.end_handle().part, values.joints.len() - 1);
        match self.editor() {
            Editor::Synced(limb) => {
                let frames: Vec<_> = places[..=last]
                    .iter()
                    .map(|(_, frame)| limb.base.frame_from_scene(*frame))
                    .collect();
                let posed = limb.with_frames(values, &frames, overreach);
                if lands && overreach == 0.0 {
                    self.moved(&posed, end, place_of(end).0)
                } else {
                    posed
                }
            }
            Editor::Layered(_) => {
                let aimed = self.moved(values, HandleKind::Pole, place_of(HandleKind::Pole).0);
                self.turned_to(&self.moved(&aimed, end, place_of(end).0), last, place_of(end).1)
            }
            Editor::Single => {
                let (position, frame) = places[0];
                self.single_described(
                    values,
                    SinglePose { position, frame, target: place_of(end).0 },
                    None,
                )
            }
        }
    }

    /// The same places, as offsets in the space of `other`, which is this component in the same pose.
    pub(super) fn respaced(
        &self,
        values: &ComponentChannels,
        other: &ComponentEditor<'_>,
    ) -> ComponentChannels {
        let places = self.context.places(self.component, values);
        let start = ComponentChannels {
            space: other.values.space,
            offsets: other.values.offsets,
            ..values.clone()
        };
        ComponentChannels {
            offsets: other.context.offsets_for(self.component, &start, places),
            ..start
        }
    }

    fn single(&self, values: &ComponentChannels) -> SinglePose {
        SinglePose::new(self.component, &self.context, values)
    }

    fn single_described(
        &self,
        values: &ComponentChannels,
        pose: SinglePose,
        spin: Option<f64>,
    ) -> ComponentChannels {
        let (mut written, zero) = (values.unpinned(), self.context.zero(self.component, values));
        let mut goal = pose.position;
        if matches!(self.component.body, Mechanism::Aim(_)) {
            // A head stays where its neck has it, and its target goes on its line of sight.
            goal = zero.pole + pose.frame * DVec3::Y * pose.target.distance(pose.position);
            written.joints[0].rotate =
                to_euler(zero.frame.inverse() * pose.frame, values.joints[0].rotate, spin);
        } else {
            written.offsets.orient =
                self.context.anchor.orient(zero.frame, pose.frame, values.offsets.orient, spin);
        }
        written.offsets.goal = self.context.anchor.offset(zero.goal, goal, values.offsets.goal);
        written
    }
}
