use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use flexor::{Quat, Vec3};
use serde::{Deserialize, Serialize};

/// One change to a shot. Every front end makes these and nothing else.
///
/// Positions and axes are in the scene; angles are degrees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Edit {
    /// The frame that it starts from and keys.
    pub frame: u32,
    /// A handle (`arm.L.wrist`), a component (`arm.L`, `bone:Sword`), or [`Edit::WHOLE_POSE`].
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

    /// An operation on a handle or component at a frame.
    pub fn new(frame: u32, on: impl Into<String>, operation: Operation) -> Self {
        Self { frame, on: on.into(), operation, mirror: false, pull: false, ease: None }
    }

    /// The same edit, on both sides.
    #[must_use]
    pub fn mirrored(self) -> Self {
        Self { mirror: true, ..self }
    }

    /// The same move, with the whole body following.
    #[must_use]
    pub fn pulling(self) -> Self {
        Self { pull: true, ..self }
    }

    /// The same edit, giving its key this timing.
    #[must_use]
    pub fn with_ease(self, ease: Ease) -> Self {
        Self { ease: Some(ease), ..self }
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
    /// Turns the handle about a scene axis through it. Only a turn about the bone may exceed 180.
    #[non_exhaustive]
    RotateBy {
        /// Any vector along the axis.
        axis: Vec3,
        /// Anticlockwise, seen from the axis's tip.
        degrees: f32,
    },
    /// Turns the handle to this orientation in the scene.
    RotateTo(Quat),
    /// Scales the handle in its own axes, X along the bone.
    ScaleBy(Vec3),
    /// Gives settings, or any other channels, new values by name.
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
    /// Turns the handle about a scene axis through it.
    pub fn rotate_by(axis: impl Into<Vec3>, degrees: f32) -> Self {
        Self::RotateBy { axis: axis.into(), degrees }
    }

    /// Sets one value.
    pub fn set(name: impl Into<String>, value: f32) -> Self {
        Self::Set(BTreeMap::from([(name.into(), value)]))
    }

    /// Holds the whole end still in the scene.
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

/// How an [`Operation::Pin`] holds an end.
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

    /// The same pin, holding on to the bone that has this name.
    #[must_use]
    pub fn with_bone(self, name: impl Into<String>) -> Self {
        Self { to: Some(name.into()), ..self }
    }

    /// The same pin, holding another part.
    #[must_use]
    pub fn with_pivot(self, pivot: Pivot) -> Self {
        Self { pivot, ..self }
    }

    /// The same pin, easing in and out over this many frames.
    #[must_use]
    pub fn with_fade(self, frames: u32) -> Self {
        Self { fade: Some(frames), ..self }
    }
}

/// The timing of a key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Ease {
    /// Out of this key and into the next, exactly on the line or arc.
    #[default]
    Smooth,
    /// Through this key without stopping or overshooting, rounding the route.
    Spline,
    /// At an even speed to the next key.
    Linear,
    /// Held until the next key.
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

/// The character's own left or right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    /// Components named `.L`.
    Left,
    /// Components named `.R`.
    Right,
}

/// What a component's end follows. As text: `world`, `parent`, `hips` or `bone:NAME`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum Space {
    /// Only `root`.
    World,
    /// The bone that the component hangs from.
    Parent,
    /// The `hips` component's bone.
    Hips,
    /// Any bone or prop, by name.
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

/// The `NAME` of `bone:NAME`.
pub(crate) fn bone_target(text: &str) -> Option<&str> {
    let (prefix, name) = text.split_once(':')?;
    prefix.eq_ignore_ascii_case("bone").then_some(name)
}
