//! Spring bones, simulated over the frames of a bake.
//!
//! The springs first run for a while before frame 0, so that the clip starts with them settled. In a
//! loop that pre-roll plays earlier cycles, each placed where the character would have been.

use flexor::spring::{Collider, SpringState, Springs, Step};
use flexor::{Affine3A, Bone, ModelPose, Pose, Quat, Skeleton, Transform, Vec3};

use super::{BakedFrames, ease};
use crate::Error;
use crate::rigging::RiggedCharacter;

/// How long the springs run before the first frame.
const PRE_ROLL_SECONDS: f32 = 8.0;

/// The pre-roll of a very short loop stops at this many cycles.
const MAX_PRE_ROLL_CYCLES: f32 = 1000.0;

/// What is left of a loop's seam after the pre-roll is spread over this long.
const SEAM_SECONDS: f32 = 0.5;

/// How nearly a clip must end as it began to be a loop, in radians and as a fraction of its size.
const SEAM_TOLERANCE: f32 = 0.02;

/// The character's spring bones.
pub(crate) fn springs_of(rigged: &RiggedCharacter) -> Result<Springs, Error> {
    rigged.asset.check_springs()?;
    let character = rigged.character();
    if character.springs.is_empty() {
        return Err(Error::new("has no spring bones to simulate (VRMC_springBone or VRM 0.x)"));
    }
    Springs::new(&character.skeleton, character.springs.clone()).map_err(Error::new)
}

/// What the springs are simulated under, besides the poses.
#[derive(Clone, Copy)]
pub(crate) struct SpringConditions {
    /// A force in the scene, in the units of the springs' stiffness.
    pub(crate) wind: Vec3,
    /// The height in model space of a floor for the chains to lie on.
    pub(crate) floor: Option<f32>,
    /// Whether the frames are one cycle of a loop.
    pub(crate) looping: bool,
}

/// Writes the spring bones' rotations into every frame.
pub(crate) fn swing(
    springs: &Springs,
    frames: &mut BakedFrames,
    mut resampled: Option<&mut BakedFrames>,
    conditions: SpringConditions,
) -> Result<(), flexor::Error> {
    let springs = adapted_to_bake(springs, conditions.floor)?;
    let mut simulation = SpringSimulation {
        springs: &springs,
        state: springs.state(),
        pose: springs.skeleton().rest_pose(),
        wind: conditions.wind,
    };
    let seconds = frames.seconds();
    let frame_count = frames.poses.len();
    let frame_seconds = seconds / (frame_count.max(2) - 1) as f32;
    let cycles = if conditions.looping && frame_count > 1 {
        (PRE_ROLL_SECONDS / seconds).ceil().min(MAX_PRE_ROLL_CYCLES) as usize
    } else {
        0
    };

    // Start as many cycles back as the pre-roll plays, so that it arrives at the origin.
    let travel = cycle_travel(&springs, frames).unwrap_or_default();
    let mut placement = Affine3A::IDENTITY;
    for _ in 0..cycles {
        placement *= travel.inverse();
    }
    let mut settled = simulation.step(&frames.poses[0], PRE_ROLL_SECONDS, placement);
    for _ in 0..cycles {
        for pose in &frames.poses[1..] {
            settled = simulation.step(pose, frame_seconds, placement);
        }
        placement *= travel;
    }

    let mut samples =
        resampled.as_deref_mut().into_iter().flat_map(BakedFrames::iter_mut).peekable();
    for index in 0..frame_count {
        let frame_time = frames.times[index];
        let swung = match index {
            0 => with_swing_of(&springs, frames.poses[0].clone(), &settled),
            _ => simulation.step(&frames.poses[index], frame_seconds, placement),
        };
        let next_time = frames.times.get(index + 1).copied().unwrap_or(f32::INFINITY);
        while let Some((time, pose)) = samples.next_if(|(time, _)| *time < next_time) {
            // A copy steps to a time between frames, so that sampling never disturbs the simulation.
            let between = (time > frame_time).then(|| {
                simulation.clone().step(&frames.pose_at(time), time - frame_time, placement)
            });
            *pose = with_swing_of(&springs, pose.clone(), between.as_ref().unwrap_or(&swung));
        }
        // Only later frames are read from here on.
        frames.poses[index] = swung;
    }
    drop(samples);
    if cycles > 0 {
        close_seam(&springs, frames, resampled);
    }
    Ok(())
}

/// `pose`, with the spring bones' rotations of `swung`.
fn with_swing_of(springs: &Springs, mut pose: Pose, swung: &Pose) -> Pose {
    for bone in springs.bones() {
        pose[bone].rotation = swung[bone].rotation;
    }
    pose
}

#[derive(Clone)]
struct SpringSimulation<'a> {
    springs: &'a Springs,
    state: SpringState,
    /// A pose of the springs' skeleton, which has one bone more than the character if there is a floor.
    pose: Pose,
    wind: Vec3,
}

impl SpringSimulation<'_> {
    /// Moves on by `seconds` to the `animated` pose, and gives that pose with its springs swung.
    /// `placement` takes model space to the scene.
    fn step(&mut self, animated: &Pose, seconds: f32, placement: Affine3A) -> Pose {
        self.pose.split_at_mut(animated.len()).0.copy_from_slice(animated);
        let step = Step::new(seconds).with_placement(Transform::from_matrix(placement));
        self.springs.step(&mut self.state, &self.pose, step.with_force(self.wind));
        let mut swung = animated.clone();
        self.springs.apply(&self.state, &mut swung);
        swung
    }
}

/// The same springs with room for the whole pre-roll in one call. A floor becomes a plane collider on
/// an added root bone, which never moves.
fn adapted_to_bake(springs: &Springs, floor: Option<f32>) -> Result<Springs, flexor::Error> {
    let skeleton = springs.skeleton();
    let mut description = springs.description().clone();
    // Ten times the pre-roll's steps, so that no frame is ever cut short.
    description.max_steps = (description.reference_rate * 10.0 * PRE_ROLL_SECONDS) as u32;
    let Some(height) = floor else { return Springs::new(skeleton, description) };

    let floor_bone = skeleton.bone_count();
    let plane = Collider::plane(floor_bone, Vec3::Y * height, Vec3::Y);
    let group = description.add_collider_group([plane]);
    for chain in &mut description.chains {
        chain.collider_groups.push(group);
    }
    let parents = skeleton.bones().map(|bone| skeleton.parent(bone).map(Bone::index));
    let parents: Vec<_> = parents.chain([None]).collect();
    let rest = [skeleton.rest(), &[Transform::IDENTITY]].concat();
    Springs::new(&Skeleton::new(&parents, &rest)?, description)
}

/// For each chain, how its first joint has moved between the first frame and the last, in model space.
fn chain_root_motions(springs: &Springs, frames: &BakedFrames) -> Vec<Affine3A> {
    let first = ModelPose::new(springs.skeleton(), &frames.poses[0]);
    let last = ModelPose::new(springs.skeleton(), &frames.poses[frames.poses.len() - 1]);
    let roots = springs.description().chains.iter().filter_map(|chain| chain.joints.first());
    let roots = roots.filter(|joint| joint.bone.index() < frames.poses[0].len());
    roots.map(|joint| last[joint.bone] * first[joint.bone].inverse()).collect()
}

/// The root motion of one cycle, as the first chain has it: a translation and a rotation about the
/// vertical. `None` if that chain ends tilted.
fn cycle_travel(springs: &Springs, frames: &BakedFrames) -> Option<Affine3A> {
    let motion = *chain_root_motions(springs, frames).first()?;
    let stays_upright = motion.transform_vector3(Vec3::Y).distance(Vec3::Y) < SEAM_TOLERANCE;
    (motion.is_finite() && stays_upright).then_some(motion)
}

/// Whether every chain's first joint ends as it began, apart from level root motion that all share.
pub(crate) fn ends_meet(springs: &Springs, frames: &BakedFrames) -> bool {
    let Some(travel) = cycle_travel(springs, frames) else { return false };
    let rest = ModelPose::rest(springs.skeleton());
    let size = springs.bones().map(|bone| rest.position(bone).length()).fold(0.0, f32::max);
    let is_level = travel.translation.y.abs() <= SEAM_TOLERANCE * size;
    let matches_travel = |motion: &Affine3A| {
        motion.matrix3.abs_diff_eq(travel.matrix3, SEAM_TOLERANCE)
            && motion.translation.distance(travel.translation) <= SEAM_TOLERANCE * size
    };
    is_level && chain_root_motions(springs, frames).iter().all(matches_travel)
}

/// Eases the last frames so that each spring bone ends with the rotation that it began with.
fn close_seam(
    springs: &Springs,
    frames: &mut BakedFrames,
    mut resampled: Option<&mut BakedFrames>,
) {
    let end = frames.seconds();
    let last = frames.poses.len() - 1;
    let span = SEAM_SECONDS.min(end);
    for bone in springs.bones() {
        let gap = frames.poses[0][bone].rotation * frames.poses[last][bone].rotation.inverse();
        let samples = resampled.as_deref_mut().into_iter().flat_map(BakedFrames::iter_mut);
        for (time, pose) in frames.iter_mut().chain(samples) {
            if time > end - span {
                let correction = Quat::IDENTITY.slerp(gap, ease(1.0 - (end - time) / span));
                pose[bone].rotation = (correction * pose[bone].rotation).normalize();
            }
        }
    }
}
