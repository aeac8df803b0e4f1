use flexor::spring::{Collider, SpringState, Springs, Step};
use flexor::{Affine3A, Bone, Error, ModelPose, Pose, Quat, Skeleton, Transform, Vec3};

use super::{Frames, ease};
use crate::Document;

/// How long the springs run before the first frame.
const SETTLE_SECONDS: f32 = 8.0;

/// What is left of a loop's seam after settling is spread over this long.
const SEAM_SECONDS: f32 = 0.5;

/// How nearly a clip must end as it began to be a loop, in radians and in parts of its size.
const SEAM_TOLERANCE: f32 = 0.02;

/// Internal: it may change in any release.
///
/// A document's springs, run on the poses that a window shows. Nothing that it does is saved.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct LiveSprings {
    springs: Springs,
    state: SpringState,
    wind: Vec3,
}

impl LiveSprings {
    /// Springs for the document's character, in the wind of its bake settings. Make new ones when
    /// either changes.
    ///
    /// # Errors
    /// As [`Document::springs`].
    pub fn new(document: &Document) -> Result<Self, crate::Error> {
        let springs = document.springs()?;
        let wind = document.bake_settings().wind.map_or(Vec3::ZERO, Vec3::from);
        Ok(Self { state: springs.state(), springs, wind })
    }

    /// Swings a freshly evaluated pose, `seconds` of real time after the last.
    pub fn advance(&mut self, pose: &mut Pose, seconds: f32) {
        self.springs.step(&mut self.state, pose, Step::new(seconds).with_force(self.wind));
        self.springs.apply(&self.state, pose);
    }

    /// Carries the springs calmly to the next pose, as after a jump along the timeline.
    pub fn teleport(&mut self) {
        self.state.teleport();
    }
}

#[derive(Clone, Copy)]
pub(super) struct Surroundings {
    pub(super) wind: Vec3,
    /// The height of a floor for tails to lie on.
    pub(super) floor: Option<f32>,
    pub(super) looping: bool,
}

/// Settles the springs on the first pose, or for a loop on the laps before it, and swings each frame.
pub(super) fn simulate(
    springs: &Springs,
    frames: &mut Frames,
    around: Surroundings,
) -> Result<(), Error> {
    let springs = for_bake(springs, around.floor)?;
    let (mut state, mut pose) = (springs.state(), springs.skeleton().rest_pose());
    let mut step = |given: &Pose, seconds: f32, placement: Affine3A| {
        pose.split_at_mut(given.len()).0.copy_from_slice(given);
        let step = Step::new(seconds).with_placement(Transform::from_matrix(placement));
        springs.step(&mut state, &pose, step.with_force(around.wind));
        let mut swung = given.clone();
        springs.apply(&state, &mut swung);
        swung
    };
    let (seconds, count) = (frames.seconds(), frames.poses.len());
    let interval = seconds / (count.max(2) - 1) as f32;
    let laps = if around.looping && count > 1 {
        (SETTLE_SECONDS / seconds).ceil().min(1000.0) as usize
    } else {
        0
    };
    let travel = travel(&springs, frames).unwrap_or_default();
    let mut placement =
        (0..laps).fold(Affine3A::IDENTITY, |placement, _| placement * travel.inverse());
    let mut first = step(&frames.poses[0], SETTLE_SECONDS, placement);
    for _ in 0..laps {
        frames.poses[1..].iter().for_each(|pose| first = step(pose, interval, placement));
        placement *= travel;
    }
    frames.poses[1..].iter_mut().for_each(|pose| *pose = step(pose, interval, placement));
    springs.bones().for_each(|bone| frames.poses[0][bone].rotation = first[bone].rotation);
    if laps > 0 {
        close_seam(&springs, frames);
    }
    Ok(())
}

/// The same springs with no bound on a frame's steps, and any floor on an added bone that is still.
fn for_bake(springs: &Springs, floor: Option<f32>) -> Result<Springs, Error> {
    let (skeleton, mut description) = (springs.skeleton(), springs.description().clone());
    description.max_steps = (description.reference_rate * 10.0 * SETTLE_SECONDS) as u32;
    let Some(height) = floor else { return Springs::new(skeleton, description) };
    let parents = skeleton.bones().map(|bone| skeleton.parent(bone).map(Bone::index));
    let parents: Vec<_> = parents.chain([None]).collect();
    let group = description.add_collider_group([Collider::plane(
        skeleton.bone_count(),
        Vec3::Y * height,
        Vec3::Y,
    )]);
    description.chains.iter_mut().for_each(|chain| chain.collider_groups.push(group));
    Springs::new(
        &Skeleton::new(&parents, &[skeleton.rest(), &[Transform::IDENTITY]].concat())?,
        description,
    )
}

/// How the bones that the chains hang from have moved between the first frame and the last.
fn moves(springs: &Springs, frames: &Frames) -> Vec<Affine3A> {
    let [first, last] = [0, frames.poses.len() - 1]
        .map(|frame| ModelPose::new(springs.skeleton(), &frames.poses[frame]));
    let anchors = springs.description().chains.iter().filter_map(|chain| chain.joints.first());
    let anchors = anchors.filter(|joint| joint.bone.index() < frames.poses[0].len());
    anchors.map(|joint| last[joint.bone] * first[joint.bone].inverse()).collect()
}

/// The ground that one lap covers: a move and a turn about the vertical.
fn travel(springs: &Springs, frames: &Frames) -> Option<Affine3A> {
    let moved = *moves(springs, frames).first()?;
    (moved.is_finite() && moved.transform_vector3(Vec3::Y).distance(Vec3::Y) < SEAM_TOLERANCE)
        .then_some(moved)
}

/// Whether the clip ends as it began, as far as the springs can tell, apart from the ground covered.
pub(super) fn ends_meet(springs: &Springs, frames: &Frames) -> bool {
    let Some(travel) = travel(springs, frames) else { return false };
    let rest = ModelPose::rest(springs.skeleton());
    let size = springs.bones().map(|bone| rest.position(bone).length()).fold(0.0, f32::max);
    let alike = |moved: &Affine3A| {
        moved.matrix3.abs_diff_eq(travel.matrix3, SEAM_TOLERANCE)
            && moved.translation.distance(travel.translation) <= SEAM_TOLERANCE * size
    };
    travel.translation.y.abs() <= SEAM_TOLERANCE * size && moves(springs, frames).iter().all(alike)
}

/// Eases the last frames so that each spring ends as it began.
fn close_seam(springs: &Springs, frames: &mut Frames) {
    let (end, last) = (frames.seconds(), frames.poses.len() - 1);
    let span = SEAM_SECONDS.min(end);
    for bone in springs.bones() {
        let gap = frames.poses[0][bone].rotation * frames.poses[last][bone].rotation.inverse();
        for (pose, time) in
            frames.poses.iter_mut().zip(frames.times.iter()).filter(|(_, time)| **time > end - span)
        {
            let turn = Quat::IDENTITY.slerp(gap, ease(1.0 - (end - time) / span));
            pose[bone].rotation = (turn * pose[bone].rotation).normalize();
        }
    }
}
