//! The operating system's files.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::windows::{starts_with_drive, without_verbatim_prefix};
use super::{FileSystem, Output};
use crate::error::Result;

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
        let output = Output { path, parts, replaces: None };
        Replacement::prepare(&output)?.map_or(Ok(()), |mut replacement| {
            replacement.rename().map(|()| replacement.sync_folder())
        })
    }

    /// On Windows the result has no verbatim prefix, and stays on a mapped drive.
    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        if cfg!(windows) { resolve_on_windows(path) } else { path.canonicalize() }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        Ok(folder.read_dir()?.flatten().map(|entry| entry.file_name()).collect())
    }

    /// On Unix this also sees through a hard link, or a folder that is mounted twice.
    #[cfg(unix)]
    fn is_same_file(&self, first: &Path, second: &Path) -> bool {
        use std::os::unix::fs::MetadataExt;
        let identity = |path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
        identity(first).is_some_and(|first| Some(first) == identity(second))
    }

    /// A mapped drive and its share are two paths to one file, which only the system's own form unites.
    #[cfg(not(unix))]
    fn is_same_file(&self, first: &Path, second: &Path) -> bool {
        let identity = |path: &Path| path.canonicalize().or_else(|_| self.resolve(path)).ok();
        identity(first).is_some_and(|first| Some(first) == identity(second))
    }

    fn write_together(&self, outputs: &[Output<'_>]) -> Result<()> {
        self.write_together_unless(outputs, &|| false)
    }
}

impl Disk {
    /// Internal: it may change in any release.
    ///
    /// Replaces all of the files or none. `is_interrupted` is asked at the last moment at which it
    /// can be none.
    ///
    /// # Errors
    /// One cannot be written or has changed since it was read, or the write is interrupted.
    #[doc(hidden)]
    pub fn write_together_unless(
        &self,
        outputs: &[Output<'_>],
        is_interrupted: &dyn Fn() -> bool,
    ) -> Result<()> {
        let mut replacements = Vec::new();
        for output in outputs {
            replacements
                .extend(Replacement::prepare(output).map_err(|error| output.blame(&error))?);
        }
        let count = replacements.len();
        for (index, replacement) in replacements.iter_mut().enumerate() {
            let mut ready = replacement.lock_unchanged();
            // Nothing can fail after the last rename, so that one is never taken back.
            if index + 1 < count {
                ready = ready.and_then(|()| replacement.keep_old_file());
            }
            ready.map_err(|error| replacement.output.blame(&error))?;
        }
        if let Some(first) = replacements.first().filter(|_| is_interrupted()) {
            return Err(first.output.blame(&io::ErrorKind::Interrupted.into()));
        }
        for index in 0..count {
            if let Err(error) = replacements[index].rename() {
                replacements[..index].iter_mut().for_each(Replacement::take_back);
                return Err(replacements[index].output.blame(&error));
            }
        }
        replacements.iter().for_each(Replacement::sync_folder);
        Ok(())
    }
}

/// Windows resolves `D:\a` to `\\?\D:\a`, and a path on a mapped drive to one on the share behind it.
/// Neither is what people know the file as, and a shot may not name a share.
fn resolve_on_windows(path: &Path) -> io::Result<PathBuf> {
    let given = plain(std::path::absolute(path)?);
    let resolved = match path.canonicalize() {
        Ok(resolved) => plain(resolved),
        // Some virtual drives cannot resolve a path at all.
        Err(_) if given.exists() => return Ok(given),
        Err(error) => return Err(error),
    };
    let has_drive = |path: &Path| starts_with_drive(&path.to_string_lossy());
    if has_drive(&given)
        && !has_drive(&resolved)
        && let Some(drive) = given.ancestors().last()
        && let Ok(share) = drive.canonicalize()
        && let Ok(on_drive) = resolved.strip_prefix(plain(share))
    {
        return Ok(drive.join(on_drive));
    }
    Ok(resolved)
}

/// Without its verbatim prefix, unless it needs that, as a name that ends in a dot does.
fn plain(path: PathBuf) -> PathBuf {
    let short = path.to_str().map(|text| PathBuf::from(without_verbatim_prefix(text)));
    short
        .filter(|short| std::path::absolute(short).is_ok_and(|full| full == *short))
        .unwrap_or(path)
}

/// A new file that waits beside its target. Dropping it removes its temporary files.
struct Replacement<'a> {
    output: &'a Output<'a>,
    /// The output's path, with its links resolved.
    target: PathBuf,
    /// Where the new bytes are until the rename.
    new_file: Option<PathBuf>,
    /// A second name for the file that is replaced, by which it can be put back.
    old_file: Option<PathBuf>,
    lock: Option<File>,
}

impl<'a> Replacement<'a> {
    /// Writes and flushes the new file. A device or a pipe is written at once and gives `None`, since
    /// a rename would put a plain file in its place.
    fn prepare(output: &'a Output<'a>) -> io::Result<Option<Self>> {
        let path = output.path;
        let fill = |mut file: &File| output.parts.iter().try_for_each(|part| file.write_all(part));
        let existing = fs::metadata(path).ok();
        match &existing {
            Some(existing) if !existing.is_file() => {
                return fill(&File::create(path)?).map(|()| None);
            }
            Some(existing) if existing.permissions().readonly() => {
                return Err(io::Error::other("the file is read-only"));
            }
            _ => {}
        }
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        if !target.parent().is_some_and(Path::is_dir) {
            return Err(io::Error::other("its folder does not exist"));
        }
        let temporary = temporary_beside(&target);
        let file = File::create_new(&temporary)?;
        let replacement =
            Self { output, target, new_file: Some(temporary), old_file: None, lock: None };
        if let Some(existing) = existing {
            // Some file systems have no permissions to set.
            file.set_permissions(existing.permissions()).ok();
        }
        let filled = fill(&file).and_then(|()| file.sync_all());
        drop(file);
        filled.map(|()| Some(replacement))
    }

    /// Checks that the target is as it was read, under a lock that lasts until after the rename. So
    /// of two writers that read the same file, only one passes.
    fn lock_unchanged(&mut self) -> io::Result<()> {
        self.output.check_unchanged(|| {
            #[cfg(windows)]
            let beside = lock_beside(&self.target)?;
            let file = self.lock.insert(File::open(&self.target)?);
            // Where the file system has no locks, the comparison alone must do.
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                return Err(locked());
            }
            // Not every Windows file system lets an open file be replaced. So there the target is
            // closed, and the lock beside it is kept.
            #[cfg(windows)]
            {
                self.lock = Some(beside);
            }
            // A writer that held the lock a moment ago may have put another file at the path.
            fs::read(&self.target)
        })
    }

    fn keep_old_file(&mut self) -> io::Result<()> {
        if !self.target.exists() {
            return Ok(());
        }
        let kept = self.old_file.insert(temporary_beside(&self.target));
        // Some file systems have no hard links.
        fs::hard_link(&self.target, &kept).or_else(|_| fs::copy(&self.target, &kept).map(drop))
    }

    fn rename(&mut self) -> io::Result<()> {
        self.new_file.iter().try_for_each(|new_file| fs::rename(new_file, &self.target))?;
        self.new_file = None;
        Ok(())
    }

    /// Undoes the rename. If even that fails, the old file stays under its temporary name.
    fn take_back(&mut self) {
        match self.old_file.take() {
            Some(old_file) => fs::rename(old_file, &self.target).ok(),
            None => fs::remove_file(&self.target).ok(),
        };
    }

    /// The file is whole by now. This only hastens the rename to the disk, and not on all systems.
    fn sync_folder(&self) {
        if let Some(folder) = self.target.parent() {
            File::open(folder).and_then(|folder| folder.sync_all()).ok();
        }
    }
}

impl Drop for Replacement<'_> {
    fn drop(&mut self) {
        for temporary in self.new_file.iter().chain(&self.old_file) {
            fs::remove_file(temporary).ok();
        }
    }
}

fn locked() -> io::Error {
    io::Error::other("another program has locked it, to write it")
}

/// A file beside `target` that only one writer can have open. Windows deletes it when it is closed.
#[cfg(windows)]
fn lock_beside(target: &Path) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;
    const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;
    let name = target.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let path =
        target.with_file_name(format!(".flexor-{:08x}.lock", crc32fast::hash(name.as_bytes())));
    let mut options = File::options();
    options.write(true).create(true).share_mode(0).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    options.open(path).map_err(|_| locked())
}

fn temporary_beside(target: &Path) -> PathBuf {
    // `RandomState` is seeded by the system, so no other process or thread has this name.
    target.with_file_name(format!(".flexor-{:016x}.tmp", RandomState::new().hash_one(())))
}
