//! A network of clips, blends and solvers.

pub(crate) mod builder;
pub(crate) mod instance;
pub(crate) mod names;
pub(crate) mod poses;
pub(crate) mod smoothed;
pub(crate) mod solvers;
