//! Which part of a body something is, whatever it is called.

use std::fmt;

/// What a part of the body is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Role {
    /// What carries the whole character through the scene.
    Root,
    /// The pelvis, from which the legs and the spine start.
    Hips,
    /// The back, from the hips to the chest.
    Spine,
    /// From the chest to the head.
    Neck,
    /// The skull.
    Head,
    /// A tail.
    Tail,
    /// A limb that ends in a hand.
    Arm,
    /// A limb that the figure stands on. Its [`Place`] tells a foreleg from a hind leg.
    Leg,
    /// A wing.
    Wing,
    /// A fin.
    Fin,
    /// The collarbone, between the chest and an arm.
    Clavicle,
    /// A finger or a thumb. Its [`Place`] says which.
    Finger,
    /// The front of a foot, from the ball onward.
    Toes,
    /// Anything else, such as a tentacle, an ear or a prop.
    Other,
}

impl Role {
    /// The word for it in a rig file, such as `arm`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Root => "root",
            Self::Hips => "hips",
            Self::Spine => "spine",
            Self::Neck => "neck",
            Self::Head => "head",
            Self::Tail => "tail",
            Self::Arm => "arm",
            Self::Leg => "leg",
            Self::Wing => "wing",
            Self::Fin => "fin",
            Self::Clavicle => "clavicle",
            Self::Finger => "finger",
            Self::Toes => "toes",
            Self::Other => "other",
        }
    }

    /// Whether it is an arm, a leg, a wing or a fin.
    pub fn is_limb(self) -> bool {
        matches!(self, Self::Arm | Self::Leg | Self::Wing | Self::Fin)
    }

    /// Whether it lies along the middle of the body, and so usually has no side.
    pub fn is_central(self) -> bool {
        matches!(self, Self::Root | Self::Hips | Self::Spine | Self::Neck | Self::Head | Self::Tail)
    }
}

/// The character's own left or right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
pub enum Side {
    /// Usually named `.L`.
    Left,
    /// Usually named `.R`.
    Right,
}

impl Side {
    /// The word for it in a rig file: `left` or `right`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Left => "left",
            Self::Right => "right",
        }
    }

    /// The other one.
    #[must_use]
    pub fn opposite(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
        }
    }
}

/// Which of a quadruped's legs, or which of a hand's fingers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Place {
    /// A leg that hangs from the chest and has an elbow, or the toes of one.
    Fore,
    /// A quadruped's leg that hangs from the hips.
    Hind,
    /// The thumb.
    Thumb,
    /// The finger next to the thumb.
    Index,
    /// The middle finger.
    Middle,
    /// The ring finger.
    Ring,
    /// The finger farthest from the thumb.
    Little,
}

impl Place {
    /// The five fingers, from the thumb outward.
    pub const FINGERS: [Self; 5] =
        [Self::Thumb, Self::Index, Self::Middle, Self::Ring, Self::Little];

    /// The word for it in a rig file, such as `fore`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fore => "fore",
            Self::Hind => "hind",
            Self::Thumb => "thumb",
            Self::Index => "index",
            Self::Middle => "middle",
            Self::Ring => "ring",
            Self::Little => "little",
        }
    }

    /// Whether a part with this role can have it.
    pub fn suits(self, role: Role) -> bool {
        match self {
            Self::Fore => matches!(role, Role::Leg | Role::Toes),
            Self::Hind => role == Role::Leg,
            _ => role == Role::Finger,
        }
    }
}

/// One part of a body, such as the left foreleg. Equal values mean the same part on any character.
///
/// It displays as the part's usual name: `hips`, `arm.L`, `fore.R`, `thumb.L`, `leg3.R`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct BodyPart {
    /// What it is for.
    pub role: Role,
    /// Which leg of a quadruped, or which finger. A biped's legs have none, nor have their toes or
    /// those of a hind leg.
    pub place: Option<Place>,
    /// Tells apart parts that are otherwise alike, from front to back: a spider's legs are 1 to 4
    /// on each side, and a second pair of wings is 2. It is 0 for the only or the main one.
    pub number: u16,
    /// `None` in the middle of the body.
    pub side: Option<Side>,
}

impl BodyPart {
    /// The only part with this role, in the middle of the body.
    pub const fn new(role: Role) -> Self {
        Self { role, place: None, number: 0, side: None }
    }

    /// Sets [`side`](Self::side).
    #[must_use]
    pub fn with_side(self, side: impl Into<Option<Side>>) -> Self {
        Self { side: side.into(), ..self }
    }

    /// Sets [`place`](Self::place).
    #[must_use]
    pub fn with_place(self, place: impl Into<Option<Place>>) -> Self {
        Self { place: place.into(), ..self }
    }

    /// Sets [`number`](Self::number).
    #[must_use]
    pub fn with_number(self, number: u16) -> Self {
        Self { number, ..self }
    }

    /// The same part on the other side, if it has a side.
    pub fn opposite(self) -> Option<Self> {
        Some(self.with_side(self.side?.opposite()))
    }

    /// Whether it is a leg that hangs from the hips: any but a foreleg.
    pub fn is_leg_on_hips(self) -> bool {
        self.role == Role::Leg && self.place != Some(Place::Fore)
    }
}

impl fmt::Display for BodyPart {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.role, self.place) {
            (Role::Toes, Some(place)) => write!(formatter, "{}_toes", place.name())?,
            (_, Some(place)) => formatter.write_str(place.name())?,
            (role, None) => formatter.write_str(role.name())?,
        }
        if self.number > 0 {
            write!(formatter, "{}", self.number)?;
        }
        formatter.write_str(match self.side {
            Some(Side::Left) => ".L",
            Some(Side::Right) => ".R",
            None => "",
        })
    }
}
