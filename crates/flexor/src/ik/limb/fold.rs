//! The solver for a leg of three or more segments. Its stages are in `solve_lanes`, and its search
//! is in [`kernel::fold()`].

use glam::Vec3;

use super::even::{EvenLimb, local_after, write_joint};
use super::{IkLimb, KernelGoal, joints_of};
use crate::anatomy::LimbAnatomy;
use crate::ik::goal::LaneGoal;
use crate::ik::kernel::{self, Folding, Segment, end_of, rotate_all};
use crate::ik::outcome::LaneOutcome;
use crate::ik::{Goal, Outcome, Status};
use crate::wide::{Lane, LaneMask, LanePoseMut, OneLanePose, Q, V3};
use crate::{Bone, Error, PoseWrite, Skeleton};

/// The most joints that a leg may have. Working memory is on the stack.
pub(super) const MAX_JOINTS: usize = 33;

/// A leg of more segments than this is left to the general solve, which keeps the lanes' memory
/// small.
const MAX_LANE_SEGMENTS: usize = 5;

/// Brings a leg of three or more segments to a goal by folding all its joints together, as a dog's
/// or a horse's does.
///
/// The joints keep the proportions of bend that the pose gives them, never pass through each other,
/// and are all straight at full reach. The pole and the goal's twist swivel the whole leg.
#[derive(Clone, Debug)]
pub struct Fold(pub(in crate::ik) IkLimb);

/// Changes to a [`Fold`]'s shape that leave its end where it is. Each is an offset from the shape
/// that the input pose gives, so it applies again if a result is fed back. The default changes
/// nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FoldShape {
    pub(in crate::ik) pitch: f32,
    pub(in crate::ik) bow: f32,
    pub(in crate::ik) twist: f32,
}

impl FoldShape {
    /// Shifts the fold toward the knee (up to 1) or the hock (down to -1). It fades out toward full
    /// reach and full compression.
    #[must_use]
    pub fn with_pitch(self, pitch: f32) -> Self {
        Self { pitch, ..self }
    }

    /// Rotates the lower segments about the line from the knee to the foot, in radians.
    #[must_use]
    pub fn with_bow(self, bow: f32) -> Self {
        Self { bow, ..self }
    }

    /// Rotates the upper segments about the line from the hip to the hock, in radians.
    #[must_use]
    pub fn with_twist(self, twist: f32) -> Self {
        Self { twist, ..self }
    }
}

impl Fold {
    /// Takes from 3 to 33 joints, from the hip down to the foot. Other bones may lie between them.
    ///
    /// A joint that rests bent by over 15 degrees bends that way. Otherwise the first inner joint
    /// bends as a [`TwoBone`](super::TwoBone)'s does, and each later one against the one above it.
    ///
    /// # Errors
    /// There are too few or too many, one is out of range, they are not a chain, or two rest at the
    /// same place.
    pub fn new(skeleton: &Skeleton, joints: &[Bone]) -> Result<Self, Error> {
        if !(3..=MAX_JOINTS).contains(&joints.len()) {
            let problem = format!("needs from 3 to {MAX_JOINTS} joints, but has {}", joints.len());
            return Err(Error::Invalid { what: "a folding leg".to_owned(), problem });
        }
        IkLimb::new(skeleton, joints).map(Self)
    }

    /// A solver for one of an [anatomy](crate::anatomy)'s limbs, which bends as that says.
    ///
    /// # Errors
    /// The limb has no end bone, or as [`new`](Self::new).
    pub fn from_anatomy(skeleton: &Skeleton, limb: &LimbAnatomy) -> Result<Self, Error> {
        Self::new(skeleton, &joints_of(skeleton, limb)?)?.0.with_hinges_of(limb).map(Self)
    }

    /// The way that one joint points as it bends, in model space at rest.
    ///
    /// # Errors
    /// The bone is not an inner joint of the leg, or the direction is zero, not finite or along the
    /// segment above it.
    pub fn with_bend_direction(
        self,
        joint: Bone,
        direction: impl Into<Vec3>,
    ) -> Result<Self, Error> {
        self.0.with_bend_direction(joint, direction.into()).map(Self)
    }

    /// The same, as the axis in model space at rest about which a right-handed rotation bends the
    /// joint.
    ///
    /// # Errors
    /// As [`with_bend_direction`](Self::with_bend_direction).
    pub fn with_hinge(self, joint: Bone, axis: impl Into<Vec3>) -> Result<Self, Error> {
        self.0.with_hinge(joint, axis.into()).map(Self)
    }

    /// As [`TwoBone::with_softness`](super::TwoBone::with_softness).
    ///
    /// # Errors
    /// It is not from 0 to 1.
    pub fn with_softness(self, softness: f32) -> Result<Self, Error> {
        self.0.with_softness(softness).map(Self)
    }

    /// As [`TwoBone::with_stretch`](super::TwoBone::with_stretch).
    ///
    /// # Errors
    /// It is not from 0 to 1.
    pub fn with_stretch(self, stretch: f32) -> Result<Self, Error> {
        self.0.with_stretch(stretch).map(Self)
    }

    /// The joints that it was built with.
    pub fn joints(&self) -> &[Bone] {
        &self.0.joints
    }

    /// Brings the foot to the goal, or as near as it can get.
    pub fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        self.solve_shaped(pose, goal, FoldShape::default())
    }

    /// As [`solve`](Self::solve), then changes the leg's shape.
    pub fn solve_shaped(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        goal: Goal,
        shape: FoldShape,
    ) -> Outcome {
        if pose.bone_count() >= self.skeleton().bone_count() {
            let FoldShape { pitch, bow, twist } = shape;
            let in_lane =
                self.solve_lanes(&mut OneLanePose(&mut *pose), &goal.into(), pitch, bow, twist);
            if let Some(outcome) = in_lane.and_then(|lane| lane.outcome(Status::Softened)) {
                return outcome;
            }
        }
        self.solve_general(pose, goal, shape)
    }

    /// The solve of an evenly scaled leg, for one character or for one in each SIMD lane. `None`
    /// leaves every lane untouched.
    #[inline(always)]
    pub(in crate::ik) fn solve_lanes<L: Lane>(
        &self,
        pose: &mut impl LanePoseMut<L>,
        goal: &LaneGoal<L>,
        pitch: L,
        bow: L,
        twist: L,
    ) -> Option<LaneOutcome<L>> {
        let limb = &self.0;
        let count = limb.joints.len() - 1;
        if count > MAX_LANE_SEGMENTS || !goal.weight.above(0.0).any() {
            return None;
        }
        // A shape that is not finite makes the goal so too, which leaves its lane untouched.
        let goal =
            &LaneGoal { twist: goal.twist + (pitch + bow + twist).zero_if_finite(), ..*goal };

        // 1. Measure the goal and the segments in the hip's own space.
        let mut measured = EvenLimb::enter(limb, pose, goal);
        let zero = V3::splat(pitch.token(), Vec3::ZERO);
        let mut segments = [Segment::new(zero, zero, pitch.constant(0.0)); MAX_LANE_SEGMENTS];
        let segments = &mut segments[..count];
        let mut joint_parents = [None; MAX_LANE_SEGMENTS + 1];
        for (index, segment) in segments.iter_mut().enumerate() {
            *segment = measured.measure_segment(limb, pose, index);
            segment.hinge = segment.hinge.normalize();
            joint_parents[index + 1] = measured.rotation;
        }

        // 2. Soften the goal.
        let mut plan = measured.plan(limb, pose, goal, end_of(segments));

        // 3. Fold the leg, swing it onto the goal, swivel it toward the pole, and reshape it.
        if plan.lanes.any() {
            fold_swing_and_swivel(segments, plan.goal);
            reshape(segments, pitch.at_least(-1.0).at_most(1.0), bow, twist);
        }

        // 4. Orient the end bone.
        if goal.rotation_weight.above(0.0).any() {
            measured.orient_end(limb, pose, goal, segments[count - 1].rotation, None, &mut plan);
        }

        // 5. Write the joints. Each makes the part of its segment's rotation that the one above did
        //    not.
        for (index, &joint) in limb.joints[..count].iter().enumerate() {
            let input = pose.local(joint).rotation;
            let mut change = segments[index].rotation;
            let local = if index == 0 {
                input * change
            } else {
                change = segments[index - 1].rotation.inverse() * change;
                local_after(change, joint_parents[index], input)
            };
            let rotates = change.vector().length_squared().above(0.0);
            write_joint(pose, joint, plan.lanes & rotates, local, goal);
        }

        // 6. Stretch.
        Some(measured.stretch_and_report(limb, pose, goal, &plan, end_of(segments).length()))
    }

    /// The solve of whatever [`solve_lanes`](Self::solve_lanes) leaves.
    pub(in crate::ik) fn solve_general(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        goal: Goal,
        FoldShape { pitch, bow, twist }: FoldShape,
    ) -> Outcome {
        if !(pitch.is_finite() && bow.is_finite() && twist.is_finite()) {
            return Status::InvalidGoal.into();
        }
        // The angles are right-handed in model space, and a mirror reverses them in limb space.
        let handedness = self.0.ancestry.parent_space(pose).map_or(1.0, |space| space.handedness);
        let solve_segments = |segments: &mut [Segment<f32>], goal| {
            fold_swing_and_swivel(segments, goal);
            reshape(segments, pitch.clamp(-1.0, 1.0), bow * handedness, twist * handedness);
        };
        self.0.solve_general::<MAX_JOINTS>(pose, goal, solve_segments, fold_swing_and_swivel)
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        self.0.skeleton()
    }
}

#[inline(always)]
pub(super) fn fold_swing_and_swivel<L: Lane>(segments: &mut [Segment<L>], goal: KernelGoal<L>) {
    let end_direction = kernel::fold(segments, Folding::Hinged, goal.target, goal.tolerance);
    if goal.may_swivel() {
        let about_knee = [segments[0].vector, segments[1.min(segments.len() - 1)].vector];
        let knee_direction = kernel::bend_direction_of(
            about_knee,
            segments[0].hinge,
            goal.hinge_zone,
            end_direction,
        );
        let (swivel, swivels) = goal.swivel(end_direction, knee_direction);
        let identity = Q::identity(end_direction.token());
        rotate_all(segments, Q::select(swivels, swivel.normalize(), identity));
    }
}

/// Applies a [`FoldShape`].
#[inline(always)]
fn reshape<L: Lane>(segments: &mut [Segment<L>], pitch: L, bow: L, twist: L) {
    kernel::pitch(segments, pitch);
    kernel::bow(segments, bow);
    kernel::twist(segments, twist);
}
