//! An outcome for each character of a batch.

use crate::ik::outcome::LaneOutcome;
use crate::ik::{Outcome, Status};
use crate::wide::{Lane, LaneRow, MAX_WIDTH, RowPart};

/// What a solve did for each character of a [`Batch`](crate::crowd::Batch).
#[derive(Clone, Copy, Debug)]
pub struct Outcomes {
    miss: LaneRow,
    /// A bit for each character. Those that were solved in lanes are kept as the masks of their
    /// [`LaneOutcome`], so that outcomes which nobody reads cost nothing.
    solved_in_lanes: u16,
    reached: u16,
    held: u16,
    if_held: Status,
    /// The other characters'.
    statuses: [Status; MAX_WIDTH],
    rotation_normalized: u16,
    len: usize,
}

impl Outcomes {
    /// The outcome of the character at this place in the batch, if there is one.
    #[inline]
    pub fn get(&self, place: usize) -> Option<Outcome> {
        (place < self.len).then(|| self.at(place))
    }

    /// Each character's, in order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Outcome> + '_ {
        (0..self.len).map(|place| self.at(place))
    }

    /// Every character starts as skipped.
    #[inline(always)]
    pub(super) fn new(len: usize, if_held: Status) -> Self {
        Self {
            miss: LaneRow::default(),
            solved_in_lanes: 0,
            reached: 0,
            held: 0,
            if_held,
            statuses: [Status::Skipped; MAX_WIDTH],
            rotation_normalized: 0,
            len,
        }
    }

    /// Records the characters of one register.
    #[inline(always)]
    pub(super) fn report<L: Lane>(&mut self, part: RowPart<L>, lanes: LaneOutcome<L>) {
        let miss = L::select(lanes.solved, lanes.miss, lanes.miss.constant(0.0));
        part.set_number(&mut self.miss, miss);
        self.solved_in_lanes |= part.bits(lanes.solved);
        self.reached |= part.bits(lanes.reached);
        self.held |= part.bits(lanes.held);
    }

    /// A bit for each character that a [`report`](Self::report) has given as solved.
    #[inline(always)]
    pub(super) fn reported(&self) -> u16 {
        self.solved_in_lanes
    }

    /// Records a character that was not solved in lanes.
    #[inline]
    pub(super) fn set(&mut self, lane: usize, outcome: Outcome) {
        self.statuses[lane] = outcome.status;
        self.miss.0[lane] = outcome.miss;
        self.rotation_normalized |= u16::from(outcome.rotation_normalized) << lane;
    }

    #[inline]
    fn at(&self, lane: usize) -> Outcome {
        let is_in = |bits: u16| bits >> lane & 1 == 1;
        let miss = self.miss.0[lane];
        let in_lane = LaneOutcome {
            solved: is_in(self.solved_in_lanes),
            reached: is_in(self.reached),
            held: is_in(self.held),
            miss,
        };
        let rotation_normalized = is_in(self.rotation_normalized);
        let alone = Outcome { rotation_normalized, ..Outcome::new(self.statuses[lane], miss) };
        in_lane.outcome(self.if_held).unwrap_or(alone)
    }
}
