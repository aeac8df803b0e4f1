//! Runs the kernel over one character, with its strands as lanes.

use glam::{Affine3A, Quat, Vec3};

use super::collider::{Form, Placed};
use super::columns::{Columns, Lanes, unflatten};
use super::kernel::{Frame, Local, Swing, nearest_on_line, turn_between};
use super::layout::Block;
use super::set::SettingsRow;
use super::state::{MotionRow, Progress};
use super::{SpringState, Springs};
use crate::Transform;
use crate::wide::{Job, Lane, Mask, Q, V3};

/// Checks the rows of a new frame and takes the springs' own output back out of them.
pub(super) struct Admit<'a> {
    pub(super) springs: &'a Springs,
    pub(super) state: &'a mut SpringState,
}

impl Job for Admit<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) -> bool {
        let Self { springs, state } = self;
        let mut usable = true;
        for block in &springs.layout.blocks {
            for first in (0..block.strands.len()).step_by(L::WIDTH) {
                for row in block.rows(first) {
                    let now = Lanes::<L>::new(token, first).local(&state.now.rows[row]);
                    let size = now.rotation.dot(now.rotation);
                    let total =
                        size + now.translation.length_squared() + now.scale.length_squared();
                    usable &= (size.above(1e-12) & total.below(f32::MAX)).all();
                }
            }
        }
        if !usable {
            return false;
        }
        for block in &springs.layout.blocks {
            for first in (0..block.strands.len()).step_by(L::WIDTH) {
                let lanes = Lanes::<L>::new(token, first);
                for row in block.rows(first) {
                    let (motion, now) = (&mut state.rows[row], &mut state.now.rows[row]);
                    let given = lanes.rotation(now, 0);
                    if state.progress != Progress::New {
                        let stale = same(given, lanes.rotation(&motion.shown, 0))
                            | same(given, lanes.rotation(&motion.seen, 0));
                        let before = lanes.rotation(&state.before.rows[row], 0);
                        lanes.store_rotation(now, Q::select(stale, before, given));
                    }
                    lanes.store_rotation(&mut motion.seen, given);
                }
            }
        }
        true
    }
}

#[inline(always)]
fn same<L: Lane>(a: Q<L>, b: Q<L>) -> L::Mask {
    ((a.vector() - b.vector()).length_squared() + (a.w() - b.w()).abs()).below(f32::MIN_POSITIVE)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Work {
    /// Puts the tails, at rest, where the bones point.
    Seat,
    Step,
    /// Turns the bones part of the way to where the next step would put them, and keeps the tails.
    /// Unlike a blend of the last two steps, this does not lag behind the pose.
    Show {
        phase: f32,
    },
}

/// One pass over every strand. Its output says whether the result is finite.
pub(super) struct Pass<'a> {
    pub(super) springs: &'a Springs,
    pub(super) state: &'a mut SpringState,
    pub(super) work: Work,
    /// How far the pose is from the last frame to this one.
    pub(super) fraction: f32,
    /// Multiplied by the duration of a step.
    pub(super) force: Vec3,
}

impl Job for Pass<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lane>(mut self, token: L::Token) -> bool {
        let (mut finite, mut wave) = (true, 0);
        self.place_carriers(0);
        for block in &self.springs.layout.blocks {
            if block.wave != wave {
                wave = block.wave;
                self.place_carriers(wave);
            }
            let carry = self.carry(block);
            self.place_colliders(block, &carry);
            let mut anchors = Columns::filled([0.0; 12]);
            for (lane, strand) in block.strands.iter().enumerate() {
                anchors.set(lane, self.state.current.matrices[strand.anchor].to_cols_array());
            }
            for first in (0..block.strands.len()).step_by(L::WIDTH) {
                finite &= self.run_strands::<L>(token, block, first, &anchors, &carry);
            }
        }
        if !matches!(self.work, Work::Show { .. }) {
            std::mem::swap(&mut self.state.stepped, &mut self.state.current);
        }
        finite
    }
}

impl Pass<'_> {
    /// Computes the carriers that the waves before this one have moved, or at wave 0 all of them.
    #[inline(always)]
    fn place_carriers(&mut self, wave: usize) {
        let state = &mut *self.state;
        for (index, carrier) in self.springs.layout.carriers.iter().enumerate() {
            if wave != 0 && carrier.wave != wave {
                continue;
            }
            let local = match carrier.cell {
                None => {
                    between(state.before.carriers[index], state.now.carriers[index], self.fraction)
                }
                Some(cell) => {
                    let [before, now] = [&state.before, &state.now]
                        .map(|sample| unflatten(sample.rows[cell.row].get(cell.lane)));
                    let local = between(before, now, self.fraction);
                    let turn = Quat::from_array(state.rows[cell.row].turn.get(cell.lane));
                    local.with_rotation((turn * local.rotation).normalize())
                }
            };
            let current = &mut state.current;
            current.matrices[index] = if index == 0 {
                current.origin = local.translation;
                Transform { translation: Vec3::ZERO, ..local }.to_matrix()
            } else {
                current.matrices[carrier.parent] * local.to_matrix()
            };
        }
    }

    /// Takes a point that keeps still, for this block, from the last step's space to this one's.
    #[inline(always)]
    fn carry(&self, block: &Block) -> Affine3A {
        let (stepped, current) = (&self.state.stepped, &self.state.current);
        let centered = block
            .center
            .map(|center| current.matrices[center] * stepped.matrices[center].inverse());
        let with_world = Affine3A::from_translation(stepped.origin - current.origin);
        centered.filter(Affine3A::is_finite).unwrap_or(with_world)
    }

    #[inline(always)]
    fn place_colliders(&mut self, block: &Block, carry: &Affine3A) {
        let (springs, state) = (self.springs, &mut *self.state);
        for &index in &block.colliders {
            let carrier = springs.layout.collider_carriers[index];
            state.colliders[index] = springs.description.colliders[index].placed(
                &state.current.matrices[carrier],
                &(*carry * state.stepped.matrices[carrier]),
                springs.collider_rest_sizes[index],
            );
        }
    }

    /// Runs down the strands that one register holds, from the lane `first`.
    #[inline(always)]
    fn run_strands<L: Lane>(
        &mut self,
        token: L::Token,
        block: &Block,
        first: usize,
        anchors: &Columns<12>,
        carry: &Affine3A,
    ) -> bool {
        let state = &mut *self.state;
        let lanes = Lanes::<L>::new(token, first);
        let joints = Joints {
            lanes,
            work: self.work,
            carry: Frame::splat(token, carry),
            force: V3::splat(token, self.force),
            hit: &block.colliders,
            colliders: &state.colliders,
        };
        let (mut parent, mut finite) = (lanes.frame(anchors), true);
        for row in block.rows(first) {
            let (before, now) =
                (lanes.local(&state.before.rows[row]), lanes.local(&state.now.rows[row]));
            let mut local = before.toward(&now, L::splat(token, self.fraction));
            let motion = &mut state.rows[row];
            let turn = joints.swing(&parent, &local, &self.springs.rows[row], motion);
            local.rotation = turn * local.rotation;
            lanes.store_rotation(&mut motion.turn, turn);
            lanes.store_rotation(&mut motion.shown, local.rotation);
            finite &= (turn.dot(turn) + lanes.vector(&motion.tail, 0).length_squared())
                .below(f32::MAX)
                .all();
            parent = parent.child(&local);
        }
        finite
    }
}

#[inline(always)]
fn between(from: Transform, to: Transform, fraction: f32) -> Transform {
    if fraction >= 1.0 {
        return to;
    }
    Transform {
        translation: from.translation + (to.translation - from.translation) * fraction,
        rotation: from.rotation.lerp(to.rotation, fraction),
        scale: from.scale + (to.scale - from.scale) * fraction,
    }
}

/// What all the joints down one register's strands have in common.
struct Joints<'a, L: Lane> {
    lanes: Lanes<L>,
    work: Work,
    carry: Frame<L>,
    force: V3<L>,
    /// Indices into `colliders`.
    hit: &'a [usize],
    colliders: &'a [Placed],
}

impl<L: Lane> Joints<'_, L> {
    /// Moves one row's tails, and gives the turn of its bones in their parents' space.
    #[inline(always)]
    fn swing(
        &self,
        parent: &Frame<L>,
        local: &Local<L>,
        settings: &SettingsRow,
        motion: &mut MotionRow,
    ) -> Q<L> {
        let lanes = self.lanes;
        let per_rest_length = lanes.number(&settings.per_rest_length, 0);
        let mut swing = Swing::new(parent, local, lanes.vector(&settings.tail, 0), per_rest_length);
        if self.work == Work::Seat {
            let turn = lanes.rotation(&motion.turn, 0);
            swing.seat(parent, turn);
            lanes.store_vector(&mut motion.tail, swing.tail);
            lanes.store_vector(&mut motion.tail_before, swing.tail);
            return turn;
        }
        let last = self.carry.point(lanes.vector(&motion.tail, 0));
        swing.fly(
            [self.carry.point(lanes.vector(&motion.tail_before, 0)), last],
            lanes.number(&settings.kept_speed, 0),
            lanes.number(&settings.stiffness, 0),
            lanes.vector(&settings.gravity, 0) + self.force,
        );
        let hit_radius = swing.scaled(lanes.number(&settings.hit_radius, 0));
        for &index in self.hit {
            collide(&mut swing, &self.colliders[index], last, hit_radius);
        }
        if let Work::Show { phase } = self.work {
            swing.point_at(last.lerp(swing.tail, L::splat(lanes.token, phase)));
        }
        if settings.limited {
            let cone = [lanes.number(&settings.cone, 0), lanes.number(&settings.cone, 1)];
            swing.limit(parent, local.rotation * lanes.vector(&settings.hinge, 0), cone);
        }
        if self.work == Work::Step {
            lanes.store_vector(&mut motion.tail_before, last);
            lanes.store_vector(&mut motion.tail, swing.tail);
        }
        Q::select(
            swing.has_length(),
            turn_between(swing.directions(parent)),
            Q::identity(lanes.token),
        )
    }
}

#[inline(always)]
fn collide<L: Lane>(swing: &mut Swing<L>, collider: &Placed, last: V3<L>, hit_radius: L) {
    let token = last.token();
    let (mut core, mut core_before) =
        (V3::splat(token, collider.now[0]), V3::splat(token, collider.before[0]));
    match collider.form {
        Form::Sphere => {}
        Form::Capsule => {
            core = nearest_on_line([core, V3::splat(token, collider.now[1])], swing.tail);
            core_before =
                nearest_on_line([core_before, V3::splat(token, collider.before[1])], last);
        }
        Form::Plane => {
            return swing.keep_above(core, V3::splat(token, collider.now[1]), hit_radius);
        }
    }
    if collider.inside {
        swing.keep_in(core, -hit_radius + collider.radius);
    } else {
        swing.keep_out(core, last - core_before, hit_radius + collider.radius);
    }
}
