//! Moving feet without a jump, and lowering the hips so that they can still be reached.

use flexor::glam::DVec3;

use super::contacts::Contact;
use super::take::{Take, smoothstep};

/// How long a foot takes to leave its own path before a contact, and to return after it.
pub(super) const EASE_SECONDS: f64 = 0.25;
/// The hips sink no more than this many leg lengths.
const DEEPEST: f64 = 0.2;

/// The offsets that cancel a contact's `drift` and leave the foot in the middle of it. A contact at
/// either end of the motion keeps its place there instead, so that a cycle still closes.
pub(super) fn cancelling(take: &Take, contact: &Contact, drift: &[DVec3]) -> Vec<DVec3> {
    let kept = match (contact.first, take.frames() - 1 - contact.last()) {
        (0, _) => drift[0],
        (_, 0) => drift[drift.len() - 1],
        _ => drift.iter().sum::<DVec3>() / drift.len() as f64,
    };
    drift.iter().map(|gone| kept - *gone).collect()
}

/// An offset for every frame, from those of each contact: eased from one contact to the next, and
/// through none where they are far apart.
pub(super) fn eased(take: &Take, held: &[(&Contact, Vec<DVec3>)]) -> Vec<DVec3> {
    let ease = take.frames_in(EASE_SECONDS);
    let mut offsets = vec![DVec3::ZERO; take.frames()];
    for (index, (contact, own)) in held.iter().enumerate() {
        let (first, last) = (contact.first, contact.last());
        let since = index.checked_sub(1).map(|before| first - held[before].0.last());
        let until = held.get(index + 1).map(|(next, _)| next.first - last);
        let [before, after] = [(since, first), (until, offsets.len() - 1 - last)]
            .map(|(gap, room)| gap.filter(|gap| *gap <= 2 * ease).unwrap_or(ease.min(room)));
        for step in 1..before {
            offsets[first - step] += own[0] * smoothstep(1.0 - step as f64 / before as f64);
        }
        for step in 1..after {
            offsets[last + step] +=
                own[own.len() - 1] * smoothstep(1.0 - step as f64 / after as f64);
        }
        offsets[first..=last].copy_from_slice(own);
    }
    offsets
}

/// How far a hip must sink for a leg to span `to_ankle`. A leg that spans `natural` may take up only
/// part of its slack, since a knee moves fastest as it straightens.
pub(super) fn sinking(to_ankle: DVec3, natural: f64, length: f64, up: DVec3) -> f64 {
    let allowed = natural + 0.6 * (0.99 * length - natural).max(0.0);
    let (below, aside) = (-to_ankle.dot(up), to_ankle.reject_from_normalized(up).length());
    if below < 0.3 * length {
        return 0.0;
    }
    (below - (allowed * allowed - aside * aside).max(0.0).sqrt()).clamp(0.0, DEEPEST * length)
}

/// The greatest value within `radius` frames of each.
pub(super) fn widened(values: &[f64], radius: usize) -> Vec<f64> {
    around(values, radius, |near| near.iter().copied().fold(0.0, f64::max))
}

/// A smooth curve that is nowhere below `values`.
pub(super) fn envelope(values: &[f64], radius: usize) -> Vec<f64> {
    let mean = |near: &[f64]| near.iter().sum::<f64>() / near.len() as f64;
    around(&around(&widened(values, 2 * radius), radius, mean), radius, mean)
}

fn around(values: &[f64], radius: usize, of: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    let near =
        |frame: usize| &values[frame.saturating_sub(radius)..values.len().min(frame + radius + 1)];
    (0..values.len()).map(|frame| of(near(frame))).collect()
}
