//! A character as plain data: its skeleton, meshes, materials, morphs and clips.
//!
//! `flexor-io` reads and writes a [`Character`], and `flexor-rig` rigs one. Both re-export these types.

mod character;
mod face;
mod holders;
mod rest;
mod root;
mod visibility;

pub use character::{Character, Image, Material, Mesh};
pub use face::{Expression, Face, Gaze, GazeRange, Morph, MorphTarget, Override};
pub use rest::RestChange;
pub use visibility::{shown_by_curve, visibility_curve};
