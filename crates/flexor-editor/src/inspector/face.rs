//! The face's expressions and morphs, to be dragged or typed.

use eframe::egui::{Label, Ui};
use flexor_io::printable;
use flexor_rig::{Edit, Operation};

use super::channel_box::{enter, title};
use crate::session::Session;
use crate::style;
use crate::widgets::{self, Number};

/// How much a value changes for each point that it is dragged.
const DRAG_SPEED: f32 = 0.01;

#[derive(Debug, Default)]
pub(super) struct FacePanel {
    search: String,
}

impl FacePanel {
    pub(super) fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        title(ui, session, Edit::FACE, style::TEXT);
        widgets::text_field(ui, "Find a setting", &mut self.search);
        let shot = session.shown().clone();
        let settings = shot.face_settings(session.time());
        let (expressions, morphs) =
            settings.split_at(shot.rig().face().expressions.len().min(settings.len()));
        let wanted = self.search.to_lowercase();
        for (heading, settings) in [("Expressions", expressions), ("Morphs", morphs)] {
            let mut found = settings
                .iter()
                .filter(|(name, _)| name.to_lowercase().contains(&wanted))
                .peekable();
            if found.peek().is_some() {
                widgets::section(ui, heading);
            }
            found.for_each(|&(name, value)| row(ui, session, name, value));
        }
    }
}

/// The value comes first, since names are often long.
fn row(ui: &mut Ui, session: &mut Session, name: &str, value: f32) {
    let field = format!("{}.{name}", Edit::FACE);
    ui.horizontal(|ui| {
        if let Some(entry) =
            Number::new(&field, value).range(0.0..=1.0).steps(DRAG_SPEED, 2).show(ui)
        {
            enter(session, Edit::FACE, Operation::set(name, entry.value), entry);
        }
        ui.add(Label::new(printable(name)).truncate());
    });
}
