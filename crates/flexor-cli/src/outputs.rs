//! Where a command writes: the checks made before it does any work, and the write itself.

use std::path::{Path, PathBuf};

use flexor_io::{Disk, FileSystem};

use crate::Result;

/// Refuses an output that plainly cannot be written, or that is one of the files to be `kept`.
///
/// A command with two outputs checks both first, so that it does not replace one and fail on the other.
pub(crate) fn check<'a>(output: &Path, kept: impl IntoIterator<Item = &'a Path>) -> Result {
    let target = real_path(output);
    let cause = if output.is_dir() {
        "is a folder; name a file"
    } else if target.is_none() {
        "cannot be written: its folder does not exist"
    } else if output.metadata().is_ok_and(|file| file.permissions().readonly()) {
        "cannot be written: the file is read-only"
    } else if kept.into_iter().any(|file| real_path(file) == target) {
        "is also another of this command's files, which would be lost; choose another name"
    } else {
        return Ok(());
    };
    Err(format!("{}: {cause}", output.display()).into())
}

/// Writes a file, all or not at all.
pub(crate) fn write(output: &Path, bytes: &[u8]) -> Result {
    let disk: &dyn FileSystem = &Disk;
    Ok(disk.write_whole(output, &[bytes])?)
}

/// One spelling for a file that may not exist yet. There is none if its folder does not.
fn real_path(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().or_else(|| {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    })
}
