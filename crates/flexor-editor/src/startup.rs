//! What the program's arguments and its surroundings ask of the editor.

use std::path::PathBuf;

use flexor_document::{ImportSettings, ReadOptions};

/// What the editor starts with.
#[derive(Clone, Debug, Default)]
pub struct Startup {
    /// What to open. The default is the mannequin.
    pub input: Option<PathBuf>,
    /// How to import `input`, and no other file.
    pub import: ImportSettings,
    /// How to read every file.
    pub options: ReadOptions,
    /// Where unsaved work is kept against a crash.
    pub recovery_folder: Option<PathBuf>,
}
