//! Reads and writes characters.

mod figures;

pub use figures::{dog, mannequin};
