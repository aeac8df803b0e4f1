//! The operating system's files.

use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::FileSystem;

/// The operating system's files, which are the default.
///
/// A write goes to a temporary file beside the target, which is flushed and renamed. Whatever happens,
/// the target holds either all that it held before or all of the new bytes. A symbolic link is
/// written through, and an existing file keeps its permissions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl FileSystem for Disk {
    fn file_length(&self, path: &Path) -> io::Result<Option<u64>> {
        let metadata = fs::metadata(path)?;
        Ok(metadata.is_file().then_some(metadata.len()))
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let file = File::open(path)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(file.metadata()?.len().min(limit) as usize)?;
        file.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn write(&self, path: &Path, parts: &[&[u8]]) -> io::Result<()> {
        replace(path, parts)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        path.canonicalize()
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        Ok(folder.read_dir()?.flatten().map(|entry| entry.file_name()).collect())
    }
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
    // `RandomState` is seeded by the system, so no other process or thread has this name.
    let temporary = folder.join(format!(".flexor-{:016x}.tmp", RandomState::new().hash_one(())));
    let file = File::create_new(&temporary)?;
    if let Some(existing) = existing {
        // Some file systems have no permissions to set.
        file.set_permissions(existing.permissions()).ok();
    }
    let filled = fill(&file).and_then(|()| file.sync_all());
    drop(file);
    if let Err(error) = filled.and_then(|()| fs::rename(&temporary, &target)) {
        fs::remove_file(&temporary).ok();
        return Err(error);
    }
    // The file is whole by now. This only hastens the rename to the disk, and not on all systems.
    File::open(folder).and_then(|folder| folder.sync_all()).ok();
    Ok(())
}
