//! Finding what is wrong with a rig or a motion.

mod fault;
mod feet;
mod joints;
mod rig;

use flexor::sort::CompactSort;

pub use self::fault::{Fault, FaultKind};
use self::joints::JointChecker;
pub use self::rig::check_rig;
use super::contacts::GroundContacts;
use super::leg_motion::LegMotion;
use crate::{Character, Shot};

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

/// The faults in frames 0 to `last_frame` of a shot on this character, in order of time.
pub fn check_shot(character: &Character, shot: &Shot, last_frame: u32) -> Checked {
    let mut joints = JointChecker::new(shot);
    let motion = LegMotion::of_shot(shot, last_frame, &mut |scene| joints.add_frame(scene));
    let contacts = GroundContacts::find(&motion);
    let mut faults = feet::slides(shot.rig(), &motion, &contacts);
    faults.extend(feet::under_floor(character, shot.rig(), &motion));
    faults.extend(joints.faults(&motion));
    faults.order_by_key(|fault| fault.frame);
    Checked { faults, in_place: contacts.in_place_speed.map(|speed| speed as f32) }
}
