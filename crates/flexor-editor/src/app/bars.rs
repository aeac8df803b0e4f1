//! The menus, the tool bar and the list of shortcuts.

use eframe::egui::{
    self, Align, Align2, Button, Grid, Layout, MenuBar, Response, RichText, Ui, Window,
};
use flexor_rig::manipulate::Orientation;

use super::Editor;
use crate::command::{Command, MENUS};
use crate::{style, widgets};

const ORIENTATIONS: [(Orientation, &str); 4] = [
    (Orientation::Local, "Local axes"),
    (Orientation::Rest, "Rest axes"),
    (Orientation::Parent, "Parent axes"),
    (Orientation::World, "World axes"),
];

const GESTURES: [(&str, &[(&str, &str)]); 2] = [
    (
        "Viewport",
        &[
            ("Select", "Click a handle"),
            ("Orbit", "Drag, or Alt+drag"),
            ("Pan", "Right- or middle-drag"),
            ("Zoom", "Scroll"),
            ("Cancel a drag", "Escape"),
        ],
    ),
    (
        "Timeline",
        &[
            ("Scrub", "Drag on the ruler"),
            ("Add a key", "Double-click a row"),
            ("Select keys", "Shift+click, or drag a box"),
            ("Move keys", "Drag one of them"),
            ("Retime keys", "Drag a bracket beside them"),
            ("Ease", "Right-click a key"),
            ("Zoom", "Ctrl+scroll"),
            ("Pan", "Shift+scroll"),
        ],
    ),
];

pub(super) fn menus(ui: &mut Ui, editor: &Editor, commands: &mut Vec<Command>) {
    MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 8.0;
        for (name, groups) in MENUS {
            ui.menu_button(name, |ui| {
                ui.set_min_width(230.0);
                ui.spacing_mut().item_spacing.y = 2.0;
                ui.spacing_mut().button_padding.x = 8.0;
                for (index, group) in groups.iter().enumerate() {
                    if index > 0 {
                        ui.separator();
                    }
                    commands.extend(
                        group.iter().filter(|&&command| menu_item(ui, editor, command).clicked()),
                    );
                }
            });
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if editor.session.is_unsaved() {
                ui.label(RichText::new("unsaved").color(style::WARNING));
            }
            ui.label(RichText::new(editor.session.name()).color(style::FAINT));
        });
    });
}

fn menu_item(ui: &mut Ui, editor: &Editor, command: Command) -> Response {
    let keys = command.shortcut_text(ui.ctx()).unwrap_or_default();
    let button = Button::new(command.name()).shortcut_text(keys).selected(editor.is_on(command));
    let response = widgets::named(ui.add_enabled(editor.can_run(command), button), command.name());
    match command.explanation() {
        Some(explanation) => response.on_hover_text(explanation),
        None => response,
    }
}

pub(super) fn tools(ui: &mut Ui, editor: &mut Editor, commands: &mut Vec<Command>) {
    use Command::*;
    let mut group = |ui: &mut Ui, editor: &Editor, group: &[Command]| {
        for &command in group {
            let button = Button::new(command.name()).selected(editor.is_on(command));
            let button = ui.add_enabled(editor.can_run(command), button);
            commands.extend(command.explain(button).clicked().then_some(command));
        }
        ui.add_space(12.0);
    };
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        group(ui, editor, &[Move, Rotate, Scale]);
        let orientation = &mut editor.session.controls.orientation;
        let current =
            ORIENTATIONS.iter().find(|(own, _)| own == orientation).map_or("", |own| own.1);
        ui.allocate_ui(egui::vec2(112.0, ui.spacing().interact_size.y), |ui| {
            *orientation =
                widgets::choice(ui, "Axes", current, ORIENTATIONS).unwrap_or(*orientation);
        });
        ui.add_space(12.0);
        group(ui, editor, &[AutoKey, Mirror, Pull]);
        group(ui, editor, &[Bones, Trails, Ghosts, Springs]);
    });
}

pub(super) fn shortcuts(context: &egui::Context, is_open: &mut bool) {
    let window =
        Window::new("Keyboard and pointer").open(is_open).collapsible(false).resizable(false);
    window.pivot(Align2::CENTER_CENTER).default_pos(context.content_rect().center()).show(
        context,
        |ui| {
            ui.spacing_mut().interact_size.y = 16.0;
            ui.horizontal_top(|ui| {
                for column in [&MENUS[..2], &MENUS[2..4], &MENUS[4..]] {
                    ui.vertical(|ui| {
                        for (name, groups) in column {
                            let commands = groups.iter().copied().flatten();
                            table(
                                ui,
                                name,
                                commands.filter_map(|&one| {
                                    Some((one.name(), one.shortcut_text(context)?))
                                }),
                            );
                        }
                    });
                    ui.add_space(22.0);
                }
                ui.vertical(|ui| {
                    for (name, rows) in GESTURES {
                        table(ui, name, rows.iter().map(|&(what, how)| (what, how.to_owned())));
                    }
                });
            });
        },
    );
}

fn table<'a>(ui: &mut Ui, title: &str, rows: impl Iterator<Item = (&'a str, String)>) {
    widgets::section(ui, title);
    Grid::new(title).spacing([14.0, 5.0]).show(ui, |ui| {
        for (what, how) in rows {
            ui.label(what);
            ui.label(RichText::new(how).color(style::ACCENT));
            ui.end_row();
        }
    });
}
