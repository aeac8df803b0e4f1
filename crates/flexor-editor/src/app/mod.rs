//! The window: its parts, and the order in which they run.

mod actions;
mod bars;

use eframe::egui::{self, CentralPanel, Frame, Panel, Pos2, Ui, ViewportCommand};
use flexor_document::{Document, Error};
use flexor_rig::Posed;
use flexor_rig::manipulate::Part;

use crate::command::Command;
use crate::files::Files;
use crate::inspector::Inspector;
use crate::outliner::Outliner;
use crate::session::{Opened, Session};
use crate::timeline::TimelinePanel;
use crate::viewport::Viewport;
use crate::{Startup, style};

const MANNEQUIN: &str = "demo:mannequin";

/// The whole editor.
#[derive(Debug)]
pub struct Editor {
    session: Session,
    files: Files,
    viewport: Viewport,
    timeline: TimelinePanel,
    inspector: Inspector,
    shows_shortcuts: bool,
    outliner: Outliner,
    title: String,
}

impl Editor {
    /// Shows the mannequin, and starts to open the input. With no graphics adapter in `context`,
    /// everything works but the picture of the character.
    ///
    /// # Errors
    /// The mannequin cannot be rigged.
    pub fn new(context: &eframe::CreationContext<'_>, startup: Startup) -> Result<Self, Error> {
        style::install(&context.egui_ctx);
        let mannequin = Opened::new(Document::open(MANNEQUIN, &startup.options)?);
        Ok(Self {
            session: Session::new(mannequin),
            files: Files::new(startup),
            viewport: Viewport::new(context.wgpu_render_state.as_ref()),
            timeline: TimelinePanel::default(),
            inspector: Inspector::default(),
            shows_shortcuts: false,
            outliner: Outliner::default(),
            title: String::new(),
        })
    }

    /// What is being edited.
    pub fn document(&self) -> &Document {
        self.session.document()
    }

    /// The frame that is shown.
    pub fn frame(&self) -> u32 {
        self.session.frame()
    }

    /// The pose that is shown, with any drag and unkeyed change.
    pub fn posed(&self) -> Posed {
        self.session.posed()
    }

    /// Where the figure's bones are drawn, live springs and all.
    pub fn figure(&self) -> flexor::ModelPose {
        self.viewport.figure(&self.session)
    }

    /// The path of the selected handle.
    pub fn selected(&self) -> Option<&str> {
        self.session.controls.selected()
    }

    /// Whether a file is being read or written, or a shot worked on, in the background.
    pub fn is_busy(&self) -> bool {
        self.files.is_busy()
    }

    /// Where a point of the scene is in the window.
    pub fn place_of(&self, point: flexor::Vec3) -> Option<Pos2> {
        self.viewport.place_of(point)
    }

    /// Where in the window a part of the manipulator can be grabbed.
    pub fn place_of_part(&self, part: Part) -> Option<Pos2> {
        self.viewport.place_of_part(&self.session, part)
    }

    /// Where a frame is on the timeline's ruler.
    pub fn place_of_frame(&self, frame: u32) -> Pos2 {
        self.timeline.place_of_frame(frame)
    }

    fn show_panels(&mut self, ui: &mut Ui) -> Vec<Command> {
        let mut commands = Vec::new();
        let bar = style::panel(style::BAR, 10, 5);
        Panel::top("menus").frame(bar).show(ui, |ui| bars::menus(ui, self, &mut commands));
        Panel::bottom("status").frame(bar).show(ui, |ui| self.session.messages.show_bar(ui));
        let side = style::panel(style::PANEL, 12, 10);
        let inspector =
            Panel::right("inspector").frame(side).default_size(336.0).size_range(316.0..=520.0);
        inspector.show(ui, |ui| self.inspector.show(ui, &mut self.session, &mut commands));
        let timeline = Panel::bottom("timeline").frame(style::panel(style::PANEL, 10, 8));
        let timeline = timeline.resizable(true).default_size(224.0).size_range(130.0..=480.0);
        timeline.show(ui, |ui| self.timeline.show(ui, &mut self.session, &mut commands));
        let outliner =
            Panel::left("components").frame(side).default_size(180.0).size_range(140.0..=340.0);
        outliner.show(ui, |ui| self.outliner.show(ui, &mut self.session));
        let tools = Panel::top("tools").frame(style::panel(style::PANEL, 10, 7));
        tools.show(ui, |ui| bars::tools(ui, self, &mut commands));
        CentralPanel::no_frame()
            .frame(Frame::NONE)
            .show(ui, |ui| self.viewport.show(ui, &mut self.session));
        commands
    }

    fn update_title(&mut self, context: &egui::Context) {
        let mark = if self.session.is_unsaved() { "*" } else { "" };
        let title = format!("{}{mark} - Flexor", self.session.name());
        if title != self.title {
            context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for Editor {
    // This runs even while the window is hidden, when it can still be asked to close.
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        self.files.guard_closing(context, &self.session);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let context = ui.ctx().clone();
        if let Some(opened) = self.files.update(&context, &mut self.session) {
            self.session.replace(opened);
            self.timeline = TimelinePanel::default();
            self.viewport.start_afresh();
        }
        self.session.advance(&context);
        let is_idle = !self.files.has_dialog() && !self.session.controls.is_holding();
        let mut commands = if is_idle { Command::typed(&context) } else { Vec::new() };
        commands.extend(self.show_panels(ui));
        for command in commands {
            self.run(command);
            context.request_repaint();
        }
        bars::shortcuts(&context, &mut self.shows_shortcuts);
        self.session.messages.show_log(&context);
        self.files.show(&context, &mut self.session);
        self.session.end_frame(&context);
        self.update_title(&context);
    }

    fn on_exit(&mut self) {
        self.files.finish(&self.session);
    }
}
