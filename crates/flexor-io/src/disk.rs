//! Whole files, read within the size limit and written all or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use crate::error::{Error, Result};
use crate::limits;

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    let length = fs::metadata(path).map_err(|error| Error::system("read", &error))?.len();
    limits::check_file(length)?;
    // A pipe has no length until it has been read.
    let bytes = read_start(path, limits::FILE_BYTES + 1)?;
    limits::check_file(bytes.len() as u64)?;
    Ok(bytes)
}

/// At most the first `length` bytes of a file.
pub(crate) fn read_start(path: &Path, length: u64) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(file.metadata()?.len().min(length) as usize)?;
        file.take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().map_err(|error| Error::system("read", &error))
}

/// Internal: it may change in any release.
///
/// Writes a temporary file beside `path`, flushes it to the disk and renames it. Whatever happens,
/// `path` holds either all that it held before or all of `bytes`.
///
/// A symbolic link is written through, and an existing file keeps its permissions.
///
/// # Errors
/// The folder is missing, the file or its folder is read-only, or the disk is full.
#[doc(hidden)]
pub fn write_atomically(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    write_parts(path.as_ref(), &[bytes])
}

pub(crate) fn write_parts(path: &Path, parts: &[&[u8]]) -> Result<()> {
    replace(path, parts).map_err(|error| Error::system("written", &error).in_file(path))
}

fn replace(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    let fill = |mut file: &File| parts.iter().try_for_each(|part| file.write_all(part));
    let existing = fs::metadata(path).ok();
    match &existing {
        // Renaming would put a plain file in the place of a device or a pipe.
        Some(existing) if !existing.is_file() => return fill(&File::create(path)?),
        Some(existing) if existing.permissions().readonly() => {
            return Err(io::Error::other("the file is read-only"));
        }
        _ => {}
    }
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().filter(|folder| folder.is_dir());
    let folder = folder.ok_or_else(|| io::Error::other("its folder does not exist"))?;
    let temporary = tempfile::Builder::new()
        .prefix(".flexor-")
        .suffix(".tmp")
        .make_in(folder, |path| File::create_new(path))?;
    if let Some(existing) = existing {
        // Some file systems have no permissions to set.
        temporary.as_file().set_permissions(existing.permissions()).ok();
    }
    fill(temporary.as_file())?;
    temporary.as_file().sync_all()?;
    temporary.persist(&target)?;
    // The file is whole by now. This only hastens the rename to the disk, and not on all systems.
    File::open(folder).and_then(|folder| folder.sync_all()).ok();
    Ok(())
}
