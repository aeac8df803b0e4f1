//! Drives the real editor with pointer and keyboard events.
#![allow(clippy::unwrap_used, clippy::panic, reason = "these are tests")]

mod channel_box;
mod clipboard;
mod driver;
mod face;
mod files;
mod motion;
mod move_sets;
mod posing;
mod rigging;
mod settings;
mod timeline;
mod window;
