//! Slow work on another thread, so that the window keeps answering.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread::JoinHandle;

use flexor_document::{AddedClips, Document, Error};

use super::recovery::Orphan;
use crate::session::Opened;

#[derive(Debug)]
pub(super) enum JobOutcome {
    Opened(Box<Opened>),
    Recovered(Box<Opened>, Orphan),
    /// The open document with one more step, and what to say about it.
    Changed(Box<Document>, Vec<String>),
    /// The open document with these clips.
    Added(Box<Document>, AddedClips),
    Exported {
        summary: String,
        warnings: Vec<String>,
    },
}

/// The fraction of a job that is done.
#[derive(Clone, Debug, Default)]
pub(super) struct JobProgress(Arc<AtomicU32>);

impl JobProgress {
    pub(super) fn set(&self, fraction: f32) {
        self.0.store(fraction.to_bits(), Ordering::Relaxed);
    }

    pub(super) fn get(&self) -> f32 {
        f32::from_bits(self.0.load(Ordering::Relaxed))
    }
}

#[derive(Debug)]
pub(super) struct BackgroundJob {
    pub(super) title: String,
    pub(super) failure_title: &'static str,
    pub(super) progress: JobProgress,
    thread: JoinHandle<Result<JobOutcome, Error>>,
}

impl BackgroundJob {
    pub(super) fn start(
        title: String,
        failure_title: &'static str,
        work: impl FnOnce(JobProgress) -> Result<JobOutcome, Error> + Send + 'static,
    ) -> Self {
        let progress = JobProgress::default();
        let reported = progress.clone();
        Self { title, failure_title, progress, thread: std::thread::spawn(move || work(reported)) }
    }

    pub(super) fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    pub(super) fn finish(self) -> Result<JobOutcome, String> {
        let result = self.thread.join().map_err(|_| "Flexor met a fault of its own.".to_owned())?;
        result.map_err(|error| error.to_string())
    }
}
