//! What a check reports.

use std::fmt;
use std::ops::RangeInclusive;

use flexor::Bone;

use crate::{Component, Rig};

/// Something that a viewer would see as wrong.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fault {
    /// What sort it is.
    pub kind: FaultKind,
    /// The name of the bone at fault, or of the node that holds the mesh.
    pub bone: String,
    /// The component that the bone belongs to.
    pub component: Option<String>,
    /// The frame at which it starts. A fault of the rig has none.
    pub frame: Option<u32>,
    /// The frame at which it ends.
    pub last_frame: Option<u32>,
    /// How bad it is, in the unit that its kind gives.
    pub amount: f32,
    /// What is wrong in words, without the bone or the frame.
    pub message: String,
}

/// The sorts of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// A foot moves while it is on the ground. The amount is a distance in the scene.
    FootSlide,
    /// A sole is below the floor. The amount is a distance in the scene.
    UnderFloor,
    /// A knee or elbow jumps in one frame. The amount is in degrees.
    Pop,
    /// A knee or elbow bends the wrong way. The amount is in degrees.
    BendsBackward,
    /// A bone spins about its own length in one frame. The amount is in degrees.
    TwistFlip,
    /// A bone's length changes. The amount is a fraction of its rest length, or of its median
    /// length in a clip that never has that.
    BoneLength,
    /// A joint is scaled more along one axis than another. The amount is their ratio.
    UnevenScale,
    /// Vertices of a skin follow no bone. The amount is their number.
    UnweightedVertices,
    /// Left and right differ. The amount is a fraction of the longer.
    SidesDiffer,
    /// An end is pulled off its pin. The amount is a distance in the scene.
    PinLost,
    /// A loop jumps or stalls where it starts again. The amount is a distance in the scene: how far
    /// the bone jumps, or how far it fails to move.
    Seam,
    /// Skin is stretched far past its size at rest, or a part comes away from the body. The amount is
    /// a distance in the scene.
    SkinTear,
    /// Nothing moves in a clip, or a limb keeps still that moves in the clip's source. The amount is
    /// the number of frames.
    Frozen,
    /// The figure floats throughout, or a part other than a foot is under the floor. The amount is a
    /// distance in the scene.
    OffFloor,
    /// A forearm or a hand is buried in the trunk, the head or a leg. The amount is its depth in the scene.
    InsideBody,
}

impl FaultKind {
    /// What reports call it, such as `foot-slide`.
    pub fn name(self) -> &'static str {
        match self {
            Self::FootSlide => "foot-slide",
            Self::UnderFloor => "under-floor",
            Self::Pop => "pop",
            Self::BendsBackward => "bends-backward",
            Self::TwistFlip => "twist-flip",
            Self::BoneLength => "bone-length",
            Self::UnevenScale => "uneven-scale",
            Self::UnweightedVertices => "unweighted-vertices",
            Self::SidesDiffer => "sides-differ",
            Self::PinLost => "pin-lost",
            Self::Seam => "seam",
            Self::SkinTear => "skin-tear",
            Self::Frozen => "frozen",
            Self::OffFloor => "off-floor",
            Self::InsideBody => "inside-body",
        }
    }
}

impl Fault {
    /// A fault with no frames. Of the components that have the bone, it names the outermost.
    pub(super) fn new(
        kind: FaultKind,
        rig: &Rig,
        bone: Bone,
        amount: f64,
        message: String,
    ) -> Self {
        let has_bone = |component: &&Component| component.bones().contains(&bone);
        Self {
            kind,
            bone: rig.skeleton().name(bone).to_owned(),
            component: rig.components().iter().rfind(has_bone).map(|one| one.name().to_owned()),
            frame: None,
            last_frame: None,
            amount: amount as f32,
            message,
        }
    }

    pub(super) fn during(self, frames: RangeInclusive<usize>) -> Self {
        Self { frame: Some(*frames.start() as u32), last_frame: Some(*frames.end() as u32), ..self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.kind.name(), self.bone.escape_debug())?;
        match self.frame.zip(self.last_frame) {
            Some((first, last)) if first < last => write!(formatter, ", frames {first} to {last}")?,
            Some((first, _)) => write!(formatter, ", frame {first}")?,
            None => {}
        }
        write!(formatter, ": {}", self.message)
    }
}
