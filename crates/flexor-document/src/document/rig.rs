//! A document's character and its rig, which all of its clips share.

use std::collections::BTreeSet;
use std::path::Path;

use flexor::Bone;
use flexor::ragdoll::Profile;
use flexor::spring::Springs;
use flexor_io::Asset;
use flexor_rig::{Character, Rig, RigDescription};

use super::Document;
use crate::ledger::FileRole;
use crate::{Error, RigFile, rig_file, simulate};

/// The character and its rig.
impl Document {
    /// The file as it was read: its format, its import settings and what was inferred.
    pub fn asset(&self) -> &Asset {
        &self.rigged().asset
    }

    /// The character, in the rig's rest pose.
    pub fn character(&self) -> &Character {
        self.rigged().character()
    }

    /// Where the character comes from: its file, or a name such as `demo:dog`.
    pub fn character_path(&self) -> &Path {
        self.rigged().origin.path()
    }

    /// The rig.
    pub fn rig(&self) -> &Rig {
        self.shot().rig()
    }

    /// The file's figures by the names of their top nodes, the likeliest first.
    pub fn figures(&self) -> Vec<&str> {
        self.rigged().figures.names().collect()
    }

    /// The one of the [figures](Self::figures) that is rigged. Until one is [set](Self::set_figure), keyed
    /// or has its rig corrected, it is the one that the base clip moves.
    pub fn figure(&self) -> &str {
        self.rigged().figures.name(self.rigged().figure)
    }

    /// Rigs another of the [figures](Self::figures), as it was found. Keys are kept as by
    /// [`set_rig`](Self::set_rig).
    ///
    /// # Errors
    /// There is no such figure. The message lists those that there are.
    pub fn set_figure(&mut self, name: &str) -> Result<Vec<String>, Error> {
        let warnings = self.history.step(|state| state.choose_figure(name));
        warnings.map_err(|error| error.in_file(self.character_path()))
    }

    /// What could not be found of the character's rig, or is in doubt.
    pub fn rig_notes(&self) -> &[String] {
        &self.rigged().found.notes
    }

    /// Replaces the rig, usually by a corrected copy of [`Rig::description`]. Keys are kept, and the
    /// warnings name any component whose keys no longer fit it and were dropped.
    ///
    /// # Errors
    /// The description makes no rig.
    pub fn set_rig(&mut self, description: &RigDescription) -> Result<Vec<String>, Error> {
        self.history.step(|state| state.set_rig(description)).map_err(|fault| fault.error)
    }

    /// Lays a rig file over the rig, field by field. Keys are kept as by [`set_rig`](Self::set_rig).
    ///
    /// # Errors
    /// The result is no rig. The message gives the line.
    pub fn apply_rig_file(&mut self, file: &RigFile) -> Result<Vec<String>, Error> {
        file.file().inspect(|path| self.ledger.note(path, FileRole::Rig, None));
        let description = file.lay_over(self.rig().description(), self.rig().skeleton())?;
        let warnings = self.history.step(|state| state.set_rig(&description));
        warnings.map_err(|fault| file.locate_fault(fault))
    }

    /// The whole rig as a commented rig file, with the [notes](Self::rig_notes).
    ///
    /// # Errors
    /// The rig holds a value that TOML cannot.
    pub fn rig_text(&self) -> Result<String, Error> {
        let found = &self.rigged().found;
        rig_file::write(self.rig().description(), &found.description, &found.notes)
    }

    /// Writes [`rig_text`](Self::rig_text) to a file.
    ///
    /// # Errors
    /// The file cannot be written, or is of another kind. An existing file is left as it was.
    pub fn save_rig(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.write_text(path.as_ref(), FileRole::Rig, &self.rig_text()?)
    }

    /// The nodes whose meshes the editor and `flexor render` leave out. They are still exported.
    pub fn hidden_meshes(&self) -> &BTreeSet<Bone> {
        &self.history.now().hidden_meshes
    }

    /// Sets [`hidden_meshes`](Self::hidden_meshes), which are saved with the shot.
    ///
    /// # Errors
    /// A node has no mesh.
    pub fn set_hidden_meshes(&mut self, nodes: BTreeSet<Bone>) -> Result<(), Error> {
        self.history.step(|state| {
            if let Some(node) = nodes.iter().find(|&&node| !state.has_mesh(node)) {
                return Err(Error::new(format!("node {} has no mesh to hide", node.index())));
            }
            state.hidden_meshes = nodes;
            Ok(())
        })
    }

    /// The character's spring bones.
    ///
    /// # Errors
    /// It has none, or they are broken.
    pub fn springs(&self) -> Result<Springs, Error> {
        simulate::springs_of(self.rigged()).map_err(|error| self.name_in(error))
    }

    /// The file's own ragdoll, or else one fitted to the rig and the skin.
    ///
    /// # Errors
    /// The file's physics are broken, or it has none and is no biped or quadruped.
    pub fn ragdoll(&self) -> Result<Profile, Error> {
        simulate::ragdoll_of(self.rigged()).map_err(|error| self.name_in(error))
    }
}
