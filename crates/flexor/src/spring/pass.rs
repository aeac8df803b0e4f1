//! Runs the kernel over one character, with its strands as lanes.

use glam::{Affine3A, Quat, Vec3};

use super::columns::{Columns, Lanes, unflatten};
use super::joint::{Joints, Motion, Work, is_stale};
use super::kernel::Frame;
use super::layout::Block;
use super::state::Progress;
use super::{SpringState, Springs};
use crate::Transform;
use crate::wide::{Job, Lane, MAX_WIDTH, Mask, Q, V3};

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
                    usable &= now.is_usable().all();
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
                        let shown = lanes.rotation(&motion.shown, 0);
                        let stale = is_stale(given, shown, lanes.rotation(&motion.seen, 0));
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
        if self.work != Work::Show {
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
            work: self.work,
            phase: L::splat(token, state.phase),
            carry: Frame::splat(token, carry),
            force: V3::splat(token, self.force),
        };
        let (mut parent, mut finite) = (lanes.frame(anchors), true);
        for row in block.rows(first) {
            let (before, now) =
                (lanes.local(&state.before.rows[row]), lanes.local(&state.now.rows[row]));
            let mut local = before.toward(&now, L::splat(token, self.fraction));
            let stored = &mut state.rows[row];
            let mut motion = Motion {
                tail: lanes.vector(&stored.tail, 0),
                tail_before: lanes.vector(&stored.tail_before, 0),
                turn: lanes.rotation(&stored.turn, 0),
            };
            joints.swing(
                &parent,
                &local,
                &mut motion,
                (
                    &self.springs.rows[row],
                    #[inline(always)]
                    |column: &[f32; MAX_WIDTH]| lanes.read(column),
                ),
                (
                    block.colliders.len(),
                    #[inline(always)]
                    |index: usize| state.colliders[block.colliders[index]].splat(token),
                ),
            );
            local.rotation = motion.turn * local.rotation;
            lanes.store_vector(&mut stored.tail, motion.tail);
            lanes.store_vector(&mut stored.tail_before, motion.tail_before);
            lanes.store_rotation(&mut stored.turn, motion.turn);
            lanes.store_rotation(&mut stored.shown, local.rotation);
            finite &= motion.is_finite().all();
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
