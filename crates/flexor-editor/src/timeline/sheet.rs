//! A row of keys for each component, under one for them all.

use std::collections::BTreeMap;

use eframe::egui::{
    Align, Align2, Color32, CursorIcon, FontId, Painter, PointerButton, Pos2, Rect, Response,
    ScrollArea, Sense, Stroke, Ui, pos2, vec2,
};
use flexor_rig::{Ease, Edit, Shot};

use super::EASES;
use super::ruler::Ruler;
use super::selection::{KeyId, Retiming, Selection};
use crate::session::Session;
use crate::{style, widgets};

const ROW_HEIGHT: f32 = 22.0;
/// How far the brackets are outside the selected keys, in points.
const BRACKET_GAP: f32 = 14.0;

#[derive(Debug, Default)]
pub(super) struct Sheet {
    pub(super) selection: Selection,
    /// The component and frame that were current when keys were last selected.
    selected_with: (Option<String>, u32),
    /// Where the selected component's row was, which is kept in sight when that changes.
    selected_row: Option<usize>,
    retiming: Option<Retiming>,
    /// The rectangle that is being dragged around keys.
    boxed: Option<Rect>,
}

/// A component's row, or that of [`Edit::WHOLE_POSE`].
struct SheetRow {
    name: String,
    /// The keys that each mark stands for, and the ease of one.
    marks: BTreeMap<u32, (Vec<KeyId>, Ease)>,
}

impl SheetRow {
    fn of<'a>(name: &str, components: impl IntoIterator<Item = &'a str>, shot: &Shot) -> Self {
        let mut marks = BTreeMap::new();
        for component in components {
            for key in shot.key_marks(component) {
                let (keys, _): &mut (Vec<KeyId>, Ease) =
                    marks.entry(key.frame).or_insert((Vec::new(), key.ease));
                keys.push((key.frame, component.to_owned()));
            }
        }
        Self { name: name.to_owned(), marks }
    }

    fn is_summary(&self) -> bool {
        self.name == Edit::WHOLE_POSE
    }
}

fn rows_of(session: &Session) -> Vec<SheetRow> {
    let shot = session.document().shot();
    let selected = session.component_name();
    let mut names: Vec<&str> = shot.keyed_components().collect();
    let summary = SheetRow::of(Edit::WHOLE_POSE, names.iter().copied(), shot);
    // What moves comes before what is only held.
    names.sort_by_cached_key(|name| shot.key_marks(name).len() < 2);
    if let Some(selected) = selected.as_deref().filter(|selected| !names.contains(selected)) {
        names.insert(0, selected);
    }
    [summary]
        .into_iter()
        .chain(names.into_iter().map(|name| SheetRow::of(name, [name], shot)))
        .collect()
}

impl Sheet {
    pub(super) fn show(&mut self, ui: &mut Ui, ruler: &Ruler, session: &mut Session) {
        let rows = rows_of(session);
        let selected = session.component_name();
        let place = rows.iter().position(|row| Some(&row.name) == selected.as_ref());
        let has_moved = std::mem::replace(&mut self.selected_row, place) != place;
        // Otherwise Delete would take keys that the user has long since turned away from.
        if self.selected_with != (selected.clone(), session.frame()) {
            self.selection.clear();
        }
        self.selection.keep_those_of(session.document().shot());
        ui.spacing_mut().item_spacing.y = 0.0;
        let (summary, _) =
            ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT + 2.0), Sense::hover());
        self.row(ui, summary, &rows[0], ruler, session);
        self.brackets(ui, summary, ruler);
        ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            for row in &rows[1..] {
                let (rect, _) =
                    ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
                let is_hidden =
                    rect.top() < summary.bottom() || rect.bottom() > ruler.tracks().bottom();
                if has_moved && is_hidden && Some(&row.name) == selected.as_ref() {
                    ui.scroll_to_rect(rect, Some(Align::Center));
                }
                self.row(ui, rect, row, ruler, session);
            }
            let rest = ui.available_rect_before_wrap().intersect(ruler.tracks());
            if rest.is_positive() {
                self.background(&ui.interact(
                    rest,
                    ui.scope_id().with("rest"),
                    Sense::click_and_drag(),
                ));
            }
        });
        if rows[0].marks.is_empty() {
            let text = "No keys yet. Drag a handle, or press S, to key this frame.";
            ui.painter().text(
                ruler.tracks().center() + vec2(0.0, 24.0),
                Align2::CENTER_CENTER,
                text,
                FontId::proportional(13.5),
                style::FAINT,
            );
        }
        self.finish_drag(ui, ruler, session);
        self.selected_with = (session.component_name(), session.frame());
    }

    fn finish_drag(&mut self, ui: &Ui, ruler: &Ruler, session: &mut Session) {
        if let Some(boxed) = self.boxed {
            ui.painter_at(ruler.tracks()).rect_filled(
                boxed,
                2.0,
                style::ACCENT.gamma_multiply(0.18),
            );
        }
        if ui.ctx().dragged_id().is_some() {
            self.retiming
                .into_iter()
                .for_each(|retiming| session.preview(self.selection.moves(retiming)));
            return;
        }
        self.boxed = None;
        if let Some(retiming) = self.retiming.take().filter(|_| !widgets::escaped(ui)) {
            self.selection.retime(retiming, session);
        }
    }

    fn row(&mut self, ui: &Ui, rect: Rect, row: &SheetRow, ruler: &Ruler, session: &mut Session) {
        if !ui.is_rect_visible(rect) {
            return;
        }
        let (names, track) = rect.split_left_right_at_x(ruler.tracks().left());
        let title = if row.is_summary() { "All keys" } else { &row.name };
        let component = session.document().rig().component(&row.name);
        let color = component.map_or(style::TEXT, style::side_color);
        if session.component_name().as_ref() == Some(&row.name) {
            ui.painter().rect_filled(rect, 4.0, style::SELECTED.gamma_multiply(0.3));
        }
        ui.painter_at(names).text(
            names.left_center() + vec2(10.0, 0.0),
            Align2::LEFT_CENTER,
            title,
            FontId::proportional(13.5),
            color,
        );
        let id = ui.scope_id().with(&row.name);
        if widgets::named(
            ui.interact(names, id.with("name"), Sense::click()),
            &format!("Row of {}", row.name),
        )
        .clicked()
        {
            session.controls.select(Some(&*row.name).filter(|_| !row.is_summary()));
        }
        let background = widgets::named(
            ui.interact(track, id, Sense::click_and_drag()),
            &format!("Track of {}", row.name),
        );
        self.background(&background);
        if let Some(pointer) =
            background.interact_pointer_pos().filter(|_| background.double_clicked())
        {
            session.go_to(ruler.frame_at(pointer.x));
            session.key(&row.name);
        }
        let painter = ui.painter_at(track);
        for pin in session.shown().pin_marks(&row.name) {
            let [from, until] =
                [pin.frames.start(), pin.frames.end()].map(|&frame| ruler.x_of(frame as f32));
            painter.rect_filled(
                Rect::from_x_y_ranges(from..=until, rect.shrink(7.0).y_range()),
                2.0,
                color.gamma_multiply(0.45),
            );
        }
        for (&frame, (keys, ease)) in &row.marks {
            let center = pos2(ruler.x_of(frame as f32), rect.center().y);
            if track.contains(center) {
                let response = ui.interact(
                    Rect::from_center_size(center, vec2(13.0, ROW_HEIGHT)),
                    id.with(frame),
                    Sense::click_and_drag(),
                );
                self.key(
                    ui,
                    &widgets::named(response, &format!("Key of {} at {frame}", row.name)),
                    keys,
                    ruler,
                    session,
                );
            }
            let is_selected = keys.iter().all(|key| self.selection.keys.contains(key));
            let frame =
                self.retiming.filter(|_| is_selected).map_or(frame, |retiming| retiming.of(frame));
            let fill = if is_selected {
                Color32::WHITE
            } else if row.is_summary() {
                style::FAINT
            } else {
                color
            };
            mark(&painter, pos2(ruler.x_of(frame as f32), center.y), *ease, fill, is_selected);
        }
    }

    /// A click deselects, and a drag selects a box of keys.
    fn background(&mut self, response: &Response) {
        let (origin, adds) =
            response.ctx.input(|input| (input.pointer.press_origin(), input.modifiers.shift));
        if (response.clicked() || response.dragged()) && !adds {
            self.selection.clear();
        }
        if let Some((origin, pointer)) =
            origin.zip(response.interact_pointer_pos()).filter(|_| response.dragged())
        {
            self.boxed = Some(Rect::from_two_pos(origin, pointer));
        }
    }

    fn key(
        &mut self,
        ui: &Ui,
        response: &Response,
        keys: &[KeyId],
        ruler: &Ruler,
        session: &mut Session,
    ) {
        let is_selected = keys.iter().all(|key| self.selection.keys.contains(key));
        let is_taken = response.clicked()
            || (!is_selected && (response.drag_started() || response.secondary_clicked()));
        let adds = ui.input(|input| input.modifiers.shift || input.modifiers.command);
        if is_taken && !adds {
            self.selection.clear();
        }
        if is_taken && adds && is_selected {
            self.selection.keys.retain(|key| !keys.contains(key));
        } else if is_taken
            || self.boxed.is_some_and(|boxed| boxed.intersects(response.rect.shrink(4.0)))
        {
            self.selection.keys.extend(keys.iter().cloned());
        }
        if response.clicked() && !adds {
            session.go_to(keys[0].0);
            if let [(_, name)] = keys
                && session.component_name().as_ref() != Some(name)
            {
                session.controls.select(Some(name));
            }
        }
        if let Some(((first, _), frames)) =
            self.selection.extent().zip(frames_dragged(response, ruler))
        {
            self.retiming = Some(Retiming::Shift(frames.max(-i64::from(first))));
        }
        response.context_menu(|ui| {
            for (ease, name) in EASES {
                if ui.button(name).clicked() {
                    self.selection.set_ease(ease, session);
                }
            }
            ui.separator();
            if ui.button("Delete").clicked() {
                self.selection.delete(session);
            }
        });
    }

    /// Grips at both ends of the selection, which stretch it in time.
    fn brackets(&mut self, ui: &Ui, row: Rect, ruler: &Ruler) {
        let Some((first, last)) = self.selection.extent().filter(|(first, last)| first < last)
        else {
            return;
        };
        let painter = ui.painter_at(ruler.tracks());
        for (name, from, anchor, side) in [
            ("Retime from the start", first, last, -1.0),
            ("Retime from the end", last, first, 1.0),
        ] {
            let shown = self.retiming.map_or(from, |retiming| retiming.of(from));
            let center = pos2(ruler.x_of(shown as f32) + side * BRACKET_GAP, row.center().y);
            let corners = [(-4.0, -8.0), (1.0, -8.0), (1.0, 8.0), (-4.0, 8.0)]
                .map(|(x, y)| center + vec2(side * x, y));
            painter.line(corners.to_vec(), Stroke::new(2.0, style::ACCENT));
            let response = ui.interact(
                Rect::from_center_size(center, vec2(12.0, ROW_HEIGHT)),
                ui.scope_id().with(name),
                Sense::drag(),
            );
            let response = widgets::named(response, name)
                .on_hover_cursor(CursorIcon::ResizeHorizontal)
                .on_hover_text(name);
            if let Some(frames) = frames_dragged(&response, ruler) {
                let to = (i64::from(from) + frames).max(0) as u32;
                let to = if from < anchor { to.min(anchor - 1) } else { to.max(anchor + 1) };
                self.retiming = Some(Retiming::Stretch { anchor, from, to });
            }
        }
    }
}

fn frames_dragged(response: &Response, ruler: &Ruler) -> Option<i64> {
    let origin = response.ctx.input(|input| input.pointer.press_origin())?;
    let pointer =
        response.interact_pointer_pos().filter(|_| response.dragged_by(PointerButton::Primary))?;
    Some(((pointer.x - origin.x) / ruler.points_per_frame()).round() as i64)
}

/// A key, whose shape tells its ease.
fn mark(painter: &Painter, center: Pos2, ease: Ease, fill: Color32, is_selected: bool) {
    let radius = if is_selected { 7.0 } else { 6.0 };
    match ease {
        Ease::Spline => _ = painter.circle_filled(center, radius - 1.5, fill),
        Ease::Step => {
            _ = painter.rect_filled(
                Rect::from_center_size(center, vec2(1.4, 1.4) * radius),
                1.0,
                fill,
            )
        }
        Ease::Linear => widgets::diamond(painter, center, radius - 1.0, style::WELL, fill),
        _ => widgets::diamond(painter, center, radius, fill, style::WELL),
    }
}
