//! Holding feet still while they are on the ground.

use flexor::glam::DVec3;

use super::contacts::GroundContacts;
use super::correction::{EASE_SECONDS, HeldContact, eased_offsets, hip_drop};
use super::error::MotionError;
use super::leg_motion::LegMotion;
use super::series::{envelope, moving_max};
use super::sole::{PIVOTS, TrackedLeg};
use crate::{Component, Ease, Edit, EditError, Operation, Pin, Shot, Warning, WarningKind};

/// A drop of the hips by less than this many leg lengths is rounding.
const MIN_HIP_DROP: f64 = 1e-5;
/// The most that a leg's span differs between the ends of a loop, in its lengths.
const LOOP_TOLERANCE: f64 = 0.01;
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

/// Finds when each foot is on the ground in frames 0 to `last_frame`, and pins the heel, ball or toe
/// that is down. Keys ease each foot in and out, and lower the hips where a knee would straighten.
/// A leg of one bone gets a key on each frame in place of a pin. A contact that has a pin already is left as it is.
///
/// # Errors
/// The rig has no legs. The shot is then as it was.
pub fn lock_feet(shot: &mut Shot, last_frame: u32) -> Result<Locked, MotionError> {
    // Later laps of a loop play the first one's pins.
    let lap_end = shot.shot_loop.as_ref().map(|of| of.extent.last.frames() as u32);
    let last_frame = lap_end.map_or(last_frame, |end| end.min(last_frame));
    let motion = LegMotion::of_shot(shot, last_frame, &mut |_| {});
    if motion.legs.is_empty() {
        return Err(MotionError::NoFeet);
    }
    let contacts = GroundContacts::find(&motion);
    if let Some(speed) = contacts.in_place_speed {
        return Ok(Locked { in_place: Some(speed as f32), ..Locked::default() });
    }
    let held_by_leg: Vec<Vec<HeldContact<'_>>> = (0..motion.legs.len())
        .map(|leg| unpinned_contacts(shot, &motion, &contacts, leg))
        .collect();

    let mut locker = FootLocker { shot: shot.clone(), motion: &motion, report: Locked::default() };
    // In a loop, an edit at one end would also change the other. So the keys that play are edited.
    locker.shot.looping = false;
    locker.shot.shot_loop = None;
    locker.lower_hips(&held_by_leg)?;
    for (leg, contacts) in held_by_leg.iter().enumerate() {
        locker.key_ends_of_eases(leg, contacts)?;
        if motion.legs[leg].component.only_aims() {
            locker.aim(leg, contacts)?;
            continue;
        }
        for held in contacts {
            locker.pin(leg, held)?;
        }
    }
    if locker.report.contacts > 0 {
        locker.shot.set_looping(shot.is_looping())?;
        *shot = locker.shot;
    }
    Ok(locker.report)
}

/// Internal: it may change in any release.
///
/// The shot as it was before [`lock_feet`], if that made all the keys of its legs. A shot does not record
/// who made a key. So they are taken off, and a new lock must give the very same ones.
#[doc(hidden)]
pub fn before_lock(shot: &Shot, last_frame_of: &dyn Fn(&Shot) -> u32) -> Option<Shot> {
    let rig = shot.rig();
    let legs = TrackedLeg::all(rig);
    let legs: Vec<&str> = legs.iter().map(|leg| leg.component.name()).collect();
    if !shot.keyed_components().any(|name| legs.contains(&name)) {
        return None;
    }
    let keys = shot.keys();
    let without = |names: &[&str]| {
        let mut unlocked = shot.clone();
        unlocked.set_keys(&keys.without(names)).ok()?;
        let mut locked = unlocked.clone();
        lock_feet(&mut locked, last_frame_of(&unlocked)).ok()?;
        (locked.keys() == keys).then_some(unlocked)
    };
    // The hips' keys are the lock's if it lowered them, and else the user's.
    let with_hips: Vec<&str> =
        legs.iter().copied().chain(rig.hips().map(Component::name)).collect();
    without(&with_hips).or_else(|| without(&legs))
}

/// Whether every leg ends as straight as it starts.
fn legs_loop(motion: &LegMotion) -> bool {
    motion.legs.iter().zip(&motion.samples).all(|(leg, samples)| {
        let [first, .., last] = &samples[..] else { return false };
        let gap = first.hip_to_ankle().length() - last.hip_to_ankle().length();
        gap.abs() < LOOP_TOLERANCE * leg.length
    })
}

/// Those of a leg's contacts that no pin overlaps, each with the offsets that hold it still.
fn unpinned_contacts<'a>(
    shot: &Shot,
    motion: &LegMotion,
    contacts: &'a GroundContacts,
    leg: usize,
) -> Vec<HeldContact<'a>> {
    let pins = shot.pin_marks(motion.legs[leg].component.name());
    let mut held = Vec::new();
    for contact in &contacts.of_leg[leg] {
        let is_pinned = pins.iter().any(|pin| {
            *pin.frames.end() as usize > contact.first
                && (*pin.frames.start() as usize) < contact.last()
        });
        if !is_pinned {
            held.push(HeldContact::new(motion, contact, &contact.drift(&motion.samples[leg])));
        }
    }
    held
}

/// Edits a copy of the shot, so that a refusal leaves the caller's as it was.
struct FootLocker<'a> {
    shot: Shot,
    motion: &'a LegMotion,
    report: Locked,
}

impl FootLocker<'_> {
    fn apply(&mut self, edit: &Edit) -> Result<(), EditError> {
        // A foot leaves its pin as fast as the clip takes it, which is no hurry.
        // And a leg of one bone can only point at its place.
        let component = self.shot.rig().find_target(&edit.on)?.component;
        let only_aims = component.only_aims();
        let is_expected = |warning: &Warning| match warning.kind {
            WarningKind::Hurried { .. } => true,
            WarningKind::OutOfReach { .. } => only_aims,
            _ => false,
        };
        let warnings = self.shot.apply(edit)?;
        self.report.warnings.extend(warnings.into_iter().filter(|warning| !is_expected(warning)));
        Ok(())
    }

    /// How far the hips must drop on each frame, for every leg to reach its corrected place.
    fn needed_drops(&self, held_by_leg: &[Vec<HeldContact<'_>>]) -> Vec<f64> {
        let motion = self.motion;
        let mut drops = vec![0.0_f64; motion.frame_count()];
        for (index, leg) in motion.legs.iter().enumerate() {
            if leg.component.only_aims() {
                continue;
            }
            let offsets = eased_offsets(motion, &held_by_leg[index]);
            for (frame, sample) in motion.samples[index].iter().enumerate() {
                let span = sample.hip_to_ankle();
                let drop = hip_drop(span + offsets[frame], span.length(), leg.length, motion.up);
                if drop > MIN_HIP_DROP * leg.length {
                    drops[frame] = drops[frame].max(drop);
                }
            }
        }
        drops
    }

    fn lower_hips(&mut self, held_by_leg: &[Vec<HeldContact<'_>>]) -> Result<(), EditError> {
        let Some(hips) = self.shot.rig().hips().map(|hips| hips.name().to_owned()) else {
            return Ok(());
        };
        let key_step = self.motion.frames_in(HIPS_KEY_SECONDS);
        // A loop is filtered between two more plays of itself, so that it drops alike at both ends.
        let mut needed = self.needed_drops(held_by_leg);
        let count = needed.len();
        let lead_in = if legs_loop(self.motion) { count - 1 } else { 0 };
        if lead_in > 0 {
            needed[0] = needed[0].max(needed[lead_in]);
            needed = needed[..lead_in].repeat(3);
        }
        // Widened by a whole step, so that the curve between two keys is low enough too.
        let widened = moving_max(&needed, key_step);
        let drops = envelope(&widened, key_step.div_ceil(2))[lead_in..][..count].to_vec();

        // One more key on each side of a drop brings the hips back to where they were.
        let drops_nearby = moving_max(&drops, key_step);
        let last = self.motion.frame_count() - 1;
        let every_step = (0..last).step_by(key_step).chain([last]);
        let frames: Vec<usize> = every_step.filter(|&frame| drops_nearby[frame] > 0.0).collect();
        let times: Vec<f32> = frames.iter().map(|&frame| frame as f32).collect();
        let positions = self.shot.trail(&hips, &times)?;
        for (frame, position) in frames.into_iter().zip(positions) {
            let lowered = Operation::MoveTo(position - (self.motion.up * drops[frame]).as_vec3());
            self.apply(&Edit::new(frame as u32, &hips, lowered).with_ease(Ease::Spline))?;
            self.report.lowered = self.report.lowered.max(drops[frame] as f32);
        }
        Ok(())
    }

    /// Keys the leg as it stands where each ease starts and ends, so that the rest of it is untouched.
    /// Contacts that are close together need no key between them.
    fn key_ends_of_eases(
        &mut self,
        leg: usize,
        contacts: &[HeldContact<'_>],
    ) -> Result<(), EditError> {
        let ease = self.motion.frames_in(EASE_SECONDS);
        let last_frame = self.motion.frame_count() - 1;
        let name = self.motion.legs[leg].component.name();
        for (index, held) in contacts.iter().enumerate() {
            let first = held.contact.first;
            let last = held.contact.last();
            if contacts[..index]
                .last()
                .is_none_or(|before| first - before.contact.last() > 2 * ease)
            {
                self.apply(&Edit::new(first.saturating_sub(ease) as u32, name, Operation::Key))?;
            }
            if contacts.get(index + 1).is_none_or(|next| next.contact.first - last > 2 * ease) {
                self.apply(&Edit::new(last_frame.min(last + ease) as u32, name, Operation::Key))?;
            }
        }
        Ok(())
    }

    /// A leg of one bone would only point at a pin, and its end would slide as the hip rose and fell.
    /// So on each frame it is aimed to end right over its place.
    fn aim(&mut self, leg: usize, contacts: &[HeldContact<'_>]) -> Result<(), EditError> {
        let motion = self.motion;
        let component = &motion.legs[leg].component;
        let offsets = eased_offsets(motion, contacts);
        let is_held = |frame: &usize| offsets[*frame] != DVec3::ZERO;
        for frame in (0..offsets.len()).filter(is_held) {
            let sample = &motion.samples[leg][frame];
            let span = sample.hip_to_ankle();
            let aside = motion.horizontal(span + offsets[frame]);
            let below = (span.length_squared() - aside.length_squared()).max(0.0).sqrt();
            let end = sample.hip + aside + motion.up * below.copysign(span.dot(motion.up));
            let aim = Operation::MoveTo(end.as_vec3());
            self.apply(&Edit::new(frame as u32, component.end_handle().path(), aim))?;
        }
        self.report.contacts += contacts.len();
        Ok(())
    }

    /// Puts the foot where it is to land, then pins each point of the sole for as long as it is down.
    fn pin(&mut self, leg: usize, held: &HeldContact<'_>) -> Result<(), EditError> {
        let component = &self.motion.legs[leg].component;
        let landing = self.motion.samples[leg][held.contact.first].ankle + held.offsets[0];
        let mut frame = held.contact.first as u32;
        let land = Operation::MoveTo(landing.as_vec3());
        self.apply(&Edit::new(frame, component.end_handle().path(), land))?;
        for run in held.contact.pivots.chunk_by(|one, next| one == next) {
            let until = frame + run.len() as u32;
            // The keys on either side do the easing. A fade would drag on a foot that is under way.
            let pin = Operation::Pin(Pin::until(until).with_pivot(PIVOTS[run[0]]).with_fade(0));
            self.apply(&Edit::new(frame, component.name(), pin))?;
            frame = until;
        }
        self.report.contacts += 1;
        Ok(())
    }
}
