//! Files that are only in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

use super::{FileSystem, without_dots};

/// Named bytes that stand in for the disk, as in a browser or with a game's own asset store.
///
/// Names are paths from one root, so `hero.gltf` finds `textures/skin.png`. Folders need not be made.
/// Clones share their files, so a program keeps one to fetch what Flexor saves.
///
/// ```
/// use flexor_io::{Asset, MemoryFiles, ReadOptions};
///
/// # let bytes = Asset::from_character(flexor_io::dog()).export()?.to_glb()?;
/// let files = MemoryFiles::new().with_file("dog.glb", bytes);
/// let asset = Asset::open("dog.glb", &ReadOptions::default().with_files(files.clone()))?;
/// asset.export()?.save("out/dog.gltf")?;
/// assert!(files.get("out/dog.gltf").is_some_and(|text| text.starts_with(b"{")));
/// # Ok::<(), flexor_io::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct MemoryFiles(Arc<Mutex<FilesByPath>>);

type FilesByPath = BTreeMap<PathBuf, Arc<[u8]>>;

impl MemoryFiles {
    /// No files.
    pub fn new() -> Self {
        Self::default()
    }

    /// As [`insert`](Self::insert).
    #[must_use]
    pub fn with_file(self, path: impl AsRef<Path>, bytes: impl Into<Arc<[u8]>>) -> Self {
        self.insert(path, bytes);
        self
    }

    /// Adds a file, in place of any other of that name.
    pub fn insert(&self, path: impl AsRef<Path>, bytes: impl Into<Arc<[u8]>>) {
        self.lock().insert(full_path(path.as_ref()), bytes.into());
    }

    /// The bytes of a file that was added or saved.
    pub fn get(&self, path: impl AsRef<Path>) -> Option<Arc<[u8]>> {
        self.lock().get(&full_path(path.as_ref())).cloned()
    }

    /// Takes a file out, and gives its bytes.
    pub fn remove(&self, path: impl AsRef<Path>) -> Option<Arc<[u8]>> {
        self.lock().remove(&full_path(path.as_ref()))
    }

    fn lock(&self) -> MutexGuard<'_, FilesByPath> {
        // Each change is one call on the map, so a panic elsewhere leaves it whole.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn existing(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        self.get(path).ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "no such file"))
    }
}

fn full_path(path: &Path) -> PathBuf {
    without_dots(&Path::new("/").join(path))
}

impl FileSystem for MemoryFiles {
    fn file_length(&self, path: &Path) -> io::Result<Option<u64>> {
        Ok(Some(self.existing(path)?.len() as u64))
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let bytes = self.existing(path)?;
        let length = limit.min(bytes.len() as u64) as usize;
        Ok(bytes[..length].to_vec())
    }

    fn write(&self, path: &Path, parts: &[&[u8]]) -> io::Result<()> {
        self.insert(path, parts.concat());
        Ok(())
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(full_path(path))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let folder = full_path(folder);
        let files = self.lock();
        let inside = files.keys().filter_map(|path| path.strip_prefix(&folder).ok());
        let names: BTreeSet<_> = inside.filter_map(|path| path.iter().next()).collect();
        Ok(names.into_iter().map(OsString::from).collect())
    }
}

impl fmt::Debug for MemoryFiles {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.lock().keys()).finish()
    }
}
