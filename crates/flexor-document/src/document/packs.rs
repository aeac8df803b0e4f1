//! Giving and writing a document's pack.

use std::path::Path;

use flexor::pack::Pack;
use flexor::{Clip, Precision};

use super::Document;
use crate::export::{self, NewClip};
use crate::ledger::{FileRole, NewFile};
use crate::performance::Performance;
use crate::{Baked, BakedSet, Error, pack, travel};

/// Packs.
impl Document {
    /// The pack that a game loads, and a warning for each thing that it cannot hold.
    ///
    /// It has every clip that an [export](Self::export) would have, packed to the error of
    /// [`reduce`](crate::BakeSettings::reduce) or else to 1 mm. Packing takes the place of dropping
    /// keys, so a shot that is reduced is baked again with all of them.
    ///
    /// # Errors
    /// As [`to_export`](Self::to_export), or a clip is too long.
    pub fn pack(&self, baked: &Baked) -> Result<(Pack, Vec<String>), Error> {
        self.pack_of(&[(self.performance(), &baked.clip)])
    }

    /// As [`pack`](Self::pack), with every baked clip. The finest of their errors serves for all.
    ///
    /// # Errors
    /// As [`pack`](Self::pack).
    pub fn pack_all(&self, set: &BakedSet) -> Result<(Pack, Vec<String>), Error> {
        self.pack_of(&set.new_clips())
    }

    fn pack_of(&self, clips: &[NewClip<'_>]) -> Result<(Pack, Vec<String>), Error> {
        let built = || {
            let exact = clips.iter().map(|&clip| self.with_every_key(clip));
            let exact = exact.collect::<Result<Vec<_>, _>>()?;
            let exact: Vec<NewClip<'_>> = exact.iter().map(|(made, clip)| (made, clip)).collect();
            let export = export::assemble(self.rigged(), &exact, self.only_new())?;

            let usual = Precision::default().error;
            let settings = || clips.iter().map(|(performance, _)| &performance.bake);
            let metres = settings().map(|bake| bake.reduction().unwrap_or(usual)).reduce(f32::min);
            let rigged = travel::exported(self.rigged(), settings().map(|bake| bake.travel))?;
            pack::build(&rigged, &export, metres.unwrap_or(usual))
        };
        built().map_err(|error| self.name_in(error))
    }

    /// A performance and its bake, as they would be if no key were dropped.
    fn with_every_key(&self, (made, clip): NewClip<'_>) -> Result<(Performance, Clip), Error> {
        let mut performance = made.clone();
        if performance.bake.reduce.take().is_none() {
            return Ok((performance, clip.clone()));
        }
        let baked = self.history.now().bake(&performance, &mut |_| {})?;
        Ok((performance, baked.clip.with_name(clip.name())))
    }

    /// Writes the pack, and any `shot` that goes with it: both files or neither.
    pub(super) fn write_pack(
        &self,
        clips: &[NewClip<'_>],
        path: &Path,
        shot: Option<NewFile<'_>>,
    ) -> Result<Vec<String>, Error> {
        let (pack, mut warnings) = self.pack_of(clips)?;
        let bytes = pack.to_bytes();
        let parts = [bytes.as_slice()];
        let file = NewFile::new(path, FileRole::Pack, &parts);
        self.ledger.write(&*self.files, &[file].into_iter().chain(shot).collect::<Vec<_>>())?;
        warnings.extend(export::warnings(clips, path));
        Ok(warnings)
    }
}
