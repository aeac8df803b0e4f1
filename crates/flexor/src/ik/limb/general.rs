//! Any limb at all, mirrored or unevenly scaled, for one character: from a pose to the kernels'
//! segments in the space of the limb's parent, and back. `N` is the most joints that it may have.

use glam::{Affine3A, Mat3A, Quat, Vec3};

use super::steps::Ask;
use super::{Limb, REACHED, SETTLED, SETTLED_TURN};
use crate::ik::kernel::{Segment, end_of, stretch_factor};
use crate::ik::mount::{Space, weighted};
use crate::ik::{Goal, Outcome, Status};
use crate::model::rotation_of;
use crate::{PoseRead, PoseWrite};

/// Uneven scale inside a limb makes its segments change as they turn, so it takes several passes.
const UNEVEN_PASSES: usize = 32;

/// A posed limb in its parent's space, with the first joint at the origin.
struct Measured<const N: usize> {
    segments: [Segment<f32>; N],
    /// For each joint, its parent's axes.
    parents: [Mat3A; N],
    length: f32,
    /// In model space, with the bits that a `ModelPose` would have.
    model_end: Vec3,
    uneven: bool,
}

impl Limb {
    /// `shape` poses the segments. `refine` does so again, with nothing that would apply twice.
    #[cold]
    #[inline(never)]
    pub(super) fn solve_general<const N: usize>(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        goal: Goal,
        shape: impl Fn(&mut [Segment<f32>], Ask<f32>),
        refine: impl Fn(&mut [Segment<f32>], Ask<f32>),
    ) -> Outcome {
        match goal.checked() {
            Ok((goal, rotation_normalized)) => self
                .run::<N>(pose, &goal, shape, refine)
                .map_or(Status::InvalidPose.into(), |it| Outcome { rotation_normalized, ..it }),
            Err(status) => status.into(),
        }
    }

    #[inline]
    fn run<const N: usize>(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        goal: &Goal,
        shape: impl Fn(&mut [Segment<f32>], Ask<f32>),
        refine: impl Fn(&mut [Segment<f32>], Ask<f32>),
    ) -> Option<Outcome> {
        let count = self.joints.len() - 1;
        let space = self.mount.space(pose)?;
        let mut limb = self.measure::<N>(pose, &space)?;
        let origin = pose.local(self.joints[0]).translation;
        let (wanted, length) = (space.point(goal.position) - origin, limb.length);
        let distance = wanted.length();
        let end = Vec3::from(end_of(&limb.segments[..count]));
        let softened = self.softened(distance, end.length(), length);
        let target = if softened < distance { wanted * (softened / distance) } else { wanted };

        let off_goal =
            space.vector(goal.position - limb.model_end).length().min(end.distance(wanted));
        let arrived = off_goal <= SETTLED * length && (target == wanted || self.stretch == 1.0);
        let settled = arrived || end.distance(target) <= SETTLED * length;
        let ask = Ask {
            target: if settled { end } else { target }.into(),
            pole: (space.point(goal.pole.unwrap_or(Vec3::ZERO)) - origin).into(),
            pole_weight: if goal.pole.is_some() { goal.pole_weight } else { 0.0 },
            twist: goal.twist * space.handedness,
            tolerance: 0.25 * SETTLED * length,
            hinge_zone: self.hinges[0].zone,
        };
        let mut inputs = [Quat::IDENTITY; N];
        for (input, &joint) in inputs.iter_mut().zip(&self.joints) {
            *input = pose.local(joint).rotation;
        }
        shape(&mut limb.segments[..count], ask);
        self.write_turns(pose, &limb)?;
        if limb.uneven {
            self.converge(
                pose,
                &space,
                &mut limb,
                Ask { pole_weight: 0.0, twist: 0.0, ..ask },
                refine,
            );
        }
        if let Some(rotation) = goal.rotation.filter(|_| goal.rotation_weight > 0.0) {
            self.orient_end(pose, &space, rotation, goal.rotation_weight);
        }
        let spanned = softened.min(limb.length);
        let growth = if arrived { 1.0 } else { stretch_factor(distance, spanned, self.stretch) };
        self.finish(pose, &inputs, growth, goal.weight);

        let unstretched = Vec3::from(end_of(&limb.segments[..count]));
        let end = unstretched * growth;
        let status = if arrived || end.distance(wanted) <= REACHED * length {
            Status::Reached
        } else if unstretched.distance(target) <= REACHED * length {
            Status::Softened
        } else {
            Status::OutOfReach
        };
        Some(Outcome::new(status, space.outward.transform_vector3(end - wanted).length()))
    }

    #[inline]
    fn measure<const N: usize>(
        &self,
        pose: &(impl PoseRead + ?Sized),
        space: &Space,
    ) -> Option<Measured<N>> {
        let zero = Vec3::ZERO.into();
        let mut segments = [Segment::new(zero, zero, 0.0); N];
        let mut parents = [Mat3A::IDENTITY; N];
        let (mut axes, mut joint_axes, mut model) =
            (Mat3A::IDENTITY, Mat3A::IDENTITY, space.outward);
        let (mut joint, mut vector, mut length, mut uneven) = (0, Vec3::ZERO, 0.0, false);
        for &bone in &self.path {
            let local = pose.local(bone);
            let (parent, matrix) = (axes, local.to_matrix());
            (axes, model) = (parent * matrix.matrix3, model * matrix);
            vector += parent * local.translation;
            let size = local.scale.abs();
            uneven |= bone != self.end() && size.max_element() > size.min_element() * 1.000_000_3;
            if bone != self.joints[joint] {
                continue;
            }
            if joint > 0 {
                // The last segment has no joint of its own, and only carries a hinge along.
                let hinge = self.hinges.get(joint - 1).unwrap_or(&self.hinges[0]);
                let axis = (joint_axes * hinge.front).cross(vector).normalize_or_zero();
                segments[joint - 1] = Segment::new(vector.into(), axis.into(), hinge.rest_bend);
                length += Some(vector.length()).filter(|length| length.is_normal())?;
            }
            (parents[joint], joint_axes, vector, joint) = (parent, axes, Vec3::ZERO, joint + 1);
        }
        let model_end = model.translation.into();
        model.is_finite().then_some(Measured { segments, parents, length, model_end, uneven })
    }

    /// Gives each joint the part of its segment's turn that the joint above did not make. It writes
    /// all of them or none.
    #[inline]
    fn write_turns<const N: usize>(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        limb: &Measured<N>,
    ) -> Option<()> {
        let (mut rotations, mut above) = ([None; N], Quat::IDENTITY);
        for (index, &joint) in self.joints[..self.joints.len() - 1].iter().enumerate() {
            let turn = Quat::from(limb.segments[index].turn);
            if turn != above {
                let parent = Affine3A { matrix3: limb.parents[index], ..Affine3A::IDENTITY };
                let own = Space::new(parent)?.turn(above.conjugate() * turn);
                let rotation = (own * pose.local(joint).rotation).normalize();
                rotations[index] = Some(Some(rotation).filter(|it| it.is_finite())?);
            }
            above = turn;
        }
        for (&joint, rotation) in self.joints.iter().zip(rotations) {
            if let Some(rotation) = rotation {
                pose.set_rotation(joint, rotation);
            }
        }
        Some(())
    }

    /// Solves again until the end settles, and leaves `limb` as the pose then has it.
    #[cold]
    fn converge<const N: usize>(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        space: &Space,
        limb: &mut Measured<N>,
        ask: Ask<f32>,
        refine: impl Fn(&mut [Segment<f32>], Ask<f32>),
    ) -> Option<()> {
        let count = self.joints.len() - 1;
        let mut last_end = None;
        for _ in 0..UNEVEN_PASSES {
            *limb = self.measure(pose, space)?;
            let end = end_of(&limb.segments[..count]);
            let near = |point| Vec3::from(end - point).length() <= 0.5 * SETTLED * limb.length;
            if near(ask.target) || last_end.replace(end).is_some_and(near) {
                return Some(());
            }
            refine(&mut limb.segments[..count], ask);
            self.write_turns(pose, limb)?;
        }
        *limb = self.measure(pose, space)?;
        Some(())
    }

    #[inline]
    fn orient_end(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        space: &Space,
        rotation: Quat,
        weight: f32,
    ) {
        let above = self.path[..self.path.len() - 1].iter();
        let parent =
            above.fold(space.outward, |matrix, &bone| matrix * pose.local(bone).to_matrix());
        let (Some(parent), local) = (Space::new(parent), pose.local(self.end())) else { return };
        let axes = Mat3A::from_quat(rotation) * Mat3A::from_diagonal(local.scale.signum());
        let solved = rotation_of(parent.inward * axes);
        let turn = local.rotation.conjugate() * solved;
        if turn.xyz().length() * 2.0 > SETTLED_TURN {
            let solved = if turn.w < 0.0 { -solved } else { solved };
            pose.set_rotation(self.end(), weighted(local.rotation, solved, weight));
        }
    }

    /// Lengthens the segments by `growth`, and blends everything from the input by `weight`.
    #[inline]
    fn finish(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        inputs: &[Quat],
        growth: f32,
        weight: f32,
    ) {
        if weight < 1.0 {
            for (&joint, &input) in self.joints.iter().zip(inputs) {
                pose.set_rotation(joint, weighted(input, pose.local(joint).rotation, weight));
            }
        }
        if growth > 1.0 && growth.is_finite() {
            for &bone in &self.path[1..] {
                let translation = pose.local(bone).translation;
                pose.set_translation(bone, translation * (1.0 + (growth - 1.0) * weight));
            }
        }
    }
}
