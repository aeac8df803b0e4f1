//! Which files of a folder hold clips.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use flexor::sort::CompactSort;
use flexor_io::{FileSystem, Format};

use crate::Error;
use crate::ledger::full_path;
use crate::origin::Origin;

/// A file with one of these extensions is meant to be read, so it is named if it cannot be.
const MODEL_EXTENSIONS: [&str; 6] = ["glb", "gltf", "vrm", "vrma", "fbx", "bvh"];
/// How the names end of the spare copies that editors and downloads leave.
const SPARE_ENDINGS: [&str; 7] = ["~", ".bak", ".old", ".orig", ".tmp", ".part", ".crdownload"];

/// The files that some paths stand for.
#[derive(Debug, Default)]
pub(crate) struct ClipFiles {
    /// In the order given. A folder's are in order of name.
    pub(crate) files: Vec<ClipFile>,
    /// The sub-folders that cannot be read.
    pub(crate) failures: Vec<Error>,
    /// The full path of each file and folder so far, so that none is taken twice and no link leads round.
    seen: BTreeSet<PathBuf>,
}

#[derive(Debug)]
pub(crate) struct ClipFile {
    pub(crate) path: PathBuf,
    /// Whether it was found in a folder, and not asked for by its own name.
    pub(crate) is_found: bool,
}

impl ClipFiles {
    /// Each path is a file, a built-in character, or a folder that is searched with its sub-folders.
    pub(crate) fn find(files: &dyn FileSystem, paths: &[PathBuf]) -> Result<Self, Error> {
        let mut found = Self::default();
        for path in paths {
            if files.is_file(path) || Origin::demo(&path.to_string_lossy())?.is_some() {
                found.add(files, path.clone(), false);
            } else if found.search(files, path)? == 0 {
                let cause = "has no glTF, VRM, FBX or BVH file to take clips from";
                return Err(Error::new(cause).in_file(path));
            }
        }
        Ok(found)
    }

    fn add(&mut self, files: &dyn FileSystem, path: PathBuf, is_found: bool) {
        if self.seen.insert(full_path(files, &path)) {
            self.files.push(ClipFile { path, is_found });
        }
    }

    /// Adds a folder's files, and says how many there are.
    fn search(&mut self, files: &dyn FileSystem, folder: &Path) -> Result<usize, Error> {
        let unreadable = |error| Error::new(format!("cannot be read: {error}")).in_file(folder);
        let mut names = files.list(folder).map_err(unreadable)?;
        if !self.seen.insert(full_path(files, folder)) {
            return Ok(names.len());
        }
        names.order_by_key(Clone::clone);
        let mut count = 0;
        for name in names {
            let text = name.to_string_lossy().to_lowercase();
            let is_hidden = text.starts_with('.') || text == "__macosx";
            if is_hidden || SPARE_ENDINGS.iter().any(|ending| text.ends_with(ending)) {
                continue;
            }
            let path = folder.join(name);
            if is_model(files, &path) {
                self.add(files, path, true);
                count += 1;
            } else if !files.is_file(&path) {
                match self.search(files, &path) {
                    Ok(inside) => count += inside,
                    // A pipe, or a link to nothing, is no folder that failed.
                    Err(_) if !is_refused(files, &path) => {}
                    Err(error) => self.failures.push(error),
                }
            }
        }
        Ok(count)
    }
}

/// Whether a file is named as a model, or starts as one. Any JSON would pass for glTF, so that needs its name.
fn is_model(files: &dyn FileSystem, path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    if MODEL_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        return files.is_file(path) || files.list(path).map_or(true, |names| names.is_empty());
    }
    let format = files.is_file(path).then(|| Format::of_file_in(files, path));
    matches!(format, Some(Ok(Some(format))) if format != Format::Gltf)
}

fn is_refused(files: &dyn FileSystem, folder: &Path) -> bool {
    files.list(folder).is_err_and(|error| error.kind() == std::io::ErrorKind::PermissionDenied)
}
