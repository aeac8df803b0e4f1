//! Flexor's editor: a window in which to pose a character and animate a shot.
//!
//! **Internal.** This library exists so that tests can drive the program. Its API may change in any
//! release.
//!
//! It holds no rig mathematics. Panels read the session and hand it edits, and the viewport draws
//! the scene that `flexor-view` makes.
#![doc(hidden)]

mod app;
mod axes;
mod command;
mod files;
mod inspector;
mod messages;
mod outliner;
mod session;
mod startup;
mod style;
mod timeline;
mod viewport;
mod widgets;

pub use app::Editor;
pub use startup::Startup;
