//! Opening, saving and exporting, without ever losing work.

mod browser;
mod dialogs;
mod job;
mod modal;
mod recovery;

use std::path::{Path, PathBuf};

use eframe::egui::{self, ViewportCommand};
use flexor_document::{AddedClips, ClipBatch, Document, ReadOptions, RigFile};

use crate::Startup;
use crate::session::{Opened, Session};
use browser::Browser;
pub(crate) use browser::Purpose;
use job::{BackgroundJob, JobOutcome};
use recovery::{Orphan, Recovery};

/// What would put the open shot away.
#[derive(Clone, Debug)]
pub(crate) enum Leaving {
    Open(PathBuf),
    Quit,
}

#[derive(Debug)]
enum Dialog {
    Browser(Browser),
    Unsaved(Leaving),
    Failure { title: &'static str, cause: String },
}

#[derive(Debug)]
pub(crate) struct Files {
    options: ReadOptions,
    dialog: Option<Dialog>,
    job: Option<BackgroundJob>,
    recovery: Option<Recovery>,
    /// Work that earlier runs left unsaved, with the newest last.
    orphans: Vec<Orphan>,
    /// Where a file was last chosen.
    folder: Option<PathBuf>,
    may_close: bool,
}

impl Files {
    pub(crate) fn new(startup: Startup) -> Self {
        let Startup { input, import, options, recovery_folder } = startup;
        Self {
            job: input.map(|input| opening(input, options.clone().with_import(import))),
            options,
            dialog: None,
            orphans: recovery_folder.as_deref().map(Orphan::all_in).unwrap_or_default(),
            recovery: recovery_folder.as_deref().map(Recovery::new),
            folder: None,
            may_close: false,
        }
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    pub(crate) fn has_dialog(&self) -> bool {
        self.is_busy() || self.dialog.is_some() || !self.orphans.is_empty()
    }

    /// Takes in dropped files and finished jobs, and gives a document once one has opened.
    pub(crate) fn update(
        &mut self,
        context: &egui::Context,
        session: &mut Session,
    ) -> Option<Opened> {
        let dropped =
            context.input(|input| Some(input.raw.dropped_files.first()?.path().to_owned()));
        if let Some(path) = dropped.filter(|_| !self.is_busy()) {
            self.leave(Leaving::Open(path), session);
        }
        if let Some(recovery) = &mut self.recovery {
            recovery.update(context, session);
        }
        let job = self.job.take_if(|job| job.is_finished())?;
        let title = job.failure_title;
        match job.finish() {
            Ok(JobOutcome::Opened(opened)) => return Some(*opened),
            Ok(JobOutcome::Recovered(opened, orphan)) => {
                self.recovery = Some(orphan.adopt());
                self.orphans.clear();
                return Some(*opened);
            }
            Ok(JobOutcome::Changed(changed, notes)) => {
                session.alter(|document| *document = *changed);
                notes.into_iter().for_each(|note| session.messages.note(note));
            }
            Ok(JobOutcome::Added(changed, added)) => {
                session.change_clips(|document| {
                    *document = *changed;
                    Ok(())
                });
                self.report_added(&added, session);
            }
            Ok(JobOutcome::Exported { summary, warnings }) => {
                session.messages.note(summary);
                session.messages.warn_of(warnings);
                session.warn_of_unkeyed("exported");
            }
            Err(cause) => self.fail(title, cause, session),
        }
        None
    }

    fn report_added(&mut self, added: &AddedClips, session: &mut Session) {
        let messages = &mut session.messages;
        added.notes.iter().for_each(|note| messages.note(note));
        for clip in &added.clips {
            clip.notes.iter().for_each(|note| messages.note(format!("{}: {note}", clip.name)));
        }
        messages.note(format!("Clips added: {}.", added.clips.len()));
        match &added.failures[..] {
            [first, ..] if added.clips.is_empty() => {
                self.fail("No clip was added", first.to_string(), session);
            }
            failures => messages.warn_of(failures.iter().map(|error| format!("Left out {error}"))),
        }
    }

    pub(crate) fn guard_closing(&mut self, context: &egui::Context, session: &Session) {
        let is_asked = context.input(|input| input.viewport().close_requested());
        if is_asked && !self.may_close && session.has_work_to_lose() {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            context.send_viewport_cmd(ViewportCommand::Focus);
            self.dialog = Some(Dialog::Unsaved(Leaving::Quit));
        }
    }

    /// The program is ending. Unsaved work is kept unless the user gave it up.
    pub(crate) fn finish(&mut self, session: &Session) {
        let Some(recovery) = &mut self.recovery else { return };
        if self.may_close || !session.is_unsaved() {
            recovery.clear();
        } else if let Err(cause) = recovery.write(session) {
            eprintln!("flexor-editor: unsaved work cannot be kept: {cause}");
        }
    }

    /// Asks first if there is unsaved work.
    pub(crate) fn leave(&mut self, leaving: Leaving, session: &Session) {
        self.dialog = None;
        if session.has_work_to_lose() {
            self.dialog = Some(Dialog::Unsaved(leaving))
        } else {
            self.go(leaving)
        }
    }

    fn go(&mut self, leaving: Leaving) {
        match leaving {
            Leaving::Open(path) => self.job = Some(opening(path, self.options.clone())),
            Leaving::Quit => self.may_close = true,
        }
    }

    /// Saves, asking where if need be, and only if that works goes on to `then`.
    pub(crate) fn save(&mut self, session: &mut Session, then: Option<Leaving>) {
        match session.path().map(Path::to_owned) {
            Some(path) => self.use_file(Purpose::Save(then), path, session),
            None => self.browse(Purpose::Save(then), session),
        }
    }

    pub(crate) fn browse(&mut self, purpose: Purpose, session: &mut Session) {
        session.pause();
        let folder = self.folder.as_deref().or(session.source().parent());
        self.dialog = Some(Dialog::Browser(Browser::new(purpose, folder, &session.name())));
    }

    fn use_file(&mut self, purpose: Purpose, path: PathBuf, session: &mut Session) {
        self.folder = path.parent().map(Path::to_owned);
        match purpose {
            Purpose::Open => self.leave(Leaving::Open(path), session),
            Purpose::Save(then) => match session.save(&path) {
                Ok(()) => then.into_iter().for_each(|leaving| self.go(leaving)),
                Err(error) => self.fail("The shot was not saved", error.to_string(), session),
            },
            Purpose::Export => self.job = Some(exporting(session.document().clone(), path)),
            Purpose::TakeClip => {
                self.job = Some(fitting(session.document().clone(), path, self.options.clone()))
            }
            Purpose::AddClips { lock_feet } => {
                session.drop_unkeyed();
                let mut batch = ClipBatch::from_paths([path]).with_lock_feet(lock_feet);
                batch.outside_files = self.options.allows_outside_files();
                self.job = Some(adding(session.document().clone(), batch));
            }
            Purpose::LoadRig => {
                let loaded =
                    session.change(|document| document.apply_rig_file(&RigFile::read(&path)?));
                if let Some(warnings) = loaded {
                    session.messages.note(format!("Loaded {}", path.display()));
                    session.messages.warn_of(warnings);
                }
            }
            Purpose::SaveRig => match session.document().save_rig(&path) {
                Ok(()) => session.messages.note(format!("Saved {}", path.display())),
                Err(error) => self.fail("The rig was not saved", error.to_string(), session),
            },
        }
    }

    pub(crate) fn lock_feet(&mut self, session: &Session) {
        let mut document = session.document().clone();
        self.job = Some(BackgroundJob::start(
            "Locking the feet".to_owned(),
            "The feet were not locked",
            move |_| {
                let notes = document.lock_feet()?;
                Ok(JobOutcome::Changed(Box::new(document), notes))
            },
        ));
    }

    fn recover(&mut self, orphan: Orphan) {
        let options = self.options.clone().with_shares();
        self.job = Some(BackgroundJob::start(
            "Recovering".to_owned(),
            "The work cannot be recovered yet",
            move |_| {
                let opened = Opened::new(Document::open(orphan.copy(), &options)?)
                    .recovered(orphan.shot_path());
                Ok(JobOutcome::Recovered(Box::new(opened), orphan))
            },
        ));
    }

    fn fail(&mut self, title: &'static str, cause: String, session: &mut Session) {
        session.messages.error(format!("{title}: {cause}"));
        self.dialog = Some(Dialog::Failure { title, cause });
    }
}

fn opening(path: PathBuf, options: ReadOptions) -> BackgroundJob {
    let title = format!("Opening {}", path.file_name().unwrap_or_default().display());
    BackgroundJob::start(title, "The file was not opened", move |progress| {
        let options = options.with_progress(move |fraction| progress.set(fraction));
        Ok(JobOutcome::Opened(Box::new(Opened::new(Document::open(path, &options)?))))
    })
}

/// The file's first clip that moves is fitted, and its others can then be chosen as the base.
fn fitting(mut document: Document, path: PathBuf, options: ReadOptions) -> BackgroundJob {
    BackgroundJob::start("Fitting the clip".to_owned(), "The clip was not taken", move |progress| {
        let mut source =
            Document::open(&path, &options.with_progress(move |fraction| progress.set(fraction)))?;
        source.use_own_clips()?;
        let mut notes = document.fit_clip_from(&source, source.default_clip().unwrap_or(0))?;
        let more = if notes.is_empty() { "" } else { " Messages lists what has no counterpart." };
        notes.push(format!("Base now lists the clips of {}.{more}", path.display()));
        Ok(JobOutcome::Changed(Box::new(document), notes))
    })
}

fn adding(mut document: Document, batch: ClipBatch) -> BackgroundJob {
    BackgroundJob::start("Fitting the clips".to_owned(), "No clip was added", move |progress| {
        let added = document.add_clips_with_progress(&batch, |fraction| progress.set(fraction))?;
        Ok(JobOutcome::Added(Box::new(document), added))
    })
}

fn exporting(document: Document, path: PathBuf) -> BackgroundJob {
    BackgroundJob::start("Exporting".to_owned(), "Nothing was exported", move |progress| {
        let set = document.bake_all_with_progress(|fraction| progress.set(fraction))?;
        let of_format = document.export_all(&set, &path)?;
        let what = match &set.clips[..] {
            [only] => format!("frames 0 to {}", only.frames - 1),
            _ if flexor_io::Export::holds_one_clip(&path) => "one clip".to_owned(),
            clips => format!("{} clips", clips.len()),
        };
        let summary = format!("Exported {what} to {}", path.display());
        Ok(JobOutcome::Exported { summary, warnings: [set.warnings(), of_format].concat() })
    })
}
