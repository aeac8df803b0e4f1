//! Opening: telling a shot from a character by its contents, and reading either.

use std::path::{Path, PathBuf};

use flexor_io::{FileSystem, Fingerprint, Format, ReadOptions};

use crate::ledger::{FileRole, Ledger, full_path};
use crate::origin::Origin;
use crate::rigging::RiggedCharacter;
use crate::state::DocumentState;
use crate::text::Source;
use crate::{Base, Error, shot_file};

/// What an input turned out to hold.
pub(crate) struct OpenedInput {
    pub(crate) state: DocumentState,
    /// The input's path, if it is a shot and not a character.
    pub(crate) shot_path: Option<PathBuf>,
    /// Every file that was read.
    pub(crate) ledger: Ledger,
}

impl OpenedInput {
    fn new(files: &dyn FileSystem, state: DocumentState, shot_path: Option<PathBuf>) -> Self {
        let ledger = Ledger::default();
        ledger.note_character(&state.rigged);
        for source in state.clips().filter_map(|clip| clip.clip_source.as_ref()) {
            let of_source = Ledger::default();
            of_source.note_character(source);
            ledger.note_clip_source(files, &of_source);
        }
        Self { state, shot_path, ledger }
    }
}

/// Opens a character's file, a built-in character or a shot.
pub(crate) fn open(input: &Path, options: &ReadOptions) -> Result<OpenedInput, Error> {
    let files = &**options.files();
    let origin = if let Some(demo) = Origin::demo(&input.to_string_lossy())? {
        demo
    } else if let Some((source, contents)) = read_if_shot(files, input)? {
        let state = shot_file::read(&source, input, options)?;
        let opened = OpenedInput::new(files, state, Some(input.to_owned()));
        opened.ledger.note(&full_path(files, input), FileRole::Shot, Some(contents));
        return Ok(opened);
    } else {
        Origin::file(files, input)
    };
    let mut state = DocumentState::new(RiggedCharacter::open(origin, options)?);
    // A capture is opened for its motion, so its one clip starts as the base.
    if state.rigged.asset.format() == Format::Bvh && !state.base_clips().is_empty() {
        state.set_base(Base::clip(0)).map_err(|error| error.in_file(input))?;
    }
    Ok(OpenedInput::new(files, state, None))
}

/// The file's text and fingerprint if it is a shot. An edit script or a rig file is an error that says
/// what it is. Anything else is left for the reader of characters to accept or refuse.
fn read_if_shot(
    files: &dyn FileSystem,
    path: &Path,
) -> Result<Option<(Source, Fingerprint)>, Error> {
    if !files.is_file(path) || Format::of_file_in(files, path)?.is_some() {
        return Ok(None);
    }
    let bytes = files.read_whole(path)?;
    let Ok(source) = Source::decode(path, &bytes) else { return Ok(None) };
    let lowercase = source.text().to_lowercase();
    let mistaken = |cause: &str| Err(Error::new(cause).in_file(path));
    if lowercase.contains(shot_file::FORMAT) {
        Ok(Some((source, Fingerprint::of(&[&bytes]))))
    } else if lowercase.contains("[[edit]]") {
        mistaken("is an edit script, not a character or a shot; apply it as edits")
    } else if lowercase.contains("[components") {
        mistaken("is a rig file, not a character or a shot; apply it as a rig")
    } else {
        Ok(None)
    }
}
