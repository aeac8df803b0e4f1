//! The channels of one component at one instant, and the descriptions of single channels.
//!
//! A limb's channels describe its pose twice: by FK (joint rotations) and by IK (a goal, an orientation
//! and a pole). Both are offsets from the base pose, so an untouched component passes its base through.

use std::ops::{Index, IndexMut, RangeInclusive};

use flexor::glam::Vec2;
use flexor::{Bone, Quat, Vec3};

use crate::Pivot;
use crate::error::EditError;

/// A component's channels. Everything is zero, and scales are one, at the base pose.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ComponentChannels {
    /// The FK description.
    pub(crate) joints: Vec<JointValues>,
    /// The shoulder blade's Euler degrees, in the first joint's frame.
    pub(crate) blade: Vec3,
    /// How far past its end a straight FK limb is reaching, as a fraction of its length. With it, FK
    /// can describe a goal that is out of reach, so that stretch applies once on either path.
    pub(crate) overreach: f32,
    /// The degrees of `roll` and `bank` that the FK rotations already include. Rolling a foot solves
    /// the leg, and near full reach that solve cannot be undone exactly. So an edit keys FK with the
    /// foot rolled, and notes here by how much.
    pub(crate) fk_roll: Vec2,
    /// The IK description.
    pub(crate) offsets: Offsets,
    pub(crate) settings: SettingValues,
    /// What the offsets are measured in.
    pub(crate) space: ResolvedSpace,
    /// Its pin, if it has one.
    pub(crate) hold: Option<Hold>,
}

/// One joint's FK channels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct JointValues {
    /// Euler degrees in the joint's own frame.
    pub(crate) rotate: Vec3,
    /// Factors: length along X, then thickness along Y and Z.
    pub(crate) scale: Vec3,
    /// Only a limb's inner joints use it.
    pub(crate) hinge: HingeValues,
}

impl JointValues {
    pub(crate) const BASE: Self =
        Self { rotate: Vec3::ZERO, scale: Vec3::ONE, hinge: HingeValues::UNSAID };
}

/// The side that a knee, an elbow or a hock was posed on. At a key it changes nothing. Between keys,
/// and over a clip, it keeps the joint on that side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct HingeValues {
    /// The cosine and sine of the angle round the upper segment, from the plane that the base pose
    /// bends in to the one that the key bends in. Zero leaves the plane to the FK rotations.
    pub(crate) plane: Vec2,
    /// The degrees by which FK may take the joint past straight or shut.
    pub(crate) slack: f32,
}

impl HingeValues {
    /// The `slack` that sets no limit.
    pub(crate) const FREE: f32 = 180.0;
    pub(crate) const UNSAID: Self = Self { plane: Vec2::ZERO, slack: Self::FREE };

    pub(crate) fn to_vector(self) -> Vec3 {
        self.plane.extend(self.slack)
    }
}

/// Where three Euler channels are in [`ComponentChannels`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RotationSlot {
    /// Of the joint with this index.
    Joint(usize),
    Blade,
    Orient,
}

impl RotationSlot {
    pub(crate) fn all(values: &ComponentChannels) -> impl Iterator<Item = Self> + use<> {
        (0..values.joints.len()).map(Self::Joint).chain([Self::Blade, Self::Orient])
    }

    /// `offsets` stand in for those of `values`.
    #[inline(always)]
    pub(crate) fn get(self, values: &ComponentChannels, offsets: &Offsets) -> Vec3 {
        match self {
            Self::Joint(joint) => values.joints[joint].rotate,
            Self::Blade => values.blade,
            Self::Orient => offsets.orient,
        }
    }

    pub(crate) fn channels(self) -> [ChannelSlot; 3] {
        [0, 1, 2].map(|axis| match self {
            Self::Joint(joint) => ChannelSlot::Rotate(joint, axis),
            Self::Blade => ChannelSlot::Blade(axis),
            Self::Orient => ChannelSlot::Orient(axis),
        })
    }
}

/// The IK channels, whose meaning depends on the space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Offsets {
    /// A distance toward the character's left, up and forward, as the space has rotated those since
    /// the rest pose.
    pub(crate) goal: Vec3,
    /// Euler degrees in the end's own frame.
    pub(crate) orient: Vec3,
    /// Along the same axes as `goal`.
    pub(crate) pole: Vec3,
}

/// A [`Space`](crate::Space) with its bone looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ResolvedSpace {
    World,
    Parent,
    Hips(Bone),
    Bone(Bone),
}

impl ResolvedSpace {
    /// The bone that it names.
    pub(crate) fn bone(self) -> Option<Bone> {
        match self {
            Self::Hips(bone) | Self::Bone(bone) => Some(bone),
            Self::World | Self::Parent => None,
        }
    }
}

/// What a pin holds at one instant. Unlike the channels, it is absolute, not an offset from the base.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hold {
    /// Where the pivot is held: in the space of `to`, or else in the scene.
    pub position: Vec3,
    /// The end handle's orientation there.
    pub rotation: Quat,
    /// The bone that it is held on, or `None` for the scene.
    pub to: Option<Bone>,
    /// The part that is held.
    pub pivot: Pivot,
    /// Whether an end that is held by [`Pivot::End`] still rotates as its channels say. With any other
    /// pivot it always does.
    pub turns: bool,
    /// From 0, no hold, to 1.
    pub weight: f32,
}

impl Hold {
    /// Holds the whole end here in the scene, at full weight.
    pub fn new(position: Vec3, rotation: Quat) -> Self {
        Self { position, rotation, to: None, pivot: Pivot::End, turns: false, weight: 1.0 }
    }

    /// Holds it on a bone, in whose space the position and rotation then are.
    #[must_use]
    pub fn with_to(self, bone: Bone) -> Self {
        Self { to: Some(bone), ..self }
    }

    /// Holds this part of the foot, in place of the end itself.
    #[must_use]
    pub fn with_pivot(self, pivot: Pivot) -> Self {
        Self { pivot, ..self }
    }

    /// With `true`, holds only the end's position, and lets its channels rotate it.
    #[must_use]
    pub fn with_turns(self, turns: bool) -> Self {
        Self { turns, ..self }
    }

    /// Holds it by this much, from 0 to 1.
    #[must_use]
    pub fn with_weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    /// How far it holds the end's rotation.
    pub(crate) fn rotation_weight(&self) -> f32 {
        if self.pivot == Pivot::End && !self.turns { self.weight } else { 0.0 }
    }

    /// Whether its numbers are in range. The rotation need only be near enough to normalise.
    pub(crate) fn is_usable(&self) -> bool {
        self.position.is_finite()
            && (1e-6..1e6).contains(&self.rotation.length_squared())
            && (0.0..=1.0).contains(&self.weight)
    }
}

/// A channel that is no handle's position, rotation or scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    /// How the end travels between keys: 0 on FK's arcs, 1 on IK's straight line.
    Path,
    /// How far the limb swivels toward its pole between keys, from 0 to 1.
    PoleHold,
    /// The part of the limb's length over which it eases into full reach.
    Softness,
    /// How much of the way to a goal out of reach the limb makes up by lengthening, from 0 to 1.
    Stretch,
    /// Degrees that a foot rolls onto its ball and toe, or below zero onto its heel.
    Roll,
    /// Degrees that a foot tips onto its outer edge, or below zero its inner.
    Bank,
    /// Shifts a folding leg's bend toward its first joint (1) or its second (-1).
    Pitch,
    /// Degrees that a folding leg's lower segments swivel about their own line.
    Bow,
    /// The same for its upper segments.
    Twist,
    /// Degrees by which every joint of a chain bends.
    Curl,
    /// How far a head rotates toward its target, from 0 to 1.
    Look,
}

impl Setting {
    pub(crate) const COUNT: usize = Self::Look as usize + 1;

    /// Those that change the pose at a key, and so are part of it. The others say only how a limb
    /// travels between poses.
    pub(crate) const SHAPING: [Self; 7] =
        [Self::Roll, Self::Bank, Self::Pitch, Self::Bow, Self::Twist, Self::Curl, Self::Look];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Path => "path",
            Self::PoleHold => "pole_hold",
            Self::Softness => "softness",
            Self::Stretch => "stretch",
            Self::Roll => "roll",
            Self::Bank => "bank",
            Self::Pitch => "pitch",
            Self::Bow => "bow",
            Self::Twist => "twist",
            Self::Curl => "curl",
            Self::Look => "look",
        }
    }
}

/// A value for every [`Setting`]. Those that a component lacks stay zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct SettingValues(pub(crate) [f32; Setting::COUNT]);

impl Index<Setting> for SettingValues {
    type Output = f32;

    fn index(&self, setting: Setting) -> &f32 {
        &self.0[setting as usize]
    }
}

impl IndexMut<Setting> for SettingValues {
    fn index_mut(&mut self, setting: Setting) -> &mut f32 {
        &mut self.0[setting as usize]
    }
}

/// Where a channel is in [`ComponentChannels`]. The last number is an axis, and one before it a joint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ChannelSlot {
    Rotate(usize, usize),
    Scale(usize, usize),
    Plane(usize, usize),
    Slack(usize),
    Blade(usize),
    Overreach,
    Rolled(usize),
    Goal(usize),
    Orient(usize),
    Pole(usize),
    Setting(Setting),
}

impl ChannelSlot {
    /// Whether it is one of [`HingeValues`].
    pub(crate) fn is_hinge(self) -> bool {
        matches!(self, Self::Plane(..) | Self::Slack(_))
    }

    pub(crate) fn is_fk(self) -> bool {
        !matches!(self, Self::Goal(_) | Self::Orient(_) | Self::Pole(_) | Self::Setting(_))
    }
}

/// One float that a component reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    pub(crate) name: String,
    pub(crate) label: String,
    pub(crate) slot: ChannelSlot,
    pub(crate) default: f32,
}

/// What a [`Channel`] measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// An angle.
    Degrees,
    /// A distance in the scene's unit.
    Length,
    /// A plain number.
    Factor,
}

/// No offset or angle is larger, so that squares of them stay finite in `f32`.
pub(crate) const LARGEST_VALUE: f32 = 1e9;

impl Channel {
    /// Such as `path`, `goal.x` or `elbow.rotate.z`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What to show for it, such as `turn.y` or `elbow.bend`. In a label, `x`, `y` and `z` always mean
    /// the figure's left, up and forward. Whatever takes a channel's name takes its label too.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Its value before any edit.
    pub fn default_value(&self) -> f32 {
        self.default
    }

    /// Whether it is a setting, such as `path` or `roll`, and not part of a handle's place.
    pub fn is_setting(&self) -> bool {
        matches!(self.slot, ChannelSlot::Setting(_))
    }

    /// Whether it belongs to the FK description, which a layered limb keys apart from the rest.
    pub fn is_fk(&self) -> bool {
        self.slot.is_fk()
    }

    /// Whether it is part of the pose. The other channels say how a limb travels between poses.
    pub fn is_pose(&self) -> bool {
        !matches!(self.slot, ChannelSlot::Setting(setting) if !Setting::SHAPING.contains(&setting))
    }

    /// What it measures.
    pub fn unit(&self) -> Unit {
        use Setting::{Bank, Bow, Curl, Roll, Twist};
        match self.slot {
            ChannelSlot::Goal(_) | ChannelSlot::Pole(_) => Unit::Length,
            ChannelSlot::Rotate(..)
            | ChannelSlot::Slack(_)
            | ChannelSlot::Blade(_)
            | ChannelSlot::Rolled(_)
            | ChannelSlot::Orient(_) => Unit::Degrees,
            ChannelSlot::Setting(Roll | Bank | Bow | Twist | Curl) => Unit::Degrees,
            ChannelSlot::Scale(..)
            | ChannelSlot::Plane(..)
            | ChannelSlot::Overreach
            | ChannelSlot::Setting(_) => Unit::Factor,
        }
    }

    /// The values that it takes.
    pub fn range(&self) -> RangeInclusive<f32> {
        use Setting::{Look, Path, Pitch, PoleHold, Softness, Stretch};
        match self.slot {
            ChannelSlot::Setting(Path | PoleHold | Softness | Stretch | Look) => 0.0..=1.0,
            ChannelSlot::Setting(Pitch) => -1.0..=1.0,
            ChannelSlot::Setting(_) => -360.0..=360.0,
            ChannelSlot::Scale(..) => 1e-3..=1e3,
            ChannelSlot::Plane(..) => -1.0..=1.0,
            ChannelSlot::Slack(_) => 0.0..=HingeValues::FREE,
            ChannelSlot::Overreach => 0.0..=LARGEST_VALUE,
            _ => -LARGEST_VALUE..=LARGEST_VALUE,
        }
    }

    /// Gives the value back if it is in range.
    pub(crate) fn check(&self, value: f32) -> Result<f32, EditError> {
        let range = self.range();
        if range.contains(&value) {
            return Ok(value);
        }
        let problem = format!("is {value}, but runs from {} to {}", range.start(), range.end());
        Err(EditError::invalid(&self.name, problem))
    }
}

/// Borrows the float that a [`ChannelSlot`] names, with `&` or with `&mut`.
macro_rules! slot_of {
    ($values:ident, $slot:ident, $($borrow:tt)+) => {
        match $slot {
            ChannelSlot::Rotate(joint, axis) => $($borrow)+ $values.joints[joint].rotate[axis],
            ChannelSlot::Scale(joint, axis) => $($borrow)+ $values.joints[joint].scale[axis],
            ChannelSlot::Plane(joint, axis) => $($borrow)+ $values.joints[joint].hinge.plane[axis],
            ChannelSlot::Slack(joint) => $($borrow)+ $values.joints[joint].hinge.slack,
            ChannelSlot::Blade(axis) => $($borrow)+ $values.blade[axis],
            ChannelSlot::Overreach => $($borrow)+ $values.overreach,
            ChannelSlot::Rolled(axis) => $($borrow)+ $values.fk_roll[axis],
            ChannelSlot::Goal(axis) => $($borrow)+ $values.offsets.goal[axis],
            ChannelSlot::Orient(axis) => $($borrow)+ $values.offsets.orient[axis],
            ChannelSlot::Pole(axis) => $($borrow)+ $values.offsets.pole[axis],
            ChannelSlot::Setting(setting) => $($borrow)+ $values.settings[setting],
        }
    };
}

impl Index<ChannelSlot> for ComponentChannels {
    type Output = f32;

    fn index(&self, slot: ChannelSlot) -> &f32 {
        slot_of!(self, slot, &)
    }
}

impl IndexMut<ChannelSlot> for ComponentChannels {
    fn index_mut(&mut self, slot: ChannelSlot) -> &mut f32 {
        slot_of!(self, slot, &mut)
    }
}

impl ComponentChannels {
    /// The base pose, with every setting zero.
    pub(crate) fn new(joint_count: usize, space: ResolvedSpace) -> Self {
        Self {
            joints: vec![JointValues::BASE; joint_count],
            blade: Vec3::ZERO,
            overreach: 0.0,
            fk_roll: Vec2::ZERO,
            offsets: Offsets::default(),
            settings: SettingValues::default(),
            space,
            hold: None,
        }
    }

    /// Becomes a copy of `other`. It allocates nothing if they have as many joints.
    #[inline]
    pub(crate) fn copy_from(&mut self, other: &Self) {
        let Self { joints, blade, overreach, fk_roll, offsets, settings, space, hold } = other;
        if self.joints.len() == joints.len() {
            self.joints.copy_from_slice(joints);
        } else {
            self.joints.clone_from(joints);
        }
        self.blade = *blade;
        self.overreach = *overreach;
        self.fk_roll = *fk_roll;
        self.offsets = *offsets;
        self.settings = *settings;
        self.space = *space;
        // A pin is large, and seldom there.
        if self.hold.is_some() || hold.is_some() {
            self.hold = *hold;
        }
    }

    /// The base pose, keeping the space and the settings that say how the component travels.
    pub(crate) fn reset(&self) -> Self {
        let mut reset =
            Self { settings: self.settings, ..Self::new(self.joints.len(), self.space) };
        for setting in Setting::SHAPING {
            reset.settings[setting] = 0.0;
        }
        reset
    }

    /// Whether these ask for nothing but the base pose, in their space.
    pub(crate) fn is_base(&self) -> bool {
        self.hold.is_none()
            && self
                .joints
                .iter()
                .all(|joint| joint.rotate == Vec3::ZERO && joint.scale == Vec3::ONE)
            && self.blade == Vec3::ZERO
            && self.overreach == 0.0
            && self.fk_roll == Vec2::ZERO
            && self.offsets == Offsets::default()
            && Setting::SHAPING.iter().all(|&setting| self.settings[setting] == 0.0)
    }

    /// A copy with one setting changed.
    pub(crate) fn with_setting(&self, setting: Setting, value: f32) -> Self {
        let mut changed = self.clone();
        changed.settings[setting] = value;
        changed
    }

    /// A copy whose FK rotations are taken as they are, on whichever side they put a hinge.
    pub(crate) fn with_hinges_unsaid(&self) -> Self {
        let mut changed = self.clone();
        changed.joints.iter_mut().for_each(|joint| joint.hinge = HingeValues::UNSAID);
        changed
    }

    /// Whether any of the way to the next key is on IK's straight line.
    pub(crate) fn goes_by_goal(&self) -> bool {
        self.settings[Setting::Path] > 0.0
    }

    pub(crate) fn roll_and_bank(&self) -> Vec2 {
        Vec2::new(self.settings[Setting::Roll], self.settings[Setting::Bank])
    }

    /// A copy with no pin.
    pub(crate) fn unpinned(&self) -> Self {
        Self { hold: None, ..self.clone() }
    }

    /// Copies the whole FK description, and leaves the rest.
    pub(crate) fn take_fk_from(&mut self, other: &Self) {
        self.joints.clone_from(&other.joints);
        self.blade = other.blade;
        self.overreach = other.overreach;
        self.fk_roll = other.fk_roll;
    }
}
