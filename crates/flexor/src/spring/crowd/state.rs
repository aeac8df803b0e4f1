use std::ops::Range;

use glam::{Affine3A, Quat, Vec3, Vec4};

use crate::Transform;
use crate::spring::columns::{flatten, unflatten};
use crate::spring::layout::Layout;
use crate::spring::state::Progress;
use crate::spring::{SpringState, Springs};

/// The motion of one character's [`Springs`], as [`step_batch`](Springs::step_batch) keeps it. It is
/// not tied to a place in a crowd, and is far smaller than a [`SpringState`].
///
/// The default state fits any springs, and starts at the first pose that it is stepped against.
#[derive(Clone, Debug, Default)]
pub struct CrowdSpringState {
    pub(super) fingerprint: u64,
    pub(super) progress: Progress,
    pub(super) phase: f32,
    /// In fours, since a register is filled quickest from those.
    pub(super) numbers: Vec<Vec4>,
    pub(super) places: Places,
}

/// Where things are in a state's numbers. A local transform or a matrix takes three places.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Places {
    carriers: usize,
    slots: usize,
}

/// A joint's places, from the first of them.
pub(super) const TAIL: usize = 0;
pub(super) const TAIL_BEFORE: usize = 1;
pub(super) const TURN: usize = 2;
pub(super) const SHOWN: usize = 3;
pub(super) const SEEN: usize = 4;

/// Of the two frames or steps that a state holds.
#[derive(Clone, Copy)]
pub(super) enum When {
    Before,
    Now,
}

impl Places {
    pub(super) fn of(layout: &Layout) -> Self {
        Self { carriers: layout.carriers.len(), slots: layout.slots.len() }
    }

    /// A frame's local transforms: the carriers', then the slots'.
    #[inline(always)]
    pub(super) fn sample(self, when: When) -> Range<usize> {
        let length = 3 * (self.carriers + self.slots);
        when as usize * length..(when as usize + 1) * length
    }

    #[inline(always)]
    pub(super) fn carrier(self, when: When, index: usize) -> usize {
        self.sample(when).start + 3 * index
    }

    #[inline(always)]
    pub(super) fn slot(self, when: When, index: usize) -> usize {
        self.carrier(when, self.carriers + index)
    }

    /// A step's origin, then its carriers' matrices.
    #[inline(always)]
    pub(super) fn step(self, when: When) -> Range<usize> {
        let (first, length) = (self.sample(When::Now).end, 1 + 3 * self.carriers);
        first + when as usize * length..first + (when as usize + 1) * length
    }

    #[inline(always)]
    pub(super) fn matrix(self, when: When, carrier: usize) -> usize {
        self.step(when).start + 1 + 3 * carrier
    }

    #[inline(always)]
    pub(super) fn joint(self, slot: usize) -> usize {
        self.step(When::Now).end + (SEEN + 1) * slot
    }
}

impl CrowdSpringState {
    /// As [`SpringState::reset`].
    pub fn reset(&mut self) {
        self.teleport();
        for slot in 0..self.places.slots {
            self.numbers[self.places.joint(slot) + TURN] = Quat::IDENTITY.into();
        }
    }

    /// As [`SpringState::teleport`].
    pub fn teleport(&mut self) {
        if self.progress == Progress::Running {
            self.progress = Progress::Cut;
        }
    }

    pub(super) fn set_local(&mut self, place: usize, local: Transform) {
        self.set(place, flatten(local));
    }

    fn set<const N: usize>(&mut self, place: usize, values: [f32; N]) {
        for (index, value) in values.into_iter().enumerate() {
            self.numbers[place + index / 4][index % 4] = value;
        }
    }

    fn get<const N: usize>(&self, place: usize) -> [f32; N] {
        std::array::from_fn(|index| self.numbers[place + index / 4][index % 4])
    }
}

impl Springs {
    /// The state for one character of a crowd, sized so that not even its first step allocates.
    pub fn crowd_state(&self) -> CrowdSpringState {
        self.join_crowd(&SpringState::default())
    }

    /// The same motion, to carry on in a crowd. A state that belongs to other chains starts afresh.
    pub fn join_crowd(&self, state: &SpringState) -> CrowdSpringState {
        if state.fingerprint != self.layout.fingerprint {
            return self.join_crowd(&self.state());
        }
        let SpringState { fingerprint, progress, phase, .. } = *state;
        let places = Places::of(&self.layout);
        let numbers = vec![Vec4::ZERO; places.joint(places.slots)];
        let mut joined = CrowdSpringState { fingerprint, progress, phase, numbers, places };
        joined.set(places.step(When::Before).start, state.stepped.origin.to_array());
        for (index, matrix) in state.stepped.matrices.iter().enumerate() {
            joined.set_local(places.carrier(When::Before, index), state.before.carriers[index]);
            joined.set(places.matrix(When::Before, index), matrix.to_cols_array());
        }
        for (index, slot) in self.layout.slots.iter().enumerate() {
            let (row, lane, at) = (&state.rows[slot.cell.row], slot.cell.lane, places.joint(index));
            joined
                .set(places.slot(When::Before, index), state.before.rows[slot.cell.row].get(lane));
            joined.set(at + TAIL, row.tail.get(lane));
            joined.set(at + TAIL_BEFORE, row.tail_before.get(lane));
            joined.set(at + TURN, row.turn.get(lane));
            joined.set(at + SHOWN, row.shown.get(lane));
            joined.set(at + SEEN, row.seen.get(lane));
        }
        joined
    }

    /// The inverse of [`join_crowd`](Self::join_crowd), to carry on alone or to [`save`](Self::save).
    pub fn leave_crowd(&self, state: &CrowdSpringState) -> SpringState {
        let mut alone = self.state();
        if state.fingerprint != self.layout.fingerprint {
            return alone;
        }
        let places = state.places;
        (alone.progress, alone.phase) = (state.progress, state.phase);
        alone.stepped.origin = Vec3::from_array(state.get(places.step(When::Before).start));
        for (index, matrix) in alone.stepped.matrices.iter_mut().enumerate() {
            alone.before.carriers[index] =
                unflatten(state.get(places.carrier(When::Before, index)));
            *matrix = Affine3A::from_cols_array(&state.get(places.matrix(When::Before, index)));
        }
        for (index, slot) in self.layout.slots.iter().enumerate() {
            let (row, lane) = (&mut alone.rows[slot.cell.row], slot.cell.lane);
            let at = places.joint(index);
            alone.before.rows[slot.cell.row].set(lane, state.get(places.slot(When::Before, index)));
            row.tail.set(lane, state.get(at + TAIL));
            row.tail_before.set(lane, state.get(at + TAIL_BEFORE));
            row.turn.set(lane, state.get(at + TURN));
            row.shown.set(lane, state.get(at + SHOWN));
            row.seen.set(lane, state.get(at + SEEN));
        }
        alone
    }
}
