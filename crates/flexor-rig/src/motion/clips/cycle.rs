//! Finding the best whole cycle of a clip.
//!
//! Two frames are alike if the joints are in the same places and have the same velocities, seen from
//! the hips and along their heading. A cycle runs from a frame, through poses that are unlike it, to
//! the first that is like it again. Constants give lengths as shares of the rig's largest component.

use std::ops::RangeInclusive;

use flexor::anatomy::Role;
use flexor::glam::DVec3;
use flexor::sort::CompactSort;
use flexor::{Bone, Clip, Vec3};

use super::closing::closed;
use super::resample::checked_frames;
use super::timing::trim_clip;
use crate::motion::contacts::GroundContacts;
use crate::motion::curves::{Frames, scene_at};
use crate::motion::error::MotionError;
use crate::motion::fit::{BodyBones, heading};
use crate::motion::lead_in::lead_in;
use crate::motion::leg_motion::LegMotion;
use crate::motion::travel::{largest_size, root_motion};
use crate::scene::{ScenePose, SceneTransform};
use crate::{Component, Rig};

/// A clip loops if each joint ends this near to where it starts, once the travel is taken out,
const CLOSED: f64 = 0.003;
/// and each named curve this near to its first value.
const SAME_VALUE: f32 = 0.01;
/// A rotation counts by how far it moves points that are this far from the joint.
const LEVER: f64 = 0.1;
/// A cycle's ends differ by no more than this share of the most that its poses differ from its first.
const MOST_MISMATCH: f32 = 0.4;
/// Once they differ by this share again, the next cycle is under way.
const UNDER_WAY: f32 = 0.8;
/// A cycle that is smaller than this share of the clip's usual motion is only a sway within it.
const MIN_SWING: f32 = 0.5;
/// A cycle is preferred to one that closes better, if it has under this share of that one's length, over
/// this share of its swing, and a mismatch that is no more than this share of its own swing worse.
const SINGLE_LENGTH: f32 = 0.7;
const SINGLE_SWING: f32 = 0.7;
const SINGLE_SLACK: f32 = 0.15;
/// The shortest and the longest cycle that is looked for, in seconds.
const MIN_SECONDS: f64 = 0.2;
const MAX_SECONDS: f64 = 12.0;
/// A velocity is measured over this many seconds to each side, which leaves out a capture's noise.
const VELOCITY_SECONDS: f64 = 1.0 / 30.0;
/// It counts by how far it goes in a radian of the cycle, and in at most this many seconds.
const MAX_LOOK_AHEAD: f64 = 0.12;
/// A long clip is first searched on a grid of at most this many starts, and this many ends for each.
const MOST_STARTS: usize = 600;
const MOST_ENDS: usize = 400;
/// A seam that is within this many seconds of a foot's landing or lifting counts as this much worse.
/// A foot lock eases in and out there, and needs the room.
const STEP_SECONDS: f64 = 0.1;
const STEP_PENALTY: f32 = 0.1;
/// Hand-made loops often end a little before their first pose. A clip is one if the gap is at most this
/// many of its usual steps, and it has no cycle that is shorter than this share of it.
const MOST_STEPS_SHORT: f32 = 2.5;
const SHORTER_CYCLE: f32 = 0.6;
/// A loop that was made at a lower rate than it is stored at may be this many seconds short, or too long.
const MOST_SECONDS_OFF: f64 = 0.05;
/// Failing any cycle, a clip whose ends differ by this share of its swing is closed as it is.
const NEARLY_CLOSED: f32 = 0.15;
/// An end frame is only a copy of its neighbour if the step between them is this share of the next one.
const COPIED: f32 = 0.02;

/// A clip that loops.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cycled {
    /// The loop. Its last pose is its first, moved on by its travel.
    pub clip: Clip,
    /// The frames of the original that it is made of.
    pub frames: RangeInclusive<u32>,
}

/// Cuts a clip to its best whole cycle, such as one stride of a walk, and closes the seam in pose and
/// in speed. The cycle keeps its travel and any real turn.
///
/// A clip that loops already stays as it is, but for a wait or a T-pose before its motion. One that
/// ends a frame or two short of its first pose gains those frames.
///
/// # Errors
/// No pose of the clip comes round again, or the clip has too many frames.
pub fn cycle_clip(rig: &Rig, clip: &Clip) -> Result<Cycled, MotionError> {
    find_cycle(rig, clip, lead_in(rig, clip))?.cut(rig, &[], clip)
}

/// Internal: it may change in any release.
///
/// Where a clip's cycle is.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct FoundCycle {
    frames: RangeInclusive<usize>,
    /// How many frames it ends short of its first pose.
    added: usize,
}

/// Internal: it may change in any release.
///
/// The cycle that [`cycle_clip`] cuts, where the motion starts after `lead_in` seconds.
///
/// # Errors
/// As [`cycle_clip`].
#[doc(hidden)]
pub fn find_cycle(rig: &Rig, clip: &Clip, lead_in: f32) -> Result<FoundCycle, MotionError> {
    let all = checked_frames(clip)?;
    let no_cycle = || MotionError::NoCycle(clip.name().to_owned());
    let mut frames = all.count_in(lead_in.into())..=all.last;
    if frames.start() + 2 > all.last {
        return Err(no_cycle());
    }
    let mut search = Search::new(rig, &part(clip, &frames)?);
    let copies = search.copied_ends();
    if copies != [0; 2] {
        frames = frames.start() + copies[0]..=all.last - copies[1];
        search = Search::new(rig, &part(clip, &frames)?);
    }
    if is_loop(rig, &part(clip, &frames)?) {
        return Ok(FoundCycle { frames, added: 0 });
    }
    let best = search.best();
    if let Some(added) = search.frames_short(best) {
        return Ok(FoundCycle { frames, added });
    }
    let (first, last) = best.ok_or_else(no_cycle)?;
    Ok(FoundCycle { frames: frames.start() + first..=frames.start() + last, added: 0 })
}

impl FoundCycle {
    /// Cuts it from the clip that it was found in, or from a fit of that, and closes the seam. The clip
    /// is one of `rig`, and also moves `others`.
    ///
    /// # Errors
    /// The clip lacks those frames, or has too many.
    pub fn cut(&self, rig: &Rig, others: &[Rig], clip: &Clip) -> Result<Cycled, MotionError> {
        let mut looped = part(clip, &self.frames)?;
        if self.added > 0 || !is_loop(rig, &looped) {
            let figures: Vec<&Rig> = [rig].into_iter().chain(others).collect();
            looped = closed(&figures, &looped, self.added)?;
        }
        Ok(Cycled { clip: looped, frames: *self.frames.start() as u32..=*self.frames.end() as u32 })
    }
}

/// Some of a clip's frames. All of them are the clip itself, key for key.
fn part(clip: &Clip, frames: &RangeInclusive<usize>) -> Result<Clip, MotionError> {
    if *frames == (0..=checked_frames(clip)?.last) {
        return Ok(clip.clone());
    }
    trim_clip(clip, *frames.start() as u32..=*frames.end() as u32)
}

/// Internal: it may change in any release.
///
/// Whether a clip ends in its first pose, once its travel is taken out.
#[doc(hidden)]
pub fn is_loop(rig: &Rig, clip: &Clip) -> bool {
    let mut start = scene_at(rig, clip, 0.0);
    let mut end = scene_at(rig, clip, clip.seconds());
    let travel = root_motion(rig, BodyBones::of(rig).hips, &mut start, &mut end);
    let travel = travel.unwrap_or(SceneTransform::IDENTITY);
    let joints = Joints::of(rig);
    let expected = joints.points(&mut start).into_iter();
    let mut pairs = expected.zip(joints.points(&mut end));
    let mut curves = clip.named_curves().values();
    pairs.all(|(from, to)| travel.matrix.transform_point3(from).distance(to) < CLOSED * joints.size)
        && curves.all(|curve| (curve.sample(0.0) - curve.sample(f32::MAX)).abs() < SAME_VALUE)
}

/// The bones by which poses are compared.
struct Joints<'a> {
    rig: &'a Rig,
    bones: Vec<Bone>,
    size: f64,
}

impl<'a> Joints<'a> {
    /// Fingers and hair are many and matter little, so they count only on a figure with nothing else.
    fn of(rig: &'a Rig) -> Self {
        let is_main =
            |part: &&Component| !matches!(part.role(), Role::Root | Role::Finger | Role::Other);
        let main = rig.components().iter().filter(is_main);
        let mut bones: Vec<Bone> = main.flat_map(Component::bones).copied().collect();
        if bones.is_empty() {
            bones = rig.skeleton().bones().collect();
        }
        Self { rig, bones, size: largest_size(rig) }
    }

    /// Two points that each joint carries, in the scene. At rest they are ahead of it and above it.
    fn points(&self, pose: &mut ScenePose) -> Vec<DVec3> {
        let figure = self.rig.figure();
        let of_bone = |&bone: &Bone| {
            let placed = pose.get(bone);
            let turn = placed.rotation * figure.rest(bone).rotation.inverse();
            [figure.forward(), figure.up()]
                .map(|axis| placed.position() + turn * axis * LEVER * self.size)
        };
        self.bones.iter().flat_map(of_bone).collect()
    }
}

/// A clip's frames, as they are compared.
struct Search {
    frames: Frames,
    /// By frame: each point from the hips, and then each named curve.
    poses: Vec<Vec<Vec3>>,
    /// The same for their velocities, which include the body's own, in units a second.
    velocities: Vec<Vec<Vec3>>,
    /// By frame, whether a foot lands or lifts about then.
    is_near_step: Vec<bool>,
}

/// A possible cycle.
#[derive(Clone, Copy)]
struct Candidate {
    first: usize,
    last: usize,
    /// How unlike its ends are, and the most that any of its poses differs from the first.
    mismatch: f32,
    swing: f32,
}

impl Candidate {
    fn length(&self) -> f32 {
        (self.last - self.first) as f32
    }
}

impl Search {
    fn new(rig: &Rig, clip: &Clip) -> Self {
        let frames = Frames::of(clip);
        let joints = Joints::of(rig);
        let hips = BodyBones::of(rig).hips;
        let mut legs = LegMotion::new(rig, frames.fps as f32);
        let mut in_scene = Vec::new();
        let mut views = Vec::new();
        for frame in 0..=frames.last {
            let mut pose = legs.add_frame(rig, scene_at(rig, clip, frames.time(frame)).into_pose());
            let body = pose.get(hips);
            let facing = heading(rig, body.rotation * rig.figure().rest(hips).rotation.inverse());
            views.push((body.position(), facing.inverse()));
            in_scene.push(joints.points(&mut pose));
        }
        // Gaze is in degrees, and any other curve goes from 0 to 1.
        let named = |frame: usize| {
            clip.named_curves().iter().map(move |(name, curve)| {
                let scale = if name.starts_with("gaze.") { 1.0_f32.to_radians() } else { 1.0 };
                Vec3::X * curve.sample(frames.time(frame)) * scale * (LEVER * joints.size) as f32
            })
        };
        let pose = |frame: usize| {
            let (origin, axes) = views[frame];
            let points = in_scene[frame].iter().map(|&point| (axes * (point - origin)).as_vec3());
            points.chain(named(frame)).collect()
        };
        let reach = frames.count_in(VELOCITY_SECONDS).max(1);
        let velocity = |frame: usize| {
            let before = frame.saturating_sub(reach);
            let after = frames.last.min(frame + reach);
            let per_second = frames.fps / (after - before) as f64;
            let pairs = in_scene[before].iter().zip(&in_scene[after]);
            pairs
                .map(|(&from, &to)| (views[frame].1 * (to - from) * per_second).as_vec3())
                .collect()
        };

        let mut is_near_step = vec![false; frames.last + 1];
        let room = frames.count_in(STEP_SECONDS);
        for contact in GroundContacts::find(&legs).of_leg.iter().flatten() {
            for step in [contact.first, contact.last()] {
                is_near_step[step.saturating_sub(room)..=frames.last.min(step + room)].fill(true);
            }
        }
        Self {
            frames,
            poses: (0..=frames.last).map(pose).collect(),
            velocities: (0..=frames.last).map(velocity).collect(),
            is_near_step,
        }
    }

    /// How far the pose changes from one frame to another.
    fn apart(&self, one: usize, other: usize) -> f32 {
        distance(&self.poses[one], &self.poses[other])
    }

    /// The dot product of the change of pose between one pair of frames with that between another.
    fn agreement(&self, one: [usize; 2], other: [usize; 2]) -> f32 {
        let change =
            |[from, to]: [usize; 2], point: usize| self.poses[to][point] - self.poses[from][point];
        (0..self.poses[0].len()).map(|point| change(one, point).dot(change(other, point))).sum()
    }

    /// How many frames at the start and at the end only repeat a pose, in the middle of a motion that goes
    /// on across the seam. Exporters add such frames, and a loop would stall on them.
    fn copied_ends(&self) -> [usize; 2] {
        let last = self.frames.last;
        let most = self.frames.count_in(MOST_SECONDS_OFF).max(1);
        if last < 2 * (most + 2) {
            return [0; 2];
        }
        // `frame` counts from one end. Two steps must move, since motion on twos holds every pose.
        let copies_from = |frame: &dyn Fn(usize) -> usize| {
            let apart = |one: usize, other: usize| self.apart(frame(one), frame(other));
            let are_copies = |&count: &usize| {
                apart(0, count) < COPIED * apart(count, count + 1).min(apart(count + 1, count + 2))
            };
            (1..=most).find(are_copies).unwrap_or(0)
        };
        let copies = [copies_from(&|frame| frame), copies_from(&|frame| last - frame)];
        let [start, end] = [copies[0], last - copies[1]];
        let is_open = self.apart(start, end) > 0.5 * self.apart(start, start + 1);
        if is_open || self.agreement([end - 1, end], [start, start + 1]) > 0.0 {
            copies
        } else {
            [0; 2]
        }
    }

    /// If the whole clip is one loop, how many frames it lacks. `best` is the best cycle within it.
    fn frames_short(&self, best: Option<(usize, usize)>) -> Option<usize> {
        let last = self.frames.last;
        let gap = self.apart(last, 0);
        let swing = (0..last).map(|frame| self.apart(0, frame)).fold(0.0, f32::max);
        let step = (0..last).map(|frame| self.apart(frame, frame + 1)).sum::<f32>() / last as f32;
        // How many times the mean of the two end steps goes into the gap, by least squares.
        let ends = [[last - 1, last], [0, 1]];
        let along_both = |change| ends.iter().map(|&end| self.agreement(change, end)).sum::<f32>();
        let along = along_both([last, 0]);
        let steps_ahead = 2.0 * along / (along_both(ends[0]) + along_both(ends[1]));
        let is_one_cycle =
            best.is_none_or(|(first, end)| (end - first) as f32 > SHORTER_CYCLE * last as f32);
        let most_steps = MOST_STEPS_SHORT.max((MOST_SECONDS_OFF * self.frames.fps) as f32);
        if gap > MOST_MISMATCH * swing {
            None
        } else if gap < 0.5 * step {
            Some(0)
        } else if along > 0.0 && is_one_cycle && gap < most_steps * step {
            Some(steps_ahead.round().clamp(1.0, most_steps) as usize)
        } else {
            (best.is_none() && gap <= NEARLY_CLOSED * swing).then_some(0)
        }
    }

    /// The first and the last frame of the best cycle.
    fn best(&self) -> Option<(usize, usize)> {
        let last = self.frames.last;
        let longest = self.frames.count_in(MAX_SECONDS).min(last);
        let start_step = last.div_ceil(MOST_STARTS);
        let end_step = longest.div_ceil(MOST_ENDS).max(1);
        let cycle_from = |first: usize| {
            self.first_return(first, (first + 1..=last.min(first + longest)).step_by(end_step))
        };
        let mut found: Vec<Candidate> =
            (0..last).step_by(start_step).filter_map(cycle_from).collect();

        let mean_pose = |point: usize| {
            self.poses.iter().map(|pose| pose[point]).sum::<Vec3>() / self.poses.len() as f32
        };
        let mean: Vec<Vec3> = (0..self.poses[0].len()).map(mean_pose).collect();
        let spread: f32 = self.poses.iter().map(|pose| distance(pose, &mean)).sum();
        found.retain(|cycle| cycle.swing > MIN_SWING * spread / self.poses.len() as f32);
        let cost = |cycle: &Candidate| {
            let is_cramped = self.is_near_step[cycle.first] || self.is_near_step[cycle.last];
            cycle.mismatch / cycle.swing + if is_cramped { STEP_PENALTY } else { 0.0 }
        };
        found.order_by(|one, other| cost(one).total_cmp(&cost(other)));
        let closest = found.first()?;
        // Several strides may close a little better than one, by chance.
        let single = found.iter().fold(closest, |chosen, cycle| {
            let is_better = cycle.length() < SINGLE_LENGTH * chosen.length()
                && cycle.swing > SINGLE_SWING * closest.swing
                && cost(cycle) < cost(closest) + SINGLE_SLACK;
            if is_better { cycle } else { chosen }
        });
        let Candidate { first, last: rough, .. } = *single;
        let near =
            (rough + 1).saturating_sub(end_step).max(first + 2)..=last.min(rough + end_step - 1);
        let end = near.min_by(|&one, &other| {
            self.mismatch(first, one).total_cmp(&self.mismatch(first, other))
        });
        Some((first, end?))
    }

    /// The best of these `ends` on which the pose at `first` comes round for the first time.
    fn first_return(&self, first: usize, ends: impl Iterator<Item = usize>) -> Option<Candidate> {
        let shortest = self.frames.count_in(MIN_SECONDS).max(2);
        let mut swing = 0.0_f32;
        let mut best: Option<Candidate> = None;
        for last in ends {
            let apart = self.apart(first, last);
            swing = swing.max(apart);
            if best.is_some() && apart > UNDER_WAY * swing {
                break;
            }
            if last - first < shortest || apart >= MOST_MISMATCH * swing {
                continue;
            }
            let mismatch = self.mismatch(first, last);
            if mismatch < best.map_or(MOST_MISMATCH * swing, |best| best.mismatch) {
                best = Some(Candidate { first, last, mismatch, swing });
            }
        }
        best
    }

    fn mismatch(&self, first: usize, last: usize) -> f32 {
        let period = (last - first) as f64 / self.frames.fps;
        let look_ahead = (period / std::f64::consts::TAU).min(MAX_LOOK_AHEAD) as f32;
        let in_speed = distance(&self.velocities[first], &self.velocities[last]);
        self.apart(first, last).hypot(look_ahead * in_speed)
    }
}

/// The distance between two lists of points, taken as one long vector each.
fn distance(one: &[Vec3], other: &[Vec3]) -> f32 {
    one.iter().zip(other).map(|(one, other)| one.distance_squared(*other)).sum::<f32>().sqrt()
}
