//! The fast way between a pose and the kernel, for any number of lanes.
//!
//! If no bone in or above a limb is mirrored or scaled unevenly, quaternions alone describe it, and
//! no matrix is needed. Lanes that hold any other limb, or a goal that cannot be used as it is, are
//! left untouched for the general solve, unless they are [stretched](super::stretched).
//!
//! Limb space is here the first joint's own space, as the input pose has it.

use glam::Vec3;

use super::stretched::{LimbStretch, STRETCHED_MISS};
use super::{AT_GOAL, AT_GOAL_ROTATION, IkLimb, KERNEL_TOLERANCE, KernelGoal, REACHED};
use crate::Bone;
use crate::even_scale::{EVEN, EVEN_INSIDE_CHAIN, unevenness_of_lanes};
use crate::ik::goal::{GoalPoints, LaneGoal, MAX_DISTANCE, UNIT_TOLERANCE, weighted_lane_rotation};
use crate::ik::kernel::{Segment, stretch_factor};
use crate::ik::outcome::LaneOutcome;
use crate::wide::{Lane, LaneMask, LanePose, LanePoseMut, LaneTransform, Q, V3};

/// How far model matrices may be off, as a fraction of the distance from the origin.
const MODEL_ROUNDING: f32 = 2e-6;

/// No bend or swing moves the end by this many limb lengths, so as a tolerance it forbids them all.
const FORBIDDING_TOLERANCE: f32 = 4.0;

/// The scales of a run of bones, taken together.
#[derive(Clone, Copy)]
struct ScaleProduct<L> {
    size: L,
    /// The sum of their unevenness. A mirror counts as 1 or more.
    unevenness: L,
}

impl<L: Lane> ScaleProduct<L> {
    #[inline(always)]
    fn include(&mut self, scale: V3<L>) {
        let [x, _, _] = scale.to_array();
        let unevenness = L::select(x.above(0.0), unevenness_of_lanes(scale), x.constant(1.0));
        self.unevenness = self.unevenness + unevenness;
        self.size = self.size * x;
    }

    /// Takes the goal from a parent's space into its child's, and includes the child's scale.
    #[inline(always)]
    fn enter(&mut self, in_parent: GoalPoints<L>, child: &LaneTransform<L>) -> GoalPoints<L> {
        let before_scale = in_parent.undo_translation_and_rotation(child);
        if child.scale.is_one().all() {
            return before_scale;
        }
        self.include(child.scale);
        before_scale.undo_scale(child.scale)
    }
}

/// A limb and its goal in limb space. It is filled in on the way down, a segment at a time.
pub(super) struct EvenLimb<L: Lane> {
    goal: GoalPoints<L>,
    /// The length in model space of one unit of limb space.
    model_scale: L,
    scales_above: ScaleProduct<L>,
    scales_within: ScaleProduct<L>,
    /// Of the segments so far.
    length: L,
    /// False where a segment has no length, or a joint's rotation is far from a unit quaternion.
    is_usable: L::Mask,
    /// The rotation of the lowest bone so far. `None` is the identity, and saves a product.
    pub(super) rotation: Option<Q<L>>,
    /// Its scale. `None` is 1.
    scale: Option<V3<L>>,
}

/// What is to be done with a measured limb.
#[derive(Clone, Copy)]
pub(super) struct EvenPlan<L: Lane> {
    pub(super) goal: KernelGoal<L>,
    /// The lanes that are solved here.
    pub(super) lanes: L::Mask,
    /// The lanes whose end is on the goal already, and stays there.
    at_goal: L::Mask,
    goal_distance: L,
    /// How far out softness lets the end go.
    softened_distance: L,
}

impl<L: Lane> EvenLimb<L> {
    /// Takes the goal from model space down into the first joint.
    #[inline(always)]
    pub(super) fn enter(limb: &IkLimb, pose: &impl LanePose<L>, goal: &LaneGoal<L>) -> Self {
        let zero = goal.weight.constant(0.0);
        let unscaled = ScaleProduct { size: zero.constant(1.0), unevenness: zero };
        let mut scales_above = unscaled;
        let mut points = goal.points();
        for &bone in limb.ancestry.ancestors() {
            points = scales_above.enter(points, &pose.local(bone));
        }
        let first = pose.local(limb.joints[0]);
        let mut scales_within = unscaled;
        let points = scales_within.enter(points, &first);
        Self {
            goal: points,
            model_scale: scales_above.size * scales_within.size,
            scales_above,
            scales_within,
            length: zero,
            is_usable: is_near_unit(first.rotation),
            rotation: None,
            scale: None,
        }
    }

    /// Measures segment `index`, which must be the next one down. Its hinge is not normalised. The
    /// lowest bone is then the parent of the joint at its far end.
    #[inline(always)]
    pub(super) fn measure_segment(
        &mut self,
        limb: &IkLimb,
        pose: &impl LanePose<L>,
        index: usize,
    ) -> Segment<L> {
        let token = self.length.token();
        if index > 0 {
            let joint = pose.local(limb.joints[index]);
            self.is_usable = self.is_usable & is_near_unit(joint.rotation);
            self.descend_into(&joint);
        }
        let joint_rotation = self.rotation;

        let mut to_last_between = None;
        for &bone in &limb.between[index] {
            let local = pose.local(bone);
            let so_far = to_last_between.unwrap_or(V3::splat(token, Vec3::ZERO));
            to_last_between = Some(so_far + self.to_limb_space(local.translation));
            self.descend_into(&local);
        }
        let mut vector = self.to_limb_space(pose.local(limb.joints[index + 1]).translation);
        if let Some(to_last_between) = to_last_between {
            vector = to_last_between + vector;
        }
        self.length = self.length + vector.length();
        self.is_usable = self.is_usable & vector.length_squared().above(1e-30);

        let hinge = limb.hinge_below(index);
        let bend_direction = rotated(joint_rotation, V3::splat(token, hinge.bend_direction));
        Segment::new(vector, bend_direction.cross(vector), L::splat(token, hinge.rest_bend))
    }

    #[inline(always)]
    fn descend_into(&mut self, child: &LaneTransform<L>) {
        self.rotation = Some(match self.rotation {
            Some(above) => above * child.rotation,
            None => child.rotation,
        });
        if !child.scale.is_one().all() {
            self.scales_within.include(child.scale);
            self.scale = Some(scaled(self.scale, child.scale));
        }
    }

    /// Of a vector in the lowest bone's space.
    #[inline(always)]
    fn to_limb_space(&self, vector: V3<L>) -> V3<L> {
        rotated(self.rotation, scaled(self.scale, vector))
    }

    /// Takes both segments and the goal into stretched space, in the lanes where only the first joint
    /// and the end's parent are scaled unevenly. `None` if no lane is uneven at all.
    #[inline(always)]
    pub(super) fn enter_stretched_space(
        &mut self,
        limb: &IkLimb,
        pose: &impl LanePose<L>,
        segments: &mut [Segment<L>; 2],
    ) -> Option<LimbStretch<L>> {
        let is_even = self.scales_within.unevenness.below(EVEN_INSIDE_CHAIN);
        if is_even.all() {
            return None;
        }
        let &[first, ref others @ .., last, _] = &limb.bones[..] else { return None };
        let one = self.length.constant(1.0);
        let mut other_scales =
            ScaleProduct { size: one, unevenness: one.constant(STRETCHED_MISS / 2.0) };
        for &bone in others {
            other_scales.include(pose.local(bone).scale);
        }
        let upper = pose.local(first).scale;
        let lower = pose.local(last).scale;
        let lanes = !is_even & is_positive(upper) & is_positive(lower);
        let ones = V3::new(one, one, one);
        let upper = V3::select(lanes, upper.divided(upper.to_array()[0]), ones);

        self.scales_within.unevenness =
            L::select(lanes, other_scales.unevenness, self.scales_within.unevenness);
        self.goal =
            GoalPoints { target: self.goal.target.times(upper), pole: self.goal.pole.times(upper) };
        segments[0].hinge = segments[0].hinge.over(upper);
        segments[0].vector = segments[0].vector.times(upper);
        segments[1].vector = segments[1].vector.times(upper);
        self.measure_length(segments);
        Some(LimbStretch { lanes, upper, lower: V3::select(lanes, lower, ones) })
    }

    /// Takes the limb's length from segments that have changed.
    #[inline(always)]
    pub(super) fn measure_length(&mut self, [upper, lower]: &[Segment<L>; 2]) {
        self.length = upper.vector.length() + lower.vector.length();
    }

    /// Softens the goal, and decides which lanes can be solved here. `end` is the input's.
    #[inline(always)]
    pub(super) fn plan(
        &self,
        limb: &IkLimb,
        pose: &impl LanePose<L>,
        goal: &LaneGoal<L>,
        end: V3<L>,
    ) -> EvenPlan<L> {
        let GoalPoints { mut target, pole } = self.goal;
        let length = self.length;
        let goal_distance = target.length();
        let miss_squared = (target - end).length_squared();
        let margin = (self.scales_within.unevenness * 2.0 + AT_GOAL) * length;
        let mut at_goal = miss_squared.le(margin * margin);

        // A goal that was read from the model matrices is as far off as they are. The general solve
        // makes the same matrices, so it decides for an end that is nearly there.
        let rounding_squared = goal.position.length_squared() * (MODEL_ROUNDING * MODEL_ROUNDING);
        let model_miss_squared = miss_squared * self.model_scale * self.model_scale;
        let may_be_at_goal = !at_goal & model_miss_squared.lt(rounding_squared);

        let mut softened_distance = goal_distance;
        let mut stays = at_goal;
        if limb.softness > 0.0 {
            softened_distance = limb.softened_distance(goal_distance, end.length(), length);
            let softened = target * (softened_distance / goal_distance);
            target = V3::select(softened_distance.lt(goal_distance), softened, target);
            // Softness draws an end back from its goal, unless full stretch would return it.
            if limb.stretch != 1.0 {
                at_goal = at_goal & goal_distance.le(softened_distance);
            }
            stays = at_goal | (target - end).length_squared().le(margin * margin);
        }

        // Uneven scale above the limb shifts only the end's rotation. Within it, it moves the end.
        let lanes = goal.is_usable()
            & (goal.rotation.dot(goal.rotation) - 1.0).abs().below(UNIT_TOLERANCE)
            & self.scales_above.unevenness.below(EVEN)
            & self.scales_within.unevenness.below(EVEN_INSIDE_CHAIN)
            & (goal_distance + length).below(MAX_DISTANCE)
            & pole.length_squared().below(MAX_DISTANCE * MAX_DISTANCE)
            & pose.local(limb.end()).is_usable()
            & self.is_usable
            & !may_be_at_goal;
        let tolerance = L::select(
            stays,
            length.constant(FORBIDDING_TOLERANCE),
            length.constant(KERNEL_TOLERANCE),
        );
        let goal = KernelGoal {
            target,
            pole,
            pole_weight: goal.pole_weight.at_most(1.0),
            twist: goal.twist,
            tolerance: length * tolerance,
            hinge_zone: length.constant(limb.hinges[0].zone),
        };
        EvenPlan { goal, lanes, at_goal, goal_distance, softened_distance }
    }

    /// Gives the end bone the goal's rotation. Call it before the joints are written, with what the
    /// solve has rotated the last segment by, which need not be normalised. Lanes whose end bone is
    /// mirrored are taken out of the plan. A stretched limb comes with its middle joint's bend.
    #[inline(always)]
    pub(super) fn orient_end(
        &self,
        limb: &IkLimb,
        pose: &mut impl LanePoseMut<L>,
        goal: &LaneGoal<L>,
        last_segment_rotation: Q<L>,
        stretched: Option<(&LimbStretch<L>, Q<L>)>,
        plan: &mut EvenPlan<L>,
    ) {
        // The solved rotation of the end's parent: in limb space, and then up into model space.
        let input_parent = self.rotation.unwrap_or(Q::identity(self.length.token()));
        let mut parent = last_segment_rotation.normalize() * input_parent;
        for &bone in [limb.joints[0]].iter().chain(limb.ancestry.ancestors().iter().rev()) {
            parent = pose.local(bone).rotation * parent;
        }

        let end = pose.local(limb.end());
        let has_rotation = goal.rotation_weight.above(0.0);
        plan.lanes = plan.lanes & (is_positive(end.scale) | !has_rotation);

        let mut solved = parent.inverse() * goal.rotation;
        if let Some((stretch, bend)) = stretched {
            solved = stretch.end_rotation(solved, bend * input_parent);
        }

        // Of the two quaternions for the local rotation, take the one nearer to the input's.
        let change = end.rotation.inverse() * solved;
        let solved = Q::select(change.w().below(0.0), -solved, solved);
        let unevenness = self.scales_above.unevenness + self.scales_within.unevenness;
        let rotates = change.angle_exceeds(unevenness * 2.0 + AT_GOAL_ROTATION);
        let weight = goal.rotation_weight.at_most(1.0) * goal.weight.at_most(1.0);
        let rotation = weighted_lane_rotation(end.rotation, solved, weight);
        pose.set_rotation(limb.end(), plan.lanes & has_rotation & rotates, rotation);
    }

    /// Stretches a limb whose solved end is `end_distance` from its first joint, and says what
    /// happened.
    #[inline(always)]
    pub(super) fn stretch_and_report(
        &self,
        limb: &IkLimb,
        pose: &mut impl LanePoseMut<L>,
        goal: &LaneGoal<L>,
        plan: &EvenPlan<L>,
        end_distance: L,
    ) -> LaneOutcome<L> {
        let EvenPlan { lanes, at_goal, goal_distance, softened_distance, .. } = *plan;
        let length = self.length;
        let mut miss = end_distance - goal_distance;
        if limb.stretch > 0.0 {
            let stretch = length.constant(limb.stretch);
            let growth = stretch_factor(goal_distance, softened_distance.min(length), stretch);
            let grows = lanes & !at_goal & growth.above(1.0);
            miss = L::select(grows, end_distance * growth - goal_distance, miss);
            let weighted_growth = (growth - 1.0) * goal.weight.at_most(1.0) + 1.0;
            for &bone in &limb.bones[1..] {
                pose.set_translation(bone, grows, pose.local(bone).translation * weighted_growth);
            }
        }
        LaneOutcome {
            solved: lanes,
            reached: at_goal | miss.abs().le(length * REACHED),
            held: (end_distance - softened_distance).abs().le(length * REACHED),
            miss: miss.abs() * self.model_scale,
        }
    }
}

/// A joint's local rotation once `change` is applied to it. `change`, and the rotation of the
/// joint's `parent`, are in limb space.
#[inline(always)]
pub(super) fn local_after<L: Lane>(change: Q<L>, parent: Option<Q<L>>, input: Q<L>) -> Q<L> {
    match parent {
        Some(parent) => parent.inverse().rotate_axis_of(change) * input,
        None => change * input,
    }
}

/// Writes a joint's solved local rotation in the given lanes, blended by the goal's weight.
#[inline(always)]
pub(super) fn write_joint<L: Lane>(
    pose: &mut impl LanePoseMut<L>,
    joint: Bone,
    lanes: L::Mask,
    solved: Q<L>,
    goal: &LaneGoal<L>,
) {
    let input = pose.local(joint).rotation;
    pose.set_rotation(joint, lanes, weighted_lane_rotation(input, solved, goal.weight));
}

#[inline(always)]
fn rotated<L: Lane>(rotation: Option<Q<L>>, vector: V3<L>) -> V3<L> {
    match rotation {
        Some(rotation) => rotation * vector,
        None => vector,
    }
}

#[inline(always)]
fn scaled<L: Lane>(scale: Option<V3<L>>, vector: V3<L>) -> V3<L> {
    match scale {
        Some(scale) => vector.times(scale),
        None => vector,
    }
}

#[inline(always)]
fn is_positive<L: Lane>(scale: V3<L>) -> L::Mask {
    let [x, y, z] = scale.to_array();
    x.min(y).min(z).above(0.0)
}

#[inline(always)]
fn is_near_unit<L: Lane>(rotation: Q<L>) -> L::Mask {
    (rotation.dot(rotation) - 1.0).abs().below(0.75)
}
