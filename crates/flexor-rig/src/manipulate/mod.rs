//! Posing with a pointer, in any host: a camera and a pointer go in; edits and a draw list come out.

mod camera;
mod draw;

pub use camera::{Camera, Projection, Ray};
pub use draw::{Color, DrawList, Primitive};
