use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use crate::message::printable;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read or written. It prints as `file: place: cause`, on one line and
/// with no terminal controls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    io_kind: Option<std::io::ErrorKind>,
    file: Option<PathBuf>,
    place: String,
    cause: String,
}

/// The kinds of [`Error`] that a program may want to treat differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused to read or write.
    System,
    /// The data is damaged, or is not what it should be.
    Invalid,
    /// The data may be sound, but uses something that Flexor does not decode or fetch.
    Unsupported,
    /// The data is larger than Flexor reads or writes.
    TooLarge,
    /// The model needs a file that is outside its folder or may be no part of it, which
    /// [`ReadOptions::with_outside_files`](crate::ReadOptions::with_outside_files) allows.
    OutsideFolder,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl Display) -> Self {
        Self { kind, io_kind: None, file: None, place: String::new(), cause: cause.to_string() }
    }

    pub(crate) fn invalid(cause: impl Display) -> Self {
        Self::new(ErrorKind::Invalid, cause)
    }

    pub(crate) fn system(action: &str, error: &std::io::Error) -> Self {
        let cause = format!("cannot be {action}: {error}");
        Self { io_kind: Some(error.kind()), ..Self::new(ErrorKind::System, cause) }
    }

    /// Names a place that holds any place named so far.
    pub(crate) fn at(mut self, place: impl Display) -> Self {
        let separator = if self.place.is_empty() { "" } else { ": " };
        self.place = format!("{place}{separator}{}", self.place);
        self
    }

    /// Internal: it may change in any release.
    ///
    /// Names the file, unless one is named already.
    #[doc(hidden)]
    #[must_use]
    pub fn in_file(mut self, file: impl AsRef<Path>) -> Self {
        self.file.get_or_insert_with(|| file.as_ref().to_owned());
        self
    }

    /// What kind of fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Why the operating system refused, if it did.
    pub fn io_kind(&self) -> Option<std::io::ErrorKind> {
        self.io_kind
    }

    /// The file that has the fault, if the data came from one.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.file.as_deref().map(Path::to_string_lossy).unwrap_or_default();
        for part in [&*file, &self.place].into_iter().filter(|part| !part.is_empty()) {
            write!(formatter, "{}: ", printable(part))?;
        }
        formatter.write_str(&printable(&self.cause))
    }
}

impl std::error::Error for Error {}

impl From<flexor::Error> for Error {
    fn from(error: flexor::Error) -> Self {
        Self::invalid(error)
    }
}
