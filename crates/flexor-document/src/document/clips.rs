//! The clips of a shot: adding, copying, renaming, deleting and choosing them.

use flexor_rig::Checked;

use super::Document;
use crate::performance::Performance;
use crate::text::{did_you_mean, same_name};
use crate::{Error, clip_names, faults, parallel};

/// The shot's clips. Each has its own base, source, keys and settings, and they share the rig.
///
/// ```
/// # use flexor_document::{Document, ReadOptions};
/// let mut document = Document::open("demo:mannequin", &ReadOptions::default())?;
/// document.rename_clip(0, "idle")?;
/// document.add_clip("wave")?;
/// document.copy_clip(1)?;
/// assert_eq!(document.clip_names(), ["idle", "wave", "wave-2"]);
/// assert_eq!(document.bake_all()?.clips.len(), 3);
/// # Ok::<(), flexor_document::Error>(())
/// ```
impl Document {
    /// The [names](crate::BakeSettings::name) of the shot's clips, in the order of an export. There is
    /// at least one, and no two are the same.
    pub fn clip_names(&self) -> Vec<&str> {
        self.history.now().clip_names()
    }

    /// The index of the shot's clip that has this name, or else this name in any letter case, or else
    /// this number.
    ///
    /// # Errors
    /// There is no such clip. The message gives the nearest name.
    pub fn clip_index(&self, name_or_index: &str) -> Result<usize, Error> {
        let names = self.clip_names();
        let exact = names.iter().position(|name| *name == name_or_index);
        let named = exact.or_else(|| names.iter().position(|name| same_name(name, name_or_index)));
        let numbered = || name_or_index.parse().ok().filter(|&index| index < names.len());
        named.or_else(numbered).ok_or_else(|| {
            let nearest = did_you_mean(name_or_index, names.iter().copied());
            self.name_in(Error::new(format!("the shot has no clip {name_or_index:?}{nearest}")))
        })
    }

    /// The index of the clip that is edited.
    pub fn chosen_clip(&self) -> usize {
        self.history.now().chosen()
    }

    /// Goes over to another clip. The choice is saved, so a change of it is an undo step.
    ///
    /// # Errors
    /// There is no such clip.
    pub fn choose_clip(&mut self, index: usize) -> Result<(), Error> {
        if index == self.chosen_clip() {
            return Ok(());
        }
        self.history.step(|state| state.choose(index))
    }

    /// Adds a last clip, on the rest pose and with no keys, and chooses it. A name that the shot has
    /// already takes a number. Gives the new clip's index.
    ///
    /// # Errors
    /// The name is empty.
    pub fn add_clip(&mut self, name: &str) -> Result<usize, Error> {
        self.history.step(|state| {
            let mut new = Performance::new(&state.rigged);
            new.bake.name = clip_names::free_name(name, &state.clip_names());
            state.insert(state.clip_count(), new)
        })
    }

    /// Puts a copy of a clip after it, under a numbered name, and chooses the copy. Gives its index.
    ///
    /// # Errors
    /// There is no such clip.
    pub fn copy_clip(&mut self, index: usize) -> Result<usize, Error> {
        self.history.step(|state| {
            let mut copy = state.clip(index)?.clone();
            // The copy is not to replace one of the character's own clips unasked.
            let taken = [state.clip_names(), state.kept_clip_names()].concat();
            copy.bake.name = clip_names::free_name(&copy.bake.name, &taken);
            state.insert(index + 1, copy)
        })
    }

    /// Renames a clip.
    ///
    /// # Errors
    /// There is no such clip, or another has the name, or it is empty in a shot of several.
    pub fn rename_clip(&mut self, index: usize, name: &str) -> Result<(), Error> {
        if self.clip_names().get(index) == Some(&name) {
            return Ok(());
        }
        self.history.step(|state| state.rename(index, name))
    }

    /// Deletes a clip. If it was the chosen one, the next is chosen, or else the one before.
    ///
    /// # Errors
    /// There is no such clip, or it is the only one.
    pub fn delete_clip(&mut self, index: usize) -> Result<(), Error> {
        self.history.step(|state| state.remove(index))
    }

    /// What [`try_check`](Self::try_check) says of each of the shot's clips, found across cores.
    pub fn check_all(&self) -> Vec<Result<Checked, Error>> {
        let state = self.history.now();
        let clips: Vec<_> = state.clips().collect();
        parallel::map(&clips, |clip| {
            let length = faults::check_length(clip);
            length.map_err(|error| self.name_in(state.blame(clip, error)))?;
            Ok(faults::check(&state.rigged, clip))
        })
    }
}
