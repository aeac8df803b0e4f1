//! Undo and redo, over both the document's steps and the changes that are not keyed.

use flexor_rig::Shot;

use super::Session;

/// Unkeyed changes that are out of sight. Each fits only the document's revision that it is kept with.
#[derive(Debug, Default)]
pub(super) struct SetAside {
    /// Those that were undone on this frame, with the earliest last.
    undone: Vec<(u64, Shot)>,
    /// Those that were last left behind, and their frame.
    dropped: Option<(u64, u32, Vec<Shot>)>,
}

impl SetAside {
    pub(super) fn forget_undone(&mut self) {
        self.undone.clear();
    }
}

impl Session {
    pub(crate) fn can_undo(&self) -> bool {
        !self.unkeyed.is_empty() || self.has_dropped() || self.document().can_undo()
    }

    pub(crate) fn can_redo(&self) -> bool {
        self.has_undone() || self.document().can_redo()
    }

    pub(crate) fn undo(&mut self) {
        let revision = self.document().revision();
        if let Some(shot) = self.unkeyed.pop() {
            self.set_aside.undone.push((revision, shot));
        } else if let Some((_, frame, shots)) =
            self.set_aside.dropped.take_if(|dropped| dropped.0 == revision)
        {
            self.go_to(frame);
            self.unkeyed = shots;
        } else {
            self.alter(|document| _ = document.undo());
        }
        self.messages.clear_bar();
        self.touch();
    }

    pub(crate) fn redo(&mut self) {
        if self.has_undone() {
            self.unkeyed.extend(self.set_aside.undone.pop().map(|(_, shot)| shot));
            self.touch();
        } else {
            self.alter(|document| _ = document.redo());
        }
    }

    /// The frame is being left, and with it whatever was not keyed there.
    pub(super) fn drop_unkeyed(&mut self) {
        self.set_aside.forget_undone();
        if self.unkeyed.is_empty() {
            return;
        }
        let (frame, shots) = (self.frame, std::mem::take(&mut self.unkeyed));
        self.set_aside.dropped = Some((self.document().revision(), frame, shots));
        self.touch();
        self.messages.warn_of([format!(
            "The unkeyed changes at frame {frame} were dropped. Undo brings them back."
        )]);
    }

    fn has_dropped(&self) -> bool {
        let revision = self.document().revision();
        self.set_aside.dropped.as_ref().is_some_and(|dropped| dropped.0 == revision)
    }

    fn has_undone(&self) -> bool {
        self.set_aside.undone.last().is_some_and(|undone| undone.0 == self.document().revision())
    }
}
