//! The selected keys, and the edits that act on all of them.

use std::collections::{BTreeMap, BTreeSet};

use flexor_rig::{Ease, Edit, Operation, Shot};

use crate::session::Session;

/// A key's frame and component.
pub(super) type KeyId = (u32, String);

/// A change of the selected keys' frames.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Retiming {
    Shift(i64),
    /// The key at `anchor` stays, and the one at `from` goes to `to`, on the same side of it.
    Stretch {
        anchor: u32,
        from: u32,
        to: u32,
    },
}

impl Retiming {
    pub(super) fn of(self, frame: u32) -> u32 {
        match self {
            Self::Shift(frames) => (i64::from(frame) + frames) as u32,
            Self::Stretch { anchor, from, to } => {
                let [anchor, from, to, frame] = [anchor, from, to, frame].map(f64::from);
                (anchor + (frame - anchor) * (to - anchor) / (from - anchor)).round() as u32
            }
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Selection {
    pub(super) keys: BTreeSet<KeyId>,
}

impl Selection {
    pub(super) fn clear(&mut self) {
        self.keys.clear();
    }

    /// The first and last frames.
    pub(super) fn extent(&self) -> Option<(u32, u32)> {
        Some((self.keys.first()?.0, self.keys.last()?.0))
    }

    /// Forgets keys that are gone, as after an undo.
    pub(super) fn keep_those_of(&mut self, shot: &Shot) {
        let mut marks = BTreeMap::new();
        self.keys.retain(|(frame, name)| {
            let marks = marks.entry(name.clone()).or_insert_with(|| shot.key_marks(name));
            marks.binary_search_by_key(frame, |key| key.frame).is_ok()
        });
    }

    /// The moves, in an order in which no key lands on one that has yet to leave.
    pub(super) fn moves(&self, retiming: Retiming) -> Vec<Edit> {
        let earlier = self.keys.iter().filter(|(frame, _)| retiming.of(*frame) < *frame);
        let later = self.keys.iter().rev().filter(|(frame, _)| retiming.of(*frame) > *frame);
        let edit = |(frame, name): &KeyId| {
            Edit::new(*frame, name, Operation::MoveKey(retiming.of(*frame)))
        };
        earlier.chain(later).map(edit).collect()
    }

    pub(super) fn retime(&mut self, retiming: Retiming, session: &mut Session) {
        let moves = self.moves(retiming);
        if !moves.is_empty() && session.apply(&moves) {
            let keys = std::mem::take(&mut self.keys).into_iter();
            self.keys = keys.map(|(frame, name)| (retiming.of(frame), name)).collect();
        }
    }

    pub(super) fn set_ease(&self, ease: Ease, session: &mut Session) {
        let edit = |(frame, name): &KeyId| Edit::new(*frame, name, Operation::Key).with_ease(ease);
        session.apply(&self.keys.iter().map(edit).collect::<Vec<_>>());
    }

    /// With none selected, it deletes the selected component's key at the frame that is shown.
    pub(super) fn delete(&mut self, session: &mut Session) {
        if self.keys.is_empty() {
            self.keys.extend(session.component_name().map(|name| (session.frame(), name)));
        }
        self.keep_those_of(session.document().shot());
        let edit = |(frame, name): KeyId| Edit::new(frame, name, Operation::DeleteKey);
        let edits: Vec<Edit> = std::mem::take(&mut self.keys).into_iter().map(edit).collect();
        if edits.is_empty() {
            session.messages.note("There is no key to delete: select some in the timeline.");
        } else {
            session.apply(&edits);
        }
    }
}
