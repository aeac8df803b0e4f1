//! A file dialog that needs nothing from the desktop.

use std::path::{Path, PathBuf, is_separator};

use eframe::egui::{self, Button, Key, Label, RichText, ScrollArea, Ui, vec2};
use flexor_io::{Disk, FileSystem, printable};

use super::Leaving;
use super::modal::{ask, buttons, modal};
use crate::{style, widgets};

const ROW_HEIGHT: f32 = 23.0;

/// What a file is being chosen for.
#[derive(Debug)]
pub(crate) enum Purpose {
    Open,
    /// With what to do once it is saved.
    Save(Option<Leaving>),
    Export,
    TakeClip,
    /// The only purpose for which a folder can be chosen.
    AddClips {
        lock_feet: bool,
    },
    LoadRig,
    SaveRig,
}

impl Purpose {
    /// The dialog's title, its button, and the extensions that it lists, of which the first is usual.
    fn describe(&self) -> (&'static str, &'static str, &'static [&'static str]) {
        match self {
            Self::Open => (
                "Open a character or a shot",
                "Open",
                &["glb", "gltf", "vrm", "vrma", "fbx", "bvh", "shot"],
            ),
            Self::Save(_) => ("Save the shot", "Save", &["shot", "toml"]),
            Self::Export => (
                "Export the character with this animation",
                "Export",
                &["glb", "gltf", "vrm", "vrma", "fbx", "bvh", "flexor"],
            ),
            Self::TakeClip => (
                "Take a clip from another file",
                "Take",
                &["glb", "gltf", "vrm", "vrma", "fbx", "bvh"],
            ),
            Self::AddClips { .. } => (
                "Add every clip of a file or a folder",
                "Add",
                &["glb", "gltf", "vrm", "vrma", "fbx", "bvh"],
            ),
            Self::LoadRig => ("Load a rig file", "Load", &["toml"]),
            Self::SaveRig => ("Save the rig", "Save", &["toml"]),
        }
    }

    /// What follows the document's name in the name of a file to be written.
    fn ending(&self) -> Option<&'static str> {
        match self {
            Self::Save(_) => Some(".shot"),
            Self::Export => Some("-animated.glb"),
            Self::SaveRig => Some("-rig.toml"),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(super) enum Answer {
    Undecided,
    Cancelled,
    Chosen(PathBuf),
}

#[derive(Debug)]
struct FolderEntry {
    path: PathBuf,
    is_folder: bool,
}

#[derive(Debug)]
pub(super) struct Browser {
    pub(super) purpose: Purpose,
    folder: PathBuf,
    entries: Vec<FolderEntry>,
    name: String,
    problem: Option<String>,
    lists_everything: bool,
    wants_focus: bool,
    replacing: Option<PathBuf>,
}

impl Browser {
    pub(super) fn new(purpose: Purpose, folder: Option<&Path>, document: &str) -> Self {
        let stem = Path::new(document).file_stem().unwrap_or_default().display();
        let mut browser = Self {
            name: purpose.ending().map(|ending| format!("{stem}{ending}")).unwrap_or_default(),
            purpose,
            folder: PathBuf::new(),
            entries: Vec::new(),
            problem: None,
            lists_everything: false,
            wants_focus: true,
            replacing: None,
        };
        browser.enter(folder.filter(|folder| folder.is_dir()).unwrap_or(Path::new(".")));
        browser
    }

    fn enter(&mut self, folder: &Path) {
        let listing = match folder.read_dir() {
            Ok(listing) => listing,
            Err(error) => return self.problem = Some(format!("{}: {error}", folder.display())),
        };
        let entries = listing
            .flatten()
            .map(|entry| FolderEntry { is_folder: entry.path().is_dir(), path: entry.path() });
        let is_usual = |entry: &FolderEntry| {
            !name_of(&entry.path).starts_with('.') && (entry.is_folder || self.suits(&entry.path))
        };
        self.entries = entries.filter(|entry| self.lists_everything || is_usual(entry)).collect();
        self.entries
            .sort_by_cached_key(|entry| (!entry.is_folder, name_of(&entry.path).to_lowercase()));
        self.folder = Disk.resolve(folder).unwrap_or(folder.to_owned());
        self.problem = None;
    }

    /// Windows has no folder above its drives, so they are listed in place of one.
    fn list_drives(&mut self) {
        let roots = ('A'..='Z').map(|letter| PathBuf::from(format!("{letter}:\\")));
        let drives = roots.filter(|root| root.is_dir());
        self.entries = drives.map(|path| FolderEntry { path, is_folder: true }).collect();
    }

    fn suits(&self, path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default();
        self.purpose.describe().2.iter().any(|known| extension.eq_ignore_ascii_case(known))
    }

    pub(super) fn show(&mut self, context: &egui::Context) -> Answer {
        if let Some(path) = self.replacing.take() {
            let text = format!("{} exists already.", path.display());
            match ask(context, "Replace the file?", &text, &["Cancel", "Replace"], "Cancel") {
                Some("Replace") => return Answer::Chosen(path),
                Some(_) => self.wants_focus = true,
                None => self.replacing = Some(path),
            }
            return Answer::Undecided;
        }
        let (title, verb, _) = self.purpose.describe();
        modal(context, title, 620.0, |ui| {
            self.places(ui);
            let listed = style::panel(style::WELL, 6, 6)
                .corner_radius(6)
                .show(ui, |ui| self.listing(ui))
                .inner;
            let is_entered = self.name_field(ui);
            if matches!(self.purpose, Purpose::Export) {
                self.formats(ui);
            }
            if let Purpose::AddClips { lock_feet } = &mut self.purpose {
                ui.horizontal(|ui| {
                    ui.checkbox(lock_feet, "Lock their feet");
                    widgets::hint(ui, "With no file name, this whole folder is added.");
                });
            }
            if let Some(problem) = &self.problem {
                ui.colored_label(style::ERROR, problem);
            }
            let answer = buttons(ui, &[verb, "Cancel"]);
            match listed {
                _ if answer == Some("Cancel") || widgets::escaped(ui) => Answer::Cancelled,
                Some(path) => self.choose(path),
                None if answer.is_some() || is_entered => self.choose(self.typed_path()),
                None => Answer::Undecided,
            }
        })
    }

    fn places(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            let up = self.folder.parent().map(Path::to_owned);
            for (name, place) in [("Up", up), ("Home", std::env::home_dir())] {
                if let (true, Some(place)) =
                    (ui.add_enabled(place.is_some(), Button::new(name)).clicked(), place)
                {
                    self.enter(&place);
                }
            }
            if cfg!(windows) && ui.button("Drives").clicked() {
                self.list_drives();
            }
            if ui.checkbox(&mut self.lists_everything, "All files").changed() {
                self.enter(&self.folder.clone());
            }
            ui.separator();
            ui.add(
                Label::new(RichText::new(self.folder.to_string_lossy()).color(style::FAINT))
                    .truncate(),
            );
        });
    }

    /// Gives a file that was double-clicked.
    fn listing(&mut self, ui: &mut Ui) -> Option<PathBuf> {
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.set_height(300.0);
        let mut entered = None;
        let mut chosen = None;
        let list = ScrollArea::vertical().id_salt(&self.folder).auto_shrink(false);
        list.show_rows(ui, ROW_HEIGHT, self.entries.len(), |ui, rows| {
            for entry in &self.entries[rows] {
                let name = name_of(&entry.path);
                let text = format!("{name}{}", if entry.is_folder { "/" } else { "" });
                let text = RichText::new(text).color(if entry.is_folder {
                    style::ACCENT
                } else {
                    style::TEXT
                });
                let button = Button::selectable(name == self.name, text).right_text("").truncate();
                let row = ui.push_id(&entry.path, |ui| {
                    ui.add(button.min_size(vec2(ui.available_width(), ROW_HEIGHT)))
                });
                let row = widgets::named(row.inner, &name);
                match (row.clicked(), entry.is_folder) {
                    // The second half of a double click lands on the folder's contents.
                    (true, true) if !row.double_clicked() => entered = Some(entry.path.clone()),
                    (true, false) if row.double_clicked() && name == self.name => {
                        chosen = Some(entry.path.clone())
                    }
                    (true, false) => {
                        self.name = name;
                        self.wants_focus = true;
                    }
                    _ => {}
                }
            }
        });
        entered.into_iter().for_each(|folder| self.enter(&folder));
        chosen
    }

    /// Says whether Enter was pressed, other than on a button.
    fn name_field(&mut self, ui: &mut Ui) -> bool {
        let field = widgets::text_field(ui, "File name or path", &mut self.name);
        if self.wants_focus && !ui.is_sizing_pass() {
            self.wants_focus = !field.has_focus();
            field.request_focus();
            // Selected, so that typing replaces it.
            let mut state = egui::TextEdit::load_state(ui.ctx(), field.id).unwrap_or_default();
            let [start, end] = [0, self.name.chars().count()].map(egui::text::CCursor::new);
            state.cursor.set_char_range(Some(egui::text::CCursorRange::two(start, end)));
            state.store(ui.ctx(), field.id);
        }
        let is_elsewhere = ui.memory(|memory| memory.focused().is_some_and(|id| id != field.id));
        !is_elsewhere && ui.input(|input| input.key_pressed(Key::Enter))
    }

    /// A button for each format, which gives the name its extension.
    fn formats(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.label("Format");
            for extension in self.purpose.describe().2 {
                let mut path = PathBuf::from(&self.name);
                let is_chosen =
                    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
                if widgets::toggle(ui, is_chosen, &format!(".{extension}")).clicked() {
                    if self.suits(&path) {
                        path.set_extension("");
                    }
                    self.name = format!("{}.{extension}", path.display());
                }
            }
        });
    }

    fn typed_path(&self) -> PathBuf {
        // Windows Explorer puts quotes round a path that it copies.
        let unquoted = self.name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let name = unquoted.unwrap_or(&self.name);
        let below_home = name.strip_prefix('~').and_then(|rest| rest.strip_prefix(is_separator));
        match below_home.zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => self.folder.join(name),
        }
    }

    fn choose(&mut self, mut path: PathBuf) -> Answer {
        self.wants_focus = true;
        let is_written = self.purpose.ending().is_some();
        if matches!(self.purpose, Purpose::AddClips { .. }) && self.name.is_empty() && path.is_dir()
        {
            return Answer::Chosen(self.folder.clone());
        }
        if path.is_dir() {
            self.enter(&path);
            self.name.clear();
            return Answer::Undecided;
        }
        if is_written && !self.suits(&path) {
            path.add_extension(self.purpose.describe().2[0]);
        }
        match (is_written, path.exists()) {
            (true, true) => self.replacing = Some(path),
            (false, false) => self.problem = Some(format!("There is no file {}", path.display())),
            _ => return Answer::Chosen(path),
        }
        Answer::Undecided
    }
}

/// A drive's root has no name but its path.
fn name_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
    printable(name.trim_end_matches(is_separator)).to_string()
}
