//! Feet that slide or sink. Lengths are in leg lengths.

use flexor::glam::DVec3;

use super::{Fault, FaultKind};
use crate::motion::contacts::{Contacts, median};
use crate::motion::sole::{BALL, rest_floor, rest_scene, stands_square};
use crate::motion::take::{Take, runs};
use crate::{Character, Rig};

/// A foot slides if it creeps steadily this far for at least this long, or skids this far in any way.
const CREEP: f64 = 0.025;
const CREEP_SECONDS: f64 = 0.2;
const SKID: f64 = 0.12;
/// A foot is under the floor if its whole sole is this deep, or its ball this deep.
const SUNK: f64 = 0.025;
const DIPPED: f64 = 0.15;

pub(super) fn slides(rig: &Rig, take: &Take) -> Vec<Fault> {
    let contacts = Contacts::find(take);
    if contacts.treadmill.is_some() {
        return Vec::new();
    }
    // A slide is seen against the whole figure, however short its legs.
    let head = rig.component("head").map(|head| rest_scene(rig).get(head.bones()[0]).position());
    let stature =
        head.map_or(0.0, |head| 0.5 * (head.dot(take.up) - rest_floor(&take.legs, take.up)));
    let mut faults = Vec::new();
    for ((leg, footfalls), contacts) in take.legs.iter().zip(&take.footfalls).zip(&contacts.of_leg)
    {
        let size = leg.length.max(stature);
        for contact in contacts {
            let drift = contact.drift(footfalls);
            let slid = drift.iter().map(|gone| take.level(*gone).length()).fold(0.0, f64::max);
            // The median step leaves out landing, leaving and a shift of weight.
            let steps: Vec<DVec3> = drift.windows(2).map(|pair| pair[1] - pair[0]).collect();
            let steady = take.level(median(&steps)).length() * steps.len() as f64;
            let creeps =
                steady.min(slid) > CREEP * size && steps.len() >= take.frames_in(CREEP_SECONDS);
            if creeps || slid > SKID * size {
                let message = format!("slides {} while it is on the ground", distance(slid));
                let fault = Fault::new(FaultKind::FootSlide, rig, leg.foot(), slid, message);
                faults.push(fault.during(contact.first..=contact.last()));
            }
        }
    }
    faults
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
        let is_under = |frame: usize| {
            let depths =
                leg.heights(&footfalls[frame], take.up).map(|height| (floor - height) / leg.length);
            if is_known {
                depths.iter().all(|&depth| depth > SUNK) || depths[BALL] > DIPPED
            } else {
                depth(frame) > 0.0
            }
        };
        for run in runs(footfalls.len(), |frame| is_under(frame) && has_moved(frame)) {
            let deepest = run.clone().map(depth).fold(0.0, f64::max);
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
