//! How edits reach the document: at once with auto-key, and otherwise when they are keyed.

use std::collections::BTreeMap;

use flexor_rig::{Edit, EditError, Operation, Shot, Warning};

use super::Session;

/// Channels that differ by less than this share of their value are taken to be the same.
const SAME: f32 = 1e-4;

impl Session {
    /// An edit at the frame that is shown.
    pub(crate) fn edit(&self, on: &str, operation: Operation) -> Edit {
        Edit::new(self.frame, on, operation)
    }

    /// The same edit, on both sides if mirroring is on and there are two.
    pub(crate) fn mirrored(&self, edit: Edit) -> Edit {
        let rig = self.document().rig();
        let is_paired = self.component().is_some_and(|component| rig.partner(component).is_some());
        let is_paired = is_paired || self.has_face_partner(&edit);
        if self.controls.mirror && is_paired { edit.mirrored() } else { edit }
    }

    /// Whether an edit sets something of the face that has a like on the other side.
    fn has_face_partner(&self, edit: &Edit) -> bool {
        let rig = self.document().rig();
        let Operation::Set(values) = &edit.operation else { return false };
        rig.is_face(&edit.on) && values.keys().any(|name| rig.face_partner(name).is_some())
    }

    /// Changes keys as one undo step, and says whether that worked.
    pub(crate) fn apply(&mut self, edits: &[Edit]) -> bool {
        let unkeyed = self.unkeyed_edits();
        let touches = |kept: &Edit| {
            edits.iter().any(|edit| edit.on == kept.on || edit.on == Edit::WHOLE_POSE)
        };
        let kept: Vec<Edit> = unkeyed.into_iter().filter(|kept| !touches(kept)).collect();
        let Some(warnings) = self.change_without_unkeyed(|document| document.apply_all(edits))
        else {
            return false;
        };
        self.messages.clear_bar();
        self.messages.warn_of(warnings);
        self.show_unkeyed(&kept);
        true
    }

    /// Lays edits over the document's keys again, but for those of components that it has lost.
    pub(super) fn show_unkeyed(&mut self, edits: &[Edit]) {
        let mut shot = self.document().shot().clone();
        if edits.iter().filter(|edit| shot.apply(edit).is_ok()).count() > 0 {
            self.unkeyed.push(shot);
        }
    }

    /// The components that are seen in a pose that is not keyed, as a list in words.
    pub(crate) fn unkeyed_names(&self) -> Option<String> {
        let names: Vec<String> = self.unkeyed_edits().into_iter().map(|edit| edit.on).collect();
        (!names.is_empty()).then(|| names.join(", "))
    }

    /// Says what was left out, after the keys were `done`: saved or exported.
    pub(crate) fn warn_of_unkeyed(&mut self, done: &str) {
        let warning = |names| format!("The keys were {done}, but not the unkeyed pose of {names}.");
        self.messages.warn_of(self.unkeyed_names().map(warning));
    }

    /// Changes the pose, which is keyed only if auto-key is on.
    pub(crate) fn pose(&mut self, edit: Edit) {
        self.pose_all(&[edit]);
    }

    /// As [`pose`](Self::pose), with several edits as one undo step.
    pub(super) fn pose_all(&mut self, edits: &[Edit]) {
        match edited(self.settled(), edits) {
            Ok((shot, warnings)) => self.keep_pose(shot, &warnings),
            Err(error) => self.messages.error(error),
        }
    }

    /// Takes an edited clone of [`settled`](Self::settled).
    pub(crate) fn keep_pose(&mut self, shot: Shot, warnings: &[Warning]) {
        self.messages.clear_bar();
        self.messages.warn_of(warnings);
        self.set_aside.forget_undone();
        if self.auto_key {
            self.change_without_unkeyed(|document| document.commit(shot));
        } else {
            self.unkeyed.push(shot);
            self.preview = None;
            self.touch();
        }
    }

    /// Shows what edits would do, until the drag that asks for them ends.
    pub(crate) fn preview(&mut self, edits: Vec<Edit>) {
        if self.preview.as_ref().is_some_and(|(shown, _)| *shown == edits) {
            return;
        }
        if let Ok((shot, _)) = edited(self.settled(), &edits) {
            self.preview = Some((edits, shot));
            self.touch();
        }
    }

    /// Keys one component, or the whole pose, as it is shown.
    pub(crate) fn key(&mut self, on: &str) {
        let mut edits = self.unkeyed_edits();
        edits.retain(|edit| on == Edit::WHOLE_POSE || edit.on == on);
        edits.push(self.edit(on, Operation::Key));
        if self.apply(&edits) {
            let what = if on == Edit::WHOLE_POSE { "the whole pose" } else { on };
            self.messages.note(format!("Keyed {what} at frame {}.", self.frame));
        }
    }

    /// The edit that gives the face these values at the frame that is shown, unless it has them in `shot`.
    pub(super) fn face_edit(&self, shot: &Shot, wanted: &[(impl AsRef<str>, f32)]) -> Option<Edit> {
        let pairs = wanted.iter().zip(shot.face_settings(self.frame as f32));
        let changed = pairs.filter(|((_, new), (_, old))| (new - old).abs() > SAME);
        let changed: BTreeMap<String, f32> = changed
            .map(|((name, new), _)| (name.as_ref().to_owned(), new.clamp(0.0, 1.0)))
            .collect();
        (!changed.is_empty()).then(|| self.edit(Edit::FACE, Operation::Set(changed)))
    }

    /// One edit for each component that is seen in another pose than its keys give, which keys it so.
    pub(crate) fn unkeyed_edits(&self) -> Vec<Edit> {
        let Some(posed) = self.unkeyed.last() else { return Vec::new() };
        let shown = posed.channels(self.frame as f32);
        let keyed = self.document().shot().channels(self.frame as f32);
        let edit = |name: &str| {
            if posed.rig().is_face(name) {
                return self
                    .face_edit(self.document().shot(), &posed.face_settings(self.frame as f32));
            }
            let channels = posed.rig().component(name)?.channels().iter();
            let changed = channels.filter_map(|channel| {
                let new = shown.get(name, channel.name())?;
                let old = keyed.get(name, channel.name())?;
                ((new - old).abs() > SAME * old.abs().max(0.1))
                    .then(|| (channel.name().to_owned(), new))
            });
            let changed: BTreeMap<String, f32> = changed.collect();
            (!changed.is_empty()).then(|| self.edit(name, Operation::Set(changed)))
        };
        let is_posed =
            |name: &&str| posed.key_marks(name).iter().any(|key| key.frame == self.frame);
        posed.keyed_components().filter(is_posed).filter_map(edit).collect()
    }
}

fn edited(shot: &Shot, edits: &[Edit]) -> Result<(Shot, Vec<Warning>), EditError> {
    let mut shot = shot.clone();
    let mut warnings = Vec::new();
    for edit in edits {
        warnings.extend(shot.apply(edit)?);
    }
    Ok((shot, warnings))
}
