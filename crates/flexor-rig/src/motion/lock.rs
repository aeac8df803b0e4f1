//! Holding feet still while they are on the ground.

use flexor::glam::DVec3;

use super::MotionError;
use super::contacts::{Contact, Contacts};
use super::reach::{EASE_SECONDS, cancelling, eased, envelope, sinking, widened};
use super::sole::PIVOTS;
use super::take::Take;
use crate::{Ease, Edit, EditError, Operation, Pin, Shot, Warning};

/// The time between the keys that lower the hips.
const HIPS_KEY_SECONDS: f64 = 0.1;

/// What [`lock_feet`] did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Locked {
    /// How many contacts it pinned.
    pub contacts: usize,
    /// The most that it lowered the hips, in scene units.
    pub lowered: f32,
    /// If the clip walks in place, the speed that it should be moved at, in scene units a second.
    /// Its feet are meant to move, and are left alone.
    pub in_place: Option<f32>,
    /// Where a foot could not be put.
    pub warnings: Vec<Warning>,
}

/// A contact, and how far the foot must move at each of its frames to stay still.
type Held<'a> = (&'a Contact, Vec<DVec3>);

/// Finds when each foot is on the ground in frames 0 to `last_frame`, and pins the heel, ball or toe
/// that is down. Keys ease each foot in and out, and lower the hips where a knee would straighten.
/// A contact that has a pin already is left as it is.
///
/// # Errors
/// The rig has no legs. The shot is then as it was.
pub fn lock_feet(shot: &mut Shot, last_frame: u32) -> Result<Locked, MotionError> {
    let take = Take::of_shot(shot, last_frame, |_| {});
    if take.legs.is_empty() {
        return Err(MotionError::TargetLacks(vec!["leg.L".into(), "leg.R".into()]));
    }
    let contacts = Contacts::find(&take);
    if let Some(speed) = contacts.treadmill {
        return Ok(Locked { in_place: Some(speed as f32), ..Locked::default() });
    }
    let held: Vec<Vec<Held<'_>>> = contacts
        .of_leg
        .iter()
        .enumerate()
        .map(|(leg, own)| unpinned(shot, &take, leg, own))
        .collect();

    let mut locking = Locking { shot: shot.clone(), take: &take, locked: Locked::default() };
    locking.shot.set_looping(false)?;
    locking.lower_hips(&held)?;
    for (leg, held) in held.iter().enumerate() {
        locking.key_free_ends(leg, held)?;
        held.iter().try_for_each(|held| locking.pin(leg, held))?;
    }
    if locking.locked.contacts > 0 {
        locking.shot.set_looping(shot.is_looping())?;
        *shot = locking.shot;
    }
    Ok(locking.locked)
}

fn unpinned<'a>(shot: &Shot, take: &Take, leg: usize, contacts: &'a [Contact]) -> Vec<Held<'a>> {
    let pins = shot.pin_marks(take.legs[leg].component.name());
    let is_free = |contact: &&Contact| {
        pins.iter().all(|pin| {
            *pin.frames.end() as usize <= contact.first
                || *pin.frames.start() as usize >= contact.last()
        })
    };
    let held = |contact: &'a Contact| {
        (contact, cancelling(take, contact, &contact.drift(&take.footfalls[leg])))
    };
    contacts.iter().filter(is_free).map(held).collect()
}

struct Locking<'a> {
    shot: Shot,
    take: &'a Take,
    locked: Locked,
}

impl Locking<'_> {
    fn apply(&mut self, edit: &Edit) -> Result<(), EditError> {
        self.locked.warnings.extend(self.shot.apply(edit)?);
        Ok(())
    }

    fn lower_hips(&mut self, held: &[Vec<Held<'_>>]) -> Result<(), EditError> {
        let take = self.take;
        let mut needed = vec![0.0_f64; take.frames()];
        for ((leg, footfalls), held) in take.legs.iter().zip(&take.footfalls).zip(held) {
            for ((needed, at), offset) in needed.iter_mut().zip(footfalls).zip(eased(take, held)) {
                let span = at.ankle - at.hip;
                let sink = sinking(span + offset, span.length(), leg.length, take.up);
                *needed = needed.max(if sink > 1e-5 * leg.length { sink } else { 0.0 });
            }
        }
        if self.shot.rig().component("hips").is_none() {
            return Ok(());
        }
        // Widened by a whole step, so that the curve between two keys is low enough too.
        let (step, last) = (take.frames_in(HIPS_KEY_SECONDS), take.frames() - 1);
        let depths = envelope(&widened(&needed, step), step.div_ceil(2));
        let nearby = widened(&depths, step);
        let frames: Vec<usize> =
            (0..last).step_by(step).chain([last]).filter(|&frame| nearby[frame] > 0.0).collect();
        let places = self
            .shot
            .trail("hips", &frames.iter().map(|&frame| frame as f32).collect::<Vec<_>>())?;
        for (frame, place) in frames.into_iter().zip(places) {
            let lowered = Operation::MoveTo(place - (take.up * depths[frame]).as_vec3());
            self.apply(&Edit::new(frame as u32, "hips", lowered).with_ease(Ease::Spline))?;
            self.locked.lowered = self.locked.lowered.max(depths[frame] as f32);
        }
        Ok(())
    }

    /// Keys the leg as it stands where each ease starts and ends, so that the rest of it is untouched.
    fn key_free_ends(&mut self, leg: usize, held: &[Held<'_>]) -> Result<(), EditError> {
        let (ease, end) = (self.take.frames_in(EASE_SECONDS), self.take.frames() - 1);
        let name = self.take.legs[leg].component.name();
        for (index, (contact, _)) in held.iter().enumerate() {
            let (first, last) = (contact.first, contact.last());
            let free_before = index == 0 || first - held[index - 1].0.last() > 2 * ease;
            let free_after =
                held.get(index + 1).is_none_or(|(next, _)| next.first - last > 2 * ease);
            let ends = [
                free_before.then(|| first.saturating_sub(ease)),
                free_after.then(|| end.min(last + ease)),
            ];
            for frame in ends.into_iter().flatten() {
                self.apply(&Edit::new(frame as u32, name, Operation::Key))?;
            }
        }
        Ok(())
    }

    fn pin(&mut self, leg: usize, (contact, offsets): &Held<'_>) -> Result<(), EditError> {
        let component = &self.take.legs[leg].component;
        let landing = self.take.footfalls[leg][contact.first].ankle + offsets[0];
        let mut frame = contact.first as u32;
        self.apply(&Edit::new(
            frame,
            component.end_handle().path(),
            Operation::MoveTo(landing.as_vec3()),
        ))?;
        for run in contact.pivots.chunk_by(|one, next| one == next) {
            let until = frame + run.len() as u32;
            // The keys on either side do the easing. A fade would drag on a foot that is under way.
            let pin = Operation::Pin(Pin::until(until).with_pivot(PIVOTS[run[0]]).with_fade(0));
            self.apply(&Edit::new(frame, component.name(), pin))?;
            frame = until;
        }
        self.locked.contacts += 1;
        Ok(())
    }
}
