//! Work on many clips or files at once. Results keep their order, whatever the number of threads.

use std::sync::{Mutex, PoisonError};

/// `work` on each item, across cores.
#[cfg(feature = "threads")]
pub(crate) fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    use rayon::prelude::*;

    // One item needs no thread pool to be started.
    if items.len() < 2 {
        return items.iter().map(work).collect();
    }
    // Clips differ greatly in length, so each is a job of its own.
    items.par_iter().with_max_len(1).map(&work).collect()
}

/// `work` on each item in turn.
#[cfg(not(feature = "threads"))]
pub(crate) fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    items.iter().map(work).collect()
}

/// As [`map`], telling `progress` what fraction of the items is done. That never falls.
pub(crate) fn map_with_progress<T: Sync, R: Send>(
    items: &[T],
    progress: &(dyn Fn(f32) + Sync),
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let done = Mutex::new(0_usize);
    map(items, |item| {
        let result = work(item);
        let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
        *done += 1;
        progress(*done as f32 / items.len() as f32);
        result
    })
}
