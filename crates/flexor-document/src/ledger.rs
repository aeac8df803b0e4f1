//! The files that a document has read, and the rules that keep its outputs from destroying one.
//!
//! Every write of a document goes through [`Ledger::write`], which refuses to replace:
//! - a file that was read as something other than what is being written;
//! - any file whose contents show it to be a character, shot, rig file or edit script, unless that is
//!   what is being written;
//! - the character or the shot, if its file has changed since the document read or wrote it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flexor_io::{FileSystem, Fingerprint, Format, Output};

use crate::Error;
use crate::files::folder_of;
use crate::origin::Origin;
use crate::rigging::RiggedCharacter;

/// A longer file is not searched for the marks of a shot, a rig file or a script.
const LONGEST_TEXT: u64 = 256 << 20;
/// How much of a file is read to tell whether it is text.
const SNIFFED_BYTES: u64 = 8192;

/// What a file is to a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    /// The character's glTF or VRM file, or an export.
    Character,
    /// A buffer or image of the character, or its FBX or BVH file.
    CharacterPart,
    /// Any file that was read for another character's clips.
    ClipSource,
    /// A saved shot.
    Shot,
    /// A rig file.
    Rig,
    /// An edit script.
    Script,
    /// The pack that a game loads.
    Pack,
    /// A picture that a front end draws.
    Picture,
}

impl FileRole {
    fn description(self) -> &'static str {
        match self {
            Self::Character => "the character's file",
            Self::CharacterPart => "a file that the character is made from",
            Self::ClipSource => "a file that the clip is taken from",
            Self::Shot => "a shot",
            Self::Rig => "a rig file",
            Self::Script => "an edit script",
            Self::Pack => "a pack",
            Self::Picture => "a picture",
        }
    }
}

/// A file that a document is about to write.
pub(crate) struct NewFile<'a> {
    pub(crate) path: &'a Path,
    pub(crate) role: FileRole,
    pub(crate) parts: &'a [&'a [u8]],
    /// The names of the clips that an export adds to the character.
    pub(crate) added_clips: &'a [&'a str],
}

impl<'a> NewFile<'a> {
    pub(crate) fn new(path: &'a Path, role: FileRole, parts: &'a [&'a [u8]]) -> Self {
        Self { path, role, parts, added_clips: &[] }
    }
}

/// The files that a document has read. Undo can bring any of them back into use, so none is forgotten.
/// Clones share it, so a write on another thread is not taken for a stranger's.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger(Arc<Mutex<Vec<Entry>>>);

#[derive(Debug)]
struct Entry {
    /// A full path.
    path: PathBuf,
    role: FileRole,
    /// What the file held when it was last read or written, if it must still hold that to be replaced.
    contents: Option<Fingerprint>,
    /// The clips that an export in place has added. The document's character does not have them.
    added_clips: Vec<String>,
}

impl Ledger {
    /// Records a file by its full path.
    pub(crate) fn note(&self, path: &Path, role: FileRole, contents: Option<Fingerprint>) {
        let mut entries = self.entries();
        if !entries.iter().any(|entry| entry.path == path && entry.role == role) {
            entries.push(Entry { path: path.to_owned(), role, contents, added_clips: Vec::new() });
        }
    }

    /// Records the files of the document's own character.
    pub(crate) fn note_character(&self, rigged: &RiggedCharacter) {
        for part in rigged.asset.parts() {
            self.note(part, FileRole::CharacterPart, None);
        }
        if let Origin::File { absolute, .. } = &rigged.origin {
            self.note(absolute, FileRole::Character, rigged.asset.fingerprint());
        }
    }

    /// Records all that was read for a character that lends its clips. A file that is the document's
    /// own as well keeps the role that it has.
    pub(crate) fn note_clip_source(&self, files: &dyn FileSystem, source: &Self) {
        let paths: Vec<_> = source.entries().iter().map(|entry| entry.path.clone()).collect();
        for path in paths {
            let is_own = |entry: &Entry| {
                entry.role != FileRole::ClipSource && files.is_same_file(&entry.path, &path)
            };
            if !self.entries().iter().any(is_own) {
                self.note(&path, FileRole::ClipSource, None);
            }
        }
    }

    /// Refuses outputs that would destroy a file of another role, or one another.
    pub(crate) fn check(
        &self,
        files: &dyn FileSystem,
        outputs: &[(&Path, FileRole)],
    ) -> Result<(), Error> {
        let mut places = Vec::new();
        for &(path, role) in outputs {
            self.check_role(files, path, role)?;
            let place = full_path(files, path);
            if places.contains(&place) {
                return Err(refusal(path, "is named for two outputs, and one would be lost"));
            }
            places.push(place);
        }
        Ok(())
    }

    fn check_role(&self, files: &dyn FileSystem, path: &Path, role: FileRole) -> Result<(), Error> {
        if !files.is_file(path) {
            return Ok(());
        }
        let refuse = |cause: String| Err(refusal(path, &cause));
        let format = Format::of_file_in(files, path).ok().flatten();
        if let Some(format) = format.filter(|_| role != FileRole::Character) {
            return refuse(format!("is a {format} file, which this would destroy"));
        }
        let is_other = |entry: &&Entry| entry.role != role && files.is_same_file(&entry.path, path);
        let read_as = self.entries().iter().find(is_other).map(|entry| entry.role);
        let other = read_as.or_else(|| format.is_none().then(|| role_of_text(files, path))?);
        match other.filter(|other| *other != role) {
            Some(other) => refuse(format!("is {}, which would be lost", other.description())),
            None => Ok(()),
        }
    }

    /// Writes all of the files, or none.
    pub(crate) fn write(&self, files: &dyn FileSystem, new: &[NewFile<'_>]) -> Result<(), Error> {
        self.check(files, &new.iter().map(|file| (file.path, file.role)).collect::<Vec<_>>())?;
        // The lock is held to the end, so that clones write one after another.
        let mut entries = self.entries();
        let mut outputs = Vec::new();
        let mut replaced = Vec::new();
        for file in new {
            let mut output = Output { path: file.path, parts: file.parts, replaces: None };
            let place = full_path(files, file.path);
            for (index, entry) in entries.iter().enumerate() {
                if entry.contents.is_some() && full_path(files, &entry.path) == place {
                    if files.is_file(file.path) {
                        entry.check_added_clips(file)?;
                    }
                    output.replaces = entry.contents;
                    replaced.push((index, file));
                }
            }
            outputs.push(output);
        }
        files.write_together(&outputs)?;
        for (index, file) in replaced {
            entries[index].contents = Some(Fingerprint::of(file.parts));
            entries[index].added_clips = file.added_clips.iter().map(|&name| name.into()).collect();
        }
        Ok(())
    }

    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        // No change leaves an entry half made, so a panic elsewhere does no harm.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Entry {
    /// An export starts from the character as it was read. So a second one in place may redo the first
    /// one's clips, but would drop any that it did not.
    fn check_added_clips(&self, file: &NewFile<'_>) -> Result<(), Error> {
        let Some(name) =
            self.added_clips.iter().find(|name| !file.added_clips.contains(&name.as_str()))
        else {
            return Ok(());
        };
        let cause = format!(
            "has gained the clip {name:?} since it was opened, which would be lost; \
             open it again, or choose another name"
        );
        Err(Error::new(cause).in_file(file.path))
    }
}

/// One spelling for a file that may not exist yet.
pub(crate) fn full_path(files: &dyn FileSystem, path: &Path) -> PathBuf {
    let in_folder = || Some(files.resolve(folder_of(path)).ok()?.join(path.file_name()?));
    files.resolve(path).ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

fn refusal(path: &Path, cause: &str) -> Error {
    Error::new(format!("{cause}; choose another name")).in_file(path)
}

/// Whether a file is a shot, a script or a rig file, by how its lines start. It is not parsed, since a
/// script with a mistake in it is as much worth keeping.
fn role_of_text(files: &dyn FileSystem, path: &Path) -> Option<FileRole> {
    const MARKS: [(FileRole, &[&str]); 3] = [
        (FileRole::Shot, &["format=flexor-shot"]),
        (FileRole::Script, &["[[edit]]", "[edit]", "edit=[", "edit={"]),
        (
            FileRole::Rig,
            &["[components", "components.", "components={", "[rest.", "[rest]", "rest."],
        ),
    ];
    files.file_length(path).ok()?.filter(|&length| length <= LONGEST_TEXT)?;
    if flexor_io::is_binary(&files.read(path, SNIFFED_BYTES).ok()?) {
        return None;
    }
    let text = flexor_io::read_text(files, path).ok()?;
    let text = text.to_ascii_lowercase().replace([' ', '\t', '"', '\''], "");
    let has = |mark: &&str| text.lines().any(|line| line.starts_with(mark));
    MARKS.into_iter().find(|(_, marks)| marks.iter().any(has)).map(|(role, _)| role)
}
