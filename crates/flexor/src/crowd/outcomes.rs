use crate::ik::{Outcome, Report, Status};
use crate::wide::{Lane, MAX_WIDTH, Part, Row};

/// What a solve did for each character of a [`Batch`](super::Batch).
#[derive(Clone, Copy, Debug)]
pub struct Outcomes {
    miss: Row,
    /// A bit for each character. Those that were solved in lanes are kept as their [`Report`] has
    /// them, so that outcomes which nobody reads cost nothing.
    in_lanes: u16,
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
    pub(crate) fn new(len: usize, if_held: Status) -> Self {
        let miss = Row::default();
        let statuses = [Status::Skipped; MAX_WIDTH];
        Self {
            miss,
            in_lanes: 0,
            reached: 0,
            held: 0,
            if_held,
            statuses,
            rotation_normalized: 0,
            len,
        }
    }

    #[inline(always)]
    pub(crate) fn report<L: Lane>(&mut self, part: Part<L>, report: Report<L>) {
        part.set_number(
            &mut self.miss,
            L::select(report.solved, report.miss, report.miss.constant(0.0)),
        );
        self.in_lanes |= part.bits(report.solved);
        self.reached |= part.bits(report.reached);
        self.held |= part.bits(report.held);
    }

    /// A bit for each character that has a [`report`](Self::report).
    #[inline(always)]
    pub(crate) fn reported(&self) -> u16 {
        self.in_lanes
    }

    /// For a character that has none.
    #[inline]
    pub(crate) fn set(&mut self, lane: usize, outcome: Outcome) {
        self.statuses[lane] = outcome.status;
        self.miss.0[lane] = outcome.miss;
        self.rotation_normalized |= u16::from(outcome.rotation_normalized) << lane;
    }

    #[inline]
    fn at(&self, lane: usize) -> Outcome {
        let has = |bits: u16| bits >> lane & 1 == 1;
        let miss = self.miss.0[lane];
        let rotation_normalized = has(self.rotation_normalized);
        let report = Report {
            solved: has(self.in_lanes),
            reached: has(self.reached),
            held: has(self.held),
            miss,
        };
        report
            .outcome(self.if_held)
            .unwrap_or(Outcome { rotation_normalized, ..Outcome::new(self.statuses[lane], miss) })
    }
}
