//! Undo and redo.
//!
//! A step keeps its whole value, which shares all that it can with its neighbours. But an edit copies a
//! whole track, so a long run of edits keeps only every hundredth value. The others are made again
//! from the edits when they are needed.

use std::collections::VecDeque;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// How many steps can be undone.
const MAX_STEPS: usize = 1000;
/// The most changes that are made again to get a value back.
const MAX_REPLAYED: usize = 100;

/// A value on which a recorded change always has the same result.
pub(crate) trait Replay: Clone {
    type Change: Clone + Debug;

    /// Makes a change that has already succeeded on an equal value.
    fn replay(&mut self, change: &Self::Change);
}

/// A value with undo and redo, which knows whether it is the one that was last saved.
#[derive(Clone, Debug)]
pub(crate) struct History<T: Replay> {
    now: T,
    /// The steps up to the present one. The first has its whole value.
    steps: VecDeque<Step<T>>,
    /// The steps that were undone, with the earliest last.
    future: Vec<Step<T>>,
    /// How many steps can be undone. Older ones are kept only to replay later ones from.
    undoable: usize,
    /// How many steps have ever been made, which numbers the next revision.
    steps_made: u64,
    saved_revision: u64,
}

#[derive(Clone, Debug)]
struct Step<T: Replay> {
    revision: u64,
    record: Record<T>,
}

#[derive(Clone, Debug)]
enum Record<T: Replay> {
    Whole(T),
    /// What makes the value from that of the step before.
    Change(T::Change),
}

impl<T: Replay> Step<T> {
    fn is_whole(&self) -> bool {
        matches!(self.record, Record::Whole(_))
    }

    /// Turns the value of the step before into this one's.
    fn advance(&self, value: &mut T) {
        match &self.record {
            Record::Whole(whole) => value.clone_from(whole),
            Record::Change(change) => value.replay(change),
        }
    }
}

impl<T: Replay> History<T> {
    pub(crate) fn new(value: T) -> Self {
        let steps = [Step { revision: 0, record: Record::Whole(value.clone()) }].into();
        Self {
            now: value,
            steps,
            future: Vec::new(),
            undoable: 0,
            steps_made: 0,
            saved_revision: 0,
        }
    }

    pub(crate) fn now(&self) -> &T {
        &self.now
    }

    /// A number that no other value of this history has had.
    pub(crate) fn revision(&self) -> u64 {
        self.steps.back().map_or(0, |step| step.revision)
    }

    /// Runs `change` on a copy of the value, which becomes the next step if it succeeds.
    pub(crate) fn step<R, E>(
        &mut self,
        change: impl FnOnce(&mut T) -> Result<R, E>,
    ) -> Result<R, E> {
        let mut value = self.now.clone();
        let result = change(&mut value)?;
        self.push(value);
        Ok(result)
    }

    /// As [`step`](Self::step), for a `change` that does what `recorded` replays. It runs on the
    /// value itself, so it must leave that alone if it fails.
    pub(crate) fn recorded_step<R, E>(
        &mut self,
        recorded: T::Change,
        change: impl FnOnce(&mut T) -> Result<R, E>,
    ) -> Result<R, E> {
        if self.changes_since_whole() >= MAX_REPLAYED {
            return self.step(change);
        }
        let result = catch_unwind(AssertUnwindSafe(|| change(&mut self.now)));
        // A host may catch a panic, and go on with the document.
        let result = result.unwrap_or_else(|panic| {
            self.restore();
            resume_unwind(panic)
        })?;
        self.add(Record::Change(recorded));
        Ok(result)
    }

    /// Makes `value` the next step, and forgets whatever could be redone.
    pub(crate) fn push(&mut self, value: T) {
        self.add(Record::Whole(value.clone()));
        self.now = value;
    }

    fn add(&mut self, record: Record<T>) {
        self.steps_made += 1;
        self.steps.push_back(Step { revision: self.steps_made, record });
        self.future.clear();
        self.undoable = MAX_STEPS.min(self.undoable + 1);
        let reachable = self.steps.len() - 1 - self.undoable;
        let first_needed = self.steps.range(..=reachable).rposition(Step::is_whole);
        self.steps.drain(..first_needed.unwrap_or(0));
    }

    fn changes_since_whole(&self) -> usize {
        self.steps.iter().rev().take_while(|step| !step.is_whole()).count()
    }

    /// Makes the value of the last step again.
    fn restore(&mut self) {
        let last_whole = self.steps.len() - 1 - self.changes_since_whole();
        for step in self.steps.range(last_whole..) {
            step.advance(&mut self.now);
        }
    }

    pub(crate) fn can_undo(&self) -> bool {
        self.undoable > 0
    }

    pub(crate) fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub(crate) fn undo(&mut self) -> bool {
        if !self.can_undo() {
            return false;
        }
        self.future.extend(self.steps.pop_back());
        self.undoable -= 1;
        self.restore();
        true
    }

    pub(crate) fn redo(&mut self) -> bool {
        let Some(step) = self.future.pop() else { return false };
        step.advance(&mut self.now);
        self.steps.push_back(step);
        self.undoable += 1;
        true
    }

    pub(crate) fn mark_saved(&mut self) {
        self.saved_revision = self.revision();
    }

    pub(crate) fn is_dirty(&self) -> bool {
        self.saved_revision != self.revision()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Replay for u64 {
        type Change = u64;

        fn replay(&mut self, change: &u64) {
            *self += change;
        }
    }

    #[test]
    fn a_long_run_keeps_few_whole_values_and_can_undo_the_last_thousand() {
        let mut history = History::new(0_u64);
        for _ in 0..10_000 {
            let add_one = |value: &mut u64| {
                value.replay(&1);
                Ok::<(), ()>(())
            };
            assert_eq!(history.recorded_step(1, add_one), Ok(()));
        }
        assert!(history.steps.len() <= MAX_STEPS + MAX_REPLAYED + 1);
        assert!(history.steps.iter().filter(|step| step.is_whole()).count() <= 11);
        for expected in (9000..10_000).rev() {
            assert!(history.undo());
            assert_eq!((*history.now(), history.revision()), (expected, expected));
        }
        assert!(!history.undo());
        while history.redo() {}
        assert_eq!(*history.now(), 10_000);
    }

    #[test]
    fn a_panic_in_a_recorded_step_leaves_the_value_as_it_was() {
        let mut history = History::new(7_u64);
        let broken = |value: &mut u64| -> Result<(), ()> {
            *value = 0;
            resume_unwind(Box::new(()))
        };
        assert!(catch_unwind(AssertUnwindSafe(|| history.recorded_step(1, broken))).is_err());
        assert_eq!((*history.now(), history.can_undo()), (7, false));
    }
}
