//! Feet that slide, or sink through the floor.
//!
//! Constants give lengths as shares of a leg's [`visible_size`]. Vectors are in the scene.

use std::ops::{Range, RangeInclusive};

use flexor::glam::DVec3;

use super::fault::{Fault, FaultKind};
use crate::motion::contacts::{FootContact, GroundContacts};
use crate::motion::leg_motion::LegMotion;
use crate::motion::series::{median, quantile, runs};
use crate::motion::sole::{
    HEEL, LegSample, TOE, TrackedLeg, rest_floor, rest_scene, stands_square,
};
use crate::{Character, Rig};

/// A foot slides if it creeps this far, for at least this long.
const CREEP: f64 = 0.025;
const CREEP_SECONDS: f64 = 0.2;
/// The most that a capture's noise can add to `CREEP`.
const MAX_NOISE: f64 = 0.025;
/// A foot that moves this far has slid, whatever else it was doing.
const SKID: f64 = 0.12;
/// A level foot that rotates by this many degrees in this long is swivelling to a new stance.
const SWIVEL_DEGREES: f64 = 5.0;
const SWIVEL_SECONDS: f64 = 0.5;
/// A foot is under the floor if its whole sole is this deep,
const WHOLE_SOLE_DEPTH: f64 = 0.025;
/// or if any part of it is this deep.
const ANY_POINT_DEPTH: f64 = 0.15;
/// A foot that passes at more than a leg length a second may graze the floor for this long.
const GRAZE_SECONDS: f64 = 0.125;

/// The length that a viewer sees a fault against: the leg's, or half the head's height if that is more.
fn visible_size(leg: &TrackedLeg, rig: &Rig, motion: &LegMotion) -> f64 {
    let floor = rest_floor(&motion.legs, motion.up);
    let head = rig.head().map(|head| rest_scene(rig).get(head.bones()[0]).position());
    let head_height = head.map_or(0.0, |head| head.dot(motion.up) - floor);
    leg.length.max(0.5 * head_height)
}

struct FootSlide {
    frames: RangeInclusive<usize>,
    distance: f64,
}

pub(super) fn slides(rig: &Rig, motion: &LegMotion, contacts: &GroundContacts) -> Vec<Fault> {
    slides_against(rig, motion, contacts, &|leg| visible_size(leg, rig, motion))
}

/// The same, with each limit a share of the length that `size_of` gives.
pub(super) fn slides_against(
    rig: &Rig,
    motion: &LegMotion,
    contacts: &GroundContacts,
    size_of: &dyn Fn(&TrackedLeg) -> f64,
) -> Vec<Fault> {
    if contacts.in_place_speed.is_some() {
        return Vec::new();
    }
    let mut faults = Vec::new();
    for (index, leg) in motion.legs.iter().enumerate() {
        let samples = &motion.samples[index];
        let size = size_of(leg);
        let mut slides = Vec::new();
        for run in &contacts.level_runs[index] {
            slides.extend(level_slide(motion, run, samples, size));
        }
        let level_count = slides.len();
        for contact in &contacts.of_leg[index] {
            let level = &slides[..level_count];
            let next = level.partition_point(|slide| *slide.frames.end() <= contact.first);
            if level.get(next).is_none_or(|slide| *slide.frames.start() >= contact.last()) {
                slides.extend(rolling_slide(motion, contact, samples, size));
            }
        }
        for FootSlide { frames, distance } in slides {
            let message = format!("slides {} while it is on the ground", with_unit(distance));
            let fault = Fault::new(FaultKind::FootSlide, rig, leg.foot(), distance, message);
            faults.push(fault.during(frames));
        }
    }
    faults
}

/// The slide of a sole that stays level through `run`. It is not rolling, so any move counts, however
/// quick or brief. But while it swivels, only a skid does.
fn level_slide(
    motion: &LegMotion,
    run: &Range<usize>,
    samples: &[LegSample],
    size: f64,
) -> Option<FootSlide> {
    let half_window = motion.frames_in(SWIVEL_SECONDS / 2.0);
    let swivels = |frame: usize| {
        let window_start = frame.saturating_sub(half_window).max(run.start);
        let window_end = (frame + 1 + half_window).min(run.end);
        let from = samples[window_start].foot_rotation;
        let degrees_by = |to: usize| samples[to].foot_rotation.angle_between(from).to_degrees();
        degrees_by(frame + 1).max(degrees_by(window_end)) > SWIVEL_DEGREES
    };

    // How far the foot has moved by each frame: in all, and leaving out the swivels.
    let mut whole_path = vec![DVec3::ZERO];
    let mut gliding_path = vec![DVec3::ZERO];
    for (index, frame) in run.clone().enumerate() {
        let step = least_move(&samples[frame], &samples[frame + 1]);
        whole_path.push(whole_path[index] + step);
        gliding_path.push(gliding_path[index] + if swivels(frame) { DVec3::ZERO } else { step });
    }
    let furthest = |path: &[DVec3]| path.iter().map(|moved| moved.length()).fold(0.0, f64::max);
    // A sway that comes back is allowed twice as much.
    let glided = gliding_path.last()?.length().max(0.5 * furthest(&gliding_path));
    let path = if furthest(&whole_path) > SKID * size {
        whole_path
    } else if glided > CREEP * size {
        gliding_path
    } else {
        return None;
    };

    // Report only the frames on which it is under way.
    let distance = furthest(&path);
    let end = *path.last()?;
    let first = path.iter().position(|moved| moved.length() > 0.02 * distance)?;
    let last = path.iter().rposition(|moved| moved.distance(end) > 0.02 * distance)?;
    Some(FootSlide { frames: run.start + first - 1..=run.start + last + 1, distance })
}

/// The move of the stillest point on the line from heel to toe, since a foot may pivot anywhere on it.
fn least_move(from: &LegSample, to: &LegSample) -> DVec3 {
    let heel_move = to.points[HEEL] - from.points[HEEL];
    let toe_move = to.points[TOE] - from.points[TOE];
    // The moves of the points between lie on a line too. This is its point nearest to zero.
    let spread = heel_move.distance_squared(toe_move).max(f64::MIN_POSITIVE);
    let along = -heel_move.dot(toe_move - heel_move) / spread;
    heel_move.lerp(toe_move, along.clamp(0.0, 1.0))
}

/// The slide of whichever point is down, in a foot that may be rolling from heel to toe.
fn rolling_slide(
    motion: &LegMotion,
    contact: &FootContact,
    samples: &[LegSample],
    size: f64,
) -> Option<FootSlide> {
    let drift = contact.drift(samples);
    let distance = drift.iter().map(|moved| motion.horizontal(*moved).length()).fold(0.0, f64::max);
    let net_distance = motion.horizontal(*drift.last()?).length();

    // The median step leaves out landing, leaving and a shift of weight.
    let steps: Vec<DVec3> = drift.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let step_count = steps.len() as f64;
    let steady_distance = (motion.horizontal(median(&steps)) * step_count).length();
    // A point that is down cannot really rise or fall, so what it does measures the capture's noise.
    let vertical_steps = steps.iter().map(|step| step.dot(motion.up).abs()).collect();
    let noise = quantile(vertical_steps, 0.5)? * step_count;

    let allowed = CREEP * size + noise.min(MAX_NOISE * size);
    let creeps = steady_distance.min(net_distance) > allowed
        && steps.len() >= motion.frames_in(CREEP_SECONDS);
    let skids = distance > SKID * size;
    (creeps || skids).then(|| FootSlide { frames: contact.first..=contact.last(), distance })
}

/// Where a skin shows the soles, they are tested against the floor that they rest on, or height 0 if
/// that is lower. If they rest in mid-stride, only the ankles are; and with no skin, against height 0.
pub(super) fn under_floor(character: &Character, rig: &Rig, motion: &LegMotion) -> Vec<Fault> {
    let up = motion.up;
    let has_soles = !character.meshes.is_empty() && stands_square(rig, &mut rest_scene(rig));
    let floor =
        if character.meshes.is_empty() { 0.0 } else { rest_floor(&motion.legs, up).min(0.0) };
    let mut faults = Vec::new();
    for (leg, samples) in motion.legs.iter().zip(&motion.samples) {
        let size = visible_size(leg, rig, motion);
        let depth = |frame: usize| {
            let sample = &samples[frame];
            floor - if has_soles { leg.sole_height(sample, up) } else { sample.ankle.dot(up) }
        };
        let is_under = |frame: usize| {
            if has_soles {
                let heights = leg.sole_heights(&samples[frame], up);
                heights.iter().all(|height| (floor - height) / size > WHOLE_SOLE_DEPTH)
                    || depth(frame) > ANY_POINT_DEPTH * size
            } else {
                // A bare skeleton that stays at rest may hang from the origin, with no floor at all.
                let has_moved = samples[frame].hip.distance(leg.rest.hip) > 1e-4 * leg.length;
                // A leg with no foot stands on its end, so that end is its whole sole.
                let is_stump = leg.rest.ankle.distance(leg.rest.points[HEEL]) < 1e-3 * leg.length;
                let allowed = if is_stump { WHOLE_SOLE_DEPTH * size } else { 0.0 };
                depth(frame) > allowed && has_moved
            }
        };
        for run in runs(samples.len(), &is_under) {
            let deepest = run.clone().map(depth).fold(0.0, f64::max);
            let grazes =
                deepest < ANY_POINT_DEPTH * size && passes_quickly(motion, leg, samples, &run);
            if has_soles && grazes {
                continue;
            }
            let message = format!("goes {} under the floor", with_unit(deepest));
            let fault = Fault::new(FaultKind::UnderFloor, rig, leg.foot(), deepest, message);
            faults.push(fault.during(run.start..=run.end - 1));
        }
    }
    faults
}

/// Whether these frames are few, and the foot is swinging through them.
fn passes_quickly(
    motion: &LegMotion,
    leg: &TrackedLeg,
    samples: &[LegSample],
    frames: &Range<usize>,
) -> bool {
    let before = frames.start.saturating_sub(1);
    let after = frames.end.min(samples.len() - 1);
    let distance = motion.horizontal(samples[after].ankle - samples[before].ankle).length();
    frames.len() <= motion.frames_in(GRAZE_SECONDS)
        && distance * motion.fps > leg.length * (after - before) as f64
}

pub(super) fn with_unit(metres: f64) -> String {
    if metres < 1.0 { format!("{:.1} cm", 100.0 * metres) } else { format!("{metres:.2} m") }
}
