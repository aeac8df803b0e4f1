//! Feet that hang through the floor with nothing standing on it.
//!
//! A jump, a swim or a flight is often made with the body where it would stand, for a game to lift. Held at the
//! floor, its feet would scrape along it. Constants give lengths in the source's leg lengths.

use flexor::anatomy::Role;

use super::neutral::NeutralPose;
use super::posture::Posture;
use crate::motion::leg_motion::LegMotion;
use crate::motion::series::{runs, smoothstep};
use crate::motion::sole::TrackedLeg;

/// A foot dangles if it is under the floor for this long, and gets this deep.
const MIN_SECONDS: f64 = 0.25;
const MIN_DEPTH: f64 = 0.08;
/// A foot stands if its heel, ball and toe are all this near the floor.
const FLAT: f64 = 0.05;
/// A figure with wings flies if a foot stands on less than this share of the frames.
const FLYING: f64 = 0.1;

/// For each of the source's legs and each frame, how freely the foot hangs, from 0 to 1.
pub(super) fn dangling_feet(
    source: &NeutralPose<'_>,
    motion: &LegMotion,
    postures: &[Posture],
) -> Vec<Vec<f64>> {
    let heights_of = |(leg, floor): (&TrackedLeg, &f64)| -> Vec<[f64; 3]> {
        let tracked = motion.legs.iter().position(|other| other.foot() == leg.foot());
        let samples = tracked.into_iter().flat_map(|tracked| &motion.samples[tracked]);
        let heights = samples.map(|sample| leg.sole_heights(sample, motion.up));
        heights.map(|points| points.map(|height| (height - floor) / leg.length)).collect()
    };
    let heights: Vec<_> = source.legs.iter().zip(&source.floors).map(heights_of).collect();
    // Without a skin the soles are a guess, and a gait treads on the floor however deep its toes go.
    let may_dangle = !source.character.meshes.is_empty() && !source.is_gait();
    let has_foot_down = |&frame: &usize| {
        heights.iter().any(|foot| foot[frame].iter().all(|height| height.abs() < FLAT))
    };
    let count = postures.len();
    let flies = may_dangle
        && source.rig.components_of(Role::Wing).next().is_some()
        && ((0..count).filter(has_foot_down).count() as f64) < FLYING * count as f64;
    let is_unsupported = |frame: &usize| postures[*frame].grounded < 0.5 && !has_foot_down(frame);
    let of_foot = |heights: &Vec<[f64; 3]>| {
        let depth = |frame: usize| -heights[frame].into_iter().fold(f64::INFINITY, f64::min);
        let mut freedom = vec![0.0; heights.len()];
        for run in runs(heights.len(), &|frame| may_dangle && depth(frame) > 0.0) {
            if run.len() >= motion.frames_in(MIN_SECONDS)
                && run.clone().any(|frame| depth(frame) > MIN_DEPTH)
                && 2 * run.clone().filter(is_unsupported).count() > run.len()
            {
                run.for_each(|frame| freedom[frame] = smoothstep(depth(frame) / MIN_DEPTH));
            }
        }
        freedom
    };
    let freedoms: Vec<Vec<f64>> = heights.iter().map(of_foot).collect();
    // Feet that hang through the floor for most of a clip are not on it when they come up to it.
    let mostly = |foot: &Vec<f64>| 2 * foot.iter().filter(|&&free| free > 0.0).count() > count;
    if flies || freedoms.iter().all(mostly) {
        return vec![vec![1.0; count]; heights.len()];
    }
    freedoms
}
