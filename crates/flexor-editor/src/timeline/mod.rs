//! The timeline: transport, a ruler to scrub on, and under it the keys or their curves.

mod curves;
mod faults;
mod ruler;
mod selection;
mod sheet;
mod transport;

use eframe::egui::{Pos2, Rect, Ui, pos2};
use flexor_rig::Ease;

use crate::command::Command;
use crate::session::Session;
use crate::style;
pub(crate) use curves::ChannelUnit;
use curves::Curves;
use ruler::Ruler;
use sheet::Sheet;
pub(crate) use transport::base_choice;

pub(crate) const EASES: [(Ease, &str); 4] = [
    (Ease::Smooth, "Smooth"),
    (Ease::Spline, "Spline"),
    (Ease::Linear, "Linear"),
    (Ease::Step, "Step"),
];
/// The width of the names beside the rows.
const NAMES: f32 = 170.0;

#[derive(Debug, Default)]
pub(crate) struct TimelinePanel {
    ruler: Ruler,
    sheet: Sheet,
    curves: Curves,
    shows_curves: bool,
}

impl TimelinePanel {
    pub(crate) fn show(&mut self, ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) {
        transport::show(ui, session, &mut self.shows_curves, commands);
        let whole = ui.available_rect_before_wrap();
        let tracks = Rect::from_min_max(pos2(whole.left() + NAMES, whole.top()), whole.max);
        ui.painter().rect_filled(tracks, 6.0, style::WELL);
        self.ruler.show(ui, tracks, session);
        ui.add_space(ruler::HEIGHT);
        if self.shows_curves {
            self.curves.show(ui, &self.ruler, session);
        } else {
            self.sheet.show(ui, &self.ruler, session);
        }
        faults::show(ui, &self.ruler, session);
        self.ruler.paint_playhead(ui, session);
        ui.expand_to_include_rect(whole);
    }

    pub(crate) fn delete_keys(&mut self, session: &mut Session) {
        if self.shows_curves {
            self.sheet.selection.clear();
        }
        self.sheet.selection.delete(session);
    }

    pub(crate) fn place_of_frame(&self, frame: u32) -> Pos2 {
        pos2(self.ruler.x_of(frame as f32), self.ruler.tracks().top() + ruler::HEIGHT / 2.0)
    }
}
