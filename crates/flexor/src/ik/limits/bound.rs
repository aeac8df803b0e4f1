//! Limits fitted to one bone.
//!
//! As in a physics engine, a joint is two frames: one fixed to the parent and one fixed to the
//! child, which is the bone. The *joint rotation* is the child frame's rotation in the parent
//! frame, and that is what the limits bound.

use glam::{Mat3, Quat, Vec3, Vec3A};

use super::Limits;
use super::range::{AngleRange, JointRange, SwingRange};
use crate::transform::unit_rotation;
use crate::wide::Q;
use crate::{Bone, Error, ModelPose, Skeleton};

/// A rotation that is beyond the limits by no more radians than this is allowed.
const ALLOWED_EXCESS: f32 = 1e-4;

/// [`Limits`] fitted to one bone by [`Limits::bind`]. It works on that bone's local rotations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BoundLimits {
    /// The joint's frame in the bone's parent: X is the cone's centre, Z the hinge.
    pub(crate) parent_frame: Quat,
    /// The joint's frame in the bone: X is along the bone, Z the hinge.
    pub(crate) child_frame: Quat,
    /// Bounds the joint rotation.
    pub(crate) range: JointRange,
    bone_direction: Vec3,
}

impl BoundLimits {
    /// `toward` is the bone that this one points at, unless the limits say otherwise.
    pub(crate) fn new(
        limits: &Limits,
        skeleton: &Skeleton,
        rest: &ModelPose,
        bone: Bone,
        toward: Option<Bone>,
    ) -> Result<Self, Error> {
        let invalid = |field, problem: &str| skeleton.invalid(bone, field, problem);
        if let Some((field, problem)) = limits.fault() {
            return Err(invalid(field, &problem));
        }
        let bone_direction =
            limits.bone_direction.unwrap_or_else(|| rest_direction(skeleton, rest, bone, toward));

        // Directions go into the axes that the local rotation acts on: the bone's, before its
        // scale.
        let rest_rotation = skeleton.rest()[bone.index()].rotation;
        let model_to_bone =
            Mat3::from_quat(rest_rotation.conjugate()) * model_to_parent(skeleton, rest, bone);
        let in_bone = |direction: Vec3| {
            let local = (model_to_bone * direction.normalize()).try_normalize();
            local.ok_or_else(|| invalid("rest transform", "is under a scale of 0"))
        };

        let twist_axis = in_bone(bone_direction)?;
        let twist = limits.twist.map_or(AngleRange::FULL, AngleRange::new);
        let child_frame;
        let swing;
        let mut to_cone_center = Quat::IDENTITY;
        if let Some((axis, range)) = limits.hinge {
            let hinge = in_bone(axis)?;
            let mut x_axis = twist_axis.reject_from_normalized(hinge);
            if x_axis.length() < 1e-3 {
                if !twist.is_fixed() {
                    return Err(invalid("hinge axis", "lies along the bone, as its twist does"));
                }
                x_axis = hinge.any_orthonormal_vector();
            }
            child_frame = frame_from_axes(x_axis.normalize(), hinge);
            swing = SwingRange::Hinge(AngleRange::new(range));
        } else {
            let z_axis = twist_axis.any_orthonormal_vector();
            let center = limits.cone_center.map_or(Ok(twist_axis), in_bone)?;
            to_cone_center =
                Q::<f32>::shortest_arc(twist_axis.into(), center.into(), z_axis.into()).into();
            child_frame = frame_from_axes(twist_axis, z_axis);
            swing = limits.cone.map_or(SwingRange::Free, SwingRange::cone);
        }
        Ok(Self {
            parent_frame: (rest_rotation * to_cone_center * child_frame).normalize(),
            child_frame,
            range: JointRange { swing, twist },
            bone_direction: bone_direction.normalize(),
        })
    }

    /// Which way the bone points at rest, in model space: the axis of its twist.
    pub fn bone_direction(&self) -> Vec3 {
        self.bone_direction
    }

    /// Whether a local rotation is within the limits, give or take 1e-4 radians.
    pub fn allows(&self, rotation: Quat) -> bool {
        self.excess(rotation) <= ALLOWED_EXCESS
    }

    /// The angle, in radians, by which [`clamp`](Self::clamp) would change a local rotation.
    pub fn excess(&self, rotation: Quat) -> f32 {
        let in_joint = self.joint_rotation(rotation.normalize());
        let change = in_joint.conjugate() * self.range.clamp(in_joint);
        2.0 * Vec3A::from(change.xyz()).length().atan2(change.w.abs())
    }

    /// Brings a local rotation within the limits. One that they allow comes back bit for bit; one
    /// that is zero or not finite comes back as some allowed rotation.
    pub fn clamp(&self, rotation: Quat) -> Quat {
        match unit_rotation(rotation) {
            Some(unit) if self.allows(unit) => unit,
            Some(unit) => {
                let clamped = self.local_rotation(self.range.clamp(self.joint_rotation(unit)));
                if clamped.dot(unit) < 0.0 { -clamped } else { clamped }
            }
            None => self.local_rotation(self.range.clamp(Quat::IDENTITY)),
        }
    }

    /// The joint rotation that the bone's local rotation gives.
    #[inline]
    pub(crate) fn joint_rotation(&self, local: Quat) -> Quat {
        self.parent_frame.conjugate() * local * self.child_frame
    }

    /// The bone's local rotation that gives a joint rotation.
    #[inline]
    pub(crate) fn local_rotation(&self, joint_rotation: Quat) -> Quat {
        (self.parent_frame * joint_rotation * self.child_frame.conjugate()).normalize()
    }
}

/// Takes an axis from model space into the bone's parent at rest. A mirrored parent is negated,
/// which makes it a rotation, so angles keep their sense.
pub(in crate::ik) fn model_to_parent(skeleton: &Skeleton, rest: &ModelPose, bone: Bone) -> Mat3 {
    let parent = skeleton.parent(bone).map_or(Mat3::IDENTITY, |parent| rest[parent].matrix3.into());
    parent.inverse() * parent.determinant().signum()
}

fn frame_from_axes(x: Vec3, z: Vec3) -> Quat {
    Quat::from_mat3(&Mat3::from_cols(x, z.cross(x), z)).normalize()
}

/// Which way a bone points at rest, in model space: at `toward`, or else at the child that leads
/// furthest, or else away from its parent.
fn rest_direction(skeleton: &Skeleton, rest: &ModelPose, bone: Bone, toward: Option<Bone>) -> Vec3 {
    let offset_to = |other: Bone| rest.position(other) - rest.position(bone);
    let distance = |other: &Bone| offset_to(*other).length();
    let descendants = skeleton.subtree(bone).iter().copied();
    let furthest = descendants.max_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(bone);
    // Bones that share this one's position say nothing about direction.
    let is_apart = |other: &Bone| distance(other) > 1e-3 * distance(&furthest);
    let up_from_furthest = std::iter::once(furthest).chain(skeleton.ancestors(furthest));
    let child = up_from_furthest.take_while(|&step| step != bone).filter(is_apart).last();
    let next = toward.filter(is_apart).or(child);
    let from_above = || skeleton.ancestors(bone).find_map(|up| (-offset_to(up)).try_normalize());
    next.and_then(|next| offset_to(next).try_normalize()).or_else(from_above).unwrap_or(Vec3::Y)
}
