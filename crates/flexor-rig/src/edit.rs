//! An edit as plain data: what is to be done, to which handle or component, and at which frame.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

pub use flexor::anatomy::Side;
use flexor::{Quat, Vec3};
use serde::{Deserialize, Serialize};

/// The highest frame that an edit can name.
pub(crate) const MAX_FRAME: u32 = 10_000_000;

/// One change to a shot or to channels. Every front end makes these and nothing else.
///
/// Positions and axes are in the scene; angles are degrees.
///
/// ```
/// use flexor::Vec3;
/// use flexor_rig::{Ease, Edit, Operation};
///
/// // Both hands reach forward at frame 12, and the body leans after them.
/// let reach = Edit::new(12, "arm.L.wrist", Operation::MoveBy(Vec3::new(0.0, 0.0, 0.6)))
///     .with_mirror(true)
///     .with_pull(true)
///     .with_ease(Ease::Linear);
/// assert!(reach.mirror && reach.pull);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Edit {
    /// The frame that it starts from and keys.
    pub frame: u32,
    /// A handle (`arm.L.wrist`), a component (`arm.L`, `bone:Sword`), [`Edit::FACE`] or
    /// [`Edit::WHOLE_POSE`].
    pub on: String,
    /// What it does.
    pub operation: Operation,
    /// Whether the other side gets the mirrored edit too.
    #[serde(default)]
    pub mirror: bool,
    /// With a move: whether the whole body follows to reach, planted feet staying put.
    #[serde(default)]
    pub pull: bool,
    /// The key's timing. Without it a key keeps what it has, and a new one is smooth.
    #[serde(default)]
    pub ease: Option<Ease>,
}

impl Edit {
    /// What [`on`](Self::on) says to reach every component at once.
    pub const WHOLE_POSE: &str = "pose";
    /// What it says to reach the character's morphs and expressions, which [`Operation::Set`] sets
    /// from 0 to 1 by name.
    pub const FACE: &str = "face";

    /// An operation on a handle or component at a frame.
    pub fn new(frame: u32, on: impl Into<String>, operation: Operation) -> Self {
        Self { frame, on: on.into(), operation, mirror: false, pull: false, ease: None }
    }

    /// Sets whether the other side gets the mirrored edit too.
    #[must_use]
    pub fn with_mirror(self, mirror: bool) -> Self {
        Self { mirror, ..self }
    }

    /// Sets whether the whole body follows a move. With any other operation, pulling is an error.
    #[must_use]
    pub fn with_pull(self, pull: bool) -> Self {
        Self { pull, ..self }
    }

    /// Short for [`with_mirror(true)`](Self::with_mirror).
    #[must_use]
    pub fn mirrored(self) -> Self {
        self.with_mirror(true)
    }

    /// Short for [`with_pull(true)`](Self::with_pull).
    #[must_use]
    pub fn pulling(self) -> Self {
        self.with_pull(true)
    }

    /// Sets the timing of its key. With `None` a key keeps what it has, and a new one is smooth.
    #[must_use]
    pub fn with_ease(self, ease: impl Into<Option<Ease>>) -> Self {
        Self { ease: ease.into(), ..self }
    }
}

/// What an [`Edit`] does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Operation {
    /// Puts the visible handle there. A limb's end keeps its orientation.
    MoveTo(Vec3),
    /// Moves the visible handle by this much.
    MoveBy(Vec3),
    /// Rotates the handle about an axis through it. A twist about the bone may be any number of
    /// degrees; any other rotation of more than 180 plays the short way round.
    #[non_exhaustive]
    RotateBy {
        /// Any vector along the axis, in the scene.
        axis: Vec3,
        /// Anticlockwise, seen from the axis's tip.
        degrees: f32,
    },
    /// Rotates the handle to this orientation in the scene, with its X along the bone.
    RotateTo(Quat),
    /// Scales the handle in its own axes, X along the bone.
    ScaleBy(Vec3),
    /// Gives a component's settings, or any other of its channels, new values by name, such as
    /// `path` or `goal.x`. [`Operation::set`] makes one.
    Set(BTreeMap<String, f32>),
    /// Chooses what the end follows from this key on, without a jump.
    Space(Space),
    /// Holds the end still up to and including a later frame. [`Operation::pin_until`] makes one.
    Pin(Pin),
    /// Removes the pin that holds this frame. Its keys stay.
    Unpin,
    /// Keys the component, or the whole pose, as it stands.
    Key,
    /// Keys the component, or the whole pose, at the base pose.
    Reset,
    /// Removes the key at this frame from the component, or from all of them.
    DeleteKey,
    /// Moves the key at this frame to another, for the component or for all of them.
    MoveKey(u32),
    /// Gives the component, or the whole pose, the channels that it has at another frame.
    CopyFrom(u32),
    /// Makes the other side of a pair, or of the whole pose, the mirror image of this side.
    MirrorFrom(Side),
    /// Exchanges left and right, for a pair or for the whole pose.
    Flip,
}

impl Operation {
    /// A [`RotateBy`](Self::RotateBy): `degrees` about an axis in the scene, through the handle.
    pub fn rotate_by(axis: impl Into<Vec3>, degrees: f32) -> Self {
        Self::RotateBy { axis: axis.into(), degrees }
    }

    /// A [`Set`](Self::Set) of one setting or channel.
    pub fn set(name: impl Into<String>, value: f32) -> Self {
        Self::Set(BTreeMap::from([(name.into(), value)]))
    }

    /// A [`Pin`](Self::Pin) that holds the whole end still in the scene, up to and including a frame.
    pub fn pin_until(until: u32) -> Self {
        Self::Pin(Pin::until(until))
    }

    /// What an edit script calls it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::MoveTo(_) => "move_to",
            Self::MoveBy(_) => "move_by",
            Self::RotateBy { .. } => "rotate_by",
            Self::RotateTo(_) => "rotate_to",
            Self::ScaleBy(_) => "scale_by",
            Self::Set(_) => "set",
            Self::Space(_) => "space",
            Self::Pin(_) => "pin_until",
            Self::Unpin => "unpin",
            Self::Key => "key",
            Self::Reset => "reset",
            Self::DeleteKey => "delete_key",
            Self::MoveKey(_) => "move_key",
            Self::CopyFrom(_) => "copy_from",
            Self::MirrorFrom(_) => "mirror_from",
            Self::Flip => "flip",
        }
    }

    /// Whether it is a move, a rotation or a scale. All others are for a whole component.
    pub(crate) fn is_on_handle(&self) -> bool {
        matches!(
            self,
            Self::MoveTo(_)
                | Self::MoveBy(_)
                | Self::RotateBy { .. }
                | Self::RotateTo(_)
                | Self::ScaleBy(_)
        )
    }
}

/// How an [`Operation::Pin`] holds an end: where it is at the edit's frame, whatever moves above it.
///
/// ```
/// use flexor_rig::{Edit, Operation, Pin, Pivot};
///
/// let on_tiptoe = Pin::until(20).with_pivot(Pivot::Toe).with_fade(2);
/// let edit = Edit::new(8, "leg.L", Operation::Pin(on_tiptoe));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pin {
    /// The last frame held.
    pub until: u32,
    /// The bone to hold on to. Without it the end is still in the scene.
    pub to: Option<String>,
    /// The part that is held.
    pub pivot: Pivot,
    /// Over how many frames the hold eases in and out. The default is a tenth of a second in the
    /// scene, and none on a bone.
    pub fade: Option<u32>,
}

impl Pin {
    /// Holds the whole end still in the scene, up to and including this frame.
    pub fn until(until: u32) -> Self {
        Self { until, to: None, pivot: Pivot::End, fade: None }
    }

    /// Sets the bone to hold on to, by name, in place of the scene.
    #[must_use]
    pub fn with_bone(self, name: impl Into<String>) -> Self {
        Self { to: Some(name.into()), ..self }
    }

    /// Sets the part that is held. Only a leg with a sole has any but [`Pivot::End`].
    #[must_use]
    pub fn with_pivot(self, pivot: Pivot) -> Self {
        Self { pivot, ..self }
    }

    /// Sets over how many frames it eases in and out. It never goes more than halfway to a key.
    #[must_use]
    pub fn with_fade(self, frames: u32) -> Self {
        Self { fade: Some(frames), ..self }
    }
}

/// The timing of a key: how the component goes on from it to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Ease {
    /// It stops at this key, and eases out of it along the exact line or arc.
    #[default]
    Smooth,
    /// It passes through this key without stopping or overshooting, and rounds the corner.
    Spline,
    /// It goes to the next key at an even speed.
    Linear,
    /// It holds this key until the next.
    Step,
}

/// The part of a limb's end that a pin holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Pivot {
    /// The end's position and orientation.
    #[default]
    End,
    /// The back of the sole. The foot still turns about it.
    Heel,
    /// The ball of the foot: its joint, where it has one. The foot still turns about it.
    Ball,
    /// The front of the sole. The foot still turns about it.
    Toe,
}

/// What a component's end follows when other components are posed. As text: `world`, `parent`,
/// `hips` or `bone:NAME`.
///
/// Over a clip, the end keeps the clip's own motion in every space, and follows only what keys add
/// to its space. To hold on to something that the clip moves, use a [`Pin`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum Space {
    /// The end stays where it is when the body moves, as a planted foot does. Only the rig's root
    /// component carries it along. This is the default for legs.
    World,
    /// The end goes with the bone that the component hangs from, as a hand goes with the shoulder.
    /// This is the default for all but legs.
    Parent,
    /// The end goes with the hips, and not with the spine: a hand that rests on a hip.
    Hips,
    /// The end goes with the bone or prop that has this name: a hand on a sword's hilt.
    Bone(String),
}

impl FromStr for Space {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some(name) = bone_target(text) {
            return Ok(Self::Bone(name.to_owned()));
        }
        match text.to_ascii_lowercase().as_str() {
            "world" => Ok(Self::World),
            "parent" => Ok(Self::Parent),
            "hips" => Ok(Self::Hips),
            _ => Err(format!("{text:?} is no space; use world, parent, hips or bone:NAME")),
        }
    }
}

impl fmt::Display for Space {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::World => formatter.write_str("world"),
            Self::Parent => formatter.write_str("parent"),
            Self::Hips => formatter.write_str("hips"),
            Self::Bone(name) => write!(formatter, "bone:{name}"),
        }
    }
}

impl From<Space> for String {
    fn from(space: Space) -> Self {
        space.to_string()
    }
}

impl TryFrom<String> for Space {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// The `NAME` of `bone:NAME`, or `None` if the text has no such prefix.
pub(crate) fn bone_target(text: &str) -> Option<&str> {
    let (prefix, name) = text.split_once(':')?;
    prefix.eq_ignore_ascii_case("bone").then_some(name)
}
