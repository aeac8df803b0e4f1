//! The `flexor` command, run as a user runs it.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "helpers of tests")]

mod added_faults;
mod bad_input;
mod clip_tools;
mod commands;
mod demo;
mod docs;
mod faces;
mod faults;
mod figures;
mod harness;
mod keeping;
mod limbs;
mod motion;
mod move_sets;
mod outputs;
mod packs;
mod physics;
mod props;
mod renamed;
mod render;
mod seams;
mod shots;
#[cfg(target_os = "linux")]
mod sizes;
mod surface;
mod takes;
#[cfg(windows)]
mod windows;
