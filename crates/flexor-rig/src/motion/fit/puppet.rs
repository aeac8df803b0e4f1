//! A plain copy of a character's skeleton, on which a fit is worked out.
//!
//! A *puppet* has the character's bones, under the same indices and resting in the same places. But
//! each hangs from the bone that really carries it, and rests with the scene's axes and no scale, so
//! its rotation in the scene is its change from rest. One more bone takes the travel, and a limb with
//! no hand or foot gets one at its tip. So every limb is an ordinary chain, whatever the file did.

use flexor::anatomy::{BodyPart, LimbAnatomy, usual_bend};
use flexor::glam::{DQuat, DVec3};
use flexor::ik::{Fold, Goal, TwoBone};
use flexor::{Bone, Pose, Skeleton, Transform};

use super::backbone::Backbone;
use super::hierarchy::{BodyBones, carriers};
use crate::motion::body_plan::hip_legs;
use crate::motion::error::MotionError;
use crate::rotation::{exceeds_rounding, frame_along, from_axis_angle};
use crate::scene::ScenePose;
use crate::{Character, Rig};

/// A bone keeps its rest translation unless it is this share of the figure's size from its place.
const TRANSLATION_ROUNDING: f64 = 1e-6;
/// It keeps its rest scale unless that is out by more than this.
const SCALE_ROUNDING: f64 = 1e-4;

pub(super) struct Puppet {
    pub(super) rig: Rig,
    pub(super) skeleton: Skeleton,
    pub(super) body: BodyBones,
    /// The added bone that follows the body along the floor.
    pub(super) travel: Bone,
    pub(super) limbs: Vec<PuppetLimb>,
    /// The first joints of the legs that carry the hips, or else a backbone's, or the hips.
    hip_joints: Vec<Bone>,
}

impl Puppet {
    /// With `root_travels`, the character's root bone goes with the travel.
    pub(super) fn new(
        character: &Character,
        rig: &Rig,
        root_travels: bool,
    ) -> Result<Self, MotionError> {
        let figure = rig.figure();
        let body = BodyBones::of(rig);
        let travel = Bone::new(rig.skeleton().bone_count());
        let mut parents = carriers(character, rig, body, travel, root_travels);
        let mut positions: Vec<DVec3> =
            rig.skeleton().bones().map(|bone| figure.position(bone)).collect();
        parents.push(None);
        positions.push(figure.position(body.root.filter(|_| root_travels).unwrap_or(body.hips)));

        let mut limbs = rig.anatomy().limbs.clone();
        for limb in limbs.iter_mut().filter(|limb| limb.end_bone.is_none()) {
            limb.end_bone = Some(Bone::new(parents.len()));
            parents.push(limb.joints.last().map(|joint| joint.bone));
            positions.push(limb.end.as_dvec3());
        }
        let local = |(parent, &position): (&Option<Bone>, &DVec3)| {
            let origin = parent.map_or(DVec3::ZERO, |parent| positions[parent.index()]);
            Transform::at((position - origin).as_vec3())
        };
        let rest: Vec<Transform> = parents.iter().zip(&positions).map(local).collect();
        let indices: Vec<_> = parents.iter().map(|parent| parent.map(Bone::index)).collect();
        let skeleton = Skeleton::new(&indices, &rest)?;

        let limbs = limbs.iter().map(|limb| PuppetLimb::new(rig, &skeleton, &positions, limb));
        let legs = hip_legs(rig).into_iter().filter_map(|leg| rig.component_for(leg));
        let backbone = Backbone::of(rig).into_iter().flat_map(|backbone| backbone.bones);
        let hip_joints: Vec<Bone> =
            legs.map(|leg| leg.bones()[0]).chain(backbone.map(|(bone, _)| bone)).collect();
        Ok(Self {
            rig: rig.clone(),
            limbs: limbs.collect(),
            hip_joints: if hip_joints.is_empty() { vec![body.hips] } else { hip_joints },
            skeleton,
            body,
            travel,
        })
    }

    pub(super) fn rest(&self) -> ScenePose {
        self.in_scene(self.skeleton.rest_pose())
    }

    pub(super) fn in_scene(&self, pose: Pose) -> ScenePose {
        ScenePose::new(&self.skeleton, pose)
    }

    pub(super) fn limb(&self, part: BodyPart) -> Option<&PuppetLimb> {
        self.limbs.iter().find(|limb| limb.part == part)
    }

    /// The character's own bones that move with its body, each after the one that carries it.
    pub(super) fn body_bones(&self) -> impl Iterator<Item = Bone> {
        let bones = self.skeleton.subtree(self.body.top).iter().copied();
        bones.filter(|&bone| bone < self.travel)
    }

    /// The mean of the hip joints, in a pose of the puppet or of the character. Unlike the hips bone,
    /// which a rigger may have put anywhere, it means the same on every figure.
    pub(super) fn hip_center(&self, pose: &mut ScenePose) -> DVec3 {
        let sum: DVec3 = self.hip_joints.iter().map(|&bone| pose.get(bone).position()).sum();
        sum / self.hip_joints.len() as f64
    }

    pub(super) fn move_body(&self, pose: &mut ScenePose, offset: DVec3) {
        let top = pose.get(self.body.top);
        pose.place(self.body.top, top.position() + offset, top.rotation, 0.0);
    }

    /// How a bone has rotated from rest in a pose of the character.
    pub(super) fn delta(&self, character_pose: &mut ScenePose, bone: Bone) -> DQuat {
        character_pose.get(bone).rotation * self.rig.figure().rest(bone).rotation.inverse()
    }

    /// The character's pose that puts its bones where a pose of the puppet has them.
    pub(super) fn character_pose(&self, pose: &mut ScenePose) -> ScenePose {
        let skeleton = self.rig.skeleton();
        let figure = self.rig.figure();
        let mut locals = skeleton.rest_pose();
        for bone in skeleton.bones() {
            let above = skeleton.parent(bone).map_or(1.0, |parent| scale_of(pose, parent));
            let factor = scale_of(pose, bone) / above;
            if (factor - 1.0).abs() > SCALE_ROUNDING && factor.is_finite() {
                locals[bone].scale *= factor as f32;
            }
        }
        let mut posed = ScenePose::new(skeleton, locals);
        for &bone in skeleton.order() {
            let wanted = pose.get(bone);
            let rotation = wanted.rotation * figure.rest(bone).rotation;
            let local = pose.pose()[bone];
            let is_displaced = local.translation != self.skeleton.rest()[bone.index()].translation;
            if is_displaced || self.skeleton.parent(bone) != skeleton.parent(bone) {
                posed.place(bone, wanted.position(), rotation, TRANSLATION_ROUNDING * figure.size);
            } else if exceeds_rounding(local.rotation.as_dquat()) {
                rotate_to(&mut posed, bone, rotation);
            }
        }
        posed
    }
}

/// How many times its rest size a bone of a puppet is, in the scene.
pub(super) fn scale_of(pose: &mut ScenePose, bone: Bone) -> f64 {
    pose.get(bone).matrix.matrix3.x_axis.length()
}

/// An arm, a leg, a wing or a fin of a puppet. Vectors are in the scene, at rest.
pub(super) struct PuppetLimb {
    pub(super) part: BodyPart,
    /// Each segment's bone, and then the end.
    pub(super) joints: Vec<Bone>,
    pub(super) segments: Vec<DVec3>,
    /// For each segment, the hinge at its start. The first has none, and borrows the second's.
    pub(super) hinges: Vec<DVec3>,
    /// The character's bone that orients the hand or foot, if it has one.
    pub(super) oriented_by: Option<Bone>,
    solver: LimbSolver,
}

enum LimbSolver {
    Aim,
    TwoBone(TwoBone),
    Fold(Fold),
}

impl PuppetLimb {
    /// `limb` has an end bone, which is the puppet's own if the character has none.
    fn new(rig: &Rig, skeleton: &Skeleton, positions: &[DVec3], limb: &LimbAnatomy) -> Self {
        let joints: Vec<Bone> = limb.bones().collect();
        let segment = |pair: &[Bone]| positions[pair[1].index()] - positions[pair[0].index()];
        let segments: Vec<DVec3> = joints.windows(2).map(segment).collect();
        let bend = usual_bend(limb.part, segments[0], rig.figure().up(), rig.figure().forward());
        let usual_hinge = segments[0].cross(bend).normalize_or(rig.figure().left());
        let hinge = |segment: usize| {
            let hinge = limb.joints.get(segment.max(1)).and_then(|joint| joint.hinge);
            hinge.map_or(usual_hinge, |hinge| hinge.as_dvec3())
        };
        let solver = match segments.len() {
            2 => TwoBone::from_anatomy(skeleton, limb).map(LimbSolver::TwoBone).ok(),
            _ => Fold::from_anatomy(skeleton, limb).map(LimbSolver::Fold).ok(),
        };
        let end_bone = limb.end_bone.filter(|end| end.index() < rig.skeleton().bone_count());
        Self {
            part: limb.part,
            hinges: (0..segments.len()).map(hinge).collect(),
            oriented_by: end_bone.map(|end| limb.followers.first().copied().unwrap_or(end)),
            solver: solver.unwrap_or(LimbSolver::Aim),
            joints,
            segments,
        }
    }

    pub(super) fn end(&self) -> Bone {
        self.joints[self.segments.len()]
    }

    /// The bone of the last segment.
    pub(super) fn last_segment(&self) -> Bone {
        self.joints[self.segments.len() - 1]
    }

    pub(super) fn length(&self) -> f64 {
        self.segments.iter().map(|segment| segment.length()).sum()
    }

    /// From the first joint to the end.
    pub(super) fn span(&self) -> DVec3 {
        self.segments.iter().sum()
    }

    /// A segment's own frame: X along it, and Z the hinge.
    pub(super) fn frame(&self, segment: usize) -> DQuat {
        frame_along(self.segments[segment], self.hinges[segment])
    }

    /// Whether it has no joint to bend, and so can only point at a goal.
    pub(super) fn is_rigid(&self) -> bool {
        matches!(self.solver, LimbSolver::Aim)
    }

    /// Brings the end as near to `goal` as it can get. A hand or a foot keeps its rotation.
    pub(super) fn reach(&self, pose: &mut ScenePose, goal: DVec3) {
        let end = pose.get(self.end());
        match &self.solver {
            LimbSolver::Aim => {
                let start = pose.get(self.joints[0]).position();
                rotate_by(pose, self.joints[0], swing(end.position() - start, goal - start));
            }
            LimbSolver::TwoBone(solver) => {
                solver.solve(pose.pose_mut(), Goal::at(goal.as_vec3()));
            }
            LimbSolver::Fold(solver) => {
                solver.solve(pose.pose_mut(), Goal::at(goal.as_vec3()));
            }
        }
        if self.oriented_by.is_some() {
            rotate_to(pose, self.end(), end.rotation);
        }
    }
}

/// The shortest rotation from one direction to another. It is none if either vector is zero.
pub(in crate::motion) fn swing(from: DVec3, to: DVec3) -> DQuat {
    let Some((from, to)) = from.try_normalize().zip(to.try_normalize()) else {
        return DQuat::IDENTITY;
    };
    let normal = from.cross(to);
    let axis = normal.try_normalize().unwrap_or_else(|| from.any_orthonormal_vector());
    from_axis_angle(axis, normal.length().atan2(from.dot(to)))
}

/// Gives a bone this rotation in the scene, and leaves its translation alone.
pub(super) fn rotate_to(pose: &mut ScenePose, bone: Bone, rotation: DQuat) {
    let local = pose.parent_of(bone).rotation.inverse() * rotation;
    pose.set_local_rotation(bone, local);
}

pub(super) fn rotate_by(pose: &mut ScenePose, bone: Bone, change: DQuat) {
    let rotation = change * pose.get(bone).rotation;
    rotate_to(pose, bone, rotation);
}
