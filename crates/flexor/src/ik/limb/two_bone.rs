//! The solver for an arm or a leg of two segments. Its stages are in `solve_lanes`, and its
//! trigonometry is in [`kernel::two_bone()`].

use glam::Vec3;

use super::even::{EvenLimb, local_after, write_joint};
use super::{IkLimb, KernelGoal, invalid_limb, joints_of};
use crate::anatomy::LimbAnatomy;
use crate::ik::goal::LaneGoal;
use crate::ik::kernel::{self, Segment, TwoBoneRotations, end_of, rotate_all};
use crate::ik::outcome::LaneOutcome;
use crate::ik::{Goal, Outcome, Status};
use crate::wide::{Lane, LaneMask, LanePoseMut, OneLanePose, Q};
use crate::{Bone, Error, PoseWrite, Skeleton};

/// Brings an arm or a leg to a goal in one step.
///
/// It bends the middle joint in the plane that the pose already has, takes the shortest swing to
/// the goal, then swivels the whole limb toward the pole. The hinge decides the plane only while
/// the limb is nearly straight. The end keeps its local rotation unless the goal has one.
#[derive(Clone, Debug)]
pub struct TwoBone(pub(in crate::ik) IkLimb);

impl TwoBone {
    /// Takes the hip, knee and ankle, or the shoulder, elbow and wrist. Other bones may lie
    /// between.
    ///
    /// A joint that rests bent by over 15 degrees bends that way. A slighter bend is believed too,
    /// unless the limb is a standing leg whose toes show otherwise. A straight arm's elbow points
    /// away from the figure's toes. With no toes at all, the figure is taken to stand along Y and face
    /// +Z: a limb bends forward if it is upright, and otherwise back.
    /// For any other, use [`from_anatomy`](Self::from_anatomy) or give
    /// [`with_bend_direction`](Self::with_bend_direction).
    ///
    /// # Errors
    /// A bone is out of range, they are not a chain, or two joints rest at the same place.
    pub fn new(skeleton: &Skeleton, joints: [Bone; 3]) -> Result<Self, Error> {
        IkLimb::new(skeleton, &joints).map(Self)
    }

    /// A solver for one of an [anatomy](crate::anatomy)'s limbs, which bends as that says.
    ///
    /// # Errors
    /// The limb has no end bone or does not have two segments, or as [`new`](Self::new).
    pub fn from_anatomy(skeleton: &Skeleton, limb: &LimbAnatomy) -> Result<Self, Error> {
        let [first, middle, end] = joints_of(skeleton, limb)?[..] else {
            let count = limb.joints.len();
            return Err(invalid_limb(
                limb,
                format!("needs 2 segments for TwoBone, but has {count}"),
            ));
        };
        Self::new(skeleton, [first, middle, end])?.0.with_hinges_of(limb).map(Self)
    }

    /// The way that the knee or elbow points as it bends, in model space at rest.
    ///
    /// # Errors
    /// The direction is zero, not finite or along the upper bone.
    pub fn with_bend_direction(self, direction: impl Into<Vec3>) -> Result<Self, Error> {
        let middle = self.joints()[1];
        self.0.with_bend_direction(middle, direction.into()).map(Self)
    }

    /// The same, as the axis in model space at rest about which a right-handed rotation bends the
    /// joint.
    ///
    /// # Errors
    /// The axis is zero, not finite or along the upper bone.
    pub fn with_hinge(self, axis: impl Into<Vec3>) -> Result<Self, Error> {
        let middle = self.joints()[1];
        self.0.with_hinge(middle, axis.into()).map(Self)
    }

    /// Eases into full reach, so that the joint does not snap straight. With 0.05 the end starts to
    /// trail the goal at 95% of the limb's length, and the limb is straight at 105%. The default is
    /// 0.
    ///
    /// # Errors
    /// It is not from 0 to 1.
    pub fn with_softness(self, softness: f32) -> Result<Self, Error> {
        self.0.with_softness(softness).map(Self)
    }

    /// Lengthens the limb to make up this fraction of what reach or softness leaves it short. It
    /// moves the lower joints, and never scales a bone. The default is 0.
    ///
    /// # Errors
    /// It is not from 0 to 1.
    pub fn with_stretch(self, stretch: f32) -> Result<Self, Error> {
        self.0.with_stretch(stretch).map(Self)
    }

    /// The joints that it was built with.
    pub fn joints(&self) -> [Bone; 3] {
        [0, 1, 2].map(|index| self.0.joints[index])
    }

    /// Brings the end to the goal, or as near as it can get.
    #[inline]
    pub fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        let goal = LaneGoal::from(goal);
        if pose.bone_count() >= self.skeleton().bone_count() {
            let in_lane = self.solve_lanes(&mut OneLanePose(&mut *pose), &goal);
            if let Some(outcome) = in_lane.outcome(Status::Softened) {
                return outcome;
            }
        }
        self.solve_general(pose, goal.to_goal())
    }

    /// The solve of a limb that is evenly scaled or stretched, for one character or for one in each SIMD lane.
    #[inline(always)]
    pub(in crate::ik) fn solve_lanes<L: Lane>(
        &self,
        pose: &mut impl LanePoseMut<L>,
        goal: &LaneGoal<L>,
    ) -> LaneOutcome<L> {
        let limb = &self.0;

        // 1. Measure the goal and both segments in the hip's own space.
        let mut measured = EvenLimb::enter(limb, pose, goal);
        let upper = measured.measure_segment(limb, pose, 0);
        let knee_parent = measured.rotation;
        let lower = measured.measure_segment(limb, pose, 1);
        let mut segments = [upper, lower];
        let stretch = measured.enter_stretched_space(limb, pose, &mut segments);

        // 2. Soften the goal.
        let mut plan = measured.plan(limb, pose, goal, end_of(&segments));

        // 3. Bend the knee, swing the limb onto the goal, and swivel it toward the pole.
        //    In a stretched limb, the bend changes the lower segment's length.
        if let Some(stretch) = &stretch {
            let vectors = [segments[0].vector, segments[1].vector];
            let (fitted, is_simple) =
                stretch.lower_at(vectors, segments[0].hinge, plan.goal.target.length());
            segments[1].vector = fitted;
            measured.measure_length(&segments);
            plan.lanes = plan.lanes & (is_simple | !stretch.lanes);
        }
        let mut solved = bend_swing_and_swivel(&segments, plan.goal);
        if let Some(stretch) = &stretch {
            let (bend, arrives) =
                stretch.bend_in_limb_space(solved.bend, segments[1].vector, lower.vector);
            solved.bend = bend;
            plan.lanes = plan.lanes & (arrives | !stretch.lanes);
        }

        // 4. Orient the end bone.
        if goal.rotation_weight.above(0.0).any() {
            let stretched = stretch.as_ref().map(|stretch| (stretch, solved.bend));
            measured.orient_end(limb, pose, goal, solved.swing * solved.bend, stretched, &mut plan);
        }

        // 5. Write both joints' local rotations, blended by the goal's weight.
        let hip = limb.joints[0];
        let knee = limb.joints[1];
        let hip_local = pose.local(hip).rotation * solved.swing;
        let knee_local = local_after(solved.bend, knee_parent, pose.local(knee).rotation);
        write_joint(pose, hip, plan.lanes & solved.swings, hip_local, goal);
        write_joint(pose, knee, plan.lanes & solved.bends, knee_local, goal);

        // 6. Stretch.
        measured.stretch_and_report(limb, pose, goal, &plan, solved.end_distance)
    }

    /// The solve of whatever [`solve_lanes`](Self::solve_lanes) leaves.
    #[inline(always)]
    pub(in crate::ik) fn solve_general(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        goal: Goal,
    ) -> Outcome {
        self.0.solve_general::<3>(pose, goal, solve_segments, solve_segments)
    }

    #[inline]
    pub(crate) fn skeleton(&self) -> &Skeleton {
        self.0.skeleton()
    }
}

/// The rotations that solve two segments, not normalised. The swivel is included in the swing.
#[inline(always)]
fn bend_swing_and_swivel<L: Lane>(
    segments: &[Segment<L>],
    goal: KernelGoal<L>,
) -> TwoBoneRotations<L> {
    let mut solved = kernel::unnormalized_two_bone(
        [segments[0].vector, segments[1].vector],
        segments[0].hinge,
        goal.hinge_zone,
        goal.target,
        goal.tolerance,
    );
    if goal.may_swivel() {
        let (swivel, swivels) = goal.swivel(solved.direction, solved.bend_direction);
        solved.swing = Q::select(swivels, swivel * solved.swing, solved.swing);
        solved.swings = solved.swings | swivels;
    }
    solved
}

/// Applies [`bend_swing_and_swivel`] to the segments.
#[inline(always)]
fn solve_segments(segments: &mut [Segment<f32>], goal: KernelGoal<f32>) {
    let solved = bend_swing_and_swivel(segments, goal).normalized();
    segments[1].rotate_by(solved.bend);
    rotate_all(segments, solved.swing);
}
