//! What a game needs to know of a clip's feet: when they are down, when they land, and how fast they
//! would carry a body that walks on the spot. Constants give lengths in leg lengths.

use std::ops::Range;

use flexor::glam::DVec3;
use flexor::pack::Contact;
use flexor::{Clip, Vec3};

use super::stances::Stances;
use crate::Rig;
use crate::motion::contacts::GroundContacts;
use crate::motion::curves::{Frames, scene_at};
use crate::motion::leg_motion::LegMotion;
use crate::motion::repeat::repeat_figures;

/// A loop of up to this many seconds is played three times.
const SHORT_LOOP_SECONDS: f32 = 10.0;
/// A longer clip than this many frames is looked at less often.
const MOST_FRAMES: usize = 100_000;
/// A loop that travels this fast, a second, may be a gait.
const SLOWEST_GAIT: f64 = 0.1;
/// The feet that keep still give the ground's speed more exactly than the stances do, unless the two
/// differ by more than this share.
const SPEEDS_AGREE: f64 = 0.25;
/// A walk on the spot that is within this many degrees of an axis of the figure goes along it.
const VEER_DEGREES: f64 = 8.0;
/// On more than two legs, one that is further off than this, and slower than this, a second, is a turn.
const ASLANT_DEGREES: f64 = 20.0;
const SHUFFLE_SPEED: f64 = 0.5;
/// A foot that keeps still for this share of a stance shows more exactly when that starts and ends,
/// unless it takes more than this many seconds to come to rest.
const MOSTLY_STILL: f64 = 0.8;
const SETTLING_SECONDS: f64 = 0.07;
/// A foot that comes down by less than this has only slid to a stop.
const LEAST_DROP: f64 = 0.02;

/// Times are in seconds, and limbs are indices into the anatomy's.
pub(super) struct Footing {
    pub(super) contacts: Vec<Contact>,
    /// Those contacts with which a foot lands.
    pub(super) landings: Vec<Contact>,
    /// The velocity at which a clip that walks on the spot would travel. Otherwise it is zero.
    pub(super) treadmill: Vec3,
}

impl Footing {
    pub(super) fn of(rig: &Rig, clip: &Clip, is_looping: bool) -> Self {
        // A loop is measured on the middle one of three laps, so that a contact can cross its seam.
        let seconds = clip.seconds();
        let frames = Frames::of(clip).last.clamp(1, MOST_FRAMES);
        let fps = if seconds > 0.0 { frames as f32 / seconds } else { Frames::of(clip).fps as f32 };
        let is_short_loop = is_looping && seconds <= SHORT_LOOP_SECONDS;
        let repeated = is_short_loop.then(|| repeat_figures(&[rig], clip, 3.into()).ok()).flatten();
        let first = if repeated.is_some() { frames } else { 0 };
        let mut motion = LegMotion::new(rig, fps);
        // A single pose is held for a second.
        let count = if seconds > 0.0 { frames + 2 * first } else { fps as usize };
        for frame in 0..=count.min(3 * MOST_FRAMES) {
            let scene = scene_at(rig, repeated.as_ref().unwrap_or(clip), frame as f32 / fps);
            motion.add_frame(rig, scene.into_pose());
        }

        let found = GroundContacts::find(&motion);
        let gait = gait_of(rig, &motion, &found, is_looping);
        let treadmill = gait.as_ref().map_or(Vec3::ZERO, |(_, treadmill)| treadmill.as_vec3());
        let mut footing = Self { contacts: Vec::new(), landings: Vec::new(), treadmill };
        let time_of = |frame: usize| seconds * ((frame - first) as f32 / frames as f32);
        for (index, leg) in motion.legs.iter().enumerate() {
            let part = leg.component.part();
            let Some(limb) = rig.anatomy().limbs.iter().position(|limb| limb.part == part) else {
                continue;
            };
            let still = found.of_leg[index].iter().map(|stay| stay.first..stay.last());
            let still: Vec<Range<usize>> = still.collect();
            let stays = match &gait {
                Some((stances, _)) => stances.of_leg[index]
                    .iter()
                    .map(|stance| sharpened(&motion, stance, &still))
                    .collect(),
                None => still,
            };
            let height = |frame: usize| leg.sole_height(&motion.samples[index][frame], motion.up);
            let mut lifted = 0;
            for stay in stays {
                let top = (lifted..stay.start).map(height).fold(f64::MIN, f64::max);
                let drops = top - height(stay.start.midpoint(stay.end)) > LEAST_DROP * leg.length;
                let lands = drops || (gait.is_some() && stay.start > 0);
                lifted = stay.end;
                if stay.start <= first && stay.end >= first + frames {
                    footing.contacts.push(Contact::new(limb, 0.0, seconds));
                } else if (first..first + frames).contains(&stay.start) {
                    let start = time_of(stay.start);
                    let contact = Contact::new(limb, start, time_of(stay.end).min(start + seconds));
                    footing.contacts.push(contact);
                    footing.landings.extend(lands.then_some(contact));
                }
            }
        }
        footing
    }
}

/// The stance, or else the stay that is `still` through most of it. Those are in order of time.
fn sharpened(motion: &LegMotion, stance: &Range<usize>, still: &[Range<usize>]) -> Range<usize> {
    let middle = stance.start.midpoint(stance.end);
    let is_alike = |stay: &&Range<usize>| {
        let shared = stay.start.max(stance.start)..stay.end.min(stance.end);
        shared.len() as f64 >= MOSTLY_STILL * stance.len().max(stay.len()) as f64
            && stay.start <= stance.start + motion.frames_in(SETTLING_SECONDS)
    };
    let stay = still.get(still.partition_point(|stay| stay.end <= middle));
    stay.filter(is_alike).unwrap_or(stance).clone()
}

/// The stances of a walk on the spot or of a loop that travels, with the velocity that the first lacks.
fn gait_of(
    rig: &Rig,
    motion: &LegMotion,
    found: &GroundContacts,
    is_looping: bool,
) -> Option<(Stances, DVec3)> {
    if found.in_place_speed.is_some() {
        let ground = found.ground_velocity;
        let ahead = squared_up(rig, (-ground).try_normalize()?);
        let stances = Stances::of(motion, DVec3::ZERO, ahead)?;
        let agrees = (ground.length() - stances.speed).abs() < SPEEDS_AGREE * stances.speed;
        let treadmill = ahead * if agrees { ground.length() } else { stances.speed };
        return (!turns_on_the_spot(rig, motion, treadmill)).then_some((stances, treadmill));
    }
    let hip = |frame: usize| Some(motion.samples.first()?[frame].hip);
    let steps = motion.frame_count() - 1;
    let velocity = motion.horizontal(hip(steps)? - hip(0)?) * motion.fps / steps as f64;
    let travels = is_looping && velocity.length() > SLOWEST_GAIT * motion.legs[0].length;
    let stances = Stances::of(motion, velocity, velocity.try_normalize().filter(|_| travels)?)?;
    Some((stances, DVec3::ZERO))
}

/// Whether an animal's feet only shuffle round, where they seem to carry it at this velocity. They then go
/// slowly, and aslant of its body.
fn turns_on_the_spot(rig: &Rig, motion: &LegMotion, velocity: DVec3) -> bool {
    let anatomy = rig.anatomy();
    let along = |axis: Vec3| axis.as_dvec3().dot(velocity).abs();
    let nearest_axis = along(anatomy.forward).max(along(anatomy.left()));
    motion.legs.len() > 2
        && velocity.length() < SHUFFLE_SPEED * motion.legs[0].length
        && nearest_axis < ASLANT_DEGREES.to_radians().cos() * velocity.length()
}

/// The unit direction, or the figure's forward, back, left or right if it is nearly that.
fn squared_up(rig: &Rig, direction: DVec3) -> DVec3 {
    let anatomy = rig.anatomy();
    let axes = [anatomy.forward, -anatomy.forward, anatomy.left(), -anatomy.left()];
    let is_near = |axis: &DVec3| axis.dot(direction) > VEER_DEGREES.to_radians().cos();
    axes.map(Vec3::as_dvec3).into_iter().find(is_near).unwrap_or(direction)
}
