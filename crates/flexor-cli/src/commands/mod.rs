//! One module for each command, with its arguments and its `run`.

pub(crate) mod bake;
pub(crate) mod check;
pub(crate) mod demo;
pub(crate) mod inspect;
pub(crate) mod render;
pub(crate) mod rig;
