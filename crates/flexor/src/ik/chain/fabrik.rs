use glam::{Quat, Vec3A};

use super::Chain;
use super::passes::{Momentum, PLAIN_PASSES, arc, goal_of, repeat, turn_toward};
use crate::PoseWrite;
use crate::ik::iterative::{Erased, Figure, Link, Progress};
use crate::ik::{Goal, Outcome};

/// Forward and backward reaching (Aristidou and Lasenby, 2011): the joints are dragged to the goal
/// like a rope, then back to the top. It is the solver for chains without limits. It keeps to limits,
/// but they often trap it; use [`DampedChain`](super::DampedChain) for those.
#[derive(Clone, Debug)]
pub struct Fabrik {
    chain: Chain,
    limited: bool,
}

impl Fabrik {
    /// A solver for the chain.
    pub fn new(chain: Chain) -> Self {
        Self { limited: chain.is_limited(), chain }
    }

    /// The chain that it solves.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// Turns the chain's bones to bring its end to the goal.
    pub fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        self.solve_erased(&mut Erased(pose), goal)
    }

    fn solve_erased(&self, pose: &mut dyn PoseWrite, goal: Goal) -> Outcome {
        self.chain.solve(pose, goal, &mut |figure, max_passes| {
            figure.start_bends(f32::INFINITY);
            if self.limited {
                repeat(figure, max_passes, f32::INFINITY, |figure, _| {
                    drag_within_limits(figure);
                    follow_positions(figure);
                    1
                })
            } else {
                let progress = drag_freely(figure, max_passes);
                follow_positions(figure);
                progress
            }
        })
    }
}

/// Solves for the links' positions alone.
fn drag_freely(figure: &mut Figure, max_passes: u32) -> Progress {
    let (goal, last) = (goal_of(figure), figure.links.len() - 1);
    let links = &mut *figure.links;
    if goal.length() >= figure.length {
        let direction = goal.normalize();
        links.iter_mut().for_each(|link| link.position = direction * link.depth);
        return Progress { passes: 1, stalled: true };
    }
    let mut lengths = [0.0; Chain::MAX_BONES];
    lengths.iter_mut().zip(&*links).for_each(|(length, link)| *length = link.now.offset.length());
    let pulled = |point: Vec3A, anchor: Vec3A, length: f32| {
        anchor + (point - anchor) * (length / point.distance(anchor).max(1e-18))
    };
    let (mut passes, mut momentum) = (0, Momentum::default());
    let (mut miss, mut before) = (links[last].position.distance(goal), None);
    while passes < max_passes && miss > 0.9 * figure.tolerance {
        if let Some(share) = momentum.share(passes, miss) {
            let before = before.get_or_insert([Vec3A::ZERO; Chain::MAX_BONES]);
            for (link, before) in links.iter_mut().zip(before) {
                let change = link.position - std::mem::replace(before, link.position);
                link.position += change * share;
            }
        }
        if (2..PLAIN_PASSES).contains(&passes) {
            hasten(links, goal);
        }
        links[last].position = goal;
        for joint in (1..last).rev() {
            let below = links[joint + 1].position;
            links[joint].position = pulled(links[joint].position, below, lengths[joint + 1]);
        }
        for joint in 1..=last {
            let above = links[joint - 1].position;
            links[joint].position = pulled(links[joint].position, above, lengths[joint]);
        }
        (passes, miss) = (passes + 1, links[last].position.distance(goal));
    }
    Progress { passes, stalled: false }
}

/// Dragging changes the bow of a nearly straight chain very slowly. Such a chain falls short of its
/// length by the square of its bow, so the bow that fits the goal can be set directly.
fn hasten(links: &mut [Link], goal: Vec3A) {
    let Link { position: end, depth: length, .. } = links[links.len() - 1];
    let (slack, wanted) = (length - end.length(), length - goal.length());
    if slack > 0.0 && slack.max(wanted) < 0.2 * length {
        let (line, growth) = (end.normalize(), (wanted / slack).sqrt().clamp(0.5, 2.0) - 1.0);
        for link in links {
            link.position += link.position.reject_from_normalized(line) * growth;
        }
    }
}

/// Hangs the chain from the goal, each link as near to where it was as the joint below it allows.
/// Only the links' positions keep the result.
fn drag_within_limits(figure: &mut Figure) {
    let last = figure.links.len() - 1;
    figure.links[last].position = goal_of(figure);
    let mut below_rotation: Option<Quat> = None;
    for joint in (0..last).rev() {
        let (link, below) = (&figure.links[joint], &figure.links[joint + 1]);
        let (offset, wanted) = (below.now.offset, below.position - link.position);
        let swing = arc(link.rotation * offset, wanted, || link.rotation * Vec3A::Z);
        let mut rotation = (swing * link.rotation).normalize();
        if let Some(below_rotation) = below_rotation {
            let turn = (rotation * below.mount).conjugate() * below_rotation;
            let allowed = figure.tree.joints[joint + 1].limits.range.clamp(turn);
            rotation = (below_rotation * (below.mount * allowed).conjugate()).normalize();
        }
        figure.links[joint].position = below.position - rotation * offset;
        below_rotation = Some(rotation);
    }
}

/// From the top down, turns each joint toward the position of the next, and places that one.
fn follow_positions(figure: &mut Figure) {
    let last = figure.links.len() - 1;
    figure.links[0].position = Vec3A::ZERO;
    for joint in 0..last {
        let (link, below) = (&figure.links[joint], &figure.links[joint + 1]);
        let (socket, turn, offset) = (figure.socket(joint), link.now.turn, below.now.offset);
        let wanted = socket.conjugate() * (below.position - link.position);
        // A bone of no length points nowhere.
        if offset.length_squared() > 1e-10 * figure.length * figure.length {
            figure.set_turn(joint, turn_toward(figure, joint, turn * offset, wanted) * turn);
        }
        let link = &mut figure.links[joint];
        link.rotation = socket * link.now.turn;
        figure.links[joint + 1].position = link.position + link.rotation * offset;
    }
    figure.links[last].rotation = figure.socket(last) * figure.links[last].now.turn;
}
