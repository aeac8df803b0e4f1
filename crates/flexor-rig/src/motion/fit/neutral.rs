//! The pose in which a character stands square with its feet flat, from which its motion is measured.
//!
//! Usually that is the rest pose. But many files rest on a frame of a walk, and a capture's skeleton
//! has no skin to show where its soles are. Vectors and rotations are in the scene.

use flexor::anatomy::{BodyPart, Role};
use flexor::glam::{DQuat, DVec3};
use flexor::{Bone, Pose, Transform};

use crate::motion::body_plan::{BodyPlan, first_joints, left_and_right};
use crate::motion::series::quantile;
use crate::motion::sole::{BALL, TrackedLeg, last_bone, rest_floor, rest_scene, stands_square};
use crate::rotation::{angle_of, frame_along};
use crate::scene::ScenePose;
use crate::{Character, Rig};

/// An ankle is at standing height if it is lower on only this share of a clip's frames,
const STANDING_QUANTILE: f64 = 0.1;
/// give or take this many leg lengths.
const STANDING_TOLERANCE: f64 = 0.01;
/// An ankle that stays this many leg lengths above where it rests never lands.
const AIRBORNE: f64 = 0.35;
/// A foot that rests square is not tilted by more than this on a clip's evidence.
const MAX_TILT_RADIANS: f64 = 0.7;
/// A bind pose is in the scene's axes if its up and left have at least this cosine with the rig's.
const SAME_AXES_COSINE: f64 = 0.8;
/// How far a standing foot drops from ankle to ball, for each unit that it goes forward.
const INSTEP_SLOPE: f64 = 0.45;

/// A character standing square with its feet flat.
pub(super) struct NeutralPose {
    /// Its rig, built again with that as its rest pose.
    pub(super) rig: Rig,
    pub(super) plan: BodyPlan,
    /// In the order of [`BodyPlan::legs`].
    pub(super) legs: Vec<StandingLeg>,
}

pub(super) struct StandingLeg {
    pub(super) leg: TrackedLeg,
    /// The height of the ground under it.
    pub(super) floor: f64,
}

/// How a foot stands in a clip.
struct PlantedFoot {
    ankle_height: f64,
    /// The scene's up, in the foot bone's axes.
    up_in_foot: DVec3,
}

impl NeutralPose {
    /// For a character with no clip to learn from.
    pub(super) fn of_character(character: &Character, rig: &Rig, plan: BodyPlan) -> Self {
        let rig = standing_square(character, rig, plan);
        let legs = TrackedLeg::all(&rig);
        // Only soles that were modelled where they rest say where the floor is.
        let is_as_modelled = !character.meshes.is_empty() && rig.skeleton() == &character.skeleton;
        let floor = if is_as_modelled { rest_floor(&legs, rig.up().as_dvec3()) } else { 0.0 };
        Self::new(rig, plan, &legs, &|_| floor)
    }

    /// For a clip's own character. Where no skin shows the soles, or the rest pose is mid-stride, the
    /// clip's `poses` show how the feet stand.
    pub(super) fn of_source(
        character: &Character,
        rig: &Rig,
        plan: BodyPlan,
        poses: &[Pose],
    ) -> Self {
        let neutral = Self::of_character(character, rig, plan);
        let rig = &neutral.rig;
        let up = rig.up().as_dvec3();
        let mut pose = rest_scene(rig);
        let is_square = stands_square(rig, &mut pose);
        if is_square && !character.meshes.is_empty() {
            return neutral;
        }

        let mut ankle_heights: Vec<(Bone, f64)> = Vec::new();
        for StandingLeg { leg, .. } in &neutral.legs {
            let Some(planted) = planted_foot(rig, leg, poses) else { continue };
            let flatten = DQuat::from_rotation_arc(leg.rest.foot_rotation * planted.up_in_foot, up);
            let rest_height = leg.rest.ankle.dot(up).max(0.0);
            let lands = planted.ankle_height < rest_height + AIRBORNE * leg.length;
            if lands && (!is_square || angle_of(flatten) < MAX_TILT_RADIANS) {
                rotate_by(&mut pose, leg.foot(), flatten);
                ankle_heights.push((leg.foot(), planted.ankle_height));
            }
        }
        let rig = with_rest_pose(character, rig, pose.pose()).unwrap_or_else(|| rig.clone());
        let legs = TrackedLeg::all(&rig);
        Self::new(rig, plan, &legs, &|leg| {
            let found = ankle_heights.iter().find(|(foot, _)| *foot == leg.foot());
            found.map_or(0.0, |(_, height)| height - ankle_above_sole(leg, up))
        })
    }

    fn new(
        rig: Rig,
        plan: BodyPlan,
        all_legs: &[TrackedLeg],
        floor_under: &dyn Fn(&TrackedLeg) -> f64,
    ) -> Self {
        let standing = |part: BodyPart| {
            let leg = all_legs.iter().find(|leg| leg.component.part() == part)?;
            Some(StandingLeg { leg: leg.clone(), floor: floor_under(leg) })
        };
        Self { rig, plan, legs: plan.legs().into_iter().filter_map(standing).collect() }
    }

    /// The height of the lowest ground under any foot.
    pub(super) fn floor(&self) -> f64 {
        self.legs.iter().map(|standing| standing.floor).fold(f64::INFINITY, f64::min)
    }

    /// The height from which that of the hips is measured, to be scaled by leg length. For a biped it
    /// is that of the standing ankles, so that a straight leg stays straight. For a quadruped it is
    /// that of the standing hips, so that it keeps its own crouch.
    pub(super) fn reference_height(&self) -> f64 {
        let up = self.rig.up().as_dvec3();
        let height = |StandingLeg { leg, floor }: &StandingLeg| match self.plan {
            BodyPlan::Biped => floor + ankle_above_sole(leg, up),
            BodyPlan::Quadruped => floor + leg.rest.hip.dot(up) - leg.sole_height(&leg.rest, up),
        };
        let hind_legs = self.legs.iter().take(2);
        hind_legs.map(height).sum::<f64>() / 2.0
    }

    /// Midway between the hip joints in a pose of this character.
    pub(super) fn hip_center(&self, pose: &mut ScenePose) -> DVec3 {
        self.plan.hip_center(&self.rig, pose)
    }
}

fn ankle_above_sole(leg: &TrackedLeg, up: DVec3) -> f64 {
    leg.rest.ankle.dot(up) - leg.sole_height(&leg.rest, up)
}

/// The mean of the frames on which the ankle is near its lowest, when the foot is taken to be flat.
fn planted_foot(rig: &Rig, leg: &TrackedLeg, poses: &[Pose]) -> Option<PlantedFoot> {
    let up = rig.up().as_dvec3();
    let foot_in = |pose: &Pose| ScenePose::new(rig.skeleton(), pose.clone()).get(leg.foot());
    let feet: Vec<_> = poses.iter().map(foot_in).collect();
    let heights = feet.iter().map(|foot| foot.position().dot(up)).collect();
    let ankle_height = quantile(heights, STANDING_QUANTILE)?;
    let planted = feet.iter().filter(|foot| {
        (foot.position().dot(up) - ankle_height).abs() < STANDING_TOLERANCE * leg.length
    });
    let up_in_foot = planted.map(|foot| foot.rotation.inverse() * up).sum::<DVec3>();
    Some(PlantedFoot { ankle_height, up_in_foot: up_in_foot.try_normalize()? })
}

/// The rig on its own rest pose if that stands square; else on the bind pose if that does; else, for
/// a biped, with its trunk set upright.
fn standing_square(character: &Character, rig: &Rig, plan: BodyPlan) -> Rig {
    if stands_square(rig, &mut rest_scene(rig)) {
        return rig.clone();
    }
    let upright = || if plan == BodyPlan::Biped { upright_pose(rig) } else { None };
    let pose = square_bind_pose(character, rig, plan).or_else(upright);
    pose.and_then(|pose| with_rest_pose(character, rig, &pose)).unwrap_or_else(|| rig.clone())
}

/// The rotations that the skin was bound in, if the figure stands square in them.
fn square_bind_pose(character: &Character, rig: &Rig, plan: BodyPlan) -> Option<Pose> {
    let mut bind_rotations = vec![None; rig.skeleton().bone_count()];
    for skin in &character.skins {
        for (joint, inverse_bind) in skin.joints().iter().zip(skin.inverse_binds()) {
            let bind = Transform::from_matrix(inverse_bind.inverse());
            *bind_rotations.get_mut(joint.index())? = Some(bind.rotation);
        }
    }
    let mut pose = rest_scene(rig);
    for &bone in rig.skeleton().order() {
        if let Some(rotation) = bind_rotations[bone.index()] {
            rotate_to(&mut pose, bone, rotation.as_dquat());
        }
    }

    // A skin may have been bound in other axes than the scene's. Its legs show which.
    let [left_hip, right_hip] = first_joints(rig, &mut pose, plan.hind_legs())?;
    let hind_legs = plan.hind_legs().into_iter().filter_map(|leg| rig.component_for(leg));
    let sum_of_ankles: DVec3 = hind_legs.map(|leg| pose.get(last_bone(leg)).position()).sum();
    let bound_up = (left_hip + right_hip - sum_of_ankles).normalize_or_zero();
    let bound_left = left_hip - right_hip;
    let up = rig.up().as_dvec3();
    let left = rig.left().as_dvec3();
    if bound_up.dot(up) < SAME_AXES_COSINE
        || bound_left.normalize_or_zero().dot(left) < SAME_AXES_COSINE
    {
        let correction = frame_along(left, up) * frame_along(bound_left, bound_up).inverse();
        rotate_by(&mut pose, rig.anatomy().hips?, correction);
    }
    stands_square(rig, &mut pose).then(|| pose.into_pose())
}

/// A biped with its hips and shoulders level and facing forward, one above the other, and its feet
/// flat. The head stays as it looks.
fn upright_pose(rig: &Rig) -> Option<Pose> {
    let mut pose = rest_scene(rig);
    let head = rig.head().map(last_bone);
    let head_rotation = head.map(|head| pose.get(head).rotation);
    let upright = frame_along(rig.left().as_dvec3(), rig.up().as_dvec3());
    let legs = BodyPlan::Biped.hind_legs();
    let arms = left_and_right(BodyPart::new(Role::Arm));

    // The hips square the line between the legs, and then the spine squares that between the arms.
    for (role, limbs) in [(Role::Hips, legs), (Role::Spine, arms)] {
        let [left, right] = first_joints(rig, &mut pose, limbs)?;
        let [left_shoulder, right_shoulder] = first_joints(rig, &mut pose, arms)?;
        let trunk_up =
            left_shoulder.midpoint(right_shoulder) - BodyPlan::Biped.hip_center(rig, &mut pose);
        let correction = upright * frame_along(left - right, trunk_up).inverse();
        let Some(component) = rig.component_for(BodyPart::new(role)) else { continue };
        let share = DQuat::IDENTITY.slerp(correction, 1.0 / component.bones().len() as f64);
        for &bone in component.bones() {
            rotate_by(&mut pose, bone, share);
        }
    }
    if let Some((head, rotation)) = head.zip(head_rotation) {
        rotate_to(&mut pose, head, rotation);
    }
    flatten_feet(rig, &mut pose);
    Some(pose.into_pose())
}

/// Points each foot forward, sloping down to its ball as a standing one does.
fn flatten_feet(rig: &Rig, pose: &mut ScenePose) {
    let left = rig.left().as_dvec3();
    let standing_instep = rig.forward().as_dvec3() - INSTEP_SLOPE * rig.up().as_dvec3();
    for leg in TrackedLeg::all(rig).iter().filter(|leg| leg.has_toes()) {
        let sample = leg.sample(pose);
        let instep = sample.points[BALL] - sample.ankle;
        let correction = frame_along(standing_instep, left) * frame_along(instep, left).inverse();
        rotate_by(pose, leg.foot(), correction);
    }
}

/// The same rig on another rest pose, which the skin follows.
fn with_rest_pose(character: &Character, rig: &Rig, pose: &Pose) -> Option<Rig> {
    let mut reposed = Character::new(rig.skeleton().with_rest(pose).ok()?);
    reposed.meshes.clone_from(&character.meshes);
    reposed.skins.clone_from(&character.skins);

    let mut description = rig.description().clone();
    // The rig's skeleton has these changes already, and they must not undo the new pose.
    description.rest.clear();
    // A description's points and directions are in the scene, so they go with their bones.
    let mut before = rest_scene(rig);
    let mut after = ScenePose::new(rig.skeleton(), pose.clone());
    let mut motion_of = |bone| (after.get(bone) * before.get(bone).inverse()).matrix.as_affine3a();
    for (name, fields) in &mut description.components {
        let Some(component) = rig.component(name) else { continue };
        let of_first_bone = motion_of(component.bones()[0]);
        let of_last_bone = motion_of(last_bone(component));
        let points = [&mut fields.tip, &mut fields.heel, &mut fields.toe].into_iter().flatten();
        for point in points.chain(fields.sole.iter_mut().flatten()) {
            *point = of_last_bone.transform_point3((*point).into()).into();
        }
        if let Some(direction) = &mut fields.bends_toward {
            *direction = of_first_bone.transform_vector3((*direction).into()).into();
        }
    }
    Rig::new(&reposed, &description).ok()
}

/// Gives a bone this rotation in the scene, and leaves its translation alone.
pub(super) fn rotate_to(pose: &mut ScenePose, bone: Bone, rotation: DQuat) {
    let position = pose.get(bone).position();
    pose.place(bone, position, rotation, f64::INFINITY);
}

fn rotate_by(pose: &mut ScenePose, bone: Bone, change: DQuat) {
    let rotation = change * pose.get(bone).rotation;
    rotate_to(pose, bone, rotation);
}
