//! The questions and notices that stop everything else.

use eframe::egui::{self, ProgressBar, ViewportCommand};

use super::browser::Answer;
use super::modal::{ask, modal};
use super::{Dialog, Files, Leaving};
use crate::session::Session;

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
