//! Spreads frames over the processor's cores. Without the `threads` feature, the same work runs in
//! order on the caller's thread, with the same results.

#[cfg(feature = "threads")]
use rayon::{current_num_threads, join};

#[cfg(not(feature = "threads"))]
fn current_num_threads() -> usize {
    1
}

#[cfg(not(feature = "threads"))]
fn join<A, B>(first: impl FnOnce() -> A, second: impl FnOnce() -> B) -> (A, B) {
    (first(), second())
}

/// How many of `count` items each thread should take, in whole blocks.
pub(crate) fn share_of(count: usize, block: usize) -> usize {
    if count <= block {
        return block;
    }
    count.div_ceil(current_num_threads()).next_multiple_of(block)
}

/// Does each job, at the same time as the others if it can, and gives the results in their order.
pub(crate) fn map<J: Send, R: Send>(mut jobs: Vec<J>, work: &(dyn Fn(J) -> R + Sync)) -> Vec<R> {
    if jobs.len() <= 1 {
        return jobs.into_iter().map(work).collect();
    }
    let later_jobs = jobs.split_off(jobs.len() / 2);
    let (mut results, later_results) = join(|| map(jobs, work), || map(later_jobs, work));
    results.extend(later_results);
    results
}
