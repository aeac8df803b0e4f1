//! What `flexor check` would say of the document, kept up to date in the background.

use std::thread::JoinHandle;
use std::time::Duration;

use eframe::egui;
use flexor_document::{Document, Error, front_end};
use flexor_rig::{Checked, Fault};

/// How often to look for the answer.
const POLL: Duration = Duration::from_millis(150);

#[derive(Debug, Default)]
pub(crate) struct Faults {
    found: Vec<Fault>,
    /// Why the last check was refused, if it was.
    refusal: Option<String>,
    /// The revision that was last sent to be checked.
    revision: Option<u64>,
    check: Option<JoinHandle<Result<Checked, Error>>>,
}

impl Faults {
    /// What the last check found. It stays while the next one runs, so that marks do not flicker.
    pub(crate) fn found(&self) -> &[Fault] {
        &self.found
    }

    pub(crate) fn refusal(&self) -> Option<&str> {
        self.refusal.as_deref()
    }

    pub(crate) fn is_checking(&self) -> bool {
        self.check.is_some()
    }

    pub(super) fn update(&mut self, context: &egui::Context, document: &Document) {
        if let Some(check) = self.check.take_if(|check| check.is_finished()) {
            let checked = check.join().unwrap_or_else(|_| Ok(Checked::default()));
            self.refusal = checked.as_ref().err().map(|error| error.cause().to_owned());
            self.found = checked.unwrap_or_default().faults;
            context.request_repaint();
        }
        let revision = Some(front_end::revision(document));
        if self.check.is_none() && self.revision != revision {
            self.revision = revision;
            let document = document.clone();
            self.check = Some(std::thread::spawn(move || document.try_check()));
        }
        if self.is_checking() {
            context.request_repaint_after(POLL);
        }
    }
}
