//! What every Flexor front end shares: open a character or a shot, edit it with undo, bake, save
//! and export.
//!
//! ```
//! use flexor::Vec3;
//! use flexor_document::{Document, ReadOptions};
//! use flexor_rig::{Edit, Operation};
//!
//! let mut document = Document::open("demo:mannequin", &ReadOptions::default())?;
//! document.apply(&Edit::new(0, "arm.L", Operation::Key))?;
//! document.apply(&Edit::new(30, "arm.L.wrist", Operation::MoveTo(Vec3::new(0.3, 1.4, 0.3))))?;
//!
//! let baked = document.bake()?;
//! assert_eq!(baked.clip.seconds(), 1.0);
//! # let folder = tempfile::tempdir().unwrap();
//! # let (wave_glb, wave_shot) = (folder.path().join("wave.glb"), folder.path().join("wave.shot"));
//! document.export(&baked, wave_glb)?;
//! document.save(wave_shot)?;
//! # Ok::<(), flexor_document::Error>(())
//! ```

mod bake;
mod base;
mod document;
mod editing;
mod error;
mod history;
mod motion;
mod open;
mod paths;
mod rig_file;
mod rigging;
mod script;
mod shot_file;
mod simulate;
mod text;

pub use bake::{BakeSettings, Baked};
pub use base::Base;
pub use document::Document;
pub use error::Error;
pub use flexor_io::{ImportSettings, ReadOptions};
pub use rig_file::RigFile;
pub use script::Script;
pub use simulate::LiveSprings;
#[doc(hidden)]
pub use text::escape_controls;
