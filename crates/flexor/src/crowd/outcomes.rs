use crate::ik::Outcome;
use crate::wide::MAX_WIDTH;

/// What a solve did for each character of a [`Batch`](super::Batch). It derefs to a slice.
#[derive(Clone, Copy, Debug)]
pub struct Outcomes {
    outcomes: [Outcome; MAX_WIDTH],
    len: usize,
}

impl Outcomes {
    #[inline(always)]
    pub(crate) fn new(len: usize, outcome: impl FnMut(usize) -> Outcome) -> Self {
        Self { outcomes: std::array::from_fn(outcome), len }
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, outcome: Outcome) {
        self.outcomes[lane % MAX_WIDTH] = outcome;
    }
}

impl std::ops::Deref for Outcomes {
    type Target = [Outcome];

    #[inline]
    fn deref(&self) -> &[Outcome] {
        &self.outcomes[..self.len]
    }
}
