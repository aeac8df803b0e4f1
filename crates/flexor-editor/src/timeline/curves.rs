//! The selected component's channels over time, with keys that can be dragged up and down.

use eframe::egui::{
    Align2, Button, Color32, CursorIcon, FontId, Rangef, Rect, RichText, ScrollArea, Sense, Shape,
    Stroke, Ui, pos2, remap, vec2,
};
use flexor::sort::CompactSort;
use flexor_rig::{Channel, Channels, Component, Edit, Handle, Operation};

use super::NAMES;
use super::ruler::Ruler;
use crate::axes::{self, AxisLabel};
use crate::session::Session;
use crate::{style, widgets};

const SAMPLES: usize = 180;
/// For the channels that have no axis.
const COLORS: [Color32; 3] = [
    Color32::from_rgb(245, 185, 90),
    Color32::from_rgb(90, 215, 205),
    Color32::from_rgb(205, 140, 250),
];
/// The length of a dash, in points.
const DASH: f32 = 5.0;

/// What a channel measures. Curves of one unit share a scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ChannelUnit {
    Degrees,
    Length,
    Ratio,
}

impl ChannelUnit {
    pub(crate) fn of(channel: &Channel) -> Self {
        let mut words = channel.name().rsplit('.');
        match words.find(|word| !matches!(*word, "x" | "y" | "z")).unwrap_or_default() {
            "rotate" | "orient" | "roll" | "bank" | "bow" | "twist" | "curl" => Self::Degrees,
            "goal" | "pole" | "move" | "target" => Self::Length,
            _ => Self::Ratio,
        }
    }

    /// The least that a graph shows from top to bottom.
    pub(crate) fn least_span(self, component: &Component) -> f32 {
        [20.0, 0.15 * component.size(), 0.3][self as usize]
    }

    pub(crate) fn decimals(self) -> usize {
        [1, 3, 2][self as usize]
    }

    pub(crate) fn suffix(self) -> &'static str {
        ["°", "", ""][self as usize]
    }
}

#[derive(Debug, Default)]
pub(super) struct Curves {
    /// The session's version and the frames that `samples` are of.
    sampled: Option<(u64, String, Rangef)>,
    /// For each of the component's channels, its values across the ruler.
    samples: Vec<Vec<f32>>,
    /// The values from the graph's bottom to its top, by unit. They stay put during a drag.
    scales: [(f32, f32); 3],
    dragged: Option<Edit>,
}

impl Curves {
    pub(super) fn show(&mut self, ui: &mut Ui, ruler: &Ruler, session: &mut Session) {
        let graph = ruler.tracks().with_min_y(ui.cursor().top());
        let say = |ui: &Ui, text| {
            ui.painter().text(
                graph.center(),
                Align2::CENTER_CENTER,
                text,
                FontId::proportional(13.5),
                style::FAINT,
            )
        };
        let Some(component) = session.component().cloned() else {
            let text = match session.is_face_selected() {
                true => "The face's keys are in the dope sheet, and its values in the channel box.",
                false => "Select a component to see its curves.",
            };
            say(ui, text);
            return;
        };
        self.sample(session, &component, ruler.frames());
        let shown = self.choose(ui, session, &component);
        if shown.is_empty() {
            say(ui, "No channel changes over time. Click a channel's name to see it all the same.");
        }
        if self.dragged.is_none() {
            self.fit(&component, &shown);
        }
        let keys = session.document().shot().key_marks(component.name());
        let keys = keys.iter().filter(|key| ruler.frames().contains(key.frame as f32));
        let keys: Vec<(u32, Channels)> =
            keys.map(|key| (key.frame, session.shown().channels(key.frame as f32))).collect();
        for index in shown {
            self.curve(ui, graph, ruler, (&component, index), &keys);
        }
        if ui.ctx().dragged_id().is_some() {
            self.dragged.iter().for_each(|edit| session.preview(vec![edit.clone()]));
        } else if let Some(edit) = self.dragged.take().filter(|_| !widgets::escaped(ui)) {
            session.apply(&[edit]);
        }
    }

    fn sample(&mut self, session: &Session, component: &Component, frames: Rangef) {
        let key = Some((session.version(), component.name().to_owned(), frames));
        if self.sampled == key {
            return;
        }
        let instants: Vec<Channels> =
            (0..=SAMPLES).map(|step| session.shown().channels(frame_of(step, frames))).collect();
        let values = |channel: &Channel| {
            instants.iter().filter_map(|all| all.get(component.name(), channel.name())).collect()
        };
        self.sampled = key;
        self.samples = component.channels().iter().map(values).collect();
    }

    /// Lists the channels that change or were asked for. It gives the latter, or else those of
    /// the former that belong to the selected handle.
    fn choose(&self, ui: &mut Ui, session: &mut Session, component: &Component) -> Vec<usize> {
        let channels = component.channels();
        let is_asked = |index: &usize| session.curves.contains(channels[*index].name());
        let changes = |index: &usize| {
            let (low, high) = bounds(&self.samples[*index]);
            high - low > 0.01 * ChannelUnit::of(&channels[*index]).least_span(component)
        };
        let mut listed = axes::listing_order(component);
        listed.retain(|index| is_asked(index) || changes(index));
        let asked: Vec<usize> = listed.iter().copied().filter(is_asked).collect();
        let handle =
            component.handles().iter().find(|own| Some(own.path()) == session.controls.selected());
        let is_own =
            |index: &usize| handle.is_some_and(|handle| belongs_to(&channels[*index], handle));
        listed.order_by_key(|index| !is_own(index));
        let own = listed.iter().copied().filter(is_own).collect();
        let shown = [asked.clone(), own]
            .into_iter()
            .find(|some| !some.is_empty())
            .unwrap_or(listed.clone());
        ScrollArea::vertical()
            .max_width(NAMES - 6.0)
            .auto_shrink(false)
            .min_scrolled_height(0.0)
            .show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                ui.spacing_mut().interact_size.y = 20.0;
                for index in listed {
                    let name = channels[index].name();
                    let label = channels[index].label();
                    let color = if shown.contains(&index) {
                        color_of(component, index)
                    } else {
                        style::FAINT
                    };
                    let button = Button::new(RichText::new(label).color(color))
                        .frame_when_inactive(asked.contains(&index));
                    if widgets::named(ui.add(button), &format!("Curve of {label}")).clicked()
                        && !session.curves.remove(name)
                    {
                        session.curves.insert(name.to_owned());
                    }
                }
            });
        shown
    }

    fn fit(&mut self, component: &Component, shown: &[usize]) {
        self.scales = [ChannelUnit::Degrees, ChannelUnit::Length, ChannelUnit::Ratio].map(|unit| {
            let own = shown
                .iter()
                .filter(|&&index| ChannelUnit::of(&component.channels()[index]) == unit);
            let (low, high) = bounds(own.flat_map(|&index| &self.samples[index]));
            let middle = (low + high) / 2.0;
            let half = (high - low).max(unit.least_span(component)) / 2.0;
            (middle - half, middle + half)
        });
    }

    fn curve(
        &mut self,
        ui: &Ui,
        graph: Rect,
        ruler: &Ruler,
        (component, index): (&Component, usize),
        keys: &[(u32, Channels)],
    ) {
        let channel = &component.channels()[index];
        let color = color_of(component, index);
        let painter = ui.painter_at(graph);
        let unit = ChannelUnit::of(channel);
        let ((low, high), heights) =
            (self.scales[unit as usize], graph.bottom() - 12.0..=graph.top() + 8.0);
        let place = |frame: f32, value: f32| {
            pos2(ruler.x_of(frame), remap(value, low..=high, heights.clone()))
        };
        let points = self.samples[index]
            .iter()
            .enumerate()
            .map(|(step, &value)| place(frame_of(step, ruler.frames()), value));
        let points: Vec<_> = points.collect();
        let stroke = Stroke::new(1.6, color);
        // An angle has the colour of the offset along the same axis, so its line tells them apart.
        if unit == ChannelUnit::Degrees {
            painter.extend(Shape::dashed_line(&points, stroke, DASH, DASH / 2.0));
        } else {
            painter.line(points, stroke);
        }
        for (frame, values) in keys {
            let Some(value) = values.get(component.name(), channel.name()) else { continue };
            let center = place(*frame as f32, value);
            let name = format!("{} at {frame}", channel.label());
            let response = ui.interact(
                Rect::from_center_size(center, vec2(11.0, 11.0)),
                ui.scope_id().with(&name),
                Sense::drag(),
            );
            let response =
                widgets::named(response, &name).on_hover_cursor(CursorIcon::ResizeVertical);
            let is_held = response.hovered() || response.dragged();
            painter.circle(
                center,
                if is_held { 5.0 } else { 3.5 },
                color,
                Stroke::new(1.0, style::WELL),
            );
            if is_held {
                let text = format!(
                    "{name}: {}{}",
                    widgets::text_of(value.into(), unit.decimals()),
                    unit.suffix()
                );
                let corner = ruler.tracks().left_top() + vec2(10.0 - NAMES, 12.0);
                ui.painter().text(
                    corner,
                    Align2::LEFT_CENTER,
                    text,
                    FontId::proportional(11.5),
                    color,
                );
            }
            if let Some(pointer) =
                response.interact_pointer_pos().filter(|_| response.drag_delta().y != 0.0)
            {
                let value = remap(pointer.y, heights.clone(), low..=high)
                    .clamp(*channel.range().start(), *channel.range().end());
                self.dragged = Some(Edit::new(
                    *frame,
                    component.name(),
                    Operation::set(channel.name(), value),
                ));
            }
        }
    }
}

fn belongs_to(channel: &Channel, handle: &Handle) -> bool {
    let group = channel.name().split('.').next().unwrap_or_default();
    let is_end = handle.allows().moves && handle.name() != "pole";
    if is_end { matches!(group, "goal" | "orient" | "target") } else { group == handle.name() }
}

fn frame_of(step: usize, frames: Rangef) -> f32 {
    frames.min + frames.span() * step as f32 / SAMPLES as f32
}

fn bounds<'a>(values: impl IntoIterator<Item = &'a f32>) -> (f32, f32) {
    let each = values.into_iter().map(|&value| (value, value));
    each.reduce(|all, next| (all.0.min(next.0), all.1.max(next.1))).unwrap_or_default()
}

/// The colour of the channel's arrow or ring, if it has an axis.
fn color_of(component: &Component, index: usize) -> Color32 {
    let label = AxisLabel::of(&component.channels()[index]);
    label.map_or(COLORS[index % COLORS.len()], |label| axes::color(label.axis))
}
