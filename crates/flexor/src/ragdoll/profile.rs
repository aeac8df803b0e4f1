//! A ragdoll's description, checked and bound to one skeleton.

use std::sync::Arc;

use glam::{Affine3A, Mat3A, Quat, Vec3};

use super::{RagdollBody, RagdollDescription, RagdollJoint};
use crate::checks::BoneChecks;
use crate::ik::BoundLimits;
use crate::model::rotation_of;
use crate::{Bone, Error, ModelPose, Skeleton};

/// A pivot is on its bone's origin if it is within this fraction of the distance between the bodies.
const ON_ORIGIN: f32 = 1e-4;

/// A ragdoll's bodies and joints, built for one skeleton. Clones share their data.
#[derive(Clone, Debug)]
pub struct Profile(pub(super) Arc<ProfileData>);

#[derive(Debug)]
pub(super) struct ProfileData {
    pub(super) skeleton: Skeleton,
    pub(super) description: RagdollDescription,
    pub(super) rest: ModelPose,
    /// The inverse of each bone's model matrix at rest.
    pub(super) inverse_rest: Vec<Affine3A>,
    /// For each body, the joint whose child it is.
    pub(super) joint_of: Vec<Option<usize>>,
    /// In the order of the description's joints.
    pub(super) joints: Vec<BoundJoint>,
    /// The bodies, each after its joint's parent and after the nearest body above it in the skeleton.
    pub(super) order: Vec<usize>,
    /// Each follower that hangs from a bone that is posed after it, with its body, parents first.
    pub(super) late_followers: Vec<(Bone, usize)>,
}

/// A joint, with its bodies found and its frames worked out.
#[derive(Clone, Copy, Debug)]
pub(super) struct BoundJoint {
    /// The index of the parent body.
    pub(super) parent: usize,
    /// The index of the child body.
    pub(super) child: usize,
    /// In model space at rest.
    pub(super) pivot: Vec3,
    /// The bone that `parent_frame` moves with. It is the child's parent in the skeleton, such as a
    /// clavicle, unless the child is not below the parent body at all. Then it is that body's bone.
    pub(super) frame_bone: Bone,
    /// Whether the skeleton itself keeps the child on the pivot, so that only its rotation is set.
    pub(super) held_by_skeleton: bool,
    /// The joint's frame on each side, in model space at rest.
    pub(super) parent_frame: Quat,
    pub(super) child_frame: Quat,
    pub(super) limits: BoundLimits,
}

impl Profile {
    /// Checks a description against a skeleton.
    ///
    /// # Errors
    /// A joint names a bone with no body; joints form a cycle; a bone has two bodies or two joints;
    /// or a mass, size or limit is negative or not finite. The error names the bone.
    pub fn new(skeleton: &Skeleton, description: RagdollDescription) -> Result<Self, Error> {
        if description.forward.cross(description.up).try_normalize().is_none() {
            return Err(Error::invalid("the ragdoll's forward and up", "are not two directions"));
        }
        let rest = ModelPose::rest(skeleton);
        let inverse_rest: Vec<Affine3A> = rest.matrices().iter().map(Affine3A::inverse).collect();
        let mut body_of = vec![None; skeleton.bone_count()];
        for (index, body) in description.bodies.iter().enumerate() {
            body.check(skeleton)?;
            let checks = BoneChecks::new(skeleton, body.bone, "a ragdoll body")?;
            if body_of[body.bone.index()].replace(index).is_some() {
                return Err(checks.invalid("ragdoll body", "is given twice"));
            }
            if !inverse_rest[body.bone.index()].is_finite() {
                return Err(checks.invalid("ragdoll body", "is under a scale of 0"));
            }
        }
        let mut joint_of = vec![None; description.bodies.len()];
        let mut joints = Vec::new();
        for (index, joint) in description.joints.iter().enumerate() {
            let bound = BoundJoint::new(skeleton, &rest, &body_of, joint)?;
            if joint_of[bound.child].replace(index).is_some() {
                return Err(skeleton.invalid(joint.child, "ragdoll body", "hangs by two joints"));
            }
            joints.push(bound);
        }
        let joint_parent = |body: usize| joint_of[body].map(|joint: usize| joints[joint].parent);
        let order = dependency_order(skeleton, &description.bodies, &body_of, joint_parent)?;
        let late_followers = late_followers(skeleton, &description.bodies, &order);
        let skeleton = skeleton.clone();
        Ok(Self(Arc::new(ProfileData {
            skeleton,
            description,
            rest,
            inverse_rest,
            joint_of,
            joints,
            order,
            late_followers,
        })))
    }

    /// What it was built from.
    pub fn description(&self) -> &RagdollDescription {
        &self.0.description
    }

    /// The skeleton that it was built for.
    pub fn skeleton(&self) -> &Skeleton {
        &self.0.skeleton
    }

    /// Its bodies, in the order of every list of [`BodyState`](super::BodyState).
    pub fn bodies(&self) -> &[RagdollBody] {
        &self.0.description.bodies
    }

    /// Its joints.
    pub fn joints(&self) -> &[RagdollJoint] {
        &self.0.description.joints
    }

    /// For each joint, the indices of its parent and child bodies.
    pub fn joint_bodies(&self) -> impl ExactSizeIterator<Item = [usize; 2]> + '_ {
        self.0.joints.iter().map(|joint| [joint.parent, joint.child])
    }

    /// For each body, the origin of its frame: its bone's position at rest.
    pub fn origins(&self) -> impl ExactSizeIterator<Item = Vec3> + '_ {
        self.bodies().iter().map(|body| self.0.rest.position(body.bone))
    }

    /// The index of the body that moves a bone: its own, or the nearest above it.
    pub fn body_moving(&self, bone: Bone) -> Option<usize> {
        let moves = |body: &RagdollBody, bone| body.bone == bone || body.followers.contains(&bone);
        let mut upward = std::iter::once(bone).chain(self.skeleton().ancestors(bone));
        upward.find_map(|bone| self.bodies().iter().position(|body| moves(body, bone)))
    }

    /// Internal: it may change in any release.
    ///
    /// Whether a body is `above`, or hangs from it by any number of joints.
    #[doc(hidden)]
    pub fn hangs_from(&self, body: usize, above: usize) -> bool {
        let parent_of = |&body: &usize| {
            let joint = self.0.joint_of.get(body).copied().flatten()?;
            Some(self.0.joints[joint].parent)
        };
        std::iter::successors(Some(body), parent_of).any(|body| body == above)
    }
}

impl BoundJoint {
    fn new(
        skeleton: &Skeleton,
        rest: &ModelPose,
        body_of: &[Option<usize>],
        joint: &RagdollJoint,
    ) -> Result<Self, Error> {
        let body = |bone: Bone| {
            let checks = BoneChecks::new(skeleton, bone, "a ragdoll joint")?;
            body_of[bone.index()].ok_or_else(|| checks.invalid("ragdoll joint", "has no body here"))
        };
        let parent = body(joint.parent)?;
        let child = body(joint.child)?;
        joint.check(&BoneChecks::new(skeleton, joint.child, "a ragdoll joint")?)?;
        let limits = BoundLimits::new(&joint.limits, skeleton, rest, joint.child, None)?;
        // The limits' frames are in the spaces of the child's bone and of that bone's parent.
        let parent_bone = skeleton.parent(joint.child);
        let axes = parent_bone.map_or(Mat3A::IDENTITY, |bone| rest[bone].matrix3);
        // The limits make a mirrored space right-handed by negating all its axes, so this does too.
        let axes = rotation_of(axes * axes.determinant().signum());
        let is_below = skeleton.is_below(joint.child, joint.parent);
        let origin = rest.position(joint.child);
        let pivot = joint.pivot.unwrap_or(origin);
        let body_distance = origin.distance(rest.position(joint.parent));
        let is_on_origin = pivot.distance(origin) <= ON_ORIGIN * body_distance;
        Ok(Self {
            parent,
            child,
            pivot,
            frame_bone: parent_bone.filter(|_| is_below).unwrap_or(joint.parent),
            held_by_skeleton: is_below && is_on_origin,
            parent_frame: axes * limits.parent_frame,
            child_frame: axes * skeleton.rest()[joint.child.index()].rotation * limits.child_frame,
            limits,
        })
    }
}

/// Sorts bodies so that each follows its joint's parent and the nearest body above its bone.
fn dependency_order(
    skeleton: &Skeleton,
    bodies: &[RagdollBody],
    body_of: &[Option<usize>],
    joint_parent: impl Fn(usize) -> Option<usize>,
) -> Result<Vec<usize>, Error> {
    let needs = |body: usize| {
        let above = skeleton.ancestors(bodies[body].bone).find_map(|bone| body_of[bone.index()]);
        joint_parent(body).into_iter().chain(above)
    };
    // A topological sort. A body is ready once it is waiting for none of those that it needs.
    let mut waiting = vec![0; bodies.len()];
    let mut needed_by = vec![Vec::new(); bodies.len()];
    for (body, waiting) in waiting.iter_mut().enumerate() {
        for needed in needs(body) {
            *waiting += 1;
            needed_by[needed].push(body);
        }
    }
    let mut order: Vec<usize> = (0..bodies.len()).filter(|&body| waiting[body] == 0).collect();
    let mut done = 0;
    while let Some(&placed) = order.get(done) {
        done += 1;
        for &body in &needed_by[placed] {
            waiting[body] -= 1;
            if waiting[body] == 0 {
                order.push(body);
            }
        }
    }
    let Some(stuck) = waiting.iter().position(|&count| count > 0) else { return Ok(order) };
    // That body is on a cycle, or below one. Going up once for each body is sure to reach the cycle.
    let up = |body: usize| needs(body).find(|&needed| waiting[needed] > 0).unwrap_or(body);
    let on_cycle = bodies.iter().fold(stuck, |body, _| up(body));
    let checks = BoneChecks::new(skeleton, bodies[on_cycle].bone, "a ragdoll body")?;
    Err(checks.invalid("ragdoll body", "hangs from itself, which is a cycle"))
}

/// The followers that must be placed again once all the bodies have been, in this `order`.
fn late_followers(
    skeleton: &Skeleton,
    bodies: &[RagdollBody],
    order: &[usize],
) -> Vec<(Bone, usize)> {
    // For each bone: the step at which it is posed, and the body that it follows.
    let mut steps = vec![0; skeleton.bone_count()];
    let mut followed = vec![None; skeleton.bone_count()];
    let mut step = 0;
    for &body in order {
        for bone in std::iter::once(&bodies[body].bone).chain(&bodies[body].followers) {
            step += 1;
            steps[bone.index()] = step;
            followed[bone.index()] = (*bone != bodies[body].bone).then_some(body);
        }
    }
    let mut late = Vec::new();
    for &bone in skeleton.order() {
        let above = skeleton.parent(bone).map_or(0, |parent| steps[parent.index()]);
        if above > steps[bone.index()] {
            steps[bone.index()] = above;
            late.extend(followed[bone.index()].map(|body| (bone, body)));
        }
    }
    late
}
