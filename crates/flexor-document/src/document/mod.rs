//! The document: what is open, with undo. Each method hands the work to an earlier module.

mod base;
mod clips;
mod keys;
mod output;
mod packs;
mod rig;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use flexor_io::{Asset, FileSystem, Fingerprint, ReadOptions};
use flexor_rig::Character;

use crate::history::History;
use crate::ledger::{FileRole, Ledger, NewFile, full_path};
use crate::open::{self, OpenedInput};
use crate::origin::Origin;
use crate::performance::Performance;
use crate::rigging::RiggedCharacter;
use crate::state::DocumentState;
use crate::{Error, shot_file};

/// A character with its rig, its keys and the settings of its bake.
///
/// It may hold [many clips](Self::clip_names), each with a base, keys and settings of its own. Methods
/// that speak of those are about the [chosen](Self::choose_clip) clip.
///
/// Every method that changes it makes one undo step, or fails and changes nothing. Clones share the
/// character, so one can be baked or saved on another thread.
///
/// Every path is in the file system of the [`ReadOptions`] that it was opened with. That is the
/// disk, unless [`ReadOptions::with_files`] gave another.
///
/// Nothing that it writes replaces a file that it has read as something else, such as the source of its
/// clip, nor any character, shot, rig file or edit script other than with one of the same kind.
#[derive(Clone, Debug)]
pub struct Document {
    pub(crate) history: History<DocumentState>,
    pub(crate) files: Arc<dyn FileSystem>,
    pub(crate) ledger: Ledger,
    /// The shot's own file, once it has one.
    path: Option<PathBuf>,
}

/// Opening and saving.
impl Document {
    /// Opens a glTF, VRM, FBX or BVH file, a saved shot, `demo:mannequin` or `demo:dog`. Files are
    /// told apart by their contents. Import settings in `options` take the place of a shot's own.
    ///
    /// To open bytes, put them in a [`MemoryFiles`](crate::MemoryFiles), as the
    /// [crate's page](crate#from-bytes-and-to-bytes) shows.
    ///
    /// # Errors
    /// The file, or a shot's character, cannot be read, is damaged, or is of a newer version.
    pub fn open(input: impl AsRef<Path>, options: &ReadOptions) -> Result<Self, Error> {
        let OpenedInput { state, shot_path, ledger } = open::open(input.as_ref(), options)?;
        Ok(Self {
            history: History::new(state),
            files: options.files().clone(),
            ledger,
            path: shot_path,
        })
    }

    /// A character that a program made, with the rig that is found for it. It bakes and exports, but
    /// a shot of it cannot be [saved](Self::save), having no file to name.
    ///
    /// # Errors
    /// No rig at all can be built on it.
    pub fn from_character(character: Character) -> Result<Self, Error> {
        let rigged = RiggedCharacter::new(Asset::from_character(character), Origin::Program)?;
        let history = History::new(DocumentState::new(rigged));
        let files = ReadOptions::default().files().clone();
        Ok(Self { history, files, ledger: Ledger::default(), path: None })
    }

    /// What was amiss while opening, though not enough to stop it. For a shot this includes where its
    /// character's rest pose has changed since it was saved.
    pub fn warnings(&self) -> &[String] {
        &self.rigged().warnings
    }

    /// The shot file that this was opened from or last saved to.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Writes the shot, which opens again to the same rig, keys and bake. The character is not
    /// copied: the shot names it by its path from the shot's folder.
    ///
    /// # Errors
    /// The file cannot be written, is of another kind, or has been changed by another program since
    /// this document read or saved it. An existing file is left as it was.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let text = self.shot_text(path)?;
        self.write_text(path, FileRole::Shot, &text)?;
        let contents = Fingerprint::of(&[text.as_bytes()]);
        self.ledger.note(&full_path(&*self.files, path), FileRole::Shot, Some(contents));
        self.path = Some(path.to_owned());
        self.history.mark_saved();
        Ok(())
    }

    /// The text that [`save`](Self::save) would write at `path`. Nothing is written.
    ///
    /// # Errors
    /// The character has no file, or the folder of `path` cannot be found, or the character is on a
    /// network share that `path` is not on.
    pub fn shot_text(&self, path: impl AsRef<Path>) -> Result<String, Error> {
        shot_file::check_place(self.history.now(), &*self.files, path.as_ref())?;
        shot_file::write(self.history.now(), &*self.files, path.as_ref())
    }
}

/// Undo.
impl Document {
    /// Whether it differs from what was opened or last saved. Undoing back to that clears it.
    pub fn is_dirty(&self) -> bool {
        self.history.is_dirty()
    }

    /// Whether there is a step to undo. The last 1,000 are kept.
    pub fn can_undo(&self) -> bool {
        self.history.can_undo()
    }

    /// Whether there is a step to redo.
    pub fn can_redo(&self) -> bool {
        self.history.can_redo()
    }

    /// Takes back the last step, and says whether there was one.
    pub fn undo(&mut self) -> bool {
        self.history.undo()
    }

    /// Makes the last undone step again, and says whether there was one.
    pub fn redo(&mut self) -> bool {
        self.history.redo()
    }
}

impl Document {
    /// Writes a shot or a rig file, all or not at all.
    pub(crate) fn write_text(&self, path: &Path, role: FileRole, text: &str) -> Result<(), Error> {
        self.ledger.write(&*self.files, &[NewFile::new(path, role, &[text.as_bytes()])])
    }

    fn rigged(&self) -> &RiggedCharacter {
        &self.history.now().rigged
    }

    fn performance(&self) -> &Performance {
        &self.history.now().performance
    }

    /// Names the shot's file, or else the character's, in an error about the document as a whole.
    fn name_in(&self, error: Error) -> Error {
        error.about(self.path().unwrap_or(self.character_path()))
    }
}
