//! Keeps a loop closed.
//!
//! A foot's correction on one frame depends on the frames around it. In a loop, those before the
//! first are the last. So the corrections are found on several *plays* laid end to end, and the
//! middle one's are used.

use flexor::glam::DVec3;
use flexor::{Pose, Skeleton};

use super::neutral::NeutralPose;
use super::puppet::Puppet;
use crate::motion::correction::EASE_SECONDS;
use crate::motion::leg_motion::LegMotion;
use crate::motion::series::envelope;
use crate::motion::sole::LegSample;
use crate::motion::travel::whole_travel;
use crate::scene::{ScenePose, SceneTransform};

/// A clip loops if each hip and sole ends within this many leg lengths of where it started, once the
/// body's travel is taken out. Hand-made walks are often open by a few hundredths.
const LOOP_TOLERANCE: f64 = 0.05;

/// An ankle that ends this near, in leg lengths, was meant to end where it started.
const CLOSED: f64 = 0.003;

/// The radius of the filter that smooths a correction.
const SMOOTHING_SECONDS: f64 = 0.06;

/// A clip whose legs end in the pose that they start in.
pub(super) struct Cycle {
    /// The frames from the start of one play to the start of the next.
    period: usize,
    /// How many plays are laid before the middle one, and after it.
    margin: usize,
    /// How each body moves in one play, in its own scene.
    source_travel: SceneTransform,
    target_travel: SceneTransform,
}

impl Cycle {
    /// `None` if the source does not loop. `motion` and `source_poses` are those of the source's
    /// character, and `target_poses` those of the target's puppet.
    pub(super) fn find(
        motion: &LegMotion,
        (source, source_poses): (&Puppet, &[Pose]),
        (target, target_poses): (&Puppet, &[Pose]),
    ) -> Option<Self> {
        let period = source_poses.len().checked_sub(1).filter(|&period| period > 1)?;
        let source_travel = travel(source, source.rig.skeleton(), source_poses)?;
        let target_travel = travel(target, &target.skeleton, target_poses)?;
        let closes = motion.legs.iter().zip(&motion.samples).all(|(leg, samples)| {
            let expected = moved(&samples[0], source_travel);
            let last = &samples[period];
            let mut pairs =
                expected.points.iter().zip(&last.points).chain([(&expected.hip, &last.hip)]);
            pairs.all(|(one, other)| one.distance(*other) < LOOP_TOLERANCE * leg.length)
        });
        // A frame depends on contacts up to two eases away, and each of those can last a play.
        let margin = 1 + (2 * motion.frames_in(EASE_SECONDS)).div_ceil(period);
        closes.then_some(Self { period, margin, source_travel, target_travel })
    }

    /// The source's legs through all the plays.
    pub(super) fn source_motion(
        &self,
        source: &NeutralPose<'_>,
        poses: &[Pose],
        fps: f32,
    ) -> LegMotion {
        let rig = &source.rig;
        let skeleton = rig.skeleton();
        let roots: Vec<_> =
            skeleton.bones().filter(|&bone| skeleton.parent(bone).is_none()).collect();
        let mut motion = source.leg_motion(fps);
        for (frame, travelled) in self.frames(self.source_travel) {
            let mut pose = ScenePose::new(skeleton, poses[frame].clone());
            for &root in &roots {
                let placed = travelled * pose.get(root);
                pose.place(root, placed.position(), placed.rotation, 0.0);
            }
            motion.add_frame(rig, pose.into_pose());
        }
        motion
    }

    /// The goals of one of the target's feet through all the plays.
    pub(super) fn repeated_goals(&self, goals: &[LegSample]) -> Vec<LegSample> {
        let frames = self.frames(self.target_travel);
        frames.map(|(frame, travelled)| moved(&goals[frame], travelled)).collect()
    }

    /// How far the source's ankle ends from where a perfect loop would have it, in its scene.
    pub(super) fn source_gap(&self, samples: &[LegSample], leg_length: f64) -> DVec3 {
        let gap = samples[self.period].ankle - moved(&samples[0], self.source_travel).ankle;
        if gap.length() < CLOSED * leg_length { DVec3::ZERO } else { gap }
    }

    /// Moves a foot's goals by the middle play's `offsets`, so that they end as far from where they
    /// start as `source_gap`, which is at the target's size and in its scene.
    pub(super) fn correct_goals(
        &self,
        goals: &mut [LegSample],
        offsets: &[DVec3],
        source_gap: DVec3,
    ) {
        let offsets = self.middle(offsets);
        // The plays can differ, as when a foot never lifts and its drift adds up. What is left open
        // is shared evenly among the frames, which keeps the speed the same at both ends.
        let first = goals[0].ankle + offsets[0];
        let last = goals[self.period].ankle + offsets[self.period];
        let gap = self.target_travel.matrix.transform_point3(first) + source_gap - last;
        for (frame, (goal, offset)) in goals.iter_mut().zip(offsets).enumerate() {
            *goal = goal.with_foot_moved(*offset + gap * (frame as f64 / self.period as f64));
        }
    }

    /// Applies a filter to values by frame, as if they went round for ever. The first and last
    /// frames are one, and count as the greater of their values.
    fn filtered(&self, values: &[f64], filter: impl Fn(&[f64]) -> Vec<f64>) -> Vec<f64> {
        let frames = self.frames(SceneTransform::IDENTITY);
        let at_seam = values[0].max(values[self.period]);
        let value = |(frame, _)| if frame == 0 { at_seam } else { values[frame] };
        let repeated: Vec<f64> = frames.map(value).collect();
        self.middle(&filter(&repeated)).to_vec()
    }

    /// Each frame of each play, with how far the body has travelled since the middle play. A play's
    /// last frame is left out, since it is the next one's first.
    fn frames(&self, travel: SceneTransform) -> impl Iterator<Item = (usize, SceneTransform)> {
        let first =
            (0..self.margin).fold(SceneTransform::IDENTITY, |total, _| travel.inverse() * total);
        let plays = std::iter::successors(Some(first), move |total| Some(travel * *total));
        let period = self.period;
        let frames_of = move |travelled| (0..period).map(move |frame| (frame, travelled));
        plays.take(2 * self.margin + 1).flat_map(frames_of)
    }

    /// The middle play's values, with its last frame.
    fn middle<'a, T>(&self, values: &'a [T]) -> &'a [T] {
        &values[self.margin * self.period..][..=self.period]
    }
}

/// Smooths corrections over time, and round the seam if the clip loops.
pub(super) struct Smoothing<'a> {
    cycle: Option<&'a Cycle>,
    /// In frames.
    radius: usize,
}

impl<'a> Smoothing<'a> {
    pub(super) fn new(motion: &LegMotion, cycle: Option<&'a Cycle>) -> Self {
        Self { cycle, radius: motion.frames_in(SMOOTHING_SECONDS) }
    }

    /// A smooth curve that is nowhere below these values, which are by frame, nor below 0.
    pub(super) fn envelope(&self, values: &[f64]) -> Vec<f64> {
        let smooth = |values: &[f64]| envelope(values, self.radius);
        self.cycle.map_or_else(|| smooth(values), |cycle| cycle.filtered(values, smooth))
    }
}

/// The turn about the vertical, and the shift, that take the hips from the first pose to the last.
fn travel(puppet: &Puppet, skeleton: &Skeleton, poses: &[Pose]) -> Option<SceneTransform> {
    let hips_in = |pose: &Pose| ScenePose::new(skeleton, pose.clone()).get(puppet.body.hips);
    Some(whole_travel(&puppet.rig, hips_in(poses.first()?), hips_in(poses.last()?)))
}

fn moved(sample: &LegSample, by: SceneTransform) -> LegSample {
    let move_point = |point| by.matrix.transform_point3(point);
    LegSample {
        hip: move_point(sample.hip),
        ankle: move_point(sample.ankle),
        foot_rotation: by.rotation * sample.foot_rotation,
        points: sample.points.map(move_point),
        bent_toe: move_point(sample.bent_toe),
    }
}
