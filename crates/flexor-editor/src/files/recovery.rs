//! Copies of unsaved work, which outlive a crash.
//!
//! Each run has a `NAME.shot` and a `NAME.lock`, which holds the path of the shot's own file. The
//! system releases the lock however the run ends, so a copy whose lock is free has lost its editor.

use std::error::Error;
use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use eframe::egui;
use flexor_document::front_end;

use crate::session::Session;

/// The shortest time between copies, in seconds.
const INTERVAL: f64 = 2.0;

#[derive(Debug)]
pub(super) struct Recovery {
    copy: PathBuf,
    lock: Option<File>,
    /// The session's version and the time, at the last copy.
    written: Option<(u64, f64)>,
}

impl Recovery {
    pub(super) fn new(folder: &Path) -> Self {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        Self {
            copy: folder.join(format!("{now}-{}.shot", std::process::id())),
            lock: None,
            written: None,
        }
    }

    pub(super) fn update(&mut self, context: &egui::Context, session: &mut Session) {
        if !session.is_unsaved() {
            return self.clear();
        }
        let now = context.input(|input| input.time);
        let is_dragging = context.input(|input| input.pointer.any_down());
        let (version, then) = self.written.unwrap_or((u64::MAX, f64::NEG_INFINITY));
        if version == session.version() || is_dragging {
            return;
        }
        if now - then < INTERVAL {
            return context.request_repaint_after(Duration::from_secs_f64(INTERVAL - (now - then)));
        }
        self.written = Some((session.version(), now));
        if let Err(cause) = self.write(session) {
            session.messages.warn_of([format!("Unsaved work is not safe from a crash: {cause}")]);
        }
    }

    pub(super) fn write(&mut self, session: &Session) -> Result<(), Box<dyn Error>> {
        let lock = match &mut self.lock {
            Some(lock) => lock,
            None => {
                self.copy.parent().map(fs::create_dir_all).transpose()?;
                self.lock.insert(take_lock(&self.copy)?)
            }
        };
        let own = session.path().map(std::path::absolute).transpose()?;
        lock.set_len(0)?;
        lock.rewind()?;
        lock.write_all(own.as_deref().and_then(Path::to_str).unwrap_or_default().as_bytes())?;
        Ok(front_end::save_recovery_copy(session.document(), &self.copy)?)
    }

    pub(super) fn clear(&mut self) {
        self.written = None;
        if let Some(lock) = self.lock.take() {
            // A copy that cannot be removed is only offered again.
            let _ = fs::remove_file(&self.copy);
            drop(lock);
            let _ = fs::remove_file(self.copy.with_extension("lock"));
        }
    }
}

/// A copy that an earlier run left. While this is held, no other editor offers it.
#[derive(Debug)]
pub(super) struct Orphan {
    recovery: Recovery,
    shot_path: String,
    changed: SystemTime,
}

impl Orphan {
    /// With the newest last.
    pub(super) fn all_in(folder: &Path) -> Vec<Self> {
        let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let copies =
            paths.filter(|path| path.extension().is_some_and(|extension| extension == "shot"));
        let mut orphans: Vec<Self> = copies.filter_map(|copy| Self::take(copy).ok()).collect();
        orphans.sort_by_key(|orphan| orphan.changed);
        orphans
    }

    fn take(copy: PathBuf) -> std::io::Result<Self> {
        let mut lock = take_lock(&copy)?;
        let mut shot_path = String::new();
        lock.read_to_string(&mut shot_path)?;
        let changed = copy.metadata()?.modified()?;
        Ok(Self {
            recovery: Recovery { copy, lock: Some(lock), written: None },
            shot_path,
            changed,
        })
    }

    pub(super) fn copy(&self) -> &Path {
        &self.recovery.copy
    }

    /// The file that the work belongs in, if it was ever saved.
    pub(super) fn shot_path(&self) -> Option<PathBuf> {
        (!self.shot_path.is_empty()).then(|| PathBuf::from(&self.shot_path))
    }

    pub(super) fn describe(&self) -> String {
        let what = if self.shot_path.is_empty() { "a new shot" } else { &self.shot_path };
        let when = match self.changed.elapsed().unwrap_or_default().as_secs() / 60 {
            0..2 => "a moment".to_owned(),
            minutes @ 2..120 => format!("{minutes} minutes"),
            minutes @ 120..2880 => format!("{} hours", minutes / 60),
            minutes => format!("{} days", minutes / 1440),
        };
        format!("The editor stopped with unsaved changes to {what}, last made {when} ago.")
    }

    /// Carries on with the same copy, so that there is no moment without one.
    pub(super) fn adopt(self) -> Recovery {
        self.recovery
    }
}

fn take_lock(copy: &Path) -> std::io::Result<File> {
    let path = copy.with_extension("lock");
    let lock = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    lock.try_lock()?;
    Ok(lock)
}
