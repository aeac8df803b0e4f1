//! Every value of the selected component, to be dragged or typed.

use eframe::egui::{Align, Button, Color32, Label, Layout, RichText, Ui};
use flexor_rig::{Channel, Channels, Component, Ease, Operation};

use super::holding::{self, NewPin};
use crate::axes::{self, AxisLabel, AxisWords};
use crate::session::Session;
use crate::style;
use crate::timeline::{ChannelUnit, EASES};
use crate::widgets::{self, Number, NumberInput};

/// The height of the titles over the columns, in points.
const TITLE_HEIGHT: f32 = 12.0;

pub(super) fn show(ui: &mut Ui, session: &mut Session, new_pin: &mut NewPin) {
    let Some(component) = session.component().cloned() else { return first_steps(ui) };
    let values = session.shown().channels(session.time());
    title(ui, session, component.name(), style::side_color(&component));
    super::handles(ui, session, &component);
    position(ui, session);

    let listed =
        axes::listing_order(&component).into_iter().map(|index| &component.channels()[index]);
    let (settings, others): (Vec<_>, Vec<_>) = listed.partition(|one| one.is_setting());
    if !settings.is_empty() {
        widgets::section(ui, "Settings");
    }
    for setting in settings {
        row(ui, session, &component, &values, &[setting]);
    }
    holding::show(ui, session, &component, &values, new_pin);
    widgets::section(ui, "Channels");
    let words_of = |channel: &Channel| AxisLabel::of(channel).map(|label| label.words);
    for table in others.chunk_by(|a, b| words_of(a) == words_of(b)) {
        if let Some(words) = words_of(table[0]) {
            column_titles(ui, words);
        }
        for group in table.chunk_by(|a, b| row_name(a) == row_name(b)) {
            row(ui, session, &component, &values, group);
        }
    }
}

/// The axis of each column, in the colour of its arrow or ring.
fn column_titles(ui: &mut Ui, words: AxisWords) {
    ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = TITLE_HEIGHT;
        widgets::row_with(
            ui,
            |_| {},
            |ui| {
                let size = [widgets::share(ui, 3), TITLE_HEIGHT];
                for (axis, word) in words.words().into_iter().enumerate() {
                    ui.add_sized(
                        size,
                        Label::new(RichText::new(word).small().color(axes::color(axis))),
                    );
                }
            },
        );
    });
}

fn first_steps(ui: &mut Ui) {
    ui.heading("Nothing is selected");
    ui.add_space(4.0);
    for (lead, text) in [
        (
            "Pose",
            "Drag a wrist or a foot, or click a joint and turn its rings. There is no IK/FK switch: use either at any time.",
        ),
        (
            "Animate",
            "Press Shift+S to key this pose. Click a later frame on the timeline and pose again. Space plays.",
        ),
        (
            "Your own character",
            "Drop a glTF, VRM, FBX or BVH file on this window, or press Ctrl+O.",
        ),
        ("Finish", "Ctrl+S saves the shot. Ctrl+E exports the character with its animation."),
    ] {
        widgets::section(ui, lead);
        ui.label(text);
    }
}

/// The component's name, and the ease of its key here if it has one.
pub(super) fn title(ui: &mut Ui, session: &mut Session, component: &str, color: Color32) {
    let keys = session.document().shot().key_marks(component);
    let ease: Option<Ease> =
        keys.iter().find(|key| key.frame == session.frame()).map(|key| key.ease);
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            match EASES.iter().find(|(own, _)| Some(*own) == ease) {
                Some((_, name)) => {
                    let size = eframe::egui::vec2(96.0, ui.spacing().interact_size.y);
                    let chosen =
                        ui.allocate_ui(size, |ui| widgets::choice(ui, "Ease", name, EASES)).inner;
                    if let Some(ease) = chosen {
                        session.apply(&[session.edit(component, Operation::Key).with_ease(ease)]);
                    }
                    ui.weak("Key");
                }
                None => _ = ui.weak("No key on this frame"),
            }
            let name = RichText::new(component).heading().color(color);
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(Label::new(name).truncate())
            });
        });
    });
}

fn position(ui: &mut Ui, session: &mut Session) {
    let handle = session.controls.selected().and_then(|path| session.posed().handle(path));
    let Some(handle) = handle else { return };
    ui.add_space(2.0);
    let moved = widgets::row(ui, "In the scene", |ui| {
        if !handle.allows.moves {
            ui.disable();
        }
        widgets::point(ui, "position", handle.position, handle.size)
    });
    if let Some((position, entry)) = moved {
        enter(session, &handle.name, Operation::MoveTo(position), entry);
    }
}

/// Channels that share a row share this name.
fn row_name(channel: &Channel) -> String {
    let name = match AxisLabel::of(channel) {
        Some(AxisLabel { stem, words: AxisWords::Size, .. }) if stem != "size" => {
            format!("{stem} size")
        }
        Some(label) => label.stem.to_owned(),
        None => channel.label().to_owned(),
    };
    name.replace(['.', '_'], " ")
}

fn row(
    ui: &mut Ui,
    session: &mut Session,
    component: &Component,
    values: &Channels,
    channels: &[&Channel],
) {
    let names = || channels.iter().map(|channel| channel.name().to_owned());
    let is_curved = names().all(|name| session.curves.contains(&name));
    let name = row_name(channels[0]);
    let mut is_clicked = false;
    let label = |ui: &mut Ui| {
        let text = RichText::new(&name).color(if is_curved { style::ACCENT } else { style::TEXT });
        let label = ui.add(Button::new(text).truncate().frame(false));
        is_clicked = widgets::named(label, &format!("Curves of {name}"))
            .on_hover_text("Click to choose its curves")
            .clicked();
    };
    widgets::row_with(ui, label, |ui| {
        let width = widgets::share(ui, 3);
        for channel in channels {
            field(ui, session, component, values, channel, width);
        }
        if let Some(meaning) = meaning(&name).filter(|_| channels.len() == 1) {
            ui.add(Label::new(RichText::new(meaning).small().color(style::FAINT)).truncate());
        }
    });
    if is_clicked && is_curved {
        names().for_each(|name| _ = session.curves.remove(&name));
    } else if is_clicked {
        session.curves.extend(names());
    }
}

fn field(
    ui: &mut Ui,
    session: &mut Session,
    component: &Component,
    values: &Channels,
    channel: &Channel,
    width: f32,
) {
    let value = values.get(component.name(), channel.name()).unwrap_or(channel.default_value());
    let unit = ChannelUnit::of(channel);
    let number = Number::new(channel.label(), value).range(channel.range()).width(width);
    let number =
        number.steps(unit.least_span(component) / 40.0, unit.decimals()).suffix(unit.suffix());
    if let Some(entry) = number.show(ui) {
        enter(session, component.name(), Operation::set(channel.name(), entry.value), entry);
    }
}

pub(super) fn enter(session: &mut Session, on: &str, operation: Operation, entry: NumberInput) {
    session.pause();
    let pulls = session.controls.pull && matches!(operation, Operation::MoveTo(_));
    let mut edit = session.mirrored(session.edit(on, operation));
    edit.pull = pulls;
    if entry.is_final { session.pose(edit) } else { session.preview(vec![edit]) }
}

fn meaning(row: &str) -> Option<&'static str> {
    Some(match row {
        "path" => "0 arcs, 1 a straight line",
        "pole hold" => "1 keeps to the pole",
        "softness" => "eases into full reach",
        "stretch" => "1 lengthens to reach",
        "roll" => "heel to toe",
        "bank" => "onto the sole's edge",
        "pitch" => "shares out the fold",
        "bow" => "turns the lower leg",
        "twist" => "turns the upper leg",
        "curl" => "bends every joint",
        "look" => "1 faces the target",
        "fk overreach" => "past a straight limb",
        hinge if hinge.starts_with("fk hinge") => "keeps it on its side",
        "fk roll" | "fk bank" => "the leg is bent for",
        _ => return None,
    })
}
