//! The one error of this crate, which points to a file and a line.

use std::fmt;
use std::path::{Path, PathBuf};

use flexor_io::printable;

/// Why something could not be opened, edited, baked or saved. The document is as it was.
///
/// It prints as `file:line: cause`, followed by the line itself where there is one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    cause: String,
    file: Option<PathBuf>,
    line: Option<usize>,
    excerpt: Option<String>,
    io_kind: Option<std::io::ErrorKind>,
    /// Whether the cause already starts with a file's name, as a reader's or a writer's does.
    cause_names_file: bool,
}

impl Error {
    pub(crate) fn new(cause: impl fmt::Display) -> Self {
        Self {
            cause: cause.to_string(),
            file: None,
            line: None,
            excerpt: None,
            io_kind: None,
            cause_names_file: false,
        }
    }

    /// Names the file, unless one is named already.
    pub(crate) fn in_file(mut self, file: &Path) -> Self {
        self.file.get_or_insert_with(|| file.to_owned());
        self
    }

    /// As [`in_file`](Self::in_file), but leaves alone an error whose cause names a file.
    pub(crate) fn about(self, file: &Path) -> Self {
        if self.cause_names_file { self } else { self.in_file(file) }
    }

    /// Says which of several clips it is about.
    pub(crate) fn of_clip(self, name: &str) -> Self {
        Self { cause: format!("clip {name:?}: {}", self.cause), ..self }
    }

    /// Gives the line, unless a nearer one is known already.
    pub(crate) fn at_line(mut self, line: usize) -> Self {
        self.line.get_or_insert(line);
        self
    }

    /// Gives the text of the line, to be printed under the cause.
    pub(crate) fn quoting(self, excerpt: Option<String>) -> Self {
        Self { excerpt, ..self }
    }

    /// What is wrong, without the place.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// The file to correct. One that cannot be read or written is named in the cause instead.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Why the operating system refused to read or write, if it did.
    pub fn io_kind(&self) -> Option<std::io::ErrorKind> {
        self.io_kind
    }

    /// The line of that file, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.file.as_deref().map(Path::to_string_lossy);
        match (file.as_deref().map(printable), self.line) {
            (Some(file), Some(line)) => write!(formatter, "{file}:{line}: ")?,
            (Some(file), None) => write!(formatter, "{file}: ")?,
            (None, Some(line)) => write!(formatter, "line {line}: ")?,
            (None, None) => {}
        }
        formatter.write_str(&printable(&self.cause))?;
        match (self.line, &self.excerpt) {
            (Some(line), Some(excerpt)) => write!(formatter, "\n  line {line} | {excerpt}"),
            _ => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

impl From<flexor_io::Error> for Error {
    fn from(error: flexor_io::Error) -> Self {
        Self {
            io_kind: error.io_kind(),
            cause_names_file: error.file().is_some(),
            ..Self::new(error)
        }
    }
}
