//! The frame and the buttons that every dialog has.

use eframe::egui::{self, Align, Button, Id, Key, Layout, Modal, Ui};

use crate::{style, widgets};

/// Shows `contents` under a title, over a window that takes no input meanwhile.
pub(super) fn modal<R>(
    context: &egui::Context,
    title: &str,
    width: f32,
    contents: impl FnOnce(&mut Ui) -> R,
) -> R {
    let frame = egui::Frame::window(&context.global_style()).inner_margin(18);
    let shown = Modal::new(Id::unique(title)).frame(frame).show(context, |ui| {
        ui.set_width(width);
        ui.heading(title);
        ui.add_space(6.0);
        contents(ui)
    });
    shown.inner
}

/// A row of buttons from the right, of which the first is the usual answer.
pub(super) fn buttons<'a>(ui: &mut Ui, answers: &[&'a str]) -> Option<&'a str> {
    ui.add_space(8.0);
    let size = egui::vec2(ui.available_width(), 28.0);
    let row = ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        let mut chosen = None;
        for (index, &answer) in answers.iter().enumerate() {
            let button = Button::new(answer);
            let button = if index == 0 { button.fill(style::SELECTED) } else { button };
            chosen = ui.add_sized([88.0, 28.0], button).clicked().then_some(answer).or(chosen);
        }
        chosen
    });
    row.inner
}

/// Asks a question. Enter gives the first answer, unless a button has the focus, and Escape gives `safe`.
pub(super) fn ask<'a>(
    context: &egui::Context,
    title: &str,
    text: &str,
    answers: &[&'a str],
    safe: &'a str,
) -> Option<&'a str> {
    modal(context, title, 440.0, |ui| {
        ui.label(text);
        let entered = ui.input(|input| input.key_pressed(Key::Enter));
        buttons(ui, answers)
            .or(widgets::escaped(ui).then_some(safe))
            .or(entered.then_some(answers[0]))
    })
}
