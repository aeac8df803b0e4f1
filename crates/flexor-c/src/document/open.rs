//! Opening a document, and what it holds as a whole.

use flexor_document::{ImportSettings, ReadOptions};

use super::{Document, file_fault, on_workers};
use crate::boundary::{Bool, New, Out, Read, Report, Result, Text};

enumeration! {
    /// The axis of a file that points up.
    enum UpAxis as "UP" {
        /// What the file declares or suggests.
        AUTOMATIC = 0,
        /// +X.
        X = 1,
        /// +Y.
        Y = 2,
        /// +Z.
        Z = 3,
        /// -X.
        NEGATIVE_X = 4,
        /// -Y.
        NEGATIVE_Y = 5,
        /// -Z.
        NEGATIVE_Z = 6,
    }
}

enumeration! {
    /// What the position channels of a BVH root mean.
    enum RootPositions as "ROOT_POSITIONS" {
        /// What the figure suggests.
        AUTOMATIC = 0,
        /// They are the root's position.
        REPLACE = 1,
        /// They are measured from its OFFSET.
        ADD = 2,
    }
}

growable! {
    /// How to read a file.
    struct OpenOptions as "open_options" {
        /// Metres for each unit of a BVH or FBX file, or 0 for what it declares or suggests.
        unit: f32 = 0.0,
        /// For a BVH or FBX file.
        up: UpAxis = UpAxis::AUTOMATIC,
        /// For a BVH file.
        root_positions: RootPositions = RootPositions::AUTOMATIC,
        /// Allows buffers and images from outside the model's folder. Leave it off for a stranger's
        /// file, which could have any of the user's files copied into an export.
        outside_files: Bool = Bool::FALSE,
    }
}

growable! {
    /// A document as a whole.
    struct DocumentInfo as "document_info" {
        /// How many clips the character has.
        clip_count: u32 = 0,
        /// How many meshes.
        mesh_count: u32 = 0,
        /// How many components its rig has.
        component_count: u32 = 0,
        /// How many handles they have.
        handle_count: u32 = 0,
        /// The rate that numbers the frames.
        fps: f32 = 0.0,
        /// How long a bake lasts.
        seconds: f32 = 0.0,
        /// The frame at which it ends.
        last_frame: u32 = 0,
        /// Whether the shot loops.
        looping: Bool = Bool::FALSE,
        /// Whether there is a step to undo.
        can_undo: Bool = Bool::FALSE,
        /// Whether there is a step to redo.
        can_redo: Bool = Bool::FALSE,
        /// Whether it differs from what was opened or last saved.
        is_dirty: Bool = Bool::FALSE,
    }
}

impl OpenOptions {
    fn build(&self) -> Result<ReadOptions> {
        if self.unit < 0.0 {
            refuse!(OutOfRange, "options.unit is {}, but must not be negative", self.unit);
        }
        let mut import = ImportSettings::default();
        // By way of its decimal digits, so that 0.01f is the 0.01 that the command line would read.
        if let Some(unit) = self.unit.to_string().parse().ok().filter(|&unit| unit > 0.0) {
            import = import.with_unit(unit);
        }
        let up = match self.up {
            UpAxis::X => Some(flexor_io::UpAxis::X),
            UpAxis::Y => Some(flexor_io::UpAxis::Y),
            UpAxis::Z => Some(flexor_io::UpAxis::Z),
            UpAxis::NEGATIVE_X => Some(flexor_io::UpAxis::NegativeX),
            UpAxis::NEGATIVE_Y => Some(flexor_io::UpAxis::NegativeY),
            UpAxis::NEGATIVE_Z => Some(flexor_io::UpAxis::NegativeZ),
            _ => None,
        };
        if let Some(up) = up {
            import = import.with_up(up);
        }
        import = match self.root_positions {
            RootPositions::REPLACE => import.with_root_positions(flexor_io::RootPositions::Replace),
            RootPositions::ADD => import.with_root_positions(flexor_io::RootPositions::Add),
            _ => import,
        };
        Ok(ReadOptions::default().with_import(import).with_outside_files(self.outside_files.get()))
    }
}

export!(
    /// Opens a glTF, VRM, FBX or BVH file, a saved shot, "demo:mannequin" or "demo:dog", and finds
    /// its rig. `options` may be NULL.
    fn flexor_document_open(
        path: &str,
        options: Option<OpenOptions>,
        document: New<Document>,
    ) -> Result {
        let options = options.unwrap_or_default().build()?;
        let opened = on_workers(|| flexor_document::Document::open(path, &options))?;
        document.set(Document::new(opened.map_err(file_fault)?))
    }

    /// Its counts, its length and the state of its history.
    fn flexor_document_info(document: Read<Document>, info: Report<DocumentInfo>) -> Result {
        let Document { inner, mirror, .. } = &*document;
        info.set(DocumentInfo {
            clip_count: inner.character().clips.len() as u32,
            mesh_count: inner.character().meshes.len() as u32,
            component_count: mirror.components.len() as u32,
            handle_count: mirror.handles.len() as u32,
            fps: inner.shot().fps(),
            seconds: inner.seconds(),
            last_frame: inner.last_frame(),
            looping: inner.shot().is_looping().into(),
            can_undo: inner.can_undo().into(),
            can_redo: inner.can_redo().into(),
            is_dirty: inner.is_dirty().into(),
            ..DocumentInfo::default()
        })
    }

    /// What was amiss, though not enough to stop it, in the last call that succeeded in opening the
    /// document or took it as non-const. Each warning ends with a newline; none is an empty string.
    fn flexor_document_warnings(document: Read<Document>, text: Out<Text>) -> Result {
        text.set(&document.warnings)
    }
);
