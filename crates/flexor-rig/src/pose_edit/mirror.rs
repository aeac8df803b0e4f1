//! Reflecting an edit or a pose from one side of the body to the other.
//!
//! What is reflected is where the handles are in the scene, and their orientations. Those follow the
//! anatomy (X along the bone, Z the hinge), so the two sides' bone axes do not matter.

use std::collections::{BTreeMap, BTreeSet};

use flexor::Bone;
use flexor::glam::{DQuat, DVec3};

use super::component::{ComponentEditor, HandlePose};
use super::pairs::{MirrorPair, other_bone};
use super::placement::ScenePlacement;
use super::store::{ComponentChange, LimbLayers, PoseSnapshot, PoseStore};
use crate::edit::bone_target;
use crate::rig::{Component, Handle, HandleKind, Mechanism, Rig};
use crate::scene::SceneTransform;
use crate::values::{ChannelSlot, ComponentChannels, ResolvedSpace, Setting};
use crate::{EditError, Operation, Pin, Space};

/// How much of the figure is reflected, which decides where the plane is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MirrorScope {
    /// Some components. The rest of the body stays, and carries the plane.
    Part,
    /// All of them, the trunk too. The plane stands upright in the world.
    WholePose,
}

/// Gives the `to` of each pair the mirror image of its `from`, as all of them stand now.
pub(super) fn mirror(
    store: &mut dyn PoseStore,
    pairs: &[MirrorPair<'_>],
    scope: MirrorScope,
) -> Result<(), EditError> {
    let original = store.snapshot();
    for &pair in pairs {
        let source = original.editor(pair.from)?;
        // What the destination hangs from may have been mirrored already.
        let destination = store.snapshot().editor(pair.to)?;
        let values = Reflection::new(&original, pair, scope).channels(&source, &destination);
        let change = ComponentChange { before: &destination, values, layers: LimbLayers::Both };
        store.resolve_pins(&change)?;
        store.write(&change)?;
    }
    Ok(())
}

/// A plane in the scene.
#[derive(Clone, Copy, Debug)]
struct MirrorPlane {
    point: DVec3,
    /// A unit vector.
    normal: DVec3,
}

impl MirrorPlane {
    /// The plane between left and right in the rest pose.
    fn at_rest(rig: &Rig) -> Self {
        Self { point: rig.centre(), normal: rig.figure().left() }
    }

    /// The plane between a pair in a pose. It is the plane at rest, carried by the bone that both
    /// sides hang from; or for what stands in the world, by the base pose's heading and by `root`.
    fn between(pair: MirrorPair<'_>, pose: &PoseSnapshot, scope: MirrorScope) -> Self {
        let rig = pose.channels.rig();
        let figure = rig.figure();
        let at_rest = Self::at_rest(rig);
        let mut bones = pose.bones_after(pair.from);

        let is_in_world = scope == MirrorScope::WholePose
            || pose.channels.of(pair.from).space == ResolvedSpace::World;
        let above_other: BTreeSet<Bone> = rig.carriers_of(pair.to.tops[0]).collect();
        let common = rig.carriers_of(pair.from.tops[0]).find(|bone| above_other.contains(bone));
        if let Some(carrier) = common.filter(|_| !is_in_world) {
            return at_rest.carried(bones.posed.get(carrier) * figure.rest(carrier).inverse());
        }

        let Some(hips) = rig.hips().map(|hips| hips.bones()[0]) else {
            return at_rest.carried(bones.world());
        };
        // The plane goes where the base pose's hips go and turns with them, but does not lean.
        let base_hips = bones.base.get(hips);
        let leaning = at_rest.carried(base_hips * figure.rest(hips).inverse());
        let normal =
            leaning.normal.reject_from_normalized(figure.up()).normalize_or(at_rest.normal);
        let hips_to_plane = (at_rest.point - figure.position(hips)).dot(at_rest.normal);
        Self { point: base_hips.position() + normal * hips_to_plane, normal }.carried(bones.world())
    }

    fn carried(self, by: SceneTransform) -> Self {
        Self { point: by.matrix.transform_point3(self.point), normal: by.rotation * self.normal }
    }

    fn reflect_vector(self, vector: DVec3) -> DVec3 {
        vector.reflect(self.normal)
    }

    fn reflect_point(self, point: DVec3) -> DVec3 {
        self.point + self.reflect_vector(point - self.point)
    }

    /// Reflects an orientation's X and Y. Z is reflected and reversed, to keep it right-handed.
    ///
    /// A reflection is minus a half turn about its normal. So reflecting in the plane and then in the
    /// orientation's own XY plane is a half turn about the normal and another about its own Z.
    fn reflect_orientation(self, orientation: DQuat) -> DQuat {
        let about_normal = DQuat::from_vec4(self.normal.extend(0.0));
        let about_z = DQuat::from_xyzw(0.0, 0.0, 1.0, 0.0);
        about_normal * orientation * about_z
    }
}

/// A pair, with the plane between them.
#[derive(Clone, Copy)]
pub(super) struct Reflection<'a> {
    pub(super) pair: MirrorPair<'a>,
    plane: MirrorPlane,
    plane_at_rest: MirrorPlane,
}

impl<'a> Reflection<'a> {
    pub(super) fn new(pose: &PoseSnapshot, pair: MirrorPair<'a>, scope: MirrorScope) -> Self {
        Self {
            pair,
            plane: MirrorPlane::between(pair, pose, scope),
            plane_at_rest: MirrorPlane::at_rest(pose.channels.rig()),
        }
    }

    /// The same handle on the other side.
    pub(super) fn other_handle(&self, handle: &Handle) -> &'a Handle {
        handle_of(self.pair.to, handle.kind)
    }

    /// What the other side must do for the mirror image of `operation` on `handle`.
    pub(super) fn operation(
        &self,
        rig: &Rig,
        handle: HandleKind,
        operation: &Operation,
    ) -> Result<Operation, EditError> {
        let plane = self.plane;
        Ok(match operation {
            Operation::MoveTo(point) => {
                Operation::MoveTo(plane.reflect_point(point.as_dvec3()).as_vec3())
            }
            Operation::MoveBy(vector) => {
                Operation::MoveBy(plane.reflect_vector(vector.as_dvec3()).as_vec3())
            }
            // A mirror reverses the sense of a rotation.
            Operation::RotateBy { axis, degrees } => {
                Operation::rotate_by(-plane.reflect_vector(axis.as_dvec3()).as_vec3(), *degrees)
            }
            Operation::RotateTo(orientation) => {
                Operation::RotateTo(self.orientation(handle, orientation.as_dquat()).as_quat())
            }
            Operation::Set(changes) => {
                let mut mirrored = BTreeMap::new();
                for (name, value) in changes {
                    let slot = self.pair.from.channel(name)?.slot;
                    mirrored.insert(name.clone(), value * mirror_sign(slot));
                }
                Operation::Set(mirrored)
            }
            Operation::Space(Space::Bone(name)) => {
                Operation::Space(Space::Bone(mirrored_bone_name(rig, name)?))
            }
            Operation::Pin(pin @ Pin { to: Some(name), .. }) => {
                Operation::Pin(pin.clone().with_bone(mirrored_bone_name(rig, name)?))
            }
            same => same.clone(),
        })
    }

    /// The orientation of the other side's handle that mirrors this one's.
    fn orientation(&self, handle: HandleKind, orientation: DQuat) -> DQuat {
        if !matches!(self.pair.from.mechanism, Mechanism::Bone(_)) {
            return self.plane.reflect_orientation(orientation);
        }
        // A free bone's axes follow no anatomy, so it is its rotation from rest that is mirrored.
        let at_rest = |component| handle_of(component, handle).rest_rotation.as_dquat();
        let from_rest = orientation * at_rest(self.pair.from).inverse();
        let image_of_identity = self.plane_at_rest.reflect_orientation(DQuat::IDENTITY);
        self.plane.reflect_orientation(from_rest)
            * image_of_identity.inverse()
            * at_rest(self.pair.to)
    }

    /// The channels that make `destination` the mirror image of `source`.
    fn channels(
        &self,
        source: &ComponentEditor<'_>,
        destination: &ComponentEditor<'_>,
    ) -> ComponentChannels {
        let source_values = source.reconciled_values();
        let start = self.copied_channels(&source_values, &destination.values);
        let reflect = |(handle, placement): (&Handle, ScenePlacement)| ScenePlacement {
            position: self.plane.reflect_point(placement.position),
            rotation: self.orientation(handle.kind, placement.rotation),
        };
        let handles = self.pair.from.handles().iter().zip(source.placements(&source_values));
        let image = HandlePose {
            placements: handles.map(reflect).collect(),
            overreach: source.overreach(&source_values),
            places_end: start.space != ResolvedSpace::Parent,
        };
        destination.matching(&start, &image)
    }

    /// The destination at the base pose, with what the handles' placements do not show copied from
    /// the source: settings, scales, whole revolutions, and how a pose is shared between layers.
    fn copied_channels(
        &self,
        source: &ComponentChannels,
        destination: &ComponentChannels,
    ) -> ComponentChannels {
        let MirrorPair { from, to } = self.pair;
        let has_same_layers = from.is_layered() && from.mix() == to.mix();
        let mut values = destination.reset();
        for channel in to.channels() {
            let is_copied = match channel.slot {
                ChannelSlot::Setting(Setting::Path) => false,
                ChannelSlot::Setting(_) | ChannelSlot::Scale(..) | ChannelSlot::Blade(_) => true,
                slot => has_same_layers && (slot.is_fk() || source.space == values.space),
            };
            if is_copied {
                values[channel.slot] = source[channel.slot] * mirror_sign(channel.slot);
            }
        }
        if !to.is_layered() {
            // Euler angles are written nearest to these, and so keep the source's revolutions.
            for (joint, source_joint) in values.joints.iter_mut().zip(&source.joints) {
                joint.rotate.x = -source_joint.rotate.x;
            }
            if to.end_handle().allows().rotates {
                values.offsets.orient.x = -source.offsets.orient.x;
            }
        }
        values
    }
}

/// The two sides of a pair have the same handles, so the fallback is never needed.
fn handle_of(component: &Component, kind: HandleKind) -> &Handle {
    component.handles().iter().find(|handle| handle.kind == kind).unwrap_or(component.end_handle())
}

/// The name of a bone's other side, or its own if it has none.
fn mirrored_bone_name(rig: &Rig, name: &str) -> Result<String, EditError> {
    let bone = rig.figure().find_bone(bone_target(name).unwrap_or(name))?;
    Ok(rig.skeleton().name(other_bone(rig, bone).unwrap_or(bone)).to_owned())
}

/// Offsets across the body are reversed, and so are rotations about a joint's own X and Y.
fn mirror_sign(slot: ChannelSlot) -> f32 {
    match slot {
        ChannelSlot::Goal(0)
        | ChannelSlot::Pole(0)
        | ChannelSlot::Rotate(_, 0 | 1)
        | ChannelSlot::Plane(_, 1)
        | ChannelSlot::Orient(0 | 1)
        | ChannelSlot::Blade(0 | 1) => -1.0,
        _ => 1.0,
    }
}
