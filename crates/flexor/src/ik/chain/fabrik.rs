//! FABRIK. A pass moves the links' positions alone, in tree space; the joints are then rotated to
//! follow them.

use glam::{Quat, Vec3A};

use super::Chain;
use super::damped::descend;
use super::passes::{
    Momentum, PASSES_BEFORE_MOMENTUM, arc, goal_position, joint_arc, repeat_keeping_best,
};
use crate::PoseWrite;
use crate::ik::iterative::{PassProgress, PosedTree, SizedPose, TreeLink};
use crate::ik::{Goal, Outcome, Restarts};

/// A chain is nearly straight while it falls short of its length by less than this fraction.
const NEARLY_STRAIGHT: f32 = 0.2;

/// Dragging that has not brought a limited chain to its goal in this many passes seldom will.
const MAX_LIMITED_DRAGS: u32 = 8;

/// Forward and backward reaching (Aristidou and Lasenby, 2011): the joints are dragged to the goal
/// like a rope, then back to the top. It is the solver for chains without limits. Limits
/// trap dragging, so a chain that has them is dragged only from the rest pose, and is then solved
/// as by [`DampedChain`](super::DampedChain).
#[derive(Clone, Debug)]
pub struct Fabrik {
    chain: Chain,
    is_limited: bool,
}

impl Fabrik {
    /// A solver for the chain.
    pub fn new(chain: Chain) -> Self {
        Self { is_limited: chain.is_limited(), chain }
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
            if self.is_limited {
                return solve_within_limits(posed, max_passes);
            }
            posed.make_first_bends(f32::INFINITY);
            let progress = drag_without_limits(posed, max_passes);
            rotate_joints_to_positions(posed);
            progress
        })
    }
}

/// Dragging sees one joint at a time. It cannot roll a bone to bring the hinge below it into line,
/// and it swings a chain far while it fights a limit. So it only roughs out a pose from rest, and
/// damped least squares does the remainder.
fn solve_within_limits(posed: &mut PosedTree, max_passes: u32) -> PassProgress {
    let mut drag_passes = 0;
    if posed.starts_from_rest() {
        posed.make_first_bends(f32::INFINITY);
        let drag = |posed: &mut PosedTree, _| {
            drag_within_limits(posed);
            rotate_joints_to_positions(posed);
            1
        };
        let budget = MAX_LIMITED_DRAGS.min(max_passes / 2);
        drag_passes = repeat_keeping_best(posed, budget, f32::INFINITY, drag).passes;
    }
    let descent = descend(posed, max_passes - drag_passes, Restarts::FromRest);
    PassProgress { passes: drag_passes + descent.passes, ..descent }
}

/// Runs every pass of a chain that has no limits. Only the links' positions hold the result.
fn drag_without_limits(posed: &mut PosedTree, max_passes: u32) -> PassProgress {
    let goal = goal_position(posed);
    let links = &mut *posed.links;
    let last = links.len() - 1;
    if goal.length() >= posed.length {
        let direction = goal.normalize();
        links.iter_mut().for_each(|link| link.position = direction * link.depth);
        return PassProgress { passes: 1, stalled: true };
    }
    let mut lengths = [0.0; Chain::MAX_BONES];
    lengths.iter_mut().zip(&*links).for_each(|(length, link)| *length = link.local.offset.length());
    let dragged = |point: Vec3A, anchor: Vec3A, length: f32| {
        anchor + (point - anchor) * (length / point.distance(anchor).max(1e-18))
    };

    let mut passes = 0;
    let mut miss = links[last].position.distance(goal);
    let mut momentum = Momentum::default();
    let mut last_positions = None;
    // It stops a little inside the tolerance, since finding the rotations adds rounding.
    while passes < max_passes && miss > 0.9 * posed.tolerance {
        if let Some(fraction) = momentum.fraction(passes, miss) {
            let last_positions = last_positions.get_or_insert([Vec3A::ZERO; Chain::MAX_BONES]);
            for (link, last_position) in links.iter_mut().zip(last_positions) {
                let change = link.position - *last_position;
                *last_position = link.position;
                link.position += change * fraction;
            }
        }
        if (2..PASSES_BEFORE_MOMENTUM).contains(&passes) {
            fit_bulge(links, goal);
        }

        // Drag the chain to the goal by its end, and then back to its place by its top.
        links[last].position = goal;
        for joint in (1..last).rev() {
            let below = links[joint + 1].position;
            links[joint].position = dragged(links[joint].position, below, lengths[joint + 1]);
        }
        for joint in 1..=last {
            let above = links[joint - 1].position;
            links[joint].position = dragged(links[joint].position, above, lengths[joint]);
        }
        passes += 1;
        miss = links[last].position.distance(goal);
    }
    PassProgress { passes, stalled: false }
}

/// Scales the sideways bulge of a nearly straight chain to suit the goal's distance.
///
/// Dragging changes that bulge very slowly. But such a chain falls short of its length in
/// proportion to the square of its bulge, so the right one can be set directly.
fn fit_bulge(links: &mut [TreeLink], goal: Vec3A) {
    let TreeLink { position: end, depth: length, .. } = links[links.len() - 1];
    let shortfall = length - end.length();
    let needed_shortfall = length - goal.length();
    if shortfall > 0.0 && shortfall.max(needed_shortfall) < NEARLY_STRAIGHT * length {
        let end_direction = end.normalize();
        let growth = (needed_shortfall / shortfall).sqrt().clamp(0.5, 2.0) - 1.0;
        for link in links {
            link.position += link.position.reject_from_normalized(end_direction) * growth;
        }
    }
}

/// Hangs the chain from the goal, each link as near to where it was as the limits of the joint
/// below it allow. Only the links' positions hold the result.
fn drag_within_limits(posed: &mut PosedTree) {
    let last = posed.links.len() - 1;
    posed.links[last].position = goal_position(posed);
    let mut rotation_below: Option<Quat> = None;
    for joint in (0..last).rev() {
        let link = &posed.links[joint];
        let below = &posed.links[joint + 1];
        let offset = below.local.offset;
        let to_below = below.position - link.position;
        let swing = arc(link.rotation * offset, to_below, || link.rotation * Vec3A::Z);
        let mut rotation = (swing * link.rotation).normalize();
        if let Some(rotation_below) = rotation_below {
            let joint_rotation = (rotation * below.parent_frame).conjugate() * rotation_below;
            let allowed = posed.tree.joints[joint + 1].limits.range.clamp(joint_rotation);
            rotation = (rotation_below * (below.parent_frame * allowed).conjugate()).normalize();
        }
        posed.links[joint].position = below.position - rotation * offset;
        rotation_below = Some(rotation);
    }
}

/// From the top down, rotates each joint toward the position of the next as far as its limits
/// allow, and then puts that one where the rotation takes it.
fn rotate_joints_to_positions(posed: &mut PosedTree) {
    let last = posed.links.len() - 1;
    posed.links[0].position = Vec3A::ZERO;
    for joint in 0..last {
        let link = &posed.links[joint];
        let below = &posed.links[joint + 1];
        let parent_frame = posed.parent_frame(joint);
        let joint_rotation = link.local.rotation;
        let offset = below.local.offset;
        let below_in_parent = parent_frame.conjugate() * (below.position - link.position);
        // A bone of no length points nowhere.
        if offset.length_squared() > 1e-10 * posed.length * posed.length {
            let swing = joint_arc(posed, joint, joint_rotation * offset, below_in_parent);
            posed.set_joint_rotation(joint, swing * joint_rotation);
        }
        let link = &mut posed.links[joint];
        link.rotation = parent_frame * link.local.rotation;
        posed.links[joint + 1].position = link.position + link.rotation * offset;
    }
    posed.links[last].rotation = posed.parent_frame(last) * posed.links[last].local.rotation;
}
