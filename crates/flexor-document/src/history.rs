use std::collections::VecDeque;

/// How many steps can be undone.
const MAX_STEPS: usize = 1000;

/// A value with undo and redo, which knows whether it is the one that was last saved.
#[derive(Clone, Debug)]
pub(crate) struct History<T> {
    past: VecDeque<Step<T>>,
    now: Step<T>,
    future: Vec<Step<T>>,
    steps_made: u64,
    saved: u64,
}

#[derive(Clone, Debug)]
struct Step<T> {
    value: T,
    revision: u64,
}

impl<T> History<T> {
    pub(crate) fn new(value: T) -> Self {
        let now = Step { value, revision: 0 };
        Self { past: VecDeque::new(), now, future: Vec::new(), steps_made: 0, saved: 0 }
    }

    pub(crate) fn now(&self) -> &T {
        &self.now.value
    }

    pub(crate) fn revision(&self) -> u64 {
        self.now.revision
    }

    pub(crate) fn push(&mut self, value: T) {
        self.steps_made += 1;
        let step = Step { value, revision: self.steps_made };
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
        self.saved = self.now.revision;
    }

    pub(crate) fn is_dirty(&self) -> bool {
        self.saved != self.now.revision
    }
}
