//! The status bar, and the log behind it.

use std::collections::VecDeque;
use std::fmt::Display;

use eframe::egui::{self, Align, Color32, Label, Layout, RichText, ScrollArea, Ui, Window};

use crate::{style, widgets};

const MOST_KEPT: usize = 300;

#[derive(Debug, Default)]
pub(crate) struct Messages {
    log: VecDeque<(Color32, String)>,
    is_in_bar: bool,
    shows_log: bool,
}

impl Messages {
    pub(crate) fn note(&mut self, text: impl Display) {
        self.push(style::TEXT, text);
    }

    pub(crate) fn warn_of(&mut self, warnings: impl IntoIterator<Item = impl Display>) {
        warnings.into_iter().for_each(|warning| self.push(style::WARNING, warning));
    }

    pub(crate) fn error(&mut self, text: impl Display) {
        self.push(style::ERROR, text);
    }

    /// Takes the last message out of the bar, once it no longer describes what is seen.
    pub(crate) fn clear_bar(&mut self) {
        self.is_in_bar = false;
    }

    fn push(&mut self, color: Color32, text: impl Display) {
        let message = (color, text.to_string());
        if self.log.back() != Some(&message) {
            self.log.push_back(message);
        }
        if self.log.len() > MOST_KEPT {
            self.log.pop_front();
        }
        self.is_in_bar = true;
    }

    pub(crate) fn show_bar(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.toggle_value(&mut self.shows_log, "Messages");
                let usual = "Drag the background to orbit  ·  right-drag to pan  ·  scroll to zoom  ·  F frames  ·  F1 lists the shortcuts";
                let text = match self.log.back().filter(|_| self.is_in_bar) {
                    Some((color, text)) => RichText::new(text.replace('\n', " ")).color(*color),
                    None => RichText::new(usual).color(style::FAINT),
                };
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(Label::new(text).truncate()));
            });
        });
    }

    pub(crate) fn show_log(&mut self, context: &egui::Context) {
        let window = Window::new("Message log").open(&mut self.shows_log).collapsible(false);
        window.default_pos([220.0, 110.0]).default_size([620.0, 280.0]).show(context, |ui| {
            ScrollArea::vertical().stick_to_bottom(true).auto_shrink(false).show(ui, |ui| {
                if self.log.is_empty() {
                    widgets::hint(ui, "There are no messages.");
                }
                for (color, text) in &self.log {
                    ui.colored_label(*color, text);
                }
            });
        });
    }
}
