//! Finding what is wrong with a rig or a motion.

mod feet;
mod joints;
mod rig;

use std::fmt;
use std::ops::RangeInclusive;

use flexor::Bone;

pub use self::rig::check_rig;
use super::contacts::Contacts;
use super::take::Take;
use crate::{Character, Component, Rig, Shot};

/// What a check found.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Checked {
    /// What is wrong.
    pub faults: Vec<Fault>,
    /// The speed of a clip that walks in place, in the scene's units a second. Its feet are meant to
    /// move, so they were not checked for slides.
    pub in_place: Option<f32>,
}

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
        }
    }
}

impl Fault {
    fn new(kind: FaultKind, rig: &Rig, bone: Bone, amount: f64, message: String) -> Self {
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

    fn during(self, frames: RangeInclusive<usize>) -> Self {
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

/// The faults in frames 0 to `last_frame` of a shot on this character, in order of time.
pub fn check_shot(character: &Character, shot: &Shot, last_frame: u32) -> Checked {
    let mut joints = joints::Joints::new(shot);
    let take = Take::of_shot(shot, last_frame, |scene| joints.record(scene));
    let contacts = Contacts::find(&take);
    let mut faults = feet::slides(shot.rig(), &take, &contacts);
    faults.extend(feet::under_floor(character, shot.rig(), &take));
    faults.extend(joints.faults(&take));
    faults.sort_by_key(|fault| fault.frame);
    Checked { faults, in_place: contacts.treadmill.map(|speed| speed as f32) }
}
