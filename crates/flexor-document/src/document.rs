//! The document: what is open, with undo. Each method hands the work to an earlier module.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flexor::ragdoll::Profile;
use flexor::spring::Springs;
use flexor::{Bone, Clip};
use flexor_io::{Asset, Export, FileSystem, Fingerprint, ReadOptions};
use flexor_rig::{Character, Checked, Edit, Rig, RigDescription, Shot, Warning};

use crate::history::History;
use crate::ledger::{FileRole, Ledger, NewFile, full_path};
use crate::open::{self, OpenedInput};
use crate::origin::Origin;
use crate::performance::Performance;
use crate::rigging::RiggedCharacter;
use crate::state::DocumentState;
use crate::{BakeSettings, Baked, Base, Error, RigFile, Script};
use crate::{bake, base, export, faults, rig_file, shot_file, simulate};

/// An undo step of more edits than this keeps its result, so that undo has few to apply again.
const MOST_RECORDED_EDITS: usize = 8;

/// A character with its rig, its keys and the settings of its bake.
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

/// The base clip.
impl Document {
    /// The motion that keys are offsets from.
    pub fn base(&self) -> &Base {
        &self.performance().base
    }

    /// The clips that [`Base::clip`] chooses among: those of the [source](Self::clip_source) if there
    /// is one, and else the character's own.
    pub fn base_clips(&self) -> &[Clip] {
        self.history.now().base_clips()
    }

    /// The file that clips are fitted from, if they are.
    pub fn clip_source(&self) -> Option<&Path> {
        self.performance().clip_source.as_ref().map(|source| source.origin.path())
    }

    /// The index of the [base clip](Self::base_clips) that has this name, or else this number. Of
    /// several with one name it is the last, which is the one most recently baked.
    ///
    /// # Errors
    /// There is no such clip. The message gives the nearest name.
    pub fn find_clip(&self, name_or_index: &str) -> Result<usize, Error> {
        let index = base::find_clip(self.base_clips(), name_or_index);
        index.map_err(|error| error.in_file(self.history.now().clip_owner().origin.path()))
    }

    /// The [base clip](Self::base_clips) to take when none is named: the first that moves. If none
    /// does it is the first, and `None` if there are no clips.
    pub fn default_clip(&self) -> Option<usize> {
        self.history.now().clip_owner().default_clip()
    }

    /// Puts the keys on another motion. Frames are numbered at the clip's own rate, unless there are
    /// keys already or a rate was chosen.
    ///
    /// # Errors
    /// There is no such clip, it cannot be decoded, or it would be too long.
    pub fn set_base(&mut self, base: Base) -> Result<(), Error> {
        let result = self.history.step(|state| state.set_base(base).map(drop));
        result.map_err(|error| error.in_file(self.history.now().clip_owner().origin.path()))
    }

    /// Puts the keys on a clip of another document's character, fitted to this one, and says what has
    /// no counterpart. Only that document's character and rig count, and not its keys. From then on
    /// [`set_base`](Self::set_base) chooses among its clips.
    ///
    /// # Errors
    /// There is no such clip, either rig lacks hips or legs, or one is a biped and the other is not.
    pub fn fit_clip_from(&mut self, source: &Self, clip: usize) -> Result<Vec<String>, Error> {
        let notes = self.history.step(|state| {
            state.performance.clip_source = Some(source.history.now().rigged.clone());
            state.set_base(Base::clip(clip)).map_err(|error| error.in_file(source.character_path()))
        })?;
        self.ledger.note_clip_source(&*self.files, &source.ledger);
        Ok(notes)
    }

    /// Goes back to the rest pose, and to choosing among the character's own clips.
    ///
    /// # Errors
    /// As [`set_base`](Self::set_base).
    pub fn use_own_clips(&mut self) -> Result<(), Error> {
        self.history.step(|state| {
            state.performance.clip_source = None;
            state.set_base(Base::default()).map(drop)
        })
    }
}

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

/// Baking and exporting.
impl Document {
    /// How the shot is baked.
    pub fn bake_settings(&self) -> &BakeSettings {
        &self.performance().bake
    }

    /// Changes how the shot is baked.
    ///
    /// # Errors
    /// A value is out of range.
    pub fn set_bake_settings(&mut self, settings: BakeSettings) -> Result<(), Error> {
        settings.check()?;
        self.history.step(|state| {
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

    /// Evaluates every frame. The same shot always gives the same bits on one instruction set.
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
        let baked = bake::bake(self.rigged(), self.performance(), &mut progress);
        baked.map_err(|error| self.name_in(error))
    }

    /// Writes the character with the baked clip as its last animation, in the format that the name ends
    /// in: `.gltf`, `.fbx`, or else GLB, which is VRM's container too. A `.bvh` or a `.vrma` is the
    /// skeleton and the clip, and a `.flexor` is the [pack](Self::pack). A glTF or VRM character may be replaced. The clip takes the place of any
    /// that has its [name](BakeSettings::name).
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
        self.write_export(baked, path.as_ref(), None)
    }

    /// What [`export`](Self::export) writes, to take more clips or to be turned into bytes by
    /// [`Export::to_bytes`].
    ///
    /// # Errors
    /// The character's file is damaged in a part that posing did not need.
    pub fn to_export(&self, baked: &Baked) -> Result<Export, Error> {
        let export = export::assemble(self.rigged(), self.performance(), &baked.clip);
        export.map_err(|error| self.name_in(error))
    }
}

impl Document {
    /// Writes an export, and any `shot` that goes with it. Returns the export's warnings.
    pub(crate) fn write_export(
        &self,
        baked: &Baked,
        path: &Path,
        shot: Option<NewFile<'_>>,
    ) -> Result<Vec<String>, Error> {
        if crate::pack::names_pack(path) {
            return self.write_pack(baked, path, shot);
        }
        let export = self.to_export(baked)?;
        let mut warnings =
            export::save(&export, &baked.clip, &*self.files, &self.ledger, path, shot)?;
        warnings.extend(export::warnings(self.bake_settings(), path));
        Ok(warnings)
    }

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
