//! Undo and redo, over both the document's steps and the changes that are not keyed.

use flexor_document::front_end;
use flexor_rig::Shot;

use super::Session;

/// Unkeyed changes that are out of sight. Each fits only the document's revision that it is kept with.
#[derive(Debug, Default)]
pub(super) struct SetAside {
    /// Those that were undone on this frame, with the earliest last.
    undone: Vec<UndoneChange>,
    /// Those that were dropped when a frame was last left.
    dropped: Option<DroppedChanges>,
}

#[derive(Debug)]
struct UndoneChange {
    revision: u64,
    shot: Shot,
}

#[derive(Debug)]
struct DroppedChanges {
    revision: u64,
    frame: u32,
    /// The shot after each change.
    shots: Vec<Shot>,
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
        let revision = self.revision();
        if let Some(shot) = self.unkeyed.pop() {
            self.set_aside.undone.push(UndoneChange { revision, shot });
        } else if let Some(DroppedChanges { frame, shots, .. }) =
            self.set_aside.dropped.take_if(|dropped| dropped.revision == revision)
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
            self.unkeyed.extend(self.set_aside.undone.pop().map(|undone| undone.shot));
            self.touch();
        } else {
            self.alter(|document| _ = document.redo());
        }
    }

    /// The frame or the clip is being left, and with it whatever was not keyed there.
    pub(crate) fn drop_unkeyed(&mut self) {
        self.set_aside.forget_undone();
        if self.unkeyed.is_empty() {
            return;
        }
        let frame = self.frame;
        let shots = std::mem::take(&mut self.unkeyed);
        self.set_aside.dropped = Some(DroppedChanges { revision: self.revision(), frame, shots });
        self.touch();
        self.messages.warn_of([format!(
            "The unkeyed changes at frame {frame} were dropped. Undo brings them back."
        )]);
    }

    fn revision(&self) -> u64 {
        front_end::revision(self.document())
    }

    fn has_dropped(&self) -> bool {
        let revision = self.revision();
        self.set_aside.dropped.as_ref().is_some_and(|dropped| dropped.revision == revision)
    }

    fn has_undone(&self) -> bool {
        self.set_aside.undone.last().is_some_and(|undone| undone.revision == self.revision())
    }
}
