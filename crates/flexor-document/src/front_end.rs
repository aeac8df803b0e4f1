//! Internal: what Flexor's own front ends need beyond the public API. It may change in any release.

use std::path::Path;

use flexor::Pose;
use flexor::spring::{SpringState, Springs, Step};
use flexor_rig::Shot;

use crate::history::History;
pub use crate::ledger::FileRole;
use crate::ledger::NewFile;
pub use crate::text::escape_controls;
use crate::{BakeSettings, BakedSet, Base, Document, Error, RigFile, bake, shot_file, simulate};

/// Makes whatever `changes` does to the rig, keys and settings one undo step.
///
/// # Errors
/// Those of `changes`, and then none of them is made.
pub fn as_one_step<T>(
    document: &mut Document,
    changes: impl FnOnce(&mut Document) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut changed = document.clone();
    let result = changes(&mut changed)?;
    document.history.push(changed.history.now().clone());
    Ok(result)
}

/// Before a rig file is applied, goes over to the figure that it is for: the one whose bones it names,
/// or else the one that the character's own clip of this index moves. A chosen figure stays.
///
/// # Errors
/// No rig can be built on that figure.
pub fn find_figure_for(
    document: &mut Document,
    file: &RigFile,
    clip: Option<usize>,
) -> Result<(), Error> {
    document.history.step(|state| {
        let figures = &state.rigged.figures;
        if figures.count() == 1 || state.rigged.figure_is_chosen {
            Ok(())
        } else if file.names_bones() {
            let name = figures.name(figures.of_rig(file.corrections())).to_owned();
            state.choose_figure(&name).map(drop)
        } else {
            state.follow_clip(clip)
        }
    })
}

/// Whether the document has no clip to speak of yet, so that [`Document::add_clips`] replaces its one.
pub fn is_blank(document: &Document) -> bool {
    document.history.now().is_blank()
}

/// A copy of the document that has one of its clips and no other, and nothing to undo. An index past the
/// last gives the chosen clip.
pub fn only_clip(document: &Document, index: usize) -> Document {
    let mut state = document.history.now().clone();
    let clip = state.clip(index).unwrap_or(&state.performance).clone();
    state.set_clips(vec![clip.into()], 0);
    let mut copy = document.clone();
    copy.history = History::new(state);
    copy
}

/// A number that is the same only while the contents are: a key for whatever is derived from them.
pub fn revision(document: &Document) -> u64 {
    document.history.revision()
}

/// As [`Document::save`], but the document keeps its path and stays dirty.
///
/// # Errors
/// As [`Document::save`].
pub fn save_copy(document: &Document, path: &Path) -> Result<(), Error> {
    document.write_text(path, FileRole::Shot, &document.shot_text(path)?)
}

/// As [`save_copy`], for crash recovery. The copy may name a character on a network share, so it is
/// opened with [`ReadOptions::with_shares`](crate::ReadOptions::with_shares).
///
/// # Errors
/// As [`Document::save`].
pub fn save_recovery_copy(document: &Document, path: &Path) -> Result<(), Error> {
    let text = shot_file::write(document.history.now(), &*document.files, path)?;
    document.write_text(path, FileRole::Shot, &text)
}

/// Does [`Document::export_all`] and [`save_copy`], and writes both files or neither.
///
/// # Errors
/// As those two.
pub fn export_with_shot(
    document: &Document,
    set: &BakedSet,
    export_path: &Path,
    shot_path: &Path,
) -> Result<Vec<String>, Error> {
    let text = document.shot_text(shot_path)?;
    let parts = [text.as_bytes()];
    let shot = NewFile::new(shot_path, FileRole::Shot, &parts);
    document.write_set(set, export_path, Some(shot))
}

/// Says, before any work is done, whether files of these roles may be written at these paths.
///
/// # Errors
/// One would destroy a file of another kind, or two are the same file.
pub fn check_outputs(document: &Document, outputs: &[(&Path, FileRole)]) -> Result<(), Error> {
    document.ledger.check(&*document.files, outputs)
}

/// Says, before the base clip is repeated, whether a bake of it would be within the limits.
///
/// # Errors
/// It would have too many frames times bones.
pub fn check_bake(document: &Document, base: &Base, settings: &BakeSettings) -> Result<(), Error> {
    let clip = base.clip.and_then(|index| document.base_clips().get(index));
    // How long a clip is once it has been cut or sped up is known only when that is done.
    let clip = clip.filter(|_| !base.changes_clip());
    let seconds = clip.map_or(0.0, |clip| clip.seconds() * base.repeat as f32);
    // A script may yet choose the shot's rate, so without a rate of its own the bake's is not known.
    let Some(fps) = settings.fps else { return Ok(()) };
    let checked = settings.check_size(seconds, fps, document.rig().skeleton().bone_count());
    checked.map_err(|error| error.in_file(document.character_path()))
}

/// A shot with no keys that plays as an export of the chosen clip would, before any simulation: with its
/// travel moved, and on a rig that has any root bone that is added for that.
///
/// # Errors
/// The shot is too long to bake.
pub fn as_exported(document: &Document) -> Result<Shot, Error> {
    let state = document.history.now();
    bake::as_exported(&state.rigged, &state.performance)
}

/// Whether [`Document::ragdoll`] is the file's own, and not a fitted one.
pub fn has_own_ragdoll(document: &Document) -> bool {
    simulate::own_ragdoll(&document.history.now().rigged).is_some()
}

/// A document's springs, run on the poses that a window shows. Nothing that it does is saved.
#[derive(Clone, Debug)]
pub struct LiveSprings {
    springs: Springs,
    state: SpringState,
    wind: flexor::Vec3,
}

impl LiveSprings {
    /// Springs for the document's character, in the wind of its bake settings. Make new ones when
    /// either changes.
    ///
    /// # Errors
    /// As [`Document::springs`].
    pub fn new(document: &Document) -> Result<Self, Error> {
        let springs = document.springs()?;
        let wind = document.bake_settings().wind_force();
        Ok(Self { state: springs.state(), springs, wind })
    }

    /// Swings a freshly evaluated pose, `seconds` of real time after the last.
    pub fn advance(&mut self, pose: &mut Pose, seconds: f32) {
        self.springs.step(&mut self.state, pose, Step::new(seconds).with_force(self.wind));
        self.springs.apply(&self.state, pose);
    }

    /// Carries the springs to the next pose without swinging them, as after a jump along the timeline.
    pub fn teleport(&mut self) {
        self.state.teleport();
    }
}

impl Document {
    /// As [`as_one_step`].
    ///
    /// # Errors
    /// Those of `changes`.
    #[doc(hidden)]
    pub fn as_one_step<T>(
        &mut self,
        changes: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        as_one_step(self, changes)
    }
}
