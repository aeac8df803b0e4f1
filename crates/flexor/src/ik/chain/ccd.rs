use std::f32::consts::PI;

use glam::{Quat, Vec2, Vec3A};

use super::Chain;
use super::passes::{PLAIN_PASSES, arc_of, end_of, goal_of, repeat, turn_toward};
use crate::ik::iterative::{Erased, Figure};
use crate::ik::{Goal, Outcome};
use crate::{Error, PoseWrite};

/// Cyclic coordinate descent: each joint in turn, from the end upward, swings the end toward the
/// goal. The tip curls first, which suits tails and tentacles. It is slow to straighten.
#[derive(Clone, Debug)]
pub struct Ccd {
    chain: Chain,
    limited: bool,
    max_step: f32,
    /// The cosine and sine of half of that.
    half_step: Vec2,
}

impl Ccd {
    /// A solver whose joints turn by at most half a radian in a pass.
    pub fn new(chain: Chain) -> Self {
        Self::capped(chain, 0.5)
    }

    /// Caps how far one joint turns in one pass, in radians. A small cap spreads the bend along the
    /// chain and takes more passes; π is no cap.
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
            limited: chain.is_limited(),
            chain,
            max_step,
            half_step: Vec2::from_angle(max_step / 2.0),
        }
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
            repeat(figure, max_passes, self.max_step, |figure, pass| {
                if pass == 0 && figure.start_bends(self.max_step) {
                    1
                } else if !self.limited && pass < PLAIN_PASSES {
                    self.sweep_freely(figure, max_passes.min(PLAIN_PASSES) - pass)
                } else {
                    self.sweep(figure);
                    1
                }
            })
        })
    }

    /// Turning a joint moves none above it, so the links need to be placed only once, at the end.
    fn sweep(&self, figure: &mut Figure) {
        let (goal, mut end) = (goal_of(figure), End::at(end_of(figure)));
        for index in (0..figure.links.len() - 1).rev() {
            let (joint, link) = (&figure.tree.joints[index], &figure.links[index]);
            let (position, rotation, turn) = (link.position, link.rotation, link.now.turn);
            if joint.limits.range.is_free() {
                let step = self.free_step(figure, index, &mut end, goal);
                let axis = Vec3A::from(step.xyz());
                let own = Quat::from_vec4((rotation.conjugate() * axis).extend(step.w));
                figure.links[index].now.turn = (turn * own).normalize();
            } else {
                let (socket, to) = (figure.socket(index), goal - position);
                let from = rotation.conjugate() * end.seen_from(position);
                let step = turn_toward(figure, index, turn * from, socket.conjugate() * to);
                figure.set_turn(index, self.cap(step).unwrap_or(step) * turn);
                end = End::at(position + (socket * figure.links[index].now.turn) * from);
            }
        }
        figure.place();
    }

    /// Sweeps a chain that has no limits until it reaches, at most `most` times, and says how often.
    /// No such sweep makes things worse or needs a joint's own turn, so those are found at the end.
    fn sweep_freely(&self, figure: &mut Figure, most: u32) -> u32 {
        let (goal, last) = (goal_of(figure), figure.links.len() - 1);
        let (mut steps, mut sweeps) = ([Quat::IDENTITY; Chain::MAX_BONES], 0);
        let steps = &mut steps[..last];
        while sweeps == 0 || (sweeps < most && end_of(figure).distance(goal) > figure.tolerance) {
            let mut end = End::at(end_of(figure));
            for (index, step) in steps.iter_mut().enumerate().rev() {
                *step = self.free_step(figure, index, &mut end, goal);
            }
            steps.iter_mut().for_each(|step| *step = step.normalize());
            let (mut carried, mut position) = (Quat::IDENTITY, figure.links[0].position);
            for (index, &step) in steps.iter().enumerate() {
                carried *= step;
                let rotation = carried * figure.links[index].rotation;
                position += rotation * figure.links[index + 1].now.offset;
                (figure.links[index].rotation, figure.links[index + 1].position) =
                    (rotation, position);
            }
            sweeps += 1;
        }
        for index in 0..last {
            let turn = figure.socket(index).conjugate() * figure.links[index].rotation;
            figure.links[index].now.turn = turn.normalize();
        }
        figure.place();
        sweeps
    }

    /// Swings `end` about a joint that has no limits. Gives the turn in the figure's space, not
    /// normalised.
    #[inline(always)]
    fn free_step(&self, figure: &Figure, joint: usize, end: &mut End, goal: Vec3A) -> Quat {
        let position = figure.links[joint].position;
        let (from, to) = (end.seen_from(position), goal - position);
        let (near, far) = (end.distance(position), to.length());
        let whole =
            arc_of(from, to, near * far, || figure.socket(joint) * figure.tree.joints[joint].bend);
        let capped = if self.max_step < PI { self.cap(whole) } else { None };
        if capped.is_none() && near * far > 1e-15 {
            *end = End { pivot: position, direction: to / far, reach: near };
            return whole;
        }
        let step = capped.unwrap_or(whole);
        let axis = Vec3A::from(step.xyz());
        let across = axis.cross(from);
        *end = End::at(
            position
                + from
                + (across * step.w + axis.cross(across)) * (2.0 / step.length_squared()),
        );
        step
    }

    /// A step, which is not normalised, held to the cap. `None` if it is within it.
    #[inline]
    fn cap(&self, step: Quat) -> Option<Quat> {
        let (axis, Vec2 { x: cos, y: sin }) = (Vec3A::from(step.xyz()), self.half_step);
        if axis.length_squared() * (cos * cos) <= (step.w * sin).powi(2) {
            return None;
        }
        Some(Quat::from_vec4((axis * sin).extend(axis.length() * cos)))
    }
}

/// The chain's end during a sweep. A whole step leaves it on the line from that joint to the goal,
/// so the next joint has only to wait for one distance, and not for the turn.
#[derive(Clone, Copy)]
struct End {
    pivot: Vec3A,
    direction: Vec3A,
    reach: f32,
}

impl End {
    #[inline(always)]
    fn at(pivot: Vec3A) -> Self {
        Self { pivot, direction: Vec3A::ZERO, reach: 0.0 }
    }

    #[inline(always)]
    fn seen_from(self, point: Vec3A) -> Vec3A {
        self.pivot - point + self.direction * self.reach
    }

    /// By the law of cosines, unless its terms nearly cancel.
    #[inline(always)]
    fn distance(self, point: Vec3A) -> f32 {
        let offset = self.pivot - point;
        let squares = offset.length_squared() + self.reach * self.reach;
        let squared = squares + self.reach * (2.0 * offset.dot(self.direction));
        if squared > 0.25 * squares { squared.sqrt() } else { self.seen_from(point).length() }
    }
}
