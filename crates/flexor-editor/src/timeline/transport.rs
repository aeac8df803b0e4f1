//! The row of buttons above the timeline.

use eframe::egui::{Align, Button, Layout, Painter, Pos2, Rect, Shape, Stroke, Ui, pos2, vec2};
use flexor_document::Base;
use flexor_rig::Shot;

use crate::command::Command;
use crate::session::Session;
use crate::style;
use crate::widgets::{self, Number};

pub(super) fn show(
    ui: &mut Ui,
    session: &mut Session,
    shows_curves: &mut bool,
    commands: &mut Vec<Command>,
) {
    let mut button = |ui: &mut Ui, command: Command, button: Button<'_>| {
        let response = command.explain(ui.add(button));
        commands.extend(response.clicked().then_some(command));
        response.rect.center()
    };
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        let play = if session.is_playing() { "| |" } else { ">" };
        for (command, icon) in [
            (Command::FirstFrame, "|<"),
            (Command::PreviousKey, "<o"),
            (Command::Play, play),
            (Command::NextKey, "o>"),
            (Command::LastFrame, ">|"),
        ] {
            let center = button(ui, command, Button::new("").min_size(vec2(31.0, 0.0)));
            paint_icon(ui.painter(), center, icon);
        }
        let frame = Number::new("Current frame", session.frame() as f32)
            .range(0.0..=Shot::MAX_FRAME as f32);
        if let Some(entry) = frame.width(52.0).show(ui) {
            session.go_to(entry.value.round() as u32);
        }
        ui.add_space(10.0);
        button(ui, Command::Key, Button::new(Command::Key.name()));
        button(ui, Command::KeyPose, Button::new(Command::KeyPose.name()));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.selectable_value(shows_curves, true, "Curves");
            ui.selectable_value(shows_curves, false, "Keys");
            ui.add_space(10.0);
            let size = vec2(
                (ui.available_width() - 50.0).clamp(90.0, 200.0),
                ui.spacing().interact_size.y,
            );
            // In a move set, going from clip to clip is the common need. The base is in the Shot tab.
            if session.document().clip_names().len() > 1 {
                ui.allocate_ui(size, |ui| clip_choice(ui, session));
                ui.weak("Clip ");
            } else {
                ui.allocate_ui(size, |ui| base_choice(ui, session, "Base clip"));
                ui.weak("Base ");
            }
        });
    });
}

/// Paints a row of arrowheads (`<`, `>`), bars (`|`) and keys (`o`), which the fonts lack.
fn paint_icon(painter: &Painter, center: Pos2, icon: &str) {
    let width = |sign| if matches!(sign, '|' | ' ') { 2.5 } else { 9.0 };
    let mut left = center.x - icon.chars().map(width).sum::<f32>() / 2.0;
    for sign in icon.chars() {
        let rect = Rect::from_min_size(pos2(left, center.y - 5.5), vec2(width(sign), 11.0));
        let corners = match sign {
            '>' => vec![rect.left_top(), rect.right_center(), rect.left_bottom()],
            '<' => vec![rect.right_top(), rect.right_bottom(), rect.left_center()],
            '|' => vec![rect.left_top(), rect.right_top(), rect.right_bottom(), rect.left_bottom()],
            'o' => vec![
                rect.center_top(),
                rect.right_center(),
                rect.center_bottom(),
                rect.left_center(),
            ],
            _ => Vec::new(),
        };
        let color = if sign == 'o' { style::FAINT } else { style::TEXT };
        painter.add(Shape::convex_polygon(corners, color, Stroke::NONE));
        left = rect.right();
    }
}

/// A list of the base clips to choose from.
pub(crate) fn base_choice(ui: &mut Ui, session: &mut Session, name: &str) {
    let clips = session.document().base_clips();
    let title = |clip: Option<usize>| match clip.and_then(|index| Some((index, clips.get(index)?)))
    {
        Some((index, clip)) if clip.name().is_empty() => format!("Clip {index}"),
        Some((_, clip)) => clip.name().to_owned(),
        None => "Rest pose".to_owned(),
    };
    let options =
        [None].into_iter().chain((0..clips.len()).map(Some)).map(|clip| (clip, title(clip)));
    if let Some(clip) = widgets::choice(ui, name, &title(session.document().base().clip), options) {
        session.change(|document| document.set_base(clip.map_or_else(Base::default, Base::clip)));
    }
}

/// A list of the shot's clips to choose from.
fn clip_choice(ui: &mut Ui, session: &mut Session) {
    let document = session.document();
    let options = document.clip_names().into_iter().enumerate();
    let chosen =
        widgets::choice(ui, "Clip on the timeline", &document.bake_settings().name, options);
    if let Some(index) = chosen.filter(|&index| index != document.chosen_clip()) {
        session.change_clips(|document| document.choose_clip(index));
    }
}
