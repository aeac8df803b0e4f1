//! What is being edited, and everything about it that more than one panel needs.

mod clipboard;
mod faults;
mod keying;
mod playback;
mod undo;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use eframe::egui;
use flexor::{Bone, Pose};
use flexor_document::{Document, Error};
use flexor_io::printable;
use flexor_rig::manipulate::Controls;
use flexor_rig::{Component, Edit, Posed, RigDescription, Shot};
use flexor_view::Stage;

use crate::messages::Messages;

/// A document with what it takes to draw it, which is slow enough to be made in the background.
#[derive(Debug)]
pub(crate) struct Opened {
    document: Document,
    stage: Stage,
    path: Option<PathBuf>,
    is_recovered: bool,
}

impl Opened {
    pub(crate) fn new(document: Document) -> Self {
        let stage = stage_of(&document);
        let path = document.path().map(Path::to_owned);
        Self { document, stage, path, is_recovered: false }
    }

    /// Marks it as unsaved changes to the shot at `path`.
    pub(crate) fn recovered(self, path: Option<PathBuf>) -> Self {
        Self { path, is_recovered: true, ..self }
    }
}

/// What the viewport does while the rig is being corrected.
#[derive(Debug, Default)]
pub(crate) struct Rigging {
    /// The joint whose rest place is shown.
    pub(crate) joint: Option<Bone>,
    /// The joints that have been clicked so far, while a component's bones are being picked.
    pub(crate) picked: Option<Vec<Bone>>,
}

#[derive(Debug)]
pub(crate) struct Session {
    pub(crate) controls: Controls,
    pub(crate) messages: Messages,
    pub(crate) faults: faults::Faults,
    pub(crate) auto_key: bool,
    pub(crate) rigging: Option<Rigging>,
    /// The channels whose curves were asked for.
    pub(crate) curves: BTreeSet<String>,
    copied: Option<clipboard::CopiedPose>,
    opened: Opened,
    frame: u32,
    /// The frame with its fraction, while playing.
    playing: Option<f32>,
    /// The shot after each change that is not keyed yet.
    unkeyed: Vec<Shot>,
    set_aside: undo::SetAside,
    /// What a drag in a panel would do.
    preview: Option<(Vec<Edit>, Shot)>,
    version: u64,
    painted_version: u64,
}

impl Session {
    pub(crate) fn new(opened: Opened) -> Self {
        Self {
            controls: Controls::new(opened.document.rig()),
            messages: Messages::default(),
            faults: faults::Faults::default(),
            auto_key: true,
            rigging: None,
            curves: BTreeSet::new(),
            copied: None,
            opened,
            frame: 0,
            playing: None,
            unkeyed: Vec::new(),
            set_aside: undo::SetAside::default(),
            preview: None,
            version: 0,
            painted_version: 0,
        }
    }

    /// Changes to another document. Tools and toggles stay.
    pub(crate) fn replace(&mut self, opened: Opened) {
        let old = std::mem::replace(self, Self::new(opened));
        self.controls = old.controls;
        self.messages = old.messages;
        self.auto_key = old.auto_key;
        self.version = old.version + 1;
        self.controls.select(None);
        self.controls.set_rig(self.opened.document.rig());
        let document = &self.opened.document;
        document
            .asset()
            .notes()
            .iter()
            .chain(document.rig_notes())
            .for_each(|note| self.messages.note(note));
        let components = document.rig().components().len();
        let clips = document.character().clips.len();
        self.messages
            .note(format!("Opened {}. Components: {components}. Clips: {clips}.", self.name()));
        self.messages
            .warn_of(self.opened.document.warnings().iter().chain(self.opened.stage.warnings()));
    }

    pub(crate) fn document(&self) -> &Document {
        &self.opened.document
    }

    pub(crate) fn stage(&self) -> &Stage {
        &self.opened.stage
    }

    /// The shot's file, once it has one.
    pub(crate) fn path(&self) -> Option<&Path> {
        self.opened.path.as_deref()
    }

    /// The shot's file, or else the character's.
    pub(crate) fn source(&self) -> &Path {
        self.path().unwrap_or(self.document().character_path())
    }

    pub(crate) fn name(&self) -> String {
        let name = self.source().file_name().unwrap_or_default().to_string_lossy();
        printable(name.trim_start_matches("demo:")).to_string()
    }

    /// The nodes that have meshes.
    pub(crate) fn mesh_nodes(&self) -> BTreeSet<Bone> {
        self.document().character().meshes.iter().map(|mesh| mesh.bone).collect()
    }

    pub(crate) fn has_springs(&self) -> bool {
        !self.document().character().springs.chains.is_empty()
    }

    pub(crate) fn is_unsaved(&self) -> bool {
        self.opened.is_recovered || self.document().is_dirty()
    }

    /// Whether putting the document away would lose keys or an unkeyed pose.
    pub(crate) fn has_work_to_lose(&self) -> bool {
        self.is_unsaved() || self.unkeyed_names().is_some()
    }

    pub(crate) fn save(&mut self, path: &Path) -> Result<(), Error> {
        self.opened.document.save(path)?;
        self.opened.path = Some(path.to_owned());
        self.opened.is_recovered = false;
        self.messages.note(format!("Saved {}", path.display()));
        self.warn_of_unkeyed("saved");
        Ok(())
    }

    /// The shot as it is seen: with any drag and any unkeyed change.
    pub(crate) fn shown(&self) -> &Shot {
        let dragged = self.controls.dragged().map(|dragged| &dragged.shot);
        dragged.or(self.preview.as_ref().map(|(_, shot)| shot)).unwrap_or(self.settled())
    }

    /// The shot that a drag starts from.
    pub(crate) fn settled(&self) -> &Shot {
        self.unkeyed.last().unwrap_or(self.document().shot())
    }

    /// The pose at a frame of [`shown`](Self::shown), with the character's constraints applied.
    pub(crate) fn constrained_pose(&self, frame: f32) -> Pose {
        let mut pose = self.shown().pose(frame);
        self.stage().constrain(&mut pose);
        pose
    }

    pub(crate) fn posed(&self) -> Posed {
        self.shown().evaluate(self.time())
    }

    /// A number that changes whenever [`shown`](Self::shown) does: a key for what is derived from it.
    pub(crate) fn version(&self) -> u64 {
        self.version
    }

    pub(crate) fn touch(&mut self) {
        self.version += 1;
    }

    /// The component of the selected handle.
    pub(crate) fn component(&self) -> Option<&Component> {
        let rig = self.document().rig();
        let path = self.controls.selected()?;
        rig.component(path).or_else(|| rig.component(path.rsplit_once('.')?.0))
    }

    pub(crate) fn is_face_selected(&self) -> bool {
        self.controls.selected().is_some_and(|name| self.document().rig().is_face(name))
    }

    /// The name of the selected component, which may be the face.
    pub(crate) fn component_name(&self) -> Option<String> {
        let face = self.is_face_selected().then_some(Edit::FACE);
        self.component().map(Component::name).or(face).map(str::to_owned)
    }

    /// Changes the document under any unkeyed pose. A failure is reported, and gives nothing.
    pub(crate) fn change<T, E: Display>(
        &mut self,
        change: impl FnOnce(&mut Document) -> Result<T, E>,
    ) -> Option<T> {
        let mut unkeyed = self.unkeyed_edits();
        let result = self.change_without_unkeyed(change)?;
        // A new frame rate gives the playhead another number.
        unkeyed.iter_mut().for_each(|edit| edit.frame = self.frame);
        self.show_unkeyed(&unkeyed);
        Some(result)
    }

    /// Every change to the document comes through here.
    fn change_without_unkeyed<T, E: Display>(
        &mut self,
        change: impl FnOnce(&mut Document) -> Result<T, E>,
    ) -> Option<T> {
        let before = self.document().rig().clone();
        let old_fps = self.document().shot().fps();
        self.preview = None;
        self.touch();
        let result = change(&mut self.opened.document)
            .inspect_err(|error| self.messages.error(error))
            .ok()?;
        self.unkeyed.clear();
        self.keep_time(old_fps);
        let document = &self.opened.document;
        if before.description() != document.rig().description() {
            self.controls.set_rig(document.rig());
            if before.skeleton() != document.rig().skeleton() {
                self.opened.stage = stage_of(document);
            }
        }
        Some(result)
    }

    /// As [`change`](Self::change), for what may go over to another clip. An unkeyed pose stays behind, and
    /// the playhead comes back if the new clip ends before it.
    pub(crate) fn change_clips<T>(
        &mut self,
        change: impl FnOnce(&mut Document) -> Result<T, Error>,
    ) {
        self.drop_unkeyed();
        if self.change(change).is_some() && self.frame > self.document().last_frame() {
            self.frame = 0;
            self.playing = self.playing.map(|_| 0.0);
        }
    }

    /// As [`change`](Self::change), for what cannot fail.
    pub(crate) fn alter(&mut self, change: impl FnOnce(&mut Document)) {
        self.change(|document| {
            change(document);
            Ok::<(), Error>(())
        });
    }

    /// Corrects the rig as one undo step, and says whether that worked.
    pub(crate) fn correct_rig(&mut self, correct: impl FnOnce(&mut RigDescription)) -> bool {
        let mut description = self.document().rig().description().clone();
        correct(&mut description);
        let Some(warnings) = self.change(|document| document.set_rig(&description)) else {
            return false;
        };
        self.messages.note("The rig is changed.");
        self.messages.warn_of(warnings);
        true
    }

    pub(crate) fn move_rest_joint(&mut self, joint: Bone, position: flexor::Vec3) {
        let name = self.document().rig().skeleton().name(joint).to_owned();
        self.correct_rig(|rig| rig.rest.entry(name).or_default().position = Some(position.into()));
    }

    pub(crate) fn end_frame(&mut self, context: &egui::Context) {
        self.faults.update(context, &self.opened.document);
        if context.dragged_id().is_none() && self.preview.take().is_some() {
            self.touch();
        }
        // Panels that were laid out before a change have yet to show it.
        if std::mem::replace(&mut self.painted_version, self.version) != self.version {
            context.request_repaint();
        }
    }
}

fn stage_of(document: &Document) -> Stage {
    Stage::new(document.character()).facing(document.rig().forward(), document.rig().up())
}
