//! Small widgets that several panels use.

use std::ops::RangeInclusive;

use eframe::egui::{
    Align, Button, Color32, ComboBox, DragValue, Key, Label, Layout, Painter, PopupCloseBehavior,
    Pos2, Response, RichText, Shape, Stroke, TextEdit, Ui, vec2,
};
use flexor::{Bone, Skeleton};

use crate::style;

const LABEL_WIDTH: f32 = 98.0;
/// A longer drop-down list has a search field, in which Enter takes the first match.
const MOST_UNSEARCHED: usize = 12;

/// What was done to a [`Number`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct NumberInput {
    pub(crate) value: f32,
    /// False while it is still being dragged.
    pub(crate) is_final: bool,
}

/// A number to drag or type, which changes nothing by itself: so a whole drag can be one undo step.
#[derive(Debug)]
pub(crate) struct Number<'a> {
    name: &'a str,
    value: f32,
    speed: f32,
    decimals: usize,
    suffix: &'a str,
    range: RangeInclusive<f32>,
    width: f32,
}

impl<'a> Number<'a> {
    /// A whole number, unless [`steps`](Self::steps) says otherwise.
    pub(crate) fn new(name: &'a str, value: f32) -> Self {
        Self {
            name,
            value,
            speed: 0.2,
            decimals: 0,
            suffix: "",
            range: f32::MIN..=f32::MAX,
            width: 64.0,
        }
    }

    /// How much it changes for each point dragged, and how many decimals show.
    pub(crate) fn steps(self, speed: f32, decimals: usize) -> Self {
        Self { speed, decimals, ..self }
    }

    pub(crate) fn suffix(self, suffix: &'a str) -> Self {
        Self { suffix, ..self }
    }

    pub(crate) fn range(self, range: RangeInclusive<f32>) -> Self {
        Self { range, ..self }
    }

    pub(crate) fn width(self, width: f32) -> Self {
        Self { width, ..self }
    }

    pub(crate) fn show(self, ui: &mut Ui) -> Option<NumberInput> {
        let id = ui.scope_id().with(self.name);
        let dragged: Option<f32> = ui.data(|data| data.get_temp(id));
        let mut value = dragged.unwrap_or(self.value);
        let shown = text_of(self.value.into(), self.decimals);
        let field = DragValue::new(&mut value)
            .speed(self.speed)
            .range(self.range)
            .clamp_existing_to_range(false)
            .suffix(self.suffix)
            .custom_formatter(|value, _| text_of(value, self.decimals))
            // Leaving the text as it was must not round the value.
            .custom_parser(|text| {
                text.trim().parse().ok().filter(|value: &f64| value.is_finite() && text != shown)
            })
            .update_while_editing(false);
        let size = vec2(self.width, ui.spacing().interact_size.y);
        let response = ui.push_id(self.name, |ui| {
            ui.spacing_mut().button_padding.x = 3.0;
            ui.add_sized(size, field)
        });
        let response = named(response.inner, self.name);
        if response.dragged() {
            ui.data_mut(|data| data.insert_temp(id, value));
            return Some(NumberInput { value, is_final: false });
        }
        ui.data_mut(|data| data.remove::<f32>(id));
        let is_done = dragged.is_some() || (response.changed() && value != self.value);
        (is_done && !escaped(ui)).then_some(NumberInput { value, is_final: true })
    }

    /// Gives the value only once it has been typed or let go of.
    pub(crate) fn settled(self, ui: &mut Ui) -> Option<f32> {
        self.show(ui).filter(|entry| entry.is_final).map(|entry| entry.value)
    }
}

/// Never "-0.0".
pub(crate) fn text_of(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    if text.contains(|digit| ('1'..='9').contains(&digit)) { text } else { text.replace('-', "") }
}

pub(crate) fn escaped(ui: &Ui) -> bool {
    ui.input(|input| input.key_pressed(Key::Escape))
}

/// Gives a widget the name that a screen reader speaks.
pub(crate) fn named(response: Response, name: &str) -> Response {
    response.ctx.accesskit_node_builder(response.id, |node| node.set_label(name));
    response
}

pub(crate) fn section(ui: &mut Ui, title: &str) {
    ui.add_space(8.0);
    ui.label(
        RichText::new(title.to_uppercase()).small().extra_letter_spacing(0.8).color(style::FAINT),
    );
}

pub(crate) fn hint(ui: &mut Ui, text: &str) {
    ui.add(Label::new(RichText::new(text).color(style::FAINT)).wrap());
}

/// A row whose first column has one width throughout the editor.
pub(crate) fn row_with<R>(
    ui: &mut Ui,
    label: impl FnOnce(&mut Ui),
    fields: impl FnOnce(&mut Ui) -> R,
) -> R {
    let row = ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let size = vec2(LABEL_WIDTH, ui.spacing().interact_size.y);
        ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_size(size);
            label(ui);
        });
        fields(ui)
    });
    row.inner
}

pub(crate) fn row<R>(ui: &mut Ui, label: &str, fields: impl FnOnce(&mut Ui) -> R) -> R {
    row_with(ui, |ui| _ = ui.add(Label::new(label).truncate()), fields)
}

/// The width of each of so many fields that fill the rest of a row.
pub(crate) fn share(ui: &Ui, fields: usize) -> f32 {
    ((ui.available_width() - ui.spacing().item_spacing.x * (fields - 1) as f32) / fields as f32)
        .floor()
}

/// Three fields for a point in the scene, with the point as one of them has changed it.
pub(crate) fn point(
    ui: &mut Ui,
    name: &str,
    point: flexor::Vec3,
    size: f32,
) -> Option<(flexor::Vec3, NumberInput)> {
    let width = share(ui, 3);
    let mut changed = None;
    for (axis, letter) in ["x", "y", "z"].into_iter().enumerate() {
        let name = format!("{name}.{letter}");
        if let Some(entry) =
            Number::new(&name, point[axis]).steps(size / 300.0, 3).width(width).show(ui)
        {
            let mut point = point;
            point[axis] = entry.value;
            changed = Some((point, entry));
        }
    }
    changed
}

pub(crate) fn toggle(ui: &mut Ui, is_on: bool, text: &str) -> Response {
    ui.add(Button::new(text).selected(is_on))
}

/// A drop-down list, which gives what was chosen from it.
pub(crate) fn choice<T>(
    ui: &mut Ui,
    name: &str,
    current: &str,
    options: impl IntoIterator<Item = (T, impl AsRef<str>)>,
) -> Option<T> {
    let options: Vec<_> = options.into_iter().collect();
    let id = ui.scope_id().with((name, "search"));
    let is_long = options.len() > MOST_UNSEARCHED;
    let list = ComboBox::from_id_salt(name)
        .selected_text(current)
        .width(ui.available_width())
        .height(380.0)
        .close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let mut search: String = ui.data_mut(|data| data.remove_temp(id)).unwrap_or_default();
    let shown = list.truncate().show_ui(ui, |ui| {
        if is_long {
            text_field(ui, "Search", &mut search).request_focus();
        }
        let wanted = search.to_lowercase();
        let mut chosen = None;
        let mut takes_next = !wanted.is_empty() && ui.input(|input| input.key_pressed(Key::Enter));
        for (value, text) in options {
            let text = text.as_ref();
            if text.to_lowercase().contains(&wanted)
                && (ui.selectable_label(text == current, text).clicked() || takes_next)
            {
                chosen = Some(value);
                takes_next = false;
                ui.close();
            }
        }
        ui.data_mut(|data| data.insert_temp(id, search));
        chosen
    });
    named(shown.response, name);
    shown.inner.flatten()
}

/// A drop-down list of a skeleton's bones.
pub(crate) fn bone_choice(
    ui: &mut Ui,
    name: &str,
    current: &str,
    skeleton: &Skeleton,
) -> Option<Bone> {
    choice(ui, name, current, skeleton.order().iter().map(|&bone| (bone, skeleton.name(bone))))
}

pub(crate) fn bones_matching(skeleton: &Skeleton, search: &str) -> Vec<Bone> {
    let search = search.to_lowercase();
    let bones = skeleton.order().iter().copied();
    bones.filter(|&bone| skeleton.name(bone).to_lowercase().contains(&search)).collect()
}

/// One line of text that fills its row, and shows its name while it is empty.
pub(crate) fn text_field(ui: &mut Ui, name: &str, text: &mut String) -> Response {
    let field = TextEdit::singleline(text).hint_text(name).margin(vec2(6.0, 4.0));
    named(ui.add(field.desired_width(ui.available_width())), name)
}

/// The mark of a key.
pub(crate) fn diamond(
    painter: &Painter,
    center: Pos2,
    radius: f32,
    fill: Color32,
    outline: Color32,
) {
    let corners = [(0.0, -1.0), (1.0, 0.0), (0.0, 1.0), (-1.0, 0.0)];
    let corners = corners.map(|(x, y)| center + vec2(x, y) * radius);
    painter.add(Shape::convex_polygon(corners.to_vec(), fill, Stroke::new(1.2, outline)));
}
