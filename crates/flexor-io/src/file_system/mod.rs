//! Where files are read from and written to: the disk, memory, or a program's own store.

#[cfg(feature = "fs")]
mod disk;
mod memory;
mod output;
mod windows;

use std::ffi::OsString;
use std::fmt::Debug;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

#[cfg(feature = "fs")]
pub use disk::Disk;
pub use memory::MemoryFiles;
pub use output::{Fingerprint, Output};
pub use windows::{starts_with_drive, without_verbatim_prefix};

use crate::error::{Error, Result};
use crate::limits;

/// All that Flexor asks of a store of files. Give one to
/// [`ReadOptions::with_files`](crate::ReadOptions::with_files).
///
/// Flexor itself keeps a model to its own folder, and refuses a file that is too large.
pub trait FileSystem: Debug + Send + Sync {
    /// The length of a plain file in bytes. `None` for a folder, a pipe or a device.
    ///
    /// # Errors
    /// Nothing is at that path, which is [`io::ErrorKind::NotFound`], or it cannot be looked at.
    fn file_length(&self, path: &Path) -> io::Result<Option<u64>>;

    /// The first `limit` bytes of a file, or all of a shorter one.
    ///
    /// # Errors
    /// The file is missing or cannot be read.
    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>>;

    /// Makes a file of these parts, one after another.
    ///
    /// # Errors
    /// It cannot be written. A file that was there must then be as it was.
    fn write(&self, path: &Path, parts: &[&[u8]]) -> io::Result<()>;

    /// The one full path of a file or folder: from the root, with no `.`, `..` or link in it.
    ///
    /// # Errors
    /// A store may refuse a path that has nothing at it.
    fn resolve(&self, path: &Path) -> io::Result<PathBuf>;

    /// The names of the files and folders that are directly in a folder.
    ///
    /// # Errors
    /// The folder cannot be read.
    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>>;

    /// Internal: whether two paths lead to one file.
    #[doc(hidden)]
    fn is_same_file(&self, first: &Path, second: &Path) -> bool {
        matches!((self.resolve(first), self.resolve(second)), (Ok(a), Ok(b)) if a == b)
    }

    /// Internal: writes several files. The disk replaces all of them or none. Any other store
    /// checks them all, and then writes them in turn.
    ///
    /// # Errors
    /// One cannot be written, or has changed since it was read. The error names it.
    #[doc(hidden)]
    fn write_together(&self, outputs: &[Output<'_>]) -> Result<()> {
        for output in outputs {
            let unchanged = output.check_unchanged(|| self.read(output.path, u64::MAX));
            unchanged.map_err(|error| output.blame(&error))?;
        }
        outputs.iter().try_for_each(|output| {
            self.write(output.path, output.parts).map_err(|error| output.blame(&error))
        })
    }
}

/// Internal: these may change in any release. Their errors name the file.
#[doc(hidden)]
impl dyn FileSystem + '_ {
    pub fn is_file(&self, path: &Path) -> bool {
        matches!(self.file_length(path), Ok(Some(_)))
    }

    /// All of a file that is within the size limit.
    pub fn read_whole(&self, path: &Path) -> Result<Vec<u8>> {
        read_file(self, path).map_err(|error| error.in_file(path))
    }

    /// Writes a file, all or not at all.
    pub fn write_whole(&self, path: &Path, parts: &[&[u8]]) -> Result<()> {
        self.write(path, parts).map_err(|error| Error::system("written", &error).in_file(path))
    }
}

/// The disk, or an empty store in a build that has none.
pub(crate) fn default_files() -> Arc<dyn FileSystem> {
    #[cfg(feature = "fs")]
    return Arc::new(Disk);
    #[cfg(not(feature = "fs"))]
    return Arc::new(MemoryFiles::new());
}

/// All of a file that is within the size limit. The caller names the file in an error.
pub(crate) fn read_file(files: &dyn FileSystem, path: &Path) -> Result<Vec<u8>> {
    let length = files.file_length(path).map_err(|error| Error::system("read", &error))?;
    limits::check_file(length.unwrap_or(0))?;
    // A pipe has no length until it has been read.
    let bytes = read_start(files, path, limits::FILE_BYTES + 1)?;
    limits::check_file(bytes.len() as u64)?;
    Ok(bytes)
}

/// At most the first `length` bytes of a file. The caller names the file in an error.
pub(crate) fn read_start(files: &dyn FileSystem, path: &Path, length: u64) -> Result<Vec<u8>> {
    files.read(path, length).map_err(|error| Error::system("read", &error))
}

/// The path with each `..` worked out, as if no part of it were a link.
pub(crate) fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}
