//! Baking a document's clips, and exporting them.

use std::path::Path;

use flexor_io::Export;

use super::Document;
use crate::export::{self, NewClip};
use crate::ledger::NewFile;
use crate::state::DocumentState;
use crate::{BakeSettings, Baked, BakedSet, Error};

/// Baking and exporting.
impl Document {
    /// How the shot is baked.
    pub fn bake_settings(&self) -> &BakeSettings {
        &self.performance().bake
    }

    /// Changes how the shot is baked.
    ///
    /// # Errors
    /// A value is out of range, or the name is that of another of the shot's clips.
    pub fn set_bake_settings(&mut self, settings: BakeSettings) -> Result<(), Error> {
        settings.check()?;
        self.history.step(|state| {
            state.rename(state.chosen(), &settings.name)?;
            state.performance.bake = settings;
            Ok(())
        })
    }

    /// How long a bake lasts.
    pub fn seconds(&self) -> f32 {
        self.bake_settings().seconds_of(self.shot())
    }

    /// The frame at which a bake ends, numbered as keys are.
    pub fn last_frame(&self) -> u32 {
        self.performance().last_frame()
    }

    /// Evaluates every frame of the chosen clip. The same shot always gives the same bits on one instruction set.
    ///
    /// # Errors
    /// The clip would be past the limits on frames or keys; the settings ask for
    /// [springs](Self::springs) or a [ragdoll](Self::ragdoll) that the character cannot have; or they
    /// ask for a fall, and the `physics` feature is off.
    pub fn bake(&self) -> Result<Baked, Error> {
        self.bake_with_progress(|_| {})
    }

    /// As [`bake`](Self::bake), saying now and then what fraction is done.
    ///
    /// # Errors
    /// As [`bake`](Self::bake).
    pub fn bake_with_progress(&self, mut progress: impl FnMut(f32)) -> Result<Baked, Error> {
        let baked = self.history.now().bake(self.performance(), &mut progress);
        baked.map_err(|error| self.name_in(error))
    }

    /// Writes the character with the baked clip as its last animation, in the format that the name ends
    /// in: `.gltf`, `.fbx`, or else GLB, which is VRM's container too. A `.bvh` or a `.vrma` is the
    /// skeleton and the clip, and a `.flexor` is the [pack](Self::pack). A glTF or VRM character may be
    /// replaced. The clip takes the place of any that has its [name](BakeSettings::name).
    ///
    /// # Errors
    /// The file cannot be written, is of another kind or is the source of the clip; or it is the
    /// character, and has gained something since it was opened. Or it is a `.vrm` of a character that
    /// is no VRM, or a `.vrma` of one that is no biped. An existing file is left as it was.
    pub fn export(&self, baked: &Baked, path: impl AsRef<Path>) -> Result<(), Error> {
        self.export_with_warnings(baked, path).map(drop)
    }

    /// As [`export`](Self::export), and names each thing that the format could not hold.
    ///
    /// # Errors
    /// As [`export`](Self::export).
    pub fn export_with_warnings(
        &self,
        baked: &Baked,
        path: impl AsRef<Path>,
    ) -> Result<Vec<String>, Error> {
        self.write_export(&[(self.performance(), &baked.clip)], path.as_ref(), None)
    }

    /// What [`export`](Self::export) writes, to take more clips or to be turned into bytes by
    /// [`Export::to_bytes`].
    ///
    /// # Errors
    /// The character's file is damaged in a part that posing did not need.
    pub fn to_export(&self, baked: &Baked) -> Result<Export, Error> {
        self.assemble(&[(self.performance(), &baked.clip)])
    }

    /// Whether an export leaves out the character's own clips.
    pub fn only_new(&self) -> bool {
        self.history.now().only_new
    }

    /// Sets [`only_new`](Self::only_new), which is saved with the shot.
    pub fn set_only_new(&mut self, only_new: bool) {
        if only_new != self.only_new() {
            self.history.push(DocumentState { only_new, ..self.history.now().clone() });
        }
    }

    /// Bakes every clip of the shot, across cores. The result does not depend on how many there are.
    ///
    /// # Errors
    /// No clip can be baked. If only some cannot, they are the result's
    /// [`failures`](BakedSet::failures).
    pub fn bake_all(&self) -> Result<BakedSet, Error> {
        self.bake_all_with_progress(|_| {})
    }

    /// As [`bake_all`](Self::bake_all), saying now and then, from any thread, what fraction is done.
    ///
    /// # Errors
    /// As [`bake_all`](Self::bake_all).
    pub fn bake_all_with_progress(&self, progress: impl Fn(f32) + Sync) -> Result<BakedSet, Error> {
        BakedSet::of(self.history.now(), &|error| self.name_in(error), &progress)
    }

    /// As [`export_with_warnings`](Self::export_with_warnings), with every baked clip in the shot's
    /// order. A `.bvh` holds only the chosen one, and a warning says so.
    ///
    /// # Errors
    /// As [`export`](Self::export).
    pub fn export_all(&self, set: &BakedSet, path: impl AsRef<Path>) -> Result<Vec<String>, Error> {
        self.write_set(set, path.as_ref(), None)
    }

    /// As [`to_export`](Self::to_export), with every baked clip.
    ///
    /// # Errors
    /// As [`to_export`](Self::to_export).
    pub fn to_export_all(&self, set: &BakedSet) -> Result<Export, Error> {
        self.assemble(&set.new_clips())
    }
}

impl Document {
    /// Writes as much of a set as the format holds, and any `shot` that goes with it.
    pub(crate) fn write_set(
        &self,
        set: &BakedSet,
        path: &Path,
        shot: Option<NewFile<'_>>,
    ) -> Result<Vec<String>, Error> {
        let (clips, left_out) = set.new_clips_for(path);
        let warnings = self.write_export(&clips, path, shot)?;
        Ok(left_out.into_iter().chain(warnings).collect())
    }

    /// Writes an export, and any `shot` that goes with it. Returns the export's warnings.
    fn write_export(
        &self,
        clips: &[NewClip<'_>],
        path: &Path,
        shot: Option<NewFile<'_>>,
    ) -> Result<Vec<String>, Error> {
        if crate::pack::names_pack(path) {
            return self.write_pack(clips, path, shot);
        }
        let export = self.assemble(clips)?;
        let mut warnings = export::save(&export, clips, &*self.files, &self.ledger, path, shot)?;
        warnings.extend(export::warnings(clips, path));
        Ok(warnings)
    }

    fn assemble(&self, clips: &[NewClip<'_>]) -> Result<Export, Error> {
        export::assemble(self.rigged(), clips, self.only_new()).map_err(|error| self.name_in(error))
    }
}
