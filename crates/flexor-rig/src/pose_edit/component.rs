//! One component at one instant, edited alone: channels in, channels out.
//!
//! Positions and rotations here are in the scene. A limb's edits are passed on to `synced` or
//! `layered`, by its `mix`; those of a root, a free bone and a head are done here.

use std::collections::BTreeMap;

use flexor::Vec3;
use flexor::glam::{DQuat, DVec3};

use super::limb::{JointTwist, KeptTwist, LimbEditor};
use super::placement::ScenePlacement;
use crate::Mix;
use crate::evaluate::kernel::length_of;
use crate::evaluate::{ComponentBase, ComponentContext, SingleBonePose, handle_places};
use crate::rig::{Component, HandleKind, Mechanism};
use crate::rotation::angle_of;
use crate::values::{ChannelSlot, ComponentChannels, Setting};
use crate::{EditError, Pivot};

/// The cosine of about 11 degrees. A rotation whose axis is that near a bone is a twist of it.
const ALONG_BONE: f64 = 0.98;
/// A rotation of fewer radians than this changes no channel.
const NO_ROTATION: f64 = 1e-6;
/// A target that was read from the pose has been through `f32`. It may be off by this fraction of
/// its largest coordinate, and by [`SOLVE_ROUNDING`] too, and still count as no move.
const COORDINATE_ROUNDING: f64 = 2e-7;
/// In sizes of the component.
const SOLVE_ROUNDING: f64 = 1e-6;

/// A component with all that it needs of the rest of the figure.
///
/// Its methods take channels and return new ones, so that edits can be chained. Those that change
/// the pose must be given [`reconciled`](Self::reconciled) channels, and return such.
pub(crate) struct ComponentEditor<'a> {
    pub(crate) component: &'a Component,
    pub(crate) context: ComponentContext,
    /// Its channels at this instant, with any pin.
    pub(crate) values: ComponentChannels,
    /// Whether its offsets may go on to play over other base poses than this one.
    pub(crate) is_over_clip: bool,
}

/// How a component is edited.
enum EditMethod<'a> {
    Synced(LimbEditor<'a>),
    Layered(LimbEditor<'a>),
    SingleBone,
}

/// A pose to be matched, taken from a component that has the same handles.
pub(super) struct HandlePose {
    /// One for each handle.
    pub(super) placements: Vec<ScenePlacement>,
    /// See [`ComponentEditor::overreach`].
    pub(super) overreach: f32,
    /// Whether a synced limb's end must land on its position. If not, the joints only take their
    /// orientations, and the end goes wherever the limb's own lengths put it.
    pub(super) places_end: bool,
}

impl ComponentEditor<'_> {
    fn method(&self) -> EditMethod<'_> {
        let (Some(limb), ComponentBase::Limb(base)) = (self.component.limb(), &self.context.base)
        else {
            return EditMethod::SingleBone;
        };
        let editor = LimbEditor {
            component: self.component,
            context: &self.context,
            limb,
            base,
            is_over_clip: self.is_over_clip,
        };
        if self.component.is_layered() {
            EditMethod::Layered(editor)
        } else {
            EditMethod::Synced(editor)
        }
    }

    pub(super) fn is_head(&self) -> bool {
        matches!(self.component.mechanism, Mechanism::Aim(..))
    }

    fn handle_index(&self, handle: HandleKind) -> usize {
        self.component.handles().iter().position(|own| own.kind == handle).unwrap_or(0)
    }

    /// Where each of the component's handles is shown.
    pub(crate) fn placements(&self, values: &ComponentChannels) -> Vec<ScenePlacement> {
        let places = handle_places(self.component, &self.context, values);
        places
            .into_iter()
            .map(|(position, rotation)| ScenePlacement { position, rotation })
            .collect()
    }

    /// Where one handle is shown.
    pub(crate) fn placement(
        &self,
        values: &ComponentChannels,
        handle: HandleKind,
    ) -> ScenePlacement {
        self.placements(values)[self.handle_index(handle)]
    }

    /// Where the end handle is at this instant.
    pub(crate) fn end_placement(&self) -> ScenePlacement {
        self.placement(&self.values, self.component.end_handle().kind)
    }

    /// What a pin on `pivot` must hold for the component to stay as it is.
    pub(crate) fn pin_placement(&self, values: &ComponentChannels, pivot: Pivot) -> ScenePlacement {
        match self.method() {
            EditMethod::Synced(limb) | EditMethod::Layered(limb) => {
                limb.pin_placement(values, pivot)
            }
            EditMethod::SingleBone => self.placement(values, self.component.end_handle().kind),
        }
    }

    /// How far past its end a straight limb's goal is, as a fraction of the limb's length.
    pub(super) fn overreach(&self, values: &ComponentChannels) -> f32 {
        let (EditMethod::Synced(limb) | EditMethod::Layered(limb)) = self.method() else {
            return 0.0;
        };
        let pose = limb.solve(values);
        (pose.solver_target.distance(pose.root) / length_of(&pose.segments) - 1.0).max(0.0)
    }

    /// Channels that give the same pose with no pin, and whose FK and IK descriptions agree.
    pub(crate) fn reconciled(&self, values: &ComponentChannels) -> ComponentChannels {
        match self.method() {
            EditMethod::Synced(limb) => limb.synced_reconciled(values),
            EditMethod::Layered(limb) => limb.layered_reconciled(values),
            EditMethod::SingleBone => self.bone_channels(values, self.bone_pose(values), None),
        }
    }

    /// The component's own channels, [`reconciled`](Self::reconciled). Edits start from these.
    pub(crate) fn reconciled_values(&self) -> ComponentChannels {
        self.reconciled(&self.values)
    }

    /// The same for a key at one end of a pin, where an `ik-on-fk` limb's pole also makes way for it.
    pub(crate) fn reconciled_at_end_of_pin(&self) -> ComponentChannels {
        match self.method() {
            EditMethod::Layered(limb) if self.component.mix() == Mix::IkOnFk => {
                self.reconciled(&limb.with_pole_clear_of_pin(&self.values))
            }
            _ => self.reconciled_values(),
        }
    }

    /// With a handle at `target`, or as near as it gets. Moving a head's target turns `look` on.
    pub(crate) fn moved(
        &self,
        values: &ComponentChannels,
        handle: HandleKind,
        target: DVec3,
    ) -> ComponentChannels {
        let looking = || {
            if self.is_head() { values.with_setting(Setting::Look, 1.0) } else { values.clone() }
        };
        let rounding =
            COORDINATE_ROUNDING * target.abs().max_element() + SOLVE_ROUNDING * self.component.size;
        if self.placement(values, handle).position.distance(target) <= rounding {
            return looking();
        }
        match (self.method(), handle) {
            (EditMethod::Synced(limb), HandleKind::Pole) => limb.synced_pole_moved(values, target),
            (EditMethod::Synced(limb), _) => limb.synced_end_moved(values, target),
            (EditMethod::Layered(limb), HandleKind::Pole) => {
                limb.layered_pole_moved(values, target)
            }
            (EditMethod::Layered(limb), _) => limb.layered_end_moved(values, target),
            (EditMethod::SingleBone, _) if self.is_head() => self.head_aimed(values, target),
            (EditMethod::SingleBone, _) => {
                let mut moved = values.clone();
                let origin = self.context.neutral_targets(self.component, values).goal;
                moved.offsets.goal = self.context.space.offset(origin, target, values.offsets.goal);
                self.reconciled(&moved)
            }
        }
    }

    /// With a joint, and all below it, rotated about that joint.
    pub(super) fn rotated(
        &self,
        values: &ComponentChannels,
        joint: usize,
        rotation: DQuat,
        twist: KeptTwist,
    ) -> ComponentChannels {
        // A whole revolution is no rotation, but it is a twist.
        let revolves = twist.joint_degrees().is_some_and(|degrees| degrees.abs() > 180.0);
        if angle_of(rotation) <= NO_ROTATION && !revolves {
            return values.clone();
        }
        match self.method() {
            EditMethod::Synced(limb) => {
                limb.synced_joint_rotated(values, joint, limb.in_limb_space(rotation), twist)
            }
            EditMethod::Layered(limb) => {
                limb.layered_joint_rotated(values, joint, limb.in_limb_space(rotation), twist)
            }
            EditMethod::SingleBone => {
                let pose = self.bone_pose(values);
                let allowed = self.within_neck_range(pose.frame, rotation);
                let twist = if allowed == rotation { twist } else { KeptTwist::default() };
                let rotation = allowed;
                let target = pose.position + rotation * (pose.target - pose.position);
                let rotated = SingleBonePose { frame: rotation * pose.frame, target, ..pose };
                self.bone_channels(values, rotated, twist.joint_degrees())
            }
        }
    }

    /// With a joint rotated to an orientation, the short way.
    pub(crate) fn rotated_to(
        &self,
        values: &ComponentChannels,
        joint: usize,
        orientation: DQuat,
    ) -> ComponentChannels {
        let current = self.placement(values, HandleKind::Joint(joint)).rotation;
        let rotation = (orientation * current.inverse()).normalize();
        self.rotated(values, joint, rotation, KeptTwist::default())
    }

    /// Which channels a rotation of a joint about a unit axis is a twist of. None, if it is a swing.
    pub(super) fn twist_to_keep(
        &self,
        values: &ComponentChannels,
        joint: usize,
        axis: DVec3,
        degrees: f64,
    ) -> KeptTwist {
        let twist_about = |joint: usize| {
            let along_bone = self.placement(values, HandleKind::Joint(joint)).rotation * DVec3::X;
            let cosine = along_bone.dot(axis);
            (cosine.abs() >= ALONG_BONE).then(|| degrees * cosine.signum())
        };
        let arm_or_leg = self.component.limb().filter(|limb| !limb.is_chain());
        let end = arm_or_leg.map(|limb| limb.segment_count());
        // A bent hand or foot is still twisted by a rotation about the forearm or shin.
        let of_end = end.and_then(|end| twist_about(end).or_else(|| twist_about(end - 1)));
        let of_joint = if Some(joint) == end { of_end } else { twist_about(joint) };
        KeptTwist {
            of_joint: of_joint.map(|degrees| JointTwist { joint, degrees }),
            of_end: of_joint.and(of_end),
        }
    }

    /// With a joint scaled along its own axes.
    pub(super) fn scaled(
        &self,
        values: &ComponentChannels,
        joint: usize,
        scale: Vec3,
    ) -> ComponentChannels {
        match self.method() {
            EditMethod::Synced(limb) if scale != Vec3::ONE => {
                limb.synced_joint_scaled(values, joint, scale)
            }
            _ => {
                let mut scaled = values.clone();
                scaled.joints[joint].scale *= scale;
                scaled
            }
        }
    }

    /// With channels set by name. `path`, `pole_hold`, `softness` and `stretch` say how a limb
    /// moves, and leave its pose as it is. All other channels change the pose.
    pub(super) fn with_channels_set(
        &self,
        values: &ComponentChannels,
        changes: &BTreeMap<String, f32>,
    ) -> Result<ComponentChannels, EditError> {
        let mut requested = values.clone();
        let mut slots = Vec::new();
        for (name, &value) in changes {
            slots.push(self.component.set_channel(&mut requested, name, value)?);
        }

        let mut changed = values.clone();
        for setting in [Setting::Stretch, Setting::Softness] {
            let value = requested.settings[setting];
            if value != values.settings[setting] {
                changed = match self.method() {
                    EditMethod::Synced(limb) => limb.synced_reach_set(&changed, setting, value),
                    EditMethod::Layered(limb) => limb.layered_reach_set(&changed, setting, value),
                    EditMethod::SingleBone => changed,
                };
            }
        }
        // The pose is worked out under the old `path` and `pole_hold`, so that those move nothing.
        for &slot in &slots {
            if !matches!(slot, ChannelSlot::Setting(Setting::Path | Setting::PoleHold)) {
                changed[slot] = requested[slot];
            }
        }
        for &slot in &slots {
            if let (
                ChannelSlot::Rotate(joint, _),
                EditMethod::Synced(limb) | EditMethod::Layered(limb),
            ) = (slot, self.method())
            {
                limb.describe_hinge(&mut changed, joint);
            }
            if !self.component.is_layered() {
                let_channel_lead(&mut changed, slot);
            }
        }
        Ok(ComponentChannels { settings: requested.settings, ..self.reconciled(&changed) })
    }

    /// In another component's pose, as nearly as its own lengths allow.
    pub(super) fn matching(
        &self,
        values: &ComponentChannels,
        pose: &HandlePose,
    ) -> ComponentChannels {
        let end_handle = self.component.end_handle().kind;
        let end = pose.placements[self.handle_index(end_handle)];
        let last_joint = values.joints.len() - 1;
        match self.method() {
            EditMethod::Synced(limb) => {
                let orientations: Vec<_> = pose.placements[..=last_joint]
                    .iter()
                    .map(|joint| limb.base.frame_from_scene(joint.rotation))
                    .collect();
                let oriented = limb.synced_joints_oriented(values, &orientations, pose.overreach);
                if pose.places_end && pose.overreach == 0.0 {
                    self.moved(&oriented, end_handle, end.position)
                } else {
                    oriented
                }
            }
            EditMethod::Layered(limb) => {
                let pole = pose.placements[self.handle_index(HandleKind::Pole)];
                let aimed = self.moved(values, HandleKind::Pole, pole.position);
                let placed = self.moved(&aimed, end_handle, end.position);
                limb.with_least_slack(self.rotated_to(&placed, last_joint, end.rotation))
            }
            EditMethod::SingleBone => {
                let ScenePlacement { position, rotation } = pose.placements[0];
                let bone = SingleBonePose { position, frame: rotation, target: end.position };
                self.bone_channels(values, bone, None)
            }
        }
    }

    /// With the same goal, orientation and pole, but as offsets in the space of `other`, which is
    /// this component in the same pose. Whole revolutions are counted from `other`'s offsets.
    pub(crate) fn in_space_of(
        &self,
        values: &ComponentChannels,
        other: &ComponentEditor<'_>,
    ) -> ComponentChannels {
        let targets = self.context.targets(self.component, values);
        let mut converted = ComponentChannels {
            space: other.values.space,
            offsets: other.values.offsets,
            ..values.clone()
        };
        converted.offsets = other.context.offsets_for(self.component, &converted, targets);
        converted
    }

    pub(super) fn bone_pose(&self, values: &ComponentChannels) -> SingleBonePose {
        SingleBonePose::new(self.component, &self.context, values)
    }

    /// The channels that give a single bone this pose with no pin. `twist` is in degrees.
    fn bone_channels(
        &self,
        values: &ComponentChannels,
        pose: SingleBonePose,
        twist: Option<f64>,
    ) -> ComponentChannels {
        if self.is_head() {
            return self.head_channels(values, pose, twist);
        }
        let mut channels = values.unpinned();
        let origin = self.context.neutral_targets(self.component, values);
        let space = &self.context.space;
        channels.offsets.orient =
            space.orient(origin.frame, pose.frame, values.offsets.orient, twist);
        channels.offsets.goal = space.offset(origin.goal, pose.position, values.offsets.goal);
        channels
    }
}

/// Changes the settings so that the description which `slot` belongs to decides the pose. The other
/// description then follows it when the channels are reconciled.
fn let_channel_lead(values: &mut ComponentChannels, slot: ChannelSlot) {
    let settings = &mut values.settings;
    match slot {
        ChannelSlot::Setting(_) => {}
        ChannelSlot::Pole(_) => {
            settings[Setting::PoleHold] = 1.0;
            settings[Setting::Look] = 1.0;
        }
        ChannelSlot::Goal(_) | ChannelSlot::Orient(_) => {
            settings[Setting::Path] = 1.0;
            settings[Setting::Look] = 1.0;
        }
        _ => {
            settings[Setting::Path] = 0.0;
            settings[Setting::PoleHold] = 0.0;
            settings[Setting::Look] = 0.0;
        }
    }
}
