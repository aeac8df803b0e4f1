//! Cyclic coordinate descent. Vectors are in tree space unless their names say otherwise.

use std::f32::consts::PI;

use glam::{Quat, Vec2, Vec3A};

use super::Chain;
use super::damped::descend;
use super::passes::{
    PASSES_BEFORE_MOMENTUM, arc_with_lengths, end_position, goal_position, joint_arc,
    repeat_keeping_best,
};
use crate::ik::iterative::{PosedTree, SizedPose};
use crate::ik::{Goal, Outcome, Restarts};
use crate::{Error, PoseWrite};

/// Cyclic coordinate descent: each joint in turn, from the end upward, swings the end toward the
/// goal. The tip curls first, which suits tails and tentacles. It is slow to straighten.
#[derive(Clone, Debug)]
pub struct Ccd {
    chain: Chain,
    is_limited: bool,
    /// In radians.
    max_step: f32,
    /// The cosine and sine of half of that.
    half_step: Vec2,
}

impl Ccd {
    /// A solver whose joints rotate by at most half a radian in a pass.
    pub fn new(chain: Chain) -> Self {
        Self::capped(chain, 0.5)
    }

    /// Caps how far one joint rotates in one pass, in radians. A small cap spreads the bend along
    /// the chain and takes more passes; π is no cap.
    ///
    /// # Errors
    /// The cap is not above 0.
    pub fn with_max_step(self, max_step: f32) -> Result<Self, Error> {
        if max_step > 0.0 {
            return Ok(Self::capped(self.chain, max_step.min(PI)));
        }
        let problem = format!("is {max_step}, but must be above 0");
        Err(Error::Invalid { what: "the cap on each step".to_owned(), problem })
    }

    fn capped(chain: Chain, max_step: f32) -> Self {
        Self {
            is_limited: chain.is_limited(),
            chain,
            max_step,
            half_step: Vec2::from_angle(max_step / 2.0),
        }
    }

    /// The chain that it solves.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// Rotates the chain's bones to bring its end to the goal.
    pub fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        self.solve_dyn(&mut SizedPose(pose), goal)
    }

    fn solve_dyn(&self, pose: &mut dyn PoseWrite, goal: Goal) -> Outcome {
        self.chain.solve(pose, goal, Restarts::FromRest, &mut |posed, max_passes| {
            if posed.is_trapped {
                return descend(posed, max_passes, Restarts::FromRest);
            }
            repeat_keeping_best(posed, max_passes, self.max_step, |posed, pass| {
                if pass == 0 && posed.make_first_bends(self.max_step) {
                    1
                } else if !self.is_limited && pass < PASSES_BEFORE_MOMENTUM {
                    self.sweep_without_limits(posed, max_passes.min(PASSES_BEFORE_MOMENTUM) - pass)
                } else {
                    self.sweep(posed);
                    1
                }
            })
        })
    }

    /// One pass, from the end upward. Rotating a joint moves none above it, so only the end has to
    /// be followed, and the links are updated once.
    fn sweep(&self, posed: &mut PosedTree) {
        let goal = goal_position(posed);
        let mut end = SweptEnd::at(end_position(posed));
        for index in (0..posed.links.len() - 1).rev() {
            let link = &posed.links[index];
            let position = link.position;
            let tree_to_link = link.rotation.conjugate();
            let joint_rotation = link.local.rotation;
            if posed.tree.joints[index].limits.range.is_free() {
                let step = self.free_step(posed, index, &mut end, goal);
                let axis_in_link = tree_to_link * Vec3A::from(step.xyz());
                let step_in_link = Quat::from_vec4(axis_in_link.extend(step.w));
                posed.links[index].local.rotation = (joint_rotation * step_in_link).normalize();
            } else {
                let parent_frame = posed.parent_frame(index);
                let end_in_link = tree_to_link * end.offset_from(position);
                let goal_in_parent = parent_frame.conjugate() * (goal - position);
                let step = joint_arc(posed, index, joint_rotation * end_in_link, goal_in_parent);
                posed.set_joint_rotation(index, self.cap(step).unwrap_or(step) * joint_rotation);
                let link_to_tree = parent_frame * posed.links[index].local.rotation;
                end = SweptEnd::at(position + link_to_tree * end_in_link);
            }
        }
        posed.update_links();
    }

    /// Sweeps a chain that has no limits until it reaches, at most `max_sweeps` times, and says how
    /// often. No such sweep makes things worse or needs the joint rotations, so those are found
    /// last.
    fn sweep_without_limits(&self, posed: &mut PosedTree, max_sweeps: u32) -> u32 {
        let goal = goal_position(posed);
        let last = posed.links.len() - 1;
        let mut steps = [Quat::IDENTITY; Chain::MAX_BONES];
        let steps = &mut steps[..last];
        let mut sweeps = 0;
        while sweeps == 0
            || (sweeps < max_sweeps && end_position(posed).distance(goal) > posed.tolerance)
        {
            // Find each joint's step, from the end upward.
            let mut end = SweptEnd::at(end_position(posed));
            for (index, step) in steps.iter_mut().enumerate().rev() {
                *step = self.free_step(posed, index, &mut end, goal);
            }
            steps.iter_mut().for_each(|step| *step = step.normalize());

            // Move the links by them, from the top down.
            let mut steps_so_far = Quat::IDENTITY;
            let mut position = posed.links[0].position;
            for (index, &step) in steps.iter().enumerate() {
                steps_so_far *= step;
                let rotation = steps_so_far * posed.links[index].rotation;
                position += rotation * posed.links[index + 1].local.offset;
                posed.links[index].rotation = rotation;
                posed.links[index + 1].position = position;
            }
            sweeps += 1;
        }
        for index in 0..last {
            let joint_rotation =
                posed.parent_frame(index).conjugate() * posed.links[index].rotation;
            posed.links[index].local.rotation = joint_rotation.normalize();
        }
        posed.update_links();
        sweeps
    }

    /// Swings `end` toward the goal about a joint that has no limits. Returns the rotation, not
    /// normalised.
    #[inline(always)]
    fn free_step(&self, posed: &PosedTree, joint: usize, end: &mut SweptEnd, goal: Vec3A) -> Quat {
        let position = posed.links[joint].position;
        let to_end = end.offset_from(position);
        let to_goal = goal - position;
        let end_distance = end.distance_from(position);
        let goal_distance = to_goal.length();
        let lengths = end_distance * goal_distance;
        let bend_axis = || posed.parent_frame(joint) * posed.tree.joints[joint].bend_axis;
        let whole = arc_with_lengths(to_end, to_goal, lengths, bend_axis);
        let capped = if self.max_step < PI { self.cap(whole) } else { None };
        if capped.is_none() && lengths > 1e-15 {
            let direction = to_goal / goal_distance;
            *end = SweptEnd { pivot: position, direction, distance: end_distance };
            return whole;
        }

        // A quaternion (v, w) of any length moves p by 2 (w v × p + v × (v × p)) / (v² + w²).
        let step = capped.unwrap_or(whole);
        let vector = Vec3A::from(step.xyz());
        let across = vector.cross(to_end);
        let travel = (across * step.w + vector.cross(across)) * (2.0 / step.length_squared());
        *end = SweptEnd::at(position + to_end + travel);
        step
    }

    /// A step, which is not normalised, held to the cap. `None` if it is within it.
    #[inline]
    fn cap(&self, step: Quat) -> Option<Quat> {
        let vector = Vec3A::from(step.xyz());
        let Vec2 { x: cos, y: sin } = self.half_step;
        // This compares the squared tangents of the half angles, without dividing.
        if vector.length_squared() * (cos * cos) <= (step.w * sin).powi(2) {
            return None;
        }
        Some(Quat::from_vec4((vector * sin).extend(vector.length() * cos)))
    }
}

/// The chain's end during a sweep, as `pivot + direction * distance`.
///
/// An uncapped step leaves the end on the line from that joint to the goal. Held in this form, the
/// next joint's step depends on the last only through one distance, so the processor can overlap
/// the two.
#[derive(Clone, Copy)]
struct SweptEnd {
    pivot: Vec3A,
    direction: Vec3A,
    distance: f32,
}

impl SweptEnd {
    #[inline(always)]
    fn at(position: Vec3A) -> Self {
        Self { pivot: position, direction: Vec3A::ZERO, distance: 0.0 }
    }

    #[inline(always)]
    fn offset_from(self, point: Vec3A) -> Vec3A {
        self.pivot - point + self.direction * self.distance
    }

    /// By the law of cosines, unless its terms nearly cancel.
    #[inline(always)]
    fn distance_from(self, point: Vec3A) -> f32 {
        let to_pivot = self.pivot - point;
        let squares = to_pivot.length_squared() + self.distance * self.distance;
        let squared = squares + self.distance * (2.0 * to_pivot.dot(self.direction));
        if squared > 0.25 * squares { squared.sqrt() } else { self.offset_from(point).length() }
    }
}
