//! A component, and the handles by which it is dragged.

use flexor::anatomy::{BodyPart, Role, Side};
use flexor::{Bone, Quat, Skeleton, Vec3};

use super::limb::{LimbSolver, RigLimb};
use super::mechanism::{Mechanism, SizedMechanism};
use crate::values::{
    Channel, ChannelSlot, ComponentChannels, ResolvedSpace, RotationSlot, Setting,
};
use crate::{ControlShape, EditError, Kind, Mix};

/// A component's index in its rig: the described ones, then one for each bone.
pub(crate) type ComponentId = usize;

/// A part of a rig that is keyed as one: an arm, a spine, the hips.
#[derive(Clone, Debug)]
pub struct Component {
    pub(crate) id: ComponentId,
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) part: BodyPart,
    /// The `bends_toward` of its description.
    pub(crate) bends_toward: Option<Vec3>,
    pub(super) bones: Vec<Bone>,
    pub(crate) mechanism: Mechanism,
    /// Every bone that it moves is one of these or hangs from one.
    pub(crate) tops: Vec<Bone>,
    /// The bone that it goes with in place of its parent.
    pub(crate) carrier: Option<Bone>,
    /// Of two components on the same bone, the one of lower rank is evaluated first.
    pub(crate) rank: u8,
    /// In scene units.
    pub(crate) size: f64,
    pub(super) handles: Vec<Handle>,
    pub(super) channels: Vec<Channel>,
    /// Its channels where it has no keys.
    pub(crate) defaults: ComponentChannels,
}

/// A point of a component that an edit can move, rotate or scale, such as a wrist or a pole.
#[derive(Clone, Debug)]
pub struct Handle {
    pub(super) name: String,
    pub(super) path: String,
    /// Other names that it answers to.
    pub(super) aliases: Vec<String>,
    pub(crate) kind: HandleKind,
    pub(super) allows: Allowed,
    pub(super) shape: Option<ControlShape>,
    pub(crate) bone: Option<Bone>,
    /// Its axes in the scene, at rest.
    pub(crate) rest_rotation: Quat,
    /// For a single bone that rests square with the figure: which of left, up and forward each of
    /// its own axes is.
    pub(crate) figure_axes: Option<[usize; 3]>,
}

/// What a handle is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HandleKind {
    /// The joint with this index, from the body outward.
    Joint(usize),
    /// A chain's tip, or what a head looks at.
    Tip,
    /// The point that a limb's middle joint faces.
    Pole,
}

/// The operations that a handle takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allowed {
    /// `move_to` and `move_by`.
    pub moves: bool,
    /// `rotate_by` and `rotate_to`.
    pub rotates: bool,
    /// `scale_by`.
    pub scales: bool,
}

impl Allowed {
    /// Nothing but moving.
    pub const MOVE: Self = Self { moves: true, rotates: false, scales: false };
    /// Nothing but rotating.
    pub const ROTATE: Self = Self { moves: false, rotates: true, scales: false };
    /// Rotating and scaling.
    pub const ROTATE_SCALE: Self = Self { scales: true, ..Self::ROTATE };
    /// Moving, rotating and scaling.
    pub const ALL: Self = Self { moves: true, ..Self::ROTATE_SCALE };
}

impl Handle {
    /// Its name within the component, such as `wrist`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What an edit calls it, such as `arm.L.wrist` or `hips`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The operations that it takes.
    pub fn allows(&self) -> Allowed {
        self.allows
    }

    /// The bone that it sits on. A pole, tip, target or root has none, nor has the end of a limb with
    /// no hand or foot bone.
    pub fn bone(&self) -> Option<Bone> {
        self.bone
    }

    /// The mesh that the description gives it in place of the default shape.
    pub fn shape(&self) -> Option<&ControlShape> {
        self.shape.as_ref()
    }

    pub(crate) fn answers_to(&self, name: &str) -> bool {
        std::iter::once(&self.name).chain(&self.aliases).any(|own| own.eq_ignore_ascii_case(name))
    }
}

impl Component {
    /// A component with no handles or channels yet.
    pub(super) fn new(
        id: ComponentId,
        name: &str,
        kind: Kind,
        part: BodyPart,
        bones: &[Bone],
        sized: SizedMechanism,
    ) -> Self {
        let mut tops = bones.to_vec();
        let mut defaults = ComponentChannels::new(1, ResolvedSpace::Parent);
        if let Mechanism::Limb(limb) = &sized.mechanism {
            tops = vec![limb.blade.unwrap_or(limb.joints[0].bone)];
            tops.extend(limb.riders().map(|rider| rider.bone));
            // A foot stays planted as the body moves, and travels on straight lines between keys.
            let has_foot = limb.foot.is_some();
            let space = if has_foot { ResolvedSpace::World } else { ResolvedSpace::Parent };
            defaults = ComponentChannels::new(limb.joints.len(), space);
            defaults.settings[Setting::Path] = f32::from(has_foot);
        }
        let rank = match sized.mechanism {
            Mechanism::Root { .. } => 0,
            Mechanism::Bone(_) => 1,
            Mechanism::Aim(..) | Mechanism::Limb(_) => 2,
        };
        Self {
            id,
            name: name.to_owned(),
            kind,
            part,
            bends_toward: None,
            bones: bones.to_vec(),
            mechanism: sized.mechanism,
            tops,
            carrier: None,
            rank,
            size: sized.size,
            handles: Vec::new(),
            channels: Vec::new(),
            defaults,
        }
    }

    /// What edits call it, such as `arm.L`. What it is comes from its [part](Self::part).
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How it is posed.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Which part of the body it is, and so its entry in the rig's [anatomy](crate::Rig::anatomy).
    /// A `bone:NAME` component has no entry, no side, and the role [`Role::Other`].
    pub fn part(&self) -> BodyPart {
        self.part
    }

    /// What it is for.
    pub fn role(&self) -> Role {
        self.part.role
    }

    /// Which side it is on, or `None` in the middle of the body.
    pub fn side(&self) -> Option<Side> {
        self.part.side
    }

    /// Its joints, from the body outward.
    pub fn bones(&self) -> &[Bone] {
        &self.bones
    }

    /// How it combines FK and IK.
    pub fn mix(&self) -> Mix {
        self.limb().map_or(Mix::Synced, |limb| limb.mix)
    }

    /// In scene units at rest: the length of a limb or chain, or a size that suits a single bone.
    pub fn size(&self) -> f32 {
        self.size as f32
    }

    /// Whether it is a leg, with a sole that can be pinned by heel, ball or toe. With no foot bone
    /// those are all one point, its tip, and it does not roll.
    pub fn has_foot(&self) -> bool {
        self.limb().is_some_and(|limb| limb.foot.is_some())
    }

    /// What can be dragged.
    pub fn handles(&self) -> &[Handle] {
        &self.handles
    }

    /// The handle that spaces and pins hold: a wrist, a foot, a tip, a head's target, or the bone.
    pub fn end_handle(&self) -> &Handle {
        let moves = |handle: &Handle| handle.allows.moves && handle.kind != HandleKind::Pole;
        &self.handles[self.handles.iter().position(moves).unwrap_or(0)]
    }

    /// Every float that it reads, settings first.
    pub fn channels(&self) -> &[Channel] {
        &self.channels
    }

    /// The rotation that turns all of it. No twist bone winds up with this one.
    pub(crate) fn free_rotation(&self) -> RotationSlot {
        match self.mechanism {
            Mechanism::Bone(_) => RotationSlot::Orient,
            _ => RotationSlot::Joint(0),
        }
    }

    /// Its mechanism, if it is a limb, a folding leg or a chain.
    pub(crate) fn limb(&self) -> Option<&RigLimb> {
        match &self.mechanism {
            Mechanism::Limb(limb) => Some(limb),
            _ => None,
        }
    }

    /// Whether it is a limb of one bone, which points at its goal and cannot bend to reach it.
    pub(crate) fn only_aims(&self) -> bool {
        self.limb().is_some_and(|limb| limb.solver == LimbSolver::OneBone)
    }

    pub(crate) fn is_root(&self) -> bool {
        matches!(self.mechanism, Mechanism::Root { .. })
    }

    /// Whether its FK and IK channels are keyed apart, one on top of the other.
    pub(crate) fn is_layered(&self) -> bool {
        self.mix() != Mix::Synced
    }

    /// Whether it must be evaluated even with no keys, because it does not simply follow its parent:
    /// it is carried by another bone, its end is held in a space, or a joint hangs elsewhere.
    pub(crate) fn acts_unkeyed(&self) -> bool {
        let holds_end = self.defaults.space != ResolvedSpace::Parent || self.tops.len() > 1;
        self.carrier.is_some() || (self.limb().is_some() && holds_end)
    }

    /// Whether posing it can move this bone.
    pub(crate) fn moves(&self, skeleton: &Skeleton, bone: Bone) -> bool {
        self.tops.iter().any(|&top| top == bone || skeleton.is_below(bone, top))
    }

    pub(crate) fn has_setting(&self, setting: Setting) -> bool {
        self.channels.iter().any(|channel| channel.slot == ChannelSlot::Setting(setting))
    }

    pub(crate) fn channel(&self, name: &str) -> Result<&Channel, EditError> {
        let found = self.channels.iter().find(|channel| {
            channel.name.eq_ignore_ascii_case(name) || channel.label.eq_ignore_ascii_case(name)
        });
        found.ok_or_else(|| {
            let name = format!("{}.{name}", self.name);
            let known =
                self.channels.iter().map(|channel| format!("{}.{}", self.name, channel.name));
            EditError::unknown("setting", &name, known)
        })
    }

    /// Sets a channel by name, within its range, and says which it was.
    pub(crate) fn set_channel(
        &self,
        values: &mut ComponentChannels,
        name: &str,
        value: f32,
    ) -> Result<ChannelSlot, EditError> {
        let channel = self.channel(name)?;
        values[channel.slot] = channel.check(value)?;
        Ok(channel.slot)
    }
}
