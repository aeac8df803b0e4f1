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
//! # let wave_glb = folder.path().join("wave.glb");
//! # let wave_shot = folder.path().join("wave.shot");
//! # #[cfg(feature = "fs")] {
//! document.export(&baked, wave_glb)?;
//! document.save(wave_shot)?;
//! # }
//! # Ok::<(), flexor_document::Error>(())
//! ```
//!
//! # From bytes and to bytes
//!
//! A document reads and writes through the [`FileSystem`] that it was opened with. [`MemoryFiles`]
//! is one that needs no disk.
//!
//! ```
//! use flexor_document::{BakeSettings, Document, MemoryFiles, ReadOptions};
//!
//! # let bytes = flexor_io::Asset::from_character(flexor_io::dog()).export()?.to_glb()?;
//! let files = MemoryFiles::new().with_file("dog.glb", bytes);
//! let options = ReadOptions::default().with_files(files.clone());
//! let mut document = Document::open("dog.glb", &options)?;
//! document.set_bake_settings(BakeSettings::default().with_name("idle").with_seconds(2.0))?;
//!
//! document.save("idle.shot")?;
//! document.export(&document.bake()?, "idle.glb")?;
//! assert!(files.get("idle.glb").is_some_and(|glb| glb.starts_with(b"glTF")));
//! assert_eq!(Document::open("idle.shot", &options)?.seconds(), 2.0);
//! # Ok::<(), flexor_document::Error>(())
//! ```
//!
//! # Features
//!
//! All are on by default.
//!
//! | feature | without it |
//! | --- | --- |
//! | `fbx` | Opening an FBX file is an error. |
//! | `fs` | There is no disk. Give a file system to [`ReadOptions::with_files`]. |
//! | `physics` | Baking a ragdoll's fall is an error. A shot that has one still opens and saves. |
//! | `threads` | A bake runs on the calling thread, with the same result. |

mod bake;
mod bake_settings;
mod baked_set;
mod base;
mod clip_batch;
mod clip_files;
mod clip_names;
mod document;
mod error;
mod export;
mod faults;
mod figures;
mod files;
#[doc(hidden)]
pub mod front_end;
mod history;
mod ledger;
mod new_builds;
mod open;
mod origin;
mod pack;
mod parallel;
mod performance;
mod rebase;
mod rest_pose;
mod rig_file;
mod rigging;
mod script;
mod shot_file;
mod simulate;
mod standing;
mod state;
mod stored_base;
mod text;
mod travel;

pub use bake::Baked;
pub use bake_settings::BakeSettings;
pub use baked_set::BakedSet;
pub use base::Base;
pub use clip_batch::{AddedClip, AddedClips, ClipBatch};
pub use document::Document;
pub use error::Error;
pub use flexor_io::{FileSystem, ImportSettings, MemoryFiles, ReadOptions};
pub use flexor_rig::Travel;
pub use rig_file::RigFile;
pub use script::Script;
