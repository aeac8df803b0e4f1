//! An arm or a hand that is buried in the trunk, the head or a leg.

use std::sync::Arc;

use flexor::anatomy::Role;
use flexor::{Bone, ModelPose};

use super::fault::{Fault, FaultKind};
use super::feet::with_unit;
use super::subject::{Excess, Sample};
use crate::body_shape::{Ball, BodyShape, LimbProbes, PosedBody, Section, Zone};
use crate::{Character, Rig};

/// Skin is buried once it is this many body heights deeper than at rest.
const BURIED: f32 = 0.01;
/// An arm is at fault while this share of its forearm's and hand's area is, on two samples in a row,
const MAX_SHARE: f32 = 0.3;
/// or this share of its hand's.
const MAX_HAND_SHARE: f32 = 0.6;

pub(super) struct InsideChecker<'a> {
    rig: &'a Rig,
    /// `None` for a figure with no arms or no skin.
    shape: Option<Arc<BodyShape>>,
    /// What the limit is multiplied by.
    tolerance: f32,
    /// By limb of the shape: when it was buried, and how it was at its deepest.
    found: Vec<(Option<Excess>, Option<Burial>)>,
    last_frame: usize,
}

/// One arm on one frame.
#[derive(Clone, Copy)]
struct Burial {
    /// How much of it is buried, where 1 is the limit.
    extent: f32,
    /// In body heights: that of its deepest probe, which is on `joint` and inside `zone`.
    depth: f32,
    joint: Bone,
    zone: Zone,
}

impl<'a> InsideChecker<'a> {
    pub(super) fn new(character: &Character, rig: &'a Rig, tolerance: f32) -> Self {
        let has_arms = rig.anatomy().limbs_of(Role::Arm).next().is_some();
        let shape = has_arms.then(|| rig.body_shape(character)).filter(|shape| shape.has_skin);
        let found = vec![(None, None); shape.as_ref().map_or(0, |shape| shape.limbs.len())];
        Self { rig, shape, tolerance, found, last_frame: 0 }
    }

    pub(super) fn add(&mut self, sample: &Sample<'_>) {
        let Some(shape) = &self.shape else { return };
        let previous = std::mem::replace(&mut self.last_frame, sample.frame);
        let body = shape.posed(sample.model);
        for (arm, (excess, deepest)) in shape.limbs.iter().zip(&mut self.found) {
            let is_shown_arm =
                arm.limb.part.role == Role::Arm && !arm.limb.bones().any(|bone| sample.hides(bone));
            let burial = is_shown_arm.then(|| burial(arm, &body, sample.model)).flatten();
            if let Some(burial) = burial.filter(|burial| burial.extent > self.tolerance) {
                Excess::note(excess, previous, sample.frame, burial.depth * shape.height);
                *deepest = deepest.filter(|known| known.depth > burial.depth).or(Some(burial));
            }
        }
    }

    /// One for each arm.
    pub(super) fn faults(&self) -> Vec<Fault> {
        let fault = |&(excess, deepest): &(Option<Excess>, Option<Burial>)| {
            let Excess { first, last, worst, .. } =
                excess.filter(|excess| excess.lasts || self.last_frame == 0)?;
            let Burial { joint, zone, .. } = deepest?;
            let part = match zone {
                Zone::Trunk => "the trunk",
                Zone::Head => "the head",
                Zone::Limb(..) => "a leg",
            };
            let message = format!("is buried {} deep in {part}", with_unit(worst.into()));
            Some(
                Fault::new(FaultKind::InsideBody, self.rig, joint, worst.into(), message)
                    .during(first..=last),
            )
        };
        self.found.iter().filter_map(fault).collect()
    }
}

/// `None` if none of the forearm or the hand is buried.
fn burial(arm: &LimbProbes, body: &PosedBody<'_>, model: &ModelPose) -> Option<Burial> {
    let indices = arm.section(Section::Lower).start..arm.section(Section::End).end;
    let points = body.probes(arm, indices.clone(), model);
    let ball = Ball::round(&points);
    let near = body.solids().filter(|solid| {
        !solid.solid.zone.is_arm() && solid.may_be_within(ball.center, ball.radius)
    });
    let near: Vec<_> = near.collect();

    let hand = arm.section(Section::End);
    let mut area = 0.0;
    let mut in_hand = 0.0;
    let mut deepest: Option<(f32, usize, Zone)> = None;
    for (index, &point) in indices.clone().zip(&points) {
        let probe = &arm.probes[index];
        let depths = near.iter().filter_map(|solid| {
            let zone = solid.solid.zone;
            Some((-solid.nearest(point, probe.sunk_in(zone) - BURIED)?.distance, zone))
        });
        if let Some((depth, zone)) = depths.max_by(|one, other| one.0.total_cmp(&other.0)) {
            area += probe.area;
            in_hand += f32::from(hand.contains(&index));
            deepest = deepest.filter(|known| known.0 > depth).or(Some((depth, probe.joint, zone)));
        }
    }
    let (depth, joint, zone) = deepest?;
    let share = area / arm.probes[indices].iter().map(|probe| probe.area).sum::<f32>();
    let extent = (share / MAX_SHARE).max(in_hand / hand.len() as f32 / MAX_HAND_SHARE);
    Some(Burial { extent, depth, joint: arm.limb.bones().nth(joint)?, zone })
}
