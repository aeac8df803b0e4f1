//! An aim, for any number of lanes. Each bone's turn is found in its own space, before its scale.

use super::Aim;
use super::kernel::{self, Cone, Sight};
use crate::ik::lanes::{FARTHEST, Goals, Report, Seen, finished};
use crate::wide::{Lane, Local, Locals, LocalsMut, Mask, Q};

/// A turn of fewer radians than this is rounding, and is not made.
const SETTLED: f32 = 4e-6;

/// The goal, as one bone sees it.
#[derive(Clone, Copy)]
struct Scene<L: Lane> {
    seen: Seen<L>,
    twist: L,
}

impl<L: Lane> Scene<L> {
    #[inline(always)]
    fn inside(self, local: &Local<L>) -> Self {
        let seen = self.seen.placed(local);
        if local.scale.is_one().all() {
            return Self { seen, ..self };
        }
        // A mirror reverses angles. An endless scale leaves the points finite, so it spoils the twist.
        let [x, y, z] = local.scale.to_array();
        let volume = x * y * z;
        let twist = L::select(volume.below(0.0), -self.twist, self.twist) + volume.zero_if_finite();
        Self { seen: seen.scaled(local.scale), twist }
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
        let mut scene = Scene { seen, twist: kernel::wrap(goals.twist) };
        for &bone in self.mount.ancestors() {
            scene = scene.inside(&pose.local(bone));
        }
        let (usable, weights) = (goals.are_usable(), [goals.weight, goals.pole_weight]);
        if self.path.len() > 1 || self.cone.is_some() {
            return self.share_turn(pose, scene, weights, usable);
        }
        let (bone, token) = (self.path[0].0, goals.twist.token());
        let local = pose.local(bone);
        let sight = self.sight.splat(token).scaled(local.scale);
        let (turn, report) = step(&local, sight, scene, None, goals.pole_weight, (0.0, 1.0));
        let solved = report.solved & usable;
        let moves = solved & turn.exceeds(goals.twist.constant(SETTLED));
        pose.set_rotation(
            bone,
            moves,
            finished(local.rotation, local.rotation * turn, goals.weight),
        );
        Report { solved, ..report }
    }

    /// Any aim: each bone turns by its share, from the top down. The report is the last one's.
    #[inline(never)]
    fn share_turn<L: Lane>(
        &self,
        pose: &mut impl LocalsMut<L>,
        top: Scene<L>,
        [weight, pole_weight]: [L; 2],
        usable: L::Mask,
    ) -> Report<L> {
        let token = weight.token();
        L::enabled(
            token,
            #[inline(always)]
            || {
                let (mut report, mut moves) = (
                    Report { solved: usable, reached: usable, held: usable, miss: weight },
                    usable,
                );
                // The rehearsal is what the last bone would have to do alone, and shows whether there
                // is anything to do.
                for rehearses in [true, false] {
                    let (mut scene, mut done) = (top, 0.0);
                    let mut cone = self.cone.as_ref().map(
                        #[inline(always)]
                        |cone| cone.splat(token),
                    );
                    for (place, &(bone, share)) in self.path[..=self.last].iter().enumerate() {
                        let mut local = pose.local(bone);
                        let share = if place == self.last {
                            1.0 - done
                        } else if rehearses {
                            0.0
                        } else {
                            share
                        };
                        if share > 0.0 {
                            let sight = self.sight_of(pose, place, token);
                            let (turn, own) =
                                step(&local, sight, scene, cone, pole_weight, (done, share));
                            let solved = local.rotation * turn;
                            if rehearses {
                                let has_eye = sight.eye.length_squared().below(FARTHEST * FARTHEST);
                                report = Report { solved: own.solved & usable & has_eye, ..own };
                                moves = report.solved & turn.exceeds(weight.constant(SETTLED));
                            } else {
                                report = own.or(report, moves);
                            }
                            if !rehearses || self.last == 0 {
                                pose.set_rotation(
                                    bone,
                                    moves & own.solved,
                                    finished(local.rotation, solved, weight),
                                );
                            }
                            (local.rotation, done) = (solved.normalize(), done + share);
                        }
                        if place < self.last {
                            scene = scene.inside(&local);
                            cone = cone.map(
                                #[inline(always)]
                                |cone| cone.turned(local.rotation).scaled(local.scale),
                            );
                        }
                    }
                    if self.last == 0 || !moves.any() {
                        break;
                    }
                }
                report
            },
        )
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

/// One bone's loose turn, given its parent's scene and the share that the bones above have taken.
#[inline(always)]
fn step<L: Lane>(
    local: &Local<L>,
    sight: Sight<L>,
    Scene { seen, twist }: Scene<L>,
    cone: Option<Cone<L>>,
    pole_weight: L,
    (done, share): (f32, f32),
) -> (Q<L>, Report<L>) {
    let (seen, cone) = (
        seen.placed(local),
        cone.map(
            #[inline(always)]
            |cone| cone.turned(local.rotation),
        ),
    );
    let swing = kernel::swing(sight, seen.target, cone);
    let mut turn = swing.turn;
    if share < 1.0 - done {
        turn = turn.part(twist.constant(share / (1.0 - done).max(1e-6)));
    }
    let pole_weight = pole_weight.at_least(0.0).at_most(1.0);
    let rolls = pole_weight.above(0.0) | !twist.is(0.0);
    if rolls.any() {
        let roll = kernel::roll(&swing, sight.up, seen.pole, [pole_weight, twist], (done, share));
        turn = Q::select(rolls, roll * turn, turn);
    }

    let (reached, mut miss) = (!(swing.limited | swing.too_near), twist.constant(0.0));
    if !reached.all() {
        let unit = turn.normalize();
        let (facing, wanted) = (unit * sight.forward, seen.target - unit * sight.eye);
        miss = L::select(reached, miss, facing.cross(wanted).length().atan2(facing.dot(wanted)));
    }
    let size = turn.dot(turn) * local.rotation.dot(local.rotation);
    let solved = (seen.target.length_squared().zero_if_finite() + size.zero_if_finite()).lt(size)
        & sight.forward.length_squared().above(0.5);
    (turn, Report { solved, reached, held: swing.limited, miss })
}
