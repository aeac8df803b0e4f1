//! A character as plain data: its skeleton, meshes, materials and clips.
//!
//! `flexor-io` reads and writes a [`Character`], and `flexor-rig` rigs one. Both re-export these types.

mod character;
mod rest;

pub use character::{Character, Image, Material, Mesh};
pub use rest::RestChange;
