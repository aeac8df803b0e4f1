//! A stand-in skeleton, made of a rig's handles, for the full-body solver to pose.
//!
//! It has no scale, no mirrored bones and no bones that hang apart from their limbs, whatever the
//! character has.

use flexor::glam::{DQuat, DVec3};
use flexor::ik::{Body, Effector, Goal, HumanoidLimits, Limits, Restarts};
use flexor::{Bone, ModelPose, Pose, Skeleton, Transform};

use super::placement::ScenePlacement;
use super::store::PoseSnapshot;
use crate::rig::{Component, Handle, HandleKind, Rig, RigLimb};
use crate::{EditError, Role};

/// A planted end has a strength of 1, so the feet win when not every goal can be met.
const DRAG_STRENGTH: f32 = 0.3;
/// The hips, spine and clavicles give way less readily than the limbs.
const TRUNK_STIFFNESS: f32 = 0.5;
const SOLVE_TOLERANCE: f32 = 2e-5;
/// How far a joint of an animal's leg folds, in degrees.
const DEEPEST_BEND: f64 = 150.0;

/// A limb or chain, and where in the scene its end is dragged to.
#[derive(Clone, Copy)]
pub(super) struct PullTarget<'a> {
    pub(super) component: &'a Component,
    pub(super) position: DVec3,
}

pub(super) struct ProxyBody<'a> {
    rig: &'a Rig,
    /// Parents first, starting with the hips. A joint's index is its bone in the proxy's skeleton.
    pub(super) joints: Vec<ProxyJoint<'a>>,
    /// The origin of its model space, in the scene. It is at the hips, so that `f32` is precise
    /// enough wherever the character stands.
    origin: DVec3,
}

/// A joint's handle, or the tip of a chain.
pub(super) struct ProxyJoint<'a> {
    pub(super) component: &'a Component,
    pub(super) handle: HandleKind,
    /// The character's bone that it stands for. A tip has none.
    bone: Option<Bone>,
    parent: Option<usize>,
    rest: ScenePlacement,
    /// Where it is before the pull.
    pub(super) start: ScenePlacement,
}

impl<'a> ProxyBody<'a> {
    /// `components` start with the hips, and each comes after those that it hangs from.
    pub(super) fn new(
        rig: &'a Rig,
        pose: &PoseSnapshot,
        components: &[&'a Component],
    ) -> Result<Self, EditError> {
        let mut joints: Vec<ProxyJoint<'a>> = Vec::new();
        for &component in components {
            let top = component.bones()[0];
            let mut upward = std::iter::once(top).chain(rig.carriers_of(top));
            let mut parent =
                upward.find_map(|bone| joints.iter().rposition(|joint| joint.bone == Some(bone)));

            let editor = pose.editor(component)?;
            for (handle, start) in component.handles().iter().zip(editor.placements(&editor.values))
            {
                let Some(position) = rest_position(rig, component, handle) else { continue };
                joints.push(ProxyJoint {
                    component,
                    handle: handle.kind,
                    bone: handle.bone(),
                    parent,
                    rest: ScenePlacement { position, rotation: handle.rest_rotation.as_dquat() },
                    start,
                });
                parent = Some(joints.len() - 1);
            }
        }
        let origin = joints.first().map_or(DVec3::ZERO, |hips| hips.start.position);
        Ok(Self { rig, joints, origin })
    }

    /// Where a component's last joint or tip is before the pull.
    pub(super) fn end_position(&self, component: &Component) -> DVec3 {
        self.joints[self.end_of(component).index()].start.position
    }

    /// Where each joint is once the body reaches for the targets.
    pub(super) fn solve(
        &self,
        planted: &[&Component],
        targets: &[PullTarget<'_>],
    ) -> Result<Vec<ScenePlacement>, flexor::Error> {
        let parents: Vec<_> = self.joints.iter().map(|joint| joint.parent).collect();
        let rest = self.local_transforms(|joint| joint.rest, self.joints[0].rest.position);
        let skeleton = Skeleton::new(&parents, &rest)?;

        let mut builder = Body::builder(&skeleton, Bone::new(0))
            .free_top()
            .all_limits(self.limits(&skeleton)?)
            .lenient_limits()
            .restarts(Restarts::Never)
            .tolerance(SOLVE_TOLERANCE);
        for (index, joint) in self.joints.iter().enumerate() {
            if joint.component.limb().is_none_or(RigLimb::is_chain) {
                builder = builder.stiffness(Bone::new(index), TRUNK_STIFFNESS);
            }
        }
        let goal_at = |position: DVec3| Goal::at((position - self.origin).as_vec3());
        let mut goals = Vec::new();
        for component in planted {
            builder = builder.effector(self.end_of(component));
            goals.push(goal_at(self.end_position(component)));
        }
        for target in targets {
            let effector = Effector::new(self.end_of(target.component));
            builder = builder.effector(effector.with_strength(DRAG_STRENGTH));
            goals.push(goal_at(target.position));
        }
        let solver = builder.build()?;

        let mut pose = Pose::from(self.local_transforms(|joint| joint.start, self.origin));
        solver.solve(&mut pose, &goals, &mut solver.scratch());
        let model = ModelPose::new(&skeleton, &pose);
        let in_scene = |bone| ScenePlacement {
            position: self.origin + model.position(bone).as_dvec3(),
            rotation: model.rotation(bone).as_dquat(),
        };
        Ok(skeleton.bones().map(in_scene).collect())
    }

    fn bones_of(&self, component: &Component) -> Vec<Bone> {
        let is_own = |&index: &usize| self.joints[index].component.id == component.id;
        (0..self.joints.len()).filter(is_own).map(Bone::new).collect()
    }

    fn end_of(&self, component: &Component) -> Bone {
        let last = self.joints.iter().rposition(|joint| joint.component.id == component.id);
        Bone::new(last.unwrap_or(0))
    }

    /// Each joint in its parent's space, and the hips relative to `origin`.
    fn local_transforms(
        &self,
        placement_of: fn(&ProxyJoint<'a>) -> ScenePlacement,
        origin: DVec3,
    ) -> Vec<Transform> {
        let model_space = ScenePlacement { position: origin, rotation: DQuat::IDENTITY };
        let local = |joint: &ProxyJoint<'a>| {
            let own = placement_of(joint);
            let parent =
                joint.parent.map_or(model_space, |index| placement_of(&self.joints[index]));
            let to_parent = parent.rotation.inverse();
            Transform::at((to_parent * (own.position - parent.position)).as_vec3())
                .with_rotation((to_parent * own.rotation).normalize().as_quat())
        };
        self.joints.iter().map(local).collect()
    }

    /// A person's ranges for spines, clavicles, arms and a biped's legs, and plain hinges for every
    /// other limb. The hips are free.
    fn limits(&self, skeleton: &Skeleton) -> Result<Vec<(Bone, Limits)>, flexor::Error> {
        let mut humanoid = HumanoidLimits::new(skeleton, self.rig.forward(), self.rig.up());
        let mut hinges = Vec::new();
        for first_joint in self.joints[1..].iter().filter(|it| it.handle == HandleKind::Joint(0)) {
            let component = first_joint.component;
            let part = component.part();
            let is_biped_leg = part.role == Role::Leg && part.place.is_none();
            let bones = self.bones_of(component);
            let joints = self.rig.anatomy().limb(part).map_or(&[][..], |limb| &limb.joints);
            if let Some(hinge) = joints.get(1).and_then(|joint| joint.hinge) {
                humanoid = humanoid.with_hinge(bones[1], hinge);
            }
            match (component.limb(), &bones[..]) {
                (None, _) => humanoid = humanoid.clavicle(bones[0]),
                (Some(limb), [joints @ .., _tip]) if limb.is_chain() => {
                    humanoid = humanoid.spine(joints);
                }
                (_, &[shoulder, elbow, wrist]) if part.role == Role::Arm => {
                    humanoid = humanoid.arm([shoulder, elbow, wrist]);
                }
                (_, &[hip, knee, ankle]) if is_biped_leg => {
                    humanoid = humanoid.leg([hip, knee, ankle]);
                }
                (Some(limb), _) => hinges.extend(self.hinge_limits(limb, &bones)),
            }
        }
        Ok(humanoid.build()?.into_iter().chain(hinges).collect())
    }

    /// Lets each joint between two segments bend from straight to [`DEEPEST_BEND`].
    fn hinge_limits(&self, limb: &RigLimb, bones: &[Bone]) -> Vec<(Bone, Limits)> {
        let mut limits = Vec::new();
        for inner in 1..bones.len() - 1 {
            // A joint's hinge is kept by the joint above it, in that one's axes.
            let above = &limb.joints[inner - 1];
            let above_at_rest = self.joints[bones[inner - 1].index()].rest.rotation.as_quat();
            let axis = above_at_rest * above.next_hinge;
            // Limits are radians from rest, and `next_bend` is tan(bend / 2) at rest.
            let bend_at_rest = 2.0 * above.next_bend.atan();
            let straightest = (-bend_at_rest).min(0.0);
            let deepest = (DEEPEST_BEND.to_radians() as f32 - bend_at_rest).max(0.0);
            limits.push((bones[inner], Limits::hinge(axis, straightest, deepest)));
        }
        limits
    }
}

/// Where a joint's handle or a chain's tip is at rest. Poles and a head's target are no joints.
fn rest_position(rig: &Rig, component: &Component, handle: &Handle) -> Option<DVec3> {
    match (handle.kind, component.limb()) {
        (HandleKind::Joint(joint), Some(limb)) => Some(limb.rest_position(rig.figure(), joint)),
        (HandleKind::Joint(_), None) => Some(rig.figure().position(handle.bone()?)),
        (HandleKind::Tip, Some(chain)) => {
            Some(chain.rest_position(rig.figure(), chain.segment_count()))
        }
        (HandleKind::Tip, None) | (HandleKind::Pole, _) => None,
    }
}
