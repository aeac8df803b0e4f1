//! Undo and redo, by keeping each earlier value whole.

use std::collections::VecDeque;

/// How many steps can be undone.
const MAX_STEPS: usize = 1000;

/// A value with undo and redo, which knows whether it is the one that was last saved.
#[derive(Clone, Debug)]
pub(crate) struct History<T> {
    past: VecDeque<HistoryEntry<T>>,
    now: HistoryEntry<T>,
    future: Vec<HistoryEntry<T>>,
    /// How many steps have ever been made, which numbers the next revision.
    steps_made: u64,
    saved_revision: u64,
}

#[derive(Clone, Debug)]
struct HistoryEntry<T> {
    value: T,
    revision: u64,
}

impl<T> History<T> {
    pub(crate) fn new(value: T) -> Self {
        let now = HistoryEntry { value, revision: 0 };
        Self { past: VecDeque::new(), now, future: Vec::new(), steps_made: 0, saved_revision: 0 }
    }

    pub(crate) fn now(&self) -> &T {
        &self.now.value
    }

    /// A number that no other value of this history has had.
    pub(crate) fn revision(&self) -> u64 {
        self.now.revision
    }

    /// Runs `change` on a copy of the value, which becomes the next step if it succeeds.
    pub(crate) fn step<R, E>(&mut self, change: impl FnOnce(&mut T) -> Result<R, E>) -> Result<R, E>
    where
        T: Clone,
    {
        let mut value = self.now().clone();
        let result = change(&mut value)?;
        self.push(value);
        Ok(result)
    }

    /// Makes `value` the next step, and forgets whatever could be redone.
    pub(crate) fn push(&mut self, value: T) {
        self.steps_made += 1;
        let step = HistoryEntry { value, revision: self.steps_made };
        self.past.push_back(std::mem::replace(&mut self.now, step));
        self.future.clear();
        if self.past.len() > MAX_STEPS {
            self.past.pop_front();
        }
    }

    pub(crate) fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub(crate) fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub(crate) fn undo(&mut self) -> bool {
        let Some(step) = self.past.pop_back() else { return false };
        self.future.push(std::mem::replace(&mut self.now, step));
        true
    }

    pub(crate) fn redo(&mut self) -> bool {
        let Some(step) = self.future.pop() else { return false };
        self.past.push_back(std::mem::replace(&mut self.now, step));
        true
    }

    pub(crate) fn mark_saved(&mut self) {
        self.saved_revision = self.now.revision;
    }

    pub(crate) fn is_dirty(&self) -> bool {
        self.saved_revision != self.now.revision
    }
}
