//! The two corrections that locking and fitting share: offsets that hold a foot still without a
//! jump, and a drop of the hips that keeps the foot within reach. Vectors are in the scene.

use flexor::glam::DVec3;

use super::contacts::FootContact;
use super::leg_motion::LegMotion;
use super::series::smoothstep;

/// How long a foot takes to leave its own path before a contact, and to return after it.
pub(super) const EASE_SECONDS: f64 = 0.25;
/// The hips drop by no more than this many leg lengths.
const MAX_HIP_DROP: f64 = 0.2;
/// A leg counts as straight when it spans this share of its length.
const FULL_EXTENSION: f64 = 0.99;
/// How much of the way to straight a correction may take a leg. A knee moves fastest as it
/// straightens, so the last part would show as a pop.
const USABLE_SLACK: f64 = 0.6;
/// A foot that is less than this many leg lengths below its hip is not bearing the body.
const MIN_STANDING_DEPTH: f64 = 0.3;

/// A contact, and how far the foot must move on each of its frames to stay still.
pub(super) struct HeldContact<'a> {
    pub(super) contact: &'a FootContact,
    pub(super) offsets: Vec<DVec3>,
}

impl<'a> HeldContact<'a> {
    /// Cancels a contact's `drift`, and leaves the foot at the mean of where it was. A contact at
    /// either end of the motion keeps its place at that end instead, so that a cycle still closes.
    pub(super) fn new(motion: &LegMotion, contact: &'a FootContact, drift: &[DVec3]) -> Self {
        let kept = if contact.first == 0 {
            drift[0]
        } else if contact.last() == motion.frame_count() - 1 {
            drift[drift.len() - 1]
        } else {
            drift.iter().sum::<DVec3>() / drift.len() as f64
        };
        Self { contact, offsets: drift.iter().map(|drifted| kept - *drifted).collect() }
    }
}

/// One foot's offset on every frame. Between contacts that are close it cross-fades from one to the
/// next. Where they are far apart it fades out, and in again.
pub(super) fn eased_offsets(motion: &LegMotion, contacts: &[HeldContact<'_>]) -> Vec<DVec3> {
    let ease = motion.frames_in(EASE_SECONDS);
    let fade_length = |gap_to_neighbour: Option<usize>, room: usize| {
        gap_to_neighbour.filter(|gap| *gap <= 2 * ease).unwrap_or(ease.min(room))
    };
    let weight = |step: usize, length: usize| smoothstep(1.0 - step as f64 / length as f64);

    let mut offsets = vec![DVec3::ZERO; motion.frame_count()];
    for (index, held) in contacts.iter().enumerate() {
        let first = held.contact.first;
        let last = held.contact.last();
        let gap_before = contacts[..index].last().map(|before| first - before.contact.last());
        let gap_after = contacts.get(index + 1).map(|next| next.contact.first - last);
        let fade_in = fade_length(gap_before, first);
        let fade_out = fade_length(gap_after, offsets.len() - 1 - last);
        for step in 1..fade_in {
            offsets[first - step] += held.offsets[0] * weight(step, fade_in);
        }
        for step in 1..fade_out {
            offsets[last + step] += held.offsets[last - first] * weight(step, fade_out);
        }
        offsets[first..=last].copy_from_slice(&held.offsets);
    }
    offsets
}

/// How far a hip must drop for a leg of this `length` to reach `hip_to_ankle`. `natural_span` is the
/// distance from hip to ankle that the leg would have without the correction.
pub(super) fn hip_drop(hip_to_ankle: DVec3, natural_span: f64, length: f64, up: DVec3) -> f64 {
    let below = -hip_to_ankle.dot(up);
    if below < MIN_STANDING_DEPTH * length {
        return 0.0;
    }
    let slack = (FULL_EXTENSION * length - natural_span).max(0.0);
    let reach = natural_span + USABLE_SLACK * slack;
    let aside = hip_to_ankle.reject_from_normalized(up).length();
    // By Pythagoras, the furthest below the hip that a foot so far aside can be.
    let reach_below = (reach * reach - aside * aside).max(0.0).sqrt();
    (below - reach_below).clamp(0.0, MAX_HIP_DROP * length)
}
