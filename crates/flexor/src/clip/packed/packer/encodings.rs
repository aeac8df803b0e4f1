//! Chooses how each track is stored. All start at rest. Wherever a bone is then too far off, the track
//! that is most to blame is stored one level more finely, until a pass over the clip finds no fault.

use glam::{Quat, Vec3A, Vec4};

use super::meter::ErrorMeter;
use super::source::{Source, SourceTrack};
use crate::clip::packed::rotation::{Slerp, project};
use crate::clip::packed::track::{Encoding, PackedTrack, Quantizer, TrackValues};
use crate::transform::Property;
use crate::{Bone, Pose};

/// The blame of a translation or a scale that is still at rest counts for this much. Blends, solvers
/// and matrices are all quicker while it stays there.
const RESTING_VECTOR_BLAME: f32 = 0.25;

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Rest,
    Constant,
    Sampled(Quantizer),
}

/// A track, and how it is stored so far.
struct Choice {
    track: SourceTrack,
    level: Level,
    /// Its value at the first frame.
    first: Vec4,
    /// The range of its three numbers over all frames.
    low: Vec3A,
    high: Vec3A,
}

/// `frames` are indices into `times`, at all of which the error is to be within `allowed`.
pub(super) fn smallest_tracks(
    source: &Source<'_>,
    times: &[f32],
    frames: &[usize],
    meter: &mut ErrorMeter<'_>,
    allowed: f32,
) -> Vec<PackedTrack> {
    let frame_poses = || frames.iter().map(|&frame| source.pose(times[frame]));
    let first = source.pose(0.0);
    let mut choices: Vec<Choice> =
        source.tracks.iter().map(|&track| Choice::new(track, &first)).collect();
    for pose in frame_poses() {
        choices.iter_mut().for_each(|choice| choice.widen_range(&pose));
    }

    let mut refiner = Refiner { source, meter, allowed, choices };
    while refiner.refine_clip(times, frames) {}
    let choices = refiner.choices;

    let mut samples = vec![Vec::new(); choices.len()];
    for pose in frame_poses() {
        for (choice, samples) in choices.iter().zip(&mut samples) {
            if let Level::Sampled(quantizer) = choice.level {
                quantizer.encoding.write(quantizer.sample(choice.numbers(&pose)), samples);
            }
        }
    }
    let track = |(choice, samples): (&Choice, Vec<u8>)| {
        let values = match choice.level {
            Level::Rest => return None,
            Level::Constant => TrackValues::Constant(choice.first),
            Level::Sampled(quantizer) => TrackValues::Sampled { quantizer, samples },
        };
        Some(PackedTrack { bone: choice.track.bone, property: choice.track.property, values })
    };
    choices.iter().zip(samples).filter_map(track).collect()
}

struct Refiner<'a, 'b> {
    source: &'a Source<'a>,
    meter: &'a mut ErrorMeter<'b>,
    allowed: f32,
    choices: Vec<Choice>,
}

impl Refiner<'_, '_> {
    /// One pass over the clip. Returns whether it changed anything.
    fn refine_clip(&mut self, times: &[f32], frames: &[usize]) -> bool {
        let mut changed = false;
        let mut from = self.source.pose(0.0);
        for pair in frames.windows(2) {
            let [start, end] = [times[pair[0]], times[pair[1]]];
            let to = self.source.pose(end);
            for &time in &times[pair[0]..pair[1]] {
                let exact = self.source.pose(time);
                changed |= self.refine_pose(&exact, &from, &to, (time - start) / (end - start));
            }
            from = to;
        }
        changed | self.refine_pose(&from, &from, &from, 0.0)
    }

    /// Refines tracks until the pose between two frames is near enough, or none can bring it nearer.
    fn refine_pose(&mut self, exact: &Pose, from: &Pose, to: &Pose, fraction: f32) -> bool {
        let mut packed = self.source.skeleton.rest_pose();
        self.choices.iter().for_each(|choice| choice.decode(from, to, fraction, &mut packed));
        let mut changed = false;
        loop {
            let faults: Vec<Bone> = self.meter.bones_beyond(exact, &packed, self.allowed).collect();
            if faults.is_empty() {
                return changed;
            }
            let best = self.source.pose_between(from, to, fraction);
            let Some(culprit) =
                faults.iter().find_map(|&bone| self.most_to_blame(bone, &best, &packed))
            else {
                return changed;
            };
            self.choices[culprit].refine();
            self.choices[culprit].decode(from, to, fraction, &mut packed);
            changed = true;
        }
    }

    /// Of the tracks that move a bone and can be refined, the one that can move it furthest by that.
    fn most_to_blame(&self, bone: Bone, best: &Pose, packed: &Pose) -> Option<usize> {
        let mut worst = None;
        let mut worst_blame = 0.0;
        for bone in std::iter::once(bone).chain(self.source.skeleton.ancestors(bone)) {
            let first = self.choices.partition_point(|choice| choice.track.bone < bone);
            let own = self
                .choices
                .iter()
                .enumerate()
                .skip(first)
                .take_while(|(_, choice)| choice.track.bone == bone);
            for (index, Choice { track, level, .. }) in own {
                let weight = match level {
                    Level::Rest if track.property != Property::Rotation => RESTING_VECTOR_BLAME,
                    Level::Sampled(Quantizer { encoding: Encoding::F32, .. }) => continue,
                    _ => 1.0,
                };
                let blame = weight * track.leverage * track.difference(best, packed);
                if blame > worst_blame {
                    worst = Some(index);
                    worst_blame = blame;
                }
            }
        }
        worst
    }
}

impl Choice {
    fn new(track: SourceTrack, first: &Pose) -> Self {
        Self {
            track,
            level: Level::Rest,
            first: track.value(first),
            low: Vec3A::INFINITY,
            high: Vec3A::NEG_INFINITY,
        }
    }

    fn widen_range(&mut self, pose: &Pose) {
        let numbers = self.numbers(pose);
        self.low = self.low.min(numbers);
        self.high = self.high.max(numbers);
    }

    /// The three numbers that stand for its value in a pose.
    fn numbers(&self, pose: &Pose) -> Vec3A {
        let value = self.track.value(pose);
        match self.track.property {
            Property::Rotation => project(Quat::from_vec4(value), Quat::from_vec4(self.first)),
            _ => Vec3A::from_vec4(value),
        }
    }

    fn refine(&mut self) {
        let sampled = |encoding| Level::Sampled(Quantizer::spanning(encoding, self.low, self.high));
        self.level = match self.level {
            Level::Rest => Level::Constant,
            Level::Constant => sampled(Encoding::U8),
            Level::Sampled(Quantizer { encoding: Encoding::U8, .. }) => sampled(Encoding::U16),
            Level::Sampled(_) => sampled(Encoding::F32),
        };
    }

    /// Writes what the packed clip would give between two frames, over a pose that is at rest.
    fn decode(&self, from: &Pose, to: &Pose, fraction: f32, pose: &mut Pose) {
        let value = match self.level {
            Level::Rest => return,
            Level::Constant => self.first,
            Level::Sampled(quantizer) => {
                let [from, to] = [from, to].map(|pose| quantizer.sample(self.numbers(pose)));
                if self.track.property == Property::Rotation {
                    let [from, to] = [from, to].map(|sample| quantizer.value(sample).into());
                    Quat::from(Slerp::new(fraction).between::<f32>(from, to)).into()
                } else {
                    quantizer.vector_between(from, to, fraction).extend(0.0)
                }
            }
        };
        self.track.set(pose, value);
    }
}
