//! Changes to the keys.

use flexor_rig::{Edit, EditError, Operation, Shot, Warning};

use crate::document::State;
use crate::script::Entry;
use crate::{Document, Error, Script};

impl Document {
    /// Applies one edit, and says where it could not do quite as asked.
    ///
    /// # Errors
    /// A name is unknown, the handle does not allow the operation, or a value cannot be used.
    pub fn apply(&mut self, edit: &Edit) -> Result<Vec<Warning>, Error> {
        self.apply_all([edit])
    }

    /// Applies edits in order, as one undo step.
    ///
    /// # Errors
    /// As [`apply`](Self::apply), and then none of them is applied.
    pub fn apply_all<'a>(
        &mut self,
        edits: impl IntoIterator<Item = &'a Edit>,
    ) -> Result<Vec<Warning>, Error> {
        self.step(|state, _| {
            let mut warnings = Vec::new();
            for edit in edits {
                warnings.extend(state.shot.apply(edit).map_err(Error::new)?);
            }
            Ok(warnings)
        })
    }

    /// Applies a script as one undo step. Each warning starts with its file and line.
    ///
    /// # Errors
    /// As [`apply_all`](Self::apply_all), with the line; or the script numbers its frames at another
    /// rate than the keys that there are.
    pub fn apply_script(&mut self, script: &Script) -> Result<Vec<String>, Error> {
        self.step(|state, _| state.run(script).map_err(|error| script.source.locate(error)))
    }

    /// Internal: it may change in any release.
    ///
    /// Takes the keys of an edited clone of [`shot`](Self::shot) as one undo step. A drag edits a
    /// fresh clone each time the pointer moves, commits the last, and is cancelled by dropping it.
    ///
    /// # Errors
    /// The shot is on another rig than the document's.
    #[doc(hidden)]
    pub fn commit(&mut self, shot: Shot) -> Result<(), Error> {
        let (ours, theirs) = (self.rig(), shot.rig());
        if ours.description() != theirs.description() || ours.skeleton() != theirs.skeleton() {
            return Err(Error::new("the shot was made on another rig than this document's"));
        }
        self.step(|state, _| {
            // The base is the document's to choose, since it is what a saved shot names.
            let base = state.shot.base().cloned();
            state.fps_is_chosen |= shot.fps() != state.shot.fps();
            state.shot = shot;
            if state.shot.base() != base.as_ref() {
                state.shot.set_base(base);
            }
            Ok(())
        })
    }

    /// Sets the rate that numbers the frames. Keys keep their numbers, so they play at another speed.
    ///
    /// # Errors
    /// The rate is not a usable number.
    pub fn set_fps(&mut self, fps: f32) -> Result<(), Error> {
        self.step(|state, _| state.choose_fps(fps))
    }

    /// Sets whether the last key of each component matches its first.
    ///
    /// # Errors
    /// The first keys' spaces make a cycle at the last keys.
    pub fn set_looping(&mut self, looping: bool) -> Result<Vec<Warning>, Error> {
        self.step(|state, _| state.shot.set_looping(looping).map_err(Error::new))
    }
}

impl State {
    fn choose_fps(&mut self, fps: f32) -> Result<(), Error> {
        self.fps_is_chosen = true;
        self.shot.set_fps(fps).map_err(Error::new)
    }

    fn run(&mut self, script: &Script) -> Result<Vec<String>, Error> {
        if let Some((fps, line)) = script.fps {
            let own = self.shot.fps();
            if fps != own && self.has_keys() {
                let cause = format!(
                    "`fps` is {fps}, but the keys that are there already are numbered at {own}; \
                     number this script's frames at {own} too"
                );
                return Err(Error::new(cause).at_line(line));
            }
            self.choose_fps(fps).map_err(|error| error.at_line(line))?;
        }
        // The loop is closed last, or each edit in turn would be taken for the last key.
        if script.looping.is_some() {
            self.shot.set_looping(false).map_err(Error::new)?;
        }
        let mut warnings = Vec::new();
        if script.entries.is_empty() {
            warnings.push(format!("{}: the script has no edits", script.source.place(1)));
        }
        for entry in &script.entries {
            let placed = |error| Error::new(&error).at_line(line_at_fault(entry, &error));
            let place = script.source.place(entry.operation_line);
            let raised = self.shot.apply(&entry.edit).map_err(placed)?;
            warnings.extend(raised.iter().map(|warning| format!("{place}: {warning}")));
        }
        if script.looping == Some(true) {
            let raised = self.shot.set_looping(true).map_err(Error::new)?;
            warnings.extend(
                raised.iter().map(|warning| format!("{}: {warning}", script.source.place(1))),
            );
        }
        Ok(warnings)
    }
}

/// The line of the edit that holds what the error is about.
fn line_at_fault(entry: &Entry, error: &EditError) -> usize {
    let EditError::Unknown { what, name, .. } = error else { return entry.operation_line };
    match &entry.edit.operation {
        Operation::Set(_) if *what == "setting" => entry.operation_line,
        _ if entry.edit.on.ends_with(name) => entry.on_line,
        _ => entry.to_line.unwrap_or(entry.operation_line),
    }
}
