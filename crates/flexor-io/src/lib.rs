//! Reads characters from glTF, VRM, FBX and BVH files, and writes them in any of those.
//!
//! ```no_run
//! use flexor_io::{Asset, ReadOptions};
//!
//! let asset = Asset::open("hero.vrm", &ReadOptions::default())?;
//! let copy = asset.character().clips[0].clone().with_name("copy");
//!
//! let mut export = asset.export()?;
//! export.add_clip(&copy)?;
//! export.save("hero.vrm")?; // all that the file had, and one more clip
//! # Ok::<(), flexor_io::Error>(())
//! ```
//!
//! Paths lead to the disk, or to any [`FileSystem`], such as [`MemoryFiles`].
//!
//! | feature, on by default | gives |
//! | --- | --- |
//! | `fbx` | reading and writing FBX; the reader needs a C compiler |
//! | `fs` | `Disk`. Without it, the default file system is empty |

mod asset;
mod bvh;
mod contents;
mod convert;
mod dressing;
mod error;
mod export;
#[cfg(feature = "fbx")]
mod fbx;
#[cfg(feature = "fbx")]
mod fbx_layout;
mod figures;
mod file_system;
mod folder;
mod format;
mod frame_rate;
mod gltf;
#[doc(hidden)]
pub mod limits;
mod message;
mod morphs;
mod options;
mod picture;
mod precise;
mod reduce;
mod short_rotation;
mod space;
mod text;
mod vrm_playback;
mod weights;

pub use asset::Asset;
#[doc(hidden)]
pub use convert::naming;
#[doc(hidden)]
pub use convert::t_pose::StandingBody;
pub use error::{Error, ErrorKind};
pub use export::Export;
pub use figures::{Build, dog, mannequin, mannequin_of};
#[cfg(feature = "fs")]
pub use file_system::Disk;
pub use file_system::{FileSystem, MemoryFiles};
#[doc(hidden)]
pub use file_system::{Fingerprint, Output, starts_with_drive, without_verbatim_prefix};
pub use flexor_character::{
    Character, Expression, Face, Gaze, GazeRange, Image, Material, Mesh, Morph, MorphTarget,
    Override, shown_by_curve, visibility_curve,
};
pub use format::Format;
#[doc(hidden)]
pub use gltf::Timing;
pub use message::printable;
pub use options::{ImportSettings, ReadOptions, RootPositions, UpAxis, parse_unit};
pub use reduce::reduce_keys;
pub use text::{decode_toml, is_binary, read_text, with_plain_line_ends};
pub use vrm_playback::play_vrm_animation;
