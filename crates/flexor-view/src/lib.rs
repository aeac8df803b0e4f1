//! A posed character as a scene to draw, and pictures of it without a GPU.
//!
//! **Internal.** This crate is public only so that Flexor's own programs can share it. Its API may
//! change in any release.
//!
//! A [`Stage`] holds what never changes about a character and makes a [`Scene`] for each pose. The
//! editor draws that scene on the GPU, and [`Picture::of`] draws it in software. A [`Film`] frames a
//! whole motion, and gives stills, contact sheets and GIFs.
#![doc(hidden)]

mod error;
mod film;
mod picture;
mod scene;
mod triangle;

pub use error::Error;
pub use film::{Film, Look, View};
pub use picture::Picture;
pub use scene::{
    Appearance, Ground, Layer, Lighting, Scene, Shadow, Stage, Surface, Texture, Theme, Vertex,
};
