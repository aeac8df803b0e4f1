//! The shot's clips: adding, copying, renaming and deleting one.

use eframe::egui::{Button, Ui, vec2};

use crate::command::Command;
use crate::session::Session;
use crate::widgets;

/// What a new clip is called until it is named.
const NEW_NAME: &str = "clip";

pub(super) fn show(ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) {
    let count = session.document().clip_names().len();
    let chosen = session.document().chosen_clip();
    let title = if count > 1 { format!("Clip {} of {count}", chosen + 1) } else { "Clip".into() };
    widgets::section(ui, &title);
    name(ui, session);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let size = vec2(widgets::share(ui, 4), 0.0);
        let button = |ui: &mut Ui, text: &str, name: &str, is_enabled: bool| {
            let button = ui.add_enabled(is_enabled, Button::new(text).min_size(size));
            widgets::named(button, name).on_hover_text(name).clicked()
        };
        if button(ui, "New", "New clip", true) {
            session.change_clips(|document| document.add_clip(NEW_NAME));
        }
        if button(ui, "Copy", "Copy the clip", true) {
            session.change_clips(|document| document.copy_clip(chosen));
        }
        if button(ui, "Delete", "Delete the clip", count > 1) {
            session.change_clips(|document| document.delete_clip(chosen));
        }
        let add = Command::AddClips.explain(ui.add(Button::new("Add…").min_size(size)));
        commands.extend(add.clicked().then_some(Command::AddClips));
    });
}

/// The name is set once it has been typed, so that it is one undo step.
fn name(ui: &mut Ui, session: &mut Session) {
    let chosen = session.document().chosen_clip();
    // What was typed for one clip must not name another.
    let id = ui.scope_id().with(("clip name", chosen));
    let own = &session.document().bake_settings().name;
    let mut name = ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or(own.clone());
    let field =
        widgets::row(ui, "Name", |ui| widgets::text_field(ui, "Name of the new clip", &mut name));
    if field.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, name));
    } else if name != *own && !widgets::escaped(ui) {
        session.change(|document| document.rename_clip(chosen, &name));
    }
}
