//! The rules for the paths in a shot.
//!
//! A shot names other files from its own folder, with `/` on every system. A file on another Windows
//! drive has its full path, such as `D:/characters/hero.glb`.

use std::path::{Component, Path, PathBuf};

use flexor_io::{FileSystem, ReadOptions, starts_with_drive, without_verbatim_prefix};

use crate::Error;

/// How a shot that is saved at `shot` names the file whose full path is `target`.
pub(crate) fn path_for_shot(
    files: &dyn FileSystem,
    target: &Path,
    shot: &Path,
) -> Result<String, Error> {
    let folder = files.resolve(folder_of(shot)).map_err(|error| {
        Error::new(format!("cannot be written, since its folder cannot be found: {error}"))
    })?;
    let path = relative_path(&folder, target);
    let text = path.to_str().ok_or_else(|| {
        Error::new(format!("cannot hold the path {path:?}, which is not Unicode; rename that file"))
    })?;
    let text = without_verbatim_prefix(text);
    // A file may really be called `demo:dog`.
    let prefix = if text.starts_with("demo:") { "./" } else { "" };
    Ok(format!("{prefix}{}", text.replace(std::path::MAIN_SEPARATOR, "/")))
}

/// The way from one full path to another. To another drive there is none, and it is `target` itself.
fn relative_path(folder: &Path, target: &Path) -> PathBuf {
    let pairs = folder.components().zip(target.components());
    let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
    if shared == 0 {
        return target.to_owned();
    }
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(target.components().skip(shared)).collect()
}

/// Whether a path in a shot leads to another machine. Windows would fetch `\\host\share` as soon as
/// it is looked at.
pub(crate) fn is_network_address(written: &str) -> bool {
    let slashed = without_verbatim_prefix(written).replace('\\', "/");
    let has_scheme = slashed.contains("://") && !starts_with_drive(&slashed);
    slashed.starts_with("//") || slashed.starts_with("/??/") || has_scheme
}

/// The file that the shot at `shot` means by `written`.
pub(crate) fn path_from_shot(
    options: &ReadOptions,
    written: &str,
    shot: &Path,
) -> Result<PathBuf, Error> {
    if is_network_address(written) && !options.allows_shares() {
        return Err(Error::new(format!("{written:?} is a network address, and none is fetched")));
    }
    let plain = without_verbatim_prefix(written);
    let candidates = [&plain, &plain.replace('\\', "/")].map(|path| folder_of(shot).join(path));
    candidates.into_iter().find(|path| options.files().is_file(path)).ok_or_else(|| {
        let hint = match starts_with_drive(&plain) {
            true if cfg!(windows) => "",
            true => ", which is on a Windows drive; give its path here in the shot's `character`",
            false => ", counting from the shot's own folder",
        };
        Error::new(format!("there is no file {plain:?}{hint}"))
    })
}

/// The folder that a file is in, which is `.` for a bare name.
pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
