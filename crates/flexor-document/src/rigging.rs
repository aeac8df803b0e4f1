//! Changes to the rig.

use std::path::Path;
use std::sync::Arc;

use flexor_io::Asset;
use flexor_rig::{Character, Rig, RigDescription, RigError, Shot};

use crate::document::State;
use crate::shot_file::write_text;
use crate::{BakeSettings, Base, Document, Error, RigFile, rig_file};

/// Why a description makes no rig, and the keys under which a file has the field at fault.
#[derive(Debug)]
pub(crate) struct RigFault {
    pub(crate) error: Error,
    pub(crate) keys: Vec<String>,
}

impl From<RigError> for RigFault {
    fn from(error: RigError) -> Self {
        let section = error.component.iter().flat_map(|name| ["components", name]);
        let keys = section.chain([error.field]).map(str::to_owned).collect();
        Self { error: Error::new(error), keys }
    }
}

impl From<Error> for RigFault {
    fn from(error: Error) -> Self {
        Self { error, keys: Vec::new() }
    }
}

impl Document {
    /// What could not be found of the character's rig, or is in doubt.
    pub fn rig_notes(&self) -> &[String] {
        &self.found.notes
    }

    /// Replaces the rig, usually by a corrected copy of [`Rig::description`]. Keys are kept, and the
    /// warnings name any component whose keys no longer fit it and were dropped.
    ///
    /// # Errors
    /// The description makes no rig.
    pub fn set_rig(&mut self, description: &RigDescription) -> Result<Vec<String>, Error> {
        self.step(|state, document| {
            state.set_rig(&document.asset, description).map_err(|fault| fault.error)
        })
    }

    /// Lays a rig file over the rig, field by field. Keys are kept as by [`set_rig`](Self::set_rig).
    ///
    /// # Errors
    /// The result is no rig. The message gives the line.
    pub fn apply_rig_file(&mut self, file: &RigFile) -> Result<Vec<String>, Error> {
        let description = file.lay_over(self.rig().description(), self.rig().skeleton())?;
        self.step(|state, document| {
            state.set_rig(&document.asset, &description).map_err(|fault| {
                file.locate(fault.error, &fault.keys.iter().map(String::as_str).collect::<Vec<_>>())
            })
        })
    }

    /// The whole rig as a commented rig file, with the [notes](Self::rig_notes).
    ///
    /// # Errors
    /// The rig holds a value that TOML cannot.
    pub fn rig_text(&self) -> Result<String, Error> {
        rig_file::write(self.rig().description(), &self.found.description, self.rig_notes())
    }

    /// Writes [`rig_text`](Self::rig_text) to a file.
    ///
    /// # Errors
    /// The file cannot be written, or is a character. An existing file is left as it was.
    pub fn save_rig(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        write_text(path.as_ref(), &self.rig_text()?)
    }
}

impl State {
    pub(crate) fn new(asset: &Asset, description: &RigDescription) -> Result<Self, RigFault> {
        let reposed = repose(asset, description)?;
        let rig = Rig::new(reposed.as_deref().unwrap_or(asset.character()), description)?;
        let (base, bake) = (Base::default(), BakeSettings::default());
        Ok(Self { reposed, shot: Shot::new(rig), base, source: None, fps_is_chosen: false, bake })
    }

    pub(crate) fn set_rig(
        &mut self,
        asset: &Asset,
        description: &RigDescription,
    ) -> Result<Vec<String>, RigFault> {
        let rest_changes = description.rest != self.shot.rig().description().rest;
        if rest_changes {
            self.reposed = repose(asset, description)?;
        }
        let rig = Rig::new(self.character(asset), description)?;
        let (shot, dropped) = self.shot.with_rig(&rig).map_err(Error::new)?;
        self.shot = shot;
        // A fitted clip, and the travel of a repeated one, depend on the rig.
        if rest_changes || self.source.is_some() || self.base.repeat > 1 {
            self.load_base(asset)?;
        }
        let warning =
            |name| format!("the keys of {name:?} were dropped, since the rig has lost it");
        Ok(dropped.iter().map(warning).collect())
    }
}

fn repose(asset: &Asset, description: &RigDescription) -> Result<Option<Arc<Character>>, RigFault> {
    if description.rest.is_empty() {
        return Ok(None);
    }
    let character = asset.character().with_rest_changes(&description.rest);
    let fault = |error| RigFault { error: Error::new(error), keys: vec!["rest".to_owned()] };
    Ok(Some(Arc::new(character.map_err(fault)?)))
}
