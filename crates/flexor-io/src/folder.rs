//! The files that a model names, kept to its own folder.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Error, ErrorKind, Result};
use crate::file_system::{FileSystem, without_dots, without_verbatim_prefix};
use crate::options::ReadOptions;

/// Where a model's buffers and images may come from.
#[derive(Debug)]
pub(crate) struct Folder {
    pub(crate) files: Arc<dyn FileSystem>,
    /// With its links resolved. A model that came from memory has none.
    path: Option<PathBuf>,
    outside_files: bool,
    found: RefCell<BTreeSet<PathBuf>>,
}

impl Folder {
    pub(crate) fn of(model: Option<&Path>, options: &ReadOptions) -> Self {
        let files = options.files.clone();
        // Joining `.` names the working folder where the path is only a file's name.
        let folder = model.and_then(Path::parent).map(|folder| folder.join("."));
        let path = folder.and_then(|folder| files.resolve(&folder).ok());
        Self { files, path, outside_files: options.outside_files, found: RefCell::default() }
    }

    /// The same folder, as if the user had allowed outside files.
    #[cfg(feature = "fbx")]
    pub(crate) fn unconfined(&self) -> Self {
        let files = self.files.clone();
        Self { files, path: self.path.clone(), outside_files: true, found: RefCell::default() }
    }

    /// Every file that [`find`](Self::find) gave, with its links resolved.
    pub(crate) fn into_found(self) -> BTreeSet<PathBuf> {
        self.found.into_inner()
    }

    /// Whether the user lets this model have any file read.
    pub(crate) fn is_trusted(&self) -> bool {
        self.outside_files
    }

    /// The plain file that a model means by `name`, if it may be read.
    pub(crate) fn find(&self, name: &str) -> Result<PathBuf> {
        let name = without_verbatim_prefix(name).replace('\\', "/");
        // On Windows merely looking at `//host/share` opens a connection.
        if name.starts_with("//") || has_scheme(&name) {
            let cause = "is an address, and Flexor never fetches one";
            return Err(Error::new(ErrorKind::Unsupported, cause));
        }
        let Some(folder) = &self.path else {
            return Err(Error::new(ErrorKind::System, "is missing: the model has no folder"));
        };
        let named = folder.join(&name);
        let found =
            self.existing(&named).or_else(|error| self.in_any_case(folder, &name).ok_or(error));
        let resolved = found.as_ref().map_or_else(|_| without_dots(&named), PathBuf::clone);
        match resolved.strip_prefix(folder) {
            _ if self.outside_files => {}
            Err(_) => return Err(needs_trust("is outside the model's folder")),
            Ok(inside) if inside.iter().any(|part| part.as_encoded_bytes().starts_with(b".")) => {
                return Err(needs_trust("is a hidden file, or in a hidden folder"));
            }
            Ok(_) => {}
        }
        match found {
            Ok(path) if self.files.is_file(&path) => {
                self.found.borrow_mut().insert(path.clone());
                Ok(path)
            }
            Ok(_) => Err(Error::invalid("is not a plain file")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(Error::new(ErrorKind::System, "is missing"))
            }
            Err(error) => Err(Error::system("read", &error)),
        }
    }

    /// The resolved path, if anything is at it.
    fn existing(&self, path: &Path) -> io::Result<PathBuf> {
        self.files.file_length(path)?;
        self.files.resolve(path)
    }

    /// Models made on Windows or macOS often name a file in another letter case than it has.
    fn in_any_case(&self, folder: &Path, name: &str) -> Option<PathBuf> {
        let mut path = folder.to_owned();
        for part in name.to_lowercase().split('/').filter(|part| *part != ".") {
            let entries = self.files.list(&path).ok()?.into_iter();
            path.push(
                entries.filter(|entry| entry.to_string_lossy().to_lowercase() == part).min()?,
            );
        }
        self.existing(&path).ok()
    }
}

/// The refusal of a file that may be no part of the model.
pub(crate) fn needs_trust(cause: &str) -> Error {
    let cause = format!("{cause}; if you trust the model, allow outside files");
    Error::new(ErrorKind::OutsideFolder, cause)
}

/// Whether the name begins like `https:`. One letter is a Windows drive.
fn has_scheme(name: &str) -> bool {
    name.split_once(':').is_some_and(|(scheme, rest)| {
        scheme.len() > 1 && !scheme.contains('/') && rest.starts_with('/')
    })
}
