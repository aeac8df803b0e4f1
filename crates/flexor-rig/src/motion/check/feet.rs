//! Feet that slide or sink. Lengths are in leg lengths.

use std::ops::{Range, RangeInclusive};

use flexor::glam::DVec3;

use super::{Fault, FaultKind};
use crate::motion::contacts::{Contact, Contacts, median};
use crate::motion::sole::{Footfall, Leg, TOE, rest_floor, rest_scene, stands_square};
use crate::motion::take::{Take, quantile, runs};
use crate::{Character, Rig};

/// A foot slides if it creeps this far for at least this long, or skids this far in any way.
const CREEP: f64 = 0.025;
const CREEP_SECONDS: f64 = 0.2;
const SKID: f64 = 0.12;
/// A level foot that turns by this many degrees in this long is changing its stance.
const SWIVEL: f64 = 5.0;
const SWIVEL_SECONDS: f64 = 0.5;
/// The most that a capture's noise can add to `CREEP`.
const NOISE: f64 = 0.025;
/// A foot is under the floor if its whole sole is this deep, or any part of it this deep.
const SUNK: f64 = 0.025;
const DIPPED: f64 = 0.15;
/// A foot that passes at more than a leg length a second may graze the floor for this long.
const GRAZE_SECONDS: f64 = 0.125;

/// What a fault is seen against: the whole figure, however short its legs.
fn size_of(leg: &Leg, rig: &Rig, take: &Take) -> f64 {
    let head = rig.component("head").map(|head| rest_scene(rig).get(head.bones()[0]).position());
    let height = head.map_or(0.0, |head| head.dot(take.up) - rest_floor(&take.legs, take.up));
    leg.length.max(0.5 * height)
}

/// The frames of a slide, and its length.
type Slide = (RangeInclusive<usize>, f64);

pub(super) fn slides(rig: &Rig, take: &Take, contacts: &Contacts) -> Vec<Fault> {
    if contacts.treadmill.is_some() {
        return Vec::new();
    }
    let mut faults = Vec::new();
    for (index, leg) in take.legs.iter().enumerate() {
        let (footfalls, size) = (&take.footfalls[index], size_of(leg, rig, take));
        let glide = |run: &Range<usize>| glide(take, run, footfalls, size);
        let mut slides: Vec<Slide> = contacts.level[index].iter().filter_map(glide).collect();
        for contact in &contacts.of_leg[index] {
            let is_apart = |(frames, _): &Slide| {
                *frames.end() <= contact.first || *frames.start() >= contact.last()
            };
            if slides.iter().all(is_apart) {
                slides.extend(creep(take, contact, footfalls, size));
            }
        }
        faults.extend(slides.into_iter().map(|(frames, slid)| {
            let message = format!("slides {} while it is on the ground", distance(slid));
            Fault::new(FaultKind::FootSlide, rig, leg.foot(), slid, message).during(frames)
        }));
    }
    faults
}

/// A sole that neither rolls nor turns has no excuse, so any move counts, however quick or brief.
/// While it swivels, only a skid does.
fn glide(take: &Take, run: &Range<usize>, footfalls: &[Footfall], size: f64) -> Option<Slide> {
    let reach = take.frames_in(SWIVEL_SECONDS / 2.0);
    let swivels = |frame: usize| {
        let from = footfalls[frame.saturating_sub(reach).max(run.start)].rotation;
        let turned = |to: usize| footfalls[to].rotation.angle_between(from).to_degrees();
        turned(frame + 1).max(turned((frame + 1 + reach).min(run.end))) > SWIVEL
    };
    let [mut skids, mut glides] = [vec![DVec3::ZERO], vec![DVec3::ZERO]];
    for (at, frame) in run.clone().enumerate() {
        let step = least_move(&footfalls[frame], &footfalls[frame + 1]);
        skids.push(skids[at] + step);
        glides.push(glides[at] + if swivels(frame) { DVec3::ZERO } else { step });
    }
    let furthest = |path: &[DVec3]| path.iter().map(|gone| gone.length()).fold(0.0, f64::max);
    // A sway that comes back is allowed twice as much.
    let glided = glides.last()?.length().max(0.5 * furthest(&glides));
    let path = if furthest(&skids) > SKID * size {
        skids
    } else if glided > CREEP * size {
        glides
    } else {
        return None;
    };
    let (slid, end) = (furthest(&path), *path.last()?);
    let first = path.iter().position(|gone| gone.length() > 0.02 * slid)?;
    let last = path.iter().rposition(|gone| gone.distance(end) > 0.02 * slid)?;
    Some((run.start + first - 1..=run.start + last + 1, slid))
}

/// The move of the stillest point on the line from heel to toe, since a foot may pivot anywhere on it.
fn least_move(from: &Footfall, to: &Footfall) -> DVec3 {
    let [heel, toe] = [0, TOE].map(|point| to.points[point] - from.points[point]);
    let along = -heel.dot(toe - heel) / heel.distance_squared(toe).max(f64::MIN_POSITIVE);
    heel.lerp(toe, along.clamp(0.0, 1.0))
}

/// The slide of whichever point is down, in a foot that may be rolling.
fn creep(take: &Take, contact: &Contact, footfalls: &[Footfall], size: f64) -> Option<Slide> {
    let drift = contact.drift(footfalls);
    let slid = drift.iter().map(|gone| take.level(*gone).length()).fold(0.0, f64::max);
    // The median step leaves out landing, leaving and a shift of weight.
    let steps: Vec<DVec3> = drift.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let count = steps.len() as f64;
    let steady = (take.level(median(&steps)) * count).length();
    // The floor holds a point's height, so what that wanders by is the error of the clip itself.
    let noise = quantile(steps.iter().map(|step| step.dot(take.up).abs()), 0.5)? * count;
    let creeps = steady.min(take.level(*drift.last()?).length())
        > CREEP * size + noise.min(NOISE * size)
        && steps.len() >= take.frames_in(CREEP_SECONDS);
    (creeps || slid > SKID * size).then(|| (contact.first..=contact.last(), slid))
}

/// The floor is under the soles at rest if a skin shows where they are, and otherwise at height 0.
pub(super) fn under_floor(character: &Character, rig: &Rig, take: &Take) -> Vec<Fault> {
    let is_known = !character.meshes.is_empty() && stands_square(rig, &mut rest_scene(rig));
    let floor = if is_known { rest_floor(&take.legs, take.up).min(0.0) } else { 0.0 };
    let mut faults = Vec::new();
    for (leg, footfalls) in take.legs.iter().zip(&take.footfalls) {
        let depth = |frame: usize| {
            let at = &footfalls[frame];
            floor - if is_known { leg.lowest(at, take.up) } else { at.ankle.dot(take.up) }
        };
        // A bare skeleton that stays at rest may hang from the origin, with no floor at all.
        let has_moved = |frame: usize| {
            is_known || footfalls[frame].hip.distance(leg.rest.hip) > 1e-4 * leg.length
        };
        let size = size_of(leg, rig, take);
        let is_under = |frame: usize| {
            let depths =
                leg.heights(&footfalls[frame], take.up).map(|height| (floor - height) / size);
            if is_known {
                depths.iter().all(|&depth| depth > SUNK) || depth(frame) > DIPPED * size
            } else {
                depth(frame) > 0.0
            }
        };
        for run in runs(footfalls.len(), |frame| is_under(frame) && has_moved(frame)) {
            let deepest = run.clone().map(depth).fold(0.0, f64::max);
            let (before, after) = (run.start.saturating_sub(1), run.end.min(footfalls.len() - 1));
            let passed = take.level(footfalls[after].ankle - footfalls[before].ankle).length();
            let grazes = run.len() <= take.frames_in(GRAZE_SECONDS)
                && passed * take.fps > leg.length * (after - before) as f64
                && deepest < DIPPED * size;
            if is_known && grazes {
                continue;
            }
            let message = format!("goes {} under the floor", distance(deepest));
            let fault = Fault::new(FaultKind::UnderFloor, rig, leg.foot(), deepest, message);
            faults.push(fault.during(run.start..=run.end - 1));
        }
    }
    faults
}

fn distance(metres: f64) -> String {
    if metres < 1.0 { format!("{:.1} cm", 100.0 * metres) } else { format!("{metres:.2} m") }
}
