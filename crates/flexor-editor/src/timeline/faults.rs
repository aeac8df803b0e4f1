//! Marks along the foot of the ruler, where the motion has a fault.

use eframe::egui::{Rect, Sense, Ui};

use super::ruler::{HEIGHT, Ruler};
use crate::session::Session;
use crate::{style, widgets};

/// A tooltip lists this many faults at most.
const MOST_LISTED: usize = 6;

pub(super) fn show(ui: &Ui, ruler: &Ruler, session: &Session) {
    let painter = ui.painter_at(ruler.tracks());
    let foot = ruler.tracks().top() + HEIGHT;
    let marks = session.faults.found().iter().filter_map(|fault| {
        let [first, last] =
            [fault.frame?, fault.last_frame.or(fault.frame)?].map(|frame| ruler.x_of(frame as f32));
        let rect = Rect::from_x_y_ranges(first - 2.5..=last + 2.5, foot - 4.0..=foot + 1.0);
        rect.intersects(ruler.tracks()).then_some((fault, rect))
    });
    let marks: Vec<_> = marks.collect();
    for (index, (fault, rect)) in marks.iter().enumerate() {
        painter.rect_filled(*rect, 2.0, style::ERROR);
        let reach = |rect: &Rect| rect.expand(4.0).intersect(ruler.tracks());
        let response =
            ui.interact(reach(rect), ui.scope_id().with(("fault", index)), Sense::hover());
        let pointer = response.hover_pos();
        widgets::named(response, &format!("Mark of {} on {}", fault.kind.name(), fault.bone))
            .on_hover_ui_at_pointer(|ui| {
                let under = marks.iter().filter(|(_, rect)| {
                    pointer.is_some_and(|pointer| reach(rect).contains(pointer))
                });
                under.take(MOST_LISTED).for_each(|(fault, _)| _ = ui.label(fault.to_string()));
            });
    }
}
