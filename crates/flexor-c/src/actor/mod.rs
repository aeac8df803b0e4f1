//! Actors: making one, telling it what to do, moving it on alone or in a crowd, and reading it.

pub(crate) mod building;
pub(crate) mod commands;
pub(crate) mod frame;
pub(crate) mod results;
