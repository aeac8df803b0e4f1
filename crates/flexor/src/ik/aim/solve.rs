//! An aim, for any number of lanes. Each bone's turn is found in its own space, before its scale.

use super::Aim;
use super::kernel::{self, Cone, Sight};
use crate::ik::lanes::{Goals, Report, Seen, finished};
use crate::wide::{Lane, Local, Locals, LocalsMut, Mask, Q, V3};

/// A turn of fewer radians than this is rounding, and is not made.
const SETTLED: f32 = 4e-6;

/// The goal and the cone, as one bone sees them.
#[derive(Clone, Copy)]
struct Scene<L: Lane> {
    seen: Seen<L>,
    twist: L,
    cone: Option<Cone<L>>,
}

impl<L: Lane> Scene<L> {
    #[inline(always)]
    fn placed(mut self, local: &Local<L>) -> Self {
        if let Some(cone) = &mut self.cone {
            for axis in [&mut cone.forward, &mut cone.up, &mut cone.side] {
                *axis = local.rotation.undo(*axis);
            }
        }
        Self { seen: self.seen.placed(local), ..self }
    }

    #[inline(always)]
    fn inside(self, local: &Local<L>) -> Self {
        let (mut scene, scale) = (self.placed(local), local.scale);
        let unscaled = scale.is_one();
        if unscaled.all() {
            return scene;
        }
        if let Some(cone) = &mut scene.cone {
            let forward = cone.forward.over(scale).normalize();
            let up = cone.up.over(scale).reject(forward).normalize();
            cone.forward = V3::select(unscaled, cone.forward, forward);
            cone.up = V3::select(unscaled, cone.up, up);
            cone.side = V3::select(unscaled, cone.side, cone.side.over(scale).normalize());
        }
        // A mirror reverses angles.
        let [x, y, z] = scale.to_array();
        let twist = L::select((x * y * z).below(0.0), -scene.twist, scene.twist);
        Scene { seen: scene.seen.scaled(scale), twist, ..scene }
    }
}

impl Aim {
    #[inline(always)]
    pub(super) fn solve_in_lanes<L: Lane>(
        &self,
        pose: &mut impl LocalsMut<L>,
        goals: &Goals<L>,
    ) -> Report<L> {
        let seen = Seen { target: goals.position, pole: goals.pole };
        let mut scene = Scene { seen, twist: kernel::wrap(goals.twist), cone: None };
        for &bone in self.mount.ancestors() {
            scene = scene.inside(&pose.local(bone));
        }
        if let Some(cone) = &self.cone {
            scene.cone = Some(cone.splat(goals.twist.token()));
        }

        // What the last bone would have to do alone shows whether there is anything to do.
        let (mut seen_by_last, bone) = (scene, self.path[self.last].0);
        for &(bone, _) in &self.path[..self.last] {
            seen_by_last = seen_by_last.inside(&pose.local(bone));
        }
        let (turn, mut report) = self.step(pose, self.last, seen_by_last, goals, (0.0, 1.0));
        report.solved = report.solved & goals.are_usable();
        let moves = report.solved & turn.exceeds(goals.twist.constant(SETTLED));
        if self.last == 0 {
            let input = pose.local(bone).rotation;
            pose.set_rotation(bone, moves, finished(input, input * turn, goals.weight));
        } else if moves.any() {
            let shared = self.share_turn(pose, scene, goals, moves);
            report.reached = moves & shared.reached | !moves & report.reached;
            report.held = moves & shared.held | !moves & report.held;
            report.miss = L::select(moves, shared.miss, report.miss);
        }
        report
    }

    /// Turns each bone by its share, from the top down. The report is the last one's.
    #[inline(always)]
    fn share_turn<L: Lane>(
        &self,
        pose: &mut impl LocalsMut<L>,
        mut scene: Scene<L>,
        goals: &Goals<L>,
        moves: L::Mask,
    ) -> Report<L> {
        let mut report = Report { solved: moves, reached: moves, held: moves, miss: goals.twist };
        let mut done = 0.0;
        for (place, &(bone, share)) in self.path[..=self.last].iter().enumerate() {
            let mut local = pose.local(bone);
            if share > 0.0 {
                let share = if place == self.last { 1.0 - done } else { share };
                let turn;
                (turn, report) = self.step(pose, place, scene, goals, (done, share));
                let solved = local.rotation * turn;
                pose.set_rotation(
                    bone,
                    moves & report.solved,
                    finished(local.rotation, solved, goals.weight),
                );
                local.rotation = solved.normalize();
                done += share;
            }
            scene = scene.inside(&local);
        }
        report
    }

    /// One bone's loose turn, given its parent's scene and the share that the bones above have taken.
    #[inline(always)]
    fn step<L: Lane>(
        &self,
        pose: &impl Locals<L>,
        place: usize,
        scene: Scene<L>,
        goals: &Goals<L>,
        (done, share): (f32, f32),
    ) -> (Q<L>, Report<L>) {
        let local = pose.local(self.path[place].0);
        let (Scene { seen, twist, cone }, sight) =
            (scene.placed(&local), self.sight_of(pose, place, goals.twist.token()));
        let swing = kernel::swing(sight, seen.target, cone);
        let mut turn = swing.turn;
        if share < 1.0 - done {
            turn = turn.part(twist.constant(share / (1.0 - done).max(1e-6)));
        }
        let pole_weight = goals.pole_weight.at_least(0.0).at_most(1.0);
        let rolls = pole_weight.above(0.0) | !twist.is(0.0);
        if rolls.any() {
            let roll =
                kernel::roll(&swing, sight.up, seen.pole, [pole_weight, twist], (done, share));
            turn = Q::select(rolls, roll * turn, turn);
        }

        let (reached, mut miss) = (!(swing.limited | swing.too_near), twist.constant(0.0));
        if !reached.all() {
            let unit = turn.normalize();
            let (facing, wanted) = (unit * sight.forward, seen.target - unit * sight.eye);
            miss =
                L::select(reached, miss, facing.cross(wanted).length().atan2(facing.dot(wanted)));
        }
        let size = turn.dot(turn) * local.rotation.dot(local.rotation);
        let solved = (seen.target.length_squared() * 0.0 + size * 0.0).lt(size)
            & sight.forward.length_squared().above(0.5);
        (turn, Report { solved, reached, held: swing.limited, miss })
    }

    /// The sight in the space of the bone at this place in the path, scaled as that bone is.
    #[inline(always)]
    pub(super) fn sight_of<L: Lane>(
        &self,
        pose: &impl Locals<L>,
        place: usize,
        token: L::Token,
    ) -> Sight<L> {
        let mut sight = self.sight.splat(token);
        for &(bone, _) in self.path[place + 1..].iter().rev() {
            let local = pose.local(bone);
            sight = sight.scaled(local.scale).placed(&local);
        }
        sight.scaled(pose.local(self.path[place].0).scale)
    }
}
