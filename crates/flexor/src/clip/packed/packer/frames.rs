//! Chooses the times of a packed clip's frames, which all its tracks share.

use super::meter::ErrorMeter;
use super::source::{Source, SourceTrack};
use crate::{Interpolation, Pose};

/// Between two measured times, no value changes by more than this share of its size. For a rotation
/// that is 14 degrees.
const LARGEST_CHANGE: f32 = 0.125;
/// A difference under this share of a value's size may be only rounding.
const ROUNDING: f32 = 8.0 * f32::EPSILON;

/// Times from 0 on, so close together that the clip is linear between them to within `allowed`. So a
/// pose that is right at two neighbours is right between them.
pub(super) fn times_to_measure(source: &Source<'_>, allowed: f32) -> Vec<f32> {
    let mut times = vec![0.0];
    let mut start = (0.0, source.pose(0.0));
    for key_time in key_times(source) {
        // Halve the span until its first part is linear, and then go on from there.
        let mut ends = vec![(key_time, source.pose(key_time))];
        while let Some(end) = ends.pop() {
            let middle = f32::midpoint(start.0, end.0);
            if start.0 < middle && middle < end.0 && !is_linear(source, &start, &end, allowed) {
                ends.extend([end, (middle, source.pose(middle))]);
            } else {
                times.push(end.0);
                start = end;
            }
        }
    }
    times
}

/// Every key's time after 0, in order. Where a curve jumps, the `f32` just before is there too.
fn key_times(source: &Source<'_>) -> Vec<f32> {
    let mut times = Vec::new();
    for group in source.clip.groups() {
        times.extend(group.times.iter());
        let jumps = group
            .times
            .windows(2)
            .filter(|pair| group.interpolation == Interpolation::Step || pair[0] == pair[1]);
        times.extend(jumps.map(|pair| pair[1].next_down()));
    }
    times.retain(|&time| time > 0.0);
    times.sort_unstable_by(f32::total_cmp);
    times.dedup();
    times
}

fn is_linear(
    source: &Source<'_>,
    (start, from): &(f32, Pose),
    (end, to): &(f32, Pose),
    allowed: f32,
) -> bool {
    let allowed = allowed / source.longest_chain as f32;
    let is_within = |track: &SourceTrack, one: &Pose, other: &Pose, share_of_size: f32| {
        let difference = track.difference(one, other);
        difference <= share_of_size * track.size || difference * track.leverage <= allowed
    };
    // A cubic that is 0 at both ends is small everywhere if it is small at these three.
    let is_near_line = |share: f32| {
        let time = start + (end - start) * share;
        let exact = source.pose(time);
        let line = source.pose_between(from, to, (time - start) / (end - start));
        source.tracks.iter().all(|track| is_within(track, &exact, &line, ROUNDING))
    };
    source.tracks.iter().all(|track| is_within(track, from, to, LARGEST_CHANGE))
        && [0.5, 0.2, 0.8].into_iter().all(is_near_line)
}

/// The indices of as few of the times as give all the others to within `allowed`. The first and the
/// last are among them.
pub(super) fn fewest_frames(
    source: &Source<'_>,
    times: &[f32],
    meter: &mut ErrorMeter<'_>,
    allowed: f32,
) -> Vec<usize> {
    let mut frames = vec![0];
    let mut start = 0;
    while start + 1 < times.len() {
        let from = source.pose(times[start]);
        let mut reaches = |end: usize| {
            let to = source.pose(times[end]);
            // The middle is the likeliest to fail, so it goes first.
            let middle = start.midpoint(end);
            (middle..end).chain(start + 1..middle).all(|between| {
                let fraction = (times[between] - times[start]) / (times[end] - times[start]);
                let line = source.pose_between(&from, &to, fraction);
                meter.bones_beyond(&source.pose(times[between]), &line, allowed).next().is_none()
            })
        };
        // Double the span until it is too long, and then bisect.
        let mut good = start + 1;
        let mut bad = times.len();
        while good + 1 < bad {
            let end = if bad == times.len() {
                (2 * good - start).min(bad - 1)
            } else {
                good.midpoint(bad)
            };
            if reaches(end) {
                good = end;
            } else {
                bad = end;
            }
        }
        frames.push(good);
        start = good;
    }
    frames
}
