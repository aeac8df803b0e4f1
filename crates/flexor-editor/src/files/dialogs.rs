//! The questions and notices that stop everything else.

use eframe::egui::{self, Align, Button, Id, Key, Layout, Modal, ProgressBar, Ui, ViewportCommand};

use super::browser::Answer;
use super::{Dialog, Files, Leaving};
use crate::session::Session;
use crate::{style, widgets};

impl Files {
    pub(crate) fn show(&mut self, context: &egui::Context, session: &mut Session) {
        if self.may_close {
            return context.send_viewport_cmd(ViewportCommand::Close);
        }
        if let Some(job) = &self.job {
            modal(context, &job.title, 380.0, |ui| {
                ui.add(ProgressBar::new(job.progress.get()).animate(true))
            });
            return context.request_repaint();
        }
        match self.dialog.take() {
            Some(Dialog::Browser(mut browser)) => match browser.show(context) {
                Answer::Undecided => self.dialog = Some(Dialog::Browser(browser)),
                Answer::Cancelled => {}
                Answer::Chosen(path) => self.use_file(browser.purpose, path, session),
            },
            Some(Dialog::Unsaved(leaving)) => self.ask_about_unsaved(context, session, leaving),
            Some(Dialog::Failure { title, cause }) => {
                if ask(context, title, &cause, &["OK"], "OK").is_none() {
                    self.dialog = Some(Dialog::Failure { title, cause });
                }
            }
            None => return self.offer_recovery(context),
        }
        if self.dialog.is_none() {
            context.request_repaint();
        }
    }

    fn ask_about_unsaved(
        &mut self,
        context: &egui::Context,
        session: &mut Session,
        leaving: Leaving,
    ) {
        let mut text =
            format!("The changes to {} will be lost unless they are saved.", session.name());
        if let Some(names) = session.unkeyed_names() {
            text += &format!(" Saving also keys {names} at frame {}.", session.frame());
        }
        match ask(context, "Save your changes?", &text, &["Save", "Cancel", "Discard"], "Cancel") {
            Some("Save") => {
                let unkeyed = session.unkeyed_edits();
                if unkeyed.is_empty() || session.apply(&unkeyed) {
                    self.save(session, Some(leaving));
                }
            }
            Some("Discard") => self.go(leaving),
            Some(_) => {}
            None => self.dialog = Some(Dialog::Unsaved(leaving)),
        }
    }

    fn offer_recovery(&mut self, context: &egui::Context) {
        let Some(orphan) = self.orphans.pop() else { return };
        match ask(
            context,
            "Recover unsaved work?",
            &orphan.describe(),
            &["Recover", "Later", "Discard"],
            "Later",
        ) {
            Some("Recover") => self.recover(orphan),
            Some("Discard") => orphan.adopt().clear(),
            Some(_) => self.orphans.clear(),
            None => self.orphans.push(orphan),
        }
    }
}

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

/// Enter gives the first answer, unless a button has the focus, and Escape gives `safe`.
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
