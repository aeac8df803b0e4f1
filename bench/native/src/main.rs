//! The cases against ozz-animation-rs, and the figures that have no peer.

mod figure;
mod frame;
mod goals;
mod ozz;
mod poses;
mod real;
mod rigged;
mod sampling;
mod scaling;
mod skin;
mod solvers;

use std::time::Duration;

use harness::Result;

fn main() -> std::process::ExitCode {
    harness::run(&[
        // First, while the process has no freed memory to reuse.
        ("memory", scaling::memory),
        ("two-bone", solvers::two_bone),
        ("aim", solvers::aim),
        ("two-bone-batch", solvers::two_bone_batch),
        ("aim-batch", solvers::aim_batch),
        ("local-to-model", poses::local_to_model),
        ("blend", poses::blend),
        ("skin", skin::skin),
        ("crowd-frame", frame::crowd_frame),
        ("real-frame", real::run),
        ("resting-bones", frame::resting_bones),
        ("one-character", frame::one_character),
        ("rigged", rigged::run),
        ("sampling", sampling::sampling),
        ("scaling", scaling::scaling),
    ])
}

/// As [`harness::time`], for work that may fail.
fn try_time(work: impl FnOnce() -> Result) -> Result<Duration> {
    let mut result = Ok(());
    let taken = harness::time(|| result = work());
    result.map(|()| taken)
}
