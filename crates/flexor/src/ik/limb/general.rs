//! The general way between a pose and the kernel: one character at a time, through matrices, for
//! any limb at all, even a mirrored or unevenly scaled one. It also says why a goal cannot be used.
//!
//! Limb space here has the axes of the first joint's parent. `N` is the most joints that the limb
//! may have, since working memory is on the stack.

use glam::{Affine3A, Mat3A, Quat, Vec3};

use super::{AT_GOAL, AT_GOAL_ROTATION, IkLimb, KERNEL_TOLERANCE, KernelGoal, REACHED};
use crate::even_scale::{EVEN_TO_ROUNDING, is_even};
use crate::ik::goal::weighted_rotation;
use crate::ik::kernel::{Segment, end_of, stretch_factor};
use crate::ik::space::NestedSpace;
use crate::ik::{Goal, Outcome, Status};
use crate::model::rotation_of;
use crate::{PoseRead, PoseWrite};

/// Uneven scale inside a limb changes its segments as they rotate, so the solve is repeated, at
/// most this many times.
const UNEVEN_PASSES: usize = 32;

/// A posed limb in limb space.
struct GeneralLimb<const N: usize> {
    segments: [Segment<f32>; N],
    /// For each joint, its parent's axes.
    parent_axes: [Mat3A; N],
    length: f32,
    /// The end in model space, with the bits that a `ModelPose` would have.
    model_end: Vec3,
    is_uneven: bool,
}

impl IkLimb {
    /// `solve_segments` brings the segments to the goal. `refine` does so again, with nothing that
    /// would apply twice.
    #[cold]
    #[inline(never)]
    pub(super) fn solve_general<const N: usize>(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        goal: Goal,
        solve_segments: impl Fn(&mut [Segment<f32>], KernelGoal<f32>),
        refine: impl Fn(&mut [Segment<f32>], KernelGoal<f32>),
    ) -> Outcome {
        let (goal, rotation_normalized) = match goal.checked() {
            Ok(checked) => checked,
            Err(status) => return status.into(),
        };
        match self.solve_checked::<N>(pose, &goal, solve_segments, refine) {
            Some(outcome) => Outcome { rotation_normalized, ..outcome },
            None => Status::InvalidPose.into(),
        }
    }

    /// `None` if the pose cannot be used.
    #[inline]
    fn solve_checked<const N: usize>(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        goal: &Goal,
        solve_segments: impl Fn(&mut [Segment<f32>], KernelGoal<f32>),
        refine: impl Fn(&mut [Segment<f32>], KernelGoal<f32>),
    ) -> Option<Outcome> {
        // 1. Measure the limb and the goal in limb space.
        let count = self.joints.len() - 1;
        let parent = self.ancestry.parent_space(pose)?;
        let mut limb = self.measure::<N>(pose, &parent)?;
        let origin = pose.local(self.joints[0]).translation;
        let goal_point = parent.inner_point(goal.position) - origin;
        let goal_distance = goal_point.length();
        let length = limb.length;
        let end = Vec3::from(end_of(&limb.segments[..count]));

        // 2. Soften the goal, and keep the end where it is if it is there already. The goal may
        //    have been read from model matrices, so it is compared with the end that they give too.
        let softened = self.softened_distance(goal_distance, end.length(), length);
        let is_softened = softened < goal_distance;
        let target = if is_softened { goal_point * (softened / goal_distance) } else { goal_point };
        let model_miss = parent.inner_vector(goal.position - limb.model_end).length();
        let is_near = model_miss.min(end.distance(goal_point)) <= AT_GOAL * length;
        let at_goal = is_near && (target == goal_point || self.stretch == 1.0);
        let stays = at_goal || end.distance(target) <= AT_GOAL * length;
        let kernel_goal = KernelGoal {
            target: if stays { end } else { target }.into(),
            pole: (parent.inner_point(goal.pole.unwrap_or(Vec3::ZERO)) - origin).into(),
            pole_weight: if goal.pole.is_some() { goal.pole_weight } else { 0.0 },
            twist: goal.twist * parent.handedness,
            tolerance: KERNEL_TOLERANCE * length,
            hinge_zone: self.hinges[0].zone,
        };

        // 3. Bend, swing and swivel, and write the result at full weight.
        let mut inputs = [Quat::IDENTITY; N];
        for (input, &joint) in inputs.iter_mut().zip(&self.joints) {
            *input = pose.local(joint).rotation;
        }
        solve_segments(&mut limb.segments[..count], kernel_goal);
        self.write_joints(pose, &limb)?;
        if limb.is_uneven {
            let without_swivel = KernelGoal { pole_weight: 0.0, twist: 0.0, ..kernel_goal };
            self.converge(pose, &parent, &mut limb, without_swivel, refine);
        }

        // 4. Orient the end bone.
        if let Some(rotation) = goal.rotation.filter(|_| goal.rotation_weight > 0.0) {
            self.orient_end(pose, &parent, rotation, goal.rotation_weight);
        }

        // 5. Stretch, and blend with the input.
        let reach = softened.min(limb.length);
        let growth = if at_goal { 1.0 } else { stretch_factor(goal_distance, reach, self.stretch) };
        self.stretch_and_blend(pose, &inputs, growth, goal.weight);

        // 6. Say what happened.
        let unstretched_end = Vec3::from(end_of(&limb.segments[..count]));
        let end = unstretched_end * growth;
        let status = if at_goal || end.distance(goal_point) <= REACHED * length {
            Status::Reached
        } else if unstretched_end.distance(target) <= REACHED * length {
            Status::Softened
        } else {
            Status::OutOfReach
        };
        Some(Outcome::new(status, parent.to_outer.transform_vector3(end - goal_point).length()))
    }

    /// `None` if a segment has no length, or a bone is not finite.
    #[inline]
    fn measure<const N: usize>(
        &self,
        pose: &(impl PoseRead + ?Sized),
        parent: &NestedSpace,
    ) -> Option<GeneralLimb<N>> {
        let zero = Vec3::ZERO.into();
        let mut segments = [Segment::new(zero, zero, 0.0); N];
        let mut parent_axes = [Mat3A::IDENTITY; N];
        let mut length = 0.0;
        let mut is_uneven = false;

        // The present bone's axes in limb space, and its matrix in model space.
        let mut axes = Mat3A::IDENTITY;
        let mut model = parent.to_outer;
        // The axes of the last joint that was passed, and the vector from it to the present bone.
        let mut joint_axes = Mat3A::IDENTITY;
        let mut vector = Vec3::ZERO;
        let mut next_joint = 0;
        for &bone in &self.bones {
            let local = pose.local(bone);
            let matrix = local.to_matrix();
            let axes_above = axes;
            axes = axes_above * matrix.matrix3;
            model *= matrix;
            vector += axes_above * local.translation;
            is_uneven |= bone != self.end() && !is_even(local.scale.abs(), EVEN_TO_ROUNDING);
            if bone != self.joints[next_joint] {
                continue;
            }
            if let Some(index) = next_joint.checked_sub(1) {
                let hinge = self.hinge_below(index);
                let axis = (joint_axes * hinge.bend_direction).cross(vector).normalize_or_zero();
                segments[index] = Segment::new(vector.into(), axis.into(), hinge.rest_bend);
                length += Some(vector.length()).filter(|length| length.is_normal())?;
            }
            parent_axes[next_joint] = axes_above;
            joint_axes = axes;
            vector = Vec3::ZERO;
            next_joint += 1;
        }
        let model_end = model.translation.into();
        let limb = GeneralLimb { segments, parent_axes, length, model_end, is_uneven };
        model.is_finite().then_some(limb)
    }

    /// Gives each joint the part of its segment's rotation that the joint above did not make. It
    /// writes all of them, or gives `None` and writes none.
    #[inline]
    fn write_joints<const N: usize>(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        limb: &GeneralLimb<N>,
    ) -> Option<()> {
        let mut locals = [None; N];
        let mut from_above = Quat::IDENTITY;
        for (index, &joint) in self.joints[..self.joints.len() - 1].iter().enumerate() {
            let whole = Quat::from(limb.segments[index].rotation);
            if whole != from_above {
                let parent = Affine3A { matrix3: limb.parent_axes[index], ..Affine3A::IDENTITY };
                let own = NestedSpace::new(parent)?.inner_rotation(from_above.conjugate() * whole);
                let local = (own * pose.local(joint).rotation).normalize();
                if !local.is_finite() {
                    return None;
                }
                locals[index] = Some(local);
            }
            from_above = whole;
        }
        for (&joint, local) in self.joints.iter().zip(locals) {
            if let Some(local) = local {
                pose.set_rotation(joint, local);
            }
        }
        Some(())
    }

    /// Measures and solves again until the end is on the target or stops moving, and leaves `limb`
    /// as the pose then has it.
    #[cold]
    fn converge<const N: usize>(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        parent: &NestedSpace,
        limb: &mut GeneralLimb<N>,
        goal: KernelGoal<f32>,
        refine: impl Fn(&mut [Segment<f32>], KernelGoal<f32>),
    ) -> Option<()> {
        let count = self.joints.len() - 1;
        let mut last_end = None;
        for _ in 0..UNEVEN_PASSES {
            *limb = self.measure(pose, parent)?;
            let end = end_of(&limb.segments[..count]);
            let is_near = |point| Vec3::from(end - point).length() <= 0.5 * AT_GOAL * limb.length;
            if is_near(goal.target) || last_end.is_some_and(is_near) {
                return Some(());
            }
            last_end = Some(end);
            refine(&mut limb.segments[..count], goal);
            self.write_joints(pose, limb)?;
        }
        *limb = self.measure(pose, parent)?;
        Some(())
    }

    /// Rotates the end bone toward a rotation in model space, by `weight`.
    #[inline]
    fn orient_end(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        limb_parent: &NestedSpace,
        model_rotation: Quat,
        weight: f32,
    ) {
        let mut to_model = limb_parent.to_outer;
        for &bone in &self.bones[..self.bones.len() - 1] {
            to_model *= pose.local(bone).to_matrix();
        }
        let Some(end_parent) = NestedSpace::new(to_model) else { return };
        let input = pose.local(self.end());
        // The bone's own mirror is taken out, since its scale will put it back.
        let model_axes =
            Mat3A::from_quat(model_rotation) * Mat3A::from_diagonal(input.scale.signum());
        let solved = rotation_of(end_parent.to_inner * model_axes);
        let change = input.rotation.conjugate() * solved;
        if change.xyz().length() * 2.0 > AT_GOAL_ROTATION {
            let solved = if change.w < 0.0 { -solved } else { solved };
            pose.set_rotation(self.end(), weighted_rotation(input.rotation, solved, weight));
        }
    }

    /// Lengthens the segments by the factor `growth`, and blends everything from the input by
    /// `weight`.
    #[inline]
    fn stretch_and_blend(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        inputs: &[Quat],
        growth: f32,
        weight: f32,
    ) {
        if weight < 1.0 {
            for (&joint, &input) in self.joints.iter().zip(inputs) {
                let solved = pose.local(joint).rotation;
                pose.set_rotation(joint, weighted_rotation(input, solved, weight));
            }
        }
        if growth > 1.0 && growth.is_finite() {
            for &bone in &self.bones[1..] {
                let translation = pose.local(bone).translation;
                pose.set_translation(bone, translation * (1.0 + (growth - 1.0) * weight));
            }
        }
    }
}
