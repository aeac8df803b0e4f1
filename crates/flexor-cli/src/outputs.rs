//! Where a command writes: the checks made before it does any work, and the write itself.

use std::path::Path;

use flexor_document::Document;
use flexor_document::front_end::{self, FileRole};
use flexor_io::{FileSystem, Output};

use crate::Result;
use crate::interrupt::TidyDisk;

/// Refuses an output that plainly cannot be written, or that would destroy a file of another kind.
pub(crate) fn check(document: &Document, outputs: &[(&Path, FileRole)]) -> Result {
    outputs.iter().try_for_each(|(path, _)| check_writable(path))?;
    Ok(front_end::check_outputs(document, outputs)?)
}

/// The part of [`check`] that needs no document.
pub(crate) fn check_writable(output: &Path) -> Result {
    let has_folder =
        std::path::absolute(output).is_ok_and(|path| path.parent().is_some_and(Path::is_dir));
    let cause = if output.is_dir() {
        "is a folder; name a file"
    } else if !has_folder {
        "cannot be written: its folder does not exist"
    } else if output.metadata().is_ok_and(|file| file.permissions().readonly()) {
        "cannot be written: the file is read-only"
    } else {
        return Ok(());
    };
    Err(format!("{}: {cause}", output.display()).into())
}

/// Writes all of the files, or none.
pub(crate) fn write(files: &[(impl AsRef<Path>, Vec<u8>)]) -> Result {
    let parts: Vec<_> = files.iter().map(|(_, bytes)| [bytes.as_slice()]).collect();
    let outputs: Vec<_> = files
        .iter()
        .zip(&parts)
        .map(|((path, _), parts)| Output { path: path.as_ref(), parts, replaces: None })
        .collect();
    Ok(TidyDisk.write_together(&outputs)?)
}
