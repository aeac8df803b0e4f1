//! The files that a model names, kept to its own folder.

use std::path::{Component, Path, PathBuf};

use crate::ReadOptions;
use crate::error::{Error, ErrorKind, Result};

/// Where a model's buffers and images may come from.
#[derive(Debug)]
pub(crate) struct Folder {
    /// With its links resolved. A model that came from memory has none.
    path: Option<PathBuf>,
    outside_files: bool,
}

impl Folder {
    pub(crate) fn of(model: Option<&Path>, options: &ReadOptions) -> Self {
        let folder = |model| std::path::absolute(model).ok()?.parent()?.canonicalize().ok();
        Self { path: model.and_then(folder), outside_files: options.outside_files }
    }

    pub(crate) fn unconfined(&self) -> Self {
        Self { path: self.path.clone(), outside_files: true }
    }

    /// The plain file that a model means by `name`, if it may be read.
    pub(crate) fn find(&self, name: &str) -> Result<PathBuf> {
        let name = name.replace('\\', "/");
        // On Windows merely looking at `//host/share` opens a connection.
        if name.starts_with("//") || has_scheme(&name) {
            let cause = "is an address, and Flexor never fetches one";
            return Err(Error::new(ErrorKind::Unsupported, cause));
        }
        let Some(folder) = &self.path else {
            return Err(Error::new(ErrorKind::System, "is missing: the model has no folder"));
        };
        let named = folder.join(&name);
        let found = named.canonicalize().or_else(|error| in_any_case(folder, &name).ok_or(error));
        let resolved = found.as_ref().map_or_else(|_| without_dots(&named), PathBuf::clone);
        if !self.outside_files && !resolved.starts_with(folder) {
            let cause = "is outside the model's folder; if you trust the model, pass \
                         --allow-outside-files";
            return Err(Error::new(ErrorKind::OutsideFolder, cause));
        }
        match found {
            Ok(path) if path.is_file() => Ok(path),
            Ok(_) => Err(Error::invalid("is not a plain file")),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                Err(Error::new(ErrorKind::System, "is missing"))
            }
            Err(error) => Err(Error::system("read", &error)),
        }
    }
}

/// Whether the name begins like `https:`. One letter is a Windows drive.
fn has_scheme(name: &str) -> bool {
    name.split_once(':').is_some_and(|(scheme, rest)| {
        scheme.len() > 1 && !scheme.contains('/') && rest.starts_with('/')
    })
}

fn without_dots(path: &Path) -> PathBuf {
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

/// Models made on Windows or macOS often name a file in another letter case than it has.
fn in_any_case(folder: &Path, name: &str) -> Option<PathBuf> {
    let mut path = folder.to_owned();
    for part in name.to_lowercase().split('/').filter(|part| *part != ".") {
        let entries = path.read_dir().ok()?.flatten().map(|entry| entry.file_name());
        path.push(entries.filter(|entry| entry.to_string_lossy().to_lowercase() == part).min()?);
    }
    path.canonicalize().ok()
}
