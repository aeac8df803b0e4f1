//! A file that is to be written, and how to tell that what it replaces has changed.

use std::io;
use std::path::Path;

use crate::error::Error;

/// Internal: it may change in any release.
///
/// One of several files that are written together.
#[derive(Clone, Copy, Debug)]
pub struct Output<'a> {
    /// Where it goes.
    pub path: &'a Path,
    /// Its bytes, one part after another.
    pub parts: &'a [&'a [u8]],
    /// What the file held when it was read. If it now holds anything else, the write is refused.
    pub replaces: Option<Fingerprint>,
}

impl Output<'_> {
    /// Refuses to replace a file that another program has written. `read` gives what it holds now.
    pub(super) fn check_unchanged(
        &self,
        read: impl FnOnce() -> io::Result<Vec<u8>>,
    ) -> io::Result<()> {
        let Some(expected) = self.replaces else { return Ok(()) };
        match read() {
            Ok(bytes) if Fingerprint::of(&[&bytes]) != expected => Err(io::Error::other(
                "it has changed since it was read, and that change would be lost; \
                 start again from the new file, or choose another name",
            )),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    /// Names this file in an error.
    pub(super) fn blame(&self, error: &io::Error) -> Error {
        Error::system("written", error).in_file(self.path)
    }
}

/// Internal: it may change in any release.
///
/// The length and checksum of a file's bytes. Unlike its time, they survive a copy and show any write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    length: usize,
    checksum: u32,
}

impl Fingerprint {
    /// The fingerprint of these parts, one after another.
    pub fn of(parts: &[&[u8]]) -> Self {
        let mut hasher = crc32fast::Hasher::new();
        parts.iter().for_each(|part| hasher.update(part));
        Self { length: parts.iter().map(|part| part.len()).sum(), checksum: hasher.finalize() }
    }
}
