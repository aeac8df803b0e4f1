//! Spring bones.

pub(crate) mod description;
pub(crate) mod set;
pub(crate) mod state;
