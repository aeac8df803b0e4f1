//! Turning a neck and a head toward a target, within the neck's range.
//!
//! A direction is a *turn* to the left and a *nod* upward, in the frame of the bone that carries the
//! neck. Going from one pair of angles to another never rolls the head.

use std::f32::consts::PI;

use glam::{Affine3A, Mat3, Quat, Vec2, Vec3};

use super::riders::{Riders, RigidMotion, body_hierarchy};
use super::space::NestedSpace;
use super::{Goal, Outcome, Status};
use crate::anatomy::{Anatomy, Role};
use crate::wide::{Lane, Q};
use crate::{Bone, Error, PoseRead, PoseWrite, Skeleton};

/// How far a head turns to either side, unless it is told.
const USUAL_RANGE: f32 = 80.0 * PI / 180.0;
/// A head nods through this share of the angle that it turns through.
const NOD_SHARE: f32 = 0.75;
/// A head starts to let go of a target that is within this angle of straight behind it.
const LETTING_GO: f32 = PI / 4.0;
/// It also lets go of one whose angle from straight up or down has a sine below this.
const OVERHEAD: f32 = 0.25;
/// The share of the rotation that the neck's bones make between them.
const NECK_SHARE: f32 = 0.5;
/// The rotation is found again up to this many times.
const PASSES: usize = 8;
/// A gaze within this many radians of the target is on it already, and no bit is changed.
const ON_TARGET: f32 = 1e-4;
/// One that comes within this many is reported as having reached it.
const REACHED: f32 = 1e-3;

/// Turns the neck and the head of an [anatomy](crate::anatomy) toward a target.
///
/// The gaze stays in an oval round straight ahead, which the chest carries. The head lets go of a
/// target that is nearly behind it, and so does not snap from one shoulder to the other. Only the
/// [`Goal`]'s position and weight are used. The [`Outcome`]'s miss is in radians.
#[derive(Clone, Debug)]
pub struct LookAt {
    skeleton: Skeleton,
    /// The neck's bones from the chest up, then the head, each with all that goes with it.
    joints: Box<[(Bone, Riders)]>,
    head: Bone,
    /// The bone that carries the neck, if any does.
    chest: Option<Bone>,
    /// The figure's forward and up at rest, in the chest's space.
    chest_axes: [Vec3; 2],
    /// Both are in the head's space.
    gaze: Vec3,
    eye: Vec3,
    range: f32,
}

impl LookAt {
    /// At rest the head is taken to look the way that the figure faces, from its own joint.
    ///
    /// # Errors
    /// The anatomy has no head, or one of its bones is out of range or has no size.
    pub fn from_anatomy(skeleton: &Skeleton, anatomy: &Anatomy) -> Result<Self, Error> {
        let head = anatomy.head.ok_or_else(|| Error::invalid("the anatomy", "has no head"))?;
        skeleton.check(head, "the head")?;
        let body = body_hierarchy(skeleton, anatomy)?;
        // A neck that carried an arm would swing it.
        let carries_limb = |bone: Bone| {
            let mut joints = anatomy.limbs.iter().filter_map(|limb| limb.joints.first());
            joints.any(|joint| body.is_below(joint.bone, bone))
        };
        let is_neck = |&bone: &Bone| {
            anatomy.chains_of(Role::Neck).any(|neck| neck.bones.contains(&bone))
                && !carries_limb(bone)
        };
        let mut bones: Vec<Bone> = body.ancestors(head).filter(is_neck).collect();
        bones.reverse();
        bones.push(head);

        let chest = body.parent(bones[0]);
        let at_rest = |bone: Option<Bone>| {
            NestedSpace::new(matrix_of(skeleton, skeleton.rest(), bone))
                .ok_or_else(|| skeleton.invalid(bone.unwrap_or(head), "rest scale", "is 0"))
        };
        let in_chest = at_rest(chest)?;
        Ok(Self {
            skeleton: skeleton.clone(),
            joints: bones.iter().map(|&bone| (bone, Riders::of(skeleton, &body, bone))).collect(),
            head,
            chest,
            chest_axes: [anatomy.forward, anatomy.up].map(|axis| in_chest.inner_vector(axis)),
            gaze: at_rest(Some(head))?.inner_vector(anatomy.forward),
            eye: Vec3::ZERO,
            range: USUAL_RANGE,
        })
    }

    /// How far the head turns to either side, in radians. It nods three quarters as far. The default
    /// is 80 degrees.
    ///
    /// # Errors
    /// It is not from 0.01 to 2.
    pub fn with_range(self, range: f32) -> Result<Self, Error> {
        self.skeleton.check_range(self.head, "range", range, 0.01..=2.0)?;
        Ok(Self { range, ..self })
    }

    /// The point between the eyes, in model space at rest.
    ///
    /// # Errors
    /// It is not finite.
    pub fn with_eye(self, eye: impl Into<Vec3>) -> Result<Self, Error> {
        let head = self.skeleton.model_matrix(self.skeleton.rest(), self.head);
        let eye = head.inverse().transform_point3(eye.into());
        if !eye.is_finite() {
            return Err(self.skeleton.invalid(self.head, "eye", "is not finite"));
        }
        Ok(Self { eye, ..self })
    }

    /// Rotates the neck and the head toward the goal.
    pub fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        let goal = match goal.checked() {
            Ok((goal, _)) => goal,
            Err(status) => return status.into(),
        };
        let Some(mut sight) = self.measure(pose) else { return Status::InvalidPose.into() };
        if sight.miss(goal.position) <= ON_TARGET {
            return Status::Reached.into();
        }

        // 1. Find the rotation that would put the gaze on the target, were it all the head's.
        let attention = sight.attention(goal.position);
        let (mut rotation, mut is_limited) = sight.rotation_to(goal.position, self.range);

        // 2. The eyes move as the neck bends, so try that rotation and find it again.
        let mut eye = sight.eye;
        let animated_eye = sight.eye;
        for _ in 0..PASSES {
            eye = self.eye_after(pose, animated_eye, rotation);
            if eye.distance(sight.eye) <= 0.25 * ON_TARGET * eye.distance(goal.position) {
                break;
            }
            sight.eye = eye;
            (rotation, is_limited) = sight.rotation_to(goal.position, self.range);
        }
        let rotated = Sight { eye, gaze: partial(rotation, attention) * sight.gaze, ..sight };
        let miss = rotated.miss(goal.position);

        // 3. Give each bone its share.
        for (index, (bone, riders)) in self.joints.iter().enumerate() {
            let share = partial(rotation, self.share(index) * attention * goal.weight);
            let pivot = self.skeleton.model_matrix(pose, *bone).translation;
            let motion = RigidMotion::new(share, pivot.into(), Vec3::ZERO);
            if attention > 0.0 {
                motion.rotate(&self.skeleton, pose, *bone);
                riders.follow(&self.skeleton, pose, motion);
            }
        }
        let status = match (is_limited || attention < 1.0, miss <= REACHED) {
            (_, true) => Status::Reached,
            (true, false) => Status::Limited,
            (false, false) => Status::OutOfReach,
        };
        Outcome::new(status, miss)
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// The share of the rotation that one of its joints makes.
    fn share(&self, index: usize) -> f32 {
        match self.joints.len() - 1 {
            0 => 1.0,
            necks if index < necks => NECK_SHARE / necks as f32,
            _ => 1.0 - NECK_SHARE,
        }
    }

    /// Where the eye would be once the joints had shared this rotation.
    fn eye_after(&self, pose: &(impl PoseRead + ?Sized), eye: Vec3, rotation: Quat) -> Vec3 {
        // The shares have one axis, so they can be applied from the head down, about unmoved pivots.
        self.joints.iter().enumerate().rev().fold(eye, |eye, (index, &(bone, _))| {
            let pivot = Vec3::from(self.skeleton.model_matrix(pose, bone).translation);
            pivot + partial(rotation, self.share(index)) * (eye - pivot)
        })
    }

    /// `None` if the pose has too few bones, or one is not finite or has no size.
    fn measure(&self, pose: &(impl PoseRead + ?Sized)) -> Option<Sight> {
        if pose.bone_count() < self.skeleton.bone_count() {
            return None;
        }
        let chest = matrix_of(&self.skeleton, pose, self.chest);
        let head = self.skeleton.model_matrix(pose, self.head);
        let [forward, up] = self.chest_axes.map(|axis| chest.transform_vector3(axis));
        let forward = forward.try_normalize()?;
        let left = up.cross(forward).try_normalize()?;
        let is_finite =
            |joint: &(Bone, Riders)| self.skeleton.model_matrix(pose, joint.0).is_finite();
        self.joints.iter().all(is_finite).then_some(Sight {
            axes: Mat3::from_cols(left, forward.cross(left), forward),
            eye: head.transform_point3(self.eye),
            gaze: head.transform_vector3(self.gaze).try_normalize()?,
        })
    }
}

fn matrix_of(skeleton: &Skeleton, pose: &(impl PoseRead + ?Sized), bone: Option<Bone>) -> Affine3A {
    bone.map_or(Affine3A::IDENTITY, |bone| skeleton.model_matrix(pose, bone))
}

fn partial(rotation: Quat, share: f32) -> Quat {
    Quat::from(Q::from(rotation).partial(share)).normalize()
}

/// A head in one pose, in model space.
#[derive(Clone, Copy)]
struct Sight {
    /// The chest's left, up and forward.
    axes: Mat3,
    eye: Vec3,
    /// At length 1.
    gaze: Vec3,
}

impl Sight {
    /// The turn and the nod of a direction.
    fn angles(&self, direction: Vec3) -> Vec2 {
        let Vec3 { x, y, z } = self.axes.transpose() * direction;
        Vec2::new(Lane::atan2(x, z), Lane::atan2(y, Vec2::new(x, z).length()))
    }

    /// The rotation from looking straight ahead to looking at these angles.
    fn facing(&self, angles: Vec2) -> Quat {
        let turn = Q::from_axis_angle(self.axes.y_axis.into(), angles.x);
        (turn * Q::from_axis_angle(self.axes.x_axis.into(), -angles.y)).into()
    }

    /// The rotation that brings the gaze as near to the target as the range allows, and whether the
    /// range held it back.
    fn rotation_to(&self, target: Vec3, range: f32) -> (Quat, bool) {
        let wanted = self.angles((target - self.eye).normalize_or(self.gaze));
        let excess = (wanted / Vec2::new(range, NOD_SHARE * range)).length().max(1.0);
        (self.facing(wanted / excess) * self.facing(self.angles(self.gaze)).inverse(), excess > 1.0)
    }

    /// How far the head follows, from 1 down to 0 where the turn to the target changes sides: behind
    /// the figure, and straight above or below it.
    fn attention(&self, target: Vec3) -> f32 {
        let Vec3 { x, z, .. } = self.axes.transpose() * (target - self.eye).normalize_or(self.gaze);
        let from_behind = Lane::atan2(x.abs(), -z);
        (from_behind / LETTING_GO).smoothstep() * (Vec2::new(x, z).length() / OVERHEAD).smoothstep()
    }

    fn miss(&self, target: Vec3) -> f32 {
        let to_target = target - self.eye;
        Lane::atan2(self.gaze.cross(to_target).length(), self.gaze.dot(to_target))
    }
}
