//! The methods of a document that give and write its pack.

use std::path::Path;

use flexor::pack::Pack;

use crate::ledger::{FileRole, NewFile};
use crate::{Baked, Document, Error, export, pack};

impl Document {
    /// The pack that a game loads, and a warning for each thing that it cannot hold.
    ///
    /// It has every clip that an [export](Self::export) would have, packed to the error of
    /// [`reduce`](crate::BakeSettings::reduce) or else to 1 mm. Packing takes the place of dropping
    /// keys, so a shot that is reduced is baked again with all of them.
    ///
    /// # Errors
    /// As [`to_export`](Self::to_export), or a clip is too long, or cannot be packed to that error.
    pub fn pack(&self, baked: &Baked) -> Result<(Pack, Vec<String>), Error> {
        let metres = self.bake_settings().reduction();
        let export = if metres.is_some() {
            let mut exact = self.clone();
            exact.set_bake_settings(self.bake_settings().clone().with_reduce(None))?;
            exact.to_export(&exact.bake()?)?
        } else {
            self.to_export(baked)?
        };
        let built = pack::build(&self.history.now().rigged, &export, metres);
        built.map_err(|error| error.about(self.path().unwrap_or(self.character_path())))
    }

    /// Writes the pack, and any `shot` that goes with it: both files or neither.
    pub(crate) fn write_pack(
        &self,
        baked: &Baked,
        path: &Path,
        shot: Option<NewFile<'_>>,
    ) -> Result<Vec<String>, Error> {
        let (pack, mut warnings) = self.pack(baked)?;
        let bytes = pack.to_bytes();
        let parts = [bytes.as_slice()];
        let file = NewFile::new(path, FileRole::Pack, &parts);
        self.ledger.write(&*self.files, &[file].into_iter().chain(shot).collect::<Vec<_>>())?;
        warnings.extend(export::warnings(self.bake_settings(), path));
        Ok(warnings)
    }
}
