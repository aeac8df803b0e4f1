//! glTF and VRM. A file is kept as its own JSON and buffers, and written by adding to them, so that
//! what Flexor does not understand survives.

mod accessor;
mod buffers;
mod compression;
mod container;
mod decompress;
mod document;
mod extensions;
mod json;
mod left_out;
mod named;
mod read;
mod spring_limit;
#[cfg(feature = "fbx")]
mod surfaces;
mod uri;
mod write;

pub(crate) use document::GltfDocument;
#[cfg(feature = "fbx")]
pub(crate) use json::index;
pub(crate) use left_out::has_other_channels;
pub(crate) use read::read;
#[cfg(feature = "fbx")]
pub(crate) use surfaces::{UvSets, uv_sets};
pub use write::Timing;
pub(crate) use write::{GltfWriter, morph_curves};
