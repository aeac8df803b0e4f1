use std::fmt::{self, Display};
use std::path::Path;

use crate::error::{Error, Result};
use crate::file_system::{FileSystem, default_files, read_start};
use crate::text::{decode_text, refuse_pointer};

/// How much of a file is looked at to tell its format.
const SNIFFED: usize = 4096;

/// A kind of file that holds a character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Binary glTF, which a VRM file is too.
    Glb,
    /// glTF as JSON text.
    Gltf,
    /// FBX, binary or text.
    Fbx,
    /// Biovision motion capture.
    Bvh,
}

impl Format {
    /// The format of a file, by how its content begins and never by its name. `None` if it is none
    /// of them. Any JSON object counts as glTF.
    ///
    /// # Errors
    /// The file cannot be read, is empty, or is a Git LFS pointer.
    pub fn of_file(path: impl AsRef<Path>) -> Result<Option<Self>> {
        Self::of_file_in(&*default_files(), path.as_ref())
    }

    /// As [`of_file`](Self::of_file), in any file system.
    ///
    /// # Errors
    /// As [`of_file`](Self::of_file).
    pub fn of_file_in(files: &dyn FileSystem, path: &Path) -> Result<Option<Self>> {
        let start = read_start(files, path, SNIFFED as u64);
        start.and_then(|start| Self::of_bytes(&start)).map_err(|error| error.in_file(path))
    }

    pub(crate) fn of_bytes(bytes: &[u8]) -> Result<Option<Self>> {
        refuse_pointer(bytes)?;
        if bytes.starts_with(b"glTF") {
            return Ok(Some(Self::Glb));
        }
        if bytes.starts_with(b"Kaydara FBX Binary") {
            return Ok(Some(Self::Fbx));
        }
        // The cut may fall within a character, so one that is malformed means nothing yet.
        let start = &bytes[..bytes.len().min(SNIFFED)];
        let Ok(text) = decode_text(start, |_| true) else { return Ok(None) };
        if bytes.len() < SNIFFED && text.trim().is_empty() {
            return Err(Error::invalid("is empty"));
        }
        let is_content = |line: &&str| !line.is_empty() && !line.starts_with(['#', ';']);
        let first = text.lines().map(str::trim).find(is_content).unwrap_or("").to_lowercase();
        Ok(if first.starts_with('{') {
            Some(Self::Gltf)
        } else if matches!(first.split_whitespace().next(), Some("hierarchy")) {
            Some(Self::Bvh)
        } else if first.starts_with("fbxheaderextension") || text.starts_with("; FBX") {
            Some(Self::Fbx)
        } else {
            None
        })
    }
}

impl Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Glb => "GLB",
            Self::Gltf => "glTF",
            Self::Fbx => "FBX",
            Self::Bvh => "BVH",
        })
    }
}
