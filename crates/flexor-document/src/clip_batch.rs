//! Adding many clips to a shot at once: those of files and folders, or the character's own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use flexor_io::{Asset, ReadOptions};
use flexor_rig::{check_body_plans, moved_bones, moves_named_curves};

use crate::clip_files::{ClipFile, ClipFiles};
use crate::ledger::{FileRole, Ledger};
use crate::origin::Origin;
use crate::performance::Performance;
use crate::rigging::RiggedCharacter;
use crate::state::DocumentState;
use crate::{BakeSettings, Base, Document, Error, RigFile, Script};
use crate::{clip_names, front_end, parallel};

/// How much of the progress is given to reading the files. The rest is for making the clips.
const READING_SHARE: f32 = 0.25;

/// Which clips [`Document::add_clips`] takes, and what is done to each. The default is the character's
/// own, as they are.
///
/// ```
/// let moves = flexor_document::ClipBatch::from_paths(["clips"]).with_lock_feet(true);
/// # assert!(moves.lock_feet);
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ClipBatch {
    /// The files whose clips are fitted, and folders of such files. With none, it is the character's own.
    pub paths: Vec<PathBuf>,
    /// Which figure of each file. The default is the one that each clip moves.
    pub source_figure: Option<String>,
    /// Is laid over the rig that is found for each file.
    pub source_rig: Option<RigFile>,
    /// Whether a file's buffers and images may lie outside its folder.
    pub outside_files: bool,
    /// Where the shot is to be exported. An earlier export there, in one of the folders, is passed over.
    pub output: Option<PathBuf>,
    /// How each clip plays. Its `clip` is not read.
    pub base: Base,
    /// Are applied to each clip, in order.
    pub scripts: Vec<Script>,
    /// How each clip is baked. Its `name` is not read.
    pub bake: BakeSettings,
    /// Whether each clip's feet are locked, after the scripts.
    pub lock_feet: bool,
}

impl ClipBatch {
    /// The clips of these files and folders.
    pub fn from_paths(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { paths: paths.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Sets [`base`](Self::base).
    #[must_use]
    pub fn with_base(self, base: Base) -> Self {
        Self { base, ..self }
    }

    /// Sets [`bake`](Self::bake).
    #[must_use]
    pub fn with_bake(self, bake: BakeSettings) -> Self {
        Self { bake, ..self }
    }

    /// Sets [`lock_feet`](Self::lock_feet).
    #[must_use]
    pub fn with_lock_feet(self, lock_feet: bool) -> Self {
        Self { lock_feet, ..self }
    }
}

/// What [`Document::add_clips`] did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AddedClips {
    /// The new clips, which are the shot's last.
    pub clips: Vec<AddedClip>,
    /// Each file that could not be read, and each clip that could not be made.
    pub failures: Vec<Error>,
    /// What was passed over and why, and what was amiss in a file. Each starts with that file.
    pub notes: Vec<String>,
}

/// One of the [`AddedClips`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AddedClip {
    /// Its name in the shot.
    pub name: String,
    /// The file that it is from.
    pub file: PathBuf,
    /// What its fit and its foot lock have to say.
    pub notes: Vec<String>,
    /// Where a script could not do quite as it asked.
    pub warnings: Vec<String>,
}

/// A clip that is to be added.
struct Candidate {
    owner: Arc<RiggedCharacter>,
    /// Its index among the owner's clips.
    clip: usize,
    name: String,
    /// The name that it would have had, if that was taken.
    taken_name: Option<String>,
}

impl Document {
    /// Adds every clip that moves, across cores, as one undo step. The first is chosen. A document's
    /// first clip gives way to them, unless it has been keyed, named or given a base.
    ///
    /// Each is named as it is in its file. A file's only clip is named after the file if its own name
    /// says nothing, as `mixamo.com` does. A name that is taken gets a number, or `-mirrored` for a mirror
    /// image. So does that of one of the character's own clips, unless the new one is made from it or [`only_new`](Self::only_new) is set.
    ///
    /// A folder is searched with its sub-folders. Hidden files, the character itself and clips that the
    /// shot has already are passed over. A file or a clip that fails is in
    /// [`failures`](AddedClips::failures), and the others are still added.
    ///
    /// # Errors
    /// A path leads to nothing that could hold a clip, a setting is out of range, or the
    /// [`output`](ClipBatch::output) is one of the files.
    pub fn add_clips(&mut self, batch: &ClipBatch) -> Result<AddedClips, Error> {
        self.add_clips_with_progress(batch, |_| {})
    }

    /// As [`add_clips`](Self::add_clips), saying now and then, from any thread, what fraction is done.
    ///
    /// # Errors
    /// As [`add_clips`](Self::add_clips).
    pub fn add_clips_with_progress(
        &mut self,
        batch: &ClipBatch,
        progress: impl Fn(f32) + Sync,
    ) -> Result<AddedClips, Error> {
        batch.bake.check()?;
        let mut state = self.history.now().clone();
        let mut added = AddedClips::default();
        let owners = if batch.paths.is_empty() {
            if state.is_blank() {
                state.follow_clip(state.rigged.default_clip())?;
            }
            vec![state.rigged.clone()]
        } else {
            self.read_sources(batch, &mut added, &|done| progress(READING_SHARE * done))?
        };
        let mut clips = if state.is_blank() { Vec::new() } else { state.shared_clips() };
        // The mirror image of a clip that the shot has is a new clip.
        let alike: Vec<_> =
            clips.iter().filter(|clip| clip.base.mirror == batch.base.mirror).collect();
        let mut candidates = Vec::new();
        for owner in &owners {
            candidates.extend(candidates_of(owner, &state, &alike, &mut added));
        }
        let own_names = if batch.paths.is_empty() { Vec::new() } else { state.kept_clip_names() };
        let shot_names = clips.iter().map(|clip| clip.bake.name.as_str());
        let taken: Vec<&str> = shot_names.chain(own_names).collect();
        for candidate in &mut candidates {
            if batch.base.mirror && taken.contains(&candidate.name.as_str()) {
                candidate.name += "-mirrored";
            }
        }
        number_taken_names(&mut candidates, taken);

        let making = |done: f32| progress(READING_SHARE + (1.0 - READING_SHARE) * done);
        let made = parallel::map_with_progress(&candidates, &making, |candidate| {
            candidate.check_build(&state.rigged)?;
            candidate.make(&state.rigged, batch).map_err(|error| candidate.blame(error))
        });
        let first_new = clips.len();
        for result in made {
            match result {
                Ok((performance, clip)) => {
                    clips.push(Arc::new(performance));
                    added.clips.push(clip);
                }
                Err(error) if added.failures.contains(&error) => {}
                Err(error) => added.failures.push(error),
            }
        }
        for path in batch.scripts.iter().filter_map(Script::file) {
            self.ledger.note(path, FileRole::Script, None);
        }
        if !added.clips.is_empty() {
            state.set_clips(clips, first_new);
            self.history.push(state);
        }
        Ok(added)
    }

    /// Reads each file, and finds its rig.
    fn read_sources(
        &self,
        batch: &ClipBatch,
        added: &mut AddedClips,
        progress: &(dyn Fn(f32) + Sync),
    ) -> Result<Vec<Arc<RiggedCharacter>>, Error> {
        let options = ReadOptions::default()
            .with_shared_files(self.files.clone())
            .with_outside_files(batch.outside_files);
        let found = ClipFiles::find(&*self.files, &batch.paths)?;
        added.failures.extend(found.failures);
        let mut paths = Vec::new();
        for file in &found.files {
            match self.reason_to_pass_over(file, batch, &options)? {
                Some(reason) => added.note(&file.path, &format!("passed over, since {reason}")),
                None => paths.push(file.path.as_path()),
            }
        }
        let read = parallel::map_with_progress(&paths, progress, |path| {
            read_source(path, batch, &options).map_err(|error| error.about(path))
        });
        let mut sources = Vec::new();
        for result in read {
            match result {
                Ok((source, ledger)) => {
                    self.ledger.note_clip_source(&*self.files, &ledger);
                    source.warnings.iter().for_each(|text| added.note(source.origin.path(), text));
                    sources.push(Arc::new(source));
                }
                Err(error) => added.failures.push(error),
            }
        }
        Ok(sources)
    }

    fn reason_to_pass_over(
        &self,
        file: &ClipFile,
        batch: &ClipBatch,
        options: &ReadOptions,
    ) -> Result<Option<&'static str>, Error> {
        let rigged = &self.history.now().rigged;
        let is_at = |path: &Path| self.files.is_same_file(path, &file.path);
        if matches!(&rigged.origin, Origin::File { absolute, .. } if is_at(absolute)) {
            return Ok(file.is_found.then_some("it is the character"));
        }
        if !batch.output.as_deref().is_some_and(is_at) {
            return Ok(None);
        }
        if file.is_found && may_be_export_of(rigged, &file.path, options) {
            return Ok(Some("it is the output"));
        }
        let cause = "is one of the files that clips are taken from, which would be lost; \
                     choose another name for the output";
        Err(Error::new(cause).in_file(&file.path))
    }
}

impl AddedClips {
    fn note(&mut self, file: &Path, text: &str) {
        self.notes.push(format!("{}: {text}", file.display()));
    }
}

/// Whether a file has the character's skeleton, and its skin if the format holds one. One that cannot be
/// read has no clip to lose.
fn may_be_export_of(rigged: &RiggedCharacter, path: &Path, options: &ReadOptions) -> bool {
    let Ok(asset) = Asset::open(path, options) else { return true };
    let ours = rigged.character();
    let theirs = asset.character();
    // Formats differ in which signs a name may have.
    let letters = |name: &str| name.replace(|letter: char| !letter.is_alphanumeric(), "");
    let names: Vec<_> =
        ours.skeleton.bones().map(|bone| letters(ours.skeleton.name(bone))).collect();
    let is_shared = |&bone: &flexor::Bone| names.contains(&letters(theirs.skeleton.name(bone)));
    let shared = theirs.skeleton.bones().filter(is_shared).count();
    let is_only_motion = asset.format() == flexor_io::Format::Bvh
        || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vrma"));
    2 * shared >= theirs.skeleton.bone_count()
        && (is_only_motion || ours.meshes.is_empty() == theirs.meshes.is_empty())
}

/// A file's character with its rig, and all the files that were read for it.
fn read_source(
    path: &Path,
    batch: &ClipBatch,
    options: &ReadOptions,
) -> Result<(RiggedCharacter, Ledger), Error> {
    let mut source = Document::open(path, options)?;
    if source.clip_source().is_some() {
        source.use_own_clips()?;
    }
    if let Some(figure) = &batch.source_figure {
        source.set_figure(figure)?;
    }
    if let Some(rig_file) = &batch.source_rig {
        let clip = source.default_clip();
        front_end::find_figure_for(&mut source, rig_file, clip)?;
        // The error is at a line of the rig file, which is right for the other files.
        source.apply_rig_file(rig_file).map_err(Error::new)?;
    }
    let rigged = RiggedCharacter::clone(&source.history.now().rigged);
    Ok((rigged.into_lender(), source.ledger))
}

/// Those of a character's clips that move, and that are not among the shot's `clips` yet.
fn candidates_of(
    owner: &Arc<RiggedCharacter>,
    state: &DocumentState,
    clips: &[&Arc<Performance>],
    added: &mut AddedClips,
) -> Vec<Candidate> {
    let file = owner.origin.path();
    let all = &owner.character().clips;
    // A clip that cannot be decoded is taken too, so that it is named as a failure.
    let (moving, still): (Vec<usize>, Vec<usize>) = (0..all.len()).partition(|&index| {
        !moved_bones(&all[index], owner.rig.skeleton()).is_empty()
            || moves_named_curves(&all[index])
            || owner.asset.check_clip(index).is_err()
    });
    let named_still = still.iter().map(|&index| all[index].name());
    let named_still: Vec<_> = named_still.filter(|name| !clip_names::says_nothing(name)).collect();
    if moving.is_empty() {
        added.note(file, "has no clip that moves");
    } else if !named_still.is_empty() {
        added.note(
            file,
            &format!("these do not move, and are left out: {}", named_still.join(", ")),
        );
    }

    let is_in_shot = |index: usize| {
        clips.iter().filter(|clip| clip.base.clip == Some(index)).any(|clip| {
            clip.clip_source.as_ref().unwrap_or(&state.rigged).origin.is_same(&owner.origin)
        })
    };
    let file_name = file.file_stem().unwrap_or_default().to_string_lossy();
    let mut candidates = Vec::new();
    for &index in moving.iter().filter(|&&index| !is_in_shot(index)) {
        let own = all[index].name();
        let is_nameless =
            own.trim().is_empty() || (moving.len() == 1 && clip_names::says_nothing(own));
        let name = if is_nameless { &file_name } else { own }.to_owned();
        candidates.push(Candidate { owner: owner.clone(), clip: index, name, taken_name: None });
    }
    if candidates.len() < moving.len() {
        let count = moving.len() - candidates.len();
        added.note(file, &format!("the shot has {count} of its clips already"));
    }
    candidates
}

/// The first clip of each name keeps it, and no number takes a name that a later clip has.
fn number_taken_names(candidates: &mut [Candidate], taken: Vec<&str>) {
    let first_new = taken.len();
    let mut names: Vec<String> = taken.into_iter().map(str::to_owned).collect();
    names.extend(candidates.iter().map(|candidate| candidate.name.clone()));
    for (index, candidate) in candidates.iter_mut().enumerate() {
        if names[..first_new + index].contains(&candidate.name) {
            let all: Vec<_> = names.iter().map(String::as_str).collect();
            let numbered = clip_names::free_name(&candidate.name, &all);
            names.push(numbered.clone());
            candidate.taken_name = Some(std::mem::replace(&mut candidate.name, numbered));
        }
    }
}

impl Candidate {
    /// Refuses a clip of another kind of animal. The error is the same for all of its file's clips.
    fn check_build(&self, target: &Arc<RiggedCharacter>) -> Result<(), Error> {
        if Arc::ptr_eq(&self.owner, target) {
            return Ok(());
        }
        let moved_figure =
            self.owner.following(Some(self.clip)).map_err(|error| self.blame(error))?;
        let source = moved_figure.as_ref().unwrap_or(&self.owner);
        let refusal = check_body_plans(&source.rig, &target.rig).err();
        let Some(build) = refusal.and_then(|error| error.other_build()) else { return Ok(()) };
        let cause =
            format!("its clips are from a {build}, and only fit a character with as many legs");
        Err(Error::new(cause).in_file(self.owner.origin.path()))
    }

    /// The clip on the `target`, with all that the batch asks for.
    fn make(
        &self,
        target: &Arc<RiggedCharacter>,
        batch: &ClipBatch,
    ) -> Result<(Performance, AddedClip), Error> {
        let mut performance = Performance::new(target);
        let is_fitted = !Arc::ptr_eq(&self.owner, target);
        if is_fitted {
            let moved_figure = self.owner.following(Some(self.clip))?;
            performance.clip_source =
                Some(moved_figure.map_or_else(|| self.owner.clone(), Arc::new));
        }
        let file = self.owner.origin.path();
        let mut notes = Vec::new();
        if let Some(taken) = &self.taken_name {
            notes.push(format!(
                "is {taken:?} of {}, numbered since that name is taken",
                file.display()
            ));
        }
        notes.extend(performance.set_base(target, batch.base.clone().with_clip(self.clip))?);
        if let Some(frames) = performance.part.frames.as_ref().filter(|_| batch.base.cycle) {
            notes.push(format!(
                "the cycle is frames {} to {} of the clip",
                frames.start(),
                frames.end()
            ));
        }
        let mut warnings = Vec::new();
        for script in &batch.scripts {
            warnings.extend(script.run(&mut performance)?);
        }
        let replaces_default = self.name == clip_names::DEFAULT;
        performance.bake = batch.bake.clone().with_name(&self.name).with_replace(replaces_default);
        if batch.lock_feet {
            notes.extend(performance.lock_feet()?);
        }
        let file = file.to_owned();
        Ok((performance, AddedClip { name: self.name.clone(), file, notes, warnings }))
    }

    /// Names the clip and its file, before any other file that the error is in.
    fn blame(&self, error: Error) -> Error {
        Error::new(error).of_clip(&self.name).in_file(self.owner.origin.path())
    }
}
