//! The faults of skin, floor and stillness that keys or a fit have added.
//!
//! Two bodies meet the floor with different parts at different times, so these are compared for the
//! whole motion, and not by component and frame as those of joints are.

use flexor::sort::CompactSort;

use super::added::{AddedFaults, NEAR_MISS, WORSE_RATIO, without_keys};
use super::fault::{Fault, FaultKind};
use super::feet;
use super::frozen::Movement;
use super::shape::ShapeFaults;
use super::subject::Subject;
use super::tears::TearChecker;
use crate::motion::contacts::GroundContacts;
use crate::motion::leg_motion::LegMotion;
use crate::motion::sole::TrackedLeg;
use crate::{Character, Component, Shot};

/// Internal: it may change in any release.
///
/// As [`added_faults`](crate::added_faults), for what is judged on the surface and the feet. Keys are
/// blamed only for tears, since they may lift or sink a figure on purpose.
#[doc(hidden)]
pub fn added_shape_faults(
    character: &Character,
    shot: &Shot,
    source: Option<(&Character, &Shot)>,
    last_frame: u32,
) -> AddedFaults {
    let subject = Subject::new(character, shot.rig());
    let base = shot.last_key().map(|_| without_keys(shot));
    let mut added = AddedFaults::default();
    if let Some(base) = &base {
        added.by_keys = tears(&subject, shot, last_frame, 1.0);
        if !added.by_keys.is_empty() {
            let known = tears(&subject, base, last_frame, NEAR_MISS as f32);
            added.by_keys.retain(|fault| !explains(&known, 1.0, fault));
        }
    }
    let Some((source_character, source)) = source else { return added };

    let last_frame = last_frame.min((source.seconds() * source.fps()).round() as u32);
    let original = Subject::new(source_character, source.rig());
    let (known, source_movement) =
        all_faults(source_character, &original, source, last_frame, NEAR_MISS as f32, false);
    let scale = subject.surface.size / original.surface.size;
    let leg_scale = leg_length(shot) / leg_length(source);
    let scale_of = |fault: &Fault| match fault.kind {
        FaultKind::FootSlide | FaultKind::UnderFloor => leg_scale,
        _ => scale,
    };
    let beyond_source = |shot: &Shot| {
        let (mut faults, movement) =
            all_faults(character, &subject, shot, last_frame, 1.0, source_movement.flies());
        faults.retain(|fault| !explains(&known, scale_of(fault), fault));
        match movement.of_whole() {
            Some(_) if source_movement.is_a_pose(source) => {}
            Some(frozen) => faults.push(frozen),
            None => faults.extend(movement.against(&source_movement)),
        }
        faults
    };
    // What the keys have mended is no longer a fault, and what they have made is not the fit's.
    added.by_fit = beyond_source(shot);
    if let Some(base) = base.filter(|_| !added.by_fit.is_empty()) {
        let of_base = beyond_source(&base);
        added.by_fit.retain(|fault| explains(&of_base, 1.0, fault));
    }
    added.by_fit.order_by_key(|fault| fault.frame);
    added
}

fn leg_length(shot: &Shot) -> f32 {
    let legs = shot.rig().components().iter().filter(|component| component.has_foot());
    legs.map(Component::size).reduce(f32::max).unwrap_or(1.0)
}

fn tears(subject: &Subject, shot: &Shot, last_frame: u32, tolerance: f32) -> Vec<Fault> {
    let mut tears = TearChecker::new(subject, shot, tolerance);
    subject.watch(shot, last_frame, &mut |sample| tears.add(sample));
    tears.faults()
}

/// Even those that may be meant, since the source shows whether they are. But a flight has no
/// floor, so with `is_flight` they are left out.
fn all_faults<'a>(
    character: &Character,
    subject: &'a Subject,
    shot: &Shot,
    last_frame: u32,
    tolerance: f32,
    is_flight: bool,
) -> (Vec<Fault>, Movement<'a>) {
    let motion = LegMotion::of_shot(shot, last_frame, &mut |_| {});
    let ShapeFaults { of_skin: mut faults, off_floor, movement } =
        ShapeFaults::find(character, subject, shot, last_frame, &motion, tolerance);
    faults.extend(
        off_floor
            .into_iter()
            .filter(|found| !(is_flight && found.may_be_meant))
            .map(|found| found.fault),
    );
    faults.extend(feet::under_floor(character, shot.rig(), &motion));
    let contacts = GroundContacts::find(&motion);
    // A slide that is too small to see under short legs grows with them in a fit.
    let near_miss = |leg: &TrackedLeg| f64::from(tolerance) * leg.length;
    faults.extend(match tolerance < 1.0 {
        true => feet::slides_against(shot.rig(), &motion, &contacts, &near_miss),
        false => feet::slides(shot.rig(), &motion, &contacts),
    });
    (faults, movement)
}

/// Whether an earlier fault is of the same kind and about as bad. `scale` is the later figure's size
/// over the earlier one's.
fn explains(earlier: &[Fault], scale: f32, fault: &Fault) -> bool {
    earlier.iter().any(|known| match (known.kind, fault.kind) {
        // A flight or a swim is as far off the floor as the other body's build makes it.
        (FaultKind::OffFloor, FaultKind::OffFloor)
            if known.frame == Some(0) && known.last_frame == fault.last_frame =>
        {
            true
        }
        (theirs, own) => theirs == own && fault.amount <= WORSE_RATIO * scale * known.amount,
    })
}
