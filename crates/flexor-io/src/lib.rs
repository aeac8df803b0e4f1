//! Reads characters from glTF, VRM, FBX and BVH files, and writes them as glTF.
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

mod asset;
mod bvh;
mod disk;
mod error;
mod fbx;
mod figures;
mod folder;
mod format;
mod frame_rate;
mod gltf;
#[doc(hidden)]
pub mod limits;
mod options;
mod picture;
mod space;
mod text;

pub use asset::Asset;
pub use disk::write_atomically;
pub use error::{Error, ErrorKind};
pub use figures::{dog, mannequin};
pub use flexor_character::{Character, Image, Material, Mesh};
pub use format::Format;
pub use gltf::Export;
pub use options::{ImportSettings, ReadOptions, RootPositions, UpAxis, parse_unit};
pub use text::{decode_text, printable, read_text};
