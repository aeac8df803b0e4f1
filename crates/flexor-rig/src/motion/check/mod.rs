//! Finding what is wrong with a rig or a motion.

mod added;
mod added_shape;
mod body;
mod fault;
mod feet;
mod floor;
mod frozen;
mod inside;
mod joints;
mod rig;
mod seam;
mod shape;
mod subject;
mod surface;
mod tears;

use flexor::sort::CompactSort;

pub use self::added::{AddedFaults, added_faults};
pub use self::added_shape::added_shape_faults;
pub use self::fault::{Fault, FaultKind};
use self::joints::JointChecker;
pub use self::rig::check_rig;
use self::seam::Seam;
use self::shape::ShapeFaults;
use self::subject::Subject;
use super::contacts::GroundContacts;
use super::leg_motion::LegMotion;
use super::repeat::Plays;
use crate::shot::lost_pins::{LostPin, lost_pins};
use crate::{Character, Rig, Shot};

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
    let mut joints = JointChecker::new(shot, last_frame);
    let motion = LegMotion::of_shot(shot, last_frame, &mut |scene| joints.add_frame(scene));
    let contacts = GroundContacts::find(&motion);
    let mut faults = feet::slides(shot.rig(), &motion, &contacts);
    faults.extend(feet::under_floor(character, shot.rig(), &motion));
    faults.extend(joints.faults(&motion));
    let subject = Subject::new(character, shot.rig());
    faults.extend(
        ShapeFaults::find(character, &subject, shot, last_frame, &motion, 1.0).certain(shot),
    );
    faults.extend(lost_pins(shot, last_frame).iter().map(|lost| pin_fault(shot.rig(), lost)));
    faults.extend(Seam::of_loop(shot, last_frame).and_then(|seam| seam.worst_fault(shot)));
    faults.order_by_key(|fault| fault.frame);
    Checked { faults, in_place: contacts.in_place_speed.map(|speed| speed as f32) }
}

/// Internal: it may change in any release.
///
/// Adds the fault where one play of the base clip meets the next, if that clip is `plays` of them.
/// Every such seam is alike, so only the first is named. It stands for any pop at those seams too.
#[doc(hidden)]
pub fn check_repeat(shot: &Shot, plays: Plays, last_frame: u32, faults: &mut Vec<Fault>) {
    let Some(seam) = Seam::of_repeat(shot, plays, last_frame) else { return };
    if let Some(fault) = seam.worst_fault(shot) {
        faults.retain(|other| !seam.has_pop(other));
        faults.push(fault);
    }
}

/// Internal: it may change in any release.
///
/// The fault where a shot on a cycled clip starts again. [`check_shot`] finds that of a looping shot.
#[doc(hidden)]
pub fn check_cycle(shot: &Shot, last_frame: u32) -> Option<Fault> {
    Seam::at_end(shot, last_frame).filter(|_| !shot.is_looping())?.worst_fault(shot)
}

fn pin_fault(rig: &Rig, lost: &LostPin<'_>) -> Fault {
    let bones = lost.component.bones();
    let message = format!("is pulled {:.3} off its pin", lost.distance);
    let fault = Fault::new(FaultKind::PinLost, rig, bones[bones.len() - 1], lost.distance, message);
    let component = Some(lost.component.name().to_owned());
    Fault { component, ..fault }.during(lost.first as usize..=lost.last as usize)
}
