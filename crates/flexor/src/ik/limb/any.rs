//! The solver for a limb of any build. It works in model space, one joint at a time.

use glam::{Affine3A, Quat, Vec3};

use super::fold::{MAX_JOINTS, fold_swing_and_swivel};
use super::{
    AT_GOAL, AT_GOAL_ROTATION, KERNEL_TOLERANCE, KernelGoal, LimbHinge, REACHED, anatomy,
    invalid_limb,
};
use crate::anatomy::{Anatomy, LimbAnatomy, rest_hinges, usual_bend};
use crate::ik::goal::weighted_rotation;
use crate::ik::kernel::{Segment, end_of};
use crate::ik::riders::{Riders, RigidMotion, body_hierarchy};
use crate::ik::{Goal, Outcome, Status};
use crate::model::rotation_of;
use crate::{Bone, Error, PoseRead, PoseWrite, Skeleton};

/// Brings any limb of an [anatomy](crate::anatomy) to a goal: one with no hand or foot bone, one
/// whose joints do not hang from one another, or a single bone, which can only point at it.
///
/// It bends as a [`Fold`](super::Fold) does, and takes the anatomy's [riders](Anatomy::riders) along.
/// It has no softness or stretch, is slower, and is exact only where scales are even. A
/// [`LimbSolver`](super::LimbSolver) uses it only where the others will not do.
#[derive(Clone, Debug)]
pub struct AnyLimb {
    skeleton: Skeleton,
    /// One for each segment, and then any end bone.
    joints: Box<[AnyJoint]>,
    /// One for each segment, at its far end.
    hinges: Box<[LimbHinge]>,
    /// Where it ends if it has no end bone, in its last bone's space.
    tip: Option<Vec3>,
}

#[derive(Clone, Debug)]
struct AnyJoint {
    bone: Bone,
    riders: Riders,
}

/// A limb in one pose, in model space.
pub(in crate::ik) struct MeasuredLimb {
    segments: [Segment<f32>; MAX_JOINTS],
    pub(in crate::ik) start: Vec3,
    pub(in crate::ik) end: Vec3,
    /// That of its last bone.
    pub(in crate::ik) end_matrix: Affine3A,
    pub(in crate::ik) length: f32,
}

impl AnyLimb {
    /// A solver for one of the limbs of `anatomy`. A joint with no hinge there bends as its role says.
    ///
    /// # Errors
    /// The limb has no segments or more than 32, a bone is out of range or does not go with the one
    /// before it, or a segment has no length.
    pub fn from_anatomy(
        skeleton: &Skeleton,
        anatomy: &Anatomy,
        limb: &LimbAnatomy,
    ) -> Result<Self, Error> {
        let count = limb.joints.len();
        if !(1..MAX_JOINTS).contains(&count) {
            let problem = format!("needs from 1 to {} segments, but has {count}", MAX_JOINTS - 1);
            return Err(invalid_limb(limb, problem));
        }
        let body = body_hierarchy(skeleton, anatomy)?;
        let bones: Vec<Bone> = limb.bones().collect();
        for &bone in &bones {
            skeleton.check(bone, "a joint of the limb")?;
        }
        if let Some(pair) = bones.windows(2).find(|pair| !body.is_below(pair[1], pair[0])) {
            return Err(skeleton.not_a_chain(pair[1], pair[0]));
        }

        let matrices: Vec<Affine3A> =
            bones.iter().map(|&bone| skeleton.model_matrix(skeleton.rest(), bone)).collect();
        let tip = limb.end_bone.is_none().then_some(limb.end);
        let points: Vec<Vec3> =
            matrices.iter().map(|matrix| matrix.translation.into()).chain(tip).collect();
        let directions = points.windows(2).map(|pair| (pair[1] - pair[0]).try_normalize());
        let directions: Option<Vec<Vec3>> = directions.collect();
        let directions = directions
            .ok_or_else(|| invalid_limb(limb, "has a segment of no length".to_owned()))?;
        let joint = |&bone: &Bone| AnyJoint { bone, riders: Riders::of(skeleton, &body, bone) };
        Ok(Self {
            skeleton: skeleton.clone(),
            joints: bones.iter().map(joint).collect(),
            hinges: hinges_of(anatomy, limb, &directions, &matrices),
            tip: tip.map(|tip| matrices[count - 1].inverse().transform_point3(tip)),
        })
    }

    /// Brings the end to the goal, or as near as it can get. A limb with no end bone ignores the
    /// goal's rotation.
    pub fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        let (goal, rotation_normalized) = match goal.checked() {
            Ok(checked) => checked,
            Err(status) => return status.into(),
        };
        // 1. Measure the limb.
        let Some(mut limb) = self.measure(pose) else { return Status::InvalidPose.into() };
        let segments = &mut limb.segments[..self.hinges.len()];

        // 2. Fold it, swing it onto the goal, and swivel it toward the pole.
        let to_goal = goal.position - limb.start;
        let is_at_goal = limb.end.distance(goal.position) <= AT_GOAL * limb.length;
        let kernel_goal = KernelGoal {
            target: if is_at_goal { end_of(segments) } else { to_goal.into() },
            pole: (goal.pole.unwrap_or(Vec3::ZERO) - limb.start).into(),
            pole_weight: if goal.pole.is_some() { goal.pole_weight } else { 0.0 },
            twist: goal.twist,
            tolerance: KERNEL_TOLERANCE * limb.length,
            hinge_zone: self.hinges[0].zone,
        };
        fold_swing_and_swivel(segments, kernel_goal);
        let miss = Vec3::from(end_of(segments)).distance(to_goal);

        // 3. Rotate each joint by its own part of its segment's rotation, times the weight.
        let mut solved_above = Quat::IDENTITY;
        let mut weighted_above = Quat::IDENTITY;
        let mut rotate_joint = |joint: &AnyJoint, solved: Quat, weight: f32| {
            let own = (solved_above.inverse() * solved).normalize();
            if solved != solved_above {
                let weighted = weighted_above * weighted_rotation(Quat::IDENTITY, own, weight);
                self.rotate(pose, joint, (weighted * weighted_above.inverse()).normalize());
                weighted_above = weighted;
            }
            solved_above = solved;
        };
        for (joint, segment) in self.joints.iter().zip(&*segments) {
            rotate_joint(joint, segment.rotation.into(), goal.weight);
        }
        if let Some((end, rotation)) = self.joints.get(segments.len()).zip(goal.rotation) {
            let change = rotation * rotation_of(limb.end_matrix.matrix3).inverse();
            let is_there = change.xyz().length() * 2.0 <= AT_GOAL_ROTATION;
            let change = if is_there { Quat::IDENTITY } else { change };
            rotate_joint(end, change, goal.weight * goal.rotation_weight);
        }

        let reached = is_at_goal || miss <= REACHED * limb.length;
        let status = if reached { Status::Reached } else { Status::OutOfReach };
        Outcome { rotation_normalized, ..Outcome::new(status, miss) }
    }

    pub(in crate::ik) fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    pub(in crate::ik) fn first_bone(&self) -> Bone {
        self.joints[0].bone
    }

    pub(in crate::ik) fn last_bone(&self) -> Bone {
        self.joints[self.joints.len() - 1].bone
    }

    pub(super) fn rest_lengths(&self) -> Vec<f32> {
        let segments =
            self.measure(self.skeleton.rest()).into_iter().flat_map(|limb| limb.segments);
        segments.take(self.hinges.len()).map(|segment| segment.vector.length()).collect()
    }

    /// Whether it has an end bone, and the skeleton alone moves all that goes with its joints.
    pub(in crate::ik) fn is_plain(&self) -> bool {
        self.tip.is_none() && self.joints.iter().all(|joint| joint.riders.is_empty())
    }

    /// `None` if the pose has too few bones, a segment has no length, or a bone is not finite.
    pub(in crate::ik) fn measure(&self, pose: &(impl PoseRead + ?Sized)) -> Option<MeasuredLimb> {
        if pose.bone_count() < self.skeleton.bone_count() {
            return None;
        }
        let zero = Vec3::ZERO.into();
        let mut segments = [Segment::new(zero, zero, 0.0); MAX_JOINTS];
        let mut matrix = self.skeleton.model_matrix(pose, self.first_bone());
        let start = Vec3::from(matrix.translation);
        let mut end = start;
        let mut length = 0.0;
        for (index, (segment, hinge)) in segments.iter_mut().zip(&self.hinges).enumerate() {
            let bend_direction = matrix.transform_vector3(hinge.bend_direction);
            let next = match self.joints.get(index + 1) {
                Some(next) => {
                    matrix = self.skeleton.model_matrix(pose, next.bone);
                    matrix.translation.into()
                }
                None => matrix.transform_point3(self.tip?),
            };
            let vector = next - end;
            let axis = bend_direction.cross(vector).normalize_or_zero();
            *segment = Segment::new(vector.into(), axis.into(), hinge.rest_bend);
            length += Some(vector.length()).filter(|length| length.is_normal())?;
            end = next;
        }
        matrix.is_finite().then_some(MeasuredLimb {
            segments,
            start,
            end,
            end_matrix: matrix,
            length,
        })
    }

    /// Rotates a joint and all that goes with it, by a rotation in model space.
    fn rotate(&self, pose: &mut (impl PoseWrite + ?Sized), joint: &AnyJoint, rotation: Quat) {
        let pivot = self.skeleton.model_matrix(pose, joint.bone).translation;
        let motion = RigidMotion::new(rotation, pivot.into(), Vec3::ZERO);
        motion.rotate(&self.skeleton, pose, joint.bone);
        joint.riders.follow(&self.skeleton, pose, motion);
    }
}

/// `directions` are the segments' and `matrices` the joints', in model space at rest.
fn hinges_of(
    anatomy: &Anatomy,
    limb: &LimbAnatomy,
    directions: &[Vec3],
    matrices: &[Affine3A],
) -> Box<[LimbHinge]> {
    // The last segment takes the hinge that it would have if it went straight on.
    let onward: Vec<Vec3> = directions.iter().chain(directions.last()).copied().collect();
    let segments: Vec<_> = onward.iter().map(|direction| direction.as_dvec3()).collect();
    let expected =
        usual_bend(limb.part, segments[0], anatomy.up.as_dvec3(), anatomy.forward.as_dvec3());
    let usual = rest_hinges(&segments, expected);
    let hinge = |index: usize| {
        let [upper, lower] = [onward[index], onward[index + 1]];
        let given = limb.joints.get(index + 1).and_then(|joint| joint.hinge);
        let direction = given.and_then(|axis| upper.cross(axis).try_normalize());
        let direction = direction.unwrap_or_else(|| upper.cross(usual[index].axis.as_vec3()));
        LimbHinge {
            bend_direction: matrices[index]
                .inverse()
                .transform_vector3(direction)
                .normalize_or_zero(),
            rest_bend: anatomy::rest_bend(upper, lower, direction),
            zone: anatomy::hinge_zone(upper, lower, direction),
        }
    };
    (0..directions.len()).map(hinge).collect()
}
