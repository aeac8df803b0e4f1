//! How a shot names other files: from its own folder, with `/` on every system.

use std::path::{Component, Path, PathBuf};

use crate::Error;

/// The way to `target`, which is absolute, from the folder that `shot` is or will be in.
pub(crate) fn relative(target: &Path, shot: &Path) -> Result<String, Error> {
    let folder = folder_of(shot).canonicalize().map_err(|error| {
        Error::new(format!("cannot be written, since its folder cannot be found: {error}"))
    })?;
    let shared = folder.components().zip(target.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = match shared {
        // On another drive.
        0 => target.to_owned(),
        _ => up.chain(target.components().skip(shared)).collect(),
    };
    let text = path.to_str().ok_or_else(|| {
        Error::new(format!("cannot hold the path {path:?}, which is not Unicode; rename that file"))
    })?;
    // A file may really be called `demo:dog`.
    let prefix = if text.starts_with("demo:") { "./" } else { "" };
    Ok(format!("{prefix}{}", text.replace(std::path::MAIN_SEPARATOR, "/")))
}

/// The file that a shot means by `written`.
pub(crate) fn resolve(written: &str, shot: &Path) -> Result<PathBuf, Error> {
    // Windows would fetch `\\host\share` as soon as it is looked at.
    let slashed = written.replace('\\', "/");
    if slashed.starts_with("//") || slashed.starts_with("/??/") || slashed.contains("://") {
        return Err(Error::new(format!("{written:?} is a network address, and none is fetched")));
    }
    let candidates = [written, &slashed].map(|path| folder_of(shot).join(path));
    candidates.into_iter().find(|path| path.is_file()).ok_or_else(|| {
        Error::new(format!("there is no file {written:?}, counting from the shot's own folder"))
    })
}

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
