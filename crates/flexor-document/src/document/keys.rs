//! The chosen clip's keys: editing them, and checking the result.

use flexor_rig::{Checked, Edit, Shot, Warning};

use super::Document;
use crate::ledger::FileRole;
use crate::{Error, Script, faults};

/// An undo step of more edits than this keeps its result, so that undo has few to apply again.
const MOST_RECORDED_EDITS: usize = 8;

/// The keys.
impl Document {
    /// The keys, to be evaluated. To preview a drag, edit a clone and then [`commit`](Self::commit) it.
    pub fn shot(&self) -> &Shot {
        &self.performance().shot
    }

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
        let edits: Vec<&Edit> = edits.into_iter().collect();
        if edits.len() > MOST_RECORDED_EDITS {
            return self.history.step(|state| state.apply(&edits));
        }
        let recorded = edits.iter().copied().cloned().collect();
        self.history.recorded_step(recorded, |state| state.apply(&edits))
    }

    /// Applies a script as one undo step. Each warning starts with its file and line.
    ///
    /// # Errors
    /// As [`apply_all`](Self::apply_all), with the line; or the script numbers its frames at another
    /// rate than the keys that there are.
    pub fn apply_script(&mut self, script: &Script) -> Result<Vec<String>, Error> {
        script.file().inspect(|path| self.ledger.note(path, FileRole::Script, None));
        self.history.step(|state| script.run(&mut state.performance))
    }

    /// Takes the keys of an edited clone of [`shot`](Self::shot) as one undo step. A drag edits a
    /// fresh clone each time the pointer moves, commits the last, and is cancelled by dropping it.
    ///
    /// # Errors
    /// The shot is on another rig than the document's.
    pub fn commit(&mut self, shot: Shot) -> Result<(), Error> {
        self.history.step(|state| state.performance.take_keys(shot))
    }

    /// Sets the rate that numbers the frames. Keys and pins keep their times.
    ///
    /// # Errors
    /// As [`Shot::set_fps`].
    pub fn set_fps(&mut self, fps: f32) -> Result<(), Error> {
        self.history.step(|state| state.performance.choose_fps(fps))
    }

    /// Sets whether the keys are read as a loop. It changes none of them.
    ///
    /// # Errors
    /// As [`Shot::set_looping`].
    pub fn set_looping(&mut self, looping: bool) -> Result<Vec<Warning>, Error> {
        self.history.step(|state| state.performance.shot.set_looping(looping)).map_err(Error::new)
    }

    /// Pins each foot while it is on the ground, as one undo step, and says what was done.
    ///
    /// # Errors
    /// The rig has no legs, or the shot is past the limit on frames.
    pub fn lock_feet(&mut self) -> Result<Vec<String>, Error> {
        let notes = self.history.step(|state| state.performance.lock_feet());
        notes.map_err(|error| self.name_in(error))
    }

    /// The rig's faults, then the shot's in order of time. It evaluates every frame, before any springs
    /// or ragdoll. It stops at the limit on frames times bones, where [`try_check`](Self::try_check)
    /// refuses.
    pub fn check(&self) -> Checked {
        faults::check(self.rigged(), self.performance())
    }

    /// As [`check`](Self::check), of the whole shot or not at all.
    ///
    /// # Errors
    /// The shot is past the limit on frames times bones.
    pub fn try_check(&self) -> Result<Checked, Error> {
        faults::check_length(self.performance()).map_err(|error| self.name_in(error))?;
        Ok(self.check())
    }
}
